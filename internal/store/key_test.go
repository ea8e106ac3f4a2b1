package store

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Owner tags and shards are derived from the encoding, so it must never change.
func TestEncodeIsPinned(t *testing.T) {
	if got := (Key{Group: "ec2.aws.upbound.io", Kind: "VPC", Name: "a-b.c:*"}).Encode(); got != "ec2/aws/upbound/io.VPC._.a-b/c=3a=2a" {
		t.Errorf("got %s", got)
	}
}

func TestAnyKeyIsFourPlainTokensOfItsOwn(t *testing.T) {
	tokens, escape := regexp.MustCompile(`^[\w/=-]+(\.[\w/=-]+){3}$`), regexp.MustCompile(`=..|/|^_$`)
	decode := func(token string) string {
		return escape.ReplaceAllStringFunc(token, func(escaped string) string {
			if code, err := strconv.ParseUint(escaped[1:], 16, 8); err == nil {
				return string([]byte{byte(code)})
			}
			return map[string]string{"/": ".", "_": ""}[escaped]
		})
	}
	part := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "_", ".", "/", "=2f", "*", ">", "a b", "\r\n", "\xff"}))
	rapid.Check(t, func(t *rapid.T) {
		key := Key{part.Draw(t, "group"), part.Draw(t, "kind"), part.Draw(t, "namespace"), part.Draw(t, "name")}
		encoded := key.Encode()
		if !tokens.MatchString(encoded) {
			t.Fatalf("got %q", encoded)
		}
		parts := strings.Split(encoded, ".")
		if back := (Key{decode(parts[0]), decode(parts[1]), decode(parts[2]), decode(parts[3])}); back != key {
			t.Fatalf("%q reads back as %#v", encoded, back)
		}
	})
}
