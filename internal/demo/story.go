package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

const account = `
apiVersion: v1
kind: Secret
metadata: {name: sandbox, namespace: crossplane-system}
stringData:
  credentials: |
    [default]
    aws_access_key_id = kedge
    aws_secret_access_key = sandbox
---
apiVersion: aws.upbound.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec:
  credentials:
    source: Secret
    secretRef: {namespace: crossplane-system, name: sandbox, key: credentials}
---
apiVersion: kedge.io/v1alpha1
kind: AuditFeed
metadata: {name: sandbox}
spec:
  sqs: {queueUrl: %q, region: us-east-1}
`

// story acts as the platform team, the publisher and the meddlers in turn.
type story struct {
	out        io.Writer
	dir        string
	cloud      *sandbox.Cloud
	endpoint   string
	gcp, azure served
	api        *client.Client
	// group and database are the cloud's names for what the claim made.
	group, database string
}

func (s *story) say(format string, args ...any) { fmt.Fprintf(s.out, format+"\n", args...) }

func (s *story) example(name string) string { return filepath.Join(s.dir, "database", name) }

func (s *story) tell(ctx context.Context) (err error) {
	if s.api, err = client.Open(filepath.Join(s.dir, services.KubeconfigFile)); err != nil {
		return err
	}
	if err := s.setUpPlatform(ctx); err != nil {
		return err
	}
	if err := s.publishClaim(ctx); err != nil {
		return err
	}
	if err := s.meddle(ctx, 3, s.meddling()); err != nil {
		return err
	}
	if err := s.declareElsewhere(ctx); err != nil {
		return err
	}
	return s.meddle(ctx, 6, s.meddlingElsewhere())
}

func (s *story) meddle(ctx context.Context, firstStep int, changes []meddling) error {
	for i, change := range changes {
		s.say("\n%d. Behind kedge's back, %s %s.", firstStep+i, change.actor, change.what)
		if err := s.watchRepair(ctx, change); err != nil {
			return err
		}
	}
	return nil
}

func (s *story) setUpPlatform(ctx context.Context) error {
	s.say("\n1. The platform team says what a Database is, and gives kedge an AWS account and its audit feed.")
	documents, err := manifest.Parse("account.yaml", fmt.Appendf(nil, account, sandbox.AuditQueueURL(s.endpoint)))
	if err != nil {
		return err
	}
	platform, err := manifest.Load([]string{s.example("definition.yaml"), s.example("composition.yaml")}, nil)
	if err != nil {
		return err
	}
	applied, err := s.apply(ctx, append(platform, documents...))
	for _, ref := range applied {
		s.say("   applied   %s %s", ref.Resource.Kind, ref.Name)
	}
	return err
}

func (s *story) apply(ctx context.Context, documents []manifest.Document) (applied []client.Ref, err error) {
	resources, err := s.api.Discover(ctx)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		o := document.Object
		resource, err := resources.Find(o.GetAPIVersion(), o.GetKind())
		if err == nil {
			_, _, err = s.api.Apply(ctx, resource.Ref(o.GetNamespace(), o.GetName()), o)
		}
		if err != nil {
			return applied, fmt.Errorf("apply %s %s: %w", o.GetKind(), o.GetName(), err)
		}
		applied = append(applied, resource.Ref(o.GetNamespace(), o.GetName()))
	}
	return applied, nil
}

func (s *story) publishClaim(ctx context.Context) error {
	claim, err := os.ReadFile(s.example("claim.yaml"))
	if err != nil {
		return err
	}
	s.say("\n2. A team publishes a claim on %s.\n", events.ClaimSubject(object.DefaultNamespace))
	for line := range strings.Lines(string(claim)) {
		fmt.Fprint(s.out, "     ", line)
	}
	s.say("")
	bus, err := readNATSContext(s.dir)
	if err != nil {
		return err
	}
	conn, err := bus.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	publisher, err := events.NewClient(conn, "kedge/demo")
	if err != nil {
		return err
	}
	receipt, err := publisher.Apply(ctx, object.DefaultNamespace, claim)
	if err != nil {
		return err
	}
	for _, awaited := range []events.Type{events.Accepted, events.Ready} {
		outcome, err := publisher.Wait(ctx, receipt, awaited)
		if err != nil {
			return err
		}
		s.say("   %-9s %s %s, after %s", awaited, outcome.Object.Kind, outcome.Object.Name, rounded(outcome.Time.Sub(receipt.Time)))
	}
	return s.findResources()
}

// watchRepair makes a change, and takes the cloud's word and not kedge's that it was put back.
func (s *story) watchRepair(ctx context.Context, change meddling) error {
	changed := time.Now()
	if err := change.make(change.actor); err != nil {
		return err
	}
	var record drift.Record
	reaches := func(state string, reached func() bool) error {
		return until(ctx, "the change to be "+state, func() (bool, error) {
			records, err := s.api.Drift(ctx, client.DriftQuery{Kind: change.kind, Limit: 1})
			if len(records) > 0 {
				record = records[0]
			}
			return len(records) > 0 && reached(), err
		})
	}
	if err := reaches("noticed", func() bool { return true }); err != nil {
		return err
	}
	s.say("   noticed   after %s: %s by %s", rounded(record.DetectedAt.Sub(changed)), record.Operation, record.Actor)
	for _, field := range record.Fields {
		s.say("             %s", describe(field))
	}
	if err := reaches("repaired", func() bool { return record.Status == drift.Repaired }); err != nil {
		return err
	}
	s.say("   repaired  call sent after %s%s", rounded(record.RepairSentAt.Sub(changed)), change.aside)
	shown, err := change.check()
	if err != nil {
		return err
	}
	s.say("   checked   the cloud shows %s", shown)
	return nil
}

func describe(change drift.Change) string {
	if added, _ := change.Items(); len(added) > 0 {
		return change.Field + " gained " + drift.Show(added[0])
	}
	return fmt.Sprintf("%s went from %s to %s", change.Field, drift.Show(change.Declared), drift.Show(change.Actual))
}

func rounded(d time.Duration) time.Duration { return d.Round(time.Millisecond) }

func (s *story) suggest(ctx context.Context) {
	if link, err := s.api.ConsoleLink(ctx); err != nil {
		s.say("\nThe console is not available: %v", err)
	} else {
		s.say("\nSee all of this in the console. The link works once, and `kedge console` makes another.\n\n  %s", link.URL)
	}
	s.say(`
kedge is still running. In another terminal, try:

  export KEDGE_DATA_DIR=%[1]s
  alias kedge=%[2]s
  kedge get managed
  kedge describe database orders
  kedge drift
  kedge console

  # Meddle for yourself, then run kedge drift again.
  curl -su you: %[3]s -d Version=2016-11-15 -d Action=RevokeSecurityGroupIngress \
    -d GroupId=%[4]s -d IpProtocol=tcp -d FromPort=5432 -d ToPort=5432 -d CidrIp=10.0.0.0/8

  # Edit the claim to say "size: large", then:
  kedge apply -f $KEDGE_DATA_DIR/database/claim.yaml --wait
  kedge delete database orders

Press Ctrl-C to stop. Nothing is kept.`, quoted(s.dir), quoted(program()), s.endpoint, s.group)
}

func program() string {
	path, err := os.Executable()
	if err != nil {
		return os.Args[0]
	}
	return path
}

func quoted(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
