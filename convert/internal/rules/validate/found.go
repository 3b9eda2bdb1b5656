package validate

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A CRD that merely lies in a folder may be stale, or of another release than
// the objects beside it. So it checks in full only the kinds that berth has a
// schema for, and of the others only the placement.

// isAskedFor reports whether the user named the CRD's file or gave it with --with.
func isAskedFor(crd *manifest.Object) bool {
	return crd.File.Role == manifest.Context || crd.File.Role == manifest.Subject && !crd.File.Found
}

// crdsByKind returns the CRDs that define each kind.
func crdsByKind(crds []*manifest.Object) map[manifest.Kind][]*manifest.Object {
	byKind := map[manifest.Kind][]*manifest.Object{}
	for _, crd := range crds {
		if kind := definedKind(crd); kind.Name != "" {
			byKind[kind] = append(byKind[kind], crd)
		}
	}
	return byKind
}

func definedKind(crd *manifest.Object) manifest.Kind {
	spec := crd.Root.Get("spec")
	return manifest.Kind{Group: spec.Get("group").Text(), Name: spec.Get("names", "kind").Text()}
}

// chooseCRD picks the object's CRD among those of its kind.
func (c *checker) chooseCRD(crds []*manifest.Object) {
	if len(crds) == 0 {
		return
	}
	c.crd, _ = c.Find(c.object, rule.CRD, "", crds[0].Name)
	if c.crd != nil && isAskedFor(c.crd) || builtIn(c.typ) != nil {
		return
	}
	asked := slices.DeleteFunc(slices.Clone(crds), func(crd *manifest.Object) bool { return !isAskedFor(crd) })
	if len(asked) == 1 {
		c.crd = asked[0]
	}
	c.placementOnly = len(asked) != 1
}

// placementFields are the names that say where a pod or a volume goes.
var placementFields = []string{
	"nodeSelector", "nodeName", "affinity", "nodeAffinity", "podAffinity", "podAntiAffinity", "tolerations",
	"topologySpreadConstraints", "runtimeClassName", "storageClassName", "storageClass", "accessModes",
}

// inScope reports whether a fault at this path is berth's to report.
func (c *checker) inScope(at manifest.Path) bool {
	return !c.placementOnly || slices.ContainsFunc(at, isPlacementField) || c.written(at)
}

func isPlacementField(name string) bool { return slices.Contains(placementFields, name) }

func holdsPlacement(n *manifest.Node) bool {
	return slices.ContainsFunc(n.Items(), holdsPlacement) ||
		slices.ContainsFunc(n.Entries(), func(e manifest.Entry) bool { return isPlacementField(e.Key) || holdsPlacement(e.Value) })
}

// typos remembers which keys are placement fields, or near misses of one.
type typos struct{ byKey rule.Memo[string, bool] }

func (s *typos) has(key string) bool {
	return s.byKey.Get(key, func() bool { return isPlacementField(key) || rule.Nearest(key, placementFields) != "" })
}

// areIn is holdsPlacement for misspelt fields too.
func (s *typos) areIn(n *manifest.Node) bool {
	for e := range n.Members {
		if s.has(e.Key) || s.areIn(e.Value) {
			return true
		}
	}
	return slices.ContainsFunc(n.Items(), s.areIn)
}
