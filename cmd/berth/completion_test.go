package main

import (
	"strings"
	"testing"

	"github.com/berth/berth/convert"
)

func TestComplete(t *testing.T) {
	for line, want := range map[string]string{
		"mi":                             "migrate",
		"migrate . --keep":               "--keep-legacy --keep-going",
		"migrate ''":                     "",
		"migrate --with ''":              "",
		"migrate --workspace-storage ''": "per-user per-workspace ephemeral",
		"check --format ''":              "text json sarif markdown",
		"check --format = s":             "sarif",
		"check --format json ''":         "",
		"check --disable zone":           "zone-classes",
		"completion ''":                  "bash zsh fish",
	} {
		equal(t, strings.Join(strings.Fields(berth("", words(completeRequest+" "+line)...).stdout), " "), want)
	}
}

func TestOfferedValuesAreValid(t *testing.T) {
	for _, f := range ruleFlags() {
		for _, value := range flagValues(f) {
			configOf(t, "--"+f.Names()[0]+" "+value)
		}
	}
}

func TestCompletionScripts(t *testing.T) {
	installBerth(t)
	tree{"che.yaml": legacyChe}.enter(t)
	for name, script := range map[string]string{
		"bash": `source <(berth completion bash); COMP_WORDS=(berth migrate --prefer ""); COMP_CWORD=3; _berth; printf '%s\n' "${COMPREPLY[@]}"`,
		"fish": `berth completion fish | source; complete -C 'berth migrate --prefer '; complete -C 'berth migrate ch' | grep -q che.yaml`,
		// compadd works only inside the line editor.
		"zsh": `autoload compinit; compinit -uD; source <(berth completion zsh); compadd() { print -l ${(P)2} }
			words=(berth migrate --prefer ""); CURRENT=4; $_comps[berth]`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			execute(t, command(t, name, "-c", script)).expect(t, 0, "typed\n", "legacy\n")
		})
	}
}

func TestRulesListsEveryRule(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(berth("", "rules").expect(t, exitDone).stdout), "\n")[1:]
	if len(lines) != len(convert.Rules()) {
		t.Fatalf("%d lines for %d rules", len(lines), len(convert.Rules()))
	}
	for i, r := range convert.Rules() {
		if r.Default == "" || r.Doc == "" || strings.Join(strings.Fields(lines[i]), " ") != r.ID+" "+r.Default+" "+r.Doc {
			t.Errorf("%+v is listed as %q", r, lines[i])
		}
	}
}
