package conversion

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

// verbatim leaves the value's type to the schema rule.
func verbatim(c *plan, f *field, _ *manifest.Node) { c.move(f) }

// stay is for a field that has the same name in the same block in v2.
func stay(c *plan, _ *field, _ *manifest.Node) { c.staying++ }

// asText quotes a number or boolean that was typed where a string belongs.
func asText(c *plan, f *field, value *manifest.Node) {
	if text, ok := c.text(f, value); ok {
		c.moveAs(f, text)
	}
}

func asBoolean(c *plan, f *field, value *manifest.Node) {
	if c.movedPlaceholder(f, value, "a boolean") {
		return
	}
	if b, ok := c.boolean(f, value); ok {
		c.moveAs(f, b)
	}
}

func ifTrue(c *plan, f *field, value *manifest.Node) {
	if b, ok := parseBool(value); ok && !b {
		c.remove(f.from)
		return
	}
	asBoolean(c, f, value)
}

func asInteger(c *plan, f *field, value *manifest.Node) {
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

// asQuantity writes a quantity in its canonical form, as the operator does.
func asQuantity(c *plan, f *field, value *manifest.Node) {
	if isVariable(value) {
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

// asList splits a string into its trimmed items.
func asList(separator string) converter {
	return func(c *plan, f *field, value *manifest.Node) {
		text, ok := c.text(f, value)
		if !ok {
			return
		}
		items := splitItems(text, separator)
		if len(items) == 0 {
			c.remove(f.from)
			return
		}
		c.moveAs(f, items)
		if isVariable(value) {
			c.warn(f.from, fmt.Sprintf("%s becomes a list, in which a placeholder is one item", f.from),
				fmt.Sprintf("if it stands for several items joined by %q, give each its own in %s", separator, f.to))
		}
	}
}

func splitItems(text, separator string) []string {
	items := strings.Split(text, separator)
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// variable matches ${NAME}, the $NAME and $(NAME) of envsubst and kustomize,
// OpenShift's ${{NAME}}, and the actions of Jinja and Go templates.
var variable = regexp.MustCompile(`\$?\{\{.+?\}\}|\{%.+%\}|\$(\{[^{}]+\}|\(\w+\)|[A-Za-z_]\w*)`)

func isVariable(value *manifest.Node) bool { return variable.MatchString(value.Text()) }

func parseBool(value *manifest.Node) (b, ok bool) {
	if b, ok := value.Bool(); ok {
		return b, true
	}
	b, err := strconv.ParseBool(strings.TrimSpace(value.Text()))
	return b, err == nil
}

func (c *plan) text(f *field, value *manifest.Node) (string, bool) {
	if !value.IsScalar() {
		c.fail(f.from, fmt.Sprintf("%s is %s, but v1 takes a string", f.from, value.Type()), "write it as one string")
	}
	return value.Text(), value.IsScalar()
}

func (c *plan) boolean(f *field, value *manifest.Node) (b, ok bool) {
	if b, ok = parseBool(value); !ok {
		c.failValue(f, value, "true or false", "write one of the two")
	}
	return b, ok
}

// movedPlaceholder moves a value that is filled in later as it stands.
func (c *plan) movedPlaceholder(f *field, value *manifest.Node, want string) bool {
	if !isVariable(value) {
		return false
	}
	c.move(f)
	if strings.HasPrefix(value.Text(), "${{") { // OpenShift fills this in as JSON, whatever the quotes
		return true
	}
	c.warn(f.from, fmt.Sprintf("%s holds a placeholder, and %s takes %s", f.from, f.to, want),
		"make sure that it has no quotes around it once it is filled in")
	return true
}

// awaits reports whether a value that the conversion must know is a placeholder, and notes that.
func (c *plan) awaits(at manifest.Path, value *manifest.Node) bool {
	if isVariable(value) {
		c.unfilled = at
	}
	return isVariable(value)
}

func (c *plan) failValue(f *field, value *manifest.Node, want, advice string) {
	if c.awaits(f.from, value) {
		return
	}
	got := value.Type()
	if value.IsScalar() {
		got = strconv.Quote(value.Text())
	}
	c.fail(f.from, fmt.Sprintf("%s is %s, not %s", f.from, got, want), advice)
}
