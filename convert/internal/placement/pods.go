package placement

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/storage"
	"github.com/berth/berth/convert/internal/workload"
)

var runtimeClass = manifest.Kind{Group: "node.k8s.io", Name: "RuntimeClass"}

// pods are made from one template, whatever the kind that holds it.
type pods struct {
	object *manifest.Object
	at     manifest.Path
	group  *storage.Group // nil unless package storage reads their kind
	// who names them in a message about object, as in "its pods".
	who string
	// constraints are the template's own; those of volumes are in the variants.
	constraints []*constraint
	variants    []variant

	// replicas is how many run at once, or 0 if that is not known.
	replicas int64
	// idle means that none is wanted at present.
	idle bool
	// spreads keep the replicas apart, and together means that required pod
	// affinity draws them to another pod's node.
	spreads  []workload.Spread
	together bool
}

// A variant is those of the pods that mount the same volumes. There are several
// where some pods already have a volume of their own.
type variant struct {
	name   string // empty for the pods that have none yet
	mounts []*mount
	// maybeUnused means that the volume may be a leftover that no pod asks for.
	maybeUnused bool
}

func (p *pods) selects(title string, o *manifest.Object, at manifest.Path) {
	if c := selectorAt(fromSelector, title, o, at); c != nil {
		p.constraints = append(p.constraints, c)
	}
}

// selectorAt reads a map of labels. It returns nil if that asks for nothing.
func selectorAt(from source, title string, o *manifest.Object, at manifest.Path) *constraint {
	var t term
	for _, e := range o.Get(at).Entries() {
		t.MatchExpressions = append(t.MatchExpressions, in(e.Key, e.Value.Text()))
	}
	if isEmpty(t) {
		return nil
	}
	return written(from, title, o, at, t)
}

// termsAt reads required node selector terms. It returns nil if there are none
// that can be read.
func termsAt(from source, title string, o *manifest.Object, at manifest.Path) *constraint {
	var terms []term
	if o.Get(at).Decode(&terms) != nil || len(terms) == 0 {
		return nil
	}
	return written(from, title, o, at, terms...)
}

// The API server adds these to every pod.
var defaultTolerations = []corev1.Toleration{
	exists(corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute),
	exists(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute),
}

// The DaemonSet controller adds these.
var daemonTolerations = []corev1.Toleration{
	exists(corev1.TaintNodeDiskPressure, corev1.TaintEffectNoSchedule),
	exists(corev1.TaintNodeMemoryPressure, corev1.TaintEffectNoSchedule),
	exists(corev1.TaintNodePIDPressure, corev1.TaintEffectNoSchedule),
	exists(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule),
}

func exists(key string, effect corev1.TaintEffect) corev1.Toleration {
	return corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
}

// tolerance is what pods tolerate, and where that is written or would be. The
// path is nil if their kind has no place for it.
type tolerance struct {
	object         *manifest.Object
	at             manifest.Path
	written, added []corev1.Toleration
	unknown        bool
}

func tolerationsAt(o *manifest.Object, at manifest.Path) tolerance {
	t := tolerance{object: o, at: at}
	t.unknown = o.Get(at).Decode(&t.written) != nil
	return t
}

// tolerate adds the constraints of cordons and taints.
func (p *pods) tolerate(t tolerance) {
	all := slices.Concat(t.written, t.added, defaultTolerations)
	text := describeTolerations(t.written)
	open := t.unknown || slices.ContainsFunc(t.written, func(t corev1.Toleration) bool {
		return isBlank(t.Key + t.Value + string(t.Operator) + string(t.Effect))
	})
	p.constraints = append(p.constraints,
		&constraint{source: fromCordon, title: "cordon", text: "the node must be schedulable", object: t.object, at: t.at, tolerations: all},
		&constraint{source: fromTaints, title: "taints", text: text, object: t.object, at: t.at, tolerations: all, open: open},
	)
}

// fromGroup starts the pods of a group with its selector and terms.
func fromGroup(g storage.Group, termsTitle string) *pods {
	p := &pods{object: g.Object, at: g.At, group: &g}
	if len(g.Selector) > 0 {
		p.constraints = append(p.constraints, written(fromSelector, "nodeSelector", g.Object, g.SelectorAt, selectorTerm(g.Selector)))
	}
	if len(g.Terms) > 0 {
		p.constraints = append(p.constraints, written(fromSelector, termsTitle, g.Object, g.TermsAt, g.Terms...))
	}
	return p
}

func (w *world) workloadPods(o *manifest.Object) []*pods {
	g := storage.Groups(o)[0]
	spec := o.Get(g.At)
	if !spec.IsMap() {
		return nil
	}
	p := fromGroup(g, "node affinity")
	if p.who = "its pods"; o.Kind == workload.Pod {
		p.who = "it"
	}
	replicas, known := workload.Replicas(o)
	suspended, _ := o.Root.Get("spec", "suspend").Bool()
	p.replicas, p.idle = max(replicas, 0), suspended || known && replicas == 0

	t := tolerance{object: o, at: g.TolerationsAt, written: g.Tolerations, unknown: g.Tolerations == nil && !spec.Get("tolerations").IsEmpty()}
	t.added = addedTolerations(o, spec)
	if name := spec.Get("runtimeClassName").Text(); name != "" {
		class, _ := w.Find(o, runtimeClass, "", name)
		if t.unknown = t.unknown || class == nil; class != nil {
			p.selects(class.String(), class, manifest.Path{"scheduling", "nodeSelector"})
			t.added = append(t.added, tolerationsAt(class, manifest.Path{"scheduling", "tolerations"}).written...)
		}
	}
	if node := spec.Get("nodeName").Text(); node != "" {
		// No scheduler sees such a pod, and a kubelet minds only NoExecute.
		t.added = append(t.added, exists("", corev1.TaintEffectNoSchedule))
		p.constraints = append(p.constraints, written(fromNodeName, "nodeName", o, g.At.Key("nodeName"), named(node)))
		p.constraints[len(p.constraints)-1].text = node
	}
	p.tolerate(t)
	p.readPodAffinity()
	p.variants = w.variants(g, p.replicas, w.podMounts(o, g.At))
	return []*pods{p}
}

// addedTolerations returns those that a pod gets without asking.
func addedTolerations(o *manifest.Object, spec *manifest.Node) (added []corev1.Toleration) {
	if o.Kind == workload.DaemonSet {
		added = slices.Clone(daemonTolerations)
		if host, _ := spec.Get("hostNetwork").Bool(); host {
			added = append(added, exists(corev1.TaintNodeNetworkUnavailable, corev1.TaintEffectNoSchedule))
		}
	}
	// Managed clusters let a pod that asks for a GPU tolerate the taint of that name.
	for _, container := range slices.Concat(spec.Get("containers").Items(), spec.Get("initContainers").Items()) {
		for _, limit := range container.Get("resources", "limits").Entries() {
			if strings.Contains(limit.Key, "/") {
				added = append(added, exists(limit.Key, corev1.TaintEffectNoSchedule))
			}
		}
	}
	return added
}

func (p *pods) readPodAffinity() {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	o, affinity := p.object, p.at.Key("affinity")
	p.together = slices.ContainsFunc(o.Get(affinity).Get("podAffinity", required).Items(), func(t *manifest.Node) bool {
		return t.Get("topologyKey").Text() == corev1.LabelHostname
	})
	p.spreads = workload.Spreads(o)
}

func namespaceOf(o *manifest.Object) string {
	if o.Namespace == "" {
		return metav1.NamespaceDefault
	}
	return o.Namespace
}
