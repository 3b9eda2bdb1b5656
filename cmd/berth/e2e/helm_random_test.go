//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// A randomRelease is a chart with subcharts, and layers of values in which a few pools recur.
type randomRelease struct {
	*rand.Rand
	files project
	flags []string // that give Helm the same values
}

func (r *randomRelease) oneOf(choices ...string) string { return choices[r.IntN(len(choices))] }

func (r *randomRelease) pool() string { return r.oneOf("red", "red", "blue") }

// values returns some of the settings of one chart. Those of a chart itself are complete.
func (r *randomRelease) values(isDefault bool) map[string]any {
	values := map[string]any{"pool": r.pool(), "nodeSelector": map[string]any{"pool": r.pool(), "os": "linux"}}
	if !isDefault && r.IntN(2) == 0 {
		values["nodeSelector"].(map[string]any)["os"] = nil
	}
	values["global"], values["replicas"] = map[string]any{"pool": r.pool()}, 1+r.IntN(3)
	for _, key := range []string{"pool", "nodeSelector", "global", "replicas"} {
		if !isDefault && r.IntN(2) == 0 {
			delete(values, key)
		}
	}
	return values
}

func (r *randomRelease) layer(isDefault bool) string {
	values := r.values(isDefault)
	for _, subchart := range []string{"db", "cache"} {
		if r.IntN(2) == 0 {
			values[subchart] = r.values(false)
			if isDefault { // Helm's releases differ on a null here
				delete(values[subchart].(map[string]any), "nodeSelector")
			}
		}
	}
	values["useCache"] = r.IntN(3) > 0
	text, _ := yaml.Marshal(values)
	return string(text)
}

func (r *randomRelease) templates(dir string) {
	r.files[dir+"/templates/_pool.tpl"] = `{{ define "pool" }}{{ .Values.pool | default .Values.global.pool }}{{ end }}`
	for i := range 1 + r.IntN(3) {
		selector := r.oneOf(
			`{{ toJson .Values.nodeSelector }}`, `{{ toYaml .Values.nodeSelector | nindent 8 }}`, `{pool: {{ .Values.global.pool | quote }}}`,
			`{pool: {{ include "pool" . }}}`, `{pool: {{ tpl "{{ .Values.pool }}" . }}}`,
			`{{ merge (dict "pool" .Values.pool) .Values.nodeSelector | toJson }}`)
		text := strings.Replace(webTemplate, `{{- toYaml .Values.nodeSelector | nindent 8 }}`, selector, 1)
		text = strings.Replace(text, "spec:\n", "spec:\n  replicas: {{ .Values.replicas }}\n", 1)
		r.files[fmt.Sprintf("%s/templates/%d.yaml", dir, i)] = strings.Replace(text, "name: web", fmt.Sprintf(`name: "{{ .Release.Name }}-{{ .Chart.Name }}-%d"`, i), 1)
	}
}

func newRandomRelease(seed uint64) *randomRelease {
	r := &randomRelease{Rand: rand.New(rand.NewPCG(seed, 0))}
	defaults, _ := yaml.Marshal(r.values(true))
	r.files = project{
		".git/HEAD":  "",
		"nodes.yaml": "{apiVersion: v1, kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a, os: linux, pool: green}}}",
		"web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, dependencies: " +
			"[{name: db, version: 1.x}, {name: db, version: 1.x, alias: cache, condition: useCache}]}",
		"web/values.yaml": r.layer(true), "web/charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.2.0}",
		"web/charts/db/values.yaml": string(defaults), "a.yaml": r.layer(false), "b.yaml": r.layer(false),
	}
	r.templates("web")
	r.templates("web/charts/db")
	key, pool := r.oneOf("pool", "db.pool", "global.pool", "unread"), r.pool()
	r.flags = []string{"--values=a.yaml", "--values=b.yaml", "--set=" + key + "=" + pool}
	switch seed % 3 {
	case 0:
		r.files[".berth.yaml"] = "apiVersion: berth/v1\nkind: Check\nmetadata: {name: a}\nspec:\n  clusters:\n  - name: prod\n    deploy:\n" +
			"    - path: web\n      name: shop\n      namespace: apps\n      values: [a.yaml, b.yaml]\n      set:\n        " + key + ": " + pool + "\n"
	case 1:
		r.files["shop.yaml"] = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: shop, namespace: argocd}\nspec:\n" +
			"  destination: {namespace: apps}\n  source:\n    path: web\n    helm:\n      valueFiles: [../a.yaml, /b.yaml]\n" +
			"      parameters:\n      - name: " + key + "\n        value: " + pool + "\n"
	default:
		r.files["helmfile.yaml"] = "releases:\n- name: shop\n  namespace: apps\n  chart: ./web\n  values: [a.yaml, b.yaml]\n" +
			"  set:\n  - name: " + key + "\n    value: " + pool + "\n"
	}
	return r
}

// deployments returns the spec of each Deployment in a stream, by name.
func deployments(t *testing.T, stream string) map[string]any {
	specs := map[string]any{}
	for _, text := range regexp.MustCompile(`(?m)^---`).Split(stream, -1) {
		var o struct {
			Kind     string
			Metadata struct{ Name string }
			Spec     any
		}
		if must(t, yaml.Unmarshal([]byte(text), &o)); o.Kind == "Deployment" {
			specs[o.Metadata.Name] = o.Spec
		}
	}
	return specs
}

func TestRandomChartsRenderAsHelmDoes(t *testing.T) {
	helm := program(t, "helm")
	berthPath(t)
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := newRandomRelease(seed)
			t.Chdir(r.files.write(t))
			template := func(flags ...string) map[string]any {
				return deployments(t, run(t, "", helm, append([]string{"template", "shop", "web", "--namespace=apps"}, flags...)...).shows(t, 0).stdout)
			}
			want := template(r.flags...)
			if got := deployments(t, berth(t, "render", ".")); !reflect.DeepEqual(got, want) {
				t.Fatalf("berth renders\n%v\nand Helm\n%v", got, want)
			}

			type object struct{ Name string }
			var report struct {
				Findings []struct {
					File    string
					Line    int
					Object  object
					Related []struct{ Object object }
				}
			}
			must(t, json.Unmarshal([]byte(tryBerth(t, "", "check", "--with=nodes.yaml", "--format=json", ".").shows(t, 1).stdout), &report))
			reported := 0
			for _, f := range report.Findings {
				name, flags := filepath.ToSlash(f.File), r.flags
				lines := strings.Split(r.files[name], "\n")
				lines[f.Line-1] = regexp.MustCompile(`red$|blue$`).ReplaceAllString(lines[f.Line-1], "edited")
				must(t, os.WriteFile(name, []byte(strings.Join(lines, "\n")), 0o644))
				if isDeployer := !strings.HasPrefix(name, "web/") && name != "a.yaml" && name != "b.yaml"; isDeployer && strings.HasSuffix(lines[f.Line-1], "edited") {
					flags = []string{flags[0], flags[1], flags[2][:strings.LastIndex(flags[2], "=")] + "=edited"}
				}
				edited, names := template(flags...), []string{f.Object.Name}
				for _, related := range f.Related {
					names = append(names, related.Object.Name)
				}
				for _, workload := range names {
					if reported++; !strings.Contains(fmt.Sprint(edited[workload]), "pool:edited") {
						t.Errorf("editing %s:%d leaves %s as %v", name, f.Line, workload, edited[workload])
					}
				}
				must(t, os.WriteFile(name, []byte(r.files[name]), 0o644))
			}
			if reported != len(want) {
				t.Errorf("%d of %d workloads are reported", reported, len(want))
			}
		})
	}
}
