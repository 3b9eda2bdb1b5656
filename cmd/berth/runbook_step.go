package main

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/cmd/berth/internal/runbook/live"
)

// runbookStepCommand does for a plan's steps what a shell cannot. It only reads JSON files and prints.
func runbookStepCommand() *cli.Command {
	return &cli.Command{
		Name: "runbook-step", Usage: "a part of the steps that runbook prints", Hidden: true,
		Subcommands: []*cli.Command{
			stepCommand("patch", "LIVE FROM TO [DEFAULTS]", 3, "print the merge patch that makes an edit in a live object", func(o []live.Object) ([]byte, error) {
				edited, err := live.Edit{From: o[1], To: o[2]}.Apply(o[0], o[3])
				if err != nil {
					return nil, err
				}
				return live.Patch(o[0], edited)
			}),
			stepCommand("object", "LIVE FROM TO [DEFAULTS]", 3, "print the edited object, fit to be created", func(o []live.Object) ([]byte, error) {
				edited, err := live.Edit{From: o[1], To: o[2]}.Apply(o[0], o[3])
				if err != nil {
					return nil, err
				}
				return append(live.Encode(live.Fresh(edited)), '\n'), nil
			}),
			stepCommand("managers", "LIVE [PATCH]", 1, "say who manages live objects", func(o []live.Object) (text []byte, _ error) {
				for _, sentence := range live.Managers(o[0], o[1]) {
					text = fmt.Appendln(text, sentence)
				}
				return text, nil
			}),
		},
	}
}

// stepCommand gives answer the objects in the files that are named. One more than those required may follow.
func stepCommand(name, args string, required int, usage string, answer func([]live.Object) ([]byte, error)) *cli.Command {
	return &cli.Command{Name: name, ArgsUsage: args, Usage: usage, Action: func(c *cli.Context) error {
		objects := make([]live.Object, required+1)
		if c.NArg() < required || c.NArg() > len(objects) {
			return fmt.Errorf("runbook-step %s takes %s", name, args)
		}
		for n, file := range c.Args().Slice() {
			data, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			if objects[n], err = live.Decode(data); err != nil {
				return fmt.Errorf("%s is not a JSON object", file)
			}
		}
		text, err := answer(objects)
		if err == nil {
			_, err = c.App.Writer.Write(text)
		}
		return err
	}}
}
