package terraform

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/executors"
)

// importTemplates say how Terraform imports the types whose name is not enough. A variable is the
// name, the place, or a field, with a colon before it if that goes when the field does. Several of these take a create for an update, so without
// a look first, a namesake would be taken over unasked.
var importTemplates = map[string]string{
	"aws_accessanalyzer_archive_rule":   "${analyzerName}/${name}",
	"aws_amplify_branch":                "${appId}/${name}",
	"aws_api_gateway_usage_plan_key":    "${usagePlanId}/${name}",
	"aws_apigatewayv2_stage":            "${apiId}/${name}",
	"aws_appautoscaling_policy":         "${serviceNamespace}/${resourceId}/${scalableDimension}/${name}",
	"aws_appautoscaling_target":         "${serviceNamespace}/${name}/${scalableDimension}",
	"aws_autoscaling_lifecycle_hook":    "${autoscalingGroupName}/${name}",
	"aws_autoscaling_policy":            "${autoscalingGroupName}/${name}",
	"aws_autoscaling_schedule":          "${autoscalingGroupName}/${name}",
	"aws_batch_job_queue":               "arn:${partition}:batch:${region}:${account}:job-queue/${name}",
	"aws_budgets_budget":                "${account}:${name}",
	"aws_cloudwatch_event_rule":         "${eventBusName}/${name}",
	"aws_cloudwatch_log_account_policy": "${name}:${policyType}",
	"aws_cloudwatch_log_metric_filter":  "${logGroupName}:${name}",
	"aws_cloudwatch_log_stream":         "${logGroupName}:${name}",
	"aws_codedeploy_deployment_group":   "${appName}:${name}",
	"aws_cognito_resource_server":       "${userPoolId}|${name}",
	"aws_cognito_user":                  "${userPoolId}/${name}",
	"aws_ecs_service":                   "${cluster}/${name}",
	"aws_eks_fargate_profile":           "${clusterName}:${name}",
	"aws_eks_node_group":                "${clusterName}:${name}",
	"aws_glue_catalog_database":         "${account}:${name}",
	"aws_glue_catalog_table":            "${account}:${databaseName}:${name}",
	"aws_glue_connection":               "${account}:${name}",
	"aws_guardduty_filter":              "${detectorId}:${name}",
	"aws_iam_policy":                    "arn:${partition}:iam::${account}:policy${path}${name}",
	"aws_iam_role_policy":               "${role}:${name}",
	"aws_iam_saml_provider":             "arn:${partition}:iam::${account}:saml-provider/${name}",
	"aws_kms_alias":                     "alias/${name}",
	"aws_lambda_alias":                  "${functionName}/${name}",
	"aws_lambda_permission":             "${functionName}${:qualifier}/${name}",
	"aws_s3_bucket_object":              "${bucket}/${name}",
	"aws_ses_receipt_rule":              "${ruleSetName}:${name}",
	"aws_ses_event_destination":         "${configurationSetName}/${name}",
	"aws_sfn_activity":                  "arn:${partition}:states:${region}:${account}:activity:${name}",
	"aws_sfn_state_machine":             "arn:${partition}:states:${region}:${account}:stateMachine:${name}",
	"aws_sns_platform_application":      "arn:${partition}:sns:${region}:${account}:app/${platform}/${name}",
	"aws_transfer_user":                 "${serverId}/${name}",
	"aws_sns_topic":                     "arn:${partition}:sns:${region}:${account}:${name}",
}

// specialNames are the name arguments of the kinds that Upbound gives a rule of their own.
var specialNames = map[string]string{
	"aws_cloudwatch_event_rule": "name", "aws_eks_fargate_profile": "fargate_profile_name", "aws_iam_policy": "name", "aws_kms_alias": "name", "aws_transfer_user": "user_name",
}

// templateDefaults are the provider's own for the fields that templates name.
var templateDefaults = map[string]string{"eventBusName": "default", "path": "/"}

// computing are the providers whose ids are values that they have worked out, which may well repeat.
var computing = []string{"local", "random", "time"}

// importIDs returns the ids to try for an external name, the likeliest first.
func (v *visit) importIDs(name string) []string {
	ids := []string{name}
	if template := importTemplates[v.Name]; template != "" && !strings.HasPrefix(name, "arn:") {
		whole, _ := v.expand(template, name, v.resource.Want)
		if ids = []string{whole}; strings.ContainsAny(name, "/:|") {
			// It may be the whole id already.
			ids = append(ids, name)
		}
	}
	// A resource that opts into the bridge comes with what its native kind observed.
	if last := v.resource.Last; last != nil {
		for _, field := range []string{"id", "arn"} {
			if id, _ := (*last)[field].(string); id != "" && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// expand fills in an import template, and reports whether that has a field in it.
func (v *visit) expand(template, name string, fields executors.Fields) (id string, hasField bool) {
	variables := map[string]string{"name": name, "account": v.account, "region": v.region, "partition": partitionOf(v.region)}
	id = os.Expand(template, func(variable string) string {
		if value, known := variables[variable]; known {
			return value
		}
		field, optional := strings.CutPrefix(variable, ":")
		value, _ := fields[field].(string)
		if hasField = true; optional && value != "" {
			return ":" + value
		}
		return cmp.Or(value, templateDefaults[field])
	})
	return id, hasField
}

// unique returns an id that no other resource has, for a provider's id that is only a name. Every API
// may have a stage called prod, and an id has one owner.
func (v *visit) unique(name string, state cty.Value) string {
	if slices.Contains(computing, v.service) && v.traits.binary == "" {
		return v.resource.Owner
	}
	if template := importTemplates[v.Name]; template != "" {
		if id, hasField := v.expand(template, name, v.Members.Observe(state)); hasField {
			return id
		}
	}
	return name
}

func partitionOf(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}

// importIDsOfTagged returns the ids that an ARN's resource may be imported by.
func importIDsOfTagged(id string) []string {
	if !strings.HasPrefix(id, "arn:") {
		return []string{id}
	}
	return []string{id[strings.LastIndexAny(id, "/:")+1:], id}
}

// cloudName returns the name argument for an external name.
func (k *kind) cloudName(name string) string {
	if k.Name == "aws_kms_alias" && !strings.HasPrefix(name, "alias/") {
		return "alias/" + name
	}
	return name
}
