package deploy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/gobwas/glob"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

const argoGroup = "argoproj.io"

var (
	application    = manifest.Kind{Group: argoGroup, Name: "Application"}
	applicationSet = manifest.Kind{Group: argoGroup, Name: "ApplicationSet"}
)

// argoSpec leads to the spec of an Application, or to that of the template of an ApplicationSet.
func argoSpec(n *manifest.Node) manifest.Path {
	if trace.KindOf(n) == applicationSet {
		return specPath.Key("template", "spec")
	}
	return specPath
}

func argoSources(n *manifest.Node) []source {
	spec := argoSpec(n)
	if trace.KindOf(n) == applicationSet {
		isTemplated := trace.HasAction(string(n.Get(spec.Key("source")...).JSON()) + string(n.Get(spec.Key("sources")...).JSON()))
		if isTemplated || n.Get("spec", "templatePatch").IsSet() || bytes.Contains(n.Get("spec", "generators").JSON(), []byte(`"kustomize"`)) {
			return nil
		}
	}
	return sourcesOfApplication(n)
}

// sourcesOfApplication takes the template of an ApplicationSet as it stands.
func sourcesOfApplication(n *manifest.Node) (sources []source) {
	spec := argoSpec(n)
	places := []manifest.Path{spec.Key("source")}
	if several := n.Get(spec.Key("sources")...).Items(); len(several) > 0 {
		places = nil
		for i, s := range several {
			if !s.Get("ref").IsSet() || s.Get("path").IsSet() || s.Get("chart").IsSet() { // else it only lends its files
				places = append(places, spec.Key("sources").Index(i))
			}
		}
	}
	for _, at := range places {
		s := n.Get(at...)
		sources = append(sources, source{repository: repositoryAt(s.Get("repoURL").Text()), path: s.Get("path").Text(), at: at})
	}
	return sources
}

func argoDestination(n *manifest.Node) string {
	destination := n.Get(argoSpec(n).Key("destination")...)
	name := cmp.Or(destination.Get("name").Text(), destination.Get("server").Text())
	if trace.HasAction(name) {
		return n.Get("metadata", "name").Text()
	}
	return destinationName(name)
}

// destinationName returns "" for the cluster that Argo CD itself runs in.
func destinationName(name string) string {
	if name == "in-cluster" || strings.HasPrefix(name, "https://kubernetes.default.svc") {
		return ""
	}
	return strings.TrimSuffix(strings.TrimPrefix(name, "https://"), "/")
}

func prepareArgo(d *discovery, rel *Release) (obstacle string) {
	deployer := rel.Deployer
	o := deployer.Object
	d.readPatches(deployer, deployer.at.Key("kustomize"))
	if isRemoteChart(o.Get(deployer.at)) {
		return d.prepareArgoChart(rel, o.Get(deployer.at), "", "")
	}
	dir, top, obstacle := d.folderOf(deployer)
	if obstacle != "" {
		return obstacle
	}
	if namespace := o.Get(argoSpec(o.Root).Key("destination", "namespace")).Text(); !trace.IsFilledIn(namespace) {
		rel.Recipe.Namespace = namespace
	}
	source, obstacle := d.withSourceFiles(deployer, dir)
	base := d.In(dir)
	switch {
	case obstacle != "":
		return obstacle
	case source.Get("plugin").IsSet():
		return "runs a plugin"
	case source.Get("helm").IsSet() || base == nil && !source.Get("directory").IsSet() && d.IsFile(path.Join(dir, "Chart.yaml")):
		return d.prepareArgoChart(rel, source, dir, top)
	case base != nil && (source.Get("kustomize").IsSet() || !source.Get("directory").IsSet()):
		return d.derive(rel, dir, base, argoSettings(deployer.Options), nil)
	}
	keep, err := directoryFilter(source.Get("directory"))
	if err != nil {
		return "has a malformed pattern in its directory settings"
	}
	for _, name := range d.Below(dir) {
		if path.Ext(name) == ".jsonnet" && keep(tree.Relative(dir, name)) {
			rel.Gaps = append(rel.Gaps, render.Gap{At: rel.Declared, Reason: fmt.Sprintf("%s deploys %s, which berth evaluates only if it is named", o, d.Name(name))})
		}
	}
	// Argo CD applies a plain folder as it is.
	deployer.Entries, deployer.Options, rel.Recipe.AsWritten = nil, nil, true
	return d.derive(rel, dir, nil, types.Kustomization{}, func() []trace.Reference {
		return d.scan(dir, false, func(name string) bool {
			if !keep(tree.Relative(dir, name)) {
				return false
			}
			data, _ := d.Bytes(d.Resolve(name)) // scan drops one that cannot be read
			return !bytes.Contains(data, []byte("+argocd:skip-file-rendering"))
		})
	})
}

// withSourceFiles returns the source of a deployer with the files that Argo CD
// merges into it. The deployer's options and patches follow them.
func (d *discovery) withSourceFiles(deployer *Deployer, dir string) (source *manifest.Node, obstacle string) {
	source = deployer.Object.Get(deployer.at)
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + deployer.Object.Name + ".yaml"} {
		f := d.Manifest(d.Join(dir, name))
		if f == nil || len(f.Errors) == 0 && len(f.Objects()) == 0 {
			continue
		}
		if len(f.Errors) > 0 {
			return nil, "has a " + name + " that cannot be read"
		}
		o := f.Objects()[0]
		merged, err := jsonpatch.MergePatch(source.JSON(), d.side.Of(o).JSON())
		if err != nil {
			return nil, "has a " + name + " that cannot be read"
		}
		source = manifest.NewNode(json.RawMessage(merged))
		if kustomize := o.Root.Get("kustomize"); kustomize.IsNull() || kustomize.Get("patches") != nil {
			deployer.Entries = nil
			for _, e := range trace.EntriesIn(o, manifest.Path{"kustomize"}) {
				if e.Inline != nil {
					e = d.sharedEntry(e)
				}
				deployer.Entries = append(deployer.Entries, e)
			}
		}
	}
	deployer.Options = source.Get("kustomize")
	return source, ""
}

func argoSettings(options *manifest.Node) types.Kustomization {
	settings := types.Kustomization{
		Namespace: options.Get("namespace").Text(), NamePrefix: options.Get("namePrefix").Text(), NameSuffix: options.Get("nameSuffix").Text(),
		CommonAnnotations: trace.StringMap(options.Get("commonAnnotations")),
	}
	if pairs := trace.StringMap(options.Get("commonLabels")); pairs != nil {
		withoutSelector, _ := options.Get("labelWithoutSelector").Bool()
		inTemplates, _ := options.Get("labelIncludeTemplates").Bool()
		settings.Labels = []types.Label{{Pairs: pairs, IncludeSelectors: !withoutSelector, IncludeTemplates: inTemplates}}
	}
	for _, item := range options.Get("replicas").Items() {
		if count, err := strconv.ParseInt(item.Get("count").Text(), 10, 64); err == nil { // it may be a string
			settings.Replicas = append(settings.Replicas, types.Replica{Name: item.Get("name").Text(), Count: count})
		}
	}
	for _, text := range options.Get("images").Texts() {
		settings.Images = append(settings.Images, parseImage(text))
	}
	return settings
}

// parseImage reads [NAME=]IMAGE[:TAG][@DIGEST].
func parseImage(text string) (image types.Image) {
	name, ref, isRenamed := strings.Cut(text, "=")
	if !isRenamed {
		ref = text
	}
	ref, image.Digest, _ = strings.Cut(ref, "@")
	if i := strings.LastIndexByte(ref, ':'); i > strings.LastIndexByte(ref, '/') {
		ref, image.NewTag = ref[:i], ref[i+1:]
	}
	if image.Name = ref; isRenamed {
		image.Name, image.NewName = name, ref
	}
	return image
}

// directoryFilter returns the test for the paths below a plain folder that are applied.
func directoryFilter(directory *manifest.Node) (func(name string) bool, error) {
	recurse, _ := directory.Get("recurse").Bool()
	include, err := glob.Compile(cmp.Or(directory.Get("include").Text(), "*"))
	if err != nil {
		return nil, err
	}
	exclude, err := glob.Compile(directory.Get("exclude").Text())
	return func(name string) bool {
		return (recurse || !strings.Contains(name, "/")) && include.Match(name) && !exclude.Match(name)
	}, err
}
