package move_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/ruletest"
)

const newToleration = "{key: new, operator: Exists, effect: NoSchedule}"

func tolerating(flags ...string) convert.Config {
	return convert.Config{ReplaceLabels: flags, Tolerate: []string{"new:NoSchedule"}}
}

func TestValuesWithoutTheirChart(t *testing.T) {
	const release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: r}\nspec:\n  chart: {spec: {chart: shop}}\n  values: {%s}\n"
	values := func(text string) string { return fmt.Sprintf(release, text) }
	rewrites(t, tolerating("pool=a:pool=b"), values("nodeSelector: {pool: a}, tolerations: []"), values("nodeSelector: {pool: b}, tolerations: ["+newToleration+"]"))
	rewrites(t, tolerating("pool=a:pool=b"), values("nodeSelector: {pool: a}, extraTolerations: []"), values("nodeSelector: {pool: b}, extraTolerations: ["+newToleration+"]"))
	rewrites(t, replace("pool=a:team=b"), values(required(has("pool", "In", "a"))), values(required(has("team", "In", "b"))))

	in := values("nodeSelector: {pool: a}")
	for _, cfg := range []convert.Config{tolerating("pool=a:pool=b"), replace("pool:team")} {
		ruletest.Run(t, cfg, in).Fails("the chart shop is not rendered", "berth charts --pull", "--allow-unproven")
		cfg.AllowUnproven = true
		if !ruletest.Run(t, cfg, in).Passes("that is not proven").Changed() {
			t.Errorf("%+v makes no edit", cfg)
		}
	}
}

func TestDefaultOfAVariable(t *testing.T) {
	selects := func(label string) string { return pod("nodeSelector:", "  "+label) }
	rewrites(t, replace("pool=a:pool=b"), selects("pool: ${POOL:-a}"), selects("pool: ${POOL:-b}"))
	rewrites(t, replace("pool=a:pool=1"), selects(`pool: ${POOL:="a"}`), selects(`pool: ${POOL:="1"}`))
	rewrites(t, replace("pool=a:pool=1"), selects("pool: ${POOL:=a}"), selects("pool: ${POOL:=a}"), "filled in later")
	rewrites(t, replace("pool=a:pool=b"), pod(required(has("pool", "In", "'${P:-a}'"))), pod(required(has("pool", "In", "'${P:-b}'"))))
	ruletest.Run(t, replace("pool=a:team=b"), selects("pool: ${POOL:-a}")).Fails("the variable may be set")
	rewrites(t, convert.Config{ReplaceClasses: []string{"gp2:gp3"}}, "storageClass: ${CLASS:-gp2}\n", "storageClass: ${CLASS:-gp3}\n")
}

func TestOnlyEditsAClaimThatIsNotBound(t *testing.T) {
	const claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: c}\nspec: {storageClassName: %s}\n"
	old, cfg := fmt.Sprintf(claim, "gp2"), convert.Config{ReplaceClasses: []string{"gp2:gp3"}}
	rewrites(t, cfg, old, old, "--only PersistentVolumeClaim/c")
	cfg.Only = []string{"pvc/c"}
	rewrites(t, cfg, old, fmt.Sprintf(claim, "gp3"))

	live := strings.Replace(old, "name: c", "name: c, namespace: shop", 1) + "status: {phase: Bound}\n"
	res, err := convert.Run(cfg, convert.Input{Files: []convert.File{{Name: "c.yaml", Data: []byte(old)}}, With: []convert.File{{Name: "live.yaml", Data: []byte(live)}}})
	if err != nil || res.Changed() || !strings.Contains(res.Findings[0].Message, "is bound") {
		t.Errorf("got %+v, %v", res, err)
	}
}

func TestOnlyEditsAnUnknownKind(t *testing.T) {
	const set = "apiVersion: example.com/v1\nkind: DiskSet\nmetadata: {name: d}\nspec: {nodeSelector: {pool: %s}, tolerations: [{key: %[1]s}], storageClassName: %[1]s}\n"
	old := fmt.Sprintf(set, "a")
	cfg := convert.Config{ReplaceLabels: []string{"pool=a:pool=b"}, ReplaceTaints: []string{"a:b"}, ReplaceClasses: []string{"a:b"}}
	rewrites(t, cfg, old, old, "may choose nodes", "may define that class", "--only DiskSet/d")
	cfg.Only = []string{"disksets.example.com/d"}
	rewrites(t, cfg, old, fmt.Sprintf(set, "b"))
}

func TestTolerateAfterTheMove(t *testing.T) {
	for _, flag := range []string{"pool=a:pool=b", "pool=a:team=b", "pool:team"} {
		for _, in := range []string{pod("nodeSelector: {pool: a}"), pod(required(has("pool", "In", "a", "c"))), pod(required(has("pool", "Exists"))), pod(required(has("pool", "NotIn", "a")))} {
			moved := ruletest.Run(t, replace(flag), in).Passes().Text
			if two, one := ruletest.Run(t, tolerating(flag), moved).Passes().Text, ruletest.Run(t, tolerating(flag), in).Passes().Text; two != one {
				t.Errorf("%s: two runs give:\n%s\nand one:\n%s", flag, two, one)
			}
		}
	}
}

func TestReplaceTaint(t *testing.T) {
	for name, c := range map[string]struct{ flag, in, want string }{
		"a value":             {"d=a:d=b", "{key: d, value: a, effect: NoExecute, tolerationSeconds: 5}", "{key: d, value: b, effect: NoExecute, tolerationSeconds: 5}"},
		"a key":               {"d:e", "{key: d, value: a}, {key: d, operator: Exists}", "{key: e, value: a}, {key: e, operator: Exists}"},
		"another value":       {"d=a:d=b", "{key: d, value: c}", "{key: d, value: c}"},
		"any value":           {"d=a:d=b", "{key: d, operator: Exists}", "{key: d, operator: Exists}"},
		"any of the old key":  {"d=a:e=b", "{key: d, operator: Exists}", "{key: d, operator: Exists}, {key: e, operator: Equal, value: b}"},
		"to no value":         {"d=a:e", "{key: d, operator: Equal, value: a}", "{key: e, operator: Exists}"},
		"the new one is here": {"d=a:d=b", "{key: d, value: a}, {key: d, value: b}", "{key: d, value: b}"},
	} {
		t.Run(name, func(t *testing.T) {
			rewrites(t, convert.Config{ReplaceTaints: []string{c.flag}}, pod("tolerations: ["+c.in+"]"), pod("tolerations: ["+c.want+"]"))
		})
	}
	ruletest.Run(t, convert.Config{ReplaceTaints: []string{"spto:e"}}, pod("tolerations: [{key: spot}]")).Passes("nothing tolerates spto", "nearest in the input is spot")
}

func TestLayersOfAnOperator(t *testing.T) {
	const workflow = `apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata: {name: w}
spec:
  nodeSelector: {pool: %s}
  tolerations: [{key: spot}]
  templates:
  - {name: a, container: {image: c}%s}
  - {name: b, container: {image: c}, nodeSelector: {disk: ssd}}
`
	rewrites(t, tolerating("pool=a:pool=b"), fmt.Sprintf(workflow, "a", ""), fmt.Sprintf(workflow, "b", ", tolerations: [{key: spot}, "+newToleration+"]"))

	const datacenter = "apiVersion: cassandra.datastax.com/v1beta1\nkind: CassandraDatacenter\nmetadata: {name: d}\nspec:\n%s  racks: [{name: a, nodeAffinityLabels: {pool: batch}}, {name: b%s}]\n"
	rewrites(t, replace("pool=general:team=general"), fmt.Sprintf(datacenter, "  nodeAffinityLabels: {pool: general}\n", ""), fmt.Sprintf(datacenter, "", ", nodeAffinityLabels: {team: general}"))
	ruletest.Run(t, tolerating("pool=batch:pool=new"), fmt.Sprintf(datacenter, "", "")).Fails(`rack "b" would tolerate new:NoSchedule too`)

	// An OSD gets only the first term of all.
	terms := func(term string) string { return strings.TrimPrefix(required(term), "affinity: ") }
	ceph := "apiVersion: ceph.rook.io/v1\nkind: CephCluster\nmetadata: {name: c}\nspec:\n  placement:\n    all: " + terms(has("pool", "In", "a", "c")) + "\n    osd: " + terms(has("disk", "Exists")) + "\n"
	ruletest.Run(t, replace("pool=a:team=b"), ceph).Fails("the osd pods would ask for")

	const model = "apiVersion: serving.kserve.io/v1beta1\nkind: InferenceService\nmetadata: {name: m}\nspec:\n  predictor: {nodeSelector: {pool: a}, model: {runtime: absent}}\n"
	ruletest.Run(t, tolerating("pool=a:pool=b"), model).Fails("would hide any tolerations of its ServingRuntime")
}

func TestDataOnTheNode(t *testing.T) {
	with := func(path, mount string) string {
		return strings.Replace(pod("nodeSelector: {pool: a}", "volumes: [{name: v, hostPath: {path: "+path+"}}]"), "image: c", "image: c, volumeMounts: [{name: v, mountPath: /v"+mount+"}]", 1)
	}
	nodes, cfg := node("one", "pool: a", "")+node("two", "pool: b", ""), replace("pool=a:pool=b")
	ruletest.Run(t, cfg, nodes+with("/srv/db", "")).Fails("hostPath /srv/db stays on the old nodes")
	ruletest.Run(t, cfg, with("/srv/db", "")).Passes("warning: the data in the hostPath")
	for _, in := range []string{nodes + with("/srv/db", ", readOnly: true"), nodes + with("/var/log", ""), node("both", "pool: a, team: b", "") + with("/srv/db", "")} {
		if res := ruletest.Run(t, replace("pool=a:team=b"), strings.Replace(in, "pool: b", "team: b", 1)).Passes(); res.Summary.Warnings > 0 {
			t.Errorf("%+v for:\n%s", res.Findings, in)
		}
	}
	cfg.AllowStranded = true
	ruletest.Run(t, cfg, nodes+with("/srv/db", "")).Passes("warning: the data in the hostPath", "copy it to the new nodes")
}

func TestModernizeLeavesPodsTheirNodes(t *testing.T) {
	nodes := node("cp", controlPlane+`: ""`, "{key: "+controlPlane+", effect: NoSchedule}") + node("worker", "", "")
	old, cfg := "{key: "+master+", operator: Exists}", convert.Config{Modernize: true}
	both := old + ", {key: " + controlPlane + ", operator: Exists}"
	for _, in := range []string{nodes + pod("tolerations: ["+old+"]"), nodes + "---\ntolerations: [" + old + "]\n"} {
		rewrites(t, cfg, in, in, "could then run on cp too")
	}
	// These have no node today.
	asks := "nodeSelector: {" + controlPlane + `: ""}`
	rewrites(t, cfg, nodes+pod(asks, "tolerations: ["+old+"]"), nodes+pod(asks, "tolerations: ["+both+"]"))
}

func TestAMergeKeepsTheOldKey(t *testing.T) {
	const task = "- k8s:\n    %s\n    definition: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: c}], nodeSelector: {pool: a}}}\n"
	ruletest.Run(t, replace("pool:team"), fmt.Sprintf(task, "state: present")).Passes("warning: this now asks", "a merge deletes nothing")
	ruletest.Run(t, replace("pool:team"), fmt.Sprintf(task, "apply: true")).Passes("info: this now asks")
}
