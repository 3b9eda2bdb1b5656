package manifest

import "strings"

// Words are looked for in a text, to learn cheaply that it is of no concern.
type Words []string

// AreIn reports whether text holds one of the words.
func (words Words) AreIn(text string) bool {
	for _, word := range words {
		if len(word) <= len(text) && Index(text, word) >= 0 {
			return true
		}
	}
	return false
}

// frequency ranks the bytes that manifests have most of. All others are rare.
var frequency = func() (rank [256]uint8) {
	for i, c := range []byte("jqzxw_kyvbfh/g.-udmlpcrosnitae") {
		rank[c] = uint8(i + 1)
	}
	return rank
}()

// Index is strings.Index, but searches a long text for the word's rarest byte
// and not its first, which is several times as fast.
func Index(text, word string) int {
	const short = 128
	rarest := 0
	for i := 0; len(text) > short && i < len(word); i++ {
		if frequency[word[i]] < frequency[word[rarest]] {
			rarest = i
		}
	}
	for from := rarest; from <= len(text); from++ {
		i := strings.Index(text[from:], word[rarest:])
		if i < 0 {
			break
		}
		if from += i; strings.HasPrefix(text[from-rarest:], word) {
			return from - rarest
		}
	}
	return -1
}
