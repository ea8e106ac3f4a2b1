package composer

import (
	"context"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/shape"
)

// needs is what a Composition hands to a step beside its input.
type needs struct {
	credentials        []credential
	resources, schemas map[string]pipeline.Selector
}

type credential struct {
	name   string
	secret pipeline.Selector
	at     fieldpath.Path
}

type credentialSpec struct {
	Name      string `json:"name"`
	Source    string `json:"source"`
	SecretRef *struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"secretRef"`
}

type requirementsSpec struct {
	Resources []requirementSpec `json:"requiredResources"`
	Schemas   []requirementSpec `json:"requiredSchemas"`
}

type requirementSpec struct {
	RequirementName string            `json:"requirementName"`
	APIVersion      string            `json:"apiVersion"`
	Kind            string            `json:"kind"`
	Namespace       string            `json:"namespace"`
	Name            string            `json:"name"`
	MatchLabels     map[string]string `json:"matchLabels"`
}

var decodeRequirements = pipeline.Decoder[requirementsSpec](shape.Object(shape.Fields{
	"requiredResources": shape.List(shape.Object(shape.Fields{
		"requirementName": shape.Name, "apiVersion": shape.Name, "kind": shape.Name,
		"namespace": shape.String, "name": shape.Name, "matchLabels": shape.StringMap,
	}, "requirementName", "apiVersion", "kind")),
	"requiredSchemas": shape.List(shape.Object(shape.Fields{
		"requirementName": shape.Name, "apiVersion": shape.Name, "kind": shape.Name,
	}, "requirementName", "apiVersion", "kind")),
}))

func compileNeeds(declared stepSpec, at fieldpath.Path, found *pipeline.Findings) (n needs) {
	taken := map[string]bool{}
	for i, spec := range declared.Credentials {
		at := at.Child("credentials").Item(i)
		if taken[spec.Name] {
			found.Fail(at.Child("name"), "an earlier credential is also called %q; rename one", spec.Name)
		}
		taken[spec.Name] = true
		if spec.Source == "Secret" {
			ref, _ := pipeline.Need(spec.SecretRef, at.Child("secretRef"), spec.Source, found)
			secret := pipeline.Selector{APIVersion: "v1", Kind: "Secret", Namespace: ref.Namespace, Name: ref.Name, Credential: true}
			n.credentials = append(n.credentials, credential{spec.Name, secret, at.Child("secretRef")})
		}
	}
	if declared.Requirements != nil {
		at := at.Child("requirements")
		spec, _ := decodeRequirements(declared.Requirements, at, found)
		n.resources = selectorsOf(spec.Resources, at.Child("requiredResources"), found)
		n.schemas = selectorsOf(spec.Schemas, at.Child("requiredSchemas"), found)
	}
	return n
}

func selectorsOf(specs []requirementSpec, at fieldpath.Path, found *pipeline.Findings) map[string]pipeline.Selector {
	selectors := map[string]pipeline.Selector{}
	for i, spec := range specs {
		if _, taken := selectors[spec.RequirementName]; taken {
			found.Fail(at.Item(i).Child("requirementName"), "an earlier requirement is also called %q; rename one", spec.RequirementName)
		}
		if spec.Name != "" && spec.MatchLabels != nil {
			found.Fail(at.Item(i), "has both name and matchLabels; remove one")
		}
		selectors[spec.RequirementName] = pipeline.Selector{
			APIVersion: spec.APIVersion, Kind: spec.Kind, Namespace: spec.Namespace, Name: spec.Name, Labels: spec.MatchLabels,
		}
	}
	return selectors
}

// supply gives the state this step's needs in place of the last one's.
func (s *step) supply(ctx context.Context, state *pipeline.State) (err error) {
	state.Credentials, state.Schemas = map[string]map[string][]byte{}, map[string]map[string]any{}
	for _, c := range s.needs.credentials {
		secrets, err := state.Lookup(ctx, c.secret)
		if err != nil {
			return err
		}
		if len(secrets) == 0 {
			return pipeline.Step{Name: s.name}.Failure(c.at, "credential %q needs the Secret %s/%s, which does not exist", c.name, c.secret.Namespace, c.secret.Name)
		}
		state.Credentials[c.name] = secretData(secrets[0])
	}
	for name, kind := range s.needs.schemas {
		state.Schemas[name] = state.Schema(kind.APIVersion, kind.Kind)
	}
	state.Required, err = state.LookupAll(ctx, s.needs.resources)
	return err
}
