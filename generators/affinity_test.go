package generators_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/berth/berth/generators"
)

// nodeTerms reads terms such as "team In red blue; gpus Gt 1".
func nodeTerms(texts ...string) (terms []corev1.NodeSelectorTerm) {
	for _, text := range texts {
		var term corev1.NodeSelectorTerm
		for part := range strings.SplitSeq(text, ";") {
			words := strings.Fields(part)
			if len(words) == 0 {
				continue
			}
			list := &term.MatchExpressions
			if strings.HasPrefix(words[0], "metadata.") {
				list = &term.MatchFields
			}
			r := corev1.NodeSelectorRequirement{Key: words[0], Operator: corev1.NodeSelectorOperator(words[1])}
			r.Values = append(r.Values, words[2:]...)
			*list = append(*list, r)
		}
		terms = append(terms, term)
	}
	return terms
}

// everyNode returns a node of each sort that randomTerms can tell apart, so a
// claim about all of them is one about every possible node.
func everyNode() (nodes []*corev1.Node) {
	values := []string{"", "x", "other", "1", "3", "00", "01", "02", "03", "04"}
	for _, name := range []string{"n1", "n2", "n3"} {
		for _, a := range values {
			for _, b := range values {
				labels := map[string]string{}
				for key, value := range map[string]string{"a": a, "b": b} {
					if value != "" {
						labels[key] = value
					}
				}
				nodes = append(nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})
			}
		}
	}
	return nodes
}

func randomTerms(r *rand.Rand) []corev1.NodeSelectorTerm {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	texts := make([]string, r.IntN(4))
	for i := range texts {
		for range 1 + r.IntN(2) {
			key, values := pick("a ", "b "), pick("x", "1", "3", "x 1", "3 1", "x 1 3")
			texts[i] += pick(
				key+"In "+values, key+"In "+values, key+"NotIn "+values, key+pick("Exists", "DoesNotExist"),
				key+pick("Gt ", "Lt ")+pick("0", "1", "2", "3"), "metadata.name "+pick("In ", "NotIn ")+pick("n1", "n2"),
			) + ";"
		}
	}
	return nodeTerms(texts...)
}

// admitted asks the scheduler's own code about each node.
func admitted(t *testing.T, nodes []*corev1.Node, selector map[string]string, terms []corev1.NodeSelectorTerm) (fit []bool) {
	t.Helper()
	var affinity *corev1.Affinity
	if terms != nil {
		affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}}
	}
	required := nodeaffinity.NewRequiredNodeAffinity(selector, affinity)
	for _, node := range nodes {
		match, err := required.Match(node)
		if err != nil {
			t.Fatal(err)
		}
		fit = append(fit, match)
	}
	return fit
}

func TestMergeAdmitsExactlyWhatBothSidesAdmit(t *testing.T) {
	r, nodes := rand.New(rand.NewPCG(4, 2024)), everyNode()
	outcomes := map[string]int{}
	for range 2000 {
		selector := []map[string]string{nil, nil, {"a": "x"}, {"b": "3"}}[r.IntN(4)]
		own, extra := randomTerms(r), randomTerms(r)
		input := fmt.Sprint(selector, own, extra)
		before, both := admitted(t, nodes, selector, own), admitted(t, nodes, nil, extra)
		for i := range both {
			both[i] = both[i] && before[i]
		}
		confined := slices.Equal(before, both)
		if generators.Confined(selector, own, extra) != confined {
			t.Fatalf("Confined should be %t for %s", confined, input)
		}
		if len(own) == 1 && generators.Satisfiable(selector, own[0]) != slices.Contains(before, true) {
			t.Fatalf("Satisfiable is wrong for %s", input)
		}

		merged, err := generators.MergeTerms(selector, own, extra)
		switch {
		case !slices.Contains(both, true):
			if outcomes["contradiction"]++; !errors.Is(err, generators.ErrContradiction) {
				t.Fatalf("no node fits %s, but the merge gave %v, %v", input, merged, err)
			}
			continue
		case err != nil:
			t.Fatalf("%s: %v", input, err)
		case !slices.Equal(admitted(t, nodes, selector, merged), both):
			t.Fatalf("%s gave %v, which admits other nodes", input, merged)
		case confined != reflect.DeepEqual(merged, own):
			t.Fatalf("%s gave %v, though confined is %t", input, merged, confined)
		case merged != nil && generators.ValidateTerms(merged) != nil:
			t.Fatalf("%s gave %v, which is not valid", input, merged)
		case input != fmt.Sprint(selector, own, extra):
			t.Fatalf("the arguments %s were modified", input)
		}
		outcomes[fmt.Sprint("confined ", confined)]++
		if again, err := generators.MergeTerms(selector, merged, extra); err != nil || !reflect.DeepEqual(again, merged) {
			t.Fatalf("%s gave %v, and then %v, %v", input, merged, again, err)
		}
	}
	for _, outcome := range []string{"contradiction", "confined true", "confined false"} {
		if outcomes[outcome] < 200 {
			t.Errorf("too few cases of %q: %v", outcome, outcomes)
		}
	}
}

func TestMergeTerms(t *testing.T) {
	numbered := func(key string, n int) (texts []string) {
		for i := range n {
			texts = append(texts, fmt.Sprintf("%s In v%d", key, i))
		}
		return texts
	}
	for name, c := range map[string]struct {
		own, extra, want []string
		err              string
	}{
		"a covered term goes":           {own: []string{"a In x", "a In x; b In y"}, extra: []string{"c Exists"}, want: []string{"a In x; c Exists"}},
		"what follows is not repeated":  {own: []string{"a In x"}, extra: []string{"a In x y; b In y"}, want: []string{"a In x; b In y"}},
		"one list within several terms": {own: []string{"a In x y"}, extra: []string{"a In x", "a In y"}, want: []string{"a In x y"}},
		"a placeholder may be anything": {own: []string{"a In x"}, extra: []string{"a In ${A}"}, want: []string{"a In x; a In ${A}"}},
		"a placeholder equals itself":   {own: []string{"a In x; a In ${A}"}, extra: []string{"a In ${A}"}, want: []string{"a In x; a In ${A}"}},
		"no number in between":          {own: []string{"a Gt 4"}, extra: []string{"a Lt 5"}, err: "no node"},
		"the largest number":            {extra: []string{"a Gt 9223372036854775807"}, err: "no node"},
		"over the budget":               {own: numbered("a", 17), extra: numbered("b", 16), err: "17 terms times 16 terms are more than the 256 pairs"},
		"an empty term":                 {own: []string{"a In x"}, extra: []string{"b In y", ""}, err: "nodeSelectorTerms[1] is an empty term"},
		"a bad key":                     {extra: []string{"a/b/c Exists"}, err: `"a/b/c"`},
		"a bad value":                   {own: []string{"a Lt -1"}, err: `"-1"`},
		"a bad operator":                {extra: []string{"a in x"}, err: `"in"`},
		"no values":                     {extra: []string{"a NotIn"}, err: "at least one value"},
		"needless values":               {extra: []string{"a Exists x"}, err: "takes no values"},
		"two bounds":                    {extra: []string{"a Gt 1 2"}, err: "exactly one value"},
		"a word for a bound":            {extra: []string{"a Gt big"}, err: `"big"`},
		"another field":                 {extra: []string{"metadata.uid In x"}, err: `"metadata.uid"`},
		"two node names":                {extra: []string{"metadata.name In x y"}, err: "exactly one value"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := generators.MergeTerms(nil, nodeTerms(c.own...), nodeTerms(c.extra...))
			if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Fatalf("error %v, want %q", err, c.err)
			}
			if want := nodeTerms(c.want...); !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}

	extra := nodeTerms(numbered("b", 16)...)
	full, err := generators.MergeTerms(nil, nodeTerms(numbered("a", 16)...), extra)
	if err != nil || len(full) != generators.MaxTermPairs {
		t.Fatalf("at the budget: %d terms, %v", len(full), err)
	}
	if again, err := generators.MergeTerms(nil, full, extra); err != nil || !reflect.DeepEqual(again, full) {
		t.Errorf("a second merge at the budget: %d terms, %v", len(again), err)
	}
}

func TestMissingTolerations(t *testing.T) {
	cache := corev1.Toleration{Key: "dedicated", Value: "cache", Effect: "NoSchedule"}
	for _, c := range []struct {
		own     corev1.Toleration
		missing int
	}{
		{corev1.Toleration{Key: "dedicated", Operator: "Equal", Value: "cache", Effect: "NoSchedule"}, 0},
		{corev1.Toleration{Key: "dedicated", Value: "cache"}, 0},
		{corev1.Toleration{Key: "dedicated", Operator: "Exists"}, 0},
		{corev1.Toleration{Operator: "Exists"}, 0},
		{corev1.Toleration{Operator: "Exists", Effect: "NoExecute"}, 1},
		{corev1.Toleration{Key: "dedicated", Value: "gpu"}, 1},
		{corev1.Toleration{Key: "spot", Operator: "Exists"}, 1},
	} {
		if got := generators.MissingTolerations([]corev1.Toleration{c.own}, []corev1.Toleration{cache, cache}); len(got) != c.missing {
			t.Errorf("beside %v, missing are %v", c.own, got)
		}
	}
	wider := []corev1.Toleration{{Key: "dedicated", Operator: "Exists", Effect: "NoSchedule"}, {Key: "dedicated", Value: "cache"}}
	if got := generators.MissingTolerations([]corev1.Toleration{cache}, wider); !reflect.DeepEqual(got, wider) {
		t.Errorf("of two wider tolerations, missing are %v", got)
	}
}

func ExampleMergeTerms() {
	in := func(key, value string) corev1.NodeSelectorTerm {
		return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: "In", Values: []string{value}}}}
	}
	workload := []corev1.NodeSelectorTerm{in("team", "red"), in("team", "blue")}
	dataset := []corev1.NodeSelectorTerm{in("cache", "ssd"), in("cache", "mem")}

	merged, _ := generators.MergeTerms(nil, workload, dataset)
	for _, term := range merged {
		fmt.Println(term.MatchExpressions)
	}
	_, err := generators.MergeTerms(map[string]string{"cache": "none"}, workload, dataset)
	fmt.Println(err)
	// Output:
	// [{team In [red]} {cache In [ssd]}]
	// [{team In [red]} {cache In [mem]}]
	// [{team In [blue]} {cache In [ssd]}]
	// [{team In [blue]} {cache In [mem]}]
	// no node can meet both sides
}
