package terraform

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
)

var aws = provider{
	pools: func(s state) (pools []Pool) {
		for _, r := range s.managed("aws_eks_node_group") {
			pools = append(pools, readNodeGroup(s, r))
		}
		for _, r := range s.managed("aws_autoscaling_group") {
			if p, isOfCluster := readScalingGroup(s, r); isOfCluster {
				pools = append(pools, p)
			}
		}
		return pools
	},
	objects: func(s state) (objects []*manifest.Node) {
		for _, r := range s.managed("aws_eks_fargate_profile") {
			_, cluster := s.cluster("aws_eks_cluster", r.get("cluster_name"))
			objects = append(objects, newObject(FargateKind, cluster, r.address, map[string]any{"selectors": r.get("selector").data()}))
		}
		for _, r := range s.managed("aws_eks_cluster") {
			if r.block("compute_config").get("enabled").isTrue() {
				objects = append(objects, newObject(OnDemandKind, r.get("name").known(), r.address, nil))
			}
		}
		return objects
	},
}

func readNodeGroup(s state, r resource) Pool {
	_, cluster := s.cluster("aws_eks_cluster", r.get("cluster_name"))
	p := newPool(r, cluster, "eks.amazonaws.com/nodegroup", r.get("node_group_name"), r.get("node_group_name_prefix"))
	ref := r.block("launch_template")
	template, isFound := launchTemplate(s, ref)
	// User data can give the kubelet labels.
	p.MoreLabels = ref.maybeSet() && (!isFound || template.get("user_data").maybeSet())
	p.readLabels(r.get("labels"))
	p.readTaints(r.get("taint"))
	p.machine = []value{r.get("version"), r.get("release_version"), ref.get("version")}
	p.zones, p.isEmpty = r.get("subnet_ids"), r.block("scaling_config").get("max_size").known() == "0"

	p.give(corev1.LabelTopologyZone, subnetZones(s, p.zones)...)
	if p.types, p.userData = r.get("instance_types"), template.get("user_data"); p.types.maybeSet() {
		p.giveMachines(ec2Size, p.types.list()...)
	} else {
		p.types = template.get("instance_type")
		p.giveMachines(ec2Size, p.types.known())
	}
	if image := r.get("ami_type").known(); strings.Contains(image, "x86_64") || strings.Contains(image, "ARM_64") {
		p.giveArchitecture(strings.Contains(image, "ARM_64"))
		p.giveOS(strings.HasPrefix(image, "WINDOWS_"))
	}
	if market := r.get("capacity_type").known(); slices.Contains([]string{"ON_DEMAND", "SPOT", "CAPACITY_BLOCK"}, market) {
		p.give("eks.amazonaws.com/capacityType", market)
	}
	return p
}

var (
	// ec2Type matches the families whose sizes follow a rule. That of c5n has more memory.
	ec2Type       = regexp.MustCompile(`^(?:([cmr])[5-8][a-z-]*|t[234][ag]?)\.(\d*)([a-z]+)$`)
	ec2GiBPerCPU  = map[string]float64{"c": 2, "m": 4, "r": 8, "": 4}
	ec2CPUs       = map[string]int{"medium": 1, "large": 2, "xlarge": 4}
	ec2SmallBurst = map[string]float64{"nano": 0.5, "micro": 1, "small": 2, "medium": 4}
)

func ec2Size(name string) Size {
	parts := ec2Type.FindStringSubmatch(name)
	if parts == nil || strings.HasPrefix(name, "c5n.") {
		return Size{}
	}
	family, size := parts[1], parts[3]
	if family == "" && ec2SmallBurst[size] > 0 {
		return Size{2, ec2SmallBurst[size]}
	}
	times, _ := strconv.Atoi(parts[2]) // none is once
	cpus := max(times, 1) * ec2CPUs[size]
	return Size{cpus, float64(cpus) * ec2GiBPerCPU[family]}
}

// launchTemplate returns the version that ref names. A resource holds only its
// latest, so a group that stays with its version finds that before the plan.
func launchTemplate(s state, ref value) (resource, bool) {
	for _, side := range []state{s, *s.other} {
		template, ok := side.find("aws_launch_template", ref.get("id"))
		if !ok {
			template, ok = side.find("aws_launch_template", ref.get("name"))
		}
		version, latest := ref.get("version"), template.get("latest_version")
		if version.known() == "$Default" || !version.maybeSet() {
			version = template.get("default_version")
		}
		if ok && (version.known() == "" || version.known() == "$Latest" || version.is(latest)) {
			return template, true
		}
	}
	return resource{}, false
}

// subnetZones returns none unless the state has every subnet.
func subnetZones(s state, ids value) (zones []string) {
	for _, id := range ids.items() {
		subnet, _ := s.find("aws_subnet", id)
		zones = append(zones, subnet.get("availability_zone").known())
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}

// readScalingGroup goes by the tags from which the autoscaler learns what a new node will have.
func readScalingGroup(s state, r resource) (p Pool, isOfCluster bool) {
	const template = "k8s.io/cluster-autoscaler/node-template/"
	p = newPool(r, "", "", r.get("name"), r.get("name_prefix"))
	p.Labels, p.MoreLabels = map[string]string{}, true
	tags := r.get("tag").items()
	for _, tag := range s.managed("aws_autoscaling_group_tag") {
		if tag.get("autoscaling_group_name").is(r.get("name")) {
			tags = append(tags, tag.block("tag"))
		}
	}
	for _, tag := range tags {
		key, text := tag.get("key").known(), tag.get("value").text()
		if cluster, ok := strings.CutPrefix(key, "kubernetes.io/cluster/"); ok {
			p.Cluster, isOfCluster = cluster, true
		} else if label, ok := strings.CutPrefix(key, template+"label/"); ok {
			p.Labels[label], isOfCluster = text, true
		} else if taint, ok := strings.CutPrefix(key, template+"taint/"); ok {
			value, effect, _ := strings.Cut(text, ":")
			p.addTaint(taint, value, effect)
			isOfCluster = true
		}
	}
	p.zones = r.get("vpc_zone_identifier")
	zones := subnetZones(s, p.zones)
	if zones == nil {
		zones = r.get("availability_zones").list()
	}
	p.give(corev1.LabelTopologyZone, zones...)
	ref := r.block("launch_template")
	launch, _ := launchTemplate(s, ref)
	p.types, p.userData = launch.get("instance_type"), launch.get("user_data")
	p.giveMachines(ec2Size, p.types.known())
	// Only a refresh replaces the nodes that run.
	p.machine, p.keepsNodes = []value{ref.get("version")}, !r.get("instance_refresh").maybeSet()
	p.isEmpty = r.get("max_size").known() == "0"
	return p, isOfCluster
}
