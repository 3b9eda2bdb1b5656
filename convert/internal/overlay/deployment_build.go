package overlay

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// Flux and Argo CD do not build a folder and then patch it. They add their
// patches and components to the folder's kustomization, overwrite its namespace,
// prefix and suffix, and build that. So a deployment becomes a kustomization too.

func (d *deployment) tool() string { return toolNames[d.object.source.Kind.Group] }

func (d *deployment) isFlux() bool { return d.object.source.Kind == fluxKustomization }

// hasPatches reports whether the deployer brings patches or components of its own.
func (d *deployment) hasPatches() bool { return len(d.entries)+len(d.components) > 0 }

// alters reports whether the deployer builds anything but the folder as it is.
func (d *deployment) alters() bool {
	return d.hasPatches() || len(d.settings)+len(d.variables.values) > 0
}

// isIgnored reports whether its owner has taken its patches in hand.
func (d *deployment) isIgnored() bool {
	return slices.Contains(rule.Ignored(&manifest.Object{Root: d.state}), ruleID)
}

func (d *deployment) defaultNamespace() string {
	if d == nil {
		return ""
	}
	return d.namespace
}

// prepare makes the build of d, if it reaches a given file or a deployer.
func (s *survey) prepare(d *deployment) {
	for i := range d.state.Get(d.options.Key("patches")...).Items() {
		d.entries = append(d.entries, s.entryOf(d, d.options.Key("patches").Index(i)))
	}
	if d.obstacle = s.locate(d); d.obstacle != "" {
		return
	}
	k := &kustomization{dir: d.dir, opened: true, deployment: d}
	where := d.object.source.File.Name
	if d.isFlux() && d.object.source.Input.Get("spec", "path").Text() != d.state.Get("spec", "path").Text() {
		where = s.disk.name(d.dir) // one file serves several clusters
	}
	k.name = fmt.Sprintf("%s %s (%s)", d.tool(), d.object.source, where)
	if d.base == nil {
		k.object, k.resources = emptyKustomization(), s.scan(d)
	} else {
		k.resources, k.components, k.entries = d.base.resources, d.base.components, d.base.entries
		k.object, k.plugins = d.base.object, d.base.plugins
	}
	k.components, k.entries = slices.Concat(k.components, d.components), slices.Concat(k.entries, d.entries)
	if !k.reaches(func(name string) bool { return s.isGiven(name) || s.holding[name] }) {
		return
	}
	k.walk(s.open)
	if d.base == nil {
		k.resources = s.openManifests(k.resources)
	} else {
		s.open(d.base)
		k.entries, k.leftOut = slices.Concat(d.base.entries, d.entries), d.base.leftOut
	}
	d.build = k
}

// locate finds the folder, components and patch files of d, or returns what stands in the way.
func (s *survey) locate(d *deployment) (obstacle string) {
	if isFilledIn(d.path) {
		return "has a variable in its path"
	}
	// Every repository has a top, so that path is no sign of this one.
	file := d.object.source.File
	isOwnTop := d.repository == bootstrapSource && (file.Role == manifest.Subject || s.isInGit(clean(file.Path)))
	d.dir, _ = s.deployedFolder(d.object.source, d.path)
	if d.dir == "" || clean(d.path) == "." && !isOwnTop {
		return "may deploy another repository"
	}
	d.base = s.kustomizationIn(d.dir)
	if d.base == nil && !d.isFlux() {
		if isChart, _ := s.disk.stat(path.Join(d.dir, "Chart.yaml")); isChart {
			return "deploys a Helm chart"
		}
		d.entries, d.settings = nil, nil // Argo CD applies a plain folder as it is
		return ""
	}
	options := d.state.Get(d.options...)
	mayLack, _ := options.Get("ignoreMissingComponents").Bool()
	for _, ref := range options.Get("components").Texts() {
		dir := s.disk.locate(d.dir, ref)
		inner := s.kustomizationIn(dir)
		switch {
		case inner == nil && (!mayLack || isFilledIn(ref)):
			return "has the component " + describeMissing(ref)
		case inner != nil && (d.base == nil || !slices.Contains(d.base.components, reference{path: dir, inner: inner})):
			d.components = append(d.components, reference{path: dir, inner: inner})
		}
	}
	for _, e := range d.entries {
		if ref := e.item(oldSide).Get("path").Text(); e.inline == nil && ref != "" {
			e.path, e.patches = s.disk.locate(d.dir, ref), nil
			s.openEntry(e)
		}
		if len(e.patches) == 0 || slices.ContainsFunc(e.patches, func(p *patch) bool { return p.object.Encrypted() }) {
			return "has a patch that cannot be read"
		}
	}
	return ""
}

func emptyKustomization() *manifest.Object {
	return asObject(manifest.Map{{Key: "kind", Value: types.KustomizationKind}})
}

// scan lists what is applied of a folder that has no kustomization: its
// manifests and, for Flux, the kustomizations below it.
func (s *survey) scan(d *deployment) (refs []reference) {
	for _, name := range s.names {
		if !under(name, d.dir) || !slices.Contains(d.endings, path.Ext(name)) {
			continue
		}
		steps := strings.Split(relative(d.dir, name), "/")
		isHidden := slices.ContainsFunc(steps, func(step string) bool { return strings.HasPrefix(step, ".") })
		if isHidden || len(steps) > 1 && !d.recurse {
			continue
		}
		ref := reference{path: name}
		for dir := path.Dir(name); dir != d.dir && d.isFlux(); dir = path.Dir(dir) {
			if inner := s.byDir[dir]; inner != nil {
				ref = reference{path: dir, inner: inner}
			}
		}
		if len(refs) == 0 || refs[len(refs)-1] != ref {
			refs = append(refs, ref)
		}
	}
	return refs
}

// openManifests drops the files that hold other things than objects. The
// repository must be keeping them from the deployer, as .sourceignore does.
func (s *survey) openManifests(refs []reference) (kept []reference) {
	for _, ref := range refs {
		if ref.inner == nil {
			ref.file = s.disk.manifest(ref.path)
		}
		if ref.inner != nil && !ref.inner.isComponent() || holdsOnlyObjects(ref.file) {
			kept = append(kept, ref)
		}
	}
	return kept
}

func holdsOnlyObjects(f *manifest.File) bool {
	return f != nil && !f.Patch && len(f.Outline()) > 0 &&
		!slices.ContainsFunc(f.Outline(), func(o *manifest.Object) bool { return o.APIVersion == "" || o.Kind.Name == "" })
}

// deployedFolder finds a path that is written from the top of the repository
// around o, and that top, or returns "". Of a templated path it finds the fixed
// part. The top may be below the root, if one repository is kept inside another.
func (r *Repo) deployedFolder(o *manifest.Object, ref string) (dir, top string) {
	steps := strings.Split(ref, "/")
	if i := slices.IndexFunc(steps, func(step string) bool { return isFilledIn(step) || strings.Contains(step, "{{") }); i >= 0 {
		ref = strings.Join(steps[:i], "/")
	}
	file := clean(o.File.Path)
	for _, top := range r.searched {
		if !under(file, top) {
			continue
		}
		for _, step := range strings.Split(relative(top, file), "/") {
			name := r.disk.resolve(path.Join(top, ref))
			if _, isDir := r.disk.stat(name); isDir {
				return name, top
			}
			top = path.Join(top, step)
		}
	}
	// Outside git the top may lie above all that was searched.
	if o.File.Role != manifest.Subject || clean(ref) == "." || r.isInGit(file) {
		return "", ""
	}
	for top := file; top != "."; {
		top = path.Dir(top)
		if name := clean(path.Join(top, ref)); r.disk.folders[name] {
			return name, top
		}
	}
	return "", ""
}

func (r *Repo) isInGit(name string) bool {
	return slices.ContainsFunc(r.searched, func(root string) bool {
		isFile, isDir := r.disk.stat(path.Join(root, ".git"))
		return under(name, root) && (isFile || isDir)
	})
}
