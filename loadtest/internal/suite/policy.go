package suite

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/executors"
)

// maxManagedPolicy is the most that IAM takes in a managed policy, white space apart.
const maxManagedPolicy = 6144

const iamVersion = "2012-10-17"

const (
	roleDescription      = "The calls that kedge's kinds make."
	storeRoleDescription = "The calls with which kedge publishes connection details."
)

type (
	azureRole struct {
		Name, Description string
		Actions           []string
		DataActions       []string `json:",omitempty"`
		AssignableScopes  []string
	}
	iamDocument struct {
		Version   string
		Statement []iamStatement
	}
	iamStatement struct {
		Effect    string
		Action    []string
		Resource  string
		Condition map[string]map[string]string `json:",omitempty"`
	}
)

// policyFiles returns the least-privilege policies of a cloud, by each file's place in the repository.
// Its secret store has one of its own, so that only those who use it let kedge read secrets.
func policyFiles(t *testing.T, provider executors.Provider) map[string]string {
	var calls []string
	for _, kind := range provider.Kinds {
		calls = append(calls, kind.Calls...)
	}
	for _, discovery := range provider.Discoveries {
		calls = append(calls, discovery.Calls...)
	}
	permissions, forStore := permissionsFor(provider, calls), permissionsFor(provider, provider.StoreCalls)
	switch provider.Name {
	case "gcp":
		return map[string]string{
			"deploy/gcp/role.yaml":         gcpRole("kedge", roleDescription, permissions),
			"deploy/gcp/role-secrets.yaml": gcpRole("kedge secrets", storeRoleDescription, forStore),
		}
	case "azure":
		scopes := []string{"/subscriptions/SUBSCRIPTION_ID"}
		return map[string]string{
			"deploy/azure/role.json":         indented(azureRole{"kedge", roleDescription, permissions, nil, scopes}),
			"deploy/azure/role-secrets.json": indented(azureRole{"kedge secrets", storeRoleDescription, []string{}, forStore, scopes}),
		}
	}
	reads, writes := split(permissions, `:(Describe|Get|List)`)
	// A secret that is looked for, or just being made, has no tags yet.
	onAny, onOwn := split(forStore, `:(Describe|Create|Tag)`)
	marked := map[string]map[string]string{"Null": {"aws:ResourceTag/" + executors.SecretOwnerTag: "false"}}
	return map[string]string{
		"deploy/aws/policy-read.json":    iamPolicy(t, reads),
		"deploy/aws/policy-write.json":   iamPolicy(t, writes),
		"deploy/aws/policy-secrets.json": indented(iamDocument{iamVersion, []iamStatement{{"Allow", onAny, "*", nil}, {"Allow", onOwn, "*", marked}}}),
	}
}

func permissionsFor(provider executors.Provider, calls []string) (permissions []string) {
	for _, call := range calls {
		permissions = append(permissions, provider.Permissions(call)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(permissions)))
}

func split(actions []string, pattern string) (matching, others []string) {
	matches := regexp.MustCompile(pattern).MatchString
	for _, action := range actions {
		if matches(action) {
			matching = append(matching, action)
		} else {
			others = append(others, action)
		}
	}
	return matching, others
}

func gcpRole(title, description string, permissions []string) string {
	return string(Must(yaml.Marshal(map[string]any{"title": title, "description": description, "stage": "GA", "includedPermissions": permissions})))
}

// iamPolicy has a statement for each service, so that one that is not used is easy to take out.
func iamPolicy(t *testing.T, actions []string) string {
	byService := map[string][]string{}
	for _, action := range actions {
		service, _, _ := strings.Cut(action, ":")
		byService[service] = append(byService[service], action)
	}
	policy := iamDocument{Version: iamVersion}
	for _, service := range slices.Sorted(maps.Keys(byService)) {
		policy.Statement = append(policy.Statement, iamStatement{"Allow", byService[service], "*", nil})
	}
	if size := len(Must(json.Marshal(policy))); size > maxManagedPolicy {
		t.Errorf("a policy of %d characters is too large for IAM; split it", size)
	}
	return indented(policy)
}

func indented(value any) string {
	return fmt.Sprintf("%s\n", Must(json.MarshalIndent(value, "", "  ")))
}
