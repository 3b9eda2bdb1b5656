package leftovers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/testfiles"
)

var longNames = strings.NewReplacer(
	"SELECTOR", "CHE_WORKSPACE_POD_NODE__SELECTOR", "TOLERATIONS", "CHE_WORKSPACE_POD_TOLERATIONS__JSON", " K_", " CHE_INFRA_KUBERNETES_")

func clusterWith(properties string) string {
	return "apiVersion: org.eclipse.che/v2\nkind: CheCluster\nmetadata: {name: che}\nspec: {components: {cheServer: {extraProperties: {" + properties + "}}}}\n"
}

func leftoversOf(t *testing.T, name, text string) []convert.Finding {
	t.Helper()
	result, err := convert.Run(convert.Config{}, convert.Input{Files: []convert.File{{Name: name, Data: []byte(text), Found: true}}})
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(result.Findings, func(f convert.Finding) bool { return f.Rule != "leftovers" })
}

// pasted gives a finding's line and the innermost part of its YAML to paste.
func pasted(f convert.Finding) string {
	_, yaml, ok := strings.Cut(f.Advice, ":\n")
	if !ok {
		return fmt.Sprint(f.Line)
	}
	file := &manifest.File{Data: []byte(yaml)}
	manifest.Read(file)
	n := file.Objects()[0].Root
	for e := n.Entries(); len(e) == 1 && e[0].Value.IsMap(); e = n.Entries() {
		n = e[0].Value
	}
	return fmt.Sprint(f.Line, " ", manifest.Inline(n))
}

func TestLeftovers(t *testing.T) {
	const (
		configMap  = "apiVersion: v1\nkind: ConfigMap\n"
		deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: d}\nspec:\n template:\n  spec:\n   containers:\n"
		ab         = " {a: b}"
	)
	for _, c := range []struct {
		file, text string
		want       []string
	}{
		{"che.env", "# SELECTOR=a=x\nSELECTOR=a=b # why\nexport SELECTOR=\"a=b\"\nX=1 # SELECTOR=a=x\nMY_SELECTOR=a=x\nY=${SELECTOR:-x}\nSELECTOR=$POOL\n", []string{"2" + ab, "3" + ab, "7"}},
		{".env.prod", "CHE_HOST=che.example.com\n", []string{"1 {hostname: che.example.com}"}},
		{"che.properties", "! che.workspace.pod.node_selector=a=x\nche.workspace.pod.node_selector = a=b,\\\n   c=d\nche.limits.user.workspaces.count: 2\nche.limits.user.workspaces.run.count 3\nmy.che.host=x\n",
			[]string{"2 {a: b, c: d}", "4 {maxNumberOfWorkspacesPerUser: 2}", "5 {maxNumberOfRunningWorkspacesPerUser: 3}"}},
		{"stored.properties", `che.workspace.pod.node_selector=a\=b` + "\n" + `che.workspace.pod.tolerations_json=[{"key"\:"k"}]`, []string{"1" + ab, "2 {tolerations: [{key: k}]}"}},
		{"install.sh", "docker run -e SELECTOR=a=b -e 'SELECTOR=c=d' che\necho $SELECTOR: done\n[ \"$SELECTOR\" == x ]\n", []string{"1" + ab, "1 {c: d}"}},
		{"patch.sh", `kubectl patch checluster che -p '{"spec":{"components":{"cheServer":{"extraProperties":{"SELECTOR":"a=b"}}}}}'`, []string{"1" + ab}},
		{"login.sh", "CHE_HOST=$(kubectl get route)\n", nil},
		{"Dockerfile", "ENV SELECTOR a=b\n", []string{"1" + ab}},
		{"README.md", "SELECTOR: a=b\n", nil},
		{"guide.md.j2", "SELECTOR: {{ x }}\n", nil},
		{"main.go", "const SELECTOR = 1\n", nil},
		{"t.yaml.j2", "{# SELECTOR: a=x\n#}\n  SELECTOR: a=b # why\n  SELECTOR: '{{ s }}'\n  SELECTOR: >-\n    a=b\n  SELECTOR: null\n  x: {{ SELECTOR }}\n  # SELECTOR: a=x\n", []string{"3" + ab, "4", "5" + ab}},
		{"t.yaml", "{{/*\nSELECTOR: a=x\n*/}}\nenv:\n- name: SELECTOR\n  value: {{ .Values.SELECTOR }}\n- value: a=b\n  name: SELECTOR\n- name: SELECTOR\n  valueFrom: {}\n- {name: SELECTOR, value: 'a=b'}\n- name: X\n  key: SELECTOR\n",
			[]string{"5", "8" + ab, "9", "11" + ab}},
		{"size.yaml.j2", "pvcStrategy: per-workspace\ncustomCheProperties:\n K_PVC_QUANTITY: 5Gi\n", []string{"3 {perWorkspaceStrategyPvcClaimSize: 5Gi}"}},
		{"values.yaml", "spec:\n  components:\n    cheServer:\n      extraProperties:\n        SELECTOR: a=b\n        # TOLERATIONS: x\n", []string{"5" + ab}},
		{"old/values.yaml", "che:\n  logLevel: INFO\n  workspace: {podNodeSelector: a=b}\ncheWorkspacePodTolerations:\n- key: k\nglobal: {cheWorkspacePVCStorageClassName: ''}\n",
			[]string{"2 {logLevel: INFO}", "3" + ab, "4 {tolerations: [{key: k}]}"}},
		{"old/values.yaml.gotmpl", "che:\n  workspace:\n    podNodeSelector: a=b\nother:\n  podNodeSelector: a=x\n", []string{"3" + ab}},
		{"other/values.yaml", "podNodeSelector: a=b\nglobal: {ingressDomain: example.com}\n", nil},
		{"argo.yaml", "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  source:\n    helm:\n      parameters:\n      - {name: che.workspace.podNodeSelector, value: a=b}\n      values: |\n        # SELECTOR: a=x\n        props:\n          SELECTOR: a=b\n", []string{"7" + ab, "11" + ab}},
		{"ops.yaml", "- {op: add, path: /spec/server/customCheProperties/SELECTOR, value: a=b}\n- {op: remove, path: /spec/server/customCheProperties/TOLERATIONS}\n", []string{"1" + ab}},
		{"map.yaml", configMap + "metadata: {name: che}\ndata:\n  SELECTOR: a=b\n  JAVA_OPTS: -Xmx1g -Dche.workspace.pod.node_selector=a=b -Dx=y\n  notes.md: 'SELECTOR=a=x'\n  che.properties: |\n    x=y\n    che.workspace.pod.tolerations_json=[{\"key\": \"k\"}]\n",
			[]string{"5" + ab, "6" + ab, "10 {tolerations: [{key: k}]}"}},
		{"mounted.yaml", configMap + "metadata:\n  annotations: {che.eclipse.org/env-name: SELECTOR}\ndata: {s: a=b}\n", []string{"4" + ab}},
		{"generated.yaml", configMap + "metadata: {name: che, ownerReferences: [{kind: CheCluster}]}\ndata: {SELECTOR: a=b}\n", nil},
		{"labelled.yaml", configMap + "metadata: {name: che, labels: {app.kubernetes.io/managed-by: che-operator}}\ndata: {SELECTOR: a=b}\n", nil},
		{"ignored.yaml", configMap + "metadata: {annotations: {berth/ignore: leftovers}}\ndata: {SELECTOR: a=b}\n---\n" + configMap + "data: {SELECTOR: a=b}\n", []string{"8" + ab}},
		{"applied.yaml", configMap + "metadata:\n  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: '{\"data\":{\"SELECTOR\":\"a=b\"}}'\n", nil},
		{"secret.yaml", "apiVersion: v1\nkind: Secret\nstringData: {SELECTOR: a=b}\n", []string{"3"}},
		{"sops.yaml", "data:\n  CHE_LOG_LEVEL: ENC[AES256_GCM,data:AA]\nsops: {mac: x}\n", []string{"2"}},
		{"list.yaml", "kind: List\nitems:\n- kind: CheCluster\n  spec: {server: {customCheProperties: {SELECTOR: a=b}}}\n  sops: {mac: x}\n", []string{"4" + ab}},
		{"server.yaml", deployment + "   - image: che-server\n     env:\n     - {name: CHE_HOST, value: h}\n     - {name: SELECTOR, valueFrom: {configMapKeyRef: {key: SELECTOR}}}\n", []string{"10 {hostname: h}", "11"}},
		{"dashboard.yaml", deployment + "   - env: [{name: CHE_HOST, value: h}]\n", nil},
		{"options.yaml", clusterWith(`JAVA_OPTS: -Dche.workspace.pod.node_selector=a=b`), []string{"4" + ab}},
		{"replace.yaml", "replacements:\n- targets:\n  - fieldPaths: [spec.components.cheServer.extraProperties.SELECTOR]\n", []string{"3"}},
	} {
		text := longNames.Replace(c.text)
		for _, text := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
			var got []string
			for _, f := range leftoversOf(t, c.file, text) {
				got = append(got, pasted(f))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%s: got %q, want %q", c.file, got, c.want)
			}
		}
	}
}

func FuzzLeftoversNeverPanic(f *testing.F) {
	f.Add(longNames.Replace("- name: SELECTOR\n  value: {{ x }}\n'SELECTOR=a=b' -Dche.host=\\\n{# #}cheImage:"))
	f.Add(longNames.Replace(clusterWith(`SELECTOR: "${A}", JAVA_OPTS: -Dche.host=h`)))
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a.j2", "a.yaml"} {
			for _, f := range leftoversOf(t, name, text) {
				if f.Line < 1 || f.Advice == "" {
					t.Errorf("a finding lacks its line or advice: %+v", f)
				}
			}
		}
	})
}

func TestLeftoversInReferenceFiles(t *testing.T) {
	for name, lines := range map[string][]int{
		"public/che-v1-agile-integration.yaml.j2":                   {17},
		"public/che-v1-iot.yaml.j2":                                 {15},
		"public/che-v1-serverless-before.yaml.j2":                   {16},
		"public/che-v1-streaming-before.yaml.j2":                    {16},
		"public/che-v2-camel.yaml.j2":                               {12},
		"public/che-v2-edge.yaml.j2":                                {13},
		"public/che-v2-serverless-after.yaml.j2":                    {13},
		"public/che-v2-streaming-after.yaml.j2":                     {12},
		"public/che-v2-helm-values.yaml":                            {30, 31, 33, 34, 35},
		"public/che-v2-helm-template.yaml":                          nil,
		"gitops-repo/charts/che-instance/templates/checluster.yaml": {11},
		"gitops-repo/charts/che-instance/values.yaml":               {3},
		"gitops-repo/che/base/che.env":                              {2, 4},
		"gitops-repo/che/base/kustomization.yaml":                   {13, 14},
		"gitops-repo/clusters/prod/edge-checluster.yaml":            {10},
		"gitops-repo/exports/checlusters.yaml":                      nil,
		"gitops-repo/secrets/partner-checluster.sops.yaml":          {10},
	} {
		t.Run(name, func(t *testing.T) {
			var got []int
			for _, f := range leftoversOf(t, name, testfiles.Read(t, testfiles.Find(t, name))) {
				got = append(got, f.Line)
			}
			if !slices.Equal(got, lines) {
				t.Errorf("%s: leftovers on lines %v, want %v", name, got, lines)
			}
		})
	}
}
