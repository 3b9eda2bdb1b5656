package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheConfigIsFoundFromAnyFolderOfTheRepository(t *testing.T) {
	top := readTree(t, filepath.Join(repoRoot, "fixtures", "deployed/each")).enter(t)
	must(t, os.Mkdir(".git", 0o755))
	t.Chdir(filepath.Join(top, "clusters", "west"))
	for _, command := range []string{"check", "check .", "check ../../apps", "explain sts/db", "check --cluster west"} {
		berth("", words(command)...).expect(t, 1, filepath.FromSlash("../../apps/shop/db.yaml:"), "no node can take pod db-0")
	}
	berth("", "check", "--cluster", "east").expect(t, exitDone, "checked 1 pod template against 2 Nodes")
}

func TestAPlanTakesEachClusterWithItsOwnVolumes(t *testing.T) {
	readTree(t, filepath.Join(repoRoot, "fixtures", "deployed/move-one")).enter(t)
	const move = " --replace-label topology.kubernetes.io/zone=zone-a:topology.kubernetes.io/zone=zone-b"
	// The volume of west is in zone-b already, and that of east is not.
	for cluster, strands := range map[string]bool{"west": false, "east": true} {
		plan := berth("", words("runbook --cluster "+cluster+move)...).expect(t, exitDone).stdout
		if strings.Contains(plan, "data-db-0") != strands || strings.Contains(plan, "apps/west/db.yaml") == strands {
			t.Errorf("the plan for %s:\n%s", cluster, plan)
		}
	}
}
