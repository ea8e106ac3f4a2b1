package gcp

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

const computeRoot = "https://www.googleapis.com/compute/v1/"

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}

func (s *Server) timestamp() string { return s.Now().Format(time.RFC3339Nano) }

func (s *Server) fingerprint() string {
	return base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(s.serial)))
}

func (s *Server) settleCompute(kind, path string, doc document) {
	fallBack(doc, `{"id": "`+strconv.Itoa(7e15+s.serial)+`", "creationTimestamp": "`+s.timestamp()+`"}`)
	doc["kind"], doc["selfLink"] = "compute#"+kind, computeRoot+path
}

func computeLink(link string) string { return computeRoot + strings.TrimPrefix(link, computeRoot) }

var networks = &collection{
	api: "compute", pattern: "global/networks", listKey: "items",
	settle: func(s *Server, path string, doc document) {
		if doc["kind"] == nil {
			name := "default-route-" + digest(path)
			s.store(routes, "compute/"+parentOf(path)+"/routes/"+name, document{
				"name": name, "network": computeLink(path), "destRange": "0.0.0.0/0", "nextHopGateway": computeLink(parentOf(path) + "/gateways/default-internet-gateway"),
			})
		}
		s.settleCompute("network", path, doc)
		fallBack(doc, `{"routingConfig": {"routingMode": "REGIONAL", "bgpBestPathSelectionMode": "LEGACY"}, "networkFirewallPolicyEnforcementOrder": "AFTER_CLASSIC_FIREWALL"}`)
	},
	refuse: func(s *Server, r *request, doc document) *reply {
		if r.verb == "insert" && r.body["autoCreateSubnetworks"] == nil {
			return invalid("Creation of legacy mode networks is deprecated.")
		}
		if r.verb == "delete" && slices.ContainsFunc(s.keys("compute/projects/"+r.project()+"/regions/-/subnetworks"), func(key string) bool { return s.resources[key]["network"] == doc["selfLink"] }) {
			return refusal(http.StatusBadRequest, "", "resourceInUseByAnotherResource", "The network resource '%s' is already being used", r.path)
		}
		return nil
	},
}

// routes ignores a list's filter.
var routes = &collection{
	api: "compute", pattern: "global/routes", listKey: "items",
	settle: func(s *Server, path string, doc document) { s.settleCompute("route", path, doc) },
}

// hasOtherRange reports whether a subnetwork has a secondary range that the other lacks.
func hasOtherRange(doc, other document) bool {
	return slices.ContainsFunc(list(doc, "secondaryIpRanges"), func(one any) bool {
		return !slices.ContainsFunc(list(other, "secondaryIpRanges"), func(known any) bool { return reflect.DeepEqual(one, known) })
	})
}

var subnetworks = &collection{
	api: "compute", pattern: "regions/*/subnetworks", listKey: "items",
	settle: func(s *Server, path string, doc document) {
		s.settleCompute("subnetwork", path, doc)
		fallBack(doc, `{"purpose": "PRIVATE", "stackType": "IPV4_ONLY", "privateIpv6GoogleAccess": "DISABLE_GOOGLE_ACCESS", "logConfig": {"enable": false}}`)
		if at(doc, "logConfig.enable") == true {
			fallBack(doc, `{"logConfig": {"aggregationInterval": "INTERVAL_5_SEC", "flowSampling": 0.5, "metadata": "EXCLUDE_ALL_METADATA"}}`)
		}
		first, _, _ := strings.Cut(text(doc, "ipCidrRange"), "/")
		doc["network"], doc["region"], doc["fingerprint"] = computeLink(text(doc, "network")), computeLink(parentOf(path)), s.fingerprint()
		doc["gatewayAddress"] = strings.TrimSuffix(first, "0") + "1"
	},
	refuse: func(s *Server, r *request, doc document) *reply {
		switch network := strings.TrimPrefix(text(r.body, "network"), computeRoot); {
		case r.verb == "insert" && s.resources["compute/"+network] == nil:
			return notFound(network)
		case r.verb == "patch" && r.body["fingerprint"] != doc["fingerprint"]:
			return refusal(http.StatusPreconditionFailed, "", "conditionNotMet", "Supplied fingerprint does not match current fingerprint.")
		case r.verb == "patch" && hasOtherRange(doc, r.body) && hasOtherRange(r.body, doc):
			return invalid("Cannot add and remove secondary IP ranges in the same request.")
		}
		return nil
	},
	verbs: map[string]func(doc, body document){"expandIpCidrRange": merge, "setPrivateIpGoogleAccess": merge},
}

var backendBuckets = &collection{
	api: "compute", pattern: "global/backendBuckets", listKey: "items",
	settle: func(s *Server, path string, doc document) {
		if s.settleCompute("backendBucket", path, doc); doc["enableCdn"] == true {
			fallBack(doc, `{"cdnPolicy": {"cacheMode": "CACHE_ALL_STATIC", "clientTtl": 3600, "defaultTtl": 3600, "maxTtl": 86400, "requestCoalescing": true, "signedUrlCacheMaxAgeSec": "0"}}`)
		}
	},
	verbs: map[string]func(doc, body document){"setEdgeSecurityPolicy": func(doc, body document) {
		if delete(doc, "edgeSecurityPolicy"); body["securityPolicy"] != nil {
			doc["edgeSecurityPolicy"] = computeLink(text(body, "securityPolicy"))
		}
	}},
}
