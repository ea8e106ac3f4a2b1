package kubernetes

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
)

const keptRevisions = 10

// Helm would otherwise name its field manager after this program's file.
var nameHelmManager = sync.OnceFunc(func() { kube.ManagedFieldsManager = helmManager })

// helmAccess gives Helm one cluster and namespace, and nothing of the server's own kubeconfig.
type helmAccess struct {
	config    *rest.Config
	namespace string
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.RESTMapper
}

func (a helmAccess) ToRESTConfig() (*rest.Config, error)    { return rest.CopyConfig(a.config), nil }
func (a helmAccess) ToRESTMapper() (meta.RESTMapper, error) { return a.mapper, nil }

func (a helmAccess) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return a.discovery, nil
}

func (a helmAccess) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(*api.NewConfig(), &clientcmd.ConfigOverrides{Context: api.Context{Namespace: a.namespace}})
}

func (c *cluster) helm(ctx context.Context, namespace string) (*action.Configuration, error) {
	nameHelmManager()
	access := helmAccess{config: c.accessThrough(c.wire.during(ctx)), namespace: namespace}
	live, err := discovery.NewDiscoveryClientForConfig(access.config)
	if err != nil {
		return nil, err
	}
	access.discovery = memory.NewMemCacheClient(live)
	access.mapper = restmapper.NewDeferredDiscoveryRESTMapper(access.discovery)
	// Helm's log quotes errors, and so values.
	helm := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	return helm, helm.Init(access, namespace, "secret")
}

func (c *cluster) jobName(of releaseName) string {
	return c.account + " " + of.namespace + "/" + of.name
}

// helmJob is what each of Helm's operations is given.
type helmJob struct {
	*action.Configuration
	ctx, waits context.Context
	strategy   kube.WaitStrategy
	options    []kube.WaitOption
}

func (c *cluster) inBackground(ctx context.Context, r releaseRequest, hide secrets, work func(helmJob) error) error {
	of, strategy := nameOfRelease(r.ID), kube.HookOnlyStrategy
	if r.Want.Wait {
		strategy = kube.StatusWatcherStrategy
	}
	if c.jobs.running(c.jobName(of)) {
		return &executors.Error{Class: executors.Busy, Message: "an earlier operation on the release is still running"}
	}
	c.jobs.start(ctx, c.jobName(of), func(ctx, waits context.Context) error {
		helm, err := c.helm(ctx, of.namespace)
		if err == nil {
			err = work(helmJob{helm, ctx, waits, strategy, []kube.WaitOption{kube.WithWaitContext(waits)}})
		}
		if err == nil {
			return nil
		}
		// Helm's account says more than the cause inside it. It is tried again at the pace of a refusal,
		// since each try may run hooks.
		return hide.hideIn(refusedf("%v", err))
	})
	r.Await(c.jobName(of))
	return nil
}

func installRelease(ctx context.Context, c *cluster, r releaseRequest) (string, error) {
	wanted, err := deploymentOf(r)
	if err != nil {
		return "", err
	}
	of := nameOfRelease(r.ID)
	chart, err := c.fetchChart(ctx, r, r.Want.Chart.Version)
	if err == nil && !r.Want.SkipCreateNamespace {
		err = c.ensureNamespace(ctx, of.namespace)
	}
	if err != nil {
		return "", err
	}
	return r.ID, c.inBackground(ctx, r, wanted.secrets, func(job helmJob) error {
		install := action.NewInstall(job.Configuration)
		install.ReleaseName, install.Namespace, install.Labels, install.SkipCRDs = of.name, of.namespace, wanted.labels(r, chart.Metadata), r.Want.SkipCRDs
		// The cluster checks each object as it is applied, which saves fetching its whole schema.
		install.WaitStrategy, install.WaitOptions, install.DisableOpenAPIValidation = job.strategy, job.options, true
		install.Timeout, _ = r.Want.timeout()
		if len(wanted.patches) > 0 {
			install.PostRenderer = wanted.patches
		}
		if last, err := job.Releases.Last(of.name); err == nil {
			install.Replace = last.(*release.Release).Info.Status == common.StatusUninstalled
		}
		_, err := install.RunWithContext(job.ctx, chart, wanted.values)
		return err
	})
}

// ensureNamespace, unlike Helm's, needs no right over namespaces where it exists already.
func (c *cluster) ensureNamespace(ctx context.Context, name string) error {
	_, live, err := c.get(ctx, address{GroupKind: schema.GroupKind{Kind: "Namespace"}, name: name}, coreVersion.Version)
	if live == nil && err == nil {
		namespace := &object.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}}
		_, err = c.apply(ctx, namespace, c.config.Agent, false)
	} else if err != nil && executors.AsError(err).Code == "Forbidden" {
		return nil
	}
	return err
}

func upgradeRelease(ctx context.Context, c *cluster, r releaseRequest, wanted *deployment, latest *release.Release) error {
	if err := c.checkRetries(ctx, r, wanted); err != nil {
		return err
	}
	version := r.Want.Chart.Version
	if r.Want.Chart.choosesVersion() && r.Want.Chart.admits(latest.Chart.Metadata) {
		// A change of values is no reason to move to a newer chart.
		version = latest.Chart.Metadata.Version
	}
	chart, err := c.fetchChart(ctx, r, version)
	if err != nil {
		return err
	}
	return c.inBackground(ctx, r, wanted.secrets, func(job helmJob) error {
		if status := latest.Info.Status; status.IsPending() || status == common.StatusUninstalling {
			latest.SetStatus(common.StatusFailed, "Interrupted")
			if err := job.Releases.Update(latest); err != nil {
				return err
			}
		}
		upgrade := action.NewUpgrade(job.Configuration)
		upgrade.Namespace, upgrade.Labels, upgrade.MaxHistory = latest.Namespace, wanted.labels(r, chart.Metadata), keptRevisions+2*r.Want.RollbackLimit
		upgrade.ResetValues, upgrade.ServerSideApply, upgrade.ForceConflicts = true, "true", true
		upgrade.WaitStrategy, upgrade.WaitOptions, upgrade.DisableOpenAPIValidation = job.strategy, job.options, true
		upgrade.Timeout, _ = r.Want.timeout()
		if len(wanted.patches) > 0 {
			upgrade.PostRenderer = wanted.patches
		}
		_, err := upgrade.RunWithContext(job.ctx, latest.Name, chart, wanted.values)
		if err == nil || r.Want.RollbackLimit == 0 || job.waits.Err() != nil {
			return err
		}
		return rollBack(job, upgrade, latest.Name, err)
	})
}

// rollBack returns the upgrade's failure, with what was done about it.
func rollBack(job helmJob, upgrade *action.Upgrade, name string, failure error) error {
	last, lastErr := job.Releases.Last(name)
	good, goodErr := job.Releases.Deployed(name)
	if lastErr != nil || goodErr != nil || last.(*release.Release).Info.Status != common.StatusFailed {
		// It changed nothing, or there is nothing to go back to.
		return failure
	}
	rollback := action.NewRollback(job.Configuration)
	rollback.Version, rollback.MaxHistory, rollback.Timeout = good.(*release.Release).Version, upgrade.MaxHistory, upgrade.Timeout
	rollback.WaitStrategy, rollback.WaitOptions, rollback.ServerSideApply, rollback.ForceConflicts = job.strategy, job.options, "true", true
	if err := rollback.Run(name); err != nil {
		return fmt.Errorf("%w; the rollback to revision %d failed too: %w", failure, rollback.Version, err)
	}
	return fmt.Errorf("rolled back to revision %d: %w", rollback.Version, failure)
}

// checkRetries counts in the release's own history, so that a restart does not begin the count again.
func (c *cluster) checkRetries(ctx context.Context, r releaseRequest, wanted *deployment) error {
	if r.Want.RollbackLimit == 0 {
		return nil
	}
	of := nameOfRelease(r.ID)
	helm, err := c.helm(ctx, of.namespace)
	if err != nil {
		return err
	}
	stored, err := helm.Releases.History(of.name)
	if err != nil {
		return err
	}
	var history []*release.Release
	for _, one := range stored {
		history = append(history, one.(*release.Release))
	}
	if failed := failuresOf(history, wanted.attempt(r)); len(failed) > r.Want.RollbackLimit {
		return invalidf("it has failed %d times with this chart and these values, which is more than spec.rollbackLimit allows; change them, or raise the limit: %s",
			len(failed), failed[0].Info.Description)
	}
	return nil
}

// failuresOf returns the latest run of failed revisions of one attempt, newest first.
func failuresOf(history []*release.Release, attempt string) (failed []*release.Release) {
	for _, one := range slices.SortedFunc(slices.Values(history), func(a, b *release.Release) int { return b.Version - a.Version }) {
		switch {
		case one.Info.RollbackRevision > 0:
		case one.Info.Status == common.StatusFailed && one.Labels[attemptLabel] == attempt:
			failed = append(failed, one)
		default:
			return failed
		}
	}
	return failed
}

func uninstallRelease(ctx context.Context, c *cluster, r releaseRequest, _ releaseFields) error {
	latest, err := c.latestRevision(ctx, nameOfRelease(r.ID), newSurvey())
	if latest == nil {
		return err
	}
	// A deletion is given no Secrets, so every value is taken for one.
	return c.inBackground(ctx, r, secrets{}.with(latest.Config), func(job helmJob) error {
		uninstall := action.NewUninstall(job.Configuration)
		uninstall.WaitStrategy, uninstall.WaitOptions, uninstall.DeletionPropagation = job.strategy, job.options, "background"
		uninstall.Timeout, _ = r.Want.timeout()
		_, err := uninstall.Run(latest.Name)
		return err
	})
}
