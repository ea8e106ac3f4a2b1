package workspace

import (
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/tfmodule"
	"github.com/kedge/kedge/schemas"
)

// account is the same for every ProviderConfig, since all Workspaces' state is in one place.
const account = "store"

const configurationFile = "kedge-provider-config.tf"

type configSpec struct {
	Credentials []struct {
		Filename  string                `json:"filename" kedge:"required"`
		Source    string                `json:"source" kedge:"required" enum:"Secret,None"`
		SecretRef *schemas.SecretKeyRef `json:"secretRef"`
	} `json:"credentials"`
	Configuration string `json:"configuration"`
	// PluginCache asks for nothing: each Workspace's providers are kept between its runs either way.
	PluginCache bool `json:"pluginCache"`
}

func configKind(group, name string, namespaced bool) schemas.Kind {
	return schemas.Kind{
		Group: group, Kind: name, Plural: object.Plural(name), Versions: []string{"v1beta1"},
		Namespaced: namespaced, Class: schemas.ProviderConfig, Cloud: cloud, RunsCode: true,
		Fields: schemas.FieldsOf[configSpec](), Unsupported: []string{"backendFile"},
	}
}

// session is the client of the Workspaces that use one ProviderConfig.
type session struct {
	*runner
	records
	transport executors.Transport
	agent     string
	program   string
	// configuration is added to each module, and credentials are files to put beside it.
	configuration string
	credentials   map[string]string
}

func (r *runner) connect(ctx context.Context, config executors.Config) (*executors.Session, error) {
	var spec configSpec
	if err := json.Unmarshal(config.Spec, &spec); err != nil {
		return nil, invalidf("spec: %v", err)
	}
	added, err := tfmodule.Parse(tfmodule.Files{configurationFile: {Data: []byte(spec.Configuration)}}, ".")
	if err != nil {
		return nil, invalidf("%s", strings.Replace(err.Error(), configurationFile, "spec.configuration", 1))
	}
	if added.OwnState != "" {
		return nil, ownStateError(strings.Replace(added.OwnState, configurationFile, "spec.configuration", 1))
	}
	s := &session{
		runner: r, records: records{config.Ledger}, transport: config.Transport, agent: config.Agent,
		configuration: spec.Configuration, credentials: map[string]string{},
	}
	for i, file := range spec.Credentials {
		var value []byte
		switch {
		case !filepath.IsLocal(file.Filename):
			return nil, invalidf("spec.credentials[%d].filename must be a path inside the module's folder", i)
		case (file.Source == "Secret") != (file.SecretRef != nil):
			return nil, invalidf("spec.credentials[%d].secretRef is required with source Secret, and goes with no other", i)
		case file.SecretRef != nil:
			if value, err = config.Secret(ctx, *file.SecretRef); err != nil {
				return nil, err
			}
		}
		s.credentials[file.Filename] = string(value)
	}
	if s.program, err = r.findProgram(config.Kind.Group); err != nil {
		return nil, err
	}
	r.tidied.Do(func() { tidyFolders(r.Dir) })
	return &executors.Session{Account: account, Client: func(string) any { return s }}, nil
}

func (r *runner) findProgram(group string) (string, error) {
	name, flag := r.Tofu, "--tofu-program"
	if strings.HasPrefix(group, "tf.") {
		name, flag = r.Terraform, "--terraform-program"
	}
	found, err := exec.LookPath(name)
	if err != nil {
		return "", refusedf("the server has no program %q to run modules with; install OpenTofu there, or give its path with %s", name, flag)
	}
	return filepath.Abs(found)
}

// ownStateError stops a module whose resources may exist already, recorded somewhere that kedge does not look.
func ownStateError(where string) error {
	return refusedf("%s keeps the state outside kedge's store; remove it, and give any state that it holds in a Workspace's spec.forProvider.initialStateSecretRef, or its resources are made again", where)
}
