package crownlabs

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// Options are the flags of the template-selector rule.
type Options struct {
	// Selector is "any" or key=value pairs. With "" the selectors keep their values.
	Selector string
	// Layout, if set, is the layout to move to.
	Layout Layout
	// Templates narrows both to these, each written NAME or NAMESPACE/NAME.
	Templates []string
}

// Validate reports the options that are wrong whatever the input.
func (o Options) Validate() error {
	if _, err := generators.TemplateSelector(o.Selector); o.Selector != "" && err != nil {
		return fmt.Errorf("template-selector: %w", err)
	}
	if len(o.Templates) > 0 && !o.edits() {
		return fmt.Errorf("template: %q only narrows template-selector or crownlabs-layout; give one of them too", o.Templates[0])
	}
	return nil
}

func (o Options) edits() bool { return o.Selector != "" || o.Layout != "" }

// TemplateSelector sets, moves and checks the node selectors of Templates.
func TemplateSelector(opts Options) rule.Rule {
	return rule.Rule{
		ID:      "template-selector",
		Doc:     "Set the node selector of CrownLabs Templates, or move it between the two layouts.",
		Default: "warns of the old layout and of ignored selectors",
		Edits:   rule.Kinds{Template},
		Run: func(p *rule.Pass) {
			c := change{layout: opts.Layout}
			if selector, err := generators.TemplateSelector(opts.Selector); err == nil {
				c.selector = manifest.NewNode(selector)
			}
			chosen := opts.choose(p)
			p.Each(p.Objects(Template), func(p *rule.Pass, t *manifest.Object) {
				if chosen[t] {
					c.apply(p, t)
				} else if valid(p, t, false) && !checkMixed(p, t) {
					checkLayout(p, t, usedLayout(t))
				}
			})
			p.Each(p.Objects(Instance), func(p *rule.Pass, instance *manifest.Object) {
				switch t := TemplateOf(p.Index, instance); {
				case t == nil:
				case chosen[t] && c.selector != nil:
					checkInstance(p, instance, t, c.selector)
				case chosen[t]:
					checkInstance(p, instance, t, selectorIn(t, usedLayout(t)).Value())
				default:
					checkInstance(p, instance, t, selectorOf(p.Index, t).Value())
				}
			})
		},
	}
}

// choose returns the Templates to edit, and reports the flags that match none.
func (o Options) choose(p *rule.Pass) map[*manifest.Object]bool {
	if !o.edits() || p.IsEmpty() {
		return nil
	}
	templates := p.Objects(Template)
	chosen := map[*manifest.Object]bool{}
	if len(o.Templates) == 0 {
		for _, t := range templates {
			chosen[t] = true
		}
		embedded := p.Embedded(Template)
		for _, e := range embedded {
			p.Report(e.Warning("this Template's selector is not changed", "pipe the finished object to berth with the same flags, and make its changes here"))
		}
		if len(chosen)+len(embedded) == 0 {
			p.Report(rule.Finding{
				Severity: rule.Warning,
				Message:  "the input has no CrownLabs Template to change, so --template-selector and --crownlabs-layout do nothing",
				Advice:   "add the files that hold the Templates, or drop the flag",
			})
		}
	}
	for _, name := range o.Templates {
		named := slices.DeleteFunc(slices.Clone(templates), func(t *manifest.Object) bool { return !isNamed(p, t, name) })
		for _, t := range named {
			chosen[t] = true
		}
		if len(named) == 0 {
			p.Report(unknownTemplate(p, name))
		}
	}
	return chosen
}

func isNamed(p *rule.Pass, t *manifest.Object, name string) bool {
	namespace := t.Namespace
	if before, after, ok := strings.Cut(name, "/"); ok {
		namespace, name = before, after
	}
	found, _ := p.Find(t, Template, namespace, name) // knows the names from before a kustomize prefix
	return found == t || t.Name == name && t.Namespace == namespace
}

func unknownTemplate(p *rule.Pass, name string) rule.Finding {
	f := rule.Finding{
		Severity: rule.Error,
		Message:  fmt.Sprintf("--template %q names no CrownLabs Template in the input", name),
		Advice:   "give its metadata.name, or NAMESPACE/NAME",
	}
	var names []string
	for _, t := range p.All(Template) {
		if isNamed(p, t, name) {
			f.Message = fmt.Sprintf("--template %q names a Template that berth may not change, in %s", name, t.File.Name)
			f.Advice = "give that file as a path, and take template-selector out of its " + rule.IgnoreAnnotation + " annotation"
			return f
		}
		names = append(names, t.Name, t.Namespace+"/"+t.Name)
	}
	if near := rule.Nearest(name, names); near != "" {
		f.Advice = fmt.Sprintf("did you mean %q?", near)
	}
	return f
}

// valid reports a selector of o that no pod could carry; the CRDs do not check
// labels. A wrong type is left to the schema rule, unless the value is to be moved.
func valid(p *rule.Pass, o *manifest.Object, moving bool) bool {
	for _, at := range append(environmentSelectors(o), specSelector) {
		labels, err := readSelector(o.Get(at))
		if err != nil && !moving {
			continue
		}
		if err = cmp.Or(err, generators.ValidateNodeSelector(labels)); err != nil && !workload.IsUnfilled(err) {
			p.Report(rule.Finding{Severity: rule.Error, Object: o, At: at, Message: err.Error(), Advice: "correct the selector; no instance can start with it"})
			return false
		}
	}
	return true
}

func readSelector(selector *manifest.Node) (map[string]string, error) {
	if selector.IsSet() && !selector.IsMap() && !workload.IsPlaceholder(selector.Text()) {
		return nil, fmt.Errorf("the selector %s is %s, not a map of labels", manifest.Inline(selector), selector.Type())
	}
	labels := map[string]string{}
	for _, e := range selector.Entries() {
		if !e.Value.IsString() {
			return nil, fmt.Errorf("the value of %q, %s, is %s and not a quoted string", e.Key, manifest.Inline(e.Value), e.Value.Type())
		}
		labels[e.Key] = e.Value.Text()
	}
	return labels, nil
}

// checkInstance warns of a selector that the Template's, governing, sets aside.
func checkInstance(p *rule.Pass, instance, t *manifest.Object, governing *manifest.Node) {
	own := instance.Get(specSelector)
	if letsUserChoose(governing) {
		valid(p, instance, false)
		return
	}
	if own.IsEmpty() || own.Equal(governing) {
		return
	}
	why := "has no selector, so the instance may start on any node"
	if governing.IsSet() {
		why = "pins every instance to " + manifest.Inline(governing)
	}
	p.Report(rule.Finding{
		Severity: rule.Warning, Object: instance, At: specSelector,
		Message: fmt.Sprintf("this selector is ignored: %s %s", t, why),
		Advice:  fmt.Sprintf("delete it, or let users choose with --template-selector any --template %s", path.Join(t.Namespace, t.Name)),
	})
}
