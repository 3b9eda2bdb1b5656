package convert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
)

// A Move is a workload whose pools, zones or class change, or with no Nodes its selector or tolerations.
type Move struct {
	// Cluster is empty if none is known, and Release if nothing renders the object.
	Cluster string    `json:"cluster"`
	Release string    `json:"release"`
	Object  ObjectRef `json:"object"`
	// Pods names the part of the object that moves, if it may have several.
	Pods   string    `json:"pods"`
	Before Placement `json:"before"`
	After  Placement `json:"after"`
	// File and Line are those that make the move, and Because says what they do. Line is 0 in a file that is gone.
	File    string `json:"file"`
	Line    int    `json:"line"`
	Because string `json:"because"`
	// Severity is that of the finding which says that the pods have no node, or else Info.
	Severity Severity `json:"severity"`
}

// A Placement is where pods can run.
type Placement struct {
	// Nodes are those that belong to no pool. Zones is empty unless all are known.
	Pools []string `json:"pools"`
	Nodes []string `json:"nodes"`
	Zones []string `json:"zones"`
	// Classes are those of the pods' claims.
	Classes []string `json:"classes"`
	// Selector has all that the pods ask of a node's labels.
	Selector    string   `json:"selector"`
	Tolerations []string `json:"tolerations"`
	// NoNode means that some of the pods have none.
	NoNode bool `json:"noNode"`
}

func exportPlacement(p compare.Placement) Placement {
	list := func(names []string) []string { return append([]string{}, names...) }
	return Placement{list(p.Pools), list(p.Nodes), list(p.Zones), list(p.Classes), p.Selector, list(p.Tolerations), p.NoNode}
}

// findMoves compares a checked run with its base.
func (pl *pipeline) findMoves(pairs pairing) {
	pl.reportStrandedVolumes(pairs.after)
	pl.reportFailedTemplates()
	moves, lines := compare.Moves(pairs.before, pairs.after, pairs.partners), &lineFinder{head: pl}
	if pl.mayHaveLost(rule.StorageClass) { // a class that is not rendered is not deleted
		moves = slices.DeleteFunc(moves, func(m compare.Move) bool { return m.Unserved != nil })
	}
	pl.reportDeletedClasses(moves, pairs)
	stranded := map[*manifest.Object]rule.Severity{}
	for _, f := range pl.findings {
		for _, i := range instancesOf(f) {
			if saysNoNode(i) && f.Severity.Exceeds(stranded[i.Object]) {
				stranded[i.Object] = f.Severity
			}
		}
	}
	found, isTraced := make([]Move, len(moves)), make([]bool, len(moves))
	manifest.Parallel(len(moves), func(i int) {
		m, c := moves[i], pairs.clusters[moves[i].Is.Scheduler]
		out := Move{
			Cluster: m.Is.Cluster, Release: pl.rendering.ReleaseOf(c, m.Is.Object).Title(), Object: refTo(m.Is.Object), Pods: m.Pods,
			Before: exportPlacement(m.Before), After: exportPlacement(m.After), Because: m.Cause.Text, Severity: Info,
		}
		out.File, out.Line, isTraced[i] = lines.find(m, pairs.clustersBefore[m.Was.Scheduler], c)
		found[i] = out
	})
	pl.moves, pl.strandedByMove = []Move{}, map[*manifest.Object]bool{}
	for i, m := range moves {
		was, is := pl.base.rendering.ReleaseOf(pairs.clustersBefore[m.Was.Scheduler], m.Was.Object), pl.rendering.ReleaseOf(pairs.clusters[m.Is.Scheduler], m.Is.Object)
		if lacksMore(is, was, found[i], isTraced[i]) || lacksMore(was, is, found[i], isTraced[i]) {
			continue
		}
		if m.Unserved != nil && m.Unserved.Classless {
			found[i].Severity = Warning
		}
		if severity := stranded[m.Is.Object]; severity != "" && m.After.NoNode {
			found[i].Severity, pl.strandedByMove[m.Is.Object] = Severity(severity), true
		}
		pl.moves = append(pl.moves, found[i])
	}
	slices.SortStableFunc(pl.moves, func(x, y Move) int {
		return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line), cmp.Compare(x.Cluster, y.Cluster))
	})
}

// lacksMore reports whether a move may be only what rel renders without an input that it
// cannot read, and that the other side can. The release is then listed as unchecked.
func lacksMore(rel, other *deploy.Release, m Move, isTraced bool) bool {
	return rel != nil && other != nil && len(rel.Gaps) > len(other.Gaps) && slices.ContainsFunc(rel.Gaps, func(g render.Gap) bool {
		return g.Alters && (!isTraced || m.Line == 0 || g.At.File.Name == m.File && len(g.At.File.Errors) > 0)
	})
}

// reportDeletedClasses warns, since the claim may be bound already, or the class be deployed from elsewhere now.
func (pl *pipeline) reportDeletedClasses(moves []compare.Move, pairs pairing) {
	for _, m := range moves {
		claim := m.Unserved
		if claim == nil || claim.Classless || slices.Contains(slices.Concat(pl.cfg.Disable, rule.Ignored(m.Is.Object)), placementRule) {
			continue // with Classless, the rule has said so
		}
		at := pl.place(pairs.clusters[m.Is.Scheduler], m.Is.Object, claim.At)
		f := rule.Finding{
			Rule: placementRule, Severity: rule.Warning, Object: m.Is.Object, At: claim.At, File: at.File, Line: at.Line,
			Message: fmt.Sprintf("the change deletes StorageClass %s, so %s gets no volume unless it has one", claim.Claim.Class, claim.Title),
			Advice:  "keep the class until no claim names it", Causes: []rule.Cause{{Fault: schedule.NoVolume}},
		}
		pl.reportIn(m.Is.Cluster, f)
	}
}

// reportIn adds a finding of the comparison itself, once for all its clusters.
func (pl *pipeline) reportIn(cluster string, f rule.Finding) {
	i := slices.IndexFunc(pl.findings, func(other rule.Finding) bool {
		return other.Message == f.Message && other.File == f.File && other.Line == f.Line && refTo(other.Object) == refTo(f.Object)
	})
	if i < 0 {
		i, pl.findings = len(pl.findings), append(pl.findings, f)
	}
	own := &pl.findings[i]
	own.Instances = append(own.Instances, rule.Instance{Cluster: cluster, Finding: f})
	if cluster != "" && !slices.Contains(own.Clusters, cluster) {
		own.Clusters = append(own.Clusters, cluster)
	}
}

const placementRule = "placement"

func saysNoNode(i rule.Instance) bool {
	return slices.ContainsFunc(i.Causes, func(c rule.Cause) bool {
		return c.Fault == schedule.NoNode || c.Fault == schedule.NoNodeByShape || c.Fault == schedule.NoVolume
	})
}

// isInMoves reports whether the moves tell all that f does.
func (pl *pipeline) isInMoves(f rule.Finding) bool {
	return len(pl.strandedByMove) > 0 && !slices.ContainsFunc(instancesOf(f), func(i rule.Instance) bool { return !saysNoNode(i) || !pl.strandedByMove[i.Object] })
}

func (pl *pipeline) reportStrandedVolumes(subjects []compare.Subject) {
	if slices.Contains(pl.cfg.Disable, placementRule) {
		return
	}
	subjects = slices.DeleteFunc(slices.Clone(subjects), func(s compare.Subject) bool { return !s.Scheduler.Has(rule.PersistentVolume) })
	for _, site := range compare.Sites(subjects) {
		for _, s := range site.Stranded() {
			names := make([]string, len(s.Volumes))
			for i, pv := range s.Volumes {
				if names[i] = pv.Name; claimOf(pv) != "" {
					names[i] += " of claim " + claimOf(pv)
				}
			}
			f := rule.Finding{
				Rule: placementRule, Severity: rule.Warning, Object: s.Volumes[0], Related: s.Volumes[1:],
				Message: fmt.Sprintf("the change to %s leaves no node that can reach %s: %s", s.Pool, rule.Counted(len(names), "volume"), rule.List(names)),
				Advice:  "a volume does not move: back up its data first, or keep a node where it lies",
			}
			pl.reportIn(site.Cluster, f.Placed())
		}
	}
}

// claimOf returns "namespace/name" for the claim that a PersistentVolume is bound to, or "".
func claimOf(pv *manifest.Object) string {
	if ref := pv.Root.Get("spec", "claimRef"); ref.Get("name").IsSet() {
		return ref.Get("namespace").Text() + "/" + ref.Get("name").Text()
	}
	return ""
}
