// Package defaults holds the settings that a server has unless it is given others.
package defaults

import "time"

// Each is named for its field of services.Config, which says what it means.
const (
	Listen     = "127.0.0.1:7443"
	NATSListen = "127.0.0.1:4222"
	// ConsoleListen gives way to any free loopback port if it is taken. It leaves the ports
	// after Listen to the further servers of one machine.
	ConsoleListen = "127.0.0.1:7480"
	SweepInterval = time.Minute
	// HealthySweepInterval leaves a sweep a minute to finish before anything is 15 minutes stale.
	HealthySweepInterval = 14 * time.Minute
	FeedPatience         = 2 * time.Minute
	BudgetShare          = 0.5
	BrakeThreshold       = 50
	BrakeWindow          = 10 * time.Minute
	Workers              = 256
	CallerRate           = 500
	GitPollInterval      = time.Minute
	BackupInterval       = time.Hour
	BackupsKept          = 48
)
