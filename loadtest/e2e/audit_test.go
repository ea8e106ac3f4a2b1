package e2e

import (
	"net/http"
	"net/url"
	"path"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

const meddler = "arn:aws:iam::123456789012:user/meddler"

func quickReads(config *services.Config) { config.Providers = impatientAWS(100 * time.Millisecond) }

func TestAFightIsNamedAndSlowedAndThenWon(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps)
	s.apply(c.feed(), taggedGroup("team: a"))
	id := s.externalName(web)
	c.intercept.Store(new(func(call sandbox.Call, serve func()) {
		if serve(); call.Operation == "RevokeSecurityGroupIngress" {
			c.openSSH(id)
		}
	}))
	c.openSSH(id)
	s.condition(web, object.Contested, "fight over ingress with "+meddler)
	s.shows(web, "has slowed its repairs")
	c.intercept.Store(nil)

	c.tag(id, "team", "meddled")
	eventually(t, "the fight to be won", func() error { return equal(c.ports(id), "[443]") })
	s.observes(web, "a", "tags", "team")
	eventually(t, "every record to be closed", func() error {
		for _, record := range s.drifts(web) {
			if err := equal([]any{record.Status, record.Actor}, []any{drift.Repaired, meddler}); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestAReadThatIsStalerThanItsEventIsTriedAgain(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps, func(config *services.Config) { config.Providers = impatientAWS(time.Minute) })
	s.apply(c.feed(), group("web"))
	id := s.externalName(web)
	version, old := s.get(web).GetResourceVersion(), c.do("ec2:DescribeSecurityGroups", "GroupId.1="+id)
	var reads atomic.Int32
	secondRead := make(chan struct{})
	resume := make(chan struct{})
	c.front.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		if peek(r).PostFormValue("Action") != "DescribeSecurityGroups" {
			return false
		}
		switch reads.Add(1) {
		case 1:
			_, _ = w.Write([]byte(old))
			return true
		case 2:
			close(secondRead)
			<-resume
		}
		return false
	}))
	c.openSSH(id)
	select {
	case <-secondRead:
	case <-bounded(t).Done():
	}
	expect(t, "version after the stale read", s.get(web).GetResourceVersion(), version)
	close(resume)
	record := s.drift(web, 1, drift.Repaired)
	expect(t, "found by", []any{record.FoundBy, record.Actor}, []any{drift.ByEvent, meddler})
}

func TestALateEventGivesItsActorToTheRightRecord(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(group("web"))
	id := s.externalName(web)
	c.openSSH(id)
	expect(t, "actor", s.drift(web, 1, drift.Repaired).Actor, "")

	// The next change is there to be found when the first one's event comes.
	s.config.SweepInterval = never
	s.restart()
	must(c.Do("another", region, "ec2", "RevokeSecurityGroupIngress", url.Values{
		"GroupId": {id}, "IpProtocol": {"tcp"}, "FromPort": {"443"}, "ToPort": {"443"}, "CidrIp": {"10.0.0.0/8"},
	}))
	s.apply(c.feed())
	s.drift(web, 2, drift.Repaired)
	eventually(t, "each record to have its own actor", func() error {
		records := s.drifts(web)
		return equal([]string{records[1].Actor, path.Base(records[0].Actor)}, []string{meddler, "another"})
	})
}
