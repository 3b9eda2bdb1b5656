package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// patched applies the edits, and counts the lines that they remove and add.
func patched(t *testing.T, before, after []string) (touched int) {
	t.Helper()
	var result []string
	at := 0
	for _, e := range compare(before, after) {
		result = append(result, before[at:e.old.from]...)
		if len(result) != e.new.from {
			t.Fatalf("%+v is misplaced", e)
		}
		result, at = append(result, after[e.new.from:e.new.to]...), e.old.to
		touched += e.old.len() + e.new.len()
	}
	if !slices.Equal(append(result, before[at:]...), after) {
		t.Fatal("the edits do not give the new text")
	}
	return touched
}

func TestCompareOnRandomEdits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		variety := []int{3, 50, 1e6}[random.IntN(3)]
		lines := func(n int) (all []string) {
			for range n {
				all = append(all, fmt.Sprintln(random.IntN(variety)))
			}
			return all
		}
		before := lines(random.IntN([]int{10, 400, 3000}[random.IntN(3)]))
		after, made := slices.Clone(before), 0
		for range random.IntN(20) {
			at := random.IntN(len(after) + 1)
			removed, added := min(random.IntN(4), len(after)-at), lines(random.IntN(4))
			after, made = slices.Replace(after, at, at+removed, added...), made+removed+len(added)
		}
		if touched := patched(t, before, after); touched > made {
			t.Errorf("%d lines of %d were edited, but the diff has %d", made, len(before), touched)
		}
	}
}

// Given whole to go-diff, these would take minutes.
func TestCompareOnLongStreams(t *testing.T) {
	const documents = 20_000
	for _, names := range []int{documents, 1} {
		var before, after []string
		for i := range documents {
			head := []string{"---", "kind: CheCluster", fmt.Sprint("name: ", i%names), "spec:"}
			before = append(append(before, head...), "a", "legacy", "b", "c")
			after = append(append(after, head...), "a", "b", "c", "typed", "value")
		}
		if touched := patched(t, before, after); touched != 3*documents {
			t.Errorf("with %d names the diff has %d lines, want %d", names, touched, 3*documents)
		}
	}
}

func TestCompareOnAnInsertionLongerThanTheWindow(t *testing.T) {
	var before []string
	for i := range 3 * window {
		before = append(before, fmt.Sprint(i))
	}
	after := slices.Insert(slices.Clone(before), 7, slices.Repeat([]string{"new"}, 2*window)...)
	if touched := patched(t, before, after); touched != 2*window {
		t.Errorf("the diff has %d lines, want %d", touched, 2*window)
	}
}
