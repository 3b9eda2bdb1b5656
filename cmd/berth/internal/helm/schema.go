package helm

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/berth/berth/convert/chart"
)

// validate holds values against the values.schema.json of c and of its subcharts.
func (r *rendering) validate(c *helmchart.Chart, values map[string]any, prefix string) {
	if schema := r.schemaOf(c); schema != nil {
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(values)); ok {
			for len(invalid.Causes) > 0 {
				invalid = slices.MinFunc(invalid.Causes, func(a, b *jsonschema.ValidationError) int {
					return cmp.Or(cmp.Compare(a.InstanceLocation, b.InstanceLocation), cmp.Compare(a.KeywordLocation, b.KeywordLocation))
				})
			}
			// The validator's message may quote the value.
			at := strings.Trim(prefix+strings.ReplaceAll(invalid.InstanceLocation, "/", "."), ".")
			r.report(chart.Problem{Reason: "the chart's values.schema.json refuses " + cmp.Or(at, "the values") + " (" + path.Base(invalid.KeywordLocation) + ")"})
		}
	}
	for _, sub := range c.Dependencies() {
		if own, ok := values[sub.Name()].(map[string]any); ok {
			r.validate(sub, own, prefix+"."+sub.Name())
		}
	}
}

// schemaOf returns nil if the chart has no schema that can be read without the network.
func (l *loaded) schemaOf(c *helmchart.Chart) *jsonschema.Schema {
	if len(c.Schema) == 0 {
		return nil
	}
	schema, known := l.schemas[&c.Schema[0]]
	if !known {
		const name = "file:///values.schema.json"
		compiler := jsonschema.NewCompiler()
		compiler.LoadURL = func(string) (io.ReadCloser, error) { return nil, errors.ErrUnsupported }
		if compiler.AddResource(name, bytes.NewReader(c.Schema)) == nil {
			schema, _ = compiler.Compile(name)
		}
		l.schemas[&c.Schema[0]] = schema
	}
	return schema
}
