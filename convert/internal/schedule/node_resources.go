package schedule

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// RequestsTitle is the title of nodeResources.
const RequestsTitle = "requests"

// nodeResources keeps a pod off the nodes that are too small for it when they are empty.
type nodeResources struct {
	Origin
	// requests has those above zero, in the order of names.
	requests func() (names []corev1.ResourceName, list corev1.ResourceList)
}

func nodeResourcesFilters(f *Fit) []Filter {
	spec := &f.Resources.Value
	asks := func(c corev1.Container) bool { return len(c.Resources.Requests) > 0 }
	if spec.Resources == nil && spec.Overhead == nil && !slices.ContainsFunc(spec.Containers, asks) && !slices.ContainsFunc(spec.InitContainers, asks) {
		return nil
	}
	n := &nodeResources{Origin: Origin{Title: RequestsTitle, Object: f.Resources.Object, At: f.Resources.At, Doubt: f.otherScheduler()}}
	if i := slices.IndexFunc(spec.Containers, asks); i >= 0 && n.Object.Get(n.At).Get("containers").IsList() {
		n.At = n.At.Key("containers").Index(i).Key("resources")
	}
	n.requests = sync.OnceValues(func() ([]corev1.ResourceName, corev1.ResourceList) {
		list := resourcehelper.PodRequests(spec.Pod(), resourcehelper.PodResourcesOptions{})
		for name, q := range list {
			// A kubelet overlooks an extended resource that it lacks, and a DeviceClass may answer for one.
			if q.Sign() <= 0 || cluster.IsExtended(name) && (f.bypassesScheduler() || f.scheduler.HasDeviceClass(f.Object, name)) {
				delete(list, name)
			}
		}
		return slices.Sorted(maps.Keys(list)), list
	})
	return []Filter{n}
}

func (n *nodeResources) Describe() string {
	names, list := n.requests()
	each := make([]string, len(names))
	for i, name := range names {
		each[i] = fmt.Sprintf("%s %s", name, new(list[name]))
	}
	if len(each) == 0 {
		return "none that can be checked"
	}
	return strings.Join(each, ", ")
}

func (n *nodeResources) holding(c *cluster.Candidates, name corev1.ResourceName) cluster.Set {
	_, list := n.requests()
	return c.Holding(name, cluster.Scaled(name, list[name]))
}

func (n *nodeResources) Admits(c *cluster.Candidates) cluster.Set {
	admitted := c.All
	names, _ := n.requests()
	for _, name := range names {
		admitted = admitted.And(n.holding(c, name))
	}
	return admitted
}

func (n *nodeResources) WhyNot(c *cluster.Candidates, i int) string {
	var each []string
	names, _ := n.requests()
	for _, name := range names {
		if has, _ := c.Allocatable(i, name); !n.holding(c, name).Has(i) {
			each = append(each, fmt.Sprintf("%s %s", name, &has))
		}
	}
	return "has " + strings.Join(each, ", ")
}

// lacking returns the resources of which any of the candidates has too little.
func (n *nodeResources) lacking(c *cluster.Candidates, set cluster.Set) []corev1.ResourceName {
	names, _ := n.requests()
	return slices.DeleteFunc(slices.Clone(names), func(name corev1.ResourceName) bool { return set.Without(n.holding(c, name)).Empty() })
}

func (n *nodeResources) Reason(c *cluster.Candidates, excluded cluster.Set) string {
	_, list := n.requests()
	var each []string
	for _, name := range n.lacking(c, excluded) {
		amounts, largest := c.Amounts(name), -1
		for i := range excluded.Without(n.holding(c, name)).Members() {
			if largest < 0 || amounts[i] > amounts[largest] {
				largest = i
			}
		}
		has, _ := c.Allocatable(largest, name)
		each = append(each, fmt.Sprintf("%s (the pod requests %s, the largest allocatable is %s)", name, new(list[name]), &has))
	}
	return "with too little " + strings.Join(each, " or ")
}

// narrowed returns n at the container that asks for most of what wanted lacks.
func (n *nodeResources) narrowed(f *Fit, wanted cluster.Set) Filter {
	at, _ := n.heaviest(f, wanted)
	if n.Object.Get(at) == nil {
		return n
	}
	narrow := *n
	narrow.At = at
	return &narrow
}

// heaviest returns the first resource that wanted lacks, and the resources of the container that asks for most of it.
func (n *nodeResources) heaviest(f *Fit, wanted cluster.Set) (at manifest.Path, name corev1.ResourceName) {
	lacking := n.lacking(f.Candidates, wanted)
	if len(lacking) == 0 {
		return n.At, ""
	}
	at, name = n.At, lacking[0]
	most := int64(0)
	weigh := func(list string, containers []corev1.Container) {
		for i, c := range containers {
			if amount := cluster.Scaled(name, c.Resources.Requests[name]); amount > most {
				at, most = f.Resources.At.Key(list).Index(i).Key("resources"), amount
			}
		}
	}
	weigh("containers", f.Resources.Value.Containers)
	weigh("initContainers", f.Resources.Value.InitContainers)
	return at, name
}

func (n *nodeResources) Advice(f *Fit, wanted cluster.Set) string {
	for _, name := range n.lacking(f.Candidates, wanted) {
		if cluster.IsExtended(name) && f.Candidates.Holding(name, 1).Empty() {
			return fmt.Sprintf("no node offers %s; add such a node, or check that its device plugin runs there", name)
		}
	}
	const advice = "request less, or allow a larger node"
	at, name := n.heaviest(f, wanted)
	switch written := n.Object.Get(at); {
	case written.Get("requests", string(name)).IsSet():
		return advice
	case written.Get("limits", string(name)).IsSet():
		return advice + "; a limit with no request counts as the request"
	}
	return advice + "; a request that is not written comes from a limit, or from the namespace's LimitRange"
}

// resourceLimits counts the copies of a pod that fit on the empty nodes.
func resourceLimits(fits []*Fit) (limits []Limit) {
	n, ok := filterOf[*nodeResources](fits[0])
	if !ok || fits[0].Candidates == nil {
		return nil
	}
	names, list := n.requests()
	for _, name := range names {
		room, short := places(fits, fits[0].Candidates.Amounts(name), cluster.Scaled(name, list[name]))
		if short {
			limits = append(limits, Limit{
				At: n.At, Room: room, Advice: "request less, run fewer replicas, or allow more nodes",
				Cause: fmt.Sprintf("each pod requests %s %s, and the nodes left to %s hold %s even when empty", name, new(list[name]), fits[0].Who, rule.Counted(room, "such pod")),
			})
		}
	}
	return limits
}
