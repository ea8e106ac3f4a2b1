// Package lifecycle decides what to do next about one cloud resource. It does no I/O: the executor
// gathers Facts, and carries out the Step that Plan returns.
package lifecycle

import (
	"cmp"
	"maps"
	"time"

	"github.com/kedge/kedge/executors"
)

// State is what kedge remembers about one cloud resource. It is stored with the object.
type State struct {
	// ID is set once a resource is bound to the object.
	ID string `json:"id,omitempty"`
	// ExternalName is the cloud's name for it, as last observed.
	ExternalName string `json:"externalName,omitempty"`
	// Named is the external name that a user gave, which is the only licence to adopt.
	Named string `json:"named,omitempty"`
	// Created says that kedge made the resource, rather than adopted it.
	Created bool `json:"created,omitempty"`
	// Fresh lasts from a create until the resource is first as declared.
	Fresh bool `json:"fresh,omitempty"`
	// Seen says that a read has found the resource since it was bound.
	Seen  bool            `json:"seen,omitempty"`
	Phase executors.Phase `json:"phase,omitempty"`

	Intent Intent `json:"intent,omitzero"`
	Write  Write  `json:"write,omitzero"`

	// DeclaredTags and DeclaredAttached are what the spec has put in the cloud, so that what is
	// taken out of the spec can be taken out of the cloud.
	DeclaredTags     []string `json:"declaredTags,omitempty"`
	DeclaredAttached []string `json:"declaredAttached,omitempty"`
	// TagsSent says when an update last set each tag that none has removed since.
	TagsSent map[string]time.Time `json:"tagsSent,omitempty"`
	// Standing are other people's changes, as of the latest read.
	Standing []Standing `json:"standing,omitempty"`
}

// Intent is a decision to create, saved before the call is made.
type Intent struct {
	Token string `json:"token,omitempty"`
	// ID is the id that the create asks for, where the caller picks it.
	ID string `json:"id,omitempty"`
	// InFlight says that the call's outcome has not been recorded.
	InFlight bool `json:"inFlight,omitempty"`
	// Doubted says that some attempt may have landed without our hearing of it.
	Doubted bool `json:"doubted,omitempty"`
}

// Write is the latest mutation that was sent, or may have been.
type Write struct {
	At time.Time `json:"at,omitzero"`
	// Fields are the changes that it made, until the resource is at rest.
	Fields []string `json:"fields,omitempty"`
	// Awaited are those that no read has shown yet. Each value stands for what the spec said.
	Awaited map[string]string `json:"awaited,omitempty"`
	// Digest stands for those changes with their values, or for a delete.
	Digest string `json:"digest,omitempty"`
}

// Bound reports whether the object has a cloud resource, or may have.
func (s State) Bound() bool { return s.ID != "" || s.Intent.Token != "" }

// Intend records the decision to create. A repeated attempt keeps the first one's token.
func (s *State) Intend(token, id string) {
	if s.Intent.Token == "" {
		s.Intent.Token = token
	}
	s.Intent.ID, s.Intent.InFlight = id, true
}

// CreateSucceeded binds the resource that a create returned.
func (s *State) CreateSucceeded(id string, now time.Time) {
	s.Intent.InFlight = false
	s.ID, s.Created, s.Fresh, s.Seen, s.Write = id, true, true, false, Write{At: now}
}

// CreateRefused records that the latest attempt certainly made nothing.
func (s *State) CreateRefused() {
	s.Intent.InFlight = false
	if !s.Intent.Doubted {
		s.Intent = Intent{}
	}
}

// Doubt records that an attempt's outcome is unknown. The wait for its resource to show starts
// now, since the call may have left long after the intent was saved.
func (s *State) Doubt(now time.Time) {
	s.Intent.InFlight, s.Intent.Doubted, s.Write = false, true, Write{At: now}
}

// OperationFailed records that a mutation which the cloud had accepted came to nothing. A failed
// create may leave a resource or none, so the next look decides, by the intent.
func (s *State) OperationFailed(action Action, now time.Time) {
	s.Write.Digest = ""
	if action == Create && !s.Seen {
		s.ID, s.Created, s.Fresh = "", false, false
		s.Doubt(now)
	}
}

// CreateUndone records that a create which was thought to be under way certainly made nothing.
func (s *State) CreateUndone() {
	s.ID, s.Created, s.Fresh = "", false, false
	s.CreateRefused()
}

// Bind ties the object to a resource that a look found.
func (s *State) Bind(id string, ours bool) {
	s.Fresh = ours && s.Intent.Token != ""
	s.Intent.Doubted = s.Intent.Doubted || s.Intent.InFlight
	s.Intent.InFlight = false
	s.ID, s.Created = id, ours
}

// Observe records a read of the bound resource.
func (s *State) Observe(found *executors.Observation[executors.Fields]) {
	s.ID, s.ExternalName, s.Phase, s.Seen = found.ID, externalName(found), found.Phase, true
}

// Sending records which fields a step is about to change. Even a refused step may change some.
func (s *State) Sending(step Step) {
	s.Write = Write{At: s.Write.At, Awaited: step.specs}
	for _, change := range step.Changes {
		s.Write.Fields = append(s.Write.Fields, change.Field)
	}
	s.noteTags(step, step.plannedAt, false)
}

// Sent records that the cloud accepted a step.
func (s *State) Sent(step Step, now time.Time) {
	s.Write.At, s.Write.Digest = now, step.digest()
	s.noteTags(step, now, true)
}

// noteTags errs towards a tag being there: it counts as set once sent, and as removed once accepted.
func (s *State) noteTags(step Step, now time.Time, accepted bool) {
	sent := map[string]time.Time{}
	maps.Copy(sent, s.TagsSent)
	for _, change := range step.Changes {
		switch key, isTag := change.Tag(); {
		case change.Undeclared:
		case isTag && change.Declared != nil:
			sent[key] = now
		case isTag && accepted:
			delete(sent, key)
		}
	}
	s.TagsSent = sent
}

// Usable reports whether the resource exists and can be used.
func (s State) Usable() bool {
	return s.Seen && !s.Fresh && (s.Phase == executors.Available || s.Phase == executors.Modifying)
}

// Rename follows the external-name annotation. It returns false, and changes nothing, if that
// would leave behind a resource that kedge made.
func (s *State) Rename(annotation string) bool {
	switch {
	case annotation == s.Named, s.Bound() && (annotation == "" || annotation == s.ExternalName):
	case annotation == cmp.Or(s.ID, s.Intent.ID):
		s.Named = annotation
	case s.Created || s.Intent.Token != "":
		return false
	default:
		*s = State{Named: annotation}
	}
	return true
}

// Unbind forgets the resource, keeping the name that a user gave. Where the cloud picks ids it
// keeps any doubt too, since an interrupted create may yet land beside the next resource.
func (s *State) Unbind() {
	*s = State{Named: s.Named, Intent: Intent{Doubted: s.Intent.Doubted && s.Intent.ID == ""}}
}

func externalName(found *executors.Observation[executors.Fields]) string {
	if found.ExternalName != "" {
		return found.ExternalName
	}
	return found.ID
}
