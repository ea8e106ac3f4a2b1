// Package examples holds manifests to start from. The tests run all of them.
package examples

import "embed"

// Database is the platform and the claim that `kedge demo` runs.
//
//go:embed database/*.yaml
var Database embed.FS
