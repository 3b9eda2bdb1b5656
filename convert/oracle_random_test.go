package convert_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert"
)

var rounds = flag.Int("rounds", 1, "how many random repositories to make for each step of kustomize")

// oracleCluster has pool a in one zone, and the volume of shop/db-0 in another.
const oracleCluster = `apiVersion: v1
kind: Node
metadata: {name: a1, labels: {pool: a, topology.kubernetes.io/zone: one}}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: b1, labels: {pool: b, topology.kubernetes.io/zone: two}}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-db-0, namespace: shop}
spec: {accessModes: [ReadWriteOnce], volumeName: pv}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: disk.example.com, volumeHandle: v}
  claimRef: {name: data-db-0, namespace: shop}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [two]}]}]}}
status: {phase: Bound}
`

const rolloutSchema = `{"definitions": {"Rollout": {"type": "object",
 "x-kubernetes-group-version-kind": [{"group": "argoproj.io", "version": "v1alpha1", "kind": "Rollout"}],
 "properties": {"spec": {"properties": {"template": {"properties": {"spec": {"properties": {
  "containers": {"type": "array", "items": {"type": "object"}, "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}}}}}}}`

// A layerMaker writes one random kustomization.
type layerMaker struct {
	*rand.Rand
	files  tree
	serial *int
	dir    string
	k      fields
}

type workloadID struct{ apiVersion, kind, name string }

var oracleWorkloads = []workloadID{{"apps/v1", "Deployment", "web"}, {"apps/v1", "StatefulSet", "db"}, {"argoproj.io/v1alpha1", "Rollout", "api"}}

const (
	poolPointer = "/spec/template/spec/nodeSelector/pool"
	poolField   = "spec.template.spec.nodeSelector.pool"
)

func (w workloadID) with(pointer string, value any) fields {
	return put(fields{"apiVersion": w.apiVersion, "kind": w.kind, "metadata": fields{"name": w.name}}, pointer, value)
}

func asYAML(v any) string {
	data, _ := yaml.Marshal(v) // the tests make only plain values
	return string(data)
}

func (g *layerMaker) unique(word string) string {
	*g.serial++
	return fmt.Sprintf("%s%03d", word, *g.serial)
}

// pool returns one that exists, or else a name that is written nowhere else.
func (g *layerMaker) pool() string {
	return []string{"a", "b", g.unique("gone"), g.unique("gone")}[g.IntN(4)]
}

func (g *layerMaker) workload() workloadID { return oracleWorkloads[g.IntN(len(oracleWorkloads))] }

func (g *layerMaker) target() fields { return fields{"kind": g.workload().kind} }

func (g *layerMaker) file(ending, text string) string {
	name := g.unique("f") + ending
	g.files[g.dir+"/"+name] = text
	return name
}

func (g *layerMaker) add(key string, item any) {
	items, _ := g.k[key].([]any)
	g.k[key] = append(items, item)
}

func (g *layerMaker) fileOrText(text string) string {
	if g.IntN(2) == 0 {
		return text
	}
	return g.file(".yaml", text)
}

// patch puts the text of a patch into its entry, or into a file.
func (g *layerMaker) patch(entry fields, patch any) fields {
	if text := asYAML(patch); g.IntN(2) == 0 {
		entry["patch"] = text
	} else {
		entry["path"] = g.file(".yaml", text)
	}
	return entry
}

func (g *layerMaker) operations() []fields {
	return [][]fields{
		{{"op": "add", "path": poolPointer, "value": g.pool()}},
		{{"op": "replace", "path": "/spec/template/spec/nodeSelector", "value": fields{"pool": g.pool()}}},
		{{"op": "add", "path": "/spec/replicas", "value": 1}, {"op": "replace", "path": poolPointer, "value": g.pool()}},
	}[g.IntN(3)]
}

func (g *layerMaker) builtin(list, kind string, config fields) {
	config["apiVersion"], config["kind"] = "builtin", kind
	if config["metadata"] == nil {
		config["metadata"] = fields{"name": g.unique("t")}
	}
	g.add(list, g.fileOrText(asYAML(config)))
}

func (g *layerMaker) selectorSpecs() []fields {
	return []fields{{"kind": g.workload().kind, "path": "spec/template/spec/nodeSelector", "create": true}}
}

func (g *layerMaker) replacement(source fields) fields {
	return fields{"source": source, "targets": []fields{{"select": g.target(), "fieldPaths": []string{poolField}}}}
}

// generated adds a ConfigMap with the key POOL, and returns that as the source of a replacement.
func (g *layerMaker) generated() fields {
	generator, pool := fields{"name": g.unique("settings")}, g.pool()
	source := fields{"kind": "ConfigMap", "name": generator["name"], "fieldPath": "data.POOL"}
	switch g.IntN(3) {
	case 0:
		generator["literals"] = []string{"OTHER=x", "POOL=" + pool}
	case 1:
		generator["envs"] = []string{g.file(".env", "OTHER=x\nPOOL="+pool+"\n")}
	default:
		generator["files"] = []string{"POOL=" + g.file(".txt", pool)}
	}
	if g.IntN(4) > 0 {
		g.add("configMapGenerator", generator)
		return source
	}
	generator["metadata"] = fields{"name": generator["name"]}
	delete(generator, "name")
	g.builtin("generators", "ConfigMapGenerator", generator)
	return source
}

func (g *layerMaker) written() fields {
	name := g.unique("written")
	g.add("resources", g.file(".yaml", asYAML(fields{"apiVersion": "v1", "kind": "ConfigMap", "metadata": fields{"name": name}, "data": fields{"A": "b", "POOL": g.pool()}})))
	return fields{"kind": "ConfigMap", "name": name, "fieldPath": "data.POOL"}
}

// layerSteps has each thing that a kustomization can do.
var layerSteps = []func(*layerMaker){
	func(g *layerMaker) { g.add("patches", g.patch(fields{}, g.workload().with(poolPointer, g.pool()))) },
	func(g *layerMaker) { g.add("patches", g.patch(fields{"target": g.target()}, g.operations())) },
	func(g *layerMaker) {
		g.add("patches", g.patch(fields{"target": fields{"labelSelector": "tier=front"}}, g.workload().with(poolPointer, g.pool())))
	},
	func(g *layerMaker) { // harmless, and in the same map as the fault
		g.add("patches", g.patch(fields{}, g.workload().with("/spec/template/spec/nodeSelector", fields{"topology.kubernetes.io/zone": nil})))
	},
	func(g *layerMaker) {
		g.add("patches", g.patch(fields{"target": g.target()}, []fields{{"op": "replace", "path": "/metadata/name", "value": g.unique("renamed")}}))
	},
	func(g *layerMaker) { g.add("patches", g.patch(fields{}, g.workload().with("/$patch", "delete"))) },
	func(g *layerMaker) {
		g.add("patchesStrategicMerge", g.fileOrText(asYAML(g.workload().with(poolPointer, g.pool()))+"---\n"+asYAML(g.workload().with("/spec/replicas", 2))))
	},
	func(g *layerMaker) {
		w := g.workload()
		g.add("patchesJson6902", g.patch(fields{"target": fields{"kind": w.kind, "name": w.name}}, g.operations()))
	},
	func(g *layerMaker) { g.k["namespace"] = []string{"shop", "other"}[g.IntN(2)] },
	func(g *layerMaker) { g.k["namePrefix"] = "p-" },
	func(g *layerMaker) { g.k["nameSuffix"] = "-s" },
	func(g *layerMaker) { g.k["commonLabels"] = fields{"tier": "front"} },
	func(g *layerMaker) { g.k["commonAnnotations"] = fields{"owner": "yes"} },
	func(g *layerMaker) {
		g.add("labels", fields{"pairs": fields{"pool": g.pool()}, "fields": g.selectorSpecs()})
	},
	func(g *layerMaker) { g.add("replicas", fields{"name": "web", "count": 1 + g.IntN(3)}) },
	func(g *layerMaker) { g.add("images", fields{"name": "app", "newTag": "1.20"}) },
	func(g *layerMaker) {
		g.add("secretGenerator", fields{"name": g.unique("keys"), "literals": []string{"A=b"}})
		g.k["generatorOptions"] = fields{"disableNameSuffixHash": g.IntN(2) == 0, "labels": fields{"made": "here"}}
	},
	func(g *layerMaker) { g.add("replacements", g.replacement(g.generated())) },
	func(g *layerMaker) {
		g.add("replacements", fields{"path": g.file(".yaml", asYAML(g.replacement(g.written())))})
	},
	func(g *layerMaker) {
		g.add("replacements", g.replacement(fields{"kind": g.workload().kind, "fieldPath": poolField}))
	},
	func(g *layerMaker) {
		source, name, w := []func() fields{g.written, g.generated}[g.IntN(2)](), g.unique("VAR"), g.workload()
		g.add("vars", fields{"name": name, "objref": fields{"apiVersion": "v1", "kind": "ConfigMap", "name": source["name"]}, "fieldref": fields{"fieldpath": "data.POOL"}})
		g.add("configurations", g.file(".yaml", asYAML(fields{"varReference": []fields{{"kind": w.kind, "path": poolPointer[1:]}}})))
		g.add("patches", g.patch(fields{}, w.with(poolPointer, "$("+name+")")))
	},
	func(g *layerMaker) {
		g.builtin("transformers", "PatchTransformer", g.patch(fields{"target": g.target()}, g.operations()))
	},
	func(g *layerMaker) {
		g.builtin("transformers", "PatchStrategicMergeTransformer", fields{"paths": []string{g.file(".yaml", asYAML(g.workload().with(poolPointer, g.pool())))}})
	},
	func(g *layerMaker) {
		w := g.workload()
		g.builtin("transformers", "PatchJson6902Transformer", fields{"target": fields{"kind": w.kind, "name": w.name}, "jsonOp": asYAML(g.operations())})
	},
	func(g *layerMaker) {
		g.builtin("transformers", "LabelTransformer", fields{"labels": fields{"pool": g.pool()}, "fieldSpecs": g.selectorSpecs()})
	},
	func(g *layerMaker) {
		g.builtin("transformers", "AnnotationsTransformer", fields{"annotations": fields{"pool": g.pool()}, "fieldSpecs": g.selectorSpecs()})
	},
	func(g *layerMaker) {
		g.builtin("transformers", "ReplacementTransformer", fields{"replacements": []fields{g.replacement(g.written())}})
	},
	func(g *layerMaker) {
		g.builtin("transformers", "ValueAddTransformer", fields{"value": g.pool(), "targets": []fields{{"selector": g.target(), "fieldPath": poolPointer[1:]}}})
	},
	func(g *layerMaker) {
		g.builtin("transformers", "NamespaceTransformer", fields{"metadata": fields{"name": g.unique("t"), "namespace": "shop"}, "fieldSpecs": []fields{{"path": "metadata/namespace", "create": true}}})
	},
	func(g *layerMaker) {
		g.builtin("transformers", "PrefixSuffixTransformer", fields{"prefix": "t-", "suffix": "-t", "fieldSpecs": []fields{{"path": "metadata/name"}}})
	},
	func(g *layerMaker) {
		g.builtin("transformers", "ReplicaCountTransformer", fields{"replica": fields{"name": "web", "count": 3}, "fieldSpecs": []fields{{"path": "spec/replicas", "create": true}}})
	},
	func(g *layerMaker) {
		g.builtin("transformers", "ImageTagTransformer", fields{"imageTag": fields{"name": "app", "newName": "mirror/app"}})
	},
	func(g *layerMaker) { g.k["sortOptions"] = fields{"order": "legacy"} },
	func(g *layerMaker) { // the request for 64Gi stays only if the schema merges the containers
		g.add("patches", g.patch(fields{}, oracleWorkloads[2].with("/spec/template/spec/containers", []fields{{"name": "c", "image": "app:2"}})))
	},
}

// randomRepository has a base, a component, a middle layer and two overlays. Its seed
// picks one step that it surely has, so that a few dozen seeds use them all.
func randomRepository(seed int) tree {
	g := &layerMaker{Rand: rand.New(rand.NewPCG(uint64(seed), 23)), files: tree{}, serial: new(int), dir: "base", k: fields{}}
	for _, w := range oracleWorkloads {
		container := fields{"name": "c", "image": "app"}
		o := w.with("/spec/template", fields{"metadata": fields{"labels": fields{"app": w.name}}, "spec": fields{"containers": []fields{container}}})
		put(put(o, poolPointer, g.pool()), "/spec/selector/matchLabels/app", w.name)
		switch w.kind {
		case "Deployment":
			container["ports"] = []fields{{"containerPort": 80, "hostPort": 80}}
		case "StatefulSet":
			claim := fields{"accessModes": []string{"ReadWriteOnce"}, "resources": fields{"requests": fields{"storage": "1Gi"}}}
			put(o, "/spec/volumeClaimTemplates", []fields{{"metadata": fields{"name": "data"}, "spec": claim}})
		default:
			put(container, "/resources/requests/memory", []string{"1Gi", "64Gi"}[g.IntN(2)])
		}
		g.add("resources", g.file(".yaml", asYAML(o)))
	}
	finish := func(next string, k fields) {
		for range g.IntN(3) {
			layerSteps[g.IntN(len(layerSteps))](g)
		}
		g.files[g.dir+"/kustomization.yaml"] = asYAML(g.k)
		g.dir, g.k = next, k
	}
	finish("extra", fields{"kind": "Component", "commonAnnotations": fields{"extra": "on"}})
	finish("middle", fields{"resources": []any{"../base"}})
	finish("prod", fields{"resources": []any{"../middle"}, "components": []any{"../extra"}})
	finish("test", fields{"bases": []any{"../base"}})
	layerSteps[seed%len(layerSteps)](g)
	if seed%len(layerSteps) == len(layerSteps)-1 {
		g.k["openapi"] = fields{"path": g.file(".json", rolloutSchema)}
	}
	finish("", nil)
	return g.files
}

func TestRandomRepositoriesAreCheckedAsKustomizeBuildsThem(t *testing.T) {
	seeds, builds, lines := *rounds*len(layerSteps), 0, 0
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			o, top := oracle{t, randomRepository(seed), tree{"cluster.yaml": oracleCluster}}, t.TempDir()
			for name, text := range o.files {
				if os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o755) != nil || os.WriteFile(filepath.Join(top, name), []byte(text), 0o644) != nil {
					t.Fatal("cannot write ", name)
				}
			}
			made := o.compare(top)
			if builds += len(made); len(made) == 2 {
				var want []convert.Finding
				for _, b := range made {
					want = append(want, o.check(b.printed()).Findings...)
				}
				got := o.check(o.files).Findings
				o.mustEqual("the findings of the whole", verdicts(got, false), verdicts(want, false))
				lines += o.checkLines(got)
			}
			if t.Failed() {
				t.Log(o.files)
			}
		})
	}
	if t.Logf("%d builds, %d lines", builds, lines); builds < seeds*3/2 || lines < seeds {
		t.Error("too few were compared")
	}
}

var missingPool = regexp.MustCompile(`gone\d+`)

// checkLines expects a finding about a pool at the line that names it, or at the key of the map that does.
func (o oracle) checkLines(findings []convert.Finding) (count int) {
	for _, f := range findings {
		pool := missingPool.FindString(f.Message)
		if pool == "" {
			continue
		}
		count++
		lines := strings.Split(o.files[f.File], "\n")[f.Line-1:]
		if strings.HasSuffix(lines[0], "nodeSelector:") || strings.HasSuffix(lines[0], "value:") {
			lines = lines[1:]
		}
		if !strings.Contains(lines[0], pool) {
			isSource := func(name string) bool { return strings.Contains(o.files[name], pool) }
			names := slices.DeleteFunc(o.files.names(), func(name string) bool { return !isSource(name) })
			o.Errorf("%s:%d has %q; %s is in %s", f.File, f.Line, lines[0], pool, names)
		}
	}
	return count
}
