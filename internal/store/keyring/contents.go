// Package keyring keeps the data keys that seal the store, themselves sealed with the operator's key.
//
// A rotation adds a data key and the new operator's key in one write, after which either of the
// operator's keys opens the ring. Only its last step takes the old one out. So whenever it is cut
// short, the key that a process has still fits.
package keyring

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/kedge/kedge/internal/seal"
	"github.com/kedge/kedge/internal/store"
)

// Master is an operator's key.
type Master struct {
	*seal.Key
	given
}

type given struct {
	// Text is what a key file holds. It is the Secret itself, unless a key service has wrapped that.
	Text   []byte `json:"text"`
	Secret []byte `json:"secret"`
}

// NewMaster returns the key of a secret, which a key file gives as text.
func NewMaster(text, secret []byte) (Master, error) {
	key, err := seal.NewKey(secret)
	return Master{key, given{text, secret}}, err
}

// Wrapped reports whether the key's text is of no use without a key service.
func (g given) Wrapped() bool { return !bytes.Equal(g.Text, g.Secret) }

func (g given) is(other given) bool {
	return bytes.Equal(bytes.TrimSpace(g.Secret), bytes.TrimSpace(other.Secret))
}

// contents is what a ring holds. Both lists have the newest last.
type contents struct {
	// Data keys are never taken out, since the audit log is never written again.
	Data [][]byte `json:"data"`
	// Masters has more than one while a rotation is unfinished.
	Masters []given `json:"masters"`
}

func (c contents) newest() given { return c.Masters[len(c.Masters)-1] }

func (c contents) with(master given, dataKey []byte) contents {
	return contents{
		Data:    append(slices.Clone(c.Data), dataKey),
		Masters: append(slices.DeleteFunc(slices.Clone(c.Masters), master.is), master),
	}
}

// envelope is a ring as it is stored: its contents once for each master, by that one's fingerprint.
type envelope struct {
	Sealed map[string][]byte `json:"sealedFor"`
}

func (c contents) encode() ([]byte, error) {
	plain, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	stored := envelope{Sealed: map[string][]byte{}}
	for _, master := range c.Masters {
		key, err := seal.NewKey(master.Secret)
		if err != nil {
			return nil, err
		}
		stored.Sealed[key.Fingerprint()] = key.Seal(ringSubject, plain)
	}
	return json.Marshal(stored)
}

// lockedOut is the refusal of a key that the ring is not sealed for.
type lockedOut struct{ error }

func decode(data []byte, master Master) (c contents, err error) {
	var stored envelope
	if err := json.Unmarshal(data, &stored); err != nil {
		return c, fmt.Errorf("the store's key ring is damaged: %w", err)
	}
	sealed, fits := stored.Sealed[master.Fingerprint()]
	if !fits {
		return c, lockedOut{store.WrongKey(master.Key, slices.Sorted(maps.Keys(stored.Sealed))...)}
	}
	plain, err := master.Open(ringSubject, sealed)
	if err != nil {
		return c, fmt.Errorf("the store's key ring %w", err)
	}
	return c, json.Unmarshal(plain, &c)
}

// Fits refuses a key that does not open a ring as it is stored.
func Fits(ring []byte, master Master) error {
	_, err := decode(ring, master)
	return err
}
