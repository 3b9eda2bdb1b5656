package ineffective

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// Values returns the part of the rule that finds the values which no template of their chart reads.
func Values(charts func() []rule.Chart) rule.Rule {
	return rule.Rule{ID: id, Run: func(p *rule.Pass) {
		all := charts()
		settings := make([][]*setting, len(all))
		manifest.Parallel(len(all), func(i int) { settings[i] = probe{all[i]}.settings() })
		// A file that several releases share has done its job if one of them reads the value.
		isRead := map[string]bool{}
		for _, s := range slices.Concat(settings...) {
			isRead[s.key()] = isRead[s.key()] || s.layer.File != "" && !s.unread
		}
		said := map[string]bool{}
		for i, c := range all {
			for _, s := range settings[i] {
				if !s.unread || isRead[s.key()] || c.Deployer != nil && slices.Contains(rule.Ignored(c.Deployer), id) {
					continue
				}
				file, line := s.layer.Locate(s.at)
				if file == nil {
					continue
				}
				if place := fmt.Sprint(file.Name, ":", line, s.at); !said[place] {
					said[place] = true
					homes := probe{c}.homes(s)
					f := rule.Finding{
						Severity: rule.Warning, File: file, Line: line, Advice: advice(homes),
						Message: fmt.Sprintf("release %s renders the same without %s, so that value has no effect", c.Release, s.at),
					}
					if homes != nil && (probe{c}).isSuperseded(s, homes[0]) {
						f.Severity = rule.Info
					}
					p.Report(f)
				}
			}
		}
	}}
}

// A setting is a placement or storage value that the repository gives a chart.
type setting struct {
	layer rule.ValuesLayer
	at    manifest.Path
	value *manifest.Node
	// field is that of a pod spec or of a claim's spec which it is meant for.
	field  string
	unread bool
}

func (s *setting) key() string { return s.layer.File + "\x00" + s.at.String() }

const class = "storageClassName"

// fieldNames match the keys under which charts, and those who guess at them, keep each field.
var fieldNames = []struct {
	field string
	key   *regexp.Regexp
}{
	{"nodeSelector", regexp.MustCompile(`(?i)node_?selectors?$`)},
	{"tolerations", regexp.MustCompile(`(?i)tolerations?$`)},
	{"affinity", regexp.MustCompile(`(?i)^(node|pod|podAnti)?affinity$`)},
	{"topologySpreadConstraints", regexp.MustCompile(`(?i)^topologySpreadConstraints?$`)},
	{class, regexp.MustCompile(`(?i)storage_?class(_?name)?$`)},
}

// eachField visits the values in maps that have the name of a field, or nearly.
func eachField(n *manifest.Node, at manifest.Path, visit func(at manifest.Path, value *manifest.Node, field string)) {
members:
	for e := range n.Members {
		for _, name := range fieldNames {
			isNamed := len(e.Key) >= len("affinity") && name.key.MatchString(e.Key) || rule.IsTypo(e.Key, name.field)
			if isNamed && (name.field != class || !e.Value.IsMap()) {
				visit(at.Key(e.Key), e.Value, name.field)
				continue members
			}
		}
		if e.Value.IsMap() {
			eachField(e.Value, at.Key(e.Key), visit)
		}
	}
}

// placementIn returns the paths of the settings among the values, a map or YAML in a string, that o has at a path.
// It leaves out those that except has too.
func placementIn(o *manifest.Object, at manifest.Path, except *manifest.Node) (paths []string) {
	values := o.Get(at)
	if values.IsString() {
		parsed := workload.ParseValues(o, at)
		if parsed == nil {
			return nil
		}
		values = parsed.Root
	}
	eachField(values, nil, func(at manifest.Path, value *manifest.Node, _ string) {
		if texts(value) != nil && except.Get(at...) == nil {
			paths = append(paths, at.String())
		}
	})
	return paths
}

// A probe learns what a chart reads by rendering it with markers among its values.
type probe struct{ rule.Chart }

// settings returns those of the chart, and marks the ones that are unread and missed.
func (p probe) settings() (all []*setting) {
	var suspects []*setting
	for i, layer := range p.Layers {
		eachField(layer.Values, nil, func(at manifest.Path, value *manifest.Node, field string) {
			if len(texts(value)) == 0 || slices.ContainsFunc(p.Layers[i+1:], func(later rule.ValuesLayer) bool { return later.Values.Get(at...) != nil }) {
				return
			}
			s := &setting{layer: layer, at: at, value: value, field: field}
			if all = append(all, s); p.isMissed(s) {
				suspects = append(suspects, s)
			}
		})
	}
	if suspects == nil {
		return all
	}
	shown := p.shown(suspects)
	for _, s := range suspects {
		s.unread = !slices.Contains(shown, s) && p.Render(marked(s)) == p.Render(nil) && p.isInUse(s)
	}
	return all
}

func marker(i int) string { return fmt.Sprintf("berth%dmark", i) }

// marked returns values in which each string of each setting has that one's marker.
func marked(settings ...*setting) *manifest.Node {
	values := manifest.NewNode(manifest.Map{})
	for i, s := range settings {
		values = values.With(s.at, withSuffix(s.value, marker(i)))
	}
	return values
}

func withSuffix(n *manifest.Node, suffix string) any {
	switch {
	case n.IsString():
		return n.Text() + suffix
	case n.IsList():
		items := []any{}
		for _, item := range n.Items() {
			items = append(items, withSuffix(item, suffix))
		}
		return items
	case n.IsMap():
		members := manifest.Map{}
		for e := range n.Members {
			members = append(members, manifest.Pair{Key: e.Key, Value: withSuffix(e.Value, suffix)})
		}
		return members
	}
	return n
}

// shown returns the settings that reach the output.
func (p probe) shown(settings []*setting) (shown []*setting) {
	output := p.Render(marked(settings...))
	for i, s := range settings {
		if strings.Contains(output, marker(i)) {
			shown = append(shown, s)
		}
	}
	return shown
}

func texts(n *manifest.Node) (all []string) {
	for _, leaf := range n.Values(nil) {
		if value := n.Get(leaf...); value.IsString() && value.Text() != "" {
			all = append(all, value.Text())
		}
	}
	return all
}

// targets returns the specs of the rendered pods or claims that could have a setting's field.
func (p probe) targets(s *setting) (specs []target) {
	sign := "containers"
	if s.field == class {
		sign = "accessModes"
	}
	var walk func(root, n *manifest.Node)
	walk = func(root, n *manifest.Node) {
		if n.Get(sign).IsList() {
			specs = append(specs, target{root, n})
			return
		}
		for _, item := range n.Items() {
			walk(root, item)
		}
		for e := range n.Members {
			walk(root, e.Value)
		}
	}
	for _, o := range p.Objects {
		if o.Get("kind").Text() != rule.CRD.Name {
			walk(o, o)
		}
	}
	return specs
}

type target struct{ object, spec *manifest.Node }

// isMissed reports whether a setting may be read by nothing that berth lacks, and some pod or claim goes without it.
func (p probe) isMissed(s *setting) bool {
	if slices.Contains(p.Absent, s.at[0]) || s.at[0] == "global" && p.Absent != nil {
		return false
	}
	targets, wanted := p.targets(s), texts(s.value)
	return targets == nil || slices.ContainsFunc(targets, func(t target) bool {
		has := texts(t.spec.Get(s.field))
		return slices.ContainsFunc(wanted, func(text string) bool { return !slices.Contains(has, text) })
	})
}

// grouping matches the keys that only hold settings, and name no component.
var grouping = regexp.MustCompile(`(?i)^global$|persist|storage|volume|^pvc$|^(default)?pod(options|spec)?$|^deployment$|^statefulset$|^scheduling$`)

// isInUse is false for a setting of a component that is switched off, that a more
// specific value overrides, or that only holds an anchor.
func (p probe) isInUse(s *setting) bool {
	defaults, component, known := p.Defaults(), "", 0
	for i, step := range s.at {
		if i > 0 && p.isOff(s.at[:i]) {
			return false
		}
		if defaults.Get(s.at[:i+1]...) != nil {
			known = i + 1
		}
		if known > i && i < len(s.at)-1 && !grouping.MatchString(step) {
			component = step
		}
	}
	if known == 0 {
		mayBeAnothers := p.Guessed && len(s.at) > 1
		return !mayBeAnothers && !strings.HasPrefix(s.at[0], "x-") && strings.IndexAny(s.at[0], "._") != 0
	}
	return slices.ContainsFunc(p.targets(s), func(t target) bool {
		isOverridden := known == len(s.at) && !t.spec.Get(s.field).IsEmpty()
		return !isOverridden && strings.Contains(letters(t.object.Get("metadata", "name").Text()), letters(component))
	})
}

func letters(name string) string {
	return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
}

func (p probe) isOff(block manifest.Path) bool {
	return slices.ContainsFunc([]string{"enabled", "enable", "create", "install"}, func(key string) bool {
		value := p.Defaults().Get(block.Key(key)...)
		for _, layer := range p.Layers {
			value = cmp.Or(layer.Values.Get(block.Key(key)...), value)
		}
		return value.Text() == "false"
	})
}

// homes returns the keys of the chart's defaults under which the same value does reach the output, the likeliest first.
func (p probe) homes(s *setting) (homes []manifest.Path) {
	var others []*setting
	eachField(p.Defaults(), nil, func(at manifest.Path, _ *manifest.Node, field string) {
		if field == s.field && !slices.Equal(at, s.at) {
			others = append(others, &setting{at: at, value: s.value})
		}
	})
	shared := func(other *setting) int {
		return len(slices.DeleteFunc(slices.Clone(other.at), func(step string) bool { return !slices.Contains(s.at, step) }))
	}
	others = p.shown(others)
	slices.SortStableFunc(others, func(a, b *setting) int { return cmp.Or(shared(b)-shared(a), len(a.at)-len(b.at)) })
	for _, other := range others {
		homes = append(homes, other.at)
	}
	return homes
}

// isSuperseded reports whether the repository also sets the key that the chart reads, or a
// parent's global value wins over a subchart's. The setting is then only left over.
func (p probe) isSuperseded(s *setting, home manifest.Path) bool {
	isParents := len(s.at) > len(home) && home[0] == "global" && slices.Equal(s.at[len(s.at)-len(home):], home)
	return slices.ContainsFunc(p.Layers, func(layer rule.ValuesLayer) bool {
		value := layer.Values.Get(home...)
		return !value.IsEmpty() && (isParents || value.IsMap() && !value.Equal(p.Defaults().Get(home...)) && s.at[len(s.at)-1] == home[len(home)-1] &&
			!slices.ContainsFunc(s.value.Entries(), func(e manifest.Entry) bool { return value.Get(e.Key) == nil }))
	})
}

func advice(homes []manifest.Path) string {
	if homes == nil {
		return "with these values the chart reads it nowhere; change the template, patch its output, or remove the value"
	}
	var names []string
	for _, home := range homes {
		names = append(names, home.String())
	}
	return "the chart reads " + rule.List(names)
}
