package overlay

import (
	"slices"
	"strings"
	"sync/atomic"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A kustomization is a folder with a kustomization file, or what a deployer makes of a folder.
type kustomization struct {
	dir      string
	name     string // for findings
	object   *manifest.Object
	included bool
	loading  bool
	opened   bool
	traced   atomic.Bool
	// deployment is set if a deployer makes it.
	deployment *deployment

	resources  []reference
	components []reference
	entries    []*entry // in the order in which kustomize applies them
	doubts     []doubt  // the patches in the parts that are left out
	plugins    []string // the files of generators and transformers
	leftOut    []omission
	// transformers is nil until a judge needs them.
	transformers []transformer
}

// A reference is an item of resources or components that is on the disk.
type reference struct {
	path  string
	inner *kustomization // if it is a folder
	file  *manifest.File // if it is a file, once the kustomization is open
}

// An omission is a part of a build that berth does not fetch or run.
type omission struct {
	at   manifest.Path
	what string
}

func (k *kustomization) isComponent() bool {
	return field(k.object.Root, "kind").Text() == types.ComponentKind
}

// setting returns the namespace, namePrefix or nameSuffix.
func (k *kustomization) setting(key string) string {
	if k.deployment != nil && k.deployment.settings[key] != "" {
		return k.deployment.settings[key]
	}
	return field(k.object.Root, key).Text()
}

// place puts a finding about the whole build at its kustomization or deployer.
func (k *kustomization) place(f rule.Finding) rule.Finding {
	o := k.object
	if k.deployment != nil {
		o = k.deployment.object.source
	}
	f.File, f.Line = o.File, o.Line(nil)
	return f
}

// kustomizationIn returns the kustomization of a folder, or nil if it has none
// that can be read.
func (r *Repo) kustomizationIn(dir string) *kustomization {
	if k, seen := r.byDir[dir]; seen {
		return k
	}
	r.byDir[dir] = nil
	for _, base := range konfig.RecognizedKustomizationFileNames() {
		f := r.disk.manifest(r.disk.locate(dir, base))
		if f == nil || f.Form != manifest.Plain || len(f.Objects()) == 0 {
			continue
		}
		// Flux has a kind of the same name, often kept in a file of the same name.
		if o := f.Objects()[0]; o.Kind.Group == "" || o.Kind.Group == "kustomize.config.k8s.io" {
			k := &kustomization{dir: dir, name: "overlay " + r.disk.name(dir), object: o, loading: true}
			r.byDir[dir] = k
			r.readReferences(k)
			k.loading = false
			return k
		}
	}
	return nil
}

func (r *Repo) readReferences(k *kustomization) {
	k.resources = append(r.references(k, "resources"), r.references(k, "bases")...)
	k.components = r.references(k, "components")
	for _, e := range entriesIn(k.object, nil) {
		if e.inline == nil {
			ref := k.object.Get(e.at).Text() + field(k.object.Get(e.at), "path").Text()
			if e.path = r.localFile(k, ref); e.path == "" {
				k.omit(e.at, "the patch "+describeMissing(ref))
				continue
			}
		}
		k.entries = append(k.entries, e)
	}
	for _, key := range []string{"helmCharts", "helmChartInflationGenerator"} {
		for i, chart := range field(k.object.Root, key).Items() {
			k.omit(spelt(k.object.Root, key).Index(i), "the Helm chart "+field(chart, "name").Text()+field(chart, "chartName").Text())
		}
	}
	for _, key := range []string{"generators", "transformers"} {
		for i, item := range field(k.object.Root, key).Items() {
			if name := r.localFile(k, item.Text()); name != "" {
				k.plugins = append(k.plugins, name)
			}
			if !r.isBuiltin(k, item.Text()) {
				k.omit(spelt(k.object.Root, key).Index(i), "a plugin")
			}
		}
	}
}

func (k *kustomization) omit(at manifest.Path, what string) {
	k.leftOut = append(k.leftOut, omission{at, what})
}

func (r *Repo) references(k *kustomization, key string) (refs []reference) {
	for i, item := range field(k.object.Root, key).Items() {
		ref := reference{path: r.disk.locate(k.dir, item.Text())}
		isFile, isDir := r.disk.stat(ref.path)
		if isDir {
			ref.inner = r.kustomizationIn(ref.path)
		}
		if !isFile && (ref.inner == nil || ref.inner.loading) {
			k.omit(spelt(k.object.Root, key).Index(i), describeMissing(item.Text()))
			continue
		}
		if ref.inner != nil {
			ref.inner.included = true
		}
		refs = append(refs, ref)
	}
	return refs
}

// localFile resolves a reference to a file, or returns "" if there is none.
func (r *Repo) localFile(k *kustomization, ref string) string {
	name := r.disk.locate(k.dir, ref)
	if isFile, _ := r.disk.stat(name); !isFile || strings.Contains(ref, "://") {
		return ""
	}
	return name
}

func isRemote(ref string) bool {
	return strings.Contains(ref, ":") || strings.HasPrefix(ref, "github.com/")
}

// describeMissing leaves out the parts of a URL that may hold credentials.
func describeMissing(ref string) string {
	if !isRemote(ref) {
		return ref + " (missing or unreadable)"
	}
	ref, _, _ = strings.Cut(ref, "?")
	return ref[strings.LastIndexByte(ref, '@')+1:] + " (remote)"
}

// open reads the files that k lists.
func (r *Repo) open(k *kustomization) {
	if k.opened {
		return
	}
	k.opened = true
	for i, ref := range k.resources {
		if ref.inner == nil {
			k.resources[i].file = r.disk.manifest(ref.path)
		}
	}
	k.entries = slices.DeleteFunc(k.entries, func(e *entry) bool {
		r.openEntry(e)
		encrypted := slices.ContainsFunc(e.patches, func(p *patch) bool { return p.object.Encrypted() })
		if encrypted {
			k.doubt(e, "only sops can read or edit it")
			k.omit(e.at, "a SOPS patch")
		}
		return encrypted
	})
	r.openTransformers(k)
}

func (k *kustomization) resourceFiles() (files []*manifest.File) {
	for _, ref := range k.resources {
		if ref.file != nil {
			files = append(files, ref.file)
		}
	}
	return files
}

// allResourceFiles returns those of the whole build, each once.
func (k *kustomization) allResourceFiles() (files []*manifest.File) {
	seen := map[*manifest.File]bool{}
	k.walk(func(inner *kustomization) {
		for _, f := range inner.resourceFiles() {
			if !seen[f] {
				seen[f], files = true, append(files, f)
			}
		}
	})
	return files
}

// walk visits k and each kustomization in its build, once.
func (k *kustomization) walk(visit func(*kustomization)) {
	seen := map[*kustomization]bool{}
	var enter func(*kustomization)
	enter = func(k *kustomization) {
		if k == nil || seen[k] {
			return
		}
		seen[k] = true
		visit(k)
		for _, refs := range [][]reference{k.resources, k.components} {
			for _, ref := range refs {
				enter(ref.inner)
			}
		}
	}
	enter(k)
}

// has reports whether k or a kustomization in its build passes test.
func (k *kustomization) has(test func(*kustomization) bool) (found bool) {
	if k == nil || test(k) {
		return k != nil
	}
	k.walk(func(inner *kustomization) { found = found || inner != k && test(inner) })
	return found
}

// reaches reports whether the build of k reads a file that passes test.
func (k *kustomization) reaches(test func(name string) bool) bool {
	return k.has(func(k *kustomization) bool {
		return test(clean(k.object.File.Path)) || slices.ContainsFunc(k.plugins, test) ||
			slices.ContainsFunc(k.resources, func(ref reference) bool { return test(ref.path) }) ||
			slices.ContainsFunc(k.entries, func(e *entry) bool { return test(e.path) || test(clean(e.outermost().owner.File.Path)) })
	})
}

// holds reports whether the build of k has an object that kinds cover.
func (k *kustomization) holds(kinds rule.Kinds) bool {
	inFile := func(ref reference) bool {
		return ref.file != nil && slices.ContainsFunc(ref.file.Outline(), kinds.Covers)
	}
	return k.has(func(k *kustomization) bool { return slices.ContainsFunc(k.resources, inFile) })
}

// isPartial reports whether a part of the build is left out.
func (k *kustomization) isPartial() bool {
	return k.has(func(k *kustomization) bool { return len(k.leftOut) > 0 })
}
