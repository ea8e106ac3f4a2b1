package gotemplate

import (
	"encoding/base64"
	"encoding/json"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
)

type dict = map[string]any

// requestData returns a RunFunctionRequest as protobuf's JSON has it, without what is empty.
// It is all a copy, since templates can change it.
func requestData(input dict, state *pipeline.State, found map[string][]dict) dict {
	observed, desired, credentials := dict{}, dict{}, dict{}
	for name, o := range state.Observed {
		observed[name] = resourceData(o.Fields, o.Connection, pipeline.Undecided)
	}
	for name, d := range state.Desired {
		desired[name] = resourceData(d.Fields, nil, d.Readiness)
	}
	for name, content := range state.Credentials {
		credentials[name] = dict{"credentialData": with(dict{}, "data", encoded(content))}
	}
	desiredState := with(dict{}, "resources", desired)
	if len(desired)+len(state.DesiredComposite)+len(state.Connection) > 0 || state.Readiness != pipeline.Undecided {
		desiredState["composite"] = resourceData(state.DesiredComposite, state.Connection, state.Readiness)
	}
	data := dict{
		"meta":     dict{"capabilities": []any{"CAPABILITY_CAPABILITIES", "CAPABILITY_REQUIRED_RESOURCES", "CAPABILITY_CREDENTIALS", "CAPABILITY_CONDITIONS"}},
		"observed": with(dict{"composite": resourceData(state.Composite, state.ObservedConnection, pipeline.Undecided)}, "resources", observed),
		"desired":  desiredState, "input": pipeline.AsStored(input), "context": pipeline.AsStored(state.Context),
	}
	required := foundData(found)
	return with(with(with(data, "credentials", credentials), "requiredResources", required), "extraResources", required)
}

// with adds a field unless it is empty.
func with(fields dict, key string, value dict) dict {
	if len(value) > 0 {
		fields[key] = value
	}
	return fields
}

var readinessNames = map[pipeline.Readiness]string{pipeline.Ready: "READY_TRUE", pipeline.NotReady: "READY_FALSE"}

func resourceData(fields dict, connection map[string][]byte, readiness pipeline.Readiness) dict {
	data := with(dict{"resource": pipeline.AsStored(fields)}, "connectionDetails", encoded(connection))
	if readiness != pipeline.Undecided {
		data["ready"] = readinessNames[readiness]
	}
	return data
}

func encoded(content map[string][]byte) dict {
	texts := make(dict, len(content))
	for key, value := range content {
		texts[key] = base64.StdEncoding.EncodeToString(value)
	}
	return texts
}

func foundData(found map[string][]dict) dict {
	data := dict{}
	for name, objects := range found {
		var items []any
		for _, object := range objects {
			items = append(items, dict{"resource": pipeline.AsStored(object)})
		}
		if data[name] = (dict{}); len(items) > 0 {
			data[name] = dict{"items": items}
		}
	}
	return data
}

// shareFound leaves the objects that a template was given in the context, for later steps.
func shareFound(context dict, found map[string][]dict) {
	if len(found) == 0 {
		return
	}
	shared, _ := context[pipeline.ExtraResourcesKey].(dict)
	if shared == nil {
		shared = dict{}
	}
	maps.Copy(shared, foundData(found))
	context[pipeline.ExtraResourcesKey] = shared
}

// requestFunctions return parts of the request that they are given.
var requestFunctions = map[string]func(*run) any{
	"getCompositeResource": func(r *run) any {
		return func(request dict) dict { return copyAt[dict](r, request, "observed", "composite", "resource") }
	},
	"getComposedResource": func(r *run) any {
		return func(request dict, name string) dict {
			return copyAt[dict](r, request, "observed", "resources", name, "resource")
		}
	},
	"getComposedConnectionDetails": func(r *run) any {
		return func(request dict, name string) dict {
			return copyAt[dict](r, request, "observed", "resources", name, "connectionDetails")
		}
	},
	"getExtraResources": func(r *run) any {
		return func(request dict, name string) []any {
			return copyAt[[]any](r, request, "requiredResources", name, "items")
		}
	},
	"getExtraResourcesFromContext": func(r *run) any {
		return func(request dict, name string) []any {
			return copyAt[[]any](r, request, "context", pipeline.ExtraResourcesKey, name, "items")
		}
	},
	"getCredentialData":    func(r *run) any { return r.credentialData },
	"getResourceCondition": func(r *run) any { return r.resourceCondition },
}

// copyAt returns nil if there is no T at the path.
func copyAt[T any](r *run, root dict, path ...string) T {
	value, _, _ := fieldpath.Of(path...).Get(root)
	r.allocate(r.read(value))
	copied, _ := pipeline.AsStored(value).(T)
	return copied
}

func (r *run) credentialData(request dict, name string) (content map[string][]byte) {
	r.decodeAt(&content, request, "credentials", name, "credentialData", "data")
	return content
}

// condition has the fields of Crossplane's, in their order, since templates print it.
type condition struct {
	Type               string      `json:"type"`
	Status             string      `json:"status"`
	LastTransitionTime metav1.Time `json:"lastTransitionTime"`
	Reason             string      `json:"reason"`
	Message            string      `json:"message,omitempty"`
	ObservedGeneration int64       `json:"observedGeneration,omitempty"`
}

// resourceCondition takes an object, or an entry of the request that holds one.
func (r *run) resourceCondition(conditionType string, resource dict) condition {
	var conditions []condition
	if !r.decodeAt(&conditions, resource, "resource", "status", "conditions") {
		r.decodeAt(&conditions, resource, "status", "conditions")
	}
	for _, c := range conditions {
		if c.Type == conditionType {
			c.LastTransitionTime.Time = c.LastTransitionTime.UTC()
			return c
		}
	}
	return condition{Type: conditionType, Status: string(metav1.ConditionUnknown)}
}

func (r *run) decodeAt(into any, root dict, path ...string) (ok bool) {
	value, found, _ := fieldpath.Of(path...).Get(root)
	r.allocate(r.read(value))
	text, err := json.Marshal(value)
	return found && err == nil && json.Unmarshal(text, into) == nil
}
