package devworkspace

import (
	"strings"

	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/workload"
)

// A home is what the annotations of a workspace's namespace do to its pod. Its
// Object is the Namespace, the CheCluster that overwrites them, or nil if there are none.
type home struct {
	workload.PodSet
	// doubt says why the annotations may be others.
	doubt string
}

func (h home) hasTolerations() bool { return len(h.Tolerations.Value) > 0 || h.Tolerations.Unknown }

func (w workspace) findHome() (h home) {
	ns, _ := w.index.Find(w.Object, rule.Namespace, "", w.Namespace)
	isManaged := w.cluster.Object != nil && (ns != nil && che.IsUserNamespace(ns) || ns == nil && w.seemsToBeChes())
	switch {
	case ns == nil:
		h.doubt = "the input lacks the workspace's Namespace, whose annotations replace its selector and tolerations"
	case !isManaged && che.IsUserNamespace(ns):
		h.doubt = "che-operator overwrites the annotations of " + ns.String() + ", and the input has no one CheCluster for it"
	}
	if isManaged {
		h.Object = w.cluster.Object
		w.cluster.Place(&h.PodSet)
	} else if ns != nil {
		if annotated := che.Annotated(ns); annotated != nil {
			h.PodSet = *annotated
		}
	}
	for i, a := range h.NodeAffinity {
		h.NodeAffinity[i].Title = a.Title + " of " + a.Object.String()
	}
	return h
}

// seemsToBeChes goes by what the dashboard writes, and by the name of the namespace.
func (w workspace) seemsToBeChes() bool {
	if che.UsesConfigOf(w.Object, w.cluster) || w.Root.Get("spec", "routingClass").Text() == "che" {
		return true
	}
	template := w.cluster.Get(w.cluster.Layout.NamespaceTemplate).Text()
	if !che.NamesUser(template) {
		return strings.HasSuffix(w.Namespace, "-che") || strings.HasSuffix(w.Namespace, "-devspaces")
	}
	prefix, _, _ := strings.Cut(template, "<")
	return strings.HasPrefix(w.Namespace, prefix) && strings.HasSuffix(w.Namespace, template[strings.LastIndexByte(template, '>')+1:])
}
