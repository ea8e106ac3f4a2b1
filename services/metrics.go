package services

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"github.com/kedge/kedge/services/internal/monitor"
)

// The files that Prometheus needs, which are in the data folder of each process that serves metrics.
const (
	metricsTokenFile = "metrics-token"
	authorityFile    = "ca.crt"
)

// startMonitor comes before the roles and outlasts their drain, so that a process which is slow
// to start or to stop is seen to be alive and not ready.
func (s *Server) startMonitor() error {
	s.monitor = monitor.New(s.platform, s.config.Version, s.working.Done())
	if s.config.MetricsListen == "" && !s.config.runs(Intake) {
		return nil
	}
	for name, content := range map[string][]byte{metricsTokenFile: []byte(s.monitor.Token()), authorityFile: s.platform.Installation.Authority.Certificate} {
		if err := s.writePrivately(name, content); err != nil {
			return err
		}
	}
	if s.config.MetricsListen == "" {
		return nil
	}
	listener, err := net.Listen("tcp", s.config.MetricsListen)
	if err != nil {
		return fmt.Errorf("serve metrics (--metrics-listen): %w", err)
	}
	s.onClose(func() { _ = listener.Close() })
	served := listener
	if s.MetricsURL = "http://" + reachable(listener.Addr()); !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		secure, err := s.tlsFor(s.hostNames(s.config.MetricsListen, listener))
		if err != nil {
			return fmt.Errorf("make the certificate for metrics: %w", err)
		}
		s.MetricsURL, served = "https://"+reachable(listener.Addr()), tls.NewListener(listener, secure)
	}
	server := &http.Server{
		Handler: s.monitor.Before(http.NotFoundHandler()), ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(s.config.Log.Handler(), slog.LevelDebug),
	}
	s.onClose(func() { _ = server.Close() })
	go func() { _ = server.Serve(served) }() // if it fails, so do the probes
	return nil
}
