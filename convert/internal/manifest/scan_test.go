package manifest

import (
	"flag"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	kubectl "sigs.k8s.io/yaml"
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
	x.setText("")
	y.setText("")
	return x == y && a.text() == b.text() && a.order() == b.order() && slices.EqualFunc(a.kids(), b.kids(), identical)
}

// checkScan holds the scanner against the YAML library, and against the one
// that kubectl reads with. It reports whether the scanner took the text.
func checkScan(t *testing.T, text string) bool {
	t.Helper()
	meta, outlined := outline(text)
	root := scan(text, 1, nil)
	if lean := scan(text, 1, withoutBulk()); (lean == nil) != (root == nil) || outlined && root == nil {
		t.Fatalf("%q is taken by only some of the ways to scan", text)
	}
	if root == nil {
		return false
	}
	d, f := &document{text: text}, &File{}
	if d.root, d.err = parseYAML(text, 1); d.err != nil || d.isTemplate() {
		t.Fatalf("%q is scanned, but gives %v", text, d.err)
	}
	if !identical(root, d.root) {
		t.Fatalf("%q gives %s, but the library %s, or other places", text, root.JSON(), d.root.JSON())
	}
	want := typeMeta{root.Get("apiVersion").Text(), root.Get("kind").Text()}
	if outlined && (meta != want || root.Get("items") != nil || root.Get("sops") != nil) {
		t.Fatalf("%q is outlined as %v, but is %s", text, meta, root.JSON())
	}
	f.compareWithKubectl(d)
	if _, err := kubectl.YAMLToJSON([]byte(text)); err != nil || len(f.Errors)+len(f.Warnings) > 0 {
		t.Fatalf("%q is scanned, but kubectl gives %v, %v and %v", text, err, f.Errors, f.Warnings)
	}
	return true
}

const lifelike = `--- # A comment.
apiVersion: "v1"
kind: 'A'
f:metadata:
  .: {}
  k:{"type":"Ready"}: <username>-che
  "quoted key": Zoë's café ☕
  description: A long text that
    goes on, - over

    lines # and ends
  below:
    on the next line
  escapes: "a\tb \"c\" \u00e9\x41\\ \
    \ joined
    folded

    twice"
  single: 'it''s
    more'
lists:
- - a
  - - b
-
  c: [1, "two", {three: 3, "four":[4]}, a:b, ]
- [
    x, # why
    y
  ]
- >-
  folded
  text

   indented
  again
- |+ # kept

  text
  	tabbed

- |2
    deeper
  less
- >
- ~
`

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

var samples = []string{ordinary, plainest, lifelike}

func TestScannerAgreesWithTheLibrary(t *testing.T) {
	var texts []string
	for _, text := range samples {
		texts = append(texts, text, strings.ReplaceAll(text, "\n", "\r\n"))
	}
	for i, text := range texts {
		if _, outlined := outline(text); !checkScan(t, text) || !outlined {
			t.Fatalf("sample %d is left to the library", i)
		}
	}
	slips := []string{
		"", " ", "  ", "\n", "\n  ", "\n\n", "- ", "-", ":", ": ", "#", " #", `"`, "'", `\`, "|", ">", "+", "1", "[", "]", "{", "}", ",",
		"?", "&", "*", "!", "%", "\t", "\r", "k: v\n", "---", "...", "<<: ", "~: ", " .inf\n", "é", "\u00a0", "\u0085", "\u2028", "\ufeff", "\xff",
	}
	r := rand.New(rand.NewPCG(1, 3))
	for range 30000 {
		text := texts[r.IntN(len(texts))]
		for range 1 + r.IntN(3) {
			at := r.IntN(len(text) - 3)
			text = text[:at] + slips[r.IntN(len(slips))] + text[at+r.IntN(3):]
		}
		checkScan(t, text)
	}
}

var corpus = flag.String("corpus", "../../../fixtures", "a folder of YAML files to hold the scanner against the library on")

func TestScannerAgreesOnFiles(t *testing.T) {
	var taken, all int
	err := filepath.WalkDir(*corpus, func(name string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() || !strings.HasSuffix(name, ".yaml") && !strings.HasSuffix(name, ".yml") {
			return err
		}
		data, err := os.ReadFile(name)
		f := &File{Data: data}
		f.split()
		for _, d := range f.docs {
			if all += len(d.text); checkScan(t, d.text) {
				taken += len(d.text)
			}
		}
		return err
	})
	if t.Logf("scanned %d of %d bytes", taken, all); err != nil || taken == 0 {
		t.Fatalf("nothing was compared, or %v", err)
	}
}

func TestAnExportLosesOnlyItsBulk(t *testing.T) {
	const want = `{"kind":"Node","metadata":{"managedFields":[],"name":"a"},"spec":{"images":["b"]},"status":{"images":[],"phase":{"c":1}}}`
	for _, text := range []string{
		"kind: Node\nmetadata:\n  managedFields:\n  - f:spec: {a: [1]}\n  name: a\nspec:\n  images: [b]\nstatus:\n  images:\n  - names:\n    - x\n  phase: {c: 1}\n",
		strings.ReplaceAll(want, "[]", `[{"names": ["x"]}]`),
	} {
		export, subject := &File{Data: []byte(text), Role: Context}, &File{Data: []byte(text)}
		Read(export, subject)
		if got := string(export.Objects()[0].Root.JSON()); got != want {
			t.Errorf("%q gives %s", text, got)
		}
		if got := subject.Objects()[0].Root.Get("status", "images", "[0]", "names", "[0]").Text(); got != "x" {
			t.Errorf("as a subject, %q has the image %q", text, got)
		}
	}
}

func FuzzScan(f *testing.F) {
	for _, text := range samples {
		f.Add(text)
	}
	for _, text := range []string{
		"a:\n- |\n x\n- b:\n  - c", "a: >+\n\n  b\n c: d", "- \"a\\\n b\"", "{a: [b, 'c'],\n d: e}", "a: b\n c\n\n d",
		"2001-01-01: a\n.nan: b\n=: <<\n1e3: 1e999", "0xFFFFFFFFFFFFFFFF: a", "a: [+.Inf]", "a: |\n    \n  # b\nc: d", "a: |+\n  \u00a0\n\nb: [-, a:,\n]",
		"a: \"\\ud800\"", "a: \"\\x+1\"", "- a: |1\n    b\n  c:\n  - >2-\n     d\n    e",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkScan(t, text+"\n") })
}
