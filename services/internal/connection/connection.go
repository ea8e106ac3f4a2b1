// Package connection reads Secrets, and publishes connection details to them and to outside stores.
package connection

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/tenancy"
)

const (
	// SecretType is that of a connection secret.
	SecretType = "connection.crossplane.io/v1alpha1"
	manager    = "kedge-connection"
)

var builtin = model.NewCatalog()

// KeyOf returns the Secret that an object's reference names. A namespaced object reaches only
// its own namespace, whatever the reference says.
func KeyOf(from store.Key, namespace, name string) store.Key {
	return store.SecretKey(cmp.Or(from.Namespace, namespace), name)
}

// Target returns the Secret that an object's writeConnectionSecretToRef names, or the zero key.
func Target(record *store.Record) store.Key {
	name := object.String(record.Object, "spec", "writeConnectionSecretToRef", "name")
	if name == "" {
		return store.Key{}
	}
	return KeyOf(record.Key, object.String(record.Object, "spec", "writeConnectionSecretToRef", "namespace"), name)
}

// Value returns one value of a Secret. A missing or empty one is a control.Waiting.
func Value(secret *store.Record, key string) ([]byte, error) {
	if secret.Object == nil {
		return nil, control.Waiting("%s, which does not exist", secret.Key)
	}
	value, err := base64.StdEncoding.DecodeString(object.String(secret.Object, "data", key))
	if err != nil || len(value) == 0 {
		return nil, control.Waiting("%s to have a value for the key %q", secret.Key, key)
	}
	return value, nil
}

// ValueOrAll is Value, but for an empty key returns the whole Secret as a JSON object of texts.
func ValueOrAll(secret *store.Record, key string) ([]byte, error) {
	if key != "" || secret.Object == nil {
		return Value(secret, key)
	}
	texts := map[string]string{}
	for key := range object.Map(secret.Object, "data") {
		value, _ := Value(secret, key) // an empty one is as good as any here
		texts[key] = string(value)
	}
	return json.Marshal(texts)
}

// Publish writes an object's connection details to the target, and removes the Secret that they
// were in before, if that was another. A zero target writes no Secret. It also keeps the object's
// copies in outside stores. The caller saves the owner.
func Publish(ctx context.Context, pass *control.Pass, owner *store.Record, target store.Key) error {
	if err := publishSecret(ctx, pass, owner, target); err != nil {
		return err
	}
	return copyOut(ctx, pass, owner)
}

func publishSecret(ctx context.Context, pass *control.Pass, owner *store.Record, target store.Key) error {
	if owner.Secret != target {
		if err := withdrawSecret(ctx, pass, owner); err != nil {
			return err
		}
	}
	if target == (store.Key{}) || len(owner.Connection) == 0 && !isUnclaimed(pass.Index.Get(target)) {
		return nil
	}
	if fence := tenancy.Around(pass.Index, owner); !fence.MayPlace(target) {
		return control.Failed("cannot publish connection details to %s, which is in another team's namespace", target)
	}
	secret, err := pass.Read(ctx, target)
	if err != nil {
		return err
	}
	imported := isImportedFor(secret, owner)
	if len(owner.Connection) == 0 && !imported {
		return nil
	}
	if secret.Object != nil && secret.Parent != owner.Key && !imported {
		return control.Stalled("cannot publish connection details: %s exists and belongs to something else; delete it, or name another in spec.writeConnectionSecretToRef", target)
	}
	if owner.Secret = target; imported {
		inherit(secret, owner)
	}
	return write(ctx, pass, secret, owner.Connection, owner, "")
}

// Fill adds values to a Secret that belongs to the user, making it if need be. One that it makes for
// a team outside that team's namespace is reserved for it.
func Fill(ctx context.Context, pass *control.Pass, secret *store.Record, team string, values map[string][]byte) error {
	if team == secret.Key.Namespace {
		team = ""
	}
	return write(ctx, pass, secret, values, nil, team)
}

// write never takes a key out: a password that is no longer known here may be the only copy.
func write(ctx context.Context, pass *control.Pass, secret *store.Record, values map[string][]byte, owner *store.Record, team string) error {
	next := &object.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Secret"}}
	if secret.Object != nil {
		next = secret.Object.DeepCopy()
	} else if team != "" {
		next.SetLabels(map[string]string{object.TeamLabel: team})
	}
	changed := false
	for key, value := range values {
		encoded := base64.StdEncoding.EncodeToString(value)
		if len(value) > 0 && object.String(next, "data", key) != encoded {
			object.Set(next, encoded, "data", key)
			changed = true
		}
	}
	if !changed && (owner == nil || secret.Object == nil || secret.Parent == owner.Key) {
		return nil
	}
	next.SetNamespace(secret.Key.Namespace)
	next.SetName(secret.Key.Name)
	if owner != nil {
		object.Set(next, SecretType, "type")
		next.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner.Object, owner.Object.GroupVersionKind())})
	}
	edit := admission.Edit{Catalog: builtin, Kind: builtin.Kind(secret.Key.GroupKind()), Manager: manager, Now: pass.Now()}
	if _, err := edit.Replace(secret, next); err != nil {
		return control.Stalled("cannot write %s: %v", secret.Key, err)
	}
	if owner != nil {
		secret.Parent = owner.Key
	}
	err := pass.Objects.Put(ctx, secret)
	if errors.Is(err, store.ErrTooLarge) {
		return control.Stalled("%v", err)
	}
	return err
}

// Withdraw deletes the Secret and the copies that an object's connection details were published to.
func Withdraw(ctx context.Context, pass *control.Pass, owner *store.Record) error {
	// The index may not yet have a copy that the last pass made.
	if len(pass.Index.OfKind(StoreKind, nil)) > 0 {
		if err := pass.Index.Sync(ctx); err != nil {
			return err
		}
	}
	if err := dropCopies(ctx, pass, owner.Key, nil); err != nil {
		return err
	}
	return withdrawSecret(ctx, pass, owner)
}

func withdrawSecret(ctx context.Context, pass *control.Pass, owner *store.Record) error {
	if owner.Secret == (store.Key{}) {
		return nil
	}
	secret, err := pass.Objects.Get(ctx, owner.Secret)
	if err != nil {
		return err
	}
	if secret.Object != nil && secret.Parent == owner.Key {
		admission.RequestDeletion(secret, pass.Now())
		if err := pass.Objects.Put(ctx, secret); err != nil {
			return err
		}
	}
	owner.Secret = store.Key{}
	return nil
}
