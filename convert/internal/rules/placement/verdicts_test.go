package placement_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/testfiles"
)

// verdictInput reads files of one case. Those named after nodes go to --with.
func verdictInput(t *testing.T, dir string, names ...string) (in convert.Input) {
	t.Helper()
	for _, name := range names {
		f := convert.File{Name: name, Data: []byte(testfiles.Read(t, testfiles.Own(filepath.Join("verdicts", dir, name))))}
		if strings.Contains(name, "nodes") {
			in.With = append(in.With, f)
		} else {
			in.Files = append(in.Files, f)
		}
	}
	return in
}

// verdicts returns the warnings and errors of check.
func verdicts(t *testing.T, cfg convert.Config, in convert.Input) (lines []string) {
	t.Helper()
	cfg.Check = true
	res, err := convert.Run(cfg, in)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range res.Findings {
		if f.Severity != convert.Info {
			lines = append(lines, fmt.Sprintf("%s: %s %s: %s | %s [%s]", f.Severity, f.Object.Kind, f.Object.Name, f.Message, f.Advice, f.Rule))
		}
	}
	return lines
}

// expectLines wants one line for each pattern, in order. A pattern is texts joined by "…".
func expectLines(t *testing.T, got []string, patterns ...string) {
	t.Helper()
	if !slices.EqualFunc(got, patterns, func(line, pattern string) bool {
		return !slices.ContainsFunc(strings.Split(pattern, "…"), func(part string) bool { return !strings.Contains(line, part) })
	}) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(patterns, "\n"))
	}
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		dir, files string
		want       []string
	}{
		{"anti-affinity-across-sets", "", []string{"warning: StatefulSet graph-1…graph-2…graph-3…need 3 nodes…leave 1"}},
		{"autoscaler-template-tag-differs", "", nil},
		{"cpu-above-allocatable", "", []string{"error…requests 96, the largest allocatable is 95690m"}},
		{"crownlabs-gpu", "", nil},
		{"csi-node-plugin-not-on-tainted-pool", "", []string{"warning: Deployment hub…ebs.csi.aws.com…CSINode…user-1"}},
		{"fluid-sched-skipped", "input.yaml", []string{"warning…places only its cache"}},
		{"fluid-thin-no-workers", "", nil},
		{"fluid-worker-tolerations", "", nil},
		{"fluid-worker-tolerations", "cache.yaml nodes.yaml", nil},
		{"gke-arm", "", nil},
		{"gpu-labeller-toleration-value", "", []string{`warning: DaemonSet node-labeller…"present"…"true"…gpu-1`, "warning: DaemonSet gpu-plugin", "error: Job train…nvidia.com/gpu"}},
		{"gpu-no-gpu-node", "", []string{"error: Deployment gpu…requests 1, the largest allocatable is 0…device plugin", "error: Deployment huge…512Gi…4Gi"}},
		{"hostnetwork-rolling-update", "", []string{"warning…host port 8089/TCP…rolling update stalls"}},
		{"immediate-class-two-claims", "", []string{`warning…"files"…"index"…different zones`}},
		{"local-pv-name-not-hostname", "", []string{"error…vm-aaaa…back up the data and delete"}},
		{"m3db-owner-kind", "input.yaml", []string{"warning: StorageClass fast…points M3DBCluster db at"}},
		{"missing-class", "", []string{"warning…no StorageClass gp33…did you mean gp3?"}},
		{"missing-class-free-volume", "", nil},
		{"openshift-default-selector-added", "", []string{"error: Job…defaultNodeSelector of Scheduler cluster"}},
		{"openshift-default-selector-added", "variant.yaml nodes.yaml", []string{"error: Job…openshift.io/node-selector of Namespace storage"}},
		{"operator-zone", "elasticsearch.yaml class.yaml", []string{"error: Elasticsearch…us-central1-c"}},
		{"operator-zone", "m3db.yaml class.yaml", []string{"error: M3DBCluster…us-central1-c"}},
		{"operator-zone", "statefulset.yaml class.yaml", []string{"error: StatefulSet…us-central1-c"}},
		{"pinned-volume", "input.yaml", []string{"warning: PersistentVolumeClaim…on node n1…[workspace-storage]"}},
		{"placeholders", "m3db.yaml class.yaml", []string{"warning…the zone is a placeholder"}},
		{"placeholders", "statefulset.yaml class.yaml", []string{"warning…the zone is a placeholder"}},
		{"runtimeclass-blame", "", []string{"error: Deployment one…RuntimeClass sandbox", "error: Deployment two…RuntimeClass sandbox"}},
		{"scale-from-zero", "input.yaml pools.yaml nodes.yaml", []string{"warning: Deployment no-toleration…batch:NoSchedule…get nodepools", "error: Deployment wrong-arch…arch=arm64"}},
		{"scale-from-zero", "input.yaml pools.yaml", []string{"warning: Deployment no-toleration…batch:NoSchedule…no Nodes", "error: Deployment wrong-arch…arch=arm64"}},
		{"spread-key", "", []string{"error…did you mean topology.kubernetes.io/zone?"}},
		{"volume-attach-limit", "", []string{"warning…15 volumes…14 places"}},
		{"vsphere-in-tree", "", nil},
		{"wrong-shape", "input.yaml", []string{
			"error…nodeSelector…move it to spec.template.spec.nodeSelector", "error…tolerations…containers[0]",
			"error…move it to spec.template.spec.affinity.nodeAffinity", "error…true is a boolean", `error…"NoSchedul"`,
		}},
	} {
		t.Run(c.dir+" "+c.files, func(t *testing.T) {
			names := strings.Fields(cmp.Or(c.files, "input.yaml nodes.yaml"))
			expectLines(t, verdicts(t, convert.Config{}, verdictInput(t, c.dir, names...)), c.want...)

			cured := false
			for i, cure := range []string{"fixed.yaml", "fixed-nodes.yaml"} {
				if _, err := os.Stat(testfiles.Own(filepath.Join("verdicts", c.dir, cure))); err == nil {
					names[i], cured = cure, true
				}
			}
			if cured {
				expectLines(t, verdicts(t, convert.Config{}, verdictInput(t, c.dir, names...)))
			}
		})
	}
}

func TestFluidCountsTheNodesThatPlacementDoes(t *testing.T) {
	expectLines(t, verdicts(t, convert.Config{FluidAffinity: "required"}, verdictInput(t, "fluid-gpu-room", "input.yaml", "nodes.yaml")))
}

// The export is of a real scheduler, which placed the first pod and no other.
func TestExplainPendingPods(t *testing.T) {
	in := verdictInput(t, "pending-pod", "input.yaml")
	for pod, cause := range map[string]string{
		"anti": "", "classtypo": "did you mean gp3?", "gpu": "too little nvidia.com/gpu", "memory": "too little memory",
		"noclaim": `has no claim "absent"`, "nodefault": "none of the cluster's is the default", "selector": "did you mean web?",
		"spread": "did you mean topology.kubernetes.io/zone?", "taint": "db:NoSchedule", "volzone": "PersistentVolume pv1",
	} {
		e, err := convert.Explain(in, convert.ObjectRef{Kind: "pod", Name: pod})
		if err != nil {
			t.Fatal(err)
		}
		if !e.Failed() || !strings.HasPrefix(e.Scheduler, "0/2 nodes are available") || !strings.Contains(fmt.Sprint(e.Findings), cause) {
			t.Errorf("%s: want a failure with %q, got %+v", pod, cause, e)
		}
	}
	if e, err := convert.Explain(in, convert.ObjectRef{Kind: "pod", Name: "first"}); err != nil || e.Failed() {
		t.Errorf("the pod that has a node: %+v, %v", e, err)
	}
}

// Each fault is one that two rules can see. It is said once, whichever rule is off.
func TestNoRuleBlindsPlacement(t *testing.T) {
	inline := func(text string) convert.Input {
		return convert.Input{Files: []convert.File{{Name: "in.yaml", Data: []byte(text)}}}
	}
	pinnedToA := verdictInput(t, "operator-zone", "statefulset.yaml", "class.yaml")
	pinnedToA.Files[0].Data = []byte(strings.ReplaceAll(string(pinnedToA.Files[0].Data), "us-central1-c", "us-central1-a"))
	for _, c := range []struct {
		name, speaker, want string
		in                  convert.Input
	}{
		{"a zone that the class lacks", "zone-classes", "error: M3DBCluster", verdictInput(t, "operator-zone", "m3db.yaml", "class.yaml")},
		{"an operator's zone that the class lacks", "placement", "error: Elasticsearch", verdictInput(t, "operator-zone", "elasticsearch.yaml", "class.yaml")},
		{"a class that may pick another zone", "zone-classes", "warning: StatefulSet", pinnedToA},
		{"an unreadable annotation", "namespace-annotations", "error: Namespace", inline(
			"{apiVersion: v1, kind: Namespace, metadata: {name: team, annotations: {controller.devfile.io/node-selector: pool=ide}}}")},
		{"an invalid Template selector", "template-selector", "error: Template", inline(
			"{apiVersion: crownlabs.polito.it/v1alpha2, kind: Template, metadata: {name: t}, spec: {prettyName: t, description: t, environmentList: [], nodeSelector: {size: very big}}}")},
		{"an invalid Dataset affinity", "fluid-affinity", "error: Dataset", inline(
			"{apiVersion: data.fluid.io/v1alpha1, kind: Dataset, metadata: {name: d}, spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: k, operator: In, values: [a b]}]}]}}}}")},
	} {
		t.Run(c.name, func(t *testing.T) {
			expectLines(t, verdicts(t, convert.Config{}, c.in), c.want+"…["+c.speaker+"]")
			for _, r := range convert.Rules() {
				speaker := c.speaker
				if r.ID == speaker {
					speaker = "placement"
				}
				if r.ID != "placement" {
					expectLines(t, verdicts(t, convert.Config{Disable: []string{r.ID}}, c.in), c.want+"…["+speaker+"]")
				}
			}
		})
	}
}

func TestEveryRuleKnowsThePlaceholders(t *testing.T) {
	const input = `
{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {nodeSelector: {pool: "X"}, tolerations: [{key: "X"}]}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: team, annotations: {controller.devfile.io/node-selector: '{"pool":"X"}'}}}
---
{apiVersion: org.eclipse.che/v2, kind: CheCluster, metadata: {name: che}, spec: {devEnvironments: {nodeSelector: {pool: "X"}}}}
---
{apiVersion: crownlabs.polito.it/v1alpha2, kind: Template, metadata: {name: t}, spec: {prettyName: t, description: t, environmentList: [], nodeSelector: {pool: "X"}}}
---
{apiVersion: data.fluid.io/v1alpha1, kind: Dataset, metadata: {name: d}, spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: ["X"]}]}]}}}}
---
{apiVersion: v1, kind: Node, metadata: {name: node, labels: {pool: general}}}
`
	run := func(value string) []string {
		return verdicts(t, convert.Config{}, convert.Input{Files: []convert.File{{Name: "in.yaml", Data: []byte(strings.ReplaceAll(input, "X", value))}}})
	}
	for _, placeholder := range []string{"${POOL}", "$(POOL)", "$POOL", "{{ pool }}", "<pool>", "%pool%", "@pool@", "((pool))", "__POOL__"} {
		expectLines(t, run(placeholder))
	}
	expectLines(t, run("no pool"), "error: Pod", "error: Namespace", "error: CheCluster", "error: Template", "error: Dataset")
}
