package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/namespaces"
	"github.com/berth/berth/convert/internal/rules/crownlabs"
	"github.com/berth/berth/convert/internal/rules/fluid"
	"github.com/berth/berth/convert/internal/workload"
)

var readers = workload.Readers{workload.BuiltIn, workload.Operators, che.Pods, namespaces.Pods, crownlabs.Pods, fluid.Pods}

func index(t testing.TB, texts map[string]string) *rule.Index {
	t.Helper()
	var files []*manifest.File
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		f := &manifest.File{Name: name, Path: name, Data: []byte(texts[name])}
		if strings.HasPrefix(name, "with") {
			f.Role = manifest.Context
		}
		files = append(files, f)
	}
	manifest.Read(files...)
	for _, f := range files {
		if len(f.Errors) > 0 || f.Form != manifest.Plain {
			t.Fatalf("%s cannot be read: %v\n%s", f.Name, f.Errors, f.Data)
		}
	}
	return rule.NewIndex(files)
}

// expect wants one finding for each pattern, in order. A pattern is texts joined by "…".
func expect(t *testing.T, texts map[string]string, patterns ...string) {
	t.Helper()
	var got []string
	for _, f := range rule.Run(Rule(readers), index(t, texts), true) {
		got = append(got, fmt.Sprintf("%s: %s: %s | %s", f.Severity, f.Object, f.Message, f.Advice))
	}
	if !slices.EqualFunc(got, patterns, func(finding, pattern string) bool {
		return !slices.ContainsFunc(strings.Split(pattern, "…"), func(part string) bool { return !strings.Contains(finding, part) })
	}) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(patterns, "\n"))
	}
}

func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", apiVersion, kind, metadata, rest)
}

func node(name, labels, spec string) string {
	return object("v1", "Node", fmt.Sprintf("%s, labels: {kubernetes.io/hostname: %[1]s, %s}", name, labels), "spec: {"+spec+"}")
}

func pod(name, spec string) string { return object("v1", "Pod", name, "spec: {"+spec+"}") }

// app is a workload; outer is for its own spec, and ends in a comma.
func app(kind, name, outer, spec string) string {
	return object("apps/v1", kind, name, fmt.Sprintf("spec: {%s template: {metadata: {labels: {app: web}}, spec: {%s}}}", outer, spec))
}

func storageClass(name, provisioner, rest string) string {
	return object("storage.k8s.io/v1", "StorageClass", name, "provisioner: "+provisioner+", "+rest)
}

func claim(metadata, mode, spec string) string {
	return object("v1", "PersistentVolumeClaim", metadata, "spec: {accessModes: ["+mode+"], resources: {requests: {storage: 1Gi}}, "+spec+"}")
}

func hostVolume(name, host, spec string) string {
	return object("v1", "PersistentVolume", name, "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, local: {path: /v}, "+
		"nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: ["+host+"]}]}]}}, "+spec+"}")
}

func requires(expressions string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" + expressions + "]}]}}}"
}

func apart(key, rest string) string {
	return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " + key + ", " + rest + "}]}}"
}

func allowed(key, values string) string {
	return "allowedTopologies: [{matchLabelExpressions: [{key: " + key + ", values: [" + values + "]}]}]"
}

func cheCluster(environments string) string {
	return object("org.eclipse.che/v2", "CheCluster", "che", "spec: {devEnvironments: {"+environments+"}}")
}

const (
	zone     = "topology.kubernetes.io/zone"
	betaZone = "failure-domain.beta.kubernetes.io/zone"
	host     = "kubernetes.io/hostname"
	waits    = "volumeBindingMode: WaitForFirstConsumer"
	mounts   = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"
	ownPods  = "labelSelector: {matchLabels: {app: web}}"
	rwo      = "ReadWriteOnce"
	recreate = "strategy: {type: Recreate},"
	together = "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " + host + "}]}}"
)

var (
	nodes = node("a1", "pool: general, "+zone+": a", "") + node("b1", "pool: builds, "+zone+": b", "") +
		node("gpu1", "pool: gpu, "+zone+": b", "taints: [{key: example.com/gpu, effect: NoSchedule}]") +
		node("old1", "pool: old, "+zone+": a", "unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]")
	disk      = claim("data", rwo, "storageClassName: disk")
	userClaim = hostVolume("pv", "a1", "claimRef: {namespace: ann-che, name: claim-devworkspace}")
)

func TestRule(t *testing.T) {
	runCases(t, []ruleCase{
		{"no Nodes, nothing that needs them", pod("p", "nodeSelector: {pool: none}"), "", nil},
		{"a typo in a value", pod("p", "nodeSelector: {pool: biulds}"), nodes, []string{"error…0/4 nodes are available: 1 cordoned, 1 with an untolerated taint…2 excluded by nodeSelector (pool=biulds)…did you mean builds?"}},
		{"a typo in a key", pod("p", "nodeSelector: {pol: builds}"), nodes, []string{"error…did you mean pool?"}},
		{"a cordon", pod("p", "nodeSelector: {pool: old}"), nodes, []string{"error…uncordon old1"}},
		{"a taint", pod("p", "nodeSelector: {pool: gpu}"), nodes, []string{"error…{key: example.com/gpu, operator: Exists, effect: NoSchedule}"}},
		{"a GPU request tolerates its taint", pod("p", "nodeSelector: {pool: gpu}, containers: [{resources: {limits: {example.com/gpu: 1}}}]"), nodes, nil},
		{"a RuntimeClass may tolerate", pod("p", "nodeSelector: {pool: gpu}, runtimeClassName: sandbox"), nodes, nil},
		{"a given RuntimeClass selects", pod("p", "nodeSelector: {pool: builds}, runtimeClassName: sandbox"), object("node.k8s.io/v1", "RuntimeClass", "sandbox", "scheduling: {nodeSelector: {pool: gpu}}"), []string{"error…contradict"}},
		{"a DaemonSet passes a cordon", app("DaemonSet", "d", "", "nodeSelector: {pool: old}"), nodes, nil},
		{"a DaemonSet for no node", app("DaemonSet", "d", "", "nodeSelector: {pool: windows}"), nodes, []string{"warning…no node"}},
		{"no replicas", app("Deployment", "d", "replicas: 0,", "nodeSelector: {pool: none}"), nodes, []string{"warning…no node"}},
		{"nodeName passes NoSchedule and cordons", pod("p", "nodeName: gpu1") + pod("q", "nodeName: old1"), nodes, nil},
		{"nodeName does not pass NoExecute", pod("p", "nodeName: n1"), node("n1", "", "taints: [{key: k, effect: NoExecute}]"), []string{"error…k:NoExecute"}},
		{"nodeName of no node", pod("p", "nodeName: gpu2"), nodes, []string{"error…did you mean gpu1?"}},
		{"a running pod stays", object("v1", "Pod", "p", "spec: {nodeName: a1, nodeSelector: {pool: none}}, status: {phase: Running}"), nodes, nil},
		{"a pod of a given owner", app("StatefulSet", "s", "", "nodeSelector: {pool: none}") + pod("s-0, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: s, controller: true}]", "nodeSelector: {pool: none}"), nodes, []string{"error: StatefulSet s"}},
		{"placeholders", pod("p", `nodeSelector: {pool: "${POOL}"}`) + pod("q", `nodeSelector: {pool: gpu}, tolerations: [{key: "$(KEY)"}]`), nodes, nil},
		{"what stands beside a placeholder counts", pod("p", `nodeSelector: {pool: none, team: "${T}"}`), nodes, []string{"error…no node has pool=none"}},
		{"Fluid's run-time labels", pod("p", `nodeSelector: {fluid.io/s-default-x: "true"}`), nodes, nil},
		{"an unquoted value", pod("p", "nodeSelector: {gpu: true}"), "", []string{"error…true is a boolean…quotes"}},
		{"an unknown operator", pod("p", requires("{key: k, operator: Equals, values: [v]}")), nodes, []string{`error…refuses…"Equals"`}},
		{"a contradiction in one term", pod("p", requires(`{key: k, operator: Gt, values: ["4"]}, {key: k, operator: Lt, values: ["5"]}`)), "", []string{"error…k>4, k<5"}},
		{"zone keys are one dimension", pod("p", "nodeSelector: {"+zone+": a}, "+mounts) + disk + storageClass("disk", "pd.csi.storage.gke.io", waits+", "+allowed("topology.gke.io/zone", "b")), "", []string{"error…zone=a…zone=b…contradict"}},

		{"a missing claim, class or volume", pod("p", mounts) + app("StatefulSet", "s", "volumeClaimTemplates: [{metadata: {name: d}, spec: {storageClassName: gone}}],", ""), nodes, nil},
		{"a zone parameter without nodes", pod("p", mounts) + disk + storageClass("disk", "kubernetes.io/aws-ebs", "parameters: {zone: c}"), nodes, []string{"error…zone parameter…zone=c"}},
		{"an Immediate class by the driver's key", pod("p", mounts) + disk + storageClass("disk", "ebs.csi.aws.com", allowed("topology.ebs.csi.aws.com/zone", "a")), nodes, nil},
		{"an Immediate class with a zone without nodes", pod("p", mounts) + disk + storageClass("disk", "ebs.csi.aws.com", allowed(zone, "a, c")), nodes, []string{"warning…may be made in c…only in a"}},
		{"a ZRS class", pod("p", "nodeSelector: {pool: builds}, "+mounts) + disk + storageClass("disk", "disk.csi.azure.com", "parameters: {skuName: Premium_ZRS}, "+allowed(zone, "a")), nodes, nil},
		{"a class with no values", pod("p", mounts) + disk + storageClass("disk", "example.com/csi", waits+", "+allowed("rack", "")), "", []string{"error…correct the key, operator and values of rack"}},
		{"zones twice", storageClass("disk", "kubernetes.io/gce-pd", "parameters: {zone: a}, "+allowed(zone, "a")), "", []string{"error…both allowedTopologies"}},
		{"a key that CSINodes lack", storageClass("disk", "example.com/csi", waits+", "+allowed("rack", "r1")), object("storage.k8s.io/v1", "CSINode", "a1", "spec: {drivers: [{name: example.com/csi, topologyKeys: [example.com/rack]}]}"), []string{"error…does not report the topology key rack, only example.com/rack"}},
		{"the fault of a class in --with", pod("p", mounts) + disk, storageClass("disk", "pd.csi.storage.gke.io", waits+", "+allowed(zone, "a")), []string{"error: Pod p…change the key to topology.gke.io/zone"}},
		{"a bound volume beats its class", pod("p", mounts) + claim("data", rwo, "storageClassName: disk, volumeName: gone") + storageClass("disk", "example.com/csi", waits+", "+allowed(zone, "c")), nodes, nil},
		{"a released volume", pod("p", "nodeSelector: {pool: builds}, "+mounts), nodes + strings.Replace(hostVolume("pv", "a1", "claimRef: {name: data}"), "spec:", "status: {phase: Released}, spec:", 1), nil},
		{"a classless claim may get the default", pod("p", "nodeSelector: {pool: builds}, "+mounts) + claim("data", rwo, "") + hostVolume("pv", "a1", ""), nodes, nil},
		{"one of several volumes will do", pod("p", "nodeSelector: {pool: builds}, "+mounts) + disk + hostVolume("pv1", "a1", "storageClassName: disk") + hostVolume("pv2", "b1", "storageClassName: disk"), nodes, nil},
		{"an Immediate class may take the wrong one", pod("p", "nodeSelector: {pool: builds}, "+mounts) + disk + hostVolume("pv1", "a1", "storageClassName: disk") + hostVolume("pv2", "b1", "storageClassName: disk") + storageClass("disk", "kubernetes.io/no-provisioner", ""), nodes, []string{"warning…may get PersistentVolume pv1"}},
		{"a provisioner backs up a free volume", pod("p", "nodeSelector: {pool: builds}, "+mounts) + disk + hostVolume("pv", "a1", "storageClassName: disk") + storageClass("disk", "example.com/csi", waits), nodes, nil},
		{"nodeName and a class that waits", pod("p", "nodeName: a1, "+mounts) + disk + storageClass("disk", "example.com/csi", waits), "", []string{"warning…bypasses the scheduler"}},
		{"one replica's old volume", app("StatefulSet", "s", "replicas: 3, volumeClaimTemplates: [{metadata: {name: d}}],", "nodeSelector: {pool: builds}"), nodes + hostVolume("pv0", "b1", "claimRef: {name: d-s-0}") + hostVolume("pv1", "a1", "claimRef: {name: d-s-1}") + hostVolume("pv7", "a1", "claimRef: {name: d-s-7}"), []string{`error…pod s-1…delete claim "d-s-1"`}},

		{"a rolling update", app("Deployment", "d", "", mounts) + disk, "", []string{"warning…Recreate"}},
		{"Recreate", app("Deployment", "d", recreate, mounts) + disk, "", nil},
		{"a rollout that removes first", app("Deployment", "d", "strategy: {rollingUpdate: {maxUnavailable: 1}},", mounts) + disk, "", nil},
		{"a rollout on one node", app("Deployment", "d", "", "nodeSelector: {pool: builds}, "+mounts) + disk, nodes, nil},
		{"a rollout on a node-local volume", app("Deployment", "d", "", mounts) + disk + storageClass("disk", "rancher.io/local-path", waits), nodes, nil},
		{"replicas on one disk", app("Deployment", "d", "replicas: 2,", mounts) + disk, "", []string{"warning…shared by 2 replicas"}},
		{"replicas on a file server", app("Deployment", "d", "replicas: 2,", mounts) + disk + storageClass("disk", "nfs.csi.k8s.io", ""), nodes, nil},
		{"a pod that follows the other", app("Deployment", "d", recreate, mounts) + pod("backup", together+", "+mounts) + disk, nodes, nil},
		{"Jobs take turns", object("batch/v1", "Job", "fill", "spec: {template: {spec: {"+mounts+"}}}") + object("batch/v1", "Job", "load", "spec: {template: {spec: {"+mounts+"}}}") + disk, nodes, nil},
		{"a Job beside a server", app("Deployment", "d", recreate, mounts) + object("batch/v1", "Job", "backup", "spec: {template: {spec: {"+mounts+"}}}") + disk, nodes, []string{"warning…shared with Job backup"}},
		{"one finding for a shared disk", pod("p", mounts) + pod("q", mounts) + pod("r", mounts) + disk, nodes, []string{"warning: Pod p…Pod q, Pod r"}},
		{"a node-local claim for two pools, with no Nodes", pod("p", "nodeSelector: {pool: x}, "+mounts) + pod("q", "nodeSelector: {pool: z}, "+mounts) + disk + storageClass("disk", "topolvm.io", waits), "", []string{"error…one node…pool=x…pool=z"}},
		{"a node-local claim for a DaemonSet", app("DaemonSet", "d", "", mounts) + disk + storageClass("disk", "topolvm.io", waits), nodes, []string{"warning…other nodes stay Pending"}},
		{"a zonal claim for two zones", pod("p", "nodeSelector: {pool: general}, "+mounts) + pod("q", "nodeSelector: {pool: builds}, "+mounts) + disk + storageClass("disk", "ebs.csi.aws.com", waits), nodes, []string{"error…no zone in common"}},

		{"more replicas than zones", app("StatefulSet", "s", "replicas: 3,", apart(zone, ownPods)), nodes, []string{"warning…1 of 3 replicas"}},
		{"anti-affinity against others", app("StatefulSet", "s", "replicas: 3,", apart(zone, "labelSelector: {matchLabels: {app: db}}")), nodes, nil},
		{"anti-affinity in another namespace", app("StatefulSet", "s", "replicas: 3,", apart(zone, ownPods+", namespaces: [other]")), nodes, nil},
		{"anti-affinity by a label that nodes lack", app("StatefulSet", "s", "replicas: 9,", apart("rack", ownPods)), nodes, nil},
		{"no room for a rollout", app("Deployment", "d", "replicas: 2,", apart(host, ownPods)), nodes, []string{"warning…rolling update stalls"}},
		{"anti-affinity within a revision", app("Deployment", "d", "replicas: 2,", apart(host, ownPods+", matchLabelKeys: [pod-template-hash]")), nodes, nil},
		{"two replicas for one named zone", app("StatefulSet", "s", "replicas: 2,", "nodeSelector: {"+zone+": a}, "+apart(zone, ownPods)), "", []string{"warning…1 of 2 replicas"}},

		{"Che and an old volume", cheCluster("nodeSelector: {pool: builds}"), nodes + userClaim, []string{"error…ann-che/claim-devworkspace…hostname=a1"}},
		{"Che and a retired volume", cheCluster("nodeSelector: {pool: builds}, storage: {pvcStrategy: per-workspace}"), nodes + userClaim, []string{"warning…ann-che/claim-devworkspace"}},
		{"Che and a volume whose node is gone", cheCluster(""), nodes + strings.Replace(userClaim, "a1", "z9", 1), []string{"warning…hostname=z9"}},
		{"Che and a namespace that is not its own", cheCluster("nodeSelector: {pool: builds}"), nodes + userClaim + object("v1", "Namespace", "ann-che", ""), nil},
		{"Che and the scheduler's note", cheCluster("nodeSelector: {pool: builds}"), nodes + storageClass("disk", "topolvm.io", waits) + claim("claim-devworkspace, namespace: ann-che, annotations: {volume.kubernetes.io/selected-node: a1}", rwo, "storageClassName: disk, volumeName: gone"), []string{"error…on node a1"}},
		{"Che's class", cheCluster("nodeSelector: {pool: builds}, storage: {perUserStrategyPvcConfig: {storageClass: disk}}"), nodes + storageClass("disk", "ebs.csi.aws.com", waits+", "+allowed(zone, "a")), []string{"error…workspaces…StorageClass disk"}},
		{"Che with static volumes", cheCluster("storage: {perUserStrategyPvcConfig: {storageClass: disk}}"), nodes + storageClass("disk", "kubernetes.io/no-provisioner", waits) + hostVolume("pv", "a1", "storageClassName: disk"), nil},
		{"Che with no claims", cheCluster("nodeSelector: {pool: builds}, storage: {pvcStrategy: ephemeral, perUserStrategyPvcConfig: {storageClass: disk}}"), nodes + storageClass("disk", "ebs.csi.aws.com", waits+", "+allowed(zone, "a")), nil},
		{"a Namespace's annotation", object("v1", "Namespace", `ann-che, annotations: {controller.devfile.io/node-selector: '{"pool":"builds"}'}`, ""), nodes + userClaim, []string{"error: Namespace ann-che…claim-devworkspace"}},
		{"a Template speaks for its Instances", object("crownlabs.polito.it/v1alpha2", "Template", "t", "spec: {nodeSelector: {pool: gpu}}") + object("crownlabs.polito.it/v1alpha2", "Instance", "i", "spec: {template.crownlabs.polito.it/TemplateRef: {name: t}}"), nodes, []string{"error: Template t…cannot be given tolerations"}},
		{"an Instance's own choice", object("crownlabs.polito.it/v1alpha2", "Template", "t", "spec: {nodeSelector: {}}") + object("crownlabs.polito.it/v1alpha2", "Instance", "i", "spec: {nodeSelector: {pool: none}, template.crownlabs.polito.it/TemplateRef: {name: t}}"), nodes, []string{"error: Instance i"}},
		{"cache workers", object("data.fluid.io/v1alpha1", "Dataset", "d", "spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [builds]}]}]}}}") + object("data.fluid.io/v1alpha1", "AlluxioRuntime", "d", "spec: {replicas: 2}"), nodes, []string{"warning: AlluxioRuntime d…1 of 2"}},
		{"cache workers without their Dataset", object("data.fluid.io/v1alpha1", "AlluxioRuntime", "d", "spec: {replicas: 2, worker: {nodeSelector: {pool: gpu}}}"), nodes, nil},
		{"an M3DB group", object("operator.m3db.io/v1alpha1", "M3DBCluster", "m", "spec: {isolationGroups: [{name: one, numInstances: 1, nodeAffinityTerms: [{key: pool, values: [general]}, {key: "+zone+", values: [b]}]}, {name: two, numInstances: 1}]}"), nodes, []string{`error…isolation group "one"`}},
	})
}

func TestClustersAreKeptApart(t *testing.T) {
	local := storageClass("disk", "topolvm.io", waits) + disk
	expect(t, map[string]string{
		"base/data.yaml":          local,
		"overlays/dev/app.yaml":   pod("p", "nodeSelector: {pool: dev}, "+mounts) + pod("only-dev", "nodeSelector: {pool: dev}, "+mounts),
		"overlays/dev/nodes.yaml": node("n1", "pool: dev", ""),
		"overlays/prod/app.yaml":  pod("p", "nodeSelector: {pool: prod}, "+mounts) + pod("lost", "nodeSelector: {pool: dev}"),
		"overlays/prod/node.yaml": node("n1", "pool: prod", ""),
	}, "error: Pod lost…0/1 nodes")
}

// Each value of a valid input is replaced in turn by one of another type.
func TestWrongTypesDoNotPanic(t *testing.T) {
	input := nodes + disk + userClaim + hostVolume("pv2", "b1", "storageClassName: disk") + storageClass("disk", "ebs.csi.aws.com", allowed(zone, "a")) +
		app("StatefulSet", "s", "replicas: 2, volumeClaimTemplates: [{metadata: {name: d}, spec: {storageClassName: disk}}],", "tolerations: [{key: k}], "+apart(zone, ownPods)+", "+mounts) +
		app("Deployment", "d", "strategy: {rollingUpdate: {maxSurge: 1}},", "nodeName: a1, "+requires("{key: pool, operator: In, values: [x]}")+", "+mounts) + cheCluster("nodeSelector: {pool: builds}")
	runs := 0
	for start := range len(input) - 1 {
		if input[start:start+2] != ": " {
			continue
		}
		end, depth := start+2, 0
		for ; depth > 0 || !strings.ContainsRune(",}", rune(input[end])); end++ {
			depth += strings.Count("{[", input[end:end+1]) - strings.Count("}]", input[end:end+1])
		}
		values := []string{"null", "7", `""`, "[]", "[[]]", "{a: {}}"}
		x := index(t, map[string]string{"in.yaml": input[:start+2] + values[runs%len(values)] + input[end:]})
		rule.Run(Rule(readers), x, true)
		for _, o := range x.All(readers.Kinds()...) {
			Explain(x, readers, o)
		}
		runs++
	}
	if runs < 100 {
		t.Errorf("only %d inputs were tried", runs)
	}
}
