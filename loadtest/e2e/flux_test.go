//go:build conformance

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

// The calls and options are those of a Kustomization that has prune and wait set.
func TestFluxTreatsKedgeAsARemoteCluster(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{ProvisionTime: 300 * time.Millisecond})
	log.SetLogger(logr.Discard())
	remote := must(client.New(s.restConfig(), client.Options{}))
	flux := ssa.NewResourceManager(remote, polling.NewStatusPoller(remote, remote.RESTMapper(), polling.Options{}),
		ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
	waiting := ssa.WaitOptions{Interval: 100 * time.Millisecond, Timeout: patience, FailFast: true}
	options := ssa.DefaultApplyOptions()
	options.WaitInterval = waiting.Interval
	options.Cleanup = ssa.ApplyCleanupOptions{
		Annotations:   []string{corev1.LastAppliedConfigAnnotation},
		FieldManagers: []ssa.FieldManager{{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate}},
	}
	read := func(manifests ...string) []*object.Object {
		objects := must(utils.ReadObjects(strings.NewReader(strings.Join(manifests, "\n---\n"))))
		if err := normalize.UnstructuredList(objects); err != nil {
			t.Fatal(err)
		}
		flux.SetOwnerLabels(objects, "estate", "flux-system")
		return objects
	}
	sync := func(manifests ...string) (actions []string) {
		t.Helper()
		changes, err := flux.ApplyAllStaged(bounded(t), read(manifests...), options)
		if err == nil {
			err = flux.WaitForSet(changes.ToObjMetadataSet(), waiting)
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, change := range changes.Entries {
			actions = append(actions, change.ObjMetadata.GroupKind.Kind+" "+change.Action.String())
		}
		return actions
	}
	claim := func(storageGB string) string {
		return strings.Replace(claimOf(storageGB), "metadata:", "metadata:\n  namespace: shop", 1)
	}
	const (
		name      = "database/shop/orders"
		namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}"
	)

	expect(t, "the platform", sync(example("definition"), example("composition")), "[CompositeResourceDefinition created Composition created]")
	expect(t, "first", sync(namespace, secret("token", "one"), claim("50")), "[Namespace created Secret created Database created]")
	expect(t, "ready once Flux says so", object.Holds(s.get(name), object.Ready), true)
	expect(t, "again", sync(namespace, secret("token", "one"), claim("50")), "[Namespace unchanged Secret unchanged Database unchanged]")
	expect(t, "the platform again", sync(example("definition"), example("composition")), "[CompositeResourceDefinition unchanged Composition unchanged]")

	change, live, merged, err := flux.Diff(bounded(t), read(claim("60"))[0], ssa.DefaultDiffOptions())
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "the diff", []any{change.Action, object.Value(live, "spec", "storageGB"), object.Value(merged, "spec", "storageGB")}, "[configured 50 60]")
	expect(t, "edited", sync(secret("token", "two"), claim("60")), "[Secret configured Database configured]")
	expect(t, "the secret", s.secret("default/token", "password"), "two")

	byHand := client.RawPatch(client.Merge.Type(), []byte(`{"metadata": {"labels": {"by": "hand"}}, "spec": {"writeConnectionSecretToRef": {"name": "other"}}}`))
	if err := remote.Patch(bounded(t), s.get(name), byHand, client.FieldOwner("kubectl-edit")); err != nil {
		t.Fatal(err)
	}
	expect(t, "after an edit by hand", sync(claim("60")), "[Database configured]")
	healed := s.get(name)
	expect(t, "healed", []string{healed.GetLabels()["by"], object.String(healed, "spec", "writeConnectionSecretToRef", "name")}, "[ orders-database]")

	pruned := read(claim("60"), secret("token", "two"))
	must(flux.DeleteAll(bounded(t), pruned, ssa.DeleteOptions{
		PropagationPolicy: metav1.DeletePropagationBackground, Inclusions: flux.GetOwnerLabels("estate", "flux-system"),
	}))
	if err := flux.WaitForTermination(pruned, waiting); err != nil {
		t.Fatal(err)
	}
	expect(t, "databases", c.databases(), "[]")
	c.wantCalls("rds:CreateDBInstance", 1)
}
