package convert

import (
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// hideUntracked keeps the fixing rules from the untracked files that nothing
// deploys, since git could neither show nor undo an edit there. It returns what
// gives the files back to the checking rules.
func (pl *pipeline) hideUntracked() (restore func()) {
	hidden, told := pl.undeployed(), map[string]bool{}
	pl.untracked = map[string]bool{}
	for i, f := range pl.subjects {
		if !hidden[f] || f.Role != manifest.Subject {
			delete(hidden, f)
			continue
		}
		f.Role, f.Spared, pl.untracked[f.Path] = manifest.Outside, true, true
		isManifest := slices.ContainsFunc(f.Outline(), func(o *manifest.Object) bool { return o.APIVersion != "" || o.Kind == manifest.Bare })
		if top := pl.in.Files[i].Untracked; !told[top] && (isManifest || f.Form == manifest.Plain && placementWord.MatchString(f.Text)) {
			told[top] = true
			pl.report(rule.Finding{
				Rule: syntaxRule, File: f, Line: 1,
				Message: "berth makes no fix in " + top + ", which git ignores or a link reaches outside the repository, unless it is deployed",
				Advice:  "to have it edited, name it among the paths",
			})
		}
	}
	return func() {
		for f := range hidden {
			f.Role = manifest.Subject
		}
	}
}

// undeployed returns the untracked files that no tracked kustomization or
// deployer uses. A backup's own kustomization deploys nothing.
func (pl *pipeline) undeployed() map[*manifest.File]bool {
	isKustomization := func(f *manifest.File) bool {
		return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(f.Path))
	}
	tops, untrackedBuilds := map[*manifest.File]string{}, map[string]bool{}
	for i, f := range pl.subjects {
		if top := pl.in.Files[i].Untracked; top != "" {
			if tops[f] = top; isKustomization(f) {
				untrackedBuilds[path.Dir(f.Path)] = true
			}
		}
	}
	isDeployed := func(f *manifest.File) bool {
		return f.Listed && (len(f.Builds) == 0 || slices.ContainsFunc(f.Builds, func(dir string) bool { return !untrackedBuilds[dir] }))
	}
	inUse := map[string]bool{}
	for f, top := range tops {
		inUse[top] = inUse[top] || isDeployed(f) || f.Patch && f.Name == top
	}
	files := map[*manifest.File]bool{}
	for f, top := range tops {
		if !inUse[top] || !isDeployed(f) && !f.Patch && !isKustomization(f) {
			files[f] = true
		}
	}
	return files
}
