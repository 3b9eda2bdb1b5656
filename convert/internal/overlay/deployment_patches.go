package overlay

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
)

// A deployer's patch may be written in the deployer, or inside a patch that a
// kustomization or a parent applies to it. It is reported and rewritten there.

type originKey struct {
	owner *manifest.Object
	text  string // the path of the patch's text
}

// entryOf returns the entry for one item of the patches of d. It has no
// patches if they cannot be read.
func (s *survey) entryOf(d *deployment, at manifest.Path) *entry {
	item, applied := d.object.state.Get(at...), d.state.Get(at...)
	origin := d.originOf(item)
	if origin == nil {
		return &entry{owner: d.object.source, at: at, applied: applied}
	}
	key := originKey{origin.owner, origin.inline.String()}
	if s.origins[key] == nil {
		s.origins[key] = origin
		s.openEntry(origin)
	}
	shared := s.origins[key]
	if written := shared.item(oldSide); written.Get("target").Equal(applied.Get("target")) && written.Get("options").Equal(applied.Get("options")) {
		return shared
	}
	own := *shared
	own.applied, own.patches = applied, nil
	for _, p := range shared.patches {
		own.patches = append(own.patches, &patch{entry: &own, object: p.object})
	}
	return &own
}

// originOf finds the text of an inline patch in what was last applied to the
// deployer, or else in the deployer. Best is a place that has the whole item.
func (d *deployment) originOf(item *manifest.Node) (origin *entry) {
	text := item.Get("patch")
	if text.Text() == "" {
		return nil
	}
	writers := []*patch{{object: d.object.source}}
	for _, s := range d.object.steps {
		writers = append(writers, s.patch)
	}
	for _, writer := range slices.Backward(writers) {
		if !writer.object.Input.MayHold(func(s string) bool { return s == text.Text() }) {
			continue
		}
		for _, at := range values(writer.object.Input, nil) {
			isTaken := func(e *entry) bool { return e.owner == writer.object && slices.Equal(e.inline, at) }
			isOtherSource := writer.entry == nil && !at.Under(d.options)
			if !writer.object.Input.Get(at...).Equal(text) || isOtherSource || slices.ContainsFunc(d.entries, isTaken) {
				continue
			}
			found := &entry{owner: writer.object, at: at.Parent(), inline: at}
			if writer.entry != nil {
				found.within = writer
			}
			if found.item(oldSide).Equal(item) {
				return found
			}
			if origin == nil {
				origin = found
			}
		}
	}
	return origin
}

// isDeployerPatch reports whether a path of an object lies in a patch that it
// applies. Rewriting that is no change of meaning: its own build is proven.
func isDeployerPatch(kind manifest.Kind, at manifest.Path) bool {
	return deployerKinds.Has(kind) && slices.Contains(at, "patches")
}

// allEntries returns the patches that the deployer adds, with those of its components.
func (d *deployment) allEntries() []*entry {
	entries := slices.Clone(d.entries)
	for _, ref := range d.components {
		ref.inner.walk(func(k *kustomization) { entries = append(entries, k.entries...) })
	}
	return entries
}
