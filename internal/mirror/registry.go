package mirror

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
)

const maxDocument = 1 << 20

var pinned = regexp.MustCompile(`^([a-z0-9][a-z0-9.-]*(?::[0-9]+)?)/([a-z0-9][a-z0-9_-]*)/([a-z0-9][a-z0-9-]*)@v?([0-9]+\.[0-9]+\.[0-9]+(?:-[0-9a-z.-]+)?)$`)

// Address names one version of a provider in a registry.
type Address struct{ Host, Namespace, Name, Version string }

// ParseAddress reads HOST/NAMESPACE/NAME@VERSION.
func ParseAddress(text string) (Address, error) {
	parts := pinned.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return Address{}, fmt.Errorf("%.200q is not a provider's address; write it as REGISTRY/NAMESPACE/NAME@VERSION, with an exact version such as 6.46.0", text)
	}
	return Address{parts[1], parts[2], parts[3], parts[4]}, nil
}

// release is a registry's account of one platform's archive.
type release struct {
	Protocols    []string `json:"protocols"`
	Filename     string   `json:"filename"`
	DownloadURL  string   `json:"download_url"`
	Sum          string   `json:"shasum"`
	SumsURL      string   `json:"shasums_url"`
	SignatureURL string   `json:"shasums_signature_url"`
	SigningKeys  struct {
		Keys []struct {
			Armor string `json:"ascii_armor"`
		} `json:"gpg_public_keys"`
	} `json:"signing_keys"`

	// at is where it was read from, which its own addresses are relative to.
	at *url.URL
}

func (i Installer) lookUp(ctx context.Context, address Address) (found release, err error) {
	var services struct {
		Providers string `json:"providers.v1"`
	}
	discovery, err := i.decode(ctx, &url.URL{Scheme: "https", Host: address.Host}, "/.well-known/terraform.json", &services)
	if err != nil {
		return found, err
	}
	if services.Providers == "" {
		return found, fmt.Errorf("%s is not a provider registry", address.Host)
	}
	path := strings.Join([]string{strings.TrimSuffix(services.Providers, "/"), address.Namespace, address.Name, address.Version, "download", runtime.GOOS, runtime.GOARCH}, "/")
	if found.at, err = i.decode(ctx, discovery, path, &found); err != nil {
		return found, fmt.Errorf("look up version %s of %s/%s for %s: %w", address.Version, address.Namespace, address.Name, platform, err)
	}
	spoken := func(protocol string) bool {
		return strings.HasPrefix(protocol, "5") || strings.HasPrefix(protocol, "6")
	}
	if len(found.Protocols) > 0 && !slices.ContainsFunc(found.Protocols, spoken) {
		return found, errors.New("that version speaks neither plugin protocol 5 nor 6; choose a later one")
	}
	return found, nil
}

// verify checks that the release's checksum is in the list that its publisher signed.
func (i Installer) verify(ctx context.Context, r release) error {
	sums, _, err := i.read(ctx, r.at, r.SumsURL)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(strings.Split(string(sums), "\n"), func(line string) bool { return slices.Equal(strings.Fields(line), []string{r.Sum, r.Filename}) }) {
		return errors.New("the registry's checksum is not in the publisher's list")
	}
	if len(r.SigningKeys.Keys) == 0 {
		if i.SHA256 == "" {
			return errors.New("the registry has no signing key for it; give the archive's checksum with --sha256")
		}
		return nil
	}
	signature, _, err := i.read(ctx, r.at, r.SignatureURL)
	if err != nil {
		return err
	}
	for _, key := range r.SigningKeys.Keys {
		ring, unreadable := openpgp.ReadArmoredKeyRing(strings.NewReader(key.Armor))
		// A release stays good after its key has expired, for as long as the registry lists that key.
		if _, err := openpgp.CheckDetachedSignature(ring, bytes.NewReader(sums), bytes.NewReader(signature), nil); unreadable == nil && (err == nil || errors.Is(err, pgperrors.ErrKeyExpired)) {
			return nil
		}
	}
	return errors.New("the list of checksums is not signed by any of the publisher's keys")
}

func (i Installer) decode(ctx context.Context, base *url.URL, reference string, into any) (*url.URL, error) {
	document, at, err := i.read(ctx, base, reference)
	if err == nil && json.Unmarshal(document, into) != nil {
		err = fmt.Errorf("%s does not answer as a provider registry", at.Host)
	}
	return at, err
}

func (i Installer) read(ctx context.Context, base *url.URL, reference string) ([]byte, *url.URL, error) {
	reply, err := i.get(ctx, base, reference)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	document, err := io.ReadAll(http.MaxBytesReader(nil, reply.Body, maxDocument))
	return document, reply.Request.URL, err
}

func (i Installer) get(ctx context.Context, base *url.URL, reference string) (*http.Response, error) {
	address, err := base.Parse(reference)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	reply, err := i.Client.Do(request)
	if err == nil && reply.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%s answered %d %s", address.Host, reply.StatusCode, http.StatusText(reply.StatusCode)), reply.Body.Close())
	}
	return reply, err
}
