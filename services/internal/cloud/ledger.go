package cloud

import (
	"context"
	"fmt"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/store"
)

// ledger is one provider's part of the store's.
type ledger struct {
	all      *store.Ledger
	provider string
}

// Ledger returns the one that the provider's sessions are given.
func (s *Sessions) Ledger() executors.Ledger { return ledger{s.role.Ledger, s.provider.Name} }

func (l ledger) Get(ctx context.Context, key string) ([]byte, error) {
	return l.all.Get(ctx, digest.Of(l.provider, key))
}

func (l ledger) Update(ctx context.Context, key string, change func([]byte) ([]byte, error)) error {
	if callerOf(ctx).ReadOnly {
		// What a look at a proposed object finds must not pass for the stored object's state.
		old, err := l.Get(ctx, key)
		if err == nil {
			_, err = change(old)
		}
		return err
	}
	return l.all.Update(ctx, digest.Of(l.provider, key), func(old []byte) ([]byte, error) {
		value, err := change(old)
		if err == nil && len(value) > executors.MaxLedgerValue {
			err = &executors.Error{Class: executors.Refused, Message: fmt.Sprintf("its state is larger than %d MiB, which is the most that kedge stores", executors.MaxLedgerValue>>20)}
		}
		return value, err
	})
}
