package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/cmd/berth/internal/files"
	"github.com/berth/berth/convert"
)

func runbookCommand() *cli.Command {
	return &cli.Command{
		Name:      "runbook",
		Usage:     "print a migration as steps for a running cluster, with a backup and a rollback",
		ArgsUsage: "PATH...",
		Description: "The plan is Markdown with sh blocks for you to paste. berth runs none of them, and changes no\n" +
			"file. Make it before \"berth migrate --write\", as its steps make the edits.\n\n" +
			"Example:\n" +
			"  berth runbook --split-class ssd clusters/prod > upgrade.md",
		Flags:  append([]cli.Flag{formatFlag("text", "json")}, ruleFlags()...),
		Action: printRunbook,
	}
}

func printRunbook(c *cli.Context) error {
	j, err := newJob(c, c.Args().Slice())
	if err != nil {
		return err
	}
	defer j.Close()
	upgrade, err := convert.Runbook(j.Config, j.Input)
	if err != nil {
		return err
	}
	res := upgrade.Result
	if j.isEmpty(res) {
		return errNoObjects
	}
	j.Close()
	if j.Failed(res) {
		return j.finish(c.App.ErrWriter, res, "no plan")
	}

	j.relocate(res)
	var u convert.Invocation
	u.Paths, u.Streams = splitStreams(c.Args().Slice())
	cfg := j.Config
	cfg.With, u.WithStreams = splitStreams(cfg.With)
	cfg.AllowStranded = cfg.AllowStranded || upgrade.Strands
	u.Flags = flagsFor(cfg, func(string) bool { return true })
	u.CheckFlags = flagsFor(cfg, func(name string) bool { return slices.Contains(objectFlags, name) })
	if _, err := fmt.Fprint(c.App.Writer, upgrade.Markdown(u)); err != nil {
		return fmt.Errorf("cannot print the plan: %w", err)
	}
	return j.Finish(res)
}

// runbookStepCommand does for a plan's steps what a shell cannot. It only reads JSON files and prints.
func runbookStepCommand() *cli.Command {
	return &cli.Command{Name: "runbook-step", Usage: "a part of the steps that runbook prints", ArgsUsage: "NAME FILE...", Hidden: true, Action: func(c *cli.Context) error {
		var objects []convert.File
		for _, name := range c.Args().Tail() {
			data, err := os.ReadFile(name)
			if err != nil {
				return err
			}
			objects = append(objects, convert.File{Name: name, Data: data})
		}
		text, err := convert.RunbookStep(c.Args().First(), objects)
		if err == nil {
			_, err = c.App.Writer.Write(text)
		}
		return err
	}}
}

// objectFlags are the settings without which a migrated object would not pass a check of its own.
var objectFlags = []string{"prefer", "keep-legacy", "che-release", "zone-key", "disable"}

// flagsFor spells out settings, also those of --config, so that a plan does
// what it says even after that file has changed.
func flagsFor(cfg convert.Config, wanted func(name string) bool) (args []string) {
	for _, s := range settings(&cfg) {
		var values []string
		switch field := s.field.(type) {
		case *bool:
			if *field && wanted(s.name) {
				args = append(args, "--"+s.name)
			}
		case *string:
			values = []string{*field}
		case *[]string:
			values = *field
		}
		for _, value := range values {
			if value != "" && wanted(s.name) {
				args = append(args, "--"+s.name, value)
			}
		}
	}
	return args
}

// splitStreams sets apart the inputs that a later command could not read and
// edit: standard input, pipes and Jsonnet. They are named as findings name them.
func splitStreams(all []string) (paths, streams []string) {
	for _, name := range all {
		info, err := os.Stat(name)
		switch {
		case name == files.Stdin:
			streams = append(streams, "<stdin>")
		case err != nil || !info.IsDir() && (!info.Mode().IsRegular() || files.IsJsonnet(name) || strings.HasPrefix(name, "/dev/")):
			streams = append(streams, name)
		case strings.HasPrefix(name, "-"):
			paths = append(paths, "."+string(filepath.Separator)+name)
		default:
			paths = append(paths, name)
		}
	}
	return paths, streams
}
