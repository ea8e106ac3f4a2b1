package e2e

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

func (s *server) files() map[string][]byte {
	files := map[string][]byte{}
	must(0, filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = os.ReadFile(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // a running server has removed it
		}
		return err
	}))
	return files
}

// expectRefusal starts a stopped server with another key.
func (s *server) expectRefusal(key []byte) {
	s.t.Helper()
	sums := func() (text string) { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, s.files()))) }
	config, before := s.config, sums()
	config.Key = key
	started, err := services.Start(context.Background(), config)
	if err == nil {
		s.t.Errorf("it started, and stopped with %v", started.Stop())
	}
	expectText(s.t, fmt.Sprint(err), "encrypted with another key", "--key-file")
	expect(s.t, "the data folder", sums(), before)
}

func TestTheKeyIsRotatedWhileEveryProcessRuns(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps, func(c *services.Config) { c.Roles = []services.Role{services.Intake, services.Composer} })
	keyFile := filepath.Join(s.dir, "key")
	old := must(os.ReadFile(keyFile))
	executor := s.config
	executor.DataDir, executor.Key, executor.Roles = t.TempDir(), old, []services.Role{services.Executor}
	executor.NATS = strings.Replace(s.running.NATS.URL, "//", "//"+s.running.NATS.User+":"+s.running.NATS.Password+"@", 1)
	running := must(services.Start(context.Background(), executor))
	defer func() { _ = running.Stop() }()

	// A group with a rule of its own kind is read again whenever that rule's object changes.
	s.apply(secret("password", "first-password"), managed("rds", "Instance", "name: db", withPassword+"}"), managed("ec2", "SecurityGroup", "name: web", "forProvider: {}"),
		managed("ec2", "SecurityGroupIngressRule", "name: https", "forProvider: {securityGroupIdRef: {name: web}, ipProtocol: tcp, fromPort: 443, toPort: 443, cidrIpv4: 10.0.0.0/8}"))
	s.settled("securitygroupingressrule/https")
	s.settled("instance/db")
	// Each of these passes comes after any that the writes so far have called for.
	barrier := func(name string) {
		s.apply(managed("ec2", "VPC", "name: "+name, "providerConfigRef: {name: absent}, forProvider: {"+network+"}"))
		s.shows("vpc/"+name, "does not exist")
	}
	s.run("reconcile", "securitygroup", "web")
	barrier("before")
	calls, version := c.Counts().Calls, s.get("securitygroupingressrule/https").GetResourceVersion()

	output := s.run("key", "rotate")
	if expectText(t, output, "opens the store now", keyFile); strings.Contains(output, "did not answer") {
		t.Error(output)
	}
	barrier("after")
	expect(t, "the cloud's calls", c.Counts().Calls, calls)
	if s.get("securitygroupingressrule/https").GetResourceVersion() == version {
		t.Error("an object was not encrypted anew")
	}
	s.apply(secret("password", "second-password"))
	s.awaitPassword("default/connection", "second-password")
	must(0, running.Stop())

	s.stop()
	s.expectRefusal(old)
	s.expectRefusal([]byte(strings.Repeat("x", 32)))
	s.config.Key = must(os.ReadFile(keyFile))
	s.start()
	expect(t, "the secret", s.secret("default/password", "password"), "second-password")
	expectText(t, s.run("audit"), "Instance db", "/key/rotate")

	output, _ = s.try("", "key", "rotate")
	expectText(t, output, "--new-key-file")
	given := filepath.Join(t.TempDir(), "key")
	must(0, os.WriteFile(given, bytes.Repeat([]byte{0xff}, 32), 0o600))
	output, _ = s.try("", "key", "rotate", "--new-key-file", given)
	expectText(t, output, "is not text")
	must(0, os.Remove(given))
	expectText(t, s.run("key", "rotate", "--new-key-file", given), "opens the store now", given)
	expectText(t, s.run("key", "rotate", "--new-key-file", given), "Nothing was rotated")
	s.config.Key = must(os.ReadFile(given))
	s.restart()
	expectText(t, s.run("audit"), "Instance db")
}

func TestAKillDuringARotationLosesNothing(t *testing.T) {
	t.Parallel()
	p := startProcess(t, self(), nil)
	var secrets []string
	for i := range 60 {
		secrets = append(secrets, secret(fmt.Sprint("s", i), fmt.Sprint("password-", i)))
	}
	p.apply(secrets...)
	keyFile := filepath.Join(p.dir, "key")
	old, ended := must(os.ReadFile(keyFile)), make(chan struct{})
	go func() {
		defer close(ended)
		p.try("", "key", "rotate")
	}()
	// The file is replaced before the first value is encrypted anew.
	for deadline := time.Now().Add(patience); bytes.Equal(must(os.ReadFile(keyFile)), old); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the key file was not replaced")
		}
	}
	p.kill()
	<-ended

	for range 2 {
		p.start()
		for i := range secrets {
			expect(t, "a secret", p.secret(fmt.Sprint("default/s", i), "password"), fmt.Sprint("password-", i))
		}
		expectText(t, p.run("key", "rotate"), "opens the store now")
		p.kill()
	}
}

// spellingsOf returns a text, and the part of its base64 that is the same wherever in a value it lies.
func spellingsOf(text string) [][]byte {
	all := [][]byte{[]byte(text)}
	for skip := range 3 {
		whole := []byte(text[skip:][:(len(text)-skip)/3*3])
		all = append(all, base64.StdEncoding.AppendEncode(nil, whole), base64.URLEncoding.AppendEncode(nil, whole))
	}
	return all
}

func TestTheSearchFindsBase64AtEveryAlignment(t *testing.T) {
	const text = "planted-in-a-SECRET-0123"
	for before := range 4 {
		encoded := base64.StdEncoding.AppendEncode(nil, []byte(strings.Repeat("x", before)+text+"y"))
		if !slices.ContainsFunc(spellingsOf(text), func(spelling []byte) bool { return bytes.Contains(encoded, spelling) }) {
			t.Errorf("it is missed after %d bytes", before)
		}
	}
}

func TestNoPlantedSecretIsInTheDataFolder(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	sent, cluster := c.passwordsSent(), startServer(t)
	planted := map[string]string{
		"a Secret's value": "planted-in-a-SECRET-0123", "a credential": secretKey, "an annotation": "planted-in-an-ANNOTATION-4567",
		"a published Secret": "planted-on-NATS-by-mistake-89", "a published Secret's data": "planted-as-DATA-by-mistake-01",
	}
	s.apply(secret("password", planted["a Secret's value"]), clusterStore(), clusterCredential(cluster.kubeconfigText()),
		managed("rds", "Instance", "name: given", withPassword+"}"),
		managed("rds", "Instance", "name: generated, annotations: {note: "+planted["an annotation"]+"}", "forProvider: {"+postgres+"}"))
	s.settled("instance/generated")
	s.published("instance/given", "Available")
	planted["a generated password"] = s.secret("crossplane-system/generated-connection", "password")
	expectText(t, fmt.Sprint(sent()), planted["a generated password"], planted["a Secret's value"])

	bus := s.nats()
	rejections := must(bus.SubscribeSync("kedge.events.rejected.>"))
	must(0, bus.Publish("kedge.claims.default", fmt.Appendf([]byte(secret("slip", planted["a published Secret"])), "data: {more: %s}\n",
		base64.StdEncoding.EncodeToString([]byte(planted["a published Secret's data"])))))
	expectText(t, string(must(rejections.NextMsg(patience)).Data), "a Secret cannot be published")
	planted["the cluster's token"] = cluster.restConfig().BearerToken
	planted["an issued token"] = strings.TrimSpace(s.run("token", "issue", "ann", "--bare"))
	s.afterSweeps("Instance")
	s.expectNotInFiles(planted)
	s.run("key", "rotate")
	s.stop()
	s.expectNotInFiles(planted)
}

func (s *server) expectNotInFiles(planted map[string]string) {
	t := s.t
	t.Helper()
	files, named := s.files(), false
	for path, content := range files {
		named = named || bytes.Contains(content, []byte("generated-connection"))
		for what, text := range planted {
			for _, spelling := range spellingsOf(text) {
				if bytes.Contains(content, spelling) {
					t.Errorf("%s is in %s, as %s", what, path, spelling)
				}
			}
		}
	}
	if !named {
		t.Errorf("none of the %d files has an object's name, so the search has missed the store", len(files))
	}
}
