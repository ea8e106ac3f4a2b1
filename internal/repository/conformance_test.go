//go:build conformance

package repository

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sshserver "github.com/gliderlabs/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/kedge/kedge/internal/argo"
)

const password = "planted-token-0123456789"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// history is a repository made by the real git, in which the file "version" says which commit it is.
type history struct {
	root    string
	commits map[string]string
}

func newHistory(t *testing.T) history {
	h := history{root: t.TempDir(), commits: map[string]string{}}
	git := func(args ...string) string {
		command := exec.Command("git", append([]string{"-c", "user.name=Ann", "-c", "user.email=ann@example.org"}, args...)...)
		command.Dir, command.Env = h.root, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, output)
		}
		return strings.TrimSpace(string(output))
	}
	git("init", "-q", "-b", "main", "work")
	for _, version := range []string{"1", "2", "3", "4"} {
		// Files that are much alike make the server send deltas.
		for name, content := range map[string]string{"version": version, "like" + version: strings.Repeat("the same line\n", 200) + version} {
			if err := os.WriteFile(filepath.Join(h.root, "work", name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		git("-C", "work", "add", ".")
		git("-C", "work", "commit", "-qm", version)
		h.commits[version] = git("-C", "work", "rev-parse", "HEAD")
	}
	git("-C", "work", "tag", "-am", "Release", "v2", h.commits["2"])
	git("-C", "work", "branch", "release/stable", h.commits["3"])
	git("-C", "work", "tag", "both", h.commits["2"])
	git("-C", "work", "branch", "both", h.commits["3"])
	git("clone", "-q", "--bare", "work", "it's.git")
	git("clone", "-q", "--bare", "work", "any.git")
	git("-C", "any.git", "config", "uploadpack.allowReachableSHA1InWant", "true")
	git("-C", "any.git", "gc", "-q")
	git("init", "-q", "--bare", "empty.git")
	return h
}

// read returns the version at a revision, or the error.
func (h history) read(t *testing.T, url, revision string, credentials Credentials) string {
	request := Request{Address: must(argo.ParseAddress(url)), Revision: revision, Credentials: credentials, LocalRoots: []string{h.root}}
	commit, err := Fetch(t.Context(), request)
	if err != nil {
		if strings.Contains(err.Error(), password) {
			t.Errorf("the error has the password: %v", err)
		}
		return err.Error()
	}
	version := string(must(commit.Tree.Read(must(commit.Tree.Find("version")), 10)))
	request.Known = commit.ID
	if again, err := Fetch(t.Context(), request); err != nil || again.Tree != nil || again.ID != h.commits[version] {
		t.Errorf("a known commit was read again, or has another id: %+v, %v", again, err)
	}
	if commit.Head != "refs/heads/main" {
		t.Errorf("HEAD stands for %q", commit.Head)
	}
	return "version " + version
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (h history) checkRevisions(t *testing.T, base string, credentials Credentials) {
	for _, name := range []string{"/it's.git", "/any.git"} {
		for revision, want := range map[string]string{
			"": "version 4", "HEAD": "version 4", "main": "version 4", "release/stable": "version 3", "v2": "version 2", h.commits["1"]: "version 1",
			"refs/heads/both": "version 3", "both": "both a branch and a tag", "nope": `no branch or tag "nope"`, "1.*": "version ranges",
			h.commits["1"][:8]: "all 40 digits", strings.Repeat("a", 40): "commit",
		} {
			expect(t, name+" at "+revision, h.read(t, base+name, revision, credentials), want)
		}
	}
	expect(t, "an empty one", h.read(t, base+"/empty.git", "", credentials), "it has no")
}

func changed(credentials Credentials, key, value string) Credentials {
	credentials = maps.Clone(credentials)
	credentials[key] = value
	return credentials
}

func TestLocal(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	h.checkRevisions(t, "file://"+h.root, nil)
	expect(t, "a working copy", h.read(t, h.root+"/work", "", nil), "version 4")
}

func TestHTTPS(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	elsewhere := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed to another server") }))
	defer elsewhere.Close()
	backend := &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + h.root, "GIT_HTTP_EXPORT_ALL=1"}, Stderr: io.Discard}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, given, _ := r.BasicAuth(); {
		case user != "ann" || given != password:
			http.Error(w, "wrong: "+given, http.StatusUnauthorized)
		case strings.HasPrefix(r.URL.Path, "/moved/"):
			http.Redirect(w, r, elsewhere.URL+r.URL.RequestURI(), http.StatusFound)
		case strings.HasPrefix(r.URL.Path, "/broken/"):
			http.Error(w, given, http.StatusBadGateway)
		case strings.HasPrefix(r.URL.Path, "/page/"):
			fmt.Fprint(w, "001d"+given+"\n")
		case strings.HasPrefix(r.URL.Path, "/vast/"):
			w.WriteHeader(http.StatusTeapot)
			_, _ = w.Write(make([]byte, maxDownloadBytes+1))
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	good := Credentials{
		"username": "ann", "password": password + "\n",
		"tlsCACertData": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
	}
	h.checkRevisions(t, server.URL, good)
	for path, want := range map[string]string{
		"/none": "no such repository", "/moved": "redirects to another", "/broken": "HTTP status 502", "/page": "did not send the commit", "/vast": "larger than the 64 MiB",
	} {
		expect(t, path, h.read(t, server.URL+path, "", good), want)
	}
	url := server.URL + "/any.git"
	expect(t, "a wrong password", h.read(t, url, "", changed(good, "password", password+"x")), "wants other credentials")
	expect(t, "an unknown authority", h.read(t, url, "", changed(good, "tlsCACertData", "")), "not trusted")
	expect(t, "insecure", h.read(t, url, "", changed(good, "insecure", "true")), "always checks")
	server.Close()
	expect(t, "an outage", h.read(t, url, "", good), "the connection failed: connect: connection refused")
}

func newKey() (ssh.Signer, string) {
	_, private, _ := ed25519.GenerateKey(nil)
	return must(ssh.NewSignerFromKey(private)), string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(private, ""))))
}

func TestSSH(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	hostKey, _ := newKey()
	userKey, userPEM := newKey()
	strangeKey, strangePEM := newKey()
	server := &sshserver.Server{
		HostSigners: []sshserver.Signer{hostKey},
		PublicKeyHandler: func(ctx sshserver.Context, key sshserver.PublicKey) bool {
			return ctx.User() == "git" && sshserver.KeysEqual(key, userKey.PublicKey())
		},
		Handler: func(session sshserver.Session) {
			words := session.Command()
			if len(words) != 2 || words[0] != "git-upload-pack" {
				t.Errorf("asked to run %q", words)
				return
			}
			command := exec.CommandContext(session.Context(), "git", "upload-pack", h.root+words[1])
			command.Stdout = session
			in := must(command.StdinPipe())
			go func() { _, _ = io.Copy(in, session) }()
			_ = command.Run()
		},
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()
	address := listener.Addr().String()
	line := knownhosts.Line([]string{address}, hostKey.PublicKey())
	good := Credentials{"sshPrivateKey": userPEM, "sshKnownHosts": "# a comment\n" + line + "\n"}
	h.checkRevisions(t, "ssh://"+address, good)
	url := "ssh://git@" + address + "/any.git"
	for hosts, want := range map[string]string{
		knownhosts.Line([]string{knownhosts.HashHostname(knownhosts.Normalize(address))}, hostKey.PublicKey()): "version 4",
		knownhosts.Line([]string{address}, strangeKey.PublicKey()):                                             "host key is not one of those",
		knownhosts.Line([]string{"example.org"}, hostKey.PublicKey()):                                          "has no key for [127.0.0.1]:",
		line + "\n@revoked " + line: "has no key for", "": "has no key for", "host type key": "not in the form",
	} {
		expect(t, hosts, h.read(t, url, "", changed(good, "sshKnownHosts", hosts)), want)
	}
	expect(t, "a wrong key", h.read(t, url, "", changed(good, "sshPrivateKey", strangePEM)), "wants other credentials")
	expect(t, "no key", h.read(t, url, "", nil), "needs a repository Secret")
	expect(t, "no repository", h.read(t, "ssh://"+address+"/none", "", good), "no such repository")
}
