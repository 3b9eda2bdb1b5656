package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestTheAliasLimitHoldsForAllThatKustomizeReads(t *testing.T) {
	installBerth(t)
	bomb := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\na0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	inline := "[{patch: " + strconv.Quote(bomb) + "}]"
	transformer := "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, "
	doubling := "- {op: add, path: /a, value: [x]}\n" + strings.Repeat("- {op: copy, from: /a, path: /a/-}\n", 40)
	flux := "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a}\nspec: "
	nested := flux + "{path: ./prod, patches: [{target: {name: a}, patch: " + strconv.Quote(flux+"{patches: "+inline+"}") + "}]}"
	argo := "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec: {source: {path: base, kustomize: {patches: " + inline + "}}}"
	const alias, notProven = "aliases expand", "overlay prod is not proven"
	for name, c := range map[string]struct {
		overlay, file, path string
		code                int
		texts               []string
	}{
		"inline":             {"patches: " + inline, "", ".", 1, []string{"prod/kustomization.yaml:3: error", alias}},
		"inline, old field":  {"patchesStrategicMerge: [" + strconv.Quote(bomb) + "]", "", ".", 1, []string{alias}},
		"inline, outside":    {"patches: " + inline, "", "base", 0, []string{notProven, alias}},
		"file":               {"patches: [{path: x.yaml}]", bomb, ".", 1, []string{"prod/x.yaml:", alias}},
		"file, outside":      {"patches: [{path: x.yaml}]", bomb, "base", 0, []string{notProven, alias}},
		"like a template":    {"patches: [{path: x.yaml}]", bomb + "b: {{c}}\n", ".", 1, []string{"prod/x.yaml:", alias}},
		"after a comment":    {"patches: [{path: x.yaml}]", "a: b\n---# c\n" + bomb, "base", 0, []string{notProven}},
		"configuration":      {"configurations: [x.yaml]", bomb, "base", 0, []string{notProven, alias}},
		"transformer's file": {"transformers: [" + strconv.Quote(transformer+"path: x.yaml}") + "]", bomb, "base", 0, []string{notProven, alias}},
		"transformer's text": {"transformers: [x.yaml]", transformer + "patch: " + strconv.Quote(bomb) + "}", ".", 1, []string{"prod/x.yaml:1: error", alias}},
		"Flux":               {"", flux + "{path: ./base, patches: " + inline + "}", ".", 1, []string{"prod/x.yaml:4: error", alias}},
		"Flux, outside":      {"", flux + "{path: ./base, patches: " + inline + "}", "base", 1, []string{"cannot be read"}},
		"Flux, nested":       {"- x.yaml", flux + "{path: ./base}\n---\n" + strings.Replace(nested, "name: a", "name: root", 1), ".", 1, []string{"prod/x.yaml:9: error", alias}},
		"Argo CD":            {"", argo, ".", 1, []string{"prod/x.yaml:3: error", alias}},
		"copy operations":    {"patches: [{path: x.yaml, target: {name: che}}]", doubling, ".", 0, []string{notProven, "exceeding the limit"}},
	} {
		t.Run(name, func(t *testing.T) {
			files := readTree(t, filepath.Join(repoRoot, "fixtures", "overlays/key-case"))
			delete(files, "prod/p.yaml")
			files["prod/kustomization.yaml"], files["prod/x.yaml"] = "resources:\n- ../base\n"+c.overlay+"\n", c.file
			files.enter(t)
			must(t, os.Mkdir(".git", 0o755))
			shell(t, capped(400, "migrate "+c.path)).expect(t, c.code, c.texts...)
		})
	}
}
