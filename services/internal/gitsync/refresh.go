package gitsync

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/repository"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/gitsync/source"
)

// commitAttribute is OpenTelemetry's name for a commit's id.
const commitAttribute = "vcs.ref.head.revision"

// memory is what a replica keeps of an Application between passes. Losing it costs one fetch.
type memory struct {
	// stale asks for a look at the repository ahead of the next poll.
	stale               atomic.Bool
	nextPoll, restUntil time.Time
	// spec and question are digests: of what the items were made from, and of what was last asked.
	spec, question string
	unreachable    error

	// head is the branch that the repository's HEAD stands for.
	head               string
	commit, sourceType string
	items              []*item
	// unreadable is why the commit gave no items.
	unreadable error
}

// refresh brings the items up to date with the repository, if it is time to.
func (r *run) refresh(ctx context.Context) error {
	o := r.record.Object
	if spec := digest.Of(o.GetUID(), r.app.Spec); spec != r.spec {
		r.spec, r.question, r.commit = spec, "", ""
	}
	if object.Value(o, "metadata", "annotations", argo.RefreshAnnotation) != nil {
		r.stale.Store(true)
		if err := admission.SetMachinery(o, nil, "metadata", "annotations", argo.RefreshAnnotation); err != nil {
			return err
		}
	}
	revision, secrets := r.revision(), r.repositorySecrets()
	question := digest.Of(revision, r.state.Request, secrets)
	if r.stale.Swap(false) || question != r.question || !r.pass.Now().Before(r.nextPoll) {
		r.question = ""
		if err := r.fetch(ctx, revision, secrets); err != nil {
			return err
		}
		r.question, r.nextPoll, r.fresh = question, r.pass.Now().Add(r.options.PollInterval), true
	}
	r.pass.WakeAfter(r.nextPoll.Sub(r.pass.Now()))
	switch {
	case r.unreachable != nil:
		return troublef(argo.ComparisonError, "cannot read %s: %v", r.app.Spec.Source.RepoURL, r.unreachable)
	case r.unreadable != nil:
		return troublef(argo.ComparisonError, "commit %s cannot be used: %v", short(r.commit), r.unreadable)
	case r.app.Operation != nil:
		r.state.Pinned = r.commit
	}
	return nil
}

// revision keeps a manual sync that waits between waves from taking up commits that nobody asked for.
func (r *run) revision() string {
	if r.app.Operation == nil {
		r.state.Request, r.state.Pinned = "", ""
		return r.app.Spec.Source.TargetRevision
	}
	if request := digest.Of(r.record.Object.GetGeneration(), r.app.Operation); request != r.state.Request {
		r.state.Request, r.state.Pinned = request, ""
	}
	return cmp.Or(r.state.Pinned, r.app.Operation.Sync.Revision, r.app.Spec.Source.TargetRevision)
}

// fetch returns only the store's faults. The repository's are remembered until the next one.
func (r *run) fetch(ctx context.Context, revision string, secrets []secretVersion) error {
	address, err := argo.ParseAddress(r.app.Spec.Source.RepoURL)
	if err == nil && address.Scheme == argo.Local && r.record.Key.Namespace != access.AdministrativeNamespace {
		err = errors.New("only an Application in the namespace " + access.AdministrativeNamespace + " may name a local repository")
	}
	if r.unreachable = err; err != nil {
		return nil
	}
	credentials, err := r.credentialsFor(ctx, address, secrets)
	if err != nil {
		return err
	}
	fetching, span := telemetry.Child(ctx, "git fetch", trace.WithSpanKind(trace.SpanKindClient))
	commit, err := repository.Fetch(fetching, repository.Request{
		Address: address, Revision: revision, Known: r.commit, Credentials: credentials, LocalRoots: r.options.LocalRoots,
	})
	span.SetAttributes(attribute.String(commitAttribute, commit.ID))
	telemetry.End(span, err)
	if r.unreachable, r.head = err, commit.Head; commit.Tree == nil {
		return ctx.Err()
	}
	catalog, err := r.gate.Registry.Catalog(ctx)
	if err != nil {
		return err
	}
	rendering, err := source.Render(ctx, commit.Tree, r.app.Spec.Source)
	if errors.Is(err, source.ErrOutOfTime) {
		r.unreachable = err
		return ctx.Err()
	}
	r.commit, r.sourceType, r.items, r.unreadable = commit.ID, rendering.Type, nil, err
	if err == nil {
		r.items, r.unreadable = itemsOf(rendering, catalog)
	}
	return nil
}
