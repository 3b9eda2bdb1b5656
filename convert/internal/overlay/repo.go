// Package overlay keeps builds meaning what they meant. It rewrites the patches
// of the objects that the rules changed, and proves the result with kustomize
// itself. What Flux or Argo CD makes of a folder is a build too.
package overlay

import (
	"slices"

	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

// RuleID is that of the findings about builds.
const RuleID = "overlays"

// A Repo is a repository whose sources the rules are changing.
type Repo struct {
	*deploy.Repo
	// Proven counts the builds that the rule has proven.
	Proven int
	// Disproven is set once a build has been found to lose its meaning.
	Disproven bool
	// Suspects are the changed objects of the builds with an error that names no object.
	Suspects []*manifest.Object

	rules    Rules
	migrated map[*manifest.Node]*migration
	failed   map[*manifest.Object]bool // sources with an error, whose builds need no second one
	baseless map[*manifest.Object]bool // patches that have been moved without their base
	doubts   []doubt                   // that the proofs have left

	// altered are the builds of deployers that read a given file and need a proof of
	// their own. Several clusters may share one, and releases has the first.
	altered  []*trace.Kustomization
	releases map[*trace.Kustomization]*deploy.Release
}

// New must be called before any fix is made.
func New(repo *deploy.Repo, rules Rules) *Repo {
	r := &Repo{
		Repo: repo, rules: rules, migrated: map[*manifest.Node]*migration{}, failed: map[*manifest.Object]bool{},
		releases: map[*trace.Kustomization]*deploy.Release{}, baseless: map[*manifest.Object]bool{},
	}
	for _, rel := range repo.Before.Deployed {
		if k := rel.Recipe.Kustomization; k != nil && r.releases[k] == nil {
			if r.releases[k] = rel; alters(rel) && !isIgnored(rel) && k.Reaches(r.IsGiven) {
				r.altered = append(r.altered, k)
			}
		}
	}
	return r
}

// hasPatches reports whether a deployer brings patches or components of its own.
func hasPatches(k *trace.Kustomization) bool {
	return len(k.Overlay.Entries)+len(k.Overlay.Components) > 0
}

// alters reports whether a deployer builds anything but the folder as it is.
func alters(rel *deploy.Release) bool {
	k := rel.Recipe.Kustomization
	s := k.Overlay.Settings
	return hasPatches(k) || s.Namespace+s.NamePrefix+s.NameSuffix != "" || rel.Recipe.Variables != nil && len(rel.Recipe.Variables.Known) > 0
}

// isIgnored reports whether a deployer's owner has taken its patches in hand.
func isIgnored(rel *deploy.Release) bool {
	return slices.Contains(rule.Ignored(rel.Deployer.Object), RuleID)
}

// ownEntries returns the patches that a deployer adds, with those of its components.
func ownEntries(k *trace.Kustomization) []*trace.Entry {
	entries := slices.Clone(k.Overlay.Entries)
	for _, ref := range k.Overlay.Components {
		for _, inner := range ref.Inner.Parts() {
			entries = append(entries, inner.Entries...)
		}
	}
	return entries
}

// place puts a finding about a whole build at its kustomization or deployer.
func (r *Repo) place(k *trace.Kustomization, f rule.Finding) rule.Finding {
	f.File, f.Line = k.Object.File, k.Object.Line(nil)
	if rel := r.releases[k]; rel != nil {
		f.File, f.Line = rel.Declared.File, rel.Declared.Line
	}
	return f
}

// changedBuilds returns the kustomizations that can be built and reach a changed file.
func (r *Repo) changedBuilds() []*trace.Kustomization {
	return slices.DeleteFunc(slices.Concat(r.Given, r.altered), func(k *trace.Kustomization) bool {
		return k.IsComponent() || !k.Reaches(r.IsChanged)
	})
}

// trace follows the resources of a build, and patches those that a fix may edit.
func (r *Repo) trace(k *trace.Kustomization, side trace.Side) []*trace.Resource {
	return trace.Tracer{Graph: r.Graph, Side: side, Kinds: r.rules.edited(), Consulted: r.rules.consulted}.Trace(k)
}

// Fail notes that an object has an error already.
func (r *Repo) Fail(o *manifest.Object) { r.failed[o.Outermost()] = true }

// leaves returns the paths of the values in n that are not maps with members.
func leaves(n *manifest.Node, at manifest.Path) (paths []manifest.Path) {
	for e := range n.Members {
		paths = append(paths, leaves(e.Value, at.Key(e.Key))...)
	}
	if paths == nil {
		return []manifest.Path{at}
	}
	return paths
}
