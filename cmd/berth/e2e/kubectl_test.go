//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// try runs kubectl, whatever its exit code.
func (c *cluster) try(stdin string, args ...string) outcome {
	c.t.Helper()
	own := []string{"--kubeconfig=" + c.path("kubeconfig"), "--cache-dir=" + c.scratch, "--request-timeout=" + patience.String()}
	return run(c.t, stdin, program(c.t, "kubectl"), append(own, args...)...)
}

// pipe runs kubectl, which must succeed, and returns its stdout.
func (c *cluster) pipe(stdin string, args ...string) string {
	c.t.Helper()
	out := c.try(stdin, args...)
	if out.code != 0 {
		c.t.Fatalf("kubectl %q: exit %d\n%s", args, out.code, out.stderr)
	}
	return out.stdout
}

// kubectl is pipe with no input.
func (c *cluster) kubectl(args ...string) string {
	c.t.Helper()
	return c.pipe("", args...)
}

// apply applies manifests, given as text.
func (c *cluster) apply(manifests string) {
	c.t.Helper()
	c.pipe(manifests, "apply", "-f", "-")
}

// get decodes what "kubectl get args" returns.
func (c *cluster) get(into any, args ...string) {
	c.t.Helper()
	must(c.t, json.Unmarshal([]byte(c.kubectl(append([]string{"get", "-o=json"}, args...)...)), into))
}

// dryRun returns what a strict server-side dry run has against manifests.
func (c *cluster) dryRun(manifests string) error {
	c.t.Helper()
	if out := c.try(manifests, "create", "--dry-run=server", "--validate=strict", "-f", "-"); out.code != 0 {
		return errors.New(out.stderr)
	}
	return nil
}

// installCRD installs a file of shared/crds, such as "checluster-7.121.0.yaml",
// without any conversion webhook, which the API server would dial.
func (c *cluster) installCRD(file string) {
	c.t.Helper()
	var crd unstructured.Unstructured
	must(c.t, yaml.Unmarshal([]byte(readFile(c.t, shared(c.t, "crds/"+file))), &crd))
	unstructured.RemoveNestedField(crd.Object, "spec", "conversion")
	data, err := crd.MarshalJSON()
	must(c.t, err)
	c.pipe(string(data), "apply", "--server-side", "-f", "-")
	c.await(crd.GetName()+" is served", func() bool { return c.try("", "get", crd.GetName()).code == 0 })
}

func TestClusterSchedulesAndValidates(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	c.apply(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "only"}, "status": {"capacity": {"pods": "10"}}}`)
	c.kubectl("create", "deployment", "web", "--image=web")
	c.await("the pod is on the node", func() bool {
		return c.kubectl("get", "pods", "-o=jsonpath={.items[*].spec.nodeName}") == "only"
	})

	c.installCRD("devworkspace-v0.42.0.yaml")
	const workspace = "{apiVersion: workspace.devfile.io/v1alpha2, kind: DevWorkspace, metadata: {name: w}, spec: {started: true}}"
	must(t, c.dryRun("---\n"+workspace))
	if err := c.dryRun("---\n" + strings.Replace(workspace, "true", "true, typo: 1", 1)); err == nil || !strings.Contains(err.Error(), "typo") {
		t.Errorf("an unknown field gave %v", err)
	}
}
