//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert"
)

// saidOf checks input against an export, and returns whether a finding on an object has a text.
func saidOf(t *testing.T, input, export string) func(name, text string) bool {
	with := filepath.Join(t.TempDir(), "export.yaml")
	must(t, os.WriteFile(with, []byte(export), 0o600))
	var checked convert.Result
	must(t, json.Unmarshal([]byte(tryBerth(t, input, "check", "--format=json", "--with", with, "-").stdout), &checked))
	return func(name, text string) bool {
		return slices.ContainsFunc(checked.Findings, func(f convert.Finding) bool { return f.Object.Name == name && strings.Contains(f.Message, text) })
	}
}

func emptyNode(name, labels, taint string) string {
	if taint != "" {
		taint = "{key: " + taint + ", effect: NoSchedule}"
	}
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, %s}}, spec: {taints: [%s]}, "+
		"status: {allocatable: {pods: 100}, capacity: {pods: 100}}}\n", name, labels, taint)
}

func appOf(kind, name, spec, pod string) string {
	return fmt.Sprintf("---\n{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: kube-public}, spec: {%s selector: {matchLabels: {app: %[2]s}}, "+
		"template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: c, image: i}], %[4]s}}}}\n", kind, name, spec, strings.ReplaceAll(pod, "NAME", name))
}

// TestIneffectiveAgreesWithScheduler gives two replicas one node, which each constraint is meant to keep one or both off.
func TestIneffectiveAgreesWithScheduler(t *testing.T) {
	t.Parallel()
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	var specs []string
	add := func(form string, values ...string) {
		for _, value := range values {
			specs = append(specs, fmt.Sprintf(form, value))
		}
	}
	const own = "labelSelector: {matchLabels: {app: NAME}}"
	selectors := []string{own, "labelSelector: {matchLabels: {name: NAME}}", "", "labelSelector: {}, matchLabelKeys: [app]",
		"labelSelector: {matchExpressions: [{key: app, operator: In, values: [NAME]}, {key: pod-template-hash, operator: Exists}]}"}
	apart := "affinity: {podAntiAffinity: {" + required + ": [{topologyKey: kubernetes.io/hostname, %s}]}}"
	add(apart, append(selectors, own+", namespaces: [other]", own+", namespaces: [other, kube-public]")...)
	add("topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, %s}]", append(selectors, "labelSelector: {}")...)
	const notA, notB, or = "{key: zone, operator: NotIn, values: [a]}", "{key: zone, operator: NotIn, values: [b]}", "]}, {matchExpressions: ["
	add("affinity: {nodeAffinity: {"+required+": {nodeSelectorTerms: [{matchExpressions: [%s]}]}}}",
		notA+or+notB, notA+", "+notB, notA+or+"{key: zone, operator: DoesNotExist}", notA+or+"{key: spot, operator: DoesNotExist}")

	nodes := emptyNode("open", "zone: a", "") + emptyNode("closed", "zone: b", "closed") + emptyNode("fargate", "eks.amazonaws.com/compute-type: fargate", "fargate") +
		emptyNode("windows", "mixed: both, kubernetes.io/os: windows", "mixed") + emptyNode("linux", "mixed: both, kubernetes.io/os: linux", "mixed")
	input := appOf("DaemonSet", "shy", "", "") + appOf("DaemonSet", "bold", "", "tolerations: [{operator: Exists}]") +
		appOf("Deployment", "mixed", "replicas: 2,", "nodeSelector: {mixed: both}, tolerations: [{key: mixed, operator: Exists}], "+fmt.Sprintf(apart, own))
	for i, spec := range specs {
		input += appOf("Deployment", fmt.Sprint("case", i), "replicas: 2,", spec)
	}
	c := startCluster(t)
	c.pipe(nodes, "create", "-f", "-")
	c.pipe(input, "create", "-f", "-")
	const others = 1 + 5 + 2
	c.await("the scheduler has checked every pod", func() bool { return len(c.refusals()) == 2*len(specs)+others })
	var pods corev1.PodList
	c.list(&pods, "/api/v1/pods")
	on := map[string][]string{}
	for _, pod := range pods.Items {
		if pod.Spec.NodeName != "" {
			on[pod.Labels["app"]] = append(on[pod.Labels["app"]], pod.Spec.NodeName)
		}
	}

	said := saidOf(t, input, nodes)
	for i, spec := range specs {
		name := fmt.Sprint("case", i)
		if isVoid := said(name, " apart") || said(name, "let in by another"); isVoid != (len(on[name]) == 2) {
			t.Errorf("%s: berth finds it ineffective: %t; its pods are on %v", spec, isVoid, on[name])
		}
	}
	for _, claim := range []struct {
		app, text, node string
		isThere         bool
	}{{"shy", "no pod on closed", "closed", false}, {"bold", "virtual nodes", "fargate", true}, {"mixed", "may land on Windows", "windows", true}} {
		if !said(claim.app, claim.text) || slices.Contains(on[claim.app], claim.node) != claim.isThere {
			t.Errorf("%s: berth says %q: %t; its pods are on %v", claim.app, claim.text, said(claim.app, claim.text), on[claim.app])
		}
	}
}

func TestClaimsAgreeWithTheBinder(t *testing.T) {
	t.Parallel()
	const (
		plain = "accessModes: [ReadWriteOnce], storageClassName: ''"
		gig   = "1Gi"
	)
	cases := []struct{ claim, size, volume string }{
		{plain, gig, plain},
		{plain, "2Gi", plain},
		{plain, "2Gi", plain + ", claimRef: {namespace: kube-public, name: NAME}"},
		{plain, gig, plain + ", claimRef: {namespace: kube-public, name: other}"},
		{plain, gig, "accessModes: [ReadWriteMany]"},
		{plain, gig, "accessModes: [ReadWriteMany, ReadWriteOnce]"},
		{plain, gig, plain + ", volumeMode: Block"},
		{plain, gig, "accessModes: [ReadWriteOnce], storageClassName: main"},
		{"accessModes: [ReadWriteOnce]", gig, plain},
		{"accessModes: [ReadWriteOnce]", gig, "accessModes: [ReadWriteOnce], storageClassName: main"},
		{plain, "1Ti", ""},
	}
	claimOf := func(name, size, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, namespace: kube-public}, spec: {resources: {requests: {storage: %s}}, %s}}\n", name, size, spec)
	}
	volumes, claims := "", ""
	for i, each := range cases {
		name := fmt.Sprint("case", i)
		if each.volume != "" {
			each.claim += ", volumeName: " + name
			volumes += fmt.Sprintf("---\n{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {capacity: {storage: 1Gi}, csi: {driver: d, volumeHandle: %[1]s}, %s}}\n",
				name, strings.ReplaceAll(each.volume, "NAME", name))
		}
		claims += claimOf(name, each.size, each.claim)
	}
	c := startCluster(t)
	c.pipe("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: main, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}, provisioner: d}\n"+
		claimOf("data-db-0", gig, "accessModes: [ReadWriteOnce], storageClassName: old"), "create", "-f", "-")
	c.await("the default class is given out", func() bool {
		return strings.Contains(c.try(claimOf("probe", gig, "accessModes: [ReadWriteOnce]"), "create", "--dry-run=server", "-o=yaml", "-f", "-").stdout, "storageClassName: main")
	})
	export := c.kubectl("get", "storageclasses,priorityclasses,pvc", "-A", "-o=yaml")
	set := appOf("StatefulSet", "db", "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], storageClassName: main, resources: {requests: {storage: 1Gi}}}}],", "")
	urgent := "---\n{apiVersion: v1, kind: Pod, metadata: {name: urgent}, spec: {priorityClassName: urgent, containers: [{name: c, image: i}]}}\n"
	said := saidOf(t, volumes+claims+set+urgent, export)
	c.pipe(volumes+claims+set, "create", "-f", "-")

	for i, each := range cases {
		name, isBound := fmt.Sprint("case", i), false
		c.await("the binder has seen "+name, func() bool {
			var claim corev1.PersistentVolumeClaim
			var events corev1.EventList
			c.list(&claim, "/api/v1/namespaces/kube-public/persistentvolumeclaims/"+name)
			c.list(&events, "/api/v1/namespaces/kube-public/events?fieldSelector=involvedObject.name="+name)
			isBound = claim.Status.Phase == corev1.ClaimBound
			return isBound || len(events.Items) > 0
		})
		if warned := said(name, "does not bind") || said(name, "gets none"); warned == isBound {
			t.Errorf("%+v: berth warns: %t; it is bound: %t", each, warned, isBound)
		}
	}
	c.await("the StatefulSet has its pod", func() bool { return c.try("", "-n", "kube-public", "get", "pod/db-0").code == 0 })
	if class := c.kubectl("-n", "kube-public", "get", "pvc/data-db-0", "-o=jsonpath={.spec.storageClassName}"); class != "old" || !said("db", "data-db-0 (old)") {
		t.Errorf("the claim has the class %q; berth says that it keeps it: %t", class, said("db", "data-db-0 (old)"))
	}
	if err := c.dryRun(urgent); err == nil || !said("urgent", "no PriorityClass urgent") {
		t.Errorf("the API server says %v of a missing PriorityClass; berth warns: %t", err, said("urgent", "no PriorityClass"))
	}
}
