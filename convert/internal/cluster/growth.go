package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
)

// growth is what decides whether Karpenter adds a node to a pool.
type growth struct {
	provider provider
	limits   corev1.ResourceList
	// replicas is the fixed number of its nodes, or -1.
	replicas int64
}

func readGrowth(o *manifest.Object) *growth {
	g := &growth{replicas: -1}
	if limits := o.Root.Get("spec", "limits"); !slices.ContainsFunc(limits.Entries(), isUnreadable) {
		g.limits = workload.Quantities(limits)
	}
	if replicas, isStatic := o.Root.Get("spec", "replicas").Int(); isStatic {
		g.replicas = replicas
	}
	return g
}

// NodesOf returns the Nodes that name a pool.
func (c *Candidates) NodesOf(p *Pool) Set {
	nodes := c.None()
	for _, key := range PoolLabels {
		if name, ok := p.Marks[key]; ok {
			nodes = nodes.Or(c.MatchLabel(workload.In(key, name)))
		}
	}
	return nodes.And(c.Existing)
}

// WhyFull says why Karpenter adds no node to a pool, as in "is at its limit of cpu 8". It is empty if it may.
func (c *Candidates) WhyFull(p *Pool) string {
	g := p.growth
	if g == nil {
		return ""
	}
	return c.full.Get(p, func() string {
		nodes := c.NodesOf(p)
		if g.replicas >= 0 && int64(nodes.Count()) >= g.replicas {
			return fmt.Sprintf("is fixed at %d replicas", g.replicas)
		}
		for _, name := range slices.Sorted(maps.Keys(g.limits)) {
			limit := g.limits[name]
			left := Scaled(name, limit)
			for i := range nodes.Members() {
				left -= c.counted(i, name)
			}
			// A limit of no GPUs still allows the machines that have none.
			if least := p.smallest(name); least > 0 && left < least {
				return fmt.Sprintf("is at its limit of %s %s", name, &limit)
			}
		}
		return ""
	})
}

const nodeCount corev1.ResourceName = "nodes"

// counted returns, Scaled, what Node i counts for against a limit of its pool.
func (c *Candidates) counted(i int, name corev1.ResourceName) int64 {
	if name == nodeCount {
		return 1
	}
	status := c.Nodes[i].Root.Get("status")
	return Scaled(name, workload.Quantities(cmp.Or(status.Get("capacity"), status.Get("allocatable")))[name])
}

// smallest returns, Scaled, the least that a new node counts for.
func (p *Pool) smallest(name corev1.ResourceName) int64 {
	switch name {
	case corev1.ResourceMemory, nodeCount:
		return 1
	case corev1.ResourceCPU:
		cores, key := 1, p.growth.provider.group+"/"+p.growth.provider.cpu
		for cores < maxCores && !p.Admits(workload.AllOf(workload.In(key, strconv.Itoa(cores))), true) && p.Requirements(key) != nil {
			cores++
		}
		return int64(cores) * 1000
	}
	return 0
}

const maxCores = 256

// IsOfKarpenter reports whether Karpenter makes the pool's nodes.
func (p *Pool) IsOfKarpenter() bool { return p.growth != nil }

// KarpenterIgnores returns the requirement for which Karpenter makes no node for a pod, or "".
func KarpenterIgnores(terms []corev1.NodeSelectorTerm) string {
	for _, t := range terms {
		if len(t.MatchFields) > 0 {
			return "matchFields"
		}
		if i := slices.IndexFunc(t.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return isRestricted(r.Key) }); i >= 0 {
			return t.MatchExpressions[i].Key
		}
	}
	return ""
}

// LargestMachine returns the most that a new node of a pool has of a resource,
// if the pool lists its machine types and the input has a Node of each.
func (c *Candidates) LargestMachine(p *Pool, name corev1.ResourceName) (largest resource.Quantity, known bool) {
	found := c.largest.Get(poolResource{p, name}, func() *resource.Quantity { return c.findLargest(p, name) })
	if found == nil {
		return largest, false
	}
	return *found, true
}

type poolResource struct {
	pool *Pool
	name corev1.ResourceName
}

func (c *Candidates) findLargest(p *Pool, name corev1.ResourceName) *resource.Quantity {
	types, _ := p.Values(corev1.LabelInstanceTypeStable)
	if len(types) == 0 {
		return nil
	}
	var largest resource.Quantity
	for _, machine := range types {
		nodes := c.MatchLabel(workload.In(corev1.LabelInstanceTypeStable, machine)).And(c.Existing)
		if nodes.Empty() {
			return nil
		}
		for i := range nodes.Members() {
			amount, known := c.Allocatable(i, name)
			if !known {
				return nil
			}
			if Scaled(name, amount) > Scaled(name, largest) {
				largest = amount
			}
		}
	}
	return &largest
}
