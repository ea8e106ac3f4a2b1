package kubernetes

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
)

const (
	defaultWait, longestWait = 5 * time.Minute, time.Hour
	maxRollbacks             = 20
)

type releaseFields struct {
	Chart               chartSource `json:"chart,omitzero" kedge:"required,option"`
	Namespace           string      `json:"namespace,omitzero" kedge:"option"`
	SkipCreateNamespace bool        `json:"skipCreateNamespace,omitzero" kedge:"option"`
	Wait                bool        `json:"wait,omitzero" kedge:"option"`
	WaitTimeout         string      `json:"waitTimeout,omitzero" kedge:"option"`
	SkipCRDs            bool        `json:"skipCRDs,omitzero" kedge:"option"`
	SkipVerify          bool        `json:"insecureSkipTLSVerify,omitzero" kedge:"option"`
	PlainHTTP           bool        `json:"plainHTTP,omitzero" kedge:"option"`

	Values      any           `json:"values,omitzero" kedge:"option"`
	ValuesFrom  []valueSource `json:"valuesFrom,omitzero" kedge:"option"`
	Set         []setting     `json:"set,omitzero" kedge:"option"`
	PatchesFrom []valueSource `json:"patchesFrom,omitzero" kedge:"option"`

	RollbackLimit     int             `json:"rollbackLimit,omitzero" kedge:"option"`
	ConnectionDetails []releaseDetail `json:"connectionDetails,omitzero" kedge:"option"`
	policies

	State         string `json:"state,omitzero" kedge:"output"`
	Description   string `json:"releaseDescription,omitzero" kedge:"output"`
	Revision      int    `json:"revision,omitzero" kedge:"output"`
	Version       string `json:"version,omitzero" kedge:"output"`
	FirstDeployed string `json:"firstDeployed,omitzero" kedge:"output"`
	Status        string `json:"status,omitzero" kedge:"output"`
	// Objects has a stamp for each of the release's objects. Their drift is named under it.
	Objects map[string]any    `json:"objects,omitempty" kedge:"output"`
	Stamps  map[string]string `json:"stamps,omitempty" kedge:"output"`
	ownership
}

type releaseDetail struct {
	detail
	Foreign bool `json:"skipPartOfReleaseCheck,omitzero"`
}

type releaseRequest = executors.Resource[releaseFields]

func releaseKind(group string) executors.Kind {
	described := managedSchema(group, "Release", releaseResource, "v1beta1")
	described.Beside = []string{"rollbackLimit", "connectionDetails", "managementPolicies"}
	// A chart's templates run in the server.
	described.RunsCode = true
	kind := executors.Define(executors.Definition[*cluster, releaseFields]{
		Schema: described, Global: true, NameInID: true, Consistency: consistency, ListBatch: listBatch, SweepCost: "2 calls for each, and 1 for each of its objects",
		Calls: []string{
			"kubernetes:get", "kubernetes:watch", "kubernetes:dry-run", "kubernetes:create", "kubernetes:update", "kubernetes:patch", "kubernetes:delete", "charts:get",
		},
		ID: releaseID, Inputs: releaseFields.inputs, Overwrites: releaseFields.harmless,
		Read: readRelease, List: readingEach(readRelease),
		Create: installRelease, Update: updateRelease, Delete: uninstallRelease, Tag: markedOnWrite[releaseFields],
		Poll: func(_ context.Context, c *cluster, job string) (bool, error) { return c.jobs.outcome(job) },
	})
	kind.Schema.Field("namespace").Required = group == releaseGroup
	return kind
}

func releaseID(r releaseRequest) string { return cmp.Or(r.Want.Namespace, r.Namespace) + "/" + r.Name }

// releaseName is where a release is, as its id gives it.
type releaseName struct{ namespace, name string }

func nameOfRelease(id string) releaseName {
	namespace, name, _ := strings.Cut(id, "/")
	return releaseName{namespace, name}
}

func (f releaseFields) timeout() (time.Duration, error) {
	if f.WaitTimeout == "" {
		return defaultWait, nil
	}
	timeout, err := time.ParseDuration(f.WaitTimeout)
	if err != nil || timeout <= 0 || timeout > longestWait {
		return defaultWait, invalidf("spec.forProvider.waitTimeout must be a duration of at most 1h, such as 10m")
	}
	return timeout, nil
}

func (f releaseFields) check() error {
	if f.RollbackLimit < 0 || f.RollbackLimit > maxRollbacks {
		return invalidf("spec.rollbackLimit must be from 0 to %d", maxRollbacks)
	}
	_, err := f.timeout()
	return cmp.Or(err, f.Chart.check())
}

func readRelease(ctx context.Context, c *cluster, r releaseRequest) (*executors.Observation[releaseFields], error) {
	var wanted *deployment
	if r.Inputs != nil {
		var err error
		if wanted, err = deploymentOf(r); err != nil {
			return nil, err
		}
	}
	found := newSurvey()
	latest, err := c.latestRevision(ctx, nameOfRelease(r.ID), found)
	if latest == nil || latest.Info.Status == common.StatusUninstalled {
		return nil, err
	}
	o := &executors.Observation[releaseFields]{ID: r.ID, ExternalName: latest.Name, State: latest.state(r), Compared: &executors.Comparison{}}
	var members []member
	switch status := latest.Info.Status; {
	case status == common.StatusDeployed:
		if members, err = c.membersOf(ctx, latest.Release, found); err != nil {
			return nil, err
		}
	case latest.busy:
		o.Phase, o.Detail = executors.Modifying, status.String()
	default:
		found.unready = status.String()
	}
	for _, d := range r.Want.ConnectionDetails {
		if err := found.take(ctx, c, d.detail, latest.Namespace, d.checker(nameOfRelease(r.ID))); err != nil {
			return nil, err
		}
	}
	o.Aliases, o.Connection = found.aliases, found.connection
	o.State.Objects, o.State.Stamps, o.State.Status = stampsOf(members), found.stamps, found.unready
	if found.unready != "" && !latest.busy {
		o.Phase = executors.Unavailable
	}
	if wanted == nil || latest.busy {
		return o, nil
	}
	o.Compared.Differences = wanted.differences(r, latest)
	// A revision that is not the spec's may have come from Secrets that the spec no longer names.
	hideTexts := len(wanted.secrets) > 0 || len(o.Compared.Differences) > 0
	wanted.hideFormer(latest.Release)
	for _, m := range members {
		drifted, err := m.differences(ctx, c, r.Last, hideTexts)
		if err != nil {
			return nil, wanted.secrets.hideIn(err)
		}
		o.Compared.Differences = append(o.Compared.Differences, drifted...)
	}
	return o, nil
}

func (d releaseDetail) checker(of releaseName) func(*object.Object) string {
	return func(o *object.Object) string {
		if d.Foreign || releaseOf(o) == of {
			return ""
		}
		return "is no part of the release; set skipPartOfReleaseCheck to use it"
	}
}

func updateRelease(ctx context.Context, c *cluster, r releaseRequest, _ releaseFields, changed []string) error {
	wanted, err := deploymentOf(r)
	if err != nil {
		return err
	}
	latest, err := c.latestRevision(ctx, nameOfRelease(r.ID), newSurvey())
	switch {
	case err != nil:
		return err
	case latest == nil || latest.busy:
		return &executors.Error{Class: executors.Busy, Message: "someone else is changing the release"}
	}
	wanted.hideFormer(latest.Release)
	if slices.Equal(changed, []string{membersField}) {
		return wanted.secrets.hideIn(c.repair(ctx, latest.Release, r.Differing))
	}
	return wanted.secrets.hideIn(upgradeRelease(ctx, c, r, wanted, latest.Release))
}
