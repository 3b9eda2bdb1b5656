package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/berth/berth/cmd/berth/internal/worker"
	"github.com/berth/berth/convert/chart"
)

type files map[string]string

func metadata(name, version, more string) string {
	return fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n%s", name, version, more)
}

// source returns the chart in the folder "web", which gets a Chart.yaml if it has none.
func (f files) source() *chart.Source {
	fsys := fstest.MapFS{"web/Chart.yaml": {Data: []byte(metadata("web", "1.0.0", ""))}}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return &chart.Source{FS: fsys, Path: "web"}
}

func packed(name, version string) []byte {
	var b bytes.Buffer
	zipped := gzip.NewWriter(&b)
	w := tar.NewWriter(zipped)
	for file, text := range (files{"Chart.yaml": metadata(name, version, ""), "templates/a.yaml": "from: {{ .Chart.Name }} {{ .Chart.Version }}"}) {
		_ = w.WriteHeader(&tar.Header{Name: name + "/" + file, Size: int64(len(text))})
		_, _ = w.Write([]byte(text))
	}
	w.Close()
	zipped.Close()
	return b.Bytes()
}

func newEngine(t *testing.T, limits worker.Limits, folders ...string) *Engine {
	store, err := NewStore(t.TempDir(), folders)
	if err != nil {
		t.Fatal(err)
	}
	e := NewEngine(store, limits)
	t.Cleanup(e.Close)
	return e
}

func summary(r *chart.Result) string {
	var parts []string
	for _, d := range r.Documents {
		parts = append(parts, strings.TrimSpace(d.Text)+map[bool]string{true: " (not in Helm 3)"}[d.Helm3Differs])
	}
	for _, p := range r.Problems {
		parts = append(parts, fmt.Sprintf("%s%s:%d: %s", p.Layer, p.File, p.Line, p.Reason))
	}
	return strings.Join(append(parts, r.Lookups...), " | ")
}

func yamlLayers(texts ...string) (layers []chart.Layer) {
	for i, text := range texts {
		layers = append(layers, chart.Layer{Name: fmt.Sprint("layer", i), Text: text})
	}
	return layers
}

func TestRender(t *testing.T) {
	const a, b, values, all = "web/templates/a.yaml", "web/templates/b.yaml", "web/values.yaml", "{{ toJson .Values }}"
	needs := func(dependencies string) string { return metadata("web", "1.0.0", "dependencies: "+dependencies) }
	inline := chart.Layer{Name: "inline", Text: "m: {k: inline}"}
	e := newEngine(t, Limits)
	for name, c := range map[string]struct {
		files   files
		request chart.Request
		want    string
	}{
		"layers in order": {files{a: all, values: "{a: 0, b: 0, c: 0, d: 0}"}, chart.Request{Values: append(yamlLayers("{a: 1, b: 1}", "{b: 2, d: null}"),
			chart.Layer{Form: chart.Set, Key: "e", Text: "true"}, chart.Layer{Form: chart.SetString, Key: "f", Text: "true"})}, `{"a":1,"b":2,"c":0,"e":true,"f":"true"}`},
		"other defaults": {files{a: all, values: "a: 0", "web/prod.yaml": "b: 1"},
			chart.Request{Defaults: []chart.Layer{{Name: "p", Form: chart.InChart, Text: "./prod.yaml"}, {Name: "q", Form: chart.InChart, Text: "no.yaml", Optional: true}}}, `{"b":1}`},
		"an assignment between equal layers": {files{a: all}, chart.Request{Values: []chart.Layer{inline, {Form: chart.Set, Key: "m.k", Text: "set"}, inline}}, `{"m":{"k":"set"}}`},
		"a malformed layer":                  {files{a: all}, chart.Request{Values: yamlLayers("a: 1\nhunter2", "b: 1")}, `{"b":1} | layer0:3: Helm cannot read these values as a YAML map`},
		"ignored files, notes and crds": {files{a: "a: 1\n---\na: 2", b: "b: 1", "web/.helmignore": "b.yaml", "web/templates/NOTES.txt": "hello", "web/crds/c.yaml": "c: '{{'"},
			chart.Request{}, "c: '{{' | a: 1 | a: 2"},
		"constants":    {files{a: `{{ randAlphaNum 3 }} {{ (genCA "a" 1).Cert }} {{ now | date "2006" }} {{ keys (dict "b" 1 "a" 2 "c" 3) }}`}, chart.Request{}, "xxx certificate 2000 [a b c]"},
		"lookup":       {files{a: `a: {{ len (lookup "v1" "Node" "" "") }}`}, chart.Request{}, "a: 0 | Node"},
		"capabilities": {files{a: `{{ .Capabilities.KubeVersion }}{{ range list "apps/v1/Deployment" "policy/v1beta1" "x.example/v1" }} {{ $.Capabilities.APIVersions.Has . }}{{ end }}`}, chart.Request{KubeVersion: "1.30", APIVersions: []string{"x.example/v1"}}, "v1.30.0 true false true"},
		"a failing template, with a checksum of it": {files{a: `{{ define "d" }}x{{ end }}` + "\n{{ .Values.no.such }}", b: `{{ include "d" . }}{{ include "web/templates/a.yaml" . }}`},
			chart.Request{}, "x | web/templates/a.yaml:2: the template web/templates/a.yaml fails at .Values.no.such: a value is absent"},
		"a malformed template": {files{a: "{{ nosuch }}", b: "b: 1"}, chart.Request{}, `b: 1 | web/templates/a.yaml:1: the template web/templates/a.yaml is malformed: function "nosuch" not defined`},
		"a required value":     {files{a: `a: {{ required "give a host" .Values.host }}`}, chart.Request{}, "a: ${REQUIRED} | web/templates/a.yaml:1: the template web/templates/a.yaml lacks a required value: give a host"},
		"a secret in an error": {files{a: `{{ fail .Values.p }}`, b: `{{ tpl .Values.q . }}`}, chart.Request{Values: yamlLayers("{p: hunter2, q: '{{ .hunter2.x }}'}")},
			"web/templates/b.yaml:1: the template web/templates/b.yaml fails: a value is absent | web/templates/a.yaml:1: the template web/templates/a.yaml fails at fail .Values.p"},
		"dependencies": {files{
			"web/Chart.yaml": needs("[{name: lib, version: 1.x, repository: 'file://../lib', alias: own}, {name: db, version: 1.0.0, repository: 'https://u:hunter2@charts.example'}, {name: 'off', repository: 'oci://x.example', condition: use}]"),
			values:           "use: false", a: "a: 1", "lib/Chart.yaml": metadata("lib", "1.2.0", ""), "lib/templates/l.yaml": "l: {{ .Chart.Name }}",
			"web/charts/v-1.0.0.tgz": string(packed("v", "1.0.0")),
		}, chart.Request{}, "l: own | from: v 1.0.0 | a: 1 | web/Chart.yaml:0: the dependency db 1.0.0 of https://charts.example is not at hand"},
		"a schema": {files{a: "a: 1", "web/values.schema.json": `{"properties": {"p": {"type": "number"}}}`}, chart.Request{Values: yamlLayers("p: hunter2")},
			"a: 1 | :0: the chart's values.schema.json refuses p (type)"},
		"a schema elsewhere":      {files{a: "a: 1", "web/values.schema.json": `{"$ref": "other.json"}`}, chart.Request{}, "a: 1"},
		"a null default":          {files{a: all, b: "b: 1", values: "nodeSelector: {a: null, b: x}"}, chart.Request{}, `{"nodeSelector":{"b":"x"}} (not in Helm 3) | b: 1`},
		"values in two documents": {files{a: all}, chart.Request{Values: yamlLayers("a: 1\n---\na: 2")}, `{"a":2} (not in Helm 3)`},
	} {
		c.request.Source, c.request.Release = c.files.source(), "shop"
		if got := summary(e.Render(c.request)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestAnEndlessChartCostsOnlyItself(t *testing.T) {
	for template, want := range map[string]string{
		`{{ range 100000000000 }}{{ end }}`:                            "have not ended after",
		`{{ $s := "x" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}`: "more than 128 MiB",
		`{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ $d }}`:            "recurse without end",
	} {
		limits := worker.Limits{Memory: 128 << 20}
		if strings.Contains(want, "ended") {
			limits.Time = time.Second
		}
		e := newEngine(t, limits)
		if got := summary(e.Render(chart.Request{Source: files{"web/templates/a.yaml": template}.source()})); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", template, got)
		}
		if got := summary(e.Render(chart.Request{Source: files{"web/templates/a.yaml": "a: 1"}.source()})); got != "a: 1" {
			t.Errorf("after %s: got %s", template, got)
		}
	}
}

func TestMarks(t *testing.T) {
	source := files{
		"web/values.yaml":      "{a: big, b: big, count: 3, text: \"x: 1\\npool: big\"}",
		"web/templates/a.yaml": "{{ .Values.a }} {{ .Values.b }} {{ .Values.c }} {{ add .Values.count 0 }} {{ (fromYaml .Values.text).pool }}",
	}.source()
	r := newEngine(t, Limits).Render(chart.Request{
		Source: source, Mark: []chart.Wanted{{Text: "big"}, {Text: "3"}},
		Values: append(yamlLayers("{b: big, c: big}"), chart.Layer{Name: "set", Form: chart.Set, Key: "c", Text: "big"}),
	})
	var got []string
	for marker := range strings.FieldsSeq(r.Documents[0].Text) {
		m := r.Marks[slices.IndexFunc(r.Marks, func(m chart.Mark) bool { return m.Marker == marker })]
		got = append(got, fmt.Sprint(m.Layer, m.File, m.Path, m.Line))
	}
	if want := []string{"web/values.yaml[a] 0", "layer0[b] 0", "set[] 0", "web/values.yaml[count] 0", "web/values.yaml[text] 2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStore(t *testing.T) {
	given := t.TempDir()
	e := newEngine(t, Limits, given)
	ours := chart.Remote{Repository: "https://ours.example/", Name: "db"}
	for name, data := range map[string][]byte{
		filepath.Join(given, "any.tgz"):                      packed("queue", "2.0.0"),
		filepath.Join(e.store.shelf(ours), "1.2.0.tgz"):      packed("db", "1.2.0"),
		filepath.Join(e.store.shelf(ours), "1.10.0.tgz"):     packed("db", "1.10.0"),
		filepath.Join(e.store.shelf(ours), "2.0.0-rc.1.tgz"): packed("db", "2.0.0-rc.1"),
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil || os.WriteFile(name, data, 0o644) != nil {
			t.Fatal("cannot write", name)
		}
	}
	for remote, want := range map[chart.Remote]string{
		{Repository: "https://ours.example", Name: "db", Version: "1.2.0"}:   "1.2.0",
		{Repository: "https://ours.example", Name: "db", Version: "1.x"}:     "1.10.0",
		{Repository: "https://ours.example", Name: "db"}:                     "1.10.0",
		{Repository: "https://ours.example", Name: "db", Version: "1.3.0"}:   "",
		{Repository: "https://theirs.example", Name: "db", Version: "1.2.0"}: "",
		{Repository: "oci://any.example", Name: "queue", Version: "^2"}:      "2.0.0",
	} {
		r := e.Render(chart.Request{Source: &chart.Source{Remote: remote}})
		if got := summary(r); r.Remotes[0].Found != want || want != "" && got != "from: "+remote.Name+" "+want {
			t.Errorf("%s: found %q, and got %s", remote, r.Remotes[0].Found, got)
		}
	}
}

func TestPullArguments(t *testing.T) {
	cases := map[string]chart.Remote{
		"--repo=https://a.example --version=--post-renderer=x -- --help": {Repository: "https://a.example", Name: "--help", Version: "--post-renderer=x"},
		"--version=1.x -- oci://a.example/charts/db":                     {Repository: "oci://a.example/charts/", Name: "db", Version: "1.x"},
		"-- oci://a.example/db@sha256:00":                                {Repository: "oci://a.example", Name: "db", Version: "sha256:00"},
		"-- https://a.example/db.tgz":                                    {Repository: "https://a.example/db.tgz"},
		"-- stable/db":                                                   {Repository: "@stable", Name: "db"},
		"":                                                               {Repository: "git+ssh://a.example/x", Name: "db"},
	}
	for _, want := range slices.Sorted(maps.Keys(cases)) {
		if args, err := pullArguments(cases[want]); strings.Join(args, " ") != want || (err != nil) != (want == "") {
			t.Errorf("got %q and %v, want %s", args, err, want)
		}
	}
}
