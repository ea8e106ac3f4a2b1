package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/cli"
)

// asKedge makes the test binary act as the kedge command, for tests that need a real process.
const asKedge = "E2E_RUN_AS_KEDGE"

// shared is read before TestMain clears kedge's settings.
var shared = os.Getenv("KEDGE_SHARED")

func TestMain(m *testing.M) {
	if os.Getenv(asKedge) != "" {
		os.Exit(cli.Main())
	}
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "KEDGE_") || strings.HasPrefix(name, "OTEL_") {
			os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_EC2_METADATA_DISABLED": "true", "CHECKPOINT_DISABLE": "1",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		// A client that was given no endpoint of its own must not find AWS.
		"AWS_ENDPOINT_URL": "http://127.0.0.1:0",
	} {
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}
