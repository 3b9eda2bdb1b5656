package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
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

func TestPlacementReports(t *testing.T) {
	// The severity of the one placement finding, if any, and what it must say.
	for name, want := range map[string][]string{
		"aks-immediate-one-zone-pool":     {"warning", "northeurope-2, northeurope-3", "only in northeurope-1", "WaitForFirstConsumer", "re-create"},
		"che-per-user-multi-attach":       nil,
		"che-v1-field-in-v2-list":         nil,
		"che-v1-placement-props":          {"error", "ide-0", "kubernetes.azure.com/scalesetpriority=spot:NoSchedule", "tolerations"},
		"fluid-fuse-selector-limits-pods": {"error", "fuse.nodeSelector", "infer-0 with example.com/fuse=on"},
		"gke-csi-beta-topology-key":       {"error", "failure-domain.beta.kubernetes.io/zone", "change the key to topology.gke.io/zone"},
		"hostpath-pv-selector-clash":      {"error", "rack1-a", "rack1-c", "drop nodeSelector"},
		"m3db-default-class-split":        nil,
		"rwo-rolling-update":              {"warning", "Multi-Attach", "Recreate"},
		"shared-local-volume-two-pools":   {"error", "role=ingest", "role=search", "ReadWriteMany"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := sharedFile(t, "reports/"+name)
			got := placementFindings(t, filepath.Join(dir, "input.yaml"), "--with", filepath.Join(dir, "nodes.yaml"))
			if len(got) != min(len(want), 1) {
				t.Fatalf("got %+v", got)
			}
			for _, text := range want {
				if f := got[0]; !strings.Contains(string(f.Severity)+f.Message+f.Advice, text) {
					t.Errorf("%q is not in %+v", text, f)
				}
			}
		})
	}
}

var (
	observedRun = regexp.MustCompile(`^## ([a-z-]+)\.yaml$`)
	observedPod = regexp.MustCompile("^\\| (?:`([^`]+)`.*|new|old) \\| (.*) \\|$")
	// The scheduler's words for what berth does not model, or takes for unknown.
	beyondBerth = regexp.MustCompile(`Insufficient cpu|not found`)
)

// The scenarios record what a real scheduler did with each pod.
func TestPlacementScenarios(t *testing.T) {
	notes, err := filepath.Glob(filepath.Join(sharedFile(t, "scenarios"), "*", "observed.md"))
	must(t, err)
	pending, placed := 0, 0
	for _, note := range notes {
		data, err := os.ReadFile(note)
		must(t, err)
		dir, run := filepath.Dir(note), ""
		var findings []convert.Finding
		for line := range strings.SplitSeq(string(data), "\n") {
			if strings.HasPrefix(line, "## ") {
				if run = ""; observedRun.MatchString(line) {
					run = filepath.Join(dir, observedRun.FindStringSubmatch(line)[1])
					findings = placementFindings(t, scenarioArgs(run)...)
				}
			}
			row := observedPod.FindStringSubmatch(line)
			if row == nil || run == "" || beyondBerth.MatchString(row[2]) {
				continue
			}
			about := slices.DeleteFunc(slices.Clone(findings), func(f convert.Finding) bool { return !makesPod(f.Object, row[1]) })
			if strings.HasPrefix(row[2], "Pending") {
				if pending++; len(about) == 0 {
					t.Errorf("%s: nothing is reported for %s", run, line)
				}
			} else if placed++; slices.ContainsFunc(about, func(f convert.Finding) bool { return f.Severity == convert.Error }) {
				t.Errorf("%s: an error for %s: %+v", run, line, about)
			}
		}
	}
	if pending < 30 || placed < 90 {
		t.Errorf("only %d pending and %d placed pods were read", pending, placed)
	}
}

func scenarioArgs(run string) []string {
	args := []string{run + ".yaml", "--with", filepath.Join(filepath.Dir(run), "nodes.yaml")}
	if _, err := os.Stat(run + "-volumes.yaml"); err == nil {
		args = append(args, "--with", run+"-volumes.yaml")
	}
	return args
}

// makesPod reports whether a pod, as a scenario names it, comes from o. One with no name is the Deployment's.
func makesPod(o convert.ObjectRef, pod string) bool {
	switch o.Kind {
	case "Pod":
		return pod == o.Name
	case "StatefulSet":
		return pod == o.Name+"-0"
	}
	return o.Kind == "Deployment" && (pod == "" || pod == o.Name+"-*")
}

func TestPlacementRaisesNoFalseAlarm(t *testing.T) {
	for _, dir := range []string{"gitops-repo", "origins", "public"} {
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
	berth("", "explain", "checluster/eclipse-che", sharedFile(t, "gitops-repo/che")).
		expect(t, 0, "before any kustomize patch", "Che ignores CHE_WORKSPACE_POD_NODE__SELECTOR")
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
