package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/cmd/berth/internal/files"
	"github.com/berth/berth/cmd/berth/internal/report"
	"github.com/berth/berth/convert"
)

func generateCommand() *cli.Command {
	return &cli.Command{
		Name:  "generate",
		Usage: "print new Namespaces, per-zone StorageClasses or a CrownLabs selector",
		Description: "Examples:\n" +
			"  berth generate namespace team-a --node-selector pool=ide\n" +
			"  berth help generate storage-classes",
		Subcommands: []*cli.Command{
			generateNamespaceCommand(),

			generateStorageClassesCommand(),

			generateTemplateSelectorCommand(),
		},
	}
}

// readOneFile reads the file, or standard input, that a generator starts from.
func readOneFile(c *cli.Context, path string) (convert.File, error) {
	set, err := files.Read(files.Request{Paths: []string{path}, Stdin: c.App.Reader})
	if err != nil {
		return convert.File{}, err
	}
	if !set.Single {
		return convert.File{}, fmt.Errorf("%s is a folder; give one file", path)
	}
	return set.Input.Files[0], nil
}

// printFindings prints a generator's findings, and fails if one is an error.
func printFindings(c *cli.Context, findings []convert.Finding) error {
	if err := report.Text(c.App.ErrWriter, findings, useColour(c.App.ErrWriter)); err != nil {
		return err
	}
	if slices.ContainsFunc(findings, func(f convert.Finding) bool { return f.Severity == convert.Error }) {
		return errFindings
	}
	return nil
}

// printYAML prints each value as a document.
func printYAML[T any](w io.Writer, values ...T) error {
	docs := make([]string, len(values))
	for i, value := range values {
		data, err := yaml.Marshal(value)
		if err != nil {
			return err
		}
		docs[i] = string(data)
	}
	_, err := io.WriteString(w, strings.Join(docs, "---\n"))
	return err
}

// nodeSelectorFlag may be repeated; nodeSelectorText joins its values.
func nodeSelectorFlag(usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: "node-selector", Usage: usage, KeepSpace: true}
}

func nodeSelectorText(c *cli.Context) string {
	return strings.Join(c.StringSlice("node-selector"), ",")
}
