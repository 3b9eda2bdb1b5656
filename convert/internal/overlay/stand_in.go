package overlay

import (
	"cmp"
	"slices"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
)

// A built is a resource at the end of a build, with the object that a judge
// sees in place of its source; nil if a patch has deleted it.
type built struct {
	*resource
	standIn *manifest.Object
}

// isFolder reports whether k is a deployer's build of a folder that has no
// kustomization. Its objects find others as if nothing deployed them.
func (k *kustomization) isFolder() bool { return k.deployment != nil && k.deployment.base == nil }

// standIns traces k once for all judges, which run after the last edit.
func (r *Repo) standIns(k *kustomization) []built {
	return r.built.Get(k, func() (all []built) {
		files := map[*manifest.File]*manifest.File{}
		for _, res := range r.judgesTracer().trace(k, nil) {
			b := built{resource: res}
			if res.state != nil {
				b.standIn = r.standIn(res, k.deployment)
			}
			if o := b.standIn; o != nil && !k.isFolder() && !slices.Contains(o.File.Builds, k.dir) {
				if files[o.File] == nil {
					files[o.File] = new(*o.File)
					files[o.File].Builds = []string{k.dir}
				}
				b.standIn = o.In(files[o.File])
			}
			all = append(all, b)
		}
		return all
	})
}

// standIn returns the source as its build and d leave it, but with its own
// name: the tracer does not rename the references to it.
func (r *Repo) standIn(res *resource, d *deployment) *manifest.Object {
	o, parts := res.source, []*manifest.Object{res.source}
	patches := slices.Clone(res.pending)
	for _, s := range res.steps {
		patches = append(patches, s.patch)
	}
	for _, p := range patches {
		parts = append(parts, p.object)
	}
	value := func() *manifest.Node {
		r.catchUp(res)
		return d.fill(res.withNamespace(d.defaultNamespace()))
	}
	filled := d.filledLines(parts)
	key, _ := res.newNamespace(d.defaultNamespace())
	switch {
	case !res.canBeOutlined(filled):
		state := value()
		if state == o.Root {
			return o
		}
		o = o.As(state)
	case res.pending == nil && key == "" && filled == "":
		return o
	default:
		o = o.Outlined(manifest.Recipe{Value: sync.OnceValue(value), Parts: parts, Text: filled})
	}
	isGiven := func(p *patch) bool { return p.home().Role == manifest.Subject }
	if o.File.Role == manifest.Outside && slices.ContainsFunc(patches, isGiven) {
		// What a given patch makes of it is judged, though its base was not given.
		o = moved(o, func(f *manifest.File) { f.Role = manifest.Subject })
	}
	for _, s := range res.steps {
		if s.patch.object.Changed() {
			o.Edits = slices.Concat(o.Edits, s.patch.writes(s.before))
		}
	}
	return o
}

// moved returns a stand-in for o in an altered copy of its file.
func moved(o *manifest.Object, alter func(*manifest.File)) *manifest.Object {
	f := *o.File
	alter(&f)
	return o.In(&f)
}

// newNamespace returns the field of the metadata that takes the namespace which
// the build gives res, or else fallback. The key is "" if that changes nothing.
func (res *resource) newNamespace(fallback string) (key, value string) {
	id := res.id()
	key, value = "namespace", cmp.Or(id.Namespace, fallback)
	if id.Kind == "Namespace" {
		key, value = "name", id.Name
	} else if id.IsClusterScoped() {
		return "", ""
	}
	metadata := res.state.Get("metadata")
	if value == "" || value == metadata.Get(key).Text() || !metadata.IsMap() {
		return "", ""
	}
	return key, value
}

func (res *resource) withNamespace(fallback string) *manifest.Node {
	key, value := res.newNamespace(fallback)
	if key == "" {
		return res.state
	}
	return manifest.NewNode(with(res.state, "metadata", with(res.state.Get("metadata"), key, value)))
}

// with returns the members of n, with key set to value.
func with(n *manifest.Node, key string, value any) (m manifest.Map) {
	for e := range n.Members {
		if e.Key != key {
			m = append(m, manifest.Pair{Key: e.Key, Value: e.Value})
		}
	}
	return append(m, manifest.Pair{Key: key, Value: value})
}

// writes returns, as edits of state, the values that rewriting gave the patch.
func (p *patch) writes(state *manifest.Node) (edits []manifest.Edit) {
	if !p.isJSON() {
		return p.object.Edits
	}
	for _, item := range p.object.Root.Items() {
		if !slices.ContainsFunc(p.object.Input.Items(), item.Equal) {
			op := readOperation(item)
			for _, leaf := range leaves(op.Value, toPath(op.Path, state)) {
				edits = append(edits, manifest.Edit{Op: manifest.OpSet, Path: leaf})
			}
		}
	}
	return edits
}
