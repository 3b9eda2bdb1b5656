package che

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// newFields lists, by the N of Che 7.N, the fields below spec that the CRD of
// that release was the first to have. It is complete from 7.21 on. Paths leave
// out list indexes, and "*" stands for any start.
var newFields = map[int]string{
	6:  `metrics server.workspaceNamespaceDefault`,
	23: `imagePuller server.cheClusterRoles server.useInternalClusterSVCNames`,
	25: `auth.identityProviderContainerResources database.chePostgresContainerResources server.devfileRegistryCpuLimit
		server.devfileRegistryCpuRequest server.pluginRegistryCpuLimit server.pluginRegistryCpuRequest server.serverCpuLimit
		server.serverCpuRequest`,
	27: `auth.identityProviderRoute.domain auth.initialOpenShiftOAuthUser server.cheServerRoute.domain
		server.devfileRegistryRoute.domain server.pluginRegistryRoute.domain`,
	28: `devWorkspace`,
	29: `devWorkspace.controllerImage`,
	30: `server.dashboardCpuLimit server.dashboardCpuRequest server.dashboardImage server.dashboardImagePullPolicy
		server.dashboardMemoryLimit server.dashboardMemoryRequest`,
	32: `auth.identityProviderIngress.annotations auth.identityProviderRoute.annotations server.cheServerIngress.annotations
		server.cheServerRoute.annotations server.dashboardIngress server.dashboardRoute
		server.devfileRegistryIngress.annotations server.devfileRegistryRoute.annotations server.externalDevfileRegistries
		server.pluginRegistryIngress.annotations server.pluginRegistryRoute.annotations`,
	33: `auth.gatewayAuthenticationSidecarImage auth.gatewayAuthorizationSidecarImage auth.gatewayHeaderRewriteSidecarImage
		auth.nativeUserMode`,
	34: `imagePuller.spec.imagePullSecrets server.disableInternalClusterSVCNames`,
	37: `auth.debug database.postgresVersion`,
	38: `imagePuller.spec.affinity imagePuller.spec.imagePullerImage`,
	40: `database.pvcClaimSize`,
	41: `server.workspacesDefaultPlugins`,
	43: `server.workspacePodNodeSelector server.workspacePodTolerations`,
	45: `dashboard devWorkspace.runningLimit`,
	50: `auth.identityToken auth.oAuthScope server.workspaceDefaultComponents server.workspaceDefaultEditor components
		containerRegistry devEnvironments networking`,
	51: `devWorkspace.secondsOfInactivityBeforeIdling devWorkspace.secondsOfRunBeforeIdling
		devEnvironments.secondsOfInactivityBeforeIdling devEnvironments.secondsOfRunBeforeIdling`,
	52: `auth.gatewayConfigBumpEnv auth.gatewayEnv auth.gatewayKubeRbacProxyEnv auth.gatewayOAuthProxyEnv database.postgresEnv
		devWorkspace.env server.cheServerEnv server.dashboardEnv server.devfileRegistryEnv server.openVSXRegistryURL
		server.pluginRegistryEnv *.deployment.containers.env components.dashboard.headerMessage.text
		components.pluginRegistry.openVSXURL`,
	53: `storage.perWorkspaceStrategyPVCStorageClassName storage.perWorkspaceStrategyPvcClaimSize
		devEnvironments.storage.perUserStrategyPvcConfig devEnvironments.storage.perWorkspaceStrategyPvcConfig`,
	54: `gitServices server.allowAutoProvisionUserNamespace devEnvironments.defaultNamespace.autoProvision`,
	55: `devEnvironments.disableContainerBuildCapabilities gitServices.github.disableSubdomainIsolation`,
	56: `devEnvironments.containerBuildConfiguration`,
	58: `devEnvironments.serviceAccount`,
	59: `devEnvironments.podSchedulerName devEnvironments.startTimeoutSeconds`,
	60: `devEnvironments.maxNumberOfRunningWorkspacesPerUser devEnvironments.maxNumberOfWorkspacesPerUser`,
	62: `gitServices.azure`,
	64: `devEnvironments.serviceAccountTokens`,
	66: `devEnvironments.deploymentStrategy devEnvironments.gatewayContainer devEnvironments.user networking.ingressClassName`,
	68: `devEnvironments.projectCloneContainer`,
	72: `components.dashboard.branding devEnvironments.persistUserHome`,
	73: `devEnvironments.security`,
	74: `devEnvironments.imagePullPolicy`,
	75: `networking.auth.gateway.kubeRbacProxy networking.auth.gateway.traefik`,
	76: `components.dashboard.logLevel networking.auth.gateway.oAuthProxy`,
	79: `networking.auth.advancedAuthorization`,
	88: `devEnvironments.workspacesPodAnnotations`,
	89: `devEnvironments.ignoredUnrecoverableEvents`,
	90: `devEnvironments.persistUserHome.disableInitContainer`,
	91: `devEnvironments.maxNumberOfRunningWorkspacesPerCluster`,
	92: `*.deployment.nodeSelector *.deployment.tolerations devEnvironments.allowedSources devEnvironments.runtimeClassName`,
	94: `devEnvironments.trustedCerts.disableWorkspaceCaBundleMount`,
	107: `devEnvironments.security.containerSecurityContext.appArmorProfile
		devEnvironments.security.podSecurityContext.appArmorProfile
		devEnvironments.security.podSecurityContext.seLinuxChangePolicy
		devEnvironments.security.podSecurityContext.supplementalGroupsPolicy
		devEnvironments.storage.perUserStrategyPvcConfig.storageAccessMode
		devEnvironments.storage.perWorkspaceStrategyPvcConfig.storageAccessMode`,
	108: `devEnvironments.editorsDownloadUrls`,
	109: `devEnvironments.defaultContainerResources devEnvironments.networking`,
	110: `*.valueFrom.fileKeyRef`,
	111: `devEnvironments.containerRunConfiguration devEnvironments.disableContainerRunCapabilities`,
	114: `devEnvironments.containerResourceCaps`,
	115: `devEnvironments.initContainers`,
	117: `*.deployment.containers.securityContext *.deployment.containers.volumeMounts *.deployment.volumes
		devEnvironments.defaultNamespace.createKubernetesNamespaces devEnvironments.gatewayContainer.securityContext
		devEnvironments.gatewayContainer.volumeMounts devEnvironments.projectCloneContainer.securityContext
		devEnvironments.projectCloneContainer.volumeMounts`,
	121: `*.imagePuller.spec.tolerations components.openVSXRegistry networking.networkPolicy`,
}

// EarlyClaim is where v2 kept the claim settings before ClaimBlocksRelease.
var EarlyClaim = Spec("devEnvironments.storage.pvc")

// retiredFields are those that v2 had up to a release, and has lost since.
var retiredFields = []struct {
	path   manifest.Path
	until  int
	advice string
}{
	{Spec("components.dashboard.headerMessage.warning"), 51, "rename it to text"},
	{EarlyClaim, ClaimBlocksRelease - 1, "rename it to perUserStrategyPvcConfig or perWorkspaceStrategyPvcConfig, as pvcStrategy says"},
	{Spec("components.devWorkspace.deployment"), 53, "delete it: the DevWorkspace Operator is installed and configured on its own"},
	{Spec("components.database"), 67, "Che has no database any more, so delete the block"},
}

// A newField is an entry of newFields.
type newField struct {
	dotted  string
	release int
}

// newFieldsByName holds the entries under their last step.
var newFieldsByName = sync.OnceValue(func() map[string][]newField {
	byName := map[string][]newField{}
	for release, fields := range newFields {
		for dotted := range strings.FieldsSeq(fields) {
			name := dotted[strings.LastIndexByte(dotted, '.')+1:]
			byName[name] = append(byName[name], newField{dotted, release})
		}
	}
	return byName
})

// Since returns the N of the first Che 7.N that has a field, or 0 if all have it.
func Since(field manifest.Path) (release int) {
	names := make([]string, 0, 8)
	for _, step := range field[1:] {
		if _, isIndex := manifest.StepIndex(step); isIndex {
			continue
		}
		names = append(names, step)
		for _, f := range newFieldsByName()[step] {
			dotted := strings.Join(names, ".")
			if end, anyStart := strings.CutPrefix(f.dotted, "*"); dotted == f.dotted || anyStart && strings.HasSuffix("."+dotted, end) {
				release = max(release, f.release)
			}
		}
	}
	return release
}

// Lacks reports whether the release surely is too old to have a field.
func (r Release) Lacks(field manifest.Path) bool { return r.Precedes(Since(field)) }

// Retired says what to do with a field that v2 has lost, and whether the
// release that reads c still has it. The advice is "" for any other field.
func (c Cluster) Retired(named Release, field manifest.Path) (advice string, isKept bool) {
	for _, f := range retiredFields {
		if c.IsV2() && field.Under(f.path) {
			return fmt.Sprintf("%s; only releases up to 7.%d read it, and --che-release names one", f.advice, f.until),
				c.Release(named).MayPrecede(f.until + 1)
		}
	}
	return "", false
}

// TooNew reports the fields of c that are set, and that the release lacks.
func (c Cluster) TooNew(r Release) (findings []rule.Finding) {
	warn := func(at manifest.Path, message, advice string) {
		findings = append(findings, rule.Finding{Severity: rule.Warning, Object: c.Object, At: at, Message: message, Advice: advice})
	}
	if !r.Precedes(NewestRelease) {
		return nil
	}
	if c.IsV2() && r.Precedes(V2Release) {
		warn(manifest.Path{"apiVersion"}, r.Name+" has no v2 CheCluster", fmt.Sprintf("upgrade to Che 7.%d or newer, or correct --che-release", V2Release))
		return findings
	}
	var walk func(n *manifest.Node, at manifest.Path)
	walk = func(n *manifest.Node, at manifest.Path) {
		// A block of the other version is unknown to every release, which the schema reports.
		if n.IsEmpty() || len(at) == 2 && !c.IsV2() && slices.Contains(strings.Fields(newFields[V2Release]), at[1]) {
			return
		}
		if r.Lacks(at) {
			warn(at, fmt.Sprintf("%s has no field %s, so it has no effect", r.Name, at), fmt.Sprintf("upgrade to Che 7.%d or newer, or delete it", Since(at)))
			return
		}
		for _, e := range n.Entries() {
			walk(e.Value, at.Key(e.Key))
		}
		for i, item := range n.Items() {
			walk(item, slices.Clone(at).Index(i))
		}
	}
	walk(c.Root.Get("spec"), manifest.Path{"spec"})
	return findings
}
