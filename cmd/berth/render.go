package main

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/cmd/berth/internal/report"
	"github.com/berth/berth/convert"
)

func renderCommand() *cli.Command {
	return &cli.Command{
		Name:      "render",
		Usage:     "print what is deployed, as berth sees it",
		ArgsUsage: "PATH...",
		Description: "Leaves out Secrets, and lists on standard error what it could not render.\n\n" +
			"Examples:\n" +
			"  berth render overlays/prod\n" +
			"  berth render --cluster prod .",
		Flags:  lookFlags(),
		Action: render,
	}
}

// lookFlags are those of the commands that read the input as it stands.
func lookFlags() []cli.Flag {
	return append(someRuleFlags("with", "exclude", "charts", "cluster", "config"), jsonnetFlags()...)
}

func render(c *cli.Context) error {
	j, err := newJob(c, c.Args().Slice())
	if err != nil {
		return err
	}
	r, err := convert.Render(j.Config, j.Input)
	j.Close()
	if err != nil {
		return err
	}
	if len(r.Objects)+len(r.Gaps)+len(r.Findings) == 0 {
		return errNoObjects
	}
	// What has a finding needs no second line.
	gaps := slices.DeleteFunc(r.Gaps, func(gap convert.NotJudged) bool {
		return slices.ContainsFunc(r.Findings, func(f convert.Finding) bool { return f.Message == gap.Reason })
	})
	fmt.Fprint(c.App.ErrWriter, report.Gaps(gaps))
	if err := report.Text(c.App.ErrWriter, r.Findings, useColour(c.App.ErrWriter)); err != nil {
		return err
	}
	if slices.ContainsFunc(r.Findings, func(f convert.Finding) bool { return f.Severity == convert.Error }) {
		return errFindings
	}
	out := bufio.NewWriter(c.App.Writer)
	for _, o := range r.Objects {
		fmt.Fprintf(out, "---\n# Cluster: %s\n# Release: %s\n%s", report.Printable(cmp.Or(o.Cluster, "unknown")), report.Printable(o.Release), o.YAML)
	}
	return out.Flush()
}
