package placement

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// checkPVC checks a PersistentVolumeClaim, whoever mounts it.
func (c checker) checkPVC(pvc *manifest.Object) {
	if b := c.Bind(pvc, cluster.ClaimName{Namespace: workload.NamespaceOf(pvc), Name: pvc.Name}); b.PVC == pvc {
		c.checkClaim(b, "it", pvc, b.Claim.At)
	}
}

// checkClaim reports, at a place in o, a claim that will get no volume.
func (c checker) checkClaim(b cluster.Binding, title string, o *manifest.Object, at manifest.Path) {
	claim := b.Claim
	switch mismatch, differs := c.Mismatch(b); {
	case mismatch != "":
		if o == b.PVC {
			at = differs
		}
		c.warn(o, at, fmt.Sprintf("%s names %s, which %s, so it does not bind", title, b.Volume, mismatch),
			"make the two agree; of a claim that exists, only the size can change")
	case c.WantsFreeVolume(b) && claim.Static:
		c.warn(o, at, title+" has a selector, so no volume is made for it, and no free volume in the input fits",
			"remove the selector, or add a PersistentVolume that it matches")
	case c.WantsFreeVolume(b):
		c.warn(o, at, title+` has the class "", which turns the default class off, and no free volume in the input fits, so it gets none`,
			"leave storageClassName out, or name one of "+rule.List(c.ExportedClasses(claim.Object)))
	case b.Provisioned && b.Class.Immediate && b.Class.Driver.NeedsNode && claim.Object.Annotation("volume.kubernetes.io/selected-node") == "":
		c.warn(o, at, fmt.Sprintf("%s binds volumes at once (Immediate), but %s needs the node that the scheduler picks, so %s gets no volume", b.Class, b.Class.Typed.Provisioner, title),
			waitAdvice(b.Class))
	case b.Provisioned && b.Class.Driver.BlockOnly && b.Allows(corev1.ReadWriteMany) && isFilesystem(claim):
		f := rule.Finding{
			Severity: rule.Error, Object: o, At: at,
			Message: fmt.Sprintf("%s is ReadWriteMany, but %s (%s) makes disks, whose file system only one node can mount, so it gets no volume", title, b.Class, b.Class.Typed.Provisioner),
			Advice:  "use ReadWriteOnce, or a class for a file server",
		}
		// An old in-tree plugin may ignore the mode, and the cluster may have a volume that fits or another default.
		if b.Class.Driver.CSIDriver != "" || claim.Default && b.Class.File.Role != manifest.Context {
			f.Severity = rule.Warning
		}
		c.pass.Report(f)
	case !b.Classless:
	case claim.Default:
		c.warn(o, at, fmt.Sprintf("%s names no class, and none of the cluster's is the default, so it gets no volume", title),
			"name one of "+rule.List(c.ExportedClasses(claim.Object))+", or mark one as the default")
	default:
		c.warn(o, at, fmt.Sprintf("the cluster has no StorageClass %s, so %s gets no volume", claim.Class, title), nameAnother(claim.Class, c.ExportedClasses(claim.Object)))
	}
}

func isFilesystem(claim workload.Claim) bool {
	mode := claim.Spec.Get("volumeMode").Text()
	return mode == "" || mode == string(corev1.PersistentVolumeFilesystem)
}
