// Package jsonvalue works on JSON whose shape is not known: maps, lists and scalars.
package jsonvalue

import (
	"bytes"
	"encoding/json"
)

// As copies plain data into another type that has the same JSON form.
func As[T any](from any) (to T, err error) {
	encoded, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(encoded, &to)
	}
	return to, err
}

// DecodeStrictly is json.Unmarshal, but refuses a field that the struct lacks.
func DecodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// Items treats a lone value as a list of one.
func Items(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}

// MapLeaves returns a deep copy in which all but the maps and lists have been changed.
func MapLeaves(value any, change func(leaf any) any) any {
	switch value := value.(type) {
	case []any:
		changed := make([]any, len(value))
		for i, item := range value {
			changed[i] = MapLeaves(item, change)
		}
		return changed
	case map[string]any:
		changed := make(map[string]any, len(value))
		for name, member := range value {
			changed[name] = MapLeaves(member, change)
		}
		return changed
	}
	return change(value)
}
