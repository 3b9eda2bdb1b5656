package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/generators"
)

// searchLimit bounds the combinations of terms that are tried. Past it, the
// constraints count as satisfiable.
const searchLimit = 5000

// satisfiable reports whether a node could exist that meets all the
// constraints, and the extra requirements too.
func satisfiable(constraints []*constraint, extra ...requirement) bool {
	budget := searchLimit
	var search func(rest []*constraint, chosen term) bool
	search = func(rest []*constraint, chosen term) bool {
		if len(rest) == 0 {
			return true
		}
		if rest[0].source == fromTaints || rest[0].source == fromCordon {
			return search(rest[1:], chosen)
		}
		try := func(t term) bool {
			next := both(chosen, t)
			budget--
			return budget < 0 || possible(next) && search(rest[1:], next)
		}
		return slices.ContainsFunc(rest[0].terms, try) || slices.ContainsFunc(rest[0].translated, try)
	}
	return search(constraints, allOf(extra...))
}

// possible takes the labels that name a zone for one: a node is in one zone,
// whichever key says so.
func possible(t term) bool {
	if isEmpty(t) {
		return true
	}
	for _, r := range t.MatchExpressions {
		if r.Operator == corev1.NodeSelectorOpIn && r.Key != corev1.LabelTopologyZone && namesNodeZone(r) {
			t = both(t, allOf(in(corev1.LabelTopologyZone, r.Values...)))
		}
	}
	return generators.Satisfiable(nil, t)
}

// contradiction returns a smallest set of the constraints that no node could
// meet, or nil if there is none.
func contradiction(constraints []*constraint) []*constraint {
	if satisfiable(constraints) {
		return nil
	}
	core := constraints
	for _, c := range constraints {
		if rest := except(core, c); !satisfiable(rest) {
			core = rest
		}
	}
	return core
}

func except(constraints []*constraint, left ...*constraint) []*constraint {
	return slices.DeleteFunc(slices.Clone(constraints), func(c *constraint) bool { return slices.Contains(left, c) })
}

// options returns the values of a label that the constraints leave, if they
// confine it to a list.
func options(constraints []*constraint, key string) (values []string, confined bool) {
	for _, c := range constraints {
		for _, t := range c.terms {
			for _, r := range t.MatchExpressions {
				if r.Operator == corev1.NodeSelectorOpIn && (r.Key == key || key == corev1.LabelTopologyZone && namesNodeZone(r)) {
					values = append(values, r.Values...)
				}
			}
		}
	}
	slices.Sort(values)
	values = slices.Compact(values)
	if len(values) == 0 || len(values) > maxOptions ||
		satisfiable(constraints, requirement{Key: key, Operator: corev1.NodeSelectorOpNotIn, Values: values}) {
		return nil, false
	}
	return slices.DeleteFunc(values, func(v string) bool { return !satisfiable(constraints, in(key, v)) }), true
}

// maxOptions keeps options cheap for a claim that may bind to any of many volumes.
const maxOptions = 32
