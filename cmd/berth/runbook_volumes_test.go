package main

import (
	"fmt"
	"strings"
	"testing"
)

const zoneKey = "topology.kubernetes.io/zone"

func nodeIn(pool, zone string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Node, metadata: {name: %s-%s, labels: {pool: %[1]s, kubernetes.io/hostname: %[1]s-%[2]s, %[3]s: %[2]s}}}\n", pool, zone, zoneKey)
}

func volumeIn(zone, namespace, claim string) string {
	return fmt.Sprintf(`---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[2]s-%[3]s}, spec: {capacity: {storage: 5Gi}, storageClassName: ssd,
  claimRef: {namespace: %[2]s, name: %[3]s}, csi: {driver: ebs.csi.aws.com},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %[4]s, operator: In, values: [%[1]s]}]}]}}}}
`, zone, namespace, claim, zoneKey)
}

func mounting(name, selector string, claims ...string) string {
	volumes := ""
	for _, claim := range claims {
		volumes += fmt.Sprintf("{name: %s, persistentVolumeClaim: {claimName: %[1]s}},", claim)
	}
	return fmt.Sprintf("---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: db}, spec: {template: {spec: {nodeSelector: {%s}, volumes: [%s]}}}}\n", name, selector, volumes)
}

func classIn(name, zone, parameters string) string {
	return fmt.Sprintf(`---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: ebs.csi.aws.com, parameters: {%s},
  allowedTopologies: [{matchLabelExpressions: [{key: %s, values: [%s]}]}]}
`, name, parameters, zoneKey, zone)
}

func TestRunbookSaysWhereEachStrandedVolumeGoes(t *testing.T) {
	app, data := mounting("app", "pool: new", "data"), volumeIn("b", "db", "data")
	for name, c := range map[string]struct {
		input, with string
		says        []string
		lacks       string
	}{
		"in reach": {app, volumeIn("a", "db", "data"), []string{"Nothing to do"}, "Stranded"},
		"one pod's claims stay together": {mounting("app", "pool: new", "data", "log"), data + volumeIn("b", "db", "log"),
			[]string{"| `db/data` | 5Gi | `b` | `a` with", "| `db/log` | 5Gi | `b` | `a` with"}, "`c` with"},
		"to the claim that stays":       {mounting("app", "pool: new", "data", "log"), data + volumeIn("c", "db", "log"), []string{"| `db/data` | 5Gi | `b` | `c` with"}, "db/log"},
		"to where all its pods can run": {app + mounting("other", zoneKey+": c", "data"), data, []string{"| `b` | `c` with"}, "`db/other` |"},
		"not away from other pods":      {app + mounting("other", "pool: old", "data"), data, []string{"by hand: no zone suits all its pods"}, "move_claim"},
		"a class for that zone, and as good": {app, data + classIn("ssd", "b", "encrypted: 'true'") + classIn("plain", "a", "") + classIn("ssd-c", "c", "encrypted: 'true'"),
			[]string{"`c` with class `ssd-c` |"}, "plain"},
		"no such class": {app, data + classIn("ssd", "b", ""), []string{"with class `$CLASS` |", "class='';"}, "class=ssd"},
		"node-local": {app, strings.Replace(volumeIn("old-b", "db", "data"), zoneKey, "kubernetes.io/hostname", 1),
			[]string{"| `old-b` | by hand: node-local |", "back up its files"}, "move_claim"},
		"in-tree": {app, strings.Replace(data, "csi: {driver: ebs.csi.aws.com}", "vsphereVolume: {volumePath: x}", 1), []string{"by hand: no CSI volume"}, "move_claim"},
		"a cache": {app, strings.Replace(data, "ebs.csi.aws.com", "fuse.csi.fluid.io", 1), []string{"Nothing to do"}, "Stranded"},
		"ignored": {strings.Replace(app, "namespace: db", "namespace: db, annotations: {berth/ignore: placement}", 1), data, []string{"Nothing to do"}, "Stranded"},
	} {
		t.Run(name, func(t *testing.T) {
			tree{"in.yaml": c.input, "live.yaml": nodeIn("old", "b") + nodeIn("new", "a") + nodeIn("new", "c") + c.with}.enter(t)
			mustLack(t, berth("", "runbook", "--with", "live.yaml", "in.yaml").expect(t, exitDone, c.says...).stdout, c.lacks)
		})
	}
}

func TestRunbookFindsStrandedVolumesInAnUnchangedBuild(t *testing.T) {
	tree{
		"app/app.yaml":           strings.Replace(mounting("app", "pool: new", "data"), ", namespace: db", "", 1),
		"app/kustomization.yaml": "namespace: db\nresources: [app.yaml]\n",
		"live.yaml":              nodeIn("old", "b") + nodeIn("new", "a") + volumeIn("b", "db", "data"),
	}.enter(t)
	berth("", "runbook", "--with", "live.yaml", "app").expect(t, exitDone, "| Deployment `db/app` | `db/data` |")
}

// Che's old property sends the workspaces to a pool that is in one zone.
func TestRunbookCuresOnlyTheErrorOfStrandedVolumes(t *testing.T) {
	che := fixture(t, "runbook/che")["checluster.yaml"]
	live := nodeIn("old", "a") + nodeIn("old", "b")
	for i := range 300 {
		live += volumeIn("b", fmt.Sprint("user", i), "claim-devworkspace")
	}
	tree{"che.yaml": che, "live.yaml": live, "pool.yaml": nodeIn("workspaces", "a")}.enter(t)
	berth("", "runbook", "--with", "live.yaml", "che.yaml").expect(t, exitFindings, "no plan")

	with := []string{"--with", "live.yaml", "--with", "pool.yaml", "che.yaml"}
	berth("", append([]string{"migrate"}, with...)...).expect(t, exitFindings, "nothing written")
	berth("", append([]string{"migrate", "--allow-stranded"}, with...)...).expect(t, exitDone, "warning", "nodeSelector")
	page := berth("", append([]string{"runbook"}, with...)...).expect(t, exitDone, "--with pool.yaml --allow-stranded che.yaml").stdout
	for text, want := range map[string]int{"/claim-devworkspace": 600, `move_claim "$each"`: 1} {
		if got := strings.Count(page, text); got != want {
			t.Errorf("%q is there %d times, want %d", text, got, want)
		}
	}
	// The workspaces can run in that zone already, so none has to wait for its data.
	move, gate, apply := strings.Index(page, `move_claim "$each"`), strings.Index(page, "confirmed strand"), strings.Index(page, ". Apply CheCluster")
	if move > gate || gate > apply {
		t.Errorf("the move is at %d, the check at %d and the change at %d", move, gate, apply)
	}
}

func TestRunbookRefusesAVolumeThatItCannotList(t *testing.T) {
	live := nodeIn("old", "b") + nodeIn("new", "a") + volumeIn("b", "db", "data") + volumeIn("b", "db", "cache")
	tree{
		"in.yaml":   mounting("app", "pool: old", "data") + mounting("reader", "pool: old", "cache"),
		"live.yaml": live, "fuse.yaml": strings.Replace(live, "cache}, csi: {driver: ebs.csi.aws.com", "cache}, csi: {driver: fuse.csi.fluid.io", 1),
	}.enter(t)
	berth("", "runbook", "--replace-label", "pool=old:pool=new", "--with", "live.yaml", "in.yaml").expect(t, exitDone, "| `db/cache` |")
	berth("", "runbook", "--replace-label", "pool=old:pool=new", "--with", "fuse.yaml", "in.yaml").expect(t, exitFindings, "no plan")
}
