package trace

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// An Entry is an item of one of the lists of patches.
type Entry struct {
	Owner  *manifest.Object // the kustomization, a deployer, or a patch of a deployer
	At     manifest.Path
	Path   string        // of the patch file, unless the patch is inline
	Inline manifest.Path // of the patch text
	Late   bool          // applied after names have changed
	Added  bool          // by a fix, to a kustomization
	// Within is the owner, if that is a patch.
	Within *Patch
	// Applied is the item as a deployer has it, if it is not written so in one place.
	Applied *manifest.Node
	// Templated means that the text may hold template actions. It is then only read.
	Templated bool

	File    *manifest.File
	Patches []*Patch
	// OverLimit says why the text must not reach kustomize, which expands aliases without a limit.
	OverLimit *manifest.SyntaxError
}

// EntriesIn returns the patches listed in the map at parent.
func EntriesIn(o *manifest.Object, parent manifest.Path) (entries []*Entry) {
	for _, key := range []string{"patchesStrategicMerge", "patches", "patchesJson6902"} {
		list := parent.Key(PathIgnoringCase(o.Get(parent), key)...)
		for i, item := range o.Get(list).Items() {
			e := &Entry{Owner: o, At: list.Index(i), Late: key == "patchesJson6902"}
			switch {
			case !Field(item, "patch").IsEmpty():
				e.Inline = e.At.Key(PathIgnoringCase(item, "patch")...)
			case item.Get("kind").IsSet(), IsInline(item.Text()):
				e.Inline = e.At
			}
			entries = append(entries, e)
		}
	}
	return entries
}

// OpenEntry reads the patches of e.
func (g *Graph) OpenEntry(e *Entry) {
	if e.Inline == nil {
		e.File = g.Manifest(e.Path)
	} else {
		text := e.Owner.Get(e.Inline)
		e.File = &manifest.File{Name: "patch.yaml", Role: e.Owner.File.Role, Data: []byte(text.Text())}
		if !text.IsString() {
			e.File.Data = text.JSON()
		} else if e.Templated {
			e.File.Data = []byte(WithoutActions(text.Text()))
		}
		manifest.Read(e.File)
	}
	if e.File == nil {
		return
	}
	e.File.Patch, e.OverLimit = true, manifest.OverLimit(e.File.Text)
	for _, o := range e.File.Objects() {
		e.Patches = append(e.Patches, &Patch{Entry: e, Object: o})
	}
	if isReported := e.Inline == nil && len(e.File.Errors) > 0; e.OverLimit != nil && !isReported && e.Home().Role == manifest.Subject {
		g.Refusals = append(g.Refusals, rule.Finding{
			Rule: rule.Syntax, Severity: rule.Error, File: e.Home(), Line: e.HomeLine(e.OverLimit.Line),
			Message: "in this patch, " + e.OverLimit.Message, Advice: e.OverLimit.Advice,
		})
	}
}

// ReadAddedPatches gives k an entry for each inline patch that a fix has added to its file.
func (g *Graph) ReadAddedPatches(k *Kustomization) {
	for _, e := range EntriesIn(k.Object, nil) {
		if k.Object.Input.Get(e.At...) == nil && !slices.ContainsFunc(k.Entries, func(old *Entry) bool { return slices.Equal(old.At, e.At) }) {
			e.Added, k.Entries = true, append(slices.Clip(k.Entries), e)
			g.OpenEntry(e)
		}
	}
}

// IsEncrypted reports whether only SOPS can read the patches.
func (e *Entry) IsEncrypted() bool {
	return slices.ContainsFunc(e.Patches, func(p *Patch) bool { return p.Object.Encrypted() })
}

// Item returns the map with the entry's target and options.
func (e *Entry) Item(s Side) *manifest.Node {
	if e.Applied != nil {
		return e.Applied
	}
	return s.Of(e.Owner).Get(e.At...)
}

// Outermost returns the entry that is written in a file and not in another patch.
func (e *Entry) Outermost() *Entry {
	for e.Within != nil && e.Within.Entry.Inline != nil {
		e = e.Within.Entry
	}
	return e
}

// Home returns the file in which the patch is written.
func (e *Entry) Home() *manifest.File {
	if e.Inline == nil && e.File != nil {
		return e.File
	}
	return e.Outermost().Owner.File
}

// HomeLine turns a line of the patch into one of its home.
func (e *Entry) HomeLine(line int) int {
	if e.Inline == nil && e.File != nil {
		return line
	}
	text := e.Owner.Input.Get(e.Inline...)
	if text == nil { // a fix has added it
		return e.OwnerLine(e.Owner.AsRead().Line(e.At))
	}
	if !text.IsLiteral() {
		line = 0
	}
	return e.OwnerLine(text.Line() + line)
}

// OwnerLine turns a line of the owner into one of the file that holds it.
func (e *Entry) OwnerLine(line int) int {
	if e.Within != nil {
		return e.Within.Entry.HomeLine(line)
	}
	return line
}
