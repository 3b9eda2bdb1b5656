package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

// SchedulerMessage returns why the scheduler found no node for an exported Pod,
// and where that is written. It is empty for any other object.
func SchedulerMessage(o *manifest.Object) (message string, at manifest.Path) {
	if o.Kind != workload.Pod || o.Has(manifest.Path{"spec", "nodeName"}) {
		return "", nil
	}
	conditions := manifest.Path{"status", "conditions"}
	for i, c := range o.Get(conditions).Items() {
		if c.Get("type").Text() == string(corev1.PodScheduled) && c.Get("reason").Text() == corev1.PodReasonUnschedulable {
			return cmp.Or(c.Get("message").Text(), corev1.PodReasonUnschedulable), conditions.Index(i)
		}
	}
	return "", nil
}

// maxOwners bounds a chain of controllers, which may be a circle.
const maxOwners = 4

// findPending returns the unschedulable Pods of the export, under each of their controllers and under themselves.
func (s *clusterState) findPending() map[*manifest.Object][]*manifest.Object {
	pending := map[*manifest.Object][]*manifest.Object{}
	for _, pod := range s.All(workload.Pod) {
		if message, _ := SchedulerMessage(pod); message == "" {
			continue
		}
		for o, steps := pod, 0; o != nil && steps <= maxOwners; o, steps = s.Readers.Owner(s.Index, o), steps+1 {
			pending[o] = append(pending[o], pod)
		}
	}
	return pending
}

// checkPending reports the exported Pods of f that are unschedulable although a
// node is left for them. The first stands for all.
func (c checker) checkPending(f *schedule.Fit) {
	pods := slices.DeleteFunc(slices.Clone(c.pending()[f.Object]), func(pod *manifest.Object) bool { return !c.alone && !c.pass.IsSubject(pod) })
	if len(pods) == 0 || f != c.FitsOf(f.Object)[0][0] || len(c.FitsOf(pods[0])) == 0 {
		return
	}
	pod, others := pods[0], pods[1:]
	message, at := SchedulerMessage(pod)
	for _, m := range c.FitsOf(pod)[0][0].Claims {
		if m.Classless {
			return // the claim has a finding
		}
		found, doubts := c.Find(pod, rule.PersistentVolumeClaim, m.Name.Namespace, m.Name.Name)
		if m.Shared && found == nil && doubts == nil && strings.Contains(message, strconv.Quote(m.Name.Name)+" not found") {
			c.pass.Report(rule.Finding{
				Severity: rule.Error, Object: pod, At: m.At, Related: others,
				Message: fmt.Sprintf("it is Pending, as namespace %s has no %s", m.Name.Namespace, m.Title), Advice: "create the claim, or correct its name",
			})
			return
		}
	}
	if c.alone && pod == f.Object { // explain shows the message itself
		return
	}
	likewise := ""
	if len(others) > 0 {
		likewise = fmt.Sprintf(", like %s of %s", rule.Counted(int64(len(others)), "more pod"), f.Object)
	}
	c.warnListing(others, pod, at, "the export shows it Pending"+likewise+"; the scheduler says: "+message, "`berth explain pod/"+pod.Name+"` lists its constraints")
}
