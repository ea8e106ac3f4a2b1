package azure

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const signature = "sandbox-signature"

const kubeconfig = `apiVersion: v1
kind: Config
current-context: %[1]s
clusters: [{name: %[1]s, cluster: {server: "https://%[2]s:443", certificate-authority-data: %[3]s}}]
contexts: [{name: %[1]s, context: {cluster: %[1]s, user: clusterUser}}]
users: [{name: clusterUser, user: {client-certificate-data: %[4]s, client-key-data: %[5]s}}]
`

// act serves a POST on a resource.
func (s *Server) act(c *call, r *resource) *reply {
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	action := strings.ToLower(c.tail)
	if action == "regeneratekey" {
		r.keys, action = r.keys+1, "listkeys"
		if r.kind == accounts {
			set(r.body, "properties.keyCreationTime.key1", s.Now().Format(time.RFC3339Nano))
		}
	}
	switch {
	case r.kind == accounts && action == "listkeys":
		return answer(http.StatusOK, object{"keys": []object{
			{"keyName": "key1", "value": r.key("primary"), "permissions": "FULL"}, {"keyName": "key2", "value": r.key("secondary"), "permissions": "FULL"},
		}})
	case r.kind == accounts && action == "listservicesas":
		return answer(http.StatusOK, object{"serviceSasToken": "sv=2015-04-05&sr=c&sp=l&sig=" + signature})
	case r.kind == caches && action == "listkeys":
		return answer(http.StatusOK, object{"primaryKey": r.key("primary"), "secondaryKey": r.key("secondary")})
	case r.kind == clusters && action == "resetserviceprincipalprofile":
		var profile object
		if json.Unmarshal(c.body, &profile) != nil || text(profile, "clientId") == "" || text(profile, "secret") == "" {
			return refuse(http.StatusBadRequest, "InvalidParameter", "A service principal needs a clientId and a secret.")
		}
		set(r.body, "properties.servicePrincipalProfile.clientId", profile["clientId"])
		return answer(http.StatusNoContent, nil)
	case r.kind == clusters && action == "listclusterusercredential":
		file := fmt.Sprintf(kubeconfig, c.name(), text(r.body, "properties.fqdn"), encoded("authority"), encoded("certificate"), encoded(r.key("client")))
		return answer(http.StatusOK, object{"kubeconfigs": []object{{"name": "clusterUser", "value": encoded(file)}}})
	}
	return refuse(http.StatusBadRequest, "UnsupportedAction", "The sandbox has no action '%s' on a %s.", c.tail, r.kind.armType)
}

func (s *Server) container(account, name string) *resource {
	for _, r := range s.under(root, accounts) {
		if nameOf(r.id) == account {
			return s.find(r.id + "/blobServices/default/containers/" + name)
		}
	}
	return nil
}

func (s *Server) listBlobs(r *http.Request, signedIn bool) *reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	account, _, _ := strings.Cut(r.Host, ".")
	out := answer(http.StatusOK, nil)
	switch found := s.container(account, strings.Trim(r.URL.Path, "/")); {
	case !signedIn && r.URL.Query().Get("sig") != signature:
		out.status = http.StatusForbidden
		out.header.Set("x-ms-error-code", "AuthenticationFailed")
	case found == nil:
		out.status = http.StatusNotFound
		out.header.Set("x-ms-error-code", "ContainerNotFound")
	default:
		blobs := strings.Repeat("<Blob><Name>blob</Name></Blob>", min(found.blobs, 1))
		out.body = []byte("\ufeff" + `<?xml version="1.0" encoding="utf-8"?><EnumerationResults><Blobs>` + blobs + "</Blobs><NextMarker /></EnumerationResults>")
	}
	return out
}
