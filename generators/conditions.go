package generators

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A condition is one requirement on a node's label or name, or its opposite.
type condition struct {
	corev1.NodeSelectorRequirement
	field   bool
	negated bool
}

func conditionsOf(term corev1.NodeSelectorTerm) (all []condition) {
	for _, r := range term.MatchExpressions {
		all = append(all, condition{NodeSelectorRequirement: r})
	}
	for _, r := range term.MatchFields {
		all = append(all, condition{NodeSelectorRequirement: r, field: true})
	}
	return all
}

func selectorConditions(selector map[string]string) (all []condition) {
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		r := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{selector[key]}}
		all = append(all, condition{NodeSelectorRequirement: r})
	}
	return all
}

func (c condition) opposite() condition {
	c.negated = !c.negated
	return c
}

// same reports whether c and d are written alike, apart from the order of values.
func (c condition) same(d condition) bool {
	subset := func(some, all []string) bool {
		return !slices.ContainsFunc(some, func(v string) bool { return !slices.Contains(all, v) })
	}
	return c.Key == d.Key && c.Operator == d.Operator && c.field == d.field && c.negated == d.negated &&
		subset(c.Values, d.Values) && subset(d.Values, c.Values)
}

// unknown reports whether c holds a placeholder.
func (c condition) unknown() bool {
	return holdsPlaceholder(c.Key) || slices.ContainsFunc(c.Values, holdsPlaceholder)
}

func (c condition) compares() bool {
	return c.Operator == corev1.NodeSelectorOpGt || c.Operator == corev1.NodeSelectorOpLt
}

func (c condition) bound() (int64, bool) {
	if !c.compares() || len(c.Values) != 1 {
		return 0, false
	}
	n, err := strconv.ParseInt(c.Values[0], 10, 64)
	return n, err == nil
}

// A sample stands for all the values of a label that no condition tells apart.
type sample struct {
	absent  bool
	listed  bool // text is one of the conditions' values
	text    string
	numeric bool
	number  int64
}

// samples appends the label's absence, each value that is named, some other
// word, and other numbers on both sides of each bound. Leading zeros give every
// number a spelling that is not named.
func (c condition) samples(all []sample) []sample {
	all = append(all, sample{})
	if !c.field {
		all = append(all, sample{absent: true})
	}
	if n, ok := c.bound(); ok {
		for _, near := range []int64{n - 1, n, min(n, math.MaxInt64-1) + 1} {
			all = append(all, sample{numeric: true, number: max(near, 0)}) // no label starts with a minus
		}
	}
	for _, v := range c.Values {
		s := sample{listed: true, text: v}
		if v != "" && v[0] <= '9' { // spares a word the cost of an error
			n, err := strconv.ParseInt(v, 10, 64)
			s.numeric, s.number = err == nil, n
		}
		all = append(all, s)
	}
	return all
}

func (c condition) admits(s sample) bool {
	var match bool
	switch bound, ok := c.bound(); c.Operator {
	case corev1.NodeSelectorOpIn:
		match = s.listed && slices.Contains(c.Values, s.text)
	case corev1.NodeSelectorOpNotIn:
		match = !s.listed || !slices.Contains(c.Values, s.text)
	case corev1.NodeSelectorOpExists:
		match = !s.absent
	case corev1.NodeSelectorOpDoesNotExist:
		match = s.absent
	case corev1.NodeSelectorOpGt:
		match = ok && s.numeric && s.number > bound
	case corev1.NodeSelectorOpLt:
		match = ok && s.numeric && s.number < bound
	}
	return match != c.negated
}

// consistent reports whether some node could meet all the conditions.
func consistent(all []condition) bool {
	byKey := slices.Clone(all)
	slices.SortStableFunc(byKey, func(a, b condition) int { return strings.Compare(a.Key, b.Key) })
	first := 0
	for i, c := range byKey {
		if c.Key != byKey[first].Key {
			first = i
		}
		if !fits(byKey[first:i], c) {
			return false
		}
	}
	return true
}

// fits reports whether some value of c's label meets both c and the others.
func fits(others []condition, c condition) bool {
	if c.unknown() {
		return !slices.ContainsFunc(others, c.opposite().same)
	}
	if len(others) == 0 && c.Operator == corev1.NodeSelectorOpIn && len(c.Values) > 0 {
		return true // as for each label of a selector
	}
	related := []condition{c}
	for _, o := range others {
		if o.Key == c.Key && o.field == c.field && !o.unknown() {
			related = append(related, o)
		}
	}
	for _, r := range related {
		for _, s := range r.samples(make([]sample, 0, 8)) {
			if !slices.ContainsFunc(related, func(r condition) bool { return !r.admits(s) }) {
				return true
			}
		}
	}
	return false
}
