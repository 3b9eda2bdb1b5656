package overlay

import (
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A deployer is itself deployed: a kustomization or a parent may patch it, and
// fill in its variables, differently for each cluster. So this file starts from
// the deployers that nothing else applies, and follows each to those it applies.

// A deployment is one source of a deployer, as it reaches one cluster.
type deployment struct {
	source
	repo   *Repo
	object *resource      // the deployer, with the patches that were applied to it
	state  *manifest.Node // the same, with its parent's variables filled in
	parent *deployment

	dir         string
	base        *kustomization // that of dir, if it has one
	components  []reference
	entries     []*entry
	variables   variables
	filledParts rule.Memo[*manifest.Object, string]

	// build is nil if the deployment has nothing to do with the given files, or
	// if berth cannot build it; obstacle then says why not.
	build    *kustomization
	obstacle string

	children []*deployment
	covers   []placing // the deployers that it applies
}

// A placing is a deployer as the build of a kustomization has it, or with none as its file does.
type placing struct {
	in     *kustomization
	object *manifest.Object
}

// A survey finds the deployments of a repository.
type survey struct {
	*Repo
	names     []string        // of all files that may be manifests, sorted
	holding   map[string]bool // the files with a deployer
	followed  map[followKey][]*deployment
	origins   map[originKey]*entry
	artifacts map[string][]artifactCopy // by name
}

type followKey struct {
	object *manifest.Object
	state  string
	parent *manifest.Object
}

// No file of deployers is this large, and data files often are.
const maxSearched = 8 << 20

var manifestEndings = []string{".yaml", ".yml", ".json"}

func isManifestName(name string) bool { return slices.Contains(manifestEndings, path.Ext(name)) }

func (r *Repo) findDeployments(names []string) {
	s := &survey{
		Repo: r, names: names, holding: map[string]bool{}, followed: map[followKey][]*deployment{},
		origins: map[originKey]*entry{}, artifacts: map[string][]artifactCopy{},
	}
	if s.findDeployers(); len(s.holding) == 0 {
		return
	}
	var starts []start
	covered := map[placing]bool{}
	s.eachOutermost(func(in *kustomization, res *resource) {
		own := placing{in, res.source}
		if covered[own] {
			return
		}
		starts = append(starts, start{own, s.follow(res, res.state, nil)})
		for _, d := range withDescendants(starts[len(starts)-1].deployments) {
			for _, inner := range d.covers {
				covered[inner] = covered[inner] || inner != own
			}
		}
	})
	var outermost []*deployment
	for _, start := range starts {
		if !covered[start.placing] {
			r.starts, outermost = append(r.starts, start), append(outermost, start.deployments...)
		}
	}
	r.deployments = withDescendants(outermost)
	r.dropForeign()
	for _, d := range r.deployments {
		if d.build != nil && d.build.reaches(r.isGiven) {
			r.deployed = append(r.deployed, d.build)
		}
	}
}

// findDeployers reads the files that mention Flux or Argo CD.
func (s *survey) findDeployers() {
	mentions := make([]bool, len(s.names))
	manifest.Parallel(len(s.names), func(i int) {
		if f := s.disk.files[s.names[i]]; f != nil {
			mentions[i] = deployerGroups.AreIn(f.Text)
		} else if info, err := fs.Stat(s.disk.fs, s.names[i]); err == nil && info.Size() <= maxSearched {
			data, _ := s.disk.bytes(s.names[i]) // what cannot be read is not deployed either
			mentions[i] = deployerGroups.AreIn(string(data))
		}
	})
	for i, name := range s.names {
		if !mentions[i] {
			continue
		}
		f := s.disk.files[name]
		if f == nil {
			f = s.disk.manifest(name)
		}
		if f == nil {
			continue
		}
		s.deployerFiles = append(s.deployerFiles, f)
		for _, o := range f.Outline() {
			if deployerKinds.Has(o.Kind) {
				s.holding[name] = true
			} else if o.Kind == artifactGenerator {
				s.readArtifacts(o)
			}
		}
	}
}

func (s *survey) holdsDeployer(name string) bool { return s.holding[name] }

// eachOutermost visits the deployers of each outermost kustomization, then those of none.
func (s *survey) eachOutermost(visit func(in *kustomization, res *resource)) {
	listed := map[*manifest.File]bool{}
	var roots []*kustomization
	for _, k := range slices.Concat(s.all, s.strays) {
		if !k.reaches(s.holdsDeployer) {
			continue
		}
		k.walk(s.open)
		for _, f := range k.resourceFiles() {
			listed[f] = true
		}
		if !k.included && !k.isComponent() {
			roots = append(roots, k)
		}
	}
	found := make([][]*resource, len(roots))
	manifest.Parallel(len(roots), func(i int) { found[i] = s.deployersIn(roots[i]) })
	for i, k := range roots {
		for _, res := range found[i] {
			visit(k, res)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.holding)) {
		if f := s.disk.files[name]; !listed[f] && !f.Patch {
			for _, o := range f.Objects() {
				if deployerKinds.Has(o.Kind) {
					visit(nil, newResource(o, o.Input))
				}
			}
		}
	}
}

func (s *survey) deployersIn(k *kustomization) []*resource {
	return tracer{Repo: s.Repo, side: oldSide, kinds: deployerKinds, alone: true}.trace(k, nil)
}

// follow returns the deployments of a deployer, each with those that it leads to.
// Its state has the parent's variables filled in.
func (s *survey) follow(res *resource, state *manifest.Node, parent *deployment) (deployments []*deployment) {
	sources := sourcesOf(state)
	if res.state != nil && (sources == nil || res.source.Encrypted()) {
		return nil
	}
	s.surveyed[res.source] = true
	for _, step := range res.steps {
		s.surveyed[step.patch.object] = true
	}
	key := followKey{object: res.source, state: res.id().String() + string(state.JSON())}
	if parent != nil {
		key.parent = parent.object.source
	}
	if known, ok := s.followed[key]; ok {
		return known
	}
	for _, source := range sources {
		d := &deployment{source: s.throughArtifact(source), repo: s.Repo, object: res, state: state, parent: parent, variables: variablesOf(state)}
		deployments = append(deployments, d)
		if s.prepare(d); d.build != nil && d.build.reaches(s.holdsDeployer) && !d.parent.leadsThrough(d.dir) {
			s.followChildren(d)
		}
	}
	s.followed[key] = deployments
	return deployments
}

func (s *survey) followChildren(d *deployment) {
	children := s.deployersIn(d.build)
	states := make([]*manifest.Node, len(children))
	manifest.Parallel(len(children), func(i int) { states[i] = d.fill(children[i].state) })
	for i, res := range children {
		d.covers = append(d.covers, placing{nil, res.source}, placing{d.base, res.source})
		for _, ref := range d.build.resources {
			if ref.inner != nil {
				d.covers = append(d.covers, placing{ref.inner, res.source})
			}
		}
		// A bootstrapped Flux applies its own manifest.
		if !d.comesFrom(res.source) {
			d.children = append(d.children, s.follow(res, states[i], d)...)
		}
	}
}

func (d *deployment) leadsThrough(dir string) bool {
	return d != nil && (d.dir == dir || d.parent.leadsThrough(dir))
}

func (d *deployment) comesFrom(o *manifest.Object) bool {
	return d != nil && (d.object.source == o || d.parent.comesFrom(o))
}

func withDescendants(deployments []*deployment) (all []*deployment) {
	seen := map[*deployment]bool{}
	for queue := slices.Clone(deployments); len(queue) > 0; queue = queue[1:] {
		if d := queue[0]; !seen[d] {
			seen[d], all, queue = true, append(all, d), append(queue, d.children...)
		}
	}
	return all
}

// dropForeign leaves the deployments of other repositories unbuilt: their path
// may exist here by chance. This repository is the one that Flux was installed
// from, or from which a deployer applies deployers. With no such sign it may be any.
func (r *Repo) dropForeign() {
	own := map[string][]string{} // by tool
	for _, d := range r.deployments {
		if d.repository == bootstrapSource || d.repository != "" && len(d.covers) > 0 {
			own[d.tool()] = append(own[d.tool()], d.repository)
		}
	}
	for _, d := range r.deployments {
		if known := own[d.tool()]; known != nil && d.repository != "" && !slices.Contains(known, d.repository) {
			d.build, d.obstacle = nil, "may deploy another repository"
		}
	}
}
