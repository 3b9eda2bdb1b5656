package manifest

import (
	"math/rand/v2"
	"reflect"
	"slices"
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

// identical compares all that nodes know, places and styles included.
func identical(a, b *Node) bool {
	x, y := *a, *b
	x.kids, y.kids = nil, nil
	return reflect.DeepEqual(x, y) && slices.EqualFunc(a.kids, b.kids, identical)
}

// checkPlain holds both shortcuts against the YAML library.
func checkPlain(t *testing.T, text string) (outlined, parsed bool) {
	meta, outlined := outline(text)
	root := parsePlain(text, 1)
	if !outlined && root == nil {
		return false, false
	}
	d := &document{text: text}
	if d.root, d.err = parseYAML(text, 1); d.err != nil || d.isTemplate() {
		t.Fatalf("%q is taken for plain YAML, but gives %v", text, d.err)
	}
	if root != nil && !identical(root, d.root) {
		t.Fatalf("%q gives %s, but the library %s, or other places", text, root.JSON(), d.root.JSON())
	}
	want := typeMeta{d.root.Get("apiVersion").Text(), d.root.Get("kind").Text()}
	if outlined && (meta != want || d.root.Get("items") != nil || d.root.Get("sops") != nil) {
		t.Fatalf("%q is outlined as %v, but is %s", text, meta, d.root.JSON())
	}
	return outlined, root != nil
}

const plainest = `apiVersion: v1
kind: A
# A comment.
text:
  words: two words # and a comment
  quoted:   'a: "b"'
  url: http://example.com/#top

on:
  - yes
  - 0123
  -   -1.5e3
  - null
  - 2001-01-01
  - # nothing
  - a: {}
    8080: []
    b:
    - "1"
    c:
last:
`

func TestShortcutsAgreeWithTheLibrary(t *testing.T) {
	samples := []string{ordinary, plainest, strings.ReplaceAll(ordinary, "\n", "\r\n"), strings.ReplaceAll(plainest, "\n", "\r\n")}
	for i, text := range samples {
		if outlined, parsed := checkPlain(t, text); !outlined || parsed != (i%2 == 1) {
			t.Fatalf("sample %d: outlined is %v and parsed is %v", i, outlined, parsed)
		}
	}
	slips := []string{"", " ", "  ", "\n", "\n  ", "- ", "-", ":", ": ", "#", " #", `"`, "'", "|", "[", "]", "{", "}", ",", "&", "*", "\t", "\r", "k: v\n", "---"}
	r := rand.New(rand.NewPCG(1, 3))
	for range 30000 {
		text := samples[r.IntN(len(samples))]
		for range 1 + r.IntN(3) {
			at := r.IntN(len(text) - 3)
			text = text[:at] + slips[r.IntN(len(slips))] + text[at+r.IntN(3):]
		}
		checkPlain(t, text)
	}
}

func FuzzPlain(f *testing.F) {
	f.Add(ordinary)
	f.Add(plainest)
	f.Add("kind: A\napiVersion: v1\na:\n- |\n x\n- b:\n  - c\n")
	f.Fuzz(func(t *testing.T, text string) { checkPlain(t, text+"\n") })
}
