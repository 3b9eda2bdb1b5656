package main

import (
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/convert"
)

func rulesCommand() *cli.Command {
	return &cli.Command{
		Name:        "rules",
		Usage:       "list the rules",
		Description: "Each finding ends with its rule. To turn one off, give --disable RULE, or annotate an object with\n\"berth/ignore: RULE\".\n\nExample:\n  berth rules",
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return errors.New("rules takes no arguments")
			}
			table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "RULE\tWITH NO FLAG\tPURPOSE")
			for _, r := range convert.Rules() {
				fmt.Fprintf(table, "%s\t%s\t%s\n", r.ID, r.Default, r.Doc)
			}
			return table.Flush()
		},
	}
}
