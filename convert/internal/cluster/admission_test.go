package cluster_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/workload"
)

func namespace(annotations string) string {
	return object("v1", "Namespace", "name: shop, annotations: {"+annotations+"}", "")
}

var sandbox = object("node.k8s.io/v1", "RuntimeClass", "name: sandbox", "scheduling: {nodeSelector: {pool: sandbox}, tolerations: [{key: sandbox, operator: Exists}]}")

func TestAdmissionAddsSelectors(t *testing.T) {
	const plugin, project = "scheduler.alpha.kubernetes.io/node-selector", "openshift.io/node-selector"
	scheduler := object("config.openshift.io/v1", "Scheduler", "name: cluster", "spec: {defaultNodeSelector: pool=default}")
	for _, c := range []struct {
		name, pod, export, want string
		inDoubt                 bool
	}{
		{"nothing to add", pod(""), namespace(""), "", false},
		{"a project's selector", pod(""), namespace(project+": pool=shop") + scheduler, "pool=shop", false},
		{"an empty one hides the default", pod(""), namespace(project+": ''") + scheduler, "", false},
		{"the default", pod(""), namespace("") + scheduler, "pool=default", false},
		{"the default, with no Namespace", pod(""), scheduler, "pool=default", true},
		{"PodNodeSelector may be off", pod(""), namespace(plugin + ": pool=shop"), "pool=shop", true},
		{"AKS has it on", pod(""), namespace(plugin+": pool=shop") + node("n1", "kubernetes.azure.com/cluster: prod", ""), "pool=shop", false},
		{"a RuntimeClass", pod("runtimeClassName: sandbox"), sandbox, "pool=sandbox", false},
		{"an exported pod has been admitted", pod("") + "status: {phase: Pending}\n", namespace(project + ": pool=shop"), "", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, objects := load(t, c.pod, c.export)
			written := podsOf(s, objects[0])
			got, inDoubt := "", false
			for _, a := range s.Admit(written).NodeAffinity {
				got, inDoubt = got+cluster.NewSelector(a).Describe(), inDoubt || a.Doubt != ""
			}
			equal(t, "the selector", got, c.want)
			equal(t, "in doubt", inDoubt, c.inDoubt)
			equal(t, "the selectors of the pods as written", len(written.NodeAffinity), 0)
		})
	}
}

func TestAdmissionAddsTolerations(t *testing.T) {
	const gpu, arm = "containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]", "nodeSelector: {kubernetes.io/arch: arm64}"
	const defaults = "scheduler.alpha.kubernetes.io/defaultTolerations: "
	openShift := node("n1", "node.openshift.io/os_id: rhcos", "taints: [{key: nvidia.com/gpu, effect: NoSchedule}]")
	for _, c := range []struct{ name, spec, export, keys, rest string }{
		{"a namespace's defaults", "", namespace(defaults + `'[{"key": "shop", "operator": "Exists"}]'`), "shop", ""},
		{"defaults that cannot be read", "", namespace(defaults + "'[{'"), "", "unknown"},
		{"a GPU", gpu, zonedNodes, "nvidia.com/gpu", ""},
		{"a GPU on OpenShift", gpu, openShift, "", "doubt"},
		{"huge pages are no extended resource", "containers: [{resources: {limits: {hugepages-2Mi: 2Mi}}}]", zonedNodes, "", ""},
		{"a RuntimeClass", "runtimeClassName: sandbox", sandbox, "sandbox", ""},
		{"a RuntimeClass that the input lacks", "runtimeClassName: other", sandbox, "", "unknown"},
		{"Arm on GKE", arm, node("n1", "cloud.google.com/gke-nodepool: arm", ""), "kubernetes.io/arch", ""},
		{"Arm elsewhere", arm, zonedNodes, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, objects := load(t, pod(c.spec), c.export)
			p := s.Admit(podsOf(s, objects[0]))
			var keys []string
			for _, toleration := range p.AddedTolerations {
				keys = append(keys, toleration.Key)
			}
			equal(t, "the keys", strings.Join(slices.Compact(keys), " "), c.keys)
			equal(t, "the rest", trueOnes(map[string]bool{"unknown": p.Tolerations.Unknown, "doubt": p.Tolerations.Doubt != ""}), c.rest)
		})
	}
}

func TestAdmissionDefaultsRequests(t *testing.T) {
	limitRange := func(name, namespace, cpu string) string {
		return object("v1", "LimitRange", "name: "+name+", namespace: "+namespace, "spec: {limits: [{type: Container, defaultRequest: {cpu: "+cpu+"}}]}")
	}
	cpuOf := func(p *workload.PodSet) string {
		cpu := p.Resources.Value.Containers[0].Resources.Requests[corev1.ResourceCPU]
		return cpu.String()
	}
	for _, c := range []struct{ name, resources, export, want string }{
		{"a default", "", limitRange("a", "shop", "2"), "2"},
		{"the smaller of two", "", limitRange("a", "shop", "2") + limitRange("b", "shop", "500m"), "500m"},
		{"another namespace's", "", limitRange("a", "other", "2"), "0"},
		{"its own request", "requests: {cpu: 1}", limitRange("a", "shop", "2"), "1"},
		{"its own limit", "limits: {cpu: 3}", limitRange("a", "shop", "2"), "3"},
	} {
		s, objects := load(t, pod("containers: [{name: c, resources: {"+c.resources+"}}]"), c.export)
		written := podsOf(s, objects[0])
		before := cpuOf(written)
		equal(t, c.name, cpuOf(s.Admit(written)), c.want)
		equal(t, c.name+": as written", cpuOf(written), before)
	}
}
