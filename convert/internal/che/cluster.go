// Package che knows Eclipse Che and the DevWorkspace Operator: the CheCluster
// in both versions, the legacy server properties, and what places a workspace.
package che

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// CheCluster is the Kind of Che's one custom resource, in any version.
var CheCluster = manifest.Kind{Group: "org.eclipse.che", Name: "CheCluster"}

// ClusterKinds are the kinds that AsCluster may accept.
var ClusterKinds = []manifest.Kind{CheCluster, {Name: CheCluster.Name}, manifest.Bare}

// The values of pvcStrategy that v2 accepts, less "common", a synonym of PerUser.
const (
	PerUser      = "per-user"
	PerWorkspace = "per-workspace"
	Ephemeral    = "ephemeral"
)

// A Layout says where one version of CheCluster keeps its settings. A path is
// nil if the version has no such field.
type Layout struct {
	Version           string
	Properties        manifest.Path // the map of legacy properties
	ServerEnv         manifest.Path // the server container's env, which beats Properties
	NodeSelector      manifest.Path
	Tolerations       manifest.Path
	PVCStrategy       manifest.Path
	PerUser           ClaimLayout
	PerWorkspace      ClaimLayout
	RunningLimit      manifest.Path // a string in v1
	NamespaceTemplate manifest.Path
}

// A ClaimLayout says where the claim settings of one storage strategy are.
type ClaimLayout struct{ Size, Class, AccessModes manifest.Path }

func underSpec(path string) manifest.Path { return manifest.ParsePath("spec." + path) }

// The two layouts.
var (
	V1 = &Layout{
		Version:           "v1",
		Properties:        underSpec("server.customCheProperties"),
		ServerEnv:         underSpec("server.cheServerEnv"),
		NodeSelector:      underSpec("server.workspacePodNodeSelector"),
		Tolerations:       underSpec("server.workspacePodTolerations"),
		PVCStrategy:       underSpec("storage.pvcStrategy"),
		PerUser:           ClaimLayout{Size: underSpec("storage.pvcClaimSize"), Class: underSpec("storage.workspacePVCStorageClassName")},
		PerWorkspace:      ClaimLayout{Size: underSpec("storage.perWorkspaceStrategyPvcClaimSize"), Class: underSpec("storage.perWorkspaceStrategyPVCStorageClassName")},
		RunningLimit:      underSpec("devWorkspace.runningLimit"),
		NamespaceTemplate: underSpec("server.workspaceNamespaceDefault"),
	}
	V2 = &Layout{
		Version:           "v2",
		Properties:        underSpec("components.cheServer.extraProperties"),
		ServerEnv:         underSpec("components.cheServer.deployment.containers[0].env"),
		NodeSelector:      underSpec("devEnvironments.nodeSelector"),
		Tolerations:       underSpec("devEnvironments.tolerations"),
		PVCStrategy:       underSpec("devEnvironments.storage.pvcStrategy"),
		PerUser:           claimBlock("devEnvironments.storage.perUserStrategyPvcConfig"),
		PerWorkspace:      claimBlock("devEnvironments.storage.perWorkspaceStrategyPvcConfig"),
		RunningLimit:      underSpec("devEnvironments.maxNumberOfRunningWorkspacesPerUser"),
		NamespaceTemplate: underSpec("devEnvironments.defaultNamespace.template"),
	}
)

func claimBlock(path string) ClaimLayout {
	block := underSpec(path)
	return ClaimLayout{block.Key("claimSize"), block.Key("storageClass"), block.Key("storageAccessMode")}
}

// Claim returns the claim settings that count under a strategy. Those of
// Ephemeral are all nil.
func (l *Layout) Claim(strategy string) ClaimLayout {
	switch strategy {
	case PerWorkspace:
		return l.PerWorkspace
	case Ephemeral:
		return ClaimLayout{}
	}
	return l.PerUser
}

// A Cluster is a CheCluster, or a patch for one as chectl takes it, with the
// layout of its version.
type Cluster struct {
	*manifest.Object
	Layout *Layout
}

// A file with no apiVersion gives its version away by one of these fields.
var versionMarks = map[*Layout][]manifest.Path{
	V1: specPaths("server.customCheProperties", "server.cheServerEnv", "server.workspacePodNodeSelector", "server.workspacePodTolerations",
		"server.cheImage", "server.cheImageTag", "server.cheHost", "server.cheFlavor", "server.cheLogLevel", "server.cheDebug",
		"server.workspaceNamespaceDefault", "storage.pvcStrategy", "storage.pvcClaimSize", "storage.workspacePVCStorageClassName",
		"auth.identityProviderURL", "auth.openShiftoAuth", "k8s.ingressDomain", "database.chePostgresDb", "devWorkspace"),
	V2: specPaths("devEnvironments", "components.cheServer", "components.devWorkspace", "components.pluginRegistry",
		"components.devfileRegistry", "networking.auth.identityProviderURL", "networking.auth.gateway"),
}

func specPaths(paths ...string) (all []manifest.Path) {
	for _, p := range paths {
		all = append(all, underSpec(p))
	}
	return all
}

// AsCluster returns o as a Cluster, if it is one in a version that berth knows.
func AsCluster(o *manifest.Object) (Cluster, bool) {
	if !slices.Contains(ClusterKinds, o.Kind) || o.Kind == manifest.Bare && isValuesFile(o.File) {
		return Cluster{}, false
	}
	present := func(p manifest.Path) bool { return o.Get(p) != nil }
	for _, l := range []*Layout{V2, V1} {
		if o.APIVersion == CheCluster.Group+"/"+l.Version || o.APIVersion == "" && slices.ContainsFunc(versionMarks[l], present) {
			return Cluster{o, l}, true
		}
	}
	return Cluster{}, false
}

// isValuesFile reports whether f is named as Helm's values are. Those may look
// like a patch, but only the chart knows what becomes of them.
func isValuesFile(f *manifest.File) bool {
	name := strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))
	return strings.HasPrefix(name, "values") || strings.HasSuffix(name, "values")
}

// IsV2 reports whether the cluster is written in v2.
func (c Cluster) IsV2() bool { return c.Layout == V2 }

// IsPatch reports whether the file holds only a part of a CheCluster, so that
// an absent field may be set elsewhere.
func (c Cluster) IsPatch() bool { return c.Kind != CheCluster || c.Name == "" }

// Strategy returns the effective pvcStrategy: PerUser if it is unset or "common".
func (c Cluster) Strategy() string { return effectiveStrategy(c.Get(c.Layout.PVCStrategy).Text()) }

func effectiveStrategy(written string) string {
	if written == "common" {
		return PerUser
	}
	return cmp.Or(written, PerUser)
}
