package placement

import (
	"strings"
	"testing"
)

func classPool(name, group, kind, spec string) string {
	return nodePool(name, "", "nodeClassRef: {group: "+group+", kind: "+kind+", name: default}, "+spec)
}

func machineSet(metadata, zone string) string {
	return object("machine.openshift.io/v1beta1", "MachineSet", metadata, "spec: {template: {spec: {providerSpec: {value: {placement: {availabilityZone: "+zone+"}}}}}}")
}

func machine(name, labels, machine string) string {
	return object("v1", "Node", name+", labels: {"+labels+"}, annotations: {machine.openshift.io/machine: openshift-machine-api/"+machine+"}", "status: {allocatable: {cpu: 4}}")
}

func TestMalformedPools(t *testing.T) {
	requirement := func(r string) string { return nodePool("p", "team: ml", "requirements: ["+r+"]") }
	aims := pod("aims", selects("karpenter.sh/nodepool: p, size: big"))
	runCases(t, []ruleCase{
		{"an operator", requirement("{key: size, operator: in, values: [big]}") + aims, nodes, []string{`error: NodePool p…operator "in"`}},
		{"a number", requirement("{key: size, operator: In, values: [4]}") + aims, nodes, []string{"error: NodePool p…4 is a number…quotes"}},
		{"no values", requirement("{key: size, operator: In}"), "", []string{"error…at least one value"}},
		{"an item", requirement("7"), "", []string{"error…requirements[0] is a number, not a map"}},
		{"a label against a requirement", requirement("{key: team, operator: In, values: [web]}"), "", []string{"error…no node can have team=ml, team=web"}},
		{"a label", nodePool("p", "gpu: true", ""), "", []string{"error…true is a boolean"}},
		{"an effect", nodePool("p", "", "taints: [{key: a, effect: NO_SCHEDULE}]"), "", []string{`error…"NO_SCHEDULE"`}},
		{"a Provisioner's layout", object("karpenter.sh/v1", "NodePool", "p", "spec: {"+batchTaint+"}"), "", []string{"error…move it to spec.template.spec.taints"}},
		{"one for reference", aims, nodes + requirement("7"), []string{"warning: NodePool p"}},
		{"a node group", object("eksctl.io/v1alpha5", "ClusterConfig", "c", "nodeGroups: [{name: g, taints: {a: b}}]"), "", []string{`warning…effect is "b"`}},
		{"but not placeholders", requirement(`"${MORE}", {key: size, operator: In, values: "${SIZES}"}, {key: cores, operator: Gte, values: ["${N}"]}`) + aims, nodes, nil},
		{"nor what only Karpenter allows", requirement("{key: size, operator: NotIn, values: []}, {key: disk, operator: Exists, values: [a], minValues: 2}") + aims, nodes, nil},
	})
}

func TestWhatAPoolCanMake(t *testing.T) {
	small := sizedNode("n", "", "", "cpu: 2")
	aws := func(spec string) string { return small + classPool("p", "karpenter.k8s.aws", "EC2NodeClass", spec) }
	auto := small + classPool("p", "eks.amazonaws.com", "NodeClass", "")
	cores := aws(`requirements: [{key: karpenter.k8s.aws/instance-cpu, operator: In, values: ["4", "8"]}]`)
	const sized = `w, uid: u, annotations: {machine.openshift.io/vCPU: "4"}`
	runCases(t, []ruleCase{
		{"its provider's label", pod("p", selects("eks.amazonaws.com/instance-family: g5, topology.ebs.csi.aws.com/zone: a")), auto, nil},
		{"Karpenter's label on Auto Mode", pod("p", selects("karpenter.k8s.aws/instance-family: g5")), auto, []string{"error"}},
		{"a node group's label on Karpenter", pod("p", selects("eks.amazonaws.com/capacityType: SPOT")), aws(""), []string{"error"}},
		{"a typo in a well-known key", pod("p", selects(zone+"s: a")), aws(""), []string{"warning"}},
		{"a value that no node has", pod("p", selects("karpenter.sh/capacity-type: SPOT")), aws(""), []string{"error…did you mean spot?"}},
		{"the same, aimed at the pool", pod("p", selects("karpenter.sh/nodepool: p, karpenter.sh/capacity-type: SPOT")), aws(""), []string{"error…did you mean spot?"}},
		{"an architecture's other name", pod("p", selects("kubernetes.io/arch: x86_64")), aws(""), []string{"error…one of amd64"}},
		{"as many cores as it allows", pod("p", requests("cpu: 7")), cores, nil},
		{"more", pod("p", requests("cpu: 9")), cores, []string{"error…largest allocatable is 8"}},
		{"any number of such nodes", app("Deployment", "d", "replicas: 9,", requests("cpu: 7")), cores, nil},
		{"an exported MachineSet's size", pod("p", requests("cpu: 9")), small + machineSet(sized, "a"), []string{"error…largest allocatable is 4"}},
		{"a size that may be stale", pod("p", requests("cpu: 9")) + machineSet(sized, "a"), small, nil},
		{"both of AKS's labels", pod("p", selects("agentpool: gpu")), small + nodePool("gpu", "kubernetes.azure.com/agentpool: gpu", ""), nil},
		{"a daemon for nodes that an agent labels", app("DaemonSet", "d", "", selects(`nvidia.com/gpu.present: "true"`)), aws(""), nil},
		{"a Node whose room cannot be read", pod("p", requests("memory: 1Gi")), sizedNode("n", "", "", "memory: 16GB"), nil},
	})
}

func TestSignsOfMoreNodes(t *testing.T) {
	fargate := object("eksctl.io/v1alpha5", "ClusterConfig", "c", `fargateProfiles: [{selectors: [{namespace: "jobs-*"}]}]`)
	master := machine("m", `node-role.kubernetes.io/master: ""`, "c-master-0")
	drained := node("n", "", "unschedulable: true, taints: [{key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule}]")
	runCases(t, []ruleCase{
		{"a Fargate profile's namespace", pod("p, namespace: jobs-a", selects("pool: none")), nodes + fargate, []string{"warning…Fargate"}},
		{"another namespace", pod("p, namespace: web", selects("pool: none")), nodes + fargate, []string{"error"}},
		{"only some MachineSets", pod("p", selects(zone+": c")), machine("w", "", "c-worker-a-x7k2p") + machineSet("c-infra", "b"), []string{"warning…get machinesets"}},
		{"all of them", pod("p", selects(zone+": c")), master + machine("w", "", "c-worker-a-x7k2p") + machineSet("c-worker-a", "a"), []string{"error"}},
		{"Autopilot has no pools to declare", pod("p", selects("team: a")), node("gk3-c-1", "cloud.google.com/gke-nodepool: p", ""), []string{"warning…as they come"}},
		{"another cloud's pool", pod("p", selects("team: a")), node("n", `lke.linode.com/pool-id: "5"`, ""), []string{"warning…lacks pool 5"}},
		{"a node that is being drained", pod("p", ""), drained, nil},
	})
}

func TestRoomWhereNodesAreAdded(t *testing.T) {
	three := app("StatefulSet", "s", "replicas: 3,", apart(host, ownPods)+", "+requests("cpu: 3"))
	one := func(name, labels string) string { return sizedNode(name, labels, "", "cpu: 4") }
	daemon := func(name string) string {
		return app("DaemonSet", name, "", "containers: [{ports: [{containerPort: 80, hostPort: 80}]}]")
	}
	inOneZone := app("StatefulSet", "s", "replicas: 2,", apart(zone, ownPods)+", "+selects(zone+": a"))
	runCases(t, []ruleCase{
		{"by Karpenter", three, one("n", "karpenter.sh/nodepool: p"), nil},
		{"by Autopilot", three, one("gk3-n", ""), nil},
		{"by an autoscaler in the input", three + app("Deployment", "cluster-autoscaler", "", ""), one("n", ""), nil},
		{"perhaps by hand", three, one("n", "eks.amazonaws.com/nodegroup: core"), []string{"warning…2 of 3…pool core may grow"}},
		{"but not for pods that name their node", strings.Replace(three, "affinity:", selects(host+": a")+", affinity:", 1), one("a", "karpenter.sh/nodepool: p"), []string{"warning…2 of 3"}},
		{"nor in another zone than they ask for", inOneZone, nodes + nodePool("p", "", ""), []string{"warning…1 of 2"}},
		{"nor for two daemons with one port", daemon("d") + daemon("e"), one("n", "") + nodePool("p", "", ""), []string{"warning…all need host port 80"}},
		{"a Job's pods take turns", object("batch/v1", "Job", "j", "spec: {parallelism: 9, template: {spec: {"+requests("cpu: 3")+"}}}"), one("n", ""), nil},
	})
}

func TestHints(t *testing.T) {
	gke := node("n", "cloud.google.com/gke-nodepool: main, "+zone+": us-east1-b", "")
	runCases(t, []ruleCase{
		{"a key with the same prefix", pod("p", selects("cloud.google.com/gke-spot: a")), gke, []string{"gke-spot; label a node"}},
		{"a typo after it", pod("p", selects("cloud.google.com/gke-nodpool: a")), gke, []string{"did you mean cloud.google.com/gke-nodepool?"}},
		{"the next zone", pod("p", selects(zone+": us-east1-c")), gke, []string{"(nodes have us-east1-b); add such a node"}},
		{"a typo in a zone", pod("p", selects(zone+": us-east-1b")), gke, []string{"did you mean us-east1-b?"}},
		{"a pool's name", pod("p", selects("cloud.google.com/gke-nodepool: batch")), gke, []string{"add that pool"}},
	})
}
