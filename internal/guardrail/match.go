package guardrail

import (
	"cmp"
	"context"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
)

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// question is a write, with the namespace that it is judged in.
type question struct {
	Write
	// namespace is nil for a cluster-scoped object that belongs to no claim.
	namespace *corev1.Namespace
}

// newQuestion judges what a claim made in the claim's namespace, though it has none of its own.
func (s Set) newQuestion(ctx context.Context, write Write) (question, error) {
	o := cmp.Or(write.After, write.Before)
	name, declared := cmp.Or(o.GetNamespace(), o.GetLabels()[object.ClaimNamespaceLabel]), &corev1.Namespace{}
	switch {
	case write.Kind.GroupKind() == namespaceKind:
		name, declared.Labels = o.GetName(), o.GetLabels()
	case name == "":
		return question{Write: write}, nil
	default:
		found, err := s.Find(ctx, namespaceKind, "", name)
		if err != nil {
			return question{}, err
		}
		for _, stored := range found {
			declared.Labels, declared.Annotations = stored.GetLabels(), stored.GetAnnotations()
		}
	}
	declared.Name, declared.Labels = name, labels.Merge(declared.Labels, labels.Set{corev1.LabelMetadataName: name})
	return question{Write: write, namespace: declared}, nil
}

// match returns the version in which the rules want to see the object, if they apply to it.
func (q question) match(resources registration.MatchResources) (version string, applies bool) {
	selected := func(o *object.Object) bool { return o != nil && selects(resources.ObjectSelector, o.GetLabels()) }
	if !selected(q.After) && !selected(q.Before) || q.namespace != nil && !selects(resources.NamespaceSelector, q.namespace.Labels) {
		return "", false
	}
	if _, excluded := q.firstVersionIn(resources.ExcludeResourceRules); excluded {
		return "", false
	}
	return q.firstVersionIn(resources.ResourceRules)
}

func (q question) firstVersionIn(named []registration.NamedRuleWithOperations) (string, bool) {
	for _, version := range q.Kind.Versions {
		attributes := q.attributes(version)
		if slices.ContainsFunc(named, func(rule registration.NamedRuleWithOperations) bool {
			matcher := rules.Matcher{Rule: rule.RuleWithOperations, Attr: attributes}
			return matcher.Matches() && (len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, attributes.GetName()))
		}) {
			return version, true
		}
	}
	return "", false
}

// selects takes a selector that cannot be read to select everything, so that nothing slips past.
func selects(written *metav1.LabelSelector, of map[string]string) bool {
	selector, err := metav1.LabelSelectorAsSelector(written)
	return written == nil || err != nil || selector.Matches(labels.Set(of))
}

func (q question) attributes(version string) admission.Attributes {
	o, operation := cmp.Or(q.After, q.Before), admission.Update
	if q.Before == nil {
		operation = admission.Create
	} else if q.After == nil {
		operation = admission.Delete
	}
	kind := q.Kind.GroupKind().WithVersion(version)
	return admission.NewAttributesRecord(nil, nil, kind, o.GetNamespace(), o.GetName(), kind.GroupVersion().WithResource(q.Kind.Plural), "", operation, nil, q.DryRun, q.User)
}

// review is a question in one version of its kind. It is not safe for concurrent use.
type review struct {
	*admission.VersionedAttributes
	request   *admissionv1.AdmissionRequest
	namespace *corev1.Namespace
}

func (q question) in(version string) review {
	converted := func(o *object.Object) runtime.Object {
		if o == nil {
			return nil
		}
		o = o.DeepCopy()
		model.Convert(q.Kind, o, version)
		return o
	}
	attributes := q.attributes(version)
	return review{
		VersionedAttributes: &admission.VersionedAttributes{
			Attributes: attributes, VersionedKind: attributes.GetKind(),
			VersionedObject: admission.NewLazyObject(converted(q.After)), VersionedOldObject: admission.NewLazyObject(converted(q.Before)),
		},
		request:   plugincel.CreateAdmissionRequest(attributes, metav1.GroupVersionResource(attributes.GetResource()), metav1.GroupVersionKind(attributes.GetKind())),
		namespace: q.namespace,
	}
}
