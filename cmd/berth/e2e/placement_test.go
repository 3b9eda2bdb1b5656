//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/convert"
)

const (
	randomNodes = 12
	randomPods  = 100
	// pinLabel holds a node's name. No random constraint uses it.
	pinLabel = "example.com/pin"
)

// TestPlacementAgreesWithScheduler asks berth about each random pod, and the
// scheduler about a copy of it that is pinned to each node in turn.
// BERTH_SEED picks other pods and nodes.
func TestPlacementAgreesWithScheduler(t *testing.T) {
	seed := uint64(1)
	if text := os.Getenv("BERTH_SEED"); text != "" {
		var err error
		seed, err = strconv.ParseUint(text, 10, 64)
		must(t, err)
	}
	nodes := newDice(seed, 0).nodes(randomNodes)
	input, volumes, pods := slices.Clone(nodes), []any{}, []any{}
	for p := range randomPods {
		family := fmt.Sprint("pod-", p)
		roll := func(name string) (*corev1.Pod, []any) { return newDice(seed, uint64(p+1)).pod(family, name) }
		pod, needs := roll(family)
		input = append(append(input, needs...), pod)
		for n := range randomNodes {
			pod, needs := roll(pairName(p, n))
			pod.Spec.NodeSelector[pinLabel] = nodeName(n)
			pods = append(pods, pod)
			for _, o := range needs {
				if n == 0 || o.(metav1.Object).GetName() != family+"-bound" {
					volumes = append(volumes, o)
				}
			}
		}
	}
	file := filepath.Join(t.TempDir(), "input.json")
	must(t, os.WriteFile(file, []byte(asList(t, input)), 0o600))

	c := startCluster(t)
	c.pipe(asList(t, append(nodes, volumes...)), "create", "--validate=false", "-f", "-")
	c.await("the reserved volumes are bound", func() bool {
		return !strings.Contains(c.kubectl("get", "pvc", "-l", reservedLabel, "-o=jsonpath={.items[*].status.phase}"), "Pending") &&
			!strings.Contains(c.kubectl("get", "pv", "-o=jsonpath={.items[*].status.phase}"), "Pending")
	})
	c.pipe(asList(t, pods), "create", "--validate=false", "-f", "-")
	var refusals map[string]string
	c.await("the scheduler has judged every pod", func() bool {
		refusals = c.refusals()
		return len(refusals) == len(pods)
	})

	var checked convert.Result
	must(t, json.Unmarshal([]byte(tryBerth(t, "", "check", "--format=json", file).stdout), &checked))
	fitting := 0
	for p := range randomPods {
		name := fmt.Sprint("pod-", p)
		var e convert.Explanation
		out := tryBerth(t, "", "explain", "--format=json", "pod/"+name, file)
		if err := json.Unmarshal([]byte(out.stdout), &e); err != nil || len(e.Nodes) != randomNodes {
			t.Fatalf("explain %s: %v\n%s%s", name, err, out.stdout, out.stderr)
		}
		stranded := true
		for n, verdict := range e.Nodes {
			refusal := refusals[pairName(p, n)]
			if verdict.Excluded != (refusal != "") {
				t.Errorf("seed %d, %s on %s: berth says %q, the scheduler %q", seed, name, verdict.Name, verdict.Reasons, refusal)
			}
			if refusal == "" {
				fitting++
				stranded = false
			}
		}
		hasError := slices.ContainsFunc(checked.Findings, func(f convert.Finding) bool { return f.Object.Name == name && f.Severity == convert.Error })
		if hasError != stranded || (out.code == 1) != stranded {
			t.Errorf("seed %d, %s: stranded is %t, but check's error is %t and explain exits %d", seed, name, stranded, hasError, out.code)
		}
	}

	// Agreement means little unless both verdicts, and every reason, came up.
	t.Logf("seed %d: %d pairs, %d of which fit", seed, len(pods), fitting)
	if fitting < len(pods)/10 {
		t.Errorf("only %d pairs fit", fitting)
	}
	for _, reason := range []string{"PersistentVolume's node affinity", "volume zone", "persistent volumes to bind", "untolerated taint", "unschedulable"} {
		if !strings.Contains(fmt.Sprint(refusals), reason) {
			t.Errorf("no pair was refused for %q", reason)
		}
	}
}

func pairName(pod, node int) string { return fmt.Sprintf("pod-%d-on-%d", pod, node) }

func asList(t *testing.T, items []any) string {
	data, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	must(t, err)
	return string(data)
}

// refusals returns the scheduler's message for each pod that it has judged,
// which is empty if it chose a node.
func (c *cluster) refusals() map[string]string {
	var pods corev1.PodList
	c.get(&pods, "pods")
	// Nothing provisions, so a pod with a new volume gets no further than its claim's note.
	waiting := c.kubectl("get", "pvc", `-o=jsonpath={range .items[?(@.metadata.annotations.volume\.kubernetes\.io/selected-node)]}{.metadata.name} {end}`)
	refusals := map[string]string{}
	for _, pod := range pods.Items {
		for _, condition := range pod.Status.Conditions {
			lagging := strings.Contains(condition.Message, "not found") || strings.Contains(condition.Message, "unbound immediate")
			if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable && !lagging {
				refusals[pod.Name] = condition.Message
			}
		}
		if pod.Spec.NodeName != "" || strings.Contains(waiting, pod.Name+"-new ") {
			refusals[pod.Name] = ""
		}
	}
	return refusals
}
