package cluster

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

var (
	runtimeClass       = manifest.Kind{Group: "node.k8s.io", Name: "RuntimeClass"}
	openShiftScheduler = manifest.Kind{Group: "config.openshift.io", Name: "Scheduler"}
)

// admissionPlugins change a pod on its way into the cluster, in this order.
var admissionPlugins = []func(*Snapshot, *workload.PodSet){
	agentSelector,
	defaultRequests,
	namespaceSelector,
	namespaceTolerations,
	extendedResourceTolerations,
	runtimeClassScheduling,
	gkeTolerations,
	lateTolerations,
}

// Admit returns the pods as the scheduler gets them. It does not modify p.
func (s *Snapshot) Admit(p *workload.PodSet) *workload.PodSet {
	admitted := *p
	if p.Exported {
		return &admitted // it has been through admission
	}
	admitted.NodeAffinity, admitted.AddedTolerations = slices.Clip(p.NodeAffinity), slices.Clip(p.AddedTolerations)
	for _, plugin := range admissionPlugins {
		plugin(s, &admitted)
	}
	return &admitted
}

// agentSelector adds the operator's own label, once the nodes show that its agent is installed.
func agentSelector(s *Snapshot, p *workload.PodSet) {
	if p.AgentLabel != "" && s.hasLabel(p.Object, p.AgentLabel) {
		a := workload.NewAffinity("the operator's own selector", p.Object, p.At.Key(p.AgentLabel), workload.AllOf(workload.In(p.AgentLabel, "true")))
		a.Imposed, a.Doubt = true, "the operator's agent sets that label on each node where it starts"
		p.NodeAffinity = append(p.NodeAffinity, a)
	}
}

// namespaceOf returns the Namespace of the pods, if the input has it. The pods
// of a manifest that names none are taken to be in "default", which may be wrong.
func (s *Snapshot) namespaceOf(p *workload.PodSet) (ns *manifest.Object, doubt string) {
	if !s.Has(rule.Namespace) || p.Namespace == "" && !slices.Contains(workload.Kinds, p.Object.Kind) {
		return nil, ""
	}
	if p.Namespace == "" {
		ns, _ = s.Find(p.Object, rule.Namespace, "", corev1.NamespaceDefault)
		return ns, "the pods may be deployed to another namespace"
	}
	ns, _ = s.Find(p.Object, rule.Namespace, "", p.Namespace)
	return ns, ""
}

const (
	podNodeSelector     = "scheduler.alpha.kubernetes.io/node-selector"
	projectNodeSelector = "openshift.io/node-selector"
)

// namespaceSelector adds the first of the two annotations that the namespace
// has, even if that is empty, or else OpenShift's default.
func namespaceSelector(s *Snapshot, p *workload.PodSet) {
	ns, doubt := s.namespaceOf(p)
	impose := func(title string, o *manifest.Object, at manifest.Path) {
		selector, err := labels.ConvertSelectorToLabelsMap(o.Get(at).Text())
		if err == nil && len(selector) > 0 {
			a := workload.NewAffinity(title, o, at, workload.SelectorTerm(selector))
			a.Imposed, a.Doubt = true, doubt
			p.NodeAffinity = append(p.NodeAffinity, a)
		}
	}
	for _, key := range []string{podNodeSelector, projectNodeSelector} {
		at := manifest.Path{"metadata", "annotations", key}
		if ns == nil || ns.Get(at) == nil {
			continue
		}
		if key == podNodeSelector && !s.hasPodNodeSelector(p.Object) {
			doubt = "the annotation counts only where the PodNodeSelector admission plugin is on"
		}
		impose(key+" of "+ns.String(), ns, at)
		return
	}
	if !s.Has(openShiftScheduler) {
		return
	}
	if config, _ := s.Find(p.Object, openShiftScheduler, "", "cluster"); config != nil {
		if ns == nil {
			doubt = "the input lacks the pods' Namespace, whose " + projectNodeSelector + " annotation would replace the default"
		}
		impose("defaultNodeSelector of "+config.String(), config, manifest.Path{"spec", "defaultNodeSelector"})
	}
}

// hasPodNodeSelector reports whether the cluster is AKS or OpenShift, which have that plugin on.
func (s *Snapshot) hasPodNodeSelector(from *manifest.Object) bool {
	return s.hasLabel(from, aksLabel) || s.hasLabel(from, openShiftLabel) || len(s.Near(from, openShiftScheduler)) > 0
}

// namespaceTolerations grants a namespace's default ones, though their plugin may be off.
func namespaceTolerations(s *Snapshot, p *workload.PodSet) {
	ns, _ := s.namespaceOf(p)
	if ns == nil || p.PerNode { // the controller picks the nodes before admission
		return
	}
	if text := ns.Annotation("scheduler.alpha.kubernetes.io/defaultTolerations"); text != "" {
		var tolerations []corev1.Toleration
		unreadable := json.Unmarshal([]byte(text), &tolerations) != nil
		p.AddedTolerations = append(p.AddedTolerations, tolerations...)
		p.Tolerations.Unknown = p.Tolerations.Unknown || unreadable || workload.NewTolerations(ns, nil, tolerations).Unknown
	}
}

// IsExtended reports whether a resource is one that a device plugin or the like supplies.
func IsExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !inDomain(string(name), "kubernetes.io") && !strings.HasPrefix(string(name), "requests.")
}

// Managed clusters let a pod that asks for a GPU tolerate the taint of that name. OpenShift does not.
func extendedResourceTolerations(s *Snapshot, p *workload.PodSet) {
	for _, c := range slices.Concat(p.Resources.Value.Containers, p.Resources.Value.InitContainers) {
		for _, name := range slices.Sorted(maps.Keys(c.Resources.Requests)) {
			switch {
			case !IsExtended(name):
			case !s.hasLabel(p.Object, openShiftLabel):
				p.AddedTolerations = append(p.AddedTolerations, workload.Tolerate(string(name), corev1.TaintEffectNoSchedule))
			case slices.ContainsFunc(s.Candidates(p.Object).Taints, func(t Taint) bool { return t.Key == string(name) }):
				p.Tolerations.Doubt = "the ExtendedResourceToleration admission plugin may be on, though OpenShift has it off by default"
			}
		}
	}
}

func runtimeClassScheduling(s *Snapshot, p *workload.PodSet) {
	if p.RuntimeClass.Value == "" {
		return
	}
	class := s.RuntimeClassOf(p)
	if class == nil {
		p.RuntimeClass.Unknown, p.Tolerations.Unknown = true, true
		return
	}
	for _, a := range workload.SelectorAt(class.String(), class, manifest.Path{"scheduling", "nodeSelector"}) {
		a.Imposed = true
		p.NodeAffinity = append(p.NodeAffinity, a)
	}
	p.AddedTolerations = append(p.AddedTolerations, workload.TolerationsAt(class, manifest.Path{"scheduling", "tolerations"}).Value...)
	p.Resources.Value.Overhead = workload.Quantities(class.Root.Get("overhead", "podFixed"))
}

// RuntimeClassOf returns the one that the pods name, or nil.
func (s *Snapshot) RuntimeClassOf(p *workload.PodSet) *manifest.Object {
	class, _ := s.Find(p.Object, runtimeClass, "", p.RuntimeClass.Value)
	return class
}

// gkeTolerations lets a pod that asks for Arm or a compute class tolerate the
// taint that GKE gives such nodes.
func gkeTolerations(s *Snapshot, p *workload.PodSet) {
	for _, a := range p.NodeAffinity {
		for _, t := range a.Value {
			for _, r := range t.MatchExpressions {
				asksForArm := r.Key == corev1.LabelArchStable && slices.Contains(r.Values, "arm64") && s.hasLabel(p.Object, gkePool)
				if r.Operator == corev1.NodeSelectorOpIn && (asksForArm || r.Key == computeClass) {
					p.AddedTolerations = append(p.AddedTolerations, workload.Tolerate(r.Key, corev1.TaintEffectNoSchedule))
				}
			}
		}
	}
}

const (
	computeClass   = "cloud.google.com/compute-class"
	aksLabel       = "kubernetes.azure.com/cluster"
	openShiftLabel = "node.openshift.io/os_id"
)

// hasLabel reports whether some node of the cluster of from has a label.
func (s *Snapshot) hasLabel(from *manifest.Object, key string) bool {
	c := s.Candidates(from)
	return c != nil && c.HasLabel(key)
}
