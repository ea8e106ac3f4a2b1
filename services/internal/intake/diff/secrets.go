package diff

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/composer"
	"github.com/kedge/kedge/services/internal/connection"
)

// publicKeys say where a thing is, or who logs in. Masking a user called postgres would hide every engine.
var publicKeys = []string{"address", "arn", "endpoint", "host", "id", "master_username", "port", "region", "username"}

// secrets returns every value to mask. It takes all Secrets, before and after, since a stored
// resource may hold a value from one that no render reads any more.
func (t *trial) secrets(ctx context.Context, catalog *model.Catalog, rehearsed composer.Rehearsed) (values []string, err error) {
	outputs, err := t.plainOutputs(ctx, catalog)
	if err != nil {
		return nil, err
	}
	add := func(key string, value []byte, isConnection bool) {
		if !slices.Contains(publicKeys, key) && (!isConnection || !outputs[output{key, string(value)}]) {
			values = append(values, string(value))
		}
	}
	for _, details := range rehearsed.Connections {
		for key, value := range details {
			add(key, value, true)
		}
	}
	rights, err := t.gate.Warden.Rights(ctx)
	if err != nil {
		return nil, err
	}
	written := t.draft.Written()
	for _, entry := range t.role.Index.OfKind(object.SecretKind, nil) {
		readable := rights.Allow(access.Action{Verb: "get", Resource: schema.GroupResource{Resource: "secrets"}, Namespace: entry.Key.Namespace, Name: entry.Key.Name})
		reads := []func(context.Context, store.Key) (*store.Record, error){t.role.Objects.Get}
		if _, changed := slices.BinarySearchFunc(written, entry.Key, store.Key.Compare); changed {
			reads = append(reads, t.draft.Original)
		}
		for _, read := range reads {
			record, err := read(ctx, entry.Key)
			if err != nil {
				return nil, err
			}
			if record.Object == nil {
				continue
			}
			for key := range object.Map(record.Object, "data") {
				value, _ := base64.StdEncoding.DecodeString(object.String(record.Object, "data", key))
				// To mask the caller's own words would tell them that they had guessed another's secret.
				if readable || !t.typed.holds(string(value)) {
					add(key, value, object.String(record.Object, "type") == connection.SecretType)
				}
			}
		}
	}
	return values, nil
}

type output struct{ name, value string }

// plainOutputs returns the outputs that Workspaces show in their status. Those are connection details
// too, and often repeat an input.
func (t *trial) plainOutputs(ctx context.Context, catalog *model.Catalog) (map[output]bool, error) {
	outputs := map[output]bool{}
	for _, kind := range catalog.Kinds() {
		if kind.Class != schemas.Managed || !kind.RunsCode {
			continue
		}
		for _, entry := range t.role.Index.OfKind(kind.GroupKind(), nil) {
			// What a manifest says of its own status must not count.
			record, err := t.draft.Original(ctx, entry.Key)
			if err != nil {
				return nil, err
			}
			if record.Object == nil {
				continue
			}
			for name, value := range object.Map(record.Object, "status", "atProvider", "outputs") {
				outputs[output{name, fmt.Sprint(value)}] = true
			}
		}
	}
	return outputs, nil
}

// typedText is every name and value in the caller's own manifests, with JSON's escapes undone.
type typedText []string

func textsOf(manifests []json.RawMessage) (texts typedText) {
	for _, manifest := range manifests {
		tokens := json.NewDecoder(bytes.NewReader(manifest))
		tokens.UseNumber()
		for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
			texts = append(texts, fmt.Sprint(token))
		}
	}
	return texts
}

func (t typedText) holds(value string) bool {
	return slices.ContainsFunc(t, func(text string) bool { return strings.Contains(text, value) })
}
