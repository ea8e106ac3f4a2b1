package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

const withPassword = `writeConnectionSecretToRef: {namespace: default, name: connection},
  forProvider: {passwordSecretRef: {namespace: default, name: password, key: password}, ` + postgres

// passwordsSent returns a function that lists every password that the cloud has been given.
func (c *cloud) passwordsSent() func() []string {
	var sent buffer
	c.front.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
		fmt.Fprintln(&sent, peek(r).PostFormValue("MasterUserPassword"))
		return false
	}))
	return func() []string { return strings.Fields(sent.String()) }
}

func TestAPasswordIsWaitedForAndEachValueIsSentOnce(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	sent := c.passwordsSent()
	s.apply(managed("rds", "Instance", "name: db", withPassword+"}"))
	s.shows("instance/db", "waiting for Secret default/password")
	expect(t, "mutations", c.Counts().Mutations, 0)

	for _, password := range []string{"first-password", "second-password"} {
		s.apply(secret("password", password))
		eventually(t, "the connection secret", func() error { return equal(s.secret("default/connection", "password"), password) })
	}
	s.restart()
	s.afterSweeps("Instance")
	expect(t, "passwords sent", sent(), "[first-password second-password]")
}

func TestAnotherSecretsPasswordIsPublishedOnlyOnceTheDatabaseHasIt(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(secret("password", "first-password"), secret("other", "second-password"), managed("rds", "Instance", "name: db", withPassword+"}"))
	s.settled("instance/db")
	c.refuse("ModifyDBInstance", http.StatusBadRequest, "InvalidParameterValue", func(*http.Request) string { return "too weak" })
	s.apply(managed("rds", "Instance", "name: db", strings.Replace(withPassword, "name: password", "name: other", 1)+"}"))
	s.shows("instance/db", "too weak")
	expect(t, "published after a refusal", s.secret("default/connection", "password"), "first-password")

	sent := c.passwordsSent()
	s.apply(secret("other", "third-password"))
	s.awaitPassword("default/connection", "third-password")
	s.afterSweeps("Instance")
	expect(t, "the times that it was sent", strings.Count(fmt.Sprint(sent()), "third-password"), 1)
}

func TestAGeneratedPasswordIsKept(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	sent := c.passwordsSent()
	declared := managed("rds", "Instance", "name: db", "deletionPolicy: Orphan, forProvider: {"+postgres+"}")
	s.apply(declared)
	expect(t, "where it is kept", object.Map(s.settled("instance/db"), "status", "connectionSecretRef"), "map[name:db-connection namespace:crossplane-system]")
	const kept = "crossplane-system/db-connection"
	before := object.Map(s.get("secret/"+kept), "data")

	s.restart()
	s.requestDeletion("secret/" + kept)
	expect(t, "passwords sent", sent(), []string{s.secret(kept, "password")})
	s.delete("instance/db")
	expect(t, "the orphan's secret", object.Map(s.get("secret/"+kept), "data"), before)

	s.apply(declared)
	s.settled("instance/db")
	s.requestDeletion("secret/" + kept)
	expect(t, "passwords sent", sent(), []string{s.secret(kept, "password")})
	s.delete("instance/db")
	expect(t, "the secret of an orphan twice over", object.Map(s.get("secret/"+kept), "data"), before)
}

func TestAutoGeneratePasswordFillsTheNamedSecret(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	sent := c.passwordsSent()
	s.apply(managed("rds", "Instance", "name: db", withPassword+", autoGeneratePassword: true}"))
	s.settled("instance/db")
	s.requestDeletion("secret/default/password")
	password := s.secret("default/password", "password")
	s.afterSweeps("Instance")
	expect(t, "passwords sent", sent(), []string{password})
	expect(t, "published", s.secret("default/connection", "password"), password)
}

func TestASecretThatTheCloudQuotesIsShownNowhere(t *testing.T) {
	const password = "marker-PASSWORD-value"
	s, c := startOnSandbox(t, sandbox.Options{})
	outcomes := must(s.nats().SubscribeSync("kedge.events.failed.>"))
	c.refuse("CreateDBInstance", http.StatusBadRequest, "InvalidParameterValue", func(r *http.Request) string {
		return "Bad password " + r.PostFormValue("MasterUserPassword") + " from " + secretKey
	})
	s.apply(secret("password", password), managed("rds", "Instance", "name: db", withPassword+"}"))
	s.shows("instance/db", "Bad password [redacted] from [redacted]")

	shown := map[string]string{
		"get": s.run("get", "managed", "-o", "yaml"), "describe": s.run("describe", "instance", "db") + s.run("describe", "secret", "password"),
		"event": string(must(outcomes.NextMsg(patience)).Data),
	}
	for _, command := range []string{"trace", "history", "reconcile"} {
		shown[command], _ = s.try("", command, "instance", "db")
	}
	expectText(t, shown["trace"], "[redacted]")
	shown["diff"], _ = s.try(secret("password", "marker-NEXT-value"), "diff", "-f", "-")
	expectText(t, shown["diff"], "data.password")
	shown["audit"] = s.run("audit")
	s.stop()
	shown["log"] = s.log.String()
	for _, span := range s.spans.Ended() {
		shown["spans"] += fmt.Sprint(span.Attributes(), span.Events(), span.Status())
	}
	if err := filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			shown[path] = string(must(os.ReadFile(path)))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	for where, text := range shown {
		// "bWFya2Vy" is how "marker" begins in base64.
		if strings.Contains(text, "marker-") || strings.Contains(text, "bWFya2Vy") {
			t.Errorf("a secret is in %s", where)
		}
	}
}

func TestAPasswordInADriftedTagIsInNoEvent(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(vpc("tagged", network+", tags: {db-password: declared-marker}"))
	repairs := must(s.nats().SubscribeSync("kedge.events.drift-repaired.>"))
	c.do("ec2:CreateTags", "ResourceId.1="+s.externalName("vpc/tagged"), "Tag.1.Key=db-password", "Tag.1.Value=actual-marker")
	event := string(must(repairs.NextMsgWithContext(bounded(t))).Data)
	expectText(t, event, "tags.db-password", "[hidden]")
	expect(t, "whether the event has a value", strings.Contains(event, "-marker"), false)
}
