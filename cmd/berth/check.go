package main

import "github.com/urfave/cli/v2"

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "find pods that cannot run, and settings that are ignored or out of date",
		ArgsUsage: "PATH...",
		Description: "A PATH is a file, a folder, or - for standard input. Give the cluster's Nodes with --with, or\n" +
			"berth can find only what is invalid or contradicts itself. Changes no file. Exits 1 on an error\n" +
			"or a pending fix, and 2 if berth cannot run.\n\n" +
			"Examples:\n" +
			"  berth check --with nodes.yaml .\n" +
			"  berth check --with nodes.yaml --base origin/main --format markdown .\n" +
			"  berth check --with nodes.yaml --with terraform-plan.json .",
		Flags:  append([]cli.Flag{formatFlag("text", "json", "sarif", "markdown"), baseFlag("compare with `REF`, a git revision or a folder, and fail only on new findings")}, ruleFlags()...),
		Action: check,
	}
}

func check(c *cli.Context) error {
	j, err := newJob(c, c.Args().Slice())
	if err != nil {
		return err
	}
	defer j.Close()
	j.Config.Check = true
	res, err := j.Run()
	if err != nil {
		return err
	}
	if res.Summary.Fixes == 0 {
		return j.finish(c.App.Writer, res, "")
	}
	if err := j.finish(c.App.Writer, res, `"berth migrate" makes the fixes`); err != nil {
		return err
	}
	return errFindings
}
