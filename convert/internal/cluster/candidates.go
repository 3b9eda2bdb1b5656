package cluster

import (
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// Candidates are the places where a pod may run: the Nodes, and then the pools.
// Each is known by its position. They are safe for concurrent use.
type Candidates struct {
	Nodes []*manifest.Object
	Pools []*Pool
	// All has both, and Existing the Nodes alone.
	All, Existing, Cordoned Set
	// Taints are those that keep pods away for good.
	Taints []Taint
	// Retired are the pools that a change deletes, and the Nodes that go with theirs or that it no longer makes.
	// Outdated are the Nodes that count with other labels or taints than the export has: those of their pool.
	Retired, Outdated Set
	// AsExported has the same candidates, with the Nodes as the export has them.
	AsExported func() *Candidates

	owners                           []*Pool // of the Nodes
	csiNodes                         []*manifest.Object
	labels                           map[string]*label // of the Nodes
	poolKeys                         map[string]bool   // the labels that a pool names
	allocatable                      func() []corev1.ResourceList
	signOnNodes                      func() string
	undeclared, onDemand, autoscaled func() Set
	matches                          rule.Memo[string, Set]
	migrated                         rule.Memo[string, Set]
	amounts                          rule.Memo[corev1.ResourceName, []int64]
	holding                          rule.Memo[demand, Set]
	drivers                          rule.Memo[string, Driver]
	full                             rule.Memo[*Pool, string]
	largest                          rule.Memo[poolResource, *resource.Quantity]
	sizes                            rule.Memo[corev1.ResourceName, []int64]
}

// A label groups the nodes by their value for one key.
type label struct {
	values  []string
	holders [][]int // of each value
	valueOf []int   // for each node, an index into values plus one; 0 if it has none
	present Set
	index   map[string]int
}

// newCandidates may change the pools.
func newCandidates(nodes, csiNodes []*manifest.Object, pools []*Pool) *Candidates {
	c := emptyCandidates(nodes, csiNodes, pools)
	c.index(c.reconcile())
	c.AsExported = sync.OnceValue(func() *Candidates {
		exported, traits := emptyCandidates(nodes, csiNodes, pools), make([]traits, len(nodes))
		for i, node := range nodes {
			traits[i] = traitsOf(node)
		}
		exported.index(traits)
		return exported
	})
	return c
}

func emptyCandidates(nodes, csiNodes []*manifest.Object, pools []*Pool) *Candidates {
	c := &Candidates{Nodes: nodes, Pools: pools, csiNodes: csiNodes, labels: map[string]*label{}, poolKeys: map[string]bool{}}
	c.All, c.Existing, c.Cordoned, c.Retired, c.Outdated = c.None(), c.None(), c.None(), c.None(), c.None()
	c.allocatable, c.signOnNodes = sync.OnceValue(c.readAllocatable), sync.OnceValue(c.findSignOnNodes)
	c.undeclared, c.onDemand, c.autoscaled = sync.OnceValue(c.findUndeclared), sync.OnceValue(c.findOnDemand), sync.OnceValue(c.findAutoscaled)
	for i := range c.Len() {
		c.All.add(i)
	}
	return c
}

func (c *Candidates) index(nodes []traits) {
	for i, node := range c.Nodes {
		c.Existing.add(i)
		for key, value := range nodes[i].labels {
			c.addLabel(i, key, value)
		}
		if cordoned, _ := node.Root.Get("spec", "unschedulable").Bool(); cordoned && !hasTaint(node, drainTaints) {
			c.Cordoned.add(i)
		}
	}
	for _, p := range c.Pools {
		for _, r := range p.Labels {
			c.poolKeys[r.Key] = true
		}
	}
	c.readTaints(nodes)
}

func (c *Candidates) addLabel(node int, key, value string) {
	l := c.labels[key]
	if l == nil {
		l = &label{valueOf: make([]int, c.Len()), present: c.None(), index: map[string]int{}}
		c.labels[key] = l
	}
	i, seen := l.index[value]
	if !seen {
		i, l.index[value] = len(l.values), len(l.values)
		l.values, l.holders = append(l.values, value), append(l.holders, nil)
	}
	l.holders[i], l.valueOf[node] = append(l.holders[i], node), i+1
	l.present.add(node)
}

// Len returns the number of candidates.
func (c *Candidates) Len() int { return len(c.Nodes) + len(c.Pools) }

// None returns an empty set.
func (c *Candidates) None() Set { return newSet(c.Len()) }

// Pool returns candidate i if it is one, or else nil.
func (c *Candidates) Pool(i int) *Pool {
	if i < len(c.Nodes) {
		return nil
	}
	return c.Pools[i-len(c.Nodes)]
}

// Name returns that of a Node, or the title of a pool.
func (c *Candidates) Name(i int) string {
	if p := c.Pool(i); p != nil {
		return p.Title
	}
	return c.Nodes[i].Name
}

// Names returns those of a set.
func (c *Candidates) Names(set Set) (names []string) {
	for i := range set.Members() {
		names = append(names, c.Name(i))
	}
	return names
}

// Objects returns the Nodes of a set, and the objects that define its pools.
func (c *Candidates) Objects(set Set) (objects []*manifest.Object) {
	for i := range set.Members() {
		if p := c.Pool(i); p != nil {
			objects = append(objects, p.Object)
		} else {
			objects = append(objects, c.Nodes[i])
		}
	}
	return slices.Compact(objects)
}

// ControlPlane returns the Nodes with that role.
func (c *Candidates) ControlPlane() Set {
	set := c.None()
	for _, role := range controlPlaneRoles {
		if l := c.labels[role]; l != nil {
			set = set.Or(l.present)
		}
	}
	return set
}

// HasCSINodes reports whether the input tells which drivers the nodes have.
func (c *Candidates) HasCSINodes() bool { return len(c.csiNodes) > 0 }

// HasLabel reports whether a Node has the label, or a pool names it.
func (c *Candidates) HasLabel(key string) bool {
	return c.labels[key] != nil || c.poolKeys[CanonicalKey(key)]
}

// LabelKeys returns the keys of all labels, sorted.
func (c *Candidates) LabelKeys() []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(c.labels)), maps.Keys(c.poolKeys))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Label returns the value that candidate i has for key, if it is a Node.
func (c *Candidates) Label(i int, key string) (value string, ok bool) {
	if l := c.labels[key]; l != nil && l.valueOf[i] > 0 {
		return l.values[l.valueOf[i]-1], true
	}
	return "", false
}

// Values returns the distinct values that a set has for key, and whether each
// member surely has one of them.
func (c *Candidates) Values(set Set, key string) (values []string, complete bool) {
	lacking := set.And(c.Existing)
	if l := c.labels[key]; l != nil {
		lacking = lacking.Without(l.present)
		for i, holders := range l.holders {
			if slices.ContainsFunc(holders, set.Has) {
				values = append(values, l.values[i])
			}
		}
	}
	complete = lacking.Empty() && c.HasLabel(key)
	for i := range set.Without(c.Existing).Members() {
		own, listed := c.Pool(i).Values(key)
		complete = complete && listed
		values = append(values, slices.DeleteFunc(own, func(v string) bool { return slices.Contains(values, v) })...)
	}
	return values, complete
}

// CountValues is Values for a label that may have as many as there are nodes.
func (c *Candidates) CountValues(set Set, key string) (count int64, complete bool) {
	if l := c.labels[key]; l != nil && len(l.values) == len(c.Nodes) && set.Without(c.Existing).Empty() {
		return int64(set.Count()), true
	}
	values, complete := c.Values(set, key)
	return int64(len(values)), complete
}
