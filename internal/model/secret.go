package model

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
)

func secretSchema(string) shape.Schema {
	return envelope(shape.Fields{
		"type":       shape.Default(shape.String, "Opaque"),
		"data":       shape.StringMap,
		"stringData": shape.StringMap,
		"immutable":  shape.Only(false, "kedge does not support immutable Secrets yet; remove it"),
	})
}

func checkSecret(o *object.Object, found *findings) {
	for _, section := range []string{"data", "stringData"} {
		for key, value := range object.Map(o, section) {
			if len(validation.IsConfigMapKey(key)) > 0 {
				found.fail(fieldpath.Of(section, key), "is not a valid key; use only letters, digits, '-', '_' and '.'")
			}
			if text, isText := value.(string); isText && section == "data" {
				if _, err := base64.StdEncoding.DecodeString(text); err != nil {
					found.fail(fieldpath.Of(section, key), "is not base64; encode it, or move it to stringData")
				}
			}
		}
	}
	if len(found.errors) == 0 {
		foldStringData(o)
	}
}

// foldStringData leaves behind what it cannot fold, for Admit to refuse.
func foldStringData(o *object.Object) {
	plain := object.Map(o, "stringData")
	if plain == nil || o.Object["data"] != nil && object.Map(o, "data") == nil {
		return
	}
	for key, value := range plain {
		if text, isText := value.(string); isText {
			object.Set(o, base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
			delete(plain, key)
		}
	}
	if len(plain) == 0 {
		delete(o.Object, "stringData")
	}
}
