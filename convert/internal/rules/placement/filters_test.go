package placement

import (
	"fmt"
	"strings"
	"testing"
)

type ruleCase struct {
	name, input, with string
	want              []string
}

func runCases(t *testing.T, cases []ruleCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { expect(t, map[string]string{"in.yaml": c.input, "with.yaml": c.with}, c.want...) })
	}
}

func sizedNode(name, labels, spec, allocatable string) string {
	return strings.TrimSuffix(node(name, labels, spec), "}\n") + ", status: {allocatable: {" + allocatable + "}}}\n"
}

func nodePool(name, labels, spec string) string {
	return object("karpenter.sh/v1", "NodePool", name, fmt.Sprintf("spec: {template: {metadata: {labels: {%s}}, spec: {%s}}}", labels, spec))
}

func requests(list string) string { return "containers: [{resources: {requests: {" + list + "}}}]" }

func selects(labels string) string { return "nodeSelector: {" + labels + "}" }

const batchTaint = "taints: [{key: batch, effect: NoSchedule}]"

func TestPools(t *testing.T) {
	twoZones := nodePool("batch", "team: ml", "requirements: [{key: "+zone+", operator: In, values: [c, d]}]")
	zonedClaim := claim("data", rwo, "volumeName: pv") + strings.Replace(hostVolume("pv", "d", ""), host, "topology.ebs.csi.aws.com/zone", 1)
	eksctl := object("eksctl.io/v1alpha5", "ClusterConfig", "c", `availabilityZones: [c], nodeGroups: [{name: old, labels: {team: db}, taints: {db: "yes:NoSchedule"}}],
		managedNodeGroups: [{name: spot, spot: true, labels: {team: ml}, instanceTypes: [m5.large]}]`)
	machines := object("machine.openshift.io/v1beta1", "MachineSet", "infra", `spec: {replicas: 0, template: {metadata: {labels: {only: machine}},
		spec: {metadata: {labels: {node-role.kubernetes.io/infra: ""}}, providerSpec: {value: {vmSize: D4, location: westeurope, zone: "2"}}}}}`)
	onGKE := node("n1", "cloud.google.com/gke-nodepool: main", "") + node("n2", "cloud.google.com/gke-nodepool: batch", batchTaint)
	runCases(t, []ruleCase{
		{"a pool at zero", pod("p", selects("team: ml")), nodes + twoZones, nil},
		{"a label that Karpenter knows", pod("p", selects("karpenter.k8s.aws/instance-family: g5")), nodes + twoZones, nil},
		{"a label that it does not", pod("p", selects("team: ml, disk: ssd")), nodes + twoZones, []string{"error…0/4 nodes and 0/1 pools…NodePool batch lacks disk"}},
		{"a label that an agent adds", pod("p", selects("team: ml, nvidia.com/gpu.product: L4")), nodes + twoZones, []string{"warning…may get a label"}},
		{"one of the pool's zones", pod("p", selects(zone+": d")+", "+mounts) + zonedClaim, nodes + twoZones, nil},
		{"two of its zones at once", pod("p", requires("{key: "+zone+", operator: NotIn, values: [d]}")+", "+mounts) + zonedClaim, nodes + twoZones, []string{"error"}},
		{"Gte", pod("p", selects(`size: "4"`)) + pod("q", selects(`size: "3"`)), nodes + nodePool("big", "", `requirements: [{key: size, operator: Gte, values: ["4"]}]`), []string{"error: Pod q"}},
		{"a placeholder in the pool", pod("p", selects("team: web")), nodes + nodePool("any", `team: "${TEAM}"`, ""), nil},
		{"a new node has a new name", pod("p", selects(host+": gone")), nodes + twoZones, []string{"error"}},
		{"a pool has room for all", app("StatefulSet", "s", "replicas: 9,", apart(host, ownPods)), nodes + twoZones, nil},
		{"a startup taint", pod("p", selects("team: ml")), node("k1", "karpenter.sh/nodepool: batch, team: ml", batchTaint) + nodePool("batch", "team: ml", "startupT"+batchTaint[1:]), nil},
		{"transient taints", pod("p", ""), node("n", "", "taints: [{key: node.cilium.io/agent-not-ready, effect: NoExecute}, {key: node.kubernetes.io/disk-pressure, effect: NoSchedule}]"), nil},
		{"a Provisioner's defaults", pod("p", selects("team: ml, kubernetes.io/arch: arm64")), nodes + object("karpenter.sh/v1alpha5", "Provisioner", "p", "spec: {labels: {team: ml}}"), []string{"error…arch=amd64"}},

		{"no Nodes, and no aim", pod("p", selects("pool: other")) + pod("q", "") + nodePool("batch", "team: ml", batchTaint), "", nil},
		{"no Nodes, and an aim that another pool meets", pod("p", selects("team: ml")) + nodePool("batch", "team: ml", batchTaint) + nodePool("open", "team: ml", ""), "", nil},
		{"no Nodes, and a miss", pod("p", selects("team: ml")) + nodePool("batch", "team: ml", batchTaint), "", []string{"warning…0/1 pools…to allow NodePool batch"}},

		{"eksctl's labels", pod("p", selects("eks.amazonaws.com/capacityType: SPOT, node.kubernetes.io/instance-type: m5.large, "+zone+": c")), nodes + eksctl, nil},
		{"eksctl's map of taints", pod("p", selects("team: db")), nodes + eksctl, []string{"error…to allow node group old…value: \"yes\""}},
		{"a label that a group omits", pod("p", selects("disk: ssd")), nodes + eksctl, []string{"warning…node group spot may get a label"}},
		{"a MachineSet", pod("p", selects(`node-role.kubernetes.io/infra: "", node-role.kubernetes.io/worker: "", `+zone+": westeurope-2")), nodes + machines, nil},
		{"a label of the Machine alone", pod("p", selects("only: machine")), nodes + machines, []string{"warning"}},
		{"another zone than a MachineSet's", pod("p", selects(`node-role.kubernetes.io/infra: "", `+zone+": westeurope-1")), nodes + machines, []string{"error…westeurope-2"}},

		{"a pool of another kind", pod("p", selects("pool: none")), nodes + object("cluster.x-k8s.io/v1beta1", "MachineDeployment", "md", "spec: {}"), []string{"warning…MachineDeployment md may supply a node"}},
		{"a contradiction stays one", pod("p", selects("pool: a")+", "+requires("{key: pool, operator: DoesNotExist}")), onGKE, []string{"error…contradict"}},
		{"a pool that Nodes name", pod("p", selects("cloud.google.com/gke-nodepool: gpu")), onGKE, []string{"warning…lacks pool main of node n1…give the Terraform plan"}},
		{"a named pool whose Nodes are all tainted", pod("p", selects("cloud.google.com/gke-nodepool: batch")), onGKE, []string{"error…batch:NoSchedule"}},
		{"pools that are all declared", pod("p", selects("cloud.google.com/gke-nodepool: gpu")),
			onGKE + nodePool("main", "cloud.google.com/gke-nodepool: main", "") + nodePool("batch", "cloud.google.com/gke-nodepool: batch", batchTaint), []string{"error"}},
		{"an autoscaler's taint", pod("p", selects("pool: none")), node("n", "", "taints: [{key: DeletionCandidateOfClusterAutoscaler, effect: PreferNoSchedule}]"), []string{"warning…shows an autoscaler"}},
		{"an autoscaler in the input", pod("p", selects("pool: none")) + app("Deployment", "cluster-autoscaler", "", ""), nodes, []string{"warning…Deployment cluster-autoscaler"}},
	})
}

func TestPoolOfAnotherCluster(t *testing.T) {
	expect(t, map[string]string{
		"clusters/east/app.yaml": pod("east", selects("team: ml")), "clusters/east/nodes.yaml": nodes + nodePool("batch", "team: ml", ""),
		"clusters/west/app.yaml": pod("west", selects("team: ml")), "clusters/west/nodes.yaml": nodes,
	}, "error: Pod west")
}

func TestRoom(t *testing.T) {
	const size = `cpu: "4", memory: 8Gi, pods: "110"`
	small := sizedNode("a", zone+": a", "", size) + sizedNode("b", zone+": b", "", size)
	controlPlane := sizedNode("cp", zone+`: c, node-role.kubernetes.io/control-plane: ""`, "taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]", `cpu: "64"`)
	spread := func(rest string) string {
		return "topologySpreadConstraints: [{maxSkew: 1, topologyKey: " + zone + ", whenUnsatisfiable: DoNotSchedule, " + ownPods + ", " + rest + "}]"
	}
	port := func(rest string) string {
		return "containers: [{ports: [{containerPort: 80, hostPort: 80, " + rest + "}]}]"
	}
	follower := object("apps/v1", "Deployment", "follower", "spec: {template: {spec: {"+selects(zone+": b")+
		", affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: "+host+", "+ownPods+"}]}}}}}")
	runCases(t, []ruleCase{
		{"equal fits", pod("p", requests("cpu: 4")), small, nil},
		{"containers add up", pod("p", "containers: [{resources: {requests: {cpu: 3}}}, {resources: {limits: {cpu: 1001m}}}]"), small, []string{"error…requests 4001m"}},
		{"an init container runs alone", pod("p", requests("cpu: 3")+", initC"+requests("cpu: 3")[1:]), small, nil},
		{"a sidecar does not", pod("p", requests("cpu: 3")+", initContainers: [{restartPolicy: Always, resources: {requests: {cpu: 3}}}]"), small, []string{"error…requests 6"}},
		{"a pod-level limit", pod("p", "resources: {limits: {cpu: 5}}") + pod("q", "resources: {limits: {cpu: 5}}, "+requests("cpu: 1")), small, []string{"error: Pod p"}},
		{"a Node with no status", pod("p", requests("cpu: 99, example.com/gpu: 1")), nodes, nil},
		{"a Node written by hand", pod("p", requests("ephemeral-storage: 1Gi")), small, nil},
		{"a placeholder", pod("p", requests(`cpu: "${CPU}"`)), small, nil},
		{"another scheduler", pod("p", "schedulerName: volcano, "+requests("example.com/vgpu: 1")), small, []string{"warning…volcano may check otherwise"}},
		{"a DeviceClass", pod("p", requests("example.com/gpu: 1")), small + object("resource.k8s.io/v1", "DeviceClass", "gpu", "spec: {extendedResourceName: example.com/gpu}"), nil},
		{"the control plane is no cure", pod("p", requests("cpu: 8")), small + controlPlane, []string{"error…request less"}},
		{"more replicas than fit", app("StatefulSet", "s", "replicas: 3,", requests("cpu: 3")), small, []string{"warning…hold 2 such pods…1 of 3 replicas"}},
		{"a daemon too large for some nodes", app("DaemonSet", "d", "", "tolerations: [{operator: Exists}], "+requests("cpu: 5")), small + controlPlane, []string{"warning…pods for a, b that stay Pending"}},

		{"a tainted node makes a domain", app("Deployment", "d", "replicas: 3,", spread("")), small + controlPlane, []string{"warning…counts 3…only 2…1 of 3 replicas"}},
		{"unless taints are honoured", app("Deployment", "d", "replicas: 3,", spread("nodeTaintsPolicy: Honor")), small + controlPlane, nil},
		{"minDomains", app("Deployment", "d", "replicas: 3,", spread("minDomains: 3")), small, []string{"warning…minDomains is 3"}},
		{"ScheduleAnyway", pod("p", strings.NewReplacer("DoNotSchedule", "ScheduleAnyway", zone, "rack").Replace(spread(""))), small, nil},

		{"more replicas than ports", app("StatefulSet", "s", "replicas: 3,", port("")), small, []string{"warning…host port 80/TCP…1 of 3"}},
		{"two daemons with one port", app("DaemonSet", "d", "", port("")) + app("DaemonSet", "e", "", port("")), small, []string{"warning: DaemonSet d…DaemonSet e all need host port 80/TCP"}},
		{"another protocol", app("DaemonSet", "d", "", port("")) + app("DaemonSet", "e", "", port("protocol: UDP")), small, nil},
		{"daemons on different nodes", app("DaemonSet", "d", "", port("")+", "+selects(zone+": a")) + app("DaemonSet", "e", "", port("")+", "+selects(zone+": b")), small, nil},
		{"a port for each of two", pod("p", port("")) + pod("q", port("")), small, nil},
		{"a conflict with no Nodes", app("DaemonSet", "d", "", port("")) + app("DaemonSet", "e", "", port("")), "", nil},
		{"anti-affinity against a daemon", app("DaemonSet", "d", "", "") + pod("p", apart(host, ownPods)), small, []string{"warning: Pod p…DaemonSet d"}},
		{"affinity by a label that nodes lack", pod("p", strings.Replace(together, host, "rack", 1)), small, []string{"error…pod affinity…no node has the label rack"}},
		{"affinity to pods elsewhere", app("Deployment", "d", "", selects(zone+": a")) + follower, small, []string{"warning: Deployment follower…Deployment d…no node in common"}},
		{"affinity to pods nearby", app("Deployment", "d", "", "") + follower, small, nil},
	})
}

func TestStorageAgainstTheExport(t *testing.T) {
	ebs := storageClass("disk", "ebs.csi.aws.com", waits)
	many := func(rest string) string { return claim("data", "ReadWriteMany", "storageClassName: disk, "+rest) }
	limited := node("n", "", "") + object("storage.k8s.io/v1", "CSINode", "n", "spec: {drivers: [{name: ebs.csi.aws.com, allocatable: {count: 1}}]}") + ebs
	twoTemplates := app("StatefulSet", "s", "volumeClaimTemplates: [{metadata: {name: a}, spec: {storageClassName: disk}}, {metadata: {name: b}, spec: {storageClassName: disk}}],", "")
	runCases(t, []ruleCase{
		{"ReadWriteMany on a disk", pod("p", mounts) + many("") + ebs, "", []string{"error: PersistentVolumeClaim data…ReadWriteMany…ebs.csi.aws.com"}},
		{"a raw block device", many("volumeMode: Block") + ebs, "", nil},
		{"no default class", claim("data", rwo, ""), nodes + ebs, []string{"warning…none of the cluster's is the default"}},
		{"no class on purpose", claim("data", rwo, `storageClassName: ""`), nodes + ebs, []string{"warning…turns the default class off"}},
		{"one class is no export", claim("data", rwo, "storageClassName: other"), ebs, nil},
		{"a class that is only a name", claim("data", rwo, "storageClassName: manual") + hostVolume("pv", "a1", "storageClassName: manual"), nodes + ebs, nil},
		{"more volumes than a node takes", twoTemplates, limited, []string{"error…unable to take 2 volumes"}},
		{"a provisioner that is no CSI driver", pod("p", mounts) + disk + storageClass("disk", "example.com/nfs", ""), limited, nil},
		{"two templates get one zone", twoTemplates + storageClass("disk", "ebs.csi.aws.com", ""), nodes, nil},
	})
}

func TestAdmission(t *testing.T) {
	namespace := func(annotations string) string {
		return object("v1", "Namespace", "team, annotations: {"+annotations+"}", "")
	}
	inTeam := func(spec string) string { return pod("p, namespace: team", spec) }
	const alpha = "scheduler.alpha.kubernetes.io/"
	openShift := nodes + object("config.openshift.io/v1", "Scheduler", "cluster", "spec: {defaultNodeSelector: pool=general}")
	small := sizedNode("n", "", "", `cpu: "4"`)
	limitRange := object("v1", "LimitRange", "r, namespace: team", "spec: {limits: [{type: Container, max: {cpu: 8}}]}")
	runCases(t, []ruleCase{
		{"a plugin that may be off", inTeam(selects("pool: builds")) + namespace(alpha+"node-selector: pool=general"), nodes, []string{"warning…PodNodeSelector"}},
		{"the plugin on OpenShift", inTeam(selects("pool: builds")) + namespace(alpha+"node-selector: pool=old"), openShift, []string{"error…pool=old"}},
		{"an empty annotation cancels the default", inTeam(selects("pool: builds")) + namespace(`openshift.io/node-selector: ""`), openShift, nil},
		{"a Namespace that the input lacks", inTeam(selects("pool: builds")), openShift, []string{"warning…lacks the pods' Namespace"}},
		{"a daemon in a project", app("DaemonSet", "d, namespace: team", "", "") + namespace(""), openShift, []string{"warning…stay Pending…defaultNodeSelector"}},
		{"default tolerations", inTeam(selects("pool: gpu")) + namespace(alpha+`defaultTolerations: '[{"operator": "Exists"}]'`), nodes, nil},
		{"a LimitRange's default", inTeam("containers: [{name: c}]") + limitRange, small, []string{"error…requests 8…LimitRange"}},
		{"an own limit beats it", inTeam("containers: [{resources: {limits: {cpu: 1}}}]") + limitRange, small, nil},
		{"a LimitRange elsewhere", pod("p", "containers: [{name: c}]") + limitRange, small, nil},
		{"a RuntimeClass's overhead", pod("p", "runtimeClassName: vm, "+requests("cpu: 4")), small + object("node.k8s.io/v1", "RuntimeClass", "vm", "overhead: {podFixed: {cpu: 250m}}"), []string{"error…4250m"}},
		{"Arm's taint outside GKE", pod("p", selects("kubernetes.io/arch: arm64")), node("n", "kubernetes.io/arch: arm64", "taints: [{key: kubernetes.io/arch, value: arm64, effect: NoSchedule}]"), []string{"error"}},
	})
}

func TestExports(t *testing.T) {
	pending := func(name, spec, message string) string {
		return object("v1", "Pod", name+", labels: {pod-template-hash: 5d}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d, controller: true}]",
			"spec: {"+spec+`}, status: {phase: Pending, conditions: [{type: PodScheduled, reason: Unschedulable, message: '`+message+`'}]}`)
	}
	web := func(outer, spec, message string) string {
		return app("Deployment", "web", outer, spec) + pending("web-5d-a", spec, message) + pending("web-5d-b", spec, message)
	}
	failed := object("batch/v1", "Job", "j", "spec: {template: {spec: {"+selects("pool: gone")+`}}}, status: {conditions: [{type: Failed, status: "True"}]}`)
	classes := nodes + storageClass("disk", "ebs.csi.aws.com", waits)
	runCases(t, []ruleCase{
		{"pods without their ReplicaSet", web("", selects("pool: none"), "no match"), nodes, []string{"error: Deployment web"}},
		{"a cause that only the pods show", web("", "", "Insufficient cpu"), nodes, []string{"warning: Pod web-5d-a…like 1 more pod of Deployment web…Insufficient cpu"}},
		{"a cause that is said already", web("replicas: 9,", apart(host, ownPods), "anti-affinity"), nodes, []string{"warning: Deployment web…of 9 replicas"}},
		{"their missing claim", web("", mounts, `persistentvolumeclaim "data" not found`), nodes, []string{`error: Pod web-5d-a…no claim "data"`}},
		{"pods that are given for reference", app("Deployment", "web", "", ""), nodes + pending("web-5d-a", "", "Insufficient cpu"), nil},
		{"a Job that has failed", failed, nodes, nil},
		{"a claim that is bound, though its class is gone", claim("data", rwo, "storageClassName: old"), classes + claim("data", rwo, "storageClassName: old, volumeName: pv"), nil},
	})
}

func TestTolerationsThatMayBeAdded(t *testing.T) {
	onGPU := selects("pool: gpu")
	policy := func(action string) string {
		return object("kyverno.io/v1", "ClusterPolicy", "c", "spec: {rules: [{"+action+": {pattern: tolerations}}]}")
	}
	openShift := node("g", "node.openshift.io/os_id: rhcos", "taints: [{key: nvidia.com/gpu, effect: NoSchedule}]")
	runCases(t, []ruleCase{
		{"by Kueue", pod("p, labels: {kueue.x-k8s.io/queue-name: q}", onGPU), nodes, []string{"warning…Kueue"}},
		{"by a policy", pod("p", onGPU), nodes + policy("mutate"), []string{"warning…ClusterPolicy c may add tolerations"}},
		{"not by one that validates", pod("p", onGPU), nodes + policy("validate"), []string{"error"}},
		{"for a GPU on OpenShift", pod("p", requests("nvidia.com/gpu: 1")), openShift, []string{"warning…key: nvidia.com/gpu…off by default"}},
	})
}

func TestExplainListsWhatItCannotCheck(t *testing.T) {
	for spec, title := range map[string]string{
		"schedulingGates: [{name: g}]":  "scheduling gates",
		"resourceClaims: [{name: gpu}]": "resource claims",
		"schedulerName: volcano":        "scheduler",
		"affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]}}":   "preferred node affinity",
		"topologySpreadConstraints: [{maxSkew: 1, topologyKey: k, whenUnsatisfiable: ScheduleAnyway}]": "preferred spread",
	} {
		x := index(t, map[string]string{"in.yaml": pod("p", spec)})
		if tables, _ := Explain(x, readers, x.All()[0]); len(tables[0].Columns) != 1 || tables[0].Columns[0].Title != title {
			t.Errorf("%s: want the column %q, got %+v", spec, title, tables[0].Columns)
		}
	}
}

// Each of these is refused by the API server under kubectl's strict validation.
func TestShapes(t *testing.T) {
	runCases(t, []ruleCase{
		{"a misspelt field", pod("p", "nodeselector: {pool: a}"), "", []string{"error…did you mean nodeSelector?"}},
		{"entries beside an empty one", pod("p", "nodeSelector: null, pool: a"), "", []string{"error…pool…indent it under nodeSelector"}},
		{"a list for a map", pod("p", "nodeSelector: [pool=a]"), "", []string{"error…nodeSelector is a list, not a map"}},
		{"a map for a list", pod("p", "tolerations: {key: a}"), "", []string{"error…tolerations is a map, not a list"}},
		{"tolerations inside the affinity", pod("p", "affinity: {tolerations: [{key: a}]}"), "", []string{"error…move it to spec.tolerations"}},
		{"a typo deep inside", pod("p", strings.Replace(requires("{key: k, operator: Exists}"), "matchExpressions", "matchExpression", 1)), nodes, []string{"error…did you mean matchExpressions?"}},
		{"in a CronJob", object("batch/v1", "CronJob", "c", "spec: {jobTemplate: {spec: {nodeSelector: {pool: a}, template: {spec: {}}}}}"), "", []string{"error…move it to spec.jobTemplate.spec.template.spec.nodeSelector"}},
		{"a spread with no skew", pod("p", "topologySpreadConstraints: [{topologyKey: k, whenUnsatisfiable: DoNotSchedule}]"), "", []string{"error…maxSkew"}},
		{"a value with Exists", pod("p", "tolerations: [{key: k, operator: Exists, value: v}]"), "", []string{"error…Exists takes no value"}},
		{"a label selector for a node selector", pod("p", "nodeSelector: {matchLabels: {pool: a}}"), "", []string{"error…put the labels right under nodeSelector"}},
		{"a preference with no weight", pod("p", "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{preference: {}}]}}"), "", []string{"error…weight"}},
		{"a pod selector's operator", pod("p", apart(host, "labelSelector: {matchExpressions: [{key: a, operator: in}]}")), "", []string{`error…operator "in"`}},
		{"a quantity", pod("p", requests("memory: 1GB, cpu: CPU_REQUEST")), "", []string{`error…"1GB" is not a quantity`}},
		{"but not placeholders", pod("p", `nodeSelector: "${SELECTOR}", tolerations: [{key: k, effect: "<effect>", tolerationSeconds: "${N}"}]`), nodes, nil},
		{"nor other fields", pod("p", "restartPolcy: Never, containers: [{imagePullPolcy: Never}]"), "", nil},
	})
}

func TestRequestsPointAtTheLargestContainer(t *testing.T) {
	x := index(t, map[string]string{
		"in.yaml":   pod("p", "containers: [{resources: {requests: {cpu: 1m}}}, {resources: {limits: {cpu: 9}}}]"),
		"with.yaml": sizedNode("a", "", "", "cpu: 4"),
	})
	_, findings := Explain(x, readers, x.All()[0])
	if len(findings) != 1 || findings[0].At.String() != "spec.containers[1].resources" || !strings.Contains(findings[0].Advice, "a limit with no request") {
		t.Errorf("got %+v", findings)
	}
}
