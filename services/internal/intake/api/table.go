package api

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/client-go/util/jsonpath"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// tableView shows objects as the rows that `get` prints. It is not safe for concurrent use.
type tableView struct {
	target
	include metav1.IncludeObjectPolicy
	now     func() time.Time
	columns []metav1.TableColumnDefinition
	// cells find each column's value.
	cells []*jsonpath.JSONPath
}

func newTableView(t target, include metav1.IncludeObjectPolicy, now func() time.Time) (view, error) {
	switch include {
	case "", metav1.IncludeNone, metav1.IncludeMetadata, metav1.IncludeObject:
	default:
		return nil, badRequest("includeObject must be None, Metadata or Object")
	}
	v := tableView{target: t, include: include, now: now}
	for _, column := range columnsOf(t.kind) {
		path := jsonpath.New(column.Name).AllowMissingKeys(true)
		if err := path.Parse("{" + column.JSONPath + "}"); err != nil {
			return nil, fmt.Errorf("column %s of %s: %w", column.Name, t.kind.Kind, err)
		}
		definition := metav1.TableColumnDefinition{Name: column.Name, Type: column.Type}
		if column == nameColumn {
			definition.Format = "name"
		}
		if column.Wide {
			definition.Priority = 1
		}
		v.columns, v.cells = append(v.columns, definition), append(v.cells, path)
	}
	return v, nil
}

var (
	nameColumn = schemas.Column{Name: "NAME", Type: "string", JSONPath: ".metadata.name"}
	ageColumn  = schemas.Column{Name: "AGE", Type: "date", JSONPath: ".metadata.creationTimestamp"}
)

func columnsOf(kind *schemas.Kind) []schemas.Column {
	if kind == eventKind {
		return eventColumns
	}
	return slices.Concat([]schemas.Column{nameColumn}, model.Columns(kind), []schemas.Column{ageColumn})
}

func (v tableView) one(o *object.Object) any {
	return v.many([]*object.Object{o}, metav1.ListMeta{ResourceVersion: o.GetResourceVersion()})
}

func (v tableView) many(objects []*object.Object, meta metav1.ListMeta) any {
	table := metav1.Table{
		TypeMeta: metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: "Table"},
		ListMeta: meta, ColumnDefinitions: v.columns, Rows: make([]metav1.TableRow, len(objects)),
	}
	for i, o := range objects {
		table.Rows[i] = v.row(v.present(o))
	}
	return table
}

func (v tableView) row(o *object.Object) metav1.TableRow {
	row := metav1.TableRow{Cells: make([]any, len(v.cells))}
	for i, path := range v.cells {
		if found, err := path.FindResults(o.Object); err == nil && len(found) > 0 && len(found[0]) > 0 {
			row.Cells[i] = found[0][0].Interface()
		}
		if text, isText := row.Cells[i].(string); isText && v.columns[i].Type == "date" {
			if at, err := time.Parse(time.RFC3339, text); err == nil {
				row.Cells[i] = duration.HumanDuration(v.now().Sub(at))
			}
		}
	}
	switch v.include {
	case metav1.IncludeNone:
	case metav1.IncludeObject:
		row.Object.Object = o
	default:
		partial := &object.Object{Object: map[string]any{"metadata": o.Object["metadata"]}}
		partial.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata"))
		row.Object.Object = partial
	}
	return row
}
