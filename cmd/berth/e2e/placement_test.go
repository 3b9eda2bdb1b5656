//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/convert"
)

const (
	randomNodes     = 40
	randomPods      = 300
	randomWorkloads = 60
	withAdmission   = "--enable-admission-plugins=PodNodeSelector,PodTolerationRestriction,ExtendedResourceToleration"
)

// seed picks the random pods and nodes. BERTH_SEED picks others.
func seed(t *testing.T) uint64 {
	n, err := strconv.ParseUint(cmp.Or(os.Getenv("BERTH_SEED"), "1"), 10, 64)
	must(t, err)
	return n
}

// An extender learns from the scheduler which nodes pass all its filters. It
// then turns them down, so that they stay empty for the next pod.
type extender struct {
	mutex    sync.Mutex
	feasible map[string][]string
}

func (e *extender) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var args struct {
		Pod       corev1.Pod
		NodeNames []string
	}
	if err := json.NewDecoder(r.Body).Decode(&args); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.feasible[args.Pod.Name] = args.NodeNames
	_, _ = w.Write([]byte(`{"NodeNames": []}`)) // the scheduler reports a lost answer
}

// create makes the objects and waits for the reserved volumes.
func (c *cluster) create(objects []any) {
	c.pipe(asList(c.t, objects), "create", "--validate=false", "-f", "-")
	c.await("the reserved volumes are bound", func() bool {
		return !strings.Contains(c.kubectl("get", "pvc", "-A", "-l", reservedLabel, "-o=jsonpath={.items[*].status.phase}"), "Pending") &&
			!strings.Contains(c.kubectl("get", "pv", "-o=jsonpath={.items[*].status.phase}"), "Pending")
	})
}

// TestPlacementAgreesWithScheduler asks berth and the scheduler which of some
// random nodes can take each of many random pods.
func TestPlacementAgreesWithScheduler(t *testing.T) {
	t.Parallel()
	seed := seed(t)
	nodes := newDice(seed, 0).nodes(randomNodes)
	setup, pods, inputs := slices.Clone(nodes), []any{}, map[string][]any{}
	for p := range randomPods {
		pod, needs := newDice(seed, uint64(p+1)).pod(fmt.Sprint("pod-", p))
		setup, pods, inputs[pod.Name] = append(setup, needs...), append(pods, pod), slices.Concat(nodes, needs, []any{pod})
	}

	asked := &extender{feasible: map[string][]string{}}
	server := httptest.NewServer(asked)
	defer server.Close()
	c := startAPIServer(t, withAdmission).schedule(server.URL)
	c.create(setup)
	// Admission refuses a pod whose selector conflicts with the one that it adds.
	var refused []string
	for line := range strings.Lines(c.try(asList(t, pods), "create", "--validate=false", "-f", "-").stderr) {
		if strings.Contains(line, "conflict") {
			refused = append(refused, line)
		} else if !strings.HasPrefix(line, "Warning:") {
			t.Fatalf("seed %d: a random pod is not valid: %s", seed, line)
		}
	}
	var refusals map[string]string
	c.await("the scheduler has checked every pod", func() bool {
		refusals = c.refusals()
		return len(refusals) == len(pods)-len(refused)
	})

	asked.mutex.Lock()
	defer asked.mutex.Unlock()
	fitting := 0
	for name, input := range inputs {
		var e convert.Explanation
		out := tryBerth(t, asList(t, input), "explain", "--format=json", "pod/"+name, "-")
		if err := json.Unmarshal([]byte(out.stdout), &e); err != nil || len(e.Nodes) != randomNodes {
			t.Fatalf("explain %s: %v\n%s%s", name, err, out.stdout, out.stderr)
		}
		feasible := asked.feasible[name]
		fitting += len(feasible)
		for _, verdict := range e.Nodes {
			if verdict.Excluded == slices.Contains(feasible, verdict.Name) {
				t.Errorf("seed %d, %s on %s: berth says %q, the scheduler %q", seed, name, verdict.Name, verdict.Reasons, refusals[name])
			}
		}
		// berth cannot know that a namespace's selector is enforced, and then only warns.
		certain := len(feasible) == 0 && e.Groups[0].Doubt == ""
		if hasError(e.Findings, name) != certain || (out.code == 1) != certain {
			t.Errorf("seed %d, %s: %d nodes fit, but explain exits %d with %v", seed, name, len(feasible), out.code, e.Findings)
		}
	}

	// Agreement means little unless both verdicts, and every reason, came up.
	t.Logf("seed %d: %d pairs, %d of which fit", seed, randomPods*randomNodes, fitting)
	if fitting < randomPods*randomNodes/10 {
		t.Errorf("only %d pairs fit", fitting)
	}
	for _, reason := range []string{
		"PersistentVolume's node affinity", "volume zone", "persistent volumes to bind", "untolerated taint", "unschedulable",
		"Insufficient cpu", "Insufficient memory", "Insufficient " + gpu, "max volume count", "missing required label", "pod affinity rules", "conflict",
	} {
		if !strings.Contains(fmt.Sprint(refusals, refused), reason) {
			t.Errorf("no pair was refused for %q", reason)
		}
	}
}

func hasError(findings []convert.Finding, name string) bool {
	return slices.ContainsFunc(findings, func(f convert.Finding) bool { return f.Object.Name == name && f.Severity == convert.Error })
}

// TestWorkloadsAgreeWithScheduler has the scheduler place random Deployments,
// which take room from each other. That can only leave more of their pods Pending.
func TestWorkloadsAgreeWithScheduler(t *testing.T) {
	t.Parallel()
	seed := seed(t)
	setup, workloads, replicas := newDice(seed, 0).nodes(randomNodes/4), []any{}, map[string]int{}
	total := 0
	for w := range randomWorkloads {
		d := newDice(seed, uint64(w+1))
		pod, needs := d.pod(fmt.Sprint("app-", w))
		// Nothing provisions here, and a pod that admission refuses would never be checked.
		pod.Spec.Volumes, pod.Spec.RuntimeClassName = nil, nil
		ns := needs[0].(*corev1.Namespace)
		delete(ns.Annotations, "scheduler.alpha.kubernetes.io/node-selector")
		if !d.oneIn(4) {
			pod.Spec.Containers[0].Resources, pod.Spec.InitContainers = corev1.ResourceRequirements{}, nil
		}
		if d.oneIn(3) {
			pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: int32(8000 + w)}}
		}
		app := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{
			Replicas: new(pick[int32](d, 1, 2, 4, 7)), Selector: &metav1.LabelSelector{MatchLabels: pod.Labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec},
		}}
		app.TypeMeta, app.ObjectMeta = meta("apps/v1", "Deployment", pod.Name)
		app.Namespace, replicas[app.Name] = ns.Name, int(*app.Spec.Replicas)
		setup, workloads, total = append(setup, ns), append(workloads, app), total+replicas[app.Name]
	}
	input := slices.Concat(setup, workloads)
	c := startAPIServer(t, withAdmission).schedule("")
	c.create(input)
	var refusals map[string]string
	c.await("the scheduler has checked every pod", func() bool {
		refusals = c.refusals()
		return len(refusals) == total
	})
	placed := map[string]int{}
	for pod, refusal := range refusals {
		if refusal == "" {
			placed[strings.Join(strings.Split(pod, "-")[:2], "-")]++
		}
	}

	var checked convert.Result
	must(t, json.Unmarshal([]byte(tryBerth(t, asList(t, input), "check", "--format=json", "-").stdout), &checked))
	errors, shortages, whole := 0, 0, 0
	for _, f := range checked.Findings {
		name := f.Object.Name
		switch {
		case f.Severity == convert.Error:
			errors++
			if placed[name] > 0 {
				t.Errorf("seed %d: %d pods of %s have a node, but: %s", seed, placed[name], name, f.Message)
			}
		case strings.Contains(f.Message, "replicas would stay Pending"):
			shortages++
			if placed[name] == replicas[name] {
				t.Errorf("seed %d: all pods of %s have a node, but: %s", seed, name, f.Message)
			}
		}
	}
	for name, count := range placed {
		if count == replicas[name] {
			whole++
		}
	}
	t.Logf("seed %d: %d workloads fit whole; %d errors, %d warnings of too little room", seed, whole, errors, shortages)
	if whole < randomWorkloads/10 || errors == 0 || shortages == 0 {
		t.Error("that tells too little")
	}
}

func asList(t *testing.T, items []any) string {
	data, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	must(t, err)
	return string(data)
}

// refusals returns the scheduler's message for each pod that it has checked,
// which is empty if it chose a node.
func (c *cluster) refusals() map[string]string {
	var pods corev1.PodList
	c.list(&pods, "/api/v1/pods")
	refusals := map[string]string{}
	for _, pod := range pods.Items {
		for _, condition := range pod.Status.Conditions {
			lagging := strings.Contains(condition.Message, "not found") || strings.Contains(condition.Message, "unbound immediate")
			if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable && !lagging {
				refusals[pod.Name] = condition.Message
			}
		}
		if pod.Spec.NodeName != "" {
			refusals[pod.Name] = ""
		}
	}
	return refusals
}
