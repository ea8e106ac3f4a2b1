package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

func brakeAt(threshold int) func(*services.Config) {
	return func(config *services.Config) { config.BrakeThreshold = threshold }
}

// groups makes security groups, and returns their objects' names.
func (s *server) groups(count int) (names []string) {
	var manifests []string
	for i := range count {
		names, manifests = append(names, fmt.Sprint("securitygroup/g", i)), append(manifests, group(fmt.Sprint("g", i)))
	}
	s.apply(manifests...)
	for _, name := range names {
		s.settled(name)
	}
	return names
}

// braked waits until that many of the objects are held back, and all the others pass the check.
func (s *server) braked(names []string, count int, passed func(*object.Object) bool) {
	s.t.Helper()
	eventually(s.t, "the brake to hold objects back", func() error {
		held, through := 0, 0
		for _, name := range names {
			if o := s.get(name); passed(o) {
				through++
			} else if o != nil && strings.Contains(object.FindCondition(o, object.Stalled).Message, "kedge release brake") {
				held++
			}
		}
		return equal([]int{held, through}, []int{count, len(names) - count})
	})
}

func TestTheBrakeStopsAMassDeletionAndAReleaseCoversOnlyWhatWaits(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, brakeAt(2))
	names, isGone := s.groups(9), func(o *object.Object) bool { return o == nil }
	expectText(t, s.run("release", "brake"), "nothing to release")
	for _, name := range names[:6] {
		s.requestDeletion(name)
	}
	s.braked(names[:6], 4, isGone)
	s.restart()
	s.afterSweeps("SecurityGroup")
	c.wantCalls("ec2:DeleteSecurityGroup", 2)
	expectText(t, s.run("brake"), "more than 2 resources", "lets these 4 go", "delete")

	s.run("release", "brake")
	s.braked(names[:6], 0, isGone)
	expectText(t, s.run("brake"), "is off")
	for _, name := range names[6:] {
		s.requestDeletion(name)
	}
	s.braked(names[6:], 1, isGone)
	c.wantCalls("ec2:DeleteSecurityGroup", 8)
}

func TestTheBrakeStopsAMassRecreation(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, brakeAt(2))
	names, old := s.groups(5), map[string]bool{}
	for _, name := range names {
		old[s.externalName(name)] = true
	}
	for id := range old {
		c.do("ec2:DeleteSecurityGroup", "GroupId="+id)
	}
	isNew := func(o *object.Object) bool {
		return object.Settled(o) && !old[object.Annotation(o, object.ExternalNameAnnotation)]
	}
	s.braked(names, 3, isNew)
	c.wantCalls("ec2:CreateSecurityGroup", 7)
	expect(t, "listed", strings.Count(s.run("brake", "-o", "json"), `"re-create"`), 3)
	s.run("release", "brake")
	s.braked(names, 0, isNew)
	c.wantCalls("ec2:CreateSecurityGroup", 10)
}
