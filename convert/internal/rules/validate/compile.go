package validate

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/schemas"
)

var builtIns rule.Memo[Type, *jsonschema.Schema]

// builtIn returns berth's own schema for a type, or nil.
func builtIn(t Type) *jsonschema.Schema {
	return builtIns.Get(t, func() *jsonschema.Schema {
		data := schemas.For(t.apiVersion(), t.Kind.Name)
		if data == nil {
			return nil
		}
		schema, err := compile(data)
		if err != nil {
			panic(err) // the tests compile each one
		}
		return schema
	})
}

// CompileAhead starts to compile the built-in schemas for the objects of files.
// That takes as long as all else in a small run, and can go on beside it.
func CompileAhead(files []*manifest.File) {
	started := map[Type]bool{}
	for _, f := range files {
		for _, o := range f.Outline() {
			if t := (Type{o.Kind, o.Version()}); !started[t] {
				started[t] = true
				go builtIn(t)
			}
		}
	}
}

// A compilation is the outcome of compiling a CRD's schema.
type compilation struct {
	schema *jsonschema.Schema
	err    error
}

func compile(data []byte) (*jsonschema.Schema, error) {
	const url = "berth:///schema"
	c := jsonschema.NewCompiler()
	c.Draft = jsonschema.Draft4 // CRDs have its boolean exclusiveMinimum
	c.LoadURL = func(string) (io.ReadCloser, error) { return nil, errors.New("berth follows no reference") }
	if err := c.AddResource(url, bytes.NewReader(data)); err != nil {
		return nil, err
	}
	schema, err := c.Compile(url)
	if invalid := new(jsonschema.ValidationError); errors.As(err, &invalid) {
		cause := leaves(invalid)[0]
		return nil, errors.New(cause.InstanceLocation + ": " + cause.Message)
	}
	return schema, err
}

func servedVersions(crd *manifest.Object) (names []string) {
	versions := crd.Root.Get("spec", "versions").Items()
	for _, v := range versions {
		if served, ok := v.Get("served").Bool(); served || !ok {
			names = append(names, v.Get("name").Text())
		}
	}
	if len(versions) == 0 { // v1beta1
		names = append(names, crd.Root.Get("spec", "version").Text())
	}
	return names
}

// crdSchema returns the schema of a version, which may have none.
func crdSchema(crd *manifest.Object, version string) (schema *manifest.Node, served bool) {
	schema = crd.Root.Get("spec", "validation", "openAPIV3Schema") // v1beta1
	for _, v := range crd.Root.Get("spec", "versions").Items() {
		if own := v.Get("schema", "openAPIV3Schema"); own.IsMap() && v.Get("name").Text() == version {
			schema = own
		}
	}
	return schema, slices.Contains(servedVersions(crd), version)
}

func compileCRD(crd *manifest.Object, schema *manifest.Node) (*jsonschema.Schema, error) {
	keepsUnknown, ok := crd.Root.Get("spec", "preserveUnknownFields").Bool()
	if !ok {
		keepsUnknown = crd.Version() == "v1beta1"
	}
	data, err := json.Marshal(adapt(schema, !keepsUnknown, true))
	if err != nil {
		return nil, err
	}
	return compile(data)
}

// These keywords mean the same in a CRD and in JSON Schema. Formats do not.
var plainKeywords = []string{
	"type", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties",
}

// adapt turns a CRD's schema into the JSON Schema that accepts the same. With
// prunes, a field that it does not list is unknown.
func adapt(in *manifest.Node, prunes, isResource bool) map[string]any {
	flag := func(name string) bool { on, _ := in.Get(name).Bool(); return on }
	out := map[string]any{}
	for _, keyword := range plainKeywords {
		if value := in.Get(keyword); !value.IsEmpty() {
			out[keyword] = value
		}
	}
	if flag("x-kubernetes-int-or-string") {
		out["type"] = []string{"integer", "string"}
	} else {
		adaptBranches(in, out)
	}
	if values := distinct(in.Get("enum").Items()); values != nil {
		out["enum"] = values
	}
	if typ := in.Get("type"); flag("nullable") && !typ.IsEmpty() {
		out["type"] = []any{typ, "null"}
	}
	if items := in.Get("items"); items.IsMap() {
		adapted := adapt(items, prunes, false)
		if flag(preserveUnknown) {
			keepUnknown(adapted)
		}
		out["items"] = adapted
	}

	properties := map[string]any{}
	for _, e := range in.Get("properties").Entries() {
		properties[e.Key] = adapt(e.Value, prunes, false)
	}
	if isResource || flag("x-kubernetes-embedded-resource") {
		for _, name := range []string{"apiVersion", "kind", "metadata"} {
			properties[name] = map[string]any{}
		}
	}
	if len(properties) > 0 {
		out["properties"] = properties
	}
	switch more := in.Get("additionalProperties"); {
	case more.IsMap():
		out["additionalProperties"] = adapt(more, prunes, false)
	case flag("additionalProperties") || flag(preserveUnknown):
	case prunes && in.Get("type").Text() == "object":
		out["additionalProperties"] = false
	}
	defaulted := func(name *manifest.Node) bool { return in.Get("properties", name.Text(), "default") != nil }
	if required := slices.DeleteFunc(distinct(in.Get("required").Items()), defaulted); len(required) > 0 {
		out["required"] = required
	}
	return out
}

const preserveUnknown = "x-kubernetes-preserve-unknown-fields"

// keepUnknown opens the items of a list that preserves unknown fields. As in
// the API server, that reaches through lists, but not into the listed fields.
func keepUnknown(items map[string]any) {
	if items["additionalProperties"] == false {
		delete(items, "additionalProperties")
	}
	if inner, ok := items["items"].(map[string]any); ok {
		keepUnknown(inner)
	}
}

// adaptBranches adapts the schemas that a value must match besides. They say
// nothing about unknown fields.
func adaptBranches(in *manifest.Node, out map[string]any) {
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		var branches []any
		for _, branch := range in.Get(keyword).Items() {
			branches = append(branches, adapt(branch, false, false))
		}
		if branches != nil {
			out[keyword] = branches
		}
	}
	if not := in.Get("not"); not.IsMap() {
		out["not"] = adapt(not, false, false)
	}
}

// distinct drops repeats, which Kubernetes allows and draft 4 does not.
func distinct(values []*manifest.Node) (out []*manifest.Node) {
	seen := map[string]bool{}
	for _, v := range values {
		if key := string(v.JSON()); !seen[key] {
			seen[key], out = true, append(out, v)
		}
	}
	return out
}
