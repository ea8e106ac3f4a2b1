// Package doctor gathers the facts that `kedge doctor` judges.
package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/internal/checkup"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
	"github.com/kedge/kedge/services/internal/platform"
)

const (
	// answerTimeout is how long the executors get to try all the ProviderConfigs.
	answerTimeout = 40 * time.Second
	lookEvery     = 50 * time.Millisecond
)

// Handler serves checkup.Path.
type Handler struct {
	role *platform.Role
	gate *gate.Gate
}

// New returns the handler.
func New(role *platform.Role, entrance *gate.Gate) *Handler { return &Handler{role, entrance} }

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	facts, err := h.gather(r.Context())
	if err != nil {
		http.Error(w, "cannot read the store: "+err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(facts) // it fails only if the caller has gone
}

func (h *Handler) gather(ctx context.Context) (facts checkup.Facts, err error) {
	catalog, err := h.gate.FreshCatalog(ctx)
	if err != nil {
		return facts, err
	}
	configs, clouds := h.configs(catalog), []string{}
	if facts.Feeds, err = Feeds(ctx, h.role); err != nil {
		return facts, err
	}
	for _, one := range configs {
		clouds = append(clouds, one.cloud)
	}
	for _, feed := range facts.Feeds {
		clouds = append(clouds, feed.Cloud)
	}
	if facts.Services, err = h.services(ctx, slices.Compact(slices.Sorted(slices.Values(clouds)))); err != nil {
		return facts, err
	}
	if facts.Configs, err = h.try(ctx, configs, facts); err != nil {
		return facts, err
	}
	if facts.Marks, err = h.role.AllMarks(ctx); err != nil {
		return facts, err
	}
	facts.Bus, err = h.role.Bus(ctx)
	return facts, err
}

// services counts the replicas of the roles that the clouds in use need.
func (h *Handler) services(ctx context.Context, clouds []string) ([]checkup.Service, error) {
	services := []checkup.Service{{Role: "composer"}}
	for _, cloud := range clouds {
		services = append(services, checkup.Service{Role: "executor", Cloud: cloud}, checkup.Service{Role: "watcher", Cloud: cloud})
	}
	all, err := h.role.AllVitals(ctx)
	for i, service := range services {
		for _, vitals := range all {
			if !vitals.Replica.Silent && vitals.Replica.Role == strings.TrimSuffix(service.Role+"-"+service.Cloud, "-") {
				services[i].Replicas++
			}
		}
	}
	return services, err
}

// Feeds describes every AuditFeed.
func Feeds(ctx context.Context, role *platform.Role) ([]checkup.Feed, error) {
	feeds := []checkup.Feed{}
	for _, entry := range role.Index.OfKind(admission.AuditFeedKind, nil) {
		record, err := role.Objects.Get(ctx, entry.Key)
		if err != nil {
			return nil, err
		}
		if record.Object == nil {
			continue
		}
		setAside, err := store.LoadState[[]drift.SetAside](record)
		if err != nil {
			return nil, err
		}
		feeds = append(feeds, checkup.Feed{
			Name: entry.Key.Name, Cloud: cloudOf(record.Object), SetAside: len(setAside),
			Ready: object.FindCondition(record.Object, object.Ready), Healthy: object.FindCondition(record.Object, drift.Healthy),
		})
	}
	slices.SortFunc(feeds, func(a, b checkup.Feed) int { return cmp.Compare(a.Name, b.Name) })
	return feeds, nil
}

func cloudOf(feed *object.Object) string {
	for queue, cloud := range map[string]string{"sqs": "aws", "pubsub": "gcp", "serviceBus": "azure"} {
		if object.Value(feed, "spec", queue) != nil {
			return cloud
		}
	}
	return ""
}
