package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	k8syaml "sigs.k8s.io/yaml"
)

// The editor is checked against a model: the same edits on plain Go values,
// compared with what kubectl's reader makes of the edited text.

var awkward = []string{"v", "yes", "on", "1.20", "0123", "", "a: b", "a #b", "it's", `q"q`, "é世", "two\nlines\n", "null", "[x]", "- x", "${X}", " pad "}

type generator struct {
	*rand.Rand
	serial int
}

func (g *generator) key() string {
	g.serial++
	return fmt.Sprintf("%s%d", []string{"k", "é", "a.b/c"}[g.IntN(3)], g.serial)
}

func (g *generator) value(depth int) any {
	switch pick := g.IntN(10); {
	case depth > 0 && pick < 4:
		return g.object(depth, g.IntN(4))
	case depth > 0 && pick < 6:
		list := []any{}
		for range g.IntN(4) {
			list = append(list, g.value(depth-1))
		}
		return list
	case pick == 6:
		return []any{nil, true, 7.0}[g.IntN(3)]
	}
	return awkward[g.IntN(len(awkward))]
}

func (g *generator) object(depth, size int) map[string]any {
	m := map[string]any{}
	for range size {
		m[g.key()] = g.value(depth - 1)
	}
	return m
}

func (g *generator) comment() string {
	g.serial++
	return fmt.Sprintf("# c%d.", g.serial)
}

func mustJSON(v any) string {
	b, _ := json.Marshal(v)
	return string(b)
}

// flow writes v in brackets, now and then with comments.
func (g *generator) flow(v any, indent string) string {
	var members []string
	brackets := "[]"
	switch v := v.(type) {
	case map[string]any:
		brackets = "{}"
		for _, k := range slices.Sorted(maps.Keys(v)) {
			members = append(members, k+": "+g.flow(v[k], indent))
		}
	case []any:
		for _, item := range v {
			members = append(members, g.flow(item, indent))
		}
	default:
		return mustJSON(v)
	}
	text := brackets[:1]
	for i, m := range members {
		if text += m; i < len(members)-1 || g.IntN(6) == 0 {
			text += ", "
		}
		if g.IntN(6) == 0 {
			text += " " + g.comment() + "\n" + indent
		}
	}
	return text + brackets[1:]
}

// block writes what follows a colon or dash that stands at indent.
func (g *generator) block(v any, indent, step string, afterDash bool) string {
	remark := ""
	if g.IntN(4) == 0 {
		remark = "  " + g.comment()
	}
	var members []func(inner string) string
	inner := indent + step
	switch v := v.(type) {
	case map[string]any:
		for _, k := range slices.Sorted(maps.Keys(v)) {
			members = append(members, func(inner string) string { return k + ":" + g.block(v[k], inner, step, false) })
		}
	case []any:
		if !afterDash && g.IntN(2) == 0 {
			inner = indent
		}
		for _, item := range v {
			members = append(members, func(inner string) string { return "-" + g.block(item, inner, step, true) })
		}
	case string:
		switch {
		case v == "two\nlines\n":
			return " |" + remark + "\n" + inner + "two\n" + inner + "lines\n"
		case v == "a #b":
			return " >-" + remark + "\n" + inner + "a\n" + inner + "#b\n"
		case v == "v" || v == "é世":
			return " " + v + remark + "\n"
		case g.IntN(2) == 0:
			return " '" + strings.ReplaceAll(v, "'", "''") + "'" + remark + "\n"
		}
	case nil:
		return remark + "\n"
	}
	if len(members) == 0 || g.IntN(5) == 0 {
		return " " + g.flow(v, indent+step) + remark + "\n"
	}
	text := remark + "\n"
	if afterDash && g.IntN(4) > 0 {
		inner = indent + "  "
		text, members = " "+members[0](inner), members[1:]
	}
	for _, member := range members {
		text += []string{"", "", "", "\n", inner + g.comment() + "\n", g.comment() + "\n\n"}[g.IntN(6)] + inner + member(inner)
	}
	return text
}

func (g *generator) document(tree map[string]any) string {
	switch g.IntN(8) {
	case 0:
		return mustJSON(tree)
	case 1:
		b, _ := json.MarshalIndent(tree, "", "    ")
		return string(b) + "\n"
	case 2:
		return g.flow(tree, " ") + "\n"
	}
	text, step := "", []string{"  ", "    "}[g.IntN(2)]
	for _, k := range slices.Sorted(maps.Keys(tree)) {
		text += k + ":" + g.block(tree[k], "", step, false)
	}
	if g.IntN(3) == 0 {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// A spot is a value in the model, with the means to replace or remove it.
type spot struct {
	path   Path
	value  any
	set    func(any)
	remove func()
}

// removed stands in a list of the model until all edits are made, as indices
// do not shift between them.
type removed struct{}

func spots(v any, path Path) (all []spot) {
	switch v := v.(type) {
	case map[string]any:
		for _, k := range slices.Sorted(maps.Keys(v)) {
			all = append(all, spot{path.Key(k), v[k], func(x any) { v[k] = x }, func() { delete(v, k) }})
			all = append(all, spots(v[k], path.Key(k))...)
		}
	case []any:
		for i := range v {
			if v[i] != (removed{}) {
				all = append(all, spot{path.Index(i), v[i], func(x any) { v[i] = x }, func() { v[i] = removed{} }})
				all = append(all, spots(v[i], path.Index(i))...)
			}
		}
	}
	return all
}

func compact(v any) any {
	switch v := v.(type) {
	case map[string]any:
		m := map[string]any{}
		for k := range v {
			m[k] = compact(v[k])
		}
		return m
	case []any:
		list := []any{}
		for _, item := range v {
			if item != (removed{}) {
				list = append(list, compact(item))
			}
		}
		return list
	}
	return v
}

// edit makes up an edit, applies it to the model, and returns it with the
// paths that it touches. It keeps clear of frozen paths.
func (g *generator) edit(o *Object, tree map[string]any, frozen []Path) (Edit, []Path) {
	all := slices.DeleteFunc(spots(tree, nil), func(s spot) bool { return slices.ContainsFunc(frozen, s.path.Under) })
	holders := []spot{{value: tree}}
	for _, s := range all {
		if _, ok := s.value.(map[string]any); ok {
			holders = append(holders, s)
		}
	}
	holder, key, value := holders[g.IntN(len(holders))], g.key(), g.value(2)
	to := holder.path.Key(key)
	if len(all) > 0 {
		s := all[g.IntN(len(all))]
		list, isList := s.value.([]any)
		switch pick := g.IntN(6); {
		case pick == 0:
			s.set(value)
			return Set(o, s.path, value), []Path{s.path}
		case pick == 1:
			s.remove()
			return Delete(o, s.path), []Path{s.path}
		case pick == 2 && isList:
			i := g.IntN(len(list) + 1)
			s.set(slices.Insert(slices.Clone(list), i, value))
			return Insert(o, s.path.Index(i), value), []Path{s.path}
		case pick == 3 && !to.Under(s.path):
			s.remove()
			holder.value.(map[string]any)[key] = value
			return Move(o, s.path, to).As(value), []Path{to, s.path}
		case pick == 4 && !to.Under(s.path):
			s.remove()
			holder.value.(map[string]any)[key] = map[string]any{"in": s.value}
			return Move(o, s.path, to.Key("in")), []Path{to, s.path}
		}
	}
	holder.value.(map[string]any)[key] = value
	return Set(o, to, value), []Path{to}
}

var commentText = regexp.MustCompile(`# c\d+\.`)

func checkRandomEdits(t *testing.T, seed uint64) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	tree := g.object(4, 1+g.IntN(4))
	in := g.document(tree)
	f := read(t, in)
	o := f.Objects()[0]
	before := o.Root

	var edits []Edit
	var touched []Path
	for range 1 + g.IntN(4) {
		e, paths := g.edit(o, tree, touched)
		edits, touched = append(edits, e), append(touched, paths...)
	}
	refused := Apply(edits)
	out := string(f.Bytes())
	fail := func(format string, args ...any) {
		var log string
		for _, e := range edits {
			log += fmt.Sprintf("op %d from %s to %s value %s\n", e.Op, e.From, e.Path, e.Value.JSON())
		}
		t.Fatalf("seed %d: %s\n%s--- in\n%s\n--- out\n%s", seed, fmt.Sprintf(format, args...), log, in, out)
	}
	if refused != nil {
		fail("refused: %v", refused[0])
	}

	var got any
	if err := k8syaml.Unmarshal([]byte(out+"\n"), &got); err != nil || !reflect.DeepEqual(got, compact(tree)) {
		fail("reads as %s (%v), want %s", mustJSON(got), err, mustJSON(compact(tree)))
	}
	if json.Valid([]byte(in)) && !json.Valid([]byte(out)) {
		fail("no longer JSON")
	}
	if strings.Contains(in, "\r\n") && strings.Count(out, "\n") != strings.Count(out, "\r\n") {
		fail("mixed line ends")
	}
	was, is := commentText.FindAllString(in, -1), commentText.FindAllString(out, -1)
	slices.Sort(was)
	slices.Sort(is)
	if !slices.Equal(was, is) {
		fail("comments were %v and are %v", was, is)
	}

	// Each value clear of the edits keeps its bytes, and its order.
	rest := out
	var check func(n *Node, path Path)
	check = func(n *Node, path Path) {
		if !slices.ContainsFunc(touched, path.Overlaps) {
			text := strings.TrimSpace(in[n.start:min(int(n.end), len(in))])
			_, after, ok := strings.Cut(rest, text)
			if !ok {
				fail("the bytes of %s changed", path)
			}
			rest = after
		} else if !slices.ContainsFunc(touched, path.Under) {
			for _, e := range n.Entries() {
				check(e.Value, path.Key(e.Key))
			}
			for i, item := range n.Items() {
				check(item, path.Index(i))
			}
		}
	}
	check(before, nil)
}

func TestRandomEdits(t *testing.T) {
	for seed := range uint64(4000) {
		checkRandomEdits(t, seed)
	}
}

func TestAddingAndRemovingAKeyRestoresEveryByte(t *testing.T) {
	for seed := range uint64(1000) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 2))}
		tree := g.object(4, 3)
		in := g.document(tree)
		for _, s := range spots(tree, nil) {
			if m, _ := s.value.(map[string]any); len(m) == 0 {
				continue
			}
			f := read(t, in)
			o := f.Objects()[0]
			if o.Get(s.path).style == flow && strings.Contains(in, "#") {
				continue // a comma may stay on the other side of a comment
			}
			Apply([]Edit{Set(o, s.path.Key("new"), Map{{"a", []int{1}}})})
			added := f.Changed()
			Apply([]Edit{Delete(o, s.path.Key("new"))})
			if out := string(f.Bytes()); !added || out != in {
				t.Fatalf("seed %d at %s:\n%s\nbecame:\n%s", seed, s.path, in, out)
			}
		}
	}
}

func FuzzRandomEdits(f *testing.F) {
	f.Add(uint64(1 << 40))
	f.Fuzz(checkRandomEdits)
}
