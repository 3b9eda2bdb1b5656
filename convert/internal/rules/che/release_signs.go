package che

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// DevWorkspaceBlock is the block of v1 whose required member, enable, chose
// the engine up to LastOldEngine.
var DevWorkspaceBlock = Spec("devWorkspace")

var (
	statusVersion = manifest.Path{"status", "cheVersion"}
	serverTag     = Spec("server.cheImageTag")
	// The images of v1 other than the server's.
	componentImages = SpecPaths("server.dashboardImage", "server.devfileRegistryImage", "server.pluginRegistryImage", "auth.identityProviderImage")

	versionInTag   = regexp.MustCompile(`^v?([0-9]+\.[0-9]+)($|[.-])`)
	codeReadyImage = regexp.MustCompile(`(^|[/-])(codeready|crw)($|[/-])`)
	// The tag of any other image need not be a Che release.
	upstreamImages = []string{"che-dashboard", "che-devfile-registry", "che-plugin-registry", keycloakImage}
)

// oldEngineFields are the fields of v1 that went out of use with the old
// engine: those of the Keycloak that the operator ran, of the ways to expose
// workspaces, and of the job that prepared their claims.
var oldEngineFields = SpecPaths(strings.Fields(`
	auth.debug auth.externalIdentityProvider auth.gatewayHeaderRewriteSidecarImage auth.identityProviderAdminUserName
	auth.identityProviderClientId auth.identityProviderContainerResources auth.identityProviderImage
	auth.identityProviderImagePullPolicy auth.identityProviderIngress auth.identityProviderPassword
	auth.identityProviderPostgresPassword auth.identityProviderPostgresSecret auth.identityProviderRealm
	auth.identityProviderRoute auth.identityProviderSecret auth.initialOpenShiftOAuthUser auth.nativeUserMode
	auth.openShiftoAuth auth.updateAdminPassword k8s.ingressStrategy k8s.singleHostExposureType
	server.allowUserDefinedWorkspaceNamespaces server.dashboardIngress server.dashboardRoute server.devfileRegistryIngress
	server.devfileRegistryRoute server.disableInternalClusterSVCNames server.pluginRegistryIngress
	server.pluginRegistryRoute server.selfSignedCert server.serverExposureStrategy storage.preCreateSubPaths`)...)

const keycloakImage = "che-keycloak"

// OldEngine returns the release of something that shows the old engine, but no version.
func OldEngine(sign string) Release {
	return Release{Min: 1, Max: LastOldEngine, Name: fmt.Sprintf("the old workspace engine (Che 7.%d or older)", LastOldEngine), Sign: sign}
}

// ReleaseInTag returns the release that an image tag or a version starts with, if any.
func ReleaseInTag(field, tag string) (r Release) {
	number := versionInTag.FindStringSubmatch(tag)
	if number == nil {
		return r
	}
	sign := fmt.Sprintf("the %s in %s", number[1], field)
	if strings.HasPrefix(number[1], "6.") {
		return OldEngine(sign)
	}
	if r, ok := ParseRelease(number[1]); ok {
		r.Sign = sign
		return r
	}
	return r
}

// Release returns the release that reads c: named if that is known, or else
// the one that c shows, if any.
func (c Cluster) Release(named Release) Release {
	// What a converted object shows is the release that it is leaving.
	if named.IsKnown() || c.IsV2() && (c.Written(manifest.Path{"apiVersion"}) || c.Written(V2.ServerImage)) {
		return named
	}
	version := c.oldestVersion()
	if c.IsV2() {
		if version.Precedes(V2Release) {
			return named // such a release cannot read v2
		}
		return version
	}
	if version.HasOldEngine() {
		return version
	}
	if sign := c.codeReadySign(); sign != "" {
		return OldEngine(sign)
	}
	if sign := c.engineSign(); sign != "" && !version.IsKnown() {
		return OldEngine(sign)
	}
	return version
}

func (c Cluster) oldestVersion() (oldest Release) {
	consider := func(at manifest.Path, tag string) {
		if tag == "" {
			return
		}
		if r := ReleaseInTag(at.String(), tag); r.IsKnown() && (!oldest.IsKnown() || r.Max < oldest.Max) {
			oldest = r
		}
	}
	consider(statusVersion, c.Get(statusVersion).Text())
	consider(c.Layout.ServerImage, tagOf(c.Get(c.Layout.ServerImage).Text()))
	if c.IsV2() {
		return oldest
	}
	consider(serverTag, c.Get(serverTag).Text())
	for _, at := range componentImages {
		if name, tag := nameAndTag(c.Get(at).Text()); slices.Contains(upstreamImages, name) && strings.HasPrefix(tag, "7.") {
			consider(at, tag)
		}
	}
	return oldest
}

func nameAndTag(image string) (name, tag string) {
	image, _, _ = strings.Cut(image, "@")
	name, tag, _ = strings.Cut(image[strings.LastIndexByte(image, '/')+1:], ":")
	return name, tag
}

func tagOf(image string) string {
	_, tag := nameAndTag(image)
	return tag
}

// codeReadySign says what shows that a v1 object is for CodeReady Workspaces,
// all of whose releases have the old engine.
func (c Cluster) codeReadySign() string {
	if strings.EqualFold(c.Get(Spec("server.cheFlavor")).Text(), "codeready") {
		return "cheFlavor: codeready"
	}
	for _, at := range append(SpecPaths("server.cheImage", "server.airGapContainerRegistryOrganization"), componentImages...) {
		if codeReadyImage.MatchString(c.Get(at).Text()) {
			return "the CodeReady name in " + at.String()
		}
	}
	return ""
}

// engineSign says what else suggests the old engine. An upgrade may leave these behind.
func (c Cluster) engineSign() string {
	block := c.Get(DevWorkspaceBlock)
	isLater := func(e manifest.Entry) bool {
		return e.Value.IsSet() && Since(DevWorkspaceBlock.Key(e.Key)) > LastOldEngine
	}
	switch {
	case slices.ContainsFunc(block.Entries(), isLater):
	case isFalse(block.Get("enable")):
		return "devWorkspace.enable: false"
	case isFalse(c.Get(V1.Properties.Key("CHE_DEVWORKSPACES_ENABLED"))):
		return "CHE_DEVWORKSPACES_ENABLED: false"
	case c.Root.Get("status", "keycloakProvisioned").Text() == "true":
		return "status.keycloakProvisioned: true"
	case strings.HasPrefix(c.Name, "codeready") && c.Get(Spec("server.cheFlavor")).IsEmpty():
		return "the name " + c.Name
	default:
		return cmp.Or(c.retiredImage(), c.retiredField())
	}
	return ""
}

// retiredField names a field that only the old engine used. An empty one counts,
// as the samples of those releases list them so. Users seldom delete such fields,
// so anything newer outweighs them.
func (c Cluster) retiredField() string {
	i := slices.IndexFunc(oldEngineFields, c.Has)
	if i < 0 || strings.EqualFold(c.Get(Spec("server.cheFlavor")).Text(), "devspaces") {
		return ""
	}
	for _, block := range c.Root.Get("spec").Entries() {
		for _, e := range block.Value.Entries() {
			if e.Value.IsSet() && Since(manifest.Path{"spec", block.Key, e.Key}) > LastOldEngine {
				return ""
			}
		}
	}
	return "the field " + oldEngineFields[i].String()
}

// retiredImage says which image was last built for the old engine: Che had
// dropped the tag nightly, and its Keycloak, by 7.42.
func (c Cluster) retiredImage() string {
	const nightly = "nightly"
	if c.Get(serverTag).Text() == nightly {
		return "cheImageTag: nightly"
	}
	if tagOf(c.Get(V1.ServerImage).Text()) == nightly {
		return "the tag nightly in " + V1.ServerImage.String()
	}
	for _, at := range componentImages {
		switch name, tag := nameAndTag(c.Get(at).Text()); {
		case name == keycloakImage:
			return "Che's own Keycloak in " + at.String()
		case tag == nightly && slices.Contains(upstreamImages, name):
			return "the tag nightly in " + at.String()
		}
	}
	return ""
}

func isFalse(n *manifest.Node) bool {
	on, isBool := n.Bool()
	return isBool && !on || strings.EqualFold(n.Text(), "false")
}
