// Package workload knows where the built-in kinds keep their pod spec and claims.
package workload

import (
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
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

// RequiredTerms leads from a pod spec to its required node affinity.
var RequiredTerms = manifest.ParsePath("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms")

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

// Replicas returns how many pods run at once. It is not known for a DaemonSet,
// or if it is not written as a number.
func Replicas(o *manifest.Object) (count int64, known bool) {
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

// Controller returns the kind and name of the object that makes o, if there is one.
func Controller(o *manifest.Object) (kind manifest.Kind, name string, owned bool) {
	for _, ref := range o.Root.Get("metadata", "ownerReferences").Items() {
		if controls, _ := ref.Get("controller").Bool(); controls {
			kind.Name = ref.Get("kind").Text()
			if group, _, ok := strings.Cut(ref.Get("apiVersion").Text(), "/"); ok {
				kind.Group = group
			}
			return kind, ref.Get("name").Text(), true
		}
	}
	return kind, "", false
}

// A Claim is a PersistentVolumeClaim that a pod mounts by name.
type Claim struct {
	Name string
	At   manifest.Path // of the name
}

// Claims returns the claims in the pod's volumes.
func Claims(o *manifest.Object) (claims []Claim) {
	volumes := PodSpec(o).Key("volumes")
	for i, v := range o.Get(volumes).Items() {
		if name := v.Get("persistentVolumeClaim", "claimName").Text(); name != "" {
			claims = append(claims, Claim{name, volumes.Index(i).Key("persistentVolumeClaim", "claimName")})
		}
	}
	return claims
}
