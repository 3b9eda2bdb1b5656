package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
)

func checkFindings(t *testing.T, args ...string) []convert.Finding {
	t.Helper()
	out := berth("", append([]string{"check", "--format", "json"}, args...)...)
	var res convert.Result
	if err := json.Unmarshal([]byte(out.stdout), &res); err != nil {
		t.Fatalf("%v\n%s", err, out.stderr)
	}
	return res.Findings
}

func placementFindings(t *testing.T, args ...string) []convert.Finding {
	t.Helper()
	return slices.DeleteFunc(checkFindings(t, args...), func(f convert.Finding) bool { return f.Rule != "placement" })
}

func TestPlacementRaisesNoFalseAlarm(t *testing.T) {
	if got := placementFindings(t, testdata(t, "gitops-repo").enter(t)); len(got) > 0 {
		t.Errorf("%+v", got)
	}
}

func TestPlacementRaisesNoFalseAlarmInPublicFiles(t *testing.T) {
	for _, dir := range []string{"origins", "public"} {
		for _, f := range placementFindings(t, sharedFile(t, dir)) {
			if filepath.Base(f.File) != "sc-ebs-beta-key.yaml" || f.Severity != convert.Warning {
				t.Errorf("%+v", f)
			}
		}
	}
}

func TestPlacementDoesNotRepeatZoneClasses(t *testing.T) {
	tree{"db.yaml": `
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: ssd}
provisioner: ebs.csi.aws.com
allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [a, b]}]}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  template: {spec: {nodeSelector: {topology.kubernetes.io/zone: a}}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: ssd}}]
`}.enter(t)
	if got := checkFindings(t, "db.yaml"); len(got) != 1 || got[0].Rule != "zone-classes" {
		t.Errorf("got %+v", got)
	}
	berth("", "explain", "sts/db", "db.yaml").expect(t, 0, "may be made in b")
}

func TestExplainFindsItsObject(t *testing.T) {
	const pod = "---\n{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: %s}, spec: {nodeSelector: {pool: %[1]s}}}\n"
	tree{"pods.yaml": fmt.Sprintf(pod, "red") + fmt.Sprintf(pod, "blue"), "broken.yaml": "apiVersion: v1\nkind: [Pod\n"}.enter(t)
	for _, c := range []struct {
		line string
		code int
		text string
	}{
		{"explain Pods/web pods.yaml -n blue", 0, "pool=blue"},
		{"explain -n red po/web pods.yaml", 0, "--with nodes.yaml"},
		{"explain pod/web pods.yaml", 2, "pick a namespace with -n"},
		{"explain pod/web pods.yaml -n green", 2, `there is one in "red"`},
		{"explain pod/wbe pods.yaml", 2, `did you mean "web"?`},
		{"explain deploymnet/web pods.yaml", 2, `did you mean "Deployment"?`},
		{"explain pods.yaml", 2, "is not KIND/NAME"},
		{"explain pod/web", 2, "no input"},
		{"explain pod/web broken.yaml", 2, "could not be read"},
		{"explain pod/web -n red pods.yaml --with broken.yaml", 1, "broken.yaml:"},
	} {
		t.Run(c.line, func(t *testing.T) { berth("", words(c.line)...).expect(t, c.code, c.text) })
	}
}

func TestExplainSaysWhatItLeavesOut(t *testing.T) {
	testdata(t, "gitops-repo").enter(t)
	berth("", "explain", "checluster/eclipse-che", "che").
		expect(t, 0, "as built by overlay che/overlays/prod: Che ignores CHE_WORKSPACE_POD_NODE__SELECTOR")
}

func TestExplainFillsInTheVariablesOfFlux(t *testing.T) {
	tree{
		"apps/web.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {nodeSelector: {pool: '${POOL}'}}}\n",
		"flux.yaml":     "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, spec: {path: apps, postBuild: {substitute: {POOL: a}}}}\n",
	}.enter(t)
	berth("", "explain", "pod/web", ".").expect(t, 0, "nodeSelector  flux.yaml:1  pool=a")
}

func TestExplainGroupsEqualRows(t *testing.T) {
	input := "---\n{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {nodeSelector: {pool: p0, kubernetes.io/hostname: n7}}}\n"
	for i := range 300 {
		input += fmt.Sprintf("---\n{apiVersion: v1, kind: Node, metadata: {name: n%d, labels: {kubernetes.io/hostname: n%[1]d, pool: p%d}}}\n", i, i%3)
	}
	out := berth(input, "explain", "pod/web", "-").expect(t, 1, "n0 and 99 more", "n1 and 98 more", "n2 and 99 more", "0 of 300")
	if lines := strings.Count(out.stdout, "\n"); lines > 15 {
		t.Errorf("%d lines:\n%s", lines, out.stdout)
	}
}
