package mirror

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheLatestVersionForThisPlatformIsFound(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{
		"example.com/acme/dns/1.9.0/" + platform + "/terraform-provider-dns_v1.9.0_x5",
		"example.com/acme/dns/1.10.0/" + platform + "/terraform-provider-dns",
		"example.com/acme/dns/2.0.0/solaris_sparc/terraform-provider-dns_v2.0.0",
		"terraform-provider-google-beta_v7.0.0", "terraform-provider-plain",
		"terraform-provider-packed_1.0.0_linux_amd64.zip", "terraform-provider-dns_v3.0.0.zip", "README",
	} {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		must(0, os.WriteFile(filepath.Join(dir, path), nil, 0o600))
	}
	var got []string
	for _, binary := range must(Find(dir)) {
		got = append(got, binary.Name+"@"+binary.Version)
	}
	if want := "[dns@1.10.0 google-beta@7.0.0 plain@]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// published is what a registry serves. A test spoils one part of it.
type published struct {
	archive, sums, signature []byte
	sum, key, pin            string
}

func zipped(name string) []byte {
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	must(must(files.Create(name)).Write([]byte("the program")))
	must(0, files.Close())
	return archive.Bytes()
}

func publish(archive []byte) published {
	publisher := must(openpgp.NewEntity("publisher", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA}))
	p := published{archive: archive, sum: fmt.Sprintf("%x", sha256.Sum256(archive))}
	p.sums = []byte("00  other.zip\n" + p.sum + "  dns.zip\n")
	var signature, key bytes.Buffer
	must(0, openpgp.DetachSign(&signature, publisher, bytes.NewReader(p.sums), nil))
	armored := must(armor.Encode(&key, openpgp.PublicKeyType, nil))
	must(0, publisher.Serialize(armored))
	must(0, armored.Close())
	p.signature, p.key = signature.Bytes(), key.String()
	return p
}

func (p published) install(t *testing.T, dir string) error {
	keys := []any{}
	if p.key != "" {
		keys = append(keys, map[string]string{"ascii_armor": p.key})
	}
	files := map[string][]byte{
		"/.well-known/terraform.json": []byte(`{"providers.v1": "/v1/providers/"}`),
		"/v1/providers/acme/dns/1.2.3/download/" + runtime.GOOS + "/" + runtime.GOARCH: must(json.Marshal(map[string]any{
			"protocols": []string{"5.0"}, "filename": "dns.zip", "shasum": p.sum, "signing_keys": map[string]any{"gpg_public_keys": keys},
			"download_url": "/dns.zip", "shasums_url": "/sums", "shasums_signature_url": "/sums.sig",
		})),
		"/dns.zip": p.archive, "/sums": p.sums, "/sums.sig": p.signature,
	}
	registry := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if files[r.URL.Path] == nil {
			http.NotFound(w, r)
		}
		_, _ = w.Write(files[r.URL.Path])
	}))
	defer registry.Close()
	address := must(ParseAddress(registry.Listener.Addr().String() + "/acme/dns@1.2.3"))
	_, _, err := Installer{Dir: dir, Client: registry.Client(), SHA256: p.pin}.Install(t.Context(), address)
	return err
}

func TestOnlyWhatThePublisherSignedIsInstalled(t *testing.T) {
	const program = "terraform-provider-dns_v1.2.3"
	other := publish(zipped("terraform-provider-dns"))
	for name, test := range map[string]struct {
		spoil   func(p *published)
		refusal string
	}{
		"as published":           {func(*published) {}, ""},
		"pinned":                 {func(p *published) { p.pin = strings.ToUpper(p.sum) }, ""},
		"unsigned, but pinned":   {func(p *published) { p.key, p.pin = "", p.sum }, ""},
		"unsigned":               {func(p *published) { p.key = "" }, "no signing key"},
		"pinned to another":      {func(p *published) { p.pin = other.sum }, "not the one asked for"},
		"another archive":        {func(p *published) { p.archive = other.archive }, "not the published"},
		"and its checksum":       {func(p *published) { p.archive, p.sum = other.archive, other.sum }, "not in the publisher's list"},
		"and its list":           {func(p *published) { p.archive, p.sum, p.sums = other.archive, other.sum, other.sums }, "not signed"},
		"signed by another":      {func(p *published) { p.key = other.key }, "not signed"},
		"a path that climbs out": {func(p *published) { *p = publish(zipped("../../" + program)) }, ""},
		"another provider":       {func(p *published) { *p = publish(zipped("terraform-provider-aws")) }, "does not hold"},
		"no archive":             {func(p *published) { p.archive = nil }, "404"},
	} {
		t.Run(name, func(t *testing.T) {
			p, around := publish(zipped(program)), t.TempDir()
			test.spoil(&p)
			dir := filepath.Join(around, "providers")
			err := p.install(t, dir)
			found, left := must(Find(dir)), must(filepath.Glob(dir+"/*"))
			switch {
			case test.refusal != "" && (err == nil || !strings.Contains(err.Error(), test.refusal) || len(left) > 0):
				t.Errorf("got %v and %v, want the refusal %q and nothing left", err, left, test.refusal)
			case test.refusal == "" && (err != nil || len(found) != 1 || len(left) != 1 || string(must(os.ReadFile(found[0].Path))) != "the program"):
				t.Errorf("got %v and %v, want the program alone", err, left)
			}
		})
	}
}
