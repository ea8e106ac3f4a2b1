package services

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/kedge/kedge/internal/contract/baseline"
)

func TestContractOfRoutes(t *testing.T) {
	const anyPort = "127.0.0.1:0"
	s, err := Start(t.Context(), Config{DataDir: t.TempDir(), Listen: anyPort, NATSListen: anyPort, ConsoleListen: anyPort, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Stop() //nolint:errcheck // only its routes matter

	var lines []string
	// No caller sees a wildcard's name.
	wildcard := regexp.MustCompile(`\{\w+`)
	for _, route := range s.routes {
		lines = append(lines, wildcard.ReplaceAllString(route, "{"))
	}
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		answer := httptest.NewRecorder()
		if s.monitor.Before(http.NotFoundHandler()).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil)); answer.Code != http.StatusNotFound {
			lines = append(lines, "GET "+path)
		}
	}
	baseline.Check(t, "../internal/contract/testdata/routes.txt", lines)
}
