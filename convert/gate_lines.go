package convert

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/tree"
)

// A lineFinder finds the line of a change that makes a move. The line that holds
// a value is not always it: a new list or a null may hide a default, and a
// deleted line may uncover one. It is safe for concurrent use.
type lineFinder struct {
	head    *pipeline
	hunks   rule.Memo[string, []hunk]
	values  rule.Memo[*deploy.Release, map[string]chartValue]
	objects rule.Memo[struct{}, map[string][]*manifest.Object]
}

// A hunk has lines in the place of others. Was and is number the first of each, from 1.
type hunk struct {
	was, is        int
	removed, added []string
}

// find takes the move's cluster on each side. Its line is one of the work tree, and isTraced if the change writes or removes the value there.
func (l *lineFinder) find(m compare.Move, before, after *deploy.Cluster) (file string, line int, isTraced bool) {
	head, base := l.head, l.head.base
	release := head.rendering.ReleaseOf(after, m.Is.Object)
	values := l.changedValues(base.rendering.ReleaseOf(before, m.Was.Object), release, m)
	var inputs []string
	if release == nil && m.Is.File.Path != "" {
		inputs = []string{m.Is.File.Path}
	}
	for rel := release; rel != nil; rel = rel.DeclaredBy() {
		inputs = slices.Concat(inputs, head.repo.Inputs(rel), []string{rel.Declared.File.Path})
	}
	// To locate a value, Helm renders its chart again. Mostly the change leaves no doubt.
	if isOwn := m.Cause.Is.Object == m.Is.Object || m.Cause.Was.Object == m.Was.Object; isOwn && len(values) == 1 {
		if name, line := l.onlyLineOf(values[0], inputs); name != "" {
			return head.repo.Name(name), line, true
		}
	}
	var is render.Place
	if f := m.Cause.Is; f.Object != nil {
		if is = head.place(after, f.Object, f.At); head.plans[is.File] != nil || l.adds(is) {
			return is.File.Name, is.Line, true
		}
	}
	var was render.Place
	if f := m.Cause.Was; f.Object != nil {
		if was = base.place(before, f.Object, f.At); base.plans[was.File] != nil {
			return was.File.Name, was.Line, true
		}
		if line, ok := l.removes(was); ok {
			file, line = l.inSameObject(was, line)
			return file, line, true
		}
	}
	// A template may compute the field from a value, which a parent chart may pass on.
	for _, v := range values {
		at := v.layer.Locate(v.Value)
		if line, ok := l.removes(at); ok && v.isGone {
			return at.File.Name, line, true
		} else if !v.isGone && l.adds(at) {
			return at.File.Name, at.Line, true
		}
	}
	if name, line := l.search(inputs, m.Cause, was.File); name != "" {
		return head.repo.Name(tree.Clean(name)), line, false
	}
	if is.File == nil {
		is = head.place(after, m.Is.Object, nil)
	}
	return is.File.Name, is.Line, false
}

// inSameObject corrects the line that stands in the place of a removed one. A diff
// knows nothing of objects, and of renamed files, so it may be in another or in none.
func (l *lineFinder) inSameObject(was render.Place, line int) (string, int) {
	objects := was.File.Objects()
	i := slices.IndexFunc(objects, func(o *manifest.Object) bool { return o.Line(nil) <= was.Line && was.Line <= o.LastLine() })
	if i < 0 || objects[i].Name == "" {
		return was.File.Name, line
	}
	old := objects[i]
	twin := l.successorOf(old)
	if twin == nil || twin.File.Path == was.File.Path && twin.Line(nil) <= line && line <= twin.LastLine() {
		return was.File.Name, line
	}
	for _, at := range old.Root.Values(nil) {
		if old.Line(at) >= was.Line {
			return twin.File.Name, twin.Line(at) // that of what is left of its parents
		}
	}
	return twin.File.Name, twin.Line(nil)
}

// successorOf returns the namesake of an object of the base in its own file, or else the only one in a new file.
func (l *lineFinder) successorOf(old *manifest.Object) *manifest.Object {
	var moved []*manifest.Object
	for _, o := range l.changedObjects()[old.String()] {
		if o.File.Path == old.File.Path {
			return o
		} else if l.head.base.linesOf(o.File.Path) == nil {
			moved = append(moved, o)
		}
	}
	if len(moved) != 1 {
		return nil
	}
	return moved[0]
}

// changedObjects returns those of the files that the change touches, by their title.
func (l *lineFinder) changedObjects() map[string][]*manifest.Object {
	return l.objects.Get(struct{}{}, func() map[string][]*manifest.Object {
		earlier, objects := map[string][]byte{}, map[string][]*manifest.Object{}
		for _, f := range l.head.base.files {
			earlier[f.Path] = f.Data
		}
		for _, f := range l.head.files {
			if f.Role == manifest.Context || bytes.Equal(f.Data, earlier[f.Path]) {
				continue
			}
			for _, o := range f.Objects() {
				objects[o.String()] = append(objects[o.String()], o)
			}
		}
		return objects
	})
}

// A chartValue is one scalar or empty collection that a release is given.
type chartValue struct {
	layer *render.Layer
	render.Value
	isGone bool
}

func (l *lineFinder) valuesOf(rel *deploy.Release) map[string]chartValue {
	return l.values.Get(rel, func() map[string]chartValue {
		values := map[string]chartValue{}
		for _, in := range rel.Charts {
			for _, layer := range in.Values {
				if layer.Form != chart.YAML {
					values[layer.Key] = chartValue{layer: &layer, Value: render.Value{Text: layer.Text}}
					continue
				}
				f := &manifest.File{Data: []byte(layer.Text)}
				manifest.Read(f)
				for _, o := range f.Objects() {
					for _, at := range o.Root.Values(nil) {
						values[at.String()] = chartValue{layer: &layer, Value: render.Value{Path: at, Text: o.Get(at).Text()}}
					}
				}
			}
		}
		return values
	})
}

// changedValues returns those that the placement shows or whose key speaks of it, or else the only one.
func (l *lineFinder) changedValues(was, is *deploy.Release, m compare.Move) (changed []chartValue) {
	if was == nil || is == nil {
		return nil
	}
	shown := strings.FieldsFunc(fmt.Sprint(m.Cause.Text, " ", m.Before.Selector, " ", m.After.Selector), func(r rune) bool { return strings.ContainsRune(" ,=:()[]", r) })
	before, after := l.valuesOf(was), l.valuesOf(is)
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	var others []chartValue
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		old, v := before[key], after[key]
		if old.layer != nil && v.layer != nil && old.Text == v.Text {
			continue
		}
		if v.layer == nil {
			v = chartValue{old.layer, old.Value, true}
		}
		if placementWord.MatchString(key) || slices.Contains(shown, old.Text) || slices.Contains(shown, v.Text) {
			changed = append(changed, v)
		} else {
			others = append(others, v)
		}
	}
	if changed == nil && len(others) == 1 {
		return others
	}
	return changed
}

// onlyLineOf returns the changed line with the key and text of v, if there is just one and no other input has changed.
func (l *lineFinder) onlyLineOf(v chartValue, inputs []string) (name string, line int) {
	changed := slices.DeleteFunc(slices.Clone(inputs), func(name string) bool { return l.hunksOf(name) == nil })
	if changed = slices.Compact(slices.Sorted(slices.Values(changed))); len(changed) != 1 || len(v.Path) == 0 {
		return "", 0
	}
	var found []int
	for _, h := range l.hunksOf(changed[0]) {
		lines := h.added
		if v.isGone {
			lines = h.removed
		}
		for i, text := range lines {
			if key, value, _ := strings.Cut(text, ":"); strings.Trim(key, ` -"'`) == v.Path[len(v.Path)-1] && strings.Contains(value, v.Text) {
				found = append(found, h.is+min(i, max(len(h.added)-1, 0)))
			}
		}
	}
	if len(found) != 1 {
		return "", 0
	}
	return tree.Clean(changed[0]), l.within(changed[0], found[0])
}

var namesFile = regexp.MustCompile(`\.ya?ml\b`)

// search returns the first changed line that speaks of the field or of the file that
// used to set it, or else of placement or of any file, or else the only one.
func (l *lineFinder) search(inputs []string, cause compare.Cause, former *manifest.File) (name string, line int) {
	var words []string
	if former != nil {
		words = []string{path.Base(former.Path)}
	}
	for _, f := range []compare.Field{cause.Is, cause.Was} {
		if f.Object != nil && len(f.At) > 0 {
			words = append(words, f.Object.Get(f.At).Text())
			words = append(words, slices.DeleteFunc(slices.Clone(f.At), func(step string) bool { return !placementWord.MatchString(step) })...)
		}
	}
	mentionsField := func(text string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return word != "" && strings.Contains(text, word) })
	}
	changes := 0
	for _, name := range slices.Compact(slices.Sorted(slices.Values(inputs))) {
		changes += len(l.hunksOf(name))
	}
	for _, test := range []func(string) bool{mentionsField, placementWord.MatchString, namesFile.MatchString, func(string) bool { return changes == 1 }} {
		speaks := func(text string) bool { return !strings.HasPrefix(strings.TrimSpace(text), "#") && test(text) }
		for _, name := range inputs {
			for _, h := range l.hunksOf(name) {
				if i := slices.IndexFunc(h.added, speaks); i >= 0 || slices.ContainsFunc(h.removed, speaks) {
					return name, l.within(name, h.is+max(i, 0))
				}
			}
		}
	}
	return "", 0
}

// within keeps a line in its file, whose end the change may have cut off.
func (l *lineFinder) within(name string, line int) int {
	return min(line, len(l.head.linesOf(name)))
}

// removes takes a place of the base. If the change removes it, it returns the line that stands there now.
func (l *lineFinder) removes(at render.Place) (line int, ok bool) {
	if at.File == nil {
		return 0, false
	}
	for _, h := range l.hunksOf(at.File.Path) {
		if h.was <= at.Line && at.Line < h.was+len(h.removed) {
			return l.within(at.File.Path, h.is+min(at.Line-h.was, max(len(h.added)-1, 0))), true
		}
	}
	return 0, false
}

func (l *lineFinder) adds(at render.Place) bool {
	return at.File != nil && slices.ContainsFunc(l.hunksOf(at.File.Path), func(h hunk) bool { return h.is <= at.Line && at.Line < h.is+len(h.added) })
}

// touches reports whether the change reaches a line of a file, or what is indented below it.
func (l *lineFinder) touches(f *manifest.File, line int) bool {
	hunks := l.hunksOf(f.Path)
	if len(hunks) == 0 || line < 1 {
		return len(hunks) > 0
	}
	lines := l.head.linesOf(f.Path)
	indent := func(n int) int { return len(lines[n-1]) - len(strings.TrimLeft(lines[n-1], " -")) }
	last := line
	for last < len(lines) && indent(last+1) > indent(line) {
		last++
	}
	return slices.ContainsFunc(hunks, func(h hunk) bool {
		return h.is <= last && line < h.is+len(h.added) || len(h.added) == 0 && line < h.is && h.is <= last+1
	})
}

// firstIn returns the first changed line of a file that matches on either side, or else 0.
func (l *lineFinder) firstIn(f *manifest.File, pattern *regexp.Regexp) int {
	hunks := l.hunksOf(f.Path)
	if len(hunks) == 0 || !slices.ContainsFunc(slices.Concat(l.head.linesOf(f.Path), l.head.base.linesOf(f.Path)), pattern.MatchString) {
		return 0
	}
	return max(l.within(f.Path, hunks[0].is), 1)
}

// linesOf returns none for a file that is not there.
func (pl *pipeline) linesOf(name string) (lines []string) {
	data, _ := pl.repo.Bytes(tree.Clean(name))
	for line := range bytes.Lines(data) {
		lines = append(lines, string(bytes.TrimRight(line, "\r\n")))
	}
	return lines
}

// maxCompared is the most lines that go-diff is given. Its time grows with lines times changes.
const maxCompared = 20_000

func (l *lineFinder) hunksOf(name string) []hunk {
	return l.hunks.Get(tree.Clean(name), func() (hunks []hunk) {
		before, after := l.head.base.linesOf(name), l.head.linesOf(name)
		switch {
		case slices.Equal(before, after):
			return nil
		case len(before)+len(after) > maxCompared:
			return []hunk{{1, 1, before, after}}
		}
		text := func(lines []string) string { return strings.Join(append(slices.Clip(lines), ""), "\n") }
		differ := diffmatchpatch.New()
		differ.DiffTimeout = 0 // with one, the result would depend on the machine's load
		old, changed, _ := differ.DiffLinesToRunes(text(before), text(after))
		was, is, isOpen := 0, 0, false
		for _, d := range differ.DiffMainRunes(old, changed, false) {
			count := utf8.RuneCountInString(d.Text)
			if d.Type == diffmatchpatch.DiffEqual {
				was, is, isOpen = was+count, is+count, false
				continue
			}
			if !isOpen {
				hunks, isOpen = append(hunks, hunk{was: was + 1, is: is + 1}), true
			}
			if h := &hunks[len(hunks)-1]; d.Type == diffmatchpatch.DiffDelete {
				h.removed, was = before[h.was-1:was+count], was+count
			} else {
				h.added, is = after[h.is-1:is+count], is+count
			}
		}
		return hunks
	})
}
