package main

import (
	"maps"
	"os"
	"strings"
	"testing"
)

const webTemplate = `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}-{{ .Chart.Name }} }
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      containers: [{name: main, image: main, args: [{{ .Values.password | quote }}]}]
`

// withChart adds a chart whose pods fit the pool general. The pool big has a taint.
func withChart(files tree) tree {
	all := tree{
		".git/HEAD": "",
		"nodes.yaml": "{apiVersion: v1, kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a, pool: general}}, status: {nodeInfo: {kubeletVersion: v1.31.2}}}\n---\n" +
			"{apiVersion: v1, kind: Node, metadata: {name: b, labels: {kubernetes.io/hostname: b, pool: big}}, spec: {taints: [{key: big, effect: NoSchedule}]}}",
		"charts/web/Chart.yaml":         "{apiVersion: v2, name: web, version: 1.2.0}",
		"charts/web/values.yaml":        "password: none\nnodeSelector:\n  pool: general\n",
		"charts/web/templates/web.yaml": webTemplate,
	}
	maps.Copy(all, files)
	return all
}

const (
	onBig      = "nodeSelector:\n  pool: big\n"
	localChart = "  chart: {spec: {chart: ./charts/web, sourceRef: {kind: GitRepository, name: flux-system}}}\n"
)

func helmRelease(name, spec string) string {
	return "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: " + name + ", namespace: apps}\nspec:\n" + spec
}

func application(name, spec string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: " + name + "}\nspec:\n  destination: {namespace: apps}\n" + spec
}

func valuesIn(kind, name, field, values string) string {
	return "apiVersion: v1\nkind: " + kind + "\nmetadata: {name: " + name + ", namespace: apps}\n" + field + ":\n  values.yaml: |\n    " + strings.ReplaceAll(values, "\n", "\n    ")
}

// In each case one line sends the pods to the tainted pool, and another that says the same loses.
func TestHelmFindingsPointAtTheValueThatDecides(t *testing.T) {
	for name, c := range map[string]struct {
		files tree
		want  string
	}{
		"Flux: values over valuesFrom": {tree{
			"a.yaml":  helmRelease("shop", localChart+"  valuesFrom: [{kind: ConfigMap, name: v}]\n  values:\n    nodeSelector:\n      pool: big\n"),
			"cm.yaml": valuesIn("ConfigMap", "v", "data", onBig),
		}, "a.yaml:9: error: Deployment apps/shop-web: in release shop, from web/templates/web.yaml: no node"},
		"Flux: the later of valuesFrom": {tree{
			"a.yaml": helmRelease("shop", localChart+"  valuesFrom: [{kind: ConfigMap, name: v}, {kind: Secret, name: w}]\n"),
			"v.yaml": valuesIn("ConfigMap", "v", "data", onBig), "w.yaml": valuesIn("Secret", "w", "stringData", "password: hunter2\n"+onBig),
		}, "w.yaml:8: error"},
		"Flux: targetPath": {tree{
			"a.yaml": helmRelease("shop", localChart+"  valuesFrom: [{kind: ConfigMap, name: v, valuesKey: p, targetPath: nodeSelector.pool}]\n  values: {nodeSelector: {pool: general}}\n"),
			"v.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: v, namespace: apps}\ndata:\n  p: big\n",
		}, "v.yaml:5: error"},
		"Flux: a generator's file": {tree{
			"app/kustomization.yaml": "namespace: apps\nresources: [a.yaml]\nconfigMapGenerator: [{name: v, files: [values.yaml], options: {disableNameSuffixHash: true}}]\n",
			"app/a.yaml":             helmRelease("shop", localChart+"  valuesFrom: [{kind: ConfigMap, name: v}]\n"), "app/values.yaml": onBig,
		}, "app/values.yaml:2: error"},
		"Flux: valuesFiles replace the defaults": {tree{
			"charts/web/values.yaml": onBig + "tolerations: [{operator: Exists}]\n", "prod.yaml": onBig,
			"a.yaml": helmRelease("shop", "  chartRef: {kind: HelmChart, name: web}\n"),
			"sources/web.yaml": "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmChart\nmetadata: {name: web, namespace: apps}\n" +
				"spec: {chart: charts/web, sourceRef: {kind: GitRepository, name: flux-system}, valuesFiles: [prod.yaml]}",
		}, "prod.yaml:2: error"},
		"Flux: a post-renderer": {tree{"a.yaml": helmRelease("shop", localChart+"  postRenderers:\n  - kustomize:\n      patches:\n      - target: {kind: Deployment}\n        patch: |\n"+
			"          - {op: replace, path: /spec/template/spec/nodeSelector/pool, value: big}\n")}, "a.yaml:11: error"},
		"Flux: a value that a post-renderer leaves": {tree{"a.yaml": helmRelease("shop", localChart+"  values: {nodeSelector: {pool: big}}\n"+
			"  postRenderers: [{kustomize: {images: [{name: main, newTag: v2}]}}]\n")}, "a.yaml:6: error"},
		"Flux: a variable in text": {tree{
			"clusters/prod/apps.yaml": "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\nspec:\n  path: ./app\n  postBuild:\n    substitute:\n      A: a\n      POOL: big\n",
			"app/a.yaml":              helmRelease("shop", localChart+"  valuesFrom: [{kind: ConfigMap, name: v}]\n"),
			"app/v.yaml":              valuesIn("ConfigMap", "v", "data", "a: ${A}\nnodeSelector:\n  pool: ${POOL}\n"),
		}, "clusters/prod/apps.yaml:9: error"},
		"Flux: a Secret that is not at hand": {tree{"a.yaml": helmRelease("shop", localChart+"  values: {nodeSelector: {pool: big}}\n  valuesFrom: [{kind: Secret, name: w}]\n")},
			"a.yaml:6: warning: Deployment apps/shop-web: in release shop, from web/templates/web.yaml: unless what berth leaves out at a.yaml:7"},
		"Argo CD: files of another source": {tree{"env/a.yaml": onBig, "env/b.yaml": onBig, "app.yaml": application("shop",
			"  sources:\n  - {ref: own}\n  - {path: charts/web, helm: {releaseName: store, ignoreMissingValueFiles: true, valueFiles: [no.yaml, $own/env/b.yaml, '/env/*.yaml']}}\n")},
			"env/a.yaml:2: error: Deployment apps/store-web"},
		"Argo CD: valuesObject hides values": {tree{"app.yaml": application("shop",
			"  source:\n    path: charts/web\n    helm:\n      values: 'tolerations: [{operator: Exists}]'\n      valuesObject: {nodeSelector: {pool: big}}\n")}, "app.yaml:10: error"},
		"Argo CD: a source file": {tree{
			"app.yaml":                       application("shop", "  source: {path: charts/web, helm: {parameters: [{name: nodeSelector.pool, value: big}]}}\n"),
			"charts/web/.argocd-source.yaml": "helm:\n  parameters:\n  - {name: nodeSelector.pool, value: big}\n",
		}, "charts/web/.argocd-source.yaml:3: error"},
		"Argo CD: through a chart that deploys itself too": {tree{
			"root.yaml": application("root", "  source: {path: charts/root}\n"), "charts/root/Chart.yaml": "{apiVersion: v2, name: root, version: 1.0.0}",
			"charts/root/values.yaml": "unread: big\nshop: big\n",
			"charts/root/templates/apps.yaml": application("root", "  source: {path: charts/root}\n---\n") +
				application("shop", "  source:\n    path: charts/web\n    helm:\n      values: |\n        nodeSelector:\n          pool: {{ .Values.shop }}\n"),
		}, "charts/root/values.yaml:2: error"},
		"Argo CD: a generator's file": {tree{"teams/shop/team.yaml": "unread: big\npool: big\n", "set.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: all}\nspec:\n" +
			"  goTemplate: true\n  generators: [{git: {files: [{path: teams/*/team.yaml}]}}]\n  template:\n    metadata: {name: '{{.path.basename}}'}\n" +
			"    spec: {source: {path: charts/web, helm: {valuesObject: {nodeSelector: {pool: '{{.pool}}'}}}}}\n"}, "teams/shop/team.yaml:2: error: Deployment shop-web"},
		"kustomize: the file over inline": {tree{"site.yaml": onBig,
			"kustomization.yaml": "helmCharts: [{name: web, releaseName: shop, valuesFile: site.yaml, valuesMerge: merge, valuesInline: {nodeSelector: {pool: big}}}]"}, "site.yaml:2: error"},
		"kustomize: inline over the file, in a base": {tree{"base/site.yaml": onBig, "prod/kustomization.yaml": "namePrefix: prod-\nresources: [../base]",
			"base/kustomization.yaml": "helmGlobals: {chartHome: ../charts}\nhelmCharts:\n- {name: web, releaseName: shop, valuesFile: site.yaml, valuesInline: {nodeSelector: {pool: big}}}"},
			"base/kustomization.yaml:3: error: Deployment prod-shop-web"},
		"k3s: the config over the chart": {tree{
			"a.yaml": "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {name: shop}\nspec: {chart: web, repo: 'https://charts.example', values: {nodeSelector: {pool: big}}}",
			"b.yaml": "apiVersion: helm.cattle.io/v1\nkind: HelmChartConfig\nmetadata: {name: shop}\nspec:\n  valuesContent: |\n    nodeSelector:\n      pool: big\n",
		}, "b.yaml:7: error"},
		"helmfile: a null with no default": {tree{"a.yaml": "nodeSelector: {disk: ssd}", "b.yaml": "nodeSelector:\n  disk: null\n",
			"helmfile.yaml": "releases: [{name: shop, chart: ./charts/web, values: [a.yaml, b.yaml]}]"}, "b.yaml:2: error"},
		"the config": {tree{"a.yaml": onBig, ".berth.yaml": "apiVersion: berth/v1\nkind: Check\nspec:\n  clusters:\n  - name: prod\n    deploy:\n    - path: charts/web\n      values: [a.yaml]\n" +
			"      set:\n        nodeSelector.pool: big\n"}, ".berth.yaml:10: error: Deployment web-web"},
		"a chart that nothing deploys": {tree{"charts/web/values-prod.yaml": onBig}, "charts/web/values-prod.yaml:2: warning"},
		"Helm 3 would differ": {tree{"a.yaml": "a: 1\n---\n" + onBig, "app.yaml": application("shop", "  source: {path: charts/web, helm: {valueFiles: [/a.yaml]}}\n")},
			"a.yaml:4: warning: Deployment apps/shop-web: in release shop, from web/templates/web.yaml: unless Helm 3"},
		"the template": {tree{"a.yaml": helmRelease("shop", localChart+"  values: {unread: big}\n"),
			"charts/web/templates/web.yaml": strings.Replace(webTemplate, "{{ toJson .Values.nodeSelector }}", `{pool: {{ if eq .Capabilities.KubeVersion.Minor "31" }}big{{ end }} }`, 1)},
			"charts/web/templates/web.yaml:9: error"},
		"one line that prints several wrong fields": {tree{"a.yaml": helmRelease("shop", localChart),
			"charts/web/templates/web.yaml": strings.Replace(webTemplate, "tolerations: {{ toJson .Values.tolerations }}", "affinity: {{ toJson .Release }}", 1)},
			"web.yaml:10: error: Deployment apps/shop-web: in release shop, from web/templates/web.yaml: the API server refuses or drops IsInstall: it is no field of affinity; the same goes for IsUpgrade"},
		"a value that the template tests": {tree{"a.yaml": helmRelease("shop", localChart+"  values: {size: big}\n"), "charts/web/templates/web.yaml": strings.Replace(webTemplate,
			"{{ toJson .Values.nodeSelector }}", `{{ if eq .Values.size "big" }}{pool: big}{{ end }}`, 1)}, "a.yaml:6: error"},
		"one cause in two releases": {tree{"charts/web/values.yaml": onBig, "a.yaml": helmRelease("shop", localChart+"---\n") + helmRelease("mail", localChart)},
			"(pool=big); the same goes for Deployment apps/mail-web [placement]"},
	} {
		t.Run(name, func(t *testing.T) {
			files := withChart(c.files)
			args := []string{"--with", "nodes.yaml", "."}
			if strings.HasPrefix(name, "k3s") {
				args = append(args, "--charts", "charts", "--exclude", "charts")
			}
			files.enter(t)
			out := berth("", append([]string{"check"}, args...)...)
			if !strings.Contains(out.stdout, c.want) || strings.Count(out.stdout, " [placement]\n") != 1 {
				t.Errorf("want one finding with %q:\n%s%s", c.want, out.stdout, out.stderr)
			}
			if out := berth("", append([]string{"render"}, args...)...); strings.Contains(out.stdout, "hunter2") {
				t.Errorf("the render shows a secret:\n%s", out.stdout)
			}
		})
	}
}

func TestHelmCountsWhatItCannotRender(t *testing.T) {
	withChart(tree{
		"charts/web/Chart.yaml":         "apiVersion: v2\nname: web\nversion: 1.2.0\ndependencies:\n- {name: db, version: 2.x, repository: 'https://me:hunter2@charts.example'}\n",
		"charts/web/templates/key.yaml": "a: {{ .Values.private.key }}",
		"charts/web/templates/test.yaml": strings.Replace(webTemplate, "metadata: {name: {{ .Release.Name }}-{{ .Chart.Name }} }",
			"metadata: {name: smoke, annotations: {helm.sh/hook: test}}", 1),
		"a.yaml":               helmRelease("shop", localChart+"  values: {db: {nodeSelector: {pool: gone}}, unread: {nodeSelector: {pool: gone}}}\n"),
		"b.yaml":               application("mail", "  source: {path: charts/web, plugin: {}}\n"),
		"helmfile.yaml.gotmpl": "releases:\n- name: queue\n  chart: {{ env \"CHART\" }}\n  set:\n  - name: no.release\n",
	}).enter(t)
	out := berth("", "check", "--verbose", "--with", "nodes.yaml", ".").expect(t, exitDone,
		"charts/web/Chart.yaml:5: not checked: release shop: the dependency db 2.x of https://charts.example is not at hand",
		"charts/web/templates/key.yaml:1: not checked: release shop: the template web/templates/key.yaml fails at .Values.private.key",
		"Application mail runs a plugin", "release queue: only helmfile", "no node meets the placement in spec.values.db", " 1 warning;",
		"checked 1 pod template and 1 selector", "3 of 3 releases not fully rendered", "run: berth charts --pull --with nodes.yaml .")
	if strings.Contains(out.stdout+out.stderr+berth("", "check", "--format", "json", ".").stdout+berth("", "charts", ".").stdout, "hunter2") {
		t.Error("the password of a repository is shown")
	}

	vendor := t.TempDir()
	tree{"db/Chart.yaml": "{apiVersion: v2, name: db, version: 2.3.0}", "db/values.yaml": "password: none", "db/templates/db.yaml": webTemplate}.write(t, vendor)
	berth("", "check", "--with", "nodes.yaml", "--charts", vendor, ".").expect(t, exitDone, "a.yaml:6: warning: Deployment apps/shop-db", "berth: used db 2.3.0 for 2.x")
	berth("", "charts", "--charts", vendor, ".").expect(t, exitDone, "db     2.x      2.3.0  https://charts.example")
}

func TestHelmReadsNothingOutsideTheRepository(t *testing.T) {
	outside := t.TempDir()
	tree{"key.txt": "hunter2"}.write(t, outside)
	withChart(tree{
		"shared.txt": "shared", "a.yaml": helmRelease("shop", localChart),
		"charts/web/templates/files.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: "{{ .Files.Get "in.txt" }}-{{ .Files.Get "out.txt" }}-"}}`,
	}).enter(t)
	if os.Symlink("../../shared.txt", "charts/web/in.txt") != nil || os.Symlink(outside+"/key.txt", "charts/web/out.txt") != nil {
		t.Skip("there are no links here")
	}
	berth("", "render", ".").expect(t, exitDone, "a: shared--", "out.txt cannot be read: it leads out of the repository")
}

func TestEveryRuleSeesWhatAChartMakes(t *testing.T) {
	withChart(tree{
		"a.yaml": helmRelease("shop", localChart+"  values:\n    selector: pool=general\n"),
		"charts/web/templates/che.yaml": "apiVersion: org.eclipse.che/v2\nkind: CheCluster\nmetadata: {name: che}\n" +
			"spec: {components: {cheServer: {extraProperties: {CHE_WORKSPACE_POD_NODE__SELECTOR: {{ .Values.selector }} }}}}",
	}).enter(t)
	berth("", "check", ".").expect(t, exitDone, "a.yaml:7: warning: CheCluster apps/che: ", "in release shop, from web/templates/che.yaml: Che ignores")
}

func TestClassesInTheValuesOfAnAbsentChart(t *testing.T) {
	tree{
		"cluster.yaml": "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast, uid: a}, provisioner: ebs.csi.aws.com}",
		"a.yaml":       application("shop", "  source:\n    chart: web\n    helm:\n      values: |\n        a: {storageClass: fsat}\n        b: {storageClass: '-'}\n        c: {storageClass: fast}\n"),
	}.enter(t)
	berth("", "check", "--with", "cluster.yaml", "a.yaml").expect(t, exitDone, "a.yaml:10: warning: Application shop: the cluster has no StorageClass fsat", "did you mean fast?", " 1 warning;")
}

func TestPodsWithNoNamespaceMeetTheirExportedClaims(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: db}, spec: {nodeSelector: {pool: POOL}, tolerations: [{operator: Exists}], containers: [{name: a, image: a}], " +
		"volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}"
	withChart(tree{"volumes.yaml": "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: apps}, spec: {volumeName: v}}\n---\n" +
		"{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [general]}]}]}}}}"}).enter(t)
	for pool, want := range map[string]string{"big": "it has no namespace; in apps, where the export has its claims, no node can take", "general": " 0 errors;"} {
		berth(strings.Replace(pod, "POOL", pool, 1), "check", "--with", "nodes.yaml", "--with", "volumes.yaml", "-").expect(t, exitDone, want)
	}
}
