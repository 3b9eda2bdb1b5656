package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestNoOutputShowsALeftoversNeighbour(t *testing.T) {
	readTree(t, filepath.Join(repoRoot, "fixtures", "leftovers/password")).enter(t)
	for command, code := range map[string]int{"check .": 1, "check --format json .": 1, "check --format sarif .": 1, "runbook .": 0} {
		out := berth("", words(command)...).expect(t, code, "run.sh")
		if strings.Contains(out.stdout+out.stderr, "SEKRET") {
			t.Errorf("%s shows a password:\n%s%s", command, out.stdout, out.stderr)
		}
	}
}
