package gcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// discovery is an API's discovery document, or one of the resources in it.
type discovery struct {
	Parameters map[string]*shape
	Schemas    map[string]*shape
	Resources  map[string]*discovery
	Methods    map[string]*method

	all []*method
}

type method struct {
	ID, HTTPMethod, Path, FlatPath string
	Parameters                     map[string]*shape
	Request                        *shape

	matcher func() *regexp.Regexp
}

type shape struct {
	Ref                         string `json:"$ref"`
	Type, Format, Location      string
	Required                    bool
	Enum                        []string
	Properties                  map[string]*shape
	Items, AdditionalProperties *shape
}

// Discovery holds the discovery documents of the APIs that the sandbox serves.
type Discovery struct{ apis map[string]*discovery }

var (
	pathVariable = regexp.MustCompile(`\\\{[^}]*\}`)
	wholeNumber  = regexp.MustCompile(`^-?\d+$`)
	seconds      = regexp.MustCompile(`^-?\d+(\.\d+)?s$`)
)

// LoadDiscovery reads the documents from the folder of the module google.golang.org/api.
func LoadDiscovery(module string) (Discovery, error) {
	loaded := Discovery{map[string]*discovery{}}
	for _, api := range []string{"compute", "container", "pubsub", "redis", "sqladmin", "storage"} {
		content, err := os.ReadFile(filepath.Join(module, api, "v1", api+"-api.json")) //nolint:gosec // a test's own folder
		if err != nil {
			return loaded, err
		}
		doc := &discovery{}
		if err := json.Unmarshal(content, doc); err != nil {
			return loaded, fmt.Errorf("%s: %w", api, err)
		}
		doc.gather(doc)
		loaded.apis[api] = doc
	}
	return loaded, nil
}

func (d *discovery) gather(resource *discovery) {
	for _, m := range resource.Methods {
		m.matcher = sync.OnceValue(func() *regexp.Regexp {
			template := regexp.QuoteMeta(strings.TrimPrefix(cmp.Or(m.FlatPath, m.Path), "v1/"))
			return regexp.MustCompile("^" + pathVariable.ReplaceAllString(template, "[^/:]+") + "$")
		})
		d.all = append(d.all, m)
	}
	for _, inner := range resource.Resources {
		d.gather(inner)
	}
}

// Enforce makes the server reject every request that is not valid under the documents.
func (s *Server) Enforce(documents Discovery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.discovery = documents.apis
}

func (s *Server) validate(raw *http.Request, body document) error {
	if s.discovery == nil {
		return nil
	}
	api, rest, _ := strings.Cut(strings.TrimPrefix(raw.URL.EscapedPath(), "/"), "/v1/")
	if d := s.discovery[api]; d != nil {
		for _, m := range d.all {
			if m.HTTPMethod == raw.Method && m.matcher().MatchString(rest) {
				return d.checkCall(m, raw, body)
			}
		}
	}
	return fmt.Errorf("no API has the method %s %s", raw.Method, raw.URL.Path)
}

func (d *discovery) checkCall(m *method, raw *http.Request, body document) error {
	query := raw.URL.Query()
	for name, parameter := range m.Parameters {
		if parameter.Required && parameter.Location == "query" && !query.Has(name) {
			return fmt.Errorf("%s needs the parameter %s", m.ID, name)
		}
	}
	for name, values := range query {
		parameter := cmp.Or(m.Parameters[name], d.Parameters[name])
		if parameter == nil || parameter.Location != "query" {
			return fmt.Errorf("%s has no parameter %s", m.ID, name)
		}
		var value any = values[0]
		if parameter.Type != "string" {
			_ = json.Unmarshal([]byte(values[0]), &value)
		}
		if err := d.check(parameter, name, value); err != nil {
			return err
		}
	}
	if m.Request == nil && len(body) > 0 {
		return fmt.Errorf("%s takes no body", m.ID)
	}
	return d.check(m.Request, m.ID, body)
}

func (d *discovery) check(want *shape, at string, value any) error {
	if want == nil || value == nil || want.Type == "any" {
		return nil
	}
	if want.Ref != "" {
		want = d.Schemas[want.Ref]
	}
	var fits bool
	switch typed := value.(type) {
	case document:
		for name, inner := range typed {
			member := cmp.Or(want.Properties[name], want.AdditionalProperties)
			if member == nil {
				return fmt.Errorf("unknown name %q at %s", name, at)
			}
			if err := d.check(member, at+"."+name, inner); err != nil {
				return err
			}
		}
		fits = want.Type == "object"
	case []any:
		for _, item := range typed {
			if err := d.check(want.Items, at+"[]", item); err != nil {
				return err
			}
		}
		fits = want.Type == "array"
	case string:
		fits = want.Type == "string" && (want.Enum == nil || slices.Contains(want.Enum, typed)) &&
			(!strings.HasSuffix(want.Format, "int64") || wholeNumber.MatchString(typed)) && (want.Format != "google-duration" || seconds.MatchString(typed))
	case float64:
		fits = want.Type == "number" || want.Type == "integer" && typed == math.Trunc(typed)
	case bool:
		fits = want.Type == "boolean"
	}
	if !fits {
		return fmt.Errorf("invalid value at %s, which takes %s %s%v", at, want.Type, want.Format, want.Enum)
	}
	return nil
}
