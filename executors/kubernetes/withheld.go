package kubernetes

import (
	"maps"
	"slices"
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
)

// withheld remembers the fields that were patched from Secrets, by path, since a value stays in the
// cluster for a while after its reference has left the spec, or for good if another manager has it too.
type withheld map[string]string

const (
	holdsSecret = "from a Secret"
	// outgoing is a field that has lost its reference, and that an update is due to overwrite.
	outgoing = "to be overwritten"
)

// withheldOf adds the references' fields to those of the last read that still have a value.
func withheldOf(r executors.Resource[objectFields], live *object.Object) withheld {
	fields := withheld{}
	if r.Last != nil {
		for _, path := range r.Last.Withheld.paths() {
			if valueAt(live, path) != nil {
				fields[path.String()] = r.Last.Withheld[path.String()]
			}
		}
	}
	for _, path := range r.Want.fromSecrets() {
		fields[path.String()] = holdsSecret
	}
	return fields
}

func (w withheld) paths() (paths hidden) {
	for _, text := range slices.Sorted(maps.Keys(w)) {
		if path, err := fieldpath.Parse(text); err == nil && len(path) > 0 {
			paths = append(paths, path)
		}
	}
	return paths
}

// after lets go of each field that has been overwritten since it lost its reference.
func (w withheld) after(differences []executors.Difference, referenced hidden) withheld {
	next := maps.Clone(w)
	for _, path := range w.paths() {
		field := dotted("manifest", path) + "."
		differs := slices.ContainsFunc(differences, func(d executors.Difference) bool {
			return strings.HasPrefix(field, d.Field+".") || strings.HasPrefix(d.Field+".", field)
		})
		switch {
		case referenced.covers(path):
		case differs:
			next[path.String()] = outgoing
		case w[path.String()] == outgoing:
			delete(next, path.String())
		}
	}
	return next
}

func (w withheld) hiddenIn(o *object.Object) hidden { return append(hiddenIn(o), w.paths()...) }
