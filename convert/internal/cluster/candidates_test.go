package cluster_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestNoCandidatesWithoutNodesOrPools(t *testing.T) {
	if s, objects := load(t, pod(""), class("name: disk", ebs, "")); s.Candidates(objects[0]) != nil {
		t.Error("a cluster that is not known is taken for an empty one")
	}
}

func TestMatchTerms(t *testing.T) {
	s, objects := load(t, pod(""), node("a", "pool: web, cores: '4'", "")+node("b", "pool: db, cores: '16'", "")+node("c", "cores: many", ""))
	c := s.Candidates(objects[0])
	for members, want := range map[string]string{
		"": "a b c",
		"matchExpressions: [{key: pool, operator: In, values: [web, batch]}]":                           "a",
		"matchExpressions: [{key: pool, operator: NotIn, values: [web]}]":                               "b c",
		"matchExpressions: [{key: pool, operator: Exists}]":                                             "a b",
		"matchExpressions: [{key: pool, operator: DoesNotExist}]":                                       "c",
		"matchExpressions: [{key: team, operator: NotIn, values: [x]}]":                                 "a b c",
		"matchExpressions: [{key: cores, operator: Gt, values: ['4']}]":                                 "b",
		"matchExpressions: [{key: cores, operator: Lt, values: ['16']}]":                                "a",
		"matchExpressions: [{key: pool, operator: Like, values: [web]}]":                                "",
		"matchExpressions: [{key: pool, operator: Exists}, {key: cores, operator: In, values: [many]}]": "",
		"matchFields: [{key: metadata.name, operator: In, values: [b]}]":                                "b",
		"matchFields: [{key: metadata.name, operator: NotIn, values: [b]}]":                             "a c",
	} {
		equal(t, members, namesOf(c, c.MatchTerms([]corev1.NodeSelectorTerm{term(t, members)})), want)
	}
	either := []corev1.NodeSelectorTerm{term(t, "matchExpressions: [{key: pool, operator: In, values: [db]}]"), term(t, "matchExpressions: [{key: pool, operator: DoesNotExist}]")}
	equal(t, "two terms", namesOf(c, c.MatchTerms(either)), "b c")
}

func TestSetsOfManyNodes(t *testing.T) {
	var nodes string
	for i := range 130 {
		nodes += node(fmt.Sprint("n", i), fmt.Sprintf("number: '%d'", i), "")
	}
	s, objects := load(t, pod(""), nodes)
	c := s.Candidates(objects[0])
	some := c.MatchTerms([]corev1.NodeSelectorTerm{term(t, "matchExpressions: [{key: number, operator: In, values: ['63', '64', '129']}]")})
	equal(t, "the members", namesOf(c, some), "n129 n63 n64")
	equal(t, "the first", some.First(), 63)
	equal(t, "the others", c.All.Without(some).Count(), 127)
}

func TestOnlyLastingTaintsCount(t *testing.T) {
	tainted := func(key, effect string) string { return "taints: [{key: " + key + ", effect: " + effect + "}]" }
	starting := nodePool("gpu", "spec: {startupTaints: [{key: driver, effect: NoSchedule}]}")
	for _, c := range []struct{ name, export, is string }{
		{"NoSchedule", node("n1", "", tainted("db", "NoSchedule")), "tainted"},
		{"NoExecute", node("n1", "", tainted("db", "NoExecute")), "tainted"},
		{"a preference", node("n1", "", tainted("db", "PreferNoSchedule")), ""},
		{"a condition", node("n1", "", tainted(corev1.TaintNodeDiskPressure, "NoSchedule")), ""},
		{"an agent that starts", node("n1", "", tainted("node.cilium.io/agent-not-ready", "NoExecute")), ""},
		{"a startup taint of its pool", node("n1", "karpenter.sh/nodepool: gpu", tainted("driver", "NoSchedule")) + starting, ""},
		{"a startup taint of another pool", node("n1", "karpenter.sh/nodepool: web", tainted("driver", "NoSchedule")) + starting, "tainted"},
		{"a cordon", node("n1", "", "unschedulable: true"), "cordoned"},
		{"an autoscaler's drain", node("n1", "", "unschedulable: true, "+tainted("ToBeDeletedByClusterAutoscaler", "NoSchedule")), ""},
	} {
		s, objects := load(t, pod(""), c.export)
		nodes := s.Candidates(objects[0])
		equal(t, c.name, trueOnes(map[string]bool{"tainted": len(nodes.Taints) > 0, "cordoned": !nodes.Cordoned.Empty()}), c.is)
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		name, export, want string
		complete           bool
	}{
		{"Nodes", zonedNodes + node("d", zone+": a", ""), "[a b c]", true},
		{"a Node without the label", zonedNodes + node("d", "", ""), "[a b c]", false},
		{"a pool that lists zones", zonedNodes + nodePool("p", "spec: {requirements: [{key: "+zone+", operator: In, values: [c, d]}]}"), "[a b c d]", true},
		{"a pool that does not", zonedNodes + nodePool("p", ""), "[a b c]", false},
	} {
		s, objects := load(t, pod(""), c.export)
		all := s.Candidates(objects[0])
		values, complete := all.Values(all.All, zone)
		equal(t, c.name, fmt.Sprint(values), c.want)
		equal(t, c.name+": complete", complete, c.complete)
	}
}
