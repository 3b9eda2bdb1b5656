package overlay

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// deployerDoubts returns the patches of Flux and Argo CD objects that berth cannot build.
func (r *Repo) deployerDoubts() (doubts []doubt) {
	for _, d := range r.deployments {
		o := d.object.source
		switch {
		case d.isIgnored():
		case d.obstacle != "":
			doubts = append(doubts, r.doubtsOf(o, d.entries, d.state.Get(d.options...), d.path, fmt.Sprintf("%s %s", o, d.obstacle))...)
		case d.build != nil:
			for _, e := range d.entries {
				if anyText(e.item(oldSide).Get("target"), isFilledIn) && !r.isMatched(e.patches[0]) {
					doubts = append(doubts, doubt{patch: e.patches[0], why: "its target has a variable", reaches: d.build.isInBuildOf})
				}
			}
		}
	}
	for _, f := range r.deployerFiles {
		if f.Form == manifest.Template {
			f = &manifest.File{Name: f.Name, Path: f.Path, Role: f.Role, Data: []byte(withoutActions(f.Text))}
			manifest.Read(f)
		}
		for _, o := range f.Outline() {
			if toolNames[o.Kind.Group] != "" && o.Source == nil && !r.surveyed[o] {
				o.Load()
				doubts = append(doubts, r.doubtsAnywhere(o, specPath, "")...)
			}
		}
	}
	return doubts
}

// doubtsAnywhere searches an object that berth cannot follow, such as a template, for patches.
func (r *Repo) doubtsAnywhere(o *manifest.Object, at manifest.Path, folder string) []doubt {
	n := o.Get(at)
	if ref := n.Get("path"); ref.IsString() {
		folder = ref.Text()
	}
	entries := slices.DeleteFunc(entriesIn(o, at), func(e *entry) bool { return e.inline == nil })
	for _, e := range entries {
		e.templated = true
		r.openEntry(e)
	}
	doubts := r.doubtsOf(o, entries, n, folder, fmt.Sprintf("%s applies it after the build", o))
	for _, e := range n.Entries() {
		if !strings.HasPrefix(e.Key, "patches") {
			doubts = append(doubts, r.doubtsAnywhere(o, at.Key(e.Key), folder)...)
		}
	}
	for i := range n.Items() {
		doubts = append(doubts, r.doubtsAnywhere(o, at.Index(i), folder)...)
	}
	return doubts
}

// doubtsOf puts in doubt entries, and the patches of the components in options,
// which o applies to folder.
func (r *Repo) doubtsOf(o *manifest.Object, entries []*entry, options *manifest.Node, folder, why string) (doubts []doubt) {
	components := options.Get("components").Texts()
	if len(entries)+len(components) == 0 {
		return nil
	}
	dir, top := r.deployedFolder(o, folder)
	for _, ref := range components {
		// A given one that no kustomization includes is in doubt anyway.
		if k := r.byDir[r.disk.locate(dir, ref)]; dir != "" && k != nil && (k.included || !k.reaches(r.isGiven)) {
			k.walk(func(k *kustomization) {
				r.open(k)
				entries = slices.Concat(entries, k.entries)
			})
		}
	}
	reaches := func(c change) bool {
		switch {
		case dir == "":
			// It deploys another repository, unless it was given along with the object.
			return o.File.Role == manifest.Subject && c.isChanged()
		case c.build == nil && o.Kind.Group != flux:
			return false // Argo CD patches only kustomizations
		}
		return under(c.dir, dir)
	}
	for _, e := range entries {
		for _, p := range e.patchesOrAny() {
			doubts = append(doubts, doubt{p, why, reaches, top})
		}
	}
	return doubts
}

// doubtsInside returns the patches that a patch in doubt gives to a deployer.
func (r *Repo) doubtsInside(d doubt) (doubts []doubt) {
	outer := d.patch
	kind := cmp.Or(field(outer.target(oldSide), "kind").Text(), outer.object.Kind.Name)
	isForDeployer := kind == "" || slices.ContainsFunc(deployerKinds, func(k manifest.Kind) bool { return k.Name == kind })
	if !isForDeployer || r.surveyed[outer.object] {
		return nil
	}
	// That deployer may deploy any folder of its repository.
	reaches := func(c change) bool {
		return outer.home().Role == manifest.Subject || d.top != "" && under(c.dir, d.top)
	}
	for _, at := range values(outer.object.Input, nil) {
		if len(at) > 1 && at[len(at)-1] == "patch" {
			e := &entry{owner: outer.object, at: at.Parent(), inline: at, within: outer, templated: true}
			r.openEntry(e)
			for _, p := range e.patchesOrAny() {
				doubts = append(doubts, doubt{p, d.why, reaches, d.top})
			}
		}
	}
	return doubts
}

// patchesOrAny takes a patch that cannot be read to touch the whole spec.
func (e *entry) patchesOrAny() []*patch {
	if len(e.patches) > 0 {
		return e.patches
	}
	return []*patch{{entry: e, object: asObject([]operation{{Op: "remove", Path: "/spec"}})}}
}

// filled stands for what a template action gives.
const filled = "<templated>"

// An ApplicationSet or a chart fills in its template, patches included, before it is YAML.
var (
	action     = regexp.MustCompile(`\{\{.*?\}\}`)
	actionLine = regexp.MustCompile(`(?m)^[ \t]*(\{\{[^}\n]*\}\}[ \t]*)+$`)
)

// withoutActions makes a template readable, and keeps its lines.
func withoutActions(text string) string {
	return action.ReplaceAllLiteralString(actionLine.ReplaceAllString(text, ""), filled)
}

// isFilledIn reports whether a deployer completes or decrypts text, which may then be anything.
func isFilledIn(text string) bool {
	return action.MatchString(text) || strings.Contains(text, filled) || strings.HasPrefix(text, "ENC[") || manifest.HasPlaceholder(text)
}
