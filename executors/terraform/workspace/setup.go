package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/hashicorp/terraform-exec/tfexec"
	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/tfmodule"
)

// systemPath is the PATH of a module that sets none. The server's own is not passed on.
const systemPath = "/usr/local/bin:/usr/bin:/bin"

// inFolder sets up a module, with its state behind the backend, for as long as use takes. Its errors
// hold none of the run's secrets.
func (s *session) inFolder(ctx context.Context, id string, in inputs, b *backend, use func(context.Context, *program) error) (err error) {
	defer func() {
		if err == nil {
			return
		}
		latest, _ := b.latest()
		failure := *executors.AsError(err)
		if failure.Class != executors.Invalid {
			failure.Class, failure.Message = executors.Refused, redact(failure.Message, s.secretsOf(in, latest))
		}
		failure.Message, failure.Cause = fmt.Sprintf("%.*s", maxMessage, failure.Message), nil
		err = &failure
	}()
	declared, err := tfmodule.Parse(in.Module.Files, in.entry())
	switch {
	case err != nil:
		return err
	case declared.OwnState != "":
		return ownStateError(declared.OwnState)
	}
	ctx, leave, err := s.admit(ctx, id)
	if err != nil {
		return err
	}
	defer leave()
	f, err := openFolder(ctx, s.Dir, id)
	if err != nil {
		return err
	}
	defer f.close()
	backendEnv, stop, err := b.serve()
	if err != nil {
		return err
	}
	defer stop()

	p := &program{folder: f, backend: b, env: s.environment(f, in)}
	maps.Copy(p.env, backendEnv)
	if p.variables, err = writeVariables(f, in, declared); err != nil {
		return err
	}
	if err := s.initialize(ctx, p, in); err != nil {
		return err
	}
	return use(ctx, p)
}

// environment takes nothing from the server's.
func (s *session) environment(f *folder, in inputs) map[string]string {
	env := map[string]string{"PATH": systemPath, "HOME": f.at("home"), "TF_DATA_DIR": f.at("data"), "CHECKPOINT_DISABLE": "1", "GIT_TERMINAL_PROMPT": "0"}
	if _, given := s.credentials[gitCredentialsFile]; given {
		// The program fetches the modules that this one calls with git, which looks in HOME.
		env["GIT_CONFIG_COUNT"], env["GIT_CONFIG_KEY_0"], env["GIT_CONFIG_VALUE_0"] = "1", "credential.helper", "store"
	}
	for _, variable := range in.Spec.Env {
		if !strings.HasPrefix(variable.Name, variablePrefix) {
			env[variable.Name] = in.valueOf(variable)
		}
	}
	return env
}

func (in inputs) valueOf(variable envVar) string {
	if variable.SecretKeyRef == nil {
		return variable.Value
	}
	value, _ := in.secret(*variable.SecretKeyRef)
	return value
}

// writeVariables returns the options that set the inputs, the weakest first.
func writeVariables(f *folder, in inputs, declared tfmodule.Module) (options []tfexec.PlanOption, err error) {
	add := func(name, format, text string) {
		if name += ".tfvars"; format == formatJSON {
			name += ".json"
		}
		file, failure := f.writePrivate(name, text)
		options, err = append(options, tfexec.VarFile(file)), errors.Join(err, failure)
	}
	// terraform-exec allows no TF_VAR_ variable, so each becomes a file that means the same.
	for i, env := range in.Spec.Env {
		name, isInput := strings.CutPrefix(env.Name, variablePrefix)
		if variable, known := declared.Variables[name]; isInput && known {
			value := in.valueOf(env)
			if variable.TakesText() {
				value = string(hclwrite.TokensForValue(cty.StringVal(value)).Bytes())
			}
			add(fmt.Sprint("env-", i), "", name+" = "+value+"\n")
		}
	}
	for i, file := range in.Spec.VarFiles {
		text, _ := in.secret(file.SecretKeyRef)
		add(fmt.Sprint("varFiles-", i), file.Format, strings.TrimPrefix(text, "\ufeff"))
	}
	if len(in.Spec.VarMap) > 0 {
		text, _ := json.Marshal(in.Spec.VarMap) // it came from JSON
		add("varmap", formatJSON, string(text))
	}
	for _, variable := range in.Spec.Vars {
		options = append(options, tfexec.Var(variable.Key+"="+variable.Value))
	}
	return options, err
}

// initialize runs init only if the module or the providers have changed since it last did.
func (s *session) initialize(ctx context.Context, p *program, in inputs) error {
	f, entry := p.folder, in.entry()
	mirror, err := readMirror(s.ProvidersDir)
	if err != nil {
		return err
	}
	now, stamp := f.laid(), digest.Of(in.checksum(), s.configuration, s.program, mirror)
	files := maps.Clone(in.Module.Files)
	files[path.Join(entry, configurationFile)] = tfmodule.File{Data: []byte(s.configuration)}
	if now.Stamp != stamp || !f.holds(files) {
		if now, err = f.lay(files, path.Join(entry, backendFile), path.Join(entry, lockFile)); err != nil {
			return err
		}
	}
	for name, text := range s.credentials {
		err = errors.Join(err, f.linkPrivate(f.at("module", entry, name), text))
		if name == gitCredentialsFile {
			err = errors.Join(err, f.linkPrivate(f.at("home", name), text))
		}
	}
	if err = errors.Join(err, p.open(s, f.at("module", entry))); err != nil || now.Stamp == stamp {
		return err
	}

	options, err := s.providerSource(ctx, p, mirror)
	if err != nil {
		return err
	}
	if err := os.WriteFile(f.at("module", entry, backendFile), []byte(backendBlock), 0o600); err != nil {
		return err
	}
	if err := p.tf.Init(ctx, options...); err != nil {
		return failed(ctx, "init", nil, err)
	}
	now.Stamp = stamp
	return f.noteLaid(now)
}

// providerSource returns the options that keep init to the server's providers, or none if it is to download them.
func (s *session) providerSource(ctx context.Context, p *program, mirror []mirrored) ([]tfexec.InitOption, error) {
	if s.ProvidersDir == "" || s.DownloadOtherwise && len(mirror) == 0 {
		return nil, nil
	}
	naming, err := p.providers(ctx)
	if err != nil || s.DownloadOtherwise && !hasAll(mirror, naming) {
		return nil, err
	}
	linked := p.folder.at("providers")
	return []tfexec.InitOption{tfexec.PluginDir(linked)}, linkProviders(linked, mirror, naming)
}

// providers returns text with the full address of each provider that the module and its state need.
// It must run before the module has a backend, which the command would want initialized.
func (p *program) providers(ctx context.Context) (string, error) {
	if err := p.tf.Get(ctx); err != nil {
		return "", failed(ctx, "init", nil, err)
	}
	// terraform-exec does not have this command.
	cmd := exec.CommandContext(ctx, p.tf.ExecPath(), "providers", "-no-color")
	cmd.Dir = p.tf.WorkingDir()
	for name, value := range p.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", failed(ctx, "init", nil, fmt.Errorf("%w\n%s", err, output))
	}
	current, _ := p.backend.latest()
	parsed, _ := parseState(current)
	for _, resource := range parsed.Resources {
		output = append(output, resource.Provider...)
	}
	return string(output), nil
}
