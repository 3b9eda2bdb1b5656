//go:build e2e

package e2e

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	csiDriver     = "ebs.csi.aws.com"
	snapshotClass = `{"apiVersion": "snapshot.storage.k8s.io/v1", "kind": "VolumeSnapshotClass", "metadata": {"name": %q}, "driver": %q}`
	// snapshotCRD has just the names of the real ones, and takes any field.
	snapshotCRD = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": {"name": "%[1]s.snapshot.storage.k8s.io", "annotations": {"api-approved.kubernetes.io": "unapproved, for a test"}},
		"spec": {"group": "snapshot.storage.k8s.io", "names": {"plural": %[1]q, "kind": %q}, "scope": %q, "versions": [
			{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`
)

// A driver stands in for a CSI driver and the snapshot controller. It knows what is on each disk:
// every pod with a node writes to its volumes all the time.
type driver struct {
	c *cluster
	// data is the text on each volume and in each snapshot, by name.
	data map[string]string
	// zone, if set, is where it makes every volume, whatever node was selected.
	zone string
}

func newDriver(c *cluster) *driver {
	c.apply(fmt.Sprintf(snapshotCRD, "volumesnapshots", "VolumeSnapshot", "Namespaced"))
	c.apply(fmt.Sprintf(snapshotCRD, "volumesnapshotclasses", "VolumeSnapshotClass", "Cluster"))
	c.await("snapshots are served", func() bool { return c.try("", "get", "volumesnapshots,volumesnapshotclasses").code == 0 })
	return &driver{c: c, data: map[string]string{}}
}

func (d *driver) run() {
	var claims corev1.PersistentVolumeClaimList
	var pods corev1.PodList
	var snapshots struct {
		Items []struct {
			Metadata metav1.ObjectMeta
			Spec     struct {
				Source struct{ PersistentVolumeClaimName string }
			}
		}
	}
	d.c.list(&claims, "/api/v1/persistentvolumeclaims")
	d.c.list(&pods, "/api/v1/pods")
	d.c.list(&snapshots, "/apis/snapshot.storage.k8s.io/v1/volumesnapshots")
	volumes := map[string]string{}
	for _, claim := range claims.Items {
		if volumes[claim.Namespace+"/"+claim.Name] = claim.Spec.VolumeName; claim.Spec.VolumeName == "" {
			d.provision(claim.ObjectMeta, claim.Spec)
		}
	}
	for _, pod := range pods.Items {
		for _, v := range pod.Spec.Volumes {
			if v.PersistentVolumeClaim != nil && pod.Spec.NodeName != "" {
				d.data[volumes[pod.Namespace+"/"+v.PersistentVolumeClaim.ClaimName]] += pod.Name + " "
			}
		}
	}
	for _, o := range snapshots.Items {
		namespace, name := o.Metadata.Namespace, o.Metadata.Name
		if _, taken := d.data[name]; !taken {
			d.data[name] = d.data[volumes[namespace+"/"+o.Spec.Source.PersistentVolumeClaimName]]
			d.c.kubectl("-n", namespace, "patch", "volumesnapshot", name, "--type=merge", `-p={"status": {"readyToUse": true}}`)
		}
	}
}

func (d *driver) provision(claim metav1.ObjectMeta, spec corev1.PersistentVolumeClaimSpec) {
	name, node := "pvc-"+string(claim.UID), claim.Annotations["volume.kubernetes.io/selected-node"]
	if _, made := d.data[name]; made || node == "" {
		return
	}
	d.data[name] = ""
	if spec.DataSource != nil {
		d.data[name] = d.data[spec.DataSource.Name]
	}
	zone := d.zone
	if zone == "" {
		zone = d.c.kubectl("get", "node", node, `-o=jsonpath={.metadata.labels.topology\.kubernetes\.io/zone}`)
	}
	d.c.apply(fmt.Sprintf(`{"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": %q}, "spec": {
		"capacity": {"storage": %q}, "accessModes": ["ReadWriteOnce"], "storageClassName": %q, "persistentVolumeReclaimPolicy": "Delete",
		"csi": {"driver": %q, "volumeHandle": %[1]q}, "claimRef": {"namespace": %[5]q, "name": %q, "uid": %q},
		"nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": %q, "operator": "In", "values": [%q]}]}]}}}}`,
		name, spec.Resources.Requests.Storage(), *spec.StorageClassName, csiDriver, claim.Namespace, claim.Name, claim.UID, corev1.LabelTopologyZone, zone))
}

// volumeOf returns that of a claim such as "db/data".
func (c *cluster) volumeOf(claim string) string {
	namespace, name, _ := strings.Cut(claim, "/")
	return c.kubectl("-n", namespace, "get", "pvc", name, "--ignore-not-found", "-o=jsonpath={.spec.volumeName}")
}

func (c *cluster) fateOf(volume string) string {
	return c.kubectl("get", "pv", volume, "-o=jsonpath={.status.phase} {.spec.persistentVolumeReclaimPolicy}")
}

// mustHaveMoved checks that a claim has all that was ever written to its old volume, and that this is kept.
func (d *driver) mustHaveMoved(claim, old string) {
	t := d.c.t
	t.Helper()
	now := d.c.volumeOf(claim)
	if now == old || d.data[old] == "" || !strings.HasPrefix(d.data[now], d.data[old]) {
		t.Errorf("%s has %s with %q, and had %s with %q", claim, now, d.data[now], old, d.data[old])
	}
	equal(t, "the old volume", d.c.fateOf(old), "Released Retain")
	equal(t, "the new volume", d.c.fateOf(now), "Bound Delete")
}
