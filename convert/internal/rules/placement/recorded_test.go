package placement_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/testfiles"
)

func findingsInFiles(t *testing.T, input string, with ...string) []convert.Finding {
	t.Helper()
	file := func(path string) convert.File {
		return convert.File{Name: filepath.Base(path), Data: []byte(testfiles.Read(t, path))}
	}
	in := convert.Input{Files: []convert.File{file(input)}}
	for _, path := range with {
		in.With = append(in.With, file(path))
	}
	res, err := convert.Run(convert.Config{Check: true}, in)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(res.Findings, func(f convert.Finding) bool { return f.Rule != "placement" })
}

func TestReports(t *testing.T) {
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
			dir := testfiles.Own("reports/" + name)
			got := findingsInFiles(t, filepath.Join(dir, "input.yaml"), filepath.Join(dir, "nodes.yaml"))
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
func TestScenarios(t *testing.T) {
	notes, err := filepath.Glob(filepath.Join(testfiles.Own("scenarios"), "*", "observed.md"))
	if err != nil {
		t.Fatal(err)
	}
	pending, placed := 0, 0
	for _, note := range notes {
		dir, run := filepath.Dir(note), ""
		var findings []convert.Finding
		for line := range strings.SplitSeq(testfiles.Read(t, note), "\n") {
			if strings.HasPrefix(line, "## ") {
				if run = ""; observedRun.MatchString(line) {
					run = filepath.Join(dir, observedRun.FindStringSubmatch(line)[1])
					findings = findingsInFiles(t, run+".yaml", clusterOf(run)...)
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

// clusterOf returns the files with the Nodes and volumes of a run.
func clusterOf(run string) []string {
	paths := []string{filepath.Join(filepath.Dir(run), "nodes.yaml")}
	if _, err := os.Stat(run + "-volumes.yaml"); err == nil {
		paths = append(paths, run+"-volumes.yaml")
	}
	return paths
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
