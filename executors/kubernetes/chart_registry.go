package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"helm.sh/helm/v4/pkg/registry"
)

// encryptedOnly stops the library from falling back on plain HTTP, as it does for private addresses.
type encryptedOnly struct{ next http.RoundTripper }

func (e encryptedOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return nil, errors.New("plain HTTP needs spec.forProvider.plainHTTP")
	}
	return e.next.RoundTrip(request)
}

func (f fetcher) fromRegistry(ctx context.Context, source chartSource) (archive []byte, err error) {
	defer func() {
		if refusal, answered := errors.AsType[*transport.Error](err); answered {
			// Whatever answered may be no registry, and its page is not the object's owner's to read.
			err = fmt.Errorf("the registry answered %d %s", refusal.StatusCode, http.StatusText(refusal.StatusCode))
		}
	}()
	naming, wire, login := []name.Option{name.StrictValidation}, f.wire, authn.Anonymous
	if f.plainHTTP {
		naming = append(naming, name.Insecure)
	} else {
		wire = encryptedOnly{wire}
	}
	if f.password != "" {
		login = &authn.Basic{Username: f.username, Password: f.password}
	}
	options := []remote.Option{remote.WithContext(ctx), remote.WithTransport(wire), remote.WithAuth(login), remote.WithRetryBackoff(remote.Backoff{Steps: 1})}
	reference, err := source.reference(naming, options)
	if err != nil {
		return nil, err
	}
	image, err := remote.Image(reference, options...)
	if err != nil {
		return nil, err
	}
	layers, err := image.Layers()
	for _, layer := range layers {
		if kind, _ := layer.MediaType(); kind == registry.ChartLayerMediaType || kind == registry.LegacyChartLayerMediaType {
			content, err := layer.Compressed()
			if err != nil {
				return nil, err
			}
			defer content.Close()
			return readArchive(content)
		}
	}
	return nil, cmp.Or(err, errors.New("what the registry has under that name is not a Helm chart"))
}

// reference lists the tags only for a range. A tag has "_" where a version has "+".
func (s chartSource) reference(naming []name.Option, options []remote.Option) (name.Reference, error) {
	address := strings.TrimPrefix(cmp.Or(s.URL, strings.TrimSuffix(s.Repository, "/")+"/"+s.Name), "oci://")
	if s.Digest != "" {
		address, _, _ = strings.Cut(address, "@")
		return name.NewDigest(address+"@"+s.Digest, naming...)
	}
	if whole, err := name.ParseReference(address, naming...); err == nil {
		return whole, nil
	}
	repository, err := name.NewRepository(address, naming...)
	if err != nil {
		return nil, err
	}
	version := s.Version
	if _, isRange := semver.StrictNewVersion(strings.TrimPrefix(version, "v")); isRange != nil {
		tags, err := remote.List(repository, options...)
		if err != nil {
			return nil, err
		}
		for i := range tags {
			tags[i] = strings.ReplaceAll(tags[i], "_", "+")
		}
		if version = newest(tags, version); version == "" {
			return nil, errors.New("the registry has no such version")
		}
	}
	return repository.Tag(strings.ReplaceAll(version, "+", "_")), nil
}
