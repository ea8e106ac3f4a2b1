package gcp

import (
	"encoding/json"
	"path"
	"strconv"
	"strings"
)

// audit raises the entry for a call, or for the start or the end of its operation.
func (s *Server) audit(r *request, o *operation, status document) {
	if r.collection == objects {
		return
	}
	s.serial++
	payload := document{
		"@type": "type.googleapis.com/google.cloud.audit.AuditLog", "status": status,
		"serviceName": r.api + ".googleapis.com", "methodName": auditMethod(r), "resourceName": r.path,
	}
	switch r.api {
	case "storage":
		payload["resourceName"] = "projects/_/buckets/" + path.Base(r.path)
	case "container":
		payload["resourceName"] = strings.Replace(r.path, "/locations/", "/zones/", 1)
	case "sqladmin":
		if payload["serviceName"] = "cloudsql.googleapis.com"; r.nested {
			payload["resourceName"] = parentOf(r.path)
		}
	}
	// The end of an operation says neither who began it nor what was asked.
	if o == nil || !o.done {
		payload["authenticationInfo"] = document{"principalEmail": r.actor}
		payload["requestMetadata"] = document{"callerIp": "192.0.2.10", "callerSuppliedUserAgent": r.agent + ",gzip(gfe)"}
		if r.api == "sqladmin" {
			name, _, _ := strings.Cut(path.Base(r.path), "@")
			payload["request"] = document{"project": r.project(), "body": document{"name": name}}
		}
	}
	entry := document{
		"insertId": "entry" + strconv.Itoa(s.serial), "timestamp": s.timestamp(), "severity": "NOTICE", "protoPayload": payload,
		"logName":  "projects/" + r.project() + "/logs/cloudaudit.googleapis.com%2Factivity",
		"resource": document{"type": "audited_resource", "labels": document{"project_id": r.project()}},
	}
	if o != nil {
		entry["operation"] = document{"id": o.name, "producer": payload["serviceName"], map[bool]string{false: "first", true: "last"}[o.done]: true}
	}
	data, _ := json.Marshal(entry)
	s.publish(data)
}

func auditMethod(r *request) string {
	title := func(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
	verb := strings.NewReplacer("insert", "create", "patch", "update").Replace(r.verb)
	noun := title(strings.TrimSuffix(r.plural(), "s"))
	rpc := title(verb) + noun
	if setting, sets := strings.CutPrefix(verb, "set"); sets {
		if rpc = "Set" + strings.TrimPrefix(setting, "Resource"); r.nested {
			rpc = "Set" + noun + setting
		}
	}
	switch r.collection {
	case buckets:
		return "storage.buckets." + verb
	case sqlInstances, sqlDatabases, sqlUsers:
		return "cloudsql." + r.plural() + "." + verb
	case topics:
		return "google.pubsub.v1.Publisher." + rpc
	case subscriptions:
		return "google.pubsub.v1.Subscriber." + rpc
	case caches:
		return "google.cloud.redis.v1.CloudRedis." + rpc
	case clusters, nodePools:
		return "google.container.v1.ClusterManager." + rpc
	}
	return "v1.compute." + r.method()
}
