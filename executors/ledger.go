package executors

import "context"

// MaxLedgerValue is the most that a Ledger holds under one key.
const MaxLedgerValue = 64 << 20

// Ledger keeps what a provider must remember and cannot read back from its cloud. It is encrypted,
// shared by all replicas, and may be used from any goroutine. Resource.Owner makes a good key.
type Ledger interface {
	// Get returns nil if there is no value.
	Get(ctx context.Context, key string) ([]byte, error)
	// Update replaces a value by compare-and-set, calling change again if another writer came first.
	// An empty result erases it, an equal one writes nothing, and an error of change's is returned as it is.
	Update(ctx context.Context, key string, change func(old []byte) ([]byte, error)) error
}
