// Package packages installs Configurations, and says on Crossplane's other package objects what
// they do in kedge.
package packages

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"

	"github.com/kedge/kedge/internal/functions"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/intake/gate"
	"github.com/kedge/kedge/services/internal/platform"
)

const (
	workers = 8
	// workersPerKind keeps a slow registry from holding up the status of Functions, and the reverse.
	workersPerKind = 3

	firstRetry, lastRetry = 250 * time.Millisecond, time.Minute

	installed, healthy = "Installed", "Healthy"
)

var (
	configurationKind    = schema.GroupKind{Group: admission.ProviderKind.Group, Kind: "Configuration"}
	controllerConfigKind = schema.GroupKind{Group: admission.ProviderKind.Group, Kind: "ControllerConfig"}
	runtimeConfigKind    = schema.GroupKind{Group: admission.ProviderKind.Group, Kind: "DeploymentRuntimeConfig"}
	activationPolicyKind = schema.GroupKind{Group: admission.XRDKind.Group, Kind: "ManagedResourceActivationPolicy"}
)

// Service is one replica's share of the package objects.
type Service struct {
	gate      *gate.Gate
	functions *functions.Pool
	folder    string
	retries   workqueue.TypedRateLimiter[store.Key]
	reporters map[schema.GroupKind]reporter
	loop      *control.Loop
}

// reporter returns the conditions of an object that makes nothing.
type reporter func(ctx context.Context, pass *control.Pass, o *object.Object) ([]object.Condition, error)

// New returns a service that is already collecting work. The folder holds the .xpkg files that
// Configurations may name, and may be empty.
func New(role *platform.Role, pool *functions.Pool, folder string) *Service {
	s := &Service{
		gate: gate.New(role), functions: pool, folder: folder,
		retries: workqueue.NewTypedItemExponentialFailureRateLimiter[store.Key](firstRetry, lastRetry),
	}
	s.reporters = map[schema.GroupKind]reporter{
		admission.ProviderKind: reportProvider, admission.FunctionKind: s.reportFunction,
		controllerConfigKind: reportRuntimeConfig, runtimeConfigKind: reportRuntimeConfig, activationPolicyKind: s.activate,
	}
	s.loop = control.NewLoop(role, control.Config{
		Name: "package", Workers: workers, WorkersPerLane: workersPerKind, Reconcile: s.reconcile,
		Owns: func(entry store.Entry) bool {
			return entry.Key.GroupKind() == configurationKind || s.reporters[entry.Key.GroupKind()] != nil
		},
	})
	return s
}

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	s.loop.Run(ctx)
	return nil
}

func (s *Service) reconcile(ctx context.Context, pass *control.Pass) error {
	record, err := pass.Objects.Get(ctx, pass.Key)
	if err != nil {
		return err
	}
	if admission.TornDown(record) {
		s.retries.Forget(pass.Key)
		return nil
	}
	if pass.Key.GroupKind() == configurationKind {
		return s.reconcileConfiguration(ctx, pass, record)
	}
	conditions, err := s.reporters[pass.Key.GroupKind()](ctx, pass, record.Object)
	if err != nil {
		return err
	}
	object.SetConditions(record.Object, pass.Now(), conditions...)
	return pass.Objects.Put(ctx, record)
}

func (s *Service) retryLater(pass *control.Pass) { pass.WakeAfter(s.retries.When(pass.Key)) }

func holds(conditionType, reason, message string) object.Condition {
	condition := object.True(conditionType, reason)
	condition.Message = message
	return condition
}

func neither(reason, message string) []object.Condition {
	return []object.Condition{object.False(installed, reason, message), object.False(healthy, reason, message)}
}
