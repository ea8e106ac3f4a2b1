package executor

import (
	"cmp"
	"context"
	"encoding/base64"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
)

// borrowed is what a kind's Inputs came to. None of it is stored, since it may be secret.
type borrowed struct {
	values map[executors.Input]any
	// inOrder is the same values, for a digest, and secret those of them that are from Secrets.
	inOrder []any
	secret  []string
}

func (r *run) keyOfInput(input executors.Input) store.Key {
	return store.NewKey(input.Kind, cmp.Or(r.Record.Key.Namespace, input.Namespace), input.Name)
}

func isSecret(key store.Key) bool { return key == store.SecretKey(key.Namespace, key.Name) }

func (r *run) readInputs(ctx context.Context) error {
	if r.Kind.Inputs == nil {
		return nil
	}
	r.borrowed = borrowed{values: map[executors.Input]any{}}
	for _, input := range r.Kind.Inputs(r.Declared()) {
		value, err := r.readInput(ctx, input)
		if setback, _ := control.AsSetback(err); input.Optional && setback != nil && setback.Reason == object.ReasonWaiting {
			continue
		}
		if err != nil {
			return err
		}
		r.borrowed.values[input], r.borrowed.inOrder = value, append(r.borrowed.inOrder, value)
		if text, isText := value.(string); isText && isSecret(r.keyOfInput(input)) {
			plain, _ := base64.StdEncoding.DecodeString(text)
			r.borrowed.secret = append(r.borrowed.secret, text, string(plain))
		}
	}
	return nil
}

func (r *run) readInput(ctx context.Context, input executors.Input) (any, error) {
	key := r.keyOfInput(input)
	if input.Namespace != "" && input.Namespace != key.Namespace {
		return nil, control.Stalled("an object in namespace %q cannot reach into %.80q for %s %.80q; remove that namespace", key.Namespace, input.Namespace, key.Kind, key.Name)
	}
	record, err := r.pass.Read(ctx, key)
	if err != nil {
		return nil, err
	}
	if fence := r.fence(); !fence.Admits(key) {
		return nil, fence.Refusal(key)
	}
	if input.FieldPath == "" {
		return nil, r.awaitMade(record)
	}
	path, err := fieldpath.Parse(input.FieldPath)
	switch {
	case err != nil:
		return nil, control.Stalled("the field path %.200q is not valid: %v", input.FieldPath, err)
	case record.Object == nil:
		return nil, control.Waiting("%s, which does not exist", key)
	}
	// A path that leads into the wrong type may yet be mended by the other object's next write.
	if value, _, _ := path.Get(record.Object.Object); value != nil {
		return value, nil
	}
	return nil, control.Waiting("%s to have a value at %s", key, path)
}

// awaitMade holds up only a first create. It does not wait for readiness, which may itself need
// this resource, as a volume does its first pod.
func (r *run) awaitMade(record *store.Record) error {
	switch {
	case r.State.Bound():
		return nil
	case record.Object == nil:
		return control.Waiting("%s, which does not exist", record.Key)
	case schemas.Class(record.Class) != schemas.Managed:
		return nil
	}
	state, err := store.LoadState[managed.State](record)
	if err == nil && !state.Seen {
		return control.Waiting("%s to be created", record.Key)
	}
	return err
}

// inputKeys returns the objects that must outlast the resource. A deletion needs no Secret.
func (r *run) inputKeys() (keys []store.Key) {
	if r.Kind.Inputs == nil {
		return nil
	}
	for _, input := range r.Kind.Inputs(r.Declared()) {
		if key := r.keyOfInput(input); !isSecret(key) && r.fence().Admits(key) {
			keys = append(keys, key)
		}
	}
	return keys
}
