package runbook

import (
	"maps"
	"slices"
	"strings"
)

const cheCluster = "CheCluster.org.eclipse.che"

var cheRules = []string{"che-v2", "che-properties", "workspace-storage", poolMove, modernize}

const workspacesRestartAgain = "Workspaces restart once more, and a volume that was made meanwhile stays tied to its node or zone."

var che = system{before: prepareV2, after: awaitChe, rows: []row{
	{
		rules: cheRules, kind: cheCluster, method: update,
		paths: slices.Collect(maps.Keys(cheAnnotations)),
		effect: "Che copies its node selector and tolerations to every user namespace. **Running workspaces restart** when they are next reconciled. " +
			"A workspace whose volume is tied to a node or zone outside the selector stays Pending.",
		advice:  "**Running workspaces restart.**",
		lasting: workspacesRestartAgain,
	},
	{
		rules: cheRules, kind: cheCluster, method: update,
		paths:  []string{"spec.components.cheServer", "spec.server.customCheProperties", "spec.server.cheServerEnv"},
		effect: "The Che server's pod restarts, as its settings change.",
		advice: "The Che server restarts.",
	},
	{
		rules: cheRules, kind: cheCluster, method: update,
		paths:   []string{"spec.devEnvironments.storage.pvcStrategy", "spec.storage.pvcStrategy"},
		effect:  "New workspaces get the new storage strategy. Existing ones keep theirs, and no data moves.",
		lasting: "Workspaces that were made meanwhile keep the new storage strategy.",
	},
	{rules: cheRules, kind: cheCluster, method: update, paths: []string{"spec"}},
	{rules: cheRules, kind: cheCluster, method: update, paths: []string{converted}, effect: "The v2 CheCluster needs Che 7.50 or later."},
	{
		rules: []string{"workspace-storage"}, kind: "DevWorkspace.workspace.devfile.io", method: switchStorage,
		paths:   []string{"spec.template.attributes"},
		effect:  "A workspace whose storage type changes restarts **with empty storage**. No data moves.",
		lasting: "A workspace gets its old data back only if the old claim still exists, and no longer sees what it wrote meanwhile.",
		advice: "**The workspace starts with empty storage, without its projects and any work that was not pushed.** Have its owner push and stop it first. " +
			"The old data stays on the old claim for now, but a shared claim is deleted with the last workspace that still uses it, and ephemeral storage is lost at every stop.",
	},
	{
		rules: []string{"namespace-annotations"}, kind: "Namespace",
		method:  annotateNamespace,
		paths:   []string{"metadata.annotations"},
		effect:  "Workspaces in the annotated namespaces restart when they are next reconciled, and follow the annotations from then on.",
		advice:  "**Running workspaces restart.**",
		lasting: workspacesRestartAgain,
	},
}}

var (
	annotateNamespace = updateTogether("Apply the Namespaces")
	switchStorage     = &method{phase: guarded, apply: item.switchStorage, undo: item.undo}
)

func (i item) switchStorage() step {
	s := i.lossyStep("switch the storage of")
	i.apply(&s)
	return s
}

// cheAnnotations maps the fields that Che copies to its users' namespaces to their annotations.
var cheAnnotations = map[string]string{
	"spec.devEnvironments.nodeSelector":    "node-selector",
	"spec.devEnvironments.tolerations":     "pod-tolerations",
	"spec.server.workspacePodNodeSelector": "node-selector",
	"spec.server.workspacePodTolerations":  "pod-tolerations",
}

func awaitChe(items []item) step {
	s := step{title: "Wait for Che"}
	for _, i := range items {
		if i.kind() != cheCluster {
			continue
		}
		for _, f := range i.Fields {
			if annotation := cheAnnotations[fieldName(f.Path)]; annotation != "" {
				s.note("Every user's namespace must get the new annotations.")
				s.run("retry che_annotated %s %s %s", i.saved("new"), jsonPath(f.Path), annotation)
			}
		}
		ready := "{.status.chePhase}=Active"
		if strings.HasSuffix(i.Object.APIVersion, "/v1") {
			ready = "{.status.cheClusterRunning}=Available"
		}
		s.note("Che must be ready. Its status does not say which change it is about, so the operator first gets ten seconds to begin.")
		s.run("sleep 10")
		s.run("%s wait -f %s --for=%s --timeout=15m", kubectl, i.saved("new"), shellWord("jsonpath="+ready))
	}
	return s
}

const partOfChe = "app.kubernetes.io/part-of=che.eclipse.org"

// prepareV2 makes what takes the place of the settings that the conversion removes.
func prepareV2(items []item) step {
	s := step{title: "Give Che what v2 keeps outside the CheCluster"}
	for _, i := range items {
		if !i.isRewritten() {
			continue
		}
		v1 := func(field string) string { return i.Before.Get("spec", "server", field).Text() }
		namespace := shellWord(i.Object.Namespace)
		secret := i.Object.Root.Get("spec", "components", "cheServer", "proxy", "credentialsSecretName").Text()
		if secret != "" && v1("proxySecret") == "" {
			s.note("The proxy's login goes into a Secret, unless that is there. It comes from `PROXY_USER` and `PROXY_PASSWORD`, or else from the live CheCluster.")
			s.run("proxy_secret %s %s %s", namespace, shellWord(secret), shellWord("checluster.v1.org.eclipse.che/"+i.Object.Name))
			s.run("label_for_che %s secret %s %s", namespace, shellWord(secret), partOfChe)
		}
		if bundle := v1("serverTrustStoreConfigMapName"); bundle != "" {
			s.note("The ConfigMap of trusted certificates gets the labels by which v2 finds it.")
			s.run("label_for_che %s configmap %s %s,app.kubernetes.io/component=ca-bundle", namespace, shellWord(bundle), partOfChe)
		}
	}
	s.note("A rollback leaves this as it is.")
	return s
}
