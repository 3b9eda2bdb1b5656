package move

import (
	"fmt"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// betaRemovedIn has the release that stopped serving each kind as v1beta1. Its fields are the same in v1.
var betaRemovedIn = map[string]string{
	"StorageClass": "1.22", "CSIDriver": "1.22", "CSINode": "1.22", "VolumeAttachment": "1.22", "CSIStorageCapacity": "1.27",
}

// pluginRemovedIn has the in-tree provisioners that no CSI driver stands in for.
var pluginRemovedIn = map[string]string{
	"kubernetes.io/scaleio": "1.22", "kubernetes.io/flocker": "1.25", "kubernetes.io/quobyte": "1.25", "kubernetes.io/storageos": "1.25",
	"kubernetes.io/glusterfs": "1.26", "kubernetes.io/cephfs": "1.31", "kubernetes.io/rbd": "1.31",
}

func checkStorage(o *manifest.Object) (findings []rule.Finding) {
	if release := betaRemovedIn[o.Kind.Name]; release != "" && o.APIVersion == storagev1.GroupName+"/v1beta1" {
		at, now := manifest.Path{"apiVersion"}, storagev1.SchemeGroupVersion.String()
		findings = append(findings, rule.Finding{
			Severity: rule.Warning, At: at, Message: fmt.Sprintf("%s is not served since Kubernetes %s", o.APIVersion, release),
			Advice: "use " + now + ", which has the same fields", Fix: []manifest.Edit{manifest.Set(o, at, now)},
		})
	}
	if o.Kind == rule.StorageClass {
		findings = append(findings, checkProvisioner(o)...)
	}
	for _, at := range workload.AnnotationsNamed(o, workload.BetaClassAnnotation) {
		findings = append(findings, checkClassAnnotation(o, at))
	}
	return findings
}

func checkProvisioner(o *manifest.Object) []rule.Finding {
	f := rule.Finding{At: manifest.Path{"provisioner"}}
	name := o.Get(f.At).Text()
	switch driver := generators.LookupProvisioner(name).CSIDriver; {
	case pluginRemovedIn[name] != "":
		f.Severity, f.Message = rule.Warning, fmt.Sprintf("the provisioner %s was removed in Kubernetes %s, and its volumes no longer mount", name, pluginRemovedIn[name])
		f.Advice = "make a class for a CSI driver, copy the data, and point claim templates at it with --replace-class"
	case driver != "":
		f.Message = fmt.Sprintf("the in-tree provisioner %s is deprecated, and works only where %s is installed", name, driver)
		f.Advice = "`berth generate storage-classes --csi` prints a class for that driver, and --replace-class moves to it"
	default:
		return nil
	}
	return []rule.Finding{f}
}

func checkClassAnnotation(o *manifest.Object, at manifest.Path) rule.Finding {
	f := rule.Finding{At: at, Message: "the annotation " + workload.BetaClassAnnotation + " is deprecated, though it still works", Advice: "use spec.storageClassName"}
	metadata := at.Parent().Parent()
	field := metadata.Parent().Key("spec", "storageClassName")
	switch {
	case o.Has(field) && o.Get(field).Text() != o.Get(at).Text():
		f.Severity, f.Message = rule.Warning, fmt.Sprintf("the deprecated annotation %s beats storageClassName, so the class is %q", workload.BetaClassAnnotation, o.Get(at).Text())
		f.Advice = "keep only the field, with the class that is meant"
	case !at.Under(annotations):
		f.Advice += byHand + "a running StatefulSet refuses any change to a claim template"
	case o.Kind != rule.PersistentVolumeClaim && o.Kind != rule.PersistentVolume || !o.Get(at).IsString():
	case o.Has(field):
		f.Fix = []manifest.Edit{manifest.Delete(o, at).Prune(metadata).CommentsTo(field)}
	case len(o.Get(annotations).Entries()) == 1: // what is said of the annotations is about this one
		f.Fix = []manifest.Edit{manifest.Move(o, at, field), manifest.Delete(o, annotations).CommentsTo(field)}
	default:
		f.Fix = []manifest.Edit{manifest.Move(o, at, field)}
	}
	return f
}
