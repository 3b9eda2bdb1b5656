package trace

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// kustomize shows only the end of a build. To find a line or to rewrite a patch
// we need each object just before and after it, so this file follows objects
// through the patches and the changes of name. What it leaves out, such as
// replacements, can cost a line or a refusal, but never a verdict.

// A Resource is a source object on its way through one build.
type Resource struct {
	Source *manifest.Object
	State  *manifest.Node // with its source name; nil once a patch has deleted it
	IDs    []resid.ResId  // each that it has had
	Steps  []Step
	// Given means that its source is among the given files, or a kustomization or patch on its way.
	Given bool

	labels, annotations labels.Set // that kustomizations have added
}

// A Step is one patch applied to one resource.
type Step struct {
	Patch         *Patch
	Before, After *manifest.Node
	Peers         []Peer
}

// A Peer is an object that the fixes of a resource may depend on, as it is at one step.
type Peer struct {
	Source *manifest.Object
	State  *manifest.Node
}

// A Key names an object of a build.
type Key struct{ Group, Kind, Namespace, Name string }

// KeyOf returns that of a built object.
func KeyOf(n *manifest.Node) Key {
	kind := KindOf(n)
	return Key{kind.Group, kind.Name, n.Get("metadata", "namespace").Text(), n.Get("metadata", "name").Text()}
}

// ID returns the last of IDs.
func (res *Resource) ID() resid.ResId { return res.IDs[len(res.IDs)-1] }

// Key returns the one that the resource has in the build.
func (res *Resource) Key() Key {
	id := res.ID()
	return Key{id.Group, id.Kind, id.Namespace, id.Name}
}

// IsChanged reports whether the run has edited the source or one of its patches.
func (res *Resource) IsChanged() bool {
	return res.Source.Changed() || slices.ContainsFunc(res.Steps, func(s Step) bool { return s.Patch.Object.Changed() })
}

// LastToWrite returns the last step that changes the value at a path or, if there is none, the nearest one around it.
// It returns nil if the source has that as it is.
func (res *Resource) LastToWrite(at manifest.Path) *Step {
	isAbsent := res.State.Get(at...) == nil
	for i, s := range slices.Backward(res.Steps) {
		_, writes := s.Patch.LineIn(After, s.Before, at)
		sendsPod := func() bool { return !s.Before.Get(at.Parent()...).Equal(s.After.Get(at.Parent()...)) }
		if writes || !s.Before.Get(at...).Equal(s.After.Get(at...)) || isAbsent && !s.Patch.IsJSON() && sendsPod() {
			return &res.Steps[i]
		}
	}
	return nil
}

// IDOf returns kustomize's identity of an object.
func IDOf(n *manifest.Node) resid.ResId {
	gvk := gvkOf(n.Get("apiVersion").Text(), n.Get("kind").Text())
	return resid.NewResIdWithNamespace(gvk, n.Get("metadata", "name").Text(), n.Get("metadata", "namespace").Text())
}

var gvks rule.Memo[[2]string, resid.Gvk]

func gvkOf(apiVersion, kind string) resid.Gvk {
	return gvks.Get([2]string{apiVersion, kind}, func() (gvk resid.Gvk) {
		_ = WithKustomize(false, func() error { // the scope of the kind comes from the schema
			group, version := resid.ParseGroupVersion(apiVersion)
			gvk = resid.NewGvk(group, version, kind)
			return nil
		})
		return gvk
	})
}

// KindOf returns the kind of an object.
func KindOf(n *manifest.Node) manifest.Kind {
	group, _ := resid.ParseGroupVersion(n.Get("apiVersion").Text())
	return manifest.Kind{Group: group, Name: n.Get("kind").Text()}
}

// NewResource starts the way of o, whose value is state.
func NewResource(o *manifest.Object, state *manifest.Node) *Resource {
	return &Resource{Source: o, State: state, IDs: []resid.ResId{IDOf(state)}, Given: o.File.Role == manifest.Subject}
}

// A Tracer follows the resources of a build, which must be open.
type Tracer struct {
	*Graph
	Side Side
	// Kinds are those that are really patched. The others only get their steps.
	Kinds rule.Kinds
	// Only, if set, leaves out every other source.
	Only *manifest.Object
	// NamesOnly leaves out the patches.
	NamesOnly bool
	// Transformers adds the patches of kustomize's own transformers.
	Transformers bool
	// Consulted, if set, gives the kinds of the peers of a kind.
	Consulted func(manifest.Kind) rule.Kinds
}

// Trace returns the resources of k in the order in which kustomize collects them. If k Explodes it has none.
func (t Tracer) Trace(k *Kustomization) []*Resource {
	if k.Explodes() {
		return nil
	}
	return t.trace(k, nil)
}

func (t Tracer) trace(k *Kustomization, all []*Resource) []*Resource {
	for _, ref := range k.Resources {
		switch {
		case ref.Inner != nil:
			all = append(all, t.trace(ref.Inner, nil)...)
		case ref.File != nil && (t.Only == nil || t.Only.File == ref.File):
			for _, o := range ref.File.Outline() {
				if t.Only != nil && o != t.Only {
					continue
				}
				o.Load()
				if state := t.Side.Of(o); state != nil && o.Kind.Name != "" {
					all = append(all, NewResource(o, state))
				}
			}
		}
	}
	for _, ref := range k.Components {
		if ref.Inner != nil {
			all = t.trace(ref.Inner, all)
		}
	}
	if len(all) == 0 {
		return nil
	}
	t.patch(k.Entries, all, false)
	renaming, isGiven := renamingOf(k), k.Steers(t.IsGiven)
	for _, res := range all {
		res.rename(renaming)
		res.Given = res.Given || isGiven
	}
	t.patch(k.Entries, all, true)
	if t.Transformers {
		t.patch(k.transformers, all, false)
	}
	return all
}

func (t Tracer) patch(entries []*Entry, all []*Resource, late bool) {
	for _, e := range entries {
		if e.Late != late || t.NamesOnly || e.Added && t.Side == Before {
			continue
		}
		for _, p := range e.Patches {
			selects := t.selector(p)
			for _, res := range all {
				if res.State != nil && selects(res) {
					t.step(p, res, all)
				}
			}
		}
	}
}

func (t Tracer) step(p *Patch, res *Resource, all []*Resource) {
	s := Step{Patch: p, Before: res.State, After: res.State}
	if t.Only != nil || t.Kinds.Covers(res.Source) || p.mayRename() {
		var err error
		if s.After, err = t.Apply(t.Side.Of(p.Object), res.State); err != nil {
			s.After = res.State // the real build fails too, and says why
		}
		s.Peers = t.peersOf(res, all)
	}
	if name := s.After.Get("metadata", "name"); name.IsSet() && !name.Equal(s.Before.Get("metadata", "name")) {
		id := res.ID()
		id.Name = name.Text()
		res.IDs = append(res.IDs, id)
	}
	res.State, res.Steps = s.After, append(res.Steps, s)
}

func (t Tracer) peersOf(res *Resource, all []*Resource) (peers []Peer) {
	if t.Consulted == nil {
		return nil
	}
	consulted := t.Consulted(res.Source.Kind)
	if len(consulted) == 0 {
		return nil
	}
	for _, other := range all {
		if other.State != nil && other.Source.Kind != res.Source.Kind && consulted.Has(other.Source.Kind) {
			peers = append(peers, Peer{other.Source, other.State})
		}
	}
	return peers
}

// Matched returns the patches of a build that have a target among its sources.
func (g *Graph) Matched(k *Kustomization, side Side) map[*manifest.Object]bool {
	return g.matched.Get(matchKey{k, side}, func() map[*manifest.Object]bool {
		matched := map[*manifest.Object]bool{}
		for _, res := range (Tracer{Graph: g, Side: side, Transformers: true}).Trace(k) {
			for _, s := range res.Steps {
				matched[s.Patch.Object] = true
			}
		}
		return matched
	})
}

type matchKey struct {
	build *Kustomization
	side  Side
}

// A renaming is what a kustomization does to the identity of its resources.
type renaming struct {
	namespace, prefix, suffix string
	labels, annotations       labels.Set
}

func renamingOf(k *Kustomization) renaming {
	root := k.Object.Root
	r := renaming{
		Field(root, "namespace").Text(), Field(root, "namePrefix").Text(), Field(root, "nameSuffix").Text(),
		StringMap(Field(root, "commonLabels")), StringMap(Field(root, "commonAnnotations")),
	}
	if k.Overlay != nil {
		s := k.Overlay.Settings
		r.namespace, r.prefix, r.suffix = cmp.Or(s.Namespace, r.namespace), cmp.Or(s.NamePrefix, r.prefix), cmp.Or(s.NameSuffix, r.suffix)
	}
	for _, item := range Field(root, "labels").Items() {
		r.labels = merged(r.labels, StringMap(Field(item, "pairs")))
	}
	return r
}

func (res *Resource) rename(r renaming) {
	id := res.ID()
	if r.namespace != "" && id.Kind == "Namespace" {
		id.Name = r.namespace
	} else if r.namespace != "" && !id.IsClusterScoped() {
		id.Namespace = r.namespace
	}
	if !slices.Contains([]string{"Namespace", "CustomResourceDefinition", "APIService"}, id.Kind) {
		id.Name = r.prefix + id.Name + r.suffix
	}
	if id != res.ID() {
		res.IDs = append(res.IDs, id)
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
