package move_test

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/ruletest"
)

// The new labels of these flags are on no node and in no pod.
var (
	labelKeys   = []string{"pool", "example.com/tier"}
	labelValues = []string{"", "a", "3", "7"}
	flagSets    = []string{
		"pool=a:pool=b", "pool=:pool=yes", "pool=3:pool=9", "pool=7:pool=b", "pool=a:k8s.io/pool=b", "pool=3:team=", "pool:k8s.io/pool",
		"pool=a:team=b pool=3:team=c", "pool=a:team=b pool:team", "pool=3:team=9 pool:team", "pool=a:team=b pool=3:row=c", "pool=a:pool=b pool=7:team=b",
		"pool=3:team=b example.com/tier=7:level=b", "pool:team example.com/tier=a:example.com/tier=b",
	}
)

type dice struct{ *rand.Rand }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func (d dice) term() (t corev1.NodeSelectorTerm) {
	for range 1 + d.IntN(3) {
		r := corev1.NodeSelectorRequirement{Key: pick(d, labelKeys...), Operator: pick[corev1.NodeSelectorOperator](d, "In", "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")}
		switch r.Operator {
		case "In", "NotIn":
			for range 1 + d.IntN(3) {
				r.Values = append(r.Values, pick(d, labelValues...))
			}
		case "Gt", "Lt":
			r.Values = []string{pick(d, "1", "5", "8")}
		}
		t.MatchExpressions = append(t.MatchExpressions, r)
	}
	if d.IntN(8) == 0 {
		t.MatchFields = []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: pick[corev1.NodeSelectorOperator](d, "In", "NotIn"), Values: []string{"a-a"}}}
	}
	return t
}

func (d dice) pod() *corev1.Pod {
	p := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: metav1.ObjectMeta{Name: "p", Labels: map[string]string{"pool": "a"}}}
	if d.IntN(3) == 0 {
		p.Spec.NodeSelector = map[string]string{pick(d, labelKeys...): pick(d, labelValues...)}
	}
	affinity := &corev1.NodeAffinity{}
	p.Spec.Affinity = &corev1.Affinity{NodeAffinity: affinity}
	for range d.IntN(3) {
		affinity.PreferredDuringSchedulingIgnoredDuringExecution = append(affinity.PreferredDuringSchedulingIgnoredDuringExecution,
			corev1.PreferredSchedulingTerm{Weight: 1 + d.Int32N(100), Preference: d.term()})
	}
	if d.IntN(5) > 0 {
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{}
		for terms, n := &affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms, 1+d.IntN(3); len(*terms) < n; {
			*terms = append(*terms, d.term())
		}
	}
	return p
}

// everyNode returns one for each way to have the labels or lack them.
func everyNode() (nodes []*corev1.Node) {
	const absent = "none"
	for _, first := range append(labelValues, absent) {
		for _, second := range append(labelValues, absent) {
			labels := map[string]string{labelKeys[0]: first, labelKeys[1]: second}
			maps.DeleteFunc(labels, func(_, value string) bool { return value == absent })
			nodes = append(nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: first + "-" + second, Labels: labels}})
		}
	}
	return nodes
}

// relabelled does to a node what flags say. Those with values come first.
func relabelled(node *corev1.Node, flags []string) *corev1.Node {
	node = node.DeepCopy()
	for _, flag := range flags {
		old, now, _ := strings.Cut(flag, ":")
		oldKey, oldValue, hasValue := strings.Cut(old, "=")
		newKey, newValue, _ := strings.Cut(now, "=")
		if value, ok := node.Labels[oldKey]; ok && (!hasValue || value == oldValue) {
			if !hasValue {
				newValue = value
			}
			delete(node.Labels, oldKey)
			node.Labels[newKey] = newValue
		}
	}
	return node
}

// TestMovedPodsKeepTheirNodes asks the scheduler's own matcher.
func TestMovedPodsKeepTheirNodes(t *testing.T) {
	const rounds = 1000
	nodes, changed := everyNode(), 0
	for seed := range uint64(rounds) {
		d := dice{rand.New(rand.NewPCG(seed, 16))}
		before, flags := d.pod(), strings.Fields(pick(d, flagSets...))
		text, err := yaml.Marshal(before)
		if err != nil {
			t.Fatal(err)
		}
		// Some of the pods fit nowhere to begin with.
		cfg := convert.Config{ReplaceLabels: flags, Tolerate: []string{"new:NoSchedule"}, Disable: []string{"placement"}}
		out := ruletest.Run(t, cfg, string(text))
		fail := func(what string) {
			t.Helper()
			t.Fatalf("seed %d, %s: %s\nbefore: %s\nafter:  %s", seed, flags, what, oneLine(string(text)), oneLine(out.Text))
		}
		after := &corev1.Pod{}
		if err := yaml.UnmarshalStrict([]byte(out.Text), after); err != nil || out.Summary.Errors > 0 {
			fail("no valid result")
		}
		for _, node := range nodes {
			wasAdmitted, wasScore := verdict(t, before, node)
			if admitted, score := verdict(t, after, relabelled(node, flags)); admitted != wasAdmitted || score != wasScore {
				fail("another verdict on " + node.Name)
			}
			if admitted, _ := verdict(t, after, node); admitted && !wasAdmitted {
				fail("newly admitted by the unchanged " + node.Name)
			}
		}
		if !maps.Equal(after.Labels, before.Labels) {
			fail("its own labels changed")
		}
		if again := ruletest.Run(t, cfg, out.Text); again.Changed() || again.Summary.Errors > 0 {
			fail("a second run gives " + oneLine(again.Text))
		}
		if out.Changed() {
			changed++
		}
	}
	if changed < rounds/2 {
		t.Errorf("only %d of %d pods changed", changed, rounds)
	}
}

func verdict(t *testing.T, pod *corev1.Pod, node *corev1.Node) (admitted bool, score int64) {
	t.Helper()
	admitted, err := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	if err != nil {
		t.Fatal(err)
	}
	preferred, err := nodeaffinity.NewPreferredSchedulingTerms(pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	if err != nil {
		t.Fatal(err)
	}
	return admitted, preferred.Score(node)
}

func oneLine(text string) string {
	line, _ := yaml.YAMLToJSON([]byte(text)) // it is only for a message
	return string(line)
}
