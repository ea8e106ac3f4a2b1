package model

import (
	"github.com/kedge/kedge/internal/shape"

	"github.com/kedge/kedge/schemas"
)

var environmentConfig = builtin{
	kind: schemas.Kind{
		Group: extensionsGroup, Kind: "EnvironmentConfig", Plural: "environmentconfigs",
		ShortNames: []string{"envcfg"}, Versions: []string{"v1beta1", "v1alpha1"},
	},
	schema: func(string) shape.Schema { return envelope(shape.Fields{"data": shape.AnyObject}) }, specless: true,
}
