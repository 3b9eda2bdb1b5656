package convert_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert"
)

// change returns an item of resource_changes. An empty side is absent, and rest has further members of the change.
func change(address, actions, before, after, rest string) string {
	side := func(values string) string {
		if values == "" {
			return "null"
		}
		return "{" + values + "}"
	}
	kind, _, _ := strings.Cut(address, ".")
	return fmt.Sprintf("{address: %s, mode: managed, type: %s, change: {actions: [%s], before: %s, after: %s, %s}}", address, kind, actions, side(before), side(after), rest)
}

func kept(address, values string) string { return change(address, "no-op", values, values, "") }

func asJSON(t *testing.T, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func planOf(t *testing.T, changes ...string) convert.File {
	t.Helper()
	return convert.File{Name: "plan.json", Data: asJSON(t, `{format_version: "1.2", terraform_version: 1.11.5, resource_changes: [`+strings.Join(changes, ", ")+"]}")}
}

func podWith(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Pod\nmetadata: {name: %s, namespace: shop}\nspec: {containers: [{name: c, image: i}], %s}\n", name, spec)
}

func nodeWith(name, labels, rest string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Node\nmetadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, %s}}\n%s\n", name, labels, rest)
}

// volumeOn returns the claim "data" and its volume, which needs a label.
func volumeOn(key, value string) string {
	return `---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec: {volumeName: pv, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: ` + key + `, operator: In, values: [` + value + `]}]}]}}}
`
}

const (
	mountsData = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
	zoneKey    = "topology.kubernetes.io/zone"
	inWeb      = "eks.amazonaws.com/nodegroup: web"
	webGroup   = "cluster_name: shop, node_group_name: web, "
	aksLab     = "id: /clusters/lab, name: lab, location: West Europe, default_node_pool: [{name: system, vm_size: Standard_D4s_v5, only_critical_addons_enabled: true}]"
	aksWork    = "kubernetes_cluster_id: /clusters/lab, name: work, "
	inWork     = "kubernetes.azure.com/agentpool: work"
	gkeWeb     = "cluster: projects/p/locations/l/clusters/lab, name: web, "
	inGKEWeb   = "cloud.google.com/gke-nodepool: web"
)

// verdict returns the gravest thing that a check says, with its text.
func verdict(t *testing.T, manifests string, with ...convert.File) string {
	t.Helper()
	res, err := convert.Run(convert.Config{Check: true}, convert.Input{Files: []convert.File{{Name: "app.yaml", Data: []byte(manifests)}}, With: with})
	if err != nil {
		t.Fatal(err)
	}
	if report, _ := json.Marshal(res); strings.Contains(string(report), "hunter2") {
		t.Errorf("a secret is in the report: %s", report)
	}
	for _, severity := range []convert.Severity{convert.Error, convert.Warning} {
		for _, f := range res.Findings {
			if f.Severity == severity {
				return fmt.Sprintf("%s: %s; %s", severity, f.Message, f.Advice)
			}
		}
	}
	return "fine"
}

// expectVerdict takes "fine", or a severity and a part of the text.
func expectVerdict(t *testing.T, got, want string) {
	t.Helper()
	if severity, text, _ := strings.Cut(want, ": "); !strings.HasPrefix(got, severity) || !strings.Contains(got, text) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPlans(t *testing.T) {
	group := func(actions, before, after, rest string) string {
		return change("aws_eks_node_group.web", actions, webGroup+before, webGroup+after, rest)
	}
	renamed := change("aws_eks_node_group.web", "create, delete", "node_group_name: web-1, labels: {role: web}", "node_group_name_prefix: web-, labels: {role: web}", "after_unknown: {node_group_name: true}")
	subnets := kept("aws_subnet.a", "id: sa, availability_zone: a") + "," + kept("aws_subnet.b", "id: sb, availability_zone: b")
	template := func(userData string) string {
		return kept("aws_launch_template.web", "id: lt, user_data: "+userData) + "," + kept("aws_eks_node_group.web", webGroup+"launch_template: [{id: lt}]")
	}
	const tags = "name: self, tag: [{key: kubernetes.io/cluster/shop, value: owned}, {key: k8s.io/cluster-autoscaler/node-template/label/role, value: self}"
	const fast = "metadata: [{name: fast}], storage_provisioner: ebs.csi.aws.com, volume_binding_mode: WaitForFirstConsumer, allowed_topologies: [{match_label_expressions: [{key: " + zoneKey + ", values: "
	const claimsFast = "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]"
	twoClusters := kept("aws_eks_node_group.web", webGroup+"labels: {role: web}") + "," + kept("aws_eks_node_group.gpu", "cluster_name: lab, node_group_name: gpu, labels: {role: gpu}")
	webNode := nodeWith("n1", inWeb+", role: web, "+zoneKey+": a", "")

	for _, c := range []struct{ name, changes, export, spec, want string }{
		{"a label is dropped in place", group("update", "labels: {role: web}", "labels: {}", ""), webNode, "nodeSelector: {role: web}", "error: n1 would do as exported"},
		{"a label is changed in place", group("update", "labels: {role: web}", "labels: {role: api}", ""), webNode, "nodeSelector: {role: web}", "error: aws_eks_node_group.web has role=api"},
		{"the same with no Nodes", group("update", "labels: {role: web}", "labels: {role: api}", ""), "", "nodeSelector: {role: web}", "warning: aws_eks_node_group.web has role=api"},
		{"the Node stays, and gets the label", group("update", "labels: {}", "labels: {tier: db}", ""), webNode + volumeOn("kubernetes.io/hostname", "n1"), "nodeSelector: {tier: db}, " + mountsData, "fine"},
		{"an upgrade takes a local volume", group("update", `version: "1.33"`, `version: "1.34"`, ""), webNode + volumeOn("kubernetes.io/hostname", "n1"), mountsData, `error: back up the data of claim "data", or leave aws_eks_node_group.web`},
		{"new nodes get the labels that all old ones got", group("update", `version: "1.33"`, `version: "1.34"`, ""), webNode, "nodeSelector: {role: web}", "fine"},
		{"a zone is lost", subnets + "," + group("delete, create", "subnet_ids: [sa, sb]", "subnet_ids: [sb]", ""), webNode + volumeOn(zoneKey, "a"), mountsData, "error: aws_eks_node_group.web replaces its nodes"},
		{"a subnet is not in the plan", subnets + "," + group("delete, create", "subnet_ids: [sa]", "subnet_ids: [sb, sc]", ""), webNode + volumeOn(zoneKey, "a"), mountsData, "fine"},
		{"a made-up name is not the old one", renamed, "", "nodeSelector: {eks.amazonaws.com/nodegroup: web-1}", "error: no node can take"},
		{"a made-up name is not known", renamed, "", "nodeSelector: {eks.amazonaws.com/nodegroup: web-2, role: web}", "fine"},
		{"the architecture changes", group("delete, create", "ami_type: AL2023_x86_64_STANDARD", "ami_type: AL2023_ARM_64_STANDARD", ""), nodeWith("n1", inWeb+", kubernetes.io/arch: amd64", ""), "nodeSelector: {kubernetes.io/arch: amd64}", "error: replaces its nodes"},
		{"user data may add a label", template("hunter2"), "", "nodeSelector: {" + inWeb + ", disk: ssd}", "fine"},
		{"unless the Nodes lack it", template("hunter2"), webNode, "nodeSelector: {disk: ssd}", "warning: no node has the label disk"},
		{"a resource moves", change("aws_eks_node_group.new", "create", "", webGroup, "") + "," + change("aws_eks_node_group.old", "delete", webGroup, "", ""), webNode, "nodeSelector: {" + inWeb + "}", "fine"},
		{"a pool is forgotten", change("aws_eks_node_group.web", "forget", webGroup, "", ""), webNode, "nodeSelector: {" + inWeb + "}", "fine"},
		{"an Auto Scaling group is tainted", change("aws_autoscaling_group.self", "update", tags+"]", tags+`, {key: k8s.io/cluster-autoscaler/node-template/taint/own, value: "x:NoSchedule"}]`, ""), nodeWith("n1", "role: self", ""), "nodeSelector: {role: self}", "error: own=x:NoSchedule"},
		{"an Auto Scaling group is deleted", change("aws_autoscaling_group.self", "delete", tags+"]", "", ""), nodeWith("n1", "role: self", ""), "nodeSelector: {role: self}", "error: aws_autoscaling_group.self is deleted"},
		{"a group is scaled to nothing", group("update", "scaling_config: [{max_size: 2}]", "scaling_config: [{max_size: 0}]", ""), webNode, "", "error: aws_eks_node_group.web is scaled to zero"},
		{"Fargate takes the pod", kept("aws_eks_node_group.web", webGroup) + "," + kept("aws_eks_fargate_profile.f", `selector: [{namespace: shop}]`), webNode, "nodeSelector: {eks.amazonaws.com/compute-type: fargate}", "fine"},
		{"Fargate may take the pod", kept("aws_eks_node_group.web", webGroup) + "," + kept("aws_eks_fargate_profile.f", `selector: [{namespace: "sh*"}]`), webNode, "nodeSelector: {role: web, kubernetes.io/os: linus}", "warning: aws_eks_fargate_profile.f may select"},
		{"Auto Mode may make a node", kept("aws_eks_node_group.web", webGroup+"labels: {role: web}") + "," + kept("aws_eks_cluster.shop", "name: shop, compute_config: [{enabled: true}]"), webNode, "nodeSelector: {role: api}", "warning: aws_eks_cluster.shop makes nodes"},
		{"another cluster's pool does not serve", twoClusters, webNode, "nodeSelector: {role: gpu}", "error: 0/1 pools"},
		{"nothing tells the cluster", twoClusters, "", "nodeSelector: {role: gpu}", "warning: the pools of lab, shop all count"},

		{"GKE stops using spot", change("google_container_node_pool.web", "delete, create", gkeWeb+"node_config: [{spot: true}]", gkeWeb+"node_config: [{spot: false}]", ""), nodeWith("n1", inGKEWeb+`, cloud.google.com/gke-spot: "true"`, ""), `nodeSelector: {cloud.google.com/gke-spot: "true"}`, "error: replaces its nodes"},
		{"GKE taints Arm", kept("google_container_node_pool.web", gkeWeb+"node_config: [{machine_type: t2a-standard-4}]"), "", "nodeSelector: {" + inGKEWeb + "}", "error: kubernetes.io/arch=arm64:NoSchedule"},
		{"unless its Nodes show otherwise", kept("google_container_node_pool.web", gkeWeb+"node_config: [{machine_type: t2a-standard-4}]"), nodeWith("n1", inGKEWeb, ""), "nodeSelector: {" + inGKEWeb + "}", "fine"},
		{"a GKE pool has its cluster's zone", kept("google_container_cluster.lab", "name: lab, location: europe-west4-a, remove_default_node_pool: true") + "," + kept("google_container_node_pool.web", gkeWeb), "", "nodeSelector: {" + inGKEWeb + ", " + zoneKey + ": europe-west4-b}", "error: zone=europe-west4-a"},
		{"a GKE pool loses a zone", change("google_container_node_pool.web", "update", gkeWeb+"node_locations: [a, b]", gkeWeb+"node_locations: [b]", ""), nodeWith("n1", inGKEWeb+", "+zoneKey+": a", "") + volumeOn(zoneKey, "a"), mountsData, "error: a volume does not move"},
		{"a GKE pool is scaled to nothing", change("google_container_node_pool.web", "update", gkeWeb+"node_count: 2", gkeWeb+"node_count: 0", ""), nodeWith("n1", inGKEWeb, ""), "", "error: going away"},
		{"a label is not known yet", change("google_container_node_pool.web", "create", "", gkeWeb+"node_config: [{labels: {}}]", "after_unknown: {node_config: [{labels: {wave: true}}]}"), nodeWith("n1", "a: b", ""), "nodeSelector: {wave: x}", "fine"},
		{"a label has become secret", change("google_container_node_pool.web", "update", gkeWeb+"node_config: [{labels: {a: hunter2}}]", gkeWeb+"node_config: [{labels: {a: hunter2}, taint: [{key: t, value: hunter2, effect: NO_SCHEDULE}]}]",
			"after_sensitive: {node_config: [{labels: true, taint: [{value: true}]}]}"), "", "nodeSelector: {" + inGKEWeb + "}", "error: t=<sensitive>:NoSchedule"},

		{"AKS taints spot", kept("azurerm_kubernetes_cluster.lab", aksLab) + "," + kept("azurerm_kubernetes_cluster_node_pool.work", aksWork+"priority: Spot"), "", "nodeSelector: {agentpool: work}", "error: scalesetpriority=spot:NoSchedule"},
		{"AKS keeps its system pool", kept("azurerm_kubernetes_cluster.lab", aksLab), "", "nodeSelector: {agentpool: system}", "error: CriticalAddonsOnly"},
		{"AKS numbers its zones", kept("azurerm_kubernetes_cluster.lab", aksLab) + "," + kept("azurerm_kubernetes_cluster_node_pool.work", aksWork+`zones: ["1"]`), "", "nodeSelector: {" + inWork + ", " + zoneKey + ": westeurope-2}", "error: zone=westeurope-1"},
		{"AKS has taints as text", kept("azurerm_kubernetes_cluster_node_pool.work", aksWork+`vm_size: Standard_D4ps_v5, node_taints: ["a=b:NoSchedule"]`), "", "nodeSelector: {" + inWork + ", kubernetes.io/arch: arm64}, tolerations: [{key: a, value: b}]", "fine"},

		{"a class outranks its export", change("kubernetes_storage_class_v1.fast", "delete, create", fast+"[a]}]}]", fast+"[b]}]}]", ""), nodeWith("n1", zoneKey+": a", "") + "---\napiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: fast}\nprovisioner: ebs.csi.aws.com\n", claimsFast, "error: StorageClass fast"},
		{"a NodePool is a manifest", kept("kubectl_manifest.p", `yaml_body: hunter2, yaml_body_parsed: "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: p}, spec: {template: {spec: {taints: [{key: a, effect: NoSchedule}]}}}}"`), "", "nodeSelector: {karpenter.sh/nodepool: p}", "error: a:NoSchedule"},
		{"there is nothing to use", kept("aws_s3_bucket.b", "bucket: hunter2"), "", "", "error: no node pool or storage class"},
	} {
		t.Run(c.name, func(t *testing.T) {
			with := []convert.File{planOf(t, c.changes)}
			if c.export != "" {
				with = append(with, convert.File{Name: "export.yaml", Data: []byte(c.export)})
			}
			expectVerdict(t, verdict(t, podWith("p", c.spec), with...), c.want)
		})
	}
}

// effects returns a line for each move of a plan, and for each change that was not checked.
func effects(t *testing.T, manifests, export string, changes ...string) string {
	t.Helper()
	in := convert.Input{Files: []convert.File{{Name: "app.yaml", Data: []byte(manifests)}}, With: []convert.File{planOf(t, changes...), {Name: "export.yaml", Data: []byte(export)}}}
	res, err := convert.Run(convert.Config{Check: true}, in)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, m := range res.Moves {
		lines = append(lines, fmt.Sprintf("%s: %v -> %v %s", m.Severity, m.Before.Pools, m.After.Pools, m.Because))
	}
	for _, u := range res.Unchecked {
		lines = append(lines, "unchecked: "+u.Reason)
	}
	return strings.Join(lines, "\n")
}

func TestWhatAPlanMoves(t *testing.T) {
	const address = "aws_eks_node_group.web"
	group := func(before, after, rest string) string {
		return change(address, "update", webGroup+before, webGroup+after, rest)
	}
	class := func(name, annotations string) string {
		return "metadata: [{name: " + name + ", annotations: {" + annotations + "}}], storage_provisioner: ebs.csi.aws.com, volume_binding_mode: WaitForFirstConsumer"
	}
	claims := func(class string) string {
		return "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {" + class + "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]"
	}
	const isDefault, onRole, profile = `storageclass.kubernetes.io/is-default-class: "true"`, "nodeSelector: {role: web}", "selector: [{namespace: shop}]"
	const onSmall = "nodeSelector: {node.kubernetes.io/instance-type: m5.large}"
	web := kept(address, webGroup) + ","
	newTemplate := change("aws_launch_template.web", "update", "id: lt, latest_version: 1, instance_type: m5.large", "id: lt, instance_type: m5.xlarge, user_data: a", "after_unknown: {latest_version: true}") + ","
	for _, c := range []struct{ name, changes, spec, want string }{
		{"a label gets another value", group("labels: {role: web}", "labels: {role: api}", ""), onRole, "error: [web] -> [] changes " + address + ": sets role=api"},
		{"a group is emptied", group("scaling_config: [{max_size: 2}]", "scaling_config: [{max_size: 0}]", ""), "", "error: [web] -> [] scales " + address + " to zero"},
		{"the labels become unknown", group("labels: {role: web}", "", "after_unknown: {labels: true}"), onRole, "unchecked: " + address + " changes, and some of its labels are unknown or sensitive"},
		{"the taints become unknown", group("", "", "after_unknown: {taint: true}"), "", "unchecked: " + address + " changes, and some of its taints are unknown or sensitive"},
		{"secret labels stay", group("labels: {role: web}", "labels: {role: web}", "before_sensitive: {labels: true}, after_sensitive: {labels: true}"), onRole, ""},
		{"a subnet of another state is dropped", group("subnet_ids: [sa, sb]", "subnet_ids: [sb]", ""), "", "unchecked: " + address + " changes, and it may lose a zone, as the plan does not tell its new ones"},
		{"one is added", group("subnet_ids: [sa]", "subnet_ids: [sa, sb]", ""), "", ""},
		{"a machine has no known size", group("instance_types: [m5.large]", "instance_types: [g5.xlarge]", ""), "", "unchecked: " + address + " changes, and berth does not know the size of its new machines"},
		{"its type becomes secret", group("instance_types: [a]", "instance_types: [b]", "after_sensitive: {instance_types: true}"), "", "unchecked: " + address + " changes, and berth does not know the size of its new machines"},
		{"zones that are not told are no move", kept("aws_subnet.a", "id: sa, availability_zone: a") + "," + change(address, "delete, create", webGroup+"subnet_ids: [sa]", webGroup+"subnet_ids: [sb]", ""), "",
			"unchecked: " + address + " changes, and it may lose a zone, as the plan does not tell its new ones"},
		{"a new group takes over, in other subnets", change(address, "delete", webGroup+"subnet_ids: [sa]", "", "") + "," + change(address+"2", "create", "", "cluster_name: shop, node_group_name: web2, subnet_ids: [sb]", ""), "",
			"info: [web] -> [web2] deletes " + address + "\nunchecked: " + address + "2 changes, and it may lose a zone, as the plan does not tell its new ones"},
		{"a group gets new user data", newTemplate + group(`launch_template: [{id: lt, version: "1"}]`, "launch_template: [{id: lt}]", "after_unknown: {launch_template: [{version: true}]}"), onSmall,
			"error: [web] -> [] changes " + address + ": sets node.kubernetes.io/instance-type=m5.xlarge\nunchecked: " + address + " changes, and its new user data may set labels and taints"},
		{"a group stays with its version", newTemplate + kept(address, webGroup+`launch_template: [{id: lt, version: "1"}]`), onSmall, ""},
		{"a release changes", web + change("helm_release.a", "update", "values: [a]", "values: [b]", "") + "," + kept("helm_release.b", "values: [a]"), "", "unchecked: helm_release.a changes, and berth does not read the pods of a plan"},
		{"a manifest has pods", web + change("kubernetes_manifest.a", "create", "", "manifest: {spec: {containers: []}}", "") + "," + change("kubernetes_manifest.b", "create", "", "manifest: {kind: Service}", ""), "",
			"unchecked: kubernetes_manifest.a changes, and berth does not read the pods of a plan"},
		{"a Fargate profile is made", web + change("aws_eks_fargate_profile.f", "create", "", profile, ""), "", "info: [web] -> [Fargate] brings the pods under aws_eks_fargate_profile.f"},
		{"a Fargate profile is deleted", web + change("aws_eks_fargate_profile.f", "delete", profile, "", ""), "", "info: [Fargate] -> [web] takes the pods out of aws_eks_fargate_profile.f"},
		{"a class is deleted", web + change("kubernetes_storage_class.a", "delete", class("a", ""), "", ""), claims("storageClassName: a, "), "warning: [web] -> [] deletes StorageClass a in kubernetes_storage_class.a"},
		{"another class is the default", web + change("kubernetes_storage_class.a", "update", class("a", isDefault), class("a", ""), "") + "," + change("kubernetes_storage_class.b", "create", "", class("b", isDefault), ""),
			claims(""), "info: [web] -> [web] changes the class from a to b in kubernetes_storage_class.b"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := effects(t, podWith("p", c.spec), nodeWith("n1", inWeb+", role: web, "+zoneKey+": a", ""), c.changes); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAPlanShrinksMachines(t *testing.T) {
	for _, c := range []struct{ address, values, label, was, is, fits, exceeds string }{
		{"aws_eks_node_group.web", webGroup + "instance_types: [%s]", inWeb, "m6i.8xlarge", "r7g.2xlarge", "cpu: 7, memory: 60Gi", "memory: 64Gi"},
		{"aws_eks_node_group.web", webGroup + "instance_types: [%s]", inWeb, "m6i.8xlarge", "t3.small, c5.xlarge", "cpu: 3, memory: 7Gi", "cpu: 4"},
		{"google_container_node_pool.web", gkeWeb + "node_config: [{machine_type: %s}]", inGKEWeb, "n2-standard-32", "e2-highcpu-4", "cpu: 3, memory: 3Gi", "memory: 9Gi"},
		{"azurerm_kubernetes_cluster_node_pool.work", aksWork + "vm_size: %s", inWork, "Standard_D32s_v5", "Standard_E2ds_v5", "cpu: 1, memory: 12Gi", "cpu: 2"},
	} {
		plan := planOf(t, change(c.address, "delete, create", fmt.Sprintf(c.values, c.was), fmt.Sprintf(c.values, c.is), ""))
		export := convert.File{Name: "export.yaml", Data: []byte(nodeWith("n1", c.label, "status: {allocatable: {cpu: 31, memory: 120Gi}}"))}
		for requests, want := range map[string]string{c.fits: "fine", c.exceeds: "error: too little"} {
			expectVerdict(t, verdict(t, strings.Replace(podWith("p", ""), "image: i", "image: i, resources: {requests: {"+requests+"}}", 1), plan, export), want)
		}
	}
}

func TestAPlanTakesGPUsAway(t *testing.T) {
	pod := strings.Replace(podWith("p", "tolerations: [{operator: Exists}]"), "image: i", "image: i, resources: {limits: {nvidia.com/gpu: 1}}", 1)
	const pool = gkeWeb + "node_config: [{machine_type: n1-standard-4, guest_accelerator: [%s]}]"
	for accelerator, want := range map[string]string{
		"{type: b, count: 1}": "",
		"":                    "error: [web] -> [] changes google_container_node_pool.web: drops the taint nvidia.com/gpu=present:NoSchedule; drops cloud.google.com/gke-accelerator=a",
	} {
		plan := change("google_container_node_pool.web", "delete, create", fmt.Sprintf(pool, "{type: a, count: 1}"), fmt.Sprintf(pool, accelerator), "")
		if got := effects(t, pod, nodeWith("n1", inGKEWeb, "status: {allocatable: {nvidia.com/gpu: 1}}"), plan); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPlanAmongTheManifests(t *testing.T) {
	plan := planOf(t, kept("aws_eks_node_group.web", webGroup))
	for want, isFound := range map[convert.Severity]bool{convert.Warning: false, convert.Info: true} {
		plan.Found = isFound
		res, err := convert.Run(convert.Config{Check: true}, convert.Input{Files: []convert.File{plan, {Name: "app.yaml", Data: []byte(podWith("p", ""))}}})
		if err != nil || len(res.Findings) != 1 || res.Findings[0].Severity != want || !strings.Contains(res.Findings[0].Message, "--with") {
			t.Errorf("want one %s that speaks of --with, got %+v, %v", want, res, err)
		}
	}
}

func TestOtherFilesOfTerraform(t *testing.T) {
	const version = `format_version: "1.0", terraform_version: 1.11.5, `
	for text, want := range map[string]string{
		version + "values: {root_module: {child_modules: [{resources: [{address: module.a.aws_eks_node_group.web, mode: managed, type: aws_eks_node_group, values: {" + webGroup +
			"taint: [{key: a, value: hunter2, effect: NO_EXECUTE}]}, sensitive_values: {taint: [{value: true}]}}]}]}}": "error: to allow module.a.aws_eks_node_group.web",
		version + "errored: true, resource_changes: [" + kept("aws_eks_node_group.web", webGroup) + "]": "error: this plan has failed",
		"version: 4, terraform_version: 1.11.5, lineage: hunter2, resources: []":                        "error: terraform show -json",
		`format_version: "1.0"`: "error: no node pool",
	} {
		expectVerdict(t, verdict(t, podWith("p", "nodeSelector: {"+inWeb+"}"), convert.File{Name: "state.json", Data: asJSON(t, "{"+text+"}")}), want)
	}
}

func TestPoolsAndTheirNodes(t *testing.T) {
	pool := func(template string) string {
		return "---\napiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: apps}\nspec: {template: {" + template + "}}\n"
	}
	group := func(name, rest string) string {
		return "---\napiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: shop}\nmanagedNodeGroups: [{name: " + name + ", " + rest + "}]\n"
	}
	const small = "status: {allocatable: {cpu: 4, memory: 16Gi}}"
	karpenters := nodeWith("n1", "karpenter.sh/nodepool: apps, tier: apps, nvidia.com/gpu.present: 'true', "+zoneKey+": a", small)
	grouped := nodeWith("n1", inWeb+", kubernetes.io/arch: amd64, node.kubernetes.io/instance-type: m6i.xlarge", small)
	large := strings.Replace(podWith("p", ""), "image: i", "image: i, resources: {requests: {memory: 400Gi}}", 1)
	for _, c := range []struct{ name, manifests, export, want string }{
		{"nothing has changed", pool("metadata: {labels: {tier: apps}}, spec: {}") + podWith("p", "nodeSelector: {tier: apps}"), karpenters, "fine"},
		{"a label is renamed", pool("metadata: {labels: {level: apps}}, spec: {}") + podWith("p", "nodeSelector: {tier: apps}"), karpenters, "error: n1 would do as exported"},
		{"a label is dropped", pool("spec: {}") + podWith("p", "nodeSelector: {tier: apps}"), karpenters, "warning: NodePool apps lacks tier"},
		{"an agent adds a label", pool("spec: {}") + podWith("p", "nodeSelector: {nvidia.com/gpu.present: 'true'}"), karpenters, "fine"},
		{"a zone is dropped", pool("spec: {requirements: [{key: "+zoneKey+", operator: In, values: [b]}]}") + podWith("p", mountsData), karpenters + volumeOn(zoneKey, "a"), "error: NodePool apps replaces its nodes"},
		{"Karpenter may make a larger node", pool("spec: {}") + large, karpenters, "fine"},
		{"a group has one size", group("web", "instanceType: m6i.xlarge") + large, grouped, "error: too little memory"},
		{"a group has a size that is not seen", group("web", "instanceTypes: [m6i.xlarge, r6i.metal]") + large, grouped, "fine"},
		{"a group has one architecture", group("web", "") + podWith("p", "nodeSelector: {kubernetes.io/arch: arm64}"), grouped, "error: no node has kubernetes.io/arch=arm64"},
		{"a group may have another zone", group("web", "") + podWith("p", "nodeSelector: {"+zoneKey+": c}"), grouped, "fine"},
		{"a group with no Node hides no slip", group("idle", "") + podWith("p", "nodeSelector: {kubernetes.io/arc: amd64}"), grouped, "warning: did you mean kubernetes.io/arch"},
	} {
		t.Run(c.name, func(t *testing.T) {
			expectVerdict(t, verdict(t, c.manifests, convert.File{Name: "export.yaml", Data: []byte(c.export)}), c.want)
		})
	}
}
