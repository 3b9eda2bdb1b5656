package placement

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/che"
	"github.com/berth/berth/convert/internal/crownlabs"
	"github.com/berth/berth/convert/internal/fluid"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/storage"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// A reader finds the pods that objects of some kinds lead to.
type reader struct {
	kinds []manifest.Kind
	read  func(*world, *manifest.Object) []*pods
}

var readers = []reader{
	{workload.Kinds, (*world).workloadPods},
	{[]manifest.Kind{storage.M3DBCluster}, (*world).m3dbPods},
	{che.ClusterKinds, (*world).chePods},
	{[]manifest.Kind{rule.Namespace}, (*world).namespacePods},
	{[]manifest.Kind{crownlabs.Template, crownlabs.Instance}, (*world).crownLabsPods},
	{append([]manifest.Kind{fluid.Dataset}, fluid.Runtimes...), (*world).fluidPods},
}

// Kinds returns the kinds whose pods can be judged.
func Kinds() (kinds []manifest.Kind) {
	for _, r := range readers {
		kinds = append(kinds, r.kinds...)
	}
	return kinds
}

func (w *world) podsOf(o *manifest.Object) []*pods {
	for _, r := range readers {
		if slices.Contains(r.kinds, o.Kind) {
			return r.read(w, o)
		}
	}
	return nil
}

func (w *world) m3dbPods(o *manifest.Object) (all []*pods) {
	for _, g := range storage.Groups(o) {
		p, group := fromGroup(g, "nodeAffinityTerms"), o.Get(g.At)
		p.who = g.String()
		p.replicas, _ = group.Get("numInstances").Int()
		p.tolerate(tolerationsAt(o, g.TolerationsAt))
		if apart, _ := group.Get("usePodAntiAffinity").Bool(); apart {
			const key = "podAffinityToplogyKey" // the operator's spelling
			p.spreads = []workload.Spread{{Key: group.Get(key).Text(), At: g.At.Key(key)}}
		}
		p.variants = w.variants(g, p.replicas, nil)
		all = append(all, p)
	}
	return all
}

func (w *world) chePods(o *manifest.Object) []*pods {
	c, ok := che.AsCluster(o)
	if !ok {
		return nil
	}
	p := &pods{object: o, at: c.Layout.NodeSelector, who: "workspaces", variants: []variant{{}}}
	p.selects(c.Layout.NodeSelector[len(c.Layout.NodeSelector)-1], o, c.Layout.NodeSelector)
	t := tolerationsAt(o, c.Layout.Tolerations)
	t.unknown = t.unknown || c.IsPatch() && !o.Has(t.at)
	p.tolerate(t)
	if at := c.Layout.Claim(c.Strategy()).Class; at != nil {
		class := o.Get(at).Text()
		m := &mount{name: "the " + c.Strategy() + " claim", at: at}
		m.class = w.classOf(storage.Claim{Object: o, Class: class, Default: class == "" && !c.IsPatch()})
		m.provision()
		p.variants[0].mounts = []*mount{m}
	}
	// A workspace keeps its claim whatever the strategy has since become.
	for _, name := range w.workspaceClaims() {
		if ns, _ := w.Find(o, rule.Namespace, "", name.namespace); ns == nil || che.IsUserNamespace(ns) {
			p.addWorkspaceVolume(w, name, isSharedWorkspaceClaim(name.name) && c.Strategy() != che.PerUser)
		}
	}
	return []*pods{p}
}

func (w *world) namespacePods(o *manifest.Object) []*pods {
	selector, tolerations := o.Annotation(generators.NodeSelectorAnnotation), o.Annotation(generators.TolerationsAnnotation)
	if selector+tolerations == "" || che.IsUserNamespace(o) && len(w.Near(o, che.CheCluster)) > 0 {
		return nil // che-operator overwrites both
	}
	annotations := manifest.Path{"metadata", "annotations"}
	p := &pods{object: o, at: annotations, who: "its workspaces", variants: []variant{{}}}
	var labels map[string]string
	if json.Unmarshal([]byte(selector), &labels) == nil && len(labels) > 0 {
		p.constraints = []*constraint{written(fromSelector, "node-selector annotation", o, annotations.Key(generators.NodeSelectorAnnotation), selectorTerm(labels))}
	}
	t := tolerance{object: o, at: annotations.Key(generators.TolerationsAnnotation)}
	t.unknown = tolerations != "" && json.Unmarshal([]byte(tolerations), &t.written) != nil
	p.tolerate(t)
	for _, name := range w.workspaceClaimsIn(o.Name) {
		p.addWorkspaceVolume(w, name, false)
	}
	return []*pods{p}
}

// isWorkspaceClaim knows the DevWorkspace Operator's claims by their names.
func isWorkspaceClaim(name string) bool {
	return isSharedWorkspaceClaim(name) || strings.HasPrefix(name, "storage-workspace")
}

func isSharedWorkspaceClaim(name string) bool {
	return name == "claim-devworkspace" || name == "claim-che-workspace"
}

// addWorkspaceVolume adds the workspaces on a claim that has its volume. retired
// says that new workspaces no longer use the claim.
func (p *pods) addWorkspaceVolume(w *world, claim claimName, retired bool) {
	m := w.claimMount(p.object, claim, p.at)
	if !m.bound || len(m.limits) == 0 {
		return
	}
	v := variant{name: "workspaces on claim " + claim.namespace + "/" + claim.name, mounts: []*mount{m}}
	// A volume whose nodes are gone or cordoned is not this object's doing.
	c := w.clusterOf(p.object)
	v.maybeUnused = retired || c != nil && c.admitting(m.limits...).without(c.cordoned).empty()
	p.variants = append(p.variants, v)
}

func (w *world) crownLabsPods(o *manifest.Object) []*pods {
	selector, known := crownlabs.Effective(w.Index, o)
	if !known {
		return nil
	}
	p := &pods{object: o, at: manifest.Path{"spec"}, who: "its instances", variants: []variant{{}}}
	if o.Kind == crownlabs.Instance {
		running, set := o.Root.Get("spec", "running").Bool()
		p.who, p.idle = "it", set && !running
	}
	p.selects("nodeSelector", selector.Object, selector.At)
	p.tolerate(tolerance{object: o})
	return []*pods{p}
}

// fluidPods returns the cache workers, given their Dataset or their runtime.
func (w *world) fluidPods(o *manifest.Object) []*pods {
	dataset, runtime := o, o
	if o.Kind == fluid.Dataset {
		runtime = fluid.RuntimeOf(w.Index, o)
	} else {
		dataset, _ = w.Find(o, fluid.Dataset, o.Namespace, o.Name)
	}
	if dataset != nil && fluid.IsReference(dataset) {
		return nil
	}
	p := &pods{object: o, at: manifest.Path{"spec"}, who: "the cache workers", variants: []variant{{}}}
	t := tolerance{object: o, unknown: true}
	if dataset != nil {
		if c := termsAt(fromSelector, "nodeAffinity", dataset, fluid.Terms); c != nil {
			p.constraints = append(p.constraints, c)
		}
		t = tolerationsAt(dataset, fluid.Tolerations)
	}
	if runtime != nil {
		p.selects("worker.nodeSelector", runtime, fluid.WorkerSelector)
		replicas := manifest.Path{"spec", "replicas"}
		p.replicas, _ = runtime.Get(replicas).Int()
		disabled, _ := runtime.Root.Get("spec", "worker", "disabled").Bool()
		if disabled || p.replicas == 0 && runtime.Kind.Name == "ThinRuntime" {
			return nil // it has no cache
		}
		if dataset != nil && dataset.Root.Get("spec", "placement").Text() != "Shared" {
			p.spreads = []workload.Spread{{Key: corev1.LabelHostname, At: replicas}}
		}
	}
	p.tolerate(t)
	return []*pods{p}
}
