// Package crownlabs knows where CrownLabs Templates and Instances keep their
// node selectors.
package crownlabs

import (
	"cmp"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

const group = "crownlabs.polito.it"

// The kinds that have a selector. Their pods get no affinity and no tolerations.
var (
	Template = manifest.Kind{Group: group, Name: "Template"}
	Instance = manifest.Kind{Group: group, Name: "Instance"}
)

var (
	specSelector = manifest.Path{"spec", "nodeSelector"}
	environments = manifest.Path{"spec", "environmentList"}
	templateRef  = manifest.Path{"spec", "template.crownlabs.polito.it/TemplateRef"}
)

// A Layout is where a Template keeps its selector. Both have one apiVersion.
type Layout string

// PerTemplate is the current layout, since CrownLabs v0.15.0.
const (
	PerTemplate    Layout = "template"
	PerEnvironment Layout = "environment"
)

// A Selector is the place of a node selector.
type Selector struct {
	Object *manifest.Object
	At     manifest.Path
}

// Value returns the selector. Absent, {} and a filled map all differ.
func (s Selector) Value() *manifest.Node { return s.Object.Get(s.At) }

// Effective returns the selector that the pods of a Template or an Instance
// get; its value may be absent or empty. It is not known for an Instance whose
// Template is not in the input.
func Effective(x *rule.Index, o *manifest.Object) (s Selector, known bool) {
	if o.Kind == Template {
		return selectorOf(x, o), true
	}
	t := TemplateOf(x, o)
	if t == nil {
		return Selector{}, false
	}
	if s = selectorOf(x, t); letsUserChoose(s.Value()) {
		s = Selector{o, specSelector}
	}
	return s, true
}

// TemplateOf returns the Template of an Instance, or nil.
func TemplateOf(x *rule.Index, instance *manifest.Object) *manifest.Object {
	ref := instance.Get(templateRef)
	t, _ := x.Find(instance, Template, cmp.Or(ref.Get("namespace").Text(), instance.Namespace), ref.Get("name").Text())
	return t
}

func letsUserChoose(selector *manifest.Node) bool { return selector.IsMap() && selector.IsEmpty() }

// selectorOf returns the selector that the installed operator reads.
func selectorOf(x *rule.Index, t *manifest.Object) Selector {
	installed, _ := crdLayout(x, t)
	return selectorIn(t, cmp.Or(installed, usedLayout(t)))
}

// selectorIn returns the selector that counts in a layout. The old operator
// only ever started the first environment.
func selectorIn(t *manifest.Object, layout Layout) Selector {
	if layout == PerEnvironment {
		return Selector{t, environmentSelector(0)}
	}
	return Selector{t, specSelector}
}

func environmentSelector(i int) manifest.Path { return environments.Index(i).Key("nodeSelector") }

// environmentSelectors returns the paths of the selectors that environments have.
func environmentSelectors(t *manifest.Object) (paths []manifest.Path) {
	for i, env := range t.Get(environments).Items() {
		if env.Get("nodeSelector").IsSet() {
			paths = append(paths, environmentSelector(i))
		}
	}
	return paths
}

// usedLayout returns the layout that t is written in, or "" if it has no selector.
func usedLayout(t *manifest.Object) Layout {
	switch {
	case t.Has(specSelector):
		return PerTemplate
	case len(environmentSelectors(t)) > 0:
		return PerEnvironment
	}
	return ""
}

// crdLayout returns the Template CRD of the input, if any, and its layout,
// which is "" for a CRD from before node selectors.
func crdLayout(x *rule.Index, t *manifest.Object) (Layout, *manifest.Object) {
	crd, _ := x.Find(t, rule.CRD, "", "templates."+group)
	if crd == nil {
		return "", nil
	}
	for _, version := range crd.Root.Get("spec", "versions").Items() {
		fields := version.Get("schema", "openAPIV3Schema", "properties", "spec", "properties")
		switch {
		case version.Get("name").Text() != t.Version() || !fields.IsMap():
			continue
		case fields.Get("nodeSelector").IsSet():
			return PerTemplate, crd
		case fields.Get("environmentList", "items", "properties", "nodeSelector").IsSet():
			return PerEnvironment, crd
		}
		return "", crd
	}
	return "", nil
}
