package gcp

import (
	"net/http"
	"path"
	"strconv"
	"strings"
)

func projectNumber(id string) string {
	number, _ := strconv.ParseInt(digest(id), 16, 64)
	return strconv.FormatInt(1e11+number, 10)
}

var buckets = &collection{
	api: "storage", pattern: "buckets", listKey: "items",
	settle: func(s *Server, name string, doc document) {
		s.bucketOwners[path.Base(name)] = path.Base(parentOf(name))
		fallBack(doc, `{"kind": "storage#bucket", "location": "US", "storageClass": "STANDARD", "projectNumber": "`+projectNumber(path.Base(parentOf(name)))+`", "rpo": "DEFAULT",
			"iamConfiguration": {"uniformBucketLevelAccess": {"enabled": false}, "publicAccessPrevention": "inherited"},
			"softDeletePolicy": {"retentionDurationSeconds": "604800", "effectiveTime": "`+s.timestamp()+`"}, "timeCreated": "`+s.timestamp()+`"}`)
		put(doc, "iamConfiguration.bucketPolicyOnly.enabled", at(doc, "iamConfiguration.uniformBucketLevelAccess.enabled"))
		doc["id"], doc["location"], doc["selfLink"] = doc["name"], strings.ToUpper(text(doc, "location")), "https://www.googleapis.com/storage/v1/b/"+path.Base(name)
		doc["updated"], doc["metageneration"] = s.timestamp(), strconv.Itoa(s.serial)
	},
	refuse: func(s *Server, r *request, doc document) *reply {
		switch name := path.Base(r.path); {
		case doc == nil && s.resources["storage/projects/"+s.bucketOwners[name]+"/buckets/"+name] != nil:
			return refusal(http.StatusConflict, "", "conflict", "The requested bucket name is not available.")
		case r.query.Has("ifMetagenerationMatch") && r.query.Get("ifMetagenerationMatch") != doc["metageneration"]:
			return refusal(http.StatusPreconditionFailed, "", "conditionNotMet", "At least one of the pre-conditions you specified did not hold.")
		case r.verb == "delete" && len(s.keys(r.key()+"/objects")) > 0:
			return refusal(http.StatusConflict, "", "conflict", "The bucket you tried to delete is not empty.")
		}
		return nil
	},
	verbs: map[string]func(doc, body document){"lockRetentionPolicy": func(doc, _ document) { put(doc, "retentionPolicy.isLocked", true) }},
}

// objects have a name with no slash in it, and no content.
var objects = &collection{
	api: "storage", pattern: "buckets/*/objects", listKey: "items", nested: true,
	settle: func(s *Server, _ string, doc document) { doc["generation"] = strconv.Itoa(s.serial) },
}
