// Package manifest reads users' YAML and JSON files as objects, and remembers which line each
// field came from.
package manifest

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kedge/kedge/internal/fieldpath"
)

// Document is one object and where it was written.
type Document struct {
	Object *unstructured.Unstructured
	File   string
	// Line is the object's first line, counted from 1.
	Line int

	place place
}

// place mirrors a value's shape with the lines that its parts were written on.
type place struct {
	line   int
	fields map[string]place
	items  []place
}

// LineOf returns the line of a field such as spec.rules[0].port or metadata.labels[a.b/c]. For
// a field that was not written, it returns the line of the nearest parent that was.
func (d Document) LineOf(fieldPath string) int {
	path, _ := fieldpath.Parse(fieldPath) // the part that does parse still leads to a parent
	line, at := d.Line, d.place
	for _, segment := range path {
		next, found := at.fields[segment.Key]
		if segment.IsIndex && segment.Index < len(at.items) {
			next, found = at.items[segment.Index], true
		}
		if !found {
			break
		}
		line, at = next.line, next
	}
	return line
}

// fault is what is wrong with one line. Its text never holds a value, which might be a secret.
type fault struct {
	file    string
	line    int
	message string
}

func faultAt(line int, format string, args ...any) *fault {
	return &fault{line: line, message: fmt.Sprintf(format, args...)}
}

func (f *fault) Error() string { return fmt.Sprintf("%s:%d: %s", f.file, f.line, f.message) }
