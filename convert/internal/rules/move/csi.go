package move

import (
	"strings"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/generators"
)

// CSITwins returns the twin of each in-tree class of a file, and a finding for
// each that has none. If there is no twin at all, the findings are errors.
func CSITwins(x *rule.Index, file *manifest.File) (twins []manifest.Map, findings []rule.Finding) {
	s := cluster.New(x)
	for _, o := range x.All(rule.StorageClass) {
		class := s.Class(o)
		if !isInTree(class) {
			continue
		}
		twin, err := generators.CSIClass(class.Typed)
		if class.Invalid != nil {
			err = class.Invalid
		}
		if err == nil {
			twins = append(twins, inUsualOrder(twin))
			continue
		}
		findings = append(findings, rule.Finding{
			Object: o, At: manifest.Path{"provisioner"}, Message: "this class has no CSI twin: " + err.Error(), Advice: "write the new class by hand",
		})
	}
	if twins == nil && findings == nil && len(file.Errors) == 0 {
		findings = []rule.Finding{{
			File: file, Line: 1, Message: "the file has no StorageClass with an in-tree provisioner",
			Advice: "give a plain manifest, not a template; `kubectl get storageclass NAME -o yaml` exports one",
		}}
	}
	for i := range findings {
		findings[i].Rule, findings[i].Severity = classID, rule.Warning
		if twins == nil {
			findings[i].Severity = rule.Error
		}
	}
	return twins, findings
}

func isInTree(class *cluster.Class) bool {
	return strings.HasPrefix(class.Root.Get("provisioner").Text(), "kubernetes.io/") && !class.Driver.Static
}

// inUsualOrder puts apiVersion before kind, which the Go type does not.
func inUsualOrder(class *storagev1.StorageClass) manifest.Map {
	fields := manifest.Map{{Key: "apiVersion", Value: class.APIVersion}}
	for _, e := range manifest.NewNode(class).Entries() {
		if e.Key != "apiVersion" {
			fields = append(fields, manifest.Pair{Key: e.Key, Value: e.Value})
		}
	}
	return fields
}
