package workload

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
)

// A NodeAffinity is a selector or a required affinity, put as terms of which a
// node must match one.
type NodeAffinity struct {
	Field[[]corev1.NodeSelectorTerm]
	// Title names it in a message, as in "nodeSelector".
	Title string
	// Imposed means that the cluster adds it, so the object that holds it is not at fault.
	Imposed bool
	// NamesPool means that a flag has called these the labels of a pool of the pods' cluster.
	NamesPool bool
}

// RequiredTerms leads from a pod spec to its required node affinity.
var RequiredTerms = manifest.ParsePath("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms")

// NewAffinity returns terms that are written at a path, in whatever form.
func NewAffinity(title string, o *manifest.Object, at manifest.Path, terms ...corev1.NodeSelectorTerm) NodeAffinity {
	unknown := slices.ContainsFunc(terms, func(t corev1.NodeSelectorTerm) bool {
		return slices.ContainsFunc(t.MatchExpressions, HasPlaceholder) || slices.ContainsFunc(t.MatchFields, HasPlaceholder)
	})
	return NodeAffinity{Field: Field[[]corev1.NodeSelectorTerm]{Value: terms, Object: o, At: at, Unknown: unknown}, Title: title}
}

// The two readers below take a number for its text, and other wrong types for
// absent: reporting those is a rule's job.

// SelectorAt reads a map of labels. It returns none if that asks for nothing.
func SelectorAt(title string, o *manifest.Object, at manifest.Path) []NodeAffinity {
	selector := textMap(o.Get(at))
	if len(selector) == 0 {
		return nil
	}
	return []NodeAffinity{NewAffinity(title, o, at, SelectorTerm(selector))}
}

// TermsAt reads a list of node selector terms. It returns none if the list has
// none, or if a whole term is still to be filled in.
func TermsAt(title string, o *manifest.Object, at manifest.Path) []NodeAffinity {
	var terms []corev1.NodeSelectorTerm
	for _, item := range o.Get(at).Items() {
		expressions, fields := item.Get("matchExpressions"), item.Get("matchFields")
		if item.IsScalar() || expressions.IsScalar() || fields.IsScalar() {
			return nil
		}
		terms = append(terms, corev1.NodeSelectorTerm{MatchExpressions: Requirements(expressions), MatchFields: Requirements(fields)})
	}
	if terms == nil {
		return nil
	}
	return []NodeAffinity{NewAffinity(title, o, at, terms...)}
}

// Requirements reads a list of keys, operators and values.
func Requirements(list *manifest.Node) (all []corev1.NodeSelectorRequirement) {
	for _, r := range list.Items() {
		values := r.Get("values").Texts()
		if whole := r.Get("values").Text(); IsPlaceholder(whole) {
			values = []string{whole}
		}
		all = append(all, corev1.NodeSelectorRequirement{Key: r.Get("key").Text(), Operator: corev1.NodeSelectorOperator(r.Get("operator").Text()), Values: values})
	}
	return all
}

func textMap(n *manifest.Node) map[string]string {
	entries := n.Entries()
	if len(entries) == 0 {
		return nil
	}
	m := make(map[string]string, len(entries))
	for _, e := range entries {
		m[e.Key] = e.Value.Text()
	}
	return m
}

// HasPlaceholder reports whether some of r is still to be filled in.
func HasPlaceholder(r corev1.NodeSelectorRequirement) bool {
	return IsPlaceholder(r.Key) || IsPlaceholder(string(r.Operator)) || slices.ContainsFunc(r.Values, IsPlaceholder)
}

// In requires a label to have one of values.
func In(key string, values ...string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

// Exists requires a label to be there.
func Exists(key string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpExists}
}

// Absent requires a label not to be there.
func Absent(key string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpDoesNotExist}
}

// AllOf returns the term that has these expressions.
func AllOf(expressions ...corev1.NodeSelectorRequirement) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchExpressions: expressions}
}

// Named returns the term that matches one node.
func Named(node string) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{In("metadata.name", node)}}
}

// SelectorTerm puts a map of labels as a term, sorted by key.
func SelectorTerm(selector map[string]string) (t corev1.NodeSelectorTerm) {
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		t.MatchExpressions = append(t.MatchExpressions, In(key, selector[key]))
	}
	return t
}

// IsEmptyTerm reports whether t has no requirement.
func IsEmptyTerm(t corev1.NodeSelectorTerm) bool {
	return len(t.MatchExpressions)+len(t.MatchFields) == 0
}
