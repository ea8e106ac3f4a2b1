package kubernetes

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/mask"
	"github.com/kedge/kedge/internal/object"
)

const (
	// helmManager is the helm command's too, so that either can take out a field that the other set.
	helmManager = "helm"

	releaseNameAnnotation      = "meta.helm.sh/release-name"
	releaseNamespaceAnnotation = "meta.helm.sh/release-namespace"

	membersField = "objects"
)

// member is one of a release's objects, as Helm applied it and as it is. It may be missing.
type member struct {
	label          string
	declared, live *object.Object
}

// objectsIn reads what Helm has rendered. Its error quotes none of that.
func objectsIn(rendered string) (objects []*object.Object, err error) {
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(rendered + "\n"))); ; {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		var fields document
		if err != nil || yaml.Unmarshal(text, &fields) != nil {
			return nil, refusedf("the release's manifest is not valid YAML")
		}
		switch o := (&object.Object{Object: fields}); {
		case o.IsList():
			_ = o.EachListItem(func(item runtime.Object) error {
				objects = append(objects, item.(*object.Object))
				return nil
			})
		case o.GetKind() != "":
			objects = append(objects, o)
		}
	}
}

func releaseOf(o *object.Object) releaseName {
	return releaseName{object.Annotation(o, releaseNamespaceAnnotation), object.Annotation(o, releaseNameAnnotation)}
}

func (c *cluster) membersOf(ctx context.Context, of *release.Release, found *survey) (members []member, err error) {
	objects, err := objectsIn(of.Manifest)
	if err != nil {
		return nil, err
	}
	for _, declared := range objects {
		if declared.GetName() == "" {
			continue
		}
		declared.SetNamespace(cmp.Or(declared.GetNamespace(), of.Namespace))
		object.Set(declared, "Helm", "metadata", "labels", "app.kubernetes.io/managed-by")
		object.Set(declared, of.Name, "metadata", "annotations", releaseNameAnnotation)
		object.Set(declared, of.Namespace, "metadata", "annotations", releaseNamespaceAnnotation)
		at := addressOf(declared)
		live, err := found.visit(ctx, c, at, declared.GroupVersionKind().Version, false)
		switch {
		case err != nil:
			return nil, err
		case live == nil && (at.GroupKind.String() == "Job.batch" || at.GroupKind.String() == "Pod"):
			// It may have finished and been cleared away, and must not be run again.
			continue
		case live != nil && releaseOf(live).name != "" && releaseOf(live) != releaseOf(declared):
			continue
		case live != nil && releaseOf(live).name == "" && !writtenByHelm(live):
			// A repair would mark it as the release's, and an uninstall would then delete it.
			found.unready = cmp.Or(found.unready, fmt.Sprintf("lacking its %s, since someone else has made one of that name; delete that, and the release's is put back", at))
			continue
		case at.namespace == of.Namespace:
			at.namespace = ""
		}
		members = append(members, member{at.String(), declared, live})
	}
	return members, nil
}

func writtenByHelm(o *object.Object) bool {
	return slices.ContainsFunc(sight(o).shares, func(s share) bool { return s.manager == helmManager })
}

func (m member) stamp() string {
	if m.live == nil {
		return "missing"
	}
	return stampOf(m.live)
}

func stampsOf(members []member) map[string]any {
	stamps := map[string]any{}
	for _, m := range members {
		stamps[m.label] = m.stamp()
	}
	return stamps
}

func (m member) field(path fieldpath.Path) string { return dotted(membersField+"."+m.label, path) }

// differences are all drift, since an edit changes the release first. A chart may put a secret value
// in any text, so with hideTexts none is shown.
func (m member) differences(ctx context.Context, c *cluster, last *releaseFields, hideTexts bool) (all []executors.Difference, err error) {
	moved := last != nil && last.Objects[m.label] != nil && last.Objects[m.label] != m.stamp()
	if m.live == nil {
		return []executors.Difference{{Field: m.field(nil), Declared: "present", Actual: "missing", Moved: moved}}, nil
	}
	if object.Deleting(m.live) {
		return nil, nil
	}
	predicted, _, err := c.predict(ctx, m.declared, m.live, helmManager)
	if err != nil {
		return nil, hiddenIn(m.declared).secretsOf(m.declared).hideIn(err)
	}
	shown := func(o *object.Object, path fieldpath.Path) any {
		switch value := hiddenIn(o).value(o, path); value.(type) {
		case string, []any, map[string]any:
			if hideTexts {
				return mask.Hidden
			}
			return value
		default:
			return value
		}
	}
	for _, path := range differing(predicted, m.live) {
		all = append(all, executors.Difference{Field: m.field(path), Declared: shown(predicted, path), Actual: shown(m.live, path), Moved: moved})
	}
	return all, nil
}

// repair puts the named fields back as the revision has them. It makes no new revision, and runs no hook.
func (c *cluster) repair(ctx context.Context, of *release.Release, fields []string) error {
	members, err := c.membersOf(ctx, of, newSurvey())
	for _, m := range members {
		if slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(field+".", m.field(nil)+".") }) {
			// One that cannot be repaired must not hold up the rest.
			err = cmp.Or(err, hiddenIn(m.declared).secretsOf(m.declared).hideIn(m.repair(ctx, c, fields)))
		}
	}
	return err
}

func (m member) repair(ctx context.Context, c *cluster, fields []string) error {
	manifest := declarable(m.declared)
	if m.live == nil {
		_, err := c.create(ctx, manifest, helmManager)
		return err
	}
	return c.change(ctx, manifest, m.live, helmManager, m.field(nil), fields)
}
