package remote

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
)

var capabilities = []fnv1.Capability{
	fnv1.Capability_CAPABILITY_CAPABILITIES, fnv1.Capability_CAPABILITY_REQUIRED_RESOURCES, fnv1.Capability_CAPABILITY_CREDENTIALS,
	fnv1.Capability_CAPABILITY_CONDITIONS, fnv1.Capability_CAPABILITY_REQUIRED_SCHEMAS,
}

var wireReadiness = map[pipeline.Readiness]fnv1.Ready{pipeline.Ready: fnv1.Ready_READY_TRUE, pipeline.NotReady: fnv1.Ready_READY_FALSE}

func requestOf(state *pipeline.State, input, context map[string]any, answers pipeline.Answers) (*fnv1.RunFunctionRequest, error) {
	var e encoder
	request := &fnv1.RunFunctionRequest{
		Observed: e.observed(state), Desired: e.desired(state), Input: e.fields(input), Context: cmp.Or(e.fields(context), &structpb.Struct{}),
		ExtraResources:    mapValues(answers.Extra, e.resources),
		RequiredResources: mapValues(answers.Required, e.resources),
		RequiredSchemas:   mapValues(answers.Schemas, func(schema map[string]any) *fnv1.Schema { return &fnv1.Schema{OpenapiV3: e.fields(schema)} }),
		Credentials: mapValues(state.Credentials, func(data map[string][]byte) *fnv1.Credentials {
			return &fnv1.Credentials{Source: &fnv1.Credentials_CredentialData{CredentialData: &fnv1.CredentialData{Data: data}}}
		}),
	}
	// Equal requests have equal tags, which lets a function cache its answers.
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(request)
	tag := sha256.Sum256(encoded)
	request.Meta = &fnv1.RequestMeta{Tag: hex.EncodeToString(tag[:]), Capabilities: capabilities}
	return request, cmp.Or(e.err, err)
}

// encoder keeps the first error that it meets.
type encoder struct{ err error }

func (e *encoder) fields(fields map[string]any) *structpb.Struct {
	if fields == nil {
		return nil
	}
	encoded, err := structpb.NewStruct(pipeline.AsStored(fields).(map[string]any))
	e.err = cmp.Or(e.err, err)
	return encoded
}

func (e *encoder) observed(state *pipeline.State) *fnv1.State {
	return &fnv1.State{
		Composite: &fnv1.Resource{Resource: e.fields(state.Composite), ConnectionDetails: state.ObservedConnection},
		Resources: mapValues(state.Observed, func(observed pipeline.Observed) *fnv1.Resource {
			return &fnv1.Resource{Resource: e.fields(observed.Fields), ConnectionDetails: observed.Connection}
		}),
	}
}

func (e *encoder) desired(state *pipeline.State) *fnv1.State {
	desired := &fnv1.State{Resources: mapValues(state.Desired, func(resource *pipeline.Resource) *fnv1.Resource {
		return &fnv1.Resource{Resource: e.fields(resource.Fields), Ready: wireReadiness[resource.Readiness]}
	})}
	if desiresComposite(state) {
		desired.Composite = &fnv1.Resource{Resource: e.fields(state.DesiredComposite), ConnectionDetails: state.Connection, Ready: wireReadiness[state.Readiness]}
	}
	return desired
}

func desiresComposite(state *pipeline.State) bool {
	return len(state.DesiredComposite)+len(state.Connection) > 0 || state.Readiness != pipeline.Undecided
}

func (e *encoder) resources(objects []map[string]any) *fnv1.Resources {
	resources := &fnv1.Resources{}
	for _, fields := range objects {
		resources.Items = append(resources.Items, &fnv1.Resource{Resource: e.fields(fields)})
	}
	return resources
}

func mapValues[From, To any](from map[string]From, convert func(From) To) map[string]To {
	to := make(map[string]To, len(from))
	for name, value := range from {
		to[name] = convert(value)
	}
	return to
}
