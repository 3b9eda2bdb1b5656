package render

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/utils"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
)

// Locate returns the place that set the field at a path of o, which is an object
// of rel or is wrapped in one. If value is not nil, it is the part of the field
// that decides which file that is. Failing all else, the place is the object's source.
func (r *Renderer) Locate(rel *Release, o *manifest.Object, at, value manifest.Path) Place {
	if o.Wrapper != nil {
		if value != nil {
			value = o.PathInWrapper().Key(value...)
		}
		o, at = o.Wrapper, o.PathInWrapper().Key(at...)
	}
	place := r.locateBuilt(rel, o, at, value, true)
	out := rel.origins[o].unpatched(place)
	if out == nil {
		return place
	}
	if value != nil {
		at = value
	}
	at, fields := fieldsOf(o.Root, at)
	for _, f := range slices.Backward(fields) {
		if place := r.locateBuilt(rel, o, f.at, nil, true); rel.origins[o].unpatched(place) == nil {
			return place
		}
	}
	return r.locateOutput(out, at, fields...)
}

// locateBuilt is Locate for all that is not a chart. With toVariables it goes on from a text to a variable in it.
func (r *Renderer) locateBuilt(rel *Release, o *manifest.Object, at, value manifest.Path, toVariables bool) Place {
	origin := rel.origins[o]
	if origin.Source == nil {
		return r.locateGenerated(rel, o, at)
	}
	place := Place{File: origin.Source.File, Line: o.Line(at)}
	if len(at) < 2 && !o.Get(at).IsScalar() {
		return place
	}
	fields := o.Get(at).Values(at)
	if value != nil {
		fields = []manifest.Path{value}
	} else if len(fields) > 1 {
		fields = append(fields, at) // for a patch that takes a member away
	}

	res := r.Trace(rel, o)
	for _, s := range res.Steps {
		i := slices.IndexFunc(fields, func(field manifest.Path) bool { return !s.Before.Get(field...).Equal(s.After.Get(field...)) })
		if i < 0 {
			continue
		}
		line, writes := s.Patch.LineIn(rel.Recipe.Side, s.Before, at)
		if !writes {
			line, _ = s.Patch.LineIn(rel.Recipe.Side, s.Before, fields[i])
		}
		place = Place{File: s.Patch.Home(), Line: s.Patch.Entry.HomeLine(line)}
	}
	for _, field := range fields {
		written, rendered := res.State.Get(field...), o.Get(field)
		if !toVariables || !rendered.IsScalar() || rendered.Equal(written) {
			continue
		}
		variable, isSet := rel.Recipe.Variables.locate(written.Text())
		if place.Unless = variable.Unless; len(fields) > 1 {
			break
		}
		if isSet {
			return variable
		}
		if setter, ok := r.findSetter(rel, o, field); ok {
			return setter
		}
	}
	return place
}

// findSetter looks for a value that no source or patch has among the settings
// of the kustomizations, outermost first. It takes only a line that holds it.
func (r *Renderer) findSetter(rel *Release, o *manifest.Object, field manifest.Path) (Place, bool) {
	text, key := o.Get(field).Text(), field[len(field)-1]
	for _, k := range rel.built.Parts() {
		configs := []*manifest.Object{k.Object}
		for _, name := range slices.Concat(k.Plugins, k.Inputs) {
			if f := r.Manifest(name); f != nil && manifest.IsDataEnding(path.Ext(name)) {
				configs = append(configs, f.Objects()...)
			}
		}
		for _, config := range configs {
			for _, at := range config.Root.Values(nil) {
				step := ""
				if len(at) > 0 {
					step = at[len(at)-1]
				}
				switch isSame := config.Get(at).Text() == text; {
				case isSame && (step == key || step == "count" && key == "replicas" || step == "sourceValue"):
					return Place{File: config.File, Line: config.Line(at)}, true
				case slices.Contains(at, "source"):
					if place, ok := r.locateSource(rel, config.Get(at[:slices.Index(at, "source")+1]), o, text); ok {
						return place, true
					}
				}
			}
		}
	}
	return Place{}, false
}

// locateSource returns the place of a replacement's source, if that has text.
func (r *Renderer) locateSource(rel *Release, source *manifest.Node, target *manifest.Object, text string) (Place, bool) {
	at := manifest.Path(utils.SmarterPathSplitter(trace.Field(source, "fieldPath").Text(), "."))
	kind, name := trace.Field(source, "kind").Text(), trace.Field(source, "name").Text()
	for _, res := range (trace.Tracer{Graph: r.Graph, Side: rel.Recipe.Side, NamesOnly: true}).Trace(rel.built) {
		if res.Source.Kind.Name != kind || name != "" && res.Source.Name != name || res.Source == rel.Source(target) {
			continue
		}
		patched := r.trace(rel.built, rel.Recipe.Side, Origin{Source: res.Source})
		if patched.State.Get(at...).Text() != text {
			continue
		}
		place := Place{File: res.Source.File, Line: res.Source.Line(at)}
		for _, s := range patched.Steps {
			if line, writes := s.Patch.LineIn(rel.Recipe.Side, s.Before, at); writes {
				place = Place{File: s.Patch.Home(), Line: s.Patch.Entry.HomeLine(line)}
			}
		}
		return place, true
	}
	if len(at) != 2 || kind != "ConfigMap" {
		return Place{}, false
	}
	return r.locateData(rel.built, kind, name, at[1], text)
}

func (r *Renderer) locateGenerated(rel *Release, o *manifest.Object, at manifest.Path) Place {
	origin := rel.origins[o]
	if origin.in != nil && len(at) == 2 && at[0] == "data" {
		if place, ok := r.locateData(rel.built, o.Kind.Name, origin.generator.Name(), at[1], o.Get(at).Text()); ok {
			return place
		}
	}
	return origin.place(rel.Declared)
}

// locateData finds where the generators of one name set a key: in a literal, on
// a line of an env file, or as a whole file, whose first line is then given.
func (r *Renderer) locateData(k *trace.Kustomization, kind, name, key, text string) (Place, bool) {
	sets := func(line string) bool {
		value, ok := strings.CutPrefix(strings.TrimSpace(line), key+"=")
		return ok && (kind == "Secret" || strings.Trim(value, `"'`) == strings.Trim(text, `"'`))
	}
	for _, part := range k.Parts() {
		for _, g := range part.Generators() {
			if g.Kind != kind || g.Name() != name {
				continue
			}
			if i := slices.IndexFunc(trace.Field(g.Node, "literals").Texts(), sets); i >= 0 {
				return Place{File: part.Object.File, Line: trace.Field(g.Node, "literals").Items()[i].Line()}, true
			}
			files := trace.Field(g.Node, "files").Texts()
			for _, ref := range g.Sources() {
				f := r.Manifest(r.LocalFile(part, ref))
				switch {
				case f == nil:
				case slices.Contains(files, key+"="+ref), slices.Contains(files, ref) && path.Base(ref) == key:
					return Place{File: f, Line: 1}, true
				default:
					if i := slices.IndexFunc(strings.Split(f.Text, "\n"), sets); i >= 0 {
						return Place{File: f, Line: i + 1}, true
					}
				}
			}
		}
	}
	return Place{}, false
}
