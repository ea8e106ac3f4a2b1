package aws

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
)

// eksProtocol is REST with JSON bodies.
type eksProtocol struct{}

// eksRoutes is keyed by method and path, with * for a name.
var eksRoutes = map[string]string{
	"POST clusters":                               "CreateCluster",
	"GET clusters/*":                              "DescribeCluster",
	"DELETE clusters/*":                           "DeleteCluster",
	"POST clusters/*/update-config":               "UpdateClusterConfig",
	"POST clusters/*/updates":                     "UpdateClusterVersion",
	"GET clusters/*/updates/*":                    "DescribeUpdate",
	"POST clusters/*/encryption-config/associate": "AssociateEncryptionConfig",

	"POST clusters/*/node-groups":                  "CreateNodegroup",
	"GET clusters/*/node-groups/*":                 "DescribeNodegroup",
	"DELETE clusters/*/node-groups/*":              "DeleteNodegroup",
	"POST clusters/*/node-groups/*/update-config":  "UpdateNodegroupConfig",
	"POST clusters/*/node-groups/*/update-version": "UpdateNodegroupVersion",

	"POST clusters/*/addons":                     "CreateAddon",
	"GET clusters/*/addons/*":                    "DescribeAddon",
	"DELETE clusters/*/addons/*":                 "DeleteAddon",
	"POST clusters/*/addons/*/update":            "UpdateAddon",
	"GET clusters/*/pod-identity-associations/*": "DescribePodIdentityAssociation",

	"POST tags/*":   "TagResource",
	"DELETE tags/*": "UntagResource",
}

// eksLabels gives the parameter that follows a step of a path.
var eksLabels = map[string]string{
	"clusters": "Name", "node-groups": "NodegroupName", "addons": "AddonName", "updates": "UpdateId",
	"pod-identity-associations": "AssociationId", "tags": "ResourceArn",
}

func (eksProtocol) action(r *request) string {
	steps := strings.Split(strings.Trim(r.path, "/"), "/")
	if arn, ok := strings.CutPrefix(r.path, "/tags/"); ok {
		steps = []string{"tags", arn}
	}
	for i := 1; i < len(steps); i += 2 {
		if label := eksLabels[steps[i-1]]; label != "" {
			r.params.Set(label, steps[i])
			steps[i] = "*"
		}
	}
	for i, key := range r.params["tagKeys"] {
		r.params.Set("TagKeys."+strconv.Itoa(i+1), key)
	}
	route := r.method + " " + strings.Join(steps, "/")
	if action, ok := eksRoutes[route]; ok {
		return action
	}
	return route
}

func (eksProtocol) decode(r *request, input any) error {
	if err := decodeParams(r.params, input); err != nil {
		return err
	}
	return sqsProtocol{}.decode(r, input)
}

// encode relies on EKS spelling its members as CloudTrail does.
func (eksProtocol) encode(_ *request, result any) (*reply, error) {
	if result == nil {
		result = struct{}{}
	}
	body, err := json.Marshal(trailSpelling{}.of(result))
	return &reply{http.StatusOK, http.Header{"Content-Type": {"application/json"}}, body}, err
}

func (eksProtocol) encodeError(_ *request, failure *apiError) *reply {
	body, _ := json.Marshal(map[string]string{"message": failure.message}) // A string always encodes.
	return &reply{failure.status, http.Header{"Content-Type": {"application/json"}, "X-Amzn-Errortype": {failure.code}}, body}
}
