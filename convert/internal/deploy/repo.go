// Package deploy finds what a repository deploys: from its objects to releases,
// and from releases to clusters. Each kind of deployer has a file of its own.
package deploy

import (
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

// Options say where to look, and what is known of the clusters.
type Options struct {
	// Disk may be nil. Roots are the folders of it to search.
	Disk  fs.FS
	Roots []string
	// Declared takes the place of the clusters that berth would find.
	Declared []Declared
	// Only names the clusters that count. With none, all do.
	Only []string
	// OnlyLooks promises that no fix is written, so the charts of the other clusters need not be followed.
	OnlyLooks bool
	// Whole is as for a render.Renderer.
	Whole bool
	// Helm may be nil.
	Helm chart.Engine
	// Shared is as for a render.Renderer.
	Shared *render.Shared
	// IsBase forgives a cluster or a destination that is not there yet.
	IsBase bool
}

// A Repo is the repository around the given files.
type Repo struct {
	*render.Renderer
	// Given are the kustomizations that read a given file, sorted.
	Given []*trace.Kustomization
	// DeployerFiles are those that mention a deployer's API group.
	DeployerFiles []*manifest.File
	// Followed has the deployers whose sources berth knows, and the patches that lead to them.
	Followed map[*manifest.Object]bool
	// Before is what is deployed as the input stands.
	Before *Rendering

	after     *Rendering
	side      trace.Side // of after
	options   Options
	files     []*manifest.File
	holding   map[string]bool           // the files with a deployer
	artifacts map[string][]artifactCopy // by name
	gitURLs   map[string][]string       // by the name of a GitRepository
	entries   map[entryKey]*trace.Entry
	derived   map[derivedKey]*trace.Kustomization
	ignores   map[string][]ignorePattern // by folder

	served       rule.Memo[string, capabilities] // by cluster
	looseConfigs func() map[trace.Key][]*manifest.Object
}

// Read finds what is deployed of files, and marks each with its builds and
// clusters, and the patches as such. An error means that the options are wrong.
func Read(files []*manifest.File, options Options) (*Repo, error) {
	r := &Repo{
		Renderer: &render.Renderer{Graph: trace.Read(tree.New(files, options.Disk, options.Roots)), Whole: options.Whole, Helm: options.Helm, Shared: options.Shared},
		options:  options, files: files, Followed: map[*manifest.Object]bool{}, holding: map[string]bool{},
		artifacts: map[string][]artifactCopy{}, gitURLs: map[string][]string{}, entries: map[entryKey]*trace.Entry{},
		derived: map[derivedKey]*trace.Kustomization{}, ignores: map[string][]ignorePattern{},
	}
	r.ChartAt = r.kustomizeChart
	r.looseConfigs = sync.OnceValue(r.findLooseConfigs)
	r.Given = slices.DeleteFunc(slices.Clone(r.All), func(k *trace.Kustomization) bool { return !k.Reads(r.IsGiven) })
	r.Open(r.Given...)
	r.findDeployers()
	r.findBootstrapSource()
	var err error
	if r.Before, err = r.discover(trace.Before); err != nil {
		return nil, err
	}
	r.markSources()
	r.markOrphans(files)
	return r, nil
}

// After returns what is deployed with the fixes that were made when it was first called, or when RenderAgain last was.
func (r *Repo) After() *Rendering {
	if r.after == nil {
		r.RenderAgain()
	}
	return r.after
}

// RenderAgain returns what is deployed with the fixes so far.
func (r *Repo) RenderAgain() *Rendering {
	if r.after = r.Before; !slices.ContainsFunc(r.files, (*manifest.File).Changed) || len(r.Before.Clusters) == 0 {
		return r.after
	}
	r.side++
	if after, err := r.discover(r.side); err == nil { // no fix renames a cluster
		after.succeed(r.Before)
		r.after = after
	}
	return r.after
}

// No file of deployers is this large, and data files often are.
const maxSearched = 8 << 20

// findDeployers reads the files that mention the API group of a deployer.
func (r *Repo) findDeployers() {
	names := slices.DeleteFunc(slices.Clone(r.Files()), func(name string) bool {
		return !r.IsGiven(name) && !manifest.IsDataEnding(path.Ext(name))
	})
	files := make([]*manifest.File, len(names))
	manifest.Parallel(len(names), func(i int) {
		if f := r.File(names[i]); f != nil {
			if deployerGroups.AreIn(f.Text) {
				files[i] = f
			}
		} else if name := r.Resolve(names[i]); r.Size(name) <= maxSearched {
			// What cannot be read is not deployed either.
			if data, _ := r.Bytes(name); deployerGroups.AreIn(string(data)) && !r.IsGiven(name) {
				files[i] = r.Manifest(name)
			}
		}
	})
	for _, f := range files {
		if f == nil || slices.Contains(r.DeployerFiles[max(len(r.DeployerFiles)-1, 0):], f) {
			continue
		}
		r.DeployerFiles = append(r.DeployerFiles, f)
		for _, o := range f.Outline() {
			switch {
			case IsDeployer(o.Kind):
				r.holding[tree.Clean(f.Path)] = true
			case o.Kind == artifactGenerator:
				r.readArtifacts(o)
			case o.Kind == gitRepository:
				r.readGitRepository(o)
			}
		}
	}
}

func (r *Repo) holdsDeployer(name string) bool { return r.holding[name] }

// Outermost returns those of Given that no other one includes.
func (r *Repo) Outermost() []*trace.Kustomization {
	return slices.DeleteFunc(slices.Clone(r.Given), func(k *trace.Kustomization) bool { return !k.IsOutermost() })
}

func (r *Repo) markSources() {
	for _, c := range r.Before.found {
		for _, rel := range c.Releases {
			k := rel.Recipe.Kustomization
			for _, f := range k.Files() {
				f.Listed = true
				if c.Name != "" && !slices.Contains(f.Clusters[max(len(f.Clusters)-1, 0):], c.Name) {
					f.Clusters = append(f.Clusters, c.Name) // in order, as the clusters are
				}
			}
			if k != nil && k.Overlay != nil {
				for _, ref := range k.Overlay.Components {
					ref.Inner.Included = true
				}
			}
		}
	}
	for _, k := range r.Given {
		for _, ref := range k.Resources {
			if ref.File != nil {
				ref.File.Listed = true
			}
		}
	}
	// A deployer's build is not among the Builds: one cluster has many, and their objects name each other.
	for _, k := range r.Outermost() {
		for _, f := range k.Files() {
			f.Builds = append(f.Builds, k.Dir)
		}
	}
}

// Outside returns the files that were not given, of the kustomizations that read a given one.
func (r *Repo) Outside() []*manifest.File {
	return slices.DeleteFunc(r.Tree.Outside(), func(f *manifest.File) bool { return len(f.Builds) == 0 })
}
