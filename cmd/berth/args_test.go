package main

import (
	"io"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/convert"
)

func allCommands() []*cli.Command { return newApp(nil, io.Discard, io.Discard).Commands }

func TestBadCommandLines(t *testing.T) {
	input := tree{"che.yaml": legacyChe, "empty/.keep": "", "notes.yaml": "# nothing yet\n", "bad-config": "kind: ["}
	dir := input.enter(t)
	for line, want := range map[string]string{
		"migarte che.yaml":                     `unknown command "migarte"; did you mean "migrate"?`,
		"help chek":                            `did you mean "check"?`,
		"frobnicate":                           `"berth --help" lists them`,
		"--write migrate che.yaml":             "flags go after the command",
		"migrate che.yaml --wirte":             `unknown flag --wirte; did you mean "--write"?`,
		"migrate -w che.yaml --split-classes=": `did you mean "--split-class"?`,
		"migrate -w che.yaml --dry-run":        `"berth migrate --help" lists them`,
		"check che.yaml --write":               "unknown flag --write",
		"migrate che.yaml --to":                "--to needs a value",
		"migrate --exclude --write che.yaml":   "--exclude needs a value",
		"migrate --write=maybe che.yaml":       `"maybe"`,
		"migrate -w che.yaml --prefer typd":    `did you mean "typed"?`,
		"check che.yaml --disable zone-class":  `did you mean "zone-classes"?`,
		"migrate -w che.yaml --format sarif":   "use text, json",
		"migrate -w che.yaml --exclude [":      "not a valid pattern",
		"migrate -w":                           "no input",
		"migrate -w che.yaml gone.yaml":        "cannot read gone.yaml",
		"migrate -w che.yaml --with gone":      "cannot read gone",
		"migrate -w che.yaml --config gone":    "cannot read gone",
		"migrate che.yaml --config bad-config": "bad-config: ",
		"migrate - -":                          "given twice",
		"migrate -":                            "no Kubernetes object",
		"migrate empty":                        "no Kubernetes object",
		"check notes.yaml":                     "no Kubernetes object",
		"completion csh":                       "bash, zsh or fish",
		"rules che-v2":                         "no arguments",
	} {
		t.Run(line, func(t *testing.T) {
			equal(t, berth("", words(line)...).expect(t, exitCannotRun, want).stdout, "")
		})
	}
	readTree(t, dir).mustEqual(t, input)
}

func TestFlagsStandAnywhere(t *testing.T) {
	tree{"a.yaml": legacyChe, "b.yaml": plainObject}.enter(t)
	want := berth("", words("migrate --diff --format json a.yaml b.yaml")...).expect(t, exitDone, "+++ b/a.yaml", `"findings"`)
	for _, line := range []string{"a.yaml b.yaml --diff --format json", "a.yaml --format=json b.yaml -d", "-format json a.yaml -d -- b.yaml"} {
		if got := berth("", words("migrate "+line)...); got != want {
			t.Errorf("%s gave %+v", line, got)
		}
	}
}

func TestPathsThatLookLikeArguments(t *testing.T) {
	tree{"help": legacyChe, "--write": legacyChe}.enter(t)
	equal(t, berth("", "migrate", "help").stdout, typedChe)
	equal(t, berth("", "migrate", "--", "--write").stdout, typedChe)
}

func TestHelpGroupsFlagsByJob(t *testing.T) {
	help := berth("", "help", "migrate").expect(t, exitDone).stdout
	for _, s := range settings(&convert.Config{}) {
		_, below, _ := strings.Cut(help, "\n"+s.group+":")
		group, _, _ := strings.Cut(below, "\n\n")
		if !strings.Contains(group, "\n  --"+s.name+" ") {
			t.Errorf("--%s is not under %q", s.name, s.group)
		}
	}
}

func TestHelp(t *testing.T) {
	overview := berth("", "--help").expect(t, exitDone, "Common commands:\n  check ").stdout
	equal(t, berth("", "help").stdout, overview)
	eachCommand(allCommands(), "", func(name string, c *cli.Command) {
		help := berth("", words(name+" --help")...).expect(t, exitDone, c.Usage).stdout
		equal(t, berth("", words("help "+name)...).stdout, help)
		if len(c.Subcommands) == 0 && (!strings.Contains(help, "Example") || !strings.Contains(c.Description, "berth "+name)) {
			t.Errorf("the help of %s has no example", name)
		}
		for line := range strings.Lines(help) {
			if len(line) > helpWidth+1 {
				t.Errorf("the help of %s is too wide: %s", name, line)
			}
		}
		for line := range strings.Lines(c.Description) {
			if example, ok := strings.CutPrefix(line, "  berth "); ok {
				example, _, _ = strings.Cut(example, "|")
				if _, err := arrange(newApp(nil, nil, nil), words(example)); err != nil {
					t.Errorf("%s: %v", example, err)
				}
			}
		}
	})
	berth("", "migrate", "some.yaml", "-h").expect(t, exitDone, "--keep-going")
}

func TestVersion(t *testing.T) {
	version = "v1.2.3"
	defer func() { version = "" }()
	for _, arg := range []string{"--version", "-v", "version"} {
		equal(t, berth("", arg).expect(t, exitDone).stdout, "berth version v1.2.3\n")
	}
}

type panicking struct{}

func (panicking) Read([]byte) (int, error)  { panic("out of order") }
func (panicking) Write([]byte) (int, error) { panic("out of order") }

func TestAPanicIsReportedAsAnError(t *testing.T) {
	for _, line := range []string{"migrate -", "rules"} {
		var stderr strings.Builder
		code := run(words(line), panicking{}, panicking{}, &stderr)
		outcome{"", stderr.String(), code}.expect(t, exitCannotRun, "internal error", "out of order")
	}
}
