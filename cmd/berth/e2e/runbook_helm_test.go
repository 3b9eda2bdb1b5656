//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
)

// helmController stands in for Flux's, and runs the real Helm whenever main or a HelmRelease changes.
func (f *forge) helmController() {
	c := f.c
	for _, o := range f.list("helm.toolkit.fluxcd.io/v2/helmreleases") {
		namespace, name := o.Metadata.Namespace, o.Metadata.Name
		if !f.isDue("release "+name, f.git(f.clone, "rev-parse", "HEAD"), o) {
			continue
		}
		values := c.kubectl("-n", namespace, "get", "helmrelease/"+name, "-o=jsonpath={.spec.values}")
		run(c.t, values, program(c.t, "env"), "KUBECACHEDIR="+c.scratch, program(c.t, "helm"), "--kubeconfig", c.path("kubeconfig"),
			"upgrade", "--install", "--no-hooks", "-n", namespace, "-f", "-", name, filepath.Join(f.clone, "charts", name)).shows(c.t, 0)
		f.setStatus(namespace, "helmrelease/"+name, fmt.Sprintf(`{"conditions": [{"type": "Ready", "status": "True", "observedGeneration": %d}]}`, o.Metadata.Generation))
	}
}

func TestRunbookHelmRelease(t *testing.T) {
	t.Parallel()
	s := twoPools(t, "runbook/helm-flux")
	c, f := s.c, newForge(s)
	c.kubectl("label", "node/new", "pool=new")
	c.kubectl("taint", "node", "new", "dedicated-")
	c.installAgentCRDs("helm.toolkit.fluxcd.io", "v2", map[string]string{"HelmRelease": "helmreleases"})
	f.bootstrapFlux()
	s.standIns = append(s.standIns, f.helmController)
	s.awaitPlacements("queue=old web=old")
	s.plan("--replace-label=pool=old:pool=new", ".")

	c.kubectl("-n", "shop", "annotate", "--overwrite", "deployment/shop-web", "meta.helm.sh/release-name=another")
	s.stops("does not belong to the Helm release shop", "", "Look at", "Save the", "Try the edits")
	c.kubectl("-n", "shop", "annotate", "--overwrite", "deployment/shop-web", "meta.helm.sh/release-name=shop")
	s.last = ""
	s.pass("", 1, 2, 3, 4)
	f.merge("apps/shop.yaml")
	s.pass("", 5, 6, 7, 8)
	s.awaitPlacements("queue=new web=new")

	f.setStatus("shop", "helmrelease/shop", `{"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]}`)
	s.stops("is not ready", "patience=1", "Step 8. ")

	s.pass("CONFIRM=rollback", 9)
	f.merge("apps/shop.yaml")
	s.pass("CONFIRM=rollback", 10)
	s.awaitPlacements("queue=old web=old")

	c.kubectl("-n", "shop", "patch", "helmrelease/shop", "--type=merge", `-p={"spec": {"suspend": true}}`)
	s.stops("is suspended, so the change would never arrive", "", "Look at")
}
