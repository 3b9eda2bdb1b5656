//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

const (
	loopback = "127.0.0.1"
	// patience bounds every wait. Only a failing test uses it up.
	patience     = 6 * time.Minute
	pollInterval = 250 * time.Millisecond
)

// The node lifecycle controller is left out: no kubelet sends a heartbeat, so
// it would taint every Node.
var controllers = []string{
	"daemonset-controller", "deployment-controller", "ephemeral-volume-controller", "garbage-collector-controller",
	"job-controller", "namespace-controller", "persistentvolume-binder-controller",
	"persistentvolume-protection-controller", "persistentvolumeclaim-protection-controller",
	"pod-garbage-collector-controller", "replicaset-controller", "serviceaccount-controller", "statefulset-controller",
}

// A cluster is an empty control plane that one test has to itself. It has no
// kubelets, so pods get a node but never run.
type cluster struct {
	*plane
	t *testing.T
	// scratch is for what must not outlive the test, such as kubectl's list of CRDs.
	scratch string
}

// startCluster returns a cluster that also makes pods, binds claims and schedules.
func startCluster(t *testing.T) *cluster {
	t.Helper()
	return startAPIServer(t).schedule("")
}

// schedule adds the scheduler and the controllers, until the test ends.
// The scheduler calls a filter
// extender at the given URL, if there is one.
func (c *cluster) schedule(extender string) *cluster {
	c.t.Helper()
	extenders := ""
	if extender != "" {
		extenders = fmt.Sprintf(`{"urlPrefix": %q, "filterVerb": "filter", "nodeCacheCapable": true, "httpTimeout": "1m"}`, extender)
	}
	must(c.t, os.WriteFile(c.path("scheduler.json"), fmt.Appendf(nil, `{"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
		"clientConnection": {"kubeconfig": %q, "qps": 200, "burst": 400}, "extenders": [%s]}`, c.path("kubeconfig"), extenders), 0o600))
	common := []string{"--kubeconfig=" + c.path("kubeconfig"), "--bind-address=" + loopback, "--secure-port=0", "--leader-elect=false"}
	c.t.Cleanup(c.start("kube-scheduler", append(common, "--config="+c.path("scheduler.json"))...))
	c.t.Cleanup(c.start("kube-controller-manager", append(common, "--controllers="+strings.Join(controllers, ","),
		"--flex-volume-plugin-dir="+c.path("flex"), "--pvclaimbinder-sync-period=2s", "--kube-api-qps=100", "--kube-api-burst=200")...))

	// Neither serves a health check, but it takes both to turn a Job into a checked pod.
	c.kubectl("-n", "kube-public", "create", "job", "canary", "--image=canary")
	c.await("the scheduler has checked a pod", func() bool {
		return c.kubectl("-n", "kube-public", "get", "pods", "-o=jsonpath={.items[*].status.conditions[*].type}") != ""
	})
	c.kubectl("-n", "kube-public", "delete", "job/canary", "--cascade=foreground")
	return c
}

// in returns the same cluster for a subtest.
func (c *cluster) in(t *testing.T) *cluster { return &cluster{c.plane, t, c.scratch} }

// await polls until ready returns true. It fails if a server exits meanwhile.
func (c *cluster) await(what string, ready func() bool) {
	c.t.Helper()
	timeout := time.After(patience)
	for !ready() {
		select {
		case name := <-c.exited:
			log := readFile(c.t, c.path(name+".log"))
			c.t.Fatalf("%s exited while waiting until %s:\n%s", name, what, log[max(len(log)-3000, 0):])
		case <-timeout:
			c.t.Fatalf("timed out waiting until %s", what)
		case <-time.After(pollInterval):
		}
	}
}
