package workload

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// The built-in kinds that make pods.
var (
	Pod                   = manifest.Kind{Name: "Pod"}
	ReplicationController = manifest.Kind{Name: "ReplicationController"}
	Deployment            = manifest.Kind{Group: "apps", Name: "Deployment"}
	StatefulSet           = manifest.Kind{Group: "apps", Name: "StatefulSet"}
	DaemonSet             = manifest.Kind{Group: "apps", Name: "DaemonSet"}
	ReplicaSet            = manifest.Kind{Group: "apps", Name: "ReplicaSet"}
	Job                   = manifest.Kind{Group: "batch", Name: "Job"}
	CronJob               = manifest.Kind{Group: "batch", Name: "CronJob"}

	Kinds = []manifest.Kind{Pod, ReplicationController, Deployment, StatefulSet, DaemonSet, ReplicaSet, Job, CronJob}
)

// daemonTolerations are what the DaemonSet controller adds.
var daemonTolerations = []corev1.Toleration{Tolerate(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule)}

// BuiltIn reads the pods of Kinds.
var BuiltIn = Reader{Kinds: Kinds, Read: readBuiltIn}

// Template returns the path of the pod template, which holds metadata and spec.
// For a Pod it is the object itself.
func Template(o *manifest.Object) manifest.Path {
	switch o.Kind {
	case Pod:
		return nil
	case CronJob:
		return manifest.Path{"spec", "jobTemplate", "spec", "template"}
	}
	return manifest.Path{"spec", "template"}
}

// PodSpec returns the path of the pod spec.
func PodSpec(o *manifest.Object) manifest.Path { return Template(o).Key("spec") }

func readBuiltIn(_ *rule.Index, o *manifest.Object) []*PodSet {
	p := New(o, PodSpec(o), "its pods")
	if !o.Get(p.At).IsMap() {
		return nil
	}
	spec := o.Root.Get("spec")
	replicas, known := replicasOf(o)
	suspended, _ := spec.Get("suspend").Bool()
	p.Replicas, p.Idle = max(replicas, 0), suspended || known && replicas == 0
	p.Labels = Labels(o.Get(Template(o)))
	p.readPodSpec(p.At)

	status := o.Root.Get("status")
	switch o.Kind {
	case Pod:
		p.Who = "it"
		phase := corev1.PodPhase(status.Get("phase").Text())
		p.Exported = phase != ""
		p.AllScheduled = p.Exported && (p.NodeName.Value != "" || phase != corev1.PodPending)
	case Job, CronJob:
		p.Ends, p.AllScheduled = true, status.Get("completionTime").IsSet() || slices.ContainsFunc(status.Get("conditions").Items(), hasFailed)
	case ReplicaSet:
		_, _, owned := Controller(o)
		p.AllScheduled = p.Idle && owned // a past revision
	case Deployment:
		p.SurgesFirst = surgesFirst(spec.Get("strategy"), replicas)
	case DaemonSet:
		p.PerNode, p.AddedTolerations = true, daemonTolerations
	case StatefulSet:
		first, _ := spec.Get("ordinals", "start").Int()
		p.number(o.Name, first)
		p.readClaimTemplates(manifest.Path{"spec", "volumeClaimTemplates"})
	}
	return []*PodSet{p}
}

func hasFailed(condition *manifest.Node) bool {
	return condition.Get("type").Text() == "Failed" && condition.Get("status").Text() == string(corev1.ConditionTrue)
}

// replicasOf returns how many pods run at once. It is not known for a
// DaemonSet, or if it is not written as a number.
func replicasOf(o *manifest.Object) (count int64, known bool) {
	var n *manifest.Node
	switch o.Kind {
	case DaemonSet:
		return 0, false
	case Pod:
	case Job:
		n = o.Root.Get("spec", "parallelism")
	case CronJob:
		n = o.Root.Get("spec", "jobTemplate", "spec", "parallelism")
	default:
		n = o.Root.Get("spec", "replicas")
	}
	if !n.IsSet() {
		return 1, true
	}
	return n.Int()
}

func surgesFirst(strategy *manifest.Node, replicas int64) bool {
	if replicas <= 0 || cmp.Or(strategy.Get("type").Text(), "RollingUpdate") != "RollingUpdate" {
		return false
	}
	resolve := func(field string, roundUp bool) (int, error) {
		value := intstr.Parse(cmp.Or(strategy.Get("rollingUpdate", field).Text(), "25%"))
		return intstr.GetScaledValueFromIntOrPercent(&value, int(replicas), roundUp)
	}
	unavailable, err := resolve("maxUnavailable", false)
	surge, _ := resolve("maxSurge", true)
	return err == nil && unavailable == 0 && surge > 0
}
