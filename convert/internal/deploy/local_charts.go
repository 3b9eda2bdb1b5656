package deploy

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/tree"
)

// This file has the charts that no object deploys: those of the config, and those that are only there.

// An Entry is a path that a cluster of the config is given. The other fields are for a chart.
type Entry struct {
	Path            string
	At              render.Place
	Name, Namespace string
	Values          []string
	Set             []Assignment
}

// An Assignment is as for Helm's --set. IsString makes it --set-string.
type Assignment struct {
	Key, Text string
	IsString  bool
	At        render.Place
}

// IsChart reports whether name is the folder or the archive of a chart.
func IsChart(t *tree.Tree, name string) bool {
	return t.IsFile(t.Join(name, chartFile)) || path.Ext(name) == ".tgz" && t.IsFile(name)
}

// metadata returns the Chart.yaml of a folder, or nil.
func (r *Repo) metadata(dir string) *manifest.Node {
	if f := r.Manifest(r.Join(dir, chartFile)); f != nil && len(f.Objects()) > 0 {
		return f.Objects()[0].Root
	}
	return nil
}

func (d *discovery) chartRelease(e Entry, cluster string) *Release {
	rel := &Release{}
	b := d.newChart(d.side, cluster, e.At, cmp.Or(e.Name, d.metadata(e.Path).Get("name").Text(), "release-name"), e.Namespace)
	b.Path = e.Path
	for _, name := range e.Values {
		b.addFile(name, e.At, false)
	}
	for _, a := range e.Set {
		form := chart.Set
		if a.IsString {
			form = chart.SetString
		}
		b.addSet(form, a.Key, escapeCommas(a.Text), func(render.Value) render.Place { return a.At })
	}
	rel.Name, rel.Declared = fmt.Sprintf("release %s (%s)", b.Release, d.Name(e.Path)), e.At
	rel.Recipe = render.Recipe{Chart: b.Chart, Cluster: cluster, Side: d.side, Namespace: e.Namespace}
	rel.Given = b.Reads(d.Tree, d.IsGiven)
	return rel
}

// Charts in these are another project's, or are there to test a program.
var notOursFolder = regexp.MustCompile(`(^|/)(tests?|testdata|fixtures|vendor|node_modules)/`)

// givenCharts returns the folders of the charts with a given file, less subcharts and libraries.
func (r *Repo) givenCharts() (dirs []string) {
	var strays []string
	for _, name := range r.Files() {
		dir := path.Dir(name)
		isSubchart := path.Base(path.Dir(dir)) == "charts" && r.IsFile(path.Join(dir, "../..", chartFile))
		if path.Base(name) != chartFile || !r.HoldsGiven(dir) || isSubchart || r.metadata(dir).Get("type").Text() == "library" {
			continue
		}
		if notOursFolder.MatchString(tree.Relative(cmp.Or(r.topOf(name), "."), name)) {
			strays = append(strays, dir)
		} else {
			dirs = append(dirs, dir)
		}
	}
	if dirs == nil && len(strays) == 1 { // then it is what is asked about
		return strays
	}
	return dirs
}

// undeployed returns a release for the defaults of a chart and one for each values file beside them, less those that are used.
func (d *discovery) undeployed(dir string, isUsed map[string]bool) (releases []*Release) {
	var files []string
	if !isUsed[dir] {
		files = []string{""}
	}
	for _, name := range d.Below(dir) {
		if render.IsOtherValues(dir, name) && d.IsGiven(name) && !isUsed[name] {
			files = append(files, name)
		}
	}
	for _, name := range files {
		f := d.Manifest(d.Resolve(cmp.Or(name, path.Join(dir, chartFile))))
		if f == nil {
			continue
		}
		e := Entry{Path: dir, At: render.Place{File: f, Line: 1}}
		if name != "" {
			e.Values = []string{name}
		}
		rel := d.chartRelease(e, "")
		rel.Name = fmt.Sprintf("chart %s with %s", d.Name(dir), cmp.Or(strings.TrimPrefix(name, dir+"/"), "its defaults"))
		rel.Given, rel.Doubt = true, "what the chart is really deployed with"
		releases = append(releases, rel)
	}
	return releases
}

// chartClusters returns what the helmfiles deploy, and then the charts that are left over, each
// with the releases that it leads to. Those that make deployers go first, as they may deploy the rest.
func (d *discovery) chartClusters(known []*Cluster) (clusters []*Cluster) {
	isUsed := map[string]bool{}
	note := func(clusters []*Cluster) {
		for _, c := range clusters {
			for _, rel := range c.Releases {
				d.noteUsed(rel, isUsed)
			}
		}
	}
	add := func(groups map[string][]*Release, names []string) {
		added := d.followTops(groups, names)
		note(added)
		clusters = append(clusters, added...)
	}
	note(known)

	groups, names := map[string][]*Release{}, []string{}
	for _, name := range d.Files() {
		if isHelmfile(name) && d.IsGiven(name) {
			groups[d.Name(name)], names = d.helmfileReleases(name, ""), append(names, d.Name(name))
		}
	}
	add(groups, names)
	dirs := d.givenCharts()
	for _, makesDeployers := range []bool{true, false} {
		groups, names = map[string][]*Release{}, nil
		for _, dir := range dirs {
			if d.mentionsDeployer(dir) != makesDeployers {
				continue
			}
			for _, rel := range d.undeployed(dir, isUsed) {
				name := rel.Declared.File.Name
				groups[name], names = []*Release{rel}, append(names, name)
			}
		}
		add(groups, names)
	}
	return clusters
}

// noteUsed records the charts and values files of a release.
func (d *discovery) noteUsed(rel *Release, isUsed map[string]bool) {
	if rel.Recipe.Kustomization != nil && d.mayMakeDeployers(rel) || rel.Recipe.Chart != nil && d.IsAskedAbout(rel) {
		d.Render(&rel.Release)
	}
	for _, in := range rel.Charts {
		isUsed[in.Path] = true
		for _, dir := range in.Result.Folders {
			isUsed[d.Resolve(dir)] = true
		}
		for _, layer := range slices.Concat(in.Defaults, in.Values) {
			for _, name := range layer.Files {
				isUsed[name] = true
			}
		}
	}
}

// followTops makes a cluster of each group of releases, with all that they lead to. It has a name only if there is any such.
func (d *discovery) followTops(groups map[string][]*Release, names []string) (clusters []*Cluster) {
	var tops []*Release
	for _, name := range names {
		tops = append(tops, groups[name]...)
	}
	d.renderAll(tops)
	roots := make([][]*root, len(names))
	for i, name := range names {
		for _, rel := range groups[name] {
			roots[i] = append(roots[i], d.rootsIn(rel, rel.Declared.File, name)...)
		}
	}
	d.follow(slices.Concat(roots...))
	for i, name := range names {
		if len(groups[name]) == 0 {
			continue
		}
		own := &Cluster{Releases: groups[name], home: &manifest.File{Path: groups[name][0].Declared.File.Path}, ofCharts: true}
		byDestination := map[string]*Cluster{"": own}
		clusters = append(clusters, own)
		for _, r := range d.outermost(roots[i]) {
			for _, rel := range r.releases {
				if own.Name = name; byDestination[rel.destination] == nil {
					byDestination[rel.destination] = &Cluster{Name: name + rel.destination, home: new(*own.home), ofCharts: true, certain: true, destination: rel.destination}
					clusters = append(clusters, byDestination[rel.destination])
				}
				byDestination[rel.destination].Releases = append(byDestination[rel.destination].Releases, rel)
			}
		}
	}
	return clusters
}
