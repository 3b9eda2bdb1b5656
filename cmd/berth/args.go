package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"github.com/xrash/smetrics"
)

// arrange checks the names of commands and flags, and moves flags before
// paths. The flag parser stops at the first path, so it would take the
// "--diff" of "migrate . --diff" for another one.
func arrange(app *cli.App, args []string) ([]string, error) {
	if len(args) == 1 && slices.Contains([]string{"version", "--version", "-version", "-v"}, args[0]) {
		return []string{"--version"}, nil
	}
	if len(args) > 0 && args[0] == "help" {
		args = append(slices.Clone(args[1:]), "--help")
	}
	cmd := &cli.Command{Subcommands: app.Commands}
	var names, flags, paths []string
	title := func() string { return strings.Join(append([]string{app.Name}, names...), " ") }
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			paths, i = append(paths, args[i+1:]...), len(args)
		case arg == "--help" || arg == "-help" || arg == "-h":
			return append(names, "--help"), nil
		case len(arg) > 1 && arg[0] == '-':
			n, err := flagLength(cmd, title(), args[i:])
			if err != nil {
				return nil, err
			}
			flags, i = append(append(flags, longForm(cmd, arg)), args[i+1:i+n]...), i+n-1
		case len(cmd.Subcommands) == 0:
			paths = append(paths, arg)
		case cmd.Command(arg) == nil:
			return nil, fmt.Errorf("unknown command %q; %s", arg, hint(arg, commandNames(cmd.Subcommands), title()))
		default:
			names, cmd = append(names, arg), cmd.Command(arg)
		}
	}
	if len(cmd.Subcommands) > 0 && len(args) > 0 {
		return nil, fmt.Errorf("%q needs a command: %s", title(), strings.Join(commandNames(cmd.Subcommands), ", "))
	}
	if len(paths) > 0 {
		flags = append(flags, "--")
	}
	return slices.Concat(names, flags, paths), nil
}

// flagLength returns how many of args belong to the flag that is first in them.
func flagLength(cmd *cli.Command, title string, args []string) (int, error) {
	typed, _, hasValue := strings.Cut(args[0], "=")
	name := strings.TrimPrefix(typed[1:], "-")
	flag := findFlag(cmd, name)
	switch {
	case flag == nil && len(cmd.Subcommands) > 0:
		return 0, fmt.Errorf("unknown flag %s; flags go after the command, and %q lists the commands", typed, title+" --help")
	case flag == nil:
		return 0, fmt.Errorf("unknown flag %s; %s", typed, hint("--"+name, flagNames(cmd), title))
	case hasValue || !takesValue(flag):
		return 1, nil
	case len(args) == 1 || strings.HasPrefix(args[1], "--"):
		return 0, fmt.Errorf("%s needs a value", typed)
	}
	return 2, nil
}

// longForm spells a known flag out. The parser refuses "-J a --jpath b".
func longForm(cmd *cli.Command, arg string) string {
	typed, _, _ := strings.Cut(arg, "=")
	return "--" + findFlag(cmd, strings.TrimPrefix(typed[1:], "-")).Names()[0] + arg[len(typed):]
}

func findFlag(cmd *cli.Command, name string) cli.Flag {
	for _, f := range cmd.Flags {
		if slices.Contains(f.Names(), name) {
			return f
		}
	}
	return nil
}

func takesValue(f cli.Flag) bool {
	_, isSwitch := f.(*cli.BoolFlag)
	return !isSwitch
}

func flagNames(cmd *cli.Command) (names []string) {
	for _, f := range cmd.Flags {
		names = append(names, "--"+f.Names()[0])
	}
	return append(names, "--help")
}

func commandNames(commands []*cli.Command) (names []string) {
	for _, c := range visible(commands) {
		names = append(names, c.Name)
	}
	return names
}

// hint names the likeliest of known, or else says where they are listed.
func hint(typed string, known []string, title string) string {
	bare := func(name string) string { return strings.ToLower(strings.TrimLeft(name, "-")) }
	best, score := "", 0.82
	for _, name := range known {
		if s := smetrics.JaroWinkler(bare(typed), bare(name), 0.7, 4); s > score {
			best, score = name, s
		}
	}
	if best == "" {
		return fmt.Sprintf("%q lists them", title+" --help")
	}
	return fmt.Sprintf("did you mean %q?", best)
}
