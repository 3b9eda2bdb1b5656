package devworkspace_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/ruletest"
)

const (
	nodes = `{apiVersion: v1, kind: Node, metadata: {name: ide, labels: {pool: ide, topology.kubernetes.io/zone: a}}}
---
{apiVersion: v1, kind: Node, metadata: {name: gpu, labels: {pool: gpu, topology.kubernetes.io/zone: a}}, spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}}`
	plainNamespace = `{apiVersion: v1, kind: Namespace, metadata: {name: ada-che}}`
	userNamespace  = `{apiVersion: v1, kind: Namespace, metadata: {name: ada-che, labels: {che.eclipse.org/workspace-namespace-owner-uid: u}}}`
	farClass       = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: far}, provisioner: ebs.csi.aws.com, volumeBindingMode: WaitForFirstConsumer,
  allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [b]}]}]}`
	sandbox = `{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: h, scheduling: {nodeSelector: {pool: none}}}`

	ownConfig = `controller.devfile.io/devworkspace-config: {name: own, namespace: ops}`
	onGPU     = `pod-overrides: {spec: {nodeSelector: {pool: gpu}, tolerations: [{key: nvidia.com/gpu, operator: Exists}]}}`
)

func workspace(attributes, components string) string {
	return `{apiVersion: workspace.devfile.io/v1alpha2, kind: DevWorkspace, metadata: {name: w, namespace: ada-che},
  spec: {started: true, template: {attributes: {` + attributes + `}, components: [` + components + `]}}}`
}

func config(name, fields string) string {
	return `{apiVersion: controller.devfile.io/v1alpha1, kind: DevWorkspaceOperatorConfig, metadata: {name: ` + name + `, namespace: ops}, config: {workspace: {` + fields + `}}}`
}

func cheCluster(spec string) string {
	return `{apiVersion: org.eclipse.che/v2, kind: CheCluster, metadata: {name: che, namespace: che}, spec: {` + spec + `}}`
}

func TestCheck(t *testing.T) {
	global := config("devworkspace-operator-config", "storageClassName: far")
	selecting := func(pool string) string { return `pod-overrides: {spec: {nodeSelector: {pool: ` + pool + `}}}` }
	// Each want starts with the severity, object and rule of the one finding.
	for name, c := range map[string]struct {
		objects []string
		want    string
	}{
		"own selector":        {[]string{plainNamespace, workspace(selecting("none"), "")}, "error DevWorkspace placement"},
		"no Namespace":        {[]string{workspace(selecting("none"), "")}, "warning DevWorkspace placement"},
		"top level is last":   {[]string{plainNamespace, workspace(selecting("ide"), "{name: c, attributes: {"+selecting("none")+"}}")}, ""},
		"null deletes a key":  {[]string{plainNamespace, workspace(selecting("null"), "{name: c, attributes: {"+selecting("none")+"}}")}, ""},
		"taint":               {[]string{plainNamespace, workspace(selecting("gpu"), "")}, "error DevWorkspace placement"},
		"a GPU tolerates it":  {[]string{plainNamespace, workspace(selecting("gpu"), "{name: c, attributes: {container-overrides: {resources: {limits: {nvidia.com/gpu: 1}}}}}")}, ""},
		"global class":        {[]string{plainNamespace, farClass, global, workspace("", "")}, "error DevWorkspace placement"},
		"ephemeral":           {[]string{plainNamespace, farClass, global, workspace("controller.devfile.io/storage-type: ephemeral", "")}, ""},
		"named over global":   {[]string{plainNamespace, farClass, global, config("own", "storageClassName: near"), workspace(ownConfig, "")}, ""},
		"global under named":  {[]string{plainNamespace, farClass, global, config("own", "pvcName: mine"), workspace(ownConfig, "")}, "error DevWorkspace placement"},
		"named one is absent": {[]string{plainNamespace, farClass, global, workspace(ownConfig, "")}, ""},
		"claim exists": {[]string{
			plainNamespace, farClass, global, workspace("", ""),
			`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: claim-devworkspace, namespace: ada-che}, spec: {volumeName: v}}`,
		}, ""},
		"runtime attribute": {[]string{plainNamespace, sandbox, workspace("controller.devfile.io/runtime-class: sandbox", "")}, "error DevWorkspace placement"},
		"said once":         {[]string{userNamespace, cheCluster("devEnvironments: {nodeSelector: {pool: none}}"), workspace("", "")}, "error CheCluster placement"},
		"replaced already":  {[]string{userNamespace, cheCluster("devEnvironments: {nodeSelector: {pool: ide}}"), workspace(onGPU, "")}, "warning DevWorkspace pod-overrides"},
		"not Che's":         {[]string{plainNamespace, cheCluster("devEnvironments: {nodeSelector: {pool: ide}}"), workspace(onGPU, "")}, ""},
		"asks for the same": {[]string{userNamespace, cheCluster("devEnvironments: {nodeSelector: {pool: ide}}"), workspace(selecting("ide"), "")}, ""},
		"gateway":           {[]string{cheCluster("networking: {auth: {gateway: {deployment: {nodeSelector: {pool: gpu}}}}}")}, "error CheCluster placement"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			o := ruletest.Run(t, convert.Config{Check: true}, strings.Join(append(c.objects, nodes), "\n---\n"))
			for _, f := range o.Findings {
				got = append(got, string(f.Severity)+" "+f.Object.Kind+" "+f.Rule)
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("want %q, got %+v", c.want, o.Findings)
			}
		})
	}
}

func TestAClassIsReplacedWhereItIsWritten(t *testing.T) {
	input := strings.Join([]string{
		config("devworkspace-operator-config", "storageClassName: far"), workspace("note: far", ""), cheCluster("devEnvironments: {defaultEditor: far}"),
	}, "\n---\n")
	got := ruletest.Run(t, convert.Config{ReplaceClasses: []string{"far:near"}}, input).Passes().Text
	if want := strings.Replace(input, "far", "near", 1); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAFixSaysWhatAWorkspaceLoses(t *testing.T) {
	migrate := func(cfg convert.Config, cluster string) ruletest.Outcome {
		return ruletest.Run(t, cfg, strings.Join([]string{cluster, userNamespace, workspace(onGPU, "")}, "\n---\n"))
	}
	legacy := cheCluster(`components: {cheServer: {extraProperties: {CHE_WORKSPACE_POD_TOLERATIONS__JSON: '[{"key": "ide", "operator": "Exists"}]'}}}`)
	migrate(convert.Config{}, legacy).Passes("this fix leaves DevWorkspace ada-che/w without the tolerations in pod-overrides (nvidia.com/gpu)")

	migrate(convert.Config{WorkspaceSelector: "pool=ide"}, cheCluster("")).Passes("this fix takes DevWorkspace ada-che/w off the nodes asked for in pod-overrides (pool=gpu)")

	v1 := strings.Replace(cheCluster("server: {workspacePodNodeSelector: {pool: ide}}"), "/v2", "/v1", 1)
	for _, f := range migrate(convert.Config{To: "v2"}, v1).Passes().Findings {
		if f.Rule == "pod-overrides" {
			t.Errorf("the selector only moved, but: %s", f.Message)
		}
	}
}
