// Package placement finds the pods that no node can take, by matching their
// constraints and those of their volumes against each other and against Nodes.
//
// It knows nothing of CPU, memory or other pods, so it can only exclude a node.
// Whatever the input does not have is unknown, and excludes none.
package placement

import (
	"slices"

	"github.com/berth/berth/convert/internal/crownlabs"
	"github.com/berth/berth/convert/internal/fluid"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

const id = "placement"

// Rule returns the rule that judges where pods can run.
func Rule() rule.Rule {
	return rule.Rule{
		ID:      id,
		Doc:     "Find pods that no node can take, and volumes that they cannot reach.",
		Default: "checks; --with supplies Nodes and volumes",
		Judge:   true,
		Run:     run,
	}
}

// A judge reports on one object.
type judge struct {
	*world
	pass *rule.Pass
	// alone is set if no other object is judged.
	alone bool
}

// reportsOn says whether o gets findings of its own, which need no repeating.
func (j judge) reportsOn(o *manifest.Object) bool { return !j.alone && j.pass.IsSubject(o) }

func run(p *rule.Pass) {
	subjects := p.Objects(append(Kinds(), rule.StorageClass, rule.PersistentVolume)...)
	if len(subjects) == 0 {
		return
	}
	w := newWorld(p.Index)
	p.Each(subjects, func(p *rule.Pass, o *manifest.Object) {
		switch j := (judge{world: w, pass: p}); {
		case o.Kind == rule.StorageClass:
			j.checkClass(o)
		case o.Kind == rule.PersistentVolume:
			j.checkDeprecated(w.volumeOf(o).affinity)
		case !isSettled(o) && !j.hasSpokesman(o):
			j.checkPods(o)
		}
	})
}

func (j judge) checkPods(o *manifest.Object) {
	outcomes := j.outcomesOf(o)
	for len(outcomes) > 0 {
		p, n := outcomes[0].pods, 1
		for n < len(outcomes) && outcomes[n].pods == p {
			n++
		}
		variants := outcomes[:n]
		outcomes = outcomes[n:]
		if j.checkValid(p) && j.checkStranded(variants) {
			j.checkWarnings(p, variants)
		}
	}
}

// isSettled reports whether an export shows that o has no pod left to schedule.
func isSettled(o *manifest.Object) bool {
	status := o.Root.Get("status")
	switch o.Kind {
	case workload.Pod:
		return o.Root.Get("spec", "nodeName").Text() != "" && status.Get("phase").IsSet()
	case workload.Job:
		return status.Get("completionTime").IsSet()
	case workload.ReplicaSet:
		replicas, known := workload.Replicas(o)
		_, _, owned := workload.Controller(o)
		return known && replicas == 0 && owned // a past revision
	}
	return false
}

// hasSpokesman reports whether another object is judged for the same pods.
func (j judge) hasSpokesman(o *manifest.Object) bool {
	var other *manifest.Object
	switch kind, name, _ := workload.Controller(o); {
	case o.Kind == fluid.Dataset:
		other = fluid.RuntimeOf(j.Index, o)
	case o.Kind == crownlabs.Instance:
		if selector, _ := crownlabs.Effective(j.Index, o); selector.Object != o {
			other = selector.Object
		}
	case slices.Contains(workload.Kinds, o.Kind) && slices.Contains(workload.Kinds, kind):
		other, _ = j.Find(o, kind, o.Namespace, name)
	}
	return other != nil && other.File.Role == manifest.Subject && (j.pass.IsSubject(other) || j.pass.Ignores(other))
}

func (j judge) checkClass(o *manifest.Object) {
	switch c := j.readClass(o); {
	case c == nil || o.Source != nil: // a copy only repeats its source
	case c.fault == nil:
		j.checkDeprecated(c.topology)
	default:
		j.pass.Report(*c.fault)
	}
}
