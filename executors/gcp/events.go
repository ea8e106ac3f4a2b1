package gcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/executors"
)

// deepestWrapping is more than a pull reply needs: its list, an item, its message and the data.
const deepestWrapping = 6

// logEntry is a LogEntry of Cloud Audit Logs, or any of Pub/Sub's wrappers around one.
type logEntry struct {
	ReceivedMessages []json.RawMessage
	Message, Data    json.RawMessage

	InsertID, LogName, Timestamp string
	Resource                     struct{ Labels map[string]string }
	Operation                    struct {
		ID          string
		First, Last bool
	}
	ProtoPayload *struct {
		ServiceName, MethodName, ResourceName string
		AuthenticationInfo                    struct{ PrincipalEmail, PrincipalSubject string }
		RequestMetadata                       struct{ CallerSuppliedUserAgent string }
		Status                                struct{ Code int }
		Request                               document
	}
}

func decodeEvents(message []byte, types []resourceType) (events []executors.AuditEvent, err error) {
	entries, err := unwrap(message, deepestWrapping)
	for _, entry := range entries {
		events = append(events, entry.event(types))
	}
	return events, err
}

func unwrap(message []byte, depth int) (entries []logEntry, err error) {
	var entry logEntry
	var inner []json.RawMessage
	switch message = bytes.TrimSpace(message); {
	case depth == 0:
		return nil, errors.New("the message is wrapped too deeply")
	case bytes.HasPrefix(message, []byte("[")):
		err = json.Unmarshal(message, &inner)
	case bytes.HasPrefix(message, []byte(`"`)):
		var decoded []byte
		err = json.Unmarshal(message, &decoded)
		inner = append(inner, decoded)
	default:
		err = json.Unmarshal(message, &entry)
		inner = slices.DeleteFunc(append(entry.ReceivedMessages, entry.Message, entry.Data), func(raw json.RawMessage) bool { return raw == nil })
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the message is not a log entry in JSON: %w", err)
	case entry.ProtoPayload != nil && entry.ProtoPayload.MethodName != "":
		return []logEntry{entry}, nil
	case len(inner) == 0:
		return nil, errors.New("the message is not an audit log entry: it has no protoPayload.methodName")
	}
	for _, raw := range inner {
		some, failure := unwrap(raw, depth-1)
		entries, err = append(entries, some...), cmp.Or(err, failure)
	}
	return entries, err
}

func (e *logEntry) event(types []resourceType) executors.AuditEvent {
	payload := e.ProtoPayload
	event := executors.AuditEvent{
		Actor: cmp.Or(payload.AuthenticationInfo.PrincipalEmail, payload.AuthenticationInfo.PrincipalSubject), Operation: payload.MethodName,
		Account: e.project(), Agent: payload.RequestMetadata.CallerSuppliedUserAgent, Job: e.Operation.ID, Resources: e.mentions(types),
	}
	if e.InsertID != "" {
		event.ID = event.Account + "/" + e.Timestamp + "/" + e.InsertID
	}
	event.Time, _ = time.Parse(time.RFC3339, e.Timestamp)
	method := strings.ToLower(payload.MethodName[strings.LastIndex(payload.MethodName, ".")+1:])
	reads := isReadMethod(method) || slices.Contains([]string{"connect", "login", "query", "publish", "pull", "streamingpull", "acknowledge"}, method)
	switch {
	case reads:
		event.Reason = "the call changes no setting"
	case strings.Contains(method, "iam"):
		event.Reason = "no field holds the IAM policy"
	// An operation that failed part of the way may have changed something.
	case payload.Status.Code != 0 && (!e.Operation.Last || e.Operation.First):
		event.Reason = fmt.Sprintf("the call failed with code %d", payload.Status.Code)
	case len(event.Resources) == 0:
		event.Reason = "it names no resource of a known kind"
	default:
		event.Read = true
	}
	if !reads && payload.Status.Code == 0 && payload.ResourceName != "" {
		// Terraform's ids name the project by its id, or leave it out.
		within := withinProject(payload.ResourceName)
		event.Identifiers = []string{payload.ResourceName, "projects/" + event.Account + "/" + within, within}
	}
	return event
}

// project prefers the log's own word for it, since a resource's name may have the project's number.
func (e *logEntry) project() string {
	for _, name := range []string{"projects/" + e.Resource.Labels["project_id"], e.LogName, e.ProtoPayload.ResourceName} {
		if parts := strings.Split(name, "/"); len(parts) > 1 && parts[0] == "projects" && projectID.MatchString(parts[1]) {
			return parts[1]
		}
	}
	return ""
}

func (e *logEntry) mentions(types []resourceType) []executors.Mention {
	payload, mentions := e.ProtoPayload, []executors.Mention{}
	service, id := strings.TrimSuffix(payload.ServiceName, ".googleapis.com"), withinProject(payload.ResourceName)
	project := "projects/" + e.project() + "/"
	switch service {
	case "cloudsql", "sqladmin":
		return e.sqlMentions(project, id)
	case "storage":
		project = anyProject
	case "container":
		if pool := cmp.Or(textAt(payload.Request, "nodePool.name"), textAt(payload.Request, "update.desiredNodePoolId")); pool != "" && !strings.Contains(id, "/nodePools/") {
			id += "/nodePools/" + pool
		}
		if cluster := textAt(payload.Request, "cluster.name"); cluster != "" && !strings.Contains(id, "/clusters/") {
			id += "/clusters/" + cluster
		}
	}
	located := id
	if zone, zonal := strings.CutPrefix(id, "zones/"); zonal {
		located = "locations/" + zone
	}
	for _, t := range types {
		if resource := t.kind.Schema.Resource; path.Dir(resource) == service && t.ids.MatchString(located) {
			mentions = append(mentions, executors.Mention{Resource: resource, Name: project + id})
			if resource == clusterResource && strings.HasSuffix(payload.MethodName, ".DeleteCluster") {
				mentions = append(mentions, executors.Mention{Resource: nodePoolResource, Name: project + id + "/nodePools"})
			}
		}
	}
	return mentions
}

// sqlMentions reads Cloud SQL's entries, which often name only the project or the instance. Where
// they do not say which user or database, they mention all of the instance's.
func (e *logEntry) sqlMentions(project, id string) []executors.Mention {
	request, method := e.ProtoPayload.Request, e.ProtoPayload.MethodName
	parts := append(strings.Split(id, "/"), "", "", "")
	var instance string
	if parts[0] == "instances" {
		instance = parts[1]
	}
	if strings.HasSuffix(method, ".instances.create") {
		instance = cmp.Or(textAt(request, "body.name"), instance)
	}
	instance = cmp.Or(instance, textAt(request, "instance"), e.Resource.Labels["database_id"])
	if instance = instance[strings.LastIndex(instance, ":")+1:]; instance == "" {
		return []executors.Mention{}
	}
	name := project + "instances/" + instance
	users, databases := executors.Mention{Resource: sqlUserResource, Name: name + "/users"}, executors.Mention{Resource: sqlDatabaseResource, Name: name + "/databases"}
	child := cmp.Or(parts[3], textAt(request, "database"), textAt(request, "name"), textAt(request, "body.name"))
	switch whole := (executors.Mention{Resource: sqlInstanceResource, Name: name}); {
	case strings.Contains(method, ".users."):
		return []executors.Mention{{Resource: users.Resource, Name: path.Join(users.Name, child)}}
	case strings.Contains(method, ".databases."):
		return []executors.Mention{{Resource: databases.Resource, Name: path.Join(databases.Name, child)}}
	case strings.HasSuffix(method, ".instances.delete"), strings.HasSuffix(method, ".restoreBackup"):
		return []executors.Mention{whole, users, databases}
	case strings.Contains(method, ".instances."):
		return []executors.Mention{whole}
	}
	return []executors.Mention{}
}
