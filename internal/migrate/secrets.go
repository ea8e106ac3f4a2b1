package migrate

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/internal/mask"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/preview"
)

const looksSecret = "has a secret in a plain field, so it is not written; --inline-secrets writes it as it is"

// sensitive is a text that its source has marked as secret.
type sensitive string

// plain returns a copy of a value with no marks.
func plain(value any) any {
	return jsonvalue.MapLeaves(value, func(leaf any) any {
		if text, marked := leaf.(sensitive); marked {
			return string(text)
		}
		return leaf
	})
}

var (
	// secretName leaves out words such as "secret" and "key", which as often name one as hold one.
	secretName = regexp.MustCompile(`(?i)(password|passwd|passphrase|(private|api|secret[-_]?access)[-_]?key|(auth|access|api)[-_]?token|client[-_]?secret|^token|_(token|secret))$`)
	// lettersOnly may be a weak password, but is more often an ordinary word when it turns up elsewhere.
	lettersOnly = regexp.MustCompile(`^[a-z]*$`)
)

// detector finds secrets in plain fields: by their marks, their names, their look or their values.
type detector struct {
	off   bool
	known preview.Masker
}

func newDetector(options Options, secrets []string) detector {
	const shortest = 8
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortest || lettersOnly.MatchString(secret) })
	return detector{off: options.InlineSecrets, known: preview.NewMasker(secrets)}
}

// find returns the path of a secret in a value that has the name, or "".
func (d detector) find(name string, value any) string { return d.search(name, name, value, true) }

// findKnown is find for code, whose names and look say nothing.
func (d detector) findKnown(name string, value any) string { return d.search(name, name, value, false) }

func (d detector) search(path, name string, value any, guess bool) string {
	if d.off {
		return ""
	}
	switch value := value.(type) {
	case sensitive:
		return path
	case string:
		if d.known.Reveals(value) || guess && value != "" && (secretName.MatchString(name) && !strings.HasPrefix(value, "arn:") || mask.Value("", value) != value) {
			return path
		}
		// A task's definition or a file's content is JSON in a text, where a password may be escaped too.
		var inner any
		if json.Unmarshal([]byte(value), &inner) == nil && d.search(path, "", inner, guess) != "" {
			return path
		}
	case []any:
		for _, item := range value {
			if found := d.search(path, name, item, guess); found != "" {
				return found
			}
		}
	case map[string]any:
		for _, member := range slices.Sorted(maps.Keys(value)) {
			name := member
			if member == "value" {
				name = textAt(value, "name")
			}
			if guess && value["kind"] == "Secret" && (member == "data" || member == "stringData") {
				return path + "." + member
			}
			if found := d.search(path+"."+member, name, value[member], guess); found != "" {
				return found
			}
		}
	}
	return ""
}

// vault gathers one resource's secrets in a Secret.
type vault struct {
	namespace, name string
	secret          *object.Object
	// others each hold one map of secrets.
	others []*object.Object
}

var notInKeys = regexp.MustCompile(`[^-._a-zA-Z0-9]`)

// put returns the reference to the value.
func (v *vault) put(key, value string) map[string]any {
	if v.secret == nil {
		v.secret = newSecret(v.namespace, v.name)
	}
	for key = notInKeys.ReplaceAllString(key, "_"); object.Value(v.secret, "data", key) != nil; {
		key += "_"
	}
	object.Set(v.secret, base64.StdEncoding.EncodeToString([]byte(value)), "data", key)
	return map[string]any{"namespace": v.namespace, "name": v.name, "key": key}
}

// putWhole returns the reference to a Secret whose keys are the map's.
func (v *vault) putWhole(key string, entries map[string]any) map[string]any {
	secret := newSecret(v.namespace, object.Suffixed(v.name, strings.Trim(notInNames.ReplaceAllString(key, "-"), "-"), object.MaxName))
	for name := range entries {
		object.Set(secret, base64.StdEncoding.EncodeToString([]byte(textAt(entries, name))), "data", name)
	}
	v.others = append(v.others, secret)
	return map[string]any{"namespace": v.namespace, "name": secret.GetName()}
}

func (v *vault) all() []*object.Object {
	if v.secret == nil {
		return v.others
	}
	return append(v.others, v.secret)
}

func newSecret(namespace, name string) *object.Object {
	return &object.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"namespace": namespace, "name": name}}}
}
