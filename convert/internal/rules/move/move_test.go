package move_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/ruletest"
)

const (
	master       = "node-role.kubernetes.io/master"
	controlPlane = "node-role.kubernetes.io/control-plane"
	betaZone     = "failure-domain.beta.kubernetes.io/zone"
	zone         = "topology.kubernetes.io/zone"
)

func pod(fields ...string) string {
	return "---\napiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers: [{name: c, image: c}]\n  " + strings.Join(fields, "\n  ") + "\n"
}

func node(name, labels, taints string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Node\nmetadata: {name: %s, labels: {%s}}\nspec: {taints: [%s]}\n", name, labels, taints)
}

func required(terms ...string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" +
		strings.Join(terms, "]}, {matchExpressions: [") + "]}]}}}"
}

func has(key, operator string, values ...string) string {
	if values == nil {
		return fmt.Sprintf("{key: %s, operator: %s}", key, operator)
	}
	return fmt.Sprintf("{key: %s, operator: %s, values: [%s]}", key, operator, strings.Join(values, ", "))
}

func spread(keys ...string) string {
	return "topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, topologyKey: " +
		strings.Join(keys, "}, {maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, topologyKey: ") + "}]"
}

func replace(flags ...string) convert.Config { return convert.Config{ReplaceLabels: flags} }

// rewrites fails the test unless in becomes want, and a second run leaves that alone.
func rewrites(t *testing.T, cfg convert.Config, in, want string, says ...string) {
	t.Helper()
	if got := ruletest.Run(t, cfg, in).Passes(says...).Text; got != want {
		t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
	if again := ruletest.Run(t, cfg, want).Passes(); again.Changed() {
		t.Errorf("a second run gives:\n%s", again.Text)
	}
}

func TestFlagsThatAreRefused(t *testing.T) {
	for want, cfg := range map[string]convert.Config{
		"such as pool=old:pool=new":          replace("pool=a"),
		`"pool=a:team" is not`:               replace("pool=a:team"),
		`"a b:c" is not`:                     replace("a b:c"),
		`"a:a" is not`:                       replace("a:a"),
		"of p=a:p=b and p=b:p=a, one":        replace("p=a:p=b", "p=b:p=a"),
		"of a:b and b=1:c=1, one":            replace("a:b", "b=1:c=1"),
		"replace the same label":             replace("a:b", "a:c"),
		"such as dedicated=ide:NoSchedule":   {ReplaceLabels: []string{"a:b"}, Tolerate: []string{"a=b"}},
		`"a:Never" is not`:                   {ReplaceLabels: []string{"a:b"}, Tolerate: []string{"a:Never"}},
		"give --replace-label":               {Tolerate: []string{"a:NoSchedule"}},
		"write it as pool=ide":               {WorkspaceSelector: "pool"},
		"which --replace-label replaces":     {ReplaceLabels: []string{"a:b"}, WorkspaceSelector: "a=1"},
		"without their effects":              {ReplaceTaints: []string{"a=b:NoSchedule"}},
		"replace the same taint":             {ReplaceTaints: []string{"a:b", "a=1:c=1"}},
		"it limits a move":                   {Only: []string{"deploy"}},
		"is not KIND or KIND/NAME":           {Modernize: true, Only: []string{"deploy/"}},
		"such as gp2:gp3":                    {ReplaceClasses: []string{"gp2"}},
		"replace-class: of a:b and b:c, one": {ReplaceClasses: []string{"a:b", "b:c"}},
	} {
		if err := cfg.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPoolRewrites(t *testing.T) {
	for name, c := range map[string]struct{ flags, in, want string }{
		"an empty value":             {"role/a=:role/b=true", `nodeSelector: {role/a: ""}`, `nodeSelector: {role/b: "true"}`},
		"a null is an empty value":   {"role/a=:pool=b", "nodeSelector: {role/a: }", "nodeSelector: {pool: b}"},
		"text stays text":            {"pool=a:on=1.20", "nodeSelector: {pool: a}", `nodeSelector: {"on": "1.20"}`},
		"the new label is there":     {"pool:team", "nodeSelector: {pool: a, team: a}", "nodeSelector: {team: a}"},
		"a value before its key":     {"pool:team pool=a:team=b", "nodeSelector: {pool: a}", "nodeSelector: {team: b}"},
		"both values are listed":     {"pool=a:pool=b", required(has("pool", "In", "a", "b")), required(has("pool", "In", "b"))},
		"avoids both":                {"pool=a:pool=b", required(has("pool", "NotIn", "a")), required(has("pool", "NotIn", "a", "b"))},
		"either key was allowed":     {"pool:team", required(has("pool", "Exists"), has("team", "Exists")), required(has("team", "Exists"))},
		"a topology key":             {"rack:example.com/rack", spread("rack"), spread("example.com/rack")},
		"one value is no topology":   {"rack=a:row=a", spread("rack"), spread("rack")},
		"another value is not moved": {"pool=a:team=b", required(has("pool", "In", "c")), required(has("pool", "In", "c"))},
	} {
		t.Run(name, func(t *testing.T) { rewrites(t, replace(strings.Fields(c.flags)...), pod(c.in), pod(c.want)) })
	}
}

func TestPoolContradictions(t *testing.T) {
	m3db := "apiVersion: operator.m3db.io/v1alpha1\nkind: M3DBCluster\nmetadata: {name: m}\nspec:\n" +
		"  isolationGroups: [{name: a, numInstances: 1, nodeAffinityTerms: [{key: pool, values: [a, c]}]}]\n"
	for want, c := range map[string]struct{ flag, in string }{
		"both team=b and team=c":     {"pool=a:team=b", pod("nodeSelector: {pool: a, team: c}")},
		"no node could meet the":     {"pool=a:pool=b", pod(required(has("pool", "In", "a") + ", " + has("pool", "NotIn", "b")))},
		"both the selector (team=b)": {"pool=a:team=b", pod("nodeSelector: {pool: a}", required(has("team", "DoesNotExist")))},
		"two spread constraints":     {"rack:row", pod(spread("rack", "row"))},
		"a second term":              {"pool=a:team=b", m3db},
	} {
		ruletest.Run(t, replace(c.flag), c.in).Fails(want)
	}
}

func TestUnmatchedLabel(t *testing.T) {
	in := pod("nodeSelector: {pool: general}")
	ruletest.Run(t, replace("pool=genral:pool=new"), in).Passes("warning: --replace-label pool=genral:pool=new changes nothing", "nearest in the input is pool=general")
	ruletest.Run(t, replace("Pool:team"), in).Passes("nearest in the input is pool;")
	ruletest.Run(t, convert.Config{WorkspaceSelector: "a=b"}, in).Passes("has no CheCluster")
}

func TestTaintOfTheNewPool(t *testing.T) {
	nodes := node("new", "pool: new", "{key: gpu, effect: NoSchedule}") + node("spare", "pool: spare", "")
	cfg := replace("pool=old:pool=new")
	ruletest.Run(t, cfg, nodes+pod("nodeSelector: {pool: old}")).Fails("add --tolerate gpu:NoSchedule")
	ruletest.Run(t, cfg, nodes+pod(required(has("pool", "In", "old", "spare")))).Passes("warning: a taint keeps it off the new pool")
	const pool = "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: new}, " +
		"spec: {template: {metadata: {labels: {pool: new}}, spec: {taints: [{key: gpu, effect: NoSchedule}]}}}}\n---\n"
	ruletest.Run(t, cfg, pool+pod("nodeSelector: {pool: old}")).Passes("warning: a taint keeps it off the new pool", "add --tolerate gpu:NoSchedule")

	cfg.Tolerate = []string{"gpu:NoSchedule"}
	rewrites(t, cfg, nodes+pod("nodeSelector: {pool: old}", "tolerations: [{key: a}]"),
		nodes+pod("nodeSelector: {pool: new}", "tolerations: [{key: a}, {key: gpu, operator: Exists, effect: NoSchedule}]"))
	rewrites(t, cfg, nodes+pod("nodeSelector: {pool: old}", "tolerations: [{operator: Exists}]"),
		nodes+pod("nodeSelector: {pool: new}", "tolerations: [{operator: Exists}]"))
}

func TestOpenShiftKeepsItsMasters(t *testing.T) {
	in := "apiVersion: compliance.openshift.io/v1alpha1\nkind: ScanSetting\nmetadata: {name: s}\n" +
		"rawResultStorage:\n  nodeSelector: {" + master + ": ''}\n  tolerations: [{key: " + master + ", operator: Exists}]\n"
	check := convert.Config{Check: true}
	ruletest.Run(t, check, in).Passes("info: the label "+master+" is deprecated, though OpenShift", "info: the taint "+master+" is deprecated, though OpenShift")
	ruletest.Run(t, check, strings.Replace(in, "openshift.io", "example.com", 1)).Passes("warning: the label "+master, "warning: the taint "+master)
}

func TestWrappedObjectsMove(t *testing.T) {
	const template = `apiVersion: template.openshift.io/v1
kind: Template
metadata: {name: t}
objects:
- apiVersion: v1
  kind: Pod
  metadata: {name: a}
  spec: {containers: [{name: c, image: c}], nodeSelector: &nodes {pool: %s}}
- apiVersion: v1
  kind: Pod
  metadata: {name: b}
  spec: {containers: [{name: c, image: c}], nodeSelector: *nodes}
`
	rewrites(t, replace("pool=old:pool=new"), fmt.Sprintf(template, "old"), fmt.Sprintf(template, "new"))
}

func TestModernizeGoesByTheNodes(t *testing.T) {
	nodePool := "---\napiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: gpu}\nspec: {template: {spec: {requirements: []}}}\n"
	selects := func(label string) string { return "nodeSelector: {" + label + "}" }
	for name, c := range map[string]struct{ cluster, in, want, says string }{
		"both roles":              {node("a", master+`: "", `+controlPlane+`: ""`, ""), selects(master + `: ""`), selects(controlPlane + `: ""`), "still have it"},
		"only the new role":       {node("a", controlPlane+`: ""`, ""), selects(master + `: ""`), selects(controlPlane + `: ""`), "none of the given Nodes has it"},
		"only the old role":       {node("a", master+`: ""`, ""), selects(master + `: ""`), "", "a would no longer match"},
		"the value of k3s":        {node("a", controlPlane+`: "true"`, ""), selects(master + `: ""`), "", "none of the given Nodes would then match"},
		"no Nodes for a role":     {"", selects(master + `: ""`), "", "give the Nodes with --with"},
		"avoiding masters":        {"", required(has(master, "DoesNotExist")), required(has(master, "DoesNotExist") + ", " + has(controlPlane, "DoesNotExist")), "avoid " + controlPlane},
		"nothing else to run on":  {node("a", controlPlane+`: ""`, ""), required(has(master, "DoesNotExist")), "", "none of the given Nodes would then match"},
		"a hand-made zone":        {node("a", betaZone+": x, "+zone+": z", ""), selects(betaZone + ": x"), "", "a does not have " + zone + "=x"},
		"both zone keys":          {"", selects(betaZone + ": x, " + zone + ": x"), selects(zone + ": x"), ""},
		"two zones":               {"", selects(betaZone + ": x, " + zone + ": z"), "", "it would ask for both"},
		"a repeated spread key":   {"", spread(betaZone, zone), "", "two spread constraints"},
		"a NodePool of that name": {nodePool, selects("karpenter.sh/provisioner-name: gpu"), selects("karpenter.sh/nodepool: gpu"), ""},
		"no such NodePool":        {nodePool, selects("karpenter.sh/provisioner-name: cpu"), "", "nothing shows"},
		"on AKS":                  {node("a", "agentpool: x, kubernetes.azure.com/agentpool: x", ""), selects("agentpool: x"), selects("kubernetes.azure.com/agentpool: x"), ""},
		"spot on AKS":             {"", selects("kubernetes.azure.com/scalesetpriority: spot"), selects("kubernetes.azure.com/priority: spot"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			if c.want == "" {
				c.want = c.in
			}
			rewrites(t, convert.Config{Modernize: true}, c.cluster+pod(c.in), c.cluster+pod(c.want), c.says)
		})
	}
}

func TestWhatIsNotDeprecated(t *testing.T) {
	for _, in := range []string{
		pod(required(has(master, "Exists"), has(controlPlane, "Exists"))),
		pod(required(has(master, "DoesNotExist") + ", " + has(controlPlane, "DoesNotExist"))),
		pod("tolerations: [{key: " + master + ", operator: Exists}, {key: " + controlPlane + ", effect: NoSchedule}]"),
		pod("tolerations: [{key: " + master + ", operator: Exists}, {operator: Exists}]"),
		pod("nodeSelector: {accelerator: a100, kubernetes.io/role: node}"),
		pod("nodeSelector: {agentpool: x}") + node("not-aks", "agentpool: x", ""),
	} {
		if findings := ruletest.Run(t, convert.Config{Check: true}, in).Findings; len(findings) > 0 {
			t.Errorf("%+v for:\n%s", findings, in)
		}
	}
}

func TestLiveClaimTemplates(t *testing.T) {
	set := func(namespace, claim string) []convert.File {
		return []convert.File{{Name: namespace + "db.yaml", Data: []byte("apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db, namespace: " + namespace +
			"}\nspec:\n  volumeClaimTemplates: [{metadata: {name: data}, spec: {" + claim + "}}]\n")}}
	}
	const size = "resources: {requests: {storage: 1Gi}}"
	for _, c := range []struct{ namespace, claim, want string }{
		{"prod", "resources: {requests: {storage: 1024Mi}}", ""},
		{"prod", size + ", storageClassName: '${CLASS}'", ""},
		{"test", size + ", storageClassName: fast", ""},
		{"", size + ", storageClassName: fast", `the default class there, and the class "fast" here`},
		{"prod", "resources: {requests: {storage: 2Gi}}", "1Gi there, and 2Gi here"},
		{"prod", size + ", volumeMode: Block", "another spec"},
	} {
		res, err := convert.Run(convert.Config{Check: true}, convert.Input{Files: set(c.namespace, c.claim), With: set("prod", size+", volumeMode: Filesystem")})
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, f := range res.Findings {
			if f.Rule == "class-move" {
				got += f.Message
			}
		}
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestClassAnnotationTakesItsCommentAlong(t *testing.T) {
	const claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: c\n%sspec:\n  volumeName: v\n%s"
	rewrites(t, convert.Config{Modernize: true},
		fmt.Sprintf(claim, "  # no provisioning\n  annotations:\n    volume.beta.kubernetes.io/storage-class: ''\n", ""),
		fmt.Sprintf(claim, "", "  # no provisioning\n  storageClassName: ''\n"))
}

func TestValuesInAString(t *testing.T) {
	const application = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: app}
spec:
  source:
    helm:
      values: |
        # the database
        nodeSelector:
          pool: %s
          %s: linux
        persistence: {storageClass: %s}
        backups: {storageClass: %s}
`
	cfg := convert.Config{ReplaceLabels: []string{"pool=a:pool=b"}, ReplaceClasses: []string{"gp2:gp3", "io1:io2"}, Modernize: true, AllowUnproven: true}
	in := fmt.Sprintf(application, "a", "beta.kubernetes.io/os", "gp2", "io1")
	rewrites(t, cfg, in, fmt.Sprintf(application, "b", "kubernetes.io/os", "gp3", "io2"))
	// A leftover would be a finding with no fix.
	if res := ruletest.Run(t, cfg, in); res.Summary.Fixes != len(res.Findings) || res.Findings[0].Line != 10 {
		t.Errorf("got %+v", res.Findings)
	}
}

func TestPodTemplateOfAnUnknownKind(t *testing.T) {
	const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec: {podTemplate: {spec: {%s}}}\n"
	rewrites(t, convert.Config{ReplaceLabels: []string{"pool:team"}, Tolerate: []string{"new:NoSchedule"}}, fmt.Sprintf(widget, "nodeSelector: {pool: a}"),
		fmt.Sprintf(widget, "nodeSelector: {team: a}, tolerations: [{key: new, operator: Exists, effect: NoSchedule}]"))
}

func TestNodeConfigStays(t *testing.T) {
	const policy = "apiVersion: nmstate.io/v1\nkind: NodeNetworkConfigurationPolicy\nmetadata: {name: vlan}\nspec:\n  nodeSelector: {pool: a, team: x}\n"
	rewrites(t, replace("pool=a:pool=b"), policy, policy, "warning: this is not moved", "--only NodeNetworkConfigurationPolicy/vlan")
	rewrites(t, replace("pool=a:team=y"), policy, policy, "warning: this is not moved", "--only NodeNetworkConfigurationPolicy/vlan")
}

func TestAnchorHolderGetsNoTolerations(t *testing.T) {
	cfg := replace("pool=a:pool=b")
	cfg.Tolerate, cfg.AllowUnproven = []string{"b:NoSchedule"}, true
	rewrites(t, cfg, "mainNodeSelector: &main {pool: a}\napi: {nodeSelector: *main}\n",
		"mainNodeSelector: &main {pool: b}\napi: {nodeSelector: *main, tolerations: [{key: b, operator: Exists, effect: NoSchedule}]}\n",
		"add them to mainTolerations")
}

func TestLabelsLeftOutsideSelectors(t *testing.T) {
	const role = "node-role.kubernetes.io/"
	for _, c := range []struct {
		flag, text string
		isLeft     bool
	}{
		{"disk:example.com/disk", "flags: ['--labels=site=x,disk=ssd']\n", true},
		{"disk:example.com/disk", "flags: ['--cache=disk=ssd']\n", false},
		{role + "a=:" + role + "b=", "target:\n  labelSelector:\n    matchLabels: {" + role + "a: ''}\n", true},
		{role + "a=:" + role + "b=", "metadata:\n  labels: {" + role + "a: ''}\n", false},
		{"pool=a:pool=b", "spec:\n  nodeLabels: {pool: a}\n", true},
		{"pool=a:pool=b", "env: [NODE_POOL=a]\n", true},
		{"pool=a:pool=b", "env: [SPOOL=a, example.com/pool=a]\n", false},
		{"pool=a:pool=b", "apiVersion: example.com/v1\nkind: NodeHealthCheck\nspec:\n  selector:\n    matchLabels: {pool: a}\n", true},
		{"pool=a:pool=b", "apiVersion: v1\nkind: Service\nspec:\n  selector: {pool: a}\n", false},
		{"example.com/pool=a:pool=b", `flags: ['--set=nodeSelector.example\.com/pool=a']` + "\n", true},
		{"example.com/pool=a:pool=b", "- {op: add, path: /spec/nodeSelector/example.com~1pool, value: a}\n", true},
		{"example.com/pool=a:pool=b", `expr: kube_node_labels{label_example_com_pool="a"}` + "\n", true},
		{"team=a:team=b", "target:\n  labelSelector:\n    matchLabels: {team: a}\n", false},
	} {
		findings := ruletest.Run(t, replace(c.flag), c.text).Findings
		if got := strings.Contains(findings[0].Message, "is left in"); got != c.isLeft {
			t.Errorf("%s in %q gives %+v", c.flag, c.text, findings)
		}
	}
}

func TestAMoveThatEditsHasMatched(t *testing.T) {
	const namespace = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: a\n  annotations:\n    openshift.io/node-selector: pool=old\n"
	if res := ruletest.Run(t, replace("pool=old:team=new"), namespace); !res.Changed() || res.Summary.Warnings > 0 {
		t.Errorf("got %+v", res.Findings)
	}
}

func TestRemovedVersionOfATypedList(t *testing.T) {
	const list = "apiVersion: storage.k8s.io/v1beta1\nkind: StorageClassList\nitems:\n- {metadata: {name: a}, provisioner: example.com/csi}\n"
	ruletest.Run(t, convert.Config{Check: true}, list).Passes("warning: storage.k8s.io/v1beta1 is not served")
}
