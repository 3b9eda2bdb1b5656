package placement

import (
	"fmt"
	"strings"
	"testing"
)

func nodeTerms(terms ...string) string {
	return "nodeAffinity: {" + required + ": {nodeSelectorTerms: [{matchExpressions: [" + strings.Join(terms, "]}, {matchExpressions: [") + "]}]}}"
}

func is(key, value string) string {
	return fmt.Sprintf("{key: %s, operator: In, values: [%s]}", key, value)
}

func TestOperatorsMergeTheirLayers(t *testing.T) {
	two := node("a", "role: db, disk: slow, "+zone+": a", "") + node("b", "role: web, disk: fast, "+zone+": b", "")
	db, fast, gone := nodeTerms(is("role", "db")), nodeTerms(is("disk", "fast")), nodeTerms(is("role", "gone"))
	custom := func(apiVersion, kind string) func(string) string {
		return func(spec string) string { return object(apiVersion, kind, "x", "spec: {"+spec+"}") }
	}
	var (
		cassandra = custom("cassandra.datastax.com/v1beta1", "CassandraDatacenter")
		ceph      = custom("ceph.rook.io/v1", "CephCluster")
		workflow  = custom("argoproj.io/v1alpha1", "Workflow")
		rabbit    = custom("rabbitmq.com/v1beta1", "RabbitmqCluster")
		ray       = custom("ray.io/v1", "RayCluster")
		shards    = custom("monitoring.coreos.com/v1", "Prometheus")
		search    = custom("elasticsearch.k8s.elastic.co/v1", "Elasticsearch")
		machine   = custom("kubevirt.io/v1", "VirtualMachineInstance")
	)
	const (
		nowhere = "template: {spec: {nodeSelector: {role: gone}}}"
		byZone  = "shards: 2, shardingStrategy: {mode: Topology, topology: {values: [a, b]}}, "
		onNodes = "storage: {useAllNodes: true}, "
	)
	prefers := "nodeAffinity: {" + preferred + ": [{weight: 1, preference: {}}]}"
	runCases(t, []ruleCase{
		{"Cassandra's labels or terms", cassandra("nodeAffinityLabels: {role: gone}, racks: [{name: r, affinity: {" + fast + "}}]"), two, nil},
		{"or the template's terms", cassandra("podTemplateSpec: {spec: {affinity: {" + db + "}}}, racks: [{name: r, affinity: {" + gone + "}}]"), two, nil},
		{"but its selector too", cassandra("nodeSelector: {role: db}, racks: [{name: r, affinity: {" + fast + "}}]"), two, []string{"error"}},
		{"a datacenter without racks", cassandra("size: 3"), two, []string{"warning…1 of 3 replicas"}},
		{"racks share the size", cassandra("size: 3, racks: [{name: r, nodeAffinityLabels: {role: db}}, {name: s, nodeAffinityLabels: {role: web}}]"), two, []string{`warning…rack "r" 1 node, so 1 of 2`}},
		{"several to a node", cassandra("size: 3, allowMultipleNodesPerWorker: true"), two, nil},

		{"an OSD meets both", ceph(onNodes + "placement: {all: {" + db + "}, osd: {" + fast + "}}"), two, []string{"error…the osd pods"}},
		{"unless it is told not to", ceph("storage: {useAllNodes: true, onlyApplyOSDPlacement: true}, placement: {all: {" + db + "}, osd: {" + fast + "}}"), two, nil},
		{"or has a second term", ceph("placement: {all: {" + db + "}, osd: {" + nodeTerms(is("role", "gone"), is("disk", "fast")) + "}}"), two, nil},
		{"a mgr meets its own", ceph("placement: {all: {" + db + "}, mgr: {" + fast + "}}"), two, nil},
		{"the job before an OSD", ceph(onNodes + "placement: {osd: {" + nodeTerms(is("role", "ceph")) + ", tolerations: [{key: batch, operator: Exists}]}}"),
			two + node("c", "role: ceph", batchTaint), []string{"warning…prepare the disks"}},
		{"a mon to a node", ceph("mon: {count: 3}"), two, []string{"warning…1 of 3"}},
		{"on the host's network too", ceph("network: {provider: host}, mon: {count: 3, allowMultiplePerNode: true}"), two, []string{"warning…1 of 3"}},
		{"several mons to a node", ceph("mon: {count: 3, allowMultiplePerNode: true}"), two, nil},

		{"a template's defaults merge", workflow("templateDefaults: {nodeSelector: {role: db}}, templates: [{container: {}, nodeSelector: {disk: fast}}]"), two, []string{"error"}},
		{"the workflow's do not", workflow("nodeSelector: {role: db}, templates: [{container: {}, nodeSelector: {disk: fast}}]"), two, nil},
		{"a DAG's tolerations", workflow("templates: [{dag: {}, tolerations: [{operator: Exists}]}, {container: {}}]"), node("c", "", batchTaint), nil},
		{"a preference leaves a requirement", rabbit("affinity: {" + gone + "}, override: {statefulSet: {spec: {template: {spec: {affinity: {" + prefers + "}}}}}}"), two, []string{"error"}},
		{"the override's replicas", rabbit("replicas: 3, affinity: {" + gone + "}, override: {statefulSet: {spec: {replicas: 0}}}"), two, []string{"warning"}},
		{"a suspended Ray", ray("suspend: true, headGroupSpec: {" + nowhere + "}"), two, []string{"warning"}},
		{"its least replicas", ray("workerGroupSpecs: [{replicas: 0, minReplicas: 1, " + nowhere + "}]"), two, []string{"error"}},
		{"Spark's two selectors", custom("sparkoperator.k8s.io/v1beta2", "SparkApplication")("nodeSelector: {role: db}, driver: {nodeSelector: {disk: slow}}"), two, []string{"warning…webhook refuses"}},
		{"a shard's zone", shards(byZone + "nodeSelector: {role: db}"), two, []string{`warning…the shards in "b"`}},
		{"replaces the selector's", shards(byZone + "nodeSelector: {" + zone + ": gone}"), two, nil},
		{"another node set's zones", search("nodeSets: [{name: a, zoneAwareness: {}}, {name: b, podTemplate: {spec: {nodeSelector: {role: bare}}}}]"), two + node("c", "role: bare", ""), []string{`error…node set "b"`}},
		{"KubeVirt's agent", machine("nodeSelector: {role: db}"), two + node("c", `kubevirt.io/schedulable: "true"`, ""), []string{"warning…kubevirt.io/schedulable"}},
		{"before it is installed", machine("nodeSelector: {role: db}"), two, nil},
		{"a DataLoad", custom("data.fluid.io/v1alpha1", "DataLoad")("nodeSelector: {role: ceph}"), two + node("c", "role: ceph", batchTaint), []string{"warning…untolerated"}},
	})
}

func TestPoolsThatMakeNoNode(t *testing.T) {
	pool := func(spec, requirements string) string {
		return object("karpenter.sh/v1", "NodePool", "main", "spec: {"+spec+" template: {metadata: {labels: {team: ml}}, "+
			"spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: c}, requirements: ["+requirements+"]}}}")
	}
	own := sizedNode("k", "karpenter.sh/nodepool: main, team: ml, node.kubernetes.io/instance-type: m5.large", "", "cpu: 2, memory: 7Gi, nvidia.com/gpu: 0")
	two, other := app("StatefulSet", "s", "replicas: 2,", requests("cpu: 2")), node("o", "", "")
	avoids := func(key string) string {
		return pod("p", selects("team: ml")+", "+requires("{key: "+key+", operator: NotIn, values: [bad]}"))
	}
	kops := func(machine string) string {
		return other + object("kops.k8s.io/v1alpha2", "InstanceGroup", "g", "spec: {machineType: "+machine+"}")
	}
	runCases(t, []ruleCase{
		{"at its limit", two, own + pool("limits: {cpu: 2},", ""), []string{"warning…1 of 2 replicas…NodePool main is at its limit of cpu 2"}},
		{"below it", two, own + pool("limits: {cpu: 5, nvidia.com/gpu: 0},", ""), nil},
		{"by less than a node", two, own + pool("limits: {cpu: 5},", `{key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ["3"]}`), []string{"warning…at its limit"}},
		{"switched off", pod("p", selects("team: ml")), other + pool("limits: {cpu: 0},", ""), []string{"warning…unable to grow"}},
		{"static", two, own + pool("replicas: 1,", ""), []string{"warning…fixed at 1"}},
		{"its only machine", pod("p", requests("memory: 8Gi")), own + pool("", is("node.kubernetes.io/instance-type", "m5.large")), []string{"warning…memory 7Gi at most"}},
		{"and one of unknown size", pod("p", requests("memory: 8Gi")), own + pool("", is("node.kubernetes.io/instance-type", "m5.large, m5.xlarge")), nil},
		{"a pod that names a host", avoids(host), other + pool("", ""), []string{"warning…makes no node for a pod that asks for " + host}},
		{"a pod that names a capacity type", avoids("karpenter.sh/capacity-type"), other + pool("", ""), nil},
		{"a restricted label", pool("", is("karpenter.sh/nodepool", "main")), "", []string{"error…does not let a pool set"}},
		{"too few values", pool("", "{key: k, operator: In, values: [a], minValues: 2}"), "", []string{"error…minValues"}},
		{"kOps on AWS", pod("p", selects("kops.k8s.io/instancegroup: g")), kops("m5.large"), []string{"warning"}},
		{"kOps elsewhere", pod("p", selects("kops.k8s.io/instancegroup: g")), kops("e2-medium"), nil},
	})
}

func TestWhatCannotStart(t *testing.T) {
	storageClass := func(provisioner, rest string) string {
		return object("storage.k8s.io/v1", "StorageClass", "c", "provisioner: "+provisioner+rest)
	}
	pvc := func(spec string) string {
		return object("v1", "PersistentVolumeClaim", "data", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, "+spec+"}")
	}
	pv := func(size, mode, rest string) string {
		return object("v1", "PersistentVolume", "pv", "spec: {capacity: {storage: "+size+"}, accessModes: ["+mode+"], nfs: {}, "+rest+"}")
	}
	csiNode := func(annotations string) string {
		return node("n", "karpenter.sh/nodepool: main", "") +
			"---\n{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: n, annotations: {" + annotations + "}}, spec: {drivers: [{name: other}]}}\n"
	}
	const waits, migrated = ", volumeBindingMode: WaitForFirstConsumer", "storage.alpha.kubernetes.io/migrated-plugins: kubernetes.io/aws-ebs"
	export, named := node("n", "", "")+storageClass("ebs.csi.aws.com", waits), pvc(`volumeName: pv, storageClassName: ""`)
	urgent := node("n", "", "") + object("scheduling.k8s.io/v1", "PriorityClass", "urgent", "value: 1")
	runCases(t, []ruleCase{
		{"the empty class", pvc(`storageClassName: ""`), export, []string{"warning…turns the default class off"}},
		{"with a volume for it", pvc(`storageClassName: ""`), export + pv("1Gi", "ReadWriteOnce", ""), nil},
		{"or no export", pvc(`storageClassName: ""`), "", nil},
		{"a selector", pvc("storageClassName: c, selector: {matchLabels: {a: b}}"), export, []string{"warning…has a selector"}},
		{"a named volume", named + pv("2Gi", "ReadWriteOnce", ""), "", nil},
		{"that is too small", named + pv("1M", "ReadWriteOnce", ""), "", []string{"warning…has only 1M"}},
		{"but is reserved for it", named + pv("1M", "ReadWriteOnce", "claimRef: {name: data, namespace: a}"), "", nil},
		{"for another", named + pv("1Gi", "ReadWriteOnce", "claimRef: {name: other, namespace: a}"), "", []string{"warning…reserved for the claim a/other"}},
		{"in another mode", named + pv("1Gi", "ReadWriteMany", ""), "", []string{"warning…lacks the access mode"}},
		{"of another class", named + pv("1Gi", "ReadWriteOnce", "storageClassName: c"), "", []string{`warning…has the class "c"`}},
		{"which may be the default", pvc("volumeName: pv") + pv("1Gi", "ReadWriteOnce", "storageClassName: c"), "", nil},
		{"a provisioner that needs a node", pvc("storageClassName: c") + storageClass("rancher.io/local-path", ""), "", []string{"warning…needs the node"}},

		{"an inline volume", pod("p", "volumes: [{name: v, csi: {driver: secrets}}]"), csiNode(""), []string{"warning…needs the driver secrets"}},
		{"on a pool of such nodes", pod("p", "volumes: [{name: v, csi: {driver: secrets}}]"), csiNode("") + nodePool("main", "", ""), []string{"warning…needs the driver"}},
		{"on a pool with none yet", pod("p", "volumes: [{name: v, csi: {driver: secrets}}]"), csiNode("") + nodePool("new", "", ""), nil},
		{"an in-tree class", pod("p", mounts) + pvc("storageClassName: c"), csiNode(migrated) + storageClass("kubernetes.io/aws-ebs", waits), []string{"warning…needs the driver ebs.csi.aws.com"}},
		{"before its migration", pod("p", mounts) + pvc("storageClassName: c"), csiNode("") + storageClass("kubernetes.io/aws-ebs", waits), nil},

		{"a PriorityClass", pod("p", "priorityClassName: urgnet") + pod("q", "priorityClassName: system-node-critical"), urgent, []string{"warning: Pod p…did you mean urgent?"}},
		{"of the repository", pod("p", "priorityClassName: own") + object("scheduling.k8s.io/v1", "PriorityClass", "own", "value: 1"), urgent, nil},
		{"with no export of them", pod("p", "priorityClassName: other") + object("scheduling.k8s.io/v1", "PriorityClass", "own", "value: 1"), "", nil},

		{"values that lack a level", "affinity: {" + required + ": {nodeSelectorTerms: []}}\n", "", []string{"warning…one level down"}},
		{"a list for a map", object("example.com/v1", "Thing", "t", "spec: {affinity: {nodeAffinity: {"+required+": [{matchExpressions: []}]}}}"), "", []string{"warning…is a list, not a map"}},
		{"a block that is off", "web: {enabled: false, affinity: {" + required + ": {nodeSelectorTerms: []}}}\n", "", nil},
	})
}
