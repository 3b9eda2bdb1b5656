package cluster

import (
	"regexp"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
)

var instanceGroup = manifest.Kind{Group: "kops.k8s.io", Name: "InstanceGroup"}

const kopsGroup = "kops.k8s.io/instancegroup"

// On AWS, the nodes have kopsGroup only if nodeLabels has it.
var awsMachineType = regexp.MustCompile(`^[a-z][a-z0-9-]*\.(nano|micro|small|medium|\d*x?large|metal)`)

func readInstanceGroup(o *manifest.Object) []*Pool {
	p, spec := newPool(o), manifest.Path{"spec"}
	if role := o.Get(spec.Key("role")).Text(); role != "" && role != "Node" {
		return nil
	}
	p.partial = true // the Cluster's kubelet settings add labels and taints
	p.readLabels(spec.Key("nodeLabels"))
	if !awsMachineType.MatchString(o.Get(spec.Key("machineType")).Text()) {
		p.mark(kopsGroup, o.Name)
	}
	p.require(workload.In(roleDomain+"/node", ""))
	for _, at := range p.itemsAt(spec.Key("taints")) {
		if text := p.textAt(at); text != "" {
			pair, effect, _ := strings.Cut(text, ":")
			key, value, _ := strings.Cut(pair, "=")
			p.Taints = append(p.Taints, p.taint(at, key, value, effect))
		}
	}
	return []*Pool{p}
}
