package model

import (
	"strings"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

const bridgeAdvice = `to have its Terraform provider serve this object, with every field, add the annotation ` + object.BridgeAnnotation + `: "true"`

// optedIn returns the kind as it is for an object that opts into the bridge, whose fields only an
// executor knows.
func optedIn(k *schemas.Kind) schemas.Kind {
	open := *k
	open.Fields, open.Spellings, open.Unsupported, open.TagsAt, open.Bridgeable, open.Open = nil, nil, nil, "", false, true
	return open
}

func parametersSchema(k *schemas.Kind, fields shape.Fields) shape.Schema {
	if k.Open {
		return shape.AnyObject
	}
	return shape.Object(fields)
}

func unsupportedSchema(k *schemas.Kind, name string) shape.Schema {
	switch {
	case k.Bridgeable:
		return shape.Refused("the native kind does not support " + name + "; remove it or, " + bridgeAdvice)
	case k.Bridged:
		return shape.Refused("names a file on kedge's own server, which is not allowed; give the content in another field")
	}
	return notYet(name)
}

// suggestBridge adds to the refusal of a nested field that resembles none which the native kind has.
func suggestBridge(k *schemas.Kind, problem Problem) Problem {
	isParameter := strings.HasPrefix(problem.Field, "spec.forProvider.") || strings.HasPrefix(problem.Field, "spec.initProvider.")
	if k.Bridgeable && isParameter && strings.Count(problem.Field, ".") > 2 && strings.HasPrefix(problem.Message, shape.UnknownField) && !strings.Contains(problem.Message, "did you mean") {
		problem.Message += "; " + bridgeAdvice
	}
	return problem
}
