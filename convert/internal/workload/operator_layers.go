package workload

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A layer is one place where a row's placement may be written.
type layer struct {
	at string
	// isTemplate means that at has a whole pod template.
	isTemplate bool
	// affinity has nodeAffinity in it.
	selector, affinity, tolerations, spread string
	// when must hold for it to count, and inherit adds to that of the row.
	when    condition
	inherit inheritance
}

func (l layer) onlyIf(c condition) layer {
	l.when = c
	return l
}

func (l layer) inheriting(i inheritance) layer {
	l.inherit = i
	return l
}

// podFields is a map with the four placement fields of a pod spec.
func podFields(at string) layer {
	return layer{at: at, selector: at + ".nodeSelector", affinity: at + ".affinity", tolerations: at + ".tolerations", spread: at + ".topologySpreadConstraints"}
}

func podTemplate(at string) layer {
	l := podFields(at + ".spec")
	l.at, l.isTemplate = at, true
	return l
}

// noSelector is podFields without nodeSelector.
func noSelector(at string) layer {
	l := podFields(at)
	l.selector = ""
	return l
}

// flat is noSelector with the members of affinity written directly in the map.
func flat(at string) layer {
	l := noSelector(at)
	l.affinity = at
	return l
}

// An inheritance says what a layer adds to the stronger ones. With none of these,
// each field is taken whole from the strongest layer that has it.
type inheritance uint8

const (
	mergesSelector  inheritance = 1 << iota // label by label
	mergesAffinity                          // an affinity with no nodeAffinity inherits that
	patchesAffinity                         // an affinity with no required terms inherits those
	joinsFirstTerms                         // a node must meet the first term of both, or a later one of the stronger
	addsTerms                               // the terms of all layers, and their selectors as one more, are alternatives
	addsTolerations                         // those of all layers count
	replacesWhole                           // only the strongest layer that is written counts
)

func (row *operator) readLayers(s scope, p *PodSet) {
	layers := slices.DeleteFunc(slices.Clone(row.layers), func(l layer) bool { return s.field(l.at).Object == nil || !s.holds(l.when) })
	for i := range layers {
		layers[i].inherit |= row.inherit
	}
	if row.inherit&replacesWhole != 0 {
		first := max(slices.IndexFunc(layers, func(l layer) bool { return s.get(l.at).IsSet() }), 0)
		layers = layers[first : first+1]
	}
	for _, l := range layers {
		if l.isTemplate && (s.get(l.at).IsSet() || len(layers) == 1) {
			p.readTemplate(s.path(l.at))
		}
	}
	source := p.readSelectors(s, layers)
	if zone := s.field(row.zone); zone.Value.Text() != "" {
		p.NodeAffinity = append(p.NodeAffinity, NewAffinity("zone", p.Object, zone.At, AllOf(In(corev1.LabelFailureDomainBetaZone, zone.Value.Text()))))
	}
	if affinity := p.readAffinities(s, layers); affinity >= 0 {
		source = affinity
	}
	if row.inherit&addsTerms != 0 {
		p.makeAlternatives()
	}
	if i := slices.IndexFunc(row.selectors, func(at string) bool { return !s.get(at).IsEmpty() }); i >= 0 {
		p.NodeAffinity = append(p.NodeAffinity, SelectorAt("nodeSelector", p.Object, s.path(row.selectors[i]))...)
	}
	if i := slices.IndexFunc(layers, func(l layer) bool { return !s.get(l.spread).IsEmpty() }); i >= 0 {
		spread := s.field(layers[i].spread)
		from := New(spread.Object, nil, "")
		from.readSpread(spread.At)
		p.Spread = from.Spread
	}
	p.readTolerations(s, layers, source)
}

// readTemplate reads all of a pod template but its placement, which the layers decide.
func (p *PodSet) readTemplate(at manifest.Path) {
	p.Labels = Labels(p.Object.Get(at))
	p.readPodSpec(at.Key("spec"))
	p.NodeAffinity, p.PodAffinity, p.PodAntiAffinity, p.Exclusions = nil, nil, nil, nil
}

// readSelectors returns the strongest layer that has a selector, or -1.
func (p *PodSet) readSelectors(s scope, layers []layer) (source int) {
	source = -1
	taken := map[string]manifest.Path{}
	for i, l := range layers {
		f := s.field(l.selector)
		if p.Own.Selector == nil {
			p.Own.Selector = f.At
		}
		labels := textMap(f.Value)
		if len(labels) == 0 {
			continue
		}
		title := f.At[len(f.At)-1]
		if source < 0 {
			source = i
		} else {
			title = f.At.String()
			for _, e := range f.Value.Entries() {
				if taken[e.Key] != nil && l.inherit&mergesSelector != 0 {
					p.Overrides = append(p.Overrides, Override{f.At.Key(e.Key), taken[e.Key]})
				}
			}
			maps.DeleteFunc(labels, func(key, _ string) bool { return taken[key] != nil || l.inherit&mergesSelector == 0 })
		}
		if len(labels) == 0 {
			p.noteReplaced(f, s.path(layers[source].selector))
			continue
		}
		for key := range labels {
			taken[key] = f.At.Key(key)
		}
		p.NodeAffinity = append(p.NodeAffinity, NewAffinity(title, f.Object, f.At, SelectorTerm(labels)))
	}
	return source
}

// readTolerations gives them the path beside the choice of nodes, in layer source,
// unless a list there would hide an inherited one.
func (p *PodSet) readTolerations(s scope, layers []layer, source int) {
	own := slices.IndexFunc(layers, func(l layer) bool { return !s.get(l.tolerations).IsEmpty() })
	mayStartList := own < 0 || source < own && layers[own].inherit&addsTolerations != 0
	if mayStartList && source >= 0 && layers[source].tolerations != "" {
		own = source
	} else if own < 0 {
		own = slices.IndexFunc(layers, func(l layer) bool { return l.tolerations != "" })
	}
	for i, l := range layers {
		if p.Own.Tolerations == nil {
			p.Own.Tolerations = s.path(l.tolerations)
		}
		switch f := s.field(l.tolerations); {
		case i == own:
			p.Tolerations, p.Own.Hides = TolerationsAt(f.Object, f.At), l.inherit&addsTolerations == 0
		case i > own && f.Value.IsSet() && l.inherit&addsTolerations != 0:
			added := TolerationsAt(f.Object, f.At)
			p.AddedTolerations = append(p.AddedTolerations, added.Value...)
			p.Tolerations.Unknown = p.Tolerations.Unknown || added.Unknown
		}
	}
}

func (p *PodSet) noteReplaced(f Field[*manifest.Node], by manifest.Path) {
	p.Notes = append(p.Notes, rule.Finding{Object: f.Object, At: f.At, Message: fmt.Sprintf("for %s, %s replaces this", p.Who, by)})
}

// A folder makes one set of the parts that inherit all they have, so that a
// fault in what they inherit is reported once.
type folder struct {
	sets  []*PodSet
	names map[*PodSet][]string
}

// fold reports whether an earlier set now stands for p too.
func (f *folder) fold(p *PodSet) bool {
	hasMore := p.Fault != nil || len(p.Templates)+len(p.Mounts)+len(p.HostData)+len(p.Spread)+len(p.PodAffinity)+len(p.Exclusions) > 0 || p.Resources.At != nil
	if hasMore || p.Part == "" {
		return false
	}
	samePlace := func(a, b NodeAffinity) bool { return slices.Equal(a.At, b.At) && a.Doubt == b.Doubt }
	for _, first := range f.sets {
		sameTolerations := slices.Equal(first.Tolerations.At, p.Tolerations.At) && reflect.DeepEqual(first.AddedTolerations, p.AddedTolerations)
		if sameTolerations && first.Idle == p.Idle && slices.EqualFunc(first.NodeAffinity, p.NodeAffinity, samePlace) {
			f.names[first], first.Folded = append(f.names[first], p.Who), append(first.Folded, p)
			first.Who, first.Replicas, first.Notes = eitherOf(f.names[first]), 0, append(first.Notes, p.Notes...)
			return true
		}
	}
	if f.names == nil {
		f.names = map[*PodSet][]string{}
	}
	f.sets, f.names[p] = append(f.sets, p), []string{p.Who}
	return false
}

func eitherOf(names []string) string {
	if len(names) > rule.MaxListed {
		return rule.List(names)
	}
	last := len(names) - 1
	return rule.List(names[:last]) + " or " + names[last]
}
