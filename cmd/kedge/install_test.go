//go:build conformance

package main

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

const checkout = "../.."

// offline leaves no real cloud or identity to be found.
var offline = []string{
	"AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy", "AWS_EC2_METADATA_DISABLED=true", "CHECKPOINT_DISABLE=1",
	"AWS_CONFIG_FILE=/dev/null", "AWS_SHARED_CREDENTIALS_FILE=/dev/null", "GOOGLE_APPLICATION_CREDENTIALS=/dev/null", "GCE_METADATA_HOST=127.0.0.1:1",
}

func run(t *testing.T, dir string, environment []string, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	var complaints strings.Builder
	command.Dir, command.Stderr = dir, &complaints
	command.Env = append(append(command.Environ(), "CGO_ENABLED=0"), environment...)
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", program, strings.Join(args, " "), err, output, &complaints)
	}
	return string(output)
}

// wantWorking runs an installed binary in an empty folder, with none of this process's environment.
func wantWorking(t *testing.T, program, version string) {
	t.Helper()
	home := t.TempDir()
	bare := append(append([]string{"-i", "HOME=" + home}, offline...), program)
	if said := run(t, home, nil, "env", append(bare, "version")...); !strings.HasPrefix(said, "kedge "+version+" ") {
		t.Errorf("it calls itself %q, and not %s", said, version)
	}
	if said := run(t, home, nil, "env", append(bare, "demo", "--once")...); !strings.Contains(said, "only port 5432 open") {
		t.Errorf("the demo showed no repair:\n%s", said)
	}
}

func TestGoInstallFromAGitURL(t *testing.T) {
	t.Parallel()
	// Go remembers what a version held, so each run has its own.
	version, path := "v0.0.1-test"+strings.ToLower(rand.Text()), strings.TrimSuffix(module, "/")
	repository, bin := t.TempDir(), t.TempDir()
	git := []string{"GIT_DIR=" + repository, "GIT_WORK_TREE=.", "GIT_CONFIG_GLOBAL=/dev/null"}
	run(t, repository, nil, "git", "init", "--bare", ".")
	run(t, checkout, git, "git", "add", "--all")
	run(t, checkout, git, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message", "The working tree")
	run(t, checkout, git, "git", "tag", version)
	cache := strings.TrimSpace(run(t, ".", nil, "go", "env", "GOMODCACHE"))
	t.Cleanup(func() {
		const forget = `chmod -R u+w "$1/$2@$3"; rm -rf "$1/$2@$3" "$1/cache/download/$2/@v/$3".*`
		run(t, ".", nil, "sh", "-c", forget, "sh", cache, path, version)
	})

	// Kedge's own packages are compiled anew here, and much faster unoptimised.
	run(t, bin, []string{
		"GOBIN=" + bin, "GOPRIVATE=" + filepath.Dir(path), "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + path,
	}, "go", "install", "-gcflags="+module+"...=-N -l -dwarf=false", "-ldflags=-s -w", module+"cmd/kedge@"+version)
	wantWorking(t, filepath.Join(bin, "kedge"), version)
}

func TestRelease(t *testing.T) {
	t.Parallel()
	const version, name = "v1.2.3-rc.1", "kedge_1.2.3-rc.1_linux_" + runtime.GOARCH
	dist := t.TempDir()
	// These flags take the place of -trimpath, which would have every library compiled again.
	run(t, checkout, []string{"GOFLAGS=-buildvcs=false"}, "deploy/release.sh", version, dist, "linux/"+runtime.GOARCH)
	if sums := run(t, dist, nil, "sha256sum", "--check", "SHA256SUMS"); strings.Count(sums, ": OK") != 2 {
		t.Errorf("checksums:\n%s", sums)
	}
	t.Run("tarball", func(t *testing.T) {
		t.Parallel()
		run(t, dist, nil, "tar", "-xzf", name+".tar.gz")
		wantWorking(t, filepath.Join(dist, name, "kedge"), version)
		// One client put in an interface brings all its operations back, and 40 MB with them.
		const operations = `grep -aoE '/(ec2|cloudfront)\.\(\*Client\)\.[A-Z]\w+' "$1" | sort -u`
		if linked := strings.Fields(run(t, dist, nil, "sh", "-c", operations, "sh", name+"/kedge")); len(linked) == 0 || len(linked) > 150 {
			t.Errorf("%d operations of EC2 and CloudFront are linked; see executors/aws/largeclients.go", len(linked))
		}
	})
	t.Run("Debian package", func(t *testing.T) {
		t.Parallel()
		system, file := debian{t, t.TempDir()}, filepath.Join(dist, name+".deb")
		run(t, system.root, nil, "mkdir", "-p", "var/lib/dpkg")
		system.dpkg("--install", file)
		wantWorking(t, system.path("usr/bin/kedge"), version)
		system.wantAHardenedUnit()
		system.wantItsCommandToServe()
		system.wantTheKeyKept(file)
	})
}

// debian is a folder that dpkg takes for a system's root. No service runs in it.
type debian struct {
	t    *testing.T
	root string
}

func (d debian) path(name string) string { return filepath.Join(d.root, name) }

func (d debian) read(name string) string { return run(d.t, d.root, nil, "cat", name) }

func (d debian) dpkg(args ...string) {
	path := "PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin"
	run(d.t, d.root, []string{path}, "dpkg", append([]string{"--root", d.root, "--log", d.path("dpkg.log"), "--force-script-chrootless,not-root,depends"}, args...)...)
}

func (d debian) wantAHardenedUnit() {
	unit := d.path("lib/systemd/system/kedge.service")
	// systemd exits with 0 from a setting that it ignores.
	const verify = `systemd-analyze verify --root "$1" --recursive-errors=no "$2" 2>&1`
	if complaints := run(d.t, d.root, nil, "sh", "-c", verify, "sh", d.root, unit); complaints != "" {
		d.t.Error(complaints)
	}
	run(d.t, d.root, nil, "systemd-analyze", "security", "--offline=true", "--threshold=15", unit)
	if users := d.read("etc/passwd"); !strings.Contains(users, "kedge:x:") {
		d.t.Errorf("the unit's user was not made:\n%s", users)
	}
}

func (d debian) wantItsCommandToServe() {
	line := regexp.MustCompile(`(?m)^ExecStart=(.*)$`).FindStringSubmatch(d.read("lib/systemd/system/kedge.service"))[1]
	folders := map[string]string{"STATE_DIRECTORY": d.path("var/lib/kedge"), "CREDENTIALS_DIRECTORY": d.path("etc/kedge")}
	words := strings.Fields(os.Expand(line, func(name string) string { return folders[name] }))
	service := exec.CommandContext(d.t.Context(), d.path(words[0]), words[1:]...)
	service.Env = append([]string{"KEDGE_LISTEN=127.0.0.1:0", "KEDGE_NATS_LISTEN=127.0.0.1:0", "KEDGE_CONSOLE_LISTEN=off"}, offline...)
	log, err := service.StderrPipe()
	if err = cmp.Or(err, service.Start()); err != nil {
		d.t.Fatal(err)
	}
	var said string
	for lines := bufio.NewScanner(log); lines.Scan(); said += lines.Text() + "\n" {
		if strings.Contains(lines.Text(), "msg=ready") {
			_ = service.Process.Signal(syscall.SIGTERM)
		}
	}
	if err := service.Wait(); err != nil || !strings.Contains(said, "msg=stopped") || strings.Contains(said, "made an encryption key") {
		d.t.Errorf("the service ended with %v:\n%s", err, said)
	}
}

func (d debian) wantTheKeyKept(file string) {
	const keyFile = "etc/kedge/key"
	key := d.read(keyFile)
	if modes := run(d.t, d.root, nil, "stat", "--format=%a", keyFile, "etc/kedge/kedge.env"); key == "" || modes != "600\n600\n" {
		d.t.Errorf("the key has %d bytes; its mode and the settings' are %q", len(key), modes)
	}
	for _, step := range [][]string{{"--install", file}, {"--purge", "kedge"}} {
		if d.dpkg(step...); d.read(keyFile) != key {
			d.t.Errorf("dpkg %s changed the key", step[0])
		}
	}
	run(d.t, d.root, nil, "rm", keyFile)
	d.dpkg("--install", file)
	if _, err := os.Stat(d.path(keyFile)); !errors.Is(err, fs.ErrNotExist) {
		d.t.Error("a new key was made for a store that exists")
	}
}
