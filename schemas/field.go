package schemas

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Type is the JSON shape of a field, or of each item where the field is a list.
type Type string

// The types of field.
const (
	String    Type = "string"
	Integer   Type = "integer"
	Number    Type = "number"
	Boolean   Type = "boolean"
	StringMap Type = "map"
	Object    Type = "object"
	SecretKey Type = "secretKey" // a SecretKeyRef
	Any       Type = "any"       // any JSON value, compared whole
)

// Field describes one field of a kind.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// List makes the field a list of Type. Order carries no meaning unless Ordered is set.
	List    bool     `json:"list,omitempty"`
	Ordered bool     `json:"ordered,omitempty"`
	Fields  []Field  `json:"fields,omitempty"`
	Enum    []string `json:"enum,omitempty"`

	// Required fields are needed to create the resource, though not to adopt one.
	Required bool `json:"required,omitempty"`
	// Immutable fields are fixed at creation.
	Immutable bool `json:"immutable,omitempty"`
	// Output fields come from the cloud and cannot be declared.
	Output bool `json:"output,omitempty"`
	// Option fields steer kedge's calls. The cloud never reports them, so they are not compared.
	Option bool `json:"option,omitempty"`
	// Attached fields are emptied in the cloud when they are taken out of the spec. One may be inside
	// an object, though not inside a list.
	Attached bool `json:"attached,omitempty"`
	// StartsEmpty fields lose the cloud's own default at creation, unless they are declared.
	StartsEmpty bool `json:"startsEmpty,omitempty"`
	// GuardsDeletion fields are brought to their declared value before a delete is sent.
	GuardsDeletion bool `json:"guardsDeletion,omitempty"`
	// FoldCase compares the field without regard to letter case.
	FoldCase bool `json:"foldCase,omitempty"`
	// Quotable Booleans may also be written "true" and "false".
	Quotable bool `json:"quotable,omitempty"`
	// Parent fields name what the resource lives in. Resources with one parent share a shard.
	Parent bool `json:"parent,omitempty"`

	// Lone lists of Objects may be written as their one item.
	Lone bool `json:"lone,omitempty"`
	// ListIn names the versions that spell this Object as a list of one.
	ListIn    []string   `json:"listIn,omitempty"`
	Reference *Reference `json:"reference,omitempty"`
}

// Reference says how a field can take its value from another managed resource.
type Reference struct {
	Target schema.GroupKind `json:"target"`
	// Value is the target's field that is taken, such as "atProvider.arn". Empty means its
	// external name.
	Value string `json:"value,omitempty"`
	// Prefix goes before the value.
	Prefix string `json:"prefix,omitempty"`
	// RefField and SelectorField are the sibling fields that name the target.
	RefField      string `json:"refField"`
	SelectorField string `json:"selectorField"`
}

// SecretKeyRef names one value in a Secret.
type SecretKeyRef struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Key       string `json:"key"`
}

// FieldsOf describes the struct T. Names come from `json` tags, and the rest from these:
//
//	kedge:"required,immutable"  or any other of Field's flags, in lower case
//	enum:"a,b"
//	listin:"v1beta1"
//	ref:"ec2.aws.upbound.io/VPC"
//	refas:"subnetId"            the stem of the …Ref(s) and …Selector fields, if not the field's name
//	reffield:"subnetIdsRef"     the …Ref(s) field, if the stem does not give it
//	refvalue:"atProvider.arn"
//
// It panics on a tag or type that it does not know, since that is a fault in the program.
func FieldsOf[T any]() []Field {
	return structFields(reflect.TypeFor[T]())
}

func structFields(t reflect.Type) []Field {
	var fields []Field
	for _, member := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		if member.Anonymous || !member.IsExported() || name == "-" {
			continue
		}
		field := Field{Name: name, Enum: tagList(member, "enum"), ListIn: tagList(member, "listin")}
		field.setShape(member.Type)
		for _, trait := range tagList(member, "kedge") {
			field.setTrait(trait)
		}
		field.setReference(member.Tag)
		fields = append(fields, field)
	}
	return fields
}

func tagList(member reflect.StructField, key string) []string {
	if value := member.Tag.Get(key); value != "" {
		return strings.Split(value, ",")
	}
	return nil
}

func (f *Field) setShape(t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer:
		f.setShape(t.Elem())
	case reflect.Slice:
		f.List = true
		f.setShape(t.Elem())
	case reflect.String:
		f.Type = String
	case reflect.Int, reflect.Int32, reflect.Int64:
		f.Type = Integer
	case reflect.Float64:
		f.Type = Number
	case reflect.Bool:
		f.Type = Boolean
	case reflect.Interface:
		f.Type = Any
	case reflect.Map:
		if f.Type = StringMap; t.Elem().Kind() == reflect.Interface {
			f.Type = Any
		}
	case reflect.Struct:
		if t == reflect.TypeFor[SecretKeyRef]() {
			f.Type = SecretKey
			return
		}
		f.Type, f.Fields = Object, structFields(t)
	default:
		panic(fmt.Sprintf("field %s: cannot describe a %s", f.Name, t))
	}
}

func (f *Field) setTrait(trait string) {
	flag, known := map[string]*bool{
		"required": &f.Required, "immutable": &f.Immutable, "output": &f.Output, "option": &f.Option,
		"attached": &f.Attached, "startsempty": &f.StartsEmpty, "guardsdeletion": &f.GuardsDeletion,
		"foldcase": &f.FoldCase, "ordered": &f.Ordered, "parent": &f.Parent, "quotable": &f.Quotable,
	}[trait]
	if !known {
		panic(fmt.Sprintf("field %s: unknown trait %q", f.Name, trait))
	}
	*flag = true
}

func (f *Field) setReference(tag reflect.StructTag) {
	group, kind, ok := strings.Cut(tag.Get("ref"), "/")
	if !ok {
		return
	}
	stem := f.Name
	if other := tag.Get("refas"); other != "" {
		stem = other
	}
	f.Reference = &Reference{
		Target:        schema.GroupKind{Group: group, Kind: kind},
		Value:         tag.Get("refvalue"),
		RefField:      stem + "Ref",
		SelectorField: stem + "Selector",
	}
	if f.List {
		f.Reference.RefField += "s"
	}
	f.Reference.RefField = cmp.Or(tag.Get("reffield"), f.Reference.RefField)
}

// Field returns the kind's top-level field of that name, or nil.
func (k *Kind) Field(name string) *Field {
	at := slices.IndexFunc(k.Fields, func(f Field) bool { return f.Name == name })
	if at < 0 {
		return nil
	}
	return &k.Fields[at]
}
