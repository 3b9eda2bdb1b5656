package manifest

import "strings"

// Words are looked for in a text, to learn cheaply that it is of no concern.
type Words []string

// AreIn reports whether text holds one of the words.
func (words Words) AreIn(text string) bool {
	for _, word := range words {
		if len(word) <= len(text) && strings.Contains(text, word) {
			return true
		}
	}
	return false
}
