package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/generators"
)

func (o *outcome) cureConflict(conflict []*constraint) string {
	last := conflict[len(conflict)-1]
	switch m := o.mountOf(last); {
	case m != nil && o.mountOf(conflict[0]) != m && o.mountOf(conflict[0]) != nil:
		return "a pod's volumes must all be within reach of one node; replace one of the claims"
	case m != nil && len(conflict) > 1:
		return o.cureVolume(m, last, conflict[0].title)
	case len(conflict) > 1:
		return "a node must meet all of them; change or remove one"
	case len(last.terms) == 0:
		return "an empty term matches no node; fill it in, or remove the whole affinity to allow every node"
	}
	for _, t := range last.terms {
		for _, r := range t.MatchExpressions {
			switch {
			case possible(allOf(r)):
			case r.Operator != corev1.NodeSelectorOpGt && r.Operator != corev1.NodeSelectorOpLt:
				return "correct the key, operator and values of " + describe(r)
			default:
				return fmt.Sprintf("%s compares whole numbers; correct %s", r.Operator, describe(r))
			}
		}
	}
	return "a node must meet every expression of a term; list alternatives as values of one In, or as separate terms"
}

// cureVolume advises on a limit c of a mount that is at odds with the pods' own constraints.
func (o *outcome) cureVolume(m *mount, c *constraint, own string) string {
	switch {
	case c.source == fromFuse:
		return "Fluid makes fuse.nodeSelector the node affinity of the volume; widen it, or change " + own
	case m.bound:
		return fmt.Sprintf("a volume does not move: change %s to include its nodes, or back up the data and delete %s to get a new volume", own, m.name)
	case c.source == fromClass:
		return fmt.Sprintf("use a class that makes volumes where the pods run, or change %s", own)
	}
	return fmt.Sprintf("change or drop %s, or add a volume where the pods run", own)
}

// cure returns the constraint most likely to be at fault, and what to do about it.
func (o *outcome) cure() (*constraint, string) {
	c := o.cluster
	for _, k := range o.all {
		if k.source != fromTaints && k.source != fromCordon && c.admitted(k).empty() {
			return k, o.cureUnmatched(k)
		}
	}
	repelling := slices.DeleteFunc(slices.Clone(o.all), func(k *constraint) bool { return k.source != fromTaints && k.source != fromCordon })
	if wanted := c.admitting(except(o.all, repelling...)...); !wanted.empty() {
		return o.cureRepelled(wanted, repelling[0], repelling[1])
	}
	// The constraint that takes the last node away, taints aside.
	left, own := c.all, "the pod's constraints"
	for _, k := range except(o.all, repelling...) {
		m := o.mountOf(k)
		if left.meets(c.admitted(k)) {
			if left = left.and(c.admitted(k)); m == nil {
				own = k.title
			}
			continue
		}
		if usable := left.and(c.admitting(repelling...)); !usable.empty() {
			left = usable
		}
		if lacks := c.missingLabels(left.first(), k); lacks != "" && (m == nil || k.source == fromFuse) {
			advice := fmt.Sprintf("label a node such as %s with %s, or change %s", c.nodes[left.first()].Name, lacks, k.title)
			if k.source == fromFuse {
				advice = "Fluid makes fuse.nodeSelector the node affinity of the volume; " + advice
			}
			return k, advice
		}
		if m != nil {
			return k, o.cureVolume(m, k, own)
		}
		return k, fmt.Sprintf("no node meets both %s and %s; change one of them", own, k.title)
	}
	return o.all[0], "" // not reached: some constraint has taken the last node
}

// cureRepelled advises on nodes that only a taint or a cordon keeps the pods from.
func (o *outcome) cureRepelled(wanted nodeSet, cordon, taints *constraint) (*constraint, string) {
	c := o.cluster
	if cordoned := wanted.and(c.admitted(taints)); !cordoned.empty() {
		return cordon, "uncordon " + list(c.names(cordoned))
	}
	// Of the nodes, the one that takes the fewest tolerations; the control plane comes last.
	var best []corev1.Taint
	node, lowest := -1, 0
	for i := range wanted.members() {
		own, cost := c.taintsOn(i, taints), 0
		for _, t := range own {
			if cost++; strings.HasPrefix(t.Key, "node-role.kubernetes.io/") || strings.HasPrefix(t.Key, "node.kubernetes.io/") {
				cost += len(c.taints)
			}
		}
		if node < 0 || cost < lowest {
			best, node, lowest = own, i, cost
		}
		if lowest == 1 {
			break
		}
	}
	name := c.nodes[node].Name
	if taints.at == nil {
		return taints, fmt.Sprintf("these pods cannot be given tolerations; select other nodes, or remove %s from %s", list(taintNames(best)), name)
	}
	tolerations := make([]corev1.Toleration, len(best))
	for i, t := range best {
		if tolerations[i] = exists(t.Key, t.Effect); t.Value != "" {
			tolerations[i].Operator, tolerations[i].Value = corev1.TolerationOpEqual, t.Value
		}
	}
	where := ""
	if taints.object != o.object {
		where = " of " + taints.object.String()
	}
	advice := fmt.Sprintf("to allow %s, add to the tolerations%s: %s", name, where, strings.Trim(manifest.Inline(tolerations), "[]"))
	if !c.admitted(cordon).has(node) {
		advice += ", and uncordon it"
	}
	return taints, advice
}

func (c *cluster) taintsOn(node int, k *constraint) (taints []corev1.Taint) {
	for _, t := range c.taints {
		if t.nodes.has(node) && !k.tolerates(t.Taint) {
			taints = append(taints, t.Taint)
		}
	}
	return taints
}

// cureUnmatched advises on a constraint that no node meets by itself.
func (o *outcome) cureUnmatched(k *constraint) string {
	h, m := o.cluster.hint(k), o.mountOf(k)
	switch bound := m != nil && m.bound; {
	case bound && h.renamed:
		return fmt.Sprintf("%s; rename it to %s in the volume, which the API server allows", h.fact, h.guess)
	case bound:
		return fmt.Sprintf("%s; a volume does not move, so add a node that it allows, or delete %s to get a new, empty volume", h.fact, m.name)
	case k.source == fromClass && generators.IsZoneKey(h.guess) && !m.class.obeys(h.guess):
		return fmt.Sprintf("%s; %s obeys only its own zone key, which it sets on the nodes where it runs, so check the key and the driver", h.fact, m.class.provisioner)
	case h.guess != "":
		return fmt.Sprintf("%s; did you mean %s?", h.fact, h.guess)
	case k.source == fromNodeName:
		return h.fact + "; name another, or remove nodeName"
	case m != nil && k.source != fromFuse:
		return fmt.Sprintf("%s; add such a node, or change %s", h.fact, k.title)
	}
	return fmt.Sprintf("%s; label a node, or change %s", h.fact, k.title)
}

// A hint says what no node has, and perhaps what was meant.
type hint struct {
	fact, guess string
	renamed     bool // guess is the successor of a deprecated key
}

// hint is about the first requirement of k that no node meets.
func (c *cluster) hint(k *constraint) hint {
	terms := k.terms
	if k.respelt() {
		// The spelling that the nodes use tells the most.
		if i := slices.IndexFunc(terms, func(t term) bool {
			return slices.ContainsFunc(t.MatchExpressions, func(r requirement) bool { return len(r.Values) > 0 && c.labels[r.Key] != nil })
		}); i >= 0 {
			terms = terms[i:]
		}
	}
	for _, t := range terms {
		for _, r := range t.MatchFields {
			if c.matchField(r).empty() && r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 {
				return c.hints.Get("\x00"+cacheKey(r), func() hint {
					return hint{fact: "no node is named " + r.Values[0], guess: rule.Nearest(r.Values[0], c.names(c.all))}
				})
			}
		}
		for _, r := range t.MatchExpressions {
			if c.matchLabel(r).empty() {
				h := c.hints.Get(cacheKey(r), func() hint { return c.labelHint(r) })
				if k.source != fromSelector && namesNodeZone(r) && c.labels[r.Key] != nil {
					h.guess = "" // a volume's zone that differs in a letter is another zone
				}
				return h
			}
		}
	}
	return hint{fact: "no node meets all of that together"}
}

func (c *cluster) labelHint(r requirement) hint {
	l := c.labels[r.Key]
	switch {
	case l == nil:
		h := hint{fact: "no node has the label " + r.Key, renamed: c.labels[successors[r.Key]] != nil}
		switch stable := strings.TrimPrefix(r.Key, "beta."); {
		case h.renamed:
			h.guess = successors[r.Key]
		case c.labels[stable] != nil:
			h.guess = stable
		case namesNodeZone(r) && c.labels[corev1.LabelTopologyZone] != nil:
			h.guess = corev1.LabelTopologyZone
		default:
			h.guess = rule.Nearest(r.Key, slices.Sorted(maps.Keys(c.labels)))
		}
		return h
	case r.Operator == corev1.NodeSelectorOpDoesNotExist:
		return hint{fact: "every node has the label " + r.Key}
	}
	h := hint{fact: fmt.Sprintf("no node has %s (nodes have %s)", describe(r), list(slices.Sorted(slices.Values(l.values))))}
	if r.Operator == corev1.NodeSelectorOpIn {
		for _, value := range r.Values {
			h.guess = cmp.Or(h.guess, rule.Nearest(value, l.values))
		}
	}
	return h
}

// missingLabels returns the labels that node would need to meet k, if adding labels is enough.
func (c *cluster) missingLabels(node int, k *constraint) string {
	if len(k.terms) != 1 || len(k.terms[0].MatchFields) > 0 {
		return ""
	}
	var lacking []requirement
	for _, r := range k.terms[0].MatchExpressions {
		if c.matchLabel(r).has(node) {
			continue
		}
		if _, has := c.label(node, r.Key); has || r.Operator != corev1.NodeSelectorOpIn {
			return ""
		}
		lacking = append(lacking, in(r.Key, r.Values[0]))
	}
	return describeAll(lacking)
}
