package lifecycle

import (
	"context"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/schemas"
)

type (
	fields      = executors.Fields
	resource    = executors.Resource[fields]
	observation = executors.Observation[fields]
)

const me = "me"

var (
	noon       = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	everything = ParsePolicies(nil, "")
)

// The planner makes no calls. It only asks which of them a kind has.
func kindWith(traits func(*executors.Kind)) *executors.Kind {
	kind := &executors.Kind{
		Schema: schemas.Kind{Fields: schemas.FieldsOf[struct {
			Size      int               `json:"size" kedge:"required"`
			Zone      string            `json:"zone" kedge:"immutable"`
			Protected bool              `json:"protected" kedge:"guardsdeletion"`
			Rules     []string          `json:"rules" kedge:"attached"`
			Egress    []string          `json:"egress" kedge:"startsempty"`
			Tags      map[string]string `json:"tags"`
		}]()},
		Password:   &executors.Password[fields]{Field: "passwordSecretRef"},
		Tag:        func(context.Context, any, resource, fields, map[string]string, []string) error { return nil },
		Overwrites: func(want fields) bool { return want["overwrite"] == true },
		Normalize:  func(_, _ *fields) {},
	}
	traits(kind)
	return kind
}

func find(context.Context, any, resource) ([]observation, error) { return nil, nil }

var (
	// We choose the id of these.
	named      = kindWith(func(*executors.Kind) {})
	taggedLate = kindWith(func(k *executors.Kind) { k.TagsFollowCreate = true })
	untagged   = kindWith(func(k *executors.Kind) { k.Tag, k.Schema.Fields = nil, k.Schema.Fields[:len(k.Schema.Fields)-1] })
	// The cloud chooses the id of these.
	numbered     = kindWith(func(k *executors.Kind) { k.Find = find })
	numberedData = kindWith(func(k *executors.Kind) { k.Find, k.HoldsData, k.Consistency = find, true, 40*time.Second })
)

// found returns a resource of size 1 with the given tag keys and values.
func found(id string, tags ...string) *observation {
	tagged := fields{}
	for i := 0; i < len(tags); i += 2 {
		tagged[tags[i]] = tags[i+1]
	}
	return &observation{ID: id, State: fields{"size": 1, "tags": tagged}}
}
