package overlay

import (
	"slices"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
)

const directive = "$patch"

var specPath = manifest.Path{"spec"}

// rewriteMerge makes a strategic-merge patch take state to the result of after.
// It returns the patched state, or nil if it found no way.
func (w *rewriter) rewriteMerge(p *trace.Patch, state *manifest.Node, before, after *migration) *manifest.Node {
	want := after.result()
	got, err := w.Apply(p.Object.Root, state)
	if err == nil && w.same(got, want) && !w.hasStaleNull(p, before) {
		return got
	}
	if !w.moveValues(p, before, after) {
		return nil
	}
	// One correction can uncover the need for another, as when a null gives way to a map.
	c := w.rules.fields(want, func(path manifest.Path) bool { return after.wrote(path) || before.wrote(path) }, false)
	for range 5 {
		if got, err = w.Apply(p.Object.Root, state); err != nil || got == nil {
			return nil
		}
		differences := c.Differences(got, want)
		if len(differences) == 0 {
			return got
		}
		for _, d := range differences {
			if !w.edit(p, correct(p.Object, state, d)...) {
				return nil
			}
		}
	}
	return nil
}

// hasStaleNull reports whether the patch deletes a value that has moved.
func (w *rewriter) hasStaleNull(p *trace.Patch, before *migration) bool {
	return slices.ContainsFunc(nulls(p.Object.Root), func(path manifest.Path) bool {
		return before.object.Input.Get(path...) != nil && !slices.Equal(follow(path, before.object.Edits), path)
	})
}

func nulls(n *manifest.Node) []manifest.Path {
	return slices.DeleteFunc(leaves(n, nil), func(path manifest.Path) bool { return !n.Get(path...).IsNull() })
}

// moveValues repeats in the patch the moves that the rules made in the whole
// object, so that comments follow their values.
func (w *rewriter) moveValues(p *trace.Patch, before, after *migration) bool {
	o := p.Object
	deletions := nulls(o.Root)
	var made []manifest.Edit
	do := func(e manifest.Edit) bool {
		made = append(made, e)
		return w.edit(p, e.Prune(specPath))
	}
	for _, e := range after.object.Edits {
		ok := true
		switch old := o.Get(e.From); {
		case e.Op == manifest.OpMove && old.IsSet() && !hasIndex(e.From):
			move := manifest.Move(o, e.From, e.Path)
			if e.Value != nil && !old.IsMap() {
				move = move.As(replacing(e.Value, e.Path))
			}
			ok = do(move)
		case e.Op == manifest.OpDelete && o.Has(e.Path) && !hasIndex(e.Path) && !o.Get(e.Path).IsMap():
			ok = do(manifest.Delete(o, e.Path))
		}
		if !ok {
			return false
		}
	}
	for _, path := range deletions {
		now, to := follow(path, made), follow(path, before.object.Edits)
		ok := true
		switch {
		case now == nil || !o.Get(now).IsNull():
		case to == nil || hasIndex(to) || before.result().Get(to...) == nil && before.object.Input.Get(path...) != nil,
			before.result().Get(to[:1]...) != nil && len(to) > 1 && isRetired(to[:2], before):
			ok = do(manifest.Delete(o, now))
		case !slices.Equal(now, to) && (o.Get(to) != nil || after.result().Get(to...) != nil):
			ok = do(manifest.Delete(o, now))
		case !slices.Equal(now, to):
			ok = do(manifest.Move(o, now, to))
		}
		if !ok {
			return false
		}
	}
	return true
}

// isRetired reports whether a block belongs to the apiVersion that the object has left.
func isRetired(block manifest.Path, m *migration) bool {
	return !m.result().Get("apiVersion").Equal(m.object.Input.Get("apiVersion")) && m.result().Get(block...) == nil
}

// replacing marks a map that was one string, and so replaced what the base
// had, as replacing still. A list is replaced anyway, with all that is in it.
func replacing(value *manifest.Node, at manifest.Path) *manifest.Node {
	if !value.IsMap() || hasIndex(at) {
		return value
	}
	m := manifest.Map{{Key: directive, Value: "replace"}}
	for _, e := range value.Entries() {
		m = append(m, manifest.Pair{Key: e.Key, Value: e.Value})
	}
	return manifest.NewNode(m)
}

// correct returns the edits of the patch o that remove one difference.
func correct(o *manifest.Object, state *manifest.Node, d compare.Difference) (edits []manifest.Edit) {
	inherits := state.Get(d.Path...) != nil
	for i := 1; i < len(d.Path); i++ {
		switch marker := d.Path[:i].Key(directive); o.Get(marker).Text() {
		case "delete":
			edits = append(edits, manifest.Set(o, marker, "replace"))
			inherits = false
		case "replace":
			inherits = false
		}
	}
	switch {
	case d.Want == nil && !inherits:
		return append(edits, manifest.Delete(o, d.Path).Prune(specPath))
	case inherits && state.Get(d.Path...).IsMap():
		return append(edits, manifest.Set(o, d.Path, replacing(d.Want, d.Path)))
	}
	return append(edits, manifest.Set(o, d.Path, d.Want))
}
