package cluster

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/terraform"
	"github.com/berth/berth/convert/internal/workload"
)

// aksPool has the two labels that both name a pool on AKS.
var aksPool = []string{"kubernetes.azure.com/agentpool", "agentpool"}

// PoolLabels are those by which a Node names its pool.
var PoolLabels = append([]string{
	karpenterPool, karpenterProvisioner, eksctlGroup, eksGroup, gkePool, kopsGroup,
	"doks.digitalocean.com/node-pool", "lke.linode.com/pool-id", "k8s.scaleway.com/pool-name", "vke.vultr.com/node-pool",
	"ibm-cloud.kubernetes.io/worker-pool-name", "hypershift.openshift.io/nodePool", "worker.gardener.cloud/pool",
}, aksPool...)

const declarePools = "give the Terraform plan or state, or whatever else declares the pools, with --with"

// remedies say how to give the pools that one of PoolLabels names, where there is a better way than declarePools.
var remedies = map[string]string{
	karpenterPool:        "add the output of `kubectl get nodepools -o yaml` with --with",
	karpenterProvisioner: "add the output of `kubectl get provisioners -o yaml` with --with",
	eksctlGroup:          "add eksctl's ClusterConfig with --with",
}

// unreadPools are the kinds that make nodes, but do not say enough of them.
var unreadPools = []manifest.Kind{
	{Group: "cluster.x-k8s.io", Name: "MachineDeployment"},
	{Group: "cluster.x-k8s.io", Name: "MachineSet"},
	{Group: "cluster.x-k8s.io", Name: "MachinePool"},
	{Group: "cluster.x-k8s.io", Name: "Cluster"},
	{Group: "cloud.google.com", Name: "ComputeClass"},
	{Group: "hypershift.openshift.io", Name: "NodePool"},
	{Group: "hive.openshift.io", Name: "MachinePool"},
	{Group: "eks.services.k8s.aws", Name: "Nodegroup"},
	{Group: "eks.aws.upbound.io", Name: "NodeGroup"},
	{Group: "container.gcp.upbound.io", Name: "NodePool"},
	{Group: "containerservice.azure.com", Name: "ManagedClustersAgentPool"},
	{Group: "core.gardener.cloud", Name: "Shoot"},
}

// The signs on a Node that its cluster makes nodes for pods as they come.
var (
	onDemandNames     = regexp.MustCompile(`^gk3-|^gke-.*-nap-|^fargate-`)
	autoscalerTaints  = []string{"ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler"}
	autoscalerObjects = regexp.MustCompile(`cluster-autoscaler|^karpenter$`)
	templatedPool     = regexp.MustCompile(`(?m)^\s*kind: *"?(NodePool|Provisioner|MachineSet|ClusterConfig)\b`)
)

// Unread says why pods may get a node that is not among c, and what would settle
// that. It is empty if the input shows no such sign.
func (s *Snapshot) Unread(p *workload.PodSet, c *Candidates) string {
	if profile := s.FargateProfile(p); profile.Title != "" {
		return profile.Title + " may select the pods, which then need no node"
	}
	return s.unread.Get(s.Viewpoint(p.Object), func() string {
		if sign := c.signOnNodes(); sign != "" {
			return sign
		}
		return s.signInFiles(p.Object, c)
	})
}

// Scaling returns the Nodes that an autoscaler adds to as pods need room, and
// whose pools are not among c.
func (s *Snapshot) Scaling(from *manifest.Object, c *Candidates) Set {
	return s.scaling.Get(s.Viewpoint(from), func() Set {
		undeclared := c.undeclared()
		if s.firstDeployed(from, s.autoscalers()) != nil || undeclared.Meets(c.autoscaled()) {
			return undeclared.Without(c.ControlPlane())
		}
		return undeclared.And(c.onDemand())
	})
}

// Declares reports whether a pool of the input gives its nodes this label.
func (c *Candidates) Declares(key, value string) bool {
	return slices.ContainsFunc(c.Pools, func(p *Pool) bool { return !p.partial && slices.Contains(p.AllMarks(key), value) })
}

// findUndeclared returns the Nodes that name no pool of the input.
func (c *Candidates) findUndeclared() Set {
	declared := c.None()
	for _, key := range PoolLabels {
		if label := c.labels[key]; label != nil {
			for i, value := range label.values {
				if c.Declares(key, value) {
					declared.add(label.holders[i]...)
				}
			}
		}
	}
	return c.Existing.Without(declared)
}

// PoolOf returns the label by which Node i names its pool, if it does.
func (c *Candidates) PoolOf(i int) (key, pool string) {
	for _, key := range PoolLabels {
		if pool, _ := c.Label(i, key); pool != "" {
			return key, pool
		}
	}
	return "", ""
}

// isMadeForPods reports whether a Node is of a cloud that needs no pool to make one.
func isMadeForPods(node *manifest.Object) bool {
	return onDemandNames.MatchString(node.Name) || node.Label(computeClass) != ""
}

func (c *Candidates) findOnDemand() Set {
	return c.Existing.Where(func(i int) bool {
		return c.IsKarpenters(i) || isMadeForPods(c.Nodes[i])
	})
}

func (c *Candidates) findAutoscaled() Set {
	return c.Existing.Where(func(i int) bool {
		return hasTaint(c.Nodes[i], autoscalerTaints) || c.Nodes[i].Annotation("cluster-autoscaler.kubernetes.io/scale-down-disabled") != ""
	})
}

func (c *Candidates) findSignOnNodes() string {
	if i := slices.IndexFunc(c.Nodes, isMadeForPods); i >= 0 {
		return fmt.Sprintf("node %s shows that the cluster makes nodes for pods as they come", c.Name(i))
	}
	for i := range c.undeclared().Members() {
		switch key, pool := c.PoolOf(i); {
		case pool != "":
			return fmt.Sprintf("the input lacks pool %s of node %s, and so perhaps others that have no node now: %s", pool, c.Name(i), cmp.Or(remedies[key], declarePools))
		case c.lacksMachineSet(i):
			return "a MachineSet that the input lacks may have no node now: add the output of `kubectl get machinesets.machine.openshift.io -A -o yaml` with --with"
		case len(c.Pools) == 0 && (c.autoscaled().Has(i) || c.Nodes[i].Annotation("cluster.x-k8s.io/machine") != ""):
			return fmt.Sprintf("node %s shows an autoscaler, whose pools may have no node now: %s", c.Name(i), declarePools)
		}
	}
	return ""
}

func (s *Snapshot) signInFiles(from *manifest.Object, c *Candidates) string {
	for _, kind := range unreadPools {
		if found := s.deployed(from, kind); len(found) > 0 {
			return fmt.Sprintf("%s may supply a node, and berth cannot read its kind: %s", found[0], declarePools)
		}
	}
	if found := s.deployed(from, terraform.OnDemandKind); len(found) > 0 {
		return found[0].Name + " makes nodes for pods as they come"
	}
	hasNodePools := false
	for _, p := range c.Pools {
		hasNodePools = hasNodePools || p.Object.Kind == nodePool
		if p.partial {
			return fmt.Sprintf("the nodes of %s may have labels that it does not name", p.Title)
		}
	}
	for _, config := range s.deployed(from, clusterConfig) {
		auto, _ := config.Root.Get("autoModeConfig", "enabled").Bool()
		if (auto || config.Root.Get("karpenter").IsSet()) && !hasNodePools {
			return fmt.Sprintf("%s has Karpenter make nodes: %s", config, remedies[karpenterPool])
		}
	}
	if f := s.poolTemplate(); f != nil {
		return fmt.Sprintf("%s is the template of a pool: render it, and add the result with --with", f.Name)
	}
	if o := s.firstDeployed(from, s.autoscalers()); o != nil && len(c.Pools) == 0 {
		return fmt.Sprintf("%s shows an autoscaler, whose pools may have no node now: %s", o, declarePools)
	}
	return ""
}

func findPoolTemplate(files []*manifest.File) *manifest.File {
	for _, f := range files {
		if f.Form == manifest.Template && templatedPool.MatchString(f.Text) {
			return f
		}
	}
	return nil
}

func (s *Snapshot) findAutoscalers() []*manifest.Object {
	kinds := []manifest.Kind{workload.Deployment, {Name: "ConfigMap"}, {Group: "helm.toolkit.fluxcd.io", Name: "HelmRelease"}, {Group: "argoproj.io", Name: "Application"}}
	found := s.All(kinds...)
	return slices.DeleteFunc(found, func(o *manifest.Object) bool { return !autoscalerObjects.MatchString(o.Name) })
}
