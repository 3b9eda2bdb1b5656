package rule

import (
	"math/bits"
	"strings"
	"unicode"
)

// Nearest returns the candidate that name is most likely a slip for, or "" if
// none is close. Case does not count, and the first of equals wins.
func Nearest(name string, candidates []string) string {
	best, limit := "", max(len(name)/3, 1)+1
	own := letters(name)
	for _, c := range candidates {
		// Each letter that name lacks takes an edit, and so does each by which the lengths differ.
		if gap := len(c) - len(name); c == name || gap >= limit || -gap >= limit || bits.OnesCount32(letters(c)&^own) >= limit {
			continue
		}
		if d := distance(strings.ToLower(name), strings.ToLower(c)); d < limit {
			best, limit = c, d
		}
	}
	return best
}

// IsTypo reports whether text is name with one slip, in any case.
func IsTypo(text, name string) bool {
	gap := len(text) - len(name)
	return -1 <= gap && gap <= 1 && distance(strings.ToLower(text), strings.ToLower(name)) == 1
}

// letters has a bit for each letter of the alphabet that text has, in either case.
func letters(text string) (set uint32) {
	for _, r := range text {
		if r = unicode.ToLower(r); 'a' <= r && r <= 'z' {
			set |= 1 << (r - 'a')
		}
	}
	return set
}

// distance counts the insertions, deletions, changes and swaps from a to b.
func distance(a, b string) int {
	width := len(b) + 1
	rows := append(make([]int, 0, 96), make([]int, 3*width)...) // on the stack, for most names
	older, old, row := rows[:width], rows[width:2*width], rows[2*width:]
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			change := old[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
