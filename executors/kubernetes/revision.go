package kubernetes

import (
	"context"
	"strconv"
	"time"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
)

// revision is Helm's latest record of a release.
type revision struct {
	*release.Release
	// ours says that this installation wrote it last.
	ours bool
	// busy says that someone is still at work on it. One that is pending and not busy was interrupted.
	busy bool
}

// latestRevision returns nil if there is none. Helm's own look-up fetches every revision, and takes
// one that it cannot decode for absent.
func (c *cluster) latestRevision(ctx context.Context, of releaseName, found *survey) (*revision, error) {
	if chartutil.ValidateReleaseName(of.name) != nil || of.namespace == "" {
		return nil, invalidf("%.80q cannot be a release's namespace and name; a name is a DNS name of at most 53 characters, and the annotation crossplane.io/external-name sets it", of.namespace+"/"+of.name)
	}
	p := place{address{object.SecretKind, of.namespace, ""}, coreVersion.WithResource("secrets")}
	records, err := c.metadata.Resource(p.resource).Namespace(of.namespace).List(ctx, metav1.ListOptions{LabelSelector: "owner=helm,name=" + of.name})
	if err != nil || len(records.Items) == 0 {
		return nil, classify(err)
	}
	number := func(record *metav1.PartialObjectMetadata) int {
		version, _ := strconv.Atoi(record.Labels["version"])
		return version
	}
	record := &records.Items[0]
	for i := range records.Items {
		if number(&records.Items[i]) > number(record) {
			record = &records.Items[i]
		}
	}
	p.name = record.Name
	found.aliases = append(found.aliases, c.follow(ctx, p, record, true))

	core, err := corev1.NewForConfig(c.accessThrough(c.wire.during(ctx)))
	if err != nil {
		return nil, err
	}
	stored, err := driver.NewSecrets(core.Secrets(of.namespace)).Get(record.Name)
	if err != nil {
		return nil, classify(err)
	}
	latest, _ := stored.(*release.Release)
	if latest == nil || latest.Info == nil || latest.Chart == nil || latest.Chart.Metadata == nil || latest.Name != of.name || latest.Namespace != of.namespace {
		return nil, refusedf("the Secret %s is not Helm's record of this release", record.Name)
	}
	underWay := latest.Info.Status.IsPending() || latest.Info.Status == common.StatusUninstalling
	ours := sight(record).latestWriter().manager == c.config.Agent
	return &revision{latest, ours, underWay && (!ours || c.jobs.running(c.jobName(of)))}, nil
}

func (v *revision) state(r releaseRequest) releaseFields {
	state := releaseFields{
		State: v.Info.Status.String(), Revision: v.Version, Version: v.Chart.Metadata.Version, FirstDeployed: v.Info.FirstDeployed.UTC().Format(time.RFC3339Nano),
	}
	// That of a failure quotes its error, which may quote a value.
	if v.Info.Status == common.StatusDeployed {
		state.Description = v.Info.Description
	}
	state.ownership = ownedBy(v.Labels[executors.OwnerTag], r.Want.ownership, r.Last != nil && r.Last.FirstDeployed != state.FirstDeployed)
	return state
}
