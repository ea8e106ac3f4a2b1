// Package seal encrypts what kedge stores.
package seal

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
)

// format is the first byte of every sealed value: AES-256-GCM with a random nonce.
const format = 1

const minSecretLength = 32

// ErrUnreadable means that a value was damaged, moved, or sealed with another key.
var ErrUnreadable = errors.New("cannot be decrypted: it is damaged, or was written with another key")

// Key seals and opens values.
type Key struct {
	cipher  cipher.AEAD
	signing []byte
}

// NewSecret returns fresh text for NewKey.
func NewSecret() []byte { return []byte(rand.Text() + rand.Text() + "\n") }

// NewKey derives a key from random text. White space around the text is ignored.
func NewKey(secret []byte) (*Key, error) {
	secret = bytes.TrimSpace(secret)
	if len(secret) < minSecretLength {
		return nil, fmt.Errorf("the encryption key has %d characters and needs at least %d; make one with `openssl rand -base64 32`", len(secret), minSecretLength)
	}
	material, err := hkdf.Key(sha256.New, secret, nil, "kedge store", 64)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(material[:32])
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return &Key{cipher: gcm, signing: material[32:]}, err
}

// Seal encrypts a value so that it opens only under the same name.
func (k *Key) Seal(name string, plain []byte) []byte {
	return k.cipher.Seal([]byte{format}, nil, plain, []byte(name))
}

// Open decrypts a value.
func (k *Key) Open(name string, sealed []byte) ([]byte, error) {
	if len(sealed) == 0 {
		return nil, ErrUnreadable
	}
	if sealed[0] != format {
		return nil, fmt.Errorf("is in format %d and this release reads format %d; use a newer kedge", sealed[0], format)
	}
	plain, err := k.cipher.Open(nil, nil, sealed[1:], []byte(name))
	if err != nil {
		return nil, ErrUnreadable
	}
	return plain, nil
}

// Derive returns a stable secret for one purpose, which reveals nothing of the key.
func (k *Key) Derive(purpose string) string {
	mac := hmac.New(sha256.New, k.signing)
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// Fingerprint tells keys apart, and is safe to show.
func (k *Key) Fingerprint() string { return k.Derive("fingerprint")[:16] }
