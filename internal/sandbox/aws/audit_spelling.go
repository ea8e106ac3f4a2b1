package aws

import (
	"cmp"
	"net/netip"
	"reflect"
	"strings"
	"time"
)

// secret is a parameter that must never reach the audit feed.
type secret string

// trailSpelling renders inputs and replies as CloudTrail does. A field goes by its `trail` tag,
// or else by its XML or Go name with the first letter lowered. Unset fields are left out.
type trailSpelling struct {
	// wrapLists writes a list as {"items": […]}, as for EC2.
	wrapLists bool
	// keepCase leaves the first letter alone, as for S3.
	keepCase bool
}

func (s trailSpelling) of(value any) any {
	if value == nil {
		return nil
	}
	return s.render(reflect.ValueOf(value))
}

func (s trailSpelling) render(value reflect.Value) any {
	value = reflect.Indirect(value)
	switch plain := value.Interface().(type) {
	case secret:
		return "****"
	case netip.Prefix:
		return plain.String()
	case time.Time:
		return plain.Format("Jan 2, 2006 3:04:05 PM")
	}
	switch value.Kind() {
	case reflect.Struct:
		members := map[string]any{}
		for _, field := range reflect.VisibleFields(value.Type()) {
			if member := value.FieldByIndex(field.Index); field.IsExported() && !field.Anonymous && !member.IsZero() {
				members[s.name(field)] = s.render(member)
			}
		}
		return members
	case reflect.Slice:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = s.render(value.Index(i))
		}
		if s.wrapLists {
			return map[string]any{"items": items}
		}
		return items
	}
	return value.Interface()
}

func (s trailSpelling) name(field reflect.StructField) string {
	if name := field.Tag.Get("trail"); name != "" {
		return name
	}
	name, _, _ := strings.Cut(field.Tag.Get("xml"), ",")
	name, _, _ = strings.Cut(name, ">")
	name = cmp.Or(name, field.Name)
	if s.keepCase {
		return name
	}
	return strings.ToLower(name[:1]) + name[1:]
}
