//go:build e2e && unix

package e2e

import (
	"strings"
	"testing"
)

// The benchmark stops if berth and a peer disagree, or if berth misses what its input was made to have.
func TestBenchmarkGetsRightAnswers(t *testing.T) {
	t.Parallel()
	table := succeed(t, "go", "-C", root, "run", "-tags", "bench", "./cmd/berth/bench", "-berth", berthPath(t), "-scale", "0.01", "-runs", "1")
	if !strings.Contains(table, "storage.perZone") {
		t.Errorf("the table lacks its last row:\n%s", table)
	}
}
