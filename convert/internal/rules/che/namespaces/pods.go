package namespaces

import (
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/workload"
)

// Pods reads the workspaces that a Namespace's annotations place.
var Pods = workload.Reader{Kinds: []manifest.Kind{rule.Namespace}, Read: readPods}

func readPods(x *rule.Index, ns *manifest.Object) []*workload.PodSet {
	p := che.Annotated(ns)
	if p == nil || che.IsUserNamespace(ns) && len(x.Near(ns, che.CheCluster)) > 0 { // che-operator overwrites both
		return nil
	}
	return []*workload.PodSet{p}
}
