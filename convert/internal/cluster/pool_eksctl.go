package cluster

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
)

var clusterConfig = manifest.Kind{Group: "eksctl.io", Name: "ClusterConfig"}

const (
	eksctlGroup   = "alpha.eksctl.io/nodegroup-name"
	eksctlCluster = "alpha.eksctl.io/cluster-name"
	eksGroup      = "eks.amazonaws.com/nodegroup"
	eksCapacity   = "eks.amazonaws.com/capacityType"
)

func readNodeGroups(o *manifest.Object) (pools []*Pool) {
	for _, list := range []string{"nodeGroups", "managedNodeGroups"} {
		for i, group := range o.Root.Get(list).Items() {
			p := readNodeGroup(o, manifest.Path{list}.Index(i))
			if list == "managedNodeGroups" {
				p.mark(eksGroup, p.Name)
				readCapacityType(p, group)
			}
			pools = append(pools, p)
		}
	}
	return pools
}

func readNodeGroup(o *manifest.Object, at manifest.Path) *Pool {
	p := newPool(o)
	group := p.mapAt(at)
	p.Name = group.Get("name").Text()
	p.Title = "node group " + p.Name
	p.readLabels(at.Key("labels"))
	p.mark(eksctlGroup, p.Name)
	p.oneOf(eksctlCluster, o.Name)

	if !group.Get("taints").IsMap() {
		p.Taints = p.taintsAt(at.Key("taints"))
	}
	for _, e := range group.Get("taints").Entries() { // KEY: VALUE:EFFECT, or KEY: EFFECT
		value, effect, hasValue := strings.Cut(e.Value.Text(), ":")
		if !hasValue {
			value, effect = "", value
		}
		p.Taints = append(p.Taints, p.taint(at.Key("taints", e.Key), e.Key, value, effect))
	}

	zones := group.Get("availabilityZones").Texts()
	if zones == nil && !group.Get("subnets").IsSet() && !group.Get("localZones").IsSet() {
		zones = o.Root.Get("availabilityZones").Texts()
	}
	p.oneOf(corev1.LabelTopologyZone, zones...)
	types := append(group.Get("instanceTypes").Texts(), group.Get("instancesDistribution", "instanceTypes").Texts()...)
	if only := group.Get("instanceType").Text(); types == nil && only != "mixed" {
		types = []string{only}
	}
	p.oneOf(corev1.LabelInstanceTypeStable, types...)
	return p
}

func readCapacityType(p *Pool, group *manifest.Node) {
	hasOwnMarket := group.Get("capacityReservation").IsSet() || group.Get("instanceMarketOptions").IsSet()
	switch spot, isBool := group.Get("spot").Bool(); {
	case spot:
		p.oneOf(eksCapacity, "SPOT")
	case (isBool || !group.Get("spot").IsSet()) && !hasOwnMarket:
		p.oneOf(eksCapacity, "ON_DEMAND")
	}
}
