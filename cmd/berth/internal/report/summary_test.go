package report

import (
	"testing"

	"github.com/berth/berth/convert"
)

func TestSummary(t *testing.T) {
	counts := func(n convert.Summary) *convert.Result { return &convert.Result{Summary: n} }
	gaps := counts(convert.Summary{Judged: 3, Selectors: 1, Clusters: 2, Pools: 1, NotJudged: 2, Releases: 5, ReleasesNotRendered: 2})
	gaps.AbsentExports = []string{"exports/new.yaml"}
	compared := counts(convert.Summary{Errors: 1, Judged: 1, Nodes: 2, OlderFindings: 4})
	compared.Moves = []convert.Move{}
	for _, c := range []struct {
		Summary
		line, lacking string
	}{
		{Summary{Result: counts(convert.Summary{}), Check: true}, "0 errors; checked 0 pod templates", ""},
		{Summary{Result: counts(convert.Summary{})}, "0 fixes", ""},
		{
			Summary{Result: counts(convert.Summary{Fixes: 3, Warnings: 1, Judged: 1, Overlays: 2}), Outcome: "1 file written"},
			"3 fixes, 1 warning; checked 1 changed pod template without Nodes; 2 overlays proven, 1 file written", "",
		},
		{
			Summary{Result: compared, Check: true, Base: "HEAD"},
			"1 error, 0 moves from HEAD; checked 1 pod template against 2 Nodes; 4 older findings hidden", "",
		},
		{
			Summary{Result: gaps, Check: true},
			"0 errors; checked 3 pod templates and 1 selector in 2 clusters against 1 pool; 2 places not checked, 1 export missing",
			"2 of 5 releases not fully rendered; cannot find exports/new.yaml; --verbose lists what was not checked",
		},
	} {
		if line, lacking := c.Line(), c.Lacking(false); line != c.line || lacking != c.lacking {
			t.Errorf("got\n%s\n%s\nwant\n%s\n%s", line, lacking, c.line, c.lacking)
		}
	}
}
