package render

import (
	"encoding/base64"
	"testing"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
)

func TestSecretValuesStayHiddenWhenEncoded(t *testing.T) {
	const values = `{password: 'it''s "a" <pass>/word', pin: 98765432, nodeSelector: {pool: general}}`
	hide := hider([]Layer{{Layer: chart.Layer{Text: values}, Secret: true}})
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for printed, want := range map[string]string{
		`it's "a" <pass>/word`:                       Hidden,
		`p = "it's \"a\" <pass>/word"`:               `p = "` + Hidden + `"`,
		`p: 'it''s "a" <pass>/word'`:                 `p: '` + Hidden + `'`,
		`{"p":"it's \"a\" \u003cpass\u003e/word"}`:   `{"p":"` + Hidden + `"}`,
		`db://u:it%27s+%22a%22+%3Cpass%3E%2Fword@h`:  "db://u:" + Hidden + "@h",
		"Basic " + encoded(`u:it's "a" <pass>/word`): "Basic " + Hidden,
		"9.8765432e+07":                              Hidden,
		encoded("user:nothing"):                      encoded("user:nothing"),
		"general":                                    "general",
	} {
		if got := hide(manifest.NewNode(manifest.Map{{Key: "text", Value: printed}})).Get("text").Text(); got != want {
			t.Errorf("%s: got %s, want %s", printed, got, want)
		}
	}
	if got := hide(manifest.NewNode(manifest.Map{{Key: "pin", Value: 98765432}})).Get("pin").Text(); got != Hidden {
		t.Errorf("a bare number shows as %s", got)
	}
}

func TestAPoolNamedLikeASecretIsStillSeen(t *testing.T) {
	hide := hider([]Layer{
		{Layer: chart.Layer{Text: "{user: postgres, token: hunter2}"}, Secret: true},
		{Layer: chart.Layer{Text: "nodeSelector: {pool: postgres}"}},
	})
	got := hide(DocumentsOf("{nodeSelector: {pool: postgres, other: hunter2}, user: postgres}")[0].Root)
	for at, want := range map[string]string{"nodeSelector.pool": "postgres", "nodeSelector.other": Hidden, "user": Hidden} {
		if text := got.Get(manifest.ParsePath(at)...).Text(); text != want {
			t.Errorf("%s: got %s, want %s", at, text, want)
		}
	}
}

func TestUnlessNamesOnlyAKnownLine(t *testing.T) {
	for line, want := range []string{"what berth leaves out of t.yaml", "what berth leaves out at t.yaml:1"} {
		var rel Release
		rel.Gaps = []Gap{{At: Place{File: &manifest.File{Name: "t.yaml"}, Line: line}, Alters: true}}
		if got := rel.Unless(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
