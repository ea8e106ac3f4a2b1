package seal

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strings"
	"testing"
)

const secret = "0123456789abcdef0123456789abcdef"

func newKey(t *testing.T, secret string) *Key {
	t.Helper()
	key, err := NewKey([]byte(secret))
	if err != nil {
		t.Fatal(err)
	}
	return key
}

// Stores outlive releases, so neither of these values may change.
func TestWhatAnEarlierReleaseWroteStillOpens(t *testing.T) {
	key := newKey(t, " "+secret+"\r\n")
	sealed, _ := hex.DecodeString("017d28c2ed2a55af6549b6fdddcfad4c322c49326879a7b7b283819ec32db139cd6ce777")
	if plain, err := key.Open("name", sealed); err != nil || string(plain) != "hunter2" {
		t.Errorf("opened %q, %v", plain, err)
	}
	if got := key.Fingerprint(); got != "b9086abf5f56cbe4" {
		t.Errorf("the fingerprint is %s", got)
	}
}

func TestSealingHidesValuesAndRepeats(t *testing.T) {
	key, plain := newKey(t, secret), []byte("hunter2")
	sealed := key.Seal("name", plain)
	if bytes.Contains(sealed, plain) || bytes.Equal(sealed, key.Seal("name", plain)) {
		t.Errorf("%x gives its content away", sealed)
	}
	if opened, err := key.Open("name", sealed); err != nil || !bytes.Equal(opened, plain) {
		t.Errorf("opened %q, %v", opened, err)
	}
}

func TestOpenRefuses(t *testing.T) {
	key := newKey(t, secret)
	sealed := key.Seal("name", []byte("hunter2"))
	refused := func(what string, key *Key, name string, sealed []byte) {
		if plain, err := key.Open(name, sealed); !errors.Is(err, ErrUnreadable) || plain != nil {
			t.Errorf("%s gave %q, %v", what, plain, err)
		}
	}
	refused("another name", key, "other", sealed)
	refused("another key", newKey(t, string(NewSecret())), "name", sealed)
	for i := 1; i < len(sealed); i++ {
		damaged := bytes.Clone(sealed)
		damaged[i] ^= 1
		refused("a flipped bit", key, "name", damaged)
		refused("a cut value", key, "name", sealed[:i-1])
	}
	sealed[0]++
	if _, err := key.Open("name", sealed); err == nil || !strings.Contains(err.Error(), "newer kedge") {
		t.Errorf("a newer format gave %v", err)
	}
}

func TestAShortKeyIsRefusedAndNotQuoted(t *testing.T) {
	if _, err := NewKey([]byte(secret[1:] + "\n")); err == nil || strings.Contains(err.Error(), secret[1:]) {
		t.Errorf("got %v", err)
	}
}

func TestDerivedSecretsDiffer(t *testing.T) {
	key, other := newKey(t, secret), newKey(t, secret+"x")
	if key.Derive("a") == key.Derive("b") || key.Derive("a") == other.Derive("a") {
		t.Error("two purposes or two keys share a secret")
	}
}
