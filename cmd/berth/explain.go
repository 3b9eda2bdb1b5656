package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/cmd/berth/internal/report"
	"github.com/berth/berth/convert"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name:      "explain",
		Usage:     "show what keeps one workload off each node",
		ArgsUsage: "KIND/NAME PATH...",
		Description: "Give the Nodes with --with. Exits 1 if the pods surely have no node.\n\n" +
			"Examples:\n" +
			"  berth explain deployment/web app.yaml --with nodes.yaml\n" +
			"  kubectl get nodes,pv,pvc -A -o yaml | berth explain -n ide checluster/che che.yaml --with -",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "namespace", Aliases: []string{"n"}, Usage: "the `NAMESPACE` of the object, if its name alone is not clear"},
			formatFlag("text", "json"),
		}, lookFlags()...),
		Action: explain,
	}
}

func explain(c *cli.Context) error {
	if !c.Args().Present() {
		return errors.New("name an object and its files, as in: berth explain deployment/web app.yaml")
	}
	kind, name, _ := strings.Cut(c.Args().First(), "/")
	if strings.Trim(kind, ".") == "" || name == "" || strings.Contains(name, "/") {
		return fmt.Errorf("%q is not KIND/NAME; the object comes first, as in: berth explain deployment/web app.yaml", c.Args().First())
	}
	j, err := newJob(c, c.Args().Tail())
	if err != nil {
		return err
	}
	e, err := convert.ExplainIn(j.Config, j.Input, convert.ObjectRef{Kind: kind, Namespace: c.String("namespace"), Name: name})
	j.Close()
	if err != nil {
		return err
	}
	if c.String("format") == "json" {
		err = report.JSON(c.App.Writer, e)
	} else {
		err = errors.Join(report.Explanation(c.App.Writer, e, useColour(c.App.Writer)), report.Text(c.App.ErrWriter, e.Findings, useColour(c.App.ErrWriter)))
	}
	if err == nil && e.Failed() {
		return errFindings
	}
	return err
}
