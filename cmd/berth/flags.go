package main

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/cmd/berth/internal/files"
	"github.com/berth/berth/convert"
)

// A setting is a flag that overrides one field of the config.
type setting struct {
	name  string
	field any // *string, *bool or *[]string
	group string
	usage string
}

func settings(c *convert.Config) []setting {
	return []setting{
		{"to", &c.To, cheFlags, "convert CheClusters to this `VERSION`: v2"},
		{"platform", &c.Platform, cheFlags, "the `PLATFORM` for --to v2: kubernetes or openshift"},
		{"flavor", &c.Flavor, cheFlags, "the `FLAVOR` for --to v2: che or devspaces"},
		{"prefer", &c.Prefer, cheFlags, "the `SIDE` that wins when a property and its typed field disagree: typed or legacy"},
		{"keep-legacy", &c.KeepLegacy, cheFlags, "keep the legacy properties beside their typed fields"},
		{"che-release", &c.CheRelease, cheFlags, "the `RELEASE` that will read the result: Che 7.N, Dev Spaces 3.N or CodeReady 2.N (default: what the object shows, or the newest)"},
		{"workspace-storage", &c.WorkspaceStorage, cheFlags, "set the workspace storage `STRATEGY`: per-user, per-workspace or ephemeral"},
		{"annotate-namespaces", &c.AnnotateNamespaces, cheFlags, "write the CheCluster's placement on Che's user Namespaces"},
		{"split-class", &c.SplitClasses, zoneFlags, "copy the StorageClass `NAME` for each zone, and give pods in one zone that zone's copy"},
		{"wait-for-consumer", &c.WaitForConsumers, zoneFlags, "make the StorageClass `NAME` bind when a pod is scheduled, instead of splitting it"},
		{"zones", &c.Zones, zoneFlags, "the `ZONES` of a class that lists none, as a,b"},
		{"zone-key", &c.ZoneKey, zoneFlags, "the topology `KEY` of the per-zone classes (default: the provisioner's)"},
		{"fluid-affinity", &c.FluidAffinity, systemFlags, "bind workloads to their Dataset's nodes, with this `STRENGTH`: required or preferred"},
		{"template-selector", &c.TemplateSelector, systemFlags, "give CrownLabs Templates a node `SELECTOR`: any or k=v,..."},
		{"template", &c.Templates, systemFlags, "limit --template-selector to the Template `NAME`"},
		{"crownlabs-layout", &c.CrownLabsLayout, systemFlags, "the `LAYOUT` that your CrownLabs reads: template or environment"},
		{"replace-label", &c.ReplaceLabels, moveFlags, "move the pods that ask for a node label: `OLD:NEW`, both KEY=VALUE or both KEY"},
		{"tolerate", &c.Tolerate, moveFlags, "let the pods that ask for the new label tolerate a `TAINT`: KEY[=VALUE]:EFFECT"},
		{"replace-taint", &c.ReplaceTaints, moveFlags, "rewrite the tolerations of a taint: `OLD:NEW`, both KEY[=VALUE]"},
		{"workspace-selector", &c.WorkspaceSelector, moveFlags, "give Che's workspaces the node `SELECTOR` k=v,..."},
		{"replace-class", &c.ReplaceClasses, moveFlags, "point claim templates and settings at another StorageClass: `OLD:NEW`"},
		{"modernize", &c.Modernize, moveFlags, "replace deprecated labels, annotations and storage API versions, where that is safe"},
		{"only", &c.Only, moveFlags, "move only the objects or releases `KIND[/NAME]`, even a plain claim or an unknown kind"},
		{"allow-unproven", &c.AllowUnproven, moveFlags, "edit, with a warning, where a chart or base is missing and the result cannot be proven"},
		{"with", &c.With, inputFlags, "read exported Nodes, volumes and CRDs, or a Terraform plan, from `PATH`, but never edit them"},
		{"exclude", &c.Exclude, inputFlags, "skip the files and folders that match `GLOB`"},
		{"charts", &c.Charts, inputFlags, "find remote Helm charts among the archives and folders in `DIR`"},
		{"cluster", &c.OnlyClusters, inputFlags, "look only at the cluster `NAME`"},
		{"disable", &c.Disable, findingFlags, "do not run `RULE`"},
		{"keep-going", &c.KeepGoing, findingFlags, "after an error, still make the fixes that no error touches"},
		{"allow-stranded", &c.AllowStranded, findingFlags, "only warn if pods cannot reach a volume that they already have"},
		{"strict", &c.Strict, findingFlags, "fail on a warning too"},
		{"verbose", &c.Verbose, findingFlags, "list what was not checked, and why"},
	}
}

// pathLists are the lists whose items may hold a comma. They guard a run, so a
// flag adds to the config's list and never replaces it.
var pathLists = []string{"with", "exclude", "charts"}

// ruleFlags returns --config and a flag for each setting; loadConfig reads them.
func ruleFlags() []cli.Flag {
	names := []string{"config"}
	for _, s := range settings(&convert.Config{}) {
		names = append(names, s.name)
	}
	return append(someRuleFlags(names...), jsonnetFlags()...)
}

// someRuleFlags returns those of ruleFlags that have these names.
func someRuleFlags(names ...string) (flags []cli.Flag) {
	for _, s := range settings(&convert.Config{}) {
		if !slices.Contains(names, s.name) {
			continue
		}
		switch s.field.(type) {
		case *string:
			flags = append(flags, &cli.StringFlag{Name: s.name, Category: s.group, Usage: s.usage})
		case *bool:
			flags = append(flags, &cli.BoolFlag{Name: s.name, Category: s.group, Usage: s.usage, DisableDefaultText: true})
		case *[]string:
			flags = append(flags, &cli.StringSliceFlag{Name: s.name, Category: s.group, Usage: s.usage, KeepSpace: true})
		}
	}
	if slices.Contains(names, "config") {
		flags = append(flags, &cli.StringFlag{Name: "config", Category: inputFlags, Usage: "read settings from `FILE` in place of " + files.ConfigName})
	}
	return flags
}

// loadConfig returns the valid settings of the config and the rule flags. Without
// --config it looks for a config around paths, and sets that flag to it.
func loadConfig(c *cli.Context, paths []string) (cfg convert.Config, err error) {
	if name := files.FindConfig(paths); !c.IsSet("config") && name != "" {
		_ = c.Set("config", name) // a command without the flag reads no config
	}
	if c.IsSet("config") {
		if cfg, err = readConfig(c.String("config")); err != nil {
			return cfg, err
		}
	}
	err = applyFlags(c, &cfg).Validate()
	return cfg, withLine(err, c.String("config"), c.FlagNames())
}

// applyFlags overrides the settings of cfg, and returns it.
func applyFlags(c *cli.Context, cfg *convert.Config) *convert.Config {
	given := c.FlagNames() // IsSet takes long to say no
	for _, s := range settings(cfg) {
		if !slices.Contains(given, s.name) {
			continue
		}
		switch field := s.field.(type) {
		case *string:
			*field = c.String(s.name)
		case *bool:
			*field = c.Bool(s.name)
		case *[]string:
			values := c.StringSlice(s.name)
			if slices.Contains(pathLists, s.name) {
				*field = append(slices.DeleteFunc(*field, func(v string) bool { return slices.Contains(values, v) }), values...)
			} else {
				*field = strings.Fields(strings.ReplaceAll(strings.Join(values, " "), ",", " "))
			}
		}
	}
	return cfg
}

// withLine adds the place in the config of each wrong setting that no flag has given.
func withLine(err error, config string, given []string) error {
	if err == nil || config == "" {
		return err
	}
	data, _ := files.ReadFile(config) // it has just been read
	var errs []error
	for text := range strings.SplitSeq(err.Error(), "\n") {
		flag, _, _ := strings.Cut(text, ":")
		// The field is the flag without its hyphens, and a list's is in the plural.
		field := regexp.MustCompile(`(?i)(?m)(^|[{,])[ \t]*"?` + regexp.QuoteMeta(strings.ReplaceAll(flag, "-", "")) + `(e?s)?"?[ \t]*:`)
		if at := field.FindIndex(data); at != nil && !slices.Contains(given, flag) {
			text = fmt.Sprintf("%s: line %d: %s", config, 1+bytes.Count(data[:at[1]], []byte("\n")), text)
		}
		errs = append(errs, errors.New(text))
	}
	return errors.Join(errs...)
}

func readConfig(name string) (convert.Config, error) {
	data, err := files.ReadFile(name)
	if err != nil {
		return convert.Config{}, err
	}
	return parseConfig(name, data)
}

func parseConfig(name string, data []byte) (convert.Config, error) {
	cfg, err := convert.ParseConfig(data)
	if err != nil {
		return cfg, fmt.Errorf("%s: %w", name, err)
	}
	cfg.Check = false // the command decides
	// The file should mean the same from every working directory.
	for _, paths := range [][]string{cfg.With, cfg.Charts} {
		for i, path := range paths {
			if !filepath.IsAbs(path) && path != files.Stdin {
				paths[i] = filepath.Join(filepath.Dir(name), path)
			}
		}
	}
	return cfg, nil
}

// formatFlag returns a --format flag that takes only these values. The first is the default.
func formatFlag(formats ...string) cli.Flag {
	list := strings.Join(formats, ", ")
	return &cli.StringFlag{
		Name: "format", Value: formats[0], Usage: "the `FORMAT` of the report: " + list,
		Action: func(_ *cli.Context, format string) error {
			if !slices.Contains(formats, format) {
				return fmt.Errorf("format: unknown value %q; use %s", format, list)
			}
			return nil
		},
	}
}
