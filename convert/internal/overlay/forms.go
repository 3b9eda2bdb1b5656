package overlay

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// Inform lets index tell what the patches of other builds make of an object.
func (r *Repo) Inform(index *rule.Index) {
	r.outermost() // which reads files, and so must not first be called on all cores
	var forms rule.Memo[manifest.Kind, map[*manifest.Object][]*manifest.Object]
	index.KnowBuilds(func(o *manifest.Object) []*manifest.Object {
		return forms.Get(o.Kind, func() map[*manifest.Object][]*manifest.Object { return r.patchedForms(o.Kind) })[o]
	})
}

// patchedForms returns, for each object of a kind that some build patches, the distinct forms in which it is deployed.
func (r *Repo) patchedForms(kind manifest.Kind) map[*manifest.Object][]*manifest.Object {
	forms, patched := map[*manifest.Object][]*manifest.Object{}, map[*manifest.Object]int{}
	builds, uses := r.outermost()
	for _, k := range builds {
		for _, res := range r.standIns(k) {
			if res.standIn == nil || res.source.Kind != kind {
				continue
			}
			if res.standIn.Load(); res.standIn.Root.Get("spec").Equal(res.source.Root.Get("spec")) {
				continue
			}
			patched[res.source]++
			if !slices.ContainsFunc(forms[res.source], func(o *manifest.Object) bool { return o.Root.Equal(res.standIn.Root) }) {
				forms[res.source] = append(forms[res.source], res.standIn)
			}
		}
	}
	for source, times := range patched {
		if times < uses[source.File] {
			forms[source] = append(forms[source], source)
		}
	}
	return forms
}

// AlterersOf returns the Flux and Argo CD objects that deploy f with changes of their own.
func (r *Repo) AlterersOf(f *manifest.File) (objects []*manifest.Object) {
	for _, d := range r.deployersOf(func(name string) bool { return name == clean(f.Path) }) {
		if d.deployment.alters() && !slices.Contains(objects, d.Object) {
			objects = append(objects, d.Object)
		}
	}
	return objects
}
