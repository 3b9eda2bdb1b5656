package overlay

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

// A migration is what the rules make of one state of an object.
type migration struct {
	object   *manifest.Object
	findings []rule.Finding
}

func (r *Repo) migrate(state *manifest.Node, peers []trace.Peer) *migration {
	if m := r.migrated[state]; m != nil && len(peers) == 0 {
		return m
	}
	files := []*manifest.File{trace.AsFile(state)}
	held := map[*manifest.File]bool{}
	for _, p := range peers {
		f := trace.AsFile(p.State)
		files, held[f] = append(files, f), r.rules.Held(p.Source)
	}
	manifest.Read(files...)
	m := &migration{object: &manifest.Object{Root: state, Input: state}}
	if objects := files[0].Objects(); len(objects) == 1 {
		m.object = objects[0]
		m.findings = slices.DeleteFunc(r.rules.Migrate(files, func(o *manifest.Object) bool { return held[o.File] }),
			func(f rule.Finding) bool { return f.Object == nil || f.Object.Outermost() != m.object })
	}
	if len(peers) == 0 {
		r.migrated[state] = m
	}
	return m
}

func (m *migration) result() *manifest.Node { return m.object.Root }

func isError(f rule.Finding) bool { return f.Severity == rule.Error }

func (m *migration) failed() bool { return slices.ContainsFunc(m.findings, isError) }

// pathAt returns the outermost path whose key or item is on a line of n.
func pathAt(n *manifest.Node, line int) manifest.Path {
	var step string
	var inner *manifest.Node
	for _, e := range n.Entries() {
		if e.Line == line {
			return manifest.Path{e.Key}
		}
		if e.Line < line {
			step, inner = e.Key, e.Value
		}
	}
	for i, item := range n.Items() {
		if item.Line() <= line {
			step, inner = manifest.Path{}.Index(i)[0], item
		}
	}
	if inner == nil {
		return nil
	}
	return manifest.Path{step}.Key(pathAt(inner, line)...)
}

// follow returns where edits take the value at path, or nil if they delete it.
func follow(path manifest.Path, edits []manifest.Edit) manifest.Path {
	for _, e := range edits {
		switch {
		case e.Op == manifest.OpMove && path.Under(e.From):
			path = e.Path.Key(path[len(e.From):]...)
		case e.Op == manifest.OpDelete && path.Under(e.Path):
			return nil
		}
	}
	return path
}

// wrote reports whether the migration wrote the value at path as one piece.
func (m *migration) wrote(path manifest.Path) bool {
	return slices.ContainsFunc(m.object.Edits, func(e manifest.Edit) bool { return e.Value != nil && slices.Equal(e.Path, path) })
}

func hasIndex(path manifest.Path) bool {
	return slices.ContainsFunc(path, func(step string) bool {
		_, ok := manifest.StepIndex(step)
		return ok
	})
}
