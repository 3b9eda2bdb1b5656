package schedule

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// A Clash is between the pods of several workloads. It holds only if they run at
// the same time and the input shows them all, so it is never certain.
type Clash struct {
	At              manifest.Path
	Others          []*Fit
	Message, Advice string
	// Mutual means that each of Others has the same clash.
	Mutual bool
}

// maxNeighbours bounds the workloads that are compared with one.
const maxNeighbours = 100

// neighbours are the workloads that keep pods running, by what brings them together.
type neighbours struct {
	byLabel map[[2]string][]*Fit
	byKey   map[string][]*Fit
	byPort  map[int32][]*Fit
}

var lastingKinds = []manifest.Kind{workload.Deployment, workload.StatefulSet, workload.DaemonSet, workload.ReplicaSet, workload.ReplicationController, workload.Pod}

func (f *Fit) isLasting() bool {
	_, _, owned := workload.Controller(f.Object)
	return slices.Contains(lastingKinds, f.Object.Kind) && !owned && !f.Idle && !f.Unschedulable && !f.Exported
}

func (s *Scheduler) findNeighbours() neighbours {
	n := neighbours{map[[2]string][]*Fit{}, map[string][]*Fit{}, map[int32][]*Fit{}}
	workloads := s.All(lastingKinds...)
	// Every other goroutine soon waits for this one.
	manifest.Parallel(len(workloads), func(i int) { s.FitsOf(workloads[i]) })
	for _, o := range workloads {
		for _, fits := range s.FitsOf(o) {
			f := fits[0]
			if !f.isLasting() {
				continue
			}
			for key, value := range f.Labels {
				n.byKey[key] = append(n.byKey[key], f)
				n.byLabel[[2]string{key, value}] = append(n.byLabel[[2]string{key, value}], f)
			}
			for _, p := range f.hostPorts() {
				n.byPort[p.number] = append(n.byPort[p.number], f)
			}
		}
	}
	return n
}

// matching returns a short list that has all the workloads which selector may match by a label that they have.
func (n neighbours) matching(selector *metav1.LabelSelector) (fewest []*Fit) {
	if selector == nil {
		return nil
	}
	var lists [][]*Fit
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		lists = append(lists, n.byLabel[[2]string{key, selector.MatchLabels[key]}])
	}
	for _, e := range selector.MatchExpressions {
		switch e.Operator {
		case metav1.LabelSelectorOpExists:
			lists = append(lists, n.byKey[e.Key])
		case metav1.LabelSelectorOpIn:
			var list []*Fit
			for _, value := range e.Values {
				list = append(list, n.byLabel[[2]string{e.Key, value}]...)
			}
			lists = append(lists, list)
		}
	}
	if lists == nil {
		return nil
	}
	return slices.MinFunc(lists, func(a, b []*Fit) int { return len(a) - len(b) })
}

// deployedOf returns those of others, each once, that are deployed with f.
func (f *Fit) deployedOf(others []*Fit) (deployed []*Fit) {
	if len(others) > maxNeighbours {
		return nil
	}
	for _, other := range others {
		isTwin := other.Object.Kind == f.Object.Kind && other.Object.Name == f.Object.Name && workload.NamespaceOf(other.Object) == workload.NamespaceOf(f.Object)
		if !isTwin && other.Candidates == f.Candidates && !slices.Contains(deployed, other) && f.scheduler.Sees(f.Object, other.Object) {
			deployed = append(deployed, other)
		}
	}
	return deployed
}

// A conflict allows one pod, of several workloads, for each value of a node label.
type conflict struct {
	key           string
	at            manifest.Path
	others        []*Fit
	repels        func(a, b *Fit) bool
	cause, advice string
}

// Clashes returns those between f and the other workloads of the input. Without
// Nodes there are none: a folder of alternatives would be full of them.
func (f *Fit) Clashes() (clashes []Clash) {
	if f.Candidates == nil || !f.isLasting() {
		return nil
	}
	for _, p := range plugins {
		if p.conflicts == nil {
			continue
		}
		for _, r := range p.conflicts(f) {
			if clash, ok := f.crowding(r); ok {
				return append(affinityClashes(f), clash)
			}
		}
	}
	return affinityClashes(f)
}

// crowding counts the domains that f and the pods in conflict with it need among those left to f.
func (f *Fit) crowding(r conflict) (clash Clash, crowded bool) {
	room, known := Domains([]*Fit{f}, r.key)
	if !known && f.PerNode && r.key == corev1.LabelHostname { // each new node gets its pod too
		room, _ = f.Candidates.CountValues(f.Left, r.key)
		known = room > 0
	}
	needs := func(member *Fit) int64 {
		switch {
		case member.PerNode: // it takes each of its nodes
			count, _ := f.Candidates.CountValues(member.Left.And(f.Left), r.key)
			return count
		case r.repels(member, member):
			return member.Replicas
		}
		return 1
	}
	group, needed := []*Fit{f}, needs(f)
	if !known || needed > room { // the second is a Shortage
		return clash, false
	}
	clash = Clash{At: r.at, Advice: r.advice, Mutual: true}
	for _, other := range f.deployedOf(r.others) {
		confined := other.PerNode && other.Left.Meets(f.Left) || other.Left.Without(f.Left).Empty()
		if confined && !slices.ContainsFunc(group, func(member *Fit) bool { return !r.repels(member, other) }) {
			group, needed = append(group, other), needed+needs(other)
			hasTerm := r.key == corev1.LabelHostname && other.hostPorts() != nil || other.PodAntiAffinity != nil
			clash.Mutual = clash.Mutual && hasTerm && slices.Equal(other.Left, f.Left)
		}
	}
	clash.Others = group[1:]
	clash.Message = fmt.Sprintf("the pods of %s %s, so they need %s, but the constraints leave %d and some stay Pending",
		listFits(group), r.cause, rule.Counted(needed, domainUnit(r.key)), room)
	return clash, needed > room
}

func listFits(fits []*Fit) string {
	names := make([]string, len(fits))
	for i, f := range fits {
		names[i] = f.Object.String()
	}
	return rule.List(names)
}
