package client

import (
	"context"
	"encoding/json"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"

	"github.com/kedge/kedge/internal/object"
)

// Query selects objects of one kind.
type Query struct {
	// Ref's empty namespace or name stands for all.
	Ref
	// Labels is a label selector.
	Labels string
	// Table asks for the kind's columns, and for only the metadata of each object.
	Table bool
}

// Listing is the answer to a Query.
type Listing struct {
	Columns []metav1.TableColumnDefinition
	Items   []Item

	resourceVersion string
}

// Item is one object, with its cells if a table was asked for.
type Item struct {
	Object *object.Object
	Cells  []any
}

// List returns the objects that a query selects.
func (c *Client) List(ctx context.Context, query Query) (Listing, error) {
	if query.Table {
		var table metav1.Table
		if _, err := c.send(ctx, c.listRequest(query), &table); err != nil {
			return Listing{}, err
		}
		items, err := tableItems(table)
		return Listing{Columns: table.ColumnDefinitions, Items: items, resourceVersion: table.ResourceVersion}, err
	}
	var list unstructured.UnstructuredList
	if _, err := c.send(ctx, c.listRequest(query), &list); err != nil {
		return Listing{}, err
	}
	listing := Listing{resourceVersion: list.GetResourceVersion()}
	for i := range list.Items {
		listing.Items = append(listing.Items, Item{Object: &list.Items[i]})
	}
	return listing, nil
}

func (c *Client) listRequest(query Query) *rest.Request {
	request := c.request(http.MethodGet, query.Resource.Ref(query.Namespace, ""))
	if query.Name != "" {
		request.Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", query.Name).String())
	}
	if query.Labels != "" {
		request.Param("labelSelector", query.Labels)
	}
	if query.Table {
		request.SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io")
	}
	return request
}

func tableItems(table metav1.Table) ([]Item, error) {
	items := make([]Item, len(table.Rows))
	for i, row := range table.Rows {
		items[i] = Item{Object: &object.Object{}, Cells: row.Cells}
		if err := json.Unmarshal(row.Object.Raw, items[i].Object); err != nil {
			return nil, err
		}
	}
	return items, nil
}
