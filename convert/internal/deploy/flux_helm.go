package deploy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/trace"
)

const fluxSourceGroup = "source.toolkit.fluxcd.io"

var helmRelease = manifest.Kind{Group: "helm.toolkit.fluxcd.io", Name: "HelmRelease"}

// helmReleaseSources has none for a fragment, such as a patch that nothing lists.
func helmReleaseSources(n *manifest.Node) []source {
	if spec := n.Get("spec"); !spec.Get("chart", "spec", "chart").IsSet() && !spec.Get("chartRef").IsSet() {
		return []source{}
	}
	return oneSource(n)
}

func oneSource(*manifest.Node) []source { return []source{{at: specPath}} }

func prepareHelmRelease(d *discovery, rel *Release) (obstacle string) {
	o := rel.Deployer.Object
	spec := o.Root.Get("spec")
	isSet := func(steps ...string) bool {
		value, _ := spec.Get(steps...).Bool()
		return value
	}
	b := d.chartOf(rel, fluxReleaseName(o), cmp.Or(spec.Get("targetNamespace").Text(), o.Namespace))
	if isSet("test", "enable") {
		b.Skip &^= render.SkipTests
	}
	if isSet("install", "disableHooks") && isSet("upgrade", "disableHooks") {
		b.Skip |= render.SkipHooks
	}
	if isSet("install", "skipCRDs") || spec.Get("install", "crds").Text() == "Skip" {
		b.Skip |= render.SkipCRDs
	}
	rel.Recipe.Labels = trace.StringMap(spec.Get("commonMetadata", "labels"))
	rel.Recipe.Annotations = trace.StringMap(spec.Get("commonMetadata", "annotations"))
	if obstacle := d.findFluxChart(rel, b); obstacle != "" {
		return obstacle
	}
	b.Defaults, b.Values = b.Values, nil
	d.addFluxValues(rel, b)
	return d.readPostRenderers(rel, b.Chart)
}

func fluxReleaseName(o *manifest.Object) string {
	const longest = 53
	spec := o.Root.Get("spec")
	name := cmp.Or(spec.Get("releaseName").Text(), strings.TrimPrefix(spec.Get("targetNamespace").Text()+"-"+o.Name, "-"))
	if len(name) > longest {
		return fmt.Sprintf("%s-%x", name[:40], sha256.Sum256([]byte(name)))[:longest]
	}
	return name
}

// findFluxChart follows the sources of a HelmRelease. The layers that it adds take the place of values.yaml.
func (d *discovery) findFluxChart(rel *Release, b chartBuilder) (obstacle string) {
	deployer := rel.Deployer
	namespace, at := deployer.Object.Namespace, rel.placeOf(specPath.Key("chart", "spec", "valuesFiles"))
	follow := func(ref *manifest.Node) *manifest.Node {
		namespace = cmp.Or(ref.Get("namespace").Text(), namespace)
		return d.lookUpAnywhere(rel, trace.Key{Kind: ref.Get("kind").Text(), Namespace: namespace, Name: ref.Get("name").Text()}).value.Get("spec")
	}
	spec := deployer.Object.Root.Get("spec", "chart", "spec")
	if ref := deployer.Object.Root.Get("spec", "chartRef"); ref.IsSet() {
		switch spec = follow(ref); {
		case spec == nil:
			return fmt.Sprintf("takes its chart from the %s %s, which is not in the input", ref.Get("kind").Text(), ref.Get("name").Text())
		case ref.Get("kind").Text() == "OCIRepository":
			version := spec.Get("ref")
			b.Remote = ociChart(spec.Get("url").Text(), cmp.Or(version.Get("digest").Text(), version.Get("semver").Text(), version.Get("tag").Text(), "latest"))
			return ""
		}
	}
	ref, name := spec.Get("sourceRef"), spec.Get("chart").Text()
	files := slices.Concat(strings.Fields(spec.Get("valuesFile").Text()), spec.Get("valuesFiles").Texts())
	optional, _ := spec.Get("ignoreMissingValuesFiles").Bool()
	switch {
	case name == "":
		return "names no chart"
	case ref.Get("kind").Text() == "HelmRepository":
		b.Remote = chart.Remote{Repository: follow(ref).Get("url").Text(), Name: name, Version: spec.Get("version").Text()}
		for _, file := range files {
			b.addFromChart(file, at, optional)
		}
		return ""
	}
	deployer.repository, deployer.path = ref.Get("name").Text(), name
	var top string
	if b.Path, top, obstacle = d.localChart(deployer); obstacle != "" {
		return obstacle
	}
	for _, file := range files {
		b.addFile(path.Join(top, file), at, optional)
	}
	return ""
}

// ociChart takes a URL that ends in the chart's name. A tag has _ for a version's +.
func ociChart(url, version string) chart.Remote {
	repository, name := path.Split(strings.TrimRight(url, "/"))
	return chart.Remote{Repository: strings.TrimRight(repository, "/"), Name: name, Version: strings.ReplaceAll(version, "_", "+")}
}

func (d *discovery) addFluxValues(rel *Release, b chartBuilder) {
	o := rel.Deployer.Object
	// Flux merges spec.values before each assignment, and again at the end.
	b.addValues(o.Root.Get("spec", "values"), d.locator(rel.Deployer, specPath.Key("values")))
	inline := b.Values
	b.Values = nil
	for i := range inline {
		inline[i].Name = "spec.values"
	}
	for i, ref := range o.Root.Get("spec", "valuesFrom").Items() {
		kind, name := ref.Get("kind").Text(), ref.Get("name").Text()
		optional, _ := ref.Get("optional").Bool()
		found, target := d.lookUpAnywhere(rel, trace.Key{Kind: kind, Namespace: o.Namespace, Name: name}), ref.Get("targetPath").Text()
		if target != "" {
			b.Values = append(b.Values, inline...)
		}
		if b.addConfig(found, "the "+kind+" "+name, cmp.Or(ref.Get("valuesKey").Text(), "values.yaml"), rel.placeOf(specPath.Key("valuesFrom").Index(i)), optional) && target != "" {
			layer := &b.Values[len(b.Values)-1]
			layer.Form, layer.Key = chart.Set, target
			if isLiteral, _ := ref.Get("literal").Bool(); isLiteral {
				layer.Form = chart.SetLiteral
			} else if text := layer.Text; len(text) > 1 && text[0] == text[len(text)-1] && strings.ContainsAny(text[:1], `"'`) {
				layer.Form, layer.Text = chart.SetString, strings.Trim(text, `"'`)
			}
		}
	}
	b.Values = append(b.Values, inline...)
}

// readPostRenderers makes one overlay of them all, which differs only if a patch matches by an image that an earlier one sets.
func (d *discovery) readPostRenderers(rel *Release, c *render.Chart) (obstacle string) {
	deployer := rel.Deployer
	for i, item := range deployer.Object.Root.Get("spec", "postRenderers").Items() {
		settings := item.Get("kustomize")
		var patches []types.Patch
		var images []types.Image
		if !settings.Get("patchesStrategicMerge").IsEmpty() || !settings.Get("patchesJson6902").IsEmpty() {
			c.Gaps = append(c.Gaps, render.Gap{At: rel.placeOf(specPath.Key("postRenderers").Index(i)), Reason: "a post-renderer has patches in a form that Flux has dropped", Alters: true})
		}
		d.readPatches(deployer, specPath.Key("postRenderers").Index(i).Key("kustomize"))
		if settings.Get("patches").Decode(&patches) != nil || settings.Get("images").Decode(&images) != nil ||
			slices.ContainsFunc(deployer.Entries, func(e *trace.Entry) bool { return len(e.Patches) == 0 }) {
			return "has a patch that cannot be read"
		}
		c.PostRenderer = cmp.Or(c.PostRenderer, &trace.Overlay{})
		c.PostRenderer.Entries, c.PostRenderer.Settings.Images = deployer.Entries, append(c.PostRenderer.Settings.Images, images...)
		rel.Recipe.Patches = append(rel.Recipe.Patches, patches...)
	}
	return ""
}

// AwaitsVersion reports whether the fixes edit a chart that Flux builds again only once its version has changed.
func (r *Repo) AwaitsVersion(rel *Release) bool {
	c := rel.Recipe.Chart
	if c == nil || c.Path == "" || rel.Deployer == nil || rel.Deployer.Object.Kind != helmRelease {
		return false
	}
	spec := rel.Deployer.Object.Root.Get("spec", "chart", "spec")
	return spec.Get("reconcileStrategy").Text() != "Revision" && c.Reads(r.Tree, r.IsChanged)
}
