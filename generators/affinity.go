package generators

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// MaxTermPairs is the largest cross product that MergeTerms works out. Nobody
// could review a longer affinity, and it grows with every list that is merged in.
const MaxTermPairs = 256

// searchSteps bounds the search in Confined, which is exponential at worst.
const searchSteps = 4096

// ErrContradiction is the error of MergeTerms when no node could meet both sides.
var ErrContradiction = errors.New("no node can meet both sides")

// MergeTerms returns the required node affinity that admits exactly the nodes
// which both own and extra admit, for a pod whose nodeSelector is selector. Nil
// stands for no constraint, in each of the three. No argument is modified.
//
// Terms are alternatives, so the result has one for each pair, less those that
// contradict themselves or selector and those that another one covers. If the pod
// is already Confined to extra, the result is own: merging twice adds nothing.
//
// It fails if a side does not pass ValidateTerms, if there would be more than
// MaxTermPairs pairs, or with ErrContradiction.
func MergeTerms(selector map[string]string, own, extra []corev1.NodeSelectorTerm) ([]corev1.NodeSelectorTerm, error) {
	if err := ValidateNodeSelector(selector); err != nil {
		return nil, err
	}
	for _, terms := range [][]corev1.NodeSelectorTerm{own, extra} {
		if err := ValidateTerms(terms); terms != nil && err != nil {
			return nil, err
		}
	}
	fixed := selectorConditions(selector)
	var merged [][]condition
	pairs, changed := 0, false
	for _, w := range alternatives(own) {
		if within(slices.Concat(fixed, w), extra) {
			merged = append(merged, w)
			continue
		}
		if pairs, changed = pairs+len(extra), true; pairs > MaxTermPairs {
			return nil, fmt.Errorf("%d terms times %d terms are more than the %d pairs that one merge may make", max(len(own), 1), len(extra), MaxTermPairs)
		}
		for _, d := range extra {
			merged = append(merged, conjoin(w, conditionsOf(d)))
		}
	}
	merged = slices.DeleteFunc(merged, func(term []condition) bool { return !consistent(slices.Concat(fixed, term)) })
	switch {
	case len(merged) == 0:
		return nil, ErrContradiction
	case !changed:
		return (&corev1.NodeSelector{NodeSelectorTerms: own}).DeepCopy().NodeSelectorTerms, nil
	}
	return termsOf(withoutCovered(merged)), nil
}

// Confined reports whether every node that selector and own admit is also
// admitted by bounds. Nil stands for no constraint, in each of the three. It
// answers false where a ${PLACEHOLDER} or a vast affinity leaves that open.
func Confined(selector map[string]string, own, bounds []corev1.NodeSelectorTerm) bool {
	fixed := selectorConditions(selector)
	for _, w := range alternatives(own) {
		if empty := own != nil && len(w) == 0; !empty && !within(slices.Concat(fixed, w), bounds) {
			return false
		}
	}
	return true
}

// alternatives returns the conditions of each term. No affinity is one
// alternative that asks for nothing.
func alternatives(terms []corev1.NodeSelectorTerm) (all [][]condition) {
	if terms == nil {
		return [][]condition{nil}
	}
	for _, term := range terms {
		all = append(all, conditionsOf(term))
	}
	return all
}

// within reports whether each node that meets given also matches one of terms.
func within(given []condition, terms []corev1.NodeSelectorTerm) bool {
	if terms == nil || !consistent(given) {
		return true
	}
	rest := slices.DeleteFunc(alternatives(terms), func(term []condition) bool { return len(term) == 0 })
	if slices.ContainsFunc(rest, func(term []condition) bool { return len(conjoin(given, term)) == len(given) }) {
		return true
	}
	steps := searchSteps
	return !escapes(slices.Clip(given), rest, &steps)
}

// escapes looks for a node that meets given and fails one condition of each term.
// The search is depth first, so its branches can share the array behind given.
func escapes(given []condition, terms [][]condition, steps *int) bool {
	if *steps--; len(terms) == 0 || *steps < 0 {
		return true
	}
	return slices.ContainsFunc(terms[0], func(c condition) bool {
		return fits(given, c.opposite()) && escapes(append(given, c.opposite()), terms[1:], steps)
	})
}

// conjoin adds to term each of more that does not already follow from it.
func conjoin(term, more []condition) []condition {
	term = slices.Clip(term)
	for _, c := range more {
		if fits(term, c.opposite()) {
			term = append(term, c)
		}
	}
	return term
}

// withoutCovered drops each term that has all the conditions of another. Of
// equal terms the first stays.
func withoutCovered(terms [][]condition) (kept [][]condition) {
	covers := func(wide, narrow []condition) bool {
		return !slices.ContainsFunc(wide, func(c condition) bool { return !slices.ContainsFunc(narrow, c.same) })
	}
	for _, term := range terms {
		if !slices.ContainsFunc(kept, func(k []condition) bool { return covers(k, term) }) {
			kept = append(slices.DeleteFunc(kept, func(k []condition) bool { return covers(term, k) }), term)
		}
	}
	return kept
}

func termsOf(all [][]condition) []corev1.NodeSelectorTerm {
	terms := make([]corev1.NodeSelectorTerm, len(all))
	for i, conditions := range all {
		for _, c := range conditions {
			list := &terms[i].MatchExpressions
			if c.field {
				list = &terms[i].MatchFields
			}
			*list = append(*list, *c.DeepCopy())
		}
	}
	return terms
}

// MissingTolerations returns those of extra that tolerate a taint which own
// does not. How long a taint is tolerated does not count: own has the say.
func MissingTolerations(own, extra []corev1.Toleration) (missing []corev1.Toleration) {
	for _, t := range extra {
		covers := func(o corev1.Toleration) bool {
			anyValue := o.Operator == corev1.TolerationOpExists
			return (o.Effect == "" || o.Effect == t.Effect) && (o.Key == t.Key || o.Key == "" && anyValue) &&
				(anyValue || t.Operator != corev1.TolerationOpExists && o.Value == t.Value)
		}
		if !slices.ContainsFunc(own, covers) && !slices.ContainsFunc(missing, covers) {
			missing = append(missing, *t.DeepCopy())
		}
	}
	return missing
}
