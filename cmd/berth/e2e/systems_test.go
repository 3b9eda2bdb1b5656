//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

var namespaceLine = regexp.MustCompile(`(?m)^  namespace: (\S+)$`)

// acceptGoldens has the server check each output of the golden cases that match patterns.
func (c *cluster) acceptGoldens(patterns ...string) {
	c.t.Helper()
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(root, "golden", pattern))
		must(c.t, err)
		if len(paths) == 0 {
			c.t.Errorf("no golden file matches %s", pattern)
		}
		for _, path := range paths {
			// A dry run needs the namespace to exist.
			if err := c.dryRun(namespaceLine.ReplaceAllString(readFile(c.t, path), "  namespace: default")); err != nil {
				c.t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestServerAcceptsWorkspaceAndFluidGoldens(t *testing.T) {
	t.Parallel()
	c := startAPIServer(t)
	c.installCRD("checluster-7.121.0.yaml")
	c.installCRD("devworkspace-v0.42.0.yaml")
	c.acceptGoldens("generate/namespace-*/stdout.txt", "namespace-annotations/*/*.yaml", "workspace-storage/*/*.yaml", "fluid-affinity/*/*.yaml")

	// kubectl must read back as text what looks like a boolean.
	c.apply(readFile(t, filepath.Join(root, "golden/generate/namespace-users/stdout.txt")))
	var ns corev1.Namespace
	if c.get(&ns, "namespace/ws-no"); ns.Annotations["che.eclipse.org/username"] != "no" {
		t.Errorf("the stored annotations are %v", ns.Annotations)
	}
}

func TestServerAcceptsEachCrownLabsLayout(t *testing.T) {
	t.Parallel()
	current := []string{"template-selector/pin/*.yaml", "template-selector/to-template/*.yaml"}
	old := []string{"template-selector/to-environment/*.yaml", "template-selector/free-one/*.yaml", "template-selector/from-crd/*.yaml"}
	for _, release := range []struct {
		crd            string
		accepts, other []string
		field          string
	}{
		{"crownlabs-template-2025-11-15-71996c3bd.yaml", old, current, "environmentList[0].nodeSelector"},
		{"crownlabs-template-v0.15.0.yaml", current, old, "nodeSelector"},
		{"crownlabs-template-2026-08-04-e62be9e8a.yaml", current, old, "nodeSelector"},
	} {
		t.Run(release.crd, func(t *testing.T) {
			t.Parallel()
			c := startAPIServer(t)
			c.installCRD(release.crd)
			c.acceptGoldens(release.accepts...)

			// The other layout is refused, until berth writes it for this CRD.
			wrong := filepath.Join(root, "golden", filepath.Dir(release.other[0]), "templates.yaml")
			c.kubectl("create", "namespace", "labs")
			if err := c.dryRun(readFile(t, wrong)); err == nil || !strings.Contains(err.Error(), "nodeSelector") {
				t.Errorf("the other layout gave %v", err)
			}
			c.apply(berth(t, "migrate", wrong, "--template-selector", "any", "--with", shared(t, "crds/"+release.crd)))
			stored := func() string {
				return c.kubectl("-n", "labs", "get", "templates.crownlabs.polito.it/pinned", "-o=jsonpath={.spec."+release.field+"}")
			}
			if got := stored(); got != "{}" {
				t.Errorf("the stored selector is %q", got)
			}

			if release.field == "nodeSelector" {
				patch := readFile(t, filepath.Join(root, "golden/generate/template-selector-pinned/stdout.txt"))
				c.kubectl("-n", "labs", "patch", "templates.crownlabs.polito.it/pinned", "--type=merge", "--patch="+patch)
				if got := stored(); got != `{"crownlabs.polito.it/gpu-available":"true","on":"1.20"}` {
					t.Errorf("the patched selector is %q", got)
				}
			}
		})
	}
}

func TestSchedulerPlacesDatasetConsumers(t *testing.T) {
	t.Parallel()
	for _, scenario := range []struct {
		name          string
		replicas      int
		before, after []string
	}{
		// One replica fits on a node, so the nodes in use are all that are allowed.
		{"dataset-affinity-merge", 9, []string{"blue-mem", "blue-none", "blue-ssd", "red-mem", "red-none", "red-ssd"}, []string{"blue-mem", "blue-ssd", "red-mem", "red-ssd"}},
		{"dataset-tolerations", 1, nil, []string{"cache-1"}},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			dir := testdata(t, "scenarios/"+scenario.name)
			nodes, before := filepath.Join(dir, "nodes.yaml"), filepath.Join(dir, "before.yaml")
			after := filepath.Join(t.TempDir(), "after.yaml")
			must(t, os.WriteFile(after, []byte(berth(t, "migrate", before, "--with", filepath.Join(dir, "dataset.yaml"), "--with", nodes, "--fluid-affinity", "required")), 0o600))

			c := startCluster(t)
			c.kubectl("apply", "-f", nodes)
			for _, step := range []struct {
				file string
				want []string
			}{{before, scenario.before}, {after, scenario.after}} {
				c.kubectl("apply", "-f", step.file)
				if got := c.settledNodes(scenario.replicas); !slices.Equal(got, step.want) {
					t.Errorf("%s: the pods are on %v, want %v", filepath.Base(step.file), got, step.want)
				}
				c.kubectl("delete", "deployment/reader", "--cascade=foreground")
			}
		})
	}
}

// settledNodes waits until each pod has a node, or was refused by every node
// with its claim bound, and returns the nodes in use.
func (c *cluster) settledNodes(replicas int) (nodes []string) {
	c.t.Helper()
	c.await("the scheduler has checked every pod", func() bool {
		var pods corev1.PodList
		c.get(&pods, "pods")
		nodes = nil
		refused := 0
		for _, pod := range pods.Items {
			if pod.Spec.NodeName != "" {
				nodes = append(nodes, pod.Spec.NodeName)
			} else if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return strings.Contains(c.Message, "node(s)") }) {
				refused++
			}
		}
		return len(nodes)+refused == replicas
	})
	slices.Sort(nodes)
	return nodes
}
