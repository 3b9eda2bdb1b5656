package terraform

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/workload"
)

// A Pool is a group of like nodes, on whatever cloud.
type Pool struct {
	Address string
	// Cluster is empty if it is not known.
	Cluster string
	// NameLabel is the one by which its Nodes give its Name, if there is one. A
	// name that is unknown or sensitive is a placeholder, and may have a known Prefix.
	NameLabel, Name, Prefix string
	// Labels are those of its author, and Given is what the cloud sets.
	Labels map[string]string
	Given  []corev1.NodeSelectorRequirement
	// MoreLabels means that its nodes may have any other label.
	MoreLabels bool
	// UsualTaints are those that the cloud adds in most clusters.
	Taints, UsualTaints []corev1.Taint

	// Former is the pool before the plan, if that changes it. NewNodes means that none of its nodes outlasts the apply.
	Former   *Pool
	NewNodes bool
	// Deleted means that the plan destroys it, or leaves it no node.
	Deleted bool

	name     value
	replaced bool
	// machine has the attributes whose change replaces the nodes, unless it keepsNodes.
	machine    []value
	keepsNodes bool
	isEmpty    bool
}

func newPool(r resource, cluster, nameLabel string, name, prefix value) Pool {
	p := Pool{Address: r.address, Cluster: cluster, NameLabel: nameLabel, Name: name.text(), name: name, replaced: r.replaced}
	if p.Name == "" || p.Name == unknownText {
		p.Name, p.Prefix = unknownText, prefix.known()
	}
	return p
}

func (p *Pool) readLabels(labels value) {
	p.Labels, p.MoreLabels = labels.texts(), p.MoreLabels || labels.isHidden()
}

// give sets a label to one of values, unless they are not all known.
func (p *Pool) give(key string, values ...string) {
	if len(values) > 0 && !slices.Contains(values, "") {
		p.Given = append(p.Given, workload.In(key, values...))
	}
}

// giveIf sets a label that only some pools have.
func (p *Pool) giveIf(has bool, key, value string) {
	r := workload.In(key, value)
	if !has {
		r.Operator = corev1.NodeSelectorOpNotIn
	}
	p.Given = append(p.Given, r)
}

func (p *Pool) giveArchitecture(isArm bool) {
	if isArm {
		p.give(corev1.LabelArchStable, "arm64")
	} else {
		p.give(corev1.LabelArchStable, "amd64")
	}
}

func (p *Pool) giveOS(isWindows bool) {
	if isWindows {
		p.give(corev1.LabelOSStable, "windows")
	} else {
		p.give(corev1.LabelOSStable, "linux")
	}
}

func noSchedule(key, value string) corev1.Taint {
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffectNoSchedule}
}

var effects = map[string]corev1.TaintEffect{
	"NO_SCHEDULE": corev1.TaintEffectNoSchedule, "NO_EXECUTE": corev1.TaintEffectNoExecute, "PREFER_NO_SCHEDULE": corev1.TaintEffectPreferNoSchedule,
}

// readTaints reads blocks as EKS and GKE have them. A hidden effect is none.
func readTaints(blocks value) (taints []corev1.Taint) {
	for _, t := range blocks.items() {
		taints = append(taints, corev1.Taint{Key: t.get("key").text(), Value: t.get("value").text(), Effect: effects[t.get("effect").known()]})
	}
	return taints
}

// succeed tells each pool what it was, and adds those that are gone. A pool is
// known by its name, as its resource may move, or else by its address.
func succeed(before, after []Pool) []Pool {
	isPaired := make([]bool, len(after))
	for _, same := range []func(was, is Pool) bool{
		func(was, is Pool) bool { return was.Cluster == is.Cluster && was.name.is(is.name) },
		func(was, is Pool) bool { return was.Address == is.Address },
	} {
		for i := range after {
			if j := slices.IndexFunc(before, func(was Pool) bool { return same(was, after[i]) }); j >= 0 && !isPaired[i] {
				after[i].succeed(before[j])
				isPaired[i], before = true, slices.Delete(before, j, j+1)
			}
		}
	}
	for _, was := range before {
		was.Deleted = true
		after = append(after, was)
	}
	return after
}

func (p *Pool) succeed(was Pool) {
	p.NewNodes = p.replaced || !was.name.is(p.name) || !p.keepsNodes && !slices.EqualFunc(p.machine, was.machine, value.staysAs)
	p.Deleted = p.isEmpty && !was.isEmpty
	traits := func(p Pool) []any { return []any{p.Labels, p.Given, p.Taints, p.UsualTaints} }
	if p.NewNodes || !reflect.DeepEqual(traits(*p), traits(was)) {
		p.Former = &was
	}
}
