package executor

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/connection"
)

// readSecrets finds the values that the kind asks for.
func (r *run) readSecrets(ctx context.Context) error {
	if r.Kind.Secrets == nil {
		return nil
	}
	r.secrets = map[schemas.SecretKeyRef]string{}
	for _, ref := range r.Kind.Secrets(r.Declared()) {
		source := connection.KeyOf(r.Record.Key, ref.Namespace, ref.Name)
		secret, err := r.pass.Read(ctx, source)
		if err != nil {
			return err
		}
		if fence := r.fence(); !fence.Admits(source) {
			return fence.Refusal(source)
		}
		value, err := connection.ValueOrAll(secret, ref.Key)
		if err != nil {
			return err
		}
		r.secrets[ref] = string(value)
	}
	return nil
}

// Resource is the subject's, with the values of its Secrets.
func (r *run) Resource() executors.Resource[executors.Fields] {
	resource := r.Subject.Resource()
	resource.Secrets, resource.Inputs, resource.Deleting = r.secrets, r.borrowed.values, r.deleting
	return resource
}

func (r *run) secretsDigest() string {
	var values []string
	for _, ref := range slices.SortedFunc(maps.Keys(r.secrets), func(a, b schemas.SecretKeyRef) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Key, b.Key))
	}) {
		values = append(values, r.secrets[ref])
	}
	return digest.Of(values)
}

// redacted returns a failed call's error without any secret that the call was given.
func (r *run) redacted(err error) *executors.Error {
	redactor := r.session.Redactor.With(r.password, r.State.Generated).With(r.borrowed.secret...)
	for _, value := range r.secrets {
		redactor = redactor.With(value).WithCredentials(value)
	}
	return redactor.Error(err)
}
