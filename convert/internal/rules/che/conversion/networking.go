package conversion

import (
	"fmt"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
)

const (
	classAnnotation = "kubernetes.io/ingress.class"
	defaultClass    = "nginx"
)

// ingressDefaults are the annotations that v1 merged with the user's, and
// that v2 sets only if the user has none.
var ingressDefaults = manifest.Map{
	{Key: classAnnotation, Value: defaultClass},
	{Key: "nginx.ingress.kubernetes.io/proxy-read-timeout", Value: "3600"},
	{Key: "nginx.ingress.kubernetes.io/proxy-connect-timeout", Value: "3600"},
	{Key: "nginx.ingress.kubernetes.io/ssl-redirect", Value: "true"},
	{Key: "nginx.ingress.kubernetes.io/proxy-buffer-size", Value: "16k"},
	{Key: "nginx.org/websocket-services", Value: "che-gateway"},
}

func ingressAnnotations(c *plan, f *field, custom *manifest.Node) {
	if !custom.IsMap() {
		c.fail(f.from, fmt.Sprintf("%s is %s, not a map", f.from, custom.Type()), "write one annotation a line, as key: value")
		return
	}
	c.move(f)
	c.completeAnnotations(f, custom)
}

func ingressClass(c *plan, f *field, value *manifest.Node) {
	class, ok := c.text(f, value)
	custom := c.v1("server.cheServerIngress.annotations")
	switch override := custom.Get(classAnnotation); {
	case !ok:
	case override.IsSet():
		c.remove(f.from)
		if override.Text() != class {
			c.report(rule.Info, f.from, fmt.Sprintf("the ingress class %s is dropped: the annotation %s: %s overrides it", class, classAnnotation, override.Text()), "")
		}
	case !custom.IsEmpty(): // it goes with the annotations
	case class == defaultClass:
		c.remove(f.from)
	default:
		c.completeAnnotations(f, nil)
	}
}

// completeAnnotations adds the class and the defaults that custom lacks.
func (c *plan) completeAnnotations(f *field, custom *manifest.Node) {
	before := len(c.edits)
	for _, d := range ingressDefaults {
		switch class := c.v1("k8s.ingressClass"); {
		case custom.Get(d.Key).IsSet():
		case d.Key == classAnnotation && !class.IsEmpty():
			c.moveAs(&field{from: che.Spec("k8s.ingressClass"), to: f.to.Key(d.Key)}, class.Text())
		default:
			c.set(f, f.to.Key(d.Key), d.Value)
		}
	}
	if len(c.edits) > before {
		c.report(rule.Info, f.from, "the operator's default Ingress annotations are written out in spec.networking.annotations: "+
			"v1 merged them with yours, but v2 drops them once any annotation is set", "")
	}
}

// wildcardSecret gives way to the host's own secret, as v2 has one field for both.
func wildcardSecret(c *plan, f *field, value *manifest.Node) {
	own := c.v1("server.cheHostTLSSecret")
	if own.IsEmpty() {
		asText(c, f, value)
		return
	}
	c.remove(f.from)
	if name, ok := c.text(f, value); ok && name != own.Text() {
		c.warn(f.from, fmt.Sprintf("v2 has one TLS secret, so %s, which served the workspace endpoints, is dropped in favour of %s", name, own.Text()),
			fmt.Sprintf("make sure that the certificate in %s also covers the workspace hosts, or name one that does in %s", own.Text(), f.to))
	}
}

// asLabels reads "k=v,k=v" as the operator does, but trims and says what it loses.
func asLabels(c *plan, f *field, value *manifest.Node) {
	text, _ := c.text(f, value)
	var (
		labels manifest.Map
		lost   []string
		seen   = map[string]int{}
	)
	for _, item := range splitItems(text, ",") {
		parts := append(strings.Split(item, "="), "")
		key, val := strings.TrimSpace(parts[0]), strings.TrimSpace(parts[1])
		switch {
		case variable.MatchString(item) && !strings.Contains(variable.ReplaceAllString(item, ""), "="):
			c.fail(f.from, fmt.Sprintf("the placeholder %s cannot be split into a label's key and value", item), "write each label as key=${VALUE}")
			continue
		case variable.MatchString(item):
			_, val, _ = strings.Cut(item, "=") // ${NAME:=default} has one of its own
			val = strings.TrimSpace(val)
		case key == "" || val == "":
			lost = append(lost, fmt.Sprintf("%q is dropped", item))
			continue
		case strings.Count(item, "=") > 1:
			lost = append(lost, fmt.Sprintf("%q is cut to %s=%s", item, key, val))
		}
		if i, twice := seen[key]; twice {
			if labels[i].Value != val {
				lost = append(lost, fmt.Sprintf("%q replaces %s=%s", item, key, labels[i].Value))
			}
			labels[i].Value = val
			continue
		}
		seen[key] = len(labels)
		labels = append(labels, manifest.Pair{Key: key, Value: val})
	}
	if len(labels) == 0 {
		c.remove(f.from)
	} else {
		c.moveAs(f, labels)
	}
	if len(lost) > 0 {
		c.warn(f.from, "not every label is a key=value of its own: "+strings.Join(lost, ", "), fmt.Sprintf("correct them in %s", f.to))
	}
}
