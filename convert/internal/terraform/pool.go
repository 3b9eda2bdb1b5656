package terraform

import (
	"cmp"
	"maps"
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
	// Size is the most that one of its machines has, or zero unless the name of each type tells.
	Size Size
	// MayHaveGPU means that one is attached. No type whose Size is known comes with one.
	MayHaveGPU bool

	// Former is the pool before the plan, if that changes it. NewNodes means that none of its nodes outlasts the apply.
	Former   *Pool
	NewNodes bool
	// Deleted means that the plan destroys it or, if it is Emptied, leaves it no node.
	Deleted, Emptied bool
	// Unclear says what the plan changes to no known effect, as in "some of its labels are unknown or sensitive".
	Unclear []string

	// These are the attributes that decide each, such as the subnets for the zones.
	name, labels, taints, zones, types, userData value

	replaced bool
	// machine has the attributes whose change replaces the nodes, unless it keepsNodes.
	machine    []value
	keepsNodes bool
	isEmpty    bool
}

// A Size is what a machine has in all.
type Size struct {
	CPUs int
	GiB  float64
}

func newPool(r resource, cluster, nameLabel string, name, prefix value) Pool {
	p := Pool{Address: r.address, Cluster: cluster, NameLabel: nameLabel, Name: name.text(), name: name, replaced: r.replaced}
	if p.Name == "" || p.Name == unknownText {
		p.Name, p.Prefix = unknownText, prefix.known()
	}
	return p
}

func (p *Pool) readLabels(labels value) {
	p.labels, p.Labels, p.MoreLabels = labels, labels.texts(), p.MoreLabels || labels.isHidden()
}

// giveMachines takes a function that returns zero for a type whose name does not tell its size.
func (p *Pool) giveMachines(sizeOf func(string) Size, types ...string) {
	p.give(corev1.LabelInstanceTypeStable, types...)
	for _, name := range types {
		size := sizeOf(name)
		if size.CPUs == 0 {
			p.Size = Size{}
			return
		}
		p.Size = Size{max(p.Size.CPUs, size.CPUs), max(p.Size.GiB, size.GiB)}
	}
}

// given returns the values that the cloud may set a label to, if they are known.
func (p *Pool) given(key string) []string {
	for _, r := range p.Given {
		if r.Key == key {
			return r.Values
		}
	}
	return nil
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

// addTaint takes the effect as a cloud or as Kubernetes spells it. A hidden one is none.
func (p *Pool) addTaint(key, value, effect string) {
	p.Taints = append(p.Taints, corev1.Taint{Key: key, Value: value, Effect: cmp.Or(effects[effect], corev1.TaintEffect(effect))})
}

// readTaints reads blocks as EKS and GKE have them.
func (p *Pool) readTaints(blocks value) {
	p.taints = blocks
	for _, t := range blocks.items() {
		p.addTaint(t.get("key").text(), t.get("value").text(), t.get("effect").known())
	}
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
		for i := range isPaired {
			// A new pool with its labels is to take its pods.
			if is := &after[i]; !isPaired[i] && is.Cluster == was.Cluster && maps.Equal(is.Labels, was.Labels) {
				is.Unclear = is.unclearSince(was)
			}
		}
		was.Deleted = true
		after = append(after, was)
	}
	return after
}

func (p *Pool) succeed(was Pool) {
	p.NewNodes = p.replaced || !was.name.is(p.name) || !p.keepsNodes && !slices.EqualFunc(p.machine, was.machine, value.staysAs)
	p.Emptied = p.isEmpty && !was.isEmpty
	if p.Deleted = p.Emptied; !p.Deleted {
		p.Unclear = p.unclearSince(was)
	}
	for key := range was.Labels {
		if p.labels.isHidden() { // it may well stay
			p.Labels[key] = p.labels.text()
		}
	}
	traits := func(p Pool) []any { return []any{p.Labels, p.Given, p.Taints, p.UsualTaints} }
	if p.NewNodes || !reflect.DeepEqual(traits(*p), traits(was)) {
		p.Former = &was
	}
}

// unclearSince returns the changes that may take a node from a pod, for all that the plan tells.
func (p *Pool) unclearSince(was Pool) (changes []string) {
	hides := func(is, was value) bool { return is.hasHidden() && !is.staysAs(was) }
	if was.labels.maybeSet() && hides(p.labels, was.labels) {
		changes = append(changes, "some of its labels are unknown or sensitive")
	}
	if hides(p.taints, was.taints) {
		changes = append(changes, "some of its taints are unknown or sensitive")
	}
	isLost := func(zone value) bool { return !slices.ContainsFunc(p.zones.items(), zone.is) }
	if p.given(corev1.LabelTopologyZone) == nil && slices.ContainsFunc(was.zones.items(), isLost) {
		changes = append(changes, "it may lose a zone, as the plan does not tell its new ones")
	}
	isDropped := func(machine string) bool { return !slices.Contains(p.given(corev1.LabelInstanceTypeStable), machine) }
	if p.Size.CPUs == 0 && (hides(p.types, was.types) || slices.ContainsFunc(was.given(corev1.LabelInstanceTypeStable), isDropped)) {
		changes = append(changes, "berth does not know the size of its new machines")
	}
	if !p.userData.staysAs(was.userData) {
		changes = append(changes, "its new user data may set labels and taints")
	}
	return changes
}
