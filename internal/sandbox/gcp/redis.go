package gcp

import "path"

var caches = &collection{
	api: "redis", pattern: "locations/*/instances", listKey: "instances",
	stateField: "state", states: [4]string{"CREATING", "READY", "UPDATING", "DELETING"},
	settle: func(s *Server, name string, doc document) {
		zone, project := path.Base(parentOf(name))+"-a", parentOf(parentOf(name))
		fallBack(doc, `{"redisVersion": "REDIS_7_0", "connectMode": "DIRECT_PEERING", "transitEncryptionMode": "DISABLED", "readReplicasMode": "READ_REPLICAS_DISABLED",
			"reservedIpRange": "10.90.0.0/29", "host": "10.90.0.4", "port": 6379, "persistenceConfig": {"persistenceMode": "DISABLED"}, "createTime": "`+s.timestamp()+`",
			"locationId": "`+zone+`", "currentLocationId": "`+zone+`", "authorizedNetwork": "`+project+`/global/networks/default"}`)
		if doc["name"] = name; doc["transitEncryptionMode"] == "SERVER_AUTHENTICATION" {
			doc["port"], doc["serverCaCerts"] = 6378, []any{document{"serialNumber": "0", "cert": certificate}}
		}
	},
	verbs: map[string]func(doc, body document){"upgrade": merge},
}
