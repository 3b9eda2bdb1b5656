package render

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

// A Chart is a Helm chart with all that its deployer gives it.
type Chart struct {
	// Path is a folder or an archive of the tree. Failing that and an Archive, the chart is Remote.
	Path, Archive string
	Remote        chart.Remote

	Release, Namespace, KubeVersion string
	APIVersions                     []string
	// Defaults and Values are as for a chart.Request.
	Defaults, Values []Layer
	Skip             Skip
	// Templated means that the deployer runs "helm template", where a lookup finds nothing.
	Templated bool
	// PostRenderer is applied to the output, with the Patches of the recipe.
	PostRenderer *trace.Overlay

	// Declared is where the release is written, and Gaps are the values that its deployer could not find.
	Declared Place
	Gaps     []Gap
	// Spec leads to the release in the object that declares it, if that may declare others too.
	Spec manifest.Path
}

// A Skip is a set of the kinds of output that a deployer does not apply.
type Skip int

// SkipUnsynced is for what Argo CD never creates: rollback hooks, and hooks of its own type Skip.
const (
	SkipTests Skip = 1 << iota
	SkipHooks
	SkipCRDs
	SkipUnsynced
)

// A Layer is one source of values, as the recipe's side has it.
type Layer struct {
	chart.Layer
	// Files are the values files that it is made of. Holder is the ConfigMap or Secret that has it.
	Files  []string
	Holder func() []*manifest.Object
	// Secret keeps its values out of what is rendered, but for those that place pods.
	Secret bool
	// Locate returns where one of its values is written, and for the zero Value where the layer is.
	Locate func(Value) Place
}

var valuesFileName = regexp.MustCompile(`(^|[._-])values([._-].*)?\.ya?ml$`)

// IsOtherValues reports whether a file lies beside the defaults of the chart in dir, and is named as values are.
func IsOtherValues(dir, name string) bool {
	return path.Dir(name) == dir && path.Base(name) != "values.yaml" && valuesFileName.MatchString(path.Base(name))
}

// Reads reports whether the chart, or one of its values files, has a file that passes test.
func (c *Chart) Reads(t *tree.Tree, test func(name string) bool) bool {
	if c == nil {
		return false
	}
	isRead := func(name string) bool { return !IsOtherValues(c.Path, t.Resolve(name)) && test(name) }
	return c.Path != "" && (t.IsFile(c.Path) && test(c.Path) || slices.ContainsFunc(t.Below(c.Path), isRead)) ||
		slices.ContainsFunc(c.layers(), func(l Layer) bool { return slices.ContainsFunc(l.Files, test) })
}

// Files returns the paths of all that Helm has read of the tree.
func (in *Inflation) Files(t *tree.Tree) (names []string) {
	add := func(name string) bool {
		if name = t.Resolve(name); t.IsDir(name) { // a link
			names = append(names, t.Below(name)...)
		}
		names = append(names, name)
		return false
	}
	in.Reads(t, add)
	for _, dir := range in.Result.Folders {
		add(dir)
	}
	return names
}

// An Inflation is what Helm makes of a Chart.
type Inflation struct {
	*Chart
	// Result is empty if there is no engine.
	Result *chart.Result

	request chart.Request
	outputs []*output
	gaps    []Gap
}

// An output is one object of an inflation.
type output struct {
	*Inflation
	value *manifest.Node
	// document is its index in the result, and item its own in that, which may be a List.
	document, item int
	// file is its template or, if that is in an archive, where the release is written.
	file *manifest.File
}

type sourceKey struct {
	path, archive string
	remote        chart.Remote
	side          trace.Side
}

// Inflate has Helm render c, once.
func (r *Renderer) Inflate(c *Chart, side trace.Side) *Inflation {
	return r.inflations.Get(c, func() *Inflation {
		in := &Inflation{Chart: c, request: r.requestFor(c, side), Result: &chart.Result{Problems: []chart.Problem{{Reason: "this program has no Helm engine"}}}}
		if r.Helm != nil {
			in.Result = r.Helm(in.request)
		}
		r.readOutputs(in)
		r.readGaps(in)
		return in
	})
}

func (r *Renderer) requestFor(c *Chart, side trace.Side) chart.Request {
	plain := func(layers []Layer) (plain []chart.Layer) {
		for _, l := range layers {
			plain = append(plain, l.Layer)
		}
		return plain
	}
	source := r.sources.Get(sourceKey{c.Path, c.Archive, c.Remote, side}, func() *chart.Source {
		switch {
		case c.Path != "":
			return &chart.Source{FS: r.FS(".", side != trace.Before), Path: c.Path}
		case c.Archive != "":
			return &chart.Source{Archive: []byte(c.Archive)}
		}
		return &chart.Source{Remote: c.Remote}
	})
	return chart.Request{
		Source: source, Release: c.Release, Namespace: c.Namespace, KubeVersion: c.KubeVersion, APIVersions: c.APIVersions,
		Defaults: plain(c.Defaults), Values: plain(c.Values),
	}
}

// parsed is the objects of one document of Helm's output.
type parsed struct {
	values    []*manifest.Node
	malformed bool
}

func (r *Renderer) parse(text string) parsed {
	documents := &r.documents
	if r.Shared != nil {
		documents = &r.Shared.documents
	}
	return documents.Get(text, func() (p parsed) {
		f := &manifest.File{Name: "output.yaml", Data: []byte(text), Immutable: true}
		manifest.Read(f)
		for _, o := range f.Objects() {
			if value := manifest.NewNode(o.Root); o.Kind.Name != "" && o.APIVersion != "" {
				if !value.Get("kind").IsSet() { // it has its type from its List
					value = value.With(manifest.Path{"apiVersion"}, o.APIVersion).With(manifest.Path{"kind"}, o.Kind.Name)
				}
				p.values = append(p.values, value)
			}
		}
		p.malformed = p.values == nil && (len(f.Errors) > 0 || f.Form == manifest.Template)
		return p
	})
}

func (r *Renderer) readOutputs(in *Inflation) {
	hide := hider(in.Values)
	for i, d := range in.Result.Documents {
		if in.Skip&SkipCRDs != 0 && strings.Contains(d.Template, "/crds/") && !strings.Contains(d.Template, "/templates/") {
			continue
		}
		file, p := cmp.Or(r.chartFile(d.File), in.Declared.File), r.parse(d.Text)
		if p.malformed {
			in.gap(in.placeIn(file, 0), "the template "+d.Template+" does not give valid YAML", true, "")
		}
		for item, value := range p.values {
			if !in.Skip.covers(value) {
				in.outputs = append(in.outputs, &output{in, hide(value), i, item, file})
			}
		}
	}
}

// chartFile returns a file that Helm names, or nil. A template is not parsed.
func (r *Renderer) chartFile(name string) *manifest.File {
	if name == "" {
		return nil
	}
	name = r.Resolve(name)
	return r.templates.Get(name, func() *manifest.File {
		if r.IsGiven(name) {
			return r.File(name)
		}
		data, _ := r.Bytes(name) // Helm has read it
		return &manifest.File{Name: r.Name(name), Path: name, Text: string(data), Role: manifest.Outside, Form: manifest.Template}
	})
}

func (in *Inflation) placeIn(f *manifest.File, line int) Place {
	if f == nil || f == in.Declared.File {
		return in.Declared
	}
	return Place{File: f, Line: line}
}

func (s Skip) covers(value *manifest.Node) bool {
	annotations := value.Get("metadata", "annotations")
	if own := annotations.Get("argocd.argoproj.io/hook"); own.IsSet() && s&SkipUnsynced != 0 {
		return own.Text() == "Skip"
	}
	events := strings.Fields(strings.ReplaceAll(strings.ToLower(annotations.Get("helm.sh/hook").Text()), ",", " "))
	return len(events) > 0 && !slices.ContainsFunc(events, func(event string) bool {
		if strings.HasPrefix(event, "test") {
			return s&SkipTests == 0
		}
		return s&SkipHooks == 0 && (s&SkipUnsynced == 0 || !strings.HasSuffix(event, "-rollback"))
	})
}

func (in *Inflation) gap(at Place, reason string, alters bool, advice string) {
	gap := Gap{At: at, Reason: fmt.Sprintf("release %s: %s", in.Release, reason), Alters: alters, Advice: advice}
	if !slices.Contains(in.gaps, gap) {
		in.gaps = append(in.gaps, gap)
	}
}

func (r *Renderer) readGaps(in *Inflation) {
	for _, gap := range in.Gaps {
		in.gap(gap.At, gap.Reason, gap.Alters, gap.Advice)
	}
	for _, p := range in.Result.Problems {
		at, advice := in.placeIn(r.chartFile(p.File), p.Line), ""
		if p.Dependency != "" && p.File != "" {
			for _, o := range DocumentsOf(at.File.Text) {
				for _, item := range o.Root.Get("dependencies").Items() {
					if cmp.Or(item.Get("alias").Text(), item.Get("name").Text()) == p.Dependency {
						at.Line = item.Line()
					}
				}
			}
		}
		if layer := in.layer(p.Layer); layer != nil {
			at = layer.Locate(Value{})
		}
		if p.Broken {
			advice = "Helm would fail on it too; until it is mended, berth checks none of what it would make"
		}
		in.gap(at, p.Reason, p.Dependency == "" || p.Imported, advice)
	}
	// Charts look Secrets up to keep their passwords, which place no pod.
	if kinds := slices.DeleteFunc(slices.Clone(in.Result.Lookups), func(kind string) bool { return kind == "Secret" }); len(kinds) > 0 && !in.Templated {
		in.gap(in.Declared, "the chart asks the cluster for its "+rule.List(kinds)+" objects", true, "")
	}
}

func (c *Chart) layer(name string) *Layer {
	layers := c.layers()
	if i := slices.IndexFunc(layers, func(l Layer) bool { return l.Name == name }); i >= 0 {
		return &layers[i]
	}
	return nil
}

// IsRendered reports whether Helm had the chart, and could run it.
func (in *Inflation) IsRendered() bool {
	return len(in.Result.Documents) > 0 || len(in.Result.Problems) == 0
}

const generatedPrefix = "berth-chart-"

// asFile returns the output as a resource for a kustomization in dir.
func (r *Renderer) asFile(in *Inflation, dir string, annotate bool) *manifest.File {
	var text strings.Builder
	for _, out := range in.outputs {
		value := out.value
		if annotate {
			value = value.With(manifest.Path{"metadata", "annotations", konfig.HelmGeneratedAnnotation}, "true")
		}
		text.WriteString("---\n" + manifest.YAML(value))
	}
	f := &manifest.File{
		Name: "the chart of " + in.Release, Path: path.Join(dir, fmt.Sprintf("%s%p.yaml", generatedPrefix, in)),
		Data: []byte(text.String()), Role: manifest.Outside, Immutable: true,
	}
	manifest.Read(f)
	for i, o := range f.Objects()[:min(len(f.Objects()), len(in.outputs))] {
		r.outputs.Store(o, in.outputs[i])
	}
	r.AddGenerated(f)
	return f
}

// inflate renders the charts of a release, and returns the kustomization to build, if any.
func (r *Renderer) inflate(rel *Release) *trace.Kustomization {
	add := func(c *Chart) *Inflation {
		in := r.Inflate(c, rel.Recipe.Side)
		rel.Charts, rel.Gaps = append(rel.Charts, in), append(rel.Gaps, in.gaps...)
		return in
	}
	c := rel.Recipe.Chart
	if c == nil {
		return rel.Recipe.Kustomization.WithCharts(func(k *trace.Kustomization, o trace.Omission) *manifest.File {
			if in := add(r.ChartAt(rel, k, o)); in.IsRendered() {
				return r.asFile(in, k.Dir, true)
			}
			return nil
		})
	}
	in := add(c)
	if rel.Failed = !in.IsRendered(); c.PostRenderer == nil || len(in.outputs) == 0 {
		return nil
	}
	dir := path.Dir(tree.Clean(c.Declared.File.Path))
	f := r.asFile(in, dir, false)
	return r.Derive(dir, rel.Name, nil, []trace.Reference{{Path: f.Path, File: f}}, c.PostRenderer)
}

// MadeBy returns the release and the template that made o, or "" if no chart did.
func (rel *Release) MadeBy(o *manifest.Object) (release, template string) {
	out := rel.origins[o.Outermost()].output
	if out == nil {
		return "", ""
	}
	return out.Release, out.Result.Documents[out.document].Template
}

// TakesValuesFrom reports whether a file is a layer of its values, or the defaults of a chart. Others only lie in its folder.
func (c *Chart) TakesValuesFrom(name string) bool {
	return path.Base(name) == "values.yaml" || slices.ContainsFunc(c.layers(), func(l Layer) bool { return slices.Contains(l.Files, name) })
}
