package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/kedge/kedge/internal/defaults"
	"github.com/kedge/kedge/internal/store/keyring"
)

const (
	natsUser = "kedge"
	// natsStartTimeout allows for a large store to be checked after a crash.
	natsStartTimeout = 5 * time.Minute
)

// startEmbedded starts a NATS server on the data folder, and returns the key of its store.
func (s *Server) startEmbedded() (key keyring.Master, _ nats.Option, err error) {
	lock := flock.New(filepath.Join(s.config.DataDir, "lock"))
	if locked, err := lock.TryLock(); err != nil || !locked {
		return key, nil, cmp.Or(err, fmt.Errorf("another kedge is serving from %s; stop it, or choose another --data-dir", s.config.DataDir))
	}
	s.onClose(func() { _ = lock.Close() })
	guard := &diskGuard{dir: s.config.DataDir, free: s.config.freeSpace, log: s.config.Log}
	if err := guard.shortage(); err != nil {
		return key, nil, fmt.Errorf("%s: %w", s.config.DataDir, err)
	}
	if key, err = s.embeddedKey(); err != nil {
		return key, nil, err
	}

	host, portText, err := net.SplitHostPort(s.config.NATSListen)
	port, portErr := strconv.Atoi(portText)
	if err != nil || portErr != nil {
		return key, nil, fmt.Errorf("--nats-listen %q is not a host and a port, such as %s", s.config.NATSListen, defaults.NATSListen)
	}
	password := key.Derive("embedded NATS password")
	s.door = &natsDoor{password: password, log: s.config.Log, accounts: map[string]*server.Account{}, passwords: map[uint64]string{}}
	embedded, err := server.NewServer(&server.Options{
		ServerName: "kedge", Host: host, Port: cmp.Or(port, server.RANDOM_PORT), CustomClientAuthentication: s.door,
		JetStream: true, StoreDir: s.config.DataDir, SyncAlways: true, NoSigs: true, DisableJetStreamBanner: true,
		// The guard is the limit. NATS's own is fixed at the start, and its refusal names no cause.
		JetStreamMaxStore: math.MaxInt64 / 2,
	})
	if err != nil {
		return key, nil, err
	}
	log := &natsLog{log: s.config.Log, fatal: make(chan error, 1), overrun: &guard.overrun}
	s.door.server = embedded
	embedded.SetLogger(log, false, false)
	embedded.Start()
	s.onClose(func() {
		embedded.Shutdown()
		embedded.WaitForShutdown()
	})
	select {
	case err := <-log.fatal:
		return key, nil, fmt.Errorf("start the embedded NATS server (--nats-listen): %w", err)
	default:
	}
	if !embedded.ReadyForConnections(natsStartTimeout) {
		return key, nil, errors.New("the embedded NATS server did not start")
	}
	s.syncAlways = &embedded.JetStreamConfig().SyncAlways
	s.NATS = NATSContext{URL: "nats://" + reachable(embedded.Addr()), User: natsUser, Password: password}
	conn, err := s.NATS.Connect(nats.InProcessServer(embedded))
	if err != nil {
		return key, nil, err
	}
	s.onClose(conn.Close)
	s.work(func(ctx context.Context) error { return guard.run(ctx, embedded.GlobalAccount(), conn) })
	return key, nats.InProcessServer(embedded), nil
}

// natsLog passes on what an operator needs of the embedded server's log.
type natsLog struct {
	log   *slog.Logger
	fatal chan error
	// overrun is set when the server says that the disk is full, which it tells only its log.
	overrun *atomic.Bool
}

func (l *natsLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}

func (l *natsLog) Errorf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if strings.Contains(message, syscall.ENOSPC.Error()) {
		l.overrun.Store(true)
	}
	l.log.Error("NATS: " + message)
}

// Warnf is for debugging only, since each start warns of a password that is not hashed.
func (l *natsLog) Warnf(format string, args ...any) {
	l.log.Debug("NATS: " + fmt.Sprintf(format, args...))
}

func (*natsLog) Noticef(string, ...any) {}
func (*natsLog) Debugf(string, ...any)  {}
func (*natsLog) Tracef(string, ...any)  {}
