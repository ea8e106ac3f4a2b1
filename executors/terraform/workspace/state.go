package workspace

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
)

const (
	stateVersion = 4
	// maxOutputBytes keeps the outputs, which are stored twice, well inside one object's record.
	maxOutputBytes = 128 << 10
)

// state is what kedge reads of a state file.
type state struct {
	Version int `json:"version"`
	Outputs map[string]struct {
		Value     json.RawMessage `json:"value"`
		Sensitive bool            `json:"sensitive"`
	} `json:"outputs"`
	Resources []struct {
		Mode      string     `json:"mode"`
		Type      string     `json:"type"`
		Name      string     `json:"name"`
		Provider  string     `json:"provider"`
		Instances []struct{} `json:"instances"`
	} `json:"resources"`
}

// providerAddress is how states and the providers command write one: its host, namespace and type.
var providerAddress = regexp.MustCompile(`provider\["?([\w.:-]+)/([\w-]+)/([\w-]+)"?\]`)

// parseState says only whether it could, since a decoder's error may quote a secret.
func parseState(text []byte) (parsed state, valid bool) {
	return parsed, json.Unmarshal(text, &parsed) == nil && parsed.Version == stateVersion
}

// connection has every output. Text is as it is, and any other value is JSON.
func (s state) connection() map[string]string {
	details := map[string]string{}
	for name, output := range s.Outputs {
		var text string
		if json.Unmarshal(output.Value, &text) != nil {
			var compact bytes.Buffer
			_ = json.Compact(&compact, output.Value) // it has been decoded once
			text = compact.String()
		}
		details[name] = text
	}
	return details
}

// shownOutputs has those that are not sensitive.
func (s state) shownOutputs() (shown map[string]any, err error) {
	size := 0
	for name, output := range s.Outputs {
		if size += len(output.Value); size > maxOutputBytes {
			return nil, refusedf("its outputs are larger than %d KiB together; take some out of the module", maxOutputBytes>>10)
		}
		if output.Sensitive {
			continue
		}
		if shown == nil {
			shown = map[string]any{}
		}
		shown[name] = output.Value
	}
	return shown, nil
}

// managed returns the type and name of each instance that a destroy would delete.
func (s state) managed() (names []string) {
	for _, resource := range s.Resources {
		if resource.Mode == "managed" {
			names = append(names, slices.Repeat([]string{resource.Type + "." + resource.Name}, len(resource.Instances))...)
		}
	}
	return names
}

// instances counts the resources and data sources of each type of provider.
func (s state) instances() map[string]int {
	counts := map[string]int{}
	for _, resource := range s.Resources {
		if address := providerAddress.FindStringSubmatch(resource.Provider); address != nil {
			counts[address[3]] += len(resource.Instances)
		}
	}
	return counts
}
