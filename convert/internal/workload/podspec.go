package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth/berth/convert/internal/manifest"
)

const required = "requiredDuringSchedulingIgnoredDuringExecution"

// readPodSpec reads the fields of a pod spec. Labels must have been read.
func (p *PodSet) readPodSpec(at manifest.Path) {
	o := p.Object
	p.NodeAffinity = append(p.NodeAffinity, SelectorAt("nodeSelector", o, at.Key("nodeSelector"))...)
	p.readAffinity(at.Key("affinity"))
	p.Tolerations = TolerationsAt(o, at.Key("tolerations"))
	p.NodeName = TextAt(o, at.Key("nodeName"))
	p.RuntimeClass = TextAt(o, at.Key("runtimeClassName"))
	p.PriorityClass = TextAt(o, at.Key("priorityClassName"))
	p.SchedulerName = TextAt(o, at.Key("schedulerName"))
	p.readSpread(at.Key("topologySpreadConstraints"))
	p.Resources = resourcesAt(o, at)
	p.readVolumes(at.Key("volumes"))
}

// readAffinity reads a field of the core type Affinity.
func (p *PodSet) readAffinity(at manifest.Path) {
	if !p.Object.Has(at) {
		return
	}
	p.NodeAffinity = append(p.NodeAffinity, TermsAt(affinityTitle, p.Object, at.Key(RequiredTerms[1:]...))...)
	p.PodAffinity = listAt[corev1.PodAffinityTerm](p.Object, at.Key("podAffinity", required))
	p.PodAntiAffinity = listAt[corev1.PodAffinityTerm](p.Object, at.Key("podAntiAffinity", required))
	for _, t := range p.PodAntiAffinity {
		if p.Selects(t.Value, p) {
			perRevision := slices.Contains(t.Value.MatchLabelKeys, "pod-template-hash")
			p.Exclusions = append(p.Exclusions, Exclusion{t.Value.TopologyKey, t.At.Key("topologyKey"), perRevision})
		}
	}
}

// readSpread reads the topology spread constraints that the scheduler enforces.
func (p *PodSet) readSpread(at manifest.Path) {
	p.Spread = slices.DeleteFunc(listAt[corev1.TopologySpreadConstraint](p.Object, at), func(f Field[corev1.TopologySpreadConstraint]) bool {
		return f.Value.WhenUnsatisfiable != corev1.DoNotSchedule
	})
}

// Selects reports whether a term of p surely matches the pods of other.
func (p *PodSet) Selects(t corev1.PodAffinityTerm, other *PodSet) bool {
	theirs := NamespaceOf(other.Object)
	everyNamespace := t.NamespaceSelector != nil && t.NamespaceSelector.Size() == 0
	ownNamespace := t.NamespaceSelector == nil && len(t.Namespaces) == 0 && theirs == NamespaceOf(p.Object)
	if !everyNamespace && !ownNamespace && !slices.Contains(t.Namespaces, theirs) || len(t.MismatchLabelKeys) > 0 {
		return false
	}
	differs := func(key string) bool { return !p.Labels.Has(key) || p.Labels[key] != other.Labels[key] }
	if other != p && slices.ContainsFunc(t.MatchLabelKeys, differs) {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(t.LabelSelector)
	return err == nil && selector.Matches(other.Labels)
}

// listAt returns the items of a list that can be read as T.
func listAt[T any](o *manifest.Object, at manifest.Path) (items []Field[T]) {
	for i, item := range o.Get(at).Items() {
		f := Field[T]{Object: o, At: at.Index(i)}
		if item.Decode(&f.Value) == nil {
			items = append(items, f)
		}
	}
	return items
}

// TextAt reads a name.
func TextAt(o *manifest.Object, at manifest.Path) Field[string] {
	text := o.Get(at).Text()
	return Field[string]{Value: text, Object: o, At: at, Unknown: IsPlaceholder(text)}
}

// Labels returns those of an object or a template.
func Labels(object *manifest.Node) labels.Set { return textMap(object.Get("metadata", "labels")) }
