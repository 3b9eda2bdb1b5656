package rule

import "strings"

// Nearest returns the candidate that name is most likely a slip for, or "" if
// none is close. Case does not count, and the first of equals wins.
func Nearest(name string, candidates []string) string {
	best, limit := "", max(len(name)/3, 1)+1
	for _, c := range candidates {
		if gap := len(c) - len(name); c == name || gap >= limit || -gap >= limit {
			continue
		}
		if d := distance(strings.ToLower(name), strings.ToLower(c)); d < limit {
			best, limit = c, d
		}
	}
	return best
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
