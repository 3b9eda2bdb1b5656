package cluster

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
)

var priorityClass = manifest.Kind{Group: "scheduling.k8s.io", Name: "PriorityClass"}

// PriorityClasses returns the names of those in the cluster of from, if the input has an export of them.
func (s *Snapshot) PriorityClasses(from *manifest.Object) (names []string) {
	isExport := func(o *manifest.Object) bool {
		return o.File.Role == manifest.Context && (IsExported(o) || !o.File.Listed)
	}
	if !slices.ContainsFunc(s.All(priorityClass), isExport) {
		return nil
	}
	for _, class := range s.deployed(from, priorityClass) {
		names = append(names, class.Name)
	}
	names = append(names, "system-cluster-critical", "system-node-critical")
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
