package overlay

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// kustomize shows only the end of a build. To rewrite a patch we need each
// object just before and after it, so this file follows objects through the
// patches and the changes of name. What it leaves out, such as replacements,
// can cost a refusal but never a wrong result: the proof uses the real build.

// A resource is a source object on its way through one build.
type resource struct {
	source      *manifest.Object
	state       *manifest.Node // with its source name; nil once a patch has deleted it
	ids         []resid.ResId  // each that it has had
	labels      labels.Set     // that kustomizations have added
	annotations labels.Set
	steps       []step
	// pending are the patches that a judge's tracer has put off; state is that before them.
	pending []*patch
}

// A step is one patch applied to one resource.
type step struct {
	patch         *patch
	before, after *manifest.Node
	peers         []peer
}

// A peer is an object that the fixes of a resource may depend on, as it is at one step.
type peer struct {
	source *manifest.Object
	state  *manifest.Node
}

func (res *resource) id() resid.ResId { return res.ids[len(res.ids)-1] }

// isChanged reports whether the run has edited the source or one of its patches.
func (res *resource) isChanged() bool {
	return res.source.Changed() || slices.ContainsFunc(res.steps, func(s step) bool { return s.patch.object.Changed() })
}

func idOf(n *manifest.Node) resid.ResId {
	gvk := gvkOf(n.Get("apiVersion").Text(), n.Get("kind").Text())
	return resid.NewResIdWithNamespace(gvk, n.Get("metadata", "name").Text(), n.Get("metadata", "namespace").Text())
}

var gvks rule.Memo[[2]string, resid.Gvk]

func gvkOf(apiVersion, kind string) resid.Gvk {
	return gvks.Get([2]string{apiVersion, kind}, func() resid.Gvk {
		kustomizeLock.Lock() // the scope of the kind comes from the schema
		defer kustomizeLock.Unlock()
		group, version := resid.ParseGroupVersion(apiVersion)
		return resid.NewGvk(group, version, kind)
	})
}

func kindOf(n *manifest.Node) manifest.Kind {
	group, _ := resid.ParseGroupVersion(n.Get("apiVersion").Text())
	return manifest.Kind{Group: group, Name: n.Get("kind").Text()}
}

func newResource(o *manifest.Object, state *manifest.Node) *resource {
	return &resource{source: o, state: state, ids: []resid.ResId{idOf(state)}}
}

// A tracer follows the resources of a build. Only those of the wanted kinds
// are really patched.
type tracer struct {
	*Repo
	side  side
	kinds rule.Kinds
	// alone leaves out the resources of other kinds, which then need not be parsed.
	alone bool
	// judging is set if replicas, replacements and transformers count too. Patches are then put off where they can be.
	judging bool
}

func (t tracer) trace(k *kustomization, inherited []*resource) []*resource {
	if !t.alone {
		k.traced.Store(true)
		if k.deployment != nil && k.deployment.base != nil { // it has all the resources and patches of its folder
			k.deployment.base.traced.Store(true)
		}
	}
	all := inherited
	for _, ref := range k.resources {
		if ref.inner != nil {
			all = append(all, t.trace(ref.inner, nil)...)
			continue
		}
		if ref.file == nil {
			continue
		}
		for _, o := range ref.file.Outline() {
			if t.alone && !t.kinds.Has(o.Kind) {
				continue
			}
			o.Load()
			if state := t.side(o); state != nil && o.Kind.Name != "" {
				all = append(all, newResource(o, state))
			}
		}
	}
	for _, ref := range k.components {
		if ref.inner != nil {
			all = t.trace(ref.inner, all)
		}
	}
	if len(all) == 0 {
		return nil
	}
	t.patch(k.entries, all, false)
	renaming := renamingOf(k)
	for _, res := range all {
		res.rename(renaming)
	}
	t.patch(k.entries, all, true)
	if t.judging {
		t.transform(k, all)
	}
	return all
}

func (t tracer) patch(entries []*entry, all []*resource, late bool) {
	for _, e := range entries {
		for _, p := range e.patches {
			if e.late != late {
				continue
			}
			selects := t.selector(p)
			for _, res := range all {
				if res.state == nil || !selects(res) {
					continue
				}
				p.matched.Store(true)
				if t.judging {
					t.putOff(p, res)
				} else {
					t.step(p, res, all)
				}
			}
		}
	}
}

func (t tracer) step(p *patch, res *resource, all []*resource) {
	s := step{patch: p, before: res.state, after: res.state}
	if t.kinds.Covers(res.source) {
		var err error
		if s.after, err = t.apply(t.side(p.object), res.state); err != nil {
			s.after = res.state // the real build fails too, and says why
		}
		s.peers = t.peersOf(res, all)
	}
	if name := s.after.Get("metadata", "name"); name.IsSet() && !name.Equal(s.before.Get("metadata", "name")) {
		id := res.id()
		id.Name = name.Text()
		res.ids = append(res.ids, id)
	}
	res.state, res.steps = s.after, append(res.steps, s)
}

func (r *Repo) peersOf(res *resource, all []*resource) (peers []peer) {
	consulted := r.rules.consulted(res.source.Kind)
	if len(consulted) == 0 {
		return nil
	}
	for _, other := range all {
		if other.state != nil && other.source.Kind != res.source.Kind && consulted.Has(other.source.Kind) {
			peers = append(peers, peer{other.source, other.state})
		}
	}
	return peers
}

// A renaming is what a kustomization does to the identity of its resources.
type renaming struct {
	namespace, prefix, suffix string
	labels, annotations       labels.Set
}

func renamingOf(k *kustomization) renaming {
	r := renaming{
		k.setting("namespace"), k.setting("namePrefix"), k.setting("nameSuffix"),
		stringMap(field(k.object.Root, "commonLabels")), stringMap(field(k.object.Root, "commonAnnotations")),
	}
	for _, item := range field(k.object.Root, "labels").Items() {
		r.labels = merged(r.labels, stringMap(field(item, "pairs")))
	}
	return r
}

func (res *resource) rename(r renaming) {
	id := res.id()
	if r.namespace != "" && id.Kind == "Namespace" {
		id.Name = r.namespace
	} else if r.namespace != "" && !id.IsClusterScoped() {
		id.Namespace = r.namespace
	}
	if !slices.Contains([]string{"Namespace", "CustomResourceDefinition", "APIService"}, id.Kind) {
		id.Name = r.prefix + id.Name + r.suffix
	}
	if id != res.id() {
		res.ids = append(res.ids, id)
	}
	res.labels, res.annotations = merged(res.labels, r.labels), merged(res.annotations, r.annotations)
}

// merged changes neither set, and may return one of them.
func merged(old, added labels.Set) labels.Set {
	if len(added) == 0 {
		return old
	}
	return labels.Merge(old, added)
}

func stringMap(n *manifest.Node) labels.Set {
	if n.IsEmpty() {
		return nil
	}
	m := labels.Set{}
	for e := range n.Members {
		m[e.Key] = e.Value.Text()
	}
	return m
}
