package manifest

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestIndexAgreesWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	letters := func(n int) string {
		b := make([]byte, r.IntN(n))
		for i := range b {
			b[i] = "eejS"[r.IntN(4)]
		}
		return string(b)
	}
	for range 5000 {
		text, word := letters(400), letters(9)
		if got, want := Index(text, word), strings.Index(text, word); got != want {
			t.Fatalf("%q is at %d in %q, not %d", word, want, text, got)
		}
	}
}
