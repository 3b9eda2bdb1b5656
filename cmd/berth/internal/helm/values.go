package helm

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert/chart"
)

var assign = map[chart.Form]func(string, map[string]any) error{
	chart.Set: strvals.ParseInto, chart.SetString: strvals.ParseIntoString, chart.SetLiteral: strvals.ParseLiteralInto,
}

// merge applies layers over values. One that cannot be read is reported and left out.
func (r *rendering) merge(values map[string]any, layers []chart.Layer) map[string]any {
	read := map[string]map[string]any{}
	for _, layer := range layers {
		if set := assign[layer.Form]; set != nil {
			if set(layer.Key+"="+r.markAssignment(layer), values) != nil {
				r.report(chart.Problem{Layer: layer.Name, Reason: "Helm cannot read the assignment to " + layer.Key})
			}
			continue
		}
		if read[layer.Name] == nil {
			read[layer.Name] = r.parse(layer)
		}
		values = loader.MergeMaps(values, read[layer.Name])
	}
	return values
}

// secondDocument matches a "---" that follows something other than comments.
var secondDocument = regexp.MustCompile(`(?ms)^[^#\s-].*^---`)

func (r *rendering) parse(layer chart.Layer) map[string]any {
	text, place := layer.Text, chart.Mark{Layer: layer.Name}
	if layer.Form == chart.InChart {
		i := slices.IndexFunc(r.chart.Raw, func(f *common.File) bool { return f.Name == path.Clean(layer.Text) })
		if i < 0 {
			if !layer.Optional {
				r.report(chart.Problem{Layer: layer.Name, Reason: "the chart has no values file " + layer.Text})
			}
			return nil
		}
		text, place = string(r.chart.Raw[i].Data), chart.Mark{}
	}
	values, err := loader.LoadValues(strings.NewReader(text))
	if err == nil && strings.Contains(text, "\n---") && secondDocument.MatchString(text) {
		if r.mayDiffer = true; r.asHelm3 {
			values = nil
			err = yaml.Unmarshal([]byte(text), &values) // reads the first document
		}
	}
	if err != nil {
		r.report(chart.Problem{Layer: layer.Name, Line: lineOf(err), Reason: "Helm cannot read these values as a YAML map"})
		return nil
	}
	return r.markMap(values, place)
}

func (r *rendering) defaultsOf(c *helmchart.Chart) map[string]any {
	if c == r.chart && len(r.request.Defaults) > 0 {
		return r.merge(map[string]any{}, r.request.Defaults)
	}
	var place chart.Mark
	if dir := r.dirs[c]; dir != "" {
		place.File = path.Join(dir, "values.yaml")
	}
	return r.markMap(c.Values, place)
}

// describeDefaults returns chart.Result.Defaults for c, whose dependencies have been processed.
func (r *rendering) describeDefaults(c *helmchart.Chart) string {
	defaults := loader.MergeMaps(r.chart.Values, nil)
	for _, sub := range c.Dependencies() {
		values, _ := commonutil.CoalesceValues(sub, nil) // the rendering has merged these already
		values = loader.MergeMaps(sub.Values, values)    // which drops the nulls
		delete(values, "enabled")
		defaults[sub.Name()] = values
	}
	for _, name := range r.Disabled {
		defaults[name] = map[string]any{"enabled": false}
	}
	text, _ := json.Marshal(defaults) // values are read from JSON
	return string(text)
}

// placesPods matches the keys of the maps that templates print whole, nulls and all, to place a pod.
var placesPods = regexp.MustCompile(`(?i)selector|affinity|tolerations`)

// nullDefaults notes whether a null among the defaults of c matters. Helm 4 drops
// those. Helm 3 treats them as if the user had given them, so for it they are returned.
func (r *rendering) nullDefaults(c *helmchart.Chart) map[string]any {
	nulls := map[string]any{}
	subcharts := map[string]*helmchart.Chart{}
	for _, sub := range c.Dependencies() {
		subcharts[sub.Name()] = sub
		for _, d := range c.Metadata.Dependencies {
			if d.Name == sub.Name() && d.Alias != "" {
				subcharts[d.Alias] = sub
			}
		}
	}
	for key, value := range c.Values {
		var below map[string]any
		if sub := subcharts[key]; sub != nil {
			below = sub.Values
		}
		if found := r.nullsIn(value, below, placesPods.MatchString(key)); len(found) > 0 {
			nulls[key] = found
		}
	}
	for name, sub := range subcharts {
		if found := r.nullDefaults(sub); len(found) > 0 {
			nulls = loader.MergeMaps(map[string]any{name: found}, nulls)
		}
	}
	if r.mayDiffer = r.mayDiffer || len(nulls) > 0; !r.asHelm3 && c.IsRoot() {
		return map[string]any{}
	}
	return nulls
}

// nullsIn returns the nulls of value that cancel a default in below, or that place a pod.
func (r *rendering) nullsIn(value any, below map[string]any, places bool) (nulls map[string]any) {
	members, _ := value.(map[string]any)
	for key, member := range members {
		var found any
		if _, isMap := member.(map[string]any); isMap {
			under, _ := below[key].(map[string]any)
			inner := r.nullsIn(member, under, places || placesPods.MatchString(key))
			if found = inner; len(inner) == 0 {
				continue
			}
		} else if member != nil || !places && below[key] == nil {
			continue
		}
		if nulls == nil {
			nulls = map[string]any{}
		}
		nulls[key] = found
	}
	return nulls
}

// printed returns a scalar as a template prints it.
func printed(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case nil:
		return "null"
	case float64:
		if v == float64(int64(v)) {
			return fmt.Sprint(int64(v))
		}
	}
	return fmt.Sprint(value)
}
