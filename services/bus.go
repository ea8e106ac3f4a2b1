package services

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/trace"

	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/sleep"
	"github.com/kedge/kedge/internal/store/backup"
	"github.com/kedge/kedge/internal/store/keyring"
	"github.com/kedge/kedge/services/internal/platform"
)

// pingEvery has a silent node given up for another after three pings. The client's own takes six minutes.
const pingEvery = 4 * time.Second

// NATSContext is a connection's settings, in the format of the nats CLI's contexts.
type NATSContext struct {
	URL         string `json:"url"`
	User        string `json:"user,omitempty"`
	Password    string `json:"password,omitempty"`
	Token       string `json:"token,omitempty"`
	Credentials string `json:"creds,omitempty"`
}

// Connect opens a connection.
func (c NATSContext) Connect(options ...nats.Option) (*nats.Conn, error) {
	options = append(options, nats.UserInfo(c.User, c.Password), nats.Token(c.Token))
	if c.Credentials != "" {
		options = append(options, nats.UserCredentials(c.Credentials))
	}
	conn, err := nats.Connect(c.URL, options...)
	if err != nil {
		return nil, fmt.Errorf("connect to NATS at %s: %w", c.URL, err)
	}
	return conn, nil
}

// externalContext takes the credentials out of a list of URLs, so that those can be shown.
func externalContext(urls, credentials string) (NATSContext, error) {
	parsed := NATSContext{Credentials: credentials}
	var bare []string
	for text := range strings.SplitSeq(urls, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		address, err := url.Parse(text)
		if err != nil {
			// The parser's own error would quote the password.
			return parsed, fmt.Errorf("URL %d of --nats is not valid; write it as nats://user:password@host:4222, percent-encoded", len(bare)+1)
		}
		if password, given := address.User.Password(); given {
			parsed.User, parsed.Password = address.User.Username(), password
		} else {
			parsed.Token = cmp.Or(address.User.Username(), parsed.Token)
		}
		address.User = nil
		bare = append(bare, address.String())
	}
	parsed.URL = strings.Join(bare, ",")
	return parsed, nil
}

// connectBus connects to NATS, starting the embedded server if need be.
func (s *Server) connectBus() (_ jetstream.JetStream, key keyring.Master, err error) {
	options := []nats.Option{nats.Name("kedge"), nats.MaxReconnects(-1), nats.ReconnectWait(500 * time.Millisecond)}
	if s.config.NATS == "" {
		var inProcess nats.Option
		key, inProcess, err = s.startEmbedded()
		// The folder's lock makes the name unique, and a restart takes its old shards at once.
		s.replica, options = "embedded", append(options, inProcess)
	} else if s.NATS, err = externalContext(s.config.NATS, s.config.NATSCredentials); err == nil {
		host, _ := os.Hostname()
		s.replica = host + "-" + strings.ToLower(rand.Text()[:8])
		options = append(options, nats.PingInterval(pingEvery))
		key, err = s.unwrap(s.working, s.config.Key)
	}
	if err != nil {
		return nil, key, err
	}

	conn, err := s.NATS.Connect(options...)
	if err != nil {
		return nil, key, err
	}
	s.onClose(conn.Close)
	s.onCluster = conn.ConnectedClusterName() != ""
	js, err := jetstream.New(conn)
	return js, key, err
}

func (s *Server) openPlatform(tracer trace.Tracer) error {
	js, key, err := s.connectBus()
	if err != nil {
		return err
	}
	if err := backup.CheckFinished(s.working, js); err != nil {
		return err
	}
	if err := s.openKeys(js, key); err != nil {
		return err
	}
	if err := s.removeClientFiles(); err != nil {
		return err
	}
	if s.platform, err = platform.Open(s.working, js, s.keys.Key, s.config.InstallationID, tracer); err != nil {
		return err
	}
	s.platform.SyncAlways, s.platform.CallerRate = s.syncAlways, s.config.CallerRate
	s.platform.NATS = insight.NATSAccess{URL: s.NATS.URL, Embedded: s.door != nil}
	conn := js.Conn()
	conn.SetErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { s.config.Log.Warn("NATS", "error", err) })
	conn.SetDisconnectErrHandler(func(_ *nats.Conn, err error) {
		if err != nil {
			s.config.Log.Warn("lost the connection to NATS; reconnecting", "error", err)
		}
	})
	conn.SetReconnectHandler(func(*nats.Conn) { go s.restoreMemoryStreams(s.working) })
	return nil
}

// restoreMemoryStreams keeps trying, since JetStream comes up some time after its server does.
func (s *Server) restoreMemoryStreams(ctx context.Context) {
	for s.platform.RestoreMemoryStreams(ctx) != nil {
		if sleep.For(ctx, time.Second) != nil {
			return
		}
	}
	s.config.Log.Info("reconnected to NATS")
}
