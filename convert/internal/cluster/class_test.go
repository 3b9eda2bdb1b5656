package cluster_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/convert/internal/workload"
)

func TestClassOf(t *testing.T) {
	plain := func(name string) string { return class("name: "+name, ebs, "") }
	byDefault := func(name, created string) string {
		return class("name: "+name+", annotations: {storageclass.kubernetes.io/is-default-class: 'true'}, creationTimestamp: "+created, ebs, "")
	}
	const old, recent = "'2020-01-01T00:00:00Z'", "'2024-01-01T00:00:00Z'"
	for _, c := range []struct {
		name, claim, classes, want string
		doubts                     int
	}{
		{"by name", claim("", "storageClassName: a"), plain("a") + byDefault("b", old), "a", 0},
		{"the annotation beats the field", claim("annotations: {"+workload.BetaClassAnnotation+": b}", "storageClassName: a"), plain("a") + plain("b"), "b", 0},
		{"an absent class is not replaced", claim("", "storageClassName: a"), byDefault("b", old), "", 0},
		{"the default", claim("", ""), plain("a") + byDefault("b", "null"), "b", 0},
		{"the beta mark", claim("", ""), strings.Replace(byDefault("b", old), "storageclass.", "storageclass.beta.", 1), "b", 0},
		{"an empty name asks for none", claim("", "storageClassName: ''"), byDefault("b", old), "", 0},
		{"the newest default", claim("", ""), byDefault("a", old) + byDefault("b", recent), "b", 0},
		{"the first of two as new", claim("", ""), byDefault("b", recent) + byDefault("a", recent), "a", 0},
		{"defaults of unknown age", claim("", ""), byDefault("a", "null") + byDefault("b", recent), "", 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, objects := load(t, c.claim, c.classes)
			class, doubts := s.ClassOf(workload.ClaimAt(objects[0], nil))
			got := ""
			if class != nil {
				got = class.Name
			}
			equal(t, "the class", got, c.want)
			equal(t, "those in doubt", len(doubts), c.doubts)
		})
	}
}

func TestWhereAClassMakesVolumes(t *testing.T) {
	const gce, gceZone, inTree = "pd.csi.storage.gke.io", "topology.gke.io/zone", "kubernetes.io/gce-pd"
	csiNode := func(keys string) string {
		return object("storage.k8s.io/v1", "CSINode", "name: a", "spec: {drivers: [{name: example.com/disk, topologyKeys: ["+keys+"]}]}")
	}
	for _, c := range []struct{ name, provisioner, class, export, nodes, fault string }{
		{"no zones", ebs, "", "", "a b c", ""},
		{"allowedTopologies", ebs, allowed(zone, "a, b"), "", "a b", ""},
		{"a zone parameter", inTree, "parameters: {zones: 'b,c'}", "", "b c", ""},
		{"at once, any label of the zone counts", gce, allowed(gceZone, "a"), "", "a", ""},
		{"the scheduler compares the key literally", gce, waits + allowed(gceZone, "a"), "", "", ""},
		{"a file server is reached from anywhere", "efs.csi.aws.com", allowed(zone, "a"), "", "a b c", ""},
		{"a storage zone need not be the nodes'", "cinder.csi.openstack.org", "parameters: {availability: nova}", "", "a b c", ""},
		{"a parameter beside allowedTopologies", inTree, allowed(zone, "a") + "parameters: {zone: a}", "", "", "both allowedTopologies and a zone"},
		{"a key that the driver does not report", gce, waits + allowed(zone, "a"), "", "", "only " + gceZone},
		{"an unknown driver", "example.com/disk", waits + allowed(zone, "a"), "", "a", ""},
		{"one whose CSINodes have the key", "example.com/disk", waits + allowed(zone, "a"), csiNode(zone), "a", ""},
		{"one whose CSINodes have another", "example.com/disk", waits + allowed(zone, "a"), csiNode("rack"), "", "only rack"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, objects := load(t, class("name: disk", c.provisioner, c.class), zonedNodes+c.export)
			class, nodes := s.Class(objects[0]), s.Candidates(objects[0])
			equal(t, "its nodes", namesOf(nodes, nodes.Match(class.Selectors...)), c.nodes)
			if (class.Fault == nil) != (c.fault == "") || class.Fault != nil && !strings.Contains(class.Fault.Message, c.fault) {
				t.Errorf("the fault is %+v, want %q", class.Fault, c.fault)
			}
		})
	}
}
