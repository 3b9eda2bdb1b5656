package report

import (
	"math"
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
	c.cut(span{0, len(before)}, span{0, len(after)}, 1, math.MaxInt)
	return c.edits
}

type comparison struct {
	before, after []string
	edits         []edit
}

// cut divides a long stretch at lines that occur at most limits[0] times in it,
// then what is still long at those within the next limit.
func (c *comparison) cut(old, new span, limits ...int) {
	if max(old.len(), new.len()) <= window || len(limits) == 0 {
		c.stretch(old, new)
		return
	}
	start := pair{old.from, new.from}
	for _, a := range anchors(c.before[old.from:old.to], c.after[new.from:new.to], limits[0]) {
		c.cut(span{old.from, start.old + a.old}, span{new.from, start.new + a.new}, limits[1:]...)
		old.from, new.from = start.old+a.old, start.new+a.new
	}
	c.cut(old, new, limits[1:]...)
}

// stretch compares a window at a time. Lines near a window's end may match
// lines beyond it, so only the first half of its result is kept.
func (c *comparison) stretch(old, new span) {
	for {
		for old.len() > 0 && new.len() > 0 && c.before[old.from] == c.after[new.from] {
			old.from, new.from = old.from+1, new.from+1
		}
		for old.len() > 0 && new.len() > 0 && c.before[old.to-1] == c.after[new.to-1] {
			old.to, new.to = old.to-1, new.to-1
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

// anchors pairs, in order, the occurrences of each line that both sides have
// equally often and at most limit times. Each pair must follow the same line on
// both sides, or the line is no anchor: it moved, or its counts agree by chance.
func anchors(before, after []string, limit int) []pair {
	type occurrences struct {
		count  pair
		next   int // the first in after that has no partner yet
		unsure bool
	}
	lines, ofBefore := map[string]*occurrences{}, make([]*occurrences, len(before))
	for i, line := range before {
		if lines[line] == nil {
			lines[line] = new(occurrences)
		}
		ofBefore[i] = lines[line]
		ofBefore[i].count.old++
	}
	following := make([]int, len(after))
	for j, line := range slices.Backward(after) {
		if o := lines[line]; o != nil {
			o.count.new, o.next, following[j] = o.count.new+1, j, o.next
		}
	}
	var pairs []pair
	for i, o := range ofBefore {
		if o.count.old != o.count.new || o.count.old > limit {
			continue
		}
		j := o.next
		pairs, o.next = append(pairs, pair{i, j}), following[j]
		if (i == 0) != (j == 0) || i > 0 && before[i-1] != after[j-1] {
			o.unsure = true
		}
	}
	return longestRising(slices.DeleteFunc(pairs, func(p pair) bool { return ofBefore[p.old].unsure }))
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
