package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert"
)

func runGit(t *testing.T, line string) {
	t.Helper()
	settings := words("-c user.name=a -c user.email=a@example.com -c commit.gpgSign=false -c protocol.file.allow=always")
	execute(t, command(t, "git", append(settings, words(line)...)...)).expect(t, 0)
}

func commit(t *testing.T) {
	t.Helper()
	runGit(t, "add .")
	runGit(t, "commit --quiet --message change")
}

// enterCommitted is enter for a git repository.
func (files tree) enterCommitted(t *testing.T) string {
	t.Helper()
	dir := files.enter(t)
	runGit(t, "init --quiet")
	commit(t)
	return dir
}

// apply writes the files in the working directory, and deletes those that are empty.
func (files tree) apply(t *testing.T) {
	t.Helper()
	files.write(t, ".")
	for name, text := range files {
		if text == "" {
			must(t, os.Remove(name))
		}
	}
}

func (files tree) and(more tree) tree {
	all := maps.Clone(files)
	maps.Copy(all, more)
	return all
}

// compared runs check, and gives a line for each thing that it reports.
func compared(t *testing.T, stdin, args string) string {
	t.Helper()
	o := berth(stdin, words("check --format json "+args)...)
	var res convert.Result
	if err := json.Unmarshal([]byte(o.stdout), &res); err != nil {
		t.Fatalf("exit %d: %s", o.code, o.stderr)
	}
	lines := []string{fmt.Sprintf("exit %d, %d older", o.code, res.Summary.OlderFindings)}
	for _, f := range res.Findings {
		if f.Severity != convert.Info {
			lines = append(lines, fmt.Sprintf("%s %s %v", f.Severity, f.Object.Name, f.Clusters.All()))
		}
	}
	where := func(p convert.Placement) string {
		return fmt.Sprint(slices.Concat(p.Pools, p.Nodes, p.Classes))
	}
	for _, m := range res.Moves {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s -> %s at %s:%d %s", m.Cluster, m.Object.Name, where(m.Before), where(m.After), m.File, m.Line, m.Because)))
	}
	for _, u := range res.Unchecked {
		lines = append(lines, fmt.Sprintf("unchecked %s at %s", u.Release, u.File))
	}
	return strings.Join(lines, "\n")
}

func placed(name, spec string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: %s}\nspec:\n  containers: [{name: a, image: a}]\n%s", name, spec)
}

func onPool(name, pool string) string { return placed(name, "  nodeSelector:\n    pool: "+pool+"\n") }

const (
	gateNodes = `apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Node, metadata: {name: a, labels: {pool: x86}}}
- {apiVersion: v1, kind: Node, metadata: {name: b, labels: {pool: big}}}
- {apiVersion: v1, kind: Node, metadata: {name: c, labels: {pool: arm}}, spec: {taints: [{key: arch, value: arm64, effect: NoSchedule}]}}
`
	gateConfig   = "apiVersion: berth/v1\nkind: Check\nmetadata: {name: a}\nspec:\n"
	toleratesArm = "tolerations:\n- key: arch\n  value: arm64\n"
)

var gateChart = tree{
	"chart/Chart.yaml":  "apiVersion: v2\nname: app\nversion: 1.0.0\n",
	"chart/values.yaml": "nodeSelector:\n  pool: arm\n" + toleratesArm,
	"chart/templates/pods.yaml": `{{- range list "web" "job" }}
---
` + placed("{{ . }}", "  nodeSelector: {{ toJson $.Values.nodeSelector }}\n  tolerations: {{ toJson $.Values.tolerations }}\n{{- end }}\n"),
	"env/prod.yaml": "replicas: 1\n",
	"env/test.yaml": "replicas: 1\nnodeSelector:\n  pool: x86\nimage: a\n",
	".berth.yaml":   gateConfig + "  clusters:\n  - each: env/{name}.yaml\n    deploy: [{path: chart, name: app, values: ['env/{name}.yaml']}]\n",
}

func TestBase(t *testing.T) {
	overlays := tree{
		"base/kustomization.yaml": "resources: [web.yaml]\n", "base/web.yaml": onPool("web", "x86"),
		"prod/kustomization.yaml": "resources: [../base]\npatches: [{path: patch.yaml}]\n", "prod/patch.yaml": onPool("web", "big"),
		"test/kustomization.yaml": "resources: [../base]\nnamespace: test\n",
	}
	const nodePool = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: apps}\nspec:\n  template:\n    metadata:\n      labels:\n        pool: apps\n    spec:\n      requirements: []\n"
	const poolsNode = gateNodes + "- {apiVersion: v1, kind: Node, metadata: {name: d, labels: {pool: apps, karpenter.sh/nodepool: apps}}}\n"
	pooled := tree{"pool.yaml": nodePool, "web.yaml": onPool("web", "apps"), "nodes.yaml": poolsNode}
	claim := func(class string) string {
		return "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec:\n  storageClassName: " + class + "\n  accessModes: [ReadWriteOnce]\n  resources: {requests: {storage: 1Gi}}\n"
	}
	remote := func(version string) string {
		return "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: db}\nspec:\n  destination: {namespace: db, name: in-cluster}\n  source: {repoURL: 'https://charts.example', chart: db, targetRevision: " + version + "}\n"
	}
	vendored := func(version, pool string) tree {
		return tree{"db.yaml": remote(version), "vendor/db/Chart.yaml": "apiVersion: v2\nname: db\nversion: " + version + "\n", "vendor/db/templates/db.yaml": onPool("db", pool)}
	}
	apps := tree{
		"apps/Chart.yaml": gateChart["chart/Chart.yaml"], "app/Chart.yaml": gateChart["chart/Chart.yaml"], "app/values.yaml": "size: small\n",
		"app/templates/pod.yaml": placed("{{ .Release.Name }}", `  nodeSelector: {pool: {{ eq .Values.size "large" | ternary "big" "x86" }} }`),
		"apps/values.yaml":       "one:\n  size: small\ntwo:\n  size: large\n  tag: a\n",
		"apps/templates/apps.yaml": `{{- range $name, $values := .Values }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: {{ $name }} }
spec:
  destination: {namespace: apps, name: in-cluster}
  source:
    repoURL: https://git.example/repo
    path: app
    helm:
      values: |
        {{- toYaml $values | nindent 8 }}
{{- end }}
`,
		".berth.yaml": gateConfig + "  clusters: [{name: prod, deploy: [{path: apps}]}]\n",
	}
	flux := func(pool string) tree {
		return tree{"apps/web.yaml": onPool("web", "${POOL}"), "clusters/prod/apps.yaml": `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild:
    substitute:
      POOL: ` + pool + "\n"}
	}
	const class = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: ssd}\nprovisioner: ebs.csi.aws.com\nvolumeBindingMode: WaitForFirstConsumer\n"
	stored := tree{"a.yaml": placed("db", "  volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]\n"), "b.yaml": claim("ssd"), "class.yaml": class}
	replicated := func(kind, pool string) tree {
		return tree{"a.yaml": "apiVersion: apps/v1\nkind: " + kind + "\nmetadata: {name: web}\nspec:\n  selector: {matchLabels: {a: b}}\n  template:\n    metadata: {labels: {a: b}}\n" +
			"    spec: {containers: [{name: a, image: a}], nodeSelector: {pool: " + pool + "}}\n"}
	}
	const sizedNodes = gateNodes + "- {apiVersion: v1, kind: Node, metadata: {name: d, labels: {pool: small}}, spec: {taints: [{key: own, effect: NoSchedule}]}, status: {allocatable: {cpu: 2}}}\n"
	const limits = "apiVersion: v1\nkind: LimitRange\nmetadata: {name: a, namespace: shop}\nspec:\n  limits:\n  - type: Container\n    defaultRequest:\n      cpu: "
	layered := func(first, second string) tree {
		return tree{".berth.yaml": "", "app.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: app}\nspec:\n  destination: {namespace: a, name: in-cluster}\n" +
			"  source:\n    repoURL: https://git.example/repo\n    path: chart\n    helm:\n      valueFiles:\n      - " + first + "\n      - ../env/prod.yaml\n      - " + second + "\n"}
	}
	fromConfigMap := func(name string) tree {
		return tree{".berth.yaml": "", "clusters/prod/values.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: values, namespace: a}\ndata: {values.yaml: 'nodeSelector: {pool: big}'}\n",
			"clusters/prod/app.yaml": "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: app, namespace: a}\nspec:\n" +
				"  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}\n  valuesFrom: [{kind: ConfigMap, name: " + name + "}]\n"}
	}
	const custom = "apiVersion: example.com/v1\nkind: Queue\nmetadata: {name: q}\nspec:\n  size: 1\n"

	for _, c := range []struct {
		name          string
		base, changes tree
		want          string
	}{
		{"an old error moves to another line and file", tree{"a.yaml": onPool("web", "gone")}, tree{"a.yaml": "", "b.yaml": "# moved\n" + onPool("web", "gone")}, "exit 0, 1 older"},
		{"an old error gets another name", tree{"a.yaml": onPool("job-1a", "gone")}, tree{"a.yaml": onPool("job-2b", "gone")}, "exit 0, 1 older"},
		{"a second workload gets it", tree{"a.yaml": onPool("web", "gone")}, tree{"a.yaml": onPool("api", "gone") + "---\n" + onPool("web", "gone")}, "exit 1, 1 older\nerror api []"},
		{"one typo takes the place of another", tree{"a.yaml": onPool("web", "gone")}, tree{"a.yaml": onPool("web", "x68")}, "exit 1, 0 older\nerror web []"},
		{"the same is said otherwise", tree{"a.yaml": onPool("web", "x86")},
			tree{"a.yaml": placed("web", "  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [x86]}]}]}}}\n")}, "exit 0, 0 older"},
		{"a selector is dropped", tree{"a.yaml": onPool("web", "x86") + "  priority: 0\n"}, tree{"a.yaml": placed("web", "  priority: 0\n")}, "exit 0, 0 older\nweb [x86] -> [big x86] at a.yaml:6 drops nodeSelector (pool=x86)"},
		{"a class changes", stored.and(tree{"class.yaml": ""}), tree{"b.yaml": claim("hdd")},
			"exit 0, 0 older\ndb [big x86 ssd] -> [big x86 hdd] at b.yaml:5 changes the class from ssd to hdd"},
		{"an unknown kind gets a selector", tree{"a.yaml": custom}, tree{"a.yaml": custom + "  nodeSelector: {pool: big}\n"}, "exit 0, 0 older\nq [arm big x86] -> [big] at a.yaml:6 sets nodeSelector to pool=big"},

		{"a workload gets another kind", replicated("Deployment", "x86"), replicated("StatefulSet", "big"), "exit 0, 0 older\nweb [x86] -> [big] at a.yaml:8 sets nodeSelector to pool=big"},
		{"the folders of namesakes are renamed", tree{"dev/a.yaml": onPool("web", "x86"), "prod/a.yaml": onPool("web", "big")},
			tree{"dev/a.yaml": "", "prod/a.yaml": "", "test/a.yaml": onPool("web", "x86"), "live/a.yaml": onPool("web", "big")}, "exit 0, 0 older"},
		{"an error passes to a namesake", tree{"dev/a.yaml": onPool("web", "gone"), "prod/a.yaml": onPool("web", "big")}, tree{"dev/a.yaml": onPool("web", "big"), "prod/a.yaml": onPool("web", "gone")},
			"exit 1, 0 older\nerror web []\nweb [] -> [big] at dev/a.yaml:7 sets nodeSelector to pool=big\nweb [big] -> [] at prod/a.yaml:7 sets nodeSelector to pool=gone"},
		{"a cluster with an old error is renamed", gateChart.and(tree{"env/prod.yaml": "tolerations: []\n"}), tree{"env/prod.yaml": "", "env/live.yaml": "tolerations: []\n"}, "exit 0, 1 older"},
		{"a selector is dropped from a renamed file", tree{"a.yaml": onPool("web", "x86") + "  priority: 0\n"}, tree{"a.yaml": "", "b.yaml": placed("web", "  priority: 0\n")},
			"exit 0, 0 older\nweb [x86] -> [big x86] at b.yaml:4 drops nodeSelector (pool=x86)"},
		{"a selector is dropped at the end of an object", tree{"a.yaml": onPool("web", "x86") + "---\n" + onPool("api", "big")}, tree{"a.yaml": placed("web", "") + "---\n" + onPool("api", "big")},
			"exit 0, 0 older\nweb [x86] -> [big x86] at a.yaml:4 drops nodeSelector (pool=x86)"},
		{"a workload gets another name and version", tree{"a.yaml": onPool("job-1a", "x86")}, tree{"a.yaml": strings.Replace(onPool("job-2b", "big"), "image: a", "image: 'a:2'", 1)},
			"exit 0, 0 older\njob-2b [x86] -> [big] at a.yaml:7 sets nodeSelector to pool=big"},
		{"another takes its place", tree{"a.yaml": onPool("backup", "x86")}, tree{"a.yaml": strings.Replace(onPool("report", "big"), "image: a", "image: a, args: [report]", 1)}, "exit 0, 0 older"},
		{"one takes the place of two", tree{"a.yaml": onPool("a", "x86") + "---\n" + onPool("b", "big")}, tree{"a.yaml": onPool("c", "big")}, "exit 0, 0 older"},
		{"a placeholder names no pools", tree{"a.yaml": onPool("web", "x86")}, tree{"a.yaml": onPool("web", "${POOL}")},
			"exit 0, 0 older\nweb [x86] -> [] at a.yaml:7 sets nodeSelector to pool=${POOL}\nunchecked  at a.yaml"},
		{"a taint gives way to a request as the fault", tree{"nodes.yaml": sizedNodes, "a.yaml": onPool("web", "small")},
			tree{"a.yaml": strings.Replace(onPool("web", "small"), "image: a", "image: a, resources: {requests: {cpu: 4}}", 1) + "  tolerations: [{key: own}]\n"}, "exit 1, 0 older\nerror web []"},
		{"a default request grows", tree{"nodes.yaml": sizedNodes, "a.yaml": placed("web, namespace: shop", "  tolerations: [{key: own}]\n"), "limits.yaml": limits + "1\n"}, tree{"limits.yaml": limits + "4\n"},
			"exit 0, 0 older\nweb [big small x86] -> [big x86] at limits.yaml:8 sets requests to cpu 4"},
		{"a class is deleted", stored, tree{"class.yaml": ""}, "exit 0, 0 older\nwarning db []\ndb [big x86 ssd] -> [ssd] at class.yaml:0 deletes StorageClass ssd"},
		{"a class is deleted, and the export has it", stored.and(tree{"nodes.yaml": gateNodes + "---\n" + class}), tree{"class.yaml": ""},
			"exit 0, 0 older\nwarning db []\ndb [big x86 ssd] -> [ssd] at class.yaml:0 deletes StorageClass ssd"},
		{"a class moves to another file", stored, tree{"class.yaml": "", "infra/class.yaml": class}, "exit 0, 0 older"},
		{"the file of a class breaks", stored, tree{"class.yaml": "a: [\n" + class}, "exit 1, 0 older\nerror  []"},

		{"a patch hides a change of the base", overlays, tree{"base/web.yaml": onPool("web", "arm")}, "exit 1, 0 older\nerror web []\nweb [x86] -> [] at base/web.yaml:7 sets nodeSelector to pool=arm"},
		{"a patch changes", overlays, tree{"prod/patch.yaml": onPool("web", "x86")}, "exit 0, 0 older\nweb [big] -> [x86] at prod/patch.yaml:7 sets nodeSelector to pool=x86"},
		{"a patch is no longer listed", overlays, tree{"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: ''\n", "prod/patch.yaml": ""}, "exit 0, 0 older\nweb [big] -> [x86] at prod/patch.yaml:0 sets nodeSelector to pool=x86"},
		{"an unlisted patch stays", overlays, tree{"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: ''\n", "base/web.yaml": onPool("web", "x86") + "  priority: 0\n"},
			"exit 0, 0 older\nweb [big] -> [x86] at prod/kustomization.yaml:2 sets nodeSelector to pool=x86"},
		{"a variable changes", flux("x86"), flux("big"), "exit 0, 0 older\nclusters/prod web [x86] -> [big] at clusters/prod/apps.yaml:9 sets nodeSelector to pool=big"},
		{"a build breaks", overlays, tree{"test/kustomization.yaml": "resources: [../base, lost.yaml]\nnamespace: test\n"}, "exit 0, 0 older\nwarning  []\nunchecked overlay test at test/kustomization.yaml"},

		{"a value changes", gateChart, tree{"env/test.yaml": strings.Replace(gateChart["env/test.yaml"], "x86", "big", 1)},
			"exit 0, 0 older\ntest web [x86] -> [big] at env/test.yaml:3 sets nodeSelector to pool=big\ntest job [x86] -> [big] at env/test.yaml:3 sets nodeSelector to pool=big"},
		{"an empty list hides a default", gateChart, tree{"env/prod.yaml": "replicas: 2\nimage: b\ntolerations: []\n"},
			"exit 1, 0 older\nerror web [prod]\nprod web [arm] -> [] at env/prod.yaml:3 drops the toleration for arch=arm64\nprod job [arm] -> [] at env/prod.yaml:3 drops the toleration for arch=arm64"},
		{"a deleted value uncovers a default", gateChart, tree{"env/test.yaml": "replicas: 1\nimage: a\n"},
			"exit 0, 0 older\ntest web [x86] -> [arm] at env/test.yaml:2 sets nodeSelector to pool=arm\ntest job [x86] -> [arm] at env/test.yaml:2 sets nodeSelector to pool=arm"},
		{"a template computes the pool from what a parent passes on", apps, tree{"apps/values.yaml": "one:\n  size: large\ntwo:\n  tag: a\n"},
			"exit 0, 0 older\nprod one [x86] -> [big] at apps/values.yaml:2 sets nodeSelector to pool=big\nprod two [big] -> [x86] at apps/values.yaml:4 sets nodeSelector to pool=x86"},
		{"a values file breaks", gateChart, tree{"env/test.yaml": "a: [\n" + gateChart["env/test.yaml"]}, "exit 1, 0 older\nerror  []\nunchecked release app (chart) at env/test.yaml"},
		{"values come from a ConfigMap that is not there", gateChart.and(fromConfigMap("values")), tree{"clusters/prod/app.yaml": fromConfigMap("other")["clusters/prod/app.yaml"]},
			"exit 0, 0 older\nunchecked app at clusters/prod/app.yaml"},
		{"values files change places", gateChart.and(layered("../env/big.yaml", "../env/test.yaml")).and(tree{"env/big.yaml": "nodeSelector: {pool: big}\n"}), tree{"app.yaml": layered("../env/test.yaml", "../env/big.yaml")["app.yaml"]},
			"exit 0, 0 older\n. web [x86] -> [big] at app.yaml:11 sets nodeSelector to pool=big\n. job [x86] -> [big] at app.yaml:11 sets nodeSelector to pool=big"},
		{"an unread value is old", gateChart.and(tree{"env/prod.yaml": "storageClass: fast\n"}), tree{"env/prod.yaml": "a: b\nstorageClass: fast\n"}, "exit 0, 1 older"},
		{"a new cluster gets an old error", gateChart.and(tree{"chart/values.yaml": "nodeSelector: {pool: arm}\n"}), tree{"env/qa.yaml": "replicas: 1\n"}, "exit 1, 0 older\nerror web [qa]"},
		{"the base has no config", gateChart.and(tree{".berth.yaml": "", "env/prod.yaml": "tolerations: []\n"}), tree{".berth.yaml": gateChart[".berth.yaml"]}, "exit 0, 1 older"},
		{"the base has its own config", tree{"a.yaml": onPool("web", "gone"), ".berth.yaml": gateConfig + "  exclude: [a.yaml]\n", "b.yaml": onPool("b", "x86")}, tree{".berth.yaml": gateConfig + "  strict: true\n"}, "exit 1, 0 older\nerror web []"},
		{"a missing chart is only named if it changes", tree{"db.yaml": remote("1.0.0"), "a.yaml": onPool("web", "x86")}, tree{"a.yaml": "# b\n" + onPool("web", "x86")}, "exit 0, 0 older"},
		{"a missing chart changes", tree{"db.yaml": remote("1.0.0")}, tree{"db.yaml": remote("2.0.0")}, "exit 0, 0 older\nunchecked db at db.yaml"},
		{"each side has its own charts", vendored("1.0.0", "x86").and(tree{".berth.yaml": gateConfig + "  charts: [vendor]\n  exclude: [vendor]\n"}), vendored("2.0.0", "big"),
			"exit 0, 0 older\n. db [x86] -> [big] at db.yaml:6 sets nodeSelector to pool=big"},

		{"a pool is tainted", pooled, tree{"pool.yaml": nodePool + "      taints:\n      - {key: own, effect: NoSchedule}\n"},
			"exit 1, 0 older\nerror web []\nweb [apps] -> [] at pool.yaml:12 changes NodePool apps: adds the taint own:NoSchedule"},
		{"a pool loses a label", pooled, tree{"pool.yaml": strings.Replace(nodePool, "pool: apps", "{}", 1)},
			"exit 1, 0 older\nerror web []\nweb [apps] -> [] at pool.yaml:8 changes NodePool apps: drops pool=apps"},
		{"a pool is deleted", pooled, tree{"pool.yaml": ""}, "exit 1, 0 older\nerror web []\nweb [apps] -> [] at pool.yaml:0 deletes NodePool apps"},
		{"a pool is deleted, and the export has it", pooled.and(tree{"nodes.yaml": poolsNode + "---\n" + nodePool}), tree{"pool.yaml": ""}, "exit 1, 0 older\nerror web []\nweb [apps] -> [] at pool.yaml:0 deletes NodePool apps"},
		{"a pool moves to another file", pooled, tree{"pool.yaml": "", "infra/pool.yaml": nodePool}, "exit 0, 0 older"},

		{"Terraform changes, with no plan", tree{"a.yaml": onPool("web", "x86"), "a.tf": "resource \"aws_eks_node_group\" \"a\" {}\n", "b.tf": "# a\n"}, tree{"a.tf": "# gone\n", "b.tf": "# b\n"}, "exit 0, 0 older\nunchecked  at a.tf"},

		{"--with describes both sides", tree{"a.yaml": onPool("web", "big")}, tree{"nodes.yaml": strings.Replace(gateNodes, "big", "huge", 1)}, "exit 0, 1 older"},
		{"a damaged export is never old", tree{"a.yaml": onPool("web", "big"), "nodes.yaml": "NAME   STATUS\n"}, nil, "exit 1, 0 older\nerror  []"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("BERTH_CACHE", t.TempDir())
			tree{}.enter(t)
			tree{"nodes.yaml": gateNodes}.and(c.base).apply(t)
			runGit(t, "init --quiet")
			commit(t)
			old := t.TempDir()
			readTree(t, ".").write(t, old)
			c.changes.apply(t)
			before := readTree(t, ".")
			equal(t, compared(t, "", "--base HEAD --with nodes.yaml ."), c.want)
			equal(t, compared(t, before["nodes.yaml"], "--base "+old+" --with - --exclude nodes.yaml ."), c.want)
			readTree(t, ".").mustEqual(t, before)
		})
	}
}

func TestWhatAFolderIsTheBaseOf(t *testing.T) {
	project := func(top, pool string) tree {
		return tree{top + "/base/kustomization.yaml": "resources: [web.yaml]\n", top + "/base/web.yaml": onPool("web", pool), top + "/prod/kustomization.yaml": "resources: [../base]\n"}
	}
	project("old", "x86").and(project("new", "big")).and(project("new/previous", "x86")).and(tree{"nodes.yaml": gateNodes, "empty/.keep": ""}).enterCommitted(t)
	const moved = "exit 0, 0 older\nweb [x86] -> [big] at %sbase/web.yaml:7 sets nodeSelector to pool=big"
	for _, args := range []string{"old --exclude previous new", "old/prod new/prod", "new/previous new"} {
		equal(t, compared(t, "", "--with nodes.yaml --base "+args), fmt.Sprintf(moved, "new/"))
	}
	berth("", words("check --base . new")...).expect(t, exitCannotRun, "give a folder beside it")
	berth("", words("check --base empty new/base new/prod")...).expect(t, exitCannotRun, "has none of the given files")
	t.Chdir("new")
	equal(t, compared(t, "", "--with ../nodes.yaml --base ../old prod"), fmt.Sprintf(moved, ""))
}

func TestWhatARevisionHas(t *testing.T) {
	library := tree{"kustomization.yaml": "resources: [db.yaml]\n", "db.yaml": onPool("db", "x86")}.enterCommitted(t)
	tree{
		".gitignore": "exports\nfetched\n", "real/web.yaml": onPool("web", "x86"), "fetched/old.yaml": onPool("old", "gone"), "exports/prod.yaml": gateNodes,
		"app/kustomization.yaml": "resources: [web.yaml, ../library, ../fetched/old.yaml]\n",
		".berth.yaml":            gateConfig + "  clusters: [{name: prod, with: [exports/prod.yaml], deploy: [{path: app}]}]\n",
	}.enter(t)
	must(t, os.Symlink("../real/web.yaml", "app/web.yaml"))
	runGit(t, "init --quiet")
	runGit(t, "submodule --quiet add "+library+" library")
	commit(t)
	tree{"real/web.yaml": onPool("web", "big"), "library/db.yaml": onPool("db", "big")}.apply(t)
	equal(t, compared(t, "", "--base HEAD"), `exit 0, 1 older
prod db [x86] -> [big] at library/db.yaml:7 sets nodeSelector to pool=big
prod web [x86] -> [big] at real/web.yaml:7 sets nodeSelector to pool=big`)
	berth("", words("check --base HEAD fetched")...).expect(t, exitCannotRun, "git ignores fetched")
	berth(onPool("a", "b"), words("check --base HEAD -")...).expect(t, exitCannotRun, "compare those")
}

func TestARevisionThatIsNotThere(t *testing.T) {
	origin := tree{"a.yaml": onPool("web", "x86")}.enterCommitted(t)
	tree{"a.yaml": onPool("web", "big")}.apply(t)
	commit(t)
	runGit(t, "config uploadpack.allowFilter true")
	berth("", words("check --base origin/main .")...).expect(t, exitCannotRun, "git fetch origin main")
	berth("", "check", "--base", "", ".").expect(t, exitCannotRun, "git fetch --unshallow")
	berth("", words("check --base=--output=x .")...).expect(t, exitCannotRun, "no revision")
	for flag, advice := range map[string]string{"--depth 1": "fetch-depth: 0", "--filter blob:none": "git fetch --refetch"} {
		t.Chdir(t.TempDir())
		runGit(t, "clone --quiet "+flag+" file://"+origin+" .")
		berth("", words("check --base HEAD~1 .")...).expect(t, exitCannotRun, advice)
	}
}

func TestTheGuidesWorkflow(t *testing.T) {
	var text string
	for _, block := range fencedBlock.FindAllStringSubmatch(page(t, "docs/guides/ci.md"), -1) {
		if strings.Contains(block[2], "runs-on:") {
			text = block[2]
		}
	}
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	must(t, yaml.Unmarshal([]byte(text), &workflow))
	installBerth(t)
	gateChart.and(tree{"nodes.yaml": gateNodes, ".berth.yaml": gateChart[".berth.yaml"] + "  with: [nodes.yaml]\n", ".github/workflows/berth.yaml": text}).enterCommitted(t)

	t.Run("its commands", func(t *testing.T) {
		runGit(t, "update-ref refs/remotes/origin/main HEAD")
		tree{"env/prod.yaml": "tolerations: []\n"}.apply(t)
		commit(t)
		temp := t.TempDir()
		for name, value := range map[string]string{
			"RUNNER_TEMP": temp, "BERTH_CACHE": temp, "GITHUB_BASE_REF": "main", "GITHUB_ENV": filepath.Join(temp, "env"), "GITHUB_STEP_SUMMARY": filepath.Join(temp, "summary"),
		} {
			t.Setenv(name, value)
		}
		var codes []int
		for _, step := range workflow.Jobs["berth"].Steps {
			if strings.HasPrefix(step.Run, "berth ") || strings.Contains(step.Run, "git ") {
				codes = append(codes, execute(t, command(t, "bash", "-eo", "pipefail", "-c", `touch "$GITHUB_ENV"; . "$GITHUB_ENV"; `+step.Run)).code)
			}
		}
		equal(t, fmt.Sprint(codes), "[0 0 1]")
		written := readTree(t, temp)
		equal(t, written["summary"], written["berth.md"])
		equal(t, written["berth.md"], `**berth: 2 workloads can no longer run** (1 of 2 clusters)

| | Cluster | Workload | Before | After | Because |
|---|---|---|---|---|---|
| error | prod | Pod web, Pod job | pool arm | no node | env/prod.yaml:1 drops the toleration for arch=arm64 |

Checked 4 pod templates in 2 releases.
`)
	})
	t.Run("actionlint", func(t *testing.T) { execute(t, command(t, "actionlint")).expect(t, 0) })
}
