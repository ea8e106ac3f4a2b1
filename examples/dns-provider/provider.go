package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/schemas"
)

const (
	service = "dns"
	group   = "dns.example.org"
)

// config is a ProviderConfig's spec.
type config struct {
	// Server is the zone's primary, as host:port.
	Server      string `json:"server" kedge:"required"`
	Zone        string `json:"zone" kedge:"required"`
	Credentials struct {
		Source string `json:"source" kedge:"required" enum:"Secret"`
		// SecretRef holds a TSIG key as ALGORITHM:NAME:SECRET, which is how nsupdate -y takes it.
		SecretRef schemas.SecretKeyRef `json:"secretRef" kedge:"required"`
	} `json:"credentials" kedge:"required"`
}

var configKind = schemas.Kind{
	Group: group, Kind: "ProviderConfig", Plural: "providerconfigs", Versions: []string{"v1alpha1"},
	Class: schemas.ProviderConfig, Cloud: service, Fields: schemas.FieldsOf[config](),
}

func provider() executors.Provider {
	return executors.Provider{
		Name: service, Services: []string{service},
		Kinds: []executors.Kind{recordKind()}, Configs: []schemas.Kind{configKind},
		Connect: connect,
	}
}

func connect(ctx context.Context, given executors.Config) (*executors.Session, error) {
	var spec config
	if err := json.Unmarshal(given.Spec, &spec); err != nil {
		return nil, invalid("spec: %v", err)
	}
	if _, _, err := net.SplitHostPort(spec.Server); err != nil {
		return nil, invalid("spec.server must be a host and a port, such as ns1.example.org:53")
	}
	if _, valid := dns.IsDomainName(spec.Zone); !valid {
		return nil, invalid("spec.zone must be a domain name, such as example.org")
	}
	text, err := given.Secret(ctx, spec.Credentials.SecretRef)
	if err != nil {
		return nil, err
	}
	key, err := parseKey(string(text))
	if err != nil {
		return nil, err
	}
	z := &zone{name: dns.CanonicalName(spec.Zone), server: spec.Server, key: key, transport: given.Transport}
	if _, err := z.query(ctx, z.name, dns.TypeSOA); err != nil {
		return nil, err
	}
	return &executors.Session{Account: z.account(), Client: func(string) any { return z }}, nil
}

type tsigKey struct{ algorithm, name, secret string }

func parseKey(text string) (tsigKey, error) {
	if parts := strings.Split(strings.TrimSpace(text), ":"); len(parts) == 3 {
		key := tsigKey{dns.CanonicalName(parts[0]), dns.CanonicalName(parts[1]), parts[2]}
		if _, err := base64.StdEncoding.DecodeString(key.secret); err == nil && slices.Contains([]string{dns.HmacSHA256, dns.HmacSHA384, dns.HmacSHA512}, key.algorithm) {
			return key, nil
		}
	}
	return tsigKey{}, invalid("the Secret must hold a TSIG key as hmac-sha256:NAME:BASE64; hmac-sha384 and hmac-sha512 work too")
}

// invalid is an error that only an edit can mend, so kedge shows it and does not try again.
func invalid(format string, args ...any) error {
	return &executors.Error{Class: executors.Invalid, Message: fmt.Sprintf(format, args...)}
}
