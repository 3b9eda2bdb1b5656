package main

import "testing"

// A volume in the location fsn1 serves a pod in the datacenter fsn1-dc14, and no other.
func TestRunbookMatchesLocationsWithDatacenters(t *testing.T) {
	volumeIn := func(location string) string {
		return `{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv}, spec: {
  claimRef: {namespace: m3db, name: m3db-data-m3-rep0-0}, csi: {driver: csi.hetzner.cloud, volumeHandle: "1"},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: csi.hetzner.cloud/location, operator: In, values: [` + location + `]}]}]}}}}`
	}
	fixture(t, "zone-classes/hetzner").enter(t)
	page := berth("---\n"+volumeIn("fsn1"), "runbook", "--with", "-", "in.yaml").expect(t, exitDone, "hcloud-fsn1").stdout
	mustLack(t, page, "m3db-data-m3-rep0-0")
	berth("---\n"+volumeIn("hel1"), "runbook", "--with", "-", "in.yaml").expect(t, exitDone, "m3db-data-m3-rep0-0")
}
