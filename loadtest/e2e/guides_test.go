//go:build conformance && unix

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/internal/sandbox"
)

// TestGuides follows each guide in the README's table, as a reader at one shell would.
func TestGuides(t *testing.T) {
	t.Parallel()
	guides := readMarkdown(t, "README.md").tabled
	if len(guides) == 0 {
		t.Fatal("the README's table lists no guide")
	}
	bin := t.TempDir()
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, "../../cmd/kedge").CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	// They wait much of the time, so several share this test's one turn.
	var running errgroup.Group
	running.SetLimit(4)
	for _, guide := range guides {
		running.Go(func() error {
			t.Run(path.Base(guide), func(t *testing.T) { follow(t, readMarkdown(t, guide), bin) })
			return nil
		})
	}
	_ = running.Wait()
}

func follow(t *testing.T, guide markdown, bin string) {
	script, blocks := scriptOf(guide)
	if blocks == 0 {
		t.Fatal("nothing in it is run")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	defer cancel()
	// A pipe would stay open for as long as the servers that the guide starts.
	transcript := must(os.Create(filepath.Join(t.TempDir(), "transcript")))
	defer transcript.Close()
	shell := exec.CommandContext(ctx, "bash", "-c", script)
	shell.Dir, shell.Env, shell.Stdout, shell.Stderr = copyOfCheckout(t), readersEnvironment(t, bin), transcript, transcript
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}
	err := shell.Wait()
	_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL)
	if t.Log("\n" + string(must(os.ReadFile(transcript.Name())))); err != nil {
		t.Errorf("its last block failed, or it left something running: %v", err)
	}
}

// These wrap a block, given it and the text that it must print.
const (
	mustFail = `set +e
(set -e
%s) >~/shown 2>&1
status=$?
set -e
cat ~/shown
grep -qF -- %s ~/shown
[ $status = 1 ]
`
	// A reader is slower than a script, and would look again.
	mustShow = `for try in {1..100}; do
{
%s} >~/shown
if grep -qF -- %[2]s ~/shown; then break; fi
sleep 0.5
done
cat ~/shown
grep -qF -- %[2]s ~/shown
`
)

// scriptOf joins a guide's shell blocks into a script that stops at the first to fail.
func scriptOf(guide markdown) (script string, blocks int) {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	script = "set -e -o pipefail\n"
	for _, block := range guide.blocks {
		if block.language != "sh" || block.mark == notRun {
			continue
		}
		blocks++
		script += fmt.Sprintf("printf '\\n[%%ss] $ %%s' $SECONDS %s\n", quote(block.text))
		switch block.mark {
		case exits:
			script += fmt.Sprintf(mustFail, block.text, quote(block.detail))
		case shows:
			script += fmt.Sprintf(mustShow, block.text, quote(block.detail))
		default:
			script += block.text
		}
	}
	// This ends only if the guide has stopped all that it started.
	return script + "wait\n", blocks
}

func copyOfCheckout(t *testing.T) string {
	dir := t.TempDir()
	copying := exec.Command("bash", "-o", "pipefail", "-c", `git ls-files -z | tar --null -T - -c | tar -x -C "$0"`, dir)
	copying.Dir = checkout
	if output, err := copying.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	return dir
}

// readersEnvironment has an empty home, and an AWS profile whose account is a sandbox. It builds on
// the dummy identities of TestMain, and sends whatever is not for loopback to a proxy that is not there.
func readersEnvironment(t *testing.T, bin string) []string {
	home, account := t.TempDir(), newCloud(t, sandbox.Options{})
	profiles := filepath.Join(home, "credentials")
	if err := os.WriteFile(profiles, []byte("[trial]\naws_access_key_id = dummy\naws_secret_access_key = dummy\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	caches := strings.Split(string(must(exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output())), "\n")
	const nowhere = "http://" + anyPort
	return slices.Concat(os.Environ(), []string{
		"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "XDG_DATA_HOME=", "XDG_CONFIG_HOME=",
		"GOCACHE=" + caches[0], "GOMODCACHE=" + caches[1], "GOPROXY=off",
		"AWS_ENDPOINT_URL=" + account.url, "AWS_SHARED_CREDENTIALS_FILE=" + profiles, "QUEUE_URL=" + sandbox.AuditQueueURL(account.url),
		"HTTP_PROXY=" + nowhere, "HTTPS_PROXY=" + nowhere, "NO_PROXY=127.0.0.1,localhost", "no_proxy=127.0.0.1,localhost",
		"KEDGE_LISTEN=" + anyPort, "KEDGE_NATS_LISTEN=" + anyPort, "KEDGE_CONSOLE_LISTEN=" + anyPort, "KEDGE_PROVISION_TIME=100ms",
	})
}
