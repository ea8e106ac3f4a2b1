package services

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

const (
	headerTimeout   = 10 * time.Second
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 10 * time.Second
)

// serveAPI serves the handler under a certificate from the installation's own authority.
func (s *Server) serveAPI(handler http.Handler) error {
	hostname, _ := os.Hostname()
	listenHost, _, _ := net.SplitHostPort(s.config.Listen)
	listener, err := net.Listen("tcp", s.config.Listen)
	if err != nil {
		return fmt.Errorf("start the API (--listen): %w", err)
	}
	s.onClose(func() { _ = listener.Close() })
	address := reachable(listener.Addr())
	boundHost, _, _ := net.SplitHostPort(address)
	var names []string
	for _, name := range append([]string{"localhost", "127.0.0.1", "::1", hostname, listenHost, boundHost}, s.config.TLSNames...) {
		if name != "" {
			names = append(names, name)
		}
	}
	certificate, err := s.platform.Installation.Authority.Issue(names, s.platform.Now())
	if err != nil {
		return fmt.Errorf("make the API's certificate: %w", err)
	}
	api := &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12},
		ErrorLog:  slog.NewLogLogger(s.config.Log.Handler(), slog.LevelDebug),
	}
	s.APIURL = "https://" + address
	s.work(func(context.Context) error { return api.ServeTLS(listener, "", "") })
	s.work(func(ctx context.Context) error {
		<-ctx.Done()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		_ = api.Shutdown(ctx) // whatever has not finished by now is cut off
		return api.Close()
	})
	return nil
}

// reachable returns an address at which this machine can reach a listener.
func reachable(listening net.Addr) string {
	if tcp, ok := listening.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(tcp.Port))
	}
	return listening.String()
}
