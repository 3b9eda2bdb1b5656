package deploy

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/trace"
)

// An argoChart is a source of an Application that is a chart.
type argoChart struct {
	chartBuilder
	d   *discovery
	rel *Release
	// helm is the source's settings, with what the files in its folder merge into them.
	helm     *manifest.Node
	app, top string
}

func isRemoteChart(source *manifest.Node) bool {
	return !source.Get("chart").IsEmpty() || strings.HasPrefix(source.Get("repoURL").Text(), "oci://") && source.Get("helm").IsSet()
}

// prepareArgoChart is for the chart in dir or, if that is empty, for a remote one.
func (d *discovery) prepareArgoChart(rel *Release, source *manifest.Node, dir, top string) (obstacle string) {
	o, helm := rel.Deployer.Object, source.Get("helm")
	spec := argoSpec(o.Root)
	namespace := o.Get(spec.Key("destination", "namespace")).Text()
	if !trace.IsFilledIn(namespace) {
		rel.Recipe.Namespace = namespace
	}
	c := argoChart{d: d, rel: rel, helm: helm, top: top, app: o.Get(spec.Parent().Key("metadata", "name")).Text()}
	c.chartBuilder = d.chartOf(rel, cmp.Or(helm.Get("releaseName").Text(), c.app), cmp.Or(helm.Get("namespace").Text(), namespace))
	c.Path, c.Templated, c.Skip = dir, true, render.SkipTests|render.SkipUnsynced
	rel.Deployer.Entries, rel.Deployer.Options = nil, nil
	if skip, _ := helm.Get("skipCrds").Bool(); skip {
		c.Skip |= render.SkipCRDs
	}
	c.KubeVersion = cmp.Or(helm.Get("kubeVersion").Text(), c.KubeVersion)
	c.APIVersions = slices.Concat(c.APIVersions, helm.Get("apiVersions").Texts())

	url, version := source.Get("repoURL").Text(), source.Get("targetRevision").Text()
	switch name := source.Get("chart").Text(); {
	case dir != "" && !d.IsFile(d.Join(dir, chartFile)):
		return isForeign
	case dir != "":
	case name == "":
		c.Remote = ociChart(url, version)
	case strings.Contains(url, "://"):
		c.Remote = chart.Remote{Repository: url, Name: name, Version: version}
	default:
		c.Remote = chart.Remote{Repository: "oci://" + url, Name: name, Version: version}
	}
	if dir == "" {
		rel.Deployer.repository = "" // it tells nothing of this one
	}

	c.addValueFiles()
	values := "values"
	if helm.Get("valuesObject").IsSet() {
		values = "valuesObject"
	}
	c.addValues(helm.Get(values), c.locator(manifest.Path{values}))
	c.addParameters()
	return ""
}

// locator returns the one for a path below helm.
func (c argoChart) locator(at manifest.Path) locator {
	deployer := c.rel.Deployer
	return func(v render.Value) render.Place {
		for _, name := range []string{".argocd-source-" + c.app + ".yaml", ".argocd-source.yaml"} {
			f := c.File(c.Join(c.Path, name))
			if f == nil || c.Path == "" || len(f.Objects()) == 0 {
				continue
			}
			if own := f.Objects()[0].Root.Get("helm").Get(at...); own.IsString() || own.Get(v.Path...) != nil {
				return c.locateValue(nil, f.Objects()[0], manifest.Path{"helm"}.Key(at...), v)
			}
		}
		return c.d.locator(deployer, deployer.at.Key("helm").Key(at...))(v)
	}
}

// expand fills in the variables of Argo CD's build. It leaves those that berth cannot know, and its own.
func (c argoChart) expand(text string) string {
	return os.Expand(text, func(name string) string {
		switch written := "${" + name + "}"; {
		case name == "$":
			return "$"
		case name == "ARGOCD_APP_NAME":
			return c.app
		case name == "ARGOCD_APP_NAMESPACE":
			return c.rel.Recipe.Namespace
		case strings.HasPrefix(name, "ARGOCD_") || strings.HasPrefix(name, "KUBE_") || written == render.Hidden || written == chart.Required:
			return written
		}
		return ""
	})
}

// resolve returns the path in the tree of a file that the source names. It is empty for one in a remote chart.
func (c argoChart) resolve(ref string, at render.Place) (name string, ok bool) {
	deployer := c.rel.Deployer
	first, rest, _ := strings.Cut(ref, "/")
	for _, s := range deployer.Object.Get(argoSpec(deployer.Object.Root).Key("sources")).Items() {
		if "$"+s.Get("ref").Text() != first || !s.Get("ref").IsSet() {
			continue
		}
		rest = c.expand(rest)
		if top := c.topFor(deployer.Source, rest); top != "" {
			return path.Join(top, rest), true
		}
		c.lacks(at, "the values file %s may be in another repository", ref)
		return "", false
	}
	switch ref = c.expand(ref); {
	case strings.Contains(ref, "://"):
		c.lacks(at, "it takes values from %s", trace.DescribeMissing(ref))
		return "", false
	case c.Path == "":
		return "", true
	case path.IsAbs(ref):
		return path.Join(c.top, ref), true
	}
	return path.Join(c.Path, ref), true
}

func (c argoChart) addValueFiles() {
	optional, _ := c.helm.Get("ignoreMissingValueFiles").Bool()
	refs := c.helm.Get("valueFiles").Texts()
	names, places := make([]string, len(refs)), make([]render.Place, len(refs))
	for i, ref := range refs {
		places[i] = c.rel.placeOf(c.rel.Deployer.at.Key("helm", "valueFiles").Index(i))
		if name, ok := c.resolve(ref, places[i]); ok {
			names[i] = cmp.Or(name, "/"+c.expand(ref)) // no path of the tree starts so
		}
	}
	seen := map[string]bool{"": true}
	for i, name := range names {
		matches := []string{name}
		if strings.ContainsAny(name, "*?[") && !path.IsAbs(name) {
			matches, _ = fs.Glob(c.FS(".", false), name) // a malformed pattern matches nothing
			matches = slices.DeleteFunc(matches, func(match string) bool { return slices.Contains(names, match) })
		}
		for _, match := range matches {
			switch {
			case seen[match]:
			case path.IsAbs(match):
				c.addFromChart(strings.TrimLeft(match, "/"), places[i], optional)
			default:
				c.addFile(match, places[i], optional)
			}
			seen[match] = true
		}
	}
}

func (c argoChart) addParameters() {
	for _, form := range []chart.Form{chart.Set, chart.SetString} {
		for i, p := range c.helm.Get("parameters").Items() {
			if isString, _ := p.Get("forceString").Bool(); isString == (form == chart.SetString) {
				c.addSet(form, p.Get("name").Text(), escapeCommas(c.expand(p.Get("value").Text())), c.locator(manifest.Path{"parameters"}.Index(i).Key("value")))
			}
		}
	}
	for i, p := range c.helm.Get("fileParameters").Items() {
		at := c.rel.placeOf(c.rel.Deployer.at.Key("helm", "fileParameters").Index(i))
		if name, ok := c.resolve(p.Get("path").Text(), at); ok {
			if text, ok := c.read(cmp.Or(name, p.Get("path").Text()), at, false); ok {
				c.addSet(chart.SetLiteral, p.Get("name").Text(), text, func(render.Value) render.Place { return at })
			}
		}
	}
}
