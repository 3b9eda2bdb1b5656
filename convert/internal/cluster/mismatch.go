package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// Mismatch says why a claim does not bind to the volume that its volumeName names, as
// in "is smaller", and where the claim differs. It is empty if it may.
func (s *Snapshot) Mismatch(b Binding) (why string, at manifest.Path) {
	if b.Volume == nil || b.PVC == nil || b.Claim.Spec.Get("volumeName").IsEmpty() {
		return "", nil
	}
	isBound := func(pvc *manifest.Object) bool {
		return pvc.Name == b.PVC.Name && pvc.Root.Get("status", "phase").Text() == string(corev1.ClaimBound)
	}
	if why, at = b.mismatch(); why == "" || slices.ContainsFunc(s.All(rule.PersistentVolumeClaim), isBound) {
		return "", nil
	}
	return why, at
}

func (b Binding) mismatch() (why string, at manifest.Path) {
	claim, v, spec := b.Claim, b.Volume, manifest.Path{"spec"}
	offer := v.Root.Get("spec")
	if ref := offer.Get("claimRef"); ref.IsSet() { // the binder then compares nothing else
		name, namespace := ref.Get("name").Text(), ref.Get("namespace").Text()
		isOther := name != b.PVC.Name || namespace != cmp.Or(b.PVC.Namespace, namespace)
		if !isOther || name == "" || namespace == "" || workload.IsPlaceholder(name+namespace+b.PVC.Name+b.PVC.Namespace) {
			return "", nil
		}
		return "is reserved for the claim " + namespace + "/" + name, spec.Key("volumeName")
	}
	class, knowsClass := claim.Class, !claim.Default
	if claim.Default && b.Class != nil {
		class, knowsClass = b.Class.Name, true
	}
	size, err := resource.ParseQuantity(requestedSize(claim))
	modes := slices.DeleteFunc(claim.Spec.Get("accessModes").Texts(), func(mode string) bool {
		return workload.IsPlaceholder(mode) || slices.Contains(offer.Get("accessModes").Texts(), mode)
	})
	switch {
	case knowsClass && class != v.Class && !workload.IsPlaceholder(class+v.Class):
		return fmt.Sprintf("has the class %s, and the claim gets %s", strconv.Quote(v.Class), strconv.Quote(class)), claim.At
	case err == nil && v.Size.Sign() > 0 && size.Cmp(v.Size) > 0:
		return "has only " + offer.Get("capacity", "storage").Text(), spec.Key("resources")
	case len(modes) > 0 && offer.Get("accessModes").IsList():
		return "lacks the access mode " + rule.List(modes), spec.Key("accessModes")
	case volumeMode(offer) != volumeMode(claim.Spec):
		return "has the volumeMode " + volumeMode(offer), spec.Key("volumeMode")
	}
	return "", nil
}

// WantsFreeVolume reports whether no volume is made for an unbound claim, as it has a selector
// or no class, and an export of the cluster's storage has none that fits.
func (s *Snapshot) WantsFreeVolume(b Binding) bool {
	claim := b.Claim
	_, err := resource.ParseQuantity(requestedSize(claim))
	if b.Bound || b.Unserved || err != nil || !claim.Spec.Get("volumeName").IsEmpty() || s.ExportedClasses(claim.Object) == nil {
		return false
	}
	hasNoClass := claim.Class == "" && !claim.Default && claim.Spec.Get("storageClassName").IsString()
	// Other provisioners may make something of a selector.
	refusesSelector := claim.Spec.Get("selector").IsSet() && b.Class != nil && b.Class.Driver.BlockOnly
	return b.Free == nil && (hasNoClass || refusesSelector)
}
