package overlay

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
)

// An operation is one item of a JSON 6902 patch.
type operation struct {
	Op    string         `json:"op"`
	From  string         `json:"from,omitempty"`
	Path  string         `json:"path"`
	Value *manifest.Node `json:"value,omitempty"`
}

func readOperation(n *manifest.Node) operation {
	return operation{n.Get("op").Text(), n.Get("from").Text(), n.Get("path").Text(), n.Get("value")}
}

// A plan holds, for each operation of a patch, those that take its place.
type plan [][]operation

func (pl plan) edits(o *manifest.Object) (edits []manifest.Edit) {
	if !slices.ContainsFunc(pl, func(ops []operation) bool { return len(ops) > 0 }) {
		// kustomize refuses an empty patch.
		pl[0] = []operation{{Op: "copy", From: "/kind", Path: "/kind"}}
	}
	for i, ops := range pl {
		at := manifest.Path{}.Index(i)
		if len(ops) == 0 {
			edits = append(edits, manifest.Delete(o, at))
			continue
		}
		edits = append(edits, manifest.Set(o, at, ops[0]))
		for _, op := range ops[1:] {
			edits = append(edits, manifest.Insert(o, manifest.Path{}.Index(i+1), op))
		}
	}
	return edits
}

// run applies operations to state, and returns nil if one fails.
func (r *Repo) run(state *manifest.Node, ops ...operation) *manifest.Node {
	if len(ops) == 0 || state == nil {
		return state
	}
	patched, _ := r.Apply(manifest.NewNode(ops), state)
	return patched
}

// rewriteOperations plans a JSON patch, one operation at a time, so that it
// takes state to the migration of its old result. It returns the patched
// state, or nil if it found no way.
func (w *rewriter) rewriteOperations(s trace.Step, state *manifest.Node) *manifest.Node {
	p := s.Patch
	if _, err := w.Apply(p.Object.Input, s.Before); err != nil {
		return nil // the old build fails, and the proof says why
	}
	pl := slices.Clone(w.plans[p.Object])
	for _, item := range p.Object.Input.Items()[len(pl):] {
		pl = append(pl, []operation{readOperation(item)})
	}
	old, before := s.Before, w.migrate(s.Before, s.Peers)
	first := 0 // of the operations since the last state that could be migrated
	for i, item := range p.Object.Input.Items() {
		op := readOperation(item)
		if old = w.run(old, op); old == nil {
			return nil
		}
		after := w.migrate(old, s.Peers)
		if after.failed() {
			continue
		}
		next := w.run(state, slices.Concat(pl[first:i+1]...)...)
		if next == nil || !w.same(next, after.result()) {
			clear(pl[first:i])
			t := translator{Repo: w.Repo, state: state, before: before, after: after, verb: op.Op}
			if t.translate(op); t.state == nil || !w.same(t.state, after.result()) {
				return nil
			}
			pl[i], next = t.ops, t.state
			w.plans[p.Object] = pl
			w.mark(p)
		}
		state, before, first = next, after, i+1
	}
	return state
}

// A translator finds the operations that stand for one old operation.
type translator struct {
	*Repo
	before, after *migration
	verb          string
	state         *manifest.Node // as ops leave it
	ops           []operation
}

func (t *translator) emit(op operation) {
	t.ops = append(t.ops, op)
	t.state = t.run(t.state, op)
}

func (t *translator) translate(op operation) {
	want := t.after.result()
	path := trace.ToPath(op.Path, t.before.object.Input)
	to := follow(path, t.after.object.Edits)
	if op.Op == "remove" {
		to = follow(path, t.before.object.Edits)
	}

	// Best is the same operation at the value's new place.
	moved := op
	moved.Path = trace.ToPointer(to)
	if op.From != "" {
		moved.From = trace.ToPointer(follow(trace.ToPath(op.From, t.before.object.Input), t.before.object.Edits))
	}
	if op.Op == "test" {
		moved.Value = want.Get(to...)
	}
	// kustomize lets "replace" add a missing key, which other tools do not.
	if to != nil && (op.Op != "replace" || t.state.Get(to...) != nil) {
		if next := t.run(t.state, moved); next != nil && t.same(next, want) {
			t.emit(moved)
			return
		}
	}

	// What the author set stays set, even where the base has the same value.
	if value := want.Get(to...); to != nil && !hasIndex(to) && value != nil && (op.Op == "add" || op.Op == "replace") {
		if !t.holdsInherited(path, to) {
			t.put(to, value)
		} else {
			for _, e := range op.Value.Entries() {
				if e.Value.Equal(value.Get(e.Key)) {
					t.put(to.Key(e.Key), e.Value)
				}
			}
		}
	}
	c := t.rules.fields(want, func(path manifest.Path) bool { return t.after.wrote(path) || t.before.wrote(path) }, true)
	for _, d := range c.Differences(t.state, want) {
		if d.Want == nil {
			t.emit(operation{Op: "remove", Path: trace.ToPointer(d.Path)})
		} else {
			t.put(d.Path, d.Want)
		}
	}
}

// holdsInherited reports whether the migration brings a value from outside
// path into its new place. Writing that place whole would wipe the value, or
// else copy it from the base.
func (t *translator) holdsInherited(path, to manifest.Path) bool {
	input, edits := t.after.object.Input, t.after.object.Edits
	return slices.ContainsFunc(leaves(input, nil), func(leaf manifest.Path) bool {
		return !leaf.Under(path) && follow(leaf, edits).Under(to)
	})
}

func (t *translator) put(path manifest.Path, value *manifest.Node) {
	t.emit(putOperation(t.state, path, value, t.verb))
}

// putOperation writes value at path in state, or at the outermost parent that
// is missing there. It keeps the verb "replace" where there is something to replace.
func putOperation(state *manifest.Node, path manifest.Path, value *manifest.Node, verb string) operation {
	at := path
	for len(at) > 1 && !state.Get(at.Parent()...).IsSet() {
		at = at.Parent()
	}
	op := operation{Op: "add", Path: trace.ToPointer(at), Value: nest(path[len(at):], value)}
	if state.Get(at...) != nil && (verb == "replace" || state.Get(at.Parent()...).IsList()) {
		op.Op = "replace"
	}
	return op
}
