package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/terraform"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// poolReaders find the pools that objects of a kind declare.
var poolReaders = map[manifest.Kind]func(*manifest.Object) []*Pool{
	nodePool:          readNodePool,
	provisioner:       readProvisioner,
	machineSet:        readMachineSet,
	clusterConfig:     readNodeGroups,
	instanceGroup:     readInstanceGroup,
	containerNodePool: readContainerNodePool,

	terraform.PoolKind: readTerraformPool,
}

// PoolKinds are those that declare pools.
var PoolKinds = slices.SortedFunc(maps.Keys(poolReaders), func(a, b manifest.Kind) int { return cmp.Compare(a.Name, b.Name) })

// Pools returns those that an object of PoolKinds declares.
func (s *Snapshot) Pools(o *manifest.Object) []*Pool {
	return s.pools.Get(o, func() []*Pool {
		pools := poolReaders[o.Kind](o)
		for _, p := range pools {
			if p.Faults != nil { // its pods are not to blame
				p.Labels, p.Taints, p.capacity, p.growth, p.unreadable = nil, nil, nil, nil, true
			}
		}
		return pools
	})
}

func newPool(o *manifest.Object) *Pool {
	return &Pool{Object: o, Name: o.Name, Title: o.Kind.Name + " " + o.Name, omitted: omittedByGroup}
}

// fault records what is malformed. It is an error only for Karpenter, whose
// schema is known to refuse it.
func (p *Pool) fault(at manifest.Path, cause, advice string) {
	severity := rule.Warning
	if p.Object.Kind.Group == nodePool.Group {
		severity = rule.Error
	}
	p.Faults = append(p.Faults, rule.Finding{Severity: severity, Object: p.Object, At: at, Message: "the pool is malformed: " + cause, Advice: advice})
}

// field returns the value at a path if it passes isRight, and otherwise nil. A
// placeholder makes the pool unreadable, and anything else is a fault.
func (p *Pool) field(at manifest.Path, isRight func(*manifest.Node) bool, wanted string) *manifest.Node {
	switch n := p.Object.Get(at); {
	case !n.IsSet():
	case isRight(n):
		return n
	case workload.IsPlaceholder(n.Text()):
		p.unreadable = true
	case n.IsScalar() && wanted == "a string":
		p.fault(at, fmt.Sprintf("%s is %s, not a string", n.Text(), n.Type()), "put it in quotes")
	default:
		p.fault(at, fmt.Sprintf("%s is %s, not %s", at, n.Type(), wanted), "write it as "+wanted)
	}
	return nil
}

func (p *Pool) mapAt(at manifest.Path) *manifest.Node {
	return p.field(at, (*manifest.Node).IsMap, "a map")
}

func (p *Pool) textAt(at manifest.Path) string {
	return p.field(at, (*manifest.Node).IsString, "a string").Text()
}

// itemsAt returns the path of each item of a list.
func (p *Pool) itemsAt(at manifest.Path) (items []manifest.Path) {
	for i := range p.field(at, (*manifest.Node).IsList, "a list").Items() {
		items = append(items, at.Index(i))
	}
	return items
}

func (p *Pool) readLabels(at manifest.Path) {
	for _, e := range p.mapAt(at).Entries() {
		value := p.textAt(at.Key(e.Key))
		p.validate(at.Key(e.Key), workload.In(e.Key, value))
		p.label(e.Key, value)
	}
}

func (p *Pool) label(key, value string) {
	if inDomain(key, "kubernetes.io") && !inDomain(key, roleDomain) {
		p.require(workload.In(key, value)) // nodes of any pool may have it
	} else {
		p.mark(key, value)
	}
}

func (p *Pool) validate(at manifest.Path, r corev1.NodeSelectorRequirement) {
	if err := generators.ValidateTerm(workload.AllOf(r)); err != nil && !workload.HasPlaceholder(r) {
		p.fault(at, errors.Unwrap(err).Error(), "correct it")
	}
}

// taintsAt reads a list of taints as a Node has them.
func (p *Pool) taintsAt(list manifest.Path) (taints []corev1.Taint) {
	for _, at := range p.itemsAt(list) {
		if p.mapAt(at) != nil {
			taints = append(taints, p.taint(at, p.textAt(at.Key("key")), p.textAt(at.Key("value")), p.textAt(at.Key("effect"))))
		}
	}
	return taints
}

var taintEffects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

// taint returns the one that is written at a path.
func (p *Pool) taint(at manifest.Path, key, value, effect string) corev1.Taint {
	t := corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
	switch {
	case slices.ContainsFunc([]string{key, value, effect}, workload.IsPlaceholder):
	case !slices.Contains(taintEffects, t.Effect):
		p.fault(at, fmt.Sprintf("a taint's effect is %q, not NoSchedule, PreferNoSchedule or NoExecute", effect), "correct the taint")
	default:
		p.validate(at, workload.In(key, value))
	}
	return t
}

// limit records the most of a resource that a node of the pool has.
func (p *Pool) limit(name corev1.ResourceName, amount string) {
	if q, err := resource.ParseQuantity(amount); err == nil && q.Sign() > 0 {
		p.capacity = overlaid(p.capacity, corev1.ResourceList{name: q})
	}
}
