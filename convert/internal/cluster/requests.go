package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
)

// LimitRange is the kind that gives a namespace its default requests.
var LimitRange = manifest.Kind{Name: "LimitRange"}

// defaultRequests fills in the requests that are not written: from the limit, as
// the API server does, and then from the namespace's LimitRange.
func defaultRequests(s *Snapshot, p *workload.PodSet) {
	var ofRange corev1.ResourceList
	// An operator may set requests of its own first.
	if s.Has(LimitRange) && slices.Contains(workload.Kinds, p.Object.Kind) {
		ofRange = s.rangeRequests(p)
	}
	spec := &p.Resources.Value
	spec.Containers, spec.InitContainers = withRequests(spec.Containers, ofRange), withRequests(spec.InitContainers, ofRange)
	if spec.Resources == nil {
		return
	}
	// A pod-level limit stands in for the request only if no container has one.
	limits := maps.Clone(spec.Resources.Limits)
	for _, c := range slices.Concat(p.Resources.Value.Containers, p.Resources.Value.InitContainers) {
		for name := range c.Resources.Requests {
			delete(limits, name)
		}
	}
	spec.Resources = &corev1.ResourceRequirements{Requests: overlaid(limits, spec.Resources.Requests)}
}

func withRequests(containers []corev1.Container, ofRange corev1.ResourceList) []corev1.Container {
	containers = slices.Clone(containers)
	for i, c := range containers {
		containers[i].Resources.Requests = overlaid(ofRange, c.Resources.Limits, c.Resources.Requests)
	}
	return containers
}

// overlaid joins lists, of which the later win.
func overlaid(lists ...corev1.ResourceList) (all corev1.ResourceList) {
	for _, list := range lists {
		if all == nil {
			all = maps.Clone(list)
		} else {
			maps.Copy(all, list)
		}
	}
	return all
}

type namespaceKey struct {
	file      *manifest.File
	namespace string
}

// rangeRequests returns the default requests of a container. The first of several
// ranges wins, in no set order, so the smallest default counts.
func (s *Snapshot) rangeRequests(p *workload.PodSet) corev1.ResourceList {
	return s.limits.Get(namespaceKey{p.Object.File, p.Namespace}, func() corev1.ResourceList {
		requests := corev1.ResourceList{}
		for _, o := range s.Near(p.Object, LimitRange) {
			if o.Namespace != p.Namespace {
				continue
			}
			for _, item := range o.Root.Get("spec", "limits").Items() {
				if item.Get("type").Text() != string(corev1.LimitTypeContainer) {
					continue
				}
				read := func(field string) corev1.ResourceList { return workload.Quantities(item.Get(field)) }
				for name, q := range overlaid(read("min"), read("max"), read("default"), read("defaultRequest")) {
					if other, seen := requests[name]; !seen || q.Cmp(other) < 0 {
						requests[name] = q
					}
				}
			}
		}
		return requests
	})
}
