package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// maxNesting ends the walk of an export whose composites name each other.
const maxNesting = 32

type crossplaneImport struct {
	Options
	Result
	export   export
	judge    admitter
	detector detector
	// owners say whose each composed Secret and connection secret is, as object.ImportedFor does.
	owners map[Ref]string
	// needed are the Secrets that the converted objects name.
	needed map[Ref]bool
}

// Crossplane converts a cluster's objects. What a claim or a composite composed gets no manifest:
// its name and external name go into the annotation of the one at the top.
func Crossplane(objects []*object.Object, options Options) *Result {
	c := crossplaneImport{Options: options, export: exportOf(objects), judge: admitter{}, owners: map[Ref]string{}, needed: map[Ref]bool{}}
	c.detector = newDetector(options, c.export.secretValues())
	composed := map[*object.Object]bool{}
	for _, o := range c.export {
		for _, ref := range childrenOf(o) {
			if child := c.export.find(ref); child != nil && isOwnChild(o, child) {
				composed[child] = true
			}
		}
	}
	for _, ref := range c.export.refs() {
		if o := c.export[ref]; !composed[o] && ref.GroupKind != object.SecretKind {
			if err := c.convert(o); err != nil {
				c.omit(ref.String(), "", "%v", err)
			}
		}
	}
	c.takeSecrets()
	c.finish()
	return &c.Result
}

func (c *crossplaneImport) convert(o *object.Object) (err error) {
	m, members := &Manifest{Object: declared(o), Source: refOf(o).String()}, []*object.Object{o}
	find := c.detector.find
	switch {
	case object.Deleting(o):
		return errors.New("it is being deleted")
	case isClaim(o) || isComposite(o):
		members, err = c.convertTree(o, m.Object)
	case object.Value(o, "spec", "forProvider") != nil:
		err = c.convertManaged(o, m)
	case o.GroupVersionKind().Group == "pkg.crossplane.io" && o.GetKind() == "Configuration":
		return errors.New("its XRDs and Compositions are written in its place, as they are now")
	default:
		if o.GetKind() == "Composition" || o.GetKind() == "CompositeResourceDefinition" {
			find = c.detector.findKnown
		}
		err = c.checkPlain(m)
	}
	if err != nil {
		return err
	}
	for _, section := range slices.Sorted(maps.Keys(m.Object.Object)) {
		if path := find(section, m.Object.Object[section]); path != "" {
			return fmt.Errorf("%s %s", path, looksSecret)
		}
	}
	if m.kind == nil {
		c.Manifests = append(c.Manifests, m)
	} else if !c.add(c.judge, m) {
		return nil
	}
	for _, member := range members {
		c.noteSecrets(member)
		c.notePause(m, member)
	}
	return nil
}

// notePause keeps a take-over from starting what someone had stopped. The annotation itself would
// keep kedge from observing.
func (c *crossplaneImport) notePause(m *Manifest, member *object.Object) {
	if object.Paused(member) {
		object.Set(m.Object, "true", "metadata", "annotations", formerlyPausedAnnotation)
		c.omit(m.Source, object.PausedAnnotation, "%s was paused, so take-over passes this by until you remove the annotation %s", refOf(member), formerlyPausedAnnotation)
	}
}

// checkPlain lists what the server will refuse, and leaves the object for its author to mend.
func (c *crossplaneImport) checkPlain(m *Manifest) error {
	kind, err := c.Describe(m.Object.GroupVersionKind().GroupKind(), false)
	if err != nil {
		return err
	}
	for _, problem := range c.judge.problems(kind, m.Object) {
		c.omit(m.Source, problem.Field, "%s; it is written all the same, and applying it will fail", problem.Message)
	}
	return nil
}

// checkAdoptable refuses a resource that kedge would make a second time.
func (c *crossplaneImport) checkAdoptable(o *object.Object) (*schemas.Kind, error) {
	annotation := func(name string) string { return object.Annotation(o, "crossplane.io/external-create-"+name) }
	switch {
	case annotation("pending") > max(annotation("succeeded"), annotation("failed")):
		return nil, errors.New("whether its create went through is not known; settle that in Crossplane first")
	case o.GetKind() == "Workspace" && object.Value(o, "spec", "forProvider", "module") != nil:
		return nil, errors.New("its Terraform state is not in the object; convert that state with `kedge import terraform`")
	}
	return c.Describe(o.GroupVersionKind().GroupKind(), false)
}

func (c *crossplaneImport) convertManaged(o *object.Object, m *Manifest) error {
	kind, err := c.checkAdoptable(o)
	if err != nil {
		return err
	}
	if object.Annotation(o, object.ExternalNameAnnotation) == "" {
		return errors.New("it has no external name, so nothing has been made for it yet")
	}
	m.kind, m.known, m.knownAs = kind, map[string]any{}, object.Annotation(o, object.ExternalNameAnnotation)
	maps.Copy(m.known, object.Map(o, "spec", "forProvider"))
	maps.Copy(m.known, object.Map(o, "status", "atProvider"))
	// A field is not left out for a secret here. It was declared, so the whole object waits for its author.
	t := tidier{kind: kind, spell: asIs, detector: detector{off: true}, omit: func(field, reason string) { c.omit(m.Source, field, "%s", reason) }}
	spec := object.Map(m.Object, "spec")
	// Only the clouds' providers fill a spec with defaults.
	if slices.Contains([]string{"aws", "gcp", "azure"}, kind.Cloud) {
		spec["forProvider"] = t.forProvider(asWritten(kind, model.Parameters(kind, o)))
	}
	delete(spec, "managementPolicy")
	if former := model.ManagementPolicies(o); former != nil && !slices.Contains(former, "*") {
		object.Set(m.Object, "["+strings.Join(former, ", ")+"]", "metadata", "annotations", formerPoliciesAnnotation)
	}
	if config := object.Map(m.Object, "spec", "providerConfigRef"); textAt(config, "name") == defaultConfig && cmp.Or(textAt(config, "kind"), kind.Config.Kind) == kind.Config.Kind {
		delete(spec, "providerConfigRef")
	} else {
		delete(config, "policy")
	}
	maps.DeleteFunc(spec, func(name string, value any) bool { return name != "forProvider" && isEmpty(value) })
	spec["managementPolicies"], spec["deletionPolicy"] = []any{"Observe"}, "Orphan"
	if object.Annotation(o, object.ResourceNameAnnotation) != "" {
		c.omit(m.Source, "ownerReferences", "its composite is not in the export, so it is written as a resource of its own")
	}
	return nil
}

// convertTree annotates the manifest of a claim or a composite, and returns all the objects of its tree.
func (c *crossplaneImport) convertTree(o, manifest *object.Object) (members []*object.Object, err error) {
	if !isClaim(o) && object.Map(o, "spec", "claimRef") != nil {
		return nil, errors.New("its claim is not in the export; export that too")
	}
	imported, err := c.trace(o, 0, &members)
	if err != nil {
		return nil, err
	}
	steering := machinery(manifest)
	if steering["compositionUpdatePolicy"] == "Manual" {
		c.omit(refOf(o).String(), "compositionRevisionRef", "revisions are not imported, so it starts on the Composition as it is now")
	} else {
		delete(steering, "compositionUpdatePolicy")
	}
	delete(steering, "compositionRevisionRef")
	delete(steering, "resourceRefs")
	delete(steering, "environmentConfigRefs")
	if imported.Composition != "" {
		steering["compositionRef"] = map[string]any{"name": imported.Composition}
	}
	object.Set(manifest, imported.Text(), "metadata", "annotations", object.ImportedAnnotation)
	object.Set(manifest, "true", "metadata", "annotations", object.ObserveOnlyAnnotation)
	return members, nil
}

// trace returns what an object and all beneath it are known by.
func (c *crossplaneImport) trace(o *object.Object, depth int, members *[]*object.Object) (imported object.Imported, err error) {
	imported.Name, *members = o.GetName(), append(*members, o)
	switch {
	case depth > maxNesting || len(*members) > len(c.export):
		return imported, errors.New("its composites name each other in a circle")
	case refOf(o).GroupKind == object.SecretKind:
		imported.Namespace = o.GetNamespace()
		return imported, nil
	case object.Value(o, "spec", "forProvider") != nil:
		imported.ExternalName = object.Annotation(o, object.ExternalNameAnnotation)
		_, err = c.checkAdoptable(o)
		return imported, err
	case isClaim(o) && len(childrenOf(o)) == 0:
		return imported, errors.New("it has no composite, so nothing has been made for it yet")
	case !isClaim(o) && !isComposite(o) && !isCrossplanes(o):
		// It stays in its cluster, where an Object of kedge's own adopts it.
		return object.Imported{ExternalName: o.GetName()}, nil
	case isComposite(o):
		imported.UID, imported.Resources = string(o.GetUID()), map[string]object.Imported{}
		imported.Composition = object.String(&object.Object{Object: machinery(o)}, "compositionRef", "name")
	}
	for position, ref := range childrenOf(o) {
		if ref.Name == "" {
			continue
		}
		child := c.export.find(ref)
		if child == nil {
			return imported, fmt.Errorf("%s is not in the export, and would be made a second time; export that too", ref)
		}
		if !isOwnChild(o, child) {
			return imported, fmt.Errorf("it names %s, which is not its own", refOf(child))
		}
		beneath, err := c.trace(child, depth+1, members)
		switch {
		case err != nil:
			return imported, fmt.Errorf("%s: %w", ref, err)
		case isClaim(o):
			beneath.Name = imported.Name
			return beneath, nil
		case ref.GroupKind == object.SecretKind:
			c.owners[refOf(child)] = object.ImportedFor(o)
		}
		// A Secret or a plain resource may be composed inside an Object.
		if beneath.Name != "" && ref.GroupKind != object.SecretKind {
			beneath.Kind = ref.Kind
		}
		// Crossplane knows a resource that has no name by its place in the list.
		imported.Resources[cmp.Or(object.Annotation(child, object.ResourceNameAnnotation), fmt.Sprint("resource-", position))] = beneath
	}
	return imported, nil
}

func (c *crossplaneImport) noteSecrets(o *object.Object) {
	if ref := refOf(o); ref.GroupKind == object.SecretKind {
		c.needed[ref] = true
		return
	}
	for _, ref := range secretsOf(o) {
		// A Composition's may be no more than a placeholder for a patch.
		if c.needed[ref] = true; c.export[ref] == nil && o.GetKind() != "Composition" {
			c.omit(refOf(o).String(), ref.String(), "it is not in the export, so it is not stored")
		}
	}
	if target := object.Map(o, "spec", "writeConnectionSecretToRef"); target != nil {
		ref := Ref{object.SecretKind, cmp.Or(o.GetNamespace(), textAt(target, "namespace")), textAt(target, "name")}
		if secret := c.export[ref]; secret != nil && isOwnConnectionSecret(o, secret) {
			c.owners[ref] = object.ImportedFor(o)
		} else if secret != nil {
			c.omit(refOf(o).String(), "writeConnectionSecretToRef", "%s is not its own, so it will not be written to", ref)
		}
	}
}

func (c *crossplaneImport) takeSecrets() {
	unused := 0
	for _, ref := range c.export.refs() {
		if ref.GroupKind != object.SecretKind {
			continue
		}
		if !c.needed[ref] {
			unused++
			continue
		}
		secret := declared(c.export[ref])
		delete(secret.Object, "immutable")
		if owner := c.owners[ref]; owner != "" {
			object.Set(secret, owner, "metadata", "annotations", object.ImportedForAnnotation)
		}
		c.Secrets = append(c.Secrets, secret)
	}
	if unused > 0 {
		c.omit("Secrets", "", "%d are not stored, since nothing that was converted names them", unused)
	}
}
