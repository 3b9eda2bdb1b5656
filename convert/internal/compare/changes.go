package compare

import (
	"slices"

	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/crownlabs"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

// A Migration is a run of the rules, with its fixes made.
type Migration struct {
	Rendering *deploy.Rendering
	// Files are all that it has read, and Index is theirs.
	Files   []*manifest.File
	Index   *rule.Index
	Readers workload.Readers
	Authors *Authors
	ZoneKey string
	// Disabled are the ids of the rules that are off.
	Disabled []string
}

// A Change is an object that a cluster must be given after a migration: one
// that changed or is new, the CRD of such an object, or one whose pods need a
// hand although only their class changed, or nothing did.
type Change struct {
	// Object is as it is deployed. It has only a File where a file or a release changes and no render shows the effect.
	Object *manifest.Object
	// Before is its value before the migration, if it was there.
	Before *manifest.Node
	// Release renders it, and Build names the folder or the chart of that. Without one, its file is applied as it is.
	Release *deploy.Release
	Build   string
	// StaleChart names the folder of the release's chart, if that needs a new version for the edits to be deployed.
	StaleChart string

	Created bool
	// Converted means that its apiVersion changed. Fields then has only the
	// settings whose meaning changed too.
	Converted bool
	Fields    []FieldChange
	Groups    []PodGroup
	// Stranded are in the order in which to move them.
	Stranded []StrandedVolume
	// Rule is the id of the rule that created or converted it.
	Rule string
}

// Changes says what the migration means for the clusters that run its input.
func (m Migration) Changes() (changes []Change) {
	for _, r := range m.revisions() {
		changes = append(append(changes, m.changesIn(r)...), r.unseen...)
	}
	for i, c := range changes {
		switch tree := m.Rendering.Tree; {
		case c.Release == nil:
		case c.Release.Recipe.Chart == nil:
			changes[i].Build = tree.Name(c.Release.Recipe.Kustomization.Dir)
		default:
			changes[i].Build = c.Release.Name
			if m.Rendering.AwaitsVersion(c.Release) {
				changes[i].StaleChart = tree.Name(c.Release.Recipe.Chart.Path)
			}
		}
	}
	return changes
}

func (m Migration) changesIn(r revision) (changes []Change) {
	s := strandings{schedule.New(r.index(r.before), m.Readers), m.ZoneKey, r.successors()}
	earlier := map[*manifest.Object]*manifest.Object{}
	for old, now := range s.successor {
		earlier[now] = old
	}

	after, own := r.index(r.after), rule.NewIndex(r.after)
	volumes := m.findVolumes(s.Scheduler, after, own)
	listed := map[*manifest.Object]bool{}
	for _, o := range own.Where(func(*manifest.Object) bool { return true }) { // fragments too
		if _, isChe := che.AsCluster(o); o.File.Role != manifest.Subject || o.Name == "" && !isChe || o.Kind.Group == "kustomize.config.k8s.io" {
			continue
		}
		old, c := earlier[o], Change{Object: o, Release: r.releases[o.File]}
		if c.Created = old == nil; old != nil {
			c.Before, c.Converted, c.Fields = old.Root, old.APIVersion != o.APIVersion, ownFields(o, changedFields(old, o))
			c.Groups, c.Stranded = s.groups(old), volumes.stranded(old, o)
		}
		if !c.Created && !c.Converted && c.Fields == nil && c.Groups == nil && c.Stranded == nil {
			continue
		}
		if crd := crdFor(after, c); crd != nil && !listed[crd] && o.Wrapper == nil {
			listed[crd], changes = true, append(changes, Change{Object: crd, Release: r.releases[crd.File]})
		}
		m.Authors.sign(&c)
		changes = append(changes, c)
	}
	return changes
}

// crdFor returns the CRD to apply before a change. One given with --with describes
// the cluster as it is, unless it is the goal of a move between CrownLabs layouts.
func crdFor(index *rule.Index, c Change) *manifest.Object {
	o := c.Object
	moves := o.Kind == crownlabs.Template && slices.ContainsFunc(c.Fields, func(f FieldChange) bool { return f.Removed })
	for _, crd := range index.Near(o, rule.CRD) {
		defines := manifest.Kind{Group: crd.Root.Get("spec", "group").Text(), Name: crd.Root.Get("spec", "names", "kind").Text()}
		if defines == o.Kind && (c.Fields != nil || c.Converted) && (crd.File.Role == manifest.Subject || moves) {
			return crd
		}
	}
	return nil
}
