package che

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// v2ServerImage joins the server's image and tag, which v1 keeps apart.
func v2ServerImage(c *v2Plan, f *v2Field, value *manifest.Node) {
	image, ok := c.text(f, value)
	tag := c.v1("server.cheImageTag").Text()
	switch {
	case !ok:
		return
	case v2HasTag(image):
	case tag != "":
		c.moveAs(f, image+":"+tag)
		c.edits = append(c.edits, manifest.Delete(c.Object, underSpec("server.cheImageTag")).CommentsTo(c.target(f)))
		return
	case strings.Contains(image, "@"):
		c.fail(f.from, fmt.Sprintf("the image %q lacks its digest", image), "put the digest in spec.server.cheImageTag")
	default:
		tag = fmt.Sprintf("7.%d.0", c.Release)
		image += ":" + tag
		c.warn(f.from, fmt.Sprintf("the server image has no tag: v1 added the operator's version and v2 does not, so it gets the tag %s", tag),
			"check that this tag exists and matches the operator (--che-release sets it), and raise it with each upgrade")
	}
	c.moveAs(f, image)
}

// v2HasTag reports whether an image has a tag or digest. A registry's port
// and the default in ${NAME:=default} have a colon too.
func v2HasTag(image string) bool {
	image = v2Variable.ReplaceAllString(image, "")
	return strings.Contains(image[strings.LastIndexByte(image, '/')+1:], ":")
}

func v2ImageTag(c *v2Plan, f *v2Field, value *manifest.Node) {
	tag, _ := c.text(f, value)
	switch image := c.v1("server.cheImage").Text(); {
	case image == "":
		c.warn(f.from, fmt.Sprintf("the server's image tag %s is dropped: v2 has no tag without an image, so the operator runs its own version of the server", tag),
			fmt.Sprintf("if you need the old server, set the image quay.io/eclipse/che-server:%s in spec.components.cheServer.deployment.containers[0]", tag))
	case !v2HasTag(image):
		return // it goes with the image
	case !strings.HasSuffix(image, ":"+tag):
		c.warn(f.from, fmt.Sprintf("the tag %s is dropped, as the image %s has a tag or digest already", tag, image), "check which of the two you meant")
	}
	c.remove(f.from)
}

// v2DevfileRegistries puts the single URL ahead of the list, as v1 did.
func v2DevfileRegistries(c *v2Plan, f *v2Field, list *manifest.Node) {
	single := underSpec("server.devfileRegistryUrl")
	url := c.Get(single)
	if url.IsEmpty() || !list.IsList() {
		c.move(f)
		return
	}
	c.moveAs(&v2Field{from: single, to: f.to.Index(0).Key("url")}, url.Text())
	next := 1
	for i, item := range list.Items() {
		if item.Get("url").Text() != url.Text() {
			c.move(&v2Field{from: f.from.Index(i), to: f.to.Index(next)})
			next++
		}
	}
	c.edits = append(c.edits, manifest.Delete(c.Object, f.from).CommentsTo(f.to))
}

func v2DevfileRegistryURL(c *v2Plan, f *v2Field, value *manifest.Node) {
	if url, ok := c.text(f, value); ok && !c.hasV1("server.externalDevfileRegistries") {
		c.moveAs(&v2Field{from: f.from, to: f.to.Index(0).Key("url")}, url)
	}
}

// v2PluginRegistryURL keeps the URL only where v1 used it.
func v2PluginRegistryURL(c *v2Plan, f *v2Field, value *manifest.Node) {
	external := c.v1("server.externalPluginRegistry")
	if on, _ := v2ParseBool(external); on || v2IsVariable(external) {
		v2Text(c, f, value)
		return
	}
	c.remove(f.from)
	c.warn(f.from, "pluginRegistryUrl is dropped: it had no effect without externalPluginRegistry: true",
		"to use that registry, list it in spec.components.pluginRegistry.externalPluginRegistries")
}

func v2HeaderMessage(c *v2Plan, f *v2Field, value *manifest.Node) {
	c.set(f, f.to.Parent().Key("show"), true)
	v2Text(c, f, value)
}

// v2PullerSwitch leaves out an "enable: false" that is all there is to the block.
func v2PullerSwitch(c *v2Plan, f *v2Field, value *manifest.Node) {
	if on, ok := value.Bool(); ok && !on && v2IsBlank(c.v1("imagePuller.spec")) {
		c.remove(f.from)
		return
	}
	c.staying++
}

func v2PullerSpec(c *v2Plan, f *v2Field, value *manifest.Node) {
	if v2IsBlank(value) {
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

// v2IsBlank reports whether a value is empty or a map of blank values.
func v2IsBlank(n *manifest.Node) bool {
	return n.IsEmpty() || n.IsMap() && !slices.ContainsFunc(n.Entries(), func(e manifest.Entry) bool { return !v2IsBlank(e.Value) })
}

const (
	v2ProxySecret = "proxy-credentials"
	v2PartOfChe   = "app.kubernetes.io/part-of=che.eclipse.org"
)

func (c *v2Plan) hasInlineProxyLogin() bool {
	return c.hasV1("server.proxyUser") && c.hasV1("server.proxyPassword") && !c.hasV1("server.proxySecret")
}

// v2ProxyUser names a Secret in place of the inline login. It does not write
// that Secret, which would put the password into the repository again.
func v2ProxyUser(c *v2Plan, f *v2Field, _ *manifest.Node) {
	if !c.hasInlineProxyLogin() {
		c.drop(f)
		return
	}
	c.set(f, f.to, v2ProxySecret)
	c.remove(f.from)
	c.warn(f.from, "v2 takes the proxy's user and password only from a Secret, so both are removed and the Secret "+v2ProxySecret+" is named instead",
		fmt.Sprintf(`before you apply this, run: %[1]s create secret generic %[2]s --from-literal=user="$PROXY_USER" --from-literal=password="$PROXY_PASSWORD" && %[1]s label secret %[2]s %[3]s`,
			c.kubectl(), v2ProxySecret, v2PartOfChe))
}

func v2ProxyPassword(c *v2Plan, f *v2Field, _ *manifest.Node) {
	if c.hasInlineProxyLogin() {
		c.remove(f.from)
		return
	}
	c.drop(f)
}

func v2TrustStore(c *v2Plan, f *v2Field, value *manifest.Node) {
	name, _ := c.text(f, value)
	c.remove(f.from)
	c.warn(f.from, fmt.Sprintf("v2 finds trusted certificates by label, not by name, so the reference to ConfigMap %s is removed", name),
		fmt.Sprintf("put these labels in its manifest or, before you apply this, run: %s label configmap %s --overwrite %s app.kubernetes.io/component=ca-bundle",
			c.kubectl(), v2ShellWord(name), v2PartOfChe))
}

func v2GitCertificate(c *v2Plan, f *v2Field, value *manifest.Node) {
	if on, _ := c.boolean(f, value); !on {
		c.remove(f.from)
		return
	}
	c.moveAs(f, cmp.Or(c.Root.Get("status", "gitServerTLSCertificateConfigMapName").Text(), "che-git-self-signed-cert"))
}

// kubectl starts a command for Che's namespace.
func (c *v2Plan) kubectl() string {
	if c.Namespace == "" {
		return `kubectl -n "$CHE_NAMESPACE"`
	}
	return "kubectl -n " + v2ShellWord(c.Namespace)
}

var v2PlainWord = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)

func v2ShellWord(s string) string {
	if v2PlainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
