package move

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// A term is a node selector term that knows where its parts were written, so
// that the edits can leave all others alone.
type term struct {
	expressions []expression
	fields      []corev1.NodeSelectorRequirement
	// origin is the index of the written term that it is or comes from.
	origin int
}

type expression struct {
	corev1.NodeSelectorRequirement
	origin int // -1 if it is added
}

func newTerm(t corev1.NodeSelectorTerm, origin int) term {
	tracked := term{fields: t.MatchFields, origin: origin}
	for i, r := range t.MatchExpressions {
		tracked.expressions = append(tracked.expressions, expression{r, i})
	}
	return tracked
}

func newTerms(written []corev1.NodeSelectorTerm) []term {
	terms := make([]term, len(written))
	for i, t := range written {
		terms[i] = newTerm(t, i)
	}
	return terms
}

func (t term) typed() corev1.NodeSelectorTerm {
	typed := corev1.NodeSelectorTerm{MatchFields: t.fields}
	for _, e := range t.expressions {
		typed.MatchExpressions = append(typed.MatchExpressions, e.NodeSelectorRequirement)
	}
	return typed
}

func (t term) equal(other term) bool { return equality.Semantic.DeepEqual(t.typed(), other.typed()) }

func (t term) clone() term {
	t.expressions = slices.Clone(t.expressions)
	for i := range t.expressions {
		t.expressions[i].Values = slices.Clone(t.expressions[i].Values)
	}
	return t
}

func (t term) index(r corev1.NodeSelectorRequirement) int {
	return slices.IndexFunc(t.expressions, func(e expression) bool { return equality.Semantic.DeepEqual(e.NodeSelectorRequirement, r) })
}

// has reports whether an expression on key passes test.
func (t term) has(key string, test func(expression) bool) bool {
	return slices.ContainsFunc(t.expressions, func(e expression) bool { return e.Key == key && test(e) })
}

// excludes reports whether t keeps pods off the nodes with a label, whatever else they have.
func (t term) excludes(l label) bool {
	return t.has(l.key, func(e expression) bool { return !e.admits(l.value) })
}

// avoids reports whether e is met by a node that lacks its key.
func (e expression) avoids() bool {
	return e.Operator == corev1.NodeSelectorOpNotIn || e.Operator == corev1.NodeSelectorOpDoesNotExist
}

func (e expression) asks() bool { return !e.avoids() }

func (e expression) isIn() bool { return e.Operator == corev1.NodeSelectorOpIn }

// admits takes a placeholder for some other value.
func (e expression) admits(value string) bool {
	if e.isIn() || e.Operator == corev1.NodeSelectorOpNotIn {
		return slices.Contains(e.Values, value) == e.isIn()
	}
	r := e.NodeSelectorRequirement
	return !workload.HasPlaceholder(r) && generators.Satisfiable(map[string]string{e.Key: value}, workload.AllOf(r))
}

// add puts r behind the last expression on key. The values of a NotIn join one that is there.
func (t *term) add(r corev1.NodeSelectorRequirement, key string) {
	at := len(t.expressions)
	for i, e := range t.expressions {
		if e.Key == r.Key && e.Operator == corev1.NodeSelectorOpDoesNotExist {
			return
		}
		if e.Key == r.Key && e.Operator == r.Operator {
			isListed := func(value string) bool { return slices.Contains(e.Values, value) }
			t.expressions[i].Values = slices.Concat(e.Values, slices.DeleteFunc(slices.Clone(r.Values), isListed))
			return
		}
		if e.Key == key {
			at = i + 1
		}
	}
	t.expressions = slices.Insert(t.expressions, at, expression{r, -1})
}

func unique(values []string) (once []string) {
	for _, v := range values {
		if !slices.Contains(once, v) {
			once = append(once, v)
		}
	}
	return once
}

// rewrite returns the terms that admit a node with the new label in place of the
// old if t admitted it, and that keep pods off both if t kept them off the old.
// The first stands where t does. Moved means that they ask for the new label.
func (m labelMove) rewrite(t term) (terms []term, moved bool) {
	t = t.clone()
	switch {
	case m.from.bare:
		moved = m.renameKey(&t)
	case t.excludes(m.from):
		m.avoidBoth(&t)
	case !t.has(m.from.key, expression.asks):
	case m.keyFollows && !t.has(m.from.key, expression.isIn) && !t.has(m.from.key, m.comparesAgainstNew):
	case m.from.key != m.to.key || t.has(m.from.key, m.comparesAgainstNew):
		return m.split(t), true
	default:
		for i, e := range t.expressions {
			if e.Key == m.from.key && e.isIn() {
				e.Values[slices.Index(e.Values, m.from.value)], moved = m.to.value, true
				t.expressions[i].Values = unique(slices.DeleteFunc(e.Values, m.isOldValue))
			}
		}
	}
	return []term{t}, moved
}

func (m labelMove) isOldValue(value string) bool { return value == m.from.value }

func (m labelMove) comparesAgainstNew(e expression) bool {
	return e.asks() && !e.isIn() && !e.admits(m.to.value)
}

func (m labelMove) renameKey(t *term) (moved bool) {
	for _, e := range slices.Clone(t.expressions) {
		if e.Key != m.from.key {
			continue
		}
		renamed := e.NodeSelectorRequirement
		renamed.Key = m.to.key
		if e.avoids() && !m.outright {
			t.add(renamed, m.from.key)
			continue
		}
		i := t.index(e.NodeSelectorRequirement)
		if t.index(renamed) >= 0 {
			t.expressions = slices.Delete(t.expressions, i, i+1)
		} else {
			t.expressions[i].Key = m.to.key
		}
		moved = true
	}
	return moved
}

// avoidBoth is for a term that excludes the old label. One that only asks for
// other values has never been about it.
func (m labelMove) avoidBoth(t *term) {
	keepsOff := func(e expression) bool {
		compares := !e.isIn() && (m.from.key == m.to.key || m.keyFollows)
		return !e.admits(m.from.value) && (e.avoids() || compares)
	}
	if t.has(m.from.key, keepsOff) && !t.excludes(m.to) {
		t.add(corev1.NodeSelectorRequirement{Key: m.to.key, Operator: corev1.NodeSelectorOpNotIn, Values: []string{m.to.value}}, m.from.key)
	}
}

// split gives the new label a term of its own, as a node must meet all of one.
// What is left of t stays for the other values that it admits, if there are any.
func (m labelMove) split(t term) []term {
	asksOld := func(e expression) bool { return e.Key == m.from.key && e.asks() }
	twin := t.clone()
	if m.from.key != m.to.key { // what it avoids among the old key's values is not about the new pool
		twin.expressions = slices.DeleteFunc(twin.expressions, func(e expression) bool { return e.Key == m.from.key && e.avoids() })
	}
	first := slices.IndexFunc(twin.expressions, asksOld)
	origin := twin.expressions[first].origin
	twin.expressions = slices.Insert(slices.DeleteFunc(twin.expressions, asksOld), first, expression{m.to.required(), origin})

	listed := false
	for i, e := range t.expressions {
		if asksOld(e) && e.isIn() {
			listed, t.expressions[i].Values = true, slices.DeleteFunc(e.Values, m.isOldValue)
		}
	}
	if listed && !generators.Satisfiable(nil, t.typed()) {
		return []term{twin}
	}
	if !listed && !generators.Satisfiable(nil, twin.typed()) {
		return []term{t} // it never named the old label, and it rules the new one out
	}
	return []term{t, twin}
}

// rewriteTerms applies a move to alternatives, and makes none that is there already.
func (m labelMove) rewriteTerms(terms []term, weighted bool) (result []term, moved bool) {
	own, twins, changed := make([]term, len(terms)), make([][]term, len(terms)), make([]bool, len(terms))
	for i, t := range terms {
		made, asksNew := m.rewrite(t)
		own[i], twins[i], changed[i] = made[0], made[1:], asksNew && !made[0].equal(t)
	}
	existing := own
	if weighted { // only a twin from an earlier run counts
		existing = terms
	}
	for i, t := range own {
		// Two weights for the same nodes add up, so a weighted term stays.
		repeats := changed[i] && !weighted && slices.ContainsFunc(slices.Concat(result, own[i+1:]), t.equal)
		if !repeats {
			result = append(result, t)
		}
		for _, twin := range twins[i] {
			isThere := func(other term) bool { return m.standsFor(other, twin, weighted) }
			if !slices.ContainsFunc(existing, isThere) {
				result, moved = append(result, twin), true
			}
		}
	}
	return result, moved || slices.Contains(changed, true)
}

// standsFor reports whether a term that asks for the new label makes a twin
// needless. A weighted one must be such a twin itself.
func (m labelMove) standsFor(t, twin term, weighted bool) bool {
	if !t.has(m.to.key, expression.asks) || weighted && t.index(m.to.required()) < 0 {
		return false
	}
	outer, inner := []corev1.NodeSelectorTerm{t.typed()}, []corev1.NodeSelectorTerm{twin.typed()}
	return t.equal(twin) || generators.Satisfiable(nil, inner[0]) && generators.Confined(nil, inner, outer)
}

// asksFor reports whether a term asks for a label, by name or among others.
func asksFor(terms []corev1.NodeSelectorTerm, l label) bool {
	return slices.ContainsFunc(terms, func(typed corev1.NodeSelectorTerm) bool {
		t := newTerm(typed, 0)
		return t.has(l.key, expression.asks) && (l.bare || !t.excludes(l))
	})
}
