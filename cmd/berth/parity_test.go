package main

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert"
)

// A goldenCase is a fixture as the parity tests see it. Its folder is the
// working directory.
type goldenCase struct {
	command string
	config  convert.Config
	// inputs are the files that are neither settings nor under with/.
	inputs tree
	all    tree
}

func eachGoldenCase(t *testing.T, test func(*testing.T, goldenCase)) {
	for _, name := range caseNames(t, "fixtures") {
		t.Run(name, func(t *testing.T) {
			all := readTree(t, filepath.Join(repoRoot, "fixtures", name))
			all.enter(t)
			args, _ := caseCommand(all)
			c := goldenCase{command: args[0], config: settingsOf(args), inputs: maps.Clone(all), all: all}
			maps.DeleteFunc(c.inputs, func(name, _ string) bool {
				return name == "command" || name == "berth.yaml" || strings.HasPrefix(name, "with/") || slices.Contains(c.config.With, name)
			})
			test(t, c)
		})
	}
}

// settingsOf returns the config of a command line, as far as that is valid.
func settingsOf(args []string) (cfg convert.Config) {
	app := newApp(strings.NewReader(""), io.Discard, io.Discard)
	eachCommand(app.Commands, "", func(name string, c *cli.Command) {
		c.Action = func(c *cli.Context) error {
			cfg, _ = loadConfig(c, nil)
			cfg.Check = name == "check"
			return nil
		}
	})
	if args, err := arrange(app, args); err == nil {
		_ = app.Run(append([]string{app.Name}, args...))
	}
	return cfg
}

// An object is a manifest as kubectl reads it.
type object = map[string]any

func textAt(o object, path ...string) string {
	s, _, _ := unstructured.NestedString(o, path...)
	return s
}

func toJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

var documentBreak = regexp.MustCompile(`(?m)^(---|\.\.\.)([ \t\r].*)?$`)

// documentsIn returns the documents of a YAML stream that are maps. ok is false
// if it has anything else.
func documentsIn(stream string) (texts []string, ok bool) {
	ok = true
	for _, text := range documentBreak.Split(strings.TrimPrefix(stream, "\xef\xbb\xbf"), -1) {
		var o object
		if yaml.Unmarshal([]byte(text), &o) != nil {
			ok = false
		} else if o != nil {
			texts = append(texts, text)
		}
	}
	return texts, ok
}

// objectsIn returns the objects of a YAML stream, with each list replaced by its items.
func objectsIn(stream string) (objects []object) {
	texts, _ := documentsIn(stream)
	for _, text := range texts {
		var o object
		_ = yaml.Unmarshal([]byte(text), &o) // documentsIn has read it
		items, isList := o["items"].([]any)
		if !isList {
			objects = append(objects, o)
		}
		for _, item := range items {
			objects = append(objects, objectsIn(toJSON(item))...)
		}
	}
	return objects
}

func sameJSON(t *testing.T, what string, got, want any) {
	t.Helper()
	if toJSON(got) != toJSON(want) {
		a, _ := yaml.Marshal(want)
		b, _ := yaml.Marshal(got)
		t.Errorf("%s differs (- want, + got):\n%s", what, difference(string(a), string(b)))
	}
}

// resourceList wraps documents as they are written, with their anchors and comments.
func resourceList(config string, documents ...string) string {
	indented := func(text string) string {
		return "  " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n"
	}
	list := "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n"
	for _, text := range documents {
		list += "-\n" + indented(text)
	}
	if config != "" {
		list += "functionConfig:\n" + indented(config)
	}
	return list
}

func TestFunctionAgreesWithTheCommandLine(t *testing.T) {
	compared := 0
	eachGoldenCase(t, func(t *testing.T, c goldenCase) {
		if len(c.inputs) != 1 || c.command != "migrate" && c.command != "check" {
			t.Skip("not a migration or check of one file")
		}
		name := slices.Collect(maps.Keys(c.inputs))[0]
		documents, ok := documentsIn(c.inputs[name])
		if !ok || len(documents) == 0 || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
			t.Skip("no ResourceList can hold this file")
		}
		kind := map[bool]string{false: "Migration", true: "Check"}[c.config.Check]
		config := toJSON(object{"apiVersion": "berth/v1", "kind": kind, "spec": c.config})
		tree{"parity.json": config}.write(t, ".")

		direct := berth("", c.command, "--config", "parity.json", name)
		function := berth(resourceList(config, documents...)).expect(t, direct.code)
		var want []object
		if !c.config.Check {
			// After an error the command prints nothing, and the function what it got.
			want = objectsIn(cmp.Or(direct.stdout, c.inputs[name]))
		}
		sameJSON(t, "the function's answer", objectsIn(function.stdout), want)
		if got, want := tally.FindString(function.stderr), tally.FindString(direct.stderr); got != want {
			t.Errorf("the function has %s, the command %s\n%s", got, want, function.stderr)
		}
		compared++
	})
	if compared == 0 {
		t.Error("no case was compared")
	}
}

var tally = regexp.MustCompile(`\d+ fix(es)?, \d+ warnings?, \d+ errors?`)
