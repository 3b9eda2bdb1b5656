package render

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
)

// An Origin is where a built object comes from.
type Origin struct {
	// Source is nil if a generator made the object, or if it was not found.
	Source *manifest.Object
	// Given is as for a trace.Resource.
	Given bool
	// nth counts the times that the build has included Source before.
	nth int

	output    *output // if a chart made it; Source is then in a generated file, or nil
	generator trace.Generator
	in        *trace.Kustomization // that has the generator
	fragment  *trace.Fragment
}

func (o Origin) place(fallback Place) Place {
	switch {
	case o.output != nil:
		return o.output.placeIn(o.output.file, 0)
	case o.Source != nil:
		return Place{File: o.Source.File, Line: o.Source.Line(nil)}
	case o.in != nil:
		return Place{File: o.in.Object.File, Line: o.in.Object.Line(o.generator.At)}
	}
	return fallback
}

func (o Origin) value(side trace.Side) *manifest.Node {
	if o.Source == nil || o.output != nil {
		return nil
	}
	return side.Of(o.Source)
}

type originsKey struct {
	k     *trace.Kustomization
	build *Build
}

// originsOf pairs the objects of a build with its sources: by name and, where a
// patch or a replacement has changed that, by kind and order.
func (r *Renderer) originsOf(k *trace.Kustomization, side trace.Side, build *Build) []Origin {
	if len(build.Objects) == 0 {
		return nil
	}
	return r.origins.Get(originsKey{k, build}, func() []Origin {
		resources := trace.Tracer{Graph: r.Graph, Side: side, NamesOnly: true}.Trace(k)
		sources, byKey := make([]Origin, len(resources)), map[trace.Key][]int{}
		times := map[*manifest.Object]int{}
		for i, res := range resources {
			sources[i] = Origin{Source: res.Source, Given: res.Given, nth: times[res.Source]}
			byKey[res.Key()] = append(byKey[res.Key()], i)
			times[res.Source]++
		}
		origins := make([]Origin, len(build.Objects))
		take := func(i, source int) { origins[i], sources[source] = sources[source], Origin{} }
		for i, n := range build.Objects {
			if key := trace.KeyOf(n); len(byKey[key]) > 0 {
				take(i, byKey[key][0])
				byKey[key] = byKey[key][1:]
			}
		}
		for i, n := range build.Objects {
			if origins[i].Source != nil {
				continue
			}
			if origins[i] = r.generatorOf(k, trace.KeyOf(n)); origins[i].in != nil {
				continue
			}
			if source := r.renamed(k, side, sources, n); source >= 0 {
				take(i, source)
			}
		}
		return origins
	})
}

// renamed returns the first of the sources that are left which has the kind of n, and which no patch deletes.
func (r *Renderer) renamed(k *trace.Kustomization, side trace.Side, sources []Origin, n *manifest.Node) int {
	return slices.IndexFunc(sources, func(o Origin) bool {
		return o.Source != nil && o.Source.Kind == trace.KindOf(n) && r.trace(k, side, o).State != nil
	})
}

// generatorOf finds the generator with the longest name that is a part of the object's.
func (r *Renderer) generatorOf(k *trace.Kustomization, key trace.Key) (found Origin) {
	found.Given = k.Reads(r.IsGiven)
	if key.Kind != "ConfigMap" && key.Kind != "Secret" {
		return found
	}
	for _, part := range k.Parts() {
		for _, g := range part.Generators() {
			if g.Kind == key.Kind && strings.Contains(key.Name, g.Name()) && len(g.Name()) > len(found.generator.Name()) {
				found.generator, found.in = g, part
			}
		}
	}
	return found
}

type tracedKey struct {
	k      *trace.Kustomization
	side   trace.Side
	source *manifest.Object
}

// trace follows the source of an object through the patches of its build.
func (r *Renderer) trace(k *trace.Kustomization, side trace.Side, o Origin) *trace.Resource {
	return r.traced.Get(tracedKey{k, side, o.Source}, func() []*trace.Resource {
		return trace.Tracer{Graph: r.Graph, Side: side, Only: o.Source, Transformers: true}.Trace(k)
	})[o.nth]
}

// Trace follows the source of an object of rel through its patches. It returns nil if the object has none.
func (r *Renderer) Trace(rel *Release, o *manifest.Object) *trace.Resource {
	origin := rel.origins[o]
	if origin.Source == nil {
		return nil
	}
	return r.trace(rel.built, rel.Recipe.Side, origin)
}
