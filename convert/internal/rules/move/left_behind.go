package move

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// nodesOf returns the Nodes that the pods may run on but for their volumes, or nil if none are given.
func nodesOf(s *schedule.Scheduler, pods *workload.PodSet) cluster.Set {
	if fit := withOnly(s.Fits(pods)[0], nil); fit.Candidates != nil && len(fit.Candidates.Nodes) > 0 {
		return fit.Left.And(fit.Candidates.Existing)
	}
	return nil
}

// earlier returns the same pods as they were before any fix, or nil.
func earlier(s *schedule.Scheduler, pods *workload.PodSet) *workload.PodSet {
	if pods.Object.Input == nil {
		return nil
	}
	for _, old := range unfolded(s.PodSets(pods.Object.AsRead())) {
		if slices.Equal(old.At, pods.At) && old.Part == pods.Part {
			return old
		}
	}
	return nil
}

// checkNodeData treats data on the node as a volume that the new pool cannot reach.
func (a arrival) checkNodeData() {
	pods := a.pods
	var tied []string
	for _, part := range unfolded([]*workload.PodSet{pods}) {
		if part.OnNodeDisks {
			tied = append(tied, part.Who)
		}
	}
	if pods.PerNode || tied == nil && pods.HostData == nil {
		return
	}
	f := rule.Finding{Severity: rule.Warning, Object: pods.Object, At: pods.At}
	if a.pool.Object == f.Object {
		f.At = a.pool.At
	}
	f.Message = strings.Join(tied, " and ") + " keep their data on their nodes and stay tied to them, so those that run now cannot move"
	f.Advice = "allow both pools until the operator has made new pods and you have removed the old ones"
	if tied == nil {
		var paths []string
		for _, dir := range pods.HostData {
			paths = append(paths, dir.Value)
		}
		f.Message = fmt.Sprintf("the data in the hostPath %s stays on the old nodes, and the new pool (%s) starts without it", rule.List(paths), a.describePool())
		f.Advice = "copy it to the new nodes first, or keep it in a claim"
	}
	// Without Nodes, the move may only follow a change of their labels.
	if old := earlier(a.scheduler, pods); old != nil && nodesOf(a.scheduler, old) != nil {
		tolerant := *pods
		tolerant.Tolerations.Unknown = true
		was, is := nodesOf(a.scheduler, old), nodesOf(a.scheduler, &tolerant)
		if !was.Empty() && was.Without(is).Empty() {
			return
		}
		if !was.Empty() && !was.Meets(is) && !pods.Idle && !pods.Ends {
			f.Severity, f.Stranded, f.Causes = rule.Error, []string{pods.Object.String()}, []rule.Cause{{Fault: StrandedData, At: pods.At}}
			f.Advice += "; --allow-stranded lets the move through"
		}
	}
	a.pass.Report(f)
}

// checkLostNodes is for pods that stay where they are, and whose tolerations --replace-taint has rewritten.
func checkLostNodes(p *rule.Pass, s *schedule.Scheduler, pods *workload.PodSet) {
	old, is := earlier(s, pods), nodesOf(s, pods)
	if old == nil || is == nil || !pods.Tolerations.Object.Written(pods.Tolerations.At) {
		return
	}
	if lost := nodesOf(s, old).Without(is); !lost.Empty() {
		p.Report(rule.Finding{
			Severity: rule.Warning, Object: pods.Tolerations.Object, At: pods.Tolerations.At,
			Message: fmt.Sprintf("%s can no longer run on %s, where the old taint still is", pods.Who, rule.List(s.Candidates(pods.Object).Names(lost))),
			Advice:  "change the taint there as you deploy this, or tolerate both until those nodes are gone",
			Causes:  []rule.Cause{{Fault: schedule.NoNode, At: pods.At}},
		})
	}
}

// checkDaemons names each DaemonSet that serves an old pool and cannot run on the new one.
func (plan poolPlan) checkDaemons(p *rule.Pass, s *schedule.Scheduler) {
	if plan.moves == nil {
		return
	}
	mayBeDeployed := func(o *manifest.Object) bool { return o.File.Role != manifest.Outside || o.File.Home != nil }
	daemons := p.Where(func(o *manifest.Object) bool { return !o.File.Rendered && mayBeDeployed(o) }, workload.DaemonSet)
	for _, o := range daemons {
		isLive := o.File.Role == manifest.Context
		hasSource := func(other *manifest.Object) bool { return other.Name == o.Name && other.File.Role != manifest.Context }
		if p.Ignores(o) || isLive && (p.Outermost() != p.Index || slices.ContainsFunc(p.All(workload.DaemonSet), hasSource)) {
			continue
		}
		for _, pods := range s.PodSets(o) {
			for _, m := range plan.moves {
				if why := plan.whyLeftBehind(s, pods, m); why != "" {
					p.Report(rule.Finding{
						Severity: rule.Warning, Object: o, At: pods.At,
						Message: fmt.Sprintf("it serves the old pool (%s), and cannot run on the new one (%s): %s", m.from, m.to, why),
						Advice:  "if the moved pods need it, let it run there too",
					})
				}
			}
		}
	}
}

func (plan poolPlan) whyLeftBehind(s *schedule.Scheduler, pods *workload.PodSet, m labelMove) string {
	on := func(pods *workload.PodSet, l label) arrival {
		return arrival{scheduler: s, pods: pods, pool: poolAt(pods.Object, pods.At, workload.AllOf(l.required()))}
	}
	anyPod := workload.New(pods.Object, pods.At, "")
	isMoved := slices.ContainsFunc(pods.NodeAffinity, func(a workload.NodeAffinity) bool { return plan.namesNewPool(a.Value) })
	if isMoved || on(pods, m.from).fit(false).Unschedulable || on(anyPod, m.to).fit(true).Unschedulable {
		return ""
	}
	fit, tolerant := on(pods, m.to).fit(false), on(pods, m.to).fit(true)
	switch {
	case tolerant.Unschedulable:
		return tolerant.Diagnose().Message
	case fit.Unschedulable:
		return "it does not tolerate " + strings.Join(untolerated(fit, tolerant), " and ")
	case fit.Candidates == nil && !pods.Tolerations.Unknown:
		// With no Nodes, --tolerate tells the taints of the new pool.
		if missing := slices.DeleteFunc(generators.MissingTolerations(tolerationsOf(pods), plan.tolerations), isSoft); len(missing) > 0 {
			return "it does not tolerate " + describeTolerations(missing)
		}
	}
	return ""
}
