package repository

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // the format of a hashed known_hosts line
	"encoding/base64"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

const errHostKey = fault("the server's host key is not one of those in sshKnownHosts; find out why it changed before you replace them")

// hostKeys are those that one server may show.
type hostKeys []ssh.PublicKey

// hostKeysFor reads the text of a known_hosts file, which the knownhosts package takes only from disk.
func hostKeysFor(address, text string) (hostKeys, error) {
	name := knownhosts.Normalize(address)
	var known, revoked hostKeys
	for rest := []byte(text); ; {
		marker, hosts, key, _, more, err := ssh.ParseKnownHosts(rest)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fault("sshKnownHosts in its Secret is not in the form that ssh-keyscan prints")
		}
		if rest = more; marker == "revoked" {
			revoked = append(revoked, key)
		} else if marker == "" && slices.ContainsFunc(hosts, func(host string) bool { return namesHost(host, name) }) {
			known = append(known, key)
		}
	}
	if known = slices.DeleteFunc(known, revoked.has); len(known) == 0 {
		return nil, faultf("sshKnownHosts in its Secret has no key for %s; add what ssh-keyscan prints, once you have checked it", name)
	}
	return known, nil
}

func namesHost(entry, name string) bool {
	hashed, isHashed := strings.CutPrefix(entry, "|1|")
	if !isHashed {
		return strings.EqualFold(entry, name)
	}
	salt, sum, _ := strings.Cut(hashed, "|")
	key, _ := base64.StdEncoding.DecodeString(salt) // a bad salt matches nothing
	mac := hmac.New(sha1.New, key)
	mac.Write([]byte(name))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil)) == sum
}

func (h hostKeys) has(key ssh.PublicKey) bool {
	return slices.ContainsFunc(h, func(known ssh.PublicKey) bool { return bytes.Equal(known.Marshal(), key.Marshal()) })
}

func (h hostKeys) check(_ string, _ net.Addr, key ssh.PublicKey) error {
	if !h.has(key) {
		return errHostKey
	}
	return nil
}

// algorithms has the server show a key of a type that is known, where it has several.
func (h hostKeys) algorithms() (names []string) {
	for _, key := range h {
		if key.Type() == ssh.KeyAlgoRSA {
			names = append(names, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		} else {
			names = append(names, key.Type())
		}
	}
	return names
}
