package terraform

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
)

const (
	gkeCluster = "google_container_cluster"
	gkePool    = "google_container_node_pool"
)

var google = provider{
	pools: func(s state) (pools []Pool) {
		for _, r := range s.managed(gkePool) {
			cluster, name := s.cluster(gkeCluster, r.get("cluster"))
			pools = append(pools, readGKEPool(r, cluster, name))
		}
		for _, cluster := range s.managed(gkeCluster) {
			pools = append(pools, inlineGKEPools(s, cluster)...)
		}
		return pools
	},
	objects: func(s state) (objects []*manifest.Node) {
		for _, r := range s.managed(gkeCluster) {
			if r.get("enable_autopilot").isTrue() || r.block("cluster_autoscaling").get("enabled").isTrue() {
				objects = append(objects, newObject(OnDemandKind, r.get("name").known(), r.address, nil))
			}
		}
		return objects
	},
}

func inlineGKEPools(s state, cluster resource) (pools []Pool) {
	const defaultPool = "default-pool"
	if cluster.get("enable_autopilot").isTrue() {
		return nil
	}
	name, hasDefault := cluster.get("name").known(), !cluster.get("remove_default_node_pool").isTrue()
	// The provider reads every pool back into the cluster. In a plan that copy is stale, also of a pool that is deleted.
	isCopy := func(inline value) bool {
		return slices.ContainsFunc(slices.Concat(s.managed(gkePool), s.other.managed(gkePool)), func(r resource) bool {
			_, owner := s.cluster(gkeCluster, r.get("cluster"))
			return r.get("name").is(inline.get("name")) && (owner == name || owner == "")
		})
	}
	inline := cluster.get("node_pool").items()
	for _, v := range inline {
		if r := cluster; !isCopy(v) && (hasDefault || v.get("name").known() != defaultPool) {
			r.value, r.address = v, cluster.address+`.node_pool["`+v.get("name").text()+`"]`
			pools = append(pools, readGKEPool(r, cluster, name))
		}
	}
	if inline == nil && hasDefault {
		p := readGKEPool(cluster, cluster, name)
		p.Name = defaultPool
		pools = append(pools, p)
	}
	return pools
}

var (
	gkeZone    = regexp.MustCompile(`^[a-z]+-[a-z]+\d+-[a-z]$`)
	gkeMachine = regexp.MustCompile(`^([a-z]\d[a-z]?)-`)
	gkeArm     = []string{"t2a", "c4a", "n4a", "a4x"}

	gceType = regexp.MustCompile(`^[cent][1-4][ad]?-(standard|highmem|highcpu)-(\d+)$`)
	// gceGiBPerCPU has the most of any family.
	gceGiBPerCPU = map[string]float64{"highcpu": 2, "standard": 4, "highmem": 8}
	gceShared    = map[string]Size{"e2-micro": {2, 1}, "e2-small": {2, 2}, "e2-medium": {2, 4}}
)

func gceSize(name string) Size {
	parts := gceType.FindStringSubmatch(name)
	if parts == nil {
		return gceShared[name]
	}
	cpus, _ := strconv.Atoi(parts[2]) // it is all digits
	return Size{cpus, float64(cpus) * gceGiBPerCPU[parts[1]]}
}

func readGKEPool(r, cluster resource, clusterName string) Pool {
	p, config := newPool(r, clusterName, "cloud.google.com/gke-nodepool", r.get("name"), r.get("name_prefix")), r.block("node_config")
	p.readLabels(config.get("labels"))
	p.readTaints(config.get("taint"))
	p.types, p.MayHaveGPU = config.get("machine_type"), config.get("guest_accelerator").maybeSet()
	p.machine = []value{p.types, config.get("image_type")}
	p.isEmpty = r.get("node_count").known() == "0" && !r.get("autoscaling").maybeSet()

	if p.zones = r.get("node_locations"); r.address == cluster.address || !p.zones.maybeSet() {
		p.give(corev1.LabelTopologyZone, gkeZones(cluster)...)
	} else {
		p.give(corev1.LabelTopologyZone, p.zones.list()...)
	}
	machine := p.types.known()
	if family := gkeMachine.FindStringSubmatch(machine); family != nil {
		isArm := slices.Contains(gkeArm, family[1])
		p.giveMachines(gceSize, machine)
		p.give("cloud.google.com/machine-family", family[1])
		p.giveArchitecture(isArm)
		if isArm && config.block("taint_config").get("architecture_taint_behavior").known() != "NONE" {
			p.UsualTaints = append(p.UsualTaints, noSchedule(corev1.LabelArchStable, "arm64"))
		}
	}
	if image := strings.ToUpper(config.get("image_type").known()); image != "" {
		isWindows := strings.HasPrefix(image, "WINDOWS")
		if p.giveOS(isWindows); isWindows {
			p.UsualTaints = append(p.UsualTaints, noSchedule("node.kubernetes.io/os", "windows"))
		}
	}
	for _, market := range []string{"spot", "preemptible"} {
		if flag := config.get(market); !flag.isHidden() {
			p.giveIf(flag.isTrue(), "cloud.google.com/gke-"+market, "true")
		}
	}
	if sandbox := config.get("sandbox_config"); sandbox.items() != nil {
		p.give("sandbox.gke.io/runtime", "gvisor")
		p.Taints = append(p.Taints, noSchedule("sandbox.gke.io/runtime", "gvisor"))
	}
	if accelerator := config.block("guest_accelerator"); accelerator.get("type").known() != "" && accelerator.get("count").known() != "0" {
		p.give("cloud.google.com/gke-accelerator", accelerator.get("type").known())
		p.UsualTaints = append(p.UsualTaints, noSchedule("nvidia.com/gpu", "present"))
	}
	return p
}

// gkeZones returns those of a cluster's nodes. A zonal cluster does not list its own.
func gkeZones(cluster resource) []string {
	listed := cluster.get("node_locations")
	zones := listed.list()
	if own := cluster.get("location").known(); gkeZone.MatchString(own) && (zones != nil || !listed.maybeSet()) {
		zones = append(zones, own)
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}
