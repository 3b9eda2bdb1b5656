package workload

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
)

func amendKafkaNodePool(p *PodSet) {
	o := p.Object
	// Node ids are handed out across all pools, so only a live object has them.
	for _, id := range o.Root.Get("status", "nodeIds").Texts() {
		p.Pods = append(p.Pods, o.Label("strimzi.io/cluster")+"-"+o.Name+"-"+id)
	}
}

func amendElasticsearch(p *PodSet) {
	const data = "elasticsearch-data"
	o, nodeSet, awareness := p.Object, p.Object.Get(p.At), p.At.Key("zoneAwareness")
	zones := o.Get(awareness).Get("zones").Texts()
	isAware := func(nodeSet *manifest.Node) bool { return nodeSet.Get("zoneAwareness").IsSet() }
	if i := slices.IndexFunc(o.Get(p.At.Parent()).Items(), isAware); i >= 0 && !isAware(nodeSet) {
		awareness = p.At.Parent().Index(i).Key("zoneAwareness") // one node set makes all need the label
	}
	switch key := cmp.Or(o.Get(awareness).Get("topologyKey").Text(), corev1.LabelTopologyZone); {
	case zones != nil:
		p.NodeAffinity = append(p.NodeAffinity, NewAffinity("zoneAwareness", o, awareness.Key("zones"), AllOf(In(key, zones...))))
	case o.Has(awareness):
		p.NodeAffinity = append(p.NodeAffinity, NewAffinity("zoneAwareness", o, awareness, AllOf(Exists(key))))
	}
	isData := func(volume *manifest.Node) bool { return volume.Get("name").Text() == data }
	if nodeSet.Get("volumeClaimTemplates").IsEmpty() && !slices.ContainsFunc(nodeSet.Get("podTemplate", "spec", "volumes").Items(), isData) {
		p.Templates = append(p.Templates, Claim{Object: o, Name: data, Default: true, At: p.At}) // the operator's own template
	}
}

// amendCassandra deals the datacenter's pods out to its racks.
func amendCassandra(p *PodSet) {
	if i, isRack := manifest.StepIndex(p.At[len(p.At)-1]); isRack {
		racks := int64(len(p.Object.Get(p.At.Parent()).Items()))
		p.Replicas = (p.Replicas + racks - 1 - int64(i)) / racks
	}
}

// amendCephPreparation confines the jobs to the nodes that get an OSD.
func amendCephPreparation(p *PodSet) {
	osd := manifest.Path{"spec", "placement", "osd"}
	p.NodeAffinity = append(p.NodeAffinity, TermsAt("the node affinity of osd", p.Object, osd.Key(RequiredTerms[1:]...))...)
}

// amendWorkflow doubts what a template inherits from the workflow, if a
// template that calls others has placement of its own to hand down.
func amendWorkflow(p *PodSet) {
	const callers = "the steps or DAG that call the template"
	isHandedDown := func(field string) bool {
		return slices.ContainsFunc(p.Object.Get(p.At.Parent()).Items(), func(t *manifest.Node) bool {
			return (t.Get("steps").IsSet() || t.Get("dag").IsSet()) && t.Get(field).IsSet()
		})
	}
	if isHandedDown("tolerations") && p.Object.Get(p.At).Get("tolerations").IsEmpty() {
		p.Tolerations.Unknown, p.DefaultTolerations = true, callers
	}
	if !isHandedDown("nodeSelector") && !isHandedDown("affinity") {
		return
	}
	for i, a := range p.NodeAffinity {
		if !a.At.Under(p.At) && !slices.Contains(a.At, "templateDefaults") {
			p.NodeAffinity[i].Doubt = callers + " may replace it"
		}
	}
}
