// Package render runs the real tools on a recipe, and finds the line that set a
// rendered value. Values come only from the tools; a line is found afterwards.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

// A Renderer renders the recipes of one tree. Equal builds are made once. It is safe for concurrent use.
type Renderer struct {
	*trace.Graph
	// Whole has kustomize read the schemas of CRDs too. They are otherwise set
	// aside, and put back as berth reads them.
	Whole bool
	// Helm may be nil. ChartAt returns a chart that k leaves out.
	Helm    chart.Engine
	ChartAt func(rel *Release, k *trace.Kustomization, o trace.Omission) *Chart
	// Shared, if set, has what the renderers of other trees have made.
	Shared *Shared

	values   rule.Memo[string, []*manifest.Node]
	builds   rule.Memo[buildKey, *Build]
	configs  rule.Memo[configKey, config]
	digests  rule.Memo[*manifest.File, digest]
	stripped rule.Memo[strippedKey, stripped]
	settings rule.Memo[*trace.Kustomization, []setting]
	origins  rule.Memo[originsKey, []Origin]
	traced   rule.Memo[tracedKey, []*trace.Resource]

	inflations rule.Memo[*Chart, *Inflation]
	sources    rule.Memo[sourceKey, *chart.Source]
	documents  rule.Memo[string, parsed]
	templates  rule.Memo[string, *manifest.File]
	outputs    sync.Map // an object of a generated file -> *output
}

// A Recipe is all that decides a rendering.
type Recipe struct {
	// With neither of these, berth cannot render the release. A kustomization must be open.
	Kustomization *trace.Kustomization
	Chart         *Chart
	// Cluster names the one whose version the helmCharts of a kustomization see.
	Cluster string
	Side    trace.Side
	// AsWritten means that the files are applied without kustomize.
	AsWritten bool
	// Patches are those of the Kustomization's Overlay, as its deployer has them.
	Patches []types.Patch
	// The rest is done after the build: the variables first.
	Variables           *Variables
	Labels, Annotations map[string]string
	// Namespace is for the objects that end up with none.
	Namespace string
}

// Request returns that for the build of the recipe.
func (r Recipe) Request() Request {
	return Request{Kustomization: r.Kustomization, Side: r.Side, AsWritten: r.AsWritten, Patches: r.Patches}
}

// A Place is a line of a file.
type Place struct {
	File *manifest.File
	Line int
	// Unless says what, of that which berth cannot read, may set the value after all.
	Unless string
	// Note names the value, if it is one that the line does not show.
	Note string
	// Slot is set for a variable, and for a chart's value that can be edited.
	Slot *Slot

	value *manifest.Path // from Slot
}

// A Gap is an input that berth lacks: a remote base, a plugin, a failed build. It is always counted.
type Gap struct {
	At     Place
	Reason string
	// Alters means that it could change the objects that were rendered, so that none of their errors is certain.
	Alters bool
	// Advice is set if the real tool would fail too, which is worth a warning.
	Advice string
}

// A Release is a recipe as one cluster gets it.
type Release struct {
	// Name is what findings call it.
	Name     string
	Declared Place
	Recipe   Recipe
	// Given means that all its objects are asked about, wherever their sources lie.
	Given bool
	// Doubt names what could correct any of its errors, besides its own gaps.
	Doubt string

	// Render sets these. The objects are never changed.
	Objects []*manifest.Object
	// Fragments stand for objects that are left out, and have what patches give them. Their files are marked Patch.
	Fragments []*manifest.Object
	Gaps      []Gap
	Charts    []*Inflation
	// Failed means that it has no objects because they could not be rendered.
	Failed bool

	once    sync.Once
	built   *trace.Kustomization // that of the recipe, with the output of its charts
	origins map[*manifest.Object]Origin
}

// Render fills in the objects and gaps of a release, once.
func (r *Renderer) Render(rel *Release) {
	rel.once.Do(func() {
		if rel.Failed = rel.Recipe.Kustomization == nil && rel.Recipe.Chart == nil; !rel.Failed {
			r.render(rel)
		}
	})
}

// buildRelease returns the objects of a release before its deployer finishes them, and where each comes from.
func (r *Renderer) buildRelease(rel *Release) (values []*manifest.Node, origins []Origin) {
	if rel.built = r.inflate(rel); rel.built == nil {
		for _, out := range rel.Charts[0].outputs {
			values, origins = append(values, out.value), append(origins, Origin{output: out})
		}
		return values, origins
	}
	k, request := rel.built, rel.Recipe.Request()
	request.Kustomization, request.hasCharts = k, k != rel.Recipe.Kustomization
	build := r.Build(request)
	rel.Gaps = append(rel.Gaps, r.omissions(k)...)
	switch {
	case build.Err != nil:
		rel.Failed, rel.Gaps = true, append(rel.Gaps, failure(rel, build))
	case build.Bare:
		rel.Gaps = append(rel.Gaps, Gap{At: rel.Declared, Reason: "the replacements, vars, replicas and generators of " + rel.Name + " need a part that is left out", Alters: true})
	}

	origins = slices.Clone(r.originsOf(k, rel.Recipe.Side, build))
	for i := range origins {
		if out, ok := r.outputs.Load(origins[i].Source); ok {
			origins[i].output, origins[i].Given = out.(*output), k.Reads(r.IsGiven)
		}
	}
	return build.Objects, origins
}

func (r *Renderer) render(rel *Release) {
	values, origins := r.buildRelease(rel)
	finish := r.finisher(rel.Recipe)
	type fileKey struct {
		source *manifest.File
		role   manifest.Role
	}
	files := map[fileKey]*manifest.File{}
	rel.origins = make(map[*manifest.Object]Origin, len(values))
	for i, origin := range origins {
		value, err := finish(values[i])
		if err != nil {
			rel.Gaps = append(rel.Gaps, Gap{
				At: origin.place(rel.Declared), Reason: fmt.Sprintf("%s cannot fill in the variables of this object: %v", rel.Name, err),
				Advice: "write $${ for a ${ that is no variable of Flux, or annotate the object with " + optOut + ": disabled",
			})
		}
		at := origin.place(rel.Declared)
		key := fileKey{at.File, manifest.Outside}
		if rel.Given || origin.Given {
			key.role = manifest.Subject
		}
		if files[key] == nil {
			files[key] = &manifest.File{Name: at.File.Name, Path: at.File.Path, Found: at.File.Found, Role: key.role, Listed: true}
		}
		o := files[key].AddRendered(value, origin.value(rel.Recipe.Side), at.Line)
		rel.Objects, rel.origins[o] = append(rel.Objects, o), origin
	}
	if rel.built != nil && !rel.Failed {
		r.addFragments(rel)
	}
}

// Finish does to a built object what its deployer does afterwards. After an error the variables are not filled in.
func (r Recipe) Finish(n *manifest.Node) (*manifest.Node, error) {
	n, err := r.Variables.Fill(n)
	for field, pairs := range map[string]map[string]string{"labels": r.Labels, "annotations": r.Annotations} {
		for key, value := range pairs {
			n = n.With(manifest.Path{"metadata", field, key}, value)
		}
	}
	if r.Namespace != "" && n.Get("metadata").IsMap() {
		if id := trace.IDOf(n); id.Namespace == "" && !id.IsClusterScoped() {
			n = n.With(manifest.Path{"metadata", "namespace"}, r.Namespace)
		}
	}
	return n, err
}

// Source returns the object of a file that o, or an object that it wraps, was rendered from. It is nil if there is none.
func (rel *Release) Source(o *manifest.Object) *manifest.Object {
	source := rel.origins[o.Outermost()].Source
	if rel.origins[o.Outermost()].output != nil {
		return nil
	}
	if source == nil || o.Wrapper == nil {
		return source
	}
	i := slices.IndexFunc(source.Wrapped(), func(w *manifest.Object) bool { return slices.Equal(w.PathInWrapper(), o.PathInWrapper()) })
	if i < 0 {
		return nil
	}
	return source.Wrapped()[i]
}

// Succeeds tells each object of rel what it was in old, the same release before
// the fixes. One that old lacks is new, and has a Source.
func (rel *Release) Succeeds(old *Release) {
	type identity struct {
		trace.Key
		wrapper trace.Key
	}
	identify := func(o *manifest.Object) identity {
		return identity{trace.KeyOf(o.Root), trace.KeyOf(o.Outermost().Root)}
	}
	earlier := map[identity][]*manifest.Object{}
	for _, o := range manifest.WithWrapped(old.Known()) {
		earlier[identify(o)] = append(earlier[identify(o)], o)
	}
	for _, o := range manifest.WithWrapped(rel.Known()) {
		source := rel.Source(o)
		switch id := identify(o); {
		case len(earlier[id]) > 0:
			o.Succeeds(earlier[id][0])
			earlier[id] = earlier[id][1:]
			if source != nil { // a patch may have undone them, which is worth a look
				o.Edits = append(o.Edits, source.Edits...)
			}
		case source != nil && source.Source != nil:
			o.Source, o.Edits, o.Input = source.Source, source.Edits, nil
		default: // its name has changed, as a hash does
			o.Edits = []manifest.Edit{{Op: manifest.OpSet, Object: o, Path: manifest.Path{"metadata", "name"}}}
		}
	}
}

// Unless names what berth lacks that could correct an error in the release, or is empty.
func (rel *Release) Unless() string {
	for _, gap := range rel.Gaps {
		if gap.Alters {
			name := cmp.Or(gap.At.File, rel.Declared.File).Name
			if gap.At.Line == 0 {
				return "what berth leaves out of " + name
			}
			return fmt.Sprintf("what berth leaves out at %s:%d", name, gap.At.Line)
		}
	}
	return rel.Doubt
}
