package conversion

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che"
)

// serverImage joins the server's image and tag, which v1 keeps apart.
func serverImage(c *plan, f *field, value *manifest.Node) {
	image, ok := c.text(f, value)
	if !ok {
		return
	}
	if old := c.Cluster.Release(che.Release{}); old.Precedes(che.V2Release) {
		c.warn(f.from, fmt.Sprintf("the server's image carries over, but %s, so the new operator may be made to run the old server", old.Source()),
			"delete the image, or name one that matches the new operator")
	}
	tag := c.v1("server.cheImageTag").Text()
	switch {
	case hasTag(image):
	case tag != "":
		c.moveAs(f, image+":"+tag)
		c.edits = append(c.edits, manifest.Delete(c.Object, che.Spec("server.cheImageTag")).CommentsTo(c.target(f)))
		return
	case strings.Contains(image, "@"):
		c.fail(f.from, fmt.Sprintf("the image %q lacks its digest", image), "put the digest in spec.server.cheImageTag")
	default:
		tag = fmt.Sprintf("7.%d.0", cmp.Or(c.release().Min, che.NewestRelease))
		image += ":" + tag
		c.warn(f.from, fmt.Sprintf("the server image has no tag: v1 added the operator's version and v2 does not, so it gets the tag %s", tag),
			"check that this tag exists and matches the operator (--che-release sets it), and raise it with each upgrade")
	}
	c.moveAs(f, image)
}

// hasTag reports whether an image has a tag or digest. A registry's port
// and the default in ${NAME:=default} have a colon too.
func hasTag(image string) bool {
	image = variable.ReplaceAllString(image, "")
	return strings.Contains(image[strings.LastIndexByte(image, '/')+1:], ":")
}

func imageTag(c *plan, f *field, value *manifest.Node) {
	tag, _ := c.text(f, value)
	switch image := c.v1("server.cheImage").Text(); {
	case image == "":
		c.warn(f.from, fmt.Sprintf("the server's image tag %s is dropped: v2 has no tag without an image, so the operator runs its own version of the server", tag),
			fmt.Sprintf("if you need the old server, set the image quay.io/eclipse/che-server:%s in spec.components.cheServer.deployment.containers[0]", tag))
	case !hasTag(image):
		return // it goes with the image
	case !strings.HasSuffix(image, ":"+tag):
		c.warn(f.from, fmt.Sprintf("the tag %s is dropped, as the image %s has a tag or digest already", tag, image), "check which of the two you meant")
	}
	c.remove(f.from)
}

// devfileRegistries puts the single URL ahead of the list, as v1 did.
func devfileRegistries(c *plan, f *field, list *manifest.Node) {
	single := che.Spec("server.devfileRegistryUrl")
	url := c.Get(single)
	if url.IsEmpty() || !list.IsList() {
		c.move(f)
		return
	}
	c.moveAs(&field{from: single, to: f.to.Index(0).Key("url")}, url.Text())
	next := 1
	for i, item := range list.Items() {
		if item.Get("url").Text() != url.Text() {
			c.move(&field{from: f.from.Index(i), to: f.to.Index(next)})
			next++
		}
	}
	c.edits = append(c.edits, manifest.Delete(c.Object, f.from).CommentsTo(f.to))
}

func devfileRegistryURL(c *plan, f *field, value *manifest.Node) {
	if url, ok := c.text(f, value); ok && !c.hasV1("server.externalDevfileRegistries") {
		c.moveAs(&field{from: f.from, to: f.to.Index(0).Key("url")}, url)
	}
}

// pluginRegistryURL keeps the URL only where v1 used it.
func pluginRegistryURL(c *plan, f *field, value *manifest.Node) {
	external := c.v1("server.externalPluginRegistry")
	if on, _ := parseBool(external); on || isVariable(external) {
		asText(c, f, value)
		return
	}
	c.remove(f.from)
	c.warn(f.from, "pluginRegistryUrl is dropped: it had no effect without externalPluginRegistry: true",
		"to use that registry, list it in spec.components.pluginRegistry.externalPluginRegistries")
}

func headerMessage(c *plan, f *field, value *manifest.Node) {
	c.set(f, f.to.Parent().Key("show"), true)
	asText(c, f, value)
}

// pullerSwitch leaves out an "enable: false" that is all there is to the block.
func pullerSwitch(c *plan, f *field, value *manifest.Node) {
	if on, ok := value.Bool(); ok && !on && isBlank(c.v1("imagePuller.spec")) {
		c.remove(f.from)
		return
	}
	c.staying++
}

func pullerSpec(c *plan, f *field, value *manifest.Node) {
	if isBlank(value) {
		c.remove(f.from)
		return
	}
	c.staying++
	for _, e := range value.Entries() {
		if e.Value.IsEmpty() {
			c.remove(f.from.Key(e.Key))
		}
	}
}

// isBlank reports whether a value is empty or a map of blank values.
func isBlank(n *manifest.Node) bool {
	return n.IsEmpty() || n.IsMap() && !slices.ContainsFunc(n.Entries(), func(e manifest.Entry) bool { return !isBlank(e.Value) })
}

const (
	proxySecret = "proxy-credentials"
	partOfChe   = "app.kubernetes.io/part-of=che.eclipse.org"
)

func (c *plan) hasInlineProxyLogin() bool {
	return c.hasV1("server.proxyUser") && c.hasV1("server.proxyPassword") && !c.hasV1("server.proxySecret")
}

// proxyUser names a Secret in place of the inline login. It does not write
// that Secret, which would put the password into the repository again.
func proxyUser(c *plan, f *field, _ *manifest.Node) {
	if !c.hasInlineProxyLogin() {
		c.drop(f)
		return
	}
	c.set(f, f.to, proxySecret)
	c.remove(f.from)
	c.warn(f.from, "v2 takes the proxy's user and password only from a Secret, so both are removed and the Secret "+proxySecret+" is named instead",
		fmt.Sprintf(`before you apply this, run: %[1]s create secret generic %[2]s --from-literal=user="$PROXY_USER" --from-literal=password="$PROXY_PASSWORD" && %[1]s label secret %[2]s %[3]s`,
			c.kubectl(), proxySecret, partOfChe))
}

func proxyPassword(c *plan, f *field, _ *manifest.Node) {
	if c.hasInlineProxyLogin() {
		c.remove(f.from)
		return
	}
	c.drop(f)
}

func trustStore(c *plan, f *field, value *manifest.Node) {
	name, _ := c.text(f, value)
	c.remove(f.from)
	c.warn(f.from, fmt.Sprintf("v2 finds trusted certificates by label, not by name, so the reference to ConfigMap %s is removed", name),
		fmt.Sprintf("put these labels in its manifest or, before you apply this, run: %s label configmap %s --overwrite %s app.kubernetes.io/component=ca-bundle",
			c.kubectl(), shellWord(name), partOfChe))
}

func gitCertificate(c *plan, f *field, value *manifest.Node) {
	if on, _ := c.boolean(f, value); !on {
		c.remove(f.from)
		return
	}
	c.moveAs(f, cmp.Or(c.Root.Get("status", "gitServerTLSCertificateConfigMapName").Text(), "che-git-self-signed-cert"))
}

// kubectl starts a command for Che's namespace.
func (c *plan) kubectl() string {
	if c.Namespace == "" {
		return `kubectl -n "$CHE_NAMESPACE"`
	}
	return "kubectl -n " + shellWord(c.Namespace)
}

var plainWord = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
