package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/internal/checkup"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sleep"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/platform"
)

// config is a ProviderConfig as it was before the executors were asked.
type config struct {
	store.Entry
	cloud string
}

func (h *Handler) configs(catalog *model.Catalog) (configs []config) {
	for _, kind := range catalog.Kinds() {
		if kind.Class == schemas.ProviderConfig {
			for _, entry := range h.role.Index.OfKind(kind.GroupKind(), nil) {
				configs = append(configs, config{entry, kind.Cloud})
			}
		}
	}
	slices.SortFunc(configs, func(a, b config) int { return cmp.Or(cmp.Compare(a.cloud, b.cloud), cmp.Compare(a.name(), b.name())) })
	return configs
}

// name has the group, since each cloud has several kinds called ProviderConfig.
func (c config) name() string {
	return c.Key.GroupKind().String() + " " + strings.TrimPrefix(c.Key.Namespace+"/"+c.Key.Name, "/")
}

// try has the executors connect with each ProviderConfig, since only they have the identities.
// An executor answers by writing the object.
func (h *Handler) try(ctx context.Context, configs []config, facts checkup.Facts) (tried []checkup.Config, err error) {
	var awaited []config
	for i := range configs {
		if configs[i].Revision = h.role.Index.Get(configs[i].Key).Revision; facts.Running("executor", configs[i].cloud) {
			if err := h.role.SendHint(ctx, configs[i].cloud, platform.Hint{Key: configs[i].Key}); err != nil {
				return nil, err
			}
			awaited = append(awaited, configs[i])
		}
	}
	answered := func(c config) bool { return h.role.Index.Get(c.Key).Revision > c.Revision }
	for began := time.Now(); len(awaited) > 0 && time.Since(began) < answerTimeout; awaited = slices.DeleteFunc(awaited, answered) {
		if sleep.For(ctx, lookEvery) != nil {
			return nil, context.Cause(ctx)
		}
	}
	for _, c := range configs {
		record, err := h.role.Objects.Get(ctx, c.Key)
		if err != nil {
			return nil, err
		}
		if o := record.Object; o != nil {
			tried = append(tried, checkup.Config{
				Name: c.name(), Cloud: c.cloud, Tried: answered(c), Account: object.String(o, "status", "account"), Ready: object.FindCondition(o, object.Ready),
			})
		}
	}
	return tried, nil
}
