package main

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/convert"
)

// completeRequest is the first argument when a completion script calls berth.
// The words typed so far follow. If berth prints nothing, the shell offers files.
const completeRequest = "__complete"

var completionScripts = map[string]string{
	"bash": `_berth() {
	local IFS=$'\n'
	COMPREPLY=($(berth __complete "${COMP_WORDS[@]:1:COMP_CWORD}"))
}
complete -o default -F _berth berth
`,
	"zsh": `#compdef berth
_berth() {
	local -a found
	found=(${(f)"$(berth __complete "${(@)words[2,CURRENT]}")"})
	if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _berth ]]; then _berth "$@"; else compdef _berth berth; fi
`,
	"fish": `function __berth_complete
	set -l current (commandline -ct)
	set -l found (berth __complete (commandline -opc)[2..-1] "$current")
	if set -q found[1]
		printf '%s\n' $found
	else
		__fish_complete_path "$current"
	end
end
complete -c berth -f -a '(__berth_complete)'
`,
}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the completion script of a shell: bash, zsh or fish",
		ArgsUsage: "SHELL",
		Description: "Examples:\n" +
			"  berth completion bash > ~/.local/share/bash-completion/completions/berth\n" +
			"  berth completion zsh > \"${fpath[1]}/_berth\"\n" +
			"  berth completion fish > ~/.config/fish/completions/berth.fish",
		Action: func(c *cli.Context) error {
			script, ok := completionScripts[c.Args().First()]
			if !ok || c.NArg() != 1 {
				return errors.New("completion takes one shell: bash, zsh or fish")
			}
			_, err := io.WriteString(c.App.Writer, script)
			return err
		},
	}
}

// complete returns, a line each, what the last of words may become.
func complete(app *cli.App, words []string) string {
	cmd := &cli.Command{Subcommands: app.Commands}
	var pending cli.Flag // the flag whose value comes next
	for _, word := range words[:len(words)-1] {
		switch flag := findFlag(cmd, strings.TrimLeft(word, "-")); {
		case word == "=": // bash cuts "--flag=value" in three
		case pending != nil:
			pending = nil
		case strings.HasPrefix(word, "-") && flag != nil && takesValue(flag):
			pending = flag
		case cmd.Command(word) != nil:
			cmd = cmd.Command(word)
		}
	}

	var candidates []string
	current := strings.TrimPrefix(words[len(words)-1], "=")
	switch {
	case pending != nil:
		candidates = flagValues(pending)
	case strings.HasPrefix(current, "-"):
		candidates = flagNames(cmd)
	case cmd.Name == "completion":
		candidates = listedValues(cmd.Usage)
	default:
		candidates = commandNames(cmd.Subcommands)
	}
	var lines strings.Builder
	for _, c := range candidates {
		if strings.HasPrefix(c, current) {
			lines.WriteString(c + "\n")
		}
	}
	return lines.String()
}

func flagValues(f cli.Flag) (values []string) {
	if f.Names()[0] == "disable" {
		for _, r := range convert.Rules() {
			values = append(values, r.ID)
		}
	} else if documented, ok := f.(cli.DocGenerationFlag); ok {
		values = listedValues(documented.GetUsage())
	}
	return values
}

var valueList = regexp.MustCompile(`: ([a-z0-9-]+((, | or )[a-z0-9-]+)*)$`)

// listedValues returns the values of a help text that ends like ": a, b or c".
func listedValues(usage string) []string {
	if m := valueList.FindStringSubmatch(usage); m != nil {
		return strings.Split(strings.ReplaceAll(m[1], " or ", ", "), ", ")
	}
	return nil
}
