package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// A Pool makes nodes, and may have none at present.
type Pool struct {
	Object *manifest.Object
	// Name is the pool's own, and Title is as in "NodePool batch".
	Name, Title string
	// Labels are what its nodes meet. A label is fixed or one of a set.
	Labels []corev1.NodeSelectorRequirement
	// Marks are the fixed labels that its author chose, by which a pod aims at it.
	Marks map[string]string
	// Taints last. StartupTaints go by themselves, and need no toleration.
	Taints, StartupTaints []corev1.Taint

	// Former is the pool before a change that alters it. Deleted means that the change takes it away,
	// or if it is Emptied all its nodes.
	Former           *Pool
	Deleted, Emptied bool
	// SizeInDoubt means that only its present Nodes tell how large the next is.
	SizeInDoubt bool

	// Faults say what is malformed. Such a pool fits every pod.
	Faults []rule.Finding

	// capacity has the most that one of its nodes can have, where that is known.
	capacity corev1.ResourceList
	// machineSize is what counts for capacity if neither the pool nor its Nodes tell.
	machineSize corev1.ResourceList
	// growth is set if Karpenter makes its nodes.
	growth *growth
	// omitted says what becomes of a label that the pool does not name.
	omitted func(key string) presence
	// unreadable means that a placeholder hides some of its labels' keys.
	unreadable bool
	// partial means that its nodes also get labels and taints from elsewhere.
	partial bool
	// newNodes means that a change replaces all its nodes.
	newNodes bool
	// usualTaints are those of Taints that its cloud does not add everywhere.
	usualTaints []corev1.Taint
	// prefix starts its name, if the rest is still to be made up.
	prefix string
	// declared is the pool before its Nodes have added to it.
	declared *Pool
}

// A presence is what is known of a label that a pool does not name.
type presence int

const (
	// unknown is one that the cloud or a driver may set, to any value.
	unknown presence = iota
	// undeclared is one that only some agent on the node could add.
	undeclared
	absent
)

// omittedByGroup is for the pools whose nodes start whatever a pod asks for.
func omittedByGroup(key string) presence {
	switch {
	case inDomain(key, "karpenter.sh", "karpenter.k8s.aws", "karpenter.azure.com"), slices.Contains(controlPlaneRoles, key):
		return absent
	case inDomain(key, roleDomain):
		return undeclared
	case inDomain(key, cloudDomains...), inDomain(key, agentDomains...), generators.StandardLabel(key) != "":
		return unknown
	}
	return undeclared
}

func (p *Pool) require(r corev1.NodeSelectorRequirement) {
	r.Key = CanonicalKey(r.Key)
	switch {
	case workload.IsPlaceholder(r.Key):
		p.unreadable = true
	case workload.HasPlaceholder(r):
		p.Labels = append(p.Labels, corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOpNotIn, Values: []string{"no label has this value"}})
	default:
		p.Labels = append(p.Labels, r)
	}
}

// oneOf gives a label one of values, if there are any.
func (p *Pool) oneOf(key string, values ...string) {
	if len(values) > 0 && !slices.Contains(values, "") {
		p.require(workload.In(key, values...))
	}
}

func (p *Pool) mark(key, value string) {
	keys := []string{key}
	if slices.Contains(aksPool, key) {
		keys = aksPool
	}
	if p.Marks == nil {
		p.Marks = map[string]string{}
	}
	for _, key := range keys {
		p.require(workload.In(key, value))
		p.Marks[key] = value
	}
}

// Requirements returns what the pool says of a label.
func (p *Pool) Requirements(key string) (found []corev1.NodeSelectorRequirement) {
	key = CanonicalKey(key)
	for _, r := range p.Labels {
		if r.Key == key {
			found = append(found, r)
		}
	}
	return found
}

func (p *Pool) presenceOf(key string) presence {
	switch {
	case p.unreadable:
		return unknown
	case slices.Contains(PoolLabels, key):
		return absent // it names a pool of another kind
	}
	return p.omitted(key)
}

// Admits reports whether the pool could make a node that matches t. A label that
// only an agent could add counts as absent, unless hopeful is set.
func (p *Pool) Admits(t corev1.NodeSelectorTerm, hopeful bool) bool {
	if slices.ContainsFunc(t.MatchFields, NamesNodes) || slices.ContainsFunc(t.MatchExpressions, NamesNodes) {
		return false // a new node has a new name
	}
	var all []corev1.NodeSelectorRequirement
	for _, r := range t.MatchExpressions {
		own := p.Requirements(r.Key)
		if own != nil || StandardKey(r) != "" {
			r.Key = CanonicalKey(r.Key)
		}
		all = append(append(all, r), own...)
		if r.Operator == corev1.NodeSelectorOpIn && own != nil && slices.Contains(PoolLabels, r.Key) && !slices.ContainsFunc(r.Values, p.mayBeNamed) {
			return false
		}
		if own != nil {
			continue
		}
		if !p.unreadable && Misspelt(r) != nil {
			return false
		}
		if presence := p.presenceOf(r.Key); presence == absent || presence == undeclared && !hopeful {
			all = append(all, workload.Absent(r.Key))
		}
	}
	return all == nil || generators.Satisfiable(nil, workload.AllOf(all...))
}

// Values returns those that a label may have, if the pool lists them.
func (p *Pool) Values(key string) (values []string, listed bool) {
	for _, r := range p.Requirements(key) {
		if r.Operator == corev1.NodeSelectorOpIn {
			return slices.DeleteFunc(slices.Clone(r.Values), func(v string) bool { return !p.Admits(workload.AllOf(workload.In(key, v)), true) }), true
		}
	}
	return nil, false
}
