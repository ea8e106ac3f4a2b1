package gotemplate

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	"dario.cat/mergo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
)

const (
	nameAnnotation  = "gotemplating.fn.crossplane.io/composition-resource-name"
	readyAnnotation = "gotemplating.fn.crossplane.io/ready"
	metaAPIVersion  = "meta.gotemplating.fn.crossplane.io/v1alpha1"

	maxRequirements = 1000
	maxConditions   = 100
)

// yield is what one attempt's output asks for.
type yield struct {
	resources  map[string]*pipeline.Resource
	status     dict
	readiness  pipeline.Readiness
	connection map[string][]byte
	conditions []pipeline.Condition
	wanted     map[string]pipeline.Selector
}

// readOutput changes only the state's context.
func readOutput(ctx context.Context, output string, state *pipeline.State) (*yield, error) {
	documents, err := splitDocuments(output)
	if err != nil {
		return nil, err
	}
	y := &yield{
		resources: map[string]*pipeline.Resource{}, readiness: state.Readiness, conditions: slices.Clone(state.Conditions),
		connection: map[string][]byte{}, wanted: map[string]pipeline.Selector{},
	}
	y.status, _ = pipeline.AsStored(state.DesiredComposite["status"]).(dict)
	size := 0
	for _, d := range documents {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		values, err := d.values(&size)
		for i := 0; i < len(values) && err == nil; i++ {
			err = y.add(values[i], state)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.describe(), err)
		}
	}
	return y, nil
}

func (y *yield) applyTo(state *pipeline.State) {
	maps.Copy(state.Desired, y.resources)
	maps.Copy(state.Connection, y.connection)
	state.Readiness, state.Conditions = y.readiness, y.conditions
	if y.status != nil {
		state.DesiredComposite["status"] = y.status
	}
}

var readinessOf = map[any]pipeline.Readiness{
	"True": pipeline.Ready, "False": pipeline.NotReady, "Unspecified": pipeline.Undecided, "Unknown": pipeline.Undecided,
}

func (y *yield) add(value any, state *pipeline.State) error {
	if value == nil {
		return nil
	}
	fields, isObject := value.(dict)
	if !isObject {
		return fmt.Errorf("is %s, and must be an object; look for an action that prints by mistake", shape.TypeOf(value))
	}
	if _, err := sizeOf(fields); err != nil {
		return err
	}
	o := &object.Object{Object: fields}
	if o.GetKind() == "" {
		return errors.New("kind is required, as a string; add it")
	}
	if o.GetAPIVersion() == metaAPIVersion {
		return y.addMeta(o, state)
	}
	annotations := object.Map(o, "metadata", "annotations")
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if _, isText := annotations[key].(string); !isText {
			return fmt.Errorf("metadata.annotations[%s] must be a string, not %s; quote it", key, shape.TypeOf(annotations[key]))
		}
	}
	readiness, decided := readinessOf[annotations[readyAnnotation]]
	if !decided && annotations[readyAnnotation] != nil {
		return fmt.Errorf(`the annotation %s must be "True", "False" or "Unspecified"`, readyAnnotation)
	}
	switch name, named := annotations[nameAnnotation].(string); {
	case name != "":
		delete(annotations, nameAnnotation)
		delete(annotations, readyAnnotation)
		y.resources[name] = &pipeline.Resource{Fields: fields, Readiness: readiness}
		return nil
	case named || fields["apiVersion"] != state.Composite["apiVersion"] || fields["kind"] != state.Composite["kind"]:
		return fmt.Errorf("this %.80s lacks the annotation %s; add it, as with setResourceNameAnnotation", o.GetKind(), nameAnnotation)
	case decided:
		y.readiness = readiness
	}
	return mergeField(&y.status, fields, "status")
}

// mergeField uses mergo as the function does, since templates rest on its idea of an empty value.
func mergeField(into *dict, fields dict, key string) error {
	over, isObject := fields[key].(dict)
	switch {
	case fields[key] == nil:
		return nil
	case !isObject:
		return fmt.Errorf("%s must be an object, not %s", key, shape.TypeOf(fields[key]))
	case *into == nil:
		*into = dict{}
	}
	if mergo.Merge(into, over, mergo.WithOverride) != nil {
		return fmt.Errorf("%s cannot be merged with what is there, since their types differ", key)
	}
	return nil
}

func (y *yield) addMeta(o *object.Object, state *pipeline.State) error {
	switch o.GetKind() {
	case "CompositeConnectionDetails":
		// A detail that is not there yet prints as something other than base64, and must not fail the render.
		for key, value := range object.Map(o, "data") {
			if text, isText := value.(string); isText {
				y.connection[key], _ = base64.StdEncoding.DecodeString(text)
			}
		}
		return nil
	case "Context":
		return mergeField(&state.Context, o.Object, "data")
	case "ClaimConditions":
		return y.addConditions(o)
	case "ExtraResources":
		return y.addRequirements(o)
	default:
		return fmt.Errorf("the kinds of %s are ClaimConditions, CompositeConnectionDetails, Context and ExtraResources; use one", metaAPIVersion)
	}
}

type conditionsSpec struct {
	Conditions []struct {
		Type    string                 `json:"type"`
		Status  metav1.ConditionStatus `json:"status"`
		Reason  string                 `json:"reason"`
		Message string                 `json:"message"`
		Target  string                 `json:"target"`
	} `json:"conditions"`
}

func (y *yield) addConditions(o *object.Object) error {
	spec, err := object.Decode[conditionsSpec](o)
	if err != nil {
		return errors.New(`conditions must be a list of objects whose fields are strings; quote "True" and "False"`)
	}
	for i, c := range spec.Conditions {
		switch c.Type {
		case "":
			return fmt.Errorf("conditions[%d].type %s", i, shape.Required)
		case "Ready", "Synced", "Healthy", "UpToDate":
			return fmt.Errorf("conditions[%d]: the type %s is reserved; choose another", i, c.Type)
		}
		if c.Status != metav1.ConditionTrue && c.Status != metav1.ConditionFalse {
			c.Status = metav1.ConditionUnknown
		}
		y.conditions = slices.DeleteFunc(y.conditions, func(earlier pipeline.Condition) bool { return earlier.Type == c.Type })
		y.conditions = append(y.conditions, pipeline.Condition{Type: c.Type, Status: c.Status, Reason: c.Reason, Message: c.Message, OnClaim: c.Target == "CompositeAndClaim"})
		if len(y.conditions) > maxConditions {
			return fmt.Errorf("sets more conditions than the limit of %d", maxConditions)
		}
	}
	return nil
}

type requirementsSpec struct {
	Requirements map[string]struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Namespace  string            `json:"namespace"`
		Name       string            `json:"matchName"`
		Labels     map[string]string `json:"matchLabels"`
	} `json:"requirements"`
}

func (y *yield) addRequirements(o *object.Object) error {
	spec, err := object.Decode[requirementsSpec](o)
	if err != nil {
		return errors.New("each of requirements must be an object whose apiVersion, kind, namespace, matchName and label values are strings")
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Requirements)) {
		asked := spec.Requirements[name]
		wanted := pipeline.Selector{APIVersion: asked.APIVersion, Kind: asked.Kind, Namespace: asked.Namespace, Name: asked.Name, Labels: asked.Labels}
		switch _, taken := y.wanted[name]; {
		case taken:
			return fmt.Errorf("an earlier requirement is also called %q; rename one", name)
		case wanted.APIVersion == "" || wanted.Kind == "":
			return fmt.Errorf("requirement %q needs an apiVersion and a kind", name)
		case len(y.wanted) == maxRequirements:
			return fmt.Errorf("has more requirements than the limit of %d", maxRequirements)
		case wanted.Name != "":
			wanted.Labels = nil
		}
		y.wanted[name] = wanted
	}
	return nil
}
