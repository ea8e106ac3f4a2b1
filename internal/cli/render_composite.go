package cli

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedge/kedge/internal/claim"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// standInSuffix takes the place of the end of a composite's name, which only a server can derive.
const standInSuffix = "xxxxx"

// loadComposite returns the XR at the path, or that of the claim there, and the kinds of its XRD.
func (r *renderer) loadComposite(path string, composition *object.Object) (*object.Object, []schemas.Kind, error) {
	kind := object.ComposedBy(composition)
	defined, err := r.loadKinds(kind.GroupKind())
	if err != nil {
		return nil, nil, err
	}
	documents, err := manifest.Load([]string{path}, r.stdin)
	if err != nil {
		return nil, nil, err
	}
	want := sought{
		name: kind.GroupKind().String() + " that the Composition composes", matches: ofKind(kind.GroupKind()),
		advice: "check its apiVersion and kind; if it is a claim, give the XRD with --xrd",
	}
	isClaim := !slices.ContainsFunc(documents, func(d manifest.Document) bool { return want.matches(d.Object) })
	if isClaim {
		want.matches = func(o *object.Object) bool { return claims(o, kind, defined) }
	}
	given, err := r.chooseOne(path, documents, want)
	if err != nil {
		return nil, nil, err
	}
	if given.Object.GetName() == "" {
		return nil, nil, r.refuse(given, model.Problems{{Field: "metadata.name", Message: "is required, as text; add it"}})
	}
	if defined != nil {
		// Like crossplane render, this takes the XRD's defaults and goes on with an XR that breaks its rules.
		admitted, _, err := admitCopy(model.NewCatalog(defined...), given.Object)
		printWarnings(r.errOut, given, problemsIn(err))
		given.Object.Object["spec"] = admitted.Object["spec"]
	}
	if isClaim {
		return compositeOfClaim(given.Object, kind), defined, nil
	}
	return given.Object, defined, nil
}

// claims reports whether an object is a claim for a kind. Without an XRD, only the customary
// names can tell: Store for XStore or CompositeStore, and StoreClaim for Store.
func claims(o *object.Object, composite schema.GroupVersionKind, defined []schemas.Kind) bool {
	kind := o.GroupVersionKind()
	switch {
	case kind.Group != composite.Group:
		return false
	case defined != nil:
		return kind.Kind == defined[0].Definition.ClaimKind
	default:
		return slices.Contains([]string{"X" + kind.Kind, "Composite" + kind.Kind}, composite.Kind) || kind.Kind == composite.Kind+"Claim"
	}
}

func compositeOfClaim(o *object.Object, kind schema.GroupVersionKind) *object.Object {
	o.SetNamespace(cmp.Or(o.GetNamespace(), object.DefaultNamespace))
	name := object.Suffixed(o.GetName(), standInSuffix, validation.DNS1123LabelMaxLength)
	return claim.Composite(o, kind, cmp.Or(object.String(o, "spec", "resourceRef", "name"), name))
}

// loadKinds returns nil without --xrd.
func (r *renderer) loadKinds(kind schema.GroupKind) ([]schemas.Kind, error) {
	if r.xrdPath == "" {
		return nil, nil
	}
	xrd, err := r.loadOne(r.xrdPath, sought{
		name: "XRD of " + kind.String(), advice: "check its group and names.kind",
		matches: func(o *object.Object) bool {
			return ofKind(xrdGroupKind)(o) && object.String(o, "spec", "group") == kind.Group && object.String(o, "spec", "names", "kind") == kind.Kind
		},
	})
	if err != nil {
		return nil, err
	}
	kinds, err := model.FromXRD(xrd.Object)
	if err != nil {
		return nil, r.refuse(xrd, err)
	}
	return kinds, nil
}
