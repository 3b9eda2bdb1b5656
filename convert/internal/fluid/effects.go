package fluid

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// A pod whose own affinity uses one of these gets no cache affinity from Fluid's webhook.
var localityKeys = []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion, "fluid.io/node"}

// checkWebhook warns if writing terms into the pod switches Fluid's own placement off.
func (c consumer) checkWebhook(p *rule.Pass, terms []corev1.NodeSelectorTerm) {
	key := localityKey(terms)
	if key == "" || !c.injected() || localityKey(c.terms) != "" {
		return
	}
	p.Report(rule.Finding{
		Severity: rule.Warning, Object: c.Object, At: c.mounts[0].claim.At,
		Message: fmt.Sprintf("the pods' affinity now uses %s, so Fluid's webhook stops steering them to the nodes that hold the cache, even with a .sched label", key),
		Advice:  "to leave them to the webhook, annotate the workload with " + rule.IgnoreAnnotation + ": fluid-affinity",
	})
}

func localityKey(terms []corev1.NodeSelectorTerm) string {
	for _, term := range terms {
		for _, r := range term.MatchExpressions {
			if slices.Contains(localityKeys, r.Key) {
				return r.Key
			}
		}
	}
	return ""
}

// checkRoom warns if replicas that repel each other may not fit on the nodes
// that terms leave them.
func (c consumer) checkRoom(p *rule.Pass, terms []corev1.NodeSelectorTerm, tolerations []corev1.Toleration) {
	replicas, known := workload.Replicas(c.Object)
	if !known {
		return
	}
	const rolloutAdvice = "let the rollout remove an old pod first, with strategy.rollingUpdate.maxUnavailable: 1"
	for _, s := range workload.Spreads(c.Object) {
		key, needed := s.Key, replicas
		if workload.SurgesFirst(c.Object) && !s.PerRevision {
			needed++
		}
		if needed < 2 {
			continue
		}
		f := rule.Finding{Severity: rule.Warning, Object: c.Object, At: s.At.Parent()}
		unit := "node"
		if key != corev1.LabelHostname {
			unit = key
		}
		room, counted := c.countDomains(p, key, terms, tolerations)
		cause := "anti-affinity allows one pod per " + unit
		switch {
		case !counted && replicas == 1:
			f.Message = cause + ", so a rollout stalls if only one matches the Dataset"
			f.Advice = "give the Nodes with --with to have them counted, or " + rolloutAdvice
		case !counted && needed > replicas:
			f.Message = fmt.Sprintf("%s, so replicas stay Pending if fewer than %d match the Dataset, and a rollout stalls if fewer than %d do", cause, replicas, needed)
			f.Advice = "give the Nodes with --with to have them counted, or " + rolloutAdvice
		case !counted:
			f.Message = fmt.Sprintf("%s, so replicas stay Pending if fewer than %d match the Dataset", cause, replicas)
			f.Advice = "give the Nodes with --with to have them counted"
		case room == 0 || room >= needed: // with no node at all, placement has more to say
			continue
		case room < replicas:
			f.Message = fmt.Sprintf("%s and the Dataset's affinity leaves %d, so %d of the %d replicas will stay Pending", cause, room, replicas-room, replicas)
			if c.Kind == workload.Deployment {
				f.Message += " and a rollout cannot finish"
			}
			f.Advice = "label more nodes, run fewer replicas, or use --fluid-affinity preferred"
		default:
			f.Message = fmt.Sprintf("%s and the Dataset's affinity leaves %d, so a rollout stalls: its extra pod finds no room while the old ones run", cause, room)
			f.Advice = rolloutAdvice
		}
		p.Report(f)
		return
	}
}

// countDomains returns how many values of key the pod can reach, going by the
// Nodes of the input, or else by the values that terms list.
func (c consumer) countDomains(p *rule.Pass, key string, terms []corev1.NodeSelectorTerm, tolerations []corev1.Toleration) (count int64, known bool) {
	nodes := p.Near(c.Object, rule.Node)
	if len(nodes) == 0 || manifest.HasPlaceholder(manifest.Inline([]any{terms, c.selector})) {
		return listedDomains(key, terms)
	}
	affinity := nodeaffinity.NewRequiredNodeAffinity(c.confinement(), &corev1.Affinity{
		NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}},
	})
	domains := map[string]bool{}
	for _, o := range nodes {
		node := c.nodes()[o]
		if node == nil {
			return 0, false
		}
		if match, _ := affinity.Match(node); !match || node.Spec.Unschedulable || repelled(node.Spec.Taints, tolerations) {
			continue
		}
		value, labelled := node.Labels[key]
		if !labelled && key != corev1.LabelHostname {
			return math.MaxInt64, true // anti-affinity does not hold on a node without the key
		}
		domains[cmp.Or(value, o.Name)] = true
	}
	return int64(len(domains)), true
}

// readNodes decodes what placement depends on, and leaves out a Node with a wrong type in it.
func readNodes(objects []*manifest.Object) map[*manifest.Object]*corev1.Node {
	nodes := map[*manifest.Object]*corev1.Node{}
	for _, o := range objects {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: o.Name}}
		if o.Root.Get("metadata", "labels").Decode(&node.Labels) == nil && o.Root.Get("spec").Decode(&node.Spec) == nil {
			nodes[o] = node
		}
	}
	return nodes
}

func repelled(taints []corev1.Taint, tolerations []corev1.Toleration) bool {
	return slices.ContainsFunc(taints, func(t corev1.Taint) bool {
		exact := []corev1.Toleration{{Key: t.Key, Value: t.Value, Effect: t.Effect}}
		return t.Effect != corev1.TaintEffectPreferNoSchedule && len(generators.MissingTolerations(tolerations, exact)) > 0
	})
}

// listedDomains counts the values of key, if every term lists those it allows.
func listedDomains(key string, terms []corev1.NodeSelectorTerm) (count int64, known bool) {
	domains := map[string]bool{}
	for _, term := range terms {
		var lists [][]string
		for _, r := range term.MatchExpressions {
			if r.Key == key && r.Operator == corev1.NodeSelectorOpIn {
				lists = append(lists, r.Values)
			}
		}
		if len(lists) == 0 {
			return 0, false
		}
		for _, value := range lists[0] {
			if !slices.ContainsFunc(lists, func(l []string) bool { return !slices.Contains(l, value) }) {
				domains[value] = true
			}
		}
	}
	return int64(len(domains)), len(domains) > 0
}
