// Package terraform reads what "terraform show -json" and "tofu show -json" print
// of a plan or a state, as the objects that describe a cluster.
//
// Such a file holds secrets in clear. So nothing of it is passed on but the
// fields that a provider's file asks for, and of those none that is marked sensitive.
package terraform

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// A provider reads the resources of one Terraform provider.
type provider struct {
	pools   func(state) []Pool
	objects func(state) []*manifest.Node
}

var providers = []provider{aws, google, azurerm, kubernetes}

// The kinds that stand for resources which Kubernetes has no kind for. Each
// object has its resource's address for a name, and its cluster's for a namespace.
var (
	// PoolKind has a Pool for its spec.
	PoolKind = manifest.Kind{Group: group, Name: "Pool"}
	// FargateKind has the selectors of a profile for its spec.
	FargateKind = manifest.Kind{Group: group, Name: "Fargate profile"}
	// OnDemandKind is a cluster that makes nodes with no pool.
	OnDemandKind = manifest.Kind{Group: group, Name: "Cluster"}
)

const group = "terraform"

// A Plan is the resources before and after an apply. In a state they are the same.
type Plan struct {
	before, after state
	// IsState means that it plans nothing, and Failed that planning ended in an error.
	IsState, Failed bool
}

// A resource is one instance, with its attributes.
type resource struct {
	value
	address, kind string
	isData        bool
	// isChanged means that the plan makes or updates it, and replaced that it destroys it too.
	isChanged, replaced bool
}

// A state has resources by their address.
type state struct {
	resources map[string]resource
	// other is the other side of the plan.
	other *state
}

// IsRawState reports whether root is a .tfstate file, whose format is Terraform's own affair.
func IsRawState(root *manifest.Node) bool {
	return root.Get("terraform_version").IsString() && root.Get("lineage").IsString()
}

// Read returns nil if root is no plan or state.
func Read(root *manifest.Node) *Plan {
	if !root.Get("format_version").IsString() || !root.Get("terraform_version").IsString() && len(root.Entries()) > 1 {
		return nil
	}
	p := &Plan{IsState: root.Get("planned_values") == nil && root.Get("resource_changes") == nil}
	p.Failed, _ = root.Get("errored").Bool()
	p.before, p.after = state{map[string]resource{}, &p.after}, state{map[string]resource{}, &p.before}
	p.before.addModule(root.Get("values", "root_module"))
	p.before.addModule(root.Get("prior_state", "values", "root_module"))
	// planned_values lacks what is unknown, and with -target the other resources.
	maps.Copy(p.after.resources, p.before.resources)
	for _, n := range root.Get("resource_changes").Items() {
		p.apply(n)
	}
	return p
}

func newResource(n *manifest.Node, v value) resource {
	return resource{value: v, address: n.Get("address").Text(), kind: n.Get("type").Text(), isData: n.Get("mode").Text() == "data"}
}

// A deposed object is the old one of a replacement that was cut off. It shares the address of the new one.
func isDeposed(n *manifest.Node) bool {
	return n.Get("deposed").IsSet() || n.Get("deposed_key").IsSet()
}

func (s state) addModule(module *manifest.Node) {
	for _, n := range module.Get("resources").Items() {
		if r := newResource(n, value{node: n.Get("values"), masks: [2]*manifest.Node{n.Get("sensitive_values")}}); !isDeposed(n) {
			s.resources[r.address] = r
		}
	}
	for _, child := range module.Get("child_modules").Items() {
		s.addModule(child)
	}
}

func (p *Plan) apply(n *manifest.Node) {
	if isDeposed(n) {
		return
	}
	change := n.Get("change")
	actions := change.Get("actions").Texts()
	// What is secret on one side may have the same value on the other.
	masks := [2]*manifest.Node{change.Get("before_sensitive"), change.Get("after_sensitive")}
	was := newResource(n, value{node: change.Get("before"), masks: masks})
	is := newResource(n, value{node: change.Get("after"), unknown: change.Get("after_unknown"), masks: masks})
	is.isChanged = slices.Contains(actions, "create") || slices.Contains(actions, "update")
	is.replaced = slices.Contains(actions, "delete") && slices.Contains(actions, "create")
	for _, address := range []string{was.address, n.Get("previous_address").Text()} {
		delete(p.before.resources, address)
		delete(p.after.resources, address)
	}
	if was.node.IsSet() {
		p.before.resources[was.address] = was
	}
	switch {
	case is.node.IsSet():
		p.after.resources[is.address] = is
	case slices.Contains(actions, "forget"): // it leaves the state, and lives on
		p.after.resources[was.address] = was
	}
}

// all returns the resources of some types, data sources too, in the order of their addresses.
func (s state) all(kinds ...string) (found []resource) {
	for _, r := range s.resources {
		if slices.Contains(kinds, r.kind) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b resource) int { return strings.Compare(a.address, b.address) })
	return found
}

// managed is all without the data sources.
func (s state) managed(kinds ...string) []resource {
	return slices.DeleteFunc(s.all(kinds...), func(r resource) bool { return r.isData })
}

// find returns the resource of a type that has ref for its id or its name.
func (s state) find(kind string, ref value) (found resource, ok bool) {
	for _, r := range s.all(kind) {
		if ref.is(r.get("id")) || ref.is(r.get("name")) {
			return r, true
		}
	}
	return found, false
}

// cluster returns the one of a type that ref names, and its name. That of a cluster
// which the state lacks ends its id. One that is still to be made has no id.
func (s state) cluster(kind string, ref value) (cluster resource, name string) {
	name = ref.known()[strings.LastIndexByte(ref.known(), '/')+1:]
	all := s.all(kind)
	cluster, ok := s.find(kind, ref)
	switch i := slices.IndexFunc(all, func(r resource) bool { return r.get("name").known() == name }); {
	case ok:
	case i >= 0:
		cluster = all[i]
	case name == "" && len(all) == 1:
		cluster = all[0]
	}
	return cluster, cmp.Or(cluster.get("name").known(), name)
}

// Before returns the objects as they are before the apply.
func (p *Plan) Before() []*manifest.Node { return p.before.objects(p.before.pools()) }

// After returns the objects as they are after it. A pool that it deletes is among them, marked so.
func (p *Plan) After() []*manifest.Node {
	return p.after.objects(succeed(p.before.pools(), p.after.pools()))
}

// Unclear says what the plan changes to no known effect.
func (p *Plan) Unclear() (reasons []string) {
	for _, pool := range succeed(p.before.pools(), p.after.pools()) {
		if pool.Unclear != nil {
			reasons = append(reasons, pool.Address+" changes, and "+strings.Join(pool.Unclear, "; "))
		}
	}
	for _, address := range slices.Sorted(maps.Keys(p.after.resources)) {
		if r := p.after.resources[address]; r.isChanged && r.deploysPods() {
			reasons = append(reasons, address+" changes, and berth does not read the pods of a plan")
		}
	}
	return reasons
}

func (s state) pools() (pools []Pool) {
	for _, p := range providers {
		if p.pools != nil {
			pools = append(pools, p.pools(s)...)
		}
	}
	return pools
}

func (s state) objects(pools []Pool) (objects []*manifest.Node) {
	for _, p := range pools {
		objects = append(objects, newObject(PoolKind, p.Cluster, p.Address, p))
	}
	for _, p := range providers {
		objects = append(objects, p.objects(s)...)
	}
	return objects
}

func newObject(kind manifest.Kind, cluster, address string, spec any) *manifest.Node {
	return manifest.NewNode(map[string]any{
		"apiVersion": kind.Group + "/v1", "kind": kind.Name, "spec": spec,
		"metadata": map[string]any{"namespace": cluster, "name": address},
	})
}

// AddressAnnotation is on each Kubernetes object of a plan.
const AddressAnnotation = "berth/terraform-address"

// Address returns that of the resource which o stands for, or "".
func Address(o *manifest.Object) string {
	if o.Kind.Group == group {
		return o.Name
	}
	return o.Annotation(AddressAnnotation)
}
