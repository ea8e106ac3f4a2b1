package executors

import (
	"context"
	"encoding/json"
	"fmt"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/schemas"
)

// Define erases a definition's types, so that one executor can drive every kind.
func Define[C, T any](d Definition[C, T]) Kind {
	kind := Kind{
		Schema: d.Schema, Global: d.Global, HoldsData: d.HoldsData, Sensitive: d.Sensitive, ListBatch: d.ListBatch,
		TagsFollowCreate: d.TagsFollowCreate, Consistency: d.Consistency,
		AccountField: d.AccountField, Calls: d.Calls, SweepCost: d.SweepCost, Lingers: d.Lingers, NameInID: d.NameInID, OneAtATime: d.OneAtATime,
	}
	kind.Schema.Class, kind.Schema.Fields = schemas.Managed, schemas.FieldsOf[T]()
	erasePure(&kind, d)
	eraseReads(&kind, d)
	eraseWrites(&kind, d)
	return kind
}

// The pure functions cannot report fields that do not fit T. They see those as undeclared, and
// the read that comes before every decision refuses them.
func erasePure[C, T any](kind *Kind, d Definition[C, T]) {
	if d.ID != nil {
		kind.ID = func(r Resource[Fields]) string {
			typed, _ := typedResource[T](r)
			return d.ID(typed)
		}
	}
	kind.Overwrites = erasePredicate(d.Overwrites)
	if d.Sources != nil {
		kind.Sources = func(fields Fields) []string {
			typed, _ := fromFields[T](fields)
			return d.Sources(typed)
		}
	}
	if d.Secrets != nil {
		kind.Secrets = func(fields Fields) []schemas.SecretKeyRef {
			typed, _ := fromFields[T](fields)
			return d.Secrets(typed)
		}
	}
	if d.Inputs != nil {
		kind.Inputs = func(fields Fields) []Input {
			typed, _ := fromFields[T](fields)
			return d.Inputs(typed)
		}
	}
	if p := d.Password; p != nil {
		kind.Password = &Password[Fields]{
			Field: p.Field, Alternative: p.Alternative, ConnectionKeys: p.ConnectionKeys,
			Generate: erasePredicate(p.Generate), Inherits: erasePredicate(p.Inherits),
		}
	}
	if p := d.Part; p != nil {
		kind.Part = &Part[Fields]{Whole: p.Whole, Fields: p.Fields, Of: func(fields Fields) (string, string) {
			typed, _ := fromFields[T](fields)
			return p.Of(typed)
		}}
	}
	kind.Normalize = func(want, have *Fields) {
		typedWant, _ := fromFields[T](*want)
		typedHave, _ := fromFields[T](*have)
		if d.Normalize != nil {
			d.Normalize(&typedWant, &typedHave)
		}
		*want, *have = toFields(typedWant), toFields(typedHave)
	}
}

func erasePredicate[T any](holds func(T) bool) func(Fields) bool {
	return func(fields Fields) bool {
		typed, err := fromFields[T](fields)
		return err == nil && holds != nil && holds(typed)
	}
}

func eraseReads[C, T any](kind *Kind, d Definition[C, T]) {
	kind.Read = func(ctx context.Context, client any, r Resource[Fields]) (*Observation[Fields], error) {
		typed, err := typedResource[T](r)
		if err != nil {
			return nil, err
		}
		found, err := d.Read(ctx, client.(C), typed)
		if err != nil || found == nil {
			return nil, err
		}
		return &eraseObservations([]Observation[T]{*found})[0], nil
	}
	kind.List = func(ctx context.Context, client any, resources []Resource[Fields]) ([]Observation[Fields], error) {
		typed := make([]Resource[T], 0, len(resources))
		for _, r := range resources {
			if one, err := typedResource[T](r); err == nil {
				typed = append(typed, one)
			}
		}
		found, err := d.List(ctx, client.(C), typed)
		return eraseObservations(found), err
	}
	if d.Find == nil {
		return
	}
	kind.Find = func(ctx context.Context, client any, r Resource[Fields]) ([]Observation[Fields], error) {
		typed, err := typedResource[T](r)
		if err != nil {
			return nil, err
		}
		found, err := d.Find(ctx, client.(C), typed)
		return eraseObservations(found), err
	}
}

func eraseWrites[C, T any](kind *Kind, d Definition[C, T]) {
	kind.Create = func(ctx context.Context, client any, r Resource[Fields]) (string, error) {
		typed, err := typedResource[T](r)
		if err != nil {
			return "", err
		}
		return d.Create(ctx, client.(C), typed)
	}
	kind.Update = func(ctx context.Context, client any, r Resource[Fields], have Fields, changed []string) error {
		return withTypes(r, have, func(r Resource[T], have T) error { return d.Update(ctx, client.(C), r, have, changed) })
	}
	kind.Delete = func(ctx context.Context, client any, r Resource[Fields], have Fields) error {
		return withTypes(r, have, func(r Resource[T], have T) error { return d.Delete(ctx, client.(C), r, have) })
	}
	if d.Poll != nil {
		kind.Poll = func(ctx context.Context, client any, operation string) (bool, error) {
			return d.Poll(ctx, client.(C), operation)
		}
	}
	if d.Tag == nil {
		return
	}
	kind.Tag = func(ctx context.Context, client any, r Resource[Fields], have Fields, set map[string]string, remove []string) error {
		return withTypes(r, have, func(r Resource[T], have T) error { return d.Tag(ctx, client.(C), r, have, set, remove) })
	}
}

func withTypes[T any](r Resource[Fields], have Fields, call func(Resource[T], T) error) error {
	typed, err := typedResource[T](r)
	if err != nil {
		return err
	}
	typedHave, err := fromFields[T](have)
	if err != nil {
		return err
	}
	return call(typed, typedHave)
}

func typedResource[T any](r Resource[Fields]) (Resource[T], error) {
	want, err := fromFields[T](r.Want)
	typed := Resource[T]{Name: r.Name, ID: r.ID, Owner: r.Owner, Intent: r.Intent, Want: want, Fresh: r.Fresh, Deleting: r.Deleting, Password: r.Password, Secrets: r.Secrets, Await: r.Await}
	typed.Namespace, typed.Inputs, typed.Differing = r.Namespace, r.Inputs, r.Differing
	if r.Last != nil {
		if last, err := fromFields[T](*r.Last); err == nil {
			typed.Last = &last
		}
	}
	return typed, err
}

func eraseObservations[T any](typed []Observation[T]) []Observation[Fields] {
	erased := make([]Observation[Fields], len(typed))
	for i, o := range typed {
		erased[i] = Observation[Fields]{
			ID: o.ID, ExternalName: o.ExternalName, Aliases: o.Aliases, State: toFields(o.State),
			Phase: o.Phase, Detail: o.Detail, Connection: o.Connection, RenewAfter: o.RenewAfter, Compared: o.Compared,
		}
	}
	return erased
}

func fromFields[T any](fields Fields) (T, error) {
	typed, err := jsonvalue.As[T](fields)
	if err != nil {
		return typed, &Error{Class: Invalid, Message: "spec.forProvider: " + err.Error()}
	}
	return typed, nil
}

func toFields[T any](typed T) Fields {
	fields := Fields{}
	encoded, err := json.Marshal(typed)
	if err == nil {
		err = kjson.Unmarshal(encoded, &fields)
	}
	if err != nil {
		panic(fmt.Sprintf("%T is not plain data: %v", typed, err))
	}
	return fields
}
