package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/generators"
)

func generateTemplateSelectorCommand() *cli.Command {
	return &cli.Command{
		Name:  "template-selector",
		Usage: "print a patch that gives a CrownLabs Template a node selector",
		Description: "The patch is for the current layout. \"berth migrate --template-selector\" edits\n" +
			"Templates of either layout, and replaces a selector where a patch merges into it.\n\n" +
			"Examples:\n" +
			"  berth generate template-selector --node-selector crownlabs.polito.it/node-size=big\n" +
			"  berth generate template-selector --node-selector any",
		Flags:  []cli.Flag{nodeSelectorFlag("the `LABELS` of the nodes, as k=v,k=v, or any to let each user choose")},
		Action: generateTemplateSelector,
	}
}

func generateTemplateSelector(c *cli.Context) error {
	switch {
	case c.Args().Present():
		return fmt.Errorf("unexpected argument %q; the selector goes after --node-selector", c.Args().First())
	case !c.IsSet("node-selector"):
		return errors.New("no selector; give --node-selector k=v,... or --node-selector any")
	}
	selector, err := generators.TemplateSelector(nodeSelectorText(c))
	if err != nil {
		return fmt.Errorf("node-selector: %w", err)
	}
	var patch struct {
		Spec struct {
			NodeSelector map[string]string `json:"nodeSelector"`
		} `json:"spec"`
	}
	patch.Spec.NodeSelector = selector
	return printYAML(c.App.Writer, patch)
}
