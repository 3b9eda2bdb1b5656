package main

import "github.com/urfave/cli/v2"

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "report what is wrong or still to migrate, and change nothing",
		ArgsUsage: "PATH...",
		Description: "Exits 1 on an error or a pending fix, and with --strict on a warning.\n" +
			"With --base, only what the change adds counts. With that or a Terraform plan, it also lists what moves.\n\n" +
			"Examples:\n" +
			"  berth check .\n" +
			"  berth check --base origin/main --with nodes.yaml --format markdown .\n" +
			"  berth check --with plan.json --with nodes.yaml .\n" +
			"  berth check --with nodes.yaml --format sarif clusters/prod",
		Flags:  append([]cli.Flag{formatFlag("text", "json", "sarif", "markdown"), baseFlag("report only what differs from")}, ruleFlags()...),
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
