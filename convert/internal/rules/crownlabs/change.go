package crownlabs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A change is what the flags ask of each chosen Template. Either part may be zero.
type change struct {
	selector *manifest.Node
	layout   Layout
}

func (c change) apply(p *rule.Pass, t *manifest.Object) {
	installed, crd := crdLayout(p.Index, t)
	layout := cmp.Or(c.layout, installed, usedLayout(t), PerTemplate)
	refuse := func(at manifest.Path, message, advice string) {
		p.Report(rule.Finding{Severity: rule.Error, Object: t, At: at, Message: message, Advice: advice})
	}
	switch {
	case c.selector == nil && usedLayout(t) == "":
		return
	case c.layout == "" && crd != nil && installed == "":
		refuse(specSelector, fmt.Sprintf("the Template CRD in %s has no node selector, so the server would refuse or drop one", crd.File.Name),
			"upgrade CrownLabs to v0.15.0 or later, or name the layout with --crownlabs-layout")
		return
	case len(places(t, layout)) == 0:
		refuse(environments, "the Template has no environment to hold the selector", "add one, or use --crownlabs-layout template")
		return
	case c.selector != nil:
		c.set(p, t, layout)
	case valid(p, t, true):
		move(p, t, layout)
	}
	if c.layout == "" || crd != nil && installed != layout {
		checkLayout(p, t, layout)
	}
}

// places returns where a layout keeps the selectors of t.
func places(t *manifest.Object, layout Layout) (paths []manifest.Path) {
	if layout == PerTemplate {
		return []manifest.Path{specSelector}
	}
	for i := range t.Get(environments).Items() {
		paths = append(paths, environmentSelector(i))
	}
	return paths
}

// strays returns the selectors of t, null ones too, that layout has no field for.
func strays(t *manifest.Object, layout Layout) []manifest.Path {
	other := PerTemplate
	if layout == PerTemplate {
		other = PerEnvironment
	}
	return slices.DeleteFunc(places(t, other), func(at manifest.Path) bool { return t.Get(at) == nil })
}

// write returns the edits that leave t with value in layout, and nothing in the other.
func write(t *manifest.Object, layout Layout, value *manifest.Node) (edits []manifest.Edit) {
	old := strays(t, layout)
	for _, at := range places(t, layout) {
		switch {
		case t.Get(at).Equal(value):
		case len(old) == 0:
			edits = append(edits, manifest.Set(t, at, value))
		case t.Get(old[0]).Equal(value):
			edits, old = append(edits, manifest.Move(t, old[0], at)), old[1:]
		default:
			edits, old = append(edits, manifest.Move(t, old[0], at).As(value)), old[1:]
		}
	}
	for _, at := range old {
		edits = append(edits, manifest.Delete(t, at))
	}
	return edits
}

func (c change) set(p *rule.Pass, t *manifest.Object, layout Layout) {
	edits := write(t, layout, c.selector)
	if len(edits) == 0 {
		return
	}
	used := cmp.Or(usedLayout(t), layout)
	var was []string
	for _, at := range slices.Concat(places(t, used), strays(t, used)) {
		if old := describe(t.Get(at)); !slices.Contains(was, old) {
			was = append(was, old)
		}
	}
	effect := "which pins every instance"
	if letsUserChoose(c.selector) {
		effect = "which lets each user choose a node"
	}
	p.Report(rule.Finding{
		Object: t, At: selectorIn(t, used).At, Fix: edits,
		Message: fmt.Sprintf("the selector of %s becomes %s, %s; it was %s", layout.owner(), manifest.Inline(c.selector), effect, strings.Join(was, " or ")),
		Advice:  "instances that exist keep their old selector until they are made again",
	})
}

func move(p *rule.Pass, t *manifest.Object, layout Layout) {
	old := strays(t, layout)
	if len(old) == 0 {
		return
	}
	source := selectorIn(t, usedLayout(t))
	f := rule.Finding{Object: t, At: old[0], Message: fmt.Sprintf("the selector %s moves to %s", describe(source.Value()), layout.owner())}
	switch odd := disagreement(t, source); {
	case odd == nil:
		f.Fix = write(t, layout, source.Value())
	case layout == PerTemplate && t.Has(specSelector):
		f.Severity, f.At, f.Fix = rule.Warning, odd, write(t, layout, source.Value())
		f.Message = fmt.Sprintf("this selector, %s, is dropped: spec.nodeSelector is already %s, and current CrownLabs reads only that", describe(t.Get(odd)), describe(source.Value()))
		f.Advice = "if the environment's is the right one, set it with --template-selector"
	case layout == PerEnvironment && !t.Has(specSelector):
		f.Message, f.Fix = "the empty field spec.nodeSelector goes", []manifest.Edit{manifest.Delete(t, specSelector)}
	default:
		f.Severity, f.At = rule.Error, odd
		f.Message = fmt.Sprintf("the selectors disagree, so none can stand for all: %s, but %s", source.says(), Selector{t, odd}.says())
		f.Advice = "make them the same, split the Template, or choose one with --template-selector"
	}
	p.Report(f)
}

// disagreement returns the first environment's selector that differs from source.
// Beside spec.nodeSelector, an environment that has none says nothing against it.
func disagreement(t *manifest.Object, source Selector) manifest.Path {
	for _, at := range places(t, PerEnvironment) {
		switch own := t.Get(at); {
		case !own.IsSet() && (t.Has(specSelector) || !source.Value().IsSet()):
		case !own.Equal(source.Value()):
			return at
		}
	}
	return nil
}

// checkLayout warns if the selectors of t, once in layout, are in danger of being dropped.
func checkLayout(p *rule.Pass, t *manifest.Object, layout Layout) {
	installed, crd := crdLayout(p.Index, t)
	f := rule.Finding{Severity: rule.Warning, Object: t, At: specSelector}
	if paths := environmentSelectors(t); len(paths) > 0 {
		f.At = paths[0]
	}
	switch {
	case layout == "":
		return
	case crd != nil && installed != layout:
		f.Message = fmt.Sprintf("the Template CRD in %s has no selector on %s, so the server refuses this Template or drops the selector", crd.File.Name, layout.owner())
		f.Advice = "change the CRD before you apply this, or use --crownlabs-layout " + string(installed)
		if installed == "" {
			f.Advice = "upgrade CrownLabs to v0.15.0 or later before you apply this"
		}
	case layout == PerEnvironment:
		f.Message = "the selector is on the environment, the layout from before CrownLabs v0.15.0; upgrading the CRD drops it without an error"
		f.Advice = "move it with --crownlabs-layout template when you upgrade"
		if installed == PerEnvironment {
			f.Severity = rule.Info // right for the cluster as it is
		}
	default:
		return
	}
	p.Report(f)
}

// checkMixed warns of a Template that has selectors in both layouts.
func checkMixed(p *rule.Pass, t *manifest.Object) bool {
	paths := environmentSelectors(t)
	if len(paths) == 0 || !t.Has(specSelector) {
		return false
	}
	p.Report(rule.Finding{
		Severity: rule.Warning, Object: t, At: paths[0],
		Message: "the Template has selectors in both layouts, which no CRD accepts; current CrownLabs reads only spec.nodeSelector",
		Advice:  "drop those of the environments with --crownlabs-layout template",
	})
	return true
}

func (l Layout) owner() string {
	if l == PerEnvironment {
		return "each environment"
	}
	return "the Template"
}

func (s Selector) says() string {
	owner := "the Template"
	if s.At.Under(environments) {
		owner = "environment " + cmp.Or(s.Object.Get(s.At.Parent()).Get("name").Text(), s.At.Parent().String())
	}
	if !s.Value().IsSet() {
		return owner + " has none"
	}
	return owner + " has " + manifest.Inline(s.Value())
}

func describe(selector *manifest.Node) string {
	if !selector.IsSet() {
		return "absent"
	}
	return manifest.Inline(selector)
}
