package move

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

// StrandedVolume is an existing volume that moved pods cannot reach from their
// new pool. The Object of its Cause is the claim or, if the input lacks that,
// the PersistentVolume.
const StrandedVolume rule.Fault = "stranded volume"

// StrandedData is data on the old nodes themselves, which no plan can move.
const StrandedData rule.Fault = "stranded data"

// PoolFit returns the part of Pool that holds the moved pods against the new
// pool. It checks what is deployed, as an overlay may bring the toleration.
func PoolFit(opts PoolOptions, readers workload.Readers) rule.Rule {
	plan, _ := opts.parse()
	return rule.Rule{ID: poolID, Deployed: true, Run: func(p *rule.Pass) {
		if plan.isEmpty() && plan.taints == nil {
			return
		}
		s := schedule.New(p.Index, readers)
		p.Each(p.Objects(readers.Kinds()...), func(p *rule.Pass, o *manifest.Object) {
			if owner := readers.Owner(p.Index, o); owner != nil && p.IsSubject(owner) {
				return
			}
			for _, pods := range s.PodSets(o) {
				switch pool := plan.newPool(pods); {
				case pods.AllScheduled:
				case pool != nil:
					a := arrival{p, s, pods, *pool, plan}
					a.checkTaints()
					a.checkVolumes()
					a.checkNodeData()
				case plan.taints != nil && o.Changed():
					checkLostNodes(p, s, pods)
				}
			}
		})
		plan.checkByShape(p, s)
		plan.checkDaemons(p, s)
	}}
}

// checkByShape holds the moved selectors that no reader knows, as in the values of an absent chart, against the taints.
func (plan poolPlan) checkByShape(p *rule.Pass, s *schedule.Scheduler) {
	for _, o := range slices.Concat(p.Changed(), p.Values()) {
		if !o.Changed() || !p.IsSubject(o) {
			continue
		}
		for _, text := range append([]manifest.Path{nil}, workload.ValuesTexts(o)...) {
			values := o
			if text != nil {
				if values = workload.ParseValues(o, text); values == nil || !o.Written(text) {
					continue
				}
			}
			known := s.PodSets(values)
			for _, pods := range podsByShape(sitesOf(values, known), known) {
				for i := 0; text != nil && i < len(pods.NodeAffinity); i++ {
					pods.Object, pods.NodeAffinity[i].Object, pods.NodeAffinity[i].At = o, o, text
				}
				if pool := plan.newPool(pods); pool != nil && !o.IsCharted(pool.At) {
					arrival{p, s, pods, *pool, plan}.checkTaints()
				}
			}
		}
	}
}

// poolAt returns a pool that a flag has named, as asked for at a path.
func poolAt(o *manifest.Object, at manifest.Path, terms ...corev1.NodeSelectorTerm) workload.NodeAffinity {
	pool := workload.NewAffinity("the new pool", o, at, terms...)
	pool.NamesPool = true
	return pool
}

// newPool returns the labels that a fix has sent the pods to, and where it did, or nil.
func (plan poolPlan) newPool(pods *workload.PodSet) (pool *workload.NodeAffinity) {
	for _, a := range pods.NodeAffinity {
		if !a.Object.Written(a.At) {
			continue
		}
		var terms []corev1.NodeSelectorTerm
		for _, m := range plan.moves {
			if asksFor(a.Value, m.to) {
				terms = append(terms, workload.AllOf(m.to.required()))
			}
		}
		if fields, ok := plan.workspaces(a.Object); ok && plan.selector != nil && slices.Equal(a.At, fields.Selector) {
			terms = a.Value
		}
		if terms != nil && pool == nil {
			pool = new(poolAt(a.Object, a.At, terms...))
		}
	}
	return pool
}

// An arrival is a set of pods on its way to a pool.
type arrival struct {
	pass      *rule.Pass
	scheduler *schedule.Scheduler
	pods      *workload.PodSet
	pool      workload.NodeAffinity
	plan      poolPlan
}

// fits returns those of the pods, perhaps held to the pool or freed from its taints.
func (a arrival) fits(onPool, tolerant bool) []*schedule.Fit {
	pods := *a.pods
	if onPool {
		pods.NodeAffinity = append(slices.Clip(pods.NodeAffinity), a.pool)
	}
	pods.Tolerations.Unknown = pods.Tolerations.Unknown || tolerant
	return a.scheduler.Fits(&pods)
}

// fit is that of the pods on the pool, whatever their volumes.
func (a arrival) fit(tolerant bool) *schedule.Fit { return withOnly(a.fits(true, tolerant)[0], nil) }

// untolerated returns the taints that keep fit off the nodes of tolerant, as --tolerate takes them.
func untolerated(fit, tolerant *schedule.Fit) (taints []string) {
	for _, taint := range fit.Untolerated(tolerant) {
		taints = append(taints, taint.ToString())
	}
	return taints
}

func withOnly(f *schedule.Fit, mount *schedule.Mount) *schedule.Fit {
	return f.With(func(m *schedule.Mount) bool { return m == mount })
}

// finding is an error if the pods are sure to be left without a node.
func (a arrival) finding(actual *schedule.Fit, mayBeUnused bool) rule.Finding {
	f := rule.Finding{Severity: rule.Warning, Object: a.pods.Object, At: a.pods.At}
	if a.pool.Object == f.Object {
		f.At = a.pool.At
	}
	if actual.Unschedulable && actual.Diagnose().Doubt == "" && !actual.Idle && !mayBeUnused {
		f.Severity = rule.Error
	}
	return f
}

func (a arrival) describePool() string { return cluster.NewSelector(a.pool).Describe() }

func (a arrival) checkTaints() {
	onPool, wanted := a.fit(false), a.fit(true)
	if !onPool.Unschedulable || wanted.Unschedulable || a.pods.Tolerations.At == nil {
		return
	}
	flags := untolerated(onPool, wanted)
	if flags == nil {
		return
	}
	actual := withOnly(a.fits(false, false)[0], nil)
	f := a.finding(actual, false)
	f.Message = fmt.Sprintf("a taint keeps %s off the new pool (%s): %s", a.pods.Who, a.describePool(), strings.Join(flags, ", "))
	f.Advice = "add --tolerate " + strings.Join(flags, " --tolerate ")
	isNew := func(flag string) bool {
		needed, _ := parseToleration(flag)
		return !slices.ContainsFunc(a.plan.tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&needed) })
	}
	if !slices.ContainsFunc(flags, isNew) {
		f.Advice = "add the toleration by hand, as --tolerate does not reach these pods"
	}
	if actual.Unschedulable {
		f.Causes = []rule.Cause{actual.Cause()}
	}
	a.pass.Report(f)
}

func (a arrival) checkVolumes() {
	onPool, actual := a.fits(true, true), a.fits(false, true)
	if withOnly(onPool[0], nil).Unschedulable {
		return // there is no such pool, which placement reports
	}
	var seen []cluster.ClaimName
	for i, fit := range onPool {
		for k, m := range fit.Claims {
			isMissing := m.Volume == nil && len(m.Selectors) == 0 && m.PVC != nil && m.PVC.File.Role == manifest.Context
			if !m.Bound || slices.Contains(seen, m.Name) || !isMissing && !withOnly(fit, m).Unschedulable {
				continue
			}
			if m.Shared {
				seen = append(seen, m.Name)
			}
			if isMissing {
				a.reportMissingVolume(m)
			} else {
				a.reportVolume(actual[i], actual[i].Claims[k])
			}
		}
	}
}

// reportMissingVolume is for an export with a bound claim and not its volume,
// as kubectl prints one for a user who may not list volumes.
func (a arrival) reportMissingVolume(m *schedule.Mount) {
	a.pass.Report(rule.Finding{
		Severity: rule.Warning, Object: a.pods.Object, At: m.At,
		Message: fmt.Sprintf("claim %s is bound to a volume that the export lacks, so berth cannot tell if the new pool (%s) reaches it", m.Name, a.describePool()),
		Advice:  "export the volumes too: kubectl get nodes,pv,pvc -A -o yaml",
	})
}

func (a arrival) reportVolume(fit *schedule.Fit, m *schedule.Mount) {
	alone := withOnly(fit, m)
	f := a.finding(alone, fit.MaybeUnused)
	f.Message = fmt.Sprintf("the new pool (%s) cannot reach the volume of claim %s, which is tied to %s", a.describePool(), m.Name, cluster.Join(m.Selectors))
	f.Advice = "a volume does not move: add nodes to the pool where it is, or move its data; `berth runbook` plans that"
	f.Stranded = []string{m.Name.String()}
	volume := rule.Cause{Fault: StrandedVolume, Object: m.PVC}
	if m.PVC == nil {
		volume.Object = m.Volume.Object
	}
	f.Causes = []rule.Cause{volume}
	switch {
	case !alone.Unschedulable:
		f.Advice = "its pod stays on the other nodes that it allows; " + f.Advice
	case m.Shared:
		f.Causes = append(f.Causes, alone.Cause())
	default:
		f.Causes = append(f.Causes, fit.Cause())
	}
	a.pass.Report(f)
}
