package deploy

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

// This file has what the deployers of charts share.

const chartFile = "Chart.yaml"

// A chartBuilder gathers a chart's values, in the order in which they apply.
type chartBuilder struct {
	*render.Chart
	*Repo
	side trace.Side
}

// A locator finds where a value of one layer is written.
type locator = func(render.Value) render.Place

func (r *Repo) newChart(side trace.Side, cluster string, declared render.Place, release, namespace string) chartBuilder {
	c := &render.Chart{Release: release, Namespace: namespace, Declared: declared, Skip: render.SkipTests}
	c.KubeVersion, c.APIVersions = r.capabilities(cluster)
	return chartBuilder{c, r, side}
}

// chartOf starts the chart of a deployer's release.
func (d *discovery) chartOf(rel *Release, release, namespace string) chartBuilder {
	b := d.newChart(d.side, rel.Recipe.Cluster, rel.Declared, release, namespace)
	rel.Recipe.Chart = b.Chart
	if !trace.IsFilledIn(namespace) {
		rel.Recipe.Namespace = cmp.Or(rel.Recipe.Namespace, namespace)
	}
	return b
}

// lacks records values that are not at hand.
func (b chartBuilder) lacks(at render.Place, format string, args ...any) {
	b.Gaps = append(b.Gaps, render.Gap{At: at, Reason: fmt.Sprintf(format, args...), Alters: true})
}

func (b chartBuilder) add(l render.Layer) {
	l.Name = fmt.Sprint("layer ", len(b.Defaults)+len(b.Values))
	b.Values = append(b.Values, l)
}

// addValues adds a map, or YAML in a string.
func (b chartBuilder) addValues(n *manifest.Node, locate locator) {
	if n.IsString() {
		b.add(render.Layer{Layer: chart.Layer{Text: n.Text()}, Locate: locate})
	} else if !n.IsEmpty() {
		b.add(render.Layer{Layer: chart.Layer{Text: string(n.JSON())}, Locate: locate})
	}
}

func (b chartBuilder) addSet(form chart.Form, key, text string, locate locator) {
	b.add(render.Layer{Layer: chart.Layer{Form: form, Key: key, Text: text}, Locate: locate})
}

// escapeCommas keeps a value in one piece, unless it is a list in braces.
func escapeCommas(text string) string {
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, `\,`, ","), ",", `\,`)
}

// read returns a file of the repository as this side has it. at is where it is named.
func (b chartBuilder) read(name string, at render.Place, optional bool) (text string, ok bool) {
	data, err := fs.ReadFile(b.FS(".", b.side != trace.Before), tree.Clean(name))
	switch {
	case err != nil && !optional:
		b.lacks(at, "the values file %s is not in the repository", b.Name(tree.Clean(name)))
	case err == nil && b.Manifest(b.Resolve(name)).Form == manifest.Encrypted:
		b.lacks(at, "the values file %s is encrypted", b.Name(b.Resolve(name)))
	default:
		return string(data), err == nil
	}
	return "", false
}

func (b chartBuilder) addFile(name string, at render.Place, optional bool) {
	if text, ok := b.read(name, at, optional); ok {
		name = b.Resolve(name)
		b.add(render.Layer{Layer: chart.Layer{Text: text}, Files: []string{name}, Locate: func(v render.Value) render.Place {
			return cmp.Or(b.LocateInFile(name, v), at)
		}})
	}
}

func (b chartBuilder) addFromChart(name string, at render.Place, optional bool) {
	b.add(render.Layer{Layer: chart.Layer{Form: chart.InChart, Text: name, Optional: optional}, Locate: func(render.Value) render.Place { return at }})
}

// addConfig adds the values under a key of a ConfigMap or Secret, which at names. It reports whether it did.
func (b chartBuilder) addConfig(found config, what, key string, at render.Place, optional bool) bool {
	if found.value == nil {
		b.lacks(at, "it takes values from %s, which is not in the input", what)
		return false
	}
	o := found.object()
	text, ok := o.Datum(key)
	switch datum, _ := o.DatumPath(key); {
	case ok:
		b.add(render.Layer{Layer: chart.Layer{Text: text}, Secret: o.Kind.Name == "Secret", Holder: found.holders, Locate: func(v render.Value) render.Place {
			return found.locateValue(datum, v)
		}})
	case o.Encrypted():
		b.lacks(at, "it takes values from %s, which is encrypted", what)
	case !optional:
		b.lacks(at, "it takes values from %s, which has no key %s", what, key)
	}
	return ok
}

// locator returns the one for the values that a deployer has at a path.
func (d *discovery) locator(deployer *Deployer, at manifest.Path) locator {
	if deployer.generated != nil {
		return func(v render.Value) render.Place { return d.locateGenerated(deployer, at, v) }
	}
	return func(v render.Value) render.Place { return d.locateValue(deployer.in, deployer.Object, at, v) }
}

// locateValue is LocateValue for an object that in renders or, if that is nil, that stands in its file.
func (r *Repo) locateValue(in *Release, o *manifest.Object, at manifest.Path, v render.Value) render.Place {
	if in == nil {
		return r.LocateValue(nil, o, at, v)
	}
	return r.LocateValue(&in.Release, o, at, v)
}

// placeOf returns the line on which the source of a deployer has a path. It renders nothing.
func (rel *Release) placeOf(at manifest.Path) render.Place {
	return render.Place{File: rel.Declared.File, Line: rel.Deployer.Source.Line(at)}
}

// localChart finds the folder or archive at the path of a deployer, and the top of the repository.
func (d *discovery) localChart(deployer *Deployer) (name, top, obstacle string) {
	folder, archive := *deployer, ""
	if path.Ext(deployer.path) == ".tgz" {
		folder.path, archive = path.Split(deployer.path)
	}
	dir, top, obstacle := d.folderOf(&folder)
	if obstacle == "" && !d.IsFile(d.Join(dir, cmp.Or(archive, chartFile))) {
		obstacle = isForeign
	}
	return path.Join(dir, archive), top, obstacle
}

type capabilities struct {
	kubeVersion string
	apiVersions []string
}

// capabilities returns what the config and the exports tell of a cluster.
func (r *Repo) capabilities(cluster string) (kubeVersion string, apiVersions []string) {
	cluster, _, _ = strings.Cut(cluster, "@")
	c := r.served.Get(cluster, func() (c capabilities) {
		for _, f := range r.files {
			if f.Role != manifest.Context || len(f.Clusters) > 0 && !slices.Contains(f.Clusters, cluster) {
				continue
			}
			for _, o := range f.Outline() {
				if o.Kind == rule.Node && c.kubeVersion == "" || o.Kind == rule.CRD {
					o.Load()
					c.kubeVersion = cmp.Or(c.kubeVersion, o.Root.Get("status", "nodeInfo", "kubeletVersion").Text())
					c.apiVersions = append(c.apiVersions, servedBy(o.Root.Get("spec"))...)
				}
			}
		}
		return c
	})
	for _, declared := range r.options.Declared {
		if declared.Name == cluster {
			return cmp.Or(declared.KubeVersion, c.kubeVersion), c.apiVersions
		}
	}
	return c.kubeVersion, c.apiVersions
}

func servedBy(crd *manifest.Node) (apis []string) {
	for _, v := range crd.Get("versions").Items() {
		api := crd.Get("group").Text() + "/" + v.Get("name").Text()
		apis = append(apis, api, api+"/"+crd.Get("names", "kind").Text())
	}
	return apis
}

// mayMakeDeployers is false only for a chart that need not be rendered for the given files.
func (d *discovery) mayMakeDeployers(rel *Release) bool {
	c := rel.Recipe.Chart
	if c == nil {
		return rel.Recipe.Kustomization.Has((*trace.Kustomization).HasCharts)
	}
	cluster, _, _ := strings.Cut(rel.Recipe.Cluster, "@")
	isOf := func(name string) bool { return strings.HasPrefix(name+"@", cluster+"@") }
	if d.IsDeclared() && len(d.options.Only) > 0 && d.options.OnlyLooks && !slices.ContainsFunc(d.options.Only, isOf) {
		return false
	}
	if c.Path == "" || d.IsAskedAbout(rel) {
		return true
	}
	metadata := d.metadata(c.Path)
	return metadata == nil || !metadata.Get("dependencies").IsEmpty() || d.mentionsDeployer(c.Path)
}

func (r *Repo) mentionsDeployer(dir string) bool {
	return slices.ContainsFunc(r.DeployerFiles, func(f *manifest.File) bool { return tree.Under(tree.Clean(f.Path), path.Join(dir, "templates")) })
}

// markValues tells the rules which values they have seen the effect of, so that they do not guess at those by shape.
func (r *Rendering) markValues(rel *Release) {
	for _, in := range rel.Charts {
		if !in.IsRendered() {
			continue
		}
		var absent []string
		for _, p := range in.Result.Problems {
			if p.Dependency != "" {
				absent = append(absent, p.Dependency)
			}
		}
		var objects []*manifest.Object
		for _, name := range in.Files(r.Tree) {
			if f := r.File(name); f != nil {
				isManifest := strings.Contains(strings.TrimPrefix(name, in.Path), "/crds/")
				if f.Rendered = f.Rendered || f.Form == manifest.Template || isManifest; !isManifest {
					objects = append(objects, f.Outline()...)
				}
			}
		}
		for _, layer := range in.Values {
			if layer.Holder != nil {
				objects = append(objects, layer.Holder()...)
			}
		}
		mark := func(at manifest.Path, objects ...*manifest.Object) {
			for _, o := range objects {
				if o != nil && (len(absent) > 0 || !o.IsCharted(at)) {
					o.Charted = append(o.Charted, manifest.Charted{At: at, Absent: absent})
				}
			}
		}
		mark(nil, objects...)
		switch deployer := rel.Deployer; {
		case deployer == nil || in.Chart != rel.Recipe.Chart:
			mark(in.Spec, in.Declared.File.Outline()...)
		case deployer.set != nil:
			mark(nil, deployer.set, deployer.Source)
		default:
			mark(deployer.at, deployer.Object, deployer.Source)
		}
	}
}
