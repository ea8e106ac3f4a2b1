package azure

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
)

// lay writes fields over a document.
func (k *armKind[T]) lay(fields, onto document, how writing) error {
	k.mapping.write(fields, onto)
	if k.write == nil {
		return nil
	}
	want, err := jsonvalue.As[T](fields)
	if err != nil {
		return err
	}
	return k.write(want, onto, how)
}

func (k *armKind[T]) create(ctx context.Context, c *client, r executors.Resource[T]) (string, error) {
	at, err := k.addressOf(ctx, c, r)
	if err != nil {
		return "", err
	}
	fields, body := documentOf(r.Want), document{"properties": document{}}
	for _, field := range k.afterCreate {
		delete(fields, field)
	}
	if tags := asDocument(fields["tags"]); tags != nil {
		body.set(k.tagsPath, tagsForAzure(tags))
	}
	if err := k.lay(fields, body, writing{creating: true, password: r.Password}); err != nil {
		return "", err
	}
	if k.refusesOverwrite {
		ctx = policy.WithHTTPHeader(ctx, http.Header{"If-None-Match": {"*"}})
	}
	err = c.mutate(ctx, r.Await, func(ctx context.Context) error { return k.api(c).put(ctx, at, body) })
	if err != nil {
		return "", err
	}
	return at.key(), nil
}

func (k *armKind[T]) update(ctx context.Context, c *client, r executors.Resource[T], have T, changed []string) error {
	at, err := k.addressOf(ctx, c, r)
	if err != nil {
		return err
	}
	// What compares equal is not sent either, such as an older version beside a larger size.
	k.normalize(&r.Want, &have)
	turn := k.nextTurn(r.Want, changed)
	var passwordField string
	if k.Password != nil {
		passwordField, _, _ = strings.Cut(k.Password.Field, ".")
	}
	passwordWaits := r.Password != "" && slices.Contains(changed, passwordField) && !slices.Contains(turn, passwordField)
	if !slices.Contains(turn, passwordField) {
		r.Password = ""
	}
	if err := k.change(ctx, c, at, r, have, turn); err != nil || !passwordWaits {
		return err
	}
	// Success would say that the password has been sent.
	return &executors.Error{Class: executors.Busy, Message: passwordField + " waits for the change to " + strings.Join(turn, " and ")}
}

// theRest stands among a kind's turns for the fields that no other turn names.
var theRest []string

// nextTurn returns the changed fields that go in this call. The next read finds the others still to do.
func (k *armKind[T]) nextTurn(want T, changed []string) []string {
	turns := [][]string{theRest}
	if k.turns != nil {
		turns = k.turns(want)
	}
	for _, field := range slices.Sorted(maps.Keys(k.apart)) {
		turns = append(turns, []string{field})
	}
	named := slices.Concat(turns...)
	for _, turn := range turns {
		fields := slices.DeleteFunc(slices.Clone(changed), func(field string) bool {
			return !slices.Contains(turn, field) && (turn != nil || slices.Contains(named, field))
		})
		if len(fields) > 0 {
			return fields
		}
	}
	return nil
}

// change makes the one call that sets a turn's fields.
func (k *armKind[T]) change(ctx context.Context, c *client, at address, r executors.Resource[T], have T, turn []string) error {
	if len(turn) == 1 && k.apart[turn[0]] != nil {
		return c.mutate(ctx, r.Await, func(ctx context.Context) error { return k.apart[turn[0]](ctx, c, at, r, have) })
	}
	fields, how := documentOf(r.Want), writing{password: r.Password}
	maps.DeleteFunc(fields, func(name string, _ any) bool { return !slices.Contains(turn, name) })
	calls := k.api(c)
	return c.mutate(ctx, r.Await, func(ctx context.Context) error {
		if calls.patch == nil {
			return rewrite(ctx, calls.get, calls.put, at, func(current document) error { return k.lay(fields, current, how) })
		}
		current, err := calls.get(aside(ctx), at)
		if err != nil {
			return err
		}
		patch, err := k.patchFor(fields, current, how)
		if err != nil {
			return err
		}
		return calls.patch(ctx, at, patch)
	})
}

// patchFor returns only what changes, but all of each object that Azure would replace.
func (k *armKind[T]) patchFor(fields, current document, how writing) (document, error) {
	before := documentOf(current)
	if err := k.lay(fields, current, how); err != nil {
		return nil, err
	}
	patch := changesBetween(before, documentOf(current))
	for _, path := range k.whole {
		if patch.get(path) != nil {
			patch.set(path, current.get(path))
		}
	}
	return patch, nil
}

// rewrite changes a resource that only a PUT can change. It sends back all that is there, and
// is refused if someone else has changed that meanwhile.
func rewrite(ctx context.Context, get fetch, put send, at address, edit func(current document) error) error {
	current, err := get(aside(ctx), at)
	if err != nil {
		return err
	}
	if err := edit(current); err != nil {
		return err
	}
	for _, path := range []string{"etag", "eTag", "properties.eTag"} {
		if etag := current.text(path); etag != "" {
			return put(policy.WithHTTPHeader(ctx, http.Header{"If-Match": {etag}}), at, current)
		}
	}
	return put(ctx, at, current)
}

// aside keeps the reply to a read from being taken for that of the mutation which it prepares.
func aside(ctx context.Context) context.Context { return context.WithValue(ctx, replyKey{}, nil) }

func (k *armKind[T]) tag(ctx context.Context, c *client, r executors.Resource[T], _ T, set map[string]string, remove []string) error {
	at, err := k.addressOf(ctx, c, r)
	if err != nil {
		return err
	}
	calls := k.api(c)
	tagsOf := func(current document) document { return retagged(asDocument(current.get(k.tagsPath)), set, remove) }
	return c.mutate(ctx, r.Await, func(ctx context.Context) error {
		if calls.tag == nil {
			return rewrite(ctx, calls.get, calls.put, at, func(current document) error {
				current.set(k.tagsPath, tagsOf(current))
				return nil
			})
		}
		current, err := calls.get(aside(ctx), at)
		if err != nil {
			return err
		}
		return calls.tag(ctx, at, document{"tags": tagsOf(current)})
	})
}

func (k *armKind[T]) delete(ctx context.Context, c *client, r executors.Resource[T], _ T) error {
	at, err := k.addressOf(ctx, c, r)
	if err == nil && k.mayDelete != nil {
		err = k.mayDelete(ctx, c, at, r.Want)
	}
	if err != nil {
		return unlessAbsent(plain(err))
	}
	return unlessAbsent(c.mutate(ctx, r.Await, func(ctx context.Context) error {
		_, err := k.api(c).delete(ctx, at)
		return err
	}))
}

// refuseUnlessEmpty names a few of the things that a delete would destroy.
func refuseUnlessEmpty(held []document, what, advice string) error {
	if len(held) == 0 {
		return nil
	}
	names := each(held, func(d document) string { return d.text("name") })
	slices.Sort(names)
	return refusedf("it still holds %s, such as %q, and Azure would delete them with it; %s", what, names[:min(len(names), 3)], advice)
}
