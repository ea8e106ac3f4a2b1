package gcp

import (
	"os"
	"strings"

	"github.com/kedge/kedge/executors"
)

func (c *connection) terraform() *executors.TerraformAccess {
	return &executors.TerraformAccess{
		Launch: c.launchTerraform, TagKeys: ownLabels,
		Request: func(project, _, service string, mutates bool) executors.Request {
			limits := limitsOf(project, service+":", mutates)
			if len(limits) == 0 {
				limits = []executors.Limit{{Scope: project + "/" + service, Burst: 100, PerSecond: 10}}
			}
			return executors.Request{Account: project, Service: service, Mutates: mutates, Limits: limits}
		},
	}
}

func (c *connection) launchTerraform(project, _ string) (executors.TerraformLaunch, error) {
	launch := executors.TerraformLaunch{
		Settings:    executors.Fields{"project": project, "addTerraformAttributionLabel": false},
		Environment: []string{"TF_APPEND_USER_AGENT=" + c.config.Agent, "GOOGLE_TERRAFORM_USERAGENT_EXTENSION=" + c.config.Agent},
	}
	if c.spec.Endpoint != nil {
		return launch, &executors.Error{Class: executors.Refused, Message: "a bridged kind cannot use a ProviderConfig that has spec.endpoint, since its calls would go to Google"}
	}
	if billed := c.spec.billedProject(project); billed != "" {
		launch.Settings["userProjectOverride"], launch.Settings["billingProject"] = true, billed
	}
	switch credentials := c.spec.Credentials; credentials.Source {
	case sourceSecret:
		launch.Environment = append(launch.Environment, "GOOGLE_CREDENTIALS="+string(c.secret))
	case sourceAccessToken:
		launch.Environment = append(launch.Environment, "GOOGLE_OAUTH_ACCESS_TOKEN="+strings.TrimSpace(string(c.secret)))
	case sourceImpersonate:
		launch.Settings["impersonateServiceAccount"] = credentials.Impersonate.Name
		fallthrough
	default:
		for _, name := range []string{"GOOGLE_APPLICATION_CREDENTIALS", "GCE_METADATA_HOST"} {
			launch.Environment = append(launch.Environment, name+"="+os.Getenv(name))
		}
	}
	return launch, nil
}
