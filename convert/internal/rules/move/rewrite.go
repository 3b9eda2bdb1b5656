package move

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// A rewrite is what some moves make of one site.
type rewrite struct {
	site
	edits []manifest.Edit
	// result is what site.terms will be.
	result []corev1.NodeSelectorTerm
	// asked are the moves whose new label it now asks for, and avoided those whose labels it avoids.
	asked, avoided []labelMove
	// conflict says why it cannot be made, if that is so.
	conflict string
}

func (s site) rewrite(moves []labelMove) rewrite {
	r := rewrite{site: s, result: s.terms()}
	switch s.Shape {
	case workload.ShapeSelector:
		r.rewriteSelector(moves)
	case workload.ShapeRequired, workload.ShapePreferred:
		r.rewriteTerms(moves)
	case workload.ShapeTopologyKey:
		r.rewriteTopologyKey(moves)
	case workload.ShapeTolerations: // a taint is no label
	}
	return r
}

// A relabel is the change of one entry of a selector.
type relabel struct {
	from, to label
	// repeated means that the selector has the new label already.
	repeated bool
}

func (r *rewrite) rewriteSelector(moves []labelMove) {
	selector := r.selector()
	var changes []relabel
	for _, m := range moves {
		value, ok := selector[m.from.key]
		c := relabel{from: label{key: m.from.key, value: value}, to: m.to}
		if !ok || !m.from.overlaps(c.from) {
			continue
		}
		if m.to.bare {
			c.to = label{key: m.to.key, value: value}
		}
		delete(selector, c.from.key)
		other, taken := selector[c.to.key]
		r.asked = append(r.asked, m)
		if taken && other != c.to.value {
			r.conflict = fmt.Sprintf("it would ask for both %s and %s=%s", c.to, c.to.key, other)
			return
		}
		c.repeated, selector[c.to.key] = taken, c.to.value
		changes = append(changes, c)
	}
	r.result = []corev1.NodeSelectorTerm{workload.SelectorTerm(selector)}
	if r.annotation != nil && changes != nil {
		r.edits = []manifest.Edit{manifest.Set(r.Object, r.At, r.annotation.relabel(r.Get(r.At).Text(), changes))}
	} else {
		r.edits = selectorEdits(r.Object, r.At, changes)
	}
}

func selectorEdits(o *manifest.Object, at manifest.Path, changes []relabel) (edits []manifest.Edit) {
	for _, c := range changes {
		from, to := at.Key(c.from.key), at.Key(c.to.key)
		switch {
		case c.repeated:
			edits = append(edits, manifest.Delete(o, from).CommentsTo(to))
		case c.from.key == c.to.key:
			edits = append(edits, manifest.Set(o, to, c.to.value))
		case c.from.value == c.to.value:
			edits = append(edits, manifest.Move(o, from, to))
		default:
			edits = append(edits, manifest.Move(o, from, to).As(c.to.value))
		}
	}
	return edits
}

func (r *rewrite) rewriteTopologyKey(moves []labelMove) {
	i := slices.IndexFunc(moves, func(m labelMove) bool { return m.from.bare && m.from.key == r.Get(r.At).Text() })
	if i < 0 {
		return
	}
	m, own := moves[i], r.Get(r.At.Parent())
	r.asked, r.edits = []labelMove{m}, []manifest.Edit{manifest.Set(r.Object, r.At, m.to.key)}
	if !own.Get("whenUnsatisfiable").IsSet() {
		return
	}
	for _, other := range r.Get(r.At.Parent().Parent()).Items() {
		key := other.Get("topologyKey").Text()
		becomesNew := slices.ContainsFunc(moves, func(o labelMove) bool { return o != m && o.from.key == key && o.to == m.to })
		if (key == m.to.key || becomesNew) && other.Get("whenUnsatisfiable").Equal(own.Get("whenUnsatisfiable")) {
			r.conflict = fmt.Sprintf("two spread constraints would have the key %s and the same whenUnsatisfiable, which the API server refuses", m.to.key)
		}
	}
}

func (r *rewrite) rewriteTerms(moves []labelMove) {
	written := r.result
	terms := newTerms(written)
	for _, m := range moves {
		after, moved := m.rewriteTerms(terms, r.Shape == workload.ShapePreferred)
		switch {
		case moved:
			r.asked = append(r.asked, m)
		case !slices.EqualFunc(terms, after, term.equal):
			r.avoided = append(r.avoided, m)
		}
		terms = after
	}
	r.result = nil
	for _, t := range terms {
		r.result = append(r.result, t.typed())
		if generators.Satisfiable(nil, written[t.origin]) && !generators.Satisfiable(nil, t.typed()) {
			r.conflict = fmt.Sprintf("no node could meet the term that it gives (%s)", cluster.Describe(t.typed().MatchExpressions...))
		}
	}
	if r.oneTerm && len(terms) > 1 {
		r.conflict = "it would take a second term, and this list is only one"
	}
	for i := range written {
		r.editTerm(i, written[i], slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return t.origin != i }))
	}
}

// editTerm turns the written term i into those that come from it.
func (r *rewrite) editTerm(i int, written corev1.NodeSelectorTerm, terms []term) {
	if len(terms) == 0 {
		r.edits = append(r.edits, manifest.Delete(r.Object, r.At.Index(i)))
		return
	}
	r.editExpressions(r.expressionsAt(i), written.MatchExpressions, terms[0].expressions)
	for _, t := range terms[1:] {
		var item any = t.typed()
		if r.Shape == workload.ShapePreferred {
			item = manifest.Map{{Key: "weight", Value: r.Get(r.At.Index(i).Key("weight"))}, {Key: "preference", Value: item}}
		}
		r.edits = append(r.edits, manifest.Insert(r.Object, r.At.Index(i+1), item))
	}
}

func (r *rewrite) editExpressions(list manifest.Path, written []corev1.NodeSelectorRequirement, wanted []expression) {
	next := 0 // the first written one that has not been passed
	for _, e := range wanted {
		if e.origin < 0 {
			r.edits = append(r.edits, manifest.Insert(r.Object, list.Index(next), e.NodeSelectorRequirement))
			continue
		}
		at, old := list.Index(e.origin), written[e.origin]
		if e.Key != old.Key {
			r.edits = append(r.edits, manifest.Set(r.Object, at.Key("key"), e.Key))
		}
		if e.Operator != old.Operator {
			r.edits = append(r.edits, manifest.Set(r.Object, at.Key("operator"), e.Operator))
		}
		if !slices.Equal(e.Values, old.Values) {
			r.edits = append(r.edits, manifest.Set(r.Object, at.Key("values"), e.Values))
		}
		next = e.origin + 1
	}
	for i := range written {
		if !slices.ContainsFunc(wanted, func(e expression) bool { return e.origin == i }) {
			r.edits = append(r.edits, manifest.Delete(r.Object, list.Index(i)))
		}
	}
}

// rewriteAll rewrites the sites of one object. A selector and a required
// affinity that will contradict each other are a conflict of the one that changes.
func rewriteAll(sites []site, moves []labelMove) []rewrite {
	all := make([]rewrite, len(sites))
	for i, s := range sites {
		all[i] = s.rewrite(moves)
	}
	for i, selector := range all {
		for k, required := range all {
			samePods := selector.Shape == workload.ShapeSelector && required.Shape == workload.ShapeRequired && slices.Equal(selector.Holder, required.Holder)
			if !samePods || selector.conflict+required.conflict != "" || len(selector.edits)+len(required.edits) == 0 {
				continue
			}
			if canMeet(selector.terms()[0], required.terms()) && !canMeet(selector.result[0], required.result) {
				changed := i
				if selector.edits == nil {
					changed = k
				}
				all[changed].conflict = fmt.Sprintf("no node could meet both the selector (%s) and the node affinity", cluster.Describe(selector.result[0].MatchExpressions...))
			}
		}
	}
	return all
}

func canMeet(selector corev1.NodeSelectorTerm, terms []corev1.NodeSelectorTerm) bool {
	return slices.ContainsFunc(terms, func(t corev1.NodeSelectorTerm) bool {
		t.MatchExpressions = slices.Concat(t.MatchExpressions, selector.MatchExpressions)
		return generators.Satisfiable(nil, t)
	})
}
