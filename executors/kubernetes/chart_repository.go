package kubernetes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// indexEntry is one version of a chart in a repository's index.yaml.
type indexEntry struct {
	Version string   `yaml:"version"`
	Digest  string   `yaml:"digest"`
	URLs    []string `yaml:"urls"`
}

func (f fetcher) fromRepository(ctx context.Context, source chartSource) ([]byte, error) {
	home, err := url.Parse(cmp.Or(source.URL, source.Repository))
	if err != nil {
		return nil, err
	}
	if f.password != "" && home.Scheme == "http" && !f.plainHTTP {
		return nil, errors.New("its password would be sent unencrypted; use https, or set spec.forProvider.plainHTTP")
	}
	if source.URL != "" {
		return fetch(ctx, f, home, home, readArchive)
	}
	index := home.JoinPath("index.yaml")
	entry, err := fetch(ctx, f, home, index, source.entryIn)
	if err != nil {
		return nil, err
	}
	address, err := index.Parse(entry.URLs[0])
	switch {
	case err != nil:
		return nil, errors.New("the repository's index gives no valid URL for it")
	case address.Scheme == "oci":
		if address.Host != home.Host {
			f.username, f.password = "", ""
		}
		return f.fromRegistry(ctx, chartSource{URL: address.String(), Version: entry.Version})
	}
	archive, err := fetch(ctx, f, home, address, readArchive)
	if sum := fmt.Sprintf("%x", sha256.Sum256(archive)); err == nil && entry.Digest != "" && sum != strings.TrimPrefix(entry.Digest, "sha256:") {
		return nil, errors.New("its archive does not have the digest that the repository's index gives")
	}
	return archive, err
}

func (s chartSource) entryIn(body io.Reader) (indexEntry, error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return indexEntry{}, err
	}
	var index struct {
		Entries map[string][]indexEntry `yaml:"entries"`
	}
	if yaml.Unmarshal(text, &index) != nil || index.Entries == nil {
		return indexEntry{}, errors.New("the repository's index.yaml is not a Helm index")
	}
	entries := slices.DeleteFunc(index.Entries[s.Name], func(entry indexEntry) bool { return len(entry.URLs) == 0 || entry.Version == "" })
	var versions []string
	for _, entry := range entries {
		versions = append(versions, entry.Version)
	}
	if len(versions) == 0 {
		return indexEntry{}, errors.New("the repository has no chart of that name")
	}
	at := slices.Index(versions, newest(versions, s.Version))
	if at < 0 {
		return indexEntry{}, fmt.Errorf("the repository has no such version; its newest is %.80s", cmp.Or(newest(versions, ""), versions[0]))
	}
	return entries[at], nil
}

// homeOnly gives the password to the host that the spec names, wherever an index or a redirect leads.
type homeOnly struct {
	fetcher
	home *url.URL
}

func (h homeOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if h.password != "" && request.URL.Scheme == h.home.Scheme && request.URL.Host == h.home.Host {
		request = request.Clone(request.Context())
		request.SetBasicAuth(h.username, h.password)
	}
	return h.wire.RoundTrip(request)
}

func fetch[T any](ctx context.Context, f fetcher, home, address *url.URL, read func(io.Reader) (T, error)) (none T, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return none, err
	}
	reply, err := (&http.Client{Transport: homeOnly{f, home}}).Do(request)
	if err != nil {
		return none, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return none, fmt.Errorf("%s%s answered %d %s", address.Host, address.EscapedPath(), reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	return read(reply.Body)
}
