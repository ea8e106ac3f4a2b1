package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/object"
)

// renderExtras are the parts of render's output that must be asked for.
type renderExtras struct{ fullComposite, results, context bool }

const renderAPIVersion = "render.crossplane.io/v1beta1"

// renderTime is the time that crossplane render gives every condition, so that outputs can be compared.
var renderTime = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

// renderedDocuments returns what crossplane render prints. It changes the output's objects.
func renderedDocuments(in composer.Input, out composer.Output, extras renderExtras) []any {
	documents := []any{renderedComposite(in.Composite, out, extras.fullComposite).Object}
	for _, resource := range out.Resources {
		nameRendered(resource.Object, in.Composite, in.Observed[resource.Name].Object)
		markRendered(resource, in.Composite)
		documents = append(documents, resource.Object.Object)
	}
	if extras.results {
		for _, result := range out.Results {
			documents = append(documents, map[string]string{
				"apiVersion": renderAPIVersion, "kind": "Result",
				"step": result.Step, "severity": "SEVERITY_" + strings.ToUpper(string(result.Severity)), "message": result.Message,
			})
		}
	}
	if extras.context {
		if len(out.Context) == 0 {
			out.Context = nil
		}
		documents = append(documents, map[string]any{"apiVersion": renderAPIVersion, "kind": "Context", "fields": out.Context})
	}
	return documents
}

func renderedComposite(composite *object.Object, out composer.Output, full bool) *object.Object {
	shown := &object.Object{Object: map[string]any{"status": out.Status}}
	if out.Status == nil {
		delete(shown.Object, "status")
	}
	shown.SetGroupVersionKind(composite.GroupVersionKind())
	shown.SetName(composite.GetName())
	shown.SetNamespace(composite.GetNamespace())
	for _, section := range []string{"metadata", "spec"} {
		if value := composite.Object[section]; full && value != nil {
			shown.Object[section] = value
		}
	}
	conditions := []any{renderedCondition(renderedReadiness(out))}
	for _, c := range out.Conditions {
		conditions = append(conditions, renderedCondition(object.Condition{Type: c.Type, Status: c.Status, Reason: c.Reason, Message: c.Message}))
	}
	object.Set(shown, conditions, "status", "conditions")
	return shown
}

func renderedCondition(condition object.Condition) map[string]any {
	condition.LastTransitionTime = metav1.NewTime(renderTime)
	fields := object.Encode(condition)
	if condition.Message == "" {
		delete(fields, "message")
	}
	return fields
}

func renderedReadiness(out composer.Output) object.Condition {
	switch {
	case out.Ready:
		return object.True(object.Ready, object.ReasonAvailable)
	case out.ReadinessSet:
		return object.False(object.Ready, object.ReasonCreating, "")
	}
	// Crossplane does not know of the resources that wait their turn.
	unready := slices.DeleteFunc(slices.Clone(out.Unready), func(name string) bool { return out.Withheld[name] != "" })
	if len(unready) == 0 {
		unready = out.Unready
	}
	return object.False(object.Ready, object.ReasonCreating, "Unready resources: "+firstThree(unready))
}

func firstThree(names []string) string {
	switch {
	case len(names) > 3:
		return fmt.Sprintf("%s, and %d more", strings.Join(names[:3], ", "), len(names)-3)
	case len(names) == 3:
		return fmt.Sprintf("%s, %s, and %s", names[0], names[1], names[2])
	default:
		return strings.Join(names, ", ")
	}
}

// rootName is the name of the composite at the top of the tree that this one is in.
func rootName(composite *object.Object) string {
	return cmp.Or(object.String(composite, "metadata", "labels", object.CompositeLabel), composite.GetName())
}

// nameRendered lets a resource that exists keep its name, whatever the Composition says now.
func nameRendered(resource, composite, observed *object.Object) {
	if observed != nil {
		resource.SetName(observed.GetName())
		resource.SetGenerateName(observed.GetGenerateName())
		resource.SetNamespace(observed.GetNamespace())
	}
	if resource.GetName() == "" && resource.GetGenerateName() == "" {
		object.Set(resource, rootName(composite)+"-", "metadata", "generateName")
	}
	if namespace := composite.GetNamespace(); namespace != "" {
		resource.SetNamespace(namespace)
	}
}

func markRendered(resource composer.Desired, composite *object.Object) {
	o := resource.Object
	object.Set(o, resource.Name, "metadata", "annotations", object.ResourceNameAnnotation)
	object.Set(o, rootName(composite), "metadata", "labels", object.CompositeLabel)
	for _, label := range []string{object.ClaimNameLabel, object.ClaimNamespaceLabel} {
		if value := object.String(composite, "metadata", "labels", label); value != "" {
			object.Set(o, value, "metadata", "labels", label)
		}
	}
	o.SetOwnerReferences(append(o.GetOwnerReferences(), *metav1.NewControllerRef(composite, composite.GroupVersionKind())))
}

func printDocuments(w io.Writer, documents []any) error {
	for _, document := range documents {
		text, err := yaml.Marshal(document)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
}
