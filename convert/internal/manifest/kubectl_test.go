package manifest

import (
	"errors"
	"io"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\n"

// kubectlReads returns the objects that kubectl's own decoder finds.
func kubectlReads(text string) (objects []any, err error) {
	for d := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096); ; {
		var o any
		if err := d.Decode(&o); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if o != nil {
			objects = append(objects, o)
		}
	}
}

func TestCornersAgreeWithKubectl(t *testing.T) {
	const flow = "{apiVersion: v1, kind: ConfigMap}\n"
	for _, rest := range []string{
		"...\n" + configMap, "...\n" + configMap + "---\n" + configMap, "... # c\n]]\n", "...\n%YAML 1.1\n---\n" + configMap,
		"---\n\ufeff" + configMap, "---\r\n\ufeff# c\n" + configMap + "---\n\ufeff" + flow, "---#c\n" + configMap, "---#c\n" + flow, "---\t# c\n" + configMap, "--- \r\n" + configMap,
		"--- " + flow, `--- {"apiVersion": "v1", "kind": "A"}`, "--- !!map\n" + configMap, "---x: 1\n", "a: 'b\n---c'\n", "a: |\n  --- b\n",
		"a: -.inf", "a: .NaN", "a: [1, +.Inf]", "a:\n- -.INF", "a: '.inf'", "a: -.5", "a: 1e999",
		"null: a", "a:\n  Null: b", "~: a", "a: {NULL: b}", "'null': a", "nuLL: a", "a: null", "a: &n\n*n : b", "[a]: b", "? {a: b}\n: c",
		"<<: 1", "a: &a [1]\n<<: *a", "a: &a {b: 1}\n<<: [*a, {b: 2}]\nc: 3", "a: [0o17, 08, 0b11, +1, 1_0.5]", "a: {1.0: a, 0x10: b, 1.10: c}",
	} {
		f := &File{Name: "a.yaml", Data: []byte(configMap + rest)}
		Read(f)
		want, err := kubectlReads(configMap + rest)
		if (err != nil) != (f.Errors != nil) {
			t.Errorf("%q: berth says %v, kubectl %v", rest, f.Errors, err)
		}
		var got []any
		for _, o := range f.Objects() {
			got = append(got, nil)
			if err := o.Root.Decode(&got[len(got)-1]); err != nil {
				t.Fatal(err)
			}
		}
		if err == nil && mustJSON(got) != mustJSON(want) {
			t.Errorf("%q: berth reads %s, kubectl %s", rest, mustJSON(got), mustJSON(want))
		}
	}
}

func TestWarningsOfWhatKubectlReadsOtherwise(t *testing.T) {
	const base = configMap + "a: &a {k: 1}\n"
	for text, want := range map[string]string{
		configMap + "...\n# c\n" + configMap: `line 5: kubectl, kustomize and berth skip`,
		configMap + "...\ndata: {}\n":        "line 4: kubectl, kustomize and berth skip",
		configMap + "...\n# c\n":             "",
		base + "b:\n  k: 2\n  <<: *a\n":      "line 5: kubectl replaces k",
		base + "b: {<<: *a, k: 2}":           "",
		base + "b: {k: 1, j: 2, <<: *a}":     "",
		"--- {limit: .inf, null: a}":         "", // no object
	} {
		var got string
		f := read(t, text)
		for _, w := range f.Warnings {
			got += w.Error()
		}
		for _, w := range f.Flaws {
			got += w.Error()
		}
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestACopyInAListRepeatsNoAnchor(t *testing.T) {
	for item, want := range map[string]string{
		"- a: &p x # &c\n  b: *p\n":                  "- a: x # &c\n  b: *p\n",
		"- a: &m\n    k: '&v'\n  b: &l # c\n  - 1\n": "- a:\n    k: '&v'\n  b: # c\n  - 1\n",
		"- {a: &p [&q 1], b: !!str &r 2}\n":          "- {a: [1], b: !!str 2}\n",
		"- &k a: &v\n  b: &t |\n    &x\n":            "- a:\n  b: |\n    &x\n",
	} {
		const head = "kind: List\nitems:\n"
		f := read(t, head+item)
		if refused := Apply([]Edit{Copy(f.Objects()[0])}); refused != nil || string(f.Bytes()) != head+item+want {
			t.Errorf("got %v:\n%s", refused, f.Bytes())
		}
	}
}
