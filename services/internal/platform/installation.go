package platform

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/pki"
	"github.com/kedge/kedge/internal/seal"
	"github.com/kedge/kedge/internal/store"
)

const installationKey = "installation"

// Installation is what every process of one kedge agrees on. The first to start makes it.
type Installation struct {
	// ID goes into every derived name and ownership tag.
	ID         string        `json:"id"`
	Authority  pki.Authority `json:"authority"`
	AdminToken string        `json:"adminToken"`
}

// Agent marks this installation's cloud calls, so that it can tell them in an audit feed.
func (i Installation) Agent() string { return "kedge-" + digest.Of(i.ID)[:12] }

// Identity differs between two stores, even ones that were given the same ID.
func (i Installation) Identity() string { return digest.Of(i.Authority.Certificate) }

func openInstallation(ctx context.Context, js jetstream.JetStream, key *seal.Key, id string, now time.Time) (Installation, error) {
	bucket, err := store.OpenBucket[Installation](ctx, js, key, store.BucketConfig{Name: "kedge-installation"})
	if err != nil {
		return Installation{}, err
	}
	var installation Installation
	err = store.Retry(ctx, func() error {
		stored, err := bucket.Get(ctx, installationKey)
		if installation = stored.Value; err != nil || stored.Revision != 0 {
			return err
		}
		installation = Installation{ID: id, AdminToken: rand.Text() + rand.Text()}
		if id == "" {
			installation.ID = strings.ToLower(rand.Text())
		}
		if installation.Authority, err = pki.NewAuthority(now); err != nil {
			return err
		}
		_, err = bucket.Put(ctx, installationKey, installation, 0)
		return err
	})
	if err == nil && id != "" && id != installation.ID {
		err = fmt.Errorf("the store belongs to installation %q, not %q; drop --installation-id, or use an empty store", installation.ID, id)
	}
	return installation, err
}
