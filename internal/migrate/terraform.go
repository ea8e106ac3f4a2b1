package migrate

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/upbound"
	"github.com/kedge/kedge/schemas"
)

// logicalProviders make nothing that could be found again: all that they have is in the state.
var logicalProviders = []string{"archive", "external", "local", "null", "random", "terraform", "time", "tls"}

var cloudProviders = []string{"aws", "azurerm", "google", "google-beta"}

// contentFields are for the types that are written whole at each update.
var contentFields = map[string][]string{
	"aws_s3_object": {"content", "contentBase64"}, "aws_s3_bucket_object": {"content", "contentBase64"},
	"google_storage_bucket_object": {"content", "contentSecretRef"}, "azurerm_storage_blob": {"sourceContent", "sourceUri"},
}

// TerraformOptions say how a state is converted.
type TerraformOptions struct {
	Options
	// KindOf names the kind of a type that is not Upbound's.
	KindOf func(provider, typ string) schema.GroupKind
	// Configs name the ProviderConfig of "aws.west", of "aws" or, under "", of all the rest.
	Configs map[string]string
	// Region is for an AWS resource where the state does not show one.
	Region          string
	SecretNamespace string
}

type terraformImport struct {
	TerraformOptions
	Result
	names    namer
	judge    admitter
	detector detector
	parts    parts
	// regions are those that the resources of each provider configuration show.
	regions map[string][]string
}

// Terraform converts a state's resources.
func Terraform(state *State, options TerraformOptions) *Result {
	t := terraformImport{
		TerraformOptions: options, names: newNamer(options.Prefix), judge: admitter{},
		detector: newDetector(options.Options, slices.Clone(state.secrets)), parts: partsIn(state.instances), regions: map[string][]string{},
	}
	instances := slices.SortedStableFunc(slices.Values(state.instances), func(a, b instance) int { return strings.Compare(a.address, b.address) })
	for _, i := range instances {
		if region := i.region(); region != "" && !slices.Contains(t.regions[i.config()], region) {
			t.regions[i.config()] = append(t.regions[i.config()], region)
		}
	}
	for _, i := range instances {
		if err := t.convert(i); err != nil {
			t.omit(i.address, "", "%v", err)
		}
	}
	t.finish()
	return &t.Result
}

func (i instance) config() string { return strings.TrimSuffix(i.provider+"."+i.alias, ".") }

// region is an AWS resource's. Before version 6 of the provider, only an ARN shows it.
func (i instance) region() string {
	if arn := strings.Split(textAt(i.attributes, "arn"), ":"); len(arn) > 3 {
		return cmp.Or(textAt(i.attributes, "region"), arn[3])
	}
	return textAt(i.attributes, "region")
}

func (t *terraformImport) convert(i instance) error {
	kind, err := t.kindOf(i)
	if err != nil {
		return err
	}
	name := t.names.name(kind.GroupKind(), i.address, i.words...)
	c := t.tidy(i, kind, name)
	if c.needsBridge {
		if twin, err := t.Describe(kind.GroupKind(), true); err == nil {
			c = t.tidy(i, twin, name)
		}
	}
	switch {
	case c.identity.external == "":
		return errors.New("the state has no id for it, so it could not be found")
	case t.detector.findKnown("id", c.identity.external) != "":
		return errors.New("its name " + looksSecret)
	case contentFields[i.typ] != nil && !slices.ContainsFunc(contentFields[i.typ], func(field string) bool { return c.forProvider[field] != nil }):
		return errors.New("its content is from a file or looks secret, and without that a repair would empty it")
	}
	m := &Manifest{Source: i.address, kind: c.kind, known: c.known, knownAs: c.identity.observed}
	m.Object = observing(c.kind, name, c.identity.external, cmp.Or(t.Configs[i.config()], t.Configs[i.provider], t.Configs[""]), c.forProvider)
	if c.kind != kind {
		object.Set(m.Object, "true", "metadata", "annotations", object.BridgeAnnotation)
	}
	if !t.add(t.judge, m) {
		return nil
	}
	t.Secrets, t.Omissions = append(t.Secrets, c.secrets...), append(t.Omissions, c.omissions...)
	if i.tainted {
		t.omit(i.address, "tainted", "Terraform would have replaced it, and kedge will not")
	}
	return nil
}

func (t *terraformImport) kindOf(i instance) (*schemas.Kind, error) {
	switch known, isUpbound := upbound.OfType(i.typ); {
	case i.deposed:
		return nil, errors.New("it is an old copy that Terraform has yet to destroy")
	case slices.Contains(logicalProviders, i.provider):
		return nil, errors.New("it stands for nothing in a cloud; what other resources took from it is in their fields and Secrets")
	case i.attributes == nil:
		return nil, errors.New("the state has it in an old form; refresh the state first")
	case isUpbound:
		return t.Describe(known.GroupKind(), false)
	case slices.Contains(cloudProviders, i.provider), i.provider == "" || i.typ == "":
		return nil, errors.New("kedge has no kind for this type")
	}
	return t.Describe(t.KindOf(i.provider, i.typ), false)
}

// conversion is one instance's values as one kind takes them.
type conversion struct {
	kind               *schemas.Kind
	identity           identity
	forProvider, known map[string]any
	secrets            []*object.Object
	omissions          []Omission
	// needsBridge says that a value is for a field which the native kind refuses.
	needsBridge bool
}

func (t *terraformImport) tidy(i instance, kind *schemas.Kind, name string) conversion {
	c := conversion{kind: kind, identity: identify(i, kind), known: map[string]any{}}
	values := maps.Clone(i.attributes)
	delete(values, c.identity.repeats)
	t.parts.takeOut(i, values)
	takeInheritedTags(kind, values)
	if kind.Cloud == "aws" {
		t.place(i, kind, values)
	}
	for key, value := range values {
		c.known[upbound.FieldName(key)] = value
	}
	_, service := cloudAndService(kind.Group)
	secrets := &vault{namespace: t.SecretNamespace, name: strings.ToLower(name + "-" + service + "-" + kind.Kind)}
	tidier := tidier{kind: kind, spell: upbound.FieldName, detector: t.detector, vault: secrets, omit: func(field, reason string) {
		c.omissions = append(c.omissions, Omission{i.address, field, reason})
		c.needsBridge = c.needsBridge || !kind.Bridged && slices.Contains(kind.Unsupported, field)
	}}
	c.forProvider = tidier.forProvider(values)
	c.secrets = secrets.all()
	return c
}

// place settles an AWS resource's region. A global kind has none, or takes one only for older manifests' sake.
func (t *terraformImport) place(i instance, kind *schemas.Kind, values map[string]any) {
	delete(values, "region")
	if field := kind.Field("region"); field == nil || field.Option {
		return
	}
	region := cmp.Or(i.region(), t.Region)
	if shown := t.regions[i.config()]; region == "" && len(shown) == 1 {
		region = shown[0]
	}
	if region != "" {
		values["region"] = region
	}
}

// takeInheritedTags declares what the provider's default tags or labels added, since nothing else will keep them.
func takeInheritedTags(kind *schemas.Kind, values map[string]any) {
	labels := "labels"
	if kind.TagsAt == "resourceLabels" {
		labels = "resource_labels"
	}
	for all, own := range map[string]string{"tags_all": "tags", "terraform_labels": labels} {
		if _, has := values[own]; has && !isEmpty(values[all]) {
			inherited, _ := values[all].(map[string]any)
			declared, _ := values[own].(map[string]any)
			merged := map[string]any{}
			maps.Copy(merged, inherited)
			maps.Copy(merged, declared)
			values[own] = merged
		}
	}
}
