package convert_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/ruletest"
)

var check = convert.Config{Check: true}

// many repeats a document, with its number for each #.
func many(document string) (text string) {
	for i := range 9 {
		text += "---\n" + strings.ReplaceAll(document, "#", fmt.Sprint(i)) + "\n"
	}
	return text
}

func TestRelatedCompletesAShortenedList(t *testing.T) {
	const class = "---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: ssd}, provisioner: ebs.csi.aws.com}\n"
	for name, c := range map[string]struct {
		cfg   convert.Config
		input string
		kind  string
		want  int
	}{
		"users of a claim": {check, class +
			"---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: ssd, accessModes: [ReadWriteOnce]}}\n" +
			many("{apiVersion: v1, kind: Pod, metadata: {name: p#}, spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]}}"), "Pod", 8},
		"cordoned nodes": {check, many("{apiVersion: v1, kind: Node, metadata: {name: n#}, spec: {unschedulable: true}}") +
			"---\n{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {}}\n", "Node", 9},
		"consumers of a class": {convert.Config{SplitClasses: []string{"ssd"}}, class +
			many("{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: db#}, spec: {affinity: {nodeSelector: {topology.kubernetes.io/zone: a}}, storage: {storageClass: ssd}}}"), "Cluster", 9},
	} {
		t.Run(name, func(t *testing.T) {
			// Through JSON, as a script has it.
			data, _ := json.Marshal(ruletest.Run(t, c.cfg, c.input).Result)
			var res convert.Result
			if err := json.Unmarshal(data, &res); err != nil {
				t.Fatal(err)
			}
			i := slices.IndexFunc(res.Findings, func(f convert.Finding) bool { return strings.Contains(f.Message+f.Advice, " more") })
			if i < 0 {
				t.Fatalf("no list was shortened: %s", data)
			}
			lines := map[int]bool{}
			for _, r := range res.Findings[i].Related.All() {
				if r.Object.Kind == c.kind && r.File == "in.yaml" {
					lines[r.Line] = true
				}
			}
			if len(lines) != c.want {
				t.Errorf("want %d related objects: %s", c.want, data)
			}
		})
	}
}

func TestAFindingIsComparableAndAlwaysHasRelated(t *testing.T) {
	for f := range map[convert.Finding]bool{{}: true} {
		if data, _ := json.Marshal(f); !strings.Contains(string(data), `"related":[]`) {
			t.Errorf("got %s", data)
		}
	}
}

func TestCoverageWithPoolsAlone(t *testing.T) {
	res := ruletest.Run(t, check, `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: batch}, spec: {template: {metadata: {labels: {team: data}}}}}
---
aimed: {nodeSelector: {team: data}}
aimless: {nodeSelector: {disk: ssd}}
`)
	if s := res.Summary; s.Selectors != 1 || s.Pools != 1 || s.Nodes != 0 || len(res.NotJudged) != 1 || res.NotJudged[0].Line != 4 {
		t.Errorf("got %+v, %+v", s, res.NotJudged)
	}
}

func TestADisabledRuleChecksNothing(t *testing.T) {
	res := ruletest.Run(t, convert.Config{Check: true, Disable: []string{"placement"}}, "apiVersion: v1\nkind: Pod\nspec:\n  nodeSelector: {a: b}\n")
	want := []convert.NotJudged{{File: "in.yaml", Line: 4, Reason: "the rule placement is disabled"}}
	if res.Summary.Judged != 0 || !slices.Equal(res.NotJudged, want) {
		t.Errorf("got %+v, %+v", res.Summary, res.NotJudged)
	}
}
