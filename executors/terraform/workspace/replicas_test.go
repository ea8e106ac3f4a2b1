//go:build conformance

package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/schemas"
)

type memory struct {
	mu     sync.Mutex
	values map[string][]byte
}

// replica is one process's view of the ledger, which can be cut off.
type replica struct {
	*session
	shared *memory
	cut    atomic.Bool
}

func (r *replica) Get(ctx context.Context, key string) (value []byte, err error) {
	err = r.Update(ctx, key, func(old []byte) ([]byte, error) {
		value = old
		return old, nil
	})
	return value, err
}

func (r *replica) Update(_ context.Context, key string, change func([]byte) ([]byte, error)) error {
	if r.cut.Load() {
		return errors.New("no connection")
	}
	r.shared.mu.Lock()
	defer r.shared.mu.Unlock()
	value, err := change(r.shared.values[key])
	if err == nil {
		r.shared.values[key] = value
	}
	return err
}

func newReplica(t *testing.T, shared *memory) *replica {
	r, provider := &replica{shared: shared}, Provider(Options{Dir: t.TempDir(), ProvidersDir: t.TempDir(), lostAfter: 6 * time.Second})
	t.Cleanup(provider.Close)
	free := func(context.Context, executors.Request, func(context.Context) (string, error)) error { return nil }
	r.session = must(provider.Connect(t.Context(), executors.Config{Spec: []byte("{}"), Ledger: r, Transport: free})).Client("").(*session)
	return r
}

func (r *replica) begin(w resource) (operation string, err error) {
	w.Await = func(started string) { operation = started }
	err = r.session.begin(context.Background(), w, w.Secrets == nil)
	return operation, err
}

func (r *replica) outcome(t *testing.T, operation string) (err error) {
	t.Helper()
	eventually(t, "the run to end", func() (done bool) {
		done, err = poll(t.Context(), r.session, operation)
		return done
	})
	return err
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func inline(module string) resource {
	return resource{ID: "one", Want: fields{Source: sourceInline, Module: module}, Secrets: map[schemas.SecretKeyRef]string{}}
}

// slowCreate returns a module whose create leaves a mark, and then lasts until it is released.
func slowCreate(t *testing.T) (w resource, creates func() int, release func()) {
	dir := t.TempDir()
	w = inline(fmt.Sprintf(`resource "terraform_data" "slow" {
  provisioner "local-exec" { command = "cd %s; echo >> marks; for i in $(seq 600); do [ -e released ] && break; sleep 0.1; done" }
}`, dir))
	release = func() { must(0, os.WriteFile(filepath.Join(dir, "released"), nil, 0o600)) }
	t.Cleanup(release)
	return w, func() int {
		marks, _ := os.ReadFile(filepath.Join(dir, "marks"))
		return len(marks)
	}, release
}

func TestALiveApplyKeepsItsLockHoweverLongItTakes(t *testing.T) {
	t.Parallel()
	shared := &memory{values: map[string][]byte{}}
	first, second := newReplica(t, shared), newReplica(t, shared)
	w, creates, release := slowCreate(t)
	operation := must(first.begin(w))
	for until := time.Now().Add(second.lostAfter * 4 / 3); time.Now().Before(until); time.Sleep(100 * time.Millisecond) {
		if _, err := second.begin(w); !errors.Is(err, errLocked) {
			t.Fatalf("a second apply got %v", err)
		}
	}
	release()
	expectError(t, "the first apply", second.outcome(t, operation), "")
	expectError(t, "the next", second.outcome(t, must(second.begin(w))), "")
	if creates() != 1 {
		t.Errorf("it was created %d times", creates())
	}
}

func TestAnApplyThatIsLostIsNotRepeatedUnasked(t *testing.T) {
	t.Parallel()
	shared := &memory{values: map[string][]byte{}}
	first, second := newReplica(t, shared), newReplica(t, shared)
	w, creates, release := slowCreate(t)
	operation := must(first.begin(w))
	eventually(t, "the create to begin", func() bool { return creates() == 1 })
	first.cut.Store(true)
	expectError(t, "the lost apply", second.outcome(t, operation), "stopped answering")
	release()

	runID, _, _ := strings.Cut(operation, "/")
	asks := fmt.Sprintf("terraform_data.slow, which the state may not show; look in the cloud, delete what exists or add an import block for it, and then set spec.forProvider.resumeAfter to %q", runID)
	deletion := w
	deletion.Secrets = nil
	expectError(t, "the next apply", second.outcome(t, must(second.begin(w))), asks)
	expectError(t, "a deletion", second.outcome(t, must(second.begin(deletion))), asks)
	if creates() != 1 {
		t.Fatalf("it was created %d times", creates())
	}
	w.Want.ResumeAfter = runID
	expectError(t, "once answered", second.outcome(t, must(second.begin(w))), "")
	expectError(t, "the deletion", second.outcome(t, must(second.begin(deletion))), "")
	if left := must(second.load(t.Context(), w.ID)); creates() != 2 || left.Run.ID != "" {
		t.Errorf("it was created %d times, and %+v is left", creates(), left.Run)
	}
}

func TestAGivenStateIsTakenOver(t *testing.T) {
	t.Parallel()
	old, heir := newReplica(t, &memory{values: map[string][]byte{}}), newReplica(t, &memory{values: map[string][]byte{}})
	w, creates, release := slowCreate(t)
	release()
	must(0, old.outcome(t, must(old.begin(w))))

	w.Want.InitialState = &schemas.SecretKeyRef{Name: "old", Key: "state"}
	w.Secrets[*w.Want.InitialState] = "{}"
	_, err := read(t.Context(), heir.session, w)
	expectError(t, "what is no state", err, "must lead to a state")
	w.Secrets[*w.Want.InitialState] = string(must(old.load(t.Context(), w.ID)).State)
	if must(read(t.Context(), heir.session, w)) == nil {
		t.Fatal("it is not found")
	}
	must(0, heir.outcome(t, must(heir.begin(w))))
	w.Want.InitialState = nil
	if found := must(read(t.Context(), heir.session, w)); creates() != 1 || len(found.Compared.Fields)+len(found.Compared.Differences) > 0 {
		t.Errorf("it was created %d times, and differs in %+v", creates(), found.Compared)
	}
}

func TestAShutdownSavesWhatWasMadeAndFreesTheLock(t *testing.T) {
	t.Parallel()
	shared := &memory{values: map[string][]byte{}}
	first, second := newReplica(t, shared), newReplica(t, shared)
	// The program gets a quarter of this to save its state, which a busy machine needs.
	first.lostAfter = 24 * time.Second
	w, creates, _ := slowCreate(t)
	w.Want.Module = strings.Replace(w.Want.Module, "{\n", "{\n  input = terraform_data.quick.id\n", 1) + "\nresource \"terraform_data\" \"quick\" {}"
	operation := must(first.begin(w))
	eventually(t, "the create to begin", func() bool { return creates() == 1 })
	first.close()

	done, err := poll(t.Context(), second.session, operation)
	expectError(t, "the apply", err, "the server was stopped")
	if left := must(second.load(t.Context(), w.ID)); !done || !strings.Contains(string(left.State), `"quick"`) {
		t.Errorf("it is not over, or its state is %s", left.State)
	}
	expectError(t, "the next apply", second.outcome(t, must(second.begin(w))), "creating terraform_data.slow, which")
}

func TestAFileThatLeavesTheWorkingFolderIsPutBack(t *testing.T) {
	t.Parallel()
	r, w := newReplica(t, &memory{values: map[string][]byte{}}), inline(`resource "terraform_data" "kept" {}`)
	must(0, r.outcome(t, must(r.begin(w))))
	must(0, os.Remove(must(filepath.Glob(filepath.Join(r.Dir, "*", "module", "main.tf")))[0]))
	if found := must(read(t.Context(), r.session, w)); len(found.State.Resources) > 0 {
		t.Errorf("the plan says %q", found.State.Resources)
	}
}
