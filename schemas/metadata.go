package schemas

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
)

func metadataSchema() shape.Schema {
	timestamp := shape.Schema{Type: "string", Format: "date-time"}
	return shape.Object(shape.Fields{
		"name": shape.String, "generateName": shape.String, "namespace": shape.String,
		"labels": shape.StringMap, "annotations": shape.StringMap,
		"uid": shape.String, "resourceVersion": shape.String, "generation": shape.Integer, "selfLink": shape.String,
		"creationTimestamp": timestamp, "deletionTimestamp": timestamp, "deletionGracePeriodSeconds": shape.Integer,
		"finalizers":    shape.List(shape.String),
		"managedFields": shape.List(shape.AnyObject),
		"ownerReferences": shape.List(shape.Object(shape.Fields{
			"apiVersion": shape.String, "kind": shape.String, "name": shape.String, "uid": shape.String,
			"controller": shape.Boolean, "blockOwnerDeletion": shape.Boolean,
		})),
	})
}

func checkMetadata(kind *Kind, o *object.Object, found *findings) {
	meta, err := object.Decode[metav1.ObjectMeta](o, "metadata")
	if err != nil {
		// The schema has usually said the same already, and better.
		if !slices.ContainsFunc(found.errors, func(p Problem) bool { return strings.HasPrefix(p.Field, "metadata") }) {
			found.fail(fieldpath.Of("metadata"), "%v", err)
		}
		return
	}
	if meta.Name == "" {
		if meta.GenerateName == "" {
			found.fail(fieldpath.Of("metadata", "name"), shape.Required)
		}
		meta.Name = "generated"
	}
	validName := validation.NameIsDNSSubdomain
	if kind.GroupKind() == namespaceKind {
		validName = validation.ValidateNamespaceName
	}
	found.adopt(validation.ValidateObjectMeta(&meta, meta.Namespace != "", validName, field.NewPath("metadata")))
}
