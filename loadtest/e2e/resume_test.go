package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

func (s *server) backUp() string {
	file := filepath.Join(s.t.TempDir(), "kedge.db")
	s.run("backup", file)
	return file
}

func (u *user) allChecked() {
	u.t.Helper()
	eventually(u.t, "every resource to be checked", func() error { return equal(must(u.api.Restoration(u.t.Context())).Unchecked, 0) })
}

func TestABackupIsNotWrittenOverAFolder(t *testing.T) {
	t.Parallel()
	output, _ := startServer(t).try("", "backup", t.TempDir())
	expectText(t, output, "name a file, and not a folder")
}

func TestAPasswordIsSetOnADatabaseThatWasMadeAfterTheBackup(t *testing.T) {
	old, c := startOnSandbox(t, sandbox.Options{})
	file := old.backUp()
	generated := managed("rds", "Instance", "name: db", "writeConnectionSecretToRef: {namespace: default, name: connection}, forProvider: {"+postgres+"}")
	old.apply(generated)
	old.settled(db)
	old.stop()

	sent, s := c.passwordsSent(), restored(t, old, file)
	s.apply(generated)
	s.settled(db)
	expect(t, "the password that kedge knows", object.String(s.get("secret/default/connection"), "data", "password"), "")
	s.apply(secret("password", "new-password"), managed("rds", "Instance", "name: db", withPassword+"}"))
	s.shows(db, "kedge would update password")
	expect(t, "passwords sent before the resume", sent(), "[]")
	s.allChecked()
	s.run("resume", "--yes")
	s.awaitPassword("default/connection", "new-password")
	expect(t, "passwords sent", sent(), "[new-password]")
	c.wantCalls("rds:CreateDBInstance", 1)
}

func TestAResumeWaitsUntilWhatASweepFoundIsListed(t *testing.T) {
	old, c := startOnSandbox(t, sandbox.Options{})
	old.apply(group("web"), vpc("main", network))
	id := old.externalName(web)
	old.settled("vpc/main")
	// No sweep checks the only resource of its kind while that is paused.
	old.apply(managed("ec2", "VPC", `name: main, annotations: {crossplane.io/paused: "true"}`, "forProvider: {"+network+"}"))
	old.shows("vpc/main", "paused")
	file, key := old.backUp(), filepath.Join(old.dir, "key")
	old.stop()
	c.openSSH(id)

	s := startServer(t, func(config *services.Config) {
		(&user{t: t, dir: config.DataDir}).run("restore", file, "--key-file", key)
		config.Key, config.Roles = must(os.ReadFile(key)), []services.Role{services.Intake, services.Watcher}
	})
	s.afterSweeps("SecurityGroup")
	output, _ := s.try("", "resume", "--yes")
	expectText(t, output, "have not been checked yet")

	s.config.Roles = nil
	s.restart()
	s.allChecked()
	expectText(t, s.run("resume", "--yes"), "ingress: remove", "\n\nkedge is acting again")
}

func TestAResumeNamesThePublishedSecretsThatItWouldSetBack(t *testing.T) {
	old, _ := startOnSandbox(t, sandbox.Options{})
	cluster := startServer(t)
	old.apply(strings.Replace(clusterStore(), "200ms", "24h", 1), clusterCredential(cluster.kubeconfigText()),
		secret("password", "first-password"), managed("rds", "Instance", "name: db", withPassword+"}"))
	old.settled(db)
	cluster.awaitPassword("default/connection", "first-password")
	old.published(db, "Available")
	file := old.backUp()
	old.apply(secret("password", "second-password"))
	cluster.awaitPassword("default/connection", "second-password")
	old.stop()

	s := restored(t, old, file)
	s.published(db, "until `kedge resume`")
	shown := s.run("resume")
	expectText(t, shown, "PUBLISHED SECRET", "connection", "put the backup's values back")
	expect(t, "whether it shows a password", strings.Contains(shown, "-password"), false)
	expect(t, "the published password", cluster.secret("default/connection", "password"), "second-password")
}

func TestAClaimDeletedAfterTheBackupIsNotListedAsACreate(t *testing.T) {
	old, c := startOnSandbox(t, sandbox.Options{})
	old.applyDatabase()
	old.settled(orders)
	instance := old.only("instance.rds", ofOrders)
	file := old.backUp()
	old.delete(orders)
	old.stop()
	mutations := c.Counts().Mutations

	s := restored(t, old, file)
	for _, name := range []string{instance, s.only("securitygroup", ofOrders)} {
		s.await(name, "to be missed", func(o *object.Object) bool {
			return object.FindCondition(o, object.Ready).Reason == object.ReasonVanished
		})
	}
	s.shows(instance, "waiting for")
	s.allChecked()
	expectText(t, s.run("resume", "--yes"), "No write is being withheld", "NOT TO BE MADE AGAIN", s.get(instance).GetName())
	s.delete(orders)
	expect(t, "mutations", c.Counts().Mutations, mutations)
}

func TestAResumeListsThePasswordThatItWouldGenerateAnew(t *testing.T) {
	old, c := startOnSandbox(t, sandbox.Options{})
	file, declared := old.backUp(), managed("rds", "Instance", "name: db", withPassword+", autoGeneratePassword: true}")
	old.apply(declared)
	old.settled(db)
	old.stop()

	s := restored(t, old, file)
	s.apply(declared)
	s.shows(db, "kedge would update password")
	expectText(t, s.run("resume"), "a new value, which is secret")
	c.wantCalls("rds:ModifyDBInstance", 0)
}
