package overlay

import (
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

// excuses reports whether a difference in res is only due to what the build
// lacks, as when a base has a class and an overlay the pods that need its
// copies. The outer builds have both, and are held to the comparison.
//
// The test is whether the rules, given only the sources of this build, would
// have edited or copied res differently. If not, its fix rests on nothing outside.
func (pr *proof) excuses(res *trace.Resource) bool {
	if res == nil || !pr.k.Included && pr.k.Overlay == nil {
		return false
	}
	if pr.alone == nil {
		pr.migrateAlone()
	}
	alone := pr.alone[original(res.Source)]
	excused := slices.ContainsFunc(withCopies(res.Source), func(made *manifest.Object) bool {
		return !slices.ContainsFunc(alone, func(o *manifest.Object) bool { return o.Root.Equal(made.Root) })
	})
	pr.skipped = pr.skipped || excused
	return excused
}

// checkCopy holds a copy that the build gains to what the patches do to its original.
func (pr *proof) checkCopy(made *trace.Resource) {
	for _, res := range pr.resources {
		if res.Source != made.Source.Source || res.State == nil {
			continue
		}
		for _, patched := range (compare.Fields{}).Differences(res.Source.Input, res.State) {
			d := compare.Difference{Path: patched.Path, Got: made.State.Get(patched.Path...), Want: patched.Want}
			if d.Got.Equal(d.Want) || slices.Equal(d.Path, manifest.Path{"metadata", "name"}) {
				continue
			}
			pr.fail(made, rule.Finding{
				At: d.Path, Advice: cure(made.Source, made, d, made.State),
				Message: fmt.Sprintf("%s builds %s with %s as %s, but would build its copy %s with that as %s",
					pr.k.Name, res.Source, d.Path, compare.Show(d.Want, d.Path), made.Source.Name, compare.Show(d.Got, d.Path)),
			})
		}
	}
}

// migrateAlone notes, for each source of the build, what the rules make of it
// and of its copies when they see no other build.
func (pr *proof) migrateAlone() {
	var files []*manifest.File
	resources := map[*manifest.File]*trace.Resource{}
	pr.alone = map[*manifest.Object][]*manifest.Object{}
	for _, res := range (trace.Tracer{Graph: pr.Graph, Side: trace.Before}).Trace(pr.k) {
		if _, seen := pr.alone[res.Source]; !seen {
			f := editable(res.Source.Input)
			files, resources[f], pr.alone[res.Source] = append(files, f), res, nil
		}
	}
	pr.rules.Migrate(files, func(o *manifest.Object) bool { return pr.isLeftAlone(resources[o.File]) })
	for f, res := range resources {
		pr.alone[res.Source] = f.Objects()
	}
}

// original returns the object of the input that o is, or is a copy of.
func original(o *manifest.Object) *manifest.Object {
	for o.Source != nil {
		o = o.Source
	}
	return o
}

// withCopies returns o and the copies that fixes have made of it.
func withCopies(o *manifest.Object) []*manifest.Object {
	if !o.File.Changed() {
		return []*manifest.Object{o}
	}
	return slices.DeleteFunc(o.File.Outline(), func(other *manifest.Object) bool { return other != o && other.Source != o })
}
