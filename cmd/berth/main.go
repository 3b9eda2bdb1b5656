// Berth checks, migrates and generates Kubernetes placement config. It works on files
// and never talks to a cluster.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/cmd/berth/internal/report"
)

const (
	exitDone      = 0
	exitFindings  = 1
	exitCannotRun = 2
)

// errFindings ends a command that has printed its report with exitFindings.
// Any other error is printed, and means that berth could not run.
var errFindings = errors.New("the findings call for a failure")

// commonCommands is how many of commands the help sets apart as the common ones.
const commonCommands = 5

// commands returns every command, in the order of the help text. A command's
// streams are c.App.Reader, c.App.Writer and c.App.ErrWriter.
func commands() []*cli.Command {
	return []*cli.Command{
		checkCommand(),
		migrateCommand(),
		explainCommand(),
		whereCommand(),
		runbookCommand(),
		renderCommand(),
		chartsCommand(),
		runbookStepCommand(),
		generateCommand(),
		fnCommand(),
		rulesCommand(),
		completionCommand(),
	}
}

func main() {
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run is the whole program. args does not include its name.
func run(args []string, stdin io.Reader, stdout, stderr io.Writer) (code int) {
	defer func() {
		if fault := recover(); fault != nil {
			fmt.Fprintf(stderr, "berth: internal error, please report it: %v\n%s", fault, debug.Stack())
			code = exitCannotRun
		}
	}()
	app := newApp(stdin, stdout, stderr)
	// kustomize and kpt start a function with no arguments.
	if len(args) == 0 && !isTerminal(stdin) {
		args = []string{"fn"}
	}
	if len(args) > 1 && args[0] == completeRequest {
		fmt.Fprint(stdout, complete(app, args[1:]))
		return exitDone
	}
	args, err := arrange(app, args)
	if err == nil {
		err = app.Run(append([]string{app.Name}, args...))
	}
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errFindings):
		return exitFindings
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(stderr, "berth:", report.Printable(line))
	}
	return exitCannotRun
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *cli.App {
	cli.HelpPrinter = printHelp
	app := &cli.App{
		Name:     "berth",
		HelpName: "berth",
		Usage:    "check that pods and their volumes land where you meant, and move them",
		Description: "berth works on files: manifests, kustomize, Helm, Flux and Argo CD. It never talks to a cluster.\n\n" +
			"Examples:\n" +
			"  kubectl get nodes,pv,pvc,storageclasses -A -o yaml > nodes.yaml\n" +
			"  berth check --with nodes.yaml .\n" +
			"  berth check --with nodes.yaml --base origin/main .\n" +
			"  berth migrate --with nodes.yaml --replace-label pool=old:pool=new .",
		Version:  buildVersion(),
		Commands: commands(),
		Reader:   stdin, Writer: stdout, ErrWriter: stderr,

		HideHelpCommand:           true,                         // arrange reads "help"
		DisableSliceFlagSeparator: true,                         // paths and selectors hold commas
		ExitErrHandler:            func(*cli.Context, error) {}, // the default one calls os.Exit
	}
	eachCommand(app.Commands, "", func(_ string, c *cli.Command) {
		c.HideHelpCommand = true // or a file named "help" could not be given
		c.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return err }
	})
	return app
}

// eachCommand visits the commands that are not hidden and their subcommands, with names such as "generate namespace".
func eachCommand(commands []*cli.Command, parent string, visit func(name string, c *cli.Command)) {
	for _, c := range visible(commands) {
		name := strings.TrimSpace(parent + " " + c.Name)
		visit(name, c)
		eachCommand(c.Subcommands, name, visit)
	}
}

func visible(commands []*cli.Command) []*cli.Command {
	return (&cli.Command{Subcommands: commands}).VisibleCommands()
}

// version is set by "make dist".
var version string

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "" {
		return info.Main.Version
	}
	if version == "" {
		return "(devel)"
	}
	return version
}
