package workload

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// An operator says where a custom resource keeps one sort of pods. A kind with
// several sorts has a row for each. See scope for its paths, conditions and names.
type operator struct {
	kind manifest.Kind
	// root is where the kind keeps the spec of the one that the row was written for.
	root string
	// parent is a kind from which the pods inherit, and parentName leads to the object's name.
	parent     manifest.Kind
	parentName string

	// part is what the operator calls one set of pods, and each is where those
	// are. A kind with a single set leaves both empty: its part is spec.
	part, each string
	// name is the key of a part's name, if that is not "name".
	name string
	// The pods exist if the part is written, or is implied, and when holds.
	implied bool
	when    condition
	// These hold if PodSet's fields of the same names are true.
	idle, allScheduled, perNode condition

	// replicas counts the pods of each of shards. Left out, it is defaultReplicas, or unknown.
	replicas, shards string
	defaultReplicas  int64
	// statefulSet is the name of the one that runs the pods.
	statefulSet string

	// layers hold the placement, the strongest first.
	layers  []layer
	inherit inheritance
	// needsLabel leads to the key of a label that a node must have.
	needsLabel string
	// doubt says why the placement may not be the one that counts, if doubted holds.
	doubt   string
	doubted condition
	// apart is the operator's own rule that keeps the pods off each other's nodes.
	apart *exclusion
	// ownTolerationsOnly means that the operator is known to add none.
	ownTolerationsOnly bool

	// resources are those of the main container, and volumes are as in a pod spec.
	resources, volumes string
	claims             []claimField
	// amend adds what the fields above cannot say.
	amend func(*PodSet)
}

type exclusion struct {
	when condition
	// key leads to a topology key, which is the host name if it is left out.
	key string
}

// Operators reads the pods of the custom resources in the table.
var Operators = Reader{Kinds: operatorKinds(), Read: readOperator}

func operatorKinds() (kinds []manifest.Kind) {
	for _, row := range operators {
		if !slices.Contains(kinds, row.kind) {
			kinds = append(kinds, row.kind)
		}
	}
	return kinds
}

func readOperator(x *rule.Index, o *manifest.Object) (sets []*PodSet) {
	var heirs folder
	for i := range operators {
		row := &operators[i]
		if row.kind != o.Kind {
			continue
		}
		for _, s := range row.parts(x, o) {
			p := row.read(s)
			if len(row.layers) < 2 || !heirs.fold(p) {
				sets = append(sets, p)
			}
		}
	}
	return sets
}

// parts returns a scope for each set of pods that the row finds in o.
func (row *operator) parts(x *rule.Index, o *manifest.Object) (parts []scope) {
	s := scope{object: o, root: manifest.ParsePath(cmp.Or(row.root, "spec"))}
	if row.parentName != "" {
		s.parent, _ = x.Find(o, row.parent, o.Namespace, s.get(row.parentName).Text())
	}
	for _, s.at = range s.each(cmp.Or(row.each, "spec")) {
		if (row.implied || o.Get(s.at).IsMap()) && s.holds(row.when) {
			parts = append(parts, s)
		}
	}
	return parts
}

func (row *operator) read(s scope) *PodSet {
	p := New(s.object, s.at, "its pods")
	if row.part != "" {
		p.Part = row.part
		if _, isItem := manifest.StepIndex(s.at[len(s.at)-1]); isItem {
			p.Name = s.get(cmp.Or(row.name, "name")).Text()
		}
		p.Who = p.String()
	}
	row.count(s, p)
	row.readLayers(s, p)
	if key := s.field(row.needsLabel); key.Value.Text() != "" {
		p.NodeAffinity = append(p.NodeAffinity, NewAffinity(key.At[len(key.At)-2], key.Object, key.At, AllOf(Exists(key.Value.Text()))))
	}
	if row.apart != nil && s.holds(row.apart.when) {
		key := s.field(row.apart.key)
		p.Exclusions = append(p.Exclusions, Exclusion{Key: cmp.Or(key.Value.Text(), corev1.LabelHostname), At: key.At})
	}
	if resources := s.field(row.resources); resources.Value.IsMap() {
		p.Resources.Object, p.Resources.At = p.Object, resources.At
		p.Resources.Value.Containers = []corev1.Container{{Resources: requirementsOf(resources.Value)}}
	}
	if row.volumes != "" {
		p.readVolumes(s.path(row.volumes))
	}
	for _, field := range row.claims {
		p.Templates = append(p.Templates, field.read(s)...)
	}
	if row.amend != nil {
		row.amend(p)
	}
	if !row.ownTolerationsOnly {
		p.Tolerations.Doubt = "the operator may add tolerations"
	}
	if row.doubt != "" && s.holds(row.doubted) {
		for i := range p.NodeAffinity {
			p.NodeAffinity[i].Doubt = row.doubt
		}
		p.Resources.Doubt = row.doubt
	}
	return p
}

// count says how many pods there are, and what they are called.
func (row *operator) count(s scope, p *PodSet) {
	written := s.get(row.replicas)
	replicas, known := written.Int()
	if !written.IsSet() {
		replicas = row.defaultReplicas
	}
	is := func(c condition) bool { return c != "" && s.holds(c) }
	p.Replicas, p.Idle = max(replicas, 0), known && replicas == 0 || is(row.idle)
	p.AllScheduled, p.PerNode = is(row.allScheduled), is(row.perNode)
	if p.PerNode {
		p.Replicas, p.AddedTolerations = 0, daemonTolerations
		return
	}
	if row.statefulSet == "" {
		return
	}
	first := s.fill(row.statefulSet)
	p.number(first, 0)
	shards, _ := s.get(row.shards).Int()
	for shard := int64(1); shard < min(shards, maxPods) && len(p.Pods) < maxPods; shard++ {
		p.number(fmt.Sprintf("%s-shard-%d", first, shard), 0)
	}
	p.StatefulSet, p.Replicas = first, p.Replicas*max(shards, 1)
}
