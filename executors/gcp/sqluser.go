package gcp

import (
	"cmp"
	"context"
	"path"
	"strings"

	"google.golang.org/api/sqladmin/v1"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/schemas"
)

const (
	sqlUserResource = "sql/User"
	anyHost         = "%"
	builtInUser     = "BUILT_IN"
)

type sqlUser struct {
	common
	Instance          *string               `json:"instance,omitzero" ref:"sql.gcp.upbound.io/DatabaseInstance" kedge:"required,immutable,parent"`
	Host              *string               `json:"host,omitzero" kedge:"immutable"`
	Type              *string               `json:"type,omitzero" kedge:"immutable"`
	PasswordSecretRef *schemas.SecretKeyRef `json:"passwordSecretRef,omitzero"`
	DatabaseRoles     []string              `json:"databaseRoles,omitzero" kedge:"attached"`
	PasswordPolicy    *struct {
		AllowedFailedAttempts      *int64  `json:"allowedFailedAttempts,omitzero"`
		EnableFailedAttemptsCheck  *bool   `json:"enableFailedAttemptsCheck,omitzero"`
		EnablePasswordVerification *bool   `json:"enablePasswordVerification,omitzero"`
		PasswordExpirationDuration *string `json:"passwordExpirationDuration,omitzero" as:"duration"`
	} `json:"passwordPolicy,omitzero"`
	IamEmail *string `json:"iamEmail,omitzero" kedge:"output"`
}

func sqlUserType() resourceType {
	return (&spec[sqlUser]{
		Definition: executors.Definition[*client, sqlUser]{
			Sensitive: true, OneAtATime: true, SweepCost: "1 call for each instance",
			Calls: []string{"users.get", "users.list", "users.insert", "users.update", "users.delete", "instances.get", "operations.get"},
			ID: func(r executors.Resource[sqlUser]) string {
				return userID(value(r.Want.Instance), r.Name, value(r.Want.Host))
			},
			Password: &executors.Password[sqlUser]{
				Field: "passwordSecretRef", ConnectionKeys: []string{"password", "attribute.password"},
				Generate: func(want sqlUser) bool {
					return want.PasswordSecretRef == nil && cmp.Or(value(want.Type), builtInUser) == builtInUser
				},
			},
			Normalize: func(want, have *sqlUser) {
				have.Type, have.Host = new(cmp.Or(value(have.Type), builtInUser)), new(cmp.Or(value(have.Host), anyHost))
				if value(want.Host) == "" {
					want.Host = nil
				}
			},
		},
		resource: sqlUserResource, versions: []string{"v1beta2", "v1beta1"}, pattern: "instances/*/users/*(?:/hosts/.+)?", perParent: true, unsupported: "deletionPolicy",
		observe: func(_ document, at place, o *executors.Observation[sqlUser]) {
			user, _, _ := strings.Cut(at.full, "/hosts/")
			o.Aliases = []string{user, path.Dir(user)}
		},
		fetch: fetchSQLUser, list: listSQLUsers, items: sqlUsersIn,
		create: func(c *client, at place, r executors.Resource[sqlUser], body document) request {
			user := sdk[sqladmin.User](body)
			user.Password = r.Password
			return call("sql:users.insert", c.sql.Users.Insert(c.project, at.scope[0], user))
		},
		update: updateSQLUser,
		remove: func(c *client, at place, _, have sqlUser) request {
			return call("sql:users.delete", c.sql.Users.Delete(c.project, at.scope[0]).Name(at.name).Host(value(have.Host)))
		},
	}).build()
}

// userID has the host, since MySQL's users of one name differ by it.
func userID(instance, name, host string) string {
	id := "instances/" + instance + "/users/" + name
	if host == "" || host == anyHost {
		return id
	}
	return id + "/hosts/" + host
}

func listSQLUsers(c *client, instance, _ string) request {
	return call("sql:users.list", c.sql.Users.List(c.project, instance))
}

// sqlUsersIn also gives an IAM user under its address, of which MySQL keeps only the first part as its name.
func sqlUsersIn(page document, instance string) map[string]document {
	found := map[string]document{}
	for _, user := range objectsAt(page, "items") {
		found[userID(instance, textAt(user, "name"), textAt(user, "host"))] = user
		if address := textAt(user, "iamEmail"); address != "" {
			found[userID(instance, address, textAt(user, "host"))] = user
		}
	}
	return found
}

// fetchSQLUser never gives a namesake on another host. What a get without a host, or by an IAM
// user's address, does on MySQL is not documented, so a miss is checked against the list.
func fetchSQLUser(ctx context.Context, c *client, at place, _ executors.Resource[sqlUser]) (document, error) {
	instance := at.scope[0]
	get := c.sql.Users.Get(c.project, instance, at.name)
	if _, host, given := strings.Cut(at.id, "/hosts/"); given {
		get.Host(host)
	}
	user, err := inInstance(ctx, c, at, call("sql:users.get", get))
	if err == nil && !strings.Contains(at.id, "/hosts/") && userID(instance, at.name, textAt(user, "host")) != at.id {
		user, err = c.send(ctx, call("sql:users.get", get.Host(anyHost)))
	}
	if err == nil || unlessNotFound(err) != nil {
		return user, err
	}
	page, failure := inInstance(ctx, c, at, listSQLUsers(c, instance, ""))
	if listed := sqlUsersIn(page, instance)[at.id]; listed != nil {
		return listed, nil
	}
	return nil, cmp.Or(failure, err)
}

func updateSQLUser(c *client, u *change[sqlUser]) request {
	user := sdk[sqladmin.User](merged(nil, document{"name": u.name, "type": u.whole["type"], "passwordPolicy": u.whole["passwordPolicy"]}))
	if u.touches("passwordSecretRef") {
		user.Password = u.Password
	}
	update := c.sql.Users.Update(c.project, u.scope[0], user).Name(u.name).Host(value(u.have.Host))
	if u.touches("databaseRoles") {
		update.DatabaseRoles(u.Want.DatabaseRoles...).RevokeExistingRoles(true)
	}
	return call("sql:users.update", update)
}
