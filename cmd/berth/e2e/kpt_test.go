//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFunctionUnderKpt(t *testing.T) {
	t.Parallel()
	t.Run("whole package", func(t *testing.T) { splitUnderKpt(t) })
	// kpt then gives each item an id, and drops a new item that has one.
	t.Run("selection", func(t *testing.T) { splitUnderKpt(t, "--exclude-kind", "Namespace") })
}

func splitUnderKpt(t *testing.T, selection ...string) {
	class, rest, _ := strings.Cut(zonedObjects, "---\n")
	dir := project{"class.yaml": class + "---\napiVersion: v1\nkind: Namespace\nmetadata: {name: db}\n", "rest.yaml": rest}.write(t)
	eval := func(args ...string) outcome {
		return run(t, "", program(t, "kpt"), slices.Concat([]string{"fn", "eval", dir, "--exec", berthPath(t)}, selection, args)...)
	}
	eval("--", "splitClasses=ssd").shows(t, 0)
	classes := readFile(t, filepath.Join(dir, "class.yaml"))
	if strings.Count(classes, "kind: StorageClass") != 3 || !strings.Contains(classes, "kind: Namespace") || strings.Contains(classes, "annotations") {
		t.Errorf("want the class and two copies, with nothing of kpt's left on them:\n%s", classes)
	}
	tryBerth(t, "", "check", "--split-class", "ssd", dir).shows(t, 0, " 0 errors")

	// kpt saves the answer, so a Check must return every item.
	config := project{"check.yaml": "apiVersion: berth/v1\nkind: Check\nmetadata: {name: check}\n"}.write(t)
	eval("--fn-config", filepath.Join(config, "check.yaml")).shows(t, 0)
	if after := readFile(t, filepath.Join(dir, "class.yaml")); after != classes {
		t.Errorf("a Check changed the file to:\n%s", after)
	}
}
