package appset

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/berth/berth/convert/internal/manifest"
)

const secrets = `
apiVersion: v1
kind: Secret
metadata: {name: a, labels: {argocd.argoproj.io/secret-type: cluster, stage: prod, pool: big}}
stringData: {name: Prod_1, server: "https://prod.example"}
---
apiVersion: v1
kind: Secret
metadata: {name: b, labels: {argocd.argoproj.io/secret-type: cluster, stage: test}}
data: {name: dGVzdA==}
`

var repository = fstest.MapFS{
	"apps/shop/config.yaml":      {Data: []byte("team: {pool: arm}")},
	"apps/old/config.yaml":       {Data: []byte("team: {pool: old}")},
	"apps/mail/prod/config.yaml": {Data: []byte("[{team: {pool: a}}, {team: {pool: b}}]")},
	"apps/.hidden/notes":         {},
}

func objects(text string) []*manifest.Object {
	f := &manifest.File{Name: "in.yaml", Data: []byte(text)}
	manifest.Read(f)
	return f.Objects()
}

// expand gives the set a template whose name is the given one.
func expand(name, spec string) ([]*Application, []Problem) {
	set := objects("apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nspec: {template: {metadata: {name: '" + name + "'}}, " + spec + "}")[0]
	return Expand(set, World{Secrets: objects(secrets), Repository: func(pattern string) fs.FS {
		if !strings.HasPrefix(pattern, "apps/") {
			return nil
		}
		return repository
	}})
}

func TestGenerators(t *testing.T) {
	const (
		prod    = "{clusters: {selector: {matchLabels: {stage: prod}}}}"
		folders = "{git: {directories: [{path: apps/old, exclude: true}, {path: 'apps/*'}]}}"
		one     = "goTemplate: true, generators: [{list: {elements: [{a: x}]}}]"
	)
	for _, c := range []struct{ name, spec, want string }{
		{"{{ a }}-{{values.b}}-{{c}}", "generators: [{list: {elements: [{a: x, values: {b: z}}]}}]", "x-z-{{c}}"},
		{"{{.a.b}}", "goTemplate: true, generators: [{list: {elements: [{a: {b: 1}}], elementsYaml: '[{a: {b: 2}}]'}}]", "1 2"},
		{"{{a}}", "generators: [{list: {elements: [{a: x}, {a: z}]}, selector: {matchExpressions: [{key: a, operator: NotIn, values: [x]}]}}]", "z"},
		{"outer", "generators: [{list: {elements: [{a: x}], template: {metadata: {name: '{{a}}'}}}}]", "x"},
		{"{{nameNormalized}}", "generators: [{clusters: {}}]", "prod-1 test in-cluster"},
		{"{{values.v}}", "generators: [{clusters: {selector: {matchLabels: {stage: prod}}, values: {v: '{{metadata.labels.pool}}'}}}]", "big"},
		{"{{len .clusters}}", "goTemplate: true, generators: [{clusters: {flatList: true}}]", "3"},
		{"{{path}}:{{path.basename}}:{{path[0]}}", "generators: [" + folders + "]", "apps/mail:mail:apps apps/shop:shop:apps"},
		{"{{team.pool}}:{{p.path}}", "generators: [{git: {pathParamPrefix: p, files: [{path: 'apps/*/config.yaml'}, {path: '*old*', exclude: true}]}}]", "a:apps/mail/prod b:apps/mail/prod arm:apps/shop"},
		{"{{index .path.segments 1}}-{{.metadata.labels.pool}}", "goTemplate: true, generators: [{matrix: {generators: [" + prod + ", " + folders + "]}}]", "mail-big shop-big"},
		{"{{.team.pool}}", "goTemplate: true, generators: [{matrix: {generators: [" + prod + ", {git: {files: [{path: 'apps/*/{{.metadata.labels.stage}}/config.yaml'}]}}]}}]", "a b"},
		{"{{.values.v}}", "goTemplate: true, generators: [{matrix: {generators: [{list: {elements: [{a: x}]}}, {clusters: {selector: {matchLabels: {stage: test}}, values: {v: '{{.name}}'}}}]}}]", "test"},
		{"{{a}}{{b}}", "generators: [{merge: {mergeKeys: [a], generators: [{list: {elements: [{a: p, b: '1'}, {a: q, b: '1'}]}}, {list: {elements: [{a: q, b: '2'}, {a: r, b: '2'}]}}]}}]", "p1 q2"},
		{"outer", one + ", templatePatch: 'metadata: {name: {{upper .a}}}'", "X"},
		{`{{slugify 9 "Feat/one two"}}`, one, "feat-one"},

		{"x", "generators: [{pullRequest: {github: {}}}]", "the pullRequest generator asks a service"},
		{"x", "generators: [{git: {files: [{path: other/a.yaml}]}}]", "the git generator reads another repository"},
		{"x", "generators: [{matrix: {generators: [{list: {elements: [{a: p}]}}, {list: {elements: [{a: q}]}}]}}]", "both generators of the matrix set a"},
		{"{{.b}}", one + ", goTemplateOptions: [missingkey=error]", `a Go template fails: map has no entry for key "b"`},
		{`{{env "HOME"}}`, one, `a Go template fails: function "env" not defined`},
		{`{{fail .a}}`, one, "a Go template fails"},
		{"{{range 100000000000}}{{end}}", one, errTooMuch.Error()},
		{"{{until 100000000000}}", one, errTooMuch.Error()},
		{`{{$s := "x"}}{{range 99}}{{$s = print $s $s}}{{end}}`, one, errTooMuch.Error()},
		{`{{$d := dict}}{{set $d "d" $d}}`, one, errTooMuch.Error()},
		{`{{define "a"}}{{template "a"}}{{end}}{{template "a"}}`, one, errTooMuch.Error()},
	} {
		applications, problems := expand(c.name, c.spec)
		var got []string
		for _, a := range applications {
			got = append(got, a.Value.Get("metadata", "name").Text())
		}
		for _, p := range problems {
			got = append(got, p.Reason)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s with %s:\n got %q\nwant %s", c.name, c.spec, got, c.want)
		}
	}
}

func TestOrigin(t *testing.T) {
	for _, c := range []struct{ name, spec, text, want string }{
		{"{{b}}", "generators: [{list: {elements: [{a: x, b: x}]}}]", "x", "ApplicationSet spec.generators[0].list.elements[0].b"},
		{"x", "generators: [{list: {elements: [{a: x}]}}]", "x", "ApplicationSet spec.template.metadata.name"},
		{"{{metadata.labels.pool}}", "generators: [{clusters: {selector: {matchLabels: {pool: big}}}}]", "big", "Secret metadata.labels.pool"},
		{"{{.team.pool}}", "goTemplate: true, generators: [{git: {files: [{path: apps/shop/config.yaml}]}}]", "arm", "apps/shop/config.yaml team.pool"},
	} {
		applications, _ := expand(c.name, c.spec)
		origin, _ := applications[0].Origin(manifest.Path{"metadata", "name"}, 0, c.text)
		got := []string{origin.File, origin.Path.String()}
		if origin.Object != nil {
			got[0] = origin.Object.Kind.Name
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: got %v, want %s", c.spec, got, c.want)
		}
	}
}
