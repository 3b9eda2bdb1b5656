package workload

import (
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/generators"
)

// BetaClassAnnotation names a claim's class, and beats the field.
const BetaClassAnnotation = "volume.beta.kubernetes.io/storage-class"

// A Claim is a PersistentVolumeClaim, or a template that makes one named
// Name-POD for each pod.
type Claim struct {
	Object *manifest.Object
	Name   string
	// Title names it in a message, if its name does not.
	Title string
	// Class is the name of its class. If that is empty it takes the cluster's
	// Default, or else has no class.
	Class   string
	Default bool
	// Static means that it takes a volume that exists already, so none is made.
	Static bool
	// Ephemeral means that it goes with its pod.
	Ephemeral bool
	// Spec is that of the claim, or nil if the kind only names a class.
	Spec *manifest.Node
	// At is where the class is named, or would be.
	At manifest.Path
	// WriteAt is where another class can be named for these pods alone, if anywhere.
	WriteAt manifest.Path
}

// ClaimAt reads the claim or claim template at a path, which is nil for a
// PersistentVolumeClaim itself.
func ClaimAt(o *manifest.Object, at manifest.Path) Claim {
	claim := claimSpecAt(o, o.Get(at.Key("metadata", "name")).Text(), at.Key("spec"))
	if annotation := at.Key("metadata", "annotations", BetaClassAnnotation); o.Has(annotation) {
		claim.readClass(annotation)
	}
	return claim
}

func claimSpecAt(o *manifest.Object, name string, at manifest.Path) Claim {
	claim := ClassAt(o, name, at.Key("storageClassName"))
	claim.Spec = o.Get(at)
	claim.Static = !claim.Spec.Get("volumeName").IsEmpty() || claim.Spec.Get("selector").IsSet()
	return claim
}

// ClassAt returns the claim that an operator makes with the class named at a path.
func ClassAt(o *manifest.Object, name string, at manifest.Path) Claim {
	claim := Claim{Object: o, Name: name}
	claim.readClass(at)
	return claim
}

func (c *Claim) readClass(at manifest.Path) {
	c.Class, c.Default, c.At, c.WriteAt = c.Object.Get(at).Text(), !c.Object.Has(at), at, at
}

// A Mount is a PersistentVolumeClaim that pods mount by name.
type Mount struct {
	Name string
	At   manifest.Path // of the name
	// Affinity is what the volume will ask of a node, where an operator makes it.
	// AffinityNote tells a user so.
	Affinity     []NodeAffinity
	AffinityNote string
}

// An Adoption tells the existing claims of some pods from all others.
type Adoption struct {
	// Who names the pods on such a claim, as in "workspaces".
	Who string
	// Namespace is empty if the claims may be in any.
	Namespace string
	// Match also says whether a claim is retired: new pods no longer use it.
	Match func(namespace, name string) (ok, retired bool)
}

func (p *PodSet) readVolumes(at manifest.Path) {
	for i, v := range p.Object.Get(at).Items() {
		if name := v.Get("persistentVolumeClaim", "claimName").Text(); name != "" {
			p.Mounts = append(p.Mounts, Mount{Name: name, At: at.Index(i).Key("persistentVolumeClaim", "claimName")})
		}
		p.readHostData(at.Index(i))
		for e := range v.Members {
			if e.Key == "csi" {
				p.Drivers = append(p.Drivers, TextAt(p.Object, at.Index(i).Key(e.Key, "driver")))
			} else if name := generators.InTreeProvisioner(e.Key); name != "" {
				p.Drivers = append(p.Drivers, Field[string]{Value: name, Object: p.Object, At: at.Index(i).Key(e.Key)})
			}
		}
		if v.Get("ephemeral", "volumeClaimTemplate").IsMap() {
			claim := ClaimAt(p.Object, at.Index(i).Key("ephemeral", "volumeClaimTemplate"))
			claim.Name, claim.Ephemeral = v.Get("name").Text(), true
			p.Templates = append(p.Templates, claim)
		}
	}
}

func (p *PodSet) readClaimTemplates(list manifest.Path) {
	for i, template := range p.Object.Get(list).Items() {
		if template.IsMap() {
			p.Templates = append(p.Templates, ClaimAt(p.Object, list.Index(i)))
		}
	}
}
