package services

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/seal"
	"github.com/kedge/kedge/internal/store/keyring"
)

const keyFile = "key"

// ownKeyFile is empty if the process was given its key.
func (s *Server) ownKeyFile() string {
	if len(s.config.Key) > 0 {
		return ""
	}
	return filepath.Join(s.config.DataDir, keyFile)
}

func (s *Server) unwrap(ctx context.Context, text []byte) (_ keyring.Master, err error) {
	secret := text
	if s.config.UnwrapKey != nil {
		if secret, err = s.config.UnwrapKey(ctx, text); err != nil {
			return keyring.Master{}, err
		}
	}
	return keyring.NewMaster(text, secret)
}

// embeddedKey makes a key only for a new store: a fresh one could never open an existing store.
func (s *Server) embeddedKey() (key keyring.Master, err error) {
	text, path, stored := s.config.Key, s.ownKeyFile(), filepath.Join(s.config.DataDir, server.JetStreamStoreDir)
	if path != "" {
		text, err = os.ReadFile(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(stored); err == nil {
			return key, fmt.Errorf("%s holds a store but not its key; give the key with --key-file or KEDGE_KEY", s.config.DataDir)
		}
		text = seal.NewSecret()
		err = s.saveKey(text)
		s.config.Log.Info("made an encryption key; back it up, since the store cannot be read without it", "file", path)
	}
	if err == nil {
		key, err = s.unwrap(s.working, text)
	}
	if err != nil {
		return key, err
	}
	return key, keyring.CheckFolder(stored, key)
}

func (s *Server) saveKey(text []byte) error { return s.writePrivately(keyFile, text) }

func (s *Server) openKeys(js jetstream.JetStream, key keyring.Master) (err error) {
	var save func([]byte) error
	if s.ownKeyFile() != "" {
		save = s.saveKey
	}
	if s.keys, err = keyring.Open(s.working, js, key, save); err != nil {
		return err
	}
	if newest, unfinished := s.keys.Master(); unfinished {
		s.config.Log.Warn("a rotation of the key is unfinished, so the old key still fits; run `kedge key rotate` again", "new", newest.Fingerprint())
	}
	stop, err := s.keys.Answer(s.replica)
	if err != nil {
		return err
	}
	s.onClose(stop)
	s.work(s.keys.Run)
	return nil
}
