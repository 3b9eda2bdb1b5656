package main

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/urfave/cli/v2"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/berth/berth/cmd/berth/internal/files"
	"github.com/berth/berth/cmd/berth/internal/krm"
	"github.com/berth/berth/convert"
)

func fnCommand() *cli.Command {
	return &cli.Command{
		Name:  "fn",
		Usage: "run as a KRM function for kustomize or kpt",
		Description: "Reads a ResourceList on standard input and prints one. Its functionConfig is a\n" +
			"Migration, a Check, a ConfigMap with the same settings, or absent. berth also\n" +
			"does this when it has no arguments and standard input is not a terminal.\n\n" +
			"Example:\n" +
			"  berth fn < resource-list.yaml",
		Action: function,
	}
}

func function(c *cli.Context) error {
	if c.Args().Present() {
		return fmt.Errorf("fn reads standard input and takes no arguments, but got %q; settings go in the functionConfig", c.Args().First())
	}
	stdin, err := files.Read(files.Request{Paths: []string{files.Stdin}, Stdin: c.App.Reader})
	if err != nil {
		return err
	}
	list, err := krm.Parse(stdin.Input.Files[0].Data)
	if err != nil {
		return err
	}
	j := &job{c: c}
	res, err := runFunction(j, list)
	if err != nil {
		// Some runners show only the results.
		return cmp.Or(answer(c, list.Data, []convert.Finding{{Severity: convert.Error, Message: err.Error()}}), err)
	}
	list.Relocate(res)

	items := list.Data
	switch {
	case j.Config.Check && !list.NeedsItems(files.ReadFile):
		items = []byte(krm.NoItems)
	case !j.Config.Check && !j.Blocked(res):
		if items, err = migratedItems(j, list, res); err != nil {
			return err
		}
	}
	if err := answer(c, items, res.Findings); err != nil {
		return err
	}
	if j.Config.Check && res.Summary.Fixes > 0 {
		return cmp.Or(j.finish(c.App.ErrWriter, res, `a Migration or "berth migrate" makes the fixes`), errFindings)
	}
	return j.finish(c.App.ErrWriter, res, "")
}

func runFunction(j *job, list *krm.List) (res *convert.Result, err error) {
	if j.Config, err = list.Config(); err != nil {
		return nil, err
	}
	if list.IsGenerator() {
		fmt.Fprintln(j.c.App.ErrWriter, "berth: warning: kustomize sent no objects; list berth under transformers or validators, not generators")
	}
	if j.Set, err = files.Read(files.Request{With: j.Config.With, Exclude: j.Config.Exclude, Stdin: j.c.App.Reader}); err != nil {
		return nil, fmt.Errorf("functionConfig: with: %w", err)
	}
	in, err := list.Input()
	if err != nil {
		return nil, err
	}
	in.With = j.Input.With
	return convert.Run(j.Config, in)
}

// migratedItems returns the list to answer with, and adds to res what an outer
// overlay would make of it.
func migratedItems(j *job, list *krm.List, res *convert.Result) ([]byte, error) {
	items, err := list.Migrated(res)
	if err != nil || !res.Changed() || slices.Contains(j.Config.Disable, "overlays") {
		return items, err
	}
	findings, err := list.CheckReferences(items, enclosingRepository)
	res.Findings = append(res.Findings, findings...)
	for _, f := range findings {
		if f.Severity == convert.Error {
			res.Summary.Errors++
		} else {
			res.Summary.Warnings++
		}
	}
	if j.Blocked(res) {
		return list.Data, err
	}
	return items, err
}

// enclosingRepository looks around the working directory, which kustomize sets
// to the folder of the kustomization that lists the function.
func enclosingRepository() (krm.Repository, error) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := os.Stat(name); err != nil {
			continue
		}
		set, err := files.Read(files.Request{Paths: []string{name}})
		if err != nil {
			return krm.Repository{}, err
		}
		return krm.Repository{Disk: set.Input.Disk, Roots: set.Input.Roots, Dir: path.Dir(set.Input.Files[0].Path)}, nil
	}
	return krm.Repository{}, nil
}

func answer(c *cli.Context, list []byte, findings []convert.Finding) error {
	out, err := krm.Answer(list, findings)
	if err == nil {
		_, err = c.App.Writer.Write(out)
	}
	if err != nil {
		return fmt.Errorf("cannot print the result: %w", err)
	}
	return nil
}
