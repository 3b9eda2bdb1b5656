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
	stops map[int]stop
}

// A stop is why one pool makes no node.
type stop struct{ why, advice string }

func poolGrowthFilters(f *Fit) []Filter {
	c := f.Candidates
	if c == nil || len(c.Pools) == 0 || f.PerNode || !f.acceptsNewNode() {
		return nil
	}
	g := &poolGrowth{Origin{Title: "new nodes", Object: f.Object, At: f.At, Doubt: "the pool may still get a node in another way"}, map[int]stop{}}
	for i, pool := range c.Pools {
		if s, stopped := f.stopOf(pool); stopped {
			g.stops[len(c.Nodes)+i] = s
		}
	}
	if len(g.stops) == 0 {
		return nil
	}
	return []Filter{g}
}

func (f *Fit) stopOf(pool *cluster.Pool) (stop, bool) {
	if why := f.Candidates.WhyFull(pool); why != "" {
		return stop{why, "let the pool grow, or allow other nodes"}, true
	}
	for _, a := range f.NodeAffinity {
		if what := pool.Ignores(a.Value); what != "" {
			return stop{"makes no node for a pod that asks for " + what, "take " + what + " out of " + a.Title}, true
		}
	}
	n, asks := filterOf[*nodeResources](f)
	if !asks {
		return stop{}, false
	}
	_, requests := n.requests()
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if has, known := f.Candidates.LargestMachine(pool, name); known && cluster.Scaled(name, requests[name]) > cluster.Scaled(name, has) {
			return stop{fmt.Sprintf("has only machines whose Nodes offer %s %s at most", name, &has), "request less, or give the pool a larger machine type"}, true
		}
	}
	return stop{}, false
}

func (g *poolGrowth) Describe() string { return "a pool must be able to make one" }

func (g *poolGrowth) Admits(c *cluster.Candidates) cluster.Set {
	return c.All.Where(func(i int) bool { return g.stops[i].why == "" })
}

func (g *poolGrowth) WhyNot(_ *cluster.Candidates, i int) string { return g.stops[i].why }

func (g *poolGrowth) Reason(c *cluster.Candidates, excluded cluster.Set) string {
	return "unable to grow (" + g.list(c, excluded) + ")"
}

func (g *poolGrowth) list(c *cluster.Candidates, pools cluster.Set) string {
	var each []string
	for i := range pools.Members() {
		each = append(each, c.Name(i)+" "+g.stops[i].why)
	}
	return rule.List(each)
}

func (g *poolGrowth) Advice(f *Fit, wanted cluster.Set) string {
	return g.stops[wanted.Without(g.Admits(f.Candidates)).First()].advice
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
