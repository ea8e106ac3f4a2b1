package gcp

import (
	"path"
	"strconv"
	"strings"
	"time"
)

const certificate = "-----BEGIN CERTIFICATE-----\nc2FuZGJveA==\n-----END CERTIFICATE-----"

var sqlInstances = &collection{
	api: "sqladmin", pattern: "instances", listKey: "items",
	stateField: "state", states: [4]string{"PENDING_CREATE", "RUNNABLE", "RUNNABLE", "RUNNABLE"},
	settle: settleSQLInstance,
	refuse: func(_ *Server, r *request, doc document) *reply {
		size := func(instance document) int {
			gigabytes, _ := strconv.Atoi(text(instance, "settings.dataDiskSizeGb"))
			return gigabytes
		}
		switch {
		case doc == nil && text(r.body, "settings.tier") == "":
			return invalid("Invalid request: Missing tier.")
		case r.verb == "delete" && at(doc, "settings.deletionProtectionEnabled") == true:
			return invalid("The instance is protected. Please disable the deletion protection and try again.")
		case size(r.body) > 0 && size(r.body) < size(doc):
			return invalid("Invalid request: The disk size cannot decrease.")
		}
		return nil
	},
}

func settleSQLInstance(s *Server, name string, doc document) {
	if doc["kind"] == nil {
		engine, _, _ := strings.Cut(text(doc, "databaseVersion"), "_")
		root := map[string]string{"MYSQL": "root", "POSTGRES": "postgres", "SQLSERVER": "sqlserver"}[engine]
		s.store(sqlUsers, "sqladmin/"+name+"/users/"+root, document{"name": root, "password": doc["rootPassword"]})
	}
	delete(doc, "rootPassword")
	fallBack(doc, `{"kind": "sql#instance", "instanceType": "CLOUD_SQL_INSTANCE", "backendType": "SECOND_GEN", "region": "us-central1",
		"serviceAccountEmailAddress": "p123456789012-abcdef@gcp-sa-cloud-sql.iam.gserviceaccount.com", "createTime": "`+s.timestamp()+`",
		"serverCaCert": {"cert": `+strconv.Quote(certificate)+`, "commonName": "C=US,O=Google\\, Inc,CN=Google Cloud SQL Server CA", "sha1Fingerprint": "`+digest(name)+`"},
		"settings": {"kind": "sql#settings", "activationPolicy": "ALWAYS", "availabilityType": "ZONAL", "pricingPlan": "PER_USE", "edition": "ENTERPRISE",
			"dataDiskType": "PD_SSD", "dataDiskSizeGb": "10", "storageAutoResize": true, "storageAutoResizeLimit": "0", "connectorEnforcement": "NOT_REQUIRED",
			"ipConfiguration": {"ipv4Enabled": true, "sslMode": "ALLOW_UNENCRYPTED_AND_ENCRYPTED", "serverCaMode": "GOOGLE_MANAGED_INTERNAL_CA"},
			"backupConfiguration": {"kind": "sql#backupConfiguration", "enabled": false, "startTime": "03:00", "transactionLogRetentionDays": 7,
				"backupRetentionSettings": {"retentionUnit": "COUNT", "retainedBackups": 7}}}}`)
	project := path.Base(parentOf(name))
	doc["project"], doc["connectionName"] = project, project+":"+text(doc, "region")+":"+path.Base(name)
	doc["selfLink"], doc["etag"] = "https://sqladmin.googleapis.com/v1/"+name, s.fingerprint()
	put(doc, "settings.settingsVersion", strconv.Itoa(s.serial))
	for _, network := range list(doc, "settings.ipConfiguration.authorizedNetworks") {
		network.(document)["kind"] = "sql#aclEntry"
	}
	var addresses []any
	if at(doc, "settings.ipConfiguration.ipv4Enabled") == true {
		addresses = append(addresses, document{"type": "PRIMARY", "ipAddress": "203.0.113.10"})
	}
	if text(doc, "settings.ipConfiguration.privateNetwork") != "" {
		addresses = append(addresses, document{"type": "PRIVATE", "ipAddress": "10.80.0.3"})
	}
	doc["ipAddresses"] = addresses
}

// settleInInstance reports whether the instance is MySQL.
func (s *Server) settleInInstance(kind, name string, doc document) bool {
	instance := s.resources["sqladmin/"+parentOf(name)]
	doc["kind"], doc["instance"], doc["project"], doc["etag"] = kind, instance["name"], strings.Split(name, "/")[1], s.fingerprint()
	return strings.HasPrefix(text(instance, "databaseVersion"), "MYSQL")
}

var sqlDatabases = &collection{
	api: "sqladmin", pattern: "instances/*/databases", listKey: "items", nested: true, unpaged: true,
	settle: func(s *Server, name string, doc document) {
		if s.settleInInstance("sql#database", name, doc) {
			fallBack(doc, `{"charset": "utf8mb4", "collation": "utf8mb4_0900_ai_ci"}`)
		}
		fallBack(doc, `{"charset": "UTF8", "collation": "en_US.UTF8"}`)
		doc["selfLink"] = "https://sqladmin.googleapis.com/v1/" + name
	},
}

var sqlBackups = &collection{
	api: "sqladmin", pattern: "instances/*/backupRuns", listKey: "items", nested: true, unpaged: true,
	stateField: "status", states: [4]string{"RUNNING", "SUCCESSFUL", "SUCCESSFUL", "DELETION_PENDING"},
	settle: func(s *Server, name string, doc document) {
		doc["kind"], doc["id"], doc["type"] = "sql#backupRun", path.Base(name), "ON_DEMAND"
		doc["endTime"] = s.Now().Add(s.Config().ProvisionTime).Format(time.RFC3339Nano)
	},
}

var sqlUsers = &collection{
	api: "sqladmin", pattern: "instances/*/users", listKey: "items", nested: true, unpaged: true,
	settle: func(s *Server, name string, doc document) {
		if s.settleInInstance("sql#user", name, doc) {
			fallBack(doc, `{"host": "%"}`)
		}
		if doc["type"] == "BUILT_IN" {
			delete(doc, "type")
		}
	},
	verbs: map[string]func(doc, body document){"update": merge},
	view:  func(_ *Server, _ string, doc document) { delete(doc, "password") },
}

// Password returns a Cloud SQL user's password in Project, which no API does.
func (s *Server) Password(instance, user string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.advance()
	return text(s.resources[path.Join("sqladmin/projects", Project, "instances", instance, "users", user)], "password")
}
