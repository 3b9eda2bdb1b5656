package che

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// target returns where f goes. It writes the names of a container list when
// the first field goes there.
func (c *v2Plan) target(f *v2Field) manifest.Path {
	if f.container == nil {
		return f.to
	}
	list := f.container.list
	if c.containers[list] == nil {
		var items []manifest.Map
		for _, other := range v2Containers {
			if other.list == list && slices.ContainsFunc(other.fields[:], c.hasV1) {
				c.containers[list] = append(c.containers[list], other.name)
				items = append(items, manifest.Map{{Key: "name", Value: strings.Replace(other.name, "FLAVOR", c.Flavor, 1)}})
			}
		}
		c.set(f, underSpec(list), items)
	}
	return underSpec(list).Index(slices.Index(c.containers[list], f.container.name)).Key(f.to...)
}

// v1 returns the value of a field below spec.
func (c *v2Plan) v1(path string) *manifest.Node { return c.Get(underSpec(path)) }

func (c *v2Plan) hasV1(path string) bool { return path != "" && !c.v1(path).IsEmpty() }

func (c *v2Plan) move(f *v2Field) {
	to := c.target(f)
	c.edits = append(c.edits, manifest.Move(c.Object, f.from, to))
}

func (c *v2Plan) moveAs(f *v2Field, value any) {
	to := c.target(f)
	c.edits = append(c.edits, manifest.Move(c.Object, f.from, to).As(value))
}

// set writes a value that f calls for. A new top-level block goes where f's stood.
func (c *v2Plan) set(f *v2Field, path manifest.Path, value any) {
	c.edits = append(c.edits, manifest.Set(c.Object, path, value).After(f.from[1]))
}

// remove deletes a field with its comments, which would describe nothing.
func (c *v2Plan) remove(path manifest.Path) {
	c.edits = append(c.edits, manifest.Delete(c.Object, path).WithComments())
}

// drop removes a field that is set, and has it reported with its block.
func (c *v2Plan) drop(f *v2Field) {
	c.remove(f.from)
	c.dropped = append(c.dropped, f)
}

func (c *v2Plan) report(severity rule.Severity, at manifest.Path, message, advice string) {
	c.findings = append(c.findings, rule.Finding{Severity: severity, Object: c.Object, At: at, Message: message, Advice: advice})
}

func (c *v2Plan) fail(at manifest.Path, message, advice string) {
	c.report(rule.Error, at, message, advice)
}

func (c *v2Plan) warn(at manifest.Path, message, advice string) {
	c.report(rule.Warning, at, message, advice)
}
