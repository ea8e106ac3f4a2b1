package autoready

import (
	"time"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/object"
)

// kubernetesFields are the fields of Kubernetes' own kinds that tell their health.
type kubernetesFields struct {
	Metadata struct {
		Generation int64 `json:"generation"`
	} `json:"metadata"`
	Spec struct {
		Type     string `json:"type"`
		Replicas *int64 `json:"replicas"`
		Suspend  bool   `json:"suspend"`
	} `json:"spec"`
	Status struct {
		Phase              string `json:"phase"`
		ObservedGeneration int64  `json:"observedGeneration"`
		LoadBalancer       struct {
			Ingress []any `json:"ingress"`
		} `json:"loadBalancer"`

		AvailableReplicas int64  `json:"availableReplicas"`
		CurrentReplicas   int64  `json:"currentReplicas"`
		ReadyReplicas     int64  `json:"readyReplicas"`
		UpdatedReplicas   int64  `json:"updatedReplicas"`
		CurrentRevision   string `json:"currentRevision"`
		UpdateRevision    string `json:"updateRevision"`

		DesiredNumberScheduled *int64 `json:"desiredNumberScheduled"`
		UpdatedNumberScheduled int64  `json:"updatedNumberScheduled"`
		NumberAvailable        int64  `json:"numberAvailable"`
		NumberReady            int64  `json:"numberReady"`

		// Active is a list for a CronJob, and a count for a Job.
		Active             any       `json:"active"`
		LastScheduleTime   time.Time `json:"lastScheduleTime"`
		LastSuccessfulTime time.Time `json:"lastSuccessfulTime"`
	} `json:"status"`
}

type resource struct {
	pipeline.Observed
	kubernetesFields
}

// healthRules are for the kinds that have no Ready condition, by apiVersion and kind.
var healthRules = map[[2]string]func(*resource) bool{
	{"v1", "ConfigMap"}:             exists,
	{"v1", "Namespace"}:             exists,
	{"v1", "Secret"}:                exists,
	{"v1", "ServiceAccount"}:        exists,
	{"v1", "PersistentVolumeClaim"}: func(r *resource) bool { return r.Status.Phase == "Bound" },
	{"v1", "Pod"}:                   func(r *resource) bool { return r.Status.Phase == "Succeeded" },
	{"v1", "Service"}:               func(r *resource) bool { return r.Spec.Type != "LoadBalancer" || hasAddress(r) },

	{"apps/v1", "DaemonSet"}:   daemonSetIsHealthy,
	{"apps/v1", "Deployment"}:  deploymentIsHealthy,
	{"apps/v1", "ReplicaSet"}:  replicaSetIsHealthy,
	{"apps/v1", "StatefulSet"}: statefulSetIsHealthy,

	{"autoscaling/v2", "HorizontalPodAutoscaler"}: func(r *resource) bool { return r.is("ScalingActive") || r.is("ScalingLimited") },
	{"batch/v1", "CronJob"}:                       cronJobIsHealthy,
	{"batch/v1", "Job"}:                           func(r *resource) bool { return r.is("Complete") && !r.is("Failed") },
	{"networking.k8s.io/v1", "Ingress"}:           hasAddress,

	{"rbac.authorization.k8s.io/v1", "Role"}:        exists,
	{"rbac.authorization.k8s.io/v1", "RoleBinding"}: exists,
}

func isHealthy(observed pipeline.Observed) bool {
	if observed.Condition(object.Ready) == "True" {
		return true
	}
	o := &object.Object{Object: observed.Fields}
	rule := healthRules[[2]string{o.GetAPIVersion(), o.GetKind()}]
	if rule == nil {
		return false
	}
	fields, err := object.Decode[kubernetesFields](o)
	return err == nil && rule(&resource{observed, fields})
}

func (r *resource) is(condition string) bool { return r.Condition(condition) == "True" }

func (r *resource) replicas() int64 {
	if r.Spec.Replicas == nil {
		return 1
	}
	return *r.Spec.Replicas
}

func exists(*resource) bool { return true }

func hasAddress(r *resource) bool { return len(r.Status.LoadBalancer.Ingress) > 0 }

func daemonSetIsHealthy(r *resource) bool {
	s := r.Status
	wanted := s.DesiredNumberScheduled
	return wanted != nil && s.NumberReady == *wanted && s.NumberAvailable == *wanted && s.UpdatedNumberScheduled == *wanted
}

func deploymentIsHealthy(r *resource) bool {
	return r.is("Available") && r.Status.UpdatedReplicas == r.replicas() && r.Status.AvailableReplicas == r.replicas()
}

func replicaSetIsHealthy(r *resource) bool {
	return r.Status.ObservedGeneration >= r.Metadata.Generation && !r.is("ReplicaFailure") && r.Status.AvailableReplicas >= r.replicas()
}

func statefulSetIsHealthy(r *resource) bool {
	s := r.Status
	return s.CurrentRevision != "" && s.CurrentRevision == s.UpdateRevision && s.ReadyReplicas == r.replicas() && s.CurrentReplicas == r.replicas()
}

func cronJobIsHealthy(r *resource) bool {
	s := r.Status
	running, _ := s.Active.([]any)
	return r.Spec.Suspend || len(running) > 0 || !s.LastScheduleTime.IsZero() && !s.LastSuccessfulTime.Before(s.LastScheduleTime)
}
