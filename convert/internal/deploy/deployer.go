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
	"github.com/berth/berth/convert/internal/tree"
)

// A deployerKind says how to follow the objects of one kind.
type deployerKind struct {
	kind manifest.Kind
	tool string
	// sources returns nil for an object that berth cannot follow, such as a template.
	sources func(n *manifest.Node) []source
	// destination names the cluster that it applies to, or is "" for the one that it is in.
	destination func(n *manifest.Node) string
	// prepare fills in the recipe of a release, or returns what stands in the way.
	prepare func(d *discovery, rel *Release) (obstacle string)
	// late means that it names objects which any other release may deploy, so it is followed after those.
	late bool
	// onlyCharts means that it builds no kustomization of the repository.
	onlyCharts bool
	// patches and values lead from a source's settings to where an override can go.
	patches, values manifest.Path
}

// The tools that deploy.
const (
	Flux = "Flux"
	Argo = "Argo CD"
	K3s  = "k3s"
)

var deployerKinds = []deployerKind{
	{kind: fluxKustomization, tool: Flux, sources: fluxSources, destination: fluxDestination, prepare: prepareFlux, patches: manifest.Path{"patches"}},
	{kind: helmRelease, tool: Flux, sources: helmReleaseSources, destination: fluxDestination, prepare: prepareHelmRelease, late: true, onlyCharts: true, values: manifest.Path{"values"}},
	{
		kind: application, tool: Argo, sources: argoSources, destination: argoDestination, prepare: prepareArgo,
		patches: manifest.Path{"kustomize", "patches"}, values: manifest.Path{"helm", "valuesObject"},
	},
	{kind: applicationSet, tool: Argo, sources: argoSources, destination: argoDestination, prepare: prepareArgo, late: true},
	{kind: k3sChart, tool: K3s, sources: oneSource, destination: ownCluster, prepare: prepareK3s, late: true, onlyCharts: true},
}

var deployerGroups = manifest.Words{fluxGroup, argoGroup, artifactGenerator.Group, helmRelease.Group, fluxSourceGroup, k3sChart.Group}

func kindOf(kind manifest.Kind) *deployerKind {
	if i := slices.IndexFunc(deployerKinds, func(d deployerKind) bool { return d.kind == kind }); i >= 0 {
		return &deployerKinds[i]
	}
	return nil
}

// IsDeployer reports whether the objects of a kind apply others to a cluster.
func IsDeployer(kind manifest.Kind) bool { return kindOf(kind) != nil }

// IsDeployerName reports whether a kind of that name, in some group, builds kustomizations.
func IsDeployerName(name string) bool {
	return slices.ContainsFunc(deployerKinds, func(d deployerKind) bool { return d.kind.Name == name && !d.onlyCharts })
}

// ToolOf returns the tool whose deployers in an API group build kustomizations, or "".
func ToolOf(group string) string {
	if i := slices.IndexFunc(deployerKinds, func(d deployerKind) bool { return d.kind.Group == group && !d.onlyCharts }); i >= 0 {
		return deployerKinds[i].tool
	}
	return ""
}

// A source is one thing that a deployer applies.
type source struct {
	repository string // Flux's name for it, or Argo CD's URL
	isArtifact bool   // Flux's source is made from others
	path       string
	// at leads to its settings in the deployer.
	at manifest.Path
}

// A Deployer is an object that applies one source to one cluster.
type Deployer struct {
	// Object is as the cluster has it, and Source as its file does. They are the same if there is no other.
	Object, Source *manifest.Object
	Tool           string
	// Remote means that it may deploy to another cluster than the one that it is in.
	Remote bool
	// Obstacle says why berth cannot render it, if it cannot.
	Obstacle string
	// Entries are its patches, and Options the map that lists those and its components.
	Entries []*trace.Entry
	Options *manifest.Node

	source
	in *Release // that renders Object, if any
	// set is the ApplicationSet as the cluster has it, if Object has one Application of it for its template.
	set       *manifest.Object
	generated *generated
}

// Path returns the folder that it deploys, as it is written.
func (d *Deployer) Path() string { return d.path }

// InstallsChart reports whether the release is of a chart, rendered or not.
func (rel *Release) InstallsChart() bool {
	return rel.Recipe.Chart != nil || rel.Deployer != nil && rel.Deployer.OnlyInstalls()
}

// OnlyInstalls reports whether it is of a kind that runs Helm, which does not keep its objects in step.
func (d *Deployer) OnlyInstalls() bool { return kindOf(d.Object.Kind).onlyCharts }

// IsFlux reports whether it is a Flux Kustomization.
func (d *Deployer) IsFlux() bool { return d.Object.Kind == fluxKustomization }

// IsChanged reports whether the fixes reach the deployer itself, as when they rewrite its patches.
func (d *Deployer) IsChanged() bool {
	return d.Source.Changed() || slices.ContainsFunc(d.Entries, func(e *trace.Entry) bool {
		return e.Inline != nil && slices.ContainsFunc(e.Patches, func(p *trace.Patch) bool { return p.Object.Changed() })
	})
}

// A Release is one recipe in one cluster.
type Release struct {
	render.Release
	// Deployer is nil for a kustomization that someone applies, and for a path of the config.
	Deployer *Deployer
	// Parent is the release that applies the Deployer, if a deployer's does.
	Parent  *Release
	Cluster *Cluster
	// Before is the same release before the fixes, if this is one after them.
	Before *Release
	// MayRead has the files that it would read if its source is this repository after all.
	MayRead []string

	root *root
	// destination has "@NAME" for each remote cluster on the way from the root.
	destination string
}

// releasesOf returns one for each source of a deployer that in renders. In may be nil.
func (d *discovery) releasesOf(o *manifest.Object, in, parent *Release, root *root) (releases []*Release) {
	deployer := Deployer{Object: o, Source: o, in: in}
	if in != nil && in.Source(o) != nil {
		deployer.Source = in.Source(o)
	}
	if !needsExpanding(o) {
		return d.releasesOfOne(deployer, parent, root)
	}
	deployers, gaps := d.expand(deployer, parent, root)
	if deployers == nil && gaps != nil { // its template may still tell what is deployed
		deployers = []Deployer{deployer}
	}
	for _, one := range deployers {
		releases = append(releases, d.releasesOfOne(one, parent, root)...)
	}
	if releases != nil && gaps != nil {
		if releases[0].Deployer.generated == nil && releases[0].Deployer.Obstacle != "" {
			releases[0].Gaps = nil
		}
		releases[0].Gaps = append(releases[0].Gaps, gaps...)
	}
	return releases
}

func (d *discovery) releasesOfOne(deployer Deployer, parent *Release, root *root) (releases []*Release) {
	o, in := deployer.Object, deployer.in
	kind := kindOf(o.Kind)
	sources := kind.sources(o.Root)
	if deployer.generated != nil {
		sources = sourcesOfApplication(o.Root)
	}
	switch {
	case o.Encrypted():
		sources, deployer.Obstacle = []source{{}}, "is encrypted"
	case sources == nil:
		sources, deployer.Obstacle = []source{{}}, "is a template, or of an old version"
	case !deployer.HasFilledPatches():
		d.noteFollowed(&deployer)
	}
	destination := kind.destination(o.Root)
	for _, source := range sources {
		rel := &Release{Deployer: new(deployer), Parent: parent, root: root}
		rel.Deployer.source, rel.Deployer.Tool, rel.Deployer.Remote = d.throughArtifact(source), kind.tool, destination != ""
		if parent != nil {
			rel.destination = parent.destination
		}
		if destination != "" {
			rel.destination += "@" + destination
		}
		rel.Name = fmt.Sprintf("%s %s (%s)", kind.tool, deployer.Source, deployer.Source.File.Name)
		rel.Declared = render.Place{File: deployer.Source.File, Line: deployer.Source.Line(nil)}
		rel.Given, rel.Recipe.Side, rel.Recipe.Cluster = o.File.Role == manifest.Subject, d.side, rel.clusterName()
		if deployer.generated != nil {
			rel.Name = fmt.Sprintf("%s of %s", deployer.generated.Value.Get("metadata", "name").Text(), rel.Name)
		}
		if deployer.Obstacle == "" {
			rel.obstruct(kind.prepare(d, rel))
		} else {
			rel.obstruct(deployer.Obstacle)
		}
		rel.Given = rel.Given || rel.Recipe.Chart.Reads(d.Tree, d.IsGiven)
		if in != nil && (rel.Recipe.Chart != nil || in.Charts != nil) {
			rel.Doubt = in.Unless()
		}
		releases = append(releases, rel)
	}
	return releases
}

// obstruct leaves a release unrendered, unless obstacle is empty.
func (rel *Release) obstruct(obstacle string) {
	if obstacle != "" {
		rel.Deployer.Obstacle, rel.Recipe.Kustomization, rel.Recipe.Chart = obstacle, nil, nil
		rel.Objects, rel.Fragments, rel.Charts, rel.Failed = nil, nil, nil, true
		rel.Gaps = []render.Gap{{At: rel.Declared, Reason: fmt.Sprintf("%s %s", rel.Deployer.Object, obstacle)}}
	}
}

func (d *discovery) noteFollowed(deployer *Deployer) {
	d.Followed[deployer.Source] = true
	for _, s := range d.stepsOf(deployer) {
		d.Followed[s.Patch.Object] = true
	}
}

// traceOf returns the deployer with its patches, and without its parent's variables. It is nil if a tool made it.
func (d *discovery) traceOf(deployer *Deployer) *trace.Resource {
	switch o := cmp.Or(deployer.set, deployer.Object); {
	case deployer.HasFilledPatches():
		return nil
	case deployer.in == nil:
		return trace.NewResource(deployer.Source, o.Root)
	case deployer.in.Source(o) == nil:
		return nil
	default:
		return d.Trace(&deployer.in.Release, o)
	}
}

func (d *discovery) stepsOf(deployer *Deployer) []trace.Step {
	if res := d.traceOf(deployer); res != nil {
		return res.Steps
	}
	return nil
}

const isForeign = "may deploy another repository"

// folderOf finds the folder of a deployer, and the top of the repository around it.
func (d *discovery) folderOf(deployer *Deployer) (dir, top, obstacle string) {
	if trace.IsFilledIn(deployer.path) {
		return "", "", "has a variable in its path"
	}
	// Every repository has a top, so that path is no sign of this one.
	file := deployer.Source.File
	isOwnTop := d.isBootstrapSource(deployer.repository) && (file.Role == manifest.Subject || d.IsInGit(tree.Clean(file.Path)))
	if dir, top = d.DeployedFolder(deployer.Source, deployer.path); dir == "" || tree.Clean(deployer.path) == "." && !isOwnTop || d.isOtherSource(deployer.repository) {
		return "", "", isForeign
	}
	return dir, top, ""
}

// DeployedFolder finds a path that is written from the top of the repository
// around o, and that top, or returns "". Of a templated path it finds the fixed
// part. The top may be below the root, if one repository is kept inside another.
func (r *Repo) DeployedFolder(o *manifest.Object, ref string) (dir, top string) {
	steps := strings.Split(ref, "/")
	if i := slices.IndexFunc(steps, func(step string) bool { return trace.IsFilledIn(step) || strings.Contains(step, "{{") }); i >= 0 {
		ref = strings.Join(steps[:i], "/")
	}
	file := tree.Clean(o.File.Path)
	for _, top := range r.Roots {
		if !tree.Under(file, top) {
			continue
		}
		for _, step := range strings.Split(tree.Relative(top, file), "/") {
			if name := r.Resolve(path.Join(top, ref)); r.IsDir(name) {
				return name, top
			}
			top = path.Join(top, step)
		}
	}
	// Outside git the top may lie above all that was searched.
	if o.File.Role != manifest.Subject || tree.Clean(ref) == "." || r.IsInGit(file) {
		return "", ""
	}
	for top := file; top != "."; {
		top = path.Dir(top)
		if name := tree.Clean(path.Join(top, ref)); r.HoldsGiven(name) {
			return name, top
		}
	}
	return "", ""
}

type derivedKey struct {
	source     *manifest.Object
	dir, state string
	patches    int // of the folder, to which a fix may add
}

// derive gives a release the kustomization that its deployer makes of dir.
// Base is that of dir. If it has none, scan lists what is applied instead.
func (d *discovery) derive(rel *Release, dir string, base *trace.Kustomization, settings types.Kustomization, scan func() []trace.Reference) (obstacle string) {
	deployer := rel.Deployer
	overlay := &trace.Overlay{Settings: settings, Entries: deployer.Entries}
	mayLack, _ := deployer.Options.Get("ignoreMissingComponents").Bool()
	for _, ref := range deployer.Options.Get("components").Texts() {
		inner := d.In(d.Join(dir, ref))
		isListed := func(own trace.Reference) bool { return own.Inner == inner }
		switch {
		case inner == nil && (!mayLack || trace.IsFilledIn(ref)):
			return "has the component " + trace.DescribeMissing(ref)
		case inner != nil && (base == nil || !slices.ContainsFunc(base.Components, isListed)):
			overlay.Components = append(overlay.Components, trace.Reference{Path: inner.Dir, Inner: inner})
		}
	}
	for _, e := range deployer.Entries {
		if ref := e.Item(d.side).Get("path").Text(); e.Inline == nil && ref != "" {
			e.Path, e.Patches = d.Join(dir, ref), nil
			d.OpenEntry(e)
		}
		if len(e.Patches) == 0 || e.IsEncrypted() {
			return "has a patch that cannot be read"
		}
	}
	if err := deployer.Options.Get("patches").Decode(&rel.Recipe.Patches); err != nil {
		return "has a patch that cannot be read"
	}
	key := derivedKey{deployer.Source, dir, deployer.at.String() + string(deployer.Object.Root.Get("spec").JSON()) + string(deployer.Options.JSON()), 0}
	if base != nil {
		key.patches = len(base.Entries)
	}
	if d.derived[key] == nil {
		var resources []trace.Reference
		if base == nil {
			resources = scan()
		}
		d.derived[key] = d.Derive(dir, rel.Name, base, resources, overlay)
	}
	rel.Recipe.Kustomization, deployer.Entries = d.derived[key], d.derived[key].Overlay.Entries
	return ""
}

// scan lists the manifests below dir that pass keep. With nested, a folder with a kustomization stands
// for its files. So does a kustomization that cannot be read, and the list then has that file.
func (r *Repo) scan(dir string, nested bool, keep func(name string) bool) (refs []trace.Reference) {
	unreadable := map[string]string{}
	for _, name := range r.Unreadable {
		unreadable[path.Dir(name)] = name
	}
	for _, name := range r.Below(dir) {
		if !manifest.IsDataEnding(path.Ext(name)) && !trace.IsKustomization(name) || !keep(name) {
			continue
		}
		ref := trace.Reference{Path: r.Resolve(name)}
		for folder := name; folder != dir; {
			folder = path.Dir(folder)
			if inner := r.At(folder); inner != nil && nested && folder != dir {
				ref = trace.Reference{Path: folder, Inner: inner}
			} else if file := unreadable[folder]; file != "" && (nested || folder == dir) {
				ref = trace.Reference{Path: r.Resolve(file)}
			}
		}
		if len(refs) == 0 || refs[len(refs)-1].Path != ref.Path {
			refs = append(refs, ref)
		}
	}
	manifest.Parallel(len(refs), func(i int) {
		if refs[i].Inner == nil {
			refs[i].File = r.Manifest(refs[i].Path)
		}
	})
	// The deployer would fail on a file of anything else, so the repository must be keeping that from it.
	return slices.DeleteFunc(refs, func(ref trace.Reference) bool {
		return ref.Inner != nil && ref.Inner.IsComponent() || ref.Inner == nil && !holdsOnlyObjects(ref.File) && !isDamaged(ref.File)
	})
}

// isDamaged reports whether f was meant to be a manifest or a kustomization, and cannot be read.
func isDamaged(f *manifest.File) bool {
	return f != nil && len(f.Errors) > 0 && f.Form != manifest.Template && (trace.IsKustomization(f.Path) || strings.Contains(f.Text, "apiVersion"))
}

func holdsOnlyObjects(f *manifest.File) bool {
	return f != nil && !f.Patch && len(f.Errors) == 0 && len(f.Outline()) > 0 && !slices.ContainsFunc(f.Outline(), func(o *manifest.Object) bool {
		return o.APIVersion == "" || o.Kind.Name == "" || o.Kind.Group == "kustomize.config.k8s.io" || o.Kind.Group == "berth"
	})
}
