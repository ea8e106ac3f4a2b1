package api

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/client-go/util/jsonpath"

	"github.com/kedge/kedge/internal/object"
)

// tableView shows objects as the rows that `get` prints. It is not safe for concurrent use.
type tableView struct {
	target
	include metav1.IncludeObjectPolicy
	now     func() time.Time
	columns []metav1.TableColumnDefinition
	// cells find the values between NAME and AGE.
	cells []*jsonpath.JSONPath
}

func newTableView(t target, include metav1.IncludeObjectPolicy, now func() time.Time) (view, error) {
	switch include {
	case "", metav1.IncludeNone, metav1.IncludeMetadata, metav1.IncludeObject:
	default:
		return nil, badRequest("includeObject must be None, Metadata or Object")
	}
	v := tableView{target: t, include: include, now: now}
	v.columns = append(v.columns, metav1.TableColumnDefinition{Name: "NAME", Type: "string", Format: "name"})
	for _, column := range t.kind.Columns() {
		path := jsonpath.New(column.Name).AllowMissingKeys(true)
		if err := path.Parse("{" + column.JSONPath + "}"); err != nil {
			return nil, fmt.Errorf("column %s of %s: %w", column.Name, t.kind.Kind, err)
		}
		definition := metav1.TableColumnDefinition{Name: column.Name, Type: column.Type}
		if column.Wide {
			definition.Priority = 1
		}
		v.columns, v.cells = append(v.columns, definition), append(v.cells, path)
	}
	v.columns = append(v.columns, metav1.TableColumnDefinition{Name: "AGE", Type: "date"})
	return v, nil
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
	row := metav1.TableRow{Cells: []any{o.GetName()}}
	for _, path := range v.cells {
		var cell any
		if found, err := path.FindResults(o.Object); err == nil && len(found) > 0 && len(found[0]) > 0 {
			cell = found[0][0].Interface()
		}
		row.Cells = append(row.Cells, cell)
	}
	age := "<unknown>"
	if created := o.GetCreationTimestamp(); !created.IsZero() {
		age = duration.HumanDuration(v.now().Sub(created.Time))
	}
	row.Cells = append(row.Cells, age)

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
