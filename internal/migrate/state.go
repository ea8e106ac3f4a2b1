package migrate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/internal/manifest"
)

// MaxStateBytes is the most that a Terraform state may hold.
const MaxStateBytes = 128 << 20

const (
	stateFormat    = 4
	maxStateValues = 10_000_000
	pullAdvice     = "give what `tofu state pull` or `terraform state pull` prints"
)

// State is a Terraform or OpenTofu state.
type State struct {
	instances []instance
	// secrets are all the values that it shows to be secret.
	secrets []string
}

// instance is one resource that a state manages.
type instance struct {
	address, typ string
	// provider is the last part of its source, such as aws, and alias that of its configuration.
	provider, alias string
	// words make its object's name.
	words            []string
	attributes       map[string]any
	deposed, tainted bool
}

type stateFile struct {
	Version   *int            `json:"version"`
	Encrypted json.RawMessage `json:"encrypted_data"`
	Outputs   map[string]struct {
		Value     any  `json:"value"`
		Sensitive bool `json:"sensitive"`
	} `json:"outputs"`
	Resources []struct {
		Module    string          `json:"module"`
		Mode      string          `json:"mode"`
		Type      string          `json:"type"`
		Name      string          `json:"name"`
		Provider  string          `json:"provider"`
		Instances []stateInstance `json:"instances"`
	} `json:"resources"`
}

type stateInstance struct {
	Key     any    `json:"index_key"`
	Status  string `json:"status"`
	Deposed string `json:"deposed"`
	// Provider is set in place of the resource's where each instance has its own.
	Provider   string          `json:"provider"`
	Attributes json.RawMessage `json:"attributes"`
	Sensitive  [][]pathStep    `json:"sensitive_attributes"`
}

// pathStep holds an attribute's name, or an index as {"value": …, "type": …}.
type pathStep struct {
	Value any `json:"value"`
}

// providerAddress also takes the form from before 0.13, provider.aws.west.
var providerAddress = regexp.MustCompile(`provider(?:\["(?:[^"]*/)?([^"/]+)"\]|\.([\w-]+))(?:\.(.+))?$`)

// ReadState reads a state of format 4. Its errors quote nothing from it.
func ReadState(file string, data []byte) (*State, error) {
	written, err := decodeState(file, data)
	if err != nil {
		return nil, err
	}
	state := &State{}
	for _, output := range written.Outputs {
		if text, isText := output.Value.(string); isText && output.Sensitive && !strings.HasPrefix(text, "arn:") {
			state.secrets = append(state.secrets, text)
		}
	}
	for _, resource := range written.Resources {
		for _, one := range resource.Instances {
			i := instance{typ: resource.Type, deposed: one.Deposed != "", tainted: one.Status == "tainted"}
			i.address, i.words = addressOf(resource.Module, resource.Type, resource.Name, one.Key)
			if i.deposed {
				i.address += " (deposed)"
			}
			if found := providerAddress.FindStringSubmatch(resource.Provider + one.Provider); found != nil {
				i.provider, i.alias = found[1]+found[2], found[3]
			}
			if len(one.Attributes) > 0 && kjson.Unmarshal(one.Attributes, &i.attributes) != nil {
				return nil, fmt.Errorf("%s: the attributes of %s are not an object; %s", file, i.address, pullAdvice)
			}
			state.markSecrets(i, one.Sensitive)
			if resource.Mode != "data" {
				state.instances = append(state.instances, i)
			}
		}
	}
	state.forgetIDs()
	return state, nil
}

// forgetIDs takes no resource's id for a secret, though an output or a field that repeats it may be sensitive.
func (s *State) forgetIDs() {
	ids := map[string]bool{}
	for _, i := range s.instances {
		for _, name := range []string{"id", "arn"} {
			if id, isText := i.attributes[name].(string); isText && !slices.Contains(logicalProviders, i.provider) {
				ids[id] = true
			}
		}
	}
	s.secrets = slices.DeleteFunc(s.secrets, func(secret string) bool { return ids[secret] })
}

func decodeState(file string, data []byte) (written stateFile, err error) {
	if len(data) > MaxStateBytes {
		return written, fmt.Errorf("%s: is larger than %d MiB; split it with `tofu state mv`", file, MaxStateBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		return written, fmt.Errorf("%s: holds no state; %s", file, pullAdvice)
	}
	if values, depth := manifest.MeasureJSON(text, maxStateValues); values > maxStateValues || depth > manifest.MaxDepth {
		return written, fmt.Errorf("%s: holds more than %d values, or is nested more than %d deep; split it with `tofu state mv`", file, maxStateValues, manifest.MaxDepth)
	}
	err = json.Unmarshal(text, &written)
	lineAt := func(offset int64) int { return bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) + 1 }
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	shape, isShape := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case isSyntax:
		return written, fmt.Errorf("%s:%d: is not JSON, or is cut short; %s", file, lineAt(syntax.Offset), pullAdvice)
	case written.Encrypted != nil:
		return written, fmt.Errorf("%s: is encrypted; %s", file, pullAdvice)
	case written.Version == nil:
		return written, fmt.Errorf("%s: is not a state, since it has no version; %s", file, pullAdvice)
	case *written.Version != stateFormat && (!isShape || shape.Field != "version"):
		return written, fmt.Errorf("%s: has state format %d, and kedge reads only %d; refresh it with a current Terraform or OpenTofu, and %s", file, *written.Version, stateFormat, pullAdvice)
	case isShape:
		return written, fmt.Errorf("%s:%d: %s is not as a state has it; %s", file, lineAt(shape.Offset), shape.Field, pullAdvice)
	}
	return written, err
}

var moduleStep = regexp.MustCompile(`module\.([^.\[]+)(?:\[("(?:[^"\\]|\\.)*"|\d+)\])?`)

func addressOf(module, typ, name string, key any) (address string, words []string) {
	address = strings.TrimPrefix(module+"."+typ+"."+name, ".")
	for _, step := range moduleStep.FindAllStringSubmatch(module, -1) {
		words = append(words, step[1], step[2])
	}
	// By custom, a module calls its main resource "this".
	if module == "" || name != "this" {
		words = append(words, name)
	}
	switch key := key.(type) {
	case string:
		return address + "[" + strconv.Quote(key) + "]", append(words, key)
	case float64:
		index := strconv.Itoa(int(key))
		return address + "[" + index + "]", append(words, index)
	}
	return address, words
}

// markSecrets goes by names too, since older releases list only what a configuration made sensitive.
func (s *State) markSecrets(i instance, paths [][]pathStep) {
	if known := len(s.secrets); i.typ == "aws_ssm_parameter" && i.attributes["type"] != "SecureString" {
		// Its value counts as sensitive whatever its type, and is most often another resource's id.
		defer func() { s.secrets = s.secrets[:known] }()
	}
	for name, value := range i.attributes {
		text, _ := value.(string)
		if text != "" && !strings.HasPrefix(text, "arn:") && secretName.MatchString(name) && !strings.HasSuffix(name, "_token") || i.typ == "random_password" && name == "result" {
			paths = append(paths, []pathStep{{name}})
		}
	}
	for _, path := range paths {
		s.mark(i.attributes, path)
	}
}

// mark returns a value with the texts at a path made sensitive. It changes the value in place.
func (s *State) mark(value any, path []pathStep) any {
	if len(path) == 0 {
		return jsonvalue.MapLeaves(value, func(leaf any) any {
			if text, isText := leaf.(string); isText && text != "" {
				s.secrets = append(s.secrets, text)
				return sensitive(text)
			}
			return leaf
		})
	}
	step := path[0].Value
	if index, isIndex := step.(map[string]any); isIndex {
		step = index["value"]
	}
	switch holder := value.(type) {
	case map[string]any:
		if name, _ := step.(string); holder[name] != nil {
			holder[name] = s.mark(holder[name], path[1:])
		}
	case []any:
		at, isPosition := step.(float64)
		if !isPosition {
			// An item of a set is known only by its value.
			return s.mark(holder, nil)
		}
		if at >= 0 && at < float64(len(holder)) {
			holder[int(at)] = s.mark(holder[int(at)], path[1:])
		}
	}
	return value
}
