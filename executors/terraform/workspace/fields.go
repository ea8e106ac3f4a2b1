package workspace

import (
	"regexp"
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/schemas"
)

const (
	sourceInline = "Inline"
	formatJSON   = "JSON"
	// driftField is the field of the status that lists drift, and so the one that drift records name.
	driftField = "resources"
	// variablePrefix marks an environment variable that sets an input.
	variablePrefix = "TF_VAR_"
)

type (
	resource    = executors.Resource[fields]
	observation = executors.Observation[fields]
)

// fields are a Workspace's spec.forProvider and status.atProvider. A plan does all the comparing.
type fields struct {
	Module           string         `json:"module,omitzero" kedge:"required,option"`
	Source           string         `json:"source,omitzero" kedge:"required,option" enum:"Remote,Inline"`
	InlineFormat     string         `json:"inlineFormat,omitzero" kedge:"option" enum:"HCL,JSON"`
	Entrypoint       string         `json:"entrypoint,omitzero" kedge:"option"`
	RemotePullPolicy string         `json:"remotePullPolicy,omitzero" kedge:"option" enum:"Always,IfNotPresent"`
	Env              []envVar       `json:"env,omitzero" kedge:"option,ordered"`
	Vars             []variable     `json:"vars,omitzero" kedge:"option,ordered"`
	VarMap           map[string]any `json:"varmap,omitzero" kedge:"option"`
	VarFiles         []varFile      `json:"varFiles,omitzero" kedge:"option,ordered"`

	// AllowDestroy are the addresses that an apply may replace or destroy.
	AllowDestroy []string `json:"allowDestroy,omitzero" kedge:"option"`
	// ResumeAfter names a run that was cut short, once a person has looked for what it may have made.
	ResumeAfter string `json:"resumeAfter,omitzero" kedge:"option"`
	// InitialState is the state to start from, for resources that exist already.
	InitialState *schemas.SecretKeyRef `json:"initialStateSecretRef,omitzero" kedge:"option"`

	// Checksum stands for the module's files.
	Checksum string         `json:"checksum,omitzero" kedge:"output"`
	Outputs  map[string]any `json:"outputs,omitzero" kedge:"output"`
	// Resources says which have drifted, and Unapplied which fields have been edited since the last apply.
	Resources []string `json:"resources,omitzero" kedge:"output"`
	Unapplied []string `json:"unapplied,omitzero" kedge:"output"`
}

type variable struct {
	Key   string `json:"key" kedge:"required"`
	Value string `json:"value" kedge:"required"`
}

type envVar struct {
	Name         string                `json:"name" kedge:"required"`
	Value        string                `json:"value,omitzero"`
	SecretKeyRef *schemas.SecretKeyRef `json:"secretKeyRef,omitzero"`
}

type varFile struct {
	Source       string               `json:"source" kedge:"required" enum:"SecretKey"`
	Format       string               `json:"format,omitzero" enum:"HCL,JSON"`
	SecretKeyRef schemas.SecretKeyRef `json:"secretKeyRef" kedge:"required"`
}

func (f fields) secretRefs() (refs []schemas.SecretKeyRef) {
	for _, env := range f.Env {
		if env.SecretKeyRef != nil {
			refs = append(refs, *env.SecretKeyRef)
		}
	}
	for _, file := range f.VarFiles {
		refs = append(refs, file.SecretKeyRef)
	}
	if f.InitialState != nil {
		refs = append(refs, *f.InitialState)
	}
	return refs
}

var envName = regexp.MustCompile(`^[A-Za-z_][-\w.]*$`)

// checkEnv keeps a Workspace from the settings by which kedge leads the program to its state and providers.
func (f fields) checkEnv() error {
	for i, env := range f.Env {
		switch name := env.Name; {
		case !envName.MatchString(name):
			return invalidf("spec.forProvider.env[%d].name must be letters, digits and '_'", i)
		case env.Value != "" && env.SecretKeyRef != nil:
			return invalidf("spec.forProvider.env[%d] has both a value and a secretKeyRef; remove one", i)
		case strings.HasPrefix(name, "TF_") && !strings.HasPrefix(name, variablePrefix) && !strings.HasPrefix(name, "TF_TOKEN_"):
			return invalidf("spec.forProvider.env[%d]: kedge sets up the program itself, so remove %s; of the names that start with TF_, only TF_VAR_… and TF_TOKEN_… are allowed", i, name)
		}
	}
	return nil
}
