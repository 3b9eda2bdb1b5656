package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
)

type (
	term        = corev1.NodeSelectorTerm
	requirement = corev1.NodeSelectorRequirement
)

// A source is the sort of thing that a constraint comes from. They stand in the
// order of the scheduler's filters, which decides what a node is counted under.
type source int

const (
	fromCordon source = iota
	fromNodeName
	fromTaints
	fromSelector
	fromVolume
	fromFuse
	fromClass
)

// A constraint is one thing that keeps pods off nodes. Apart from taints and
// cordons, each is put as node selector terms, so one matcher serves them all.
type constraint struct {
	source source
	title  string
	object *manifest.Object
	at     manifest.Path

	// A node must match one of terms. Unlike in a manifest, an empty term
	// matches every node.
	terms []term
	// text words the terms, where they do not speak for themselves.
	text string
	// open means that a part could not be judged and counts as met.
	open bool
	// plugin is the in-tree volume plugin whose terms the scheduler replaces by
	// translated on the nodes that have moved to its CSI driver.
	plugin     string
	translated []term

	tolerations []corev1.Toleration // for taints and cordons

	last atomic.Pointer[match]
}

// A match remembers the nodes that a constraint admits in one cluster.
type match struct {
	cluster  *cluster
	admitted nodeSet
}

func in(key string, values ...string) requirement {
	return requirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

func absent(key string) requirement {
	return requirement{Key: key, Operator: corev1.NodeSelectorOpDoesNotExist}
}

func allOf(expressions ...requirement) term { return term{MatchExpressions: expressions} }

func named(node string) term { return term{MatchFields: []requirement{in("metadata.name", node)}} }

func both(a, b term) term {
	return term{
		MatchExpressions: slices.Concat(a.MatchExpressions, b.MatchExpressions),
		MatchFields:      slices.Concat(a.MatchFields, b.MatchFields),
	}
}

func isEmpty(t term) bool { return len(t.MatchExpressions)+len(t.MatchFields) == 0 }

func selectorTerm(selector map[string]string) (t term) {
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		t.MatchExpressions = append(t.MatchExpressions, in(key, selector[key]))
	}
	return t
}

// written makes a constraint of terms as a manifest has them.
func written(from source, title string, o *manifest.Object, at manifest.Path, terms ...term) *constraint {
	c := &constraint{source: from, title: title, object: o, at: at}
	for _, t := range terms {
		if isEmpty(t) {
			continue
		}
		if slices.ContainsFunc(t.MatchExpressions, isOpen) || slices.ContainsFunc(t.MatchFields, isOpen) {
			c.open = true
			t = term{
				MatchExpressions: slices.DeleteFunc(slices.Clone(t.MatchExpressions), isOpen),
				MatchFields:      slices.DeleteFunc(slices.Clone(t.MatchFields), isOpen),
			}
		}
		c.terms = append(c.terms, t)
	}
	if c.open {
		c.text = describeTerms(terms)
	}
	return c
}

// Fluid sets these on nodes as it runs, so a list of nodes proves nothing about them.
var runtimeLabels = []string{"fluid.io/s-", "fluid.io/f-", "fluid.io/dataset-num", "data.fluid.io/storage-"}

func isOpen(r requirement) bool {
	return isBlank(r.Key) || slices.ContainsFunc(r.Values, isBlank) ||
		slices.ContainsFunc(runtimeLabels, func(prefix string) bool { return strings.HasPrefix(r.Key, prefix) })
}

// isBlank reports whether s is still to be filled in, as ${X}, $(X), {{ x }}
// and <x> are. No label has those characters.
func isBlank(s string) bool { return strings.ContainsAny(s, "${<") }

// respelt reports whether terms put what is written in several ways, so that
// text is the one to show.
func (c *constraint) respelt() bool { return c.text != "" && !c.open }

// String gives the title and what it asks for.
func (c *constraint) String() string { return c.title + " (" + c.describe() + ")" }

func (c *constraint) describe() string {
	switch {
	case c.text != "":
		return c.text
	case c.source == fromTaints || c.source == fromCordon:
		return describeTolerations(c.tolerations)
	}
	return describeTerms(c.terms)
}

func describeTerms(terms []term) string {
	if !slices.ContainsFunc(terms, func(t term) bool { return !isEmpty(t) }) {
		return "an empty term"
	}
	var each []string
	for _, t := range terms[:min(len(terms), maxListed)] {
		if !isEmpty(t) {
			each = append(each, describeAll(slices.Concat(t.MatchExpressions, t.MatchFields)))
		}
	}
	if more := len(terms) - maxListed; more > 0 {
		each = append(each, fmt.Sprintf("%d more", more))
	}
	return strings.Join(each, " or ")
}

// describeAll writes requirements as kubectl's label selectors do.
func describeAll(requirements []requirement) string {
	each := make([]string, len(requirements))
	for i, r := range requirements {
		each[i] = describe(r)
	}
	return strings.Join(each, ", ")
}

var operatorForms = map[corev1.NodeSelectorOperator]struct{ one, many string }{
	corev1.NodeSelectorOpIn:    {"%s=%s", "%s in [%s]"},
	corev1.NodeSelectorOpNotIn: {"%s!=%s", "%s notin [%s]"},
	corev1.NodeSelectorOpGt:    {"%s>%s", "%s>[%s]"},
	corev1.NodeSelectorOpLt:    {"%s<%s", "%s<[%s]"},
}

func describe(r requirement) string {
	form, hasValues := operatorForms[r.Operator]
	switch {
	case r.Operator == corev1.NodeSelectorOpDoesNotExist:
		return "no " + r.Key
	case !hasValues:
		return "any " + r.Key
	case len(r.Values) == 1:
		return fmt.Sprintf(form.one, r.Key, shown(r.Values[0]))
	}
	return fmt.Sprintf(form.many, r.Key, list(r.Values))
}

func describeTolerations(tolerations []corev1.Toleration) string {
	if len(tolerations) == 0 {
		return "no tolerations"
	}
	each := make([]string, len(tolerations))
	for i, t := range tolerations {
		if t.Key == "" {
			t.Key = "*"
		}
		each[i] = strings.TrimSuffix((&corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}).ToString(), ":")
	}
	return "tolerates " + list(each)
}
