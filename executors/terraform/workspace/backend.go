package workspace

import (
	"crypto/rand"
	"crypto/subtle"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/kedge/kedge/executors"
)

const backendFile, backendBlock = "kedge-backend.tf", "terraform {\n  backend \"http\" {}\n}\n"

// backend serves one state to one run, on loopback, so that the state is never in a file. It speaks
// the protocol of the http backend without its locks, since the run holds kedge's own.
type backend struct {
	// save is nil for a run that may only read.
	save     func([]byte) error
	password string

	mu    sync.Mutex
	state []byte
	// unsaved is why the latest write failed.
	unsaved error
}

// serve returns the environment that leads the program here.
func (b *backend) serve() (env map[string]string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	b.password = rand.Text()
	server := &http.Server{Handler: b, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	env = map[string]string{"TF_HTTP_ADDRESS": "http://" + listener.Addr().String(), "TF_HTTP_USERNAME": "kedge", "TF_HTTP_PASSWORD": b.password}
	return env, func() { _ = server.Close() }, nil
}

func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); subtle.ConstantTimeCompare([]byte(password), []byte(b.password)) != 1 {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case r.Method == http.MethodGet && b.state == nil:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodGet:
		_, _ = w.Write(b.state)
	case r.Method != http.MethodPost || b.save == nil:
		w.WriteHeader(http.StatusMethodNotAllowed)
	default:
		if b.unsaved = b.take(http.MaxBytesReader(w, r.Body, executors.MaxLedgerValue)); b.unsaved != nil {
			// The program would try again after a server's error, and save has done that.
			w.WriteHeader(http.StatusConflict)
		}
	}
}

func (b *backend) take(body io.Reader) error {
	text, err := io.ReadAll(body)
	if _, valid := parseState(text); err != nil || !valid {
		return refusedf("it is not of version %d, or is larger than %d MiB", stateVersion, executors.MaxLedgerValue>>20)
	}
	if err := b.save(text); err != nil {
		return err
	}
	b.state = text
	return nil
}

func (b *backend) latest() (state []byte, unsaved error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state, b.unsaved
}
