package deploy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/trace"
)

const (
	fluxGroup = "kustomize.toolkit.fluxcd.io"
	// bootstrapSource is the name that Flux gives the repository which it was installed from.
	bootstrapSource = "flux-system"
)

var (
	fluxKustomization = manifest.Kind{Group: fluxGroup, Name: "Kustomization"}
	specPath          = manifest.Path{"spec"}
)

func fluxSources(n *manifest.Node) []source {
	spec := n.Get("spec")
	// Versions before v1 had these, as maps instead of text.
	if !spec.Get("patchesStrategicMerge").IsEmpty() || !spec.Get("patchesJson6902").IsEmpty() {
		return nil
	}
	return []source{{
		repository: spec.Get("sourceRef", "name").Text(), isArtifact: spec.Get("sourceRef", "kind").Text() == "ExternalArtifact",
		path: spec.Get("path").Text(), at: specPath,
	}}
}

func fluxDestination(n *manifest.Node) string {
	config := n.Get("spec", "kubeConfig")
	return cmp.Or(config.Get("secretRef", "name").Text(), config.Get("configMapRef", "name").Text())
}

func prepareFlux(d *discovery, rel *Release) (obstacle string) {
	deployer := rel.Deployer
	d.readPatches(deployer, specPath)
	dir, top, obstacle := d.folderOf(deployer)
	if obstacle != "" {
		return obstacle
	}
	spec := deployer.Options
	if deployer.Source.Root.Get("spec", "path").Text() != spec.Get("path").Text() { // one file serves several clusters
		rel.Name = fmt.Sprintf("%s %s (%s)", deployer.Tool, deployer.Source, d.Name(dir))
	}
	rel.Recipe.Labels = trace.StringMap(spec.Get("commonMetadata", "labels"))
	rel.Recipe.Annotations = trace.StringMap(spec.Get("commonMetadata", "annotations"))
	settings := types.Kustomization{
		Namespace: spec.Get("targetNamespace").Text(), NamePrefix: spec.Get("namePrefix").Text(), NameSuffix: spec.Get("nameSuffix").Text(),
	}
	_ = spec.Get("images").Decode(&settings.Images) // the API server would have refused a malformed one

	isIgnored := d.sourceIgnore(top)
	base := d.In(dir)
	if base != nil && isIgnored(base.Object.File.Path) {
		base = nil
	}
	obstacle = d.derive(rel, dir, base, settings, func() []trace.Reference {
		return d.scan(dir, true, func(name string) bool { return path.Ext(name) != ".json" && !isIgnored(name) })
	})
	var ignored string
	if obstacle == "" && rel.Recipe.Kustomization.Reads(func(name string) bool {
		ignored = name
		return name != "" && isIgnored(name) && !d.isOwnFile(deployer, name)
	}) {
		return fmt.Sprintf("does not build, as .sourceignore keeps %s from it", d.Name(ignored))
	}
	return obstacle
}

// isOwnFile reports whether name only holds patches of the deployer, which need not be in its source.
func (d *discovery) isOwnFile(deployer *Deployer, name string) bool {
	return slices.ContainsFunc(deployer.Entries, func(e *trace.Entry) bool { return strings.TrimPrefix(e.Home().Path, "/") == name })
}

// variablesOf returns those of a Flux Kustomization, as far as they are known by now.
func (d *discovery) variablesOf(rel *Release) *render.Variables {
	if rel.Deployer == nil || !rel.Deployer.IsFlux() {
		return nil
	}
	o, postBuild := rel.Deployer.Object, specPath.Key("postBuild")
	v := &render.Variables{Known: map[string]render.Variable{}}
	if rel.Parent != nil {
		v.Outer = rel.Parent.Recipe.Variables
	}
	for _, ref := range o.Get(postBuild.Key("substituteFrom")).Items() {
		kind, name := ref.Get("kind").Text(), ref.Get("name").Text()
		found := d.lookUp(rel, trace.Key{Kind: kind, Namespace: o.Namespace, Name: name})
		if found.value == nil {
			v.Open = true
			for key, earlier := range v.Known {
				v.Known[key] = unless(earlier, kind+" "+name)
			}
		}
		for _, field := range []string{"data", "stringData"} {
			for e := range found.value.Get(field).Members {
				known := render.Variable{Secret: kind == "Secret" || trace.IsFilledIn(e.Value.Text())}
				if !known.Secret {
					known.Value, known.Locate = e.Value.Text(), func() render.Place { return found.locate(manifest.Path{field, e.Key}) }
				}
				v.Known[e.Key] = known
			}
		}
	}
	for e := range o.Get(postBuild.Key("substitute")).Members {
		v.Known[e.Key] = render.Variable{Value: e.Value.Text(), Locate: func() render.Place {
			return d.locate(rel.Deployer.in, o, postBuild.Key("substitute", e.Key))
		}}
	}
	return v
}

// unless notes that an object which berth lacks may set a variable anew.
func unless(v render.Variable, object string) render.Variable {
	if locate := v.Locate; locate != nil {
		v.Locate = func() render.Place {
			place := locate()
			place.Unless = object
			return place
		}
	}
	return v
}
