package functions

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/kedge/kedge/internal/composer"
)

func TestParseCommands(t *testing.T) {
	for text, want := range map[string]string{
		`f=run "a b" $HOME x=y`:           `["run" "a b" "$HOME" "x=y" "--address=127.0.0.1:1"]`,
		"f=run -p {port} --certs={certs}": `["run" "-p" "1" "--certs=/c"]`,
		"f=run {address}\ng=other\n":      `["run" "127.0.0.1:1"]`,
		"run --token " + secret:           "must be NAME=COMMAND",
		"f":                               "has no command",
		"f=run '" + secret:                "close the command's quotes",
		"f=run --insecure":                "leave out --insecure",
		"f=a\nf=b":                        "given twice",
	} {
		if commands, err := ParseCommands([]string{text}); err != nil {
			wantError(t, err, want)
		} else if got := fmt.Sprintf("%q", commands[0].argsFor("127.0.0.1:1", "/c")); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func awaitRestart(t *testing.T, p *Pool, old map[string]any) (fresh map[string]any) {
	t.Helper()
	eventually(t, "another process", func() bool {
		fresh, _ = order(t.Context(), p, local, "")
		return fresh["pid"] != nil && fresh["pid"] != old["pid"]
	})
	return fresh
}

func running(pid any) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%s/stat", pid))
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}

func TestACommandsLife(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
	t.Setenv("KEDGE_KEY", secret)
	var log bytes.Buffer
	p := newPool([]Command{self()}, slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})), patient)
	defer p.Close()

	first := must(order(t.Context(), p, composer.Function{Name: "renamed", Package: "example.org/x/puppet:v1"}, ""))
	if strings.Contains(first["environment"].(string), secret) || first["home"] == os.Getenv("HOME") {
		t.Errorf("it inherited too much: %v", first)
	}
	_, err := order(t.Context(), p, local, "crash")
	wantError(t, err, "cannot be reached")
	second := awaitRestart(t, p, first)

	p.Close()
	if _, err := os.Stat(second["home"].(string)); !errors.Is(err, os.ErrNotExist) || running(second["pid"]) {
		t.Errorf("the command or its folder outlived the pool: %v", err)
	}
	_, err = order(t.Context(), p, local, "")
	wantError(t, err, "stopping")
	if text := log.String(); strings.Contains(text, secret) || !strings.Contains(text, "exit status 1") {
		t.Errorf("the log is:\n%s", text)
	}
}

func TestACallOnAClosedConnectionIsUnreachable(t *testing.T) {
	c := must(dial("127.0.0.1:1", nil, time.Minute))
	c.close()
	_, err := c.call(t.Context(), &fnv1.RunFunctionRequest{})
	wantError(t, err, "cannot be reached")
}

func TestAHungCommandIsStartedAgain(t *testing.T) {
	timing := patient
	timing.call = 300 * time.Millisecond
	p := pool(t, timing, self())
	first := awaitRestart(t, p, nil)
	for range failuresUntilDown {
		_, err := order(t.Context(), p, local, "hang")
		wantError(t, err, "did not answer in time")
	}
	awaitRestart(t, p, first)
	if running(first["pid"]) {
		t.Error("the hung process is still there")
	}
}

func TestACommandThatDoesNotStart(t *testing.T) {
	var log bytes.Buffer
	p := newPool([]Command{self("--unheard-of"), {Name: "absent", Args: []string{"/no/such/program"}}}, slog.New(slog.NewTextHandler(&log, nil)), patient)
	wantError(t, p.Probe(t.Context(), local), "did not start: exit status 2")
	wantError(t, p.Probe(t.Context(), composer.Function{Name: "absent"}), "/no/such/program")
	p.Close()
	if !strings.Contains(log.String(), "not defined: -unheard-of") {
		t.Errorf("the log is:\n%s", &log)
	}
}

func TestACommandDiesWithKedge(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells a child that its parent was killed")
	}
	kedge := exec.CommandContext(t.Context(), must(os.Executable()), "supervise")
	kedge.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
	output := must(kedge.StdoutPipe())
	var pid string
	if err := kedge.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := fmt.Fscan(output, &pid); err != nil || !running(pid) {
		t.Fatalf("process %s: %v", pid, err)
	}
	_ = kedge.Process.Kill()
	_ = kedge.Wait()
	eventually(t, "the command to die", func() bool { return !running(pid) })
}
