package workload

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A Reader finds the pods that objects of some kinds make.
type Reader struct {
	Kinds []manifest.Kind
	Read  func(*rule.Index, *manifest.Object) []*PodSet
	// Owner, if set, returns another object that makes the same pods, or nil.
	Owner func(*rule.Index, *manifest.Object) *manifest.Object
	// Amend, if set, adds what the reader's system does to the pods of any kind.
	Amend func(*rule.Index, *PodSet)
}

// Readers are all the ways to find pods.
type Readers []Reader

// Kinds returns the kinds that make pods.
func (all Readers) Kinds() (kinds []manifest.Kind) {
	for _, r := range all {
		kinds = append(kinds, r.Kinds...)
	}
	return kinds
}

func (all Readers) of(kind manifest.Kind) (Reader, bool) {
	for _, r := range all {
		if slices.Contains(r.Kinds, kind) {
			return r, true
		}
	}
	return Reader{}, false
}

// Reads reports whether a kind is among Kinds.
func (all Readers) Reads(kind manifest.Kind) bool {
	_, ok := all.of(kind)
	return ok
}

// Read returns the sets of pods that o makes, in its own order.
func (all Readers) Read(x *rule.Index, o *manifest.Object) []*PodSet {
	reader, ok := all.of(o.Kind)
	if !ok || o.File.Patch {
		return nil
	}
	sets := reader.Read(x, o)
	for _, r := range all {
		if r.Amend != nil {
			for _, p := range sets {
				r.Amend(x, p)
			}
		}
	}
	if o.MayBePartial() {
		for _, p := range sets {
			p.allowForTheRest()
		}
	}
	return sets
}

// Owner returns the object of the input that makes the same pods as o and
// stands for it, such as its controller, or nil.
func (all Readers) Owner(x *rule.Index, o *manifest.Object) *manifest.Object {
	if reader, _ := all.of(o.Kind); reader.Owner != nil {
		return reader.Owner(x, o)
	}
	written, name, owned := Controller(o)
	if !owned {
		return nil
	}
	for _, kind := range all.Kinds() {
		// M3DB's operator writes its kind in lower case.
		if kind.Group == written.Group && strings.EqualFold(kind.Name, written.Name) {
			owner, _ := x.Find(o, kind, o.Namespace, name)
			// An export often lacks the ReplicaSets, which are named after their Deployment.
			if deployment, ok := strings.CutSuffix(name, "-"+o.Label("pod-template-hash")); owner == nil && kind == ReplicaSet && ok {
				owner, _ = x.Find(o, Deployment, o.Namespace, deployment)
			}
			return owner
		}
	}
	return nil
}

// Controller returns the kind and name of the object that makes o, if there is one.
func Controller(o *manifest.Object) (kind manifest.Kind, name string, owned bool) {
	for _, ref := range o.Root.Get("metadata", "ownerReferences").Items() {
		if controls, _ := ref.Get("controller").Bool(); controls {
			kind.Name = ref.Get("kind").Text()
			if group, _, ok := strings.Cut(ref.Get("apiVersion").Text(), "/"); ok {
				kind.Group = group
			}
			return kind, ref.Get("name").Text(), true
		}
	}
	return kind, "", false
}
