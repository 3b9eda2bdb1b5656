package che

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth/berth/convert/internal/manifest"
)

// The converters in this file change a value's type and know no one field.

// v2Verbatim leaves the value's type to the schema rule.
func v2Verbatim(c *v2Plan, f *v2Field, _ *manifest.Node) { c.move(f) }

// v2Stay is for a field that has the same name in the same block in v2.
func v2Stay(c *v2Plan, _ *v2Field, _ *manifest.Node) { c.staying++ }

// v2Text quotes a number or boolean that was typed where a string belongs.
func v2Text(c *v2Plan, f *v2Field, value *manifest.Node) {
	if text, ok := c.text(f, value); ok {
		c.moveAs(f, text)
	}
}

func v2Boolean(c *v2Plan, f *v2Field, value *manifest.Node) {
	if c.movedPlaceholder(f, value, "a boolean") {
		return
	}
	if b, ok := c.boolean(f, value); ok {
		c.moveAs(f, b)
	}
}

func v2IfTrue(c *v2Plan, f *v2Field, value *manifest.Node) {
	if b, ok := v2ParseBool(value); ok && !b {
		c.remove(f.from)
		return
	}
	v2Boolean(c, f, value)
}

func v2Integer(c *v2Plan, f *v2Field, value *manifest.Node) {
	if c.movedPlaceholder(f, value, "a number") {
		return
	}
	n, ok := value.Int()
	if !ok {
		var err error
		if n, err = strconv.ParseInt(strings.TrimSpace(value.Text()), 10, 64); err != nil {
			c.failValue(f, value, "a whole number", "write digits only")
			return
		}
	}
	c.moveAs(f, n)
}

// v2Quantity writes a quantity in its canonical form, as the operator does.
func v2Quantity(c *v2Plan, f *v2Field, value *manifest.Node) {
	if v2IsVariable(value) {
		c.move(f)
		return
	}
	text := strings.TrimSpace(value.Text())
	// Parsing an exponent takes time and memory in proportion to its value.
	if i := strings.IndexAny(text, "eE"); i < 0 || len(text)-i <= len("e-18") {
		if q, err := resource.ParseQuantity(text); err == nil {
			c.moveAs(f, q.String())
			return
		}
	}
	c.failValue(f, value, "a Kubernetes quantity", "write it like 512Mi, 1Gi, 1G or 500m")
}

// v2List splits a string into its trimmed items.
func v2List(separator string) v2Converter {
	return func(c *v2Plan, f *v2Field, value *manifest.Node) {
		text, ok := c.text(f, value)
		if !ok {
			return
		}
		items := v2Split(text, separator)
		if len(items) == 0 {
			c.remove(f.from)
			return
		}
		c.moveAs(f, items)
		if v2IsVariable(value) {
			c.warn(f.from, fmt.Sprintf("%s becomes a list, in which a placeholder is one item", f.from),
				fmt.Sprintf("if it stands for several items joined by %q, give each its own in %s", separator, f.to))
		}
	}
}

func v2Split(text, separator string) []string {
	items := strings.Split(text, separator)
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// v2Variable matches ${NAME}, and the $NAME and $(NAME) of envsubst and kustomize.
var v2Variable = regexp.MustCompile(`\$(\{[^{}]+\}|\(\w+\)|[A-Za-z_]\w*)`)

func v2IsVariable(value *manifest.Node) bool { return v2Variable.MatchString(value.Text()) }

func v2ParseBool(value *manifest.Node) (b, ok bool) {
	if b, ok := value.Bool(); ok {
		return b, true
	}
	b, err := strconv.ParseBool(strings.TrimSpace(value.Text()))
	return b, err == nil
}

func (c *v2Plan) text(f *v2Field, value *manifest.Node) (string, bool) {
	if !value.IsScalar() {
		c.fail(f.from, fmt.Sprintf("%s is %s, but v1 takes a string", f.from, value.Type()), "write it as one string")
	}
	return value.Text(), value.IsScalar()
}

func (c *v2Plan) boolean(f *v2Field, value *manifest.Node) (b, ok bool) {
	if b, ok = v2ParseBool(value); !ok {
		c.failValue(f, value, "true or false", "write one of the two")
	}
	return b, ok
}

// movedPlaceholder moves a value that is filled in later as it stands.
func (c *v2Plan) movedPlaceholder(f *v2Field, value *manifest.Node, want string) bool {
	if !v2IsVariable(value) {
		return false
	}
	c.move(f)
	c.warn(f.from, fmt.Sprintf("%s holds a placeholder, and %s takes %s", f.from, f.to, want),
		"make sure that it has no quotes around it once it is filled in")
	return true
}

func (c *v2Plan) failValue(f *v2Field, value *manifest.Node, want, advice string) {
	got := value.Type()
	if value.IsScalar() {
		got = strconv.Quote(value.Text())
	}
	c.fail(f.from, fmt.Sprintf("%s is %s, not %s", f.from, got, want), advice)
}
