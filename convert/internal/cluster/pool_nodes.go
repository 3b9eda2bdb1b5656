package cluster

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/terraform"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// A pool and its exported Nodes correct each other. What the pool says outranks
// an export, which may be older. What it leaves unsaid, its Nodes tell.

// traits are what decides whether a Node admits a pod.
type traits struct {
	labels map[string]string
	taints []corev1.Taint
}

func traitsOf(node *manifest.Object) traits {
	t := traits{map[string]string{}, readTaints(node.Root.Get("spec", "taints"))}
	for e := range node.Root.Get("metadata", "labels").Members {
		t.labels[e.Key] = e.Value.Text()
	}
	return t
}

// reconcile returns the traits that each Node counts with.
func (c *Candidates) reconcile() []traits {
	nodes, own := make([]traits, len(c.Nodes)), map[*Pool][]int{}
	c.owners = make([]*Pool, len(c.Nodes))
	for i, node := range c.Nodes {
		nodes[i], c.owners[i] = traitsOf(node), c.findOwner(node)
		own[c.owners[i]] = append(own[c.owners[i]], i)
	}
	for at, p := range c.Pools {
		if p.Deleted {
			c.Retired.add(len(c.Nodes) + at)
		}
		var kept []int
		for _, i := range own[p] {
			if p.Deleted || p.newNodes || p.disowns(nodes[i]) {
				c.Retired.add(i)
				continue
			}
			kept = append(kept, i)
			if p.update(&nodes[i]) {
				c.Outdated.add(i)
			}
		}
		p.learnLabels(nodes, own[p])
		c.learnLimits(p, nodes, kept)
		if p.capacity == nil {
			p.capacity = p.machineSize
		}
	}
	return nodes
}

// Owner returns candidate i if it is a pool, or else the one pool that has made it, or nil.
func (c *Candidates) Owner(i int) *Pool {
	if i < len(c.owners) {
		return c.owners[i]
	}
	return c.Pool(i)
}

func (c *Candidates) findOwner(node *manifest.Object) *Pool {
	for _, owns := range []func(*Pool, *manifest.Object) bool{(*Pool).isNamedBy, (*Pool).hasMarked} {
		if owners := slices.DeleteFunc(slices.Clone(c.Pools), func(p *Pool) bool { return !owns(p, node) }); len(owners) > 1 {
			return nil
		} else if len(owners) == 1 {
			return owners[0]
		}
	}
	return nil
}

func (p *Pool) isNamedBy(node *manifest.Object) bool {
	names := func(key string) bool { return p.Marks[key] != "" && node.Label(key) == p.Marks[key] }
	return slices.ContainsFunc(PoolLabels, names) || p.hasMachine(node) || p.Former != nil && p.Former.isNamedBy(node)
}

// hasMarked is for an Auto Scaling group, which no label names.
func (p *Pool) hasMarked(node *manifest.Object) bool {
	if p.Former != nil {
		return p.Former.hasMarked(node)
	}
	for key, value := range p.Marks {
		if node.Root.Get("metadata", "labels", key) == nil || node.Label(key) != value {
			return false
		}
	}
	isNamed := func(key string) bool { return p.Marks[key] != "" || node.Label(key) != "" }
	return p.Object.Kind == terraform.PoolKind && len(p.Marks) > 0 && !slices.ContainsFunc(PoolLabels, isNamed)
}

// IsKarpenters reports whether Karpenter has made Node i.
func (c *Candidates) IsKarpenters(i int) bool {
	key, _ := c.PoolOf(i)
	return key == karpenterPool || key == karpenterProvisioner
}

// Karpenter replaces a Node that differs from its pool.
func (t traits) areKarpenters() bool {
	return t.labels[karpenterPool]+t.labels[karpenterProvisioner] != ""
}

// disowns reports whether a Node has a zone, a machine type or the like that the pool no longer allows.
func (p *Pool) disowns(node traits) bool {
	for key, value := range node.labels {
		_, isMark := p.Marks[key]
		has := workload.AllOf(workload.In(key, value))
		if isMark || key != CanonicalKey(key) || p.Requirements(key) == nil || p.Admits(has, true) {
			continue
		}
		if node.areKarpenters() || p.Former != nil && p.Former.Admits(has, true) {
			return true
		}
	}
	return false
}

// update gives a Node the labels and taints of its pool, and reports whether it had others.
func (p *Pool) update(node *traits) bool {
	if p.unreadable || p.Former == nil && p.Object.Kind != terraform.PoolKind && !node.areKarpenters() {
		return false
	}
	was := traits{maps.Clone(node.labels), slices.Clone(node.taints)}
	if p.Former != nil {
		maps.DeleteFunc(node.labels, func(key, _ string) bool {
			_, had := p.Former.Marks[key]
			return had && p.Requirements(key) == nil
		})
		node.taints = slices.DeleteFunc(node.taints, func(t corev1.Taint) bool { return slices.Contains(p.Former.Taints, t) && !slices.Contains(p.Taints, t) })
	}
	for key, value := range p.Marks {
		if !slices.Contains(PoolLabels, key) && !workload.IsPlaceholder(key+value) {
			node.labels[key] = value
		}
	}
	for _, t := range p.Taints {
		has := func(own corev1.Taint) bool {
			return own.MatchTaint(&t) && (own.Value == t.Value || workload.IsPlaceholder(t.Value))
		}
		if needsToleration(t) && !slices.Contains(p.usualTaints, t) && !slices.ContainsFunc(node.taints, has) {
			node.taints = append(slices.DeleteFunc(node.taints, func(own corev1.Taint) bool { return own.MatchTaint(&t) }), t)
		}
	}
	if maps.Equal(was.labels, node.labels) && slices.Equal(was.taints, node.taints) {
		return false
	}
	if p.Former == nil && node.areKarpenters() { // its successor gets no label that the pool has lost
		maps.DeleteFunc(node.labels, func(key, _ string) bool { return p.Requirements(key) == nil && omittedByKarpenter(key) == absent })
	}
	return true
}

// learnLabels gives a group the labels that all its Nodes share, and that do not depend on the single machine.
func (p *Pool) learnLabels(nodes []traits, own []int) {
	if len(own) == 0 || nodes[own[0]].areKarpenters() {
		return
	}
	p.Labels = slices.Clip(p.Labels)
	first := nodes[own[0]].labels
	for _, key := range slices.Sorted(maps.Keys(first)) {
		differs := func(i int) bool {
			value, ok := nodes[i].labels[key]
			return !ok || value != first[key]
		}
		isOfImage := (key == corev1.LabelArchStable || key == corev1.LabelOSStable) && !p.newNodes && p.Former == nil
		isAdded := p.presenceOf(key) == undeclared && !generators.IsNodeKey(key) && p.AllMarks(key) == nil
		if (isOfImage || isAdded) && p.Requirements(key) == nil && !slices.ContainsFunc(own, differs) {
			p.require(workload.In(key, first[key]))
		}
	}
}

// learnLimits takes it that a pool's next node is like those that it keeps.
func (c *Candidates) learnLimits(p *Pool, nodes []traits, kept []int) {
	omitted := p.omitted
	p.omitted = func(key string) presence {
		if presence := omitted(key); presence != unknown || c.mayGet(key, nodes, kept) {
			return presence
		}
		return undeclared
	}
	if len(kept) == 0 {
		return
	}
	p.Taints = slices.DeleteFunc(slices.Clone(p.Taints), func(t corev1.Taint) bool {
		return slices.Contains(p.usualTaints, t) && !slices.Contains(nodes[kept[0]].taints, t)
	})
	types, _ := p.Values(corev1.LabelInstanceTypeStable)
	var seen []string
	for _, i := range kept {
		seen = append(seen, nodes[i].labels[corev1.LabelInstanceTypeStable])
	}
	isUnseen := func(machine string) bool { return !slices.Contains(seen, machine) }
	hasUnseen := slices.ContainsFunc(types, isUnseen)
	if nodes[kept[0]].areKarpenters() || p.capacity != nil || hasUnseen && (len(types) > 1 || isUnseen("")) {
		return
	}
	p.SizeInDoubt = types == nil || hasUnseen
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		amounts := func(i int) int64 {
			if q, known := c.Allocatable(i, name); known {
				return Scaled(name, q)
			}
			return math.MaxInt64
		}
		largest := slices.MaxFunc(kept, func(i, j int) int { return cmp.Compare(amounts(i), amounts(j)) })
		if q, known := c.Allocatable(largest, name); known {
			p.limit(name, q.String())
		}
	}
}

// mayGet reports whether a new node of a pool may get a label from its cloud. With
// no Node of that pool to go by, only a slip for a label of the other Nodes is ruled out.
func (c *Candidates) mayGet(key string, nodes []traits, kept []int) bool {
	isOfMachine := slices.ContainsFunc(providers, func(cloud provider) bool { return inDomain(key, cloud.group, cloud.cloud) })
	switch {
	case IsWellKnown(key), closedLabels[key] != nil:
		return true
	case len(kept) > 0:
		return isOfMachine && nodes[kept[0]].areKarpenters() || slices.ContainsFunc(kept, func(i int) bool {
			_, has := nodes[i].labels[key]
			return has
		})
	case c.labels[key] != nil || isOfMachine && strings.Contains(key, "/instance-") || strings.Contains(key, "/sku-"):
		return true
	}
	domain, name, _ := strings.Cut(key, "/")
	for other := range c.labels {
		if sibling, ok := strings.CutPrefix(other, domain+"/"); ok && rule.Nearest(name, []string{sibling}) != "" {
			return false
		}
	}
	return true
}
