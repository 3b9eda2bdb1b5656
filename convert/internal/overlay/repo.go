// Package overlay keeps kustomize builds meaning what they meant. It rewrites
// the patches of the objects that the rules changed, and proves the result
// with kustomize itself. What Flux or Argo CD makes of a folder is a build too.
package overlay

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

const ruleID = "overlays"

// A Repo is the kustomizations around the given files.
type Repo struct {
	// Proven counts the builds that the rule has proven.
	Proven int
	// Disproven is set once a build has been found to lose its meaning.
	Disproven bool
	// Suspects are the changed objects of the builds with an error that names no object.
	Suspects []*manifest.Object

	disk     *disk
	searched []string // innermost first
	rules    Rules
	byDir    map[string]*kustomization
	all      []*kustomization // that reach a given file, sorted
	strays   []*kustomization // the others
	refusals []rule.Finding   // of given patches that pass a limit
	migrated map[*manifest.Node]*migration
	failed   map[*manifest.Object]bool // sources with an error, whose builds need no second one

	deployments   []*deployment
	deployed      []*kustomization // their builds that reach a given file
	starts        []start
	deployerFiles []*manifest.File          // that mention Flux or Argo CD
	surveyed      map[*manifest.Object]bool // the deployers behind deployments, and their patches

	shared
}

// shared is what is worked out once for all builds. It is safe for concurrent use.
type shared struct {
	outermost    func() (builds []*kustomization, uses map[*manifest.File]int)
	built        rule.Memo[*kustomization, []built]
	selectors    rule.Memo[string, func(*resource) bool] // by the target's JSON
	applied      rule.Memo[patching, outcome]
	appliedTexts rule.Memo[[2]string, outcome]        // by the JSON of patch and state
	waitable     rule.Memo[*manifest.Object, bool]    // of each patch
	linesToFill  rule.Memo[*manifest.Object, string]  // of each source and patch
	reread       rule.Memo[[2]string, *manifest.Node] // by a text before and after it is filled in
	traceTheRest sync.Once
}

// Load finds the kustomizations among files and in the roots of fsys. It marks
// each file with its builds, and the patches as such.
func Load(files []*manifest.File, fsys fs.FS, roots []string, rules Rules) *Repo {
	if fsys == nil {
		roots = nil
	}
	r := &Repo{
		disk: newDisk(files, fsys), rules: rules, byDir: map[string]*kustomization{},
		migrated: map[*manifest.Node]*migration{}, failed: map[*manifest.Object]bool{},
		surveyed: map[*manifest.Object]bool{},
	}
	r.outermost = sync.OnceValues(r.findOutermost)
	if r.disk.anchor == nil {
		return r
	}
	for _, root := range roots {
		r.searched = append(r.searched, clean(root))
	}
	slices.SortFunc(r.searched, func(a, b string) int { return len(b) - len(a) })
	names := r.disk.list(roots, func(name string) bool { return isKustomization(name) || isManifestName(name) || r.isGiven(name) })
	r.findKustomizations(names)
	r.readSchemaAhead()
	r.findDeployments(names)
	r.markResources()
	r.markOrphans(files)
	return r
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// findKustomizations opens those among names that reach a given file.
func (r *Repo) findKustomizations(names []string) {
	found := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isKustomization(name) })
	r.disk.load(found)
	for _, name := range found {
		r.kustomizationIn(path.Dir(name))
	}
	for _, dir := range slices.Sorted(maps.Keys(r.byDir)) {
		if k := r.byDir[dir]; k != nil && k.reaches(r.isGiven) {
			r.all = append(r.all, k)
		} else if k != nil {
			r.strays = append(r.strays, k)
		}
	}
	r.disk.load(patchFiles(r.all))
	for _, k := range r.all {
		k.walk(r.open)
	}
}

func patchFiles(kustomizations []*kustomization) (names []string) {
	for _, k := range kustomizations {
		for _, e := range k.entries {
			names = append(names, e.path)
		}
	}
	return names
}

func (r *Repo) markResources() {
	for _, k := range slices.Concat(r.all, r.deployed) {
		for _, f := range k.resourceFiles() {
			f.Listed = true
		}
	}
	// A deployer's build is not among the Builds, which keep objects apart: one
	// cluster has many deployers, and their objects name each other.
	for _, k := range r.roots() {
		for _, f := range k.allResourceFiles() {
			f.Builds = append(f.Builds, k.dir)
		}
	}
	for _, k := range r.deployed {
		for _, ref := range k.deployment.components {
			ref.inner.included = true
		}
	}
}

func (r *Repo) isGiven(name string) bool {
	f := r.disk.files[name]
	return f != nil && f.Role == manifest.Subject
}

func (r *Repo) isChanged(name string) bool {
	f := r.disk.files[name]
	return f != nil && f.Changed()
}

// roots returns the kustomizations that no other one includes.
func (r *Repo) roots() []*kustomization {
	return slices.DeleteFunc(slices.Clone(r.all), func(k *kustomization) bool { return k.included || k.isComponent() })
}

// altered returns the builds of deployers that need a proof of their own.
func (r *Repo) altered() []*kustomization {
	return slices.DeleteFunc(slices.Clone(r.deployed), func(k *kustomization) bool { return !k.deployment.alters() || k.deployment.isIgnored() })
}

// changedBuilds returns the kustomizations that can be built and reach a changed file.
func (r *Repo) changedBuilds() []*kustomization {
	return slices.DeleteFunc(r.thoseChanged(slices.Concat(r.all, r.altered())), (*kustomization).isComponent)
}

// thoseChanged returns the builds that reach a changed file.
func (r *Repo) thoseChanged(builds []*kustomization) []*kustomization {
	for _, f := range r.disk.files {
		if f.Changed() {
			return slices.DeleteFunc(slices.Clone(builds), func(k *kustomization) bool { return !k.reaches(r.isChanged) })
		}
	}
	return nil
}

// Outside returns the files that the builds need and that were not given.
func (r *Repo) Outside() []*manifest.File {
	return slices.DeleteFunc(slices.Clone(r.disk.outside), func(f *manifest.File) bool { return len(f.Builds) == 0 })
}

// Fail notes that an object has an error already.
func (r *Repo) Fail(o *manifest.Object) { r.failed[o.Outermost()] = true }
