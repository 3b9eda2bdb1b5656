package main

import (
	"strings"
	"testing"
)

const (
	exportedNodes = `apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    labels: {pool: old, topology.kubernetes.io/zone: a}
    name: node-a
- apiVersion: v1
  kind: Node
  metadata:
    labels: {pool: new, topology.kubernetes.io/zone: b}
    name: node-b
kind: List
`
	exportedVolume = `apiVersion: v1
kind: PersistentVolume
metadata:
  name: pv-1
  resourceVersion: "7"
  uid: 1-2-3
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  claimRef: {name: data, namespace: shop}
  csi: {driver: disk.example.com, volumeHandle: vol-1}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - {key: topology.kubernetes.io/zone, operator: In, values: [a]}
status: {phase: Bound}
`
	exportedClaim = `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop, resourceVersion: "8", uid: 4-5-6}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: pv-1}
status: {phase: Bound}
`
	podWithVolume = `apiVersion: v1
kind: Pod
metadata: {name: db, namespace: shop}
spec:
  containers: [{name: db, image: db}]
  nodeSelector:
    pool: old
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
`
	strandingMove = "migrate --write --keep-going --replace-label pool=old:pool=new db.yaml "
)

func asExportedList(objects ...string) string {
	text := "apiVersion: v1\nitems:\n"
	for _, o := range objects {
		text += "- " + strings.ReplaceAll(strings.TrimSuffix(o, "\n"), "\n", "\n  ") + "\n"
	}
	return text + "kind: List\n"
}

func TestADamagedExportStopsAMove(t *testing.T) {
	volumes := asExportedList(exportedVolume, exportedClaim)
	beforeAffinity, _, _ := strings.Cut(exportedVolume, "  nodeAffinity")
	for text, want := range map[string]string{
		volumes:     "cannot reach the volume",
		"":          "holds no object",
		"# later\n": "holds no object",
		"apiVersion: v1\nitems: []\nkind: List\n":                                          "holds no object",
		"NAME   CAPACITY   STATUS\npv-1   1Gi        Bound\n":                              "this is a table",
		"error: You must be logged in to the server (Unauthorized)\n":                      "the export failed",
		"Error from server (Forbidden): persistentvolumes: no\n":                           "the export failed",
		asExportedList(exportedClaim) + "error: the server has gone\n":                     "the export failed",
		volumes + exportedNodes:                                                            "a second List starts here",
		"apiVersion: v1\nitems: []\nkind: List\n" + exportedNodes:                          "a second List starts here",
		exportedVolume + exportedClaim:                                                     "a second object starts here",
		exportedNodes + "---\n" + strings.TrimSuffix(volumes, "kind: List\n"):              "cut short",
		exportedClaim + "---\n" + beforeAffinity:                                           "cut short",
		asExportedList(exportedClaim) + "metadata: {continue: abc}\n":                      "only one page",
		strings.Replace(volumes, "    nodeAffinity", "    \u00a0nodeAffinity", 1):          "U+00A0",
		strings.Replace(volumes, "volumeName: pv-1", "volumeName: pv-1, volumeName: x", 1): "volumeName is written twice",
	} {
		for _, with := range []string{"--with exports/nodes.yaml --with exports/volumes.yaml", "--with exports"} {
			input := tree{"db.yaml": podWithVolume, "exports/nodes.yaml": exportedNodes, "exports/volumes.yaml": text}
			dir := input.enter(t)
			berth("", words(strandingMove+with)...).expect(t, exitFindings, want)
			readTree(t, dir).mustEqual(t, input)
		}
	}
}

func TestNoCutOfAnExportLetsAMoveThrough(t *testing.T) {
	volumes := asExportedList(exportedClaim, exportedVolume)
	tree{"db.yaml": podWithVolume, "nodes.yaml": exportedNodes}.enter(t)
	for end := range len(volumes) {
		if out := berth(volumes[:end], words(strandingMove+"--with nodes.yaml --with -")...); out.code != exitFindings {
			t.Fatalf("exit %d with this export:\n%s", out.code, volumes[:end])
		}
	}
}

func TestAMoveWarnsOfAClaimExportedWithoutItsVolume(t *testing.T) {
	tree{"db.yaml": podWithVolume, "nodes.yaml": exportedNodes}.enter(t)
	berth(exportedClaim, words(strandingMove+"--strict --with nodes.yaml --with -")...).
		expect(t, exitFindings, "warning: Pod shop/db: claim shop/data is bound to a volume that the export lacks")
}

func TestWithNeedsSomethingToUse(t *testing.T) {
	tree{"db.yaml": podWithVolume, "none/notes.txt": "later"}.enter(t)
	for _, text := range []string{
		`{"apiVersion": "v1", "kind": "Status", "status": "Failure"}`, "apiVersion: v1\nkind: Config\nclusters: []\n",
		"apiVersion: v1\nkind: Service\nmetadata: {name: a}\n", "node/a\nnode/b\n", "items: {{ .Nodes }}\n",
	} {
		berth(text, words("check db.yaml --with -")...).expect(t, exitFindings, "<stdin>:1: error:", "can use")
	}
	berth("", words("check db.yaml --with none")...).expect(t, exitFindings, "holds no object")
}

func TestAFlawWeighsWhatItLoses(t *testing.T) {
	const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	edit := func(old, new string) string { return strings.Replace(podWithVolume, old, new, 1) }
	for text, want := range map[string]string{
		podWithVolume + "  nodeSelector: {disk: ssd}\n":                                   "a.yaml:9: error: Pod shop/db: nodeSelector is written twice",
		podWithVolume + "spec: {containers: []}\n":                                        "a.yaml:9: error: Pod shop/db: spec is written twice",
		podWithVolume + configMap:                                                         "a.yaml:9: error: ConfigMap a: a second object starts here",
		podWithVolume + "  nodeSelector: {pool: old, disk: ssd}\n":                        "berth: 0 errors;",
		configMap + "data: {a: '1', a: '2'}\n":                                            "a.yaml:4: warning: ConfigMap a: a is written twice",
		configMap + "data: {a: '1', a: '1'}\n":                                            "berth: 0 errors;",
		`{"apiVersion": "v1", "kind": "Pod", "spec": {"nodeName": "a", "nodeName": "b"}}`: "error: Pod: nodeName is written twice",
		"on: push\non: pull_request\n":                                                    "berth: 0 errors;",
		"web:\n  nodeSelector: {pool: old}\nweb:\n  replicas: 1\n":                        "a.yaml:3: error: web is written twice",
		edit("  nodeSelector:\n    pool", "\u00a0\u00a0nodeSelector:\n    pool"):          "a.yaml:6: error: a no-break space",
		edit("pool: old", "pool:\u00a0old"):                                               "a.yaml:7: error: Pod shop/db: the invisible character U+00A0",
		edit("kind: Pod", "kind: Pod\u200b"):                                              "U+200B",
		"# joined\n\ufeff" + podWithVolume:                                                "a.yaml:2: error:",
		configMap + "\ufeff---\n" + podWithVolume:                                         "a.yaml:4: error: a byte-order mark",
		configMap + "data: {a: 'Prix\u00a0: 5 €'}\n":                                      "berth: 0 errors;",
		strings.Join(strings.Split(podWithVolume, ""), "\x00"):                            "error: the text is not UTF-8",
	} {
		tree{"a.yaml": text, "b.yaml": plainObject}.enter(t)
		if out := berth("", "check", "."); !strings.Contains(out.stdout+out.stderr, want) {
			t.Errorf("%q lacks %q:\n%s%s", text, want, out.stdout, out.stderr)
		}
	}
}

func TestAMoveKeepsMarksAndAnchors(t *testing.T) {
	for _, text := range []string{
		"\ufeff" + podWithVolume + "---\n\ufeff" + strings.Replace(podWithVolume, "db,", "db2,", 1),
		strings.Replace(podWithVolume, "pool: old", "pool: &pool old", 1),
		strings.Replace(podWithVolume, "\n    pool: old", " &selector {pool: &pool old}", 1),
	} {
		out := berth(text, words("migrate --replace-label pool=old:pool=new -")...).expect(t, exitDone)
		equal(t, out.stdout, strings.ReplaceAll(text, " old", " new"))
	}
}

func TestNoEditMakesKubectlAndKustomizeDisagree(t *testing.T) {
	pods := func(first, second, spec string) string {
		return "apiVersion: v1\nkind: List\nitems:\n" +
			"- {apiVersion: v1, kind: Pod, metadata: {name: a" + first + "}, spec: &pod {nodeSelector: {pool: old}}}\n" +
			"- {apiVersion: v1, kind: Pod, metadata: {name: b" + second + "}, spec: " + spec + "}\n"
	}
	const ignored, late = ", annotations: {berth/ignore: pool-move}", "{nodeSelector: {pool: old}, <<: *pod}"
	move := words("migrate --replace-label pool=old:pool=new -")
	berth(pods(ignored, "", late), move...).expect(t, exitFindings, "kubectl would replace nodeSelector")
	berth(pods("", ignored, late), move...).expect(t, exitFindings, "kubectl would replace nodeSelector")
	equal(t, berth(pods("", "", late), move...).expect(t, exitDone).stdout, strings.ReplaceAll(pods("", "", late), "old", "new"))
	berth(pods("", "", "{<<: {nodeSelector: {pool: a}}, <<: *pod}"), "check", "-").expect(t, exitFindings, "kubectl replaces nodeSelector")
}

func TestATemplateBesideAManifestIsNoSyntaxError(t *testing.T) {
	for _, line := range []string{
		"zones: [${region}a]", `zones: ${jsonencode({a: 1})}`, "${EXTRA}\nb: 1", "$EXTRA\nb: 1", "a: ${x ? y : z}", "image: @image@", "a: %NAME%",
		`"a": {{ .A }}-b`, "{# note #}", "a: [#{Zone}#]",
	} {
		template := "apiVersion: v1\nkind: ConfigMap\n" + line + "\n"
		dir := tree{"db.yaml": podWithVolume, "t.yaml": template}.enter(t)
		berth("", words("migrate --write --replace-label pool=old:pool=new .")...).expect(t, exitDone)
		readTree(t, dir).mustEqual(t, tree{"db.yaml": strings.Replace(podWithVolume, "old", "new", 1), "t.yaml": template})
	}
	berth("apiVersion: v1\nkind: ConfigMap\na: ${A}\nb: [\n", "check", "-").expect(t, exitFindings, "not valid YAML")
}

func TestASecondRunOnValuesSucceeds(t *testing.T) {
	tree{"prod.yaml": "nodeSelector:\n  beta.kubernetes.io/os: linux\n"}.enter(t)
	berth("", words("migrate --write --modernize prod.yaml")...).expect(t, exitDone, "1 file written")
	berth("", words("migrate --write --modernize prod.yaml")...).expect(t, exitDone, "0 files written")
}

func TestNoLibraryErrorShowsASecret(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nstringData:\n  password: "
	const crd = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "as.x.io"}, "spec": {"group": "x.io", "names": {"kind": "A"},
"versions": [{"name": "v1", "schema": {"openAPIV3Schema": {"type": "object", "properties": {"password": {"type": "string", "pattern": "^a$", "maxLength": 2}}}}}]}}`
	if out := berth(secret+"*SEKRET\n", "fn").expect(t, exitCannotRun, "is an alias"); strings.Contains(out.stderr, "SEKRET") {
		t.Errorf("the function shows the password: %s", out.stderr)
	}
	for name, texts := range map[string][]string{
		"a.yaml": {secret + "*Ж-SEKRET\n", secret + "*SEKRET\n", secret + "\"\\SEKRET\"\n", secret + "SEKRET: a\n", crd + `{"apiVersion": "x.io/v1", "kind": "A", "password": "SEKRET"}`},
		"a.json": {`{"apiVersion": "v1", "kind": "Secret", "a": "b" ZSEKRET}`},
		"a.jsonnet": {
			"{password: 'SEKRET' a: 1}", "{password: 'a' 'SEKRET'}", "local a = 1 'SEKRET'; a", "{a: std.parseInt('SEKRET')}", "{a: error {password: 'SEKRET'}}",
			"{a: std.assertEqual({password: 'SEKRET'}, {})}", "{a: std.parseYaml('a: !!int SEKRET')}",
		},
	} {
		for _, text := range texts {
			tree{name: text}.enter(t)
			out := berth("", "check", name)
			if all := out.stdout + out.stderr; out.code == exitDone || strings.Contains(all, "SEKRET") || strings.Contains(all, "'Z'") {
				t.Errorf("%q gives exit %d:\n%s", text, out.code, all)
			}
		}
	}
}
