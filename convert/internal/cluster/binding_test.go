package cluster_test

import (
	"fmt"
	"testing"

	"github.com/berth/berth/convert/internal/cluster"
)

const small = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"

func claim(metadata, spec string) string {
	return object("v1", "PersistentVolumeClaim", "name: data, namespace: shop, "+metadata, "spec: {"+spec+"}")
}

// volume returns a disk of 2Gi that the nodes of one zone can reach.
func volume(name, inZone, spec string) string {
	return object("v1", "PersistentVolume", "name: "+name, "spec: {capacity: {storage: 2Gi}, accessModes: [ReadWriteOnce], "+
		"nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: "+zone+", operator: In, values: ["+inZone+"]}]}]}}, "+spec+"}")
}

var data = cluster.ClaimName{Namespace: "shop", Name: "data"}

func TestBind(t *testing.T) {
	const (
		reserved = "claimRef: {namespace: shop, name: data}"
		ofClass  = "storageClassName: disk"
		anywhere = "a b c"
	)
	asks := claim("", small+", "+ofClass)
	inZoneC := class("name: disk", ebs, allowed(zone, "c"))
	static := class("name: disk", "kubernetes.io/no-provisioner", waits)
	for _, c := range []struct{ name, manifests, export, is, nodes string }{
		{"no claim and no volume", "", "", "", anywhere},
		{"a volume's claimRef", "", volume("v", "a", reserved), "bound", "a"},
		{"a claimRef to another namespace", "", volume("v", "a", "claimRef: {namespace: other, name: data}"), "", anywhere},
		{"a released volume", "", volume("v", "a", reserved) + "status: {phase: Released}\n", "", anywhere},
		{"two volumes for one claim", "", volume("v", "a", reserved) + volume("w", "b", reserved), "", anywhere},
		{"the volume of an earlier claim of that name", claim("uid: new", ""), volume("v", "a", "claimRef: {namespace: shop, name: data, uid: old}"), "", anywhere},
		{"a volumeName", claim("", "volumeName: v"), volume("v", "b", ""), "bound", "b"},
		{"the volumeName of the claim's export", asks, claim("", "volumeName: v") + volume("v", "b", ""), "bound", "b"},
		{"a bound claim no longer follows its class", asks + inZoneC, volume("v", "a", reserved), "bound", "a"},
		{"a volumeName that the input lacks", claim("", "volumeName: v, "+ofClass) + inZoneC, "", "bound", anywhere},
		{"the node that the scheduler chose for a local volume",
			claim("annotations: {volume.kubernetes.io/selected-node: b}", "volumeName: v, "+ofClass) + class("name: disk", "rancher.io/local-path", waits), "", "bound", "b"},

		{"a class makes the volume", asks + inZoneC, "", "provisioned", "c"},
		{"a free volume is taken first", asks + inZoneC, volume("v", "a", ofClass), "free", "a"},
		{"a class that waits may do either", asks + class("name: disk", ebs, waits+allowed(zone, "c")), volume("v", "a", ofClass), "", "a c"},
		{"any of the free volumes", asks + static, volume("v", "a", ofClass) + volume("w", "b", ofClass), "free", "a b"},
		{"a volume of another class", asks + static, volume("v", "a", "storageClassName: other"), "unserved", anywhere},
		{"too small a volume", claim("", "resources: {requests: {storage: 3Gi}}, "+ofClass) + static, volume("v", "a", ofClass), "unserved", anywhere},
		{"a block device for a file system", asks + static, volume("v", "a", ofClass+", volumeMode: Block"), "unserved", anywhere},
		{"a volume that lacks the claim's labels", claim("", small+", selector: {matchLabels: {a: b}}, "+ofClass) + static, volume("v", "a", ofClass), "unserved", anywhere},
		{"an absent class is only a name for volumes made by hand", asks, volume("v", "a", ofClass), "free", "a"},
		{"an absent class may make more of a driver's volumes", asks, volume("v", "a", ofClass+", csi: {driver: "+ebs+"}"), "", anywhere},
		{"the export has classes, but not this one", asks, class("name: other, uid: u", ebs, ""), "classless", anywhere},
		{"the manifests have classes, but not this one", asks + class("name: other", ebs, ""), "", "", anywhere},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, objects := load(t, pod("")+c.manifests, zonedNodes+c.export)
			b, nodes := s.Bind(objects[0], data), s.Candidates(objects[0])
			is := map[string]bool{"bound": b.Bound, "free": b.Free != nil, "provisioned": b.Provisioned, "unserved": b.Unserved, "classless": b.Classless}
			equal(t, "the claim is", trueOnes(is), c.is)
			equal(t, "its nodes", namesOf(nodes, nodes.Match(b.Selectors...)), c.nodes)
		})
	}
}

func TestWhatAVolumeIsTiedTo(t *testing.T) {
	for _, c := range []struct{ provisioner, mode, is, driver string }{
		{ebs, "ReadWriteOnce", "attachesOnce", ebs},
		{"kubernetes.io/aws-ebs", "ReadWriteOnce", "attachesOnce", ""},
		{"efs.csi.aws.com", "ReadWriteOnce", "", "efs.csi.aws.com"},
		{ebs, "ReadWriteMany", "", ebs},
		{"topolvm.io", "ReadWriteOnce", "nodeLocal", "topolvm.io"},
	} {
		t.Run(c.provisioner+" "+c.mode, func(t *testing.T) {
			s, objects := load(t, claim("", "storageClassName: disk, accessModes: ["+c.mode+"]")+class("name: disk", c.provisioner, ""), "")
			b := s.Bind(objects[0], data)
			equal(t, "the volume", trueOnes(map[string]bool{"attachesOnce": b.AttachesOnce(), "nodeLocal": b.IsNodeLocal()}), c.is)
			equal(t, "its CSI driver", b.CSIDriver(), c.driver)
		})
	}
}

func TestClaimNames(t *testing.T) {
	s, _ := load(t, claim("", ""), volume("u", "a", "claimRef: {namespace: shop, name: data}")+
		volume("v", "a", "claimRef: {namespace: shop, name: cache}")+volume("w", "a", "claimRef: {name: logs}"))
	for namespace, want := range map[string]string{"": "[default/logs shop/cache shop/data]", "shop": "[shop/cache shop/data]", "other": "[]"} {
		equal(t, "in "+namespace, fmt.Sprint(s.ClaimNames(namespace)), want)
	}
}
