package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/cmd/berth/internal/helm"
	"github.com/berth/berth/cmd/berth/internal/report"
	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/chart"
)

func chartsCommand() *cli.Command {
	pull := &cli.BoolFlag{Name: "pull", Usage: `have "helm pull" put the missing ones in berth's cache`, DisableDefaultText: true}
	return &cli.Command{
		Name:      "charts",
		Usage:     "list the remote Helm charts, and pull the missing ones",
		ArgsUsage: "PATH...",
		Description: "berth can render a release only if it has the chart. --pull runs your helm, and exits 1 if a\nchart cannot be pulled. Nothing else in berth opens a connection.\n\n" +
			"Examples:\n" +
			"  berth charts .\n" +
			"  berth charts --pull --cluster prod .",
		Flags:  append([]cli.Flag{pull, baseFlag("also list the charts of `REF`, a git revision or a folder")}, lookFlags()...),
		Action: listCharts,
	}
}

func listCharts(c *cli.Context) error {
	j, err := newJob(c, c.Args().Slice())
	if err != nil {
		return err
	}
	defer j.Close()
	var outcome error
	// A chart that has been pulled may deploy further ones.
	for tried := map[chart.Remote]bool{}; ; {
		charts, err := j.remoteCharts()
		if j.Close(); err != nil {
			return err
		}
		wanted := slices.DeleteFunc(slices.Clone(charts), func(c convert.RemoteChart) bool { return c.Found != "" || tried[c.Remote] })
		if len(wanted) == 0 || !c.Bool("pull") {
			if err := report.Charts(c.App.Writer, charts); err != nil {
				return err
			}
			return outcome
		}
		for _, missing := range wanted {
			tried[missing.Remote] = true
			fmt.Fprintln(c.App.ErrWriter, "berth: pulling", report.Printable(missing.Remote.String()))
			if err := j.store.Pull(missing.Remote); err != nil {
				fmt.Fprintln(c.App.ErrWriter, "berth: cannot pull it:", report.Printable(err.Error()))
				outcome = errFindings
			}
		}
		j.engine = helm.NewEngine(j.store, helm.Limits) // the old one knows them as missing
		j.Input.Helm = j.engine.Render
	}
}

func (j *job) remoteCharts() ([]convert.RemoteChart, error) {
	charts, err := convert.Charts(j.Config, j.Input)
	if err != nil || !j.c.IsSet("base") {
		return charts, err
	}
	err = j.withBase(func(base convert.Base) error {
		earlier, err := convert.ChartsOfBase(base, j.Input)
		charts = append(charts, slices.DeleteFunc(earlier, func(c convert.RemoteChart) bool { return slices.Contains(charts, c) })...)
		return err
	})
	return charts, err
}

// pullHint gives the command that gets the missing charts, if there are any.
func (j *job) pullHint(charts []convert.RemoteChart) string {
	missing := len(slices.DeleteFunc(slices.Clone(charts), func(c convert.RemoteChart) bool { return c.Found != "" || c.Repository == "" }))
	if missing == 0 {
		return ""
	}
	command := []string{"berth", "charts", "--pull"}
	for _, name := range []string{"cluster", "charts", "exclude", "with"} {
		for _, value := range j.c.StringSlice(name) {
			command = append(command, "--"+name, value)
		}
	}
	if j.c.IsSet("base") {
		command = append(command, "--base", j.c.String("base"))
	}
	if config := j.c.String("config"); config != "" && !strings.HasSuffix(config, ".berth.yaml") {
		command = append(command, "--config", config)
	}
	command = append(command, j.c.Args().Slice()...)
	for i, word := range command {
		if !plainWord.MatchString(word) {
			command[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return fmt.Sprintf("to get %s, run: %s", report.Count(missing, "missing chart", "missing charts"), report.Printable(strings.Join(command, " ")))
}

var plainWord = regexp.MustCompile(`^[\w./:=@%+,-]+$`)
