package render

import (
	"testing"

	"github.com/berth/berth/convert/internal/manifest"
)

func TestFill(t *testing.T) {
	known := map[string]Variable{"POOL": {Value: "gpu"}, "COUNT": {Value: "3"}, "TOKEN": {Value: "hunter2", Secret: true}}
	closed, open := &Variables{Known: known}, &Variables{Known: known, Open: true}
	for _, c := range []struct {
		variables  *Variables
		text, want string
	}{
		{closed, "${POOL}-a", `"gpu-a"`},
		{closed, "${COUNT}", `3`},
		{closed, "${OTHER:=general}", `"general"`},
		{closed, "a${OTHER}", `"a"`},
		{closed, "$${POOL} $POOL", `"${POOL} $POOL"`},
		{closed, "${TOKEN}", `"${TOKEN}"`},
		{open, "${OTHER:=general}", `"${OTHER}"`},
		{&Variables{}, "${OTHER:=general}", `"${OTHER:=general}"`},
	} {
		got, err := c.variables.Fill(manifest.NewNode(manifest.Map{{Key: "value", Value: c.text}}))
		if err != nil || string(got.Get("value").JSON()) != c.want {
			t.Errorf("%s gives %s (%v), want %s", c.text, got.Get("value").JSON(), err, c.want)
		}
	}
	malformed := manifest.NewNode(manifest.Map{{Key: "value", Value: "${POOL"}})
	if _, err := closed.Fill(malformed); err == nil {
		t.Error("a variable that is not closed was accepted")
	}
	if _, err := closed.Fill(malformed.With(manifest.Path{"metadata", "annotations", optOut}, "disabled")); err != nil {
		t.Errorf("an object that opts out: %v", err)
	}
}
