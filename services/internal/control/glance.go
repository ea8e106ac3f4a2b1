package control

import (
	"time"

	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

// Glance returns a pass that belongs to no loop, for reading only: nothing that it watches wakes anyone.
func Glance(role *platform.Role, key store.Key) *Pass {
	return &Pass{Role: role, Key: key, Log: role.Log, watches: newWatches(), wakeAfter: func(store.Key, time.Duration) {}}
}
