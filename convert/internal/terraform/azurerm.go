package terraform

import (
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
)

const aksCluster = "azurerm_kubernetes_cluster"

var azurerm = provider{
	pools: func(s state) (pools []Pool) {
		for _, cluster := range s.managed(aksCluster) {
			if r := cluster; cluster.get("default_node_pool").items() != nil {
				r.value, r.address = cluster.block("default_node_pool"), cluster.address+".default_node_pool"
				pools = append(pools, readAKSPool(r, cluster, cluster.get("name").known(), "system"))
			}
		}
		for _, r := range s.managed("azurerm_kubernetes_cluster_node_pool") {
			cluster, name := s.cluster(aksCluster, r.get("kubernetes_cluster_id"))
			pools = append(pools, readAKSPool(r, cluster, name, strings.ToLower(r.get("mode").known())))
		}
		return pools
	},
	objects: func(s state) (objects []*manifest.Node) {
		for _, r := range s.managed(aksCluster) {
			if r.block("node_provisioning_profile").get("mode").known() == "Auto" {
				objects = append(objects, newObject(OnDemandKind, r.get("name").known(), r.address, nil))
			}
		}
		return objects
	},
}

// aksSize finds the letters after the number of cores, among which p stands for Arm.
var aksSize = regexp.MustCompile(`(?i)^standard_[a-z]+[\d-]+([a-z]*)`)

var (
	// azureType matches the series whose sizes follow a rule, and azureGiBPerCPU has the most of any.
	azureType      = regexp.MustCompile(`^standard_([de])(\d\d?)[a-z]*_v[3-6]$`)
	azureGiBPerCPU = map[string]float64{"d": 4, "e": 8}
)

func azureSize(name string) Size {
	parts := azureType.FindStringSubmatch(strings.ToLower(name))
	if parts == nil {
		return Size{}
	}
	cpus, _ := strconv.Atoi(parts[2]) // it is all digits
	return Size{cpus, float64(cpus) * azureGiBPerCPU[parts[1]]}
}

func readAKSPool(r, cluster resource, clusterName, mode string) Pool {
	const aks = "kubernetes.azure.com/"
	p := newPool(r, clusterName, aks+"agentpool", r.get("name"), value{})
	p.readLabels(r.get("node_labels"))
	p.taints, p.zones, p.types = r.get("node_taints"), r.get("zones"), r.get("vm_size")
	for _, taint := range p.taints.items() {
		pair, effect, _ := strings.Cut(taint.known(), ":")
		key, value, _ := strings.Cut(pair, "=")
		p.addTaint(key, value, effect)
	}
	if r.get("only_critical_addons_enabled").isTrue() {
		p.Taints = append(p.Taints, noSchedule("CriticalAddonsOnly", "true"))
	}
	if priority := r.get("priority"); !priority.isHidden() {
		isSpot := priority.known() == "Spot"
		p.giveIf(isSpot, aks+"scalesetpriority", "spot")
		if p.giveIf(isSpot, aks+"priority", "spot"); isSpot {
			p.Taints = append(p.Taints, noSchedule(aks+"scalesetpriority", "spot"))
		}
	}
	for _, name := range []string{"vm_size", "zones", "max_pods", "vnet_subnet_id", "pod_subnet_id", "os_disk_size_gb", "os_disk_type", "only_critical_addons_enabled"} {
		p.machine = append(p.machine, r.get(name))
	}
	p.isEmpty = r.get("node_count").known() == "0" && !r.get("auto_scaling_enabled").isTrue() && !r.get("enable_auto_scaling").isTrue()

	p.give(aks+"mode", mode)
	if region := strings.ToLower(strings.ReplaceAll(cluster.get("location").known(), " ", "")); region != "" {
		zones := p.zones.list()
		for i := range zones {
			zones[i] = region + "-" + zones[i]
		}
		p.give(corev1.LabelTopologyZone, zones...)
	}
	if size := aksSize.FindStringSubmatch(p.types.known()); size != nil {
		p.giveMachines(azureSize, p.types.known())
		p.giveArchitecture(strings.Contains(strings.ToLower(size[1]), "p"))
	}
	if os := r.get("os_type"); !os.isHidden() {
		p.giveOS(os.known() == "Windows")
	}
	return p
}
