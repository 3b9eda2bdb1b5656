package placement

import (
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
)

// checkOtherNamespaces is for pods whose manifest has no namespace, as "helm template -n" prints
// it. If an export has their claims only in other namespaces, they are held against those.
func (c checker) checkOtherNamespaces(f *schedule.Fit) {
	if f.Object.Namespace != "" {
		return
	}
	var claims []string
	for _, m := range f.Mounts {
		claims = append(claims, m.Name)
	}
	for _, template := range f.Templates {
		for _, pod := range f.Pods {
			claims = append(claims, template.Name+"-"+pod)
		}
	}
	var namespaces []string
	for _, name := range claims {
		namespaces = append(namespaces, c.exportedIn()[name]...)
		if own, _ := c.Find(f.Object, rule.PersistentVolumeClaim, "", name); own != nil && own.File.Role == manifest.Context {
			return
		}
	}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		there := *f.PodSet
		there.Object = new(*f.Object)
		there.Namespace, there.Object.Namespace = namespace, namespace
		for _, fit := range c.Fits(&there) {
			if fit.Unschedulable {
				d := fit.Diagnose()
				c.warn(f.Object, f.At, fmt.Sprintf("it has no namespace; in %s, where the export has its claims, no node can take %s: %s", namespace, fit.Subject(), d.Message),
					uncertain(d.Advice, "the manifest does not say where it is applied"))
				return
			}
		}
	}
}

// findExportedClaims returns the namespaces of the exports' claims, by the name of the claim.
func (s *clusterState) findExportedClaims() map[string][]string {
	namespaces := map[string][]string{}
	for _, pvc := range s.All(rule.PersistentVolumeClaim) {
		if pvc.File.Role == manifest.Context && pvc.Namespace != "" {
			namespaces[pvc.Name] = append(namespaces[pvc.Name], pvc.Namespace)
		}
	}
	return namespaces
}
