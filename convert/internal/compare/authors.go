package compare

import (
	"cmp"
	"slices"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
)

// Authors remembers which rule edited which path of an object. It is safe for concurrent use.
type Authors struct {
	lock  sync.Mutex
	edits map[authorKey][]authoredPath
}

type authorKey struct {
	kind       manifest.Kind
	name, file string
}

// An authoredPath has every list index as "[]": an edit or a patch may move the items.
type authoredPath struct {
	rule string
	path manifest.Path
}

// createdPath stands for the making of an object.
var createdPath = manifest.Path{"metadata", "name"}

// authorKeys name o ever more loosely, as a kustomize build has it in another
// file than its source, and maybe under another name.
func authorKeys(o *manifest.Object) []authorKey {
	return []authorKey{{o.Kind, o.Name, o.File.Name}, {kind: o.Kind, name: o.Name}, {kind: o.Kind}}
}

func withoutIndexes(path manifest.Path) manifest.Path {
	path = slices.Clone(path)
	for i, step := range path {
		if _, isIndex := manifest.StepIndex(step); isIndex {
			path[i] = "[]"
		}
	}
	return path
}

// Record notes a rule's fix. On a nil receiver it does nothing.
func (a *Authors) Record(rule string, fix []manifest.Edit) {
	if a == nil {
		return
	}
	a.lock.Lock()
	defer a.lock.Unlock()
	if a.edits == nil {
		a.edits = map[authorKey][]authoredPath{}
	}
	for _, e := range fix {
		switch e.Op {
		case manifest.OpCopy:
			a.add(e.Object, rule, createdPath)
		case manifest.OpMove:
			a.add(e.Object, rule, e.From)
			a.add(e.Object, rule, e.Path)
		default:
			a.add(e.Object, rule, e.Path)
		}
	}
}

func (a *Authors) add(o *manifest.Object, rule string, path manifest.Path) {
	path = withoutIndexes(path)
	isSame := func(p authoredPath) bool { return p.rule == rule && slices.Equal(p.path, path) }
	for _, key := range authorKeys(o) {
		a.edits[key] = append(slices.DeleteFunc(a.edits[key], isSame), authoredPath{rule, path})
	}
}

// of returns the last rule that edited o at, above or below a path, or "" if none did.
func (a *Authors) of(o *manifest.Object, path manifest.Path) string {
	path = withoutIndexes(path)
	for _, key := range authorKeys(o) {
		for _, p := range slices.Backward(a.edits[key]) {
			if p.path.Overlaps(path) {
				return p.rule
			}
		}
	}
	return ""
}

// sign fills in the rules of a change.
func (a *Authors) sign(c *Change) {
	o := c.Object
	switch {
	case c.Created:
		c.Rule = a.of(o, createdPath)
	case c.Converted:
		c.Rule = a.of(o, manifest.Path{"apiVersion"})
	}
	for i, f := range c.Fields {
		c.Fields[i].Rule = cmp.Or(a.of(o, f.Path), c.Rule)
	}
}
