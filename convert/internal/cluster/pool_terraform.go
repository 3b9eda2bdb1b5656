package cluster

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/terraform"
)

func readTerraformPool(o *manifest.Object) []*Pool {
	var spec terraform.Pool
	_ = o.Root.Get("spec").Decode(&spec) // package terraform has made it from such a value
	return []*Pool{fromTerraform(o, spec)}
}

func fromTerraform(o *manifest.Object, spec terraform.Pool) *Pool {
	p := newPool(o)
	p.Name, p.Title, p.prefix = spec.Prefix+spec.Name, spec.Address, spec.Prefix
	p.Taints, p.usualTaints = slices.Concat(spec.Taints, spec.UsualTaints), spec.UsualTaints
	p.Deleted, p.Emptied, p.newNodes = spec.Deleted, spec.Emptied, spec.NewNodes
	if spec.NameLabel != "" {
		p.mark(spec.NameLabel, spec.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(spec.Labels)) {
		p.label(key, spec.Labels[key])
	}
	for _, r := range spec.Given {
		p.require(r)
	}
	if spec.MoreLabels {
		p.omitted = func(string) presence { return unknown }
	}
	if size := spec.Size; size.CPUs > 0 {
		// No cloud's kubelet keeps less for itself.
		p.machineSize = corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(size.CPUs)*1000-60, resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(int64(size.GiB*1024-100)<<20, resource.BinarySI),
		}
		if !spec.MayHaveGPU {
			p.machineSize["nvidia.com/gpu"] = resource.Quantity{}
		}
	}
	if spec.Former != nil {
		p.Former = fromTerraform(o, *spec.Former)
	}
	if spec.Former != nil && !spec.MoreLabels {
		p.omitted = func(key string) presence {
			if _, isDropped := spec.Former.Labels[key]; isDropped && omittedByGroup(key) == undeclared {
				return absent
			}
			return omittedByGroup(key)
		}
	}
	return p
}

// mayBeNamed reports whether a pool whose name is still to be made up could get this one.
func (p *Pool) mayBeNamed(name string) bool {
	return p.prefix == "" || strings.HasPrefix(name, p.prefix) && (p.Former == nil || name != p.Former.Name)
}

// ofOneCluster leaves out the pools that a plan has for other clusters than the
// one with this name or these Nodes. If nothing tells which it is, it keeps all.
func (s *Snapshot) ofOneCluster(pools, nodes []*manifest.Object) []*manifest.Object {
	clusters := plannedClusters(pools)
	if len(clusters) < 2 {
		return pools
	}
	chosen := s.background().Name
	if !slices.Contains(clusters, chosen) {
		chosen = s.clusterOf(nodes, clusters, pools)
	}
	return slices.DeleteFunc(pools, func(o *manifest.Object) bool {
		return chosen != "" && o.Kind == terraform.PoolKind && o.Namespace != "" && o.Namespace != chosen
	})
}

func plannedClusters(pools []*manifest.Object) (names []string) {
	for _, o := range pools {
		if o.Kind == terraform.PoolKind && o.Namespace != "" && !slices.Contains(names, o.Namespace) {
			names = append(names, o.Namespace)
		}
	}
	return names
}

// clusterOf returns the one of clusters that the Nodes name, or else that has most of their pools.
func (s *Snapshot) clusterOf(nodes []*manifest.Object, clusters []string, pools []*manifest.Object) (best string) {
	most := 0
	for _, cluster := range clusters {
		signs := 0
		for _, o := range pools {
			if o.Kind != terraform.PoolKind || o.Namespace != cluster {
				continue
			}
			p := s.Pools(o)[0]
			for _, node := range slices.DeleteFunc(slices.Clone(nodes), func(node *manifest.Object) bool { return !p.isNamedBy(node) }) {
				signs++
				if node.Label(eksctlCluster) == cluster || strings.HasPrefix(node.Name, "gke-"+cluster+"-"+p.Name) || strings.Contains(node.Label(aksLabel), "_"+cluster+"_") {
					signs += len(nodes)
				}
			}
		}
		if signs == most {
			best = ""
		} else if signs > most {
			best, most = cluster, signs
		}
	}
	return best
}

// MixedClusters names the clusters of a plan whose pools all count, as nothing tells which one is meant.
func (c *Candidates) MixedClusters() (names []string, plan *manifest.File) {
	pools := slices.DeleteFunc(c.Objects(c.All.Without(c.Existing)), func(o *manifest.Object) bool { return o.Kind != terraform.PoolKind })
	if names = plannedClusters(pools); len(names) < 2 {
		return nil, nil
	}
	return names, pools[0].File
}
