//go:build e2e

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const (
	cheSpec     = "-o=jsonpath={.spec}"
	workerNodes = `{"apiVersion": "v1", "kind": "List", "items": [
		{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "plain", "labels": {"pool": "workspaces", "tier": "prod"}}, "status": {"capacity": {"pods": "20"}}},
		{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "cache", "labels": {"cache": "nvme", "crownlabs.polito.it/gpu-available": "true"}},
			"status": {"capacity": {"pods": "20"}}}]}`
)

func equal(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %q, want %q", what, got, want)
	}
}

// startCheServer starts an API server that has workerNodes and takes a CheCluster in the namespace ide.
func startCheServer(t *testing.T) *cluster {
	t.Helper()
	c := startAPIServer(t)
	c.installCRD("checluster-7.121.0.yaml")
	c.apply(workerNodes)
	c.kubectl("create", "namespace", "ide")
	return c
}

func TestRunbookChe(t *testing.T) {
	t.Parallel()
	c := startAPIServer(t)
	c.installCRD("checluster-7.121.0.yaml")
	c.kubectl("create", "namespace", "ide")
	get := func(output string) string { return c.kubectl("-n", "ide", "get", "checluster/eclipse-che", output) }
	s := newSession(c, "runbook/che")
	s.standIns = []func(){c.operateChe}
	c.apply(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "ada-che",
		"labels": {"app.kubernetes.io/part-of": "che.eclipse.org", "app.kubernetes.io/component": "workspaces-namespace"}}}`)
	// As chectl does, so that "kubectl apply" alone would leave the properties.
	c.kubectl("create", "-f", s.path("checluster.yaml"))
	spec, file := get(cheSpec), readFile(t, s.path("checluster.yaml"))
	s.plan("checluster.yaml")

	// With no node in the pool the plan stops, even in a shell that carries on after a failure.
	c.apply(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "other"}}`)
	if out := s.paste("sh"); !strings.Contains(out, "STOP: step 3 has not passed") || get(cheSpec) != spec {
		t.Fatalf("the plan went on:\n%s", out)
	}
	s.resume("CONFIRM=rollback", "everything back")

	c.apply(workerNodes)
	for _, shell := range []string{"sh", "bash"} {
		s.run(shell)
		equal(t, "the placement", get("-o=jsonpath={.spec.devEnvironments.nodeSelector} {.spec.devEnvironments.tolerations}"),
			`{"pool":"workspaces"} [{"key":"dedicated","operator":"Exists"}]`)
		if now := get(cheSpec); strings.Contains(now, "CHE_WORKSPACE") {
			t.Errorf("a property is left: %s", now)
		}
		s.resume("CONFIRM=rollback", "everything back")
		equal(t, "the restored spec", get(cheSpec), spec)
		equal(t, "the restored file", readFile(t, s.path("checluster.yaml")), file)
	}

	t.Run("namespace without its annotation", func(t *testing.T) {
		s.standIns = nil
		s.succeed("sh", s.script("Look at", "Save the", "Migrate the", "know the new fields", "Read what", "Apply CheCluster"))
		c.kubectl("annotate", "namespace/ada-che", "--overwrite", `controller.devfile.io/pod-tolerations=[{"key":"old"}]`)
		s.stops("Namespace ada-che lacks the new pod-tolerations", "patience=1", "Wait for Che")
	})

	t.Run("overlay", func(t *testing.T) {
		s := newSession(c.in(t), "runbook/overlays")
		s.standIns = []func(){c.operateChe}
		c.kubectl("delete", "-n", "ide", "checluster/eclipse-che")
		c.kubectl("apply", "-k", s.path("overlays/prod"))
		s.plan(".")
		s.run("sh", "TARGET=overlays/prod CONTEXT=e2e")
		equal(t, "every selector", c.kubectl("get", "checlusters", "-A", "-o=jsonpath={.items[*].spec.devEnvironments.nodeSelector}"), `{"tier":"prod"}`)
	})
}

func TestRunbookLeavesAHotfixAlone(t *testing.T) {
	t.Parallel()
	c := startAPIServer(t)
	c.installCRD("checluster-7.121.0.yaml")
	c.apply(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "ide", "labels": {"pool": "ide"}}}`)
	c.kubectl("create", "namespace", "openshift-devspaces")
	s := newSession(c, "runbook/kustomization")
	s.standIns = []func(){c.operateChe}
	c.kubectl("apply", "-k", s.path("prod"))
	c.kubectl("-n", "openshift-devspaces", "patch", "configmap/unrelated", `-p={"data": {"a": "hotfix"}}`)
	state := func() string {
		return c.kubectl("-n", "openshift-devspaces", "get", "configmap/unrelated", "checluster/devspaces", "-o=jsonpath={.items[0].data.a} {.items[1].spec..nodeSelector}")
	}
	// A like cluster shares the steps.
	must(t, os.CopyFS(s.path("another"), os.DirFS(s.path("prod"))))
	s.sh, s.env = "zsh", []string{"TARGET=prod", "CONTEXT=e2e"}
	s.plan(".")

	s.succeed(s.sh, s.script("Look at", "Save the", "Migrate the", "know the new fields", "Read what"))
	equal(t, "the state after the diff", state(), "hotfix ")
	s.resume("", "Apply CheCluster", "Wait for Che")
	equal(t, "the state", state(), `hotfix {"pool":"ide"}`)
	s.resume("CONFIRM=rollback", "everything back")
	equal(t, "the restored state", state(), "hotfix ")
	s.stops("step 5 has not passed", "", "Apply CheCluster")
}

func TestRunbookDoesNotPassAStepWithAnError(t *testing.T) {
	t.Parallel()
	c := startCheServer(t)
	s := newSession(c, "runbook/che")
	s.plan("checluster.yaml")
	s.stops("NotFound", "", "Look at")

	c.kubectl("create", "-f", s.path("checluster.yaml"))
	c.kubectl("-n", "ide", "patch", "checluster/eclipse-che", "--type=merge", `-p={"spec": {"devEnvironments": {"nodeSelector": {"pool": "other"}}}}`)
	out, _ := s.shell("sh", s.script("Look at"))
	if !strings.Contains(out, ": error: ") || !strings.Contains(out, "Step 1 found errors") || strings.Contains(out, "passed") {
		t.Errorf("the live object has an error, and the step printed:\n%s", out)
	}
}

func TestRunbookStopsAtAnOldCRD(t *testing.T) {
	t.Parallel()
	c := startAPIServer(t)
	c.installCRD("checluster-7.42.0.yaml")
	s := newSession(c, "runbook/che")
	must(t, os.WriteFile(s.path("checluster.yaml"), []byte(`{"apiVersion": "org.eclipse.che/v1", "kind": "CheCluster", "metadata": {"name": "che"},
		"spec": {"server": {"customCheProperties": {"CHE_WORKSPACE_POD_NODE__SELECTOR": "pool=workspaces"}}}}`), 0o644))
	c.kubectl("apply", "-f", s.path("checluster.yaml"))
	spec := c.kubectl("get", "checluster/che", cheSpec)
	s.plan("checluster.yaml")
	if out := s.paste("sh"); !strings.Contains(out, `unknown field "spec.server.workspacePodNodeSelector"`) {
		t.Fatalf("the old CRD went unnoticed:\n%s", out)
	}
	equal(t, "the spec", c.kubectl("get", "checluster/che", cheSpec), spec)

	c.installCRD("checluster-7.43.0.yaml")
	c.await("the new CRD is served", func() bool { return c.try("", "apply", "--dry-run=server", "-f", s.path("checluster.yaml")).code == 0 })
	s.resume("", "know the new fields", "Read what", "Apply CheCluster")
	equal(t, "the selector", c.kubectl("get", "checluster/che", "-o=jsonpath={.spec.server.workspacePodNodeSelector}"), `{"pool":"workspaces"}`)
}

func TestRunbookWorkspacesFromStdin(t *testing.T) {
	t.Parallel()
	c := startCheServer(t)
	c.installCRD("devworkspace-v0.42.0.yaml")
	s := newSession(c, "runbook/workspaces")
	s.standIns = []func(){c.operateChe}
	s.stdin = readFile(t, s.path("live.yaml"))
	c.apply(s.stdin)
	s.plan("--to=v2", "--platform=kubernetes", "--workspace-storage=per-workspace", "--annotate-namespaces", "-")
	state := func() string {
		return c.kubectl("-n", "ide", "get", "checluster/eclipse-che", "-o=jsonpath={.spec.devEnvironments.nodeSelector.pool} ") +
			c.kubectl("get", "namespace/ada-che", `-o=jsonpath={.metadata.annotations.controller\.devfile\.io/node-selector} `) +
			c.kubectl("-n", "ada-che", "get", "devworkspace/compiler", "-o=jsonpath={.spec.template.attributes.*}")
	}
	before := state()
	s.run("sh", "MANIFEST=live.yaml")
	equal(t, "the state", state(), `workspaces {"pool":"workspaces"} per-user`)
	s.resume("MANIFEST=live.yaml CONFIRM=replace:devworkspace/ada-che/compiler", "DATA LOSS")
	equal(t, "the state", state(), `workspaces {"pool":"workspaces"} per-workspace`)
	s.resume("MANIFEST=live.yaml CONFIRM=rollback", "everything back")
	equal(t, "the restored state", state(), before)
}

func TestRunbookCrownLabs(t *testing.T) {
	t.Parallel()
	c := startAPIServer(t)
	c.installCRD("crownlabs-template-2025-11-15-71996c3bd.yaml")
	c.apply(workerNodes)
	c.kubectl("create", "namespace", "workspace-ml")
	s := newSession(c, "runbook/crownlabs")
	template := readFile(t, s.path("template.yaml"))
	forgotten := strings.Replace(template, "name: cuda-lab", "name: forgotten", 1)
	c.apply(template + "---\n" + forgotten)
	s.plan("--crownlabs-layout=template", "--with", shared(t, "crds/crownlabs-template-v0.15.0.yaml"), "template.yaml")
	selectors := func() string {
		return c.kubectl("-n", "workspace-ml", "get", "template/cuda-lab", "-o=jsonpath={.spec.nodeSelector.*}|{.spec.environmentList[0].nodeSelector.*}")
	}

	if out := s.paste("sh"); !strings.Contains(out, "workspace-ml/forgotten\nSTOP") || selectors() != "|true" {
		t.Fatalf("a Template outside the plan went unnoticed:\n%s", out)
	}
	c.pipe(forgotten, "delete", "-f", "-")
	// Nor does the CRD change unasked.
	if out := s.paste("sh"); !strings.Contains(out, `unknown field "spec.nodeSelector"`) || selectors() != "|true" {
		t.Fatalf("the plan went on with the old CRD:\n%s", out)
	}
	s.run("sh", "CONFIRM=crds")
	equal(t, "the selectors", selectors(), "true|")
	s.resume("CONFIRM=rollback", "everything back")
	equal(t, "the restored selectors", selectors(), "|true")
}

func TestRunbookFluid(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	c.apply(workerNodes)
	c.kubectl("create", "namespace", "ml")
	c.apply(`{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "images", "namespace": "ml"},
		"spec": {"accessModes": ["ReadOnlyMany"], "storageClassName": "fluid", "resources": {"requests": {"storage": "1Gi"}}}}`)
	s := newSession(c, "runbook/fluid")
	s.standIns = []func(){c.provision, c.runPods}
	c.kubectl("cordon", "cache")
	c.kubectl("apply", "-f", s.path("workloads.yaml"))
	nodes := func() string {
		return c.kubectl("-n", "ml", "get", "pods", "-o=jsonpath={.items[*].spec.nodeName}") // notebook, serve, train
	}
	s.await("the pods run off the cache", func() bool { return nodes() == "plain plain plain" })
	c.kubectl("uncordon", "cache")

	s.plan("--fluid-affinity=required", ".")
	s.run("sh")
	s.await("only the Deployment has moved", func() bool { return nodes() == "plain cache plain" })
	s.resume("CONFIRM='replace:job/ml/train replace:pod/ml/notebook'", "replace Job", "replace Pod")
	s.await("the Pod and the Job have moved", func() bool { return nodes() == "cache cache cache" })
	s.resume("CONFIRM=rollback", "everything back")
	equal(t, "the restored affinity", c.kubectl("-n", "ml", "get", "deployment/serve", "-o=jsonpath={.spec.template.spec.affinity}"), "")
}

// stranded starts a cluster in which the pod of the third of three StatefulSets
// waits for a volume in another zone.
func stranded(t *testing.T, manifests string, setUp func(s *session)) *session {
	t.Helper()
	c := startCluster(t)
	c.kubectl("apply", "-f", testdata(t, "scenarios/zonal-existing-cluster/nodes.yaml"))
	s := newSession(c, "")
	s.standIns = []func(){c.provision, c.runPods}
	must(t, os.WriteFile(s.path("all.yaml"), []byte(readFile(t, manifests)), 0o644))
	setUp(s)
	s.await("the third pod is stranded", func() bool {
		return c.podNodes() == "node-a,node-b,," && strings.Contains(c.kubectl("get", "pods", "-o=json"), "PersistentVolume's node affinity")
	})
	return s
}

func (c *cluster) podNodes() string {
	return c.kubectl("get", "pods", "-o=jsonpath={range .items[*]}{.spec.nodeName},{end}")
}

// identities returns the UIDs of the claims and then the pods, each in order of name.
func (c *cluster) identities() []string {
	return strings.Fields(c.kubectl("get", "pvc,pods", "-o=jsonpath={.items[*].metadata.uid}"))
}

// cure runs the plan, first as it is and then with the word that deletes the stranded claim.
func (s *session) cure(set string) {
	t, c := s.c.t, s.c
	t.Helper()
	before := c.identities()
	if n := strings.Count(s.page, "DATA LOSS"); n != 1 {
		t.Fatalf("%d steps lose data:\n%s", n, s.page)
	}
	s.run("sh")
	if !slices.Equal(c.identities(), before) || c.podNodes() != "node-a,node-b,," {
		t.Fatal("the whole page, with nothing confirmed, replaced a claim or a pod")
	}

	s.resume("CONFIRM=delete-claims:"+set, "DATA LOSS")
	equal(t, "the nodes", c.podNodes(), "node-a,node-b,node-c,")
	after := c.identities()
	for i := range before {
		if healthy := i%3 != 2; (after[i] == before[i]) != healthy {
			t.Errorf("claims and pods were %v, and are %v", before, after)
		}
	}
	s.resume("CONFIRM=delete-claims:"+set, "DATA LOSS")
	if !slices.Equal(c.identities(), after) {
		t.Error("the step replaced a claim that it had already cured")
	}
	var volumes corev1.PersistentVolumeList
	c.get(&volumes, "pv")
	states := map[string]bool{}
	for _, v := range volumes.Items {
		states[string(v.Status.Phase)+" "+string(v.Spec.PersistentVolumeReclaimPolicy)] = true
	}
	equal(t, "the volumes' states", strings.Join(slices.Sorted(maps.Keys(states)), ", "), "Bound Delete, Released Retain")
}

func TestRunbookStrandedStatefulSet(t *testing.T) {
	t.Parallel()
	const classes = "-o=jsonpath={.items[*].spec.volumeClaimTemplates[0].spec.storageClassName} "
	for flag, want := range map[string]string{
		"--split-class":       "fast-us-central1-a fast-us-central1-b fast-us-central1-c Immediate",
		"--wait-for-consumer": "fast fast fast WaitForFirstConsumer",
	} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			s := stranded(t, testdata(t, "scenarios/zonal-existing-cluster/before.yaml"), func(s *session) { s.c.kubectl("apply", "-f", s.path("all.yaml")) })
			state := func() string {
				return s.c.kubectl("get", "statefulsets", classes) + s.c.kubectl("get", "sc/fast", "-o=jsonpath={.volumeBindingMode}")
			}
			must(t, os.WriteFile(s.path("kustomization.yaml"), []byte("resources: [all.yaml]\n"), 0o644))
			live := filepath.Join(t.TempDir(), "live.yaml")
			must(t, os.WriteFile(live, []byte(s.c.kubectl("get", "nodes,sc,pv,pvc", "-o=yaml")), 0o644))
			s.plan(flag, "fast", "--with", live, ".")
			// The file is ahead of the cluster, which must restart no pod.
			must(t, os.WriteFile(s.path("all.yaml"), []byte(strings.Replace(readFile(t, s.path("all.yaml")), "image: ", "image: newer.", 1)), 0o644))
			s.cure("metrics-rep2")
			equal(t, "the classes", state(), want)

			before := s.c.identities()
			s.resume("CONFIRM=rollback", "everything back")
			equal(t, "the restored classes", state(), "fast fast fast Immediate")
			if !slices.Equal(s.c.identities(), before) {
				t.Error("the rollback replaced a claim or a pod")
			}
		})
	}
}
