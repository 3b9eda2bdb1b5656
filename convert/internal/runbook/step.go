package runbook

import (
	"fmt"
	"slices"
	"strings"
)

// A step is one sh block and the words before it.
type step struct {
	title, text string
	lines       []string
	// confirm, if set, is the word without which the block does nothing.
	confirm string
	// chained means that it needs the step just before it, although that is guarded.
	chained bool
	// batch, if set, is the title under which neighbours with the same one become one step.
	batch string
	// precondition is tested before the step counts as begun.
	precondition string
	// verdict, if set, is a shell word that the step ends with in place of "passed", unless it is empty.
	verdict string
}

func (s *step) run(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

// note adds a sentence to the text, once.
func (s *step) note(sentence string) {
	if !strings.Contains(s.text, sentence) {
		s.text = strings.TrimSpace(s.text + " " + sentence)
	}
}

// compact joins each batch into one step, and drops the steps with nothing to do.
func compact(steps []step) (all []step) {
	for _, s := range steps {
		switch last := len(all) - 1; {
		case s.lines == nil:
		case last >= 0 && s.batch != "" && s.batch == all[last].batch:
			all[last].title = s.batch
			all[last].note(s.text)
			all[last].lines = append(all[last].lines, s.lines...)
		default:
			all = append(all, s)
		}
	}
	return all
}

// markdown wraps the lines in a subshell, so that a failure ends the step and not the user's shell.
// The gate, if any, is a line that ends the step unless it is meant to run.
func (s step) markdown(number, previous int, gate string) string {
	lines, text := []string{"set -eu", gate}, s.text
	if s.confirm != "" {
		lines = append(lines, "confirmed "+shellWord(s.confirm)+" || exit 0")
		text += "\n\nThe block does nothing until you set " + Code("CONFIRM="+shellWord(s.confirm)) + "."
	}
	lines = append(lines, s.precondition)
	if previous > 0 {
		lines = append(lines, fmt.Sprintf("after %d", previous))
	}
	lines = append(append(lines, s.lines...), words(fmt.Sprintf("passed %d", number), s.verdict))
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	return fmt.Sprintf("### Step %d. %s\n\n%s```sh\n(\n  %s\n)\n```\n\n", number, s.title, paragraphs(text), strings.Join(lines, "\n  "))
}
