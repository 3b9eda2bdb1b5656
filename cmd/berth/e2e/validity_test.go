//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// podSpecs are parts of a pod spec, right and wrong. The API server says which.
func podSpecs() (specs []string) {
	const (
		required  = "requiredDuringSchedulingIgnoredDuringExecution"
		preferred = "preferredDuringSchedulingIgnoredDuringExecution"
		anyPod    = "labelSelector: {}"
		hard      = "maxSkew: 1, topologyKey: k, whenUnsatisfiable: DoNotSchedule"
	)
	add := func(form string, values ...string) {
		for _, value := range values {
			specs = append(specs, fmt.Sprintf(form, value))
		}
	}
	add("%s: {disk: ssd}", "nodeSelector", "nodeselector", "nodeSelectors", "node_selector", "nodeSelecter", "affinity")
	add("%s: [{operator: Exists}]", "tolerations", "toleration", "Tolerations", "tollerations")
	add("%s: {nodeAffinity: {}}", "affinity", "afinity", "affinities")
	add("%s", "nodeSelector: null", "nodeSelector: null, disk: ssd", "affinity: null, podAffinity: {"+required+": [{topologyKey: k}]}", "affinity: []",
		"securityContext: {nodeSelector: {disk: ssd}}", "topologySpreadConstraint: [{"+hard+"}]", "tolerations: {key: k}")
	add("nodeSelector: %s", "{}", "[disk=ssd]", "disk=ssd", "{a: true}", "{a: 1}", `{a: "1"}`, "{a: null}", `{a: ""}`, "{a: b c}", "{a/b/c: d}",
		"{matchLabels: {a: b}}", "{a: [b]}", "{tolerations: [{operator: Exists}]}", "{tolerations: ok}")
	add("tolerations: [%s]", "{}", "null", "k", "{key: k}", "{key: k, value: v}", "{key: k, value: true}", "{key: k, value: a b}", "{key: k=v}",
		"{key: k, operator: exists}", "{key: k, operator: Exists, value: v}", "{operator: Equal}", "{operator: Exists, effect: NoExecute}",
		"{key: k, effect: NoSchedul}", "{key: k, efect: NoSchedule}", "{key: k, effect: NoSchedule, tolerationSeconds: 5}",
		"{key: k, effect: NoExecute, tolerationSeconds: -5}", `{key: k, effect: NoExecute, tolerationSeconds: "5"}`)

	expressions := []string{
		"{key: k, operator: In, values: [v]}", "{key: k, operator: In}", "{key: k, operator: in, values: [v]}", "{key: k, operator: Exists}",
		"{key: k, operator: Exists, values: [v]}", "{key: k, operator: In, values: [a b]}", "{key: k, operator: In, values: v}", "{key: k, operator: In, values: [1]}",
		"{key: k, operator: In, value: v}", "{key: a b, operator: Exists}", `{key: k, operator: Gt, values: ["1"]}`, `{key: k, operator: Gt, values: ["1", "2"]}`,
	}
	add("affinity: {nodeAffinity: {"+required+": {nodeSelectorTerms: [{matchExpressions: [%s]}]}}}", expressions...)
	add("affinity: {nodeAffinity: {"+preferred+": [{weight: 1, preference: {matchExpressions: [%s]}}]}}", expressions...)
	add("affinity: {podAntiAffinity: {"+required+": [{topologyKey: k, labelSelector: {matchExpressions: [%s]}}]}}", expressions...)
	add("topologySpreadConstraints: [{"+hard+", labelSelector: {matchExpressions: [%s]}}]", expressions...)
	add("affinity: {nodeAffinity: {"+required+": {nodeSelectorTerms: [{matchFields: [%s]}]}}}", "{key: metadata.name, operator: In, values: [a]}",
		"{key: metadata.name, operator: In, values: [a, b]}", "{key: metadata.name, operator: Exists}", "{key: spec.name, operator: In, values: [a]}")
	add("affinity: {nodeAffinity: {%s}}", required+": {}", required+": null", required+": {nodeSelectorTerms: []}", required+": [{matchExpressions: []}]",
		"requiredDuringSchedulingRequiredDuringExecution: {nodeSelectorTerms: []}", preferred+": [{preference: {}}]", preferred+": [{weight: 100}]", preferred+": [{weight: 101}]")

	terms := []string{
		"topologyKey: k", anyPod, "topologyKey: a b", "topologyKey: k, labelSelector: {app: web}", "topologyKey: k, labelSelector: {matchLabels: {app: a b}}",
		"topologyKey: k, matchLabelKeys: [app]", "topologyKey: k, matchLabelKeys: [app], " + anyPod, "topologyKey: k, namespaceSelector: {matchLabels: {a b: c}}",
	}
	add("affinity: {podAffinity: {"+required+": [{%s}]}}", terms...)
	add("affinity: {podAntiAffinity: {"+preferred+": [{weight: 1, podAffinityTerm: {%s}}]}}", terms...)
	add("affinity: {podAntiAffinity: {"+preferred+": [{%s}]}}", "weight: 1, topologyKey: k", "podAffinityTerm: {topologyKey: k}")

	add("topologySpreadConstraints: [{%s}]", hard, "topologyKey: k, whenUnsatisfiable: DoNotSchedule", "maxSkew: 1, topologyKey: k", "maxSkew: 1, whenUnsatisfiable: ScheduleAnyway",
		hard+"}, {"+hard, hard+"}, {maxSkew: 1, topologyKey: k, whenUnsatisfiable: ScheduleAnyway", "maxSkew: 1, topologyKey: k, whenUnsatisfiable: ScheduleAnyway, minDomains: 2")
	add("topologySpreadConstraints: [{"+hard+", %s}]", "minDomains: 0", "minDomains: 2", "nodeTaintsPolicy: Honor", "nodeTaintsPolicy: Honour", "nodeAffinityPolicy: ignore",
		"matchLabelKeys: [app]", "matchLabelKeys: [app], "+anyPod, "matchLabels: {app: web}")
	add("initContainers: [{name: i, image: i, %s}]", "nodeSelector: {disk: ssd}", "resources: {tolerations: [{operator: Exists}]}")
	add("initContainers: [{name: i, image: i, resources: {requests: {memory: %s}}}]", "1Gi", "1GB", "512mb", "1 Gi", "1e3", "1.5G", "-1", `" 1Gi"`, "null")
	return specs
}

func TestPlacementIsValidWhereTheAPIServerSaysSo(t *testing.T) {
	t.Parallel()
	const container = "containers: [{name: c, image: i}]"
	var workloads []string
	add := func(outer, inner string) {
		workloads = append(workloads, fmt.Sprintf("---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: case-%d-d}, spec: {%s selector: {matchLabels: {app: web}}, "+
			"template: {metadata: {labels: {app: web}}, %s}}}\n", len(workloads), outer, inner))
	}
	for _, spec := range podSpecs() {
		add("", "spec: {"+container+", "+spec+"}")
	}
	add("nodeSelector: {disk: ssd},", "spec: {"+container+"}")
	add("", "tolerations: [{operator: Exists}], spec: {"+container+"}")

	c, refused := startAPIServer(t), 0
	report := tryBerth(t, strings.Join(workloads, ""), "check", "-")
	for i, workload := range workloads {
		err := c.dryRun(workload)
		if err != nil {
			refused++
		}
		if failed := strings.Contains(report.stdout+report.stderr, fmt.Sprintf("error: Deployment case-%d-d: the API server refuses", i)); failed != (err != nil) {
			t.Errorf("%sberth refuses it: %t; the API server says: %v", workload, failed, err)
		}
	}
	if accepted := len(workloads) - refused; min(accepted, refused) < len(workloads)/5 {
		t.Errorf("%d are refused and %d accepted, which tells too little", refused, accepted)
	}
}
