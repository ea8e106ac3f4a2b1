package model

import (
	"crypto/x509"
	"net/url"
	"regexp"
	"time"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

var accessKinds = []builtin{
	roleKind("Role", true), roleKind("ClusterRole", false), bindingKind("RoleBinding", true), bindingKind("ClusterRoleBinding", false),
	token, identityProvider, resourceQuota,
}

var token = builtin{
	kind: schemas.Kind{Group: "kedge.io", Kind: "Token", Plural: "tokens", Versions: []string{"v1alpha1"}},
	schema: func(string) shape.Schema {
		return withSpec(shape.Object(shape.Fields{
			"user": shape.Name, "groups": shape.List(shape.Name), "natsNamespace": shape.Name, "expires": shape.String, "sha256": shape.String,
		}, "sha256"))
	},
	check: checkToken,
	columns: []schemas.Column{
		textColumn("USER", ".spec.user"), textColumn("GROUPS", ".spec.groups"), textColumn("NATS", ".spec.natsNamespace"), textColumn("EXPIRES", ".spec.expires"),
	},
}

var hexDigest = regexp.MustCompile(`^[0-9a-f]{64}$`)

func checkToken(o *object.Object, found *findings) {
	switch forNATS := object.Value(o, "spec", "natsNamespace") != nil; {
	case forNATS == (object.Value(o, "spec", "user") != nil):
		found.fail(specPath, "needs exactly one of user and natsNamespace")
	case forNATS && object.Value(o, "spec", "groups") != nil:
		found.fail(specPath.Child("groups"), "has no meaning for NATS; remove it")
	case forNATS:
		checkNamespaceName(specPath.Child("natsNamespace"), object.String(o, "spec", "natsNamespace"), found)
	}
	if digest, given := object.Value(o, "spec", "sha256").(string); given && !hexDigest.MatchString(digest) {
		found.fail(specPath.Child("sha256"), "must be the token's SHA-256 in lower-case hexadecimal; `kedge token issue` makes both")
	}
	text, given := object.Value(o, "spec", "expires").(string)
	if _, err := time.Parse(time.RFC3339, text); given && err != nil {
		found.fail(specPath.Child("expires"), "%.80q is not a time; write it as 2030-01-02T15:04:05Z", text)
	}
}

var identityProvider = builtin{
	kind: schemas.Kind{Group: "kedge.io", Kind: "IdentityProvider", Plural: "identityproviders", Versions: []string{"v1alpha1"}},
	schema: func(string) shape.Schema {
		return withSpec(shape.Object(shape.Fields{
			"issuer": shape.Name, "audience": shape.Name, "usernameClaim": shape.Default(shape.Name, "sub"), "groupsClaim": shape.Name,
			"requiredClaims": shape.StringMap, "certificateAuthority": shape.String,
		}, "issuer", "audience"))
	},
	check:   checkIdentityProvider,
	columns: []schemas.Column{textColumn("ISSUER", ".spec.issuer"), textColumn("AUDIENCE", ".spec.audience")},
}

func checkIdentityProvider(o *object.Object, found *findings) {
	if o.GetName() == "system" {
		found.fail(fieldpath.Of("metadata", "name"), "begins the names of its users and groups, and system: is kedge's own; choose another")
	}
	checkHTTPS(specPath.Child("issuer"), object.String(o, "spec", "issuer"), found)
	checkAuthority(specPath.Child("certificateAuthority"), []byte(object.String(o, "spec", "certificateAuthority")), found)
}

func checkHTTPS(at fieldpath.Path, text string, found *findings) {
	if address, err := url.Parse(text); text != "" && (err != nil || address.Scheme != "https" || address.Host == "" || address.User != nil || address.RawQuery != "") {
		found.fail(at, "must be an https:// URL with no user and no query")
	}
}

func checkAuthority(at fieldpath.Path, pem []byte, found *findings) {
	if len(pem) > 0 && !x509.NewCertPool().AppendCertsFromPEM(pem) {
		found.fail(at, "holds no certificate in PEM")
	}
}
