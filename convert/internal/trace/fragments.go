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
	// IsNamed means that a later patch with its kind and name has the same target, and no other.
	IsNamed bool

	namespace string
}

// Fragments returns one for each target of the patches that select nothing on the disk.
func (g *Graph) Fragments(k *Kustomization, side Side) (all []*Fragment) {
	if !k.IsPartial() || k.Explodes() {
		return nil
	}
	matched, byTarget := g.Matched(k, side), map[[2]string]*Fragment{}
	renames := k.Has(func(k *Kustomization) bool { r := renamingOf(k); return r.prefix+r.suffix != "" })
	for _, p := range patchesOnOmissions(k, false) {
		if matched[p.Object] || p.Object.Encrypted() || p.Entry.OverLimit != nil || p.Entry.Added && side == Before {
			continue
		}
		empty, target := p.EmptyTarget(side), p.Target(side)
		id := IDOf(empty)
		chooser := Field(target, "labelSelector").Text() + Field(target, "annotationSelector").Text()
		key := [2]string{id.Kind, id.Name + chooser}
		if byTarget[key] == nil {
			byTarget[key] = &Fragment{State: empty, IsNamed: !renames && id.Kind != "" && id.Name != "" && chooser == "" && !strings.ContainsAny(id.Name, `*|[(?+`)}
			all = append(all, byTarget[key])
		}
		f, namespace := byTarget[key], cmp.Or(Field(target, "namespace").Text(), side.Of(p.Object).Get("metadata", "namespace").Text())
		f.namespace = cmp.Or(f.namespace, namespace)
		if f.IsNamed = f.IsNamed && (namespace == "" || namespace == f.namespace); f.State != nil {
			f.State, f.Patches = g.layOver(f.State, side.Of(p.Object)), append(f.Patches, p)
		}
	}
	return slices.DeleteFunc(all, func(f *Fragment) bool { return f.State == nil })
}

// patchesOnOmissions returns, as kustomize orders them, the patches that are applied to a part that is left out.
func patchesOnOmissions(k *Kustomization, isInPartial bool) (patches []*Patch) {
	if k == nil || !isInPartial && !k.IsPartial() {
		return nil
	}
	for _, ref := range k.Resources {
		patches = append(patches, patchesOnOmissions(ref.Inner, false)...)
	}
	for _, ref := range k.Components {
		patches = append(patches, patchesOnOmissions(ref.Inner, true)...)
	}
	for _, e := range k.Entries {
		patches = append(patches, e.Patches...)
	}
	return patches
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
		// The other items of a list are unknown. That matters for all but tolerations, which are never taken as complete.
		if len(at) > 1 && at[len(at)-2] == "tolerations" && value.IsMap() {
			at, value = at.Parent(), manifest.NewNode([]*manifest.Node{value})
		}
		isIndex := func(token string) bool { return strings.Trim(token, "-0123456789") == "" }
		if verb := op.Get("op").Text(); (verb == "add" || verb == "replace") && len(at) > 0 && !slices.ContainsFunc(at, isIndex) {
			state = state.With(at, value)
		}
	}
	return state
}
