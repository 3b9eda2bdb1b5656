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

	// onNodeDisks and prepares do so too.
	onNodeDisks, prepares condition

	// replicas counts the pods of each of shards; of paths joined by " or ", the first that
	// is set does. Left out, it is defaultReplicas, or unknown. It is minReplicas at least.
	replicas, minReplicas, shards string
	defaultReplicas               int64
	// shardZones lists the zones to which the shards go in turn.
	shardZones string
	// statefulSet is the name of the one that runs the pods.
	statefulSet string

	// layers hold the placement, the strongest first.
	layers  []layer
	inherit inheritance
	// zone is the name of one, which counts as a selector. The first of selectors
	// that is written holds whatever the layers say.
	zone      string
	selectors []string
	// needsLabel leads to the key of a label that a node must have.
	needsLabel string
	// These are as in a PodSet.
	agentLabel, defaultTolerations string
	// refused is the sum of fields that the operator does not accept.
	refused *refusal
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

type refusal struct {
	when                condition
	at, message, advice string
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
			if p := row.read(s); len(row.layers) < 2 || !heirs.fold(p) {
				sets = append(sets, row.byZone(s, p)...)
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
		at := s.path(cmp.Or(row.apart.key, row.replicas))
		p.Exclusions = append(p.Exclusions, Exclusion{Key: cmp.Or(s.get(row.apart.key).Text(), corev1.LabelHostname), At: at})
	}
	if r := row.refused; r != nil && s.holds(r.when) {
		p.Fault = &rule.Finding{Severity: rule.Warning, Object: p.Object, At: s.path(r.at), Message: r.message, Advice: r.advice}
	}
	p.AgentLabel, p.DefaultTolerations = row.agentLabel, row.defaultTolerations
	p.OnNodeDisks, p.Prepares = s.is(row.onNodeDisks), s.is(row.prepares)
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
	written := s.first(row.replicas)
	replicas, known := written.Int()
	if !written.IsSet() {
		replicas = row.defaultReplicas
	}
	if least, _ := s.get(row.minReplicas).Int(); least > replicas {
		replicas = least
	}
	p.Replicas, p.Idle = max(replicas, 0), known && replicas == 0 || s.is(row.idle)
	p.AllScheduled, p.PerNode = s.is(row.allScheduled), s.is(row.perNode)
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

// byZone returns a set for each zone that gets a shard of p, or else p itself.
func (row *operator) byZone(s scope, p *PodSet) (sets []*PodSet) {
	list := s.field(row.shardZones)
	zones := list.Value.Texts()
	if len(zones) == 0 || p.PerNode {
		return []*PodSet{p}
	}
	shards, _ := s.get(row.shards).Int()
	shards = min(max(shards, 1), maxPods)
	each := p.Replicas / shards
	for i, zone := range zones[:min(int64(len(zones)), shards)] {
		own := *p
		own.Part, own.Name, own.Replicas, own.Pods = "the shards in", zone, 0, nil
		own.Who = own.String()
		for shard := int64(i); shard < shards; shard += int64(len(zones)) {
			own.Replicas += each
			if end := (shard + 1) * each; end <= int64(len(p.Pods)) {
				own.Pods = append(own.Pods, p.Pods[end-each:end]...)
			}
		}
		a := NewAffinity("shardingStrategy", p.Object, list.At.Index(i), AllOf(In(corev1.LabelTopologyZone, zone)))
		a.Doubt = "the operator may have topology sharding turned off"
		own.NodeAffinity = append(withoutSelected(p.NodeAffinity, corev1.LabelTopologyZone), a)
		own.Overruled = []manifest.Path{s.path("nodeSelector")}
		own.Templates = slices.Clone(p.Templates)
		for k := range own.Templates {
			own.Templates[k].WriteAt = nil // all zones share it
		}
		sets = append(sets, &own)
	}
	return sets
}

// withoutSelected returns a copy of affinities in which no nodeSelector has a key.
func withoutSelected(affinities []NodeAffinity, key string) (rest []NodeAffinity) {
	for _, a := range affinities {
		if labels := textMap(a.Object.Get(a.At)); labels != nil {
			if delete(labels, key); len(labels) == 0 {
				continue
			}
			a.Value = []corev1.NodeSelectorTerm{SelectorTerm(labels)}
		}
		rest = append(rest, a)
	}
	return rest
}
