package runbook

import (
	"embed"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// shellFiles hold the functions that steps call, with a blank line between
// them. A comment above one says on the page what it does. A function may call
// only those before it, in its own file or an earlier one.
//
//go:embed shell/*.sh
var shellFiles embed.FS

// A shellFunction is defined on a page only if a step calls it.
type shellFunction struct{ name, does, body string }

func shellFunctions() (all []shellFunction) {
	// An interactive zsh would try to run a comment.
	comment := regexp.MustCompile(`(?m)^ *# (.*)\n`)
	names, _ := fs.Glob(shellFiles, "shell/*.sh") // neither call can fail on embedded files
	for _, name := range names {
		data, _ := shellFiles.ReadFile(name)
		for text := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
			f := shellFunction{body: strings.ReplaceAll(comment.ReplaceAllString(text, ""), "KUBECTL ", kubectl+" ")}
			f.name, _, _ = strings.Cut(f.body, "(")
			if strings.HasPrefix(text, "#") {
				f.does = comment.FindStringSubmatch(text)[1]
			}
			all = append(all, f)
		}
	}
	return all
}

// commandStarts are what stands before a command in a step or function.
var commandStarts = []string{"  ", "|| ", "then ", "retry ", "(", "; ", "*) ", "if ", "! ", "&& ", "else ", "on_hub ", "{ "}

func (f shellFunction) isCalledIn(script string) bool {
	return slices.ContainsFunc(commandStarts, func(before string) bool { return strings.Contains(script, before+f.name+" ") })
}

// functionsFor returns the functions that a script needs, and a gloss for each that has one.
func functionsFor(script string) (bodies, glosses []string) {
	for _, f := range slices.Backward(shellFunctions()) {
		if !f.isCalledIn(script) && !slices.ContainsFunc(bodies, f.isCalledIn) {
			continue
		}
		bodies = slices.Insert(bodies, 0, f.body)
		if f.does != "" {
			glosses = slices.Insert(glosses, 0, Code(f.name)+" "+f.does)
		}
	}
	return bodies, glosses
}
