package crownlabs

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// Pods reads the instances of a Template, and an Instance itself.
var Pods = workload.Reader{Kinds: []manifest.Kind{Template, Instance}, Read: readPods, Owner: owner}

func readPods(x *rule.Index, o *manifest.Object) []*workload.PodSet {
	selector, known := Effective(x, o)
	if !known {
		return nil
	}
	p, template := workload.New(o, manifest.Path{"spec"}, "its instances"), o
	p.Namespace = "" // each tenant has one
	p.NodeAffinity = workload.SelectorAt("nodeSelector", selector.Object, selector.At)
	if o.Kind == Instance {
		running, set := o.Root.Get("spec", "running").Bool()
		p.Who, p.Idle, p.Namespace, template = "it", set && !running, o.Namespace, TemplateOf(x, o)
	}
	if selector.Object != o && !o.Get(specSelector).IsEmpty() {
		p.Notes = []rule.Finding{{
			Object: o, At: specSelector, Message: "CrownLabs ignores this selector, and so does this table",
			Advice: "it counts only if that of " + selector.Object.String() + " is {}",
		}}
	}
	// Each environment has its own pod, so they count as init containers do: by the largest.
	p.Resources = workload.Field[workload.Resources]{Object: template, At: environments, Unknown: true}
	for _, env := range template.Get(environments).Items() {
		limits := workload.Quantities(env.Get("resources", "otherResources"))
		p.Resources.Value.InitContainers = append(p.Resources.Value.InitContainers, corev1.Container{Resources: corev1.ResourceRequirements{Limits: limits}})
	}
	return []*workload.PodSet{p}
}

// owner returns the Template of an Instance that has no say in its selector.
func owner(x *rule.Index, o *manifest.Object) *manifest.Object {
	if selector, _ := Effective(x, o); selector.Object != o {
		return selector.Object
	}
	return nil
}
