//go:build conformance

package workspace

import (
	"fmt"
	"os"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/loadtest/internal/suite"
	"github.com/kedge/kedge/services"
)

func TestTheBrakeCountsWhatAWorkspaceDestroys(t *testing.T) {
	t.Parallel()
	s := start(t, "{credentials: []}", "unused", func(config *services.Config) { config.NoBrake, config.BrakeThreshold = false, 2 })
	declare := func(files int) *object.Object {
		module := fmt.Sprintf("resource \"local_file\" \"f\" {\n  count = %d\n  content = \"x\"\n  filename = \"%s/${count.index}\"\n}\n", files, s.root)
		return s.ApplyText(fmt.Sprintf(`{apiVersion: tf.upbound.io/v1beta1, kind: Workspace, metadata: {name: files},
  spec: {forProvider: {source: Inline, allowDestroy: ["*"], module: %q}}}`, module))[0]
	}
	expectFiles := func(want int) {
		t.Helper()
		if got := len(suite.Must(os.ReadDir(s.root))); got != want {
			t.Fatalf("there are %d files, want %d", got, want)
		}
	}
	s.Settled(declare(7))
	s.Settled(declare(5))
	// The two that are gone have used up the limit.
	w := declare(4)
	s.Shows(w, "the brake holds back its update, which deletes or re-creates 1 of its resources")
	expectFiles(5)
	suite.Must(s.API.ReleaseBrake(t.Context()))
	s.Settled(w)
	expectFiles(4)

	resource := suite.Must(suite.Must(s.API.Discover(t.Context())).Find(w.GetAPIVersion(), w.GetKind()))
	suite.Must(0, s.API.Delete(t.Context(), resource.Ref("", w.GetName())))
	s.Shows(w, "the brake holds back its deletion, which takes 4 resources with it")
	expectFiles(4)
	suite.Must(s.API.ReleaseBrake(t.Context()))
	s.Delete(w)
	expectFiles(0)
}

func TestAFailedApplyLeavesNoPassForTheNextEdit(t *testing.T) {
	t.Parallel()
	s := start(t, "{credentials: []}", "unused", func(config *services.Config) { config.NoBrake, config.BrakeThreshold = false, 2 })
	declare := func(files int, rest string) *object.Object {
		module := fmt.Sprintf("resource \"local_file\" \"f\" {\n  count = %d\n  content = \"x\"\n  filename = \"%s/${count.index}\"\n}\n%s", files, s.root, rest)
		return s.ApplyText(fmt.Sprintf(`{apiVersion: tf.upbound.io/v1beta1, kind: Workspace, metadata: {name: files},
  spec: {forProvider: {source: Inline, allowDestroy: ["*"], module: %q}}}`, module))[0]
	}
	s.Settled(declare(5, ""))
	// This one can only fail once it is applied, since a file stands where its folder would.
	s.Shows(declare(3, fmt.Sprintf("resource \"local_file\" \"bad\" {\n  content = \"x\"\n  filename = \"%s/0/inner\"\n}\n", s.root)), "not a directory")
	s.Shows(declare(1, ""), "the brake holds back its update, which deletes or re-creates 2 of its resources")
	if got := len(suite.Must(os.ReadDir(s.root))); got != 3 {
		t.Errorf("there are %d files, want 3", got)
	}
}
