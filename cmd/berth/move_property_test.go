package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"
)

var moveSeeds = flag.Int("move-seeds", 24, "how many random repositories to move")

// A randomRepo has two clusters that share a base and a chart, and override both at random.
type randomRepo struct {
	*rand.Rand
	files tree
}

func (r randomRepo) oneOf(choices ...string) string { return choices[r.IntN(len(choices))] }

func (r randomRepo) pool() string { return r.oneOf("old", "old", "other") }

func (r randomRepo) tolerations() string {
	return r.oneOf("[]", "[{key: arch, operator: Exists}]", "[{key: spot, operator: Exists}, {key: gpu, operator: Exists}]")
}

func affinityFor(pool string) string {
	return "{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [" + pool + "]}]}]}}}"
}

func deployment(name, placement string) string {
	return fmt.Sprintf("---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %[1]s}\nspec:\n  selector: {matchLabels: {app: %[1]s}}\n"+
		"  template:\n    metadata: {labels: {app: %[1]s}}\n    spec:\n      containers: [{name: main, image: main}]\n%s", name, placement)
}

// addChart writes the templates in the ways that public charts have, and returns what makes a layer of values for them.
func (r randomRepo) addChart() (layer func(isDefaults bool) string) {
	parts, listOf := []string{"web", "worker"}, map[string]string{}
	for _, part := range parts {
		own := ".Values." + part
		selector := r.oneOf(
			"      nodeSelector: {{ toJson "+own+".nodeSelector }}\n",
			"      {{- with "+own+".nodeSelector }}\n      nodeSelector:\n        {{- toYaml . | nindent 8 }}\n      {{- end }}\n",
			"      nodeSelector: {{ "+own+".nodeSelector | default .Values.global.nodeSelector | toJson }}\n",
			"      nodeSelector: {{ merge (dict) "+own+".nodeSelector .Values.global.nodeSelector | toJson }}\n",
			"      affinity: {{ toJson "+own+".affinity }}\n",
		)
		listOf[part] = r.oneOf("tolerations", "tolerations", "extraTolerations")
		list := own + "." + listOf[part]
		tolerations := r.oneOf(
			"      tolerations: {{ toJson "+list+" }}\n",
			"      {{- with "+list+" }}\n      tolerations:\n        {{- toYaml . | nindent 6 }}\n      {{- end }}\n",
			"      tolerations: {{ "+list+" | default .Values.global.tolerations | toJson }}\n",
			"      tolerations: {{ concat "+list+" .Values.global.tolerations | toJson }}\n",
			"      tolerations:\n      - {key: own, operator: Exists}\n      {{- range "+list+" }}\n      - {{ toJson . }}\n      {{- end }}\n",
		)
		r.files["chart/templates/"+part+".yaml"] = deployment(part, selector+tolerations)
	}
	r.files["chart/Chart.yaml"] = "{apiVersion: v2, name: shop, version: 1.0.0}"
	listOf["global"] = "tolerations"
	return func(isDefaults bool) string {
		text := "replicas: 1\n"
		for _, part := range append(parts, "global") {
			lines := ""
			for _, field := range [][3]string{
				{"nodeSelector", "\n    pool: " + r.pool() + r.oneOf("", "\n    disk: ssd"), " {}"},
				{"affinity", " " + affinityFor(r.pool()), " {}"},
				{listOf[part], " " + r.tolerations(), " []"},
			} {
				if r.IntN(3) == 0 {
					lines += "  " + field[0] + ":" + field[1] + "\n"
				} else if isDefaults {
					lines += "  " + field[0] + ":" + field[2] + "\n"
				}
			}
			if lines != "" {
				text += part + ":\n" + lines
			}
		}
		return text
	}
}

func indented(text string, by int) string {
	pad := strings.Repeat(" ", by)
	return pad + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+pad) + "\n"
}

func newRandomRepo(seed uint64) randomRepo {
	r := randomRepo{rand.New(rand.NewPCG(seed, 25)), tree{".git/HEAD": ""}}
	layer := r.addChart()
	r.files["chart/values.yaml"], r.files["values/common.yaml"] = layer(true), layer(false)
	r.files["base/kustomization.yaml"] = "resources: [api.yaml]\n"
	r.files["base/api.yaml"] = deployment("api", "      nodeSelector:\n        pool: "+r.pool()+"\n"+r.oneOf("", "      tolerations: "+r.tolerations()+"\n"))
	r.files[".berth.yaml"] = "apiVersion: berth/v1\nkind: Check\nmetadata: {name: all}\nspec:\n  clusters:\n  - {name: a, deploy: [{path: a}]}\n  - {name: b, deploy: [{path: b}]}\n"
	for _, cluster := range []string{"a", "b"} {
		k := "resources: [../base, release.yaml]\n"
		switch r.IntN(4) {
		case 0:
			k += "patches:\n- target: {kind: Deployment}\n  patch: |\n    - {op: replace, path: /spec/template/spec/nodeSelector/pool, value: " + r.pool() + "}\n"
		case 1:
			k += "patches:\n- path: patch.yaml\n"
			r.files[cluster+"/patch.yaml"] = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: api}\nspec:\n  template:\n    spec:\n      " +
				r.oneOf("nodeSelector: {pool: "+r.pool()+"}", "tolerations: "+r.tolerations()) + "\n"
		}
		r.files["values/"+cluster+".yaml"] = r.oneOf(layer(false), layer(false), "# Nothing yet.\n")
		release := application("shop", "  source:\n    path: chart\n    helm:\n      valueFiles: [/values/common.yaml, /values/"+cluster+".yaml]\n"+
			r.oneOf("", "      valuesObject:\n"+indented(layer(false), 8), "      values: |\n"+indented(layer(false), 8)))
		if r.IntN(2) == 0 {
			delete(r.files, "values/"+cluster+".yaml")
			release = helmRelease("shop", "  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}\n"+
				"  valuesFrom: [{kind: ConfigMap, name: shop}]\n"+r.oneOf("", "  values:\n"+indented(layer(false), 4)))
			if r.IntN(2) == 0 {
				release += "---\n" + valuesIn("ConfigMap", "shop", "data", strings.TrimSuffix(layer(false), "\n")) + "\n"
			} else {
				k += "configMapGenerator:\n- {name: shop, namespace: apps, files: [values.yaml], options: {disableNameSuffixHash: true}}\n"
				r.files[cluster+"/values.yaml"] = layer(false)
			}
		}
		r.files[cluster+"/kustomization.yaml"], r.files[cluster+"/release.yaml"] = k, release
	}
	if r.files["values/a.yaml"]+r.files["values/b.yaml"] == "" {
		delete(r.files, "values/common.yaml")
	}
	return r
}

// A deployedObject has the fields of those kinds that the repository has.
type deployedObject struct {
	Kind string
	Data map[string]string
	Spec struct {
		Values json.RawMessage
		Source struct {
			Helm struct {
				ValueFiles   []string
				Values       string
				ValuesObject json.RawMessage
			}
		}
	}
}

func documentsFrom(t *testing.T, dir, program string, args ...string) []string {
	t.Helper()
	cmd := command(t, program, args...)
	cmd.Dir = dir
	return strings.Split(execute(t, cmd).expect(t, 0).stdout, "\n---\n")
}

// realPods returns the pods of a cluster by the real kustomize and helm.
func realPods(t *testing.T, dir, cluster string) map[string]corev1.PodSpec {
	documents := documentsFrom(t, dir, "kustomize", "build", cluster)
	args, inline := []string{"template", "shop", "chart"}, make([]string, 2)
	for _, text := range documents {
		var o deployedObject
		must(t, yaml.Unmarshal([]byte(text), &o))
		helm := o.Spec.Source.Helm
		for _, name := range helm.ValueFiles {
			args = append(args, "-f", "."+name)
		}
		inline[0], inline[1] = cmp.Or(o.Data["values.yaml"], inline[0]), cmp.Or(string(o.Spec.Values), string(helm.ValuesObject), helm.Values, inline[1])
	}
	for _, text := range inline {
		name := filepath.Join(t.TempDir(), "values.yaml")
		must(t, os.WriteFile(name, []byte(text), 0o644))
		args = append(args, "-f", name)
	}
	pods := map[string]corev1.PodSpec{}
	for _, text := range append(documents, documentsFrom(t, dir, "helm", args...)...) {
		if strings.Contains(text, "\nkind: Deployment\n") {
			var d appsv1.Deployment
			must(t, yaml.UnmarshalStrict([]byte(text), &d))
			pods[d.Name] = d.Spec.Template.Spec
		}
	}
	return pods
}

// moved returns what pool=old:KEY=new should make of a pod.
func moved(pod corev1.PodSpec, key string, tolerate bool) corev1.PodSpec {
	pod, isMoved := *pod.DeepCopy(), false
	if pod.NodeSelector["pool"] == "old" {
		delete(pod.NodeSelector, "pool")
		pod.NodeSelector[key], isMoved = "new", true
	}
	if pod.Affinity != nil && pod.Affinity.NodeAffinity != nil {
		if e := &pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchExpressions[0]; e.Values[0] == "old" {
			e.Key, e.Values, isMoved = key, []string{"new"}, true
		}
	}
	if isMoved && tolerate {
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: "dedicated", Operator: "Equal", Value: "new", Effect: "NoSchedule"})
	}
	return pod
}

func isSamePod(a, b corev1.PodSpec) bool {
	for _, pod := range []*corev1.PodSpec{&a, &b} {
		pod.Tolerations = slices.Compact(slices.SortedFunc(slices.Values(pod.Tolerations), func(x, y corev1.Toleration) int { return strings.Compare(x.Key, y.Key) }))
	}
	return equality.Semantic.DeepEqual(a, b)
}

// Each move gives exactly the asked render under the real tools, or writes nothing.
func TestRandomMovesRenderAsAsked(t *testing.T) {
	made, refused := 0, 0
	for seed := range *moveSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := newRandomRepo(uint64(seed))
			dir, original := r.files.enter(t), t.TempDir()
			r.files.write(t, original)
			r.files = readTree(t, dir)
			key, tolerate, only := r.oneOf("pool", "team"), r.IntN(3) > 0, r.oneOf("", "a")
			args := []string{"migrate", "--write", "--replace-label", "pool=old:" + key + "=new", "."}
			if tolerate {
				args = append(args, "--tolerate", "dedicated=new:NoSchedule")
			}
			if only != "" {
				args = append(args, "--cluster", only)
			}
			result := berth("", args...)
			t.Logf("berth %s\n%s", strings.Join(args, " "), result.stderr)
			if result.code == 1 {
				readTree(t, dir).mustEqual(t, r.files)
				refused++
				return
			}
			if result.expect(t, 0); !maps.Equal(readTree(t, dir), r.files) {
				made++
			}
			for _, cluster := range []string{"a", "b"} {
				now := realPods(t, dir, cluster)
				for name, want := range realPods(t, original, cluster) {
					if only == "" || only == cluster {
						want = moved(want, key, tolerate)
					}
					if got := now[name]; !isSamePod(got, want) {
						t.Errorf("%s in %s has\n%v\nand not\n%v", name, cluster, &got, &want)
					}
				}
			}
		})
	}
	t.Logf("of %d runs, %d made edits and %d were refused", *moveSeeds, made, refused)
	if refused*10 > *moveSeeds {
		t.Error("too many were refused")
	}
}
