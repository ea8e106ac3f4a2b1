package rig

import (
	"os"
	"slices"
	"strings"
)

const pprofVariable = "KEDGE_PPROF_LISTEN"

// dummyAWS keeps an SDK from any real credential, and from the instance metadata service.
var dummyAWS = []string{
	"AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy", "AWS_EC2_METADATA_DISABLED=true", "CHECKPOINT_DISABLE=1",
	"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
}

// environment leaves out the caller's own settings, which would change what is measured.
func (r *Rig) environment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "AWS_") || strings.HasPrefix(variable, "KEDGE_") || strings.HasPrefix(variable, "OTEL_")
	})
	return slices.Concat(inherited, dummyAWS, []string{"AWS_ENDPOINT_URL=" + r.Cloud.URL})
}

// DisarmAWS gives this process the dummy AWS settings that the rig's children get. Call it before
// using an SDK in this process.
func DisarmAWS() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	for _, variable := range dummyAWS {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value)
	}
}
