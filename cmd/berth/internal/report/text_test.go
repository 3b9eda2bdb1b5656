package report

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
)

var sampleFindings = []convert.Finding{
	{
		Rule: "zone-classes", Severity: convert.Info, File: "./my dir/a.yaml", Line: 3, Message: "split", Advice: "apply it", Fix: true,
		Object: convert.ObjectRef{Kind: "StatefulSet", Namespace: "db", Name: "pg"},
	},
	{Rule: "syntax", Severity: convert.Error, File: "b.yaml", Message: "odd \x1b[2J\nb.yaml:1: text"},
	{Rule: "zone-classes", Severity: convert.Warning, Message: "no such class"},
}

func TestText(t *testing.T) {
	const want = `./my dir/a.yaml:3: info: StatefulSet db/pg: split [zone-classes, fix]
    apply it
b.yaml: error: odd \x1b[2J\nb.yaml:1: text [syntax]
berth: warning: no such class [zone-classes]
`
	var got strings.Builder
	if err := Text(&got, sampleFindings, false); err != nil || got.String() != want {
		t.Errorf("got %v\n%s", err, &got)
	}
}

func TestNoInputStartsALine(t *testing.T) {
	const want = `"::error a.yaml":1: error: Pod a\n::error\u2028b\rx: c [placement]
    " ##[error]d:\n::error e"
`
	var got strings.Builder
	err := Text(&got, []convert.Finding{{
		Rule: "placement", Severity: convert.Error, File: "::error a.yaml", Line: 1, Message: "c", Advice: " ##[error]d:\n::error e",
		Object: convert.ObjectRef{Kind: "Pod", Name: "a\n::error\u2028b\rx"},
	}}, false)
	if err != nil || got.String() != want {
		t.Errorf("got %v\n%s", err, &got)
	}
}

func TestSARIF(t *testing.T) {
	var out strings.Builder
	if err := SARIF(&out, &convert.Result{Findings: sampleFindings}, "v1", "berth.yaml"); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`"level":"note","message":{"text":"StatefulSetdb/pg:split\napplyit"},` +
			`"locations":[{"physicalLocation":{"artifactLocation":{"uri":"my%20dir/a.yaml"},"region":{"startLine":3}}}],"properties":{"fix":true}`,
		`{"uri":"b.yaml"}}`,
		`"level":"warning","message":{"text":"nosuchclass"},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"berth.yaml"},"region":{"startLine":1}}}]`,
	} {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), ""), want) {
			t.Errorf("the log lacks %s:\n%s", want, &out)
		}
	}
	var log sarifLog
	if err := json.Unmarshal([]byte(out.String()), &log); err != nil {
		t.Fatal(err)
	}
	for _, r := range log.Runs[0].Tool.Driver.Rules {
		if r.ShortDescription.Text == "" || r.FullDescription.Text == "" || r.Help.Text == "" {
			t.Errorf("GitHub wants all three texts: %+v", r)
		}
	}
	for _, r := range log.Runs[0].Results {
		if id := log.Runs[0].Tool.Driver.Rules[r.RuleIndex].ID; id != r.RuleID {
			t.Errorf("a result of %s points at the rule %s", r.RuleID, id)
		}
	}
}
