package main

import (
	"maps"
	"strings"
	"testing"
)

// shopChart returns a chart in a folder, with defaults that no move edits.
func shopChart(t *testing.T, dir string) tree {
	files := tree{}
	for name, text := range fixture(t, "runbook/helm-by-hand/charts/shop") {
		if name != "values-prod.yaml" {
			files[dir+"/"+name] = text
		}
	}
	return files
}

func TestRunbookLeavesAChartsOutputToItsDeployer(t *testing.T) {
	const (
		values  = "{web: {nodeSelector: {pool: old}}}"
		release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop, namespace: shop},\n" +
			" spec: {chart: {spec: {chart: ./vendor/shop, sourceRef: {kind: GitRepository, name: flux-system}}}, "
		remote = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, spec: {destination: {namespace: shop},\n" +
			" sources: [{repoURL: 'https://git.example.com/x', ref: git}, {repoURL: 'https://charts.example.com', chart: shop, targetRevision: 1.0.0, helm: "
		root = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: root, namespace: argocd}, spec: {source: {repoURL: 'https://git.example.com/x', path: apps}}}"
		k3s  = "{apiVersion: helm.cattle.io/v1, kind: HelmChart, metadata: {name: shop, namespace: shop},\n" +
			" spec: {repo: 'https://charts.example.com', chart: shop, version: 1.0.0, values: " + values + "}}"
		restarts = "shop-web` then restart.**"
	)
	flux := fluxObject("apps", "./apps", "")
	for name, c := range map[string]struct {
		files       tree
		says, lacks []string
	}{
		"values in a ConfigMap": {
			tree{
				"clusters/prod/flux.yaml": flux, "apps/shop.yaml": release + "valuesFrom: [{kind: ConfigMap, name: shop}]}}",
				"apps/map.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shop, namespace: shop}\ndata:\n  values.yaml: |\n    web:\n      nodeSelector: {pool: old}\n",
			},
			[]string{"only at its next `interval`", "retry upgraded shop ", "Wait for Deployment `shop/shop-web`"},
			[]string{"needs a person", "ConfigMap `", "shop-queue", "raise the", "\n  pause "},
		},
		"a HelmRelease that nothing deploys": {
			tree{"shop.yaml": release + "values: " + values + "}}"},
			[]string{"No step upgrades Flux HelmRelease `shop/shop`", restarts, "it has values for a chart"}, []string{"$CONTEXT"},
		},
		"a remote chart with values in its Application": {
			tree{"root.yaml": root, "apps/shop.yaml": remote + "{valuesObject: " + values + "}}]}}"},
			[]string{"retry fetched new argocd application.argoproj.io/root", "apps_Deployment argocd application.argoproj.io/shop"},
			[]string{"needs a person", "new argocd application.argoproj.io/shop"},
		},
		"a remote chart with values in git": {
			tree{"shop.yaml": remote + "{valueFiles: [$git/env/values.yaml]}}]}}", "env/values.yaml": values},
			[]string{"retry synced new argocd application.argoproj.io/shop"}, []string{"needs a person"},
		},
		"k3s under Flux": {
			tree{"clusters/prod/flux.yaml": flux, "apps/shop.yaml": k3s},
			[]string{"k3s HelmChart `shop/shop` to deploy", `released "$BACKUP/old/shop.shop-web.deployment" shop`}, []string{"needs a person", "upgraded "},
		},
		"a chart in a kustomization": {
			tree{"kustomization.yaml": "helmGlobals: {chartHome: vendor}\nhelmCharts: [{name: shop, releaseName: shop, valuesFile: values.yaml}]\n", "values.yaml": values},
			[]string{"which has a Helm chart", restarts}, []string{"$CONTEXT", "could not render"},
		},
		"a manifest among the CRDs": {
			tree{"vendor/shop/crds/plain.yaml": strings.Replace(onOldPool("plain", ""), "'${IMAGE}'", "plain", 1)},
			[]string{"run `helm upgrade`", "`shop/plain` then restart"}, []string{"$CONTEXT"},
		},
		"a chart that is not at hand": {
			tree{"shop.yaml": strings.Replace(remote, "chart: shop", "chart: other", 1) + "{valueFiles: [$git/env/values.yaml]}}]}}", "env/values.yaml": values},
			[]string{"No step covers `env/values.yaml`"}, []string{"$CONTEXT"},
		},
		"one release in two clusters": {
			tree{"values.yaml": values, ".berth.yaml": "apiVersion: berth/v1\nkind: Migration\nspec:\n  clusters:\n" +
				"  - {name: east, deploy: [{path: vendor/shop, values: [values.yaml]}]}\n  - {name: west, deploy: [{path: vendor/shop, values: [values.yaml]}]}\n"},
			[]string{"`east` and `west`: No step upgrades the release shop", "**The pods of Deployment `" + restarts}, []string{"$CONTEXT"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			maps.Copy(c.files, shopChart(t, "vendor/shop"))
			c.files.enter(t)
			page := berth("", "runbook", "--charts", "vendor", "--replace-label", "pool=old:pool=new", ".").expect(t, exitDone, c.says...).stdout
			mustLack(t, page, append(c.lacks, "\n  change ", "remake ", `"$CONTEXT" apply`)...)
		})
	}
}

// Helm cannot change a claim template. Argo CD makes the StatefulSet again, as any other.
func TestRunbookForAChartsNewClass(t *testing.T) {
	for name, c := range map[string]struct{ says, lacks string }{
		"helm-flux":    {"Hold the release back until it has the new values, run `kubectl -n shop delete statefulset/shop-queue --cascade=orphan`", "\n    kubectl --context \"$CONTEXT\" -n shop delete"},
		"helm-by-hand": {"unless you run `kubectl delete statefulset/shop-queue --cascade=orphan` just before it", "$CONTEXT"},
		"helm-argo":    {"\n    kubectl --context \"$CONTEXT\" -n shop delete statefulset/shop-queue --cascade=orphan", "needs a person"},
	} {
		t.Run(name, func(t *testing.T) {
			files := fixture(t, "runbook/"+name)
			files["charts/shop/values.yaml"] += "persistence: {storageClass: gp2}\n"
			files["charts/shop/templates/queue.yaml"] += "  volumeClaimTemplates:\n  - metadata: {name: data}\n    spec:\n      accessModes: [ReadWriteOnce]\n" +
				"      resources: {requests: {storage: 1Gi}}\n      storageClassName: {{ .Values.persistence.storageClass }}\n"
			files.enter(t)
			page := berth("", "runbook", "--replace-class", "gp2:gp3", ".").expect(t, exitDone, c.says, "Existing claims keep their class").stdout
			mustLack(t, page, c.lacks)
		})
	}
}
