package migrate

import (
	"cmp"
	"os"
	"strings"

	"github.com/kedge/kedge/internal/upbound"
	"github.com/kedge/kedge/schemas"
)

// nativeNames are for the native kinds whose external name Upbound makes by a rule of their own.
var nativeNames = map[string]string{"aws_iam_policy": "name", "azurerm_storage_container": "name"}

// importIDs are for common types that Terraform imports by something other than the id in their state.
var importIDs = map[string]string{
	"aws_api_gateway_authorizer":             "${rest_api_id}/${id}",
	"aws_api_gateway_deployment":             "${rest_api_id}/${id}",
	"aws_api_gateway_integration":            "${rest_api_id}/${resource_id}/${http_method}",
	"aws_api_gateway_method":                 "${rest_api_id}/${resource_id}/${http_method}",
	"aws_api_gateway_resource":               "${rest_api_id}/${id}",
	"aws_api_gateway_stage":                  "${rest_api_id}/${stage_name}",
	"aws_apigatewayv2_authorizer":            "${api_id}/${id}",
	"aws_apigatewayv2_integration":           "${api_id}/${id}",
	"aws_apigatewayv2_route":                 "${api_id}/${id}",
	"aws_apigatewayv2_stage":                 "${api_id}/${id}",
	"aws_appautoscaling_target":              "${service_namespace}/${resource_id}/${scalable_dimension}",
	"aws_cloudwatch_event_target":            "${event_bus_name}/${rule}/${target_id}",
	"aws_cloudwatch_log_subscription_filter": "${log_group_name}|${name}",
	"aws_cognito_user_pool_client":           "${user_pool_id}/${id}",
	"aws_ecs_task_definition":                "${arn}",
	"aws_iam_group_policy_attachment":        "${group}/${policy_arn}",
	"aws_iam_user_policy_attachment":         "${user}/${policy_arn}",
	"aws_lambda_permission":                  "${function_name}/${statement_id}",
	"aws_route":                              "${route_table_id}_${destination_cidr_block}${destination_ipv6_cidr_block}${destination_prefix_list_id}",
	"aws_volume_attachment":                  "${device_name}:${volume_id}:${instance_id}",
}

// identity is how kedge finds a resource of a state.
type identity struct {
	// external is the annotation's value, and observed the external name that a read then gives, which references take.
	external, observed string
	// repeats is an attribute that the annotation makes needless.
	repeats string
}

func identify(i instance, kind *schemas.Kind) identity {
	known, _ := upbound.OfType(i.typ)
	attribute := cmp.Or(known.NameArgument, nativeNames[i.typ])
	id, name := cmp.Or(textAt(i.attributes, "id"), textAt(i.attributes, "arn")), textAt(i.attributes, attribute)
	switch {
	case !kind.Bridged && attribute == "":
		return identity{external: id, observed: id}
	case kind.Bridged && importIDs[i.typ] != "":
		return identity{external: os.Expand(importIDs[i.typ], func(name string) string { return textAt(i.attributes, name) })}
	case !kind.Bridged, name != "" && (id == name || strings.HasPrefix(id, "arn:")):
		return identity{external: name, observed: name, repeats: attribute}
	case known.SpecialName:
		return identity{external: id}
	}
	// A name that is not the id is unique only within something else, such as a resource group.
	return identity{external: id, observed: cmp.Or(name, id)}
}
