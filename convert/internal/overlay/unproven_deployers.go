package overlay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

// deployerDoubts returns the patches of Flux and Argo CD objects that berth cannot build.
func (r *Repo) deployerDoubts() (doubts []doubt) {
	seen := map[[2]string]bool{} // several clusters may have one deployer alike
	for _, rel := range r.Before.Deployed {
		d, k := rel.Deployer, rel.Recipe.Kustomization
		key := [2]string{rel.Name, d.Path() + string(d.Options.JSON())}
		switch {
		case isIgnored(rel) || seen[key] || rel.InstallsChart() || d.HasFilledPatches():
		case k == nil:
			doubts = append(doubts, r.doubtsOf(d.Source, d.Entries, d.Options, d.Path(), fmt.Sprintf("%s %s", d.Source, d.Obstacle))...)
		default:
			for _, e := range d.Entries {
				if trace.AnyText(e.Item(trace.Before).Get("target"), trace.IsFilledIn) && !r.isMatched(k, e.Patches[0]) {
					doubts = append(doubts, doubt{patch: e.Patches[0], why: "its target has a variable", reaches: isInBuild(k)})
				}
			}
		}
		seen[key] = true
	}
	for _, f := range r.DeployerFiles {
		if f.Form == manifest.Template {
			f = &manifest.File{Name: f.Name, Path: f.Path, Role: f.Role, Data: []byte(trace.WithoutActions(f.Text))}
			manifest.Read(f)
		}
		for _, o := range f.Outline() {
			if deploy.ToolOf(o.Kind.Group) != "" && o.Source == nil && !r.Followed[o] {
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
	entries := slices.DeleteFunc(trace.EntriesIn(o, at), func(e *trace.Entry) bool { return e.Inline == nil })
	for _, e := range entries {
		e.Templated = true
		r.OpenEntry(e)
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
func (r *Repo) doubtsOf(o *manifest.Object, entries []*trace.Entry, options *manifest.Node, folder, why string) (doubts []doubt) {
	components := options.Get("components").Texts()
	if len(entries)+len(components) == 0 {
		return nil
	}
	dir, top := r.DeployedFolder(o, folder)
	for _, ref := range components {
		// A given one that no kustomization includes is in doubt anyway.
		if k := r.At(r.Join(dir, ref)); dir != "" && k != nil && (k.Included || !k.Reaches(r.IsGiven)) {
			r.Open(k)
			for _, inner := range k.Parts() {
				entries = slices.Concat(entries, inner.Entries)
			}
		}
	}
	reaches := func(c change) bool {
		switch {
		case dir == "":
			// It deploys another repository, unless it was given along with the object.
			return o.File.Role == manifest.Subject && c.IsChanged()
		case c.build == nil && deploy.ToolOf(o.Kind.Group) != deploy.Flux:
			return false // Argo CD patches only kustomizations
		}
		return tree.Under(c.dir, dir)
	}
	for _, e := range entries {
		for _, p := range patchesOrAny(e) {
			doubts = append(doubts, doubt{p, why, reaches, top})
		}
	}
	return doubts
}

// doubtsInside returns the patches that a patch in doubt gives to a deployer.
func (r *Repo) doubtsInside(d doubt) (doubts []doubt) {
	outer := d.patch
	kind := cmp.Or(trace.Field(outer.Target(trace.Before), "kind").Text(), outer.Object.Kind.Name)
	isForDeployer := kind == "" || deploy.IsDeployerName(kind)
	if !isForDeployer || r.Followed[outer.Object] {
		return nil
	}
	// That deployer may deploy any folder of its repository.
	reaches := func(c change) bool {
		return outer.Home().Role == manifest.Subject || d.top != "" && tree.Under(c.dir, d.top)
	}
	for _, at := range outer.Object.Input.Values(nil) {
		if len(at) > 1 && at[len(at)-1] == "patch" {
			e := &trace.Entry{Owner: outer.Object, At: at.Parent(), Inline: at, Within: outer, Templated: true}
			r.OpenEntry(e)
			for _, p := range patchesOrAny(e) {
				doubts = append(doubts, doubt{p, d.why, reaches, d.top})
			}
		}
	}
	return doubts
}

// patchesOrAny takes a patch that cannot be read to touch the whole spec.
func patchesOrAny(e *trace.Entry) []*trace.Patch {
	if len(e.Patches) > 0 {
		return e.Patches
	}
	return []*trace.Patch{{Entry: e, Object: trace.AsObject([]operation{{Op: "remove", Path: "/spec"}})}}
}
