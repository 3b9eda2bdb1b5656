// Package che knows Eclipse Che and the DevWorkspace Operator: the CheCluster
// in both versions, the releases, and what places a workspace. Each Che rule has
// a package below this one, and they share the property table in legacy.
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
	ServerEnv         manifest.Path // the server container's env, which beats Rule
	ServerImage       manifest.Path
	NodeSelector      manifest.Path
	Tolerations       manifest.Path
	RuntimeClass      manifest.Path
	Scheduler         manifest.Path
	PVCStrategy       manifest.Path
	PerUser           ClaimLayout
	PerWorkspace      ClaimLayout
	RunningLimit      manifest.Path // a string in v1
	NamespaceTemplate manifest.Path
}

// A ClaimLayout says where the claim settings of one storage strategy are.
type ClaimLayout struct{ Size, Class, AccessModes manifest.Path }

// Spec parses a path that leaves out "spec.".
func Spec(path string) manifest.Path { return manifest.ParsePath("spec." + path) }

// The two layouts.
var (
	V1 = &Layout{
		Version:           "v1",
		Properties:        Spec("server.customCheProperties"),
		ServerEnv:         Spec("server.cheServerEnv"),
		ServerImage:       Spec("server.cheImage"),
		NodeSelector:      Spec("server.workspacePodNodeSelector"),
		Tolerations:       Spec("server.workspacePodTolerations"),
		PVCStrategy:       Spec("storage.pvcStrategy"),
		PerUser:           ClaimLayout{Size: Spec("storage.pvcClaimSize"), Class: Spec("storage.workspacePVCStorageClassName")},
		PerWorkspace:      ClaimLayout{Size: Spec("storage.perWorkspaceStrategyPvcClaimSize"), Class: Spec("storage.perWorkspaceStrategyPVCStorageClassName")},
		RunningLimit:      Spec("devWorkspace.runningLimit"),
		NamespaceTemplate: Spec("server.workspaceNamespaceDefault"),
	}
	V2 = &Layout{
		Version:           "v2",
		Properties:        Spec("components.cheServer.extraProperties"),
		ServerEnv:         Spec("components.cheServer.deployment.containers[0].env"),
		ServerImage:       Spec("components.cheServer.deployment.containers[0].image"),
		NodeSelector:      Spec("devEnvironments.nodeSelector"),
		Tolerations:       Spec("devEnvironments.tolerations"),
		RuntimeClass:      Spec("devEnvironments.runtimeClassName"),
		Scheduler:         Spec("devEnvironments.podSchedulerName"),
		PVCStrategy:       Spec("devEnvironments.storage.pvcStrategy"),
		PerUser:           claimBlock("devEnvironments.storage.perUserStrategyPvcConfig"),
		PerWorkspace:      claimBlock("devEnvironments.storage.perWorkspaceStrategyPvcConfig"),
		RunningLimit:      Spec("devEnvironments.maxNumberOfRunningWorkspacesPerUser"),
		NamespaceTemplate: Spec("devEnvironments.defaultNamespace.template"),
	}
)

func claimBlock(path string) ClaimLayout {
	block := Spec(path)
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
	V1: SpecPaths("server.customCheProperties", "server.cheServerEnv", "server.workspacePodNodeSelector", "server.workspacePodTolerations",
		"server.cheImage", "server.cheImageTag", "server.cheHost", "server.cheFlavor", "server.cheLogLevel", "server.cheDebug",
		"server.workspaceNamespaceDefault", "storage.pvcStrategy", "storage.pvcClaimSize", "storage.workspacePVCStorageClassName",
		"auth.identityProviderURL", "auth.openShiftoAuth", "k8s.ingressDomain", "database.chePostgresDb", "devWorkspace"),
	V2: SpecPaths("devEnvironments", "components.cheServer", "components.devWorkspace", "components.pluginRegistry",
		"components.devfileRegistry", "networking.auth.identityProviderURL", "networking.auth.gateway"),
}

// SpecPaths is Spec for several paths.
func SpecPaths(paths ...string) (all []manifest.Path) {
	for _, p := range paths {
		all = append(all, Spec(p))
	}
	return all
}

// AsCluster returns o as a Cluster, if it is one in a version that berth knows.
func AsCluster(o *manifest.Object) (Cluster, bool) {
	if !slices.Contains(ClusterKinds, o.Kind) || o.Kind == manifest.Bare && IsValuesFile(o.File) {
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

// IsValuesFile reports whether f is named as Helm's values are. Those may look
// like a patch, but only the chart knows what becomes of them.
func IsValuesFile(f *manifest.File) bool {
	name := strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))
	return strings.HasPrefix(name, "values") || strings.HasSuffix(name, "values")
}

// IsV2 reports whether the cluster is written in v2.
func (c Cluster) IsV2() bool { return c.Layout == V2 }

// IsPatch reports whether the file holds only a part of a CheCluster, so that
// an absent field may be set elsewhere.
func (c Cluster) IsPatch() bool { return c.Kind != CheCluster || c.Name == "" || c.Partial }

// MayBePatch also holds for what looks whole in an Ansible task, which merges it
// into an object that exists. No default may be written into such a one.
func (c Cluster) MayBePatch() bool { return c.IsPatch() || c.MayBePartial() }

// Strategy returns the effective pvcStrategy: PerUser if it is unset or "common".
func (c Cluster) Strategy() string { return EffectiveStrategy(c.Get(c.Layout.PVCStrategy).Text()) }

// EffectiveStrategy returns the strategy that a written value stands for.
func EffectiveStrategy(written string) string {
	if written == "common" {
		return PerUser
	}
	return cmp.Or(written, PerUser)
}
