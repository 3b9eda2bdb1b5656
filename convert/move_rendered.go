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
func (pl *pipeline) prepareMove() (restore func()) {
	pl.in.step("rendering")
	pl.repo.Before.Checked(true)
	var shared []*manifest.File
	for _, name := range pl.sharedFiles() {
		if f := pl.repo.File(name); f != nil && f.Role == manifest.Subject {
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
func (pl *pipeline) sharedFiles() (names []string) {
	if len(pl.cfg.OnlyClusters) == 0 {
		return nil
	}
	before, own, ownValues := pl.repo.Before, map[*trace.Kustomization]bool{}, map[string]bool{}
	for rel := range before.Releases {
		for _, k := range rel.Folders() {
			own[k] = true
		}
		for _, in := range rel.Charts {
			if in.Path != "" && (rel.Deployer != nil || len(in.Values) > 0) {
				names = append(names, path.Join(in.Path, "values.yaml"))
			}
			for _, layer := range in.Values {
				for _, name := range layer.Files {
					ownValues[name] = true
				}
			}
		}
	}
	for rel := range before.AllReleases {
		if rel.Cluster.Name == "" || slices.Contains(before.Clusters, rel.Cluster) {
			continue
		}
		names = append(names, slices.DeleteFunc(append(pl.repo.FilesOf(rel), rel.MayRead...), func(name string) bool {
			return ownValues[name] && rel.Recipe.Chart != nil && !rel.Recipe.Chart.TakesValuesFrom(name)
		})...)
	}
	for _, k := range pl.repo.Outermost() {
		if !k.Has(func(k *trace.Kustomization) bool { return own[k] }) {
			k.Reads(func(name string) bool { names = append(names, name); return false })
		}
	}
	return names
}

// finishMove makes of the move what the fixes of the sources have left, and proves it.
func (pl *pipeline) finishMove() {
	pl.run([]rule.Rule{overlay.Proof(pl.repo)}) // of the sources as the rules alone have left them
	pl.index = rule.NewIndex(pl.files)
	pl.repo.Before.Use(pl.index)
	pl.repo.After().Use(pl.index)
	m := pl.repo.NewMove()
	m.IsLimited = len(pl.cfg.Only)+len(pl.held) > 0
	for _, r := range moveRules(pl.cfg) {
		if slices.Contains(pl.cfg.Disable, r.ID) || pl.repo.Disproven {
			continue
		}
		pl.in.step(r.ID)
		for _, f := range m.Ask(r) {
			pl.authors.Record(r.ID, f.Fix)
			pl.report(f)
		}
	}
	m.Make()
	pl.render()
	for _, f := range slices.Concat(m.Findings(pl.cfg.AllowUnproven), pl.changedClusters(), pl.staleCharts()) {
		pl.report(f)
	}
}

// staleCharts warns of the edits that Flux will not deploy as they are. A plan has a step for those.
func (pl *pipeline) staleCharts() (findings []rule.Finding) {
	for rel := range pl.rendering.Releases {
		if pl.authors == nil && pl.repo.AwaitsVersion(rel) {
			findings = append(findings, rule.Finding{
				Rule: overlay.RuleID, Severity: rule.Warning, File: rel.Declared.File, Line: rel.Declared.Line,
				Message: "the move edits the chart " + pl.repo.Name(rel.Recipe.Chart.Path) + ", which Flux builds again only for a new version",
				Advice:  "raise the version in its Chart.yaml, or set reconcileStrategy: Revision",
			})
		}
	}
	return findings
}

// changedClusters names them, and the changed overlays that were not given.
func (pl *pipeline) changedClusters() []rule.Finding {
	var clusters, overlays []string
	for rel := range pl.rendering.Releases {
		switch name := rel.Cluster.Name; {
		case !pl.rendering.IsChanged(rel):
		case name != "":
			clusters = append(clusters, name)
		case rel.Declared.File.Role != manifest.Subject:
			overlays = append(overlays, rel.Name)
		}
	}
	var findings []rule.Finding
	if clusters = slices.Compact(clusters); clusters != nil && pl.rendering.HasSeveral() {
		f := rule.Finding{Rule: overlay.RuleID, Message: "the move changes " + rule.Counted(len(clusters), "cluster") + ": " + strings.Join(clusters, ", ")}
		if len(clusters) > 1 && len(pl.cfg.OnlyClusters) == 0 {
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
func (pl *pipeline) isOverruled(r rule.Rule, f rule.Finding) bool {
	switch {
	case !slices.Contains(move.IDs, r.ID):
		return false
	case f.Object != nil || f.File != nil:
		return pl.rendering == nil && f.Object != nil && f.Object.IsCharted(f.At)
	}
	// It says that a flag is for nothing.
	return pl.rendering != nil && slices.ContainsFunc(pl.repo.Before.Clusters, func(c *deploy.Cluster) bool {
		return !slices.ContainsFunc(rule.Run(r, c.Index(), true), func(other rule.Finding) bool { return other.Message == f.Message })
	})
}
