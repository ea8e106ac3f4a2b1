package gcp

import (
	"context"
	"path"
	"time"

	"google.golang.org/api/sqladmin/v1"

	"github.com/kedge/kedge/executors"
)

const (
	sqlDatabaseResource = "sql/Database"
	// backupServesFor is how long after its end a backup may stand for a database's last state.
	backupServesFor = 10 * time.Minute
)

type sqlDatabase struct {
	common
	Instance        *string `json:"instance,omitzero" ref:"sql.gcp.upbound.io/DatabaseInstance" kedge:"required,immutable,parent"`
	Charset         *string `json:"charset,omitzero" kedge:"foldcase"`
	Collation       *string `json:"collation,omitzero" kedge:"foldcase"`
	SkipFinalBackup *bool   `json:"skipFinalBackup,omitzero" kedge:"option"`
	SelfLink        *string `json:"selfLink,omitzero" kedge:"output"`
}

func sqlDatabaseType() resourceType {
	return (&spec[sqlDatabase]{
		Definition: executors.Definition[*client, sqlDatabase]{
			HoldsData: true, OneAtATime: true, SweepCost: "1 call for each instance",
			Calls: []string{
				"databases.get", "databases.list", "databases.insert", "databases.patch", "databases.delete",
				"instances.get", "backupRuns.list", "backupRuns.insert", "operations.get",
			},
		},
		resource: sqlDatabaseResource, versions: []string{"v1beta1"}, pattern: "instances/*/databases/*", merges: true, perParent: true, unsupported: "deletionPolicy",
		locate: func(want sqlDatabase) []string { return []string{value(want.Instance)} },
		observe: func(_ document, at place, o *executors.Observation[sqlDatabase]) {
			o.Aliases = append(o.Aliases, path.Dir(at.full))
		},
		fetch: func(ctx context.Context, c *client, at place, _ executors.Resource[sqlDatabase]) (document, error) {
			return inInstance(ctx, c, at, call("sql:databases.get", c.sql.Databases.Get(c.project, at.scope[0], at.name)))
		},
		list: func(c *client, instance, _ string) request {
			return call("sql:databases.list", c.sql.Databases.List(c.project, instance))
		},
		items: under("items", "instances/*/databases"),
		create: func(c *client, at place, _ executors.Resource[sqlDatabase], body document) request {
			return call("sql:databases.insert", c.sql.Databases.Insert(c.project, at.scope[0], sdk[sqladmin.Database](body)))
		},
		update: func(c *client, u *change[sqlDatabase]) request {
			// A collation must suit its character set, so a declared pair goes together.
			pair := &sqladmin.Database{Charset: value(u.Want.Charset), Collation: value(u.Want.Collation)}
			return call("sql:databases.patch", c.sql.Databases.Patch(c.project, u.scope[0], u.name, pair))
		},
		beforeDelete: backUpDatabase,
		remove: func(c *client, at place, _, _ sqlDatabase) request {
			return call("sql:databases.delete", c.sql.Databases.Delete(c.project, at.scope[0], at.name))
		},
	}).build()
}

// backUpDatabase holds a deletion until the instance has been backed up for it. A database goes
// before its instance, so neither that one's protection nor its final backup would save the data.
func backUpDatabase(ctx context.Context, c *client, at place, want sqlDatabase) error {
	if value(want.SkipFinalBackup) {
		return nil
	}
	instance, description := at.scope[0], "kedge: before deleting the database "+at.name
	// The newest come first.
	page, err := c.send(ctx, call("sql:backupRuns.list", c.sql.BackupRuns.List(c.project, instance).MaxResults(100)))
	if err != nil {
		return unrelated(err)
	}
	switch status := backupStatus(objectsAt(page, "items"), description, time.Now()); status {
	case "SUCCESSFUL":
		return nil
	case "FAILED", "SKIPPED":
		return &executors.Error{Class: executors.Refused, Message: "the backup before the deletion is " + status + "; wait for the next try, or set spec.forProvider.skipFinalBackup to true"}
	case "":
		if _, err := c.send(ctx, call("sql:backupRuns.insert", c.sql.BackupRuns.Insert(c.project, instance, &sqladmin.BackupRun{Description: description}))); err != nil {
			return unrelated(err)
		}
	}
	return &executors.Error{Class: executors.Busy, Message: "the instance is being backed up first"}
}

// backupStatus returns that of the first run with the description that is under way or has just ended, if any.
func backupStatus(runs []document, description string, now time.Time) string {
	for _, run := range runs {
		status := textAt(run, "status")
		ended, _ := time.Parse(time.RFC3339, textAt(run, "endTime"))
		if run["description"] == description && (status == "ENQUEUED" || status == "OVERDUE" || status == "RUNNING" || now.Sub(ended) < backupServesFor) {
			return status
		}
	}
	return ""
}
