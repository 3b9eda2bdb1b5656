package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// Every kubelet reports these, so a Node that lacks one was written by hand.
var alwaysReported = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage, corev1.ResourcePods}

func (c *Candidates) readAllocatable() []corev1.ResourceList {
	all := make([]corev1.ResourceList, len(c.Nodes))
	for i, node := range c.Nodes {
		status := node.Root.Get("status")
		room := cmp.Or(status.Get("allocatable"), status.Get("capacity"))
		if !slices.ContainsFunc(room.Entries(), isUnreadable) {
			all[i] = workload.Quantities(room)
		}
	}
	return all
}

func isUnreadable(amount manifest.Entry) bool {
	_, err := resource.ParseQuantity(amount.Value.Text())
	return err != nil
}

// Allocatable returns how much of a resource candidate i has when it is empty.
// That is not known of a Node with no status. Of a pool it is an upper bound, if anything.
func (c *Candidates) Allocatable(i int, name corev1.ResourceName) (amount resource.Quantity, known bool) {
	if p := c.Pool(i); p != nil {
		amount, known = p.capacity[name]
		return amount, known
	}
	list := c.allocatable()[i]
	amount, known = list[name]
	return amount, known || list != nil && !slices.Contains(alwaysReported, name) && !inDomain(string(name), "deviceclass.resource.kubernetes.io")
}

// Scaled returns a quantity in the unit in which the scheduler counts its resource.
func Scaled(name corev1.ResourceName, q resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return q.MilliValue()
	}
	return q.Value()
}

// Amounts returns Allocatable, Scaled, for each candidate, or -1 where it is not known.
func (c *Candidates) Amounts(name corev1.ResourceName) []int64 {
	return c.amounts.Get(name, func() []int64 {
		amounts := make([]int64, c.Len())
		for i := range amounts {
			amounts[i] = -1
			if q, known := c.Allocatable(i, name); known {
				amounts[i] = Scaled(name, q)
			}
		}
		return amounts
	})
}

// A demand is for more of a resource than the smallest sizes have.
type demand struct {
	name     corev1.ResourceName
	tooSmall int
}

// Holding returns the candidates that may have a Scaled amount of a resource.
func (c *Candidates) Holding(name corev1.ResourceName, amount int64) Set {
	// Pods ask for many amounts, but nodes come in few sizes.
	sizes := c.sizes.Get(name, func() []int64 { return slices.Compact(slices.Sorted(slices.Values(c.Amounts(name)))) })
	tooSmall, _ := slices.BinarySearch(sizes, amount)
	return c.holding.Get(demand{name, tooSmall}, func() Set {
		amounts := c.Amounts(name)
		return c.All.Where(func(i int) bool { return amounts[i] < 0 || amounts[i] >= amount })
	})
}

// A Driver is what the CSINodes tell of one CSI driver.
type Driver struct {
	// On has the nodes that run it, and Off those whose CSINode lacks it.
	On, Off Set
	// Limits has the number of its volumes that each candidate can take, or -1.
	// It is nil if none has a limit.
	Limits []int64
}

// Driver returns where a CSI driver runs.
func (c *Candidates) Driver(name string) Driver {
	return c.drivers.Get(name, func() Driver {
		d := Driver{On: c.None(), Off: c.None()}
		byName := map[string]*manifest.Object{}
		for _, o := range c.csiNodes {
			byName[o.Name] = o
		}
		for i, node := range c.Nodes {
			if byName[node.Name] == nil {
				continue
			}
			drivers := byName[node.Name].Root.Get("spec", "drivers").Items()
			at := slices.IndexFunc(drivers, func(n *manifest.Node) bool { return n.Get("name").Text() == name })
			if at < 0 {
				d.Off.add(i)
				continue
			}
			d.On.add(i)
			if count, limited := drivers[at].Get("allocatable", "count").Int(); limited {
				if d.Limits == nil {
					d.Limits = slices.Repeat([]int64{-1}, c.Len())
				}
				d.Limits[i] = count
			}
		}
		return d
	})
}

// Lacking returns the CSI driver that serves the volumes of a provisioner, and
// the candidates without it. A new node of a pool is taken to be like its Nodes.
func (c *Candidates) Lacking(provisioner string) (driver string, off Set) {
	driver = cmp.Or(generators.LookupProvisioner(provisioner).CSIDriver, provisioner)
	off = c.Driver(driver).Off
	if driver != provisioner {
		off = off.And(c.movedToCSI(provisioner)) // elsewhere the kubelet does the work
	}
	return driver, off.Or(c.All.Without(c.Existing).Where(func(i int) bool {
		pool := c.Pool(i)
		nodes := c.NodesOf(pool)
		isAutoMode := pool.growth != nil && pool.growth.provider.group == "eks.amazonaws.com"
		return nodes.Without(off).Empty() && (!nodes.Empty() || isAutoMode && driver == "ebs.csi.aws.com")
	}))
}

var deviceClass = manifest.Kind{Group: "resource.k8s.io", Name: "DeviceClass"}

// HasDeviceClass reports whether dynamic resource allocation may supply an
// extended resource, which the nodes then need not list.
func (s *Snapshot) HasDeviceClass(from *manifest.Object, name corev1.ResourceName) bool {
	return slices.ContainsFunc(s.deployed(from, deviceClass), func(class *manifest.Object) bool {
		return class.Root.Get("spec", "extendedResourceName").Text() == string(name)
	})
}
