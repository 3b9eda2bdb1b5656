package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestFlagsThatMatchNothingSaySo(t *testing.T) {
	const input = "apiVersion: crownlabs.polito.it/v1alpha2\nkind: Template\nmetadata: {name: rust, namespace: labs}\nspec: {prettyName: Rust}\n"
	const other = "apiVersion: template.openshift.io/v1\nkind: Template\nmetadata: {name: rust}\n"
	for _, c := range []struct {
		input, flags string
		code         int
		says         string
	}{
		{input, "--template-selector any --template rsut", exitFindings, `did you mean "rust"?`},
		{input, "--template-selector any --template rust --template other/rust", exitFindings, `"other/rust" names no`},
		{input, "--template rust", exitCannotRun, "only narrows"},
		{input, "--template-selector 'a=b c'", exitCannotRun, `"b c"`},
		{input, "--template-selector any --crownlabs-layout environment", exitFindings, "no environment"},
		{other, "--template-selector any", exitDone, "no CrownLabs Template"},
		{other, "--crownlabs-layout template", exitDone, "no CrownLabs Template"},
		{other, "--fluid-affinity required", exitDone, "--fluid-affinity does nothing"},
		{other, "--workspace-storage ephemeral", exitDone, "--workspace-storage does nothing"},
		{other, "--annotate-namespaces", exitDone, "--annotate-namespaces does nothing"},
	} {
		t.Run(c.flags, func(t *testing.T) {
			if out := berth(c.input, words("migrate --diff - "+c.flags)...).expect(t, c.code, c.says); out.stdout != "" {
				t.Errorf("changed all the same:\n%s", out.stdout)
			}
		})
	}
}

// Each value of the fixtures in turn is replaced by ones of other types.
func TestSystemRulesSurviveWrongTypes(t *testing.T) {
	flags := words("migrate - --keep-going --fluid-affinity required --crownlabs-layout environment --workspace-storage per-user --annotate-namespaces")
	keyLine := regexp.MustCompile(`^( *(?:- )?)[\w./-]+:`)
	for _, name := range []string{"fluid-affinity/cross-product", "template-selector/free-one", "workspace-storage/per-user", "namespace-annotations/drift"} {
		var lines []string
		for file, text := range readTree(t, filepath.Join(repoRoot, "fixtures", name)) {
			if file != "berth.yaml" {
				lines = append(lines, strings.SplitAfter("---\n"+text, "\n")...)
			}
		}
		for i, line := range lines {
			key := keyLine.FindStringSubmatch(line)
			if key == nil {
				continue
			}
			end := i + 1
			for end < len(lines) && strings.HasPrefix(lines[end], strings.Repeat(" ", len(key[1])+1)) {
				end++
			}
			for _, value := range []string{"null", "[null, 7]"} {
				input := strings.Join(lines[:i], "") + key[0] + " " + value + "\n" + strings.Join(lines[end:], "")
				if out := berth(input, flags...); out.code == exitCannotRun {
					t.Fatalf("%s\n%s", input, out.stderr)
				}
			}
		}
	}
}

func TestSharedClaimReport(t *testing.T) {
	testdata(t, "reports/che-per-user-multi-attach").enter(t)
	args := []string{"input.yaml", "--with", "nodes.yaml"}
	berth("", append([]string{"check"}, args...)...).expect(t, exitDone, "ReadWriteOnce claim claim-devworkspace", "Multi-Attach", "per-workspace", "ReadWriteMany", "1 warning;")
	mended := berth("", append([]string{"migrate", "--workspace-storage", "per-workspace"}, args...)...).expect(t, exitDone, "pvcStrategy: per-workspace", "no data moves")
	berth(mended.stdout, "check", "--strict", "-").expect(t, exitDone)
}
