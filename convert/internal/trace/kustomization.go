package trace

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/tree"
)

// A Kustomization is a folder with a kustomization file, or what a deployer makes of a folder.
type Kustomization struct {
	Dir    string
	Name   string // for findings
	Object *manifest.Object
	// Included means that another one lists it.
	Included bool
	// Overlay is set if a deployer makes it, and Base is then that of its folder, if any.
	Overlay *Overlay
	Base    *Kustomization

	Resources  []Reference
	Components []Reference
	Entries    []*Entry  // in the order in which kustomize applies them
	Skipped    []Skipped // the patches in the parts that are left out
	Plugins    []string  // the files that configure generators and transformers
	Inputs     []string  // the files of its own generators and replacements
	LeftOut    []Omission
	// Unread are the files with errors in a folder that a deployer applies without a kustomization.
	Unread []*manifest.File

	transformers    []*Entry // the patches of kustomize's own
	loading, opened bool
	parts           func() []*Kustomization
	inclusions      func() int
}

// An Overlay is what a deployer adds to the kustomization of a folder. Flux and
// Argo CD do not build the folder and then patch it: they edit its kustomization, and build that.
type Overlay struct {
	// Settings has the namespace, prefix and suffix that take the place of the
	// folder's, and the images, replicas, labels and annotations that add to its own.
	Settings   types.Kustomization
	Entries    []*Entry
	Components []Reference
}

// A Reference is an item of resources or components that is on the disk.
type Reference struct {
	Path  string
	At    manifest.Path
	Inner *Kustomization // if it is a folder
	File  *manifest.File // if it is a file, once the kustomization is open
}

// An Omission is a part of a build that berth does not fetch, run or find.
type Omission struct {
	At   manifest.Path
	What string
	// Alters means that it could change the other objects of the build.
	Alters bool
	// Broken means that kustomize would fail on it too.
	Broken bool
	// IsChart marks an item of helmCharts, which WithCharts can put back. So it can the config of a Generator.
	IsChart   bool
	Generator *manifest.Object
}

// Skipped is a patch that no build of berth's applies.
type Skipped struct {
	Entry *Entry
	Why   string
}

func newKustomization(dir, name string, o *manifest.Object) *Kustomization {
	k := &Kustomization{Dir: dir, Name: name, Object: o}
	k.memoize()
	return k
}

func (k *Kustomization) memoize() {
	k.parts, k.inclusions = sync.OnceValue(k.findParts), sync.OnceValue(k.countInclusions)
}

// Derive returns what a deployer makes of dir. Without a kustomization there, it has the given resources.
func (g *Graph) Derive(dir, name string, base *Kustomization, resources []Reference, overlay *Overlay) *Kustomization {
	k := newKustomization(dir, name, nil)
	if base == nil {
		k.Object = AsObject(manifest.Map{{Key: "kind", Value: types.KustomizationKind}})
		for _, ref := range resources {
			if ref.File != nil && len(ref.File.Errors) > 0 {
				k.Unread = append(k.Unread, ref.File)
			} else {
				k.Resources = append(k.Resources, ref)
			}
		}
	} else {
		g.Open(base)
		k.Object, k.Resources, k.Components, k.Entries = base.Object, base.Resources, base.Components, base.Entries
		k.Plugins, k.Inputs, k.LeftOut, k.transformers = base.Plugins, base.Inputs, base.LeftOut, base.transformers
	}
	k.Base, k.Overlay, k.opened = base, overlay, true
	k.Components, k.Entries = slices.Concat(k.Components, overlay.Components), slices.Concat(k.Entries, overlay.Entries)
	g.Open(k)
	return k
}

// AsFile makes a value editable. In block YAML each value has a line of its
// own, so a finding's line tells its path before any edit.
func AsFile(value *manifest.Node) *manifest.File {
	return &manifest.File{Name: "build.yaml", Path: "build.yaml", Data: []byte(manifest.YAML(value)), Immutable: true}
}

// AsObject makes an object of a value, which is as for manifest.NewNode.
func AsObject(value any) *manifest.Object {
	f := AsFile(manifest.NewNode(value))
	manifest.Read(f)
	return f.Objects()[0]
}

func (k *Kustomization) omit(o Omission) { k.LeftOut = append(k.LeftOut, o) }

// IsComponent reports whether k is only for others to include.
func (k *Kustomization) IsComponent() bool {
	return Field(k.Object.Root, "kind").Text() == types.ComponentKind
}

// IsOutermost reports whether k can be built, and no other one includes it.
func (k *Kustomization) IsOutermost() bool { return !k.Included && !k.IsComponent() }

// Parts returns k and each kustomization in its build, once and outermost first. A nil k has none.
func (k *Kustomization) Parts() []*Kustomization {
	if k == nil {
		return nil
	}
	return k.parts()
}

func (k *Kustomization) findParts() (parts []*Kustomization) {
	seen := map[*Kustomization]bool{}
	var enter func(*Kustomization)
	enter = func(k *Kustomization) {
		if k == nil || seen[k] {
			return
		}
		seen[k], parts = true, append(parts, k)
		for _, ref := range slices.Concat(k.Resources, k.Components) {
			enter(ref.Inner)
		}
	}
	enter(k)
	return parts
}

// Explodes reports whether the build includes its parts so many times over that
// it cannot be meant. A few small files can double it thirty times.
func (k *Kustomization) Explodes() bool {
	const allowance, timesEach = 64, 32
	return k.inclusions() > allowance+timesEach*len(k.Parts())
}

func (k *Kustomization) countInclusions() int {
	count := 1
	for _, ref := range slices.Concat(k.Resources, k.Components) {
		if ref.Inner != nil {
			count = min(count+ref.Inner.inclusions(), 1<<30)
		}
	}
	return count
}

// Has reports whether k or a kustomization in its build passes test.
func (k *Kustomization) Has(test func(*Kustomization) bool) bool {
	return slices.ContainsFunc(k.Parts(), test)
}

// Files returns the resource files of the whole build, each once. It must be open.
func (k *Kustomization) Files() (files []*manifest.File) {
	seen := map[*manifest.File]bool{}
	for _, inner := range k.Parts() {
		for _, ref := range inner.Resources {
			if ref.File != nil && !seen[ref.File] {
				seen[ref.File], files = true, append(files, ref.File)
			}
		}
	}
	return files
}

// Reaches reports whether a kustomization, resource or patch of the build is in a file that passes test.
func (k *Kustomization) Reaches(test func(name string) bool) bool {
	return k.Has(func(k *Kustomization) bool {
		return k.Steers(test) || slices.ContainsFunc(k.Resources, func(ref Reference) bool { return test(ref.Path) }) ||
			slices.ContainsFunc(k.Unread, func(f *manifest.File) bool { return test(tree.Clean(f.Path)) })
	})
}

// Steers reports whether k itself, or one of its own patches or plugins, is in a file that passes test.
func (k *Kustomization) Steers(test func(name string) bool) bool {
	return test(tree.Clean(k.Object.File.Path)) || slices.ContainsFunc(k.Plugins, test) ||
		slices.ContainsFunc(k.Entries, func(e *Entry) bool { return test(e.Path) || test(tree.Clean(e.Outermost().Owner.File.Path)) })
}

// Reads is Reaches, with the files of generators and replacements.
func (k *Kustomization) Reads(test func(name string) bool) bool {
	return k.Reaches(test) || k.Has(func(k *Kustomization) bool { return slices.ContainsFunc(k.Inputs, test) })
}

// Holds reports whether a source of the build has an object that kinds cover. It must be open.
func (k *Kustomization) Holds(kinds rule.Kinds) bool {
	inFile := func(ref Reference) bool {
		return ref.File != nil && slices.ContainsFunc(ref.File.Outline(), kinds.Covers)
	}
	return k.Has(func(k *Kustomization) bool { return slices.ContainsFunc(k.Resources, inFile) })
}

// IsPartial reports whether a part of the build is left out.
func (k *Kustomization) IsPartial() bool {
	return k.Has(func(k *Kustomization) bool { return len(k.LeftOut) > 0 })
}

// A Generator is an item of configMapGenerator or secretGenerator.
type Generator struct {
	*manifest.Node
	Kind string
	At   manifest.Path
}

// Generators returns those that k itself lists.
func (k *Kustomization) Generators() []Generator { return GeneratorsIn(k.Object) }

// GeneratorsIn returns those of a kustomization, or the one that o configures as a plugin.
func GeneratorsIn(o *manifest.Object) (all []Generator) {
	for _, kind := range []string{"ConfigMap", "Secret"} {
		if o.Kind.Name == kind+"Generator" {
			return []Generator{{o.Root, kind, nil}}
		}
		at := PathIgnoringCase(o.Root, kind+"Generator")
		for i, item := range o.Get(at).Items() {
			all = append(all, Generator{item, kind, at.Index(i)})
		}
	}
	return all
}

// Name returns the one that it gives, before any prefix or hash.
func (g Generator) Name() string {
	return cmp.Or(Field(g.Node, "name").Text(), g.Get("metadata", "name").Text())
}

func (g Generator) String() string {
	return "the " + strings.ToLower(g.Kind[:1]) + g.Kind[1:] + "Generator " + g.Name()
}

// Sources returns its references to files.
func (g Generator) Sources() []string {
	refs := Field(g.Node, "envs").Texts()
	if env := Field(g.Node, "env").Text(); env != "" {
		refs = append(refs, env)
	}
	for _, source := range Field(g.Node, "files").Texts() {
		refs = append(refs, source[strings.IndexByte(source, '=')+1:])
	}
	return refs
}
