package overlay

import (
	"slices"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
)

// fields returns the comparison for objects like n. Nulls and empty maps mean nothing in the spec of a kind for which a rule says so.
func (r Rules) fields(n *manifest.Node, whole func(manifest.Path) bool, intoLists bool) compare.Fields {
	c := compare.Fields{Whole: whole, IntoLists: intoLists}
	if r.emptyIsUnset(trace.KindOf(n)) {
		c.Lax = func(at manifest.Path) bool { return at.Under(specPath) && !r.neverEmpty(at) }
	}
	return c
}

func (r *Repo) same(got, want *manifest.Node) bool {
	return len(r.rules.fields(want, nil, false).Differences(got, want)) == 0
}

// nest returns value inside maps, so that it stands at path.
func nest(path manifest.Path, value *manifest.Node) *manifest.Node {
	for _, step := range slices.Backward(path) {
		if _, isIndex := manifest.StepIndex(step); isIndex {
			value = manifest.NewNode([]*manifest.Node{value})
		} else {
			value = manifest.NewNode(manifest.Map{{Key: step, Value: value}})
		}
	}
	return value
}
