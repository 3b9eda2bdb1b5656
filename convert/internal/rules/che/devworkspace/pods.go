// Package devworkspace builds the pod of a DevWorkspace as its operator does,
// and is the rule pod-overrides.
package devworkspace

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/workload"
)

// Pods reads the pod of a DevWorkspace.
var Pods = workload.Reader{
	Kinds: []manifest.Kind{che.DevWorkspace},
	Read: func(x *rule.Index, o *manifest.Object) []*workload.PodSet {
		return []*workload.PodSet{read(x, o).pod()}
	},
	Owner: func(x *rule.Index, o *manifest.Object) *manifest.Object { return read(x, o).owner() },
}

var (
	componentsPath        = che.Spec("template.components")
	runtimeClassAttribute = che.Attributes.Key("controller.devfile.io/runtime-class")
)

// A workspace is a DevWorkspace with all else that places it.
type workspace struct {
	*manifest.Object
	index     *rule.Index
	cluster   che.Cluster // zero unless exactly one is deployed with it
	config    che.Config
	overrides overrides
	home      home
}

func read(x *rule.Index, o *manifest.Object) workspace {
	w := workspace{Object: o, index: x, cluster: che.ClusterOf(x, o), overrides: overridesOf(o)}
	w.config, w.home = che.ConfigOf(x, o, w.cluster), w.findHome()
	return w
}

// pod follows the operator's order: the config, then pod-overrides, then the
// namespace's annotations and the attribute for the runtime class.
func (w workspace) pod() *workload.PodSet {
	p := workload.New(w.Object, che.Spec("template"), "its pod")
	started, isKnown := w.Root.Get("spec", "started").Bool()
	p.Replicas, p.Idle = 1, isKnown && !started
	p.Resources = w.resources()
	w.config.Apply(p)
	w.overrides.apply(p)
	p.NodeAffinity = slices.Concat(w.selector(), p.NodeAffinity)
	p.Tolerations = w.tolerations()
	if class := che.SettingAt(w.Object, runtimeClassAttribute); class.Object != nil {
		p.RuntimeClass = class.Field()
	}
	if w.config.Incomplete && p.RuntimeClass.Value == "" {
		p.Tolerations.Doubt = "the input lacks the workspace's operator config, whose runtime class may add tolerations"
	}
	p.Fault = w.home.Fault
	w.addStorage(p)
	for _, lost := range w.losses() {
		p.Notes = append(p.Notes, lost.finding())
	}
	return p
}

func (w workspace) selector() []workload.NodeAffinity {
	selector := w.home.NodeAffinity
	if selector == nil {
		selector = w.overrides.selector()
	}
	for i := range selector {
		selector[i].Doubt = w.home.doubt
	}
	return selector
}

func (w workspace) tolerations() workload.Field[[]corev1.Toleration] {
	t := w.home.Tolerations
	if !w.home.hasTolerations() {
		own := w.overrides.tolerations()
		if len(own.Value) == 0 && w.Has(che.Spec("template.parent")) {
			own.Doubt = "the workspace's parent may have pod-overrides"
		}
		t = own
	}
	if w.home.doubt != "" {
		t.Doubt = w.home.doubt
	}
	return t
}

// addStorage gives the pod the claim that it has, or else the one that will be made for it.
func (w workspace) addStorage(p *workload.PodSet) {
	strategy := che.StorageTypeOf(w.Object)
	var names []string
	switch strategy {
	case che.PerUser:
		names = []string{che.SharedClaimNames[0], w.config.SharedClaimName()}
	case che.PerWorkspace:
		names = []string{"storage-" + w.Root.Get("status", "devworkspaceId").Text()}
	default:
		return
	}
	exists := func(name string) bool {
		claim, _ := w.index.Find(w.Object, rule.PersistentVolumeClaim, w.Namespace, name)
		return claim != nil
	}
	own := names[len(names)-1]
	if i := slices.IndexFunc(names, exists); i >= 0 {
		own = names[i]
	} else {
		p.Templates = []workload.Claim{w.config.Claim(w.Object, nil, strategy)}
	}
	p.Adopts = &workload.Adoption{Who: p.Who, Namespace: workload.NamespaceOf(w.Object), Match: func(_, name string) (ok, retired bool) {
		return name == own, false
	}}
}

// resources returns the least that the pod asks for: the operator and the editor add to it.
func (w workspace) resources() workload.Field[workload.Resources] {
	f := workload.Field[workload.Resources]{Object: w.Object, At: componentsPath}
	for _, component := range w.Get(componentsPath).Items() {
		// Only container-overrides can ask for a GPU, which may let the pod tolerate its taint.
		written := component.Get("attributes", "container-overrides", "resources")
		requests := corev1.ResourceList{}
		for _, list := range []string{"limits", "requests"} {
			for name, quantity := range workload.Quantities(written.Get(list)) {
				if list == "requests" || strings.Contains(string(name), "/") {
					requests[name] = quantity
				}
			}
		}
		if len(requests) > 0 {
			f.Value.Containers = append(f.Value.Containers, corev1.Container{Resources: corev1.ResourceRequirements{Requests: requests, Limits: requests}})
		}
	}
	return f
}

// owner returns the CheCluster or Namespace whose workspaces are all placed like
// this one, so that what is wrong with them is said once.
func (w workspace) owner() *manifest.Object {
	if w.overrides.placePod() || w.Has(runtimeClassAttribute) || w.resources().Value.Containers != nil {
		return nil
	}
	var common che.Config
	if w.home.Object == w.cluster.Object && w.home.Object != nil {
		common = w.cluster.Config(w.index)
	}
	if !common.Class.Value().Equal(w.config.Class.Value()) || !common.RuntimeClass.Value().Equal(w.config.RuntimeClass.Value()) {
		return nil
	}
	return w.home.Object
}
