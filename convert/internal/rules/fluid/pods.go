package fluid

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// Pods reads the cache workers of a Dataset or its runtime, and confines the
// pods that mount a Dataset to the nodes of its volume.
var Pods = workload.Reader{Kinds: append([]manifest.Kind{Dataset}, Runtimes...), Read: readWorkers, Owner: owner, Amend: confineToVolumes}

// A workerLayout says how a runtime's workers differ from the usual ones.
type workerLayout struct {
	replicas string // if it is not spec.replicas
	// tolerations means that spec.worker.tolerations add to the Dataset's.
	tolerations bool
	// fromClass means that the workers start from the pod template of a class.
	fromClass bool
	// optional means that there are none unless spec.worker.enabled is true.
	optional bool
}

var workerLayouts = map[string]workerLayout{
	"JindoRuntime": {tolerations: true},
	"CacheRuntime": {tolerations: true, fromClass: true, replicas: "spec.worker.replicas"},
	"ThinRuntime":  {optional: true},
}

func readWorkers(x *rule.Index, o *manifest.Object) []*workload.PodSet {
	dataset, runtime := o, o
	if o.Kind == Dataset {
		runtime = RuntimeOf(x, o)
	} else {
		dataset, _ = x.Find(o, Dataset, o.Namespace, o.Name)
	}
	if dataset != nil && IsReference(dataset) || runtime != nil && !hasWorkers(runtime) {
		return nil
	}
	p := workload.New(o, manifest.Path{"spec"}, "the cache workers")
	p.Tolerations.Unknown = true
	if dataset != nil {
		p.NodeAffinity, p.Tolerations = workload.TermsAt("nodeAffinity", dataset, Terms), workload.TolerationsAt(dataset, Tolerations)
	}
	if runtime == nil {
		return []*workload.PodSet{p}
	}
	p.NodeAffinity = append(p.NodeAffinity, workload.SelectorAt("worker.nodeSelector", runtime, WorkerSelector)...)
	layout, replicas := workerLayouts[runtime.Kind.Name], manifest.Path{"spec", "replicas"}
	if layout.replicas != "" {
		replicas = manifest.ParsePath(layout.replicas)
	}
	p.Replicas, _ = runtime.Get(replicas).Int()
	if layout.tolerations {
		own := workload.TolerationsAt(runtime, manifest.Path{"spec", "worker", "tolerations"})
		p.Tolerations.Value = append(p.Tolerations.Value, own.Value...)
		p.Tolerations.Unknown = p.Tolerations.Unknown || own.Unknown || layout.fromClass
	}
	if dataset != nil && dataset.Root.Get("spec", "placement").Text() != "Shared" {
		p.Exclusions = []workload.Exclusion{{Key: corev1.LabelHostname, At: replicas}}
	}
	return []*workload.PodSet{p}
}

func hasWorkers(runtime *manifest.Object) bool {
	disabled, _ := runtime.Root.Get("spec", "worker", "disabled").Bool()
	enabled, _ := runtime.Root.Get("spec", "worker", "enabled").Bool()
	return !disabled && (enabled || !workerLayouts[runtime.Kind.Name].optional)
}

// owner lets a runtime stand for its Dataset.
func owner(x *rule.Index, o *manifest.Object) *manifest.Object {
	if o.Kind != Dataset {
		return nil
	}
	return RuntimeOf(x, o)
}

func confineToVolumes(x *rule.Index, p *workload.PodSet) {
	for i, m := range p.Mounts {
		if runtime := Behind(x, p.Object, m.Name).Runtime; runtime != nil {
			p.Mounts[i].Affinity = workload.SelectorAt("fuse.nodeSelector of "+runtime.String(), runtime, FuseSelector)
			p.Mounts[i].AffinityNote = "Fluid makes fuse.nodeSelector the node affinity of the volume"
		}
	}
}
