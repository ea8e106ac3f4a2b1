package model

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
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

func checkMetadata(kind *schemas.Kind, o *object.Object, found *findings) {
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
	if kind.Class == schemas.Claim && len(meta.Name) > object.MaxLabel {
		found.fail(fieldpath.Of("metadata", "name"), "is put in a label of all that the claim makes; shorten it to %d characters", object.MaxLabel)
	}
	if _, err := object.ImportedOf(o); err != nil {
		found.fail(fieldpath.Of("metadata", "annotations", object.ImportedAnnotation), "%v", err)
	}
	if value, set := meta.Annotations[object.ObserveOnlyAnnotation]; set && (value != "true" || kind.Definition == nil) {
		found.fail(fieldpath.Of("metadata", "annotations", object.ObserveOnlyAnnotation), `is only for a claim or a composite, and must be "true" or left out`)
	}
	warnOfMisplaced(meta, found)
	validName := validation.NameIsDNSSubdomain
	if kind.GroupKind() == namespaceKind {
		validName = validation.ValidateNamespaceName
	} else if kind.Group == rbacv1.GroupName {
		validName = validRBACName
	}
	found.adopt(validation.ValidateObjectMeta(&meta, meta.Namespace != "", validName, field.NewPath("metadata")))
}

// warnOfMisplaced catches the slips that would make a new resource in place of adopting one, or
// change one that was meant to be paused.
func warnOfMisplaced(meta metav1.ObjectMeta, found *findings) {
	steering := []string{object.ExternalNameAnnotation, object.PausedAnnotation}
	meant := func(key string) string {
		for _, known := range steering {
			_, want, _ := strings.Cut(known, "/")
			if domain, name, _ := strings.Cut(key, "/"); strings.HasPrefix(domain, "cross") && shape.Nearest(name, []string{want}) != "" {
				return known
			}
		}
		return ""
	}
	for key := range meta.Annotations {
		if known := meant(key); known != "" && known != key {
			found.warn(fieldpath.Of("metadata", "annotations", key), "has no effect; did you mean %s?", known)
		}
	}
	for key := range meta.Labels {
		if known := meant(key); known != "" {
			found.warn(fieldpath.Of("metadata", "labels", key), "has no effect as a label; did you mean the annotation %s?", known)
		}
	}
}
