package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/cmd/berth/internal/report"
	"github.com/berth/berth/convert"
)

func whereCommand() *cli.Command {
	return &cli.Command{
		Name:      "where",
		Usage:     "list the workloads and volumes that depend on a pool, a zone or another node label",
		ArgsUsage: "KEY=VALUE PATH...",
		Description: "Answers \"can I delete this pool?\". Give the Nodes and volumes with --with. Exits 0 whatever it\nlists, and 1 if some input cannot be read.\n\n" +
			"Examples:\n" +
			"  berth where pool=old --with nodes.yaml .\n" +
			"  berth where topology.kubernetes.io/zone=eu-west-1a --cluster prod --format json .",
		Flags:  append([]cli.Flag{formatFlag("text", "json")}, lookFlags()...),
		Action: where,
	}
}

func where(c *cli.Context) error {
	key, value, isLabel := strings.Cut(c.Args().First(), "=")
	if !isLabel {
		return errors.New("name a node label first, as in: berth where pool=old app.yaml")
	}
	j, err := newJob(c, c.Args().Tail())
	if err != nil {
		return err
	}
	d, err := convert.Where(j.Config, j.Input, key, value)
	j.Close()
	switch {
	case err != nil:
		return err
	case d.Checked+len(d.NotJudged)+len(d.Findings) == 0:
		return errors.New("no workload in the input; check the paths and --exclude")
	case c.String("format") == "json":
		err = report.JSON(c.App.Writer, d)
	default:
		err = errors.Join(report.Dependents(c.App.Writer, d, key+"="+value, useColour(c.App.Writer)), report.Text(c.App.ErrWriter, d.Findings, useColour(c.App.ErrWriter)))
		fmt.Fprintln(c.App.ErrWriter, "berth:", report.DependentsSummary(d))
	}
	if err == nil && slices.ContainsFunc(d.Findings, func(f convert.Finding) bool { return f.Severity == convert.Error }) {
		return errFindings
	}
	return err
}
