package deploy

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
)

// A deployer's patch may be written in the deployer, or inside a patch that a
// kustomization or a parent applies to it. It is reported and rewritten there.

type entryKey struct {
	owner *manifest.Object
	text  string // the path of the patch's text
}

// readPatches gives a deployer its options, which are at a path, and an entry
// for each of their patches. An entry has no patches if they cannot be read.
func (d *discovery) readPatches(deployer *Deployer, options manifest.Path) {
	deployer.Options = deployer.Object.Get(options)
	for i, applied := range deployer.Options.Get("patches").Items() {
		at := options.Key("patches").Index(i)
		origin := d.originOf(deployer, options, at)
		if origin == nil {
			deployer.Entries = append(deployer.Entries, d.unwrittenEntry(deployer, at))
			continue
		}
		shared := d.sharedEntry(origin)
		if written := shared.Item(d.side); written.Get("target").Equal(applied.Get("target")) && written.Get("options").Equal(applied.Get("options")) {
			deployer.Entries = append(deployer.Entries, shared)
			continue
		}
		own := *shared
		own.Applied, own.Patches = applied, nil
		for _, p := range shared.Patches {
			own.Patches = append(own.Patches, &trace.Patch{Entry: &own, Object: p.Object})
		}
		deployer.Entries = append(deployer.Entries, &own)
	}
}

// sharedEntry opens each patch once, however many releases have it.
func (r *Repo) sharedEntry(e *trace.Entry) *trace.Entry {
	key := entryKey{e.Owner, e.Inline.String()}
	if r.entries[key] == nil {
		r.entries[key] = e
		r.OpenEntry(e)
	}
	return r.entries[key]
}

// unwrittenEntry is for a patch in a file of its own, and for one that a tool has put together, which cannot be edited.
func (d *discovery) unwrittenEntry(deployer *Deployer, at manifest.Path) *trace.Entry {
	item := deployer.Object.Get(at)
	if !item.Get("patch").IsString() {
		return &trace.Entry{Owner: deployer.Source, At: at, Applied: item}
	}
	f := &manifest.File{Name: deployer.Source.File.Name, Path: deployer.Source.File.Path, Role: manifest.Outside}
	e := &trace.Entry{Owner: f.AddRendered(deployer.Object.Root, nil, 0), At: at, Inline: at.Key("patch")}
	d.OpenEntry(e)
	return e
}

// originOf finds the text of an inline patch in what was last applied to the
// deployer, or else in the deployer. Best is a place that has the whole item.
func (d *discovery) originOf(deployer *Deployer, options, at manifest.Path) (origin *trace.Entry) {
	res := d.traceOf(deployer)
	if res == nil || res.State.Get(at.Key("patch")...).Text() == "" {
		return nil
	}
	item := res.State.Get(at...)
	text := item.Get("patch")
	writers := []*trace.Patch{{Object: res.Source}}
	for _, s := range res.Steps {
		writers = append(writers, s.Patch)
	}
	for _, writer := range slices.Backward(writers) {
		root := d.side.Of(writer.Object)
		if !root.MayHold(func(s string) bool { return s == text.Text() }) {
			continue
		}
		for _, at := range root.Values(nil) {
			isTaken := func(e *trace.Entry) bool { return e.Owner == writer.Object && slices.Equal(e.Inline, at) }
			isOtherSource := writer.Entry == nil && !at.Under(options)
			if !root.Get(at...).Equal(text) || isOtherSource || slices.ContainsFunc(deployer.Entries, isTaken) {
				continue
			}
			found := &trace.Entry{Owner: writer.Object, At: at.Parent(), Inline: at}
			if writer.Entry != nil {
				found.Within = writer
			}
			if found.Item(d.side).Equal(item) {
				return found
			}
			if origin == nil {
				origin = found
			}
		}
	}
	return origin
}
