//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// TestModernizedManifestsGetNoWarning first shows that the server has something
// to say of each input, so that its silence means something.
func TestModernizedManifestsGetNoWarning(t *testing.T) {
	t.Parallel()
	c := startAPIServer(t)
	for name, left := range map[string][]string{
		"deprecated/labels-modernize":  {"node-role.kubernetes.io/master"}, // the selector: no Nodes are given
		"deprecated/storage-modernize": {"glusterfs"},
		"deprecated/annotations":       {"metadata.annotations[scheduler.alpha.kubernetes.io/critical-pod]", "volumeClaimTemplates"},
	} {
		file := filepath.Join(root, "fixtures", name, "in.yaml")
		before := c.try(readFile(t, file), "create", "--dry-run=server", "-f", "-")
		after := c.try(berth(t, "migrate", "--modernize", file), "create", "--dry-run=server", "-f", "-")
		if after.code != 0 || strings.Count(after.stderr, "\n") >= strings.Count(before.stderr, "\n") {
			t.Errorf("%s: before, the server said:\n%s\nand now, with exit %d:\n%s", name, before.stderr, after.code, after.stderr)
		}
		for warning := range strings.Lines(after.stderr) {
			expected := false
			for _, text := range left {
				expected = expected || strings.Contains(warning, text) && !strings.Contains(warning, "template.metadata")
			}
			if !expected {
				t.Errorf("%s: %s", name, warning)
			}
		}
	}
	c.apply(berth(t, "generate", "storage-classes", "--csi", filepath.Join(root, "fixtures", "class-move/csi-twins", "classes.yaml")))
}

func TestMovedPodsLandOnTheNewPool(t *testing.T) {
	t.Parallel()
	node := func(name, labels, taints string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {%s}}, spec: {taints: [%s]}, status: {allocatable: {pods: '20'}}}\n", name, labels, taints)
	}
	pod := func(name, placement string) string {
		return fmt.Sprintf("---\napiVersion: v1\nkind: Pod\nmetadata: {name: %s}\nspec:\n  containers: [{name: c, image: c}]\n  %s\n", name, placement)
	}
	affinity := func(expression string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" + expression + "]}]}}}"
	}
	nodes := node("old", "pool: old", "") + node("plain", "pool: plain", "") +
		node("new", "example.com/pool: new", "{key: dedicated, value: new, effect: NoSchedule}")
	pods := pod("selects", "nodeSelector: {pool: old}") +
		pod("requires", affinity("{key: pool, operator: In, values: [gone, old]}")) +
		pod("prefers", "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: "+
			"[{weight: 100, preference: {matchExpressions: [{key: pool, operator: In, values: [old]}]}}]}}") +
		pod("avoids", "tolerations: [{operator: Exists}]\n  "+affinity("{key: pool, operator: NotIn, values: [old, plain]}")) +
		pod("stays", "nodeSelector: {pool: plain}")
	want := map[string]string{"selects": "new", "requires": "new", "prefers": "new", "avoids": "", "stays": "plain"}

	c := startCluster(t)
	c.pipe(nodes, "create", "-f", "-")
	dir := t.TempDir()
	podFile, nodeFile := filepath.Join(dir, "pods.yaml"), filepath.Join(dir, "nodes.yaml")
	must(t, os.WriteFile(podFile, []byte(pods), 0o600))
	must(t, os.WriteFile(nodeFile, []byte(c.kubectl("get", "nodes", "-o=yaml")), 0o600))

	move := []string{"migrate", podFile, "--replace-label", "pool=old:example.com/pool=new"}
	const flag = "--tolerate dedicated=new:NoSchedule"
	if out := tryBerth(t, "", append(move, "--with", nodeFile)...); out.code != 1 || !strings.Contains(out.stderr, "add "+flag) {
		t.Fatalf("without the toleration: exit %d\n%s", out.code, out.stderr)
	}
	// With no Nodes, as "avoids" is to be left with none.
	c.pipe(berth(t, append(move, strings.Fields(flag)...)...), "create", "-f", "-")
	c.await("the scheduler has checked every pod", func() bool { return len(c.refusals()) == len(want) })
	var list corev1.PodList
	c.get(&list, "pods")
	for _, p := range list.Items {
		if p.Spec.NodeName != want[p.Name] {
			t.Errorf("%s is on %q, want %q", p.Name, p.Spec.NodeName, want[p.Name])
		}
	}
}
