package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/defaults"
	"github.com/kedge/kedge/internal/drift"
)

// Role is one of kedge's services.
type Role string

// The roles. Each can run any number of times, in any process.
const (
	Intake   Role = "intake"
	Composer Role = "composer"
	Executor Role = "executor"
	Watcher  Role = "watcher"
)

// AllRoles returns every role.
func AllRoles() []Role { return []Role{Intake, Composer, Executor, Watcher} }

const (
	minSweepInterval = 100 * time.Millisecond
	// maxBrakeThreshold keeps the brake's tally inside one stored value.
	maxBrakeThreshold = 10000
	maxWorkers        = 10000
	maxCallerRate     = 1000000
)

// Config says what one process runs. A field that is left empty has the default of its flag in `kedge serve`.
type Config struct {
	// DataDir holds the embedded NATS server's data, and the files that clients connect with.
	DataDir string
	// Roles are the services to run. Empty means all.
	Roles []Role
	// Providers are the clouds that the executor and the watcher serve.
	Providers []executors.Provider

	// NATS is the URL of a NATS server or cluster. Empty means an embedded one, on NATSListen.
	NATS string
	// NATSCredentials is the path of a .creds file for NATS.
	NATSCredentials string
	NATSListen      string
	// Listen is the HTTPS API's address. In either address, port 0 picks one.
	Listen string
	// ConsoleListen is the address of the web console, which intake serves, or "off" for none.
	ConsoleListen string
	// MetricsListen is the address of /metrics, /healthz and /readyz. Empty leaves them to intake's API.
	MetricsListen string
	// TLSNames are more host names or addresses for the API's certificate.
	TLSNames []string
	// CallerRate is how many requests or published messages a second each caller may send to each intake replica.
	CallerRate int

	// Key is the secret that the store is encrypted with. It is required with NATS. Otherwise
	// empty means the file "key" in DataDir, which the first start makes.
	Key []byte
	// UnwrapKey returns the secret that a key's text stands for, asking a key service if the text
	// names one. Nil takes every text as the secret itself.
	UnwrapKey func(ctx context.Context, text []byte) ([]byte, error)
	// InstallationID goes into derived names and ownership tags. Empty means the store's, or a
	// random one for a new store.
	InstallationID string

	// SweepInterval is the time between sweeps, and HealthySweepInterval what it relaxes to while
	// an audit feed is healthy.
	SweepInterval, HealthySweepInterval time.Duration
	// FeedPatience is how late an audit event may be before its feed stops counting as healthy.
	FeedPatience time.Duration
	// RateLimits replace the clouds' documented ones. Each is SERVICE[/OPERATION]=PER_SECOND[:BURST],
	// where the service "*" is all.
	RateLimits []string
	// Workers is how many resources each executor works on at once.
	Workers int
	// BudgetShare is the fraction of each of a cloud's rate limits that kedge may use.
	BudgetShare float64
	// ObserveOnly has executors say what they would change, and change nothing.
	ObserveOnly bool
	// BrakeThreshold is how many resources may be deleted or re-created within BrakeWindow before
	// an operator must release more. NoBrake lifts the limit.
	BrakeThreshold int
	BrakeWindow    time.Duration
	NoBrake        bool

	// FunctionCommands are local programs that serve composition functions. Each is NAME=COMMAND,
	// where NAME is a function's name or its package's.
	FunctionCommands []string
	// PackagesDir holds the .xpkg files that Configurations may name. Empty allows none.
	PackagesDir string
	// GitLocalRoots are the folders under which Applications may name local repositories.
	GitLocalRoots []string
	// GitPollInterval is the time between looks at an Application's repository.
	GitPollInterval time.Duration

	Backups Backups

	// Version is what the API reports.
	Version string
	// Log is nil for no logs.
	Log *slog.Logger
	// Tracing is nil to follow the standard OTEL_* settings.
	Tracing trace.TracerProvider

	// freeSpace lets a test fill the disk.
	freeSpace func(dir string) (uint64, error)
}

func (c Config) withDefaults() Config {
	if len(c.Roles) == 0 {
		c.Roles = AllRoles()
	}
	c.Listen, c.NATSListen = cmp.Or(c.Listen, defaults.Listen), cmp.Or(c.NATSListen, defaults.NATSListen)
	c.ConsoleListen = cmp.Or(c.ConsoleListen, defaults.ConsoleListen)
	c.SweepInterval, c.BudgetShare = cmp.Or(c.SweepInterval, defaults.SweepInterval), cmp.Or(c.BudgetShare, defaults.BudgetShare)
	c.HealthySweepInterval = max(cmp.Or(c.HealthySweepInterval, defaults.HealthySweepInterval), c.SweepInterval)
	c.FeedPatience, c.Workers = cmp.Or(c.FeedPatience, defaults.FeedPatience), cmp.Or(c.Workers, defaults.Workers)
	c.BrakeThreshold, c.BrakeWindow = cmp.Or(c.BrakeThreshold, defaults.BrakeThreshold), cmp.Or(c.BrakeWindow, defaults.BrakeWindow)
	c.Backups.Interval, c.Backups.Keep = cmp.Or(c.Backups.Interval, defaults.BackupInterval), cmp.Or(c.Backups.Keep, defaults.BackupsKept)
	c.CallerRate = cmp.Or(c.CallerRate, defaults.CallerRate)
	if c.freeSpace == nil {
		c.freeSpace = freeSpace
	}
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	return c
}

func (c Config) validate() error {
	for _, role := range c.Roles {
		if !slices.Contains(AllRoles(), role) {
			return fmt.Errorf("there is no role %q; choose from %s", role, strings.Trim(fmt.Sprint(AllRoles()), "[]"))
		}
	}
	switch {
	case c.DataDir == "":
		return errors.New("no data folder is set; give one with --data-dir")
	case min(c.SweepInterval, c.FeedPatience) < minSweepInterval:
		return fmt.Errorf("the sweep interval and the feed patience must be at least %s", minSweepInterval)
	case c.Workers < 1 || c.Workers > maxWorkers:
		return fmt.Errorf("the number of workers must be from 1 to %d", maxWorkers)
	case c.CallerRate < 1 || c.CallerRate > maxCallerRate:
		return fmt.Errorf("the caller rate must be from 1 to %d", maxCallerRate)
	case !(c.BudgetShare > 0 && c.BudgetShare <= 1):
		return errors.New("the budget share must be above 0 and at most 1")
	case c.BrakeThreshold < 0 || c.BrakeThreshold > maxBrakeThreshold || c.BrakeWindow < time.Second:
		return fmt.Errorf("the brake's threshold must be from 0 to %d, and its window at least 1s", maxBrakeThreshold)
	case c.NATS != "" && len(c.Key) == 0:
		return errors.New("with --nats every process needs the same encryption key; give it with --key-file or KEDGE_KEY (make one with `openssl rand -base64 32`)")
	}
	if c.PackagesDir != "" {
		if _, err := os.ReadDir(c.PackagesDir); err != nil {
			return fmt.Errorf("--packages: %w", err)
		}
	}
	return errors.Join(c.validateGit(), c.Backups.validate())
}

func (c Config) brake() drift.BrakeLimit {
	if c.NoBrake {
		return drift.BrakeLimit{}
	}
	return drift.BrakeLimit{Threshold: c.BrakeThreshold, Window: c.BrakeWindow}
}

func (c Config) runs(role Role) bool { return slices.Contains(c.Roles, role) }
