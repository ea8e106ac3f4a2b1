// Package checkup holds what `kedge doctor` asks a server, and judges the answer. It is pure.
package checkup

import (
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
)

// Path is the API's route. A POST has each ProviderConfig tried afresh, and returns Facts.
const Path = "/checkup"

// ReplicaPatience is how long a stream's replica may be silent. One that is only a write behind is well.
const ReplicaPatience = 5 * time.Second

// The reasons of a ProviderConfig's Ready condition, beside Waiting.
const (
	ReasonConnected          = "Connected"
	ReasonInvalid            = "Invalid"
	ReasonCredentialsRefused = "CredentialsRefused"
	ReasonUnreachable        = "Unreachable"
)

// Facts are an installation as it is now.
type Facts struct {
	Bus      Bus          `json:"bus"`
	Services []Service    `json:"services"`
	Configs  []Config     `json:"configs"`
	Feeds    []Feed       `json:"feeds"`
	Marks    []drift.Mark `json:"marks"`
}

// Bus is the NATS server that intake is connected to, or its cluster.
type Bus struct {
	Server  string   `json:"server"`
	Cluster string   `json:"cluster,omitempty"`
	Streams []Stream `json:"streams"`
	// SyncAlways holds the setting of each server for which it is known.
	SyncAlways map[string]bool `json:"syncAlways"`
}

// Stream is one that must outlive a crash.
type Stream struct {
	Name     string `json:"name"`
	Replicas int    `json:"replicas"`
	InMemory bool   `json:"inMemory,omitempty"`
	Async    bool   `json:"async,omitempty"`
	// Servers hold it and keep up, and those Behind do not.
	Servers []string `json:"servers,omitempty"`
	Behind  []string `json:"behind,omitempty"`
}

// Service is a role that the installation needs.
type Service struct {
	Role     string `json:"role"`
	Cloud    string `json:"cloud,omitempty"`
	Replicas int    `json:"replicas"`
}

// Config is a ProviderConfig.
type Config struct {
	// Name has its kind, group and namespace.
	Name  string `json:"name"`
	Cloud string `json:"cloud"`
	// Tried says that an executor has just tried its credentials.
	Tried   bool             `json:"tried"`
	Account string           `json:"account,omitempty"`
	Ready   object.Condition `json:"ready"`
}

// Feed is an AuditFeed.
type Feed struct {
	Name    string           `json:"name"`
	Cloud   string           `json:"cloud"`
	Ready   object.Condition `json:"ready"`
	Healthy object.Condition `json:"healthy"`
	// SetAside counts the latest of its messages that were no audit events.
	SetAside int `json:"setAside,omitempty"`
}
