package main

import (
	"fmt"
	"strings"
	"testing"
)

func fluxObject(name, path, more string) string {
	return fmt.Sprintf("---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s, namespace: flux-system}\n"+
		"spec: {path: %s, sourceRef: {kind: GitRepository, name: flux-system}%s}\n", name, path, more)
}

func onOldPool(name, more string) string {
	return fmt.Sprintf("---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %s, namespace: shop}\nspec:\n  selector: {matchLabels: {app: a}}\n%s"+
		"  template:\n    metadata: {labels: {app: a}}\n    spec:\n      nodeSelector: {pool: old}\n      containers: [{name: c, image: '${IMAGE}'}]\n", name, more)
}

func planPoolMove(t *testing.T, files tree, texts ...string) string {
	t.Helper()
	files.enter(t)
	return berth("", "runbook", "--replace-label", "pool=old:pool=new", ".").expect(t, exitDone, texts...).stdout
}

func TestRunbookNeverAppliesWhatFluxPatches(t *testing.T) {
	for _, fixture := range []string{"overlays/flux-added-by-parent", "overlays/flux-plain-folder"} {
		enterRepository(t, fixture)
		page := berth("", "runbook", ".").expect(t, exitDone, "commit_change ", "retry synced new ", "Wait for Che", "git revert", "Apply it yourself as you merge").stdout
		mustLack(t, page, `"$CONTEXT" apply`, "\n  change ", "No step applies CheCluster", "The merge deploys", "\n  pause ")
	}
}

func TestRunbookRestartsInTheOrderOfDependencies(t *testing.T) {
	page := planPoolMove(t, tree{
		"clusters/prod/flux.yaml": fluxObject("a", "./a", ", dependsOn: [{name: between}]") + fluxObject("between", "./other", ", dependsOn: [{name: b}]") + fluxObject("b", "./b", ""),
		"a/web.yaml":              onOldPool("web", "") + onOldPool("unheld", "  paused: false\n"),
		"b/api.yaml":              onOldPool("api", ""),
		"other/x.yaml":            "{apiVersion: v1, kind: ConfigMap, metadata: {name: x}}",
	}, "pause shop deployment/web ", "The pods of `shop/unheld` restart as soon as")
	if api, web := strings.Index(page, "Let Deployment `shop/api`"), strings.Index(page, "Let Deployment `shop/web`"); api < 0 || api > web {
		t.Errorf("api does not restart before web:\n%s", page)
	}
	mustLack(t, page, "pause flux-system", "pause shop deployment/unheld", "TARGET=", `"$TARGET"`)
}

func TestRunbookGivesEachClusterOfAPathItsPass(t *testing.T) {
	for name, files := range map[string]tree{
		"flux:clusters/east | flux:clusters/west) PART=1": {"clusters/east/flux.yaml": fluxObject("a", "./a", ""), "clusters/west/flux.yaml": fluxObject("a", "./a", "")},
		"flux:east.yaml:a | flux:west.yaml:a) PART=1":     {"east.yaml": fluxObject("a", "./a", ""), "west.yaml": fluxObject("a", "./a", "")},
	} {
		files["a/web.yaml"] = onOldPool("web", "")
		planPoolMove(t, files, name, "One merge reaches every cluster", "pause shop deployment/web ")
	}
}

func TestRunbookAsksBeforeItCommitsWhatItCannotPlan(t *testing.T) {
	const prometheus = "{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: main}, spec: {nodeSelector: {pool: old}}}"
	for file, text := range map[string]string{"a/prometheus.yaml": prometheus, "chart/values.yaml": "nodeSelector: {pool: old}\n"} {
		page := planPoolMove(t, tree{"clusters/prod/flux.yaml": fluxObject("a", "./a", ""), "a/web.yaml": onOldPool("web", ""), file: text}, "\n  needs unplanned\n")
		mustLack(t, page, `"$TARGET"`)
	}
}

func TestRunbookModernizes(t *testing.T) {
	old := strings.NewReplacer("pool: old", "beta.kubernetes.io/os: linux", "'${IMAGE}'", "web").Replace(onOldPool("web", ""))
	const class = "{apiVersion: storage.k8s.io/v1beta1, kind: StorageClass, metadata: {name: fast}, provisioner: example.com}"
	tree{"web.yaml": old, "class.yaml": class}.enter(t)
	page := berth("", "runbook", "--modernize", ".").expect(t, exitDone, "rollout status deployment/web", `{"nodeSelector":{"kubernetes.io/os":"linux"}}`).stdout
	mustLack(t, page, "No step applies", "new/fast.storageclass")
}

func TestRunbookDeletesNothingThatFluxSkips(t *testing.T) {
	const deletion = "delete statefulset/db"
	for mark, skips := range map[string]bool{"ssa: Merge": false, "ssa: Ignore": true, "reconcile: disabled": true} {
		files := fixture(t, "runbook/flux")
		files["apps/shop.yaml"] = strings.Replace(files["apps/shop.yaml"], "{name: db", "{annotations: {kustomize.toolkit.fluxcd.io/"+mark+"}, name: db", 1)
		files.enter(t)
		page := berth("", "runbook", "--replace-class", "gp2:gp3", ".").expect(t, exitDone).stdout
		if strings.Contains(page, deletion) == skips {
			t.Errorf("with %s:\n%s", mark, page)
		}
	}
}
