package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const affinityTitle = "node affinity"

// readAffinities returns the layer whose node affinity counts first, or -1.
func (p *PodSet) readAffinities(s scope, layers []layer) (source int) {
	source = -1
	for i, l := range layers {
		if s.get(l.affinity).IsSet() && (source < 0 || l.fillsIn(s, layers[source])) {
			source = i
		}
	}
	if source < 0 {
		return source
	}
	f, selectors := s.field(layers[source].affinity), len(p.NodeAffinity)
	if f.Object == p.Object {
		p.readAffinity(f.At)
	} else {
		p.NodeAffinity = append(p.NodeAffinity, layers[source].terms(s)...)
		p.Who = "the pods of " + p.Object.String()
	}
	own := p.NodeAffinity[selectors:]
	for _, l := range layers[source+1:] {
		weaker := s.field(l.affinity)
		if !weaker.Value.Get("nodeAffinity").IsSet() {
			continue
		}
		if l.inherit&(joinsFirstTerms|addsTerms) == 0 {
			weaker.At = weaker.At.Key("nodeAffinity")
			p.noteReplaced(weaker, f.At)
			continue
		}
		for _, a := range l.terms(s) {
			a.Title = weaker.At.Key("nodeAffinity").String()
			if l.inherit&joinsFirstTerms != 0 && len(own) > 0 {
				a.Value = slices.Concat(a.Value[:1], own[0].Value[1:])
			}
			p.NodeAffinity = append(p.NodeAffinity, a)
		}
	}
	if !f.Value.Get("nodeAffinity").IsSet() {
		return -1
	}
	return source
}

// fillsIn reports whether l has the node affinity that a stronger layer leaves to it.
func (l layer) fillsIn(s scope, stronger layer) bool {
	path := []string{"nodeAffinity"}
	switch {
	case l.inherit&(patchesAffinity|joinsFirstTerms|addsTerms) != 0:
		path = append(path, required)
	case l.inherit&mergesAffinity == 0:
		return false
	}
	return s.get(l.affinity).Get(path...).IsSet() && !s.get(stronger.affinity).Get(path...).IsSet()
}

func (l layer) terms(s scope) []NodeAffinity {
	f := s.field(l.affinity)
	return TermsAt(affinityTitle, f.Object, f.At.Key(RequiredTerms[1:]...))
}

// makeAlternatives lets a node meet either all the selectors or any one term.
// Each affinity keeps its place, and gains the terms of the others.
func (p *PodSet) makeAlternatives() {
	isTerms := func(a NodeAffinity) bool { return a.Object.Get(a.At).IsList() }
	var labels corev1.NodeSelectorTerm
	var terms []corev1.NodeSelectorTerm
	for _, a := range p.NodeAffinity {
		if isTerms(a) {
			terms = append(terms, a.Value...)
		} else {
			labels.MatchExpressions = append(labels.MatchExpressions, a.Value[0].MatchExpressions...)
		}
	}
	for i, a := range p.NodeAffinity {
		switch {
		case !isTerms(a):
			p.NodeAffinity[i].Value = slices.Concat(a.Value, terms)
		case IsEmptyTerm(labels):
			p.NodeAffinity[i].Value = terms
		default:
			p.NodeAffinity[i].Value = append(slices.Clip(terms), labels)
		}
	}
}
