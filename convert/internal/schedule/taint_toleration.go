package schedule

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// taintToleration keeps pods off the nodes with a taint that they do not tolerate.
type taintToleration struct {
	Origin
	written, all []corev1.Toleration
}

// TaintsTitle is the title of that filter.
const TaintsTitle = "taints"

func taintFilters(f *Fit) []Filter {
	t := f.Tolerations
	tainted := f.Candidates != nil && len(f.Candidates.Taints) > 0
	if !tainted && (t.At == nil || t.Object.Get(t.At).IsEmpty()) {
		return nil
	}
	return []Filter{&taintToleration{Origin{Title: TaintsTitle, Object: t.Object, At: t.At, Unknown: t.Unknown, Doubt: t.Doubt}, t.Value, f.allTolerations()}}
}

func (f *Fit) allTolerations() []corev1.Toleration {
	all := slices.Concat(f.Tolerations.Value, f.AddedTolerations)
	if f.bypassesScheduler() { // a kubelet minds only NoExecute
		all = append(all, workload.Tolerate("", corev1.TaintEffectNoSchedule))
	}
	return all
}

func tolerates(tolerations []corev1.Toleration, t corev1.Taint) bool {
	if workload.IsPlaceholder(t.Value) { // it may be any
		return slices.ContainsFunc(tolerations, func(own corev1.Toleration) bool {
			return (own.Key == "" || own.Key == t.Key) && (own.Effect == "" || own.Effect == t.Effect)
		})
	}
	const allowComparisons = true // a server without them refuses the pod
	return scheduling.TolerationsTolerateTaint(klog.Logger{}, tolerations, &t, allowComparisons)
}

func (t *taintToleration) Describe() string {
	if len(t.written) == 0 {
		return "no tolerations"
	}
	each := make([]string, len(t.written))
	for i, w := range t.written {
		if w.Key == "" {
			w.Key = "*"
		}
		each[i] = strings.TrimSuffix((&corev1.Taint{Key: w.Key, Value: w.Value, Effect: w.Effect}).ToString(), ":")
	}
	return "tolerates " + rule.List(each)
}

func (t *taintToleration) Admits(c *cluster.Candidates) cluster.Set {
	tainted := make([]cluster.Set, 0, len(c.Taints))
	for _, taint := range c.Taints {
		if !t.Unknown && !tolerates(t.all, taint.Taint) {
			tainted = append(tainted, taint.On)
		}
	}
	return c.All.Without(tainted...)
}

// untolerated returns the taints that keep the pods off the candidates for which on is true.
func (t *taintToleration) untolerated(c *cluster.Candidates, on func(cluster.Set) bool) (taints []corev1.Taint) {
	for _, taint := range c.Taints {
		if on(taint.On) && !tolerates(t.all, taint.Taint) {
			taints = append(taints, taint.Taint)
		}
	}
	return taints
}

func (t *taintToleration) untoleratedOn(c *cluster.Candidates, i int) []corev1.Taint {
	return t.untolerated(c, func(on cluster.Set) bool { return on.Has(i) })
}

func listTaints(taints []corev1.Taint) string {
	names := make([]string, len(taints))
	for i := range taints {
		names[i] = taints[i].ToString()
	}
	return rule.List(names)
}

func (t *taintToleration) WhyNot(c *cluster.Candidates, i int) string {
	return "has " + listTaints(t.untoleratedOn(c, i))
}

func (t *taintToleration) Reason(c *cluster.Candidates, excluded cluster.Set) string {
	return "with an untolerated taint (" + listTaints(t.untolerated(c, excluded.Meets)) + ")"
}

// nearest returns the candidate that takes the fewest tolerations, and its
// taints. The control plane comes last.
func (t *taintToleration) nearest(c *cluster.Candidates, wanted cluster.Set) (best int, taints []corev1.Taint) {
	lowest := 0
	for i := range wanted.Members() {
		own := t.untoleratedOn(c, i)
		cost := len(own)
		for _, taint := range own {
			if strings.HasPrefix(taint.Key, "node-role.kubernetes.io/") || taint.Key == "CriticalAddonsOnly" {
				cost += len(c.Taints)
			}
		}
		if taints == nil || cost < lowest {
			best, taints, lowest = i, own, cost
		}
		if lowest == 1 {
			break
		}
	}
	return best, taints
}

// Untolerated returns the fewest taints that the pods must tolerate to run on a
// candidate of tolerant, which is the fit that they would have with all tolerations.
func (f *Fit) Untolerated(tolerant *Fit) (taints []corev1.Taint) {
	if f.Candidates == nil {
		return nil
	}
	wanted := f.admittedBy(tolerant.Filters) // tolerant.Left is unset if the input has only pools
	for _, filter := range f.Filters {
		if t, ok := filter.(*taintToleration); ok && !wanted.Empty() && !wanted.Meets(t.Admits(f.Candidates)) {
			_, taints = t.nearest(f.Candidates, wanted)
		}
	}
	return taints
}

func (t *taintToleration) Advice(f *Fit, wanted cluster.Set) string {
	c := f.Candidates
	node, taints := t.nearest(c, wanted)
	if t.At == nil {
		return fmt.Sprintf("these pods cannot be given tolerations; select other nodes, or remove %s from %s", listTaints(taints), c.Name(node))
	}
	tolerations := make([]corev1.Toleration, len(taints))
	for i, taint := range taints {
		tolerations[i] = workload.Tolerate(taint.Key, taint.Effect)
		if taint.Value != "" && !workload.IsPlaceholder(taint.Value) {
			tolerations[i].Operator, tolerations[i].Value = corev1.TolerationOpEqual, taint.Value
		}
	}
	where := ""
	if t.Object != f.Object {
		where = " of " + t.Object.String()
	}
	advice := fmt.Sprintf("to allow %s, add to the tolerations%s: %s", c.Name(node), where, strings.Trim(manifest.Inline(tolerations), "[]"))
	if miss, found := f.NearMiss(); found && slices.Contains(taints, miss.Taint.Taint) {
		advice = fmt.Sprintf("the pods tolerate %s with the value %q, but the taint has %q; %s", miss.Taint.Key, miss.Toleration.Value, miss.Taint.Value, advice)
	}
	if c.Cordoned.Has(node) && f.mindsCordons() {
		advice += ", and uncordon it"
	}
	return advice
}

func runtimeClassNotes(f *Fit) []Note {
	if class := f.RuntimeClass; class.Unknown {
		return []Note{{Origin{Title: "RuntimeClass " + class.Value, Object: class.Object, At: class.At, Unknown: true}, "it is not in the input"}}
	}
	return nil
}

// A NearMiss is a toleration that has the key of a taint, but not its value.
type NearMiss struct {
	Toleration corev1.Toleration
	Taint      cluster.Taint
	At         manifest.Path
}

// NearMiss finds a toleration that matches no taint, though it seems meant for
// one that keeps the pods off nodes which they could otherwise use.
func (f *Fit) NearMiss() (miss NearMiss, found bool) {
	t, ok := filterOf[*taintToleration](f)
	if !ok || f.Candidates == nil || t.Unknown {
		return miss, false
	}
	c := f.Candidates
	for i, written := range t.written {
		matches := func(taint cluster.Taint) bool { return tolerates(t.written[i:i+1], taint.Taint) }
		if slices.ContainsFunc(c.Taints, matches) {
			continue
		}
		for _, taint := range c.Taints {
			if taint.Key != written.Key || taint.Value == written.Value || written.Operator == corev1.TolerationOpExists || tolerates(t.all, taint.Taint) {
				continue
			}
			taint.On = taint.On.And(f.only(func(filter Filter) bool { return filter != t }).Left)
			if !taint.On.Empty() {
				return NearMiss{written, taint, t.At.Index(i)}, true
			}
		}
	}
	return miss, false
}
