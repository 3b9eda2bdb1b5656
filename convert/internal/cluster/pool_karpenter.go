package cluster

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

var (
	nodePool    = manifest.Kind{Group: "karpenter.sh", Name: "NodePool"}
	provisioner = manifest.Kind{Group: "karpenter.sh", Name: "Provisioner"}
)

const (
	karpenterPool        = LabelKarpenterNodePool
	karpenterProvisioner = "karpenter.sh/provisioner-name"
	karpenterCapacity    = "karpenter.sh/capacity-type"
)

// A provider is Karpenter on one cloud.
type provider struct {
	// group and kind are those of its node class. Labels in the domain of group are its own.
	group, kind string
	// cloud is the domain of the other labels that it knows.
	cloud string
	// cpu and memory are the labels with a node's cores and MiB.
	cpu, memory string
}

var providers = []provider{
	{"karpenter.k8s.aws", "EC2NodeClass", "topology.k8s.aws", "instance-cpu", "instance-memory"},
	{"eks.amazonaws.com", "NodeClass", "topology.k8s.aws", "instance-cpu", "instance-memory"},
	{"karpenter.azure.com", "AKSNodeClass", "kubernetes.azure.com", "sku-cpu", "sku-memory"},
}

func readNodePool(o *manifest.Object) []*Pool {
	p, template := newPool(o), manifest.Path{"spec", "template"}
	spec, labels := template.Key("spec"), template.Key("metadata", "labels")
	for _, at := range []manifest.Path{template.Parent(), template, spec} {
		p.mapAt(at)
		// A Provisioner had these fields higher up.
		for _, home := range []manifest.Path{labels, spec.Key("requirements"), spec.Key("taints"), spec.Key("startupTaints")} {
			if field := at.Key(home[len(home)-1]); !slices.Equal(field, home) && !o.Get(field).IsEmpty() {
				p.fault(field, "the API server refuses or drops "+field.String(), "move it to "+home.String())
			}
		}
	}
	p.readKarpenter(labels, spec)
	p.checkKarpenterRules(labels, spec.Key("requirements"))
	p.mark(karpenterPool, o.Name)

	class := o.Get(spec).Get("nodeClassRef")
	group, kind := class.Get("group").Text(), class.Get("kind").Text()
	if group != "" {
		p.oneOf(group+"/"+strings.ToLower(kind), class.Get("name").Text())
	}
	if class.IsSet() { // without one, it only describes a pool of another kind
		p.growth = readGrowth(o)
	}
	for _, cloud := range providers {
		if class.IsSet() && cloud.kind == kind && cmp.Or(group, cloud.group) == cloud.group {
			p.omitted, p.growth.provider = cloud.omitted, cloud
			p.limit(corev1.ResourceCPU, p.largest(cloud.group+"/"+cloud.cpu))
			p.limit(corev1.ResourceMemory, p.largest(cloud.group+"/"+cloud.memory)+"Mi")
		}
	}
	return []*Pool{p}
}

// isRestricted reports whether Karpenter accepts a label neither in a pool nor in a pod's requirements.
func isRestricted(key string) bool {
	return key == corev1.LabelHostname || inDomain(key, "karpenter.sh") && key != karpenterCapacity && key != karpenterPool
}

// checkKarpenterRules finds what the validation rules of the NodePool CRD refuse.
func (p *Pool) checkKarpenterRules(labels, requirements manifest.Path) {
	checkKey := func(at manifest.Path, key string) {
		if isRestricted(key) || key == karpenterPool {
			p.fault(at, "Karpenter does not let a pool set "+key, "remove it")
		}
	}
	for _, e := range p.Object.Get(labels).Entries() {
		checkKey(labels.Key(e.Key), e.Key)
	}
	for i, r := range p.Object.Get(requirements).Items() {
		checkKey(requirements.Index(i).Key("key"), r.Get("key").Text())
		least, _ := r.Get("minValues").Int()
		if values := r.Get("values"); r.Get("operator").Text() == "In" && values.IsList() && least > int64(len(values.Items())) {
			p.fault(requirements.Index(i).Key("minValues"), "minValues is above the number of values", "lower it, or list more values")
		}
	}
}

func readProvisioner(o *manifest.Object) []*Pool {
	p := newPool(o)
	p.readKarpenter(manifest.Path{"spec", "labels"}, manifest.Path{"spec"})
	p.mark(karpenterProvisioner, o.Name)
	for _, r := range []corev1.NodeSelectorRequirement{
		workload.In(corev1.LabelOSStable, "linux"), workload.In(corev1.LabelArchStable, "amd64"), workload.In(karpenterCapacity, "on-demand"),
	} {
		if p.Requirements(r.Key) == nil {
			p.require(r)
		}
	}
	return []*Pool{p}
}

func (p *Pool) readKarpenter(labels, spec manifest.Path) {
	p.omitted = omittedByKarpenter
	p.readLabels(labels)
	p.Taints, p.StartupTaints = p.taintsAt(spec.Key("taints")), p.taintsAt(spec.Key("startupTaints"))
	for _, at := range p.itemsAt(spec.Key("requirements")) {
		if p.mapAt(at) != nil {
			p.readRequirement(at)
		}
	}
}

func (p *Pool) readRequirement(at manifest.Path) {
	r := corev1.NodeSelectorRequirement{Key: p.textAt(at.Key("key")), Operator: corev1.NodeSelectorOperator(p.textAt(at.Key("operator")))}
	if whole := p.Object.Get(at.Key("values")).Text(); workload.IsPlaceholder(whole) {
		r.Values = []string{whole}
	} else {
		for _, value := range p.itemsAt(at.Key("values")) {
			r.Values = append(r.Values, p.textAt(value))
		}
	}
	r = asKubernetes(r)
	p.validate(at, r)
	if r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 && omittedByKarpenter(r.Key) == absent {
		p.mark(r.Key, r.Values[0])
	} else {
		p.require(r)
	}
	if own := p.Requirements(r.Key); p.Faults == nil && own != nil && !generators.Satisfiable(nil, workload.AllOf(own...)) {
		p.fault(at, "no node can have "+Describe(own...), "a node must meet every label and requirement of its pool; change or remove one")
	}
}

// asKubernetes rewrites the requirements that only Karpenter accepts.
func asKubernetes(r corev1.NodeSelectorRequirement) corev1.NodeSelectorRequirement {
	step := map[corev1.NodeSelectorOperator]int{"Gte": -1, "Lte": 1}[r.Operator]
	switch {
	case r.Operator == corev1.NodeSelectorOpExists, r.Operator == corev1.NodeSelectorOpDoesNotExist:
		r.Values = nil
	case r.Operator == corev1.NodeSelectorOpNotIn && r.Values == nil:
		return workload.Exists(r.Key)
	case step != 0:
		r.Operator = r.Operator[:len("Gt")]
		if bound, err := strconv.Atoi(strings.Join(r.Values, ",")); err == nil {
			if bound+step < 0 {
				return workload.Exists(r.Key)
			}
			r.Values = []string{strconv.Itoa(bound + step)}
		}
	}
	return r
}

// largest returns the highest number that the pool allows for a label, or "" if it sets no bound.
func (p *Pool) largest(key string) string {
	var bounds []int
	for _, r := range p.Requirements(key) {
		bound := 0
		for _, value := range r.Values {
			n, _ := strconv.Atoi(value)
			bound = max(bound, n)
		}
		switch r.Operator {
		case corev1.NodeSelectorOpIn:
			bounds = append(bounds, bound)
		case corev1.NodeSelectorOpLt:
			bounds = append(bounds, bound-1)
		}
	}
	if bounds == nil {
		return ""
	}
	return strconv.Itoa(slices.Min(bounds))
}

// omittedByKarpenter leaves the well-known labels to the choice of an instance
// type. For a pod that asks for any other, Karpenter launches no node. Without
// a provider, the labels of every cloud may be well known.
func omittedByKarpenter(key string) presence {
	switch {
	case inDomain(key, agentDomains...), inDomain(key, "k8s.io"):
		return undeclared
	case inDomain(key, roleDomain, "node-restriction.kubernetes.io"):
		return absent
	case inDomain(key, cloudDomains...), inDomain(key, "karpenter.sh"), generators.StandardLabel(key) != "":
		return unknown
	}
	return absent
}

func (cloud provider) omitted(key string) presence {
	switch {
	case IsWellKnown(key), inDomain(key, "karpenter.sh", cloud.group, cloud.cloud):
		return unknown
	case slices.ContainsFunc(providers, func(other provider) bool { return inDomain(key, other.group) }):
		return absent
	}
	return max(omittedByKarpenter(key), undeclared)
}
