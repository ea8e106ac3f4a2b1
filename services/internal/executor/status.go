package executor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/connection"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
)

const (
	// uniqueCondition is present only while other resources bear the object's owner tag.
	uniqueCondition = "Unique"
	// systemNamespace holds the generated passwords of objects that have no namespace.
	systemNamespace = "crossplane-system"
)

var externalNamePath = []string{"metadata", "annotations", object.ExternalNameAnnotation}

// observe records a read of the bound resource.
func (r *run) observe(found *observation, want executors.Fields) {
	r.moved = r.moved || found.Phase != r.State.Phase || digest.Of(r.Observed()) != digest.Of(found.State)
	r.State.Observe(found)
	r.State.Vanished, r.State.Bridged = managed.Vanishing{}, r.Kind.Schema.Bridged
	r.State.Wanted = slices.Sorted(maps.Keys(want))
	model.SetObserved(&r.Kind.Schema, r.Record.Object, found.State)
	r.State.PartsRead = r.partsNow
	if r.State.RenewAt = (time.Time{}); found.RenewAfter > 0 {
		r.State.RenewAt = r.pass.Now().Add(found.RenewAfter)
	}

	arn, _ := found.State["arn"].(string)
	var aliases []string
	names := []string{found.ID, found.ExternalName, arn}
	for _, alias := range found.Aliases {
		if r.Kind.Schema.Bridged {
			aliases = append(aliases, cloud.AnyKindAlias(r.provider.Name, alias))
		} else {
			names = append(names, alias)
		}
	}
	for _, name := range names {
		if name != "" {
			aliases = append(aliases, store.Alias(r.provider.Name, r.Kind.Schema.Resource, name))
		}
	}
	slices.Sort(aliases)
	r.Record.Aliases = slices.Compact(aliases)

	for key, value := range found.Connection {
		r.setConnection(key, value)
	}
	if r.password != "" && digest.Of(r.password) == r.State.Password {
		for _, key := range r.Kind.Password.ConnectionKeys {
			r.setConnection(key, r.password)
		}
	}
}

// setConnection never replaces a value by an empty one.
func (r *run) setConnection(key, value string) {
	if value == "" {
		return
	}
	if r.Record.Connection == nil {
		r.Record.Connection = map[string][]byte{}
	}
	r.Record.Connection[key] = []byte(value)
}

// showExternalName writes the cloud's name for the resource, unless a user gave one.
func (r *run) showExternalName() error {
	if r.State.ExternalName == "" || object.Annotation(r.Record.Object, object.ExternalNameAnnotation) != "" {
		return nil
	}
	return admission.SetMachinery(r.Record.Object, r.State.ExternalName, externalNamePath...)
}

// followRename keeps the annotation of a resource whose id has changed from passing for a user's edit.
func (r *run) followRename(former string) error {
	shows := func() bool { return object.Annotation(r.Record.Object, object.ExternalNameAnnotation) == former }
	if former == "" || former == r.State.ExternalName || !shows() {
		return nil
	}
	err := r.hideExternalName()
	if shows() {
		r.State.Named = former
	}
	return err
}

// hideExternalName takes out the name that kedge wrote, which would otherwise pass for a user's.
func (r *run) hideExternalName() error {
	if r.State.Named != "" {
		return nil
	}
	return admission.SetMachinery(r.Record.Object, nil, externalNamePath...)
}

// finish shows what the pass came to, and saves it.
func (r *run) finish(ctx context.Context, result error) error {
	setback, fault := control.AsSetback(result)
	if fault != nil {
		return fault
	}
	if admission.TornDown(r.Record) {
		return r.save(ctx)
	}
	if setback != nil {
		r.State.AtRest = ""
	}
	unpublished, fault := control.AsSetback(r.publishConnection(ctx))
	if fault != nil {
		return fault
	}
	if err := r.publishOpenDrift(ctx); err != nil {
		return err
	}
	now, o := r.pass.Now(), r.Record.Object
	object.SetConditions(o, now, r.readiness())
	shown := cmp.Or(setback, r.caveat, unpublished, r.showRestraint())
	control.Report(o, now, shown)
	r.pass.Shows(shown)
	r.answerCheck(ctx, shown)
	r.showLoss()
	r.showWithheld(setback)
	r.awaitRestraint()
	if r.State.RenewAt.After(now) {
		r.pass.WakeAfter(r.State.RenewAt.Sub(now))
	}
	if len(r.State.Twins) == 0 {
		object.RemoveCondition(o, uniqueCondition)
	} else {
		object.SetConditions(o, now, object.False(uniqueCondition, "TwinFound",
			"other resources bear this object's owner tag, and are left for you to check and delete: "+strings.Join(r.State.Twins, ", ")))
	}
	return r.save(ctx)
}

func (r *run) readiness() object.Condition {
	switch {
	case r.inDoubt():
		return object.False(object.Ready, object.ReasonInDoubt, "")
	case object.Deleting(r.Record.Object):
		return object.False(object.Ready, object.ReasonDeleting, "")
	case r.State.Usable():
		return object.True(object.Ready, object.ReasonAvailable)
	case r.vanished():
		return object.False(object.Ready, object.ReasonVanished, "the resource was deleted from the cloud")
	case !r.State.Seen || r.State.Fresh && r.State.Phase != executors.Unavailable || r.State.Phase == executors.Creating:
		return object.False(object.Ready, object.ReasonCreating, "")
	}
	status, _ := r.Observed()["status"].(string)
	return object.False(object.Ready, object.ReasonUnavailable, "the cloud reports it as "+cmp.Or(status, strings.ToLower(string(r.State.Phase))))
}

// publishConnection writes the connection secret. A generated password gets one even unasked,
// since it could not be had in any other way.
func (r *run) publishConnection(ctx context.Context) error {
	if object.Paused(r.Record.Object) || r.deleting {
		return nil
	}
	target := connection.Target(r.Record)
	if target == (store.Key{}) && r.State.Generated != "" {
		target = store.SecretKey(cmp.Or(r.Record.Key.Namespace, systemNamespace), object.Suffixed(r.Record.Key.Name, "connection", object.MaxName))
	}
	if err := connection.Publish(ctx, r.pass, r.Record, target); err != nil {
		return err
	}
	if delete(object.Map(r.Record.Object, "status"), "connectionSecretRef"); r.Record.Secret != (store.Key{}) {
		object.Set(r.Record.Object, map[string]any{"namespace": target.Namespace, "name": target.Name}, "status", "connectionSecretRef")
	}
	return nil
}
