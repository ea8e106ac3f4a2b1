package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/object"
)

// listPrinter prints objects in each of get's formats.
type listPrinter struct {
	out                       io.Writer
	output                    outputFormat
	showNamespaces, showKinds bool

	// table has the columns of lastKind, whose rows were the last to be printed.
	table    table
	lastKind string
	// shown holds the resourceVersion that a watch last printed of each object.
	shown map[types.UID]string
}

func newListPrinter(out io.Writer, output outputFormat, showNamespaces, showKinds bool) *listPrinter {
	return &listPrinter{out: out, output: output, showNamespaces: showNamespaces, showKinds: showKinds, shown: map[types.UID]string{}}
}

// printAll prints data as one List or, if one object was asked for and found, as that object.
func (p *listPrinter) printAll(listings []listing, oneName bool) error {
	if !p.output.isData() {
		for _, l := range listings {
			p.printRows(l, false)
		}
		return nil
	}
	items := []map[string]any{}
	for _, l := range listings {
		for _, item := range l.Items {
			items = append(items, exported(item.Object))
		}
	}
	if oneName && len(items) == 1 {
		return p.output.printData(p.out, items[0])
	}
	return p.output.printData(p.out, struct {
		APIVersion string           `json:"apiVersion"`
		Kind       string           `json:"kind"`
		Items      []map[string]any `json:"items"`
	}{"v1", "List", items})
}

// printChange prints what a watch has not shown yet, with data as a stream of objects.
func (p *listPrinter) printChange(l listing, deleted bool) error {
	l.Items = slices.DeleteFunc(slices.Clone(l.Items), func(item client.Item) bool {
		uid, version := item.Object.GetUID(), item.Object.GetResourceVersion()
		repeat := p.shown[uid] == version && !deleted
		if p.shown[uid] = version; deleted {
			delete(p.shown, uid)
		}
		return repeat
	})
	if !p.output.isData() {
		p.printRows(l, deleted)
		return nil
	}
	for _, item := range l.Items {
		if p.output.value == "yaml" {
			fmt.Fprintln(p.out, "---")
		}
		if err := p.output.printData(p.out, exported(item.Object)); err != nil {
			return err
		}
	}
	return nil
}

func exported(o *object.Object) map[string]any {
	o.SetManagedFields(nil)
	return o.Object
}

func (p *listPrinter) printRows(l listing, deleted bool) {
	if p.output.value == "name" {
		for _, item := range l.Items {
			printLine(p.out, "%s", l.resource.Ref("", item.Object.GetName()))
		}
		return
	}
	var rows [][]string
	if kind := l.resource.FullName(); kind != p.lastKind && len(l.Items) > 0 {
		if p.lastKind != "" {
			fmt.Fprintln(p.out)
		}
		p.lastKind, p.table = kind, table{}
		rows = append(rows, p.row(l, "NAMESPACE", func(column int) string { return strings.ToUpper(l.Columns[column].Name) }))
	}
	for _, item := range l.Items {
		row := p.row(l, item.Object.GetNamespace(), func(column int) string { return p.cell(l, item, column) })
		if deleted {
			row = append(row, "(deleted)")
		}
		rows = append(rows, row)
	}
	p.table.print(p.out, rows...)
}

func (p *listPrinter) row(l listing, namespace string, cell func(column int) string) []string {
	var row []string
	if p.showNamespaces && l.resource.Namespaced {
		row = append(row, namespace)
	}
	// Wide columns go last, since a message can be of any length.
	var wide []string
	for i, column := range l.Columns {
		if column.Priority == 0 {
			row = append(row, cell(i))
		} else if p.output.value == "wide" {
			wide = append(wide, cell(i))
		}
	}
	return append(row, wide...)
}

func (p *listPrinter) cell(l listing, item client.Item, column int) string {
	switch {
	case column == 0 && p.showKinds:
		return l.resource.Ref("", item.Object.GetName()).String()
	case column >= len(item.Cells) || item.Cells[column] == nil:
		return ""
	}
	return fmt.Sprint(item.Cells[column])
}
