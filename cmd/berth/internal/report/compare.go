package report

import (
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// A span is the lines from one index up to another.
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

// An edit replaces old lines with new ones.
type edit struct{ old, new span }

// window is the most lines of each side that go-diff is given at once. Its
// time grows with lines times changes, which for a big stream is minutes.
const window = 500

// compare returns the edits from before to after, in order. They are the
// fewest possible for a file within the window. A longer one is first cut at
// lines that surely correspond.
func compare(before, after []string) []edit {
	c := comparison{before: before, after: after}
	var done pair
	if max(len(before), len(after)) > window {
		for _, a := range anchors(before, after) {
			c.stretch(span{done.old, a.old}, span{done.new, a.new})
			done = a
		}
	}
	c.stretch(span{done.old, len(before)}, span{done.new, len(after)})
	return c.edits
}

type comparison struct {
	before, after []string
	edits         []edit
}

// stretch compares a window at a time. Lines near a window's end may match
// lines beyond it, so only the first half of its result is kept.
func (c *comparison) stretch(old, new span) {
	for {
		for old.len() > 0 && new.len() > 0 && c.before[old.from] == c.after[new.from] {
			old.from, new.from = old.from+1, new.from+1
		}
		if old.len() == 0 || new.len() == 0 {
			c.add(edit{old, new})
			return
		}
		start, whole := pair{old.from, new.from}, max(old.len(), new.len()) <= window
		for _, d := range diffLines(c.before[old.from:min(old.to, old.from+window)], c.after[new.from:min(new.to, new.from+window)]) {
			n := utf8.RuneCountInString(d.Text)
			e := edit{span{old.from, old.from}, span{new.from, new.from}}
			if d.Type != diffmatchpatch.DiffInsert {
				e.old.to += n
			}
			if d.Type != diffmatchpatch.DiffDelete {
				e.new.to += n
			}
			old.from, new.from = e.old.to, e.new.to
			if d.Type != diffmatchpatch.DiffEqual {
				c.add(e)
			} else if !whole && max(old.from-start.old, new.from-start.new) >= window/2 {
				break
			}
		}
	}
}

func (c *comparison) add(e edit) {
	switch n := len(c.edits); {
	case e.old.len() == 0 && e.new.len() == 0:
	case n > 0 && c.edits[n-1].old.to == e.old.from:
		c.edits[n-1].old.to, c.edits[n-1].new.to = e.old.to, e.new.to
	default:
		c.edits = append(c.edits, e)
	}
}

// diffLines gives go-diff a rune for each line.
func diffLines(before, after []string) []diffmatchpatch.Diff {
	ids := make(map[string]rune, len(before))
	encode := func(lines []string) []rune {
		runes := make([]rune, len(lines))
		for i, line := range lines {
			if ids[line] == 0 {
				ids[line] = rune(len(ids) + 1)
			}
			runes[i] = ids[line]
		}
		return runes
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // with one, the result would depend on the machine's load
	return differ.DiffMainRunes(encode(before), encode(after), false)
}

// A pair is a line's index before and after.
type pair struct{ old, new int }

// anchors returns lines that occur once on each side, after the same line, and
// keep their order. A comment that moved with its value is thus no anchor.
func anchors(before, after []string) []pair {
	type places struct{ count, at pair }
	seen := make(map[string]places)
	for i, line := range before {
		p := seen[line]
		p.count.old, p.at.old = p.count.old+1, i
		seen[line] = p
	}
	for i, line := range after {
		if p, ok := seen[line]; ok {
			p.count.new, p.at.new = p.count.new+1, i
			seen[line] = p
		}
	}
	var unique []pair
	for _, line := range before {
		if p := seen[line]; p.count == (pair{1, 1}) && min(p.at.old, p.at.new) > 0 && before[p.at.old-1] == after[p.at.new-1] {
			unique = append(unique, p.at)
		}
	}
	return longestRising(unique)
}

// longestRising returns the longest selection of pairs whose new indexes rise.
func longestRising(pairs []pair) (chain []pair) {
	ends, previous := []int{-1}, make([]int, len(pairs)) // ends[n] is the best last pair of a chain of n
	for i, p := range pairs {
		n := sort.Search(len(ends), func(n int) bool { return n > 0 && pairs[ends[n]].new > p.new })
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n], previous[i] = i, ends[n-1]
	}
	for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
		chain = append(chain, pairs[i])
	}
	slices.Reverse(chain)
	return chain
}
