package secretstore

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/connection"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/policy"
)

// minHidden keeps a port or a flag from being hidden wherever its digits appear.
const minHidden = 6

type step int

const (
	leave step = iota
	write
	remove
	refuse
	// abandon is leave, for a secret that would be removed but for values that kedge does not have.
	abandon
)

// plan touches only what bears kedge's mark for this very secret.
func plan(want executors.RemoteSecret, found *executors.FoundSecret, deleting bool) step {
	ours, known := found != nil && found.Owner == want.Owner, len(want.Data)
	switch want.Data = keeping(want, found); {
	case deleting && len(want.Data) > known:
		return abandon
	case deleting && ours && !found.Deleted:
		return remove
	case deleting, ours && found.Current(want):
		return leave
	case ours, found == nil:
		return write
	}
	return refuse
}

// keeping returns the values to write, which take no key out of the store's. Once kedge's own store
// has been lost or restored, a generated password may be nowhere else.
func keeping(want executors.RemoteSecret, found *executors.FoundSecret) map[string][]byte {
	data := map[string][]byte{}
	if found != nil && found.Owner == want.Owner {
		maps.Copy(data, found.Data)
	}
	maps.Copy(data, want.Data)
	return data
}

func refused(format string, args ...any) *executors.Error {
	return &executors.Error{Class: executors.Refused, Message: fmt.Sprintf(format, args...)}
}

// attempt brings the store in line once. Its failure quotes no value; a fault is one of kedge's own store.
func (s *Service) attempt(ctx context.Context, pass *control.Pass, record *store.Record, spec connection.CopySpec, config *store.Record) (failure *executors.Error, fault error) {
	// One that was made or aimed by hand could name another's secret, and so overwrite or delete it.
	if len(record.Connection) == 0 || record.Key != spec.Key() {
		if object.Deleting(record.Object) {
			return nil, nil
		}
		return refused("kedge makes each SecretCopy itself, for a publishConnectionDetailsTo or a StoreConfig's mirror; delete this one"), nil
	}
	remote, hidden, err := s.open(ctx, pass, config)
	if setback, fault := control.AsSetback(err); setback != nil {
		if failure = refused("%s", setback.Message); setback.Reason == object.ReasonWaiting {
			failure.Class = executors.Busy
		}
		return failure, nil
	} else if _, ofStore := errors.AsType[*executors.Error](fault); fault != nil && !ofStore {
		return nil, fault
	}
	want := executors.RemoteSecret{
		Scope: spec.Scope, Name: spec.Name, Owner: digest.Of(pass.Installation.ID, spec.Team, spec.ConfigRef.Name, spec.Scope, spec.Name)[:20],
		Data: record.Connection, Labels: spec.Metadata.Labels, Annotations: spec.Metadata.Annotations, Type: spec.Metadata.Type,
	}
	if err == nil {
		object.Set(record.Object, remote.Address(want), "status", "address")
		err = s.converge(ctx, pass, remote, &want, object.Deleting(record.Object))
	}
	if err == nil {
		return nil, nil
	}
	if text, err := want.JSON(); err == nil {
		hidden = hidden.With(text, base64.StdEncoding.EncodeToString([]byte(text)))
	}
	for key, value := range want.Data {
		if len(value) >= minHidden || key == "password" {
			hidden = hidden.With(string(value), base64.StdEncoding.EncodeToString(value))
		}
	}
	return hidden.Error(err), nil
}

// converge adds the values that it keeps to want, so that the caller hides those too.
func (s *Service) converge(ctx context.Context, pass *control.Pass, remote executors.SecretStore, want *executors.RemoteSecret, deleting bool) error {
	if !deleting && s.storeType != connection.ClusterStore && (want.Type != "" || len(want.Annotations) > 0) {
		return refused("metadata.annotations and metadata.type are only for a Kubernetes store; take them out of publishConnectionDetailsTo")
	}
	found, err := remote.Read(ctx, *want)
	if err != nil {
		return err
	}
	next := plan(*want, found, deleting)
	switch want.Data = keeping(*want, found); {
	case next == leave:
		return nil
	case next == abandon:
		pass.Log.Warn("a published secret is not deleted, since it has a key that kedge does not know; delete it once nothing needs that", "secret", remote.Address(*want))
		return nil
	case next == refuse:
		return refused("%s exists and kedge did not make it for this, so it is left alone; use another name, delete it, or hand it over by marking it %s=%s",
			remote.Address(*want), executors.SecretOwnerTag, want.Owner)
	case policy.Restoring(pass.Index):
		return &executors.Error{Class: executors.Busy, Message: insight.SecretWithheld}
	case s.observeOnly:
		return &executors.Error{Class: executors.Busy, Message: "it would be changed, but the server runs with --observe-only"}
	case next == remove:
		pass.Did("delete the secret")
		return remote.Delete(ctx, *want, *found)
	}
	pass.Did("write the secret")
	return remote.Write(ctx, *want, found)
}
