package devworkspace

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/workload"
)

// overrides are the pod specs in a workspace's pod-overrides attributes, which
// are merged in order: those of the components, then the workspace's own.
type overrides struct {
	object *manifest.Object
	specs  []manifest.Path
}

func overridesOf(o *manifest.Object) overrides {
	all := overrides{object: o}
	for i, component := range o.Get(componentsPath).Items() {
		if component.Get("attributes", "pod-overrides").IsSet() {
			all.specs = append(all.specs, componentsPath.Index(i).Key("attributes", "pod-overrides", "spec"))
		}
	}
	all.specs = append(all.specs, che.Attributes.Key("pod-overrides", "spec"))
	return all
}

// last returns where a field that is replaced whole gets its value or, if nowhere, would.
func (v overrides) last(field ...string) manifest.Path {
	for _, spec := range slices.Backward(v.specs) {
		if v.object.Get(spec).Get(field...) != nil {
			return spec.Key(field...)
		}
	}
	return v.specs[len(v.specs)-1].Key(field...)
}

func (v overrides) placePod() bool {
	return slices.ContainsFunc([]string{"nodeSelector", "tolerations", "affinity", "nodeName", "runtimeClassName", "schedulerName"}, func(field string) bool {
		return v.object.Has(v.last(field))
	})
}

// selector has a part for each spec, with the labels that no later one sets or deletes.
func (v overrides) selector() (parts []workload.NodeAffinity) {
	for _, spec := range v.specs {
		at, labels := spec.Key("nodeSelector"), map[string]string{}
		for _, e := range v.object.Get(at).Entries() {
			if e.Value.IsSet() && slices.Equal(v.last("nodeSelector", e.Key), at.Key(e.Key)) {
				labels[e.Key] = e.Value.Text()
			}
		}
		if len(labels) > 0 {
			parts = append(parts, workload.NewAffinity("nodeSelector", v.object, at, workload.SelectorTerm(labels)))
		}
	}
	return parts
}

func (v overrides) tolerations() workload.Field[[]corev1.Toleration] {
	return workload.TolerationsAt(v.object, v.last("tolerations"))
}

// apply gives the pod the fields that no annotation replaces.
func (v overrides) apply(p *workload.PodSet) {
	p.Overruled = v.specs
	p.NodeAffinity = workload.TermsAt("node affinity", v.object, v.last(workload.RequiredTerms...))
	p.NodeName = workload.TextAt(v.object, v.last("nodeName"))
	if at := v.last("runtimeClassName"); v.object.Get(at) != nil {
		p.RuntimeClass = workload.TextAt(v.object, at)
	}
	if at := v.last("schedulerName"); v.object.Get(at) != nil {
		p.SchedulerName = workload.TextAt(v.object, at)
	}
}
