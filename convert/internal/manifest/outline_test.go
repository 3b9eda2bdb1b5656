package manifest

import (
	"math/rand/v2"
	"strings"
	"testing"
)

const ordinary = `---
# A comment.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web   # short
  labels: {app: web, tier: "1"}

spec:
  containers:
  - name: web
    image: example.com/web:1.2
    args:
      - --port=80
      - 'a: b'
    ports: [80, 443]
    script: |
      if x; then
        y: [
      fi
  - name: "other"
  empty:
`

func checkOutline(t *testing.T, text string) (accepted bool) {
	meta, ok := outline(text)
	if !ok {
		return false
	}
	d := &document{text: text, line: 1}
	d.root, d.err = d.parse(text)
	parsed := typeMeta{d.root.Get("apiVersion").Text(), d.root.Get("kind").Text()}
	if d.err != nil || parsed != meta || d.isTemplate() || d.root.Get("items") != nil || d.root.Get("sops") != nil {
		t.Fatalf("%q is outlined as %v, but parses as %v (%v)", text, meta, parsed, d.err)
	}
	return true
}

func TestOutlineTakesOnlyWhatParses(t *testing.T) {
	if !checkOutline(t, ordinary) || !checkOutline(t, strings.ReplaceAll(ordinary, "\n", "\r\n")) {
		t.Fatal("an ordinary manifest is not outlined")
	}
	slips := []string{"", " ", "  ", "\n", "\n  ", "- ", "-", ":", ": ", "#", " #", `"`, "'", "|", "[", "]", "{", "}", ",", "&", "*", "\t", "\r", "k: v\n", "---"}
	r := rand.New(rand.NewPCG(1, 3))
	for range 30000 {
		text := ordinary
		for range 1 + r.IntN(3) {
			at := r.IntN(len(text) - 3)
			text = text[:at] + slips[r.IntN(len(slips))] + text[at+r.IntN(3):]
		}
		checkOutline(t, text)
	}
}

func FuzzOutline(f *testing.F) {
	f.Add(ordinary)
	f.Add("kind: A\napiVersion: v1\na:\n- |\n x\n- b:\n  - c\n")
	f.Fuzz(func(t *testing.T, text string) { checkOutline(t, text+"\n") })
}
