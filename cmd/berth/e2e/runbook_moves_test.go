//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// The new pool has another key, so a pod that kept the old one fits nowhere.
var moveFlags = []string{"--replace-label=pool=old:team=new", "--tolerate=dedicated=new:NoSchedule", "--replace-class=gp2:gp3"}

// twoPools starts a cluster with an old pool, a tainted new one and two classes.
func twoPools(t *testing.T, fixture string) *session {
	t.Helper()
	c := startCluster(t)
	c.apply(`{"apiVersion": "v1", "kind": "List", "items": [
		{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}},
		{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "old", "labels": {"pool": "old", "kubernetes.io/os": "linux", "topology.kubernetes.io/zone": "a"}},
			"status": {"capacity": {"pods": "20"}}},
		{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "new", "labels": {"team": "new", "kubernetes.io/os": "linux", "topology.kubernetes.io/zone": "a"}},
			"spec": {"taints": [{"key": "dedicated", "value": "new", "effect": "NoSchedule"}]}, "status": {"capacity": {"pods": "20"}}}]}`)
	s := newSession(c, fixture)
	s.addClass("gp2")
	s.standIns = []func(){c.provision, c.runPods}
	return s
}

func (s *session) addClass(name string) {
	s.c.apply(`{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "` + name + `"}, "provisioner": "example.com",
		"allowedTopologies": [{"matchLabelExpressions": [{"key": "topology.kubernetes.io/zone", "values": ["a"]}]}]}`)
}

// placements returns "app=node" for each pod of the shop.
func (c *cluster) placements() string {
	var pods corev1.PodList
	c.list(&pods, "/api/v1/namespaces/shop/pods")
	var all []string
	for _, pod := range pods.Items {
		all = append(all, pod.Labels["app"]+"="+pod.Spec.NodeName)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func (s *session) awaitPlacements(want string) {
	s.c.t.Helper()
	s.await("the pods are placed as "+want, func() bool { return s.c.placements() == want })
}

// dbClasses returns the class of the database's claim template, then that of its claim.
func (c *cluster) dbClasses() string {
	return c.kubectl("-n", "shop", "get", "statefulset/db", "pvc/data-db-0", "-o=jsonpath={.items[0]..storageClassName} {.items[1].spec.storageClassName}")
}

func TestRunbookPoolMove(t *testing.T) {
	t.Parallel()
	s := twoPools(t, "runbook/pool-move")
	c := s.c
	c.kubectl("create", "-f", s.path("shop.yaml")) // so that "kubectl apply" alone would leave the old key
	s.awaitPlacements("db=old import=old logs=old queue=old web=old")
	file := readFile(t, s.path("shop.yaml"))
	s.plan(append(moveFlags, "shop.yaml")...)
	s.stops(`"gp3" not found`, "", "Look at")
	s.addClass("gp3")

	s.run("sh")
	s.awaitPlacements("db=new import=old logs=new queue=new web=new")
	equal(t, "the classes", c.dbClasses(), "gp3 gp2")
	s.resume("CONFIRM=replace:job/shop/import", "replace Job")
	s.awaitPlacements("db=new import=new logs=new queue=new web=new")

	// A StatefulSet does not replace a pod that never started, so the rollback has to.
	c.kubectl("cordon", "new")
	c.kubectl("-n", "shop", "delete", "pod/queue-0", "--force")
	s.awaitPlacements("db=new import=new logs=new queue= web=new")
	s.resume("CONFIRM=rollback", "everything back")
	s.awaitPlacements("db=old import=new logs=old queue=old web=old")
	equal(t, "the restored classes", c.dbClasses(), "gp2 gp2")
	equal(t, "the restored file", readFile(t, s.path("shop.yaml")), file)
}

func TestRunbookClassMoveRestartsNoPod(t *testing.T) {
	t.Parallel()
	s := twoPools(t, "runbook/pool-move")
	s.addClass("gp3")
	s.c.kubectl("apply", "-f", s.path("shop.yaml"))
	s.awaitPlacements("db=old import=old logs=old queue=old web=old")
	identities := func() string {
		return s.c.kubectl("-n", "shop", "get", "pvc,pods", "-o=jsonpath={.items[*].metadata.uid}")
	}
	before := identities()
	s.plan("--replace-class=gp2:gp3", "shop.yaml")
	s.run("sh")
	equal(t, "the classes", s.c.dbClasses(), "gp3 gp2")
	equal(t, "the claims and pods", identities(), before)
}
