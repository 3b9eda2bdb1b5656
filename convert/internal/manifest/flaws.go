package manifest

import (
	"fmt"
	"slices"
	"strings"
)

// A Flaw is a place that parses, and is not read as its author meant or not by
// every tool alike. How much that matters depends on what is lost.
type Flaw struct {
	SyntaxError
	// Object holds the place, and At leads there. Between the items of a List there is none.
	Object *Object
	At     Path
	// Lost are the values that some reader never sees.
	Lost []*Node
	// Structural means that objects or fields are out of place, whatever they hold.
	Structural bool
}

// flaws returns those of a document whose objects are known.
func (d *document) flaws() (flaws []Flaw) {
	if d.root == nil || d.scanned && !d.hasOddSpace {
		return nil
	}
	d.root.eachWritten(nil, func(n *Node, at Path) {
		found := slices.Concat(n.repeatedKeys(), n.overriddenByMerge())
		if d.hasOddSpace {
			found = append(found, n.oddSpaces()...)
		}
		for _, f := range found {
			f.At = at.Key(f.At...)
			if i := slices.IndexFunc(d.objects, func(o *Object) bool { return f.At.Under(o.path) }); i >= 0 {
				f.Object, f.At = d.objects[i], f.At[len(d.objects[i].path):]
			}
			flaws = append(flaws, f)
		}
	})
	return flaws
}

// eachWritten visits the maps and lists that are written in n, and n itself. It reuses the path.
func (n *Node) eachWritten(at Path, visit func(n *Node, at Path)) {
	if !n.IsMap() && !n.IsList() {
		return
	}
	visit(n, at)
	for i, kid := range n.kids() {
		switch {
		case !kid.hasKids:
		case n.IsList():
			kid.eachWritten(append(at, indexStep(i)), visit)
		case i%2 == 1:
			kid.eachWritten(append(at, n.keyAt(i-1)), visit)
		}
	}
}

// repeatedKeys reports the keys of n itself whose last value lacks some of an earlier one.
func (n *Node) repeatedKeys() (flaws []Flaw) {
	if !n.IsMap() || n.hasPlainKeys() {
		return nil
	}
	kids, last := n.kids(), map[string]int{}
	typeAgain := 0 // the line on which a second object starts
	for i := 0; i < len(kids); i += 2 {
		key := n.keyAt(i)
		before, isRepeat := last[key]
		if last[key] = i; !isRepeat || kids[i].kind == mergeKind {
			continue
		}
		if typeAgain == 0 && (key == "apiVersion" || key == "kind") {
			typeAgain = kids[i].Line()
		}
		if lost := kids[before+1].target(); !n.Get(key).covers(lost) || key == "items" && lost.IsEmpty() {
			flaws = append(flaws, Flaw{At: Path{key}, Lost: []*Node{lost}, SyntaxError: SyntaxError{
				kids[i].Line(), fmt.Sprintf("%s is written twice: kubectl and Helm drop the one on line %d, and kustomize refuses the file", key, kids[before].Line()),
				"merge the two, or delete one",
			}})
		}
	}
	repeats := func(key string) bool {
		return typeAgain > 0 && slices.ContainsFunc(flaws, func(f Flaw) bool { return f.At[0] == key })
	}
	switch {
	case repeats("items"):
		return []Flaw{{Structural: true, SyntaxError: SyntaxError{typeAgain, `a second List starts here with no "---" line, so the items of the first are lost`,
			`put a "---" line above it, or export both at once, as in: kubectl get nodes,pv,pvc -A -o yaml`}}}
	case repeats("metadata"):
		return []Flaw{{Structural: true, SyntaxError: SyntaxError{typeAgain, "a second object starts here, and its keys replace those of the first",
			`put a "---" line above it or, in a list, start it with a dash`}}}
	}
	return flaws
}

// covers reports whether n says all that part does.
func (n *Node) covers(part *Node) bool {
	if part.IsMap() && n.IsMap() {
		return !slices.ContainsFunc(part.Entries(), func(e Entry) bool { return !n.Get(e.Key).covers(e.Value) })
	}
	return n != nil && part.IsEmpty() || n.Equal(part)
}

// overriddenByMerge reports the keys of n itself to which a later "<<" gives another value.
func (n *Node) overriddenByMerge() (flaws []Flaw) {
	for at := 2; n.IsMap() && at < len(n.kids()); at += 2 {
		if n.kids()[at].kind != mergeKind {
			continue
		}
		above, merged := &Node{kind: mapKind}, &Node{kind: mapKind}
		above.setKids(n.kids()[:at])
		merged.setKids(n.kids()[at : at+2])
		for _, e := range above.Entries() {
			if other := merged.Get(e.Key); other != nil && !other.Equal(e.Value) {
				flaws = append(flaws, Flaw{At: Path{e.Key}, Lost: []*Node{e.Value, other}, SyntaxError: SyntaxError{
					e.Line, fmt.Sprintf(`kubectl replaces %s with the value from the "<<" below it, while kustomize and berth keep it`, e.Key),
					`move the "<<" above this key`,
				}})
			}
		}
	}
	return flaws
}

// newOverride returns a key that kubectl and kustomize read differently in
// after, unless it has the same two values in before.
func newOverride(before, after *Node) (key string, found bool) {
	overrides := func(root *Node) (flaws []Flaw) {
		root.any(func(n *Node) bool {
			flaws = append(flaws, n.overriddenByMerge()...)
			return false
		})
		return flaws
	}
	old := overrides(before)
	for _, f := range overrides(after) {
		i := slices.IndexFunc(old, func(o Flaw) bool { return o.At[0] == f.At[0] && slices.EqualFunc(o.Lost, f.Lost, (*Node).Equal) })
		if i < 0 {
			return f.At[0], true
		}
		old = slices.Delete(old, i, i+1)
	}
	return "", false
}

// oddSpace has what editors show as a space or as nothing, and YAML takes for a letter.
const oddSpace = "\u00a0\u00ad\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u202f\u205f\u2060\u3000\ufeff"

func isOddSpace(r rune) bool { return r >= '\u00a0' && strings.ContainsRune(oddSpace, r) }

func hasOddSpace(text string) bool {
	// Looking for their first bytes is many times as fast.
	return slices.ContainsFunc([]byte{0xc2, 0xe2, 0xe3, 0xef}, func(c byte) bool { return strings.IndexByte(text, c) >= 0 }) &&
		strings.ContainsFunc(text, isOddSpace)
}

// oddSpaces reports the keys and values of n itself in which one hides. Prose may have them.
func (n *Node) oddSpaces() (flaws []Flaw) {
	for i, kid := range n.kids() {
		text := kid.Text()
		at := strings.IndexFunc(text, isOddSpace)
		if at < 0 || kid.style == literal || kid.style == folded {
			continue
		}
		before := text[:at]
		isKey := n.IsMap() && i%2 == 0
		replacesBlank := kid.style == plain && (strings.HasSuffix(before, ":") || before == "-") && !strings.Contains(before, " ")
		if !replacesBlank && (!isKey || at > 0) && strings.Contains(text, " ") {
			continue
		}
		step, r := indexStep(i), []rune(text[at:])[0]
		if n.IsMap() {
			step = n.keyAt(i - i%2)
		}
		f := Flaw{At: Path{step}, Structural: isKey || replacesBlank, SyntaxError: SyntaxError{
			kid.Line(), fmt.Sprintf("the invisible character %U is read as part of a key or value", r), "replace it with a plain space, or delete it",
		}}
		if f.Lost = []*Node{kid}; isKey {
			f.Lost = append(f.Lost, n.kids()[i+1].target())
		}
		flaws = append(flaws, f)
	}
	return flaws
}
