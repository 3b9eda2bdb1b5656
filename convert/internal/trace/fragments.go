package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// A Fragment is all that is known of an object in a part of a build that is left out: what the patches give it.
type Fragment struct {
	State   *manifest.Node // nil once a patch has deleted it
	Patches []*Patch

	target fragmentTarget
	// names has each that it has had.
	names []string
}

type fragmentTarget struct{ kind, namespace, selector string }

// Fragments returns one for each target of the patches that select nothing on the disk.
func (g *Graph) Fragments(k *Kustomization, side Side) []*Fragment {
	if !k.IsPartial() || k.Explodes() {
		return nil
	}
	all := Tracer{Graph: g, Side: side}.fragments(k, nil, g.Matched(k, side))
	all = slices.DeleteFunc(all, func(f *Fragment) bool { return f.State == nil })
	for _, f := range all {
		f.State = f.State.With(manifest.Path{"metadata", "name"}, f.names[len(f.names)-1])
	}
	return all
}

// fragments is trace for the parts that are left out.
func (t Tracer) fragments(k *Kustomization, all []*Fragment, matched map[*manifest.Object]bool) []*Fragment {
	for _, ref := range k.Resources {
		if ref.Inner.IsPartial() {
			all = append(all, t.fragments(ref.Inner, nil, matched)...)
		}
	}
	for _, ref := range k.Components {
		if ref.Inner != nil {
			all = t.fragments(ref.Inner, all, matched)
		}
	}
	for _, e := range k.Entries {
		for _, p := range e.Patches {
			if !p.Object.Encrypted() && e.OverLimit == nil && (!e.Added || t.Side != Before) {
				all = t.patchFragments(p, all, !matched[p.Object])
			}
		}
	}
	if r := renamingOf(k); r.prefix+r.suffix != "" {
		for _, f := range all {
			if name := f.names[len(f.names)-1]; name != "" {
				f.names = append(f.names, r.prefix+name+r.suffix)
			}
		}
	}
	return all
}

// patchFragments applies p to those that it names. With mayAdd it gives one more if there is none.
func (t Tracer) patchFragments(p *Patch, all []*Fragment, mayAdd bool) []*Fragment {
	empty, written := p.EmptyTarget(t.Side), p.Target(t.Side)
	name, target := empty.Get("metadata", "name").Text(), fragmentTarget{
		kind:      empty.Get("kind").Text(),
		namespace: Field(written, "namespace").Text(),
		selector:  Field(written, "labelSelector").Text() + Field(written, "annotationSelector").Text(),
	}
	if !written.IsSet() {
		target.namespace = t.Side.Of(p.Object).Get("metadata", "namespace").Text()
	}
	isMeant := func(f *Fragment) bool {
		own := f.target
		return own.kind == target.kind && own.selector == target.selector && slices.Contains(f.names, name) &&
			(own.namespace == "" || target.namespace == "" || own.namespace == target.namespace)
	}
	if mayAdd && !slices.ContainsFunc(all, isMeant) {
		all = append(all, &Fragment{State: empty, target: target, names: []string{name}})
	}
	for _, f := range all {
		isForAll := (name == "" || name == ".*") && target == fragmentTarget{kind: f.target.kind}
		if f.State != nil && (isMeant(f) || isForAll) {
			f.State, f.Patches = t.layOver(f.State, t.Side.Of(p.Object)), append(f.Patches, p)
		}
	}
	return all
}

// EmptyTarget returns an object with only the type and name of what the patch is for.
func (p *Patch) EmptyTarget(side Side) *manifest.Node {
	own, target := side.Of(p.Object), p.Target(side)
	apiVersion, kind, name := own.Get("apiVersion").Text(), own.Get("kind").Text(), own.Get("metadata", "name").Text()
	if target.IsSet() {
		name = Field(target, "name").Text()
	}
	if named := Field(target, "kind").Text(); named != "" && named != kind {
		apiVersion, kind = cmp.Or(Field(target, "group").Text(), "unknown")+"/v1", named
	}
	return manifest.NewNode(manifest.Map{{Key: "apiVersion", Value: apiVersion}, {Key: "kind", Value: kind}}).With(manifest.Path{"metadata", "name"}, name)
}

// layOver is Apply for a state that lacks what the patch takes for granted.
func (g *Graph) layOver(state, patch *manifest.Node) *manifest.Node {
	steps := []*manifest.Node{patch}
	if patch.IsList() {
		steps = nil
		for _, op := range patch.Items() {
			steps = append(steps, manifest.NewNode([]*manifest.Node{op}))
		}
	}
	for i, step := range steps {
		if next, err := g.Apply(step, state); err == nil {
			state = next
			continue
		}
		op := patch.Get(manifest.Path{}.Index(i)...)
		at, value := ToPath(op.Get("path").Text(), nil), op.Get("value")
		// The other items of a list are unknown, which does not change what an item of these means.
		if len(at) > 1 && (at[len(at)-2] == "tolerations" || strings.HasPrefix(at[len(at)-2], "preferred")) && value.IsMap() {
			at, value = at.Parent(), manifest.NewNode([]*manifest.Node{value})
		}
		isIndex := func(token string) bool { return strings.Trim(token, "-0123456789") == "" }
		if verb := op.Get("op").Text(); (verb == "add" || verb == "replace") && len(at) > 0 && !slices.ContainsFunc(at, isIndex) {
			state = state.With(at, value)
		}
	}
	return state
}
