package workload

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/berth/berth/convert/internal/manifest"
)

// SurgesFirst reports whether a rollout removes no old pod until a new one is ready.
func SurgesFirst(o *manifest.Object) bool {
	strategy := o.Root.Get("spec", "strategy")
	replicas, _ := Replicas(o)
	if o.Kind != Deployment || replicas <= 0 || cmp.Or(strategy.Get("type").Text(), "RollingUpdate") != "RollingUpdate" {
		return false
	}
	resolve := func(field string, roundUp bool) (int, error) {
		value := intstr.Parse(cmp.Or(strategy.Get("rollingUpdate", field).Text(), "25%"))
		return intstr.GetScaledValueFromIntOrPercent(&value, int(replicas), roundUp)
	}
	unavailable, err := resolve("maxUnavailable", false)
	surge, _ := resolve("maxSurge", true)
	return err == nil && unavailable == 0 && surge > 0
}

// A Spread allows one replica for each value of a node label.
type Spread struct {
	Key string
	At  manifest.Path
	// PerRevision means that old and new pods of a rollout may meet.
	PerRevision bool
}

// Spreads returns the required anti-affinity terms that keep o's own pods apart.
func Spreads(o *manifest.Object) (spreads []Spread) {
	at := PodSpec(o).Key("affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
	for i, item := range o.Get(at).Items() {
		var t corev1.PodAffinityTerm
		if item.Decode(&t) == nil && selectsOwnPods(o, t) {
			perRevision := slices.Contains(t.MatchLabelKeys, "pod-template-hash")
			spreads = append(spreads, Spread{t.TopologyKey, at.Index(i).Key("topologyKey"), perRevision})
		}
	}
	return spreads
}

func selectsOwnPods(o *manifest.Object, t corev1.PodAffinityTerm) bool {
	everyNamespace := t.NamespaceSelector != nil && t.NamespaceSelector.Size() == 0
	ownNamespace := t.NamespaceSelector == nil && len(t.Namespaces) == 0 || slices.Contains(t.Namespaces, cmp.Or(o.Namespace, metav1.NamespaceDefault))
	if !everyNamespace && !ownNamespace || len(t.MismatchLabelKeys) > 0 {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(t.LabelSelector)
	return err == nil && selector.Matches(Labels(o.Get(Template(o))))
}

// Labels returns those of an object or a template.
func Labels(object *manifest.Node) labels.Set {
	set := labels.Set{}
	for _, e := range object.Get("metadata", "labels").Entries() {
		set[e.Key] = e.Value.Text()
	}
	return set
}
