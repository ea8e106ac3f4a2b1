package aws

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
)

type policyKind int

const (
	trustPolicy policyKind = iota
	identityPolicy
	resourcePolicy
)

// policyDocument keeps statements as maps, since most of their members can take several shapes.
type policyDocument struct {
	Version   string
	Id        string `json:",omitempty"`
	Statement any
}

func malformedPolicy(reason string) error { return refuse("MalformedPolicyDocument", "%s", reason) }

// respellPolicy checks a policy and rewrites it in the ways that AWS may, so that a client which
// compares text instead of meaning sees a difference that never goes away.
func respellPolicy(text string, kind policyKind) (string, error) {
	var document policyDocument
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		return "", malformedPolicy("This policy contains invalid Json")
	}
	if document.Version == "" {
		document.Version = "2008-10-17"
	}
	if document.Version != "2008-10-17" && document.Version != "2012-10-17" {
		return "", malformedPolicy("The policy must contain a valid version string")
	}
	statements, isList := document.Statement.([]any)
	if !isList {
		statements = []any{document.Statement}
	}
	if len(statements) == 0 {
		return "", malformedPolicy("Could not parse the policy: Statement is empty!")
	}
	for _, each := range statements {
		statement, _ := each.(map[string]any)
		if err := checkStatement(statement, kind); err != nil {
			return "", err
		}
		respellValue("", statement)
	}
	document.Statement = statements
	respelled, err := json.Marshal(document)
	return string(respelled), err
}

func checkStatement(statement map[string]any, kind policyKind) error {
	has := func(name string) bool { return statement[name] != nil || statement["Not"+name] != nil }
	effect, _ := statement["Effect"].(string)
	switch {
	case effect != "Allow" && effect != "Deny":
		return malformedPolicy("Each statement must have an Effect of Allow or Deny.")
	case !has("Action"):
		return malformedPolicy("Missing required field Action")
	case kind == trustPolicy && !has("Principal"):
		return malformedPolicy("Missing required field Principal")
	case kind == trustPolicy && has("Resource"):
		return malformedPolicy("Has prohibited field Resource")
	case kind == identityPolicy && has("Principal"):
		return malformedPolicy("Policy document should not specify a principal.")
	case kind == identityPolicy && !has("Resource"):
		return malformedPolicy("Policy statement must contain resources.")
	}
	return nil
}

var accountID = regexp.MustCompile(`^\d{12}$`)

// respellValue unwraps lists of one, and turns an account id given as a principal into its root ARN.
func respellValue(name string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			value[key] = respellValue(key, member)
		}
	case []any:
		for i, item := range value {
			value[i] = respellValue(name, item)
		}
		if len(value) == 1 {
			return value[0]
		}
	case string:
		if name == "AWS" && accountID.MatchString(value) {
			return "arn:aws:iam::" + value + ":root"
		}
	}
	return value
}

// encodedPolicy respells a policy and percent-encodes it, as IAM returns it.
func encodedPolicy(text string, kind policyKind) (string, error) {
	respelled, err := respellPolicy(text, kind)
	return strings.ReplaceAll(url.QueryEscape(respelled), "+", "%20"), err
}
