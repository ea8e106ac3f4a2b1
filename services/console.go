package services

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/defaults"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/console"
	"github.com/kedge/kedge/services/internal/intake"
)

const consoleOff = "off"

// serveConsole goes on without a console that has no address, since the clouds' resources matter
// more. Whoever asks for a link is told why.
func (s *Server) serveConsole(front *intake.Service) error {
	route := http.MethodPost + " " + insight.LinkPath
	listener, err := listenForConsole(s.config.ConsoleListen)
	if err != nil {
		if s.config.ConsoleListen != consoleOff {
			s.config.Log.Error("going on without the console", "error", err)
		}
		front.Handle(route, console.Absent(err))
		return nil
	}
	s.onClose(func() { _ = listener.Close() })
	options := console.Options{
		API: front.Handler(), Address: listener.Addr().(*net.TCPAddr).AddrPort(), Installation: s.platform.Installation.Identity(),
		Passes: s.passes(), Now: s.platform.Now, Log: s.config.Log,
	}
	var secure *tls.Config
	if s.ConsoleURL = "http://" + reachable(listener.Addr()); !options.Address.Addr().IsLoopback() {
		s.ConsoleURL, options.Names = "https://"+reachable(listener.Addr()), s.hostNames(s.config.ConsoleListen, listener)
		if secure, err = s.tlsFor(options.Names); err != nil {
			return fmt.Errorf("make the console's certificate: %w", err)
		}
	}
	pages := console.New(options)
	front.Handle(route, pages.Links())
	s.serveHTTP(listener, pages, secure)
	return nil
}

func listenForConsole(address string) (net.Listener, error) {
	if address == consoleOff {
		return nil, errors.New("it was started with --console-listen off")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil && address == defaults.ConsoleListen {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("--console-listen: %w", err)
	}
	return listener, nil
}

// passes opens the bucket of links and sessions when it is first needed, so that an installation
// whose console nobody uses has none.
func (s *Server) passes() func(context.Context) (console.Passes, error) {
	var (
		mu     sync.Mutex
		conn   *nats.Conn
		bucket *store.Bucket[console.Pass]
	)
	s.onClose(func() {
		mu.Lock()
		defer mu.Unlock()
		conn.Close()
	})
	return func(ctx context.Context) (_ console.Passes, err error) {
		mu.Lock()
		defer mu.Unlock()
		if bucket != nil {
			return bucket, nil
		}
		conn.Close()
		if conn, err = s.NATS.Connect(nats.Name("kedge console"), nats.MaxReconnects(-1)); err != nil {
			return nil, err
		}
		js, err := jetstream.New(conn)
		if err != nil {
			return nil, err
		}
		bucket, err = store.OpenBucket[console.Pass](ctx, js, s.platform.Key(), store.BucketConfig{Name: "kedge-console", MaxAge: console.SessionLifetime})
		return bucket, err
	}
}
