package deploy

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/deploy/appset"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

const argoSecretType = "argocd.argoproj.io/secret-type"

// A generated is one Application of an ApplicationSet.
type generated struct {
	*appset.Application
	secrets map[*manifest.Object]config
}

// topFor returns the top of the repository around o, if that has the first folder of a path or pattern.
func (r *Repo) topFor(o *manifest.Object, ref string) string {
	folder, _, isBelow := strings.Cut(tree.Clean(ref), "/")
	if !isBelow || strings.ContainsAny(folder, "*?[{") {
		folder = "."
	}
	_, top := r.DeployedFolder(o, folder)
	return top
}

// expand returns a deployer for each Application of a set. Its object is the set with that Application
// for its template. gaps say why there may be more; they come with the set itself if none is known.
func (d *discovery) expand(set Deployer, parent *Release, root *root) (deployers []Deployer, gaps []render.Gap) {
	o, secrets := set.Object, d.clusterSecrets(&Release{Parent: parent, root: root})
	world := appset.World{Secrets: slices.SortedFunc(maps.Keys(secrets), func(a, b *manifest.Object) int { return strings.Compare(a.Name, b.Name) })}
	world.Repository = func(pattern string) fs.FS {
		if top := d.topFor(set.Source, pattern); top != "" {
			return d.FS(top, d.side != trace.Before)
		}
		return nil
	}
	applications, problems := appset.Expand(o, world)
	for _, p := range problems {
		gaps = append(gaps, render.Gap{At: render.Place{File: set.Source.File, Line: set.Source.Line(p.At)}, Reason: o.String() + " may make more Applications: " + p.Reason})
	}
	for _, a := range applications {
		deployer, file := set, &manifest.File{Name: o.File.Name, Path: o.File.Path, Role: o.File.Role}
		spec := manifest.Map{{Key: "template", Value: manifest.Map{{Key: "metadata", Value: a.Value.Get("metadata")}, {Key: "spec", Value: a.Value.Get("spec")}}}}
		deployer.Object = file.AddRendered(o.Root.With(specPath, spec), o.Root, o.Line(nil))
		deployer.set, deployer.generated = o, &generated{a, secrets}
		deployers = append(deployers, deployer)
	}
	return deployers, gaps
}

// needsExpanding reports whether the Applications of a set may differ in what they deploy.
func needsExpanding(o *manifest.Object) bool {
	if o.Kind != applicationSet || o.Encrypted() {
		return false
	}
	sources := argoSources(o.Root)
	return sources == nil || slices.ContainsFunc(sources, func(s source) bool { return !o.Has(s.at.Key("kustomize")) })
}

// clusterSecrets returns those that describe clusters to the Argo CD that has the deployer of rel.
func (d *discovery) clusterSecrets(rel *Release) map[*manifest.Object]config {
	secrets := map[*manifest.Object]config{}
	keys := slices.Concat(slices.Collect(maps.Keys(d.configsOf(rel.home()))), slices.Collect(maps.Keys(d.looseConfigs())))
	seen := map[trace.Key]bool{}
	for _, key := range keys {
		if key.Kind != "Secret" || seen[key] {
			continue
		}
		seen[key] = true
		if found := d.lookUpAnywhere(rel, key); found.value.Get("metadata", "labels", argoSecretType).Text() == "cluster" {
			secrets[found.object()] = found
		}
	}
	return secrets
}

// locateGenerated follows a value of an Application to the parameter that gives it, or else to the template.
func (d *discovery) locateGenerated(deployer *Deployer, at manifest.Path, v render.Value) render.Place {
	line := v.Line
	if text := deployer.Object.Get(at); text.IsString() {
		line = v.LineIn(text.Text())
	} else {
		at = at.Key(v.Path...)
	}
	const templateSteps = 2 // spec.template
	origin, isTemplate := deployer.generated.Origin(at[templateSteps:], line, v.Text)
	value := render.Value{Text: v.Text}
	switch {
	case isTemplate:
		value.Line = line
	case origin.File != "":
		value.Path = origin.Path
		return cmp.Or(d.LocateInFile(tree.Clean(d.topFor(deployer.Source, origin.File)+"/"+origin.File), value), d.locate(deployer.in, deployer.set, specPath))
	case origin.Object != deployer.set:
		return deployer.generated.secrets[origin.Object].locateValue(origin.Path, value)
	}
	return d.locateValue(deployer.in, deployer.set, origin.Path, value)
}

// HasFilledPatches reports whether its patches are what an ApplicationSet makes of a template, which cannot be edited.
func (d *Deployer) HasFilledPatches() bool {
	return d.set != nil && slices.ContainsFunc(sourcesOfApplication(d.Object.Root), func(s source) bool {
		at := s.at.Key("kustomize", "patches")
		return !d.Object.Get(at).Equal(d.set.Get(at)) || trace.AnyText(d.set.Get(at), trace.HasAction)
	})
}
