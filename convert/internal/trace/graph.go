// Package trace reads kustomizations, and follows an object through their
// patches. It tells where a value was written; what is built is for kustomize to say.
package trace

import (
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/tree"
)

// A Graph is the kustomizations of a tree. In, Open and Derive read files, and
// must not run beside any other call; the rest is safe for concurrent use.
type Graph struct {
	*tree.Tree
	// All has those that were found under the roots, sorted.
	All []*Kustomization
	// Unreadable are the files of the others.
	Unreadable []string
	// Refusals are about given patches that pass a limit.
	Refusals []rule.Finding

	byDir     map[string]*Kustomization
	selectors rule.Memo[string, func(*Resource) bool] // by the target's JSON
	applied   rule.Memo[patching, outcome]
	matched   rule.Memo[matchKey, map[*manifest.Object]bool]
}

// Read finds the kustomizations of t. It opens none.
func Read(t *tree.Tree) *Graph {
	g := &Graph{Tree: t, byDir: map[string]*Kustomization{}}
	found := slices.DeleteFunc(slices.Clone(t.Files()), func(name string) bool { return !IsKustomization(name) })
	manifest.Parallel(len(found), func(i int) {
		if f := t.Manifest(t.Resolve(found[i])); f != nil {
			f.Objects()
		}
	})
	for _, name := range found {
		if f := t.File(t.Resolve(name)); g.In(path.Dir(name)) == nil && (f == nil || len(f.Errors) > 0) {
			g.Unreadable = append(g.Unreadable, name)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(g.byDir)) {
		if k := g.byDir[dir]; k != nil {
			g.All = append(g.All, k)
		}
	}
	return g
}

// IsKustomization goes by the name of a file.
func IsKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// At is In for a folder that has been read already.
func (g *Graph) At(dir string) *Kustomization { return g.byDir[dir] }

// In returns the kustomization of a folder, or nil if it has none that can be read.
func (g *Graph) In(dir string) *Kustomization {
	if k, seen := g.byDir[dir]; seen {
		return k
	}
	g.byDir[dir] = nil
	for _, base := range konfig.RecognizedKustomizationFileNames() {
		f := g.Manifest(g.Join(dir, base))
		if f == nil || f.Form != manifest.Plain || len(f.Errors) > 0 || len(f.Objects()) == 0 {
			continue
		}
		// Flux has a kind of the same name, often kept in a file of the same name.
		if o := f.Objects()[0]; o.Kind.Group == "" || o.Kind.Group == "kustomize.config.k8s.io" {
			k := newKustomization(dir, "overlay "+g.Name(dir), o)
			g.byDir[dir], k.loading = k, true
			g.readReferences(k)
			k.loading = false
			return k
		}
	}
	return nil
}

func (g *Graph) readReferences(k *Kustomization) {
	root := k.Object.Root
	k.Resources = append(g.references(k, "resources"), g.references(k, "bases")...)
	k.Components = g.references(k, "components")
	for _, e := range EntriesIn(k.Object, nil) {
		if e.Inline == nil {
			ref := k.Object.Get(e.At).Text() + Field(k.Object.Get(e.At), "path").Text()
			if e.Path = g.LocalFile(k, ref); e.Path == "" {
				k.omit(Omission{At: e.At, What: "the patch " + DescribeMissing(ref), Alters: true, Broken: g.HasDisk() && !IsRemote(ref)})
				continue
			}
		}
		k.Entries = append(k.Entries, e)
	}
	for _, key := range []string{"helmCharts", "helmChartInflationGenerator"} {
		for i, chart := range Field(root, key).Items() {
			g.omitChart(k, Omission{At: PathIgnoringCase(root, key).Index(i), IsChart: key == "helmCharts"}, chart)
		}
	}
	for _, key := range []string{"generators", "transformers"} {
		for i, item := range Field(root, key).Items() {
			at := PathIgnoringCase(root, key).Index(i)
			if name := g.LocalFile(k, item.Text()); name != "" {
				if k.Plugins = append(k.Plugins, name); key == "generators" && g.omitCharts(k, at, name) {
					continue
				}
			} else if dir := g.Join(k.Dir, item.Text()); g.IsDir(dir) && g.In(dir) != nil && !g.In(dir).loading {
				g.In(dir).Included = true
				for _, ref := range g.In(dir).Resources {
					k.Plugins = append(k.Plugins, ref.Path)
				}
			}
			if g.Builtins(k, item.Text()) == nil {
				k.omit(Omission{At: at, What: "a plugin", Alters: key == "transformers"})
			}
		}
	}
	for _, generator := range k.Generators() {
		for _, ref := range generator.Sources() {
			k.Inputs = append(k.Inputs, g.LocalFile(k, ref))
		}
	}
	for _, item := range Field(root, "replacements").Items() {
		k.Inputs = append(k.Inputs, g.LocalFile(k, Field(item, "path").Text()))
	}
	k.Inputs = slices.DeleteFunc(k.Inputs, func(name string) bool { return name == "" })
	g.omitMissingSettings(k)
}

// omitMissingSettings notes the files which tell kustomize how to transform, and which are not here.
func (g *Graph) omitMissingSettings(k *Kustomization) {
	for _, key := range []string{"crds", "configurations", "openapi", "replacements"} {
		list := PathIgnoringCase(k.Object.Root, key)
		for _, at := range k.Object.Get(list).Values(list) {
			namesFile := len(at) == 2 && k.Object.Get(list).IsList() || len(at) <= 3 && at[len(at)-1] == "path"
			if ref := k.Object.Get(at).Text(); namesFile && ref != "" && g.LocalFile(k, ref) == "" {
				k.omit(Omission{At: at, What: DescribeMissing(ref), Alters: true, Broken: g.HasDisk() && !IsRemote(ref)})
			}
		}
	}
}

func (g *Graph) references(k *Kustomization, key string) (refs []Reference) {
	for i, item := range Field(k.Object.Root, key).Items() {
		ref := Reference{Path: g.Join(k.Dir, item.Text()), At: PathIgnoringCase(k.Object.Root, key).Index(i)}
		if g.IsDir(ref.Path) {
			ref.Inner = g.In(ref.Path)
		}
		missing := Omission{At: ref.At, What: DescribeMissing(item.Text()), Alters: key == "components", Broken: g.HasDisk() && !IsRemote(item.Text())}
		switch {
		case ref.Inner != nil && ref.Inner.loading:
			missing.What = item.Text() + " (which leads back here)"
			k.omit(missing)
		case ref.Inner != nil:
			ref.Inner.Included, refs = true, append(refs, ref)
		case g.IsFile(ref.Path):
			refs = append(refs, ref)
		default:
			k.omit(missing)
		}
	}
	return refs
}

// LocalFile resolves a reference to a file, or returns "" if there is none.
func (g *Graph) LocalFile(k *Kustomization, ref string) string {
	if name := g.Join(k.Dir, ref); g.IsFile(name) && !strings.Contains(ref, "://") {
		return name
	}
	return ""
}

// IsRemote reports whether kustomize would fetch a reference.
func IsRemote(ref string) bool {
	return !isText(ref) && (strings.Contains(ref, ":") || strings.HasPrefix(ref, "github.com/"))
}

// isText reports whether ref looks like an object or a patch in the place of a path.
func isText(ref string) bool { return strings.ContainsAny(ref, "\n\"") || strings.Contains(ref, ": ") }

// DescribeMissing leaves out the parts of a URL that may hold credentials.
func DescribeMissing(ref string) string {
	if isText(ref) {
		return "a text (where a path must be)"
	}
	if !IsRemote(ref) {
		return ref + " (missing or unreadable)"
	}
	ref, _, _ = strings.Cut(ref, "?")
	return ref[strings.LastIndexByte(ref, '@')+1:] + " (remote)"
}

// Open reads the files of the whole build of each kustomization, and marks the patches among them as such.
func (g *Graph) Open(builds ...*Kustomization) {
	var closed []*Kustomization
	var names []string
	for _, k := range builds {
		for _, inner := range k.Parts() {
			if inner.opened {
				continue
			}
			inner.opened, closed = true, append(closed, inner)
			for _, ref := range inner.Resources {
				if ref.Inner == nil {
					names = append(names, ref.Path)
				}
			}
		}
	}
	manifest.Parallel(len(names), func(i int) { g.Manifest(names[i]) })
	for _, k := range closed {
		g.open(k)
	}
}

func (g *Graph) open(k *Kustomization) {
	var kept []Reference
	for _, ref := range k.Resources {
		if ref.Inner == nil {
			ref.File = g.Manifest(ref.Path)
		}
		switch f := ref.File; {
		case ref.Inner != nil || f != nil && len(f.Errors) == 0 && f.Form != manifest.Template:
			kept = append(kept, ref)
		case f != nil && f.Form == manifest.Template:
			k.omit(Omission{At: ref.At, What: f.Name + " (a template)"})
		default:
			// A given file has a finding of its own.
			k.omit(Omission{At: ref.At, What: g.Name(ref.Path) + " (unreadable)", Broken: !g.IsGiven(ref.Path)})
		}
	}
	k.Resources = kept
	k.Entries = slices.DeleteFunc(k.Entries, func(e *Entry) bool {
		g.OpenEntry(e)
		if e.IsEncrypted() {
			k.Skipped = append(k.Skipped, Skipped{e, "only sops can read or edit it"})
			k.omit(Omission{At: e.At, What: "a SOPS patch", Alters: true})
		}
		return e.IsEncrypted()
	})
	g.openTransformers(k)
}
