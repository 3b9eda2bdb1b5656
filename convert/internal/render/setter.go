package render

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/utils"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
)

// A trace follows only patches. A value that it does not explain comes from labels,
// replicas, a replacement, a var or a transformer, and is looked for in their settings.

// A setting is a kustomization, or a document that configures one of its steps.
type setting struct {
	*manifest.Object
	in *trace.Kustomization
	// text is set if it is written as a string in the kustomization.
	text *trace.Entry
}

func (s setting) place(at manifest.Path) Place {
	if s.text != nil {
		return Place{File: s.text.Home(), Line: s.text.HomeLine(s.Line(at))}
	}
	return Place{File: s.File, Line: s.Line(at)}
}

// settingsOf returns those of a build, outermost first.
func (r *Renderer) settingsOf(build *trace.Kustomization) (all []setting) {
	for _, k := range build.Parts() {
		all = append(all, r.settings.Get(k, func() []setting { return r.readSettings(k) })...)
	}
	return all
}

func (r *Renderer) readSettings(k *trace.Kustomization) []setting {
	all := []setting{{Object: k.Object, in: k}}
	add := func(f *manifest.File, text *trace.Entry) {
		for _, o := range f.Objects() {
			all = append(all, setting{o, k, text})
		}
	}
	for _, name := range slices.Concat(k.Plugins, k.Inputs) {
		if f := r.Manifest(name); f != nil && manifest.IsDataEnding(path.Ext(name)) {
			add(f, nil)
		}
	}
	for _, key := range []string{"generators", "transformers"} {
		list := trace.PathIgnoringCase(k.Object.Root, key)
		for i, item := range k.Object.Get(list).Items() {
			if trace.IsInline(item.Text()) {
				f := &manifest.File{Name: "plugin.yaml", Data: []byte(item.Text())}
				manifest.Read(f)
				add(f, &trace.Entry{Owner: k.Object, Inline: list.Index(i)})
			}
		}
	}
	return all
}

// findSetter returns only a line that holds the value of the field.
func (r *Renderer) findSetter(rel *Release, o *manifest.Object, field manifest.Path) (Place, bool) {
	text, key := o.Get(field).Text(), lastOf(field)
	for _, s := range r.settingsOf(rel.built) {
		var copied *manifest.Node
		for _, at := range s.Root.Values(nil) {
			step := lastOf(at)
			isSetter := step == key || step == "count" && key == "replicas" || step == "sourceValue" || step == "value" && s.Kind.Name == "ValueAddTransformer"
			if isSetter && s.Get(at).Text() == text {
				return s.place(at), true
			}
			if source, fieldPath := copiedFrom(s.Root, at); source != nil && source != copied {
				copied = source
				if place, ok := r.locateSource(rel, source, fieldPath, o, text); ok {
					return place, true
				}
			}
		}
	}
	// A transformer may have given the object the name or label by which a patch finds it.
	for _, p := range rel.built.Patches() {
		line, writes := p.LineIn(rel.Recipe.Side, o.Root, field)
		if writes && rel.Recipe.Side.Of(p.Object).MayHold(func(s string) bool { return s == text }) {
			return Place{File: p.Home(), Line: p.Entry.HomeLine(line)}, true
		}
	}
	return Place{}, false
}

func lastOf(steps []string) string {
	if len(steps) == 0 {
		return ""
	}
	return steps[len(steps)-1]
}

// copiedFrom returns the object and field that a replacement or a var reads, if at leads into the one or the other.
func copiedFrom(root *manifest.Node, at manifest.Path) (source *manifest.Node, fieldPath string) {
	switch parent := at[:max(len(at)-1, 0)]; strings.ToLower(lastOf(parent)) {
	case "source":
		return root.Get(parent...), trace.Field(root.Get(parent...), "fieldPath").Text()
	case "objref":
		return root.Get(parent...), trace.Field(trace.Field(root.Get(parent.Parent()...), "fieldRef"), "fieldPath").Text()
	}
	return nil, ""
}

// locateSource returns the place at which the source of a replacement or a var gets text.
func (r *Renderer) locateSource(rel *Release, source *manifest.Node, fieldPath string, target *manifest.Object, text string) (Place, bool) {
	key := lastOf(utils.SmarterPathSplitter(cmp.Or(fieldPath, "metadata.name"), "."))
	kind, name, side := trace.Field(source, "kind").Text(), trace.Field(source, "name").Text(), rel.Recipe.Side
	find := func(n *manifest.Node) manifest.Path {
		paths := n.Values(nil)
		if i := slices.IndexFunc(paths, func(at manifest.Path) bool { return lastOf(at) == key && n.Get(at...).Text() == text }); i >= 0 {
			return paths[i]
		}
		return nil
	}
	for _, res := range (trace.Tracer{Graph: r.Graph, Side: side, NamesOnly: true}).Trace(rel.built) {
		// The name may have a prefix by then.
		if kind != "" && res.Source.Kind.Name != kind || name != "" && !strings.Contains(name, res.Source.Name) || res.Source == rel.Source(target) {
			continue
		}
		// A later patch may change the source again.
		for _, s := range slices.Backward(r.trace(rel.built, side, Origin{Source: res.Source}).Steps) {
			if at := find(s.After); at != nil && !s.Before.Get(at...).Equal(s.After.Get(at...)) {
				line, _ := s.Patch.LineIn(side, s.Before, at)
				return Place{File: s.Patch.Home(), Line: s.Patch.Entry.HomeLine(line)}, true
			}
		}
		if at := find(side.Of(res.Source)); at != nil {
			return Place{File: res.Source.File, Line: res.Source.Line(at)}, true
		}
	}
	return r.locateData(rel.built, cmp.Or(kind, "ConfigMap"), name, key, text)
}

// locateData finds where the generators of an object set a key: in a literal, on
// a line of an env file, or as a whole file, whose first line is then given.
func (r *Renderer) locateData(k *trace.Kustomization, kind, name, key, text string) (Place, bool) {
	sets := func(line string) bool {
		value, ok := strings.CutPrefix(strings.TrimSpace(line), key+"=")
		return ok && (kind == "Secret" || strings.Trim(value, `"'`) == strings.Trim(text, `"'`))
	}
	for _, s := range r.settingsOf(k) {
		for _, g := range trace.GeneratorsIn(s.Object) {
			if g.Kind != kind || name != "" && !strings.Contains(name, g.Name()) {
				continue
			}
			if i := slices.IndexFunc(trace.Field(g.Node, "literals").Texts(), sets); i >= 0 {
				return s.place(g.At.Key(trace.PathIgnoringCase(g.Node, "literals")...).Index(i)), true
			}
			files := trace.Field(g.Node, "files").Texts()
			for _, ref := range g.Sources() {
				f := r.Manifest(r.LocalFile(s.in, ref))
				switch {
				case f == nil:
				case slices.Contains(files, key+"="+ref), slices.Contains(files, ref) && path.Base(ref) == key:
					return Place{File: f, Line: 1}, true
				default:
					if i := slices.IndexFunc(strings.Split(f.Text, "\n"), sets); i >= 0 {
						return Place{File: f, Line: i + 1}, true
					}
				}
			}
		}
	}
	return Place{}, false
}
