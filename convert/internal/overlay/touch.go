package overlay

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// maySelect is wider than the patch's selector: Flux and Argo CD can change
// an object's namespace, name and labels before they patch it.
func (r *Repo) maySelect(p *patch, res *resource) bool {
	target := p.target(oldSide)
	if !target.IsSet() && !p.isJSON() {
		id := idOf(p.object.Input)
		return (id.Kind == res.id().Kind || isFilledIn(id.Kind)) && (strings.Contains(id.Name, res.ids[0].Name) || isFilledIn(id.Name))
	}
	var loose manifest.Map
	for _, key := range []string{"group", "version", "kind", "name"} {
		if name := field(target, key).Text(); !isFilledIn(name) && (key != "name" || !strings.Contains(name, res.ids[0].Name)) {
			loose = append(loose, manifest.Pair{Key: key, Value: name})
		}
	}
	return r.selectorOf(manifest.NewNode(loose))(res)
}

// mayWrite reports whether the patch bears on a field of state.
func (p *patch) mayWrite(state *manifest.Node, at manifest.Path) bool {
	return slices.ContainsFunc(p.paths(state), at.Overlaps)
}

// touches returns a field of the resource that both the patch and the migration bear on.
func (r *Repo) touches(p *patch, res *resource) (manifest.Path, bool) {
	old, now := res.source.Input, res.source.Root
	edits := res.source.Edits
	if len(res.steps) > 0 {
		m := r.migrate(res.state, res.steps[len(res.steps)-1].peers)
		old, now, edits = res.state, m.result(), slices.Concat(edits, m.object.Edits)
	}
	if !old.Get("apiVersion").Equal(now.Get("apiVersion")) && (!p.target(oldSide).IsSet() || field(p.target(oldSide), "version").IsSet()) {
		return manifest.Path{"apiVersion"}, true
	}
	for _, at := range p.paths(old) {
		lostParent := p.isJSON() && old.Get(at.Parent()...) != nil && now.Get(at.Parent()...) == nil
		retired := len(at) > 1 && at[0] == "spec" && !old.Get("apiVersion").Equal(now.Get("apiVersion"))
		if lostParent || retired || slices.ContainsFunc(edits, func(e manifest.Edit) bool {
			return at.Overlaps(e.Path) || e.Op == manifest.OpMove && at.Overlaps(e.From)
		}) {
			return at, true
		}
	}
	return nil, false
}

// paths returns what the patch reads or writes in state.
func (p *patch) paths(state *manifest.Node) (paths []manifest.Path) {
	for _, item := range p.object.Input.Items() {
		op := readOperation(item)
		if paths = append(paths, toPath(op.Path, state)); op.From != "" {
			paths = append(paths, toPath(op.From, state))
		}
	}
	for _, e := range p.object.Input.Entries() {
		for _, at := range leaves(e.Value, manifest.Path{e.Key}) {
			switch {
			case at[len(at)-1] == directive && len(at) > 1:
				paths = append(paths, at.Parent())
			case !slices.Contains([]string{"apiVersion", "kind", "metadata.name", "metadata.namespace", directive}, at.String()) && !p.object.Input.Get(at...).IsMap():
				paths = append(paths, at)
			}
		}
	}
	return paths
}

// asObject returns what the patch would make of an empty object.
func (p *patch) asObject() *manifest.Node {
	if !p.isJSON() {
		return p.object.Input
	}
	o := asObject(manifest.Map{{Key: "spec", Value: manifest.Map{}}})
	for _, item := range p.object.Input.Items() {
		if op := readOperation(item); op.Op == "add" || op.Op == "replace" {
			manifest.Apply([]manifest.Edit{manifest.Set(o, toPath(op.Path, nil), op.Value)}) // what is refused is no setting
		}
	}
	return o.Root
}
