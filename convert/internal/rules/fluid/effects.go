package fluid

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

// A pod whose own selector or affinity uses one of these gets no cache affinity from Fluid's webhook.
var localityKeys = []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion, "fluid.io/node"}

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

// isSteered reports whether Fluid's webhook places the pods.
func (c consumer) isSteered() bool {
	isLocality := func(key string) bool { return slices.Contains(localityKeys, key) }
	skipped := localityKey(c.terms) != "" || slices.ContainsFunc(slices.Collect(maps.Keys(c.selector)), isLocality)
	return c.pods.Labels["fuse.serverful.fluid.io/inject"] == "true" && !skipped
}

// checkWebhook warns if writing terms into the pod switches Fluid's own placement off.
func (c consumer) checkWebhook(p *rule.Pass, terms []corev1.NodeSelectorTerm) {
	key := localityKey(terms)
	if key == "" || !c.isSteered() {
		return
	}
	p.Report(rule.Finding{
		Severity: rule.Warning, Object: c.Object, At: c.mounts[0].claim.At,
		Message: fmt.Sprintf("the pods' affinity now uses %s, so Fluid's webhook stops steering them to the nodes that hold the cache, even with a .sched label", key),
		Advice:  "to leave them to the webhook, annotate the workload with " + rule.IgnoreAnnotation + ": fluid-affinity",
	})
}

// narrowed says where the pods could run with terms and further tolerations,
// if they mounted only their Datasets.
func (c consumer) narrowed(terms []corev1.NodeSelectorTerm, tolerations []corev1.Toleration) []*schedule.Fit {
	pods := *c.pods
	pods.NodeAffinity = append(slices.Clip(pods.NodeAffinity), workload.NewAffinity("the Dataset's affinity", c.Object, c.pod(workload.RequiredTerms...), terms...))
	pods.AddedTolerations = slices.Concat(pods.AddedTolerations, tolerations)
	pods.Mounts = slices.DeleteFunc(slices.Clone(pods.Mounts), func(m workload.Mount) bool { return m.Affinity == nil })
	pods.Templates = nil
	return c.scheduler.Fits(&pods)
}

// checkRoom warns if replicas that repel each other may not fit on the nodes that are left to them.
func (c consumer) checkRoom(p *rule.Pass, fits []*schedule.Fit) {
	const rolloutAdvice = "let the rollout remove an old pod first, with strategy.rollingUpdate.maxUnavailable: 1"
	replicas := c.pods.Replicas
	for _, e := range c.pods.Exclusions {
		needed := c.pods.AtOnce(e.PerRevision)
		if needed < 2 {
			continue
		}
		f := rule.Finding{Severity: rule.Warning, Object: c.Object, At: e.At.Parent(), Causes: []rule.Cause{{Fault: schedule.NoRoom, At: e.At}}}
		cause := "anti-affinity allows one pod per " + e.Key
		if e.Key == corev1.LabelHostname {
			cause = "anti-affinity allows one pod per node"
		}
		room, counted := schedule.Domains(fits, e.Key)
		if slices.ContainsFunc(fits[0].NodeAffinity, func(a workload.NodeAffinity) bool { return a.Unknown }) {
			counted = false
		} else if !counted && fits[0].Candidates != nil {
			continue // anti-affinity does not hold on a node without the key
		}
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
		case room == 0 || room >= needed: // pods with no node at all are not short of room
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
