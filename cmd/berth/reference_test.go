package main

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/convert"
)

// The other pages of docs/reference are written by the packages that hold their tables.
func TestReference(t *testing.T) {
	const markerEnd = "from the code. -->\n"
	for name, tables := range map[string]string{"commands": commandSections(), "settings": settingTables(), "rules": ruleTable(t)} {
		name = "docs/reference/" + name + ".md"
		prose, _, _ := strings.Cut(page(t, name), markerEnd)
		mustBeCurrent(t, name, prose+markerEnd+tables)
	}
}

var codeInHelp = regexp.MustCompile(`"(berth|helm)[^"]*"|--[a-z][a-z-]*|\b[A-Z]+(\[?[=:/][A-Z]+\]?)+|k=v,\.\.\.`)

func markdown(help string) string {
	return codeInHelp.ReplaceAllStringFunc(help, func(code string) string { return "`" + strings.Trim(code, `"`) + "`" })
}

func commandSections() string {
	var b strings.Builder
	shared := map[string]bool{}
	for _, f := range ruleFlags() {
		shared[f.Names()[0]] = true
	}
	eachCommand(allCommands(), "", func(name string, c *cli.Command) {
		about, examples, _ := strings.Cut(c.Description, "Example")
		_, examples, _ = strings.Cut(examples, "\n")
		fmt.Fprintf(&b, "\n## berth %s\n\n`%s`: %s.\n", name, strings.TrimSpace("berth "+name+" "+c.ArgsUsage), markdown(c.Usage))
		if about = strings.TrimSpace(about); about != "" {
			fmt.Fprintf(&b, "\n%s\n", markdown(about))
		}
		if examples != "" {
			fmt.Fprintf(&b, "\n```text%s\n```\n", strings.ReplaceAll("\n"+examples, "\n  ", "\n"))
		}
		var rows, others []string
		for _, f := range flagsIn(c, flagGroups...) {
			if shared[f.Names()[0]] && f.(cli.CategorizableFlag).GetCategory() != ownFlags {
				others = append(others, "`--"+f.Names()[0]+"`")
			} else {
				rows = append(rows, fmt.Sprintf("| `%s` | %s |\n", flagSynopsis(f), markdown(flagMeaning(f))))
			}
		}
		if rows != nil {
			b.WriteString("\n| Flag | Meaning |\n|---|---|\n" + strings.Join(rows, ""))
		}
		if len(others) == len(shared) {
			b.WriteString("\nIt takes all the [shared flags](settings.md).\n")
		} else if others != nil {
			fmt.Fprintf(&b, "\nOf the [shared flags](settings.md), it takes %s.\n", strings.Join(others, ", "))
		}
	})
	return b.String()
}

func settingTables() string {
	var cfg convert.Config
	fields, all := map[string]string{}, settings(&cfg)
	for f, value := range reflect.ValueOf(&cfg).Elem().Fields() {
		i := slices.IndexFunc(all, func(s setting) bool { return s.field == value.Addr().Interface() })
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); i >= 0 && name != "-" {
			fields[all[i].name] = fmt.Sprintf("`%s: %s`", name, map[reflect.Kind]string{reflect.Bool: "true", reflect.Slice: "[...]", reflect.String: "..."}[f.Type.Kind()])
		}
	}
	var b strings.Builder
	for _, group := range flagGroups[1:] {
		fmt.Fprintf(&b, "\n## %s\n\n| Flag | Config field | Meaning |\n|---|---|---|\n", group)
		for _, f := range flagsIn(&cli.Command{Flags: ruleFlags()}, group) {
			fmt.Fprintf(&b, "| `%s` | %s | %s |\n", flagSynopsis(f), cmp.Or(fields[f.Names()[0]], "none"), markdown(flagMeaning(f)))
		}
	}
	return b.String()
}

// ruleSections are the parts of the manual that explain each rule.
var ruleSections = map[string]string{
	"che-v2":                "guides/upgrade-che.md#convert-to-v2",
	"che-properties":        "guides/upgrade-che.md#see-where-you-stand",
	"leftovers":             "guides/upgrade-che.md#give-it-the-whole-repository",
	"workspace-storage":     "workspaces.md#storage",
	"namespace-annotations": "workspaces.md#namespaces",
	"pod-overrides":         "workspaces.md",
	"deprecated":            "reference/deprecations.md",
	"pool-move":             "guides/node-pool.md",
	"class-move":            "guides/zones.md#move-to-another-class",
	"zone-classes":          "guides/zones.md",
	"fluid-affinity":        "fluid.md",
	"template-selector":     "crownlabs.md",
	"schema":                "placement.md#what-is-checked",
	"placement":             "placement.md",
	"ineffective":           "placement.md#what-is-checked",
	"overlays":              "edits.md#overlays",
}

func ruleTable(t *testing.T) string {
	var b strings.Builder
	b.WriteString("\n| Rule | Purpose | With no flag |\n|---|---|---|\n")
	for _, r := range convert.Rules() {
		if ruleSections[r.ID] == "" {
			t.Errorf("no part of the manual explains the rule %s", r.ID)
		}
		fmt.Fprintf(&b, "| [`%s`](../%s) | %s | %s |\n", r.ID, ruleSections[r.ID], markdown(r.Doc), markdown(r.Default))
	}
	return b.String()
}
