package cluster

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// A Selector is what a pod, a volume or a class asks of a node's labels. All
// are put as node selector terms, so that one matcher serves them.
type Selector struct {
	Title  string
	Object *manifest.Object
	At     manifest.Path

	// A node must match one of Terms. Unlike in a manifest, an empty term
	// matches every node.
	Terms []corev1.NodeSelectorTerm
	// Text words the terms, where they do not speak for themselves.
	Text string
	// Unknown means that a part could not be checked, and counts as met.
	Unknown bool
	// Plugin is the in-tree volume plugin whose Terms the scheduler replaces by
	// Translated on the nodes that have moved to its CSI driver.
	Plugin     string
	Translated []corev1.NodeSelectorTerm

	last atomic.Pointer[match]
}

// NewSelector makes a Selector of terms as a manifest has them.
func NewSelector(a workload.NodeAffinity) *Selector {
	s := &Selector{Title: a.Title, Object: a.Object, At: a.At}
	for _, t := range a.Value {
		if workload.IsEmptyTerm(t) {
			continue
		}
		if slices.ContainsFunc(t.MatchExpressions, isUnknown) || slices.ContainsFunc(t.MatchFields, isUnknown) {
			s.Unknown = true
			t = corev1.NodeSelectorTerm{
				MatchExpressions: slices.DeleteFunc(slices.Clone(t.MatchExpressions), isUnknown),
				MatchFields:      slices.DeleteFunc(slices.Clone(t.MatchFields), isUnknown),
			}
		}
		s.Terms = append(s.Terms, t)
	}
	if s.Unknown {
		s.Text = describeTerms(a.Value)
	}
	return s
}

// Fluid sets these on nodes as it runs, so a list of nodes proves nothing about them.
var runtimeLabels = []string{"fluid.io/s-", "fluid.io/f-", "fluid.io/dataset-num", "data.fluid.io/storage-"}

func isUnknown(r corev1.NodeSelectorRequirement) bool {
	return workload.HasPlaceholder(r) || slices.ContainsFunc(runtimeLabels, func(prefix string) bool { return strings.HasPrefix(r.Key, prefix) })
}

// StandardKey returns the standard zone or region label that has the values
// which r lists, or "". Azure's own key is empty on a node that has no zone.
func StandardKey(r corev1.NodeSelectorRequirement) string {
	if slices.Contains(r.Values, "") {
		return ""
	}
	return generators.StandardLabel(r.Key)
}

// HasAliases reports whether Terms put what is written in several ways, so that
// Text is the one to show.
func (s *Selector) HasAliases() bool { return s.Text != "" && !s.Unknown }

// String gives the title and what it asks for.
func (s *Selector) String() string { return s.Title + " (" + s.Describe() + ")" }

// Describe words what it asks for.
func (s *Selector) Describe() string {
	if s.Text != "" {
		return s.Text
	}
	return describeTerms(s.Terms)
}

// Join words several selectors for a sentence.
func Join(selectors []*Selector) string {
	each := make([]string, len(selectors))
	for i, s := range selectors {
		each[i] = s.String()
	}
	return strings.Join(each, " and ")
}

func describeTerms(terms []corev1.NodeSelectorTerm) string {
	var each []string
	for _, t := range terms[:min(len(terms), rule.MaxListed)] {
		if !workload.IsEmptyTerm(t) {
			each = append(each, Describe(slices.Concat(t.MatchExpressions, t.MatchFields)...))
		}
	}
	if each == nil {
		return "an empty term"
	}
	if more := len(terms) - rule.MaxListed; more > 0 {
		each = append(each, fmt.Sprintf("%d more", more))
	}
	return strings.Join(each, " or ")
}

var operatorForms = map[corev1.NodeSelectorOperator]struct{ one, many string }{
	corev1.NodeSelectorOpIn:    {"%s=%s", "%s in [%s]"},
	corev1.NodeSelectorOpNotIn: {"%s!=%s", "%s notin [%s]"},
	corev1.NodeSelectorOpGt:    {"%s>%s", "%s>[%s]"},
	corev1.NodeSelectorOpLt:    {"%s<%s", "%s<[%s]"},
}

// Describe writes requirements as kubectl's label selectors do.
func Describe(requirements ...corev1.NodeSelectorRequirement) string {
	each := make([]string, len(requirements))
	for i, r := range requirements {
		switch form, hasValues := operatorForms[r.Operator]; {
		case r.Operator == corev1.NodeSelectorOpDoesNotExist:
			each[i] = "no " + r.Key
		case !hasValues:
			each[i] = "any " + r.Key
		case len(r.Values) == 1:
			each[i] = fmt.Sprintf(form.one, r.Key, rule.Shown(r.Values[0]))
		default:
			each[i] = fmt.Sprintf(form.many, r.Key, rule.List(r.Values))
		}
	}
	return strings.Join(each, ", ")
}
