//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

const (
	moveStep, backStep = "Move the data", "old volumes again"
	// flaky loses the connection for good just after a write that matches CUT and that no earlier session has made.
	flaky = `rm -f "$HOME/cut"; touch "$HOME/writes"
		sleep() { [ ! -e "$HOME/cut" ] && command sleep "$1"; }
		kubectl() {
			[ ! -e "$HOME/cut" ] && command kubectl "$@" || return
			case "$*" in config*|*--local*|*" get "*|*" describe "*) return 0 ;; *"$CUT"*) ;; *) return 0 ;; esac
			grep -Fqx -e "$*" "$HOME/writes" || { printf '%s\n' "$*" >> "$HOME/writes"; : > "$HOME/cut"; return 1; }
		}
	`
	workspace = `{"apiVersion": "v1", "kind": "List", "items": [
		{"apiVersion": "workspace.devfile.io/v1alpha2", "kind": "DevWorkspace", "metadata": {"name": "busy", "namespace": %[1]q}, "spec": {"started": true}},
		{"apiVersion": "workspace.devfile.io/v1alpha2", "kind": "DevWorkspace", "metadata": {"name": "idle", "namespace": %[1]q}, "spec": {"started": false}},
		{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "busy", "namespace": %[1]q}, "spec": {"selector": {"matchLabels": {"app": "busy"}},
			"template": {"metadata": {"labels": {"app": "busy"}}, "spec": {"containers": [{"name": "ide", "image": "ide"}],
				"volumes": [{"name": "home", "persistentVolumeClaim": {"claimName": "claim-devworkspace"}}]}}}}]}`
)

// interrupt runs a step until just after its next new write that has a text. It returns false if the step passed instead.
func (s *session) interrupt(write, assignments, title string) bool {
	s.c.t.Helper()
	out, ok := s.shell(s.sh, fmt.Sprintf("%sCUT='%s' RESUME='%s' %s\n%s", flaky, write, s.last, assignments, s.script(title)))
	if _, err := os.Stat(filepath.Join(s.home, "cut")); !ok && err != nil {
		s.c.t.Fatalf("the step failed by itself:\n%s", out)
	}
	return !ok
}

// cutAt runs a step until just after its first write that has a text.
func (s *session) cutAt(write, assignments, title string) {
	s.c.t.Helper()
	must(s.c.t, os.RemoveAll(filepath.Join(s.home, "writes")))
	if !s.interrupt(write, assignments, title) {
		s.c.t.Fatalf("the step made no write with %q", write)
	}
}

// strandUsers starts a cluster in which u2 and u3 work on volumes in a zone that Che's selector leaves out. No operator
// stops their pods or gives them that selector, so each Deployment brings its pod back at once, wherever it can.
func strandUsers(t *testing.T) (*session, *driver) {
	c := startCluster(t)
	c.installCRD("checluster-7.121.0.yaml")
	c.installCRD("devworkspace-v0.42.0.yaml")
	s, d := newSession(c, "runbook/stranded-users"), newDriver(c)
	s.standIns = []func(){d.run, c.runPods}
	c.kubectl("create", "namespace", "openshift-devspaces")
	c.kubectl("create", "-f", s.path("with"), "-f", s.path("che.yaml"))
	for _, user := range []string{"u2", "u3"} {
		c.apply(fmt.Sprintf(workspace, user+"-devspaces"))
		c.kubectl("patch", "pv", "pv-"+user, `-p={"spec": {"persistentVolumeReclaimPolicy": "Delete"}}`)
	}
	s.await("the users write", func() bool { return d.data["pv-u2"] != "" && d.data["pv-u3"] != "" })
	s.plan("--with", "with", "che.yaml")
	s.run("sh")
	equal(t, "the unconfirmed claim's volume", c.fateOf("pv-u2"), "Bound Delete")
	return s, d
}

const (
	u2, u3 = "u2-devspaces/claim-devworkspace", "u3-devspaces/claim-devworkspace"
	moveU2 = "CONFIRM=move-claims ONLY=" + u2
	backU2 = "CONFIRM=move-back ONLY=" + u2
)

func (c *cluster) started(namespace string) string {
	return c.kubectl("-n", namespace, "get", "devworkspaces", "-o=jsonpath={.items[*].spec.started}")
}

func TestRunbookMovesAClaimThroughEveryInterruption(t *testing.T) {
	t.Parallel()
	s, d := strandUsers(t)
	c := s.c
	c.apply(fmt.Sprintf(snapshotClass, "other", "example.com"))
	s.stops("has no VolumeSnapshotClass", moveU2, moveStep)
	equal(t, "the refused claim's volume", c.fateOf("pv-u2"), "Bound Delete")
	c.apply(fmt.Sprintf(snapshotClass, "ebs", csiDriver))

	owner := c.kubectl("-n", "u2-devspaces", "get", "devworkspace/busy", "-o=jsonpath={.metadata.uid}")
	c.kubectl("-n", "u2-devspaces", "patch", "pvc/claim-devworkspace", fmt.Sprintf(`-p={"metadata": {"labels": {"team": "a"}, "annotations": {"note": "it's $mine"},
		"ownerReferences": [{"apiVersion": "workspace.devfile.io/v1alpha2", "kind": "DevWorkspace", "name": "busy", "uid": %q}]}}`, owner))
	cuts, halfway := 0, false
	for ; s.interrupt("", moveU2, moveStep); cuts++ {
		if fate := c.fateOf("pv-u2"); !strings.HasSuffix(fate, " Retain") {
			t.Fatalf("after write %d the old volume is %s", cuts+1, fate)
		}
		if cuts == 1 {
			equal(t, "which workspaces are started", c.started("u2-devspaces"), "false false")
		}
		if !halfway && c.volumeOf(u2) == "" {
			halfway = true
			other := *s
			other.succeed("sh", s.script("Look at"))
			other.stops("is half moved", moveU2, moveStep)
		}
	}
	if cuts < 10 || !halfway {
		t.Errorf("only %d interruptions; one without a claim: %t", cuts, halfway)
	}
	d.mustHaveMoved(u2, "pv-u2")
	equal(t, "what the claim kept", c.kubectl("-n", "u2-devspaces", "get", "pvc",
		"-o=jsonpath={range .items[*]}{.metadata.labels.team} {.metadata.annotations.note} {.metadata.ownerReferences[0].uid}{end}"), "a it's $mine "+owner)
	equal(t, "which workspaces are started", c.started("u2-devspaces"), "true false")
	equal(t, "the volume of the claim that was not chosen", c.volumeOf(u3), "pv-u3")

	s.sh = "zsh"
	s.resume("CONFIRM=move-claims", moveStep)
	d.mustHaveMoved(u3, "pv-u3")
	equal(t, "the volume of u1", c.volumeOf("u1-devspaces/claim-devworkspace"), "pv-u1")

	moved := c.volumeOf(u2)
	s.cutAt("delete pvc/claim-devworkspace", backU2, backStep)
	s.stops("finish moving", moveU2, moveStep)
	s.resume("CONFIRM=move-back", backStep)
	equal(t, "the restored volumes", c.volumeOf(u2)+" "+c.volumeOf(u3)+" "+c.fateOf("pv-u2"), "pv-u2 pv-u3 Bound Delete")
	equal(t, "the volume with the later writes", c.fateOf(moved), "Released Retain")
	equal(t, "which workspaces are started", c.started("u2-devspaces"), "true false")
}

func TestRunbookNeverSwitchesToABadCopy(t *testing.T) {
	t.Parallel()
	s, d := strandUsers(t)
	c := s.c
	s.sh = "bash"
	c.apply(fmt.Sprintf(snapshotClass, "ebs", csiDriver))
	goBack := func() {
		t.Helper()
		s.resume(backU2, backStep)
		equal(t, "the restored volume", c.volumeOf(u2)+" "+c.fateOf("pv-u2"), "pv-u2 Bound Delete")
		written := d.data["pv-u2"]
		s.await("the user writes again", func() bool { return d.data["pv-u2"] != written })
	}

	// A volume may have only a label for its zone.
	c.apply(`{"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "labelled", "labels": {"topology.kubernetes.io/zone": "zone-b__zone-c"}},
		"spec": {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadOnlyMany"], "csi": {"driver": "example.com", "volumeHandle": "x"}}}`)
	out, _ := s.shell("sh", "RESUME="+s.last+"\n"+s.script([]string{}...)+`namespace=default nodes=pool; echo "near: $(nodes_near labelled)."`)
	if !strings.Contains(out, "near: node/w-b.") {
		t.Errorf("got %s", out)
	}

	// Some drivers restore a snapshot only in its own zone.
	d.zone = "zone-b"
	s.stops("is out of reach too", moveU2, moveStep)
	d.zone = ""
	goBack()

	// Somebody lets the user work on after the snapshot.
	s.cutAt("claimRef", moveU2, moveStep)
	c.kubectl("label", "pv/pv-u2", "topology.kubernetes.io/region-")
	s.stops("may have been used", moveU2, moveStep)
	goBack()

	// The way back also starts where there is no claim.
	s.cutAt("delete pvc/claim-devworkspace", moveU2, moveStep)
	goBack()

	c.kubectl("-n", "u2-devspaces", "run", "bare", "--image=bare",
		`--overrides={"spec": {"nodeName": "w-b", "volumes": [{"name": "home", "persistentVolumeClaim": {"claimName": "claim-devworkspace"}}]}}`)
	s.stops("Nothing would bring pod bare back", "patience=1 "+moveU2, moveStep)
	c.kubectl("-n", "u2-devspaces", "delete", "pod/bare", "--wait=false")
	s.resume(moveU2, moveStep)
	d.mustHaveMoved(u2, "pv-u2")
}

// The StatefulSet makes each pod and claim again as soon as it is gone.
func TestRunbookMovesAStatefulSetWithItsData(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	s, d := newSession(c, "runbook/stranded-move"), newDriver(c)
	s.standIns = []func(){d.run, c.runPods}
	c.apply(fmt.Sprintf(snapshotClass, "ebs", csiDriver))
	c.kubectl("create", "namespace", "db")
	c.kubectl("apply", "-f", s.path("with"), "-f", s.path("ledger.yaml"))
	s.await("the pods write", func() bool { return d.data["pv-0"] != "" && d.data["pv-1"] != "" })
	nodes := func() string { return c.kubectl("-n", "db", "get", "pods", "-o=jsonpath={.items[*].spec.nodeName}") }
	s.plan("--replace-label", "pool=old:pool=new", "--with", "with", "ledger.yaml")

	if out := s.paste("sh"); !strings.Contains(out, "add strand to CONFIRM") || nodes() != "old-b old-b" {
		t.Fatalf("the plan went on:\n%s", out)
	}
	s.resume("CONFIRM=rollback", "everything back")

	s.run("sh", "CONFIRM='strand move-claims'")
	d.mustHaveMoved("db/data-ledger-0", "pv-0")
	d.mustHaveMoved("db/data-ledger-1", "pv-1")
	equal(t, "where the pods run", nodes(), "new-c new-a")

	s.resume("CONFIRM='rollback move-back'", "everything back", backStep)
	s.await("the pods are back", func() bool { return nodes() == "old-b old-b" })
	equal(t, "their volumes", c.volumeOf("db/data-ledger-0")+" "+c.volumeOf("db/data-ledger-1"), "pv-0 pv-1")
}

// applyAsFlux takes over the fields of kubectl's managers, as Flux does, and then applies a claim.
func (c *cluster) applyAsFlux(namespace, name, manifest string) outcome {
	var claim corev1.PersistentVolumeClaim
	c.get(&claim, "-n", namespace, "pvc", name, "--show-managed-fields")
	taken := fieldpath.NewSet()
	kept := slices.DeleteFunc(claim.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		if !strings.HasPrefix(entry.Manager, "kubectl") && entry.Manager != flux {
			return false
		}
		var fields fieldpath.Set
		must(c.t, fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())))
		taken = taken.Union(&fields)
		return true
	})
	fields, err := taken.ToJSON()
	must(c.t, err)
	entries, err := json.Marshal(kept)
	must(c.t, err)
	c.kubectl("-n", namespace, "patch", "pvc", name, "--type=json", fmt.Sprintf(`-p=[{"op": "replace", "path": "/metadata/managedFields", "value": %s},
		{"op": "add", "path": "/metadata/managedFields/-", "value": {"manager": %q, "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": %s}}]`,
		entries, flux, fields))
	return c.try(manifest, "apply", "--server-side", "--force-conflicts", "--field-manager="+flux, "-f", "-")
}

const flux = "kustomize-controller"

func TestRunbookMovesAClaimOfFlux(t *testing.T) {
	t.Parallel()
	s, d := strandUsers(t)
	c := s.c
	c.apply(fmt.Sprintf(snapshotClass, "ebs", csiDriver))
	const manifest = `{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "claim-devworkspace", "namespace": %q,
		"labels": {"kustomize.toolkit.fluxcd.io/name": "users"}},
		"spec": {"accessModes": ["ReadWriteOnce"], "storageClassName": "gp3", "resources": {"requests": {"storage": "10Gi"}} %s}}`
	free, pinned := fmt.Sprintf(manifest, "u2-devspaces", ""), fmt.Sprintf(manifest, "u3-devspaces", `, "volumeName": "pv-u3"`)
	c.pipe(free+pinned, "apply", "--server-side", "--field-manager="+flux, "-f", "-")

	// A node that has not let go of the volume may still write to it.
	snapshots := func() string { return c.kubectl("get", "volumesnapshots", "-A", "-o=name") }
	c.apply(`{"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "u2"},
		"spec": {"attacher": "ebs.csi.aws.com", "nodeName": "w-b", "source": {"persistentVolumeName": "pv-u2"}}}`)
	s.cutAt("eviction", moveU2, moveStep)
	s.await("the user's pod is gone", func() bool {
		return c.kubectl("-n", "u2-devspaces", "get", "pods", "-o=jsonpath={.items[*].spec.nodeName}") == ""
	})
	s.stops("pv-u2 is still attached", "patience=1 "+moveU2, moveStep)
	c.kubectl("delete", "volumeattachment/u2")
	setInUse := func(volumes string) {
		c.kubectl("patch", "node/w-b", "--subresource=status", "--type=merge", `-p={"status": {"volumesInUse": [`+volumes+`]}}`)
	}
	setInUse(`"kubernetes.io/csi/ebs.csi.aws.com^vol-u2"`)
	s.stops("pv-u2 is still attached", "patience=1 "+moveU2, moveStep)
	equal(t, "the snapshots of an attached volume", snapshots(), "")
	setInUse(`"kubernetes.io/csi/ebs.csi.aws.com^vol-u20"`)

	s.resume("CONFIRM=move-claims", moveStep)
	d.mustHaveMoved(u2, "pv-u2")
	moved := c.volumeOf(u2)
	c.applyAsFlux("u2-devspaces", "claim-devworkspace", free).shows(t, 0)
	equal(t, "the volume after Flux's apply", c.volumeOf(u2), moved)

	// Flux could never apply the other manifest, and with "force" would delete the claim.
	equal(t, "the volume of the claim that names its old one", c.fateOf(c.volumeOf(u3)), "Bound Retain")
	equal(t, "whether Flux reconciles each claim", c.kubectl("get", "pvc", "-A", "-l=kustomize.toolkit.fluxcd.io/name",
		`-o=jsonpath={range .items[*]}{.metadata.annotations.kustomize\.toolkit\.fluxcd\.io/reconcile},{end}`), ",disabled,")

	// The takeover does break a claim that kubectl's own manager made.
	const other = "u1-devspaces"
	c.applyAsFlux(other, "claim-devworkspace", fmt.Sprintf(manifest, other, "")).shows(t, 1, "immutable")
}
