//go:build conformance

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestBackupsInS3AndOrphansOnMoto(t *testing.T) {
	t.Parallel()
	moto := startCountedMoto(t)
	environment := []string{"AWS_ENDPOINT_URL=" + moto.url, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy"}
	moto.ask("s3", "PUT /backups", "")
	p := startProcess(t, self(), environment, "--clouds", "aws", "--backup-to", "s3://backups/production", "--backup-interval", "1s", "--backup-keep", "2")
	p.apply(account(moto.url), vpc("owned", network+", region: us-east-1"), managed("sqs", "Queue", "name: left", "deletionPolicy: Orphan, forProvider: {region: us-east-1}"))
	owned := p.externalName("vpc/owned")
	p.settled("queue/left")
	p.delete("queue/left")

	moto.ask("logs", "Logs_20140328.CreateLogGroup", `{"logGroupName": "bridged", "tags": {"kedge.io/owner": "of-no-object"}}`)
	moto.ask("logs", "Logs_20140328.CreateLogGroup", `{"logGroupName": "theirs", "tags": {"team": "other"}}`)
	listed := p.run("orphans")
	expect(t, "times that each is named in\n"+listed, []int{strings.Count(listed, "left"), strings.Count(listed, "bridged"), strings.Count(listed, "theirs"), strings.Count(listed, owned)}, []int{1, 1, 0, 0})

	taken := strings.Count(p.log.String(), "took a backup")
	eventually(t, "three more backups", func() error { return equal(min(strings.Count(p.log.String(), "took a backup")-taken, 3), 3) })
	must(kedge(self(), environment, "backup", "s3://backups/by-hand.db", "--data-dir", p.dir).Output())
	p.kill()
	kept := elements(moto.ask("s3", "GET /backups?list-type=2&prefix=production/", ""), "Key")
	if len(kept) < 2 || len(kept) > 3 { // it may have been killed before a deletion
		t.Fatalf("the bucket holds %v", kept)
	}
	key := filepath.Join(p.dir, "key")
	for _, name := range []string{kept[len(kept)-1], "by-hand.db"} {
		p.dir, p.args = t.TempDir(), []string{"--clouds", "aws", "--key-file", key}
		if output, err := kedge(self(), environment, "restore", "s3://backups/"+name, "--data-dir", p.dir, "--key-file", key).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		p.start()
		expect(t, "the VPC", p.externalName("vpc/owned"), owned)
		p.kill()
	}
}
