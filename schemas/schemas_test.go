package schemas_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/schemas"
)

// schema is what ours and a CRD's have in common.
type schema struct {
	Ref                  string `json:"$ref"`
	Definitions          map[string]*schema
	Type                 any
	IntOrString          bool `json:"x-kubernetes-int-or-string"`
	Properties           map[string]*schema
	AdditionalProperties json.RawMessage
	Items                *schema
	Required, Enum       []any
	Pattern              string
	Minimum, MaxLength   any
	Default              any
}

func load(t *testing.T, apiVersion, kind string) *schema {
	t.Helper()
	data := schemas.For(apiVersion, kind)
	if _, err := jsonschema.CompileString("berth:///schema", string(data)); err != nil {
		t.Fatal(err)
	}
	var s schema
	if err := json.Unmarshal(data, &s); err != nil {
		t.Fatal(err)
	}
	return &s
}

func (s *schema) resolve(root *schema) *schema {
	if s.Ref != "" {
		return root.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")]
	}
	return s
}

func (s *schema) values() (values *schema) {
	if json.Unmarshal(s.AdditionalProperties, &values) != nil {
		return nil
	}
	return values
}

func loadCRD(t *testing.T, file, version string) *schema {
	t.Helper()
	shared := filepath.Join("..", "..", "shared")
	if _, err := os.Stat(shared); err != nil {
		t.Skipf("%s needs ../shared/crds/%s.yaml", t.Name(), file)
	}
	data, err := os.ReadFile(filepath.Join(shared, "crds", file+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var crd struct {
		Spec struct {
			Versions []struct {
				Name   string
				Schema struct{ OpenAPIV3Schema *schema }
			}
		}
	}
	if err := yaml.Unmarshal(data, &crd); err != nil {
		t.Fatal(err)
	}
	for _, v := range crd.Spec.Versions {
		if v.Name == version {
			return v.Schema.OpenAPIV3Schema
		}
	}
	t.Fatalf("%s has no %s", file, version)
	return nil
}

// differences lists where ours says something other than real.
func differences(root, ours, real *schema, at string) (found []string) {
	if real == nil {
		return []string{at + " is not in the CRD"}
	}
	ours = ours.resolve(root)
	if real.IntOrString {
		real = &schema{Type: []any{"integer", "string"}}
	}
	facts := func(s *schema) string { return fmt.Sprint(s.Type, s.Enum, s.Pattern, s.Minimum, s.MaxLength) }
	if facts(ours) != facts(real) {
		found = append(found, fmt.Sprintf("%s is %s, not %s", at, facts(ours), facts(real)))
	}
	for _, name := range ours.Required {
		if !slices.Contains(real.Required, name) || real.Properties[name.(string)].Default != nil {
			found = append(found, fmt.Sprintf("%s does not require %s", at, name))
		}
	}
	for name := range real.Properties {
		if string(ours.AdditionalProperties) == "false" && ours.Properties[name] == nil {
			found = append(found, at+"."+name+" is not in ours")
		}
	}
	for name, member := range ours.Properties {
		found = append(found, differences(root, member, real.Properties[name], at+"."+name)...)
	}
	if ours.Items != nil {
		found = append(found, differences(root, ours.Items, real.Items, at+"[]")...)
	}
	if values := ours.values(); values != nil {
		found = append(found, differences(root, values, real.values(), at+".*")...)
	}
	return found
}

func TestSchemasAgreeWithTheCRDs(t *testing.T) {
	for _, c := range []struct{ apiVersion, kind, crd, lacks string }{
		{"org.eclipse.che/v1", "CheCluster", "checluster-7.121.0", ""},
		{"org.eclipse.che/v2", "CheCluster", "checluster-7.121.0", ""},
		{"operator.m3db.io/v1alpha1", "M3DBCluster", "m3dbcluster-v0.14.0", ""},
		{"data.fluid.io/v1alpha1", "Dataset", "fluid-dataset-v0.7.0", ""},
		{"data.fluid.io/v1alpha1", "Dataset", "fluid-dataset-v1.0.8", ""},
		{"crownlabs.polito.it/v1alpha2", "Template", "crownlabs-template-2025-11-15-71996c3bd", ".spec.nodeSelector"},
		{"crownlabs.polito.it/v1alpha2", "Template", "crownlabs-template-v0.15.0", ".spec.environmentList[].nodeSelector"},
	} {
		t.Run(c.crd, func(t *testing.T) {
			ours := load(t, c.apiVersion, c.kind)
			var want []string
			if c.lacks != "" {
				want = []string{c.lacks + " is not in the CRD"} // it is the other layout's
			}
			if got := differences(ours, ours, loadCRD(t, c.crd, filepath.Base(c.apiVersion)), ""); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestConfigSchemaAgreesWithConfig(t *testing.T) {
	root := load(t, "berth/v1", "Migration")
	settings := maps.Clone(root.Properties["spec"].Properties)
	types := map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Slice: "array"}
	for field := range reflect.TypeFor[convert.Config]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" {
			continue
		}
		s := settings[name]
		if s == nil || !strings.Contains(fmt.Sprint(s.resolve(root).Type), types[field.Type.Kind()]) {
			t.Errorf("the schema lacks %s, or its type %s", name, field.Type)
			continue
		}
		delete(settings, name)
		for _, value := range s.Enum {
			var cfg convert.Config
			reflect.ValueOf(&cfg).Elem().FieldByIndex(field.Index).SetString(value.(string))
			if err := cfg.Validate(); err != nil {
				t.Error(err)
			}
		}
	}
	for name := range settings {
		t.Errorf("Config lacks %s", name)
	}
}

func TestForAnUnknownType(t *testing.T) {
	if data := schemas.For("template.openshift.io/v1", "Template"); data != nil {
		t.Errorf("got %s", data)
	}
}
