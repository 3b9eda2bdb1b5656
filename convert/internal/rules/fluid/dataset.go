// Package fluid knows the fields of Fluid's Datasets and runtimes.
package fluid

import (
	"cmp"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

const group = "data.fluid.io"

// A runtime belongs to the Dataset of the same name and namespace.
var (
	Dataset  = manifest.Kind{Group: group, Name: "Dataset"}
	Runtimes = []manifest.Kind{
		{Group: group, Name: "AlluxioRuntime"},
		{Group: group, Name: "CacheRuntime"},
		{Group: group, Name: "EFCRuntime"},
		{Group: group, Name: "GooseFSRuntime"},
		{Group: group, Name: "JindoRuntime"},
		{Group: group, Name: "JuiceFSRuntime"},
		{Group: group, Name: "ThinRuntime"},
		{Group: group, Name: "VineyardRuntime"},
	}
)

var (
	// Terms and Tolerations are a Dataset's. They place its cache workers only.
	Terms       = manifest.ParsePath("spec.nodeAffinity.required.nodeSelectorTerms")
	Tolerations = manifest.ParsePath("spec.tolerations")
	// WorkerSelector is a runtime's, and narrows the Dataset's terms.
	WorkerSelector = manifest.ParsePath("spec.worker.nodeSelector")
	// FuseSelector is a runtime's. It becomes the node affinity of the volume,
	// so it confines every pod that mounts the claim.
	FuseSelector = manifest.ParsePath("spec.fuse.nodeSelector")
)

// A Source is what stands behind a claim that Fluid makes.
type Source struct {
	// Claimed is the Dataset that makes the claim, or nil if the input has none.
	Claimed *manifest.Object
	// Dataset holds the cache: it is Claimed, or the Dataset that Claimed refers
	// to. It is nil if that one is not in the input.
	Dataset *manifest.Object
	// Runtime is Dataset's, or nil.
	Runtime *manifest.Object
	// Doubts are the Datasets in question where it is unclear which is meant.
	Doubts []*manifest.Object
}

// Behind returns the source of a claim that from mounts in its own namespace.
func Behind(x *rule.Index, from *manifest.Object, claim string) (s Source) {
	if len(x.All(Dataset)) == 0 {
		return s
	}
	if pvc, _ := x.Find(from, rule.PersistentVolumeClaim, from.Namespace, claim); pvc != nil {
		claim = cmp.Or(pvc.Label("fluid.io/managed-by"), pvc.Label("fluid.io/wrapped-by"), claim)
	}
	if s.Claimed, s.Doubts = x.Find(from, Dataset, from.Namespace, claim); s.Claimed == nil {
		return s
	}
	s.Dataset = s.Claimed
	if namespace, name, ok := reference(s.Claimed); ok {
		s.Dataset, s.Doubts = x.Find(s.Claimed, Dataset, namespace, name)
	}
	if s.Dataset != nil {
		s.Runtime = RuntimeOf(x, s.Dataset)
	}
	return s
}

// RuntimeOf returns the runtime of a Dataset, or nil.
func RuntimeOf(x *rule.Index, dataset *manifest.Object) *manifest.Object {
	for _, kind := range Runtimes {
		if runtime, _ := x.Find(dataset, kind, dataset.Namespace, dataset.Name); runtime != nil {
			return runtime
		}
	}
	return nil
}

// IsReference reports whether a Dataset only refers to another. It then has no
// workers, and its own affinity is not read.
func IsReference(dataset *manifest.Object) bool {
	_, _, ok := reference(dataset)
	return ok
}

func reference(dataset *manifest.Object) (namespace, name string, ok bool) {
	for _, mount := range dataset.Root.Get("spec", "mounts").Items() {
		rest, found := strings.CutPrefix(mount.Get("mountPoint").Text(), "dataset://")
		if steps := strings.Split(rest, "/"); found && len(steps) >= 2 {
			return steps[0], steps[1], true
		}
	}
	return "", "", false
}
