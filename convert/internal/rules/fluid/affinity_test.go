package fluid_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/ruletest"
	"github.com/berth/berth/convert/internal/testfiles"
	"github.com/berth/berth/generators"
)

var required = convert.Config{FluidAffinity: "required"}

// The rule edits term by term, to keep comments in place. That must add up to the merge.
func TestWrittenAffinityIsTheMerge(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 5))
	random := func() (terms []corev1.NodeSelectorTerm, text []byte) {
		terms = make([]corev1.NodeSelectorTerm, 1+r.IntN(4))
		for i := range terms {
			for range 1 + r.IntN(2) {
				terms[i].MatchExpressions = append(terms[i].MatchExpressions,
					corev1.NodeSelectorRequirement{Key: string(rune('a' + r.IntN(4))), Operator: "In", Values: []string{fmt.Sprint(r.IntN(2))}})
			}
		}
		text, err := yaml.Marshal(terms)
		if err != nil {
			t.Fatal(err)
		}
		return terms, bytes.ReplaceAll(append([]byte("\n"), text...), []byte("\n"), []byte("\n        "))
	}
	for range 200 {
		own, ownText := random()
		extra, extraText := random()
		input := fmt.Sprintf(`apiVersion: v1
kind: Pod
metadata: {name: reader}
spec:
  containers: [{name: main, image: app}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:%s
---
apiVersion: data.fluid.io/v1alpha1
kind: Dataset
metadata: {name: data}
spec:
  nodeAffinity:
    required:
        nodeSelectorTerms:%s
`, ownText, extraText)
		out := ruletest.Run(t, required, input)
		want, err := generators.MergeTerms(nil, own, extra)
		if err != nil {
			out.Fails()
			continue
		}
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict([]byte(strings.Split(out.Passes().Text, "---\n")[0]), &pod); err != nil {
			t.Fatal(err)
		}
		if got := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms; !reflect.DeepEqual(got, want) {
			t.Fatalf("%s\ngave %v, want %v", input, got, want)
		}
	}
}

func TestFluidOrigin(t *testing.T) {
	out := ruletest.Run(t, required, testfiles.Read(t, testfiles.Upstream(t, "origins/fluid.yaml"))).Passes("Pending", "stalls")
	var d appsv1.Deployment
	if err := yaml.UnmarshalStrict([]byte(strings.Split(out.Text, "---\n")[2]), &d); err != nil {
		t.Fatal(err)
	}
	affinity := d.Spec.Template.Spec.Affinity
	want := []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "test", Operator: "In", Values: []string{"lrf"}}}}}
	if affinity.PodAntiAffinity == nil || !reflect.DeepEqual(affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms, want) {
		t.Errorf("the affinity is %v", affinity)
	}
	ruletest.Clean(t, out.Text)
}
