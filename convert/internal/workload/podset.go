// Package workload says which pods an object makes, and where each of their
// fields is written.
package workload

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A PodSet is the pods of one template, whatever kind holds it.
type PodSet struct {
	Object *manifest.Object
	// At leads to the pod spec, or to what the kind has in its place.
	At manifest.Path
	// Part is what the object calls such a set, as in "rack", and Name is this
	// one's name. Both are empty if the object has just one set.
	Part, Name string
	// Who names the pods in a message about Object, as in "its pods".
	Who string
	// Namespace is where the pods run. It is empty if the files do not say.
	Namespace string
	Labels    labels.Set

	// Replicas is how many run at once, or 0 if that is not known.
	Replicas int64
	// Idle means that none is wanted at present, and AllScheduled that an export
	// shows none left to schedule.
	Idle, AllScheduled bool
	// Exported means that the object is a Pod as a cluster has it, after admission.
	Exported bool
	// Ends means that the pods run to completion.
	Ends bool
	// PerNode means that there is one on each node that admits it.
	PerNode bool
	// SurgesFirst means that a rollout removes no old pod until a new one is ready.
	SurgesFirst bool
	// StatefulSet is the one that runs the pods, and Pods are the names of the
	// first of them. Either is empty if the manifest does not tell.
	StatefulSet string
	Pods        []string
	// NeverMade means that the operator does not get as far as making StatefulSet.
	NeverMade bool
	// OnNodeDisks means that each pod keeps its data on its node, and so stays tied to it.
	OnNodeDisks bool
	// HostData are the hostPaths that the pods write to, other than the system's own.
	HostData []Field[string]
	// Prepares means that the pods only make ready the nodes of the set before this one.
	Prepares bool

	// A node must meet each of NodeAffinity. A nodeSelector is one too.
	NodeAffinity []NodeAffinity
	NodeName     Field[string]
	// AgentLabel is one that the operator also selects, which its agent sets to "true" where it runs.
	AgentLabel string
	// Tolerations has no path if the kind has no place for them.
	Tolerations Field[[]corev1.Toleration]
	// AddedTolerations are those that the pods get without asking.
	AddedTolerations []corev1.Toleration
	// DefaultTolerations names what gives the pods theirs for as long as they have no list.
	DefaultTolerations                         string
	RuntimeClass, SchedulerName, PriorityClass Field[string]
	Resources                                  Field[Resources]

	// These have the required terms only.
	PodAffinity, PodAntiAffinity []Field[corev1.PodAffinityTerm]
	Spread                       []Field[corev1.TopologySpreadConstraint]
	// Exclusions are what the anti-affinity, or the operator, does to the set's own pods.
	Exclusions []Exclusion

	// Mounts are the claims that all the pods share, and Templates give each its own.
	Mounts    []Mount
	Templates []Claim
	// Drivers are the CSI drivers and in-tree provisioners of the volumes that need no claim.
	Drivers []Field[string]
	// Adopts is set if the claims that some of the pods already have are known by
	// their names alone, as those of workspaces are.
	Adopts *Adoption

	// Own, Overrides and Folded tell of the layers in an operator's resource. Folded
	// are the other parts that this set stands for, as they inherit all they have.
	Own       OwnLayer
	Overrides []Override
	Folded    []*PodSet

	// Fault is a finding, if the reader has seen why no pod can be made.
	Fault *rule.Finding
	// Overruled are fields of Object that the reader has weighed, though they may play no part.
	Overruled []manifest.Path
	// Notes name the settings that seem to place the pods, but play no part.
	Notes []rule.Finding
}

// A Field is a value and the place where it is written or would be, so that a
// rule can point at it or edit it.
type Field[T any] struct {
	Value  T
	Object *manifest.Object
	At     manifest.Path
	// Unknown means that some of the value is a placeholder, or is set elsewhere.
	Unknown bool
	// Doubt says why the value may not be the one that counts, as in "the operator
	// may add tolerations". What rests on such a value is a warning at most.
	Doubt string
}

// An OwnLayer says where the strongest layer of a set has its fields.
type OwnLayer struct {
	Selector, Tolerations manifest.Path
	// Hides means that a list there takes the place of the inherited one.
	Hides bool
}

// An Override is a label in a weaker selector, and the one in a stronger that takes its place when the two merge.
type Override struct{ Weak, Strong manifest.Path }

// An Exclusion allows one pod of a set for each value of a node label.
type Exclusion struct {
	Key string
	At  manifest.Path
	// PerRevision means that old and new pods of a rollout may meet.
	PerRevision bool
}

// New returns the pods that o makes from what is at a path, with no constraints yet.
func New(o *manifest.Object, at manifest.Path, who string) *PodSet {
	p := &PodSet{Object: o, At: at, Who: who, Namespace: o.Namespace}
	p.Tolerations.Object = o
	return p
}

// String names the set for a message about its object.
func (p *PodSet) String() string {
	if p.Part == "" {
		return "this " + p.Object.Kind.Name
	}
	if p.Name == "" {
		return p.Part
	}
	return p.Part + " " + strconv.Quote(p.Name)
}

// NamespaceOf returns the namespace in which o finds its claims.
func NamespaceOf(o *manifest.Object) string { return cmp.Or(o.Namespace, metav1.NamespaceDefault) }

// maxPods bounds PodSet.Pods, whatever the number of replicas.
const maxPods = 1000

// number names the pods of a StatefulSet.
func (p *PodSet) number(statefulSet string, first int64) {
	p.StatefulSet = statefulSet
	for i := range min(p.Replicas, maxPods) {
		p.Pods = append(p.Pods, statefulSet+"-"+strconv.FormatInt(first+i, 10))
	}
}

// AtOnce returns how many of the pods must fit at the same time. A rollout's
// extra pod counts, unless the limit in question holds for each revision apart.
func (p *PodSet) AtOnce(perRevision bool) int64 {
	if p.SurgesFirst && !perRevision {
		return p.Replicas + 1
	}
	return p.Replicas
}
