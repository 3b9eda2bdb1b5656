package che

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// SharedClaimNames are those of the claim that a user's workspaces share. The
// DevWorkspace Operator takes the first if it exists, and else makes the second.
var SharedClaimNames = []string{"claim-che-workspace", "claim-devworkspace"}

// Pods reads the workspaces of a CheCluster, and Che's own pods.
var Pods = workload.Reader{Kinds: ClusterKinds, Read: readPods}

func readPods(x *rule.Index, o *manifest.Object) []*workload.PodSet {
	c, ok := AsCluster(o)
	if !ok {
		return nil
	}
	workspaces := c.workspaces(x)
	return slices.Concat([]*workload.PodSet{workspaces}, inOwnNamespaces(x, workspaces), c.components())
}

// Place gives the pods the selector and tolerations that che-operator writes on each user namespace.
func (c Cluster) Place(p *workload.PodSet) {
	selector := c.Layout.NodeSelector
	p.NodeAffinity = workload.SelectorAt(selector[len(selector)-1], c.Object, selector)
	p.Tolerations = workload.TolerationsAt(c.Object, c.Layout.Tolerations)
	if c.IsPatch() && !c.Has(c.Layout.Tolerations) {
		p.Tolerations.Unknown = true
	}
}

func (c Cluster) workspaces(x *rule.Index) *workload.PodSet {
	o, config := c.Object, c.Config(x)
	p := workload.New(o, c.Layout.NodeSelector, "workspaces")
	p.Namespace = "" // each user has one
	c.Place(p)
	config.Apply(p)
	if at := c.Layout.Claim(c.Strategy()).Class; at != nil {
		p.Templates = []workload.Claim{config.Claim(o, at, c.Strategy())}
	}
	// A workspace keeps its claim whatever the strategy has since become.
	p.Adopts = &workload.Adoption{Who: "workspaces", Match: func(namespace, name string) (ok, retired bool) {
		isShared := slices.Contains(SharedClaimNames, name) || name == config.SharedClaimName()
		if !isShared && !IsWorkspaceClaim(name) {
			return false, false
		}
		ns, _ := x.Find(o, rule.Namespace, "", namespace)
		return ns == nil || IsUserNamespace(ns), isShared && c.Strategy() != PerUser
	}}
	for _, e := range o.Get(c.Layout.Properties).Entries() {
		if strings.HasPrefix(e.Key, "CHE_WORKSPACE_POD_") {
			p.Notes = append(p.Notes, rule.Finding{
				Object: o, At: c.Layout.Properties.Key(e.Key), Message: "Che ignores " + e.Key + ", and so does this table",
				Advice: "berth check checks the CheCluster as it would be after the migration",
			})
		}
	}
	return p
}

// IsWorkspaceClaim knows the DevWorkspace Operator's claims by their names.
func IsWorkspaceClaim(name string) bool {
	return slices.Contains(SharedClaimNames, name) || strings.HasPrefix(name, "storage-workspace")
}

// admissionOf returns those annotations of a namespace by which the cluster places every pod in it.
func admissionOf(ns *manifest.Object) (all string) {
	for _, e := range ns.Root.Get("metadata", "annotations").Entries() {
		if e.Key == "openshift.io/node-selector" || strings.HasPrefix(e.Key, "scheduler.alpha.kubernetes.io/") {
			all += e.Key + "=" + e.Value.Text() + "\n"
		}
	}
	return all
}

type namespacesWithSelector struct{}

// inOwnNamespaces returns the workspaces again for the user namespaces that
// place pods themselves, once for all that do so alike.
func inOwnNamespaces(x *rule.Index, workspaces *workload.PodSet) (sets []*workload.PodSet) {
	withSelector := rule.Cached(x, namespacesWithSelector{}, func() []*manifest.Object {
		return slices.DeleteFunc(slices.Clone(x.All(rule.Namespace)), func(ns *manifest.Object) bool { return !IsUserNamespace(ns) || admissionOf(ns) == "" })
	})
	var groups [][]*manifest.Object
	groupOf := map[string]int{}
	for _, ns := range withSelector {
		if found, _ := x.Find(workspaces.Object, rule.Namespace, "", ns.Name); found != ns || ClusterOf(x, ns).Object != workspaces.Object {
			continue
		}
		key := admissionOf(ns)
		if _, seen := groupOf[key]; !seen {
			groupOf[key], groups = len(groups), append(groups, nil)
		}
		groups[groupOf[key]] = append(groups[groupOf[key]], ns)
	}
	for _, group := range groups {
		p := *workspaces
		p.Namespace, p.Who, p.Adopts, p.Notes = group[0].Name, "workspaces in "+group[0].Name, nil, nil
		if len(group) > 1 {
			p.Who += fmt.Sprintf(" and %d more like it", len(group)-1)
		}
		sets = append(sets, &p)
	}
	return sets
}

// components are those of Che's own pods that always run, with the block that places each.
var components = []struct {
	who string
	at  manifest.Path
}{
	{"the Che server", Spec("components.cheServer.deployment")},
	{"the dashboard", Spec("components.dashboard.deployment")},
	{"the gateway", Spec("networking.auth.gateway.deployment")},
}

// components leaves out those that the CheCluster does not place: the given
// Nodes may well be only those for workspaces.
func (c Cluster) components() (sets []*workload.PodSet) {
	for _, component := range components {
		block := c.Get(component.at)
		if block.Get("nodeSelector").IsEmpty() && block.Get("tolerations").IsEmpty() {
			continue
		}
		p := workload.New(c.Object, component.at, component.who)
		p.Part, p.Replicas = component.who, 1
		p.NodeAffinity = workload.SelectorAt("nodeSelector", c.Object, component.at.Key("nodeSelector"))
		p.Tolerations = workload.TolerationsAt(c.Object, component.at.Key("tolerations"))
		p.Tolerations.Unknown = p.Tolerations.Unknown || c.IsPatch() && len(p.Tolerations.Value) == 0
		sets = append(sets, p)
	}
	return sets
}
