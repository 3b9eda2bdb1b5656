package cluster

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
)

var machineSet = manifest.Kind{Group: "machine.openshift.io", Name: "MachineSet"}

const workerRole = roleDomain + "/worker"

func readMachineSet(o *manifest.Object) []*Pool {
	p, machine := newPool(o), manifest.Path{"spec", "template", "spec"}
	p.readLabels(machine.Key("metadata", "labels"))
	if p.Requirements(workerRole) == nil {
		p.require(workload.In(workerRole, ""))
	}
	delete(p.Marks, workerRole)
	p.Taints = p.taintsAt(machine.Key("taints"))

	provider := o.Get(machine).Get("providerSpec", "value")
	p.oneOf(corev1.LabelInstanceTypeStable, cmp.Or(provider.Get("instanceType").Text(), provider.Get("machineType").Text(), provider.Get("vmSize").Text()))
	switch zone := provider.Get("zone").Text(); {
	case !provider.Get("vmSize").IsSet():
		p.oneOf(corev1.LabelTopologyZone, cmp.Or(provider.Get("placement", "availabilityZone").Text(), zone))
	case zone != "" && provider.Get("location").IsSet(): // Azure's are numbers within a region
		p.oneOf(corev1.LabelTopologyZone, strings.ToLower(provider.Get("location").Text())+"-"+zone)
	}
	// A controller writes these. In a manifest they may be left over from another machine type.
	if IsExported(o) && o.File.Role == manifest.Context {
		p.limit(corev1.ResourceCPU, o.Annotation("machine.openshift.io/vCPU"))
		p.limit(corev1.ResourceMemory, o.Annotation("machine.openshift.io/memoryMb")+"Mi")
	}
	return []*Pool{p}
}

// lacksMachineSet reports whether Node i is a Machine of a set that is not among
// the pools. The control plane's have none.
func (c *Candidates) lacksMachineSet(i int) bool {
	hasSets := false
	for _, p := range c.Pools {
		if p.hasMachine(c.Nodes[i]) {
			return false
		}
		hasSets = hasSets || p.Object.Kind == machineSet
	}
	return strings.Contains(c.Nodes[i].Annotation(machineAnnotation), "/") && (!hasSets || !c.ControlPlane().Has(i))
}

const machineAnnotation = "machine.openshift.io/machine"

// hasMachine goes by the name of a Node's Machine, which is that of its set and a suffix.
func (p *Pool) hasMachine(node *manifest.Object) bool {
	if p.Object.Kind != machineSet {
		return false
	}
	_, machine, _ := strings.Cut(node.Annotation(machineAnnotation), "/")
	suffix, ok := strings.CutPrefix(machine, p.Name+"-")
	return ok && !strings.Contains(suffix, "-")
}
