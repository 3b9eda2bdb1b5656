package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

// A Declared is a cluster of the config.
type Declared struct {
	Name string
	// At is where the config has it.
	At render.Place
	// With are the exports that describe it alone.
	With []*manifest.File
	// Destination picks one of the clusters that the paths deploy to.
	Destination string
	KubeVersion string
	Entries     []Entry
}

// A Cluster is the releases that meet in one.
type Cluster struct {
	// Name is empty for a kustomization that nothing is known to apply. That is checked as a cluster by itself.
	Name     string
	Releases []*Release

	home     *manifest.File
	declared *Declared
	// destination is as for a Release.
	destination string
	// certain means that it is known to be no other cluster, by its folder or by what it deploys.
	certain bool
	// ofCharts means that it starts from a helmfile, or from a chart that nothing deploys.
	ofCharts bool
	// unlisted means that the config leads to it and does not name it. It only counts as one that a fix must spare.
	unlisted bool
	index    func() *rule.Index
}

// foundClusters groups the releases by the folder of their root, and by their destination.
func (d *discovery) foundClusters() (clusters []*Cluster) {
	roots := d.findRoots()
	isApplied := appliedKustomizations(roots)
	clusters = d.group(roots, isApplied)
	for _, r := range roots {
		if r.in != nil {
			isApplied[r.in.Recipe.Kustomization] = true
		}
	}
	for _, k := range d.Outermost() {
		if !isApplied[k] {
			clusters = append(clusters, &Cluster{Releases: []*Release{d.byHand(k)}, home: &manifest.File{Path: k.Object.File.Path}})
		}
	}
	return append(clusters, d.chartClusters(clusters)...)
}

// group sorts the releases of roots by the name of their cluster. That which renders a root is among them, unless a deployer applies it.
func (d *discovery) group(roots []*root, isApplied map[*trace.Kustomization]bool) (clusters []*Cluster) {
	byName := map[string]*Cluster{}
	for _, r := range roots {
		releases := r.releases
		if r.in != nil && r.in.root == nil && !isApplied[r.in.Recipe.Kustomization] {
			r.in.root, releases = r, slices.Concat([]*Release{r.in}, releases)
		}
		for _, rel := range releases {
			c := byName[rel.clusterName()]
			if c == nil {
				c = &Cluster{Name: rel.clusterName(), home: &manifest.File{Path: r.home.Path}, destination: rel.destination, certain: d.siteOf(r.home) != ""}
				byName[c.Name], clusters = c, append(clusters, c)
			}
			c.Releases = append(c.Releases, rel)
		}
	}
	return clusters
}

// separate gives each root a cluster of its own where two that seemed to share one apply the same object.
func (d *discovery) separate(c *Cluster) []*Cluster {
	deployed := slices.DeleteFunc(slices.Clone(c.Releases), func(rel *Release) bool { return rel.Deployer == nil })
	if c.declared != nil || c.ofCharts || !slices.ContainsFunc(deployed, func(rel *Release) bool { return rel.root != deployed[0].root }) {
		return []*Cluster{c}
	}
	d.renderAll(deployed)
	owners, isContested := map[trace.Key]*root{}, false
	for _, rel := range deployed {
		for _, o := range rel.Objects {
			key := trace.KeyOf(o.Root)
			owners[key] = cmp.Or(owners[key], rel.root)
			isContested = isContested || owners[key] != rel.root && o.Kind != rule.Namespace && o.Kind != rule.CRD && o.Name != ""
		}
	}
	if !isContested {
		return []*Cluster{c}
	}
	var clusters []*Cluster
	byRoot := map[*root]*Cluster{}
	for _, rel := range c.Releases {
		if r := rel.root; byRoot[r] == nil {
			name := r.object.File.Name + ":" + r.name
			byRoot[r] = &Cluster{Name: name, home: &manifest.File{Path: c.home.Path}, destination: c.destination, certain: true}
			clusters = append(clusters, byRoot[r])
		}
		byRoot[rel.root].Releases = append(byRoot[rel.root].Releases, rel)
	}
	return clusters
}

// declaredClusters follows the paths of each cluster of the config.
func (d *discovery) declaredClusters() (clusters []*Cluster, err error) {
	tops, roots := make([][]*Release, len(d.options.Declared)), make([][]*root, len(d.options.Declared))
	for i, declared := range d.options.Declared {
		for _, e := range declared.Entries {
			switch {
			case IsChart(d.Tree, e.Path):
				tops[i] = append(tops[i], d.chartRelease(e, declared.Name))
			case isHelmfile(e.Path):
				tops[i] = append(tops[i], d.helmfileReleases(e.Path, declared.Name)...)
			default:
				tops[i] = append(tops[i], d.releaseAt(e.Path, declared.At))
				tops[i][len(tops[i])-1].Recipe.Cluster = declared.Name
			}
		}
	}
	d.renderAll(slices.DeleteFunc(slices.Concat(tops...), func(rel *Release) bool { return !d.mayHoldDeployers(rel) }))
	for i, declared := range d.options.Declared {
		for _, rel := range tops[i] {
			found := d.rootsIn(rel, declared.At.File, declared.Name)
			if roots[i] = append(roots[i], found...); found == nil {
				d.known[declared.Name] = append(d.known[declared.Name], rel)
			}
		}
	}
	d.follow(slices.Concat(roots...))
	for i := range d.options.Declared {
		own, err := d.declaredCluster(&d.options.Declared[i], tops[i], d.outermost(roots[i]))
		if err != nil {
			return nil, err
		}
		clusters = append(clusters, own...)
	}
	return d.withoutRepeats(clusters), nil
}

// withoutRepeats keeps the unlisted clusters only where some must be spared, and only those that no other one stands for.
func (d *discovery) withoutRepeats(clusters []*Cluster) []*Cluster {
	if len(d.options.Only) == 0 || d.options.OnlyLooks {
		return slices.DeleteFunc(clusters, func(c *Cluster) bool { return c.unlisted })
	}
	seen := map[string]bool{}
	isRepeat := func(rel *Release) bool {
		key := rel.Name + rel.destination
		was := seen[key]
		seen[key] = true
		return was
	}
	for _, c := range clusters {
		if !c.unlisted {
			for _, rel := range c.Releases {
				seen[rel.Name+rel.destination] = true
			}
		}
	}
	for _, c := range clusters {
		if c.unlisted {
			c.Releases = slices.DeleteFunc(c.Releases, isRepeat)
		}
	}
	return slices.DeleteFunc(clusters, func(c *Cluster) bool { return c.unlisted && len(c.Releases) == 0 })
}

// namesOf returns the destinations that mean one cluster, as Argo CD knows each by a name and by a server.
func (d *discovery) namesOf(destination string, roots []*root) []string {
	for _, r := range roots[:min(len(roots), 1)] {
		for secret := range d.clusterSecrets(&Release{root: r}) {
			name, _ := secret.Datum("name")
			server, _ := secret.Datum("server")
			if names := []string{destinationName(name), destinationName(server)}; name != "" && server != "" && slices.Contains(names, destination) {
				return slices.Compact(names)
			}
		}
	}
	return []string{destination}
}

// releaseAt returns the release of a path of the config: a kustomization, a folder as Flux applies it, or a file.
func (d *discovery) releaseAt(name string, at render.Place) *Release {
	name = d.Resolve(name)
	if trace.IsKustomization(name) && d.In(path.Dir(name)) != nil {
		name = path.Dir(name)
	}
	if k := d.In(name); k != nil {
		d.Open(k)
		return d.byHand(k)
	}
	rel := &Release{}
	rel.Name, rel.Declared, rel.Recipe.Side = d.Name(name), at, d.side
	key := derivedKey{dir: name}
	switch {
	case d.derived[key] != nil:
	case d.IsFile(name):
		d.derived[key] = d.Derive(name, rel.Name, nil, []trace.Reference{{Path: name, File: d.Manifest(name)}}, &trace.Overlay{})
	default:
		isIgnored := d.sourceIgnore(cmp.Or(d.topOf(name), name))
		resources := d.scan(name, true, func(name string) bool { return !isIgnored(name) })
		d.derived[key] = d.Derive(name, rel.Name, nil, resources, &trace.Overlay{})
	}
	rel.Recipe.Kustomization = d.derived[key]
	rel.Recipe.AsWritten = len(rel.Recipe.Kustomization.Parts()) == 1
	return rel
}

func (r *Repo) topOf(name string) string {
	for _, root := range slices.Backward(r.Roots) {
		if tree.Under(name, root) {
			return root
		}
	}
	return ""
}

// declaredCluster returns that cluster and, if it names no destination and its roots have several, one for each of the others.
func (d *discovery) declaredCluster(declared *Declared, tops []*Release, roots []*root) ([]*Cluster, error) {
	var deployed []*Release
	for _, r := range roots {
		deployed = append(deployed, r.releases...)
	}
	// A bootstrapped Flux applies the folder that it is in.
	tops = slices.DeleteFunc(tops, func(top *Release) bool {
		return slices.ContainsFunc(deployed, func(rel *Release) bool {
			if own, other := top.Recipe.Chart, rel.Recipe.Chart; own != nil && other != nil {
				return rel.destination == "" && rel.Deployer.in == top && own.Path == other.Path && own.Path != ""
			}
			own, other := top.Recipe.Kustomization, rel.Recipe.Kustomization
			return rel.destination == "" && own != nil && other != nil && own.Dir == other.Dir
		})
	})
	byDestination := map[string][]*Release{}
	for _, rel := range deployed {
		last := rel.destination[strings.LastIndexByte(rel.destination, '@')+1:]
		byDestination[last] = append(byDestination[last], rel)
	}
	own := &Cluster{Name: declared.Name, home: &manifest.File{Path: declared.At.File.Path}, declared: declared, certain: true}
	names, wanted := slices.Sorted(maps.Keys(byDestination)), destinationName(declared.Destination)
	var unlisted []*Cluster
	if declared.Destination != "" {
		meant := d.namesOf(wanted, roots)
		for _, name := range names {
			if slices.Contains(meant, name) {
				own.Releases = append(own.Releases, byDestination[name]...)
			} else {
				unlisted = append(unlisted, &Cluster{
					Name: "@" + cmp.Or(name, "in-cluster"), Releases: byDestination[name], home: new(*own.home), declared: &Declared{}, certain: true, unlisted: true,
				})
			}
		}
	}
	switch {
	case wanted != "" && own.Releases == nil && !d.options.IsBase:
		return nil, fmt.Errorf("%s: line %d: the cluster %s deploys nothing to the destination %q%s", declared.At.File.Name, declared.At.Line,
			declared.Name, declared.Destination, alternatives(wanted, slices.DeleteFunc(names, func(name string) bool { return name == "" })))
	case wanted != "":
		return append(unlisted, own), nil
	case declared.Destination != "":
		own.Releases = slices.Concat(tops, own.Releases)
		return append(unlisted, own), nil
	case len(names) == 1:
		own.Releases = slices.Concat(tops, deployed)
		return []*Cluster{own}, nil
	}
	own.Releases = slices.Concat(tops, byDestination[""])
	clusters := []*Cluster{own}
	for _, name := range names {
		if name != "" {
			clusters = append(clusters, &Cluster{
				Name: own.Name + "@" + name, Releases: byDestination[name], home: new(*own.home), declared: &Declared{}, certain: true,
			})
		}
	}
	return clusters, nil
}

// alternatives words the nearest of the valid names, and lists them.
func alternatives(name string, valid []string) string {
	text := ""
	if near := rule.Nearest(name, valid); near != "" {
		text = fmt.Sprintf("; did you mean %q?", near)
	} else if len(valid) > 0 {
		text = "."
	}
	if len(valid) > 0 {
		text += " There are: " + strings.Join(valid, ", ")
	}
	return text
}

// finish keeps the clusters that have to do with the given files, and gives their releases their variables.
func (d *discovery) finish(all []*Cluster) (*Rendering, error) {
	r := &Rendering{Repo: d.Repo}
	r.users = sync.OnceValue(r.findUsers)
	var names []string
	for _, c := range all {
		for _, rel := range c.Releases {
			if rel.Deployer != nil {
				r.Deployed = append(r.Deployed, rel)
			}
		}
		if !slices.ContainsFunc(c.Releases, d.IsAskedAbout) {
			names = append(names, c.Name)
			continue
		}
		for _, rel := range c.Releases {
			if !d.mayHoldDeployers(rel) { // else it is rendered already
				rel.Recipe.Variables = d.variablesOf(rel)
			}
		}
		r.found = append(r.found, d.separate(c)...)
	}
	slices.SortStableFunc(r.found, func(a, b *Cluster) int { return strings.Compare(a.Name, b.Name) })
	for _, c := range r.found {
		for _, rel := range c.Releases {
			rel.Cluster = c
		}
		if c.unlisted {
			continue
		}
		names = append(names, c.Name)
		if len(d.options.Only) == 0 || slices.Contains(d.options.Only, c.Name) {
			r.Clusters = append(r.Clusters, c)
		}
	}
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
	for _, name := range d.options.Only {
		if !slices.Contains(names, name) && !d.options.IsBase {
			return nil, fmt.Errorf("cluster: there is none named %q%s", name, cmp.Or(alternatives(name, names),
				"; berth found no Flux or Argo CD object, and the config has no clusters"))
		}
	}
	return r, nil
}

// IsAskedAbout reports whether a release has a given file, or a given deployer.
func (r *Repo) IsAskedAbout(rel *Release) bool {
	return rel.Given || rel.Recipe.Kustomization.Reads(r.IsGiven) || rel.Deployer == nil && rel.Recipe.Kustomization == nil && rel.Recipe.Chart == nil
}
