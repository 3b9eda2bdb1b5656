package che

import (
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// DevWorkspace is the Kind of one workspace.
var DevWorkspace = manifest.Kind{Group: "workspace.devfile.io", Name: "DevWorkspace"}

// StorageType leads to the attribute that says where a DevWorkspace keeps its files.
var StorageType = Attributes.Key("controller.devfile.io/storage-type")

// StorageTypeOf returns the effective storage type of a DevWorkspace.
func StorageTypeOf(workspace *manifest.Object) string {
	return EffectiveStrategy(workspace.Get(StorageType).Text())
}

// IsUserNamespace is che-operator's own test for the namespaces that it manages.
func IsUserNamespace(ns *manifest.Object) bool {
	return ns.Label("app.kubernetes.io/part-of") == "che.eclipse.org" && ns.Label("app.kubernetes.io/component") == "workspaces-namespace" ||
		ns.Label("che.eclipse.org/workspace-namespace-owner-uid") != ""
}

// NamesUser reports whether a namespace template gives each user a name of their own.
func NamesUser(template string) bool {
	return strings.Contains(template, "<username>") || strings.Contains(template, "<userid>")
}

type clustersByFile struct{}

// ClustersNear returns the CheClusters that may govern from. Those in its own
// file count before the others. Do not modify the slice.
func ClustersNear(x *rule.Index, from *manifest.Object) []Cluster {
	byFile := rule.Cached(x, clustersByFile{}, func() map[*manifest.File][]Cluster {
		byFile := map[*manifest.File][]Cluster{}
		for _, c := range asClusters(x.All(CheCluster)) {
			byFile[c.File] = append(byFile[c.File], c)
		}
		return byFile
	})
	if own := byFile[from.File]; own != nil {
		return own
	}
	return rule.Cached(x, clustersNearFile{from.File}, func() []Cluster { return asClusters(x.Near(from, CheCluster)) })
}

type clustersNearFile struct{ *manifest.File }

// ClusterOf returns the one CheCluster that governs o, or zero.
func ClusterOf(x *rule.Index, o *manifest.Object) Cluster {
	if near := ClustersNear(x, o); len(near) == 1 {
		return near[0]
	}
	return Cluster{}
}

func asClusters(objects []*manifest.Object) (clusters []Cluster) {
	for _, o := range objects {
		if c, ok := AsCluster(o); ok {
			clusters = append(clusters, c)
		}
	}
	return clusters
}
