package main

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// The headings under which the help lists flags.
const (
	ownFlags     = ""
	inputFlags   = "Input"
	findingFlags = "Findings"
	moveFlags    = "Move to another pool or class"
	zoneFlags    = "Zones and StorageClasses"
	cheFlags     = "Che and Dev Spaces"
	systemFlags  = "Fluid and CrownLabs"
	jsonnetInput = "Jsonnet input"
)

var (
	flagGroups = []string{ownFlags, inputFlags, findingFlags, moveFlags, zoneFlags, cheFlags, systemFlags, jsonnetInput}
	// changeGroups ask for edits, so only the help of migrate spells them out.
	changeGroups = []string{moveFlags, zoneFlags, cheFlags, systemFlags}
)

const helpWidth = 100

// printHelp takes the place of the library's templates, which sort groups by name and wrap nothing.
func printHelp(w io.Writer, _ string, subject any) {
	switch c := subject.(type) {
	case *cli.App:
		fmt.Fprintf(w, "berth: %s\n\nUsage: berth COMMAND [FLAGS] [ARGUMENTS]\n", c.Usage)
		commands := commandRows(c.Commands)
		printRows(w, "Common commands", commands[:commonCommands])
		printRows(w, "Other commands", commands[commonCommands:])
		fmt.Fprintf(w, "\n%s\n\n\"berth help COMMAND\" shows a command's flags, and \"berth --version\" the version.\n", c.Description)
		fmt.Fprintln(w, "The manual: https://github.com/berth/berth#documentation")
	case *cli.Command:
		printCommandHelp(w, c)
	}
}

func printCommandHelp(w io.Writer, c *cli.Command) {
	usage := []string{c.HelpName}
	if len(c.Subcommands) > 0 {
		usage = append(usage, "COMMAND")
	} else if len(flagsIn(c, flagGroups...)) > 0 {
		usage = append(usage, "[FLAGS]")
	}
	fmt.Fprintf(w, "%s: %s\n\nUsage: %s\n", c.HelpName, c.Usage, strings.TrimSpace(strings.Join(append(usage, c.ArgsUsage), " ")))
	printRows(w, "Commands", commandRows(c.Subcommands))
	fmt.Fprintf(w, "\n%s\n", c.Description)
	borrows := c.Name != "migrate" && len(flagsIn(c, moveFlags)) > 0
	for _, group := range flagGroups {
		if borrows && slices.Contains(changeGroups, group) {
			continue
		}
		var rows [][2]string
		for _, f := range flagsIn(c, group) {
			rows = append(rows, [2]string{flagSynopsis(f), flagMeaning(f)})
		}
		if group == ownFlags {
			group = "Flags"
		}
		printRows(w, group, rows)
	}
	if borrows {
		fmt.Fprint(w, "\nIt also takes the flags that choose a migration, such as --replace-label: see \"berth help migrate\".\n")
	}
}

func commandRows(commands []*cli.Command) (rows [][2]string) {
	for _, c := range visible(commands) {
		rows = append(rows, [2]string{c.Name, c.Usage})
	}
	return rows
}

func flagsIn(c *cli.Command, groups ...string) []cli.Flag {
	return slices.DeleteFunc(slices.Clone(c.Flags), func(f cli.Flag) bool {
		return f == cli.HelpFlag || !slices.Contains(groups, f.(cli.CategorizableFlag).GetCategory())
	})
}

var valueName = regexp.MustCompile("`(.*?)`")

// flagSynopsis gives "-n, --namespace NAMESPACE".
func flagSynopsis(f cli.Flag) string {
	text := "--" + f.Names()[0]
	for _, short := range f.Names()[1:] {
		text = "-" + short + ", " + text
	}
	if value := valueName.FindStringSubmatch(f.(cli.DocGenerationFlag).GetUsage()); value != nil {
		text += " " + value[1]
	}
	return text
}

func flagMeaning(f cli.Flag) string {
	documented := f.(cli.DocGenerationFlag)
	text := strings.ReplaceAll(documented.GetUsage(), "`", "")
	if _, isList := f.(*cli.StringSliceFlag); isList {
		return text + " (repeatable)"
	}
	if value := documented.GetValue(); value != "" {
		text += " (default: " + value + ")"
	}
	return text
}

// printRows prints two columns under a heading, and wraps the second.
func printRows(w io.Writer, heading string, rows [][2]string) {
	if len(rows) == 0 {
		return
	}
	width := 0
	for _, row := range rows {
		width = max(width, len(row[0]))
	}
	fmt.Fprintf(w, "\n%s:\n", heading)
	for _, row := range rows {
		line := fmt.Sprintf("  %-*s ", width, row[0])
		for word := range strings.FieldsSeq(row[1]) {
			if len(line)+len(word) >= helpWidth {
				fmt.Fprintln(w, line)
				line = strings.Repeat(" ", width+3)
			}
			line += " " + word
		}
		fmt.Fprintln(w, line)
	}
}
