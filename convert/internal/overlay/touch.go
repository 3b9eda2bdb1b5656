package overlay

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
)

// maySelect is wider than the patch's selector: Flux and Argo CD can change
// an object's namespace, name and labels before they patch it.
func (r *Repo) maySelect(p *trace.Patch, res *trace.Resource) bool {
	target := p.Target(trace.Before)
	if !target.IsSet() && !p.IsJSON() {
		id := trace.IDOf(p.Object.Input)
		return (id.Kind == res.ID().Kind || trace.IsFilledIn(id.Kind)) && (strings.Contains(id.Name, res.IDs[0].Name) || trace.IsFilledIn(id.Name))
	}
	var loose manifest.Map
	for _, key := range []string{"group", "version", "kind", "name"} {
		if name := trace.Field(target, key).Text(); !trace.IsFilledIn(name) && (key != "name" || !strings.Contains(name, res.IDs[0].Name)) {
			loose = append(loose, manifest.Pair{Key: key, Value: name})
		}
	}
	return r.Selector(manifest.NewNode(loose))(res)
}

// mayWrite reports whether the patch bears on a field of state.
func mayWrite(p *trace.Patch, state *manifest.Node, at manifest.Path) bool {
	return slices.ContainsFunc(touched(p, state), at.Overlaps)
}

// touches returns a field of the resource that both the patch and the migration bear on.
func (r *Repo) touches(p *trace.Patch, res *trace.Resource) (manifest.Path, bool) {
	old, now := res.Source.Input, res.Source.Root
	edits := res.Source.Edits
	if len(res.Steps) > 0 {
		m := r.migrate(res.State, res.Steps[len(res.Steps)-1].Peers)
		old, now, edits = res.State, m.result(), slices.Concat(edits, m.object.Edits)
	}
	if !old.Get("apiVersion").Equal(now.Get("apiVersion")) && (!p.Target(trace.Before).IsSet() || trace.Field(p.Target(trace.Before), "version").IsSet()) {
		return manifest.Path{"apiVersion"}, true
	}
	for _, at := range touched(p, old) {
		lostParent := p.IsJSON() && old.Get(at.Parent()...) != nil && now.Get(at.Parent()...) == nil
		retired := len(at) > 1 && at[0] == "spec" && !old.Get("apiVersion").Equal(now.Get("apiVersion"))
		if lostParent || retired || slices.ContainsFunc(edits, func(e manifest.Edit) bool {
			return at.Overlaps(e.Path) || e.Op == manifest.OpMove && at.Overlaps(e.From)
		}) {
			return at, true
		}
	}
	return nil, false
}

// touched returns what the patch reads or writes in state.
func touched(p *trace.Patch, state *manifest.Node) (paths []manifest.Path) {
	for _, item := range p.Object.Input.Items() {
		op := readOperation(item)
		if paths = append(paths, trace.ToPath(op.Path, state)); op.From != "" {
			paths = append(paths, trace.ToPath(op.From, state))
		}
	}
	for _, e := range p.Object.Input.Entries() {
		for _, at := range leaves(e.Value, manifest.Path{e.Key}) {
			switch {
			case at[len(at)-1] == directive && len(at) > 1:
				paths = append(paths, at.Parent())
			case !slices.Contains([]string{"apiVersion", "kind", "metadata.name", "metadata.namespace", directive}, at.String()) && !p.Object.Input.Get(at...).IsMap():
				paths = append(paths, at)
			}
		}
	}
	return paths
}

// asObject returns what the patch would make of an empty object.
func asObject(p *trace.Patch) *manifest.Node {
	if !p.IsJSON() {
		return p.Object.Input
	}
	o := trace.AsObject(manifest.Map{{Key: "spec", Value: manifest.Map{}}})
	for _, item := range p.Object.Input.Items() {
		if op := readOperation(item); op.Op == "add" || op.Op == "replace" {
			manifest.Apply([]manifest.Edit{manifest.Set(o, trace.ToPath(op.Path, nil), op.Value)}) // what is refused is no setting
		}
	}
	return o.Root
}
