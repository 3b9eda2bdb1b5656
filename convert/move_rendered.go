package convert

import (
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/overlay"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/move"
	"github.com/berth/berth/convert/internal/trace"
)

// prepareMove keeps the fixing rules from what only a rendering can decide: the
// values of the charts that berth has, and the files that the chosen clusters share with others.
// It returns what gives those files back.
func (a *attempt) prepareMove() (restore func()) {
	a.in.step("rendering")
	a.repo.Before.Checked(true)
	var shared []*manifest.File
	for _, name := range a.sharedFiles() {
		if f := a.repo.File(name); f != nil && f.Role == manifest.Subject {
			f.Role, f.Spared, shared = manifest.Outside, true, append(shared, f)
		}
	}
	return func() {
		for _, f := range shared {
			f.Role = manifest.Subject
		}
	}
}

// sharedFiles returns the paths of those that are not the chosen clusters' own: what another
// cluster or another overlay reads, and the defaults of a chart that is given other values.
func (a *attempt) sharedFiles() (names []string) {
	if len(a.cfg.OnlyClusters) == 0 {
		return nil
	}
	before, own := a.repo.Before, map[*trace.Kustomization]bool{}
	for rel := range before.AllReleases {
		switch {
		case slices.Contains(before.Clusters, rel.Cluster):
			own[rel.Folder()] = true
			for _, in := range rel.Charts {
				if in.Path != "" && (rel.Deployer != nil || len(in.Values) > 0) {
					names = append(names, path.Join(in.Path, "values.yaml"))
				}
			}
		case rel.Cluster.Name != "":
			names = append(names, a.repo.FilesOf(rel)...)
		}
	}
	for _, k := range a.repo.Outermost() {
		if !k.Has(func(k *trace.Kustomization) bool { return own[k] }) {
			k.Reads(func(name string) bool { names = append(names, name); return false })
		}
	}
	return names
}

// finishMove makes of the move what the fixes of the sources have left, and proves it.
func (a *attempt) finishMove() {
	a.run([]rule.Rule{overlay.Proof(a.repo)}) // of the sources as the rules alone have left them
	a.index = rule.NewIndex(a.files)
	a.repo.Before.Use(a.index)
	a.repo.After().Use(a.index)
	m := a.repo.NewMove()
	m.IsLimited = len(a.cfg.Only)+len(a.held) > 0
	for _, r := range moveRules(a.cfg) {
		if slices.Contains(a.cfg.Disable, r.ID) || a.repo.Disproven {
			continue
		}
		a.in.step(r.ID)
		for _, f := range m.Ask(r) {
			a.authors.Record(r.ID, f.Fix)
			a.report(f)
		}
	}
	m.Make()
	a.render()
	for _, f := range append(m.Findings(a.cfg.AllowUnproven), a.changedClusters()...) {
		a.report(f)
	}
}

// changedClusters names them, and the changed overlays that were not given.
func (a *attempt) changedClusters() []rule.Finding {
	var clusters, overlays []string
	for rel := range a.rendering.Releases {
		switch name := rel.Cluster.Name; {
		case !a.rendering.IsChanged(rel):
		case name != "":
			clusters = append(clusters, name)
		case rel.Declared.File.Role != manifest.Subject:
			overlays = append(overlays, rel.Name)
		}
	}
	var findings []rule.Finding
	if clusters = slices.Compact(clusters); clusters != nil && a.rendering.HasSeveral() {
		f := rule.Finding{Rule: overlay.RuleID, Message: "the move changes " + rule.Counted(len(clusters), "cluster") + ": " + strings.Join(clusters, ", ")}
		if len(clusters) > 1 && len(a.cfg.OnlyClusters) == 0 {
			f.Advice = "to move one at a time, name it with --cluster"
		}
		findings = append(findings, f)
	}
	if overlays != nil {
		findings = append(findings, rule.Finding{
			Rule: overlay.RuleID, Severity: rule.Warning, Message: "the move also changes what is not among the given paths: " + strings.Join(overlays, ", "),
			Advice: "to move only an overlay, give it without its base, and berth writes a patch there",
		})
	}
	return findings
}

// isOverruled reports whether the rendering knows better than what a rule of a move says of the sources.
func (a *attempt) isOverruled(r rule.Rule, f rule.Finding) bool {
	switch {
	case !slices.Contains(move.IDs, r.ID):
		return false
	case f.Object != nil || f.File != nil:
		return a.rendering == nil && f.Object != nil && f.Object.IsCharted(f.At)
	}
	// It says that a flag is for nothing.
	return a.rendering != nil && slices.ContainsFunc(a.repo.Before.Clusters, func(c *deploy.Cluster) bool {
		return !slices.ContainsFunc(rule.Run(r, c.Index(), true), func(other rule.Finding) bool { return other.Message == f.Message })
	})
}
