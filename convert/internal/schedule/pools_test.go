package schedule

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// Requirements name the first three values. The others stand for all the rest:
// a number is also spelt with a zero, which no list names.
var (
	poolKeys   = []string{"team", "size", corev1.LabelTopologyZone}
	poolValues = map[string][]string{
		"team":                   {"a", "b", "c", "other"},
		"size":                   {"2", "4", "6", "other", "01", "02", "03", "04", "05", "06", "07"},
		corev1.LabelTopologyZone: {"x", "y", "z", "other"},
	}
)

func randomRequirement(r *rand.Rand, operators ...corev1.NodeSelectorOperator) corev1.NodeSelectorRequirement {
	req := corev1.NodeSelectorRequirement{Key: poolKeys[r.IntN(len(poolKeys))], Operator: operators[r.IntN(len(operators))]}
	switch req.Operator {
	case "In", "NotIn":
		for _, i := range r.Perm(3)[:1+r.IntN(2)] {
			req.Values = append(req.Values, poolValues[req.Key][i])
		}
	case "Gt", "Lt", "Gte", "Lte":
		req.Key, req.Values = "size", []string{poolValues["size"][r.IntN(3)]}
	}
	return req
}

func randomTerms(r *rand.Rand) *corev1.NodeSelector {
	terms := make([]corev1.NodeSelectorTerm, 1+r.IntN(2))
	for i := range terms {
		for range 1 + r.IntN(2) {
			terms[i].MatchExpressions = append(terms[i].MatchExpressions, randomRequirement(r, "In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"))
		}
	}
	return &corev1.NodeSelector{NodeSelectorTerms: terms}
}

// nodesOf returns the labels of each sort of node that a NodePool could make. It
// gives a node no label of its own that it does not name, and any zone or none.
func nodesOf(requirements []corev1.NodeSelectorRequirement) []map[string]string {
	nodes := []map[string]string{{}}
	for _, key := range poolKeys {
		named := slices.ContainsFunc(requirements, func(r corev1.NodeSelectorRequirement) bool { return r.Key == key })
		if !named && key != corev1.LabelTopologyZone {
			continue
		}
		for _, without := range slices.Clone(nodes) {
			for _, value := range poolValues[key] {
				with := maps.Clone(without)
				with[key] = value
				nodes = append(nodes, with)
			}
		}
	}
	return slices.DeleteFunc(nodes, func(labels map[string]string) bool {
		return slices.ContainsFunc(requirements, func(r corev1.NodeSelectorRequirement) bool {
			if r.Operator == "Gte" || r.Operator == "Lte" {
				have, err := strconv.Atoi(labels[r.Key])
				bound, _ := strconv.Atoi(r.Values[0])
				return err != nil || r.Operator == "Gte" && have < bound || r.Operator == "Lte" && have > bound
			}
			return !matches(&corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{workload.AllOf(r)}}, labels)
		})
	})
}

func matches(selector *corev1.NodeSelector, labels map[string]string) bool {
	node := &corev1.Node{}
	node.Labels = labels
	match, _ := nodeaffinity.NewLazyErrorNodeSelector(selector).Match(node)
	return match
}

func TestPoolFitsExactlyWhenOneOfItsNodesDoes(t *testing.T) {
	type object = map[string]any
	const runs = 1500
	fitting := 0
	for seed := range uint64(runs) {
		r := rand.New(rand.NewPCG(seed, 0))
		var requirements []corev1.NodeSelectorRequirement
		for range 1 + r.IntN(3) {
			requirements = append(requirements, randomRequirement(r, "In", "In", "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"))
		}
		possible := nodesOf(requirements)
		if len(possible) == 0 {
			continue // Karpenter does not use such a pool
		}
		taints := []corev1.Taint{{Key: "batch", Effect: corev1.TaintEffectNoSchedule}}[:r.IntN(2)]
		tolerations := []corev1.Toleration{{Key: "batch", Operator: corev1.TolerationOpExists}}[:min(r.IntN(4), 1)]
		own, volume := randomTerms(r), randomTerms(r)
		f := &manifest.File{Name: "in.json", Data: manifest.NewNode([]object{
			{"apiVersion": "v1", "kind": "Pod", "metadata": object{"name": "p"}, "spec": corev1.PodSpec{
				Affinity:    &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: own}},
				Tolerations: tolerations,
				Volumes:     []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}},
			}},
			{"apiVersion": "v1", "kind": "PersistentVolume", "metadata": object{"name": "pv"}, "spec": object{"claimRef": object{"name": "data"}, "nodeAffinity": object{"required": volume}}},
			{"apiVersion": "v1", "kind": "Node", "metadata": object{"name": "cordoned"}, "spec": object{"unschedulable": true}},
			{"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": object{"name": "pool"}, "spec": object{"template": object{"spec": object{"requirements": requirements, "taints": taints}}}},
		}).JSON()}
		manifest.Read(f)
		fit := New(rule.NewIndex([]*manifest.File{f}), workload.Readers{workload.BuiltIn}).FitsOf(f.Objects()[0])[0][0]

		_, repelled := scheduling.FindMatchingUntoleratedTaint(klog.Logger{}, taints, tolerations, nil, false)
		want := !repelled && slices.ContainsFunc(possible, func(labels map[string]string) bool { return matches(own, labels) && matches(volume, labels) })
		if fit.Unschedulable == want {
			t.Fatalf("seed %d: some node fits is %t, but so is Unschedulable:\n%s", seed, want, f.Data)
		}
		if want {
			fitting++
		} else if d := fit.Diagnose(); d.Advice == "" {
			t.Errorf("seed %d: no advice with %q", seed, d.Message)
		}
	}
	if fitting < runs/5 || fitting > runs*4/5 {
		t.Errorf("%d of %d pods fit, which tells too little", fitting, runs)
	}
}
