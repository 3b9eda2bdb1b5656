package overlay

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

func TestUsesFollowTheirGrammar(t *testing.T) {
	grammar := regexp.MustCompile(`\$\$\{|\$\{([_[:alpha:]]\w*)(?:(:?[-=])([^{}]*))?\}`)
	pieces := []string{"$", "${", "${", "{", "}", "}", "A", "b_1", "9", ":", "-", "=", " ", "é", "@", "["}
	r := rand.New(rand.NewPCG(1, 2))
	withFallback := 0
	for range 50_000 {
		text := ""
		for range r.IntN(12) {
			text += pieces[r.IntN(len(pieces))]
		}
		var want []use
		for _, at := range grammar.FindAllStringIndex(text, -1) {
			parts := grammar.FindStringSubmatch(text[at[0]:at[1]])
			want = append(want, use{at[0], at[1], parts[1], parts[3], parts[2] != ""})
			if parts[2] != "" {
				withFallback++
			}
		}
		if got := slices.Collect(usesIn(text)); !slices.Equal(got, want) {
			t.Fatalf("%q has %+v, want %+v", text, got, want)
		}
	}
	if withFallback < 20 {
		t.Errorf("only %d uses had a default", withFallback)
	}
}
