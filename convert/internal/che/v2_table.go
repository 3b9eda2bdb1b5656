package che

import (
	"strings"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
)

// A v2Converter plans the edits for a v1 field that is set.
type v2Converter func(c *v2Plan, f *v2Field, value *manifest.Node)

// A v2Field is a field of v1 and what becomes of it.
type v2Field struct {
	from, to manifest.Path
	// convert is nil for a field that v2 lacks.
	convert v2Converter
	// since is the N of the first Che 7.N whose v2 can hold the field, if not the first of all.
	since int
	// platform is the only one on which the field counts, if any.
	platform   string
	keepsEmpty bool
	// harmless is the value of a dropped field that says what v2 does anyway.
	harmless string
	// container is the one that to lies in, if any.
	container *v2Container
	// members is set for a block. Those that stay in it go with it to its own target.
	members map[string]*v2Field
}

const (
	v2Server   = "components.cheServer."
	v2Devfiles = "components.devfileRegistry."
	v2Plugins  = "components.pluginRegistry."
	v2DevEnv   = "devEnvironments."
	v2PerUser  = v2DevEnv + "storage.perUserStrategyPvcConfig."
	v2PerWork  = v2DevEnv + "storage.perWorkspaceStrategyPvcConfig."
	v2Gateway  = "networking.auth.gateway.deployment.containers"
)

// v2Mapped lists the fields that v2 has, apart from those of containers.
var v2Mapped = []struct {
	from, to string
	convert  v2Converter
	since    int
}{
	{"server.airGapContainerRegistryHostname", "containerRegistry.hostname", v2Text, 0},
	{"server.airGapContainerRegistryOrganization", "containerRegistry.organization", v2Text, 0},
	{"server.cheImageTag", "", v2ImageTag, 0},
	{"server.cheLogLevel", v2Server + "logLevel", v2Text, 0},
	{"server.cheDebug", v2Server + "debug", v2Boolean, 0},
	{"server.cheClusterRoles", v2Server + "clusterRoles", v2List(","), 0},
	{"server.cheWorkspaceClusterRole", v2DevEnv + "user.clusterRoles", v2UserRoles, 66},
	{"server.customCheProperties", v2Server + "extraProperties", v2Verbatim, 0},
	{"server.proxyURL", v2Server + "proxy.url", v2Text, 0},
	{"server.proxyPort", v2Server + "proxy.port", v2Text, 0},
	{"server.proxySecret", v2Server + "proxy.credentialsSecretName", v2Text, 0},
	{"server.proxyUser", v2Server + "proxy.credentialsSecretName", v2ProxyUser, 0},
	{"server.proxyPassword", "", v2ProxyPassword, 0},
	{"server.nonProxyHosts", v2Server + "proxy.nonProxyHosts", v2List("|"), 0},
	{"server.serverTrustStoreConfigMapName", "", v2TrustStore, 0},
	{"server.gitSelfSignedCert", v2DevEnv + "trustedCerts.gitTrustedCertsConfigMapName", v2GitCertificate, 0},

	{"server.workspaceNamespaceDefault", v2DevEnv + "defaultNamespace.template", v2NamespaceTemplate, 0},
	{"server.allowAutoProvisionUserNamespace", v2DevEnv + "defaultNamespace.autoProvision", v2Boolean, 54},
	{"server.workspacePodNodeSelector", v2DevEnv + "nodeSelector", v2Verbatim, 0},
	{"server.workspacePodTolerations", v2DevEnv + "tolerations", v2Verbatim, 0},
	{"server.workspaceDefaultEditor", v2DevEnv + "defaultEditor", v2Text, 0},
	{"server.workspaceDefaultComponents", v2DevEnv + "defaultComponents", v2Verbatim, 0},
	{"server.workspacesDefaultPlugins", v2DevEnv + "defaultPlugins", v2Verbatim, 0},

	{"server.externalDevfileRegistry", v2Devfiles + "disableInternalRegistry", v2IfTrue, 0},
	{"server.externalDevfileRegistries", v2Devfiles + "externalDevfileRegistries", v2DevfileRegistries, 0},
	{"server.devfileRegistryUrl", v2Devfiles + "externalDevfileRegistries", v2DevfileRegistryURL, 0},
	{"server.externalPluginRegistry", v2Plugins + "disableInternalRegistry", v2IfTrue, 0},
	{"server.pluginRegistryUrl", v2Plugins + "externalPluginRegistries[0].url", v2PluginRegistryURL, 0},
	{"server.openVSXRegistryURL", v2Plugins + "openVSXURL", v2Text, 52},

	{"server.cheHost", "networking.hostname", v2Text, 0},
	{"server.cheHostTLSSecret", "networking.tlsSecretName", v2Text, 0},
	{"server.cheServerIngress.labels", "networking.labels", v2Labels, 0},
	{"server.cheServerIngress.annotations", "networking.annotations", v2IngressAnnotations, 0},
	{"server.cheServerRoute.labels", "networking.labels", v2Labels, 0},
	{"server.cheServerRoute.annotations", "networking.annotations", v2Verbatim, 0},
	{"server.cheServerRoute.domain", "networking.domain", v2Text, 0},
	{"server.singleHostGatewayConfigMapLabels", "networking.auth.gateway.configLabels", v2Verbatim, 0},
	{"k8s.ingressDomain", "networking.domain", v2Text, 0},
	{"k8s.ingressClass", "networking.annotations", v2IngressClass, 0},
	{"k8s.tlsSecretName", "networking.tlsSecretName", v2WildcardSecret, 0},
	{"k8s.securityContextRunAsUser", v2Server + "deployment.securityContext.runAsUser", v2SecurityContext, 0},
	{"k8s.securityContextFsGroup", v2Server + "deployment.securityContext.fsGroup", v2SecurityContext, 0},

	{"auth.identityProviderURL", "networking.auth.identityProviderURL", v2Text, 0},
	{"auth.oAuthClientName", "networking.auth.oAuthClientName", v2Text, 0},
	{"auth.oAuthSecret", "networking.auth.oAuthSecret", v2Text, 0},
	{"auth.oAuthScope", "networking.auth.oAuthScope", v2Text, 0},
	{"auth.identityToken", "networking.auth.identityToken", v2Text, 0},

	{"storage.pvcStrategy", v2DevEnv + "storage.pvcStrategy", v2Strategy, 0},
	{"storage.pvcClaimSize", v2PerUser + "claimSize", v2SharedClaim(V1.PerWorkspace.Size, V2.PerWorkspace.Size), 0},
	{"storage.workspacePVCStorageClassName", v2PerUser + "storageClass", v2SharedClaim(V1.PerWorkspace.Class, V2.PerWorkspace.Class), 0},
	{"storage.perWorkspaceStrategyPvcClaimSize", v2PerWork + "claimSize", v2Text, 53},
	{"storage.perWorkspaceStrategyPVCStorageClassName", v2PerWork + "storageClass", v2Text, 53},

	{"devWorkspace.runningLimit", v2DevEnv + "maxNumberOfRunningWorkspacesPerUser", v2RunningLimit, 0},
	{"devWorkspace.secondsOfInactivityBeforeIdling", v2DevEnv + "secondsOfInactivityBeforeIdling", v2Integer, 51},
	{"devWorkspace.secondsOfRunBeforeIdling", v2DevEnv + "secondsOfRunBeforeIdling", v2Integer, 51},

	{"dashboard.warning", "components.dashboard.headerMessage.text", v2HeaderMessage, 52},
	{"metrics", "components.metrics", nil, 0},
	{"metrics.enable", "", v2Stay, 0},
	{"imagePuller", "components.imagePuller", nil, 0},
	{"imagePuller.enable", "", v2PullerSwitch, 0},
	{"imagePuller.spec", "", v2PullerSpec, 0},
	{"gitServices.github", "", v2Stay, 54},
	{"gitServices.gitlab", "", v2Stay, 54},
	{"gitServices.bitbucket", "", v2Stay, 54},
}

// v2PlatformOnly lists the fields that the other platform ignores.
var v2PlatformOnly = map[string][]string{
	onKubernetes: {"server.cheServerIngress.labels", "server.cheServerIngress.annotations", "k8s.ingressDomain", "k8s.ingressClass", "k8s.tlsSecretName"},
	onOpenShift:  {"server.cheServerRoute.labels", "server.cheServerRoute.annotations", "server.cheServerRoute.domain"},
}

// v2Dropped lists the fields that v2 lacks, each with its harmless value, if any.
var v2Dropped = map[string]string{
	"server": `cheFlavor=che allowUserDefinedWorkspaceNamespaces=false selfSignedCert=false tlsSupport=true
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

// v2ContainerFields are the fields of a v2 container that v1 can set.
var v2ContainerFields = [...]struct {
	to      string
	convert v2Converter
	since   int
}{
	{"image", v2Text, 0},
	{"env", v2Verbatim, 52},
	{"imagePullPolicy", v2Text, 0},
	{"resources.request.memory", v2Quantity, 0}, // singular, unlike a pod's
	{"resources.request.cpu", v2Quantity, 0},
	{"resources.limits.memory", v2Quantity, 0},
	{"resources.limits.cpu", v2Quantity, 0},
}

// A v2Container names the v1 field behind each of v2ContainerFields.
type v2Container struct {
	list, name string
	fields     [7]string
}

var v2Containers = []*v2Container{
	v2Component("cheServer", "FLAVOR", "cheImage", "cheServerEnv", "cheImagePullPolicy", "server"),
	v2Component("dashboard", "FLAVOR-dashboard", "dashboardImage", "dashboardEnv", "dashboardImagePullPolicy", "dashboard"),
	v2Component("devfileRegistry", "devfile-registry", "devfileRegistryImage", "devfileRegistryEnv", "devfileRegistryPullPolicy", "devfileRegistry"),
	v2Component("pluginRegistry", "plugin-registry", "pluginRegistryImage", "pluginRegistryEnv", "pluginRegistryPullPolicy", "pluginRegistry"),
	{v2Gateway, "gateway", [...]string{"server.singleHostGatewayImage", "auth.gatewayEnv", 6: ""}},
	{v2Gateway, "configbump", [...]string{"server.singleHostGatewayConfigSidecarImage", "auth.gatewayConfigBumpEnv", 6: ""}},
	{v2Gateway, "oauth-proxy", [...]string{"auth.gatewayAuthenticationSidecarImage", "auth.gatewayOAuthProxyEnv", 6: ""}},
	{v2Gateway, "kube-rbac-proxy", [...]string{"auth.gatewayAuthorizationSidecarImage", "auth.gatewayKubeRbacProxyEnv", 6: ""}},
}

func v2Component(component, name, image, env, pullPolicy, resources string) *v2Container {
	c := &v2Container{list: "components." + component + ".deployment.containers", name: name}
	for i, field := range []string{
		image, env, pullPolicy, resources + "MemoryRequest", resources + "CpuRequest", resources + "MemoryLimit", resources + "CpuLimit",
	} {
		c.fields[i] = "server." + field
	}
	return c
}

// v2Tree returns the tables as one tree of fields, rooted at spec.
var v2Tree = sync.OnceValue(func() *v2Field {
	spec := &v2Field{from: manifest.Path{"spec"}}
	for _, row := range v2Mapped {
		f := spec.member(row.from)
		if f.convert, f.since = row.convert, row.since; row.to != "" {
			f.to = underSpec(row.to)
		}
	}
	for _, container := range v2Containers {
		for i, row := range v2ContainerFields {
			if from := container.fields[i]; from != "" {
				f := spec.member(from)
				f.container, f.to, f.convert, f.since = container, manifest.ParsePath(row.to), row.convert, row.since
			}
		}
	}
	for platform, paths := range v2PlatformOnly {
		for _, path := range paths {
			spec.member(path).platform = platform
		}
	}
	for block, fields := range v2Dropped {
		for field := range strings.FieldsSeq(fields) {
			name, harmless, _ := strings.Cut(field, "=")
			spec.member(block + "." + name).harmless = harmless
		}
	}
	spec.member("server.cheImage").convert = v2ServerImage
	spec.member("server.openVSXRegistryURL").keepsEmpty = true // "" means the embedded registry
	return spec
})

// member returns the field at a path below f, which it adds if need be.
func (f *v2Field) member(path string) *v2Field {
	for name := range strings.SplitSeq(path, ".") {
		if f.members == nil {
			f.members = map[string]*v2Field{}
		}
		if f.members[name] == nil {
			f.members[name] = &v2Field{from: f.from.Key(name)}
		}
		f = f.members[name]
	}
	return f
}
