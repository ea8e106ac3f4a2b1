package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/internal/store/backup"
	"github.com/kedge/kedge/services"
)

// restored returns a new server on what a backup of another holds.
func restored(t testing.TB, from *server, file string) *server {
	key := filepath.Join(from.dir, "key")
	return startServer(t, func(config *services.Config) {
		(&user{t: t, dir: config.DataDir}).run("restore", file, "--key-file", key)
		config.Key = must(os.ReadFile(key))
	})
}

func TestARestoredStoreLooksBeforeItActs(t *testing.T) {
	old, c := startOnSandbox(t, sandbox.Options{})
	file := filepath.Join(t.TempDir(), "kedge.db")
	// It is paused at the backup, so its VPC is made only afterwards.
	late := managed("ec2", "VPC", `name: late, annotations: {crossplane.io/paused: "PAUSED"}`, "forProvider: {"+network+"}")
	old.apply(vpc("kept", network), vpc("retired", network), group("web"), secret("hush", "a-marker-password"), strings.Replace(late, "PAUSED", "true", 1))
	kept, web := old.externalName("vpc/kept"), old.externalName("securitygroup/web")
	old.settled("vpc/retired")
	old.run("backup", file)
	if content := must(os.ReadFile(file)); bytes.Contains(content, []byte("10.1.0.0")) || bytes.Contains(content, []byte("YS1tYXJrZXI")) {
		t.Error("the backup is not encrypted")
	}

	old.apply(strings.Replace(late, "PAUSED", "false", 1), vpc("unknown", network))
	made, unknown := old.externalName("vpc/late"), old.externalName("vpc/unknown")
	old.delete("vpc/retired")
	old.stop()
	c.openSSH(web)
	creates := c.calls("ec2:CreateVpc")

	s := restored(t, old, file)
	runStages(t, &s.user, []stage{{"it observes", func() {
		expect(s.t, "the secret", s.secret("default/hush", "password"), "a-marker-password")
		s.apply(strings.Replace(late, "PAUSED", "false", 1))
		expect(s.t, "the VPC that was made since", s.externalName("vpc/late"), made)
		s.shows("securitygroup/web", "until `kedge resume`; kedge would update ingress")
		s.shows("vpc/retired", "may have been meant")
		s.afterSweeps("VPC", "SecurityGroup")
		expectText(s.t, s.run("resume"), "ingress: remove", "NOT TO BE MADE AGAIN", "retired", "kedge resume --yes")
		expectText(s.t, s.run("status"), "Restored:")
		expect(s.t, "mutations", s.mutations(), 0)
	}}, {"it lists what it does not know", func() {
		listed := s.run("orphans", "--kind", "vpc")
		if expect(s.t, "times that it is named", strings.Count(listed, unknown), 1); strings.Contains(listed, kept) || strings.Contains(listed, made) {
			s.t.Errorf("a VPC that has an object is listed:\n%s", listed)
		}
	}}, {"it resumes, and makes nothing again unasked", func() {
		s.restart()
		s.run("resume", "--yes")
		s.settled("securitygroup/web")
		expect(s.t, "ports", c.ports(web), []string{"443"})
		s.afterSweeps("VPC")
		c.wantCalls("ec2:CreateVpc", creates)
		s.run("release", "vpc", "retired", "--recreate")
		s.settled("vpc/retired")
		c.wantCalls("ec2:CreateVpc", creates+1)
	}}})
}

func TestAClaimPublishedAfterARestoreIsNotTakenForAnOldOne(t *testing.T) {
	old, _ := startOnSandbox(t, sandbox.Options{})
	old.apply(example("definition"))
	publish := func(s *server, size string) {
		must(0, s.nats().Publish(events.ClaimSubject("shop"), []byte(strings.Replace(example("claim"), "50", size, 1))))
		s.await("database/shop/orders", "to have "+size, func(o *object.Object) bool { return fmt.Sprint(object.Value(o, "spec", "storageGB")) == size })
	}
	publish(old, "51")
	publish(old, "52")
	file := filepath.Join(t.TempDir(), "kedge.db")
	old.run("backup", file)
	publish(restored(t, old, file), "53")
}

func TestABackupTakenAmidWritesIsOfOneMoment(t *testing.T) {
	t.Parallel()
	old, file := startServer(t), filepath.Join(t.TempDir(), "kedge.db")
	const secrets = 40
	write := func(round int) {
		var all []string
		for i := range secrets {
			all = append(all, secret(fmt.Sprint("s", i), fmt.Sprint(round)))
		}
		old.try(strings.Join(all, "\n---\n"), "apply", "-f", "-")
	}
	write(0)
	writing, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		for round := 1; writing.Err() == nil && round < 1000; round++ {
			write(round)
		}
	})
	old.await("secret/default/s20", "to be written again", func(o *object.Object) bool { return o.GetGeneration() > 1 })
	old.run("backup", file)
	stop()
	writer.Wait()

	s, rounds := restored(t, old, file), make([]int, secrets)
	for i := range rounds {
		must(fmt.Sscan(s.secret(fmt.Sprint("default/s", i), "password"), &rounds[i]))
		if i > 0 && rounds[i] > rounds[i-1] || rounds[i] < rounds[0]-1 {
			t.Fatalf("the store was never like this: %v", rounds[:i+1])
		}
	}
}

func TestARestoreThatCannotBeRightChangesNothing(t *testing.T) {
	t.Parallel()
	s, dir := startServer(t), t.TempDir()
	good, key := filepath.Join(dir, "good.db"), filepath.Join(s.dir, "key")
	s.run("backup", good)
	s.stop()
	content := must(os.ReadFile(good))
	saved := func(name string, content []byte) string {
		must(0, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		return filepath.Join(dir, name)
	}
	flipped := bytes.Clone(content)
	flipped[len(flipped)/2] ^= 1
	for refusal, args := range map[string][]string{
		"flipped is damaged": {saved("flipped", flipped), "--key-file", key},
		"cut is damaged":     {saved("cut", content[:len(content)-4096]), "--key-file", key},
		"empty is damaged":   {saved("empty", nil), "--key-file", key},
		"cannot be read":     {filepath.Join(dir, "missing"), "--key-file", key},
		"another key":        {good, "--key-file", saved("other", bytes.Repeat([]byte("k"), 40))},
		"give that with":     {good},
	} {
		target := user{t: t, dir: filepath.Join(dir, "new")}
		output, ok := target.try("", append([]string{"restore"}, args...)...)
		if _, err := os.Stat(target.dir); ok || err == nil || !strings.Contains(output, refusal) {
			t.Errorf("want %q and no folder, got %v and %s", refusal, err, output)
		}
	}
	output, _ := s.try("", "restore", good)
	expectText(t, output, "there is a store here already")
	s.start()
}

func TestScheduledBackupsReplaceOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	others := []string{"notes.txt", "kedge-aaaaaaaaaaaa-20200101T000000Z.db"}
	for _, name := range others {
		must(0, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	s := startServer(t, func(config *services.Config) {
		config.Backups = services.Backups{Place: backup.Folder(dir), Interval: time.Second, Keep: 2}
	})
	eventually(t, "four backups", func() error { return equal(min(strings.Count(s.log.String(), "took a backup"), 4), 4) })
	s.stop()
	left := must(filepath.Glob(filepath.Join(dir, "*")))
	expect(t, "files", len(left), len(others)+2)
	for _, file := range left {
		if opened, err := backup.Open(file); err == nil {
			expect(t, "its closing", opened.Close(), nil)
		} else if !strings.Contains(fmt.Sprint(others), filepath.Base(file)) {
			t.Error(err)
		}
	}
}
