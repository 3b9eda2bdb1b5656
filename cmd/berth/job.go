package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/cmd/berth/internal/files"
	"github.com/berth/berth/cmd/berth/internal/helm"
	"github.com/berth/berth/cmd/berth/internal/report"
	"github.com/berth/berth/convert"
)

var errNoObjects = errors.New("no Kubernetes object in the input; check the paths and --exclude")

// A job is what the commands that read manifests share: settings, input and
// the way to report.
type job struct {
	Config convert.Config
	*files.Set

	c        *cli.Context
	progress *progress
	store    *helm.Store
	engine   *helm.Engine
	// baseTitle names what the input is compared with, if anything.
	baseTitle string
}

// newJob reads the settings, then paths. Close it when the command ends.
func newJob(c *cli.Context, paths []string) (*job, error) {
	cfg, err := loadConfig(c, paths)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 && cfg.Clusters != nil {
		paths = []string{filepath.Dir(c.String("config"))}
	}
	if len(paths) == 0 {
		return nil, errors.New("no input; give a file, a folder, or - for standard input")
	}
	jsonnet, err := jsonnetOptions(c, paths)
	if err != nil {
		return nil, err
	}
	store, err := helm.NewStore(helm.CacheFolder(), cfg.Charts)
	if err != nil {
		return nil, err
	}
	j := &job{Config: cfg, c: c, progress: startProgress(c.App.ErrWriter), store: store, engine: helm.NewEngine(store, helm.Limits)}
	j.Set, err = files.Read(files.Request{Paths: paths, With: cfg.With, Exclude: cfg.Exclude, Config: c.String("config"), Stdin: c.App.Reader, Jsonnet: jsonnet, Write: c.Bool("write"), Base: c.String("base")})
	if err != nil {
		j.Close()
		return nil, err
	}
	if j.Config.Path = j.ConfigPath; j.ConfigPath == "" { // the input is piped in, and so is no cluster's
		j.Config.Clusters = nil
	}
	j.Input.Progress, j.Input.Immutable, j.Input.Helm = j.progress.step, true, j.engine.Render
	return j, nil
}

// Close takes the progress line off the terminal, and ends Helm's workers. Run does so too; a command
// that does not use Run calls Close before it prints.
func (j *job) Close() {
	if j.progress != nil {
		j.progress.stop()
	}
	if j.engine != nil {
		j.engine.Close()
	}
}

// Run applies the rules. An input with nothing in it is an error, as it is
// most often a wrong path or a pipe whose first command failed.
func (j *job) Run() (*convert.Result, error) {
	defer j.Close()
	return j.run()
}

// run is Run, but leaves the progress line up.
func (j *job) run() (res *convert.Result, err error) {
	if j.c.IsSet("base") {
		err = j.withBase(func(base convert.Base) (err error) {
			res, err = convert.Compare(j.Config, j.Input, base)
			return err
		})
	} else {
		res, err = convert.Run(j.Config, j.Input)
	}
	if err == nil && j.isEmpty(res) {
		return nil, errNoObjects
	}
	return res, err
}

var (
	chartFile    = regexp.MustCompile(`^Chart\.yaml$|values.*\.ya?ml`)
	placementKey = regexp.MustCompile(`(?i)(nodeSelector|affinity|tolerations|topologySpreadConstraints|storageClass(Name)?)["']?\s*:`)
)

// isEmpty reports whether the input has no object, no placement, and no chart or values.
func (j *job) isEmpty(res *convert.Result) bool {
	s := res.Summary
	isOfChart := func(f convert.File) bool { return chartFile.MatchString(filepath.Base(f.Name)) }
	// A migration counts only the values that it changes, which on a second run are none.
	hasPlacement := func(f convert.File) bool { return placementKey.Match(f.Data) }
	return s.Objects+s.Judged+s.Selectors+s.NotJudged+s.OlderFindings+len(res.Findings) == 0 &&
		!slices.ContainsFunc(j.Input.Files, isOfChart) && !slices.ContainsFunc(j.Input.Files, hasPlacement)
}

// Failed reports whether res has an error or, with --strict, a warning.
func (j *job) Failed(res *convert.Result) bool {
	return res.Summary.Errors > 0 || j.Config.Strict && res.Summary.Warnings > 0
}

// Blocked reports whether the command must write and print no data.
func (j *job) Blocked(res *convert.Result) bool { return j.Failed(res) && !j.Config.KeepGoing }

const nothingWritten = "nothing written"

// Finish prints the findings and the summary on stderr, and returns what the
// command should return.
func (j *job) Finish(res *convert.Result) error {
	outcome := ""
	if j.Blocked(res) {
		outcome = nothingWritten
	}
	return j.finish(j.c.App.ErrWriter, res, outcome)
}

// hasFixBesideErrors reports whether a fix is held up only by errors in other files and objects.
func hasFixBesideErrors(findings []convert.Finding) bool {
	failedFiles, failedObjects := map[string]bool{}, map[convert.ObjectRef]bool{}
	for _, f := range findings {
		// An overlay's error comes from a fix, and a setting's is in no file.
		if f.Severity == convert.Error && f.File != "" && f.Rule != "overlays" {
			failedFiles[f.File], failedObjects[f.Object] = true, true
		}
	}
	return len(failedFiles) > 0 && slices.ContainsFunc(findings, func(f convert.Finding) bool {
		return f.Fix && !failedFiles[f.File] && !failedObjects[f.Object]
	})
}

// hasDamagedExport reports whether a file of --with cannot be read, which holds up every fix.
func (j *job) hasDamagedExport(res *convert.Result) bool {
	return slices.ContainsFunc(res.Findings, func(f convert.Finding) bool {
		return f.Rule == "syntax" && f.Severity == convert.Error &&
			slices.ContainsFunc(j.Input.With, func(with convert.File) bool { return with.Name == f.File })
	})
}

// relocate points the findings about Jsonnet's and Helm's output at what the user wrote.
func (j *job) relocate(res *convert.Result) {
	for name, source := range files.Generated(j.Input) {
		report.Relocate(res, name, source)
	}
}

// settingsFile returns the file at which a format that needs one shows a finding about a setting.
func (j *job) settingsFile() string {
	name := j.c.Args().First()
	// A folder may start with a file that has nothing to do with Kubernetes.
	if i := slices.IndexFunc(j.Input.Files, func(f convert.File) bool { return bytes.Contains(f.Data, []byte("apiVersion")) }); i >= 0 {
		name = j.Input.Files[i].Name
	}
	return cmp.Or(j.c.String("config"), name)
}

// finish prints the findings on w. outcome, if any, ends the summary line.
func (j *job) finish(w io.Writer, res *convert.Result, outcome string) (err error) {
	j.relocate(res)
	j.Close()
	format := j.c.String("format")
	switch format {
	case "json":
		err = report.JSON(w, res)
	case "sarif":
		err = report.SARIF(w, res, j.c.App.Version, j.settingsFile())
	case "markdown":
		err = report.Markdown(w, res)
	default:
		err = errors.Join(report.InClusters(w, res.Findings, res.Summary.Clusters, useColour(w)), report.Moves(w, res, useColour(w)))
	}
	// JSON on stderr must be all that is there.
	if format != "json" || j.Config.Check {
		j.summarize(res, outcome)
	}
	if err == nil && j.Failed(res) {
		return errFindings
	}
	return err
}

// summarize prints the summary line, and below it a line for each thing that the user could still supply or try.
func (j *job) summarize(res *convert.Result, outcome string) {
	w, s := j.c.App.ErrWriter, report.Summary{Result: res, Check: j.Config.Check, Base: j.baseTitle, Outcome: outcome}
	lines := []string{s.Line(), s.Lacking(j.Config.Verbose), report.Ranges(res.Charts), j.pullHint(res.Charts)}
	if j.Config.Verbose {
		fmt.Fprint(w, report.NotJudged(res.NotJudged))
		lines = slices.Insert(lines, 0, s.Input())
	}
	if outcome == nothingWritten && hasFixBesideErrors(res.Findings) && !j.hasDamagedExport(res) {
		lines = append(lines, "--keep-going makes the fixes that no error touches, and --exclude leaves a file out")
	}
	for _, line := range lines {
		if line != "" {
			fmt.Fprintln(w, "berth:", line)
		}
	}
}
