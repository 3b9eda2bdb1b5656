package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func readOne(t *testing.T, text string) *Object {
	t.Helper()
	f := &File{Data: []byte(text)}
	if Read(f); len(f.Errors) > 0 || len(f.Objects()) != 1 {
		t.Fatalf("%q gives %v", text, f.Errors)
	}
	return f.Objects()[0]
}

func manyKeys(count int) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, "k%d: %d\n", i, i)
	}
	return b.String()
}

func TestALargeMapReadsLikeASmallOne(t *testing.T) {
	for _, count := range []int{2, 3 * fewKeys} {
		for _, last := range []string{"z: 9\n", "z: &anchored 9\n", "<<: {z: 9, k0: merged}\n"} {
			root := readOne(t, "k1: first\n0x10: hex\nyes: word\n"+manyKeys(count)+last).Root
			for key, want := range map[string]string{"k0": "0", "k1": "1", "16": "hex", "true": "word", "z": "9", "k": "", "": "", "zz": ""} {
				if got := root.Get(key).Text(); got != want {
					t.Errorf("with %d keys and %q, %q is %q", count, last, key, got)
				}
			}
			if got := len(root.Entries()); got != count+3 {
				t.Errorf("with %d keys and %q there are %d entries", count, last, got)
			}
		}
		if got := len(readOne(t, manyKeys(count)+"k1: again\n").Root.Entries()); got != count {
			t.Errorf("%d keys and a repeat give %d entries", count, got)
		}
	}
}

func TestALargeMapCanBeEditedAgain(t *testing.T) {
	text := manyKeys(3 * fewKeys)
	o := readOne(t, text)
	for _, edits := range [][]Edit{
		{Delete(o, Path{"k0"}), Set(o, Path{"new"}, 1), Set(o, Path{"new"}, 2)},
		{Set(o, Path{"k50"}, "changed")},
	} {
		if refused := Apply(edits); len(refused) > 0 {
			t.Fatal(refused[0].Message)
		}
	}
	want := strings.NewReplacer("k0: 0\n", "", "k50: 50", "k50: changed").Replace(text) + "new: 2\n"
	if got := string(o.File.Bytes()); got != want || o.Line(Path{"k60"}) != 61 || o.Get(Path{"k0"}) != nil {
		t.Errorf("got k60 on line %d of:\n%s", o.Line(Path{"k60"}), got)
	}
}

func TestNewNodeGivesWhatJSONWould(t *testing.T) {
	for _, value := range []any{
		readOne(t, lifelike).Root, readOne(t, plainest).Root, readOne(t, "a: &a {b: .inf, b: 0x1F}\nc: {<<: *a, d: [*a, ~]}\n").Root,
		map[string]any{"b": []any{1, "\xff", nil, []any(nil)}, "a": map[string]any(nil), "c": Map(nil), "d": (*Node)(nil)},
	} {
		data, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		want := newFromJSON(data)
		if got := NewNode(value); string(got.JSON()) != string(want.JSON()) {
			t.Errorf("got %s, want %s", got.JSON(), want.JSON())
		}
	}
}
