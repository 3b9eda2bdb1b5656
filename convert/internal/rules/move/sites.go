package move

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// A site is a place in an object that names node labels.
type site struct {
	*manifest.Object
	workload.Place
	// annotation is set if the selector is written in the text of one.
	annotation *selectorAnnotation
	// oneTerm is set if the list holds the keys and values of a single term, as M3DB's does.
	oneTerm bool
	// topologies is set for the allowedTopologies of a class.
	topologies bool
}

// sitesOf returns those that their shape gives away, then those that only the
// reader of the object's pods knows.
func sitesOf(o *manifest.Object, sets []*workload.PodSet) (sites []site) {
	add := func(s site) {
		if !slices.ContainsFunc(sites, func(other site) bool { return slices.Equal(other.At, s.At) }) {
			sites = append(sites, s)
		}
	}
	for _, place := range workload.Search(o).Places {
		sites = append(sites, site{Object: o, Place: place})
	}
	for i, a := range selectorAnnotations {
		if at := annotations.Key(a.selector); o.Kind == rule.Namespace && o.Get(at).IsString() {
			add(site{Object: o, Place: workload.Place{Shape: workload.ShapeSelector, At: at, Holder: at}, annotation: &selectorAnnotations[i]})
		}
	}
	for _, pods := range sets {
		for _, a := range pods.NodeAffinity {
			switch n := o.Get(a.At); {
			case a.Object != o || len(a.At) == 0:
			case n.IsMap() && slices.ContainsFunc(n.Entries(), func(e manifest.Entry) bool { return uses(a.Value, e.Key) }):
				add(site{Object: o, Place: workload.Place{Shape: workload.ShapeSelector, At: a.At, Holder: a.At.Parent()}})
			case n.Get("[0]", "key").IsSet():
				add(site{Object: o, Place: workload.Place{Shape: workload.ShapeRequired, At: a.At, Holder: a.At.Parent()}, oneTerm: true})
			}
		}
		for _, e := range pods.Exclusions {
			if e.Key != "" && o.Get(e.At).Text() == e.Key {
				add(site{Object: o, Place: workload.Place{Shape: workload.ShapeTopologyKey, At: e.At, Holder: e.At.Parent()}})
			}
		}
	}
	return sites
}

func uses(terms []corev1.NodeSelectorTerm, key string) bool {
	return slices.ContainsFunc(terms, func(t corev1.NodeSelectorTerm) bool {
		return slices.ContainsFunc(t.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return r.Key == key })
	})
}

// expressionsAt returns the path of the expressions of term i.
func (s site) expressionsAt(i int) manifest.Path {
	switch {
	case s.oneTerm:
		return s.At
	case s.topologies:
		return s.At.Index(i).Key("matchLabelExpressions")
	case s.Shape == workload.ShapePreferred:
		return s.At.Index(i).Key("preference", "matchExpressions")
	}
	return s.At.Index(i).Key("matchExpressions")
}

// terms returns what the site says of labels. A selector is one term, and a
// topology key asks for any value.
func (s site) terms() (terms []corev1.NodeSelectorTerm) {
	switch {
	case s.Shape == workload.ShapeTolerations:
		return nil
	case s.Shape == workload.ShapeTopologyKey:
		return []corev1.NodeSelectorTerm{workload.AllOf(workload.Exists(s.Get(s.At).Text()))}
	case s.Shape == workload.ShapeSelector:
		return []corev1.NodeSelectorTerm{workload.SelectorTerm(s.selector())}
	case s.oneTerm:
		return []corev1.NodeSelectorTerm{s.term(0)}
	}
	for i := range s.Get(s.At).Items() {
		terms = append(terms, s.term(i))
	}
	return terms
}

func (s site) term(i int) corev1.NodeSelectorTerm {
	at := s.expressionsAt(i)
	t := corev1.NodeSelectorTerm{MatchExpressions: workload.Requirements(s.Get(at)), MatchFields: workload.Requirements(s.Get(at.Parent().Key("matchFields")))}
	for k := range t.MatchExpressions {
		if s.oneTerm || s.topologies { // these have no operator
			t.MatchExpressions[k].Operator = corev1.NodeSelectorOpIn
		}
	}
	return t
}

// valuesOf returns those that the site lists for a key.
func (s site) valuesOf(key string) (values []string) {
	for _, t := range s.terms() {
		for _, r := range t.MatchExpressions {
			if r.Key == key {
				values = append(values, r.Values...)
			}
		}
	}
	return values
}

// selector reads a site of that shape.
func (s site) selector() map[string]string {
	if s.annotation != nil {
		return s.annotation.read(s.Get(s.At).Text())
	}
	selector := map[string]string{}
	for _, e := range s.Get(s.At).Entries() {
		// In a pod a null is an empty value. In values it takes a chart's default away.
		if !e.Value.IsNull() || slices.Contains(workload.Kinds, s.Kind) {
			selector[e.Key] = e.Value.Text()
		}
	}
	return selector
}

// keyAt returns where the site first names a label.
func (s site) keyAt(key string) manifest.Path {
	if s.Get(s.At.Key(key)) != nil {
		return s.At.Key(key)
	}
	for i := range s.Get(s.At).Items() {
		for k, e := range s.Get(s.expressionsAt(i)).Items() {
			if e.Get("key").Text() == key {
				return s.expressionsAt(i).Index(k).Key("key")
			}
		}
	}
	return s.At
}

// podsByShape returns the pods that the sites which no reader knows seem to be about.
func podsByShape(sites []site, known []*workload.PodSet) (sets []*workload.PodSet) {
	for _, s := range sites {
		isKnown := func(pods *workload.PodSet) bool { return s.places(pods) || slices.Equal(s.At, pods.Tolerations.At) }
		if s.annotation != nil || s.Shape == workload.ShapePreferred || s.Shape == workload.ShapeTopologyKey || slices.ContainsFunc(known, isKnown) {
			continue
		}
		at := s.At
		if s.Shape != workload.ShapeTolerations {
			at = s.tolerationsBeside()
		}
		i := slices.IndexFunc(sets, func(pods *workload.PodSet) bool { return slices.Equal(pods.Tolerations.At, at) })
		if i < 0 {
			i, sets = len(sets), append(sets, workload.New(s.Object, s.Holder, "these pods"))
			sets[i].Namespace, sets[i].Tolerations = "", workload.TolerationsAt(s.Object, at)
			sets[i].Tolerations.Doubt = "whatever reads this may add tolerations"
		}
		if terms := s.terms(); terms != nil && !workload.IsEmptyTerm(terms[0]) {
			sets[i].NodeAffinity = append(sets[i].NodeAffinity, workload.NewAffinity(s.At[len(s.At)-1], s.Object, s.At, terms...))
		}
	}
	return sets
}
