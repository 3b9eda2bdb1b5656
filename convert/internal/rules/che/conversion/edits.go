package conversion

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
)

// target returns where f goes. It writes the names of a container list when
// the first field goes there.
func (c *plan) target(f *field) manifest.Path {
	if f.container == nil {
		return f.to
	}
	list := f.container.list
	if c.containers[list] == nil {
		var items []manifest.Map
		for _, other := range containerSources {
			if other.list == list && slices.ContainsFunc(other.fields[:], c.hasV1) {
				c.containers[list] = append(c.containers[list], other.name)
				items = append(items, manifest.Map{{Key: "name", Value: strings.Replace(other.name, "FLAVOR", c.Flavor, 1)}})
			}
		}
		c.set(f, che.Spec(list), items)
	}
	return che.Spec(list).Index(slices.Index(c.containers[list], f.container.name)).Key(f.to...)
}

// v1 returns the value of a field below spec.
func (c *plan) v1(path string) *manifest.Node { return c.Get(che.Spec(path)) }

func (c *plan) hasV1(path string) bool { return path != "" && !c.v1(path).IsEmpty() }

func (c *plan) move(f *field) {
	to := c.target(f)
	c.edits = append(c.edits, manifest.Move(c.Object, f.from, to))
}

func (c *plan) moveAs(f *field, value any) {
	to := c.target(f)
	c.edits = append(c.edits, manifest.Move(c.Object, f.from, to).As(value))
}

// set writes a value that f calls for. A new top-level block goes where f's stood.
func (c *plan) set(f *field, path manifest.Path, value any) {
	c.edits = append(c.edits, manifest.Set(c.Object, path, value).After(f.from[1]))
}

// remove deletes a field with its comments, which would describe nothing.
func (c *plan) remove(path manifest.Path) {
	c.edits = append(c.edits, manifest.Delete(c.Object, path).WithComments())
}

// drop removes a field that is set, and has it reported with its block.
func (c *plan) drop(f *field) {
	c.remove(f.from)
	c.dropped = append(c.dropped, f)
}

func (c *plan) report(severity rule.Severity, at manifest.Path, message, advice string) {
	c.findings = append(c.findings, rule.Finding{Severity: severity, Object: c.Object, At: at, Message: message, Advice: advice})
}

func (c *plan) fail(at manifest.Path, message, advice string) {
	c.report(rule.Error, at, message, advice)
}

func (c *plan) warn(at manifest.Path, message, advice string) {
	c.report(rule.Warning, at, message, advice)
}
