//go:build unix

package terraform_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/preview"
)

const withPassword = "shape: round, passwordSecretRef: {namespace: default, name: toy, key: password}"

func (h *harness) setPassword(password string) {
	h.apply(`{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: toy}, stringData: {dir: %q, password: %s}}`, h.cloud, password)
}

func (h *harness) latestProcess() (pid int) {
	starts := h.log("start")
	must(fmt.Sscanf(starts[len(starts)-1], "start %d", &pid))
	return pid
}

func TestWhatIsDeclaredIsEnforcedAndNothingElse(t *testing.T) {
	h := newHarness(t, time.Hour)
	if err := h.try(boxManifest, "", "shape: round, lable: x"); err == nil || !strings.Contains(err.Error(), "did you mean label") {
		t.Errorf("a misspelt field gave %v", err)
	}
	h.declare("shape: round, lid: [{colour: red}]")
	h.settled()
	must(0, os.WriteFile(h.boxes()[0], []byte(`{"Shape": "round", "Colour": "blue", "Label": "theirs"}`), 0o600))
	h.read()
	h.eventually("a record of the repair", func() bool {
		records := must(h.api.Drift(t.Context(), client.DriftQuery{}))
		return len(records) == 1 && records[0].Status == drift.Repaired
	})
	if content := h.content(); !strings.Contains(content, "red") || !strings.Contains(content, "theirs") {
		t.Errorf("the box is %s, want the colour put back and the label left", content)
	}

	h.declare("shape: square, lid: {colour: red}")
	h.shows("spec.forProvider.shape cannot change after creation")
	h.declare("shape: round")
	h.settled()
	if strings.Contains(h.content(), "red") {
		t.Error("the lid has left the spec, and not the cloud")
	}
	h.expectWrites(1, 2)

	must(0, h.api.Delete(t.Context(), h.box()))
	h.eventually("it to go", func() bool { return h.get() == nil })
	if len(h.boxes()) > 0 {
		t.Error("the box is still there")
	}
}

func TestADiffMayBeAKindsFirstUse(t *testing.T) {
	h := newHarness(t, time.Hour)
	for _, group := range []string{"toy", "toy.m"} {
		manifest := must(yaml.YAMLToJSON(fmt.Appendf(nil, `{apiVersion: %s.terraform.kedge.io/v1alpha1, kind: Box, metadata: {name: b}, spec: {forProvider: {shape: round}}}`, group)))
		report := must(h.api.Diff(t.Context(), preview.Request{Namespace: "default", Manifests: []json.RawMessage{manifest}}, func(int) {}))
		if len(report.Verdicts) > 0 || len(report.Changes) != 1 {
			t.Errorf("%s: got %+v, want one change", group, report)
		}
	}
}

func TestATwinIsReportedAndTheBoundResourceKept(t *testing.T) {
	h := newHarness(t, time.Hour)
	h.declare("shape: round")
	h.settled()
	err := (*h.deleteOther.Load())("twin")
	if err == nil || executors.AsError(err).Class != executors.Refused || len(h.boxes()) != 1 {
		t.Errorf("deleting a twin gave %v, and left %q", err, h.boxes())
	}
}

func TestARefusedPasswordIsHiddenAndTriedAgain(t *testing.T) {
	h := newHarness(t, time.Hour)
	h.declare(withPassword)
	h.settled()
	h.tell("refuse")
	h.setPassword("second-password")
	h.shows("the password [redacted] is too weak")
	h.untell("refuse")
	h.eventually("the new password", func() bool { return strings.Contains(h.content(), "second-password") })
	h.settled()
	h.expectWrites(1, 1)
	must(0, filepath.WalkDir(h.data, func(path string, _ os.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "second-password") {
			t.Errorf("%s holds the password", path)
		}
		return nil
	}))
}

func TestAdoptionSetsNoPassword(t *testing.T) {
	h := newHarness(t, time.Hour)
	must(0, os.WriteFile(filepath.Join(h.cloud, "old.box"), []byte(`{"Shape": "round", "Password": "their-password"}`), 0o600))
	h.apply(boxManifest, "crossplane.io/external-name: old", withPassword)
	h.settled()
	h.expectWrites(0, 0)
}

func TestACreateThatNobodyHeardFromIsNeverRepeatedUnasked(t *testing.T) {
	t.Parallel()
	for crash, answer := range map[string]func(h *harness){
		"crash-late": func(h *harness) {
			h.apply(boxManifest, object.ExternalNameAnnotation+": "+strings.TrimSuffix(filepath.Base(h.boxes()[0]), ".box"), "shape: round")
		},
		"crash-early": func(h *harness) {
			must(0, h.api.Annotate(h.Context(), h.box(), object.ReleaseAnnotation, object.String(h.get(), "status", object.AwaitingReleaseField)))
		},
	} {
		t.Run(crash, func(t *testing.T) {
			h := newHarness(t, time.Hour)
			h.tell(crash)
			h.declare("shape: round")
			h.shows("no second one is sent")
			made := len(h.boxes())
			h.restart()
			h.read()
			h.expectWrites(made, 0)
			answer(h)
			h.settled()
			h.expectWrites(1, 0)
		})
	}
}

func TestASlowCreateIsFollowedAndSurvivesAShutdown(t *testing.T) {
	t.Parallel()
	for _, restart := range []bool{false, true} {
		t.Run(fmt.Sprint("restart ", restart), func(t *testing.T) {
			h := newHarness(t, time.Hour)
			h.tell("slow")
			h.declare("shape: round")
			if h.shows("the cloud is working on the create"); restart {
				h.restart()
			}
			h.untell("slow")
			h.settled()
			h.expectWrites(1, 0)
		})
	}
}

func TestAProviderThatHangsIsReplaced(t *testing.T) {
	h := newHarness(t, time.Hour)
	h.declare("shape: round")
	h.settled()
	frozen := h.latestProcess()
	must(0, syscall.Kill(frozen, syscall.SIGSTOP))
	h.declare("shape: round, label: new")
	h.settled()
	h.expectWrites(1, 1)
	if syscall.Kill(frozen, 0) == nil {
		t.Error("the frozen process is still there")
	}
}

func TestAnIdleProviderIsStoppedAndInheritsNothing(t *testing.T) {
	must(0, os.Setenv("SERVERS_OWN", "credential")) //nolint:usetesting // the test is parallel, and no other reads this
	h := newHarness(t, 100*time.Millisecond)
	h.declare("shape: round")
	h.settled()
	h.eventually("the process to end", func() bool { return syscall.Kill(h.latestProcess(), 0) != nil })
	h.declare("shape: round, label: new")
	h.settled()
	if starts := h.log("start"); len(starts) < 2 || strings.Contains(strings.Join(starts, ""), "credential") {
		t.Errorf("the provider's starts were %q", starts)
	}
}

func TestALaterProviderUpgradesTheStateAndAnEarlierOneIsRefused(t *testing.T) {
	h := newHarness(t, time.Hour)
	h.declare("shape: round")
	h.settled()
	h.install("2.0.0")
	h.restart()
	h.read()
	if id := object.String(h.get(), "status", "atProvider", "id"); !strings.HasPrefix(id, "v2:") {
		t.Errorf("the id is %q, want it upgraded", id)
	}
	must(0, os.Remove(filepath.Join(h.providers, "terraform-provider-toy_v2.0.0")))
	h.restart()
	h.read()
	h.shows("later version of the Terraform provider")
	h.expectWrites(1, 0)
}
