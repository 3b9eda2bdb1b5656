package conversion

import (
	"strings"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che"
)

// A converter plans the edits for a v1 field that is set.
type converter func(c *plan, f *field, value *manifest.Node)

// A field is a field of v1 and what becomes of it.
type field struct {
	from, to manifest.Path
	// convert is nil for a field that v2 lacks.
	convert converter
	// since is the N of the first Che 7.N whose v2 can hold the field, if not the first of all.
	since int
	// platform is the only one on which the field counts, if any.
	platform   string
	keepsEmpty bool
	// harmless are the values of a dropped field whose loss changes nothing.
	harmless []string
	// container is the one that to lies in, if any.
	container *containerSource
	// members is set for a block. Those that stay in it go with it to its own target.
	members map[string]*field
}

const (
	inServer          = "components.cheServer."
	inDevfiles        = "components.devfileRegistry."
	inPlugins         = "components.pluginRegistry."
	inDevEnv          = "devEnvironments."
	inPerUser         = inDevEnv + "storage.perUserStrategyPvcConfig."
	inPerWorkspace    = inDevEnv + "storage.perWorkspaceStrategyPvcConfig."
	gatewayContainers = "networking.auth.gateway.deployment.containers"
)

// mappedFields lists the fields that v2 has, apart from those of containers.
var mappedFields = []struct {
	from, to string
	convert  converter
	since    int
}{
	{"server.airGapContainerRegistryHostname", "containerRegistry.hostname", asText, 0},
	{"server.airGapContainerRegistryOrganization", "containerRegistry.organization", asText, 0},
	{"server.cheImageTag", "", imageTag, 0},
	{"server.cheLogLevel", inServer + "logLevel", asText, 0},
	{"server.cheDebug", inServer + "debug", asBoolean, 0},
	{"server.cheClusterRoles", inServer + "clusterRoles", asList(","), 0},
	{"server.cheWorkspaceClusterRole", inDevEnv + "user.clusterRoles", userRoles, 66},
	{"server.customCheProperties", inServer + "extraProperties", verbatim, 0},
	{"server.proxyURL", inServer + "proxy.url", asText, 0},
	{"server.proxyPort", inServer + "proxy.port", asText, 0},
	{"server.proxySecret", inServer + "proxy.credentialsSecretName", asText, 0},
	{"server.proxyUser", inServer + "proxy.credentialsSecretName", proxyUser, 0},
	{"server.proxyPassword", "", proxyPassword, 0},
	{"server.nonProxyHosts", inServer + "proxy.nonProxyHosts", asList("|"), 0},
	{"server.serverTrustStoreConfigMapName", "", trustStore, 0},
	{"server.gitSelfSignedCert", inDevEnv + "trustedCerts.gitTrustedCertsConfigMapName", gitCertificate, 0},

	{"server.workspaceNamespaceDefault", inDevEnv + "defaultNamespace.template", namespaceTemplate, 0},
	{"server.allowAutoProvisionUserNamespace", inDevEnv + "defaultNamespace.autoProvision", asBoolean, 54},
	{"server.workspacePodNodeSelector", inDevEnv + "nodeSelector", verbatim, 0},
	{"server.workspacePodTolerations", inDevEnv + "tolerations", verbatim, 0},
	{"server.workspaceDefaultEditor", inDevEnv + "defaultEditor", asText, 0},
	{"server.workspaceDefaultComponents", inDevEnv + "defaultComponents", verbatim, 0},
	{"server.workspacesDefaultPlugins", inDevEnv + "defaultPlugins", verbatim, 0},

	{"server.externalDevfileRegistry", inDevfiles + "disableInternalRegistry", ifTrue, 0},
	{"server.externalDevfileRegistries", inDevfiles + "externalDevfileRegistries", devfileRegistries, 0},
	{"server.devfileRegistryUrl", inDevfiles + "externalDevfileRegistries", devfileRegistryURL, 0},
	{"server.externalPluginRegistry", inPlugins + "disableInternalRegistry", ifTrue, 0},
	{"server.pluginRegistryUrl", inPlugins + "externalPluginRegistries[0].url", pluginRegistryURL, 0},
	{"server.openVSXRegistryURL", inPlugins + "openVSXURL", asText, 52},

	{"server.cheHost", "networking.hostname", asText, 0},
	{"server.cheHostTLSSecret", "networking.tlsSecretName", asText, 0},
	{"server.cheServerIngress.labels", "networking.labels", asLabels, 0},
	{"server.cheServerIngress.annotations", "networking.annotations", ingressAnnotations, 0},
	{"server.cheServerRoute.labels", "networking.labels", asLabels, 0},
	{"server.cheServerRoute.annotations", "networking.annotations", verbatim, 0},
	{"server.cheServerRoute.domain", "networking.domain", asText, 0},
	{"server.singleHostGatewayConfigMapLabels", "networking.auth.gateway.configLabels", verbatim, 0},
	{"k8s.ingressDomain", "networking.domain", asText, 0},
	{"k8s.ingressClass", "networking.annotations", ingressClass, 0},
	{"k8s.tlsSecretName", "networking.tlsSecretName", wildcardSecret, 0},
	{"k8s.securityContextRunAsUser", inServer + "deployment.securityContext.runAsUser", securityContext, 0},
	{"k8s.securityContextFsGroup", inServer + "deployment.securityContext.fsGroup", securityContext, 0},

	{"auth.identityProviderURL", "networking.auth.identityProviderURL", asText, 0},
	{"auth.oAuthClientName", "networking.auth.oAuthClientName", asText, 0},
	{"auth.oAuthSecret", "networking.auth.oAuthSecret", asText, 0},
	{"auth.oAuthScope", "networking.auth.oAuthScope", asText, 0},
	{"auth.identityToken", "networking.auth.identityToken", asText, 0},

	{"storage.pvcStrategy", inDevEnv + "storage.pvcStrategy", storageStrategy, 0},
	{"storage.pvcClaimSize", inPerUser + "claimSize", sharedClaim(che.V1.PerWorkspace.Size, che.V2.PerWorkspace.Size), 0},
	{"storage.workspacePVCStorageClassName", inPerUser + "storageClass", sharedClaim(che.V1.PerWorkspace.Class, che.V2.PerWorkspace.Class), 0},
	{"storage.perWorkspaceStrategyPvcClaimSize", inPerWorkspace + "claimSize", asText, 53},
	{"storage.perWorkspaceStrategyPVCStorageClassName", inPerWorkspace + "storageClass", asText, 53},

	{"devWorkspace.runningLimit", inDevEnv + "maxNumberOfRunningWorkspacesPerUser", runningLimit, 0},
	{"devWorkspace.secondsOfInactivityBeforeIdling", inDevEnv + "secondsOfInactivityBeforeIdling", asInteger, 51},
	{"devWorkspace.secondsOfRunBeforeIdling", inDevEnv + "secondsOfRunBeforeIdling", asInteger, 51},

	{"dashboard.warning", "components.dashboard.headerMessage.text", headerMessage, 52},
	{"metrics", "components.metrics", nil, 0},
	{"metrics.enable", "", stay, 0},
	{"imagePuller", "components.imagePuller", nil, 0},
	{"imagePuller.enable", "", pullerSwitch, 0},
	{"imagePuller.spec", "", pullerSpec, 0},
	{"gitServices.github", "", stay, 54},
	{"gitServices.gitlab", "", stay, 54},
	{"gitServices.bitbucket", "", stay, 54},
}

// platformOnly lists the fields that the other platform ignores.
var platformOnly = map[string][]string{
	onKubernetes: {"server.cheServerIngress.labels", "server.cheServerIngress.annotations", "k8s.ingressDomain", "k8s.ingressClass", "k8s.tlsSecretName"},
	onOpenShift:  {"server.cheServerRoute.labels", "server.cheServerRoute.annotations", "server.cheServerRoute.domain"},
}

// droppedFields lists the fields that v2 lacks, each with its harmless values, if any.
var droppedFields = map[string]string{
	"server": `cheFlavor=che|codeready|devspaces allowUserDefinedWorkspaceNamespaces=false selfSignedCert=false tlsSupport=true
		useInternalClusterSVCNames=true disableInternalClusterSVCNames=false serverExposureStrategy=single-host
		dashboardIngress dashboardRoute devfileRegistryIngress devfileRegistryRoute pluginRegistryIngress pluginRegistryRoute`,
	"database": `externalDb=false chePostgresHostName chePostgresPort chePostgresUser chePostgresPassword chePostgresDb
		chePostgresSecret postgresImage postgresVersion postgresImagePullPolicy chePostgresContainerResources pvcClaimSize postgresEnv`,
	"auth": `initialOpenShiftOAuthUser=false externalIdentityProvider=false identityProviderAdminUserName identityProviderPassword
		identityProviderSecret identityProviderRealm identityProviderClientId identityProviderPostgresPassword
		identityProviderPostgresSecret updateAdminPassword=false openShiftoAuth=true identityProviderImage
		identityProviderImagePullPolicy identityProviderIngress identityProviderRoute identityProviderContainerResources
		nativeUserMode=true gatewayHeaderRewriteSidecarImage debug=false`,
	"storage":      `preCreateSubPaths=true pvcJobsImage postgresPVCStorageClassName`,
	"k8s":          `ingressStrategy=single-host singleHostExposureType=gateway`,
	"devWorkspace": `enable=true controllerImage env`,
}

// containerFields are the fields of a v2 container that v1 can set.
var containerFields = [...]struct {
	to      string
	convert converter
	since   int
}{
	{"image", asText, 0},
	{"env", verbatim, 52},
	{"imagePullPolicy", asText, 0},
	{"resources.request.memory", asQuantity, 0}, // singular, unlike a pod's
	{"resources.request.cpu", asQuantity, 0},
	{"resources.limits.memory", asQuantity, 0},
	{"resources.limits.cpu", asQuantity, 0},
}

// A containerSource names the v1 field behind each of containerFields.
type containerSource struct {
	list, name string
	fields     [7]string
}

var containerSources = []*containerSource{
	componentSource("cheServer", "FLAVOR", "cheImage", "cheServerEnv", "cheImagePullPolicy", "server"),
	componentSource("dashboard", "FLAVOR-dashboard", "dashboardImage", "dashboardEnv", "dashboardImagePullPolicy", "dashboard"),
	componentSource("devfileRegistry", "devfile-registry", "devfileRegistryImage", "devfileRegistryEnv", "devfileRegistryPullPolicy", "devfileRegistry"),
	componentSource("pluginRegistry", "plugin-registry", "pluginRegistryImage", "pluginRegistryEnv", "pluginRegistryPullPolicy", "pluginRegistry"),
	{gatewayContainers, "gateway", [...]string{"server.singleHostGatewayImage", "auth.gatewayEnv", 6: ""}},
	{gatewayContainers, "configbump", [...]string{"server.singleHostGatewayConfigSidecarImage", "auth.gatewayConfigBumpEnv", 6: ""}},
	{gatewayContainers, "oauth-proxy", [...]string{"auth.gatewayAuthenticationSidecarImage", "auth.gatewayOAuthProxyEnv", 6: ""}},
	{gatewayContainers, "kube-rbac-proxy", [...]string{"auth.gatewayAuthorizationSidecarImage", "auth.gatewayKubeRbacProxyEnv", 6: ""}},
}

func componentSource(component, name, image, env, pullPolicy, resources string) *containerSource {
	c := &containerSource{list: "components." + component + ".deployment.containers", name: name}
	for i, field := range []string{
		image, env, pullPolicy, resources + "MemoryRequest", resources + "CpuRequest", resources + "MemoryLimit", resources + "CpuLimit",
	} {
		c.fields[i] = "server." + field
	}
	return c
}

// fieldTree returns the tables as one tree of fields, rooted at spec.
var fieldTree = sync.OnceValue(func() *field {
	spec := &field{from: manifest.Path{"spec"}}
	for _, row := range mappedFields {
		f := spec.member(row.from)
		if f.convert, f.since = row.convert, row.since; row.to != "" {
			f.to = che.Spec(row.to)
		}
	}
	for _, container := range containerSources {
		for i, row := range containerFields {
			if from := container.fields[i]; from != "" {
				f := spec.member(from)
				f.container, f.to, f.convert, f.since = container, manifest.ParsePath(row.to), row.convert, row.since
			}
		}
	}
	for platform, paths := range platformOnly {
		for _, path := range paths {
			spec.member(path).platform = platform
		}
	}
	for block, fields := range droppedFields {
		for field := range strings.FieldsSeq(fields) {
			name, harmless, _ := strings.Cut(field, "=")
			spec.member(block + "." + name).harmless = splitItems(harmless, "|")
		}
	}
	spec.member("server.cheImage").convert = serverImage
	spec.member("server.openVSXRegistryURL").keepsEmpty = true // "" means the embedded registry
	return spec
})

// member returns the field at a path below f, which it adds if need be.
func (f *field) member(path string) *field {
	for name := range strings.SplitSeq(path, ".") {
		if f.members == nil {
			f.members = map[string]*field{}
		}
		if f.members[name] == nil {
			f.members[name] = &field{from: f.from.Key(name)}
		}
		f = f.members[name]
	}
	return f
}
