package storage

import (
	"cmp"
	"slices"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

const betaClassAnnotation = "volume.beta.kubernetes.io/storage-class"

// A Claim is a PersistentVolumeClaim, or a template that makes one named
// Name-POD for each pod.
type Claim struct {
	Object *manifest.Object
	Name   string
	// Class is the name of its class. If that is empty it takes the cluster's
	// Default, or else has no class.
	Class   string
	Default bool
	// Static means that it takes a volume that exists already, so none is made.
	Static bool
	// At is where the class is named, or would be.
	At manifest.Path
	// WriteAt is where another class can be named for this group alone, if anywhere.
	WriteAt manifest.Path
}

// ClaimAt reads the claim or claim template at a path, which is nil for a
// PersistentVolumeClaim itself.
func ClaimAt(o *manifest.Object, at manifest.Path) Claim {
	field := at.Key("spec", "storageClassName")
	if annotation := at.Key("metadata", "annotations", betaClassAnnotation); o.Has(annotation) {
		field = annotation // it beats the field
	}
	claim := classField(o, o.Get(at.Key("metadata", "name")).Text(), field)
	claim.Static = !o.Get(at.Key("spec", "volumeName")).IsEmpty() || o.Has(at.Key("spec", "selector"))
	return claim
}

func classField(o *manifest.Object, name string, at manifest.Path) Claim {
	return Claim{Object: o, Name: name, Class: o.Get(at).Text(), Default: !o.Has(at), At: at, WriteAt: at}
}

// Classes finds the class of a claim. It is safe for concurrent use.
type Classes struct {
	index    *rule.Index
	defaults []string // the names of the classes that are a default somewhere
}

// NewClasses looks at every class, so make one for a whole pass.
func NewClasses(index *rule.Index) *Classes {
	c := &Classes{index: index}
	for _, class := range index.All(rule.StorageClass) {
		if IsDefault(class) {
			c.defaults = append(c.defaults, class.Name)
		}
	}
	slices.Sort(c.defaults)
	c.defaults = slices.Compact(c.defaults)
	return c
}

// Of returns the class that makes the claim's volume. Its results are those of Index.Find.
func (c *Classes) Of(claim Claim) (class *manifest.Object, doubts []*manifest.Object) {
	if claim.Class != "" {
		return c.index.Find(claim.Object, rule.StorageClass, "", claim.Class)
	}
	if !claim.Default {
		return nil, nil
	}
	var found []*manifest.Object
	for _, name := range c.defaults {
		class, rivals := c.index.Find(claim.Object, rule.StorageClass, "", name)
		if class != nil && IsDefault(class) {
			found = append(found, class)
		}
		doubts = append(doubts, rivals...)
	}
	if found == nil {
		return nil, slices.DeleteFunc(doubts, func(o *manifest.Object) bool { return !IsDefault(o) })
	}
	// Of several defaults the newest wins, then the first by name.
	created := func(o *manifest.Object) string { return o.Root.Get("metadata", "creationTimestamp").Text() }
	if len(found) > 1 && slices.ContainsFunc(found, func(o *manifest.Object) bool { return created(o) == "" }) {
		return nil, found
	}
	return slices.MaxFunc(found, func(a, b *manifest.Object) int { return cmp.Compare(created(a), created(b)) }), nil
}

// IsDefault reports whether a StorageClass is marked as the cluster's default.
func IsDefault(class *manifest.Object) bool {
	return class.Annotation("storageclass.kubernetes.io/is-default-class") == "true" ||
		class.Annotation("storageclass.beta.kubernetes.io/is-default-class") == "true"
}

// IsImmediate reports whether a StorageClass makes its volumes before their pods are scheduled.
func IsImmediate(class *manifest.Object) bool {
	mode := class.Root.Get("volumeBindingMode").Text()
	return mode == "" || mode == string(storagev1.VolumeBindingImmediate)
}

// Decode returns a StorageClass as the API server would read it.
func Decode(class *manifest.Object) (*storagev1.StorageClass, error) {
	typed := &storagev1.StorageClass{}
	return typed, class.Root.Decode(typed)
}
