package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/cmd/berth/internal/collector"
	"github.com/berth/berth/cmd/berth/internal/report"
	"github.com/berth/berth/convert"
)

func migrateCommand() *cli.Command {
	return &cli.Command{
		Name:      "migrate",
		Usage:     "fix legacy settings, or move pods and claims to another pool or class",
		ArgsUsage: "PATH...",
		Description: "Changes no file without --write: it prints one file whole, and for a folder or several paths a\n" +
			"diff. After an error it prints and writes nothing, and exits 1. With no flag it only makes the\n" +
			"cluster do what the files already say.\n\n" +
			"Examples:\n" +
			"  berth migrate checluster.yaml\n" +
			"  berth migrate --replace-label pool=old:pool=new --with nodes.yaml .\n" +
			"  berth migrate --write --split-class ssd clusters/",
		Flags: append([]cli.Flag{
			&cli.BoolFlag{Name: "diff", Aliases: []string{"d"}, Usage: "print a diff, even for one file", DisableDefaultText: true},
			&cli.BoolFlag{Name: "write", Aliases: []string{"w"}, Usage: "edit the files in place", DisableDefaultText: true},
			formatFlag("text", "json"),
		}, ruleFlags()...),
		Action: migrate,
	}
}

func migrate(c *cli.Context) error {
	j, err := newJob(c, c.Args().Slice())
	if err != nil {
		return err
	}
	defer j.Close()
	if j.Single { // a filter in a pipeline, which renders little or nothing
		collector.KeepSmall()
	}
	res, err := j.run()
	if err != nil {
		return err
	}
	if j.Blocked(res) {
		return j.Finish(res)
	}

	outcome := ""
	if c.Bool("write") {
		if outcome, err = write(j, res); err != nil {
			return err
		}
	}
	j.Close()
	switch {
	case c.Bool("diff") || !c.Bool("write") && !j.Single:
		var elsewhere string
		if elsewhere, err = printDiff(j, res); outcome == "" && elsewhere != "" {
			outcome = "the diff applies in " + elsewhere
		}
	case !c.Bool("write"):
		_, err = c.App.Writer.Write(res.Files[0].Data)
	}
	if err != nil {
		return fmt.Errorf("cannot print the result: %w", err)
	}
	return j.finish(c.App.ErrWriter, res, outcome)
}

func write(j *job, res *convert.Result) (outcome string, err error) {
	// A signal must not end the process while temporary files exist.
	ctx, release := signal.NotifyContext(j.c.Context, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer release()
	j.progress.step("writing")
	written, err := j.Write(ctx, res.Files)
	return report.Count(written, "file", "files") + " written", err
}

// printDiff returns the folder that the diff's paths start from, unless that
// is the working directory or the diff is empty.
func printDiff(j *job, res *convert.Result) (elsewhere string, err error) {
	elsewhere, names := j.DiffNames(res.Files)
	var changes []report.Change
	for i, out := range res.Files {
		if out.Changed {
			changes = append(changes, report.Change{Name: names[i], Old: j.Input.Files[i].Data, New: out.Data})
		}
	}
	return elsewhere, report.Diff(j.c.App.Writer, changes, useColour(j.c.App.Writer))
}
