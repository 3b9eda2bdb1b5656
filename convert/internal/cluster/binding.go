package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// A ClaimName identifies a PersistentVolumeClaim within a cluster.
type ClaimName struct{ Namespace, Name string }

func (n ClaimName) String() string { return n.Namespace + "/" + n.Name }

// A Binding is what the input tells of a claim's volume. What it lacks asks nothing of a node.
type Binding struct {
	// Claim is zero if the input lacks it. PVC is its object, unless it is a template.
	Claim workload.Claim
	PVC   *manifest.Object
	Class *Class

	// A Bound claim has its volume, although the input may not. An unbound one
	// takes one that is Free or, if Provisioned is set, gets a new one.
	Bound       bool
	Volume      *Volume
	Free        *FreeVolumes
	Provisioned bool
	// Unserved means that its class makes no volumes, and the input has none that fits.
	Unserved bool
	// Classless means that an export of the cluster's classes has none for it, and no volume fits.
	Classless bool

	// Selectors are what the volume asks of a node. Do not modify the slice.
	Selectors []*Selector
}

// Bind follows the claim that from means by a name.
func (s *Snapshot) Bind(from *manifest.Object, name ClaimName) Binding {
	pvc, doubts := s.Find(from, rule.PersistentVolumeClaim, name.Namespace, name.Name)
	b := Binding{PVC: pvc}
	if len(doubts) > 0 {
		return b
	}
	if pvc != nil {
		b.Claim = workload.ClaimAt(pvc, nil)
		b.Claim.WriteAt = nil // the API server never lets it change
		b.Class = s.validClassOf(b.Claim)
	}
	var pv *manifest.Object
	if volumeName := cmp.Or(b.Claim.Spec.Get("volumeName").Text(), s.boundInExport(name)); volumeName != "" && pvc != nil {
		b.Bound = true
		pv, _ = s.Find(from, rule.PersistentVolume, "", volumeName)
	} else {
		pv = s.reservedFor(from, name, pvc)
	}
	switch {
	case pv != nil:
		b.Bound, b.Volume = true, s.Volume(pv)
		b.Selectors = b.Volume.Selectors
	case b.Bound:
		b.followSelectedNode()
	case pvc != nil:
		s.offerVolumes(&b)
	}
	return b
}

// BindTemplate says where the volume of a claim that is still to be made comes from.
func (s *Snapshot) BindTemplate(claim workload.Claim) Binding {
	b := Binding{Claim: claim, Class: s.validClassOf(claim)}
	s.offerVolumes(&b)
	return b
}

func (s *Snapshot) validClassOf(claim workload.Claim) *Class {
	if class, _ := s.ClassOf(claim); class != nil && class.Invalid == nil {
		return class
	}
	return nil
}

// followSelectedNode finds a node-local volume that is not in the input, by the
// note that the scheduler left on its claim.
func (b *Binding) followSelectedNode() {
	const annotation = "volume.kubernetes.io/selected-node"
	if node := b.PVC.Annotation(annotation); node != "" && b.IsNodeLocal() {
		s := NewSelector(workload.NewAffinity("the volume of "+b.PVC.String(), b.PVC, manifest.Path{"metadata", "annotations", annotation}, workload.Named(node)))
		s.Text = "on node " + node
		b.Selectors = []*Selector{s}
	}
}

// offerVolumes decides where the volume of an unbound claim may come from.
func (s *Snapshot) offerVolumes(b *Binding) {
	claim, class := b.Claim, b.Class
	b.Classless = class == nil && s.lacksClass(claim)
	if class == nil && claim.Default {
		return // the cluster's default class is not known
	}
	if class != nil {
		claim.Class = class.Name
	}
	free := s.freeVolumes(claim)
	if class == nil && claim.Class != "" && !claim.Static && free != nil && !free.handMade {
		return // the class that the input lacks may make another volume anywhere
	}
	canProvision := class != nil && !class.Driver.Static && !claim.Static
	switch {
	case free == nil && canProvision:
		b.Provisioned, b.Selectors = true, class.Selectors
	case free == nil:
		_, err := resource.ParseQuantity(requestedSize(claim))
		b.Unserved = class != nil && class.Driver.Static && err == nil
	case !canProvision || class.Immediate && b.PVC != nil: // a free volume is taken before one is made
		b.Free, b.Selectors = free, free.selectors(class == nil || class.Immediate)
	case len(class.Selectors) == 1:
		made := class.Selectors[0]
		b.Selectors = []*Selector{{Title: made.Title + " or " + free.any.Title, Object: made.Object, At: made.At, Terms: slices.Concat(made.Terms, free.any.Terms)}}
	}
}

func (s *Snapshot) lacksClass(claim workload.Claim) bool {
	if claim.Static || claim.Class == "" && !claim.Default || workload.IsPlaceholder(claim.Class) || s.ExportedClasses(claim.Object) == nil {
		return false
	}
	class, doubts := s.ClassOf(claim)
	return class == nil && doubts == nil && s.freeVolumes(claim) == nil
}

// Modes returns the claim's access modes.
func (b Binding) Modes() (modes []corev1.PersistentVolumeAccessMode) {
	for _, mode := range b.Claim.Spec.Get("accessModes").Texts() {
		modes = append(modes, corev1.PersistentVolumeAccessMode(mode))
	}
	return modes
}

// Allows reports whether the claim has an access mode.
func (b Binding) Allows(mode corev1.PersistentVolumeAccessMode) bool {
	return slices.Contains(b.Modes(), mode)
}

// IsNodeLocal reports whether the volume is, or will be, tied to one node.
func (b Binding) IsNodeLocal() bool {
	switch {
	case b.Volume != nil:
		return b.Volume.Node != ""
	case b.Free != nil:
		return b.Free.nodeLocal
	}
	return b.Class != nil && generators.VolumeScope(b.Class.Typed, b.Modes()...) == generators.ScopeNode
}

// AttachesOnce reports whether the volume is a disk that moves between nodes
// but serves one at a time.
func (b Binding) AttachesOnce() bool {
	if !b.Allows(corev1.ReadWriteOnce) || b.Allows(corev1.ReadWriteMany) || b.Allows(corev1.ReadOnlyMany) || b.IsNodeLocal() {
		return false
	}
	switch {
	case b.Volume != nil:
		return b.Volume.Disk
	case b.Free != nil:
		return b.Free.Volumes[0].Disk
	}
	return b.Class == nil || generators.IsDisk(b.Class.Typed.Provisioner)
}

// CSIDriver returns the one that serves the volume, if that is known. For a
// volume that is still to be made it may be any provisioner.
func (b Binding) CSIDriver() string {
	switch {
	case b.Volume != nil && b.Volume.Root.Get("spec", "csi").IsSet():
		return b.Volume.Driver
	case b.Provisioned && b.Class.Driver.CSIDriver == "":
		return b.Class.Typed.Provisioner
	}
	return ""
}
