package schedule

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/rule"
)

// poolGrowth excludes the pools that make no node for a pod, though one of their nodes might suit it.
type poolGrowth struct {
	Origin
	stopped cluster.Set
	// stopOf is for the few pools that a message names.
	stopOf func(i int) stop
}

// A stop is why one pool makes no node. It is zero if the pool may make one.
type stop struct{ why, advice string }

func poolGrowthFilters(f *Fit) []Filter {
	c := f.Candidates
	if c == nil || len(c.Pools) == 0 || f.PerNode || !f.acceptsNewNode() {
		return nil
	}
	ignored := f.ignoredByKarpenter()
	stopOf := func(i int) stop {
		pool := c.Pool(i)
		if why := c.WhyFull(pool); why != "" {
			return stop{why, "let the pool grow, or allow other nodes"}
		}
		if ignored.why != "" && pool.IsOfKarpenter() {
			return ignored
		}
		return f.tooLargeFor(c, pool)
	}
	stopped := c.All.Without(c.Existing).Where(func(i int) bool { return stopOf(i).why != "" })
	if stopped.Empty() {
		return nil
	}
	return []Filter{&poolGrowth{Origin{Title: "new nodes", Object: f.Object, At: f.At, Doubt: "the pool may still get a node in another way"}, stopped, stopOf}}
}

func (f *Fit) ignoredByKarpenter() stop {
	for _, a := range f.NodeAffinity {
		if what := cluster.KarpenterIgnores(a.Value); what != "" {
			return stop{"makes no node for a pod that asks for " + what, "take " + what + " out of " + a.Title}
		}
	}
	return stop{}
}

func (f *Fit) tooLargeFor(c *cluster.Candidates, pool *cluster.Pool) stop {
	n, asks := filterOf[*nodeResources](f)
	if !asks {
		return stop{}
	}
	_, requests := n.requests()
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if has, known := c.LargestMachine(pool, name); known && cluster.Scaled(name, requests[name]) > cluster.Scaled(name, has) {
			return stop{fmt.Sprintf("has only machines whose Nodes offer %s %s at most", name, new(has)), "request less, or give the pool a larger machine type"}
		}
	}
	return stop{}
}

func (g *poolGrowth) Describe() string { return "a pool must be able to make one" }

func (g *poolGrowth) Admits(c *cluster.Candidates) cluster.Set { return c.All.Without(g.stopped) }

func (g *poolGrowth) WhyNot(_ *cluster.Candidates, i int) string { return g.stopOf(i).why }

func (g *poolGrowth) Reason(c *cluster.Candidates, excluded cluster.Set) string {
	return "unable to grow (" + g.list(c, excluded) + ")"
}

func (g *poolGrowth) list(c *cluster.Candidates, pools cluster.Set) string {
	var each []string
	for i := range pools.Members() {
		each = append(each, c.Name(i)+" "+g.stopOf(i).why)
	}
	return rule.List(each)
}

func (g *poolGrowth) Advice(f *Fit, wanted cluster.Set) string {
	return g.stopOf(wanted.And(g.stopped).First()).advice
}

// StoppedPools says why the pools that would suit the pods make no node for them. It is empty if there are none.
func (f *Fit) StoppedPools() string {
	g, ok := filterOf[*poolGrowth](f)
	if !ok || f.Candidates == nil {
		return ""
	}
	others := slices.DeleteFunc(slices.Clone(f.Filters), func(filter Filter) bool { return filter == g })
	return g.list(f.Candidates, f.admittedBy(others).Without(g.Admits(f.Candidates)))
}
