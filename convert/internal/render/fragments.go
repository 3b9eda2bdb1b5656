package render

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/workload"
)

// addFragments gives a release what its patches say of the placement of the objects that its build leaves out.
func (r *Renderer) addFragments(rel *Release) {
	for _, f := range r.Fragments(rel.built, rel.Recipe.Side) {
		if !slices.ContainsFunc(f.Patches, func(p *trace.Patch) bool { return workload.MayHavePlaces(p.Object) }) {
			continue
		}
		value, _ := rel.Recipe.Variables.Fill(f.State) // what is not filled in counts as unknown
		first := f.Patches[0]
		file := &manifest.File{Name: first.Home().Name, Path: first.Home().Path, Role: manifest.Outside, Listed: true, Patch: true}
		if rel.Given || rel.built.Reads(r.IsGiven) {
			file.Role = manifest.Subject
		}
		line, _ := first.Lines()
		o := file.AddRendered(value, nil, line)
		rel.Fragments, rel.origins[o] = append(rel.Fragments, o), Origin{fragment: f}
	}
}

// Known returns its objects and its fragments.
func (rel *Release) Known() []*manifest.Object {
	if rel.Fragments == nil {
		return rel.Objects
	}
	return slices.Concat(rel.Objects, rel.Fragments)
}

// FragmentOf returns what an object of rel was made from, if it is one of its Fragments.
func (rel *Release) FragmentOf(o *manifest.Object) *trace.Fragment { return rel.origins[o].fragment }

// locateInFragment returns the line of the last patch that writes a field, or else of the first patch.
func locateInFragment(f *trace.Fragment, side trace.Side, at manifest.Path) (place Place) {
	for i, p := range f.Patches {
		if line, writes := p.LineIn(side, nil, at); writes || i == 0 {
			place = Place{File: p.Home(), Line: p.Entry.HomeLine(line)}
		}
	}
	return place
}
