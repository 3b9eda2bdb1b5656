package cluster_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// Each kind of pool, with the label team=ml and a taint.
func TestPoolsOfEachKind(t *testing.T) {
	const taints = "taints: [{key: gpu, value: a100, effect: NoSchedule}]"
	eksctl := func(list, taints string) string {
		return object("eksctl.io/v1alpha5", "ClusterConfig", "name: prod", list+": [{name: ml, labels: {team: ml}, "+taints+"}]")
	}
	for name, pool := range map[string]string{
		"NodePool":            nodePool("ml", "metadata: {labels: {team: ml}}, spec: {"+taints+"}"),
		"Provisioner":         object("karpenter.sh/v1alpha5", "Provisioner", "name: ml", "spec: {labels: {team: ml}, "+taints+"}"),
		"MachineSet":          object("machine.openshift.io/v1beta1", "MachineSet", "name: ml", "spec: {template: {spec: {metadata: {labels: {team: ml}}, "+taints+"}}}"),
		"a node group":        eksctl("managedNodeGroups", taints),
		"its taints as a map": eksctl("nodeGroups", "taints: {gpu: 'a100:NoSchedule'}"),
		"InstanceGroup":       object("kops.k8s.io/v1alpha2", "InstanceGroup", "name: ml", "spec: {role: Node, nodeLabels: {team: ml}, taints: ['gpu=a100:NoSchedule']}"),
		"ContainerNodePool": object("container.cnrm.cloud.google.com/v1beta1", "ContainerNodePool", "name: ml",
			"spec: {nodeConfig: {labels: {team: ml}, taint: [{key: gpu, value: a100, effect: NO_SCHEDULE}]}}"),
	} {
		t.Run(name, func(t *testing.T) {
			s, objects := load(t, pool, "")
			pools := s.Pools(objects[0])
			if len(pools) != 1 || len(pools[0].Taints) != 1 || pools[0].Faults != nil {
				t.Fatalf("%+v", pools)
			}
			p := pools[0]
			equal(t, "the name", p.Name, "ml")
			equal(t, "the taint", p.Taints[0].ToString(), "gpu=a100:NoSchedule")
			equal(t, "team=ml fits", p.Admits(workload.AllOf(workload.In("team", "ml")), false), true)
			equal(t, "team=web fits", p.Admits(workload.AllOf(workload.In("team", "web")), true), false)
		})
	}
}

func TestWhatAPoolCouldMake(t *testing.T) {
	s, objects := load(t, nodePool("batch", "spec: {requirements: [{key: "+zone+", operator: In, values: [a, b]}]}"), "")
	p := s.Pools(objects[0])[0]
	in := func(key, value string) string { return "{key: " + key + ", operator: In, values: [" + value + "]}" }
	for expressions, want := range map[string]string{
		in(zone, "a"):                        "hopefully surely",
		in(zone, "c"):                        "",
		in(zone, "a") + ", " + in(zone, "b"): "",
		in("failure-domain.beta.kubernetes.io/zone", "c"): "",
		in("karpenter.sh/nodepool", "batch"):              "hopefully surely",
		in("karpenter.sh/nodepool", "web"):                "",
		in("eks.amazonaws.com/nodegroup", "batch"):        "",
		in("kubernetes.io/arch", "arm64"):                 "hopefully surely",
		in("kubernetes.io/arch", "x86_64"):                "",
		in("kubernetes.io/hostname", "n1"):                "",
		in("nvidia.com/gpu.product", "A100"):              "hopefully",
		in("team", "ml"):                                  "",
		"{key: team, operator: DoesNotExist}":             "hopefully surely",
	} {
		asked := term(t, "matchExpressions: ["+expressions+"]")
		equal(t, expressions, trueOnes(map[string]bool{"surely": p.Admits(asked, false), "hopefully": p.Admits(asked, true)}), want)
	}
}

func TestAMalformedPoolFitsEveryPod(t *testing.T) {
	for _, c := range []struct {
		pool, says string
		severity   rule.Severity
	}{
		{nodePool("p", "metadata: {labels: {spot: true}}"), "not a string", rule.Error},
		{nodePool("p", "spec: {taints: [{key: gpu, effect: NoSchedul}]}"), `"NoSchedul"`, rule.Error},
		{object("eksctl.io/v1alpha5", "ClusterConfig", "name: prod", "nodeGroups: [{name: p, labels: [team]}]"), "not a map", rule.Warning},
	} {
		s, objects := load(t, c.pool, "")
		p := s.Pools(objects[0])[0]
		if len(p.Faults) != 1 || !strings.Contains(p.Faults[0].Message, c.says) || p.Faults[0].Severity != c.severity {
			t.Errorf("%s has the faults %+v", c.pool, p.Faults)
		}
		equal(t, c.says+": it fits", p.Admits(workload.AllOf(workload.In("team", "ml")), false) && p.Taints == nil, true)
	}
}

func TestSignsOfCapacityThatTheInputLacks(t *testing.T) {
	ofPool := node("n1", "karpenter.sh/nodepool: web", "")
	for _, c := range []struct{ name, manifests, export, says string }{
		{"plain Nodes", "", zonedNodes, ""},
		{"a Node whose pool is given", nodePool("web", ""), ofPool, ""},
		{"a Node whose pool is not", nodePool("batch", ""), ofPool, "lacks pool web of node n1"},
		{"Autopilot", "", node("gk3-prod-1", "", ""), "makes nodes for pods as they come"},
		{"an autoscaler's Deployment", object("apps/v1", "Deployment", "name: cluster-autoscaler", ""), zonedNodes, "shows an autoscaler"},
		{"a pool of Cluster API", object("cluster.x-k8s.io/v1beta1", "MachineDeployment", "name: web", ""), zonedNodes, "cannot read its kind"},
	} {
		s, objects := load(t, pod("")+c.manifests, c.export)
		if got := s.Unread(podsOf(s, objects[0]), s.Candidates(objects[0])); (got == "") != (c.says == "") || !strings.Contains(got, c.says) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.says)
		}
	}
}
