package render

import (
	"slices"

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
	if origin.fragment != nil {
		if value != nil {
			at = value
		}
		return locateInFragment(origin.fragment, rel.Recipe.Side, at)
	}
	if origin.Source == nil {
		return r.locateGenerated(rel, o, at)
	}
	place := Place{File: origin.Source.File, Line: o.Line(at)}
	if own := trace.SamePath(origin.value(rel.Recipe.Side), o.Root, at); !slices.Equal(own, at) {
		place.Line = origin.Source.Line(own)
	}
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
	valueIn := func(state *manifest.Node, field manifest.Path) *manifest.Node {
		return state.Get(trace.SamePath(state, o.Root, field)...)
	}
	for _, s := range res.Steps {
		i := slices.IndexFunc(fields, func(field manifest.Path) bool {
			// With a schema of its own, the build may keep a value that the trace loses.
			was := valueIn(s.Before, field)
			return !was.Equal(valueIn(s.After, field)) && (!was.Equal(o.Get(field)) || was.Equal(valueIn(res.State, field)))
		})
		if i < 0 {
			continue
		}
		state := s.After // which has the names of the items that it adds
		if s.Patch.IsJSON() {
			state = s.Before
		}
		line, writes := s.Patch.LineIn(rel.Recipe.Side, state, trace.SamePath(s.After, o.Root, at))
		if !writes {
			line, _ = s.Patch.LineIn(rel.Recipe.Side, state, trace.SamePath(s.After, o.Root, fields[i]))
		}
		place = Place{File: s.Patch.Home(), Line: s.Patch.Entry.HomeLine(line)}
	}
	for _, field := range fields {
		written, rendered := valueIn(res.State, field), o.Get(field)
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

func (r *Renderer) locateGenerated(rel *Release, o *manifest.Object, at manifest.Path) Place {
	origin := rel.origins[o]
	if origin.in != nil && len(at) == 2 && at[0] == "data" {
		if place, ok := r.locateData(rel.built, o.Kind.Name, origin.generator.Name(), at[1], o.Get(at).Text()); ok {
			return place
		}
	}
	return origin.place(rel.Declared)
}
