package workspace

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/tfmodule"
	"github.com/kedge/kedge/schemas"
)

const localStateFile = "terraform.tfstate"

// inputs are all that decides what a plan wants. They are stored with the state, so that sweeps and
// a deletion need neither the Secrets nor the repository.
type inputs struct {
	// Spec holds only the fields that the module is run with.
	Spec    fields   `json:"spec"`
	Module  module   `json:"module"`
	Secrets []secret `json:"secrets,omitempty"`
	// Config stands for the ProviderConfig.
	Config string `json:"config"`
}

type secret struct {
	Ref   schemas.SecretKeyRef `json:"ref"`
	Value string               `json:"value"`
}

func (in inputs) secret(ref schemas.SecretKeyRef) (string, bool) {
	at := slices.IndexFunc(in.Secrets, func(known secret) bool { return known.Ref == ref })
	if at < 0 {
		return "", false
	}
	return in.Secrets[at].Value, true
}

func (in inputs) entry() string { return path.Clean(in.Spec.Entrypoint) }

func (in inputs) checksum() string { return digest.Of(in.Module.Files, in.entry()) }

// parts stands for the inputs, by the field that supplies each.
func (in inputs) parts() map[string]string {
	valuesOf := func(spec fields) (values []string) {
		for _, ref := range spec.secretRefs() {
			value, _ := in.secret(ref)
			values = append(values, value)
		}
		return values
	}
	env, files := fields{Env: in.Spec.Env}, fields{VarFiles: in.Spec.VarFiles}
	return map[string]string{
		"module": digest.Of(in.Spec.Module, in.checksum()), "vars": digest.Of(in.Spec.Vars), "varmap": digest.Of(in.Spec.VarMap),
		"env": digest.Of(env, valuesOf(env)), "varFiles": digest.Of(files, valuesOf(files)), "providerConfig": in.Config,
	}
}

// editsSince names the fields that differ from those of an earlier run.
func (in inputs) editsSince(earlier inputs) (names []string) {
	before := earlier.parts()
	for name, part := range in.parts() {
		if part != before[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// gather returns a resource's inputs. Where the call has no Secrets, their values are those of the last run.
func (s *session) gather(ctx context.Context, r resource, stored record, keepModule bool) (inputs, error) {
	want := r.Want
	in := inputs{Config: digest.Of(s.configuration, s.credentials), Spec: fields{
		Module: want.Module, Source: want.Source, InlineFormat: want.InlineFormat, Entrypoint: want.Entrypoint,
		Env: want.Env, Vars: want.Vars, VarMap: want.VarMap, VarFiles: want.VarFiles,
	}}
	if err := want.checkEnv(); err != nil {
		return in, err
	}
	for _, ref := range in.Spec.secretRefs() {
		value, known := r.Secrets[ref]
		if !known {
			if value, known = stored.Inputs.secret(ref); !known {
				return in, refusedf("no run has used the Secret %s, so its value is not at hand; undo the edit that named it", ref.Name)
			}
		}
		in.Secrets = append(in.Secrets, secret{ref, value})
	}

	if last := stored.Inputs.Spec; last.Module == want.Module && last.Source == want.Source && want.Source != sourceInline {
		in.Module = stored.Inputs.Module
	}
	if in.Module.Files != nil && (keepModule || want.RemotePullPolicy == "IfNotPresent") {
		return in, nil
	}
	var err error
	if in.Module, err = s.fetch(ctx, want, in.Module); err != nil {
		return in, err
	}
	local := path.Join(in.entry(), localStateFile)
	if len(in.Module.Files[local].Data) > 0 && stored.State == nil {
		return in, ownStateError("the module's " + local)
	}
	maps.DeleteFunc(in.Module.Files, func(name string, _ tfmodule.File) bool { return strings.HasPrefix(path.Base(name), localStateFile) })
	return in, nil
}
