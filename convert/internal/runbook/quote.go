package runbook

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var (
	shellSafe = regexp.MustCompile(`^[A-Za-z0-9_./:,@+-][A-Za-z0-9_./:,@+=-]*$`)
	// An underscore inside a word is not emphasis, so those runs are matched only to be kept.
	markup    = regexp.MustCompile("[A-Za-z0-9](_+[A-Za-z0-9]+)+|[\\\\`*_<>\\[\\]|&~$]")
	control   = regexp.MustCompile(`\p{Cc}`)
	backticks = regexp.MustCompile("`+")
	inCode    = regexp.MustCompile("`[^`]+`")
)

// shellWord returns text as one word for a POSIX shell, on one line.
func shellWord(text string) string {
	if shellSafe.MatchString(text) {
		return text
	}
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	// A line break could end the Markdown block around the command.
	var octal strings.Builder
	for _, b := range []byte(text) {
		if shellSafe.Match([]byte{b}) {
			octal.WriteByte(b)
		} else {
			fmt.Fprintf(&octal, `\0%03o`, b)
		}
	}
	return `"$(printf %b '` + octal.String() + `')"`
}

func shellWords(all []string) string { return joinWords(all, " ") }

func joinWords(all []string, separator string) string {
	quoted := make([]string, len(all))
	for i, text := range all {
		quoted[i] = shellWord(text)
	}
	return strings.Join(quoted, separator)
}

// oneLine spells out control characters, as in \n.
func oneLine(text string) string {
	return control.ReplaceAllStringFunc(text, func(c string) string { return strings.Trim(strconv.Quote(c), `"`) })
}

// escape returns text as Markdown that shows just that text.
func escape(text string) string {
	return markup.ReplaceAllStringFunc(oneLine(text), func(match string) string {
		if len(match) > 1 {
			return match
		}
		return `\` + match
	})
}

// escapeAround is escape for text that has code spans of its own.
func escapeAround(text string) string {
	spans := inCode.FindAllString(text, -1)
	var b strings.Builder
	for i, between := range inCode.Split(text, -1) {
		if b.WriteString(escape(between)); i < len(spans) {
			b.WriteString(Code(strings.Trim(spans[i], "`")))
		}
	}
	return b.String()
}

// Code returns text as a Markdown code span.
func Code(text string) string {
	if text == "" {
		return ""
	}
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + oneLine(text) + fence
}

// codeList returns code spans joined for a sentence.
func codeList(all []string, conjunction string) string {
	spans := make([]string, len(all))
	for i, text := range all {
		spans[i] = Code(text)
	}
	return sentenceList(spans, conjunction)
}

func sentenceList(all []string, conjunction string) string {
	if last := len(all) - 1; last > 0 {
		return strings.Join(all[:last], ", ") + " " + conjunction + " " + all[last]
	}
	return strings.Join(all, "")
}

func paragraphs(all ...string) string {
	var b strings.Builder
	for _, text := range all {
		if text = strings.TrimSpace(text); text != "" {
			b.WriteString(text + "\n\n")
		}
	}
	return b.String()
}

// bullets returns a list without repeats.
func bullets(all []string) string {
	var b strings.Builder
	seen := map[string]bool{}
	for _, text := range all {
		if !seen[text] {
			seen[text] = true
			b.WriteString("- " + text + "\n")
		}
	}
	return b.String()
}

// firstFew is codeList for a list that may be long.
func firstFew(all []string) string {
	const few = 3
	if len(all) <= few+1 {
		return codeList(all, "and")
	}
	spans := make([]string, few)
	for i, text := range all[:few] {
		spans[i] = Code(text)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(spans, ", "), len(all)-few)
}

// wrap joins shell words over continued lines: a terminal drops what is pasted past 4,096 bytes of one line.
func wrap(all []string, separator string) string {
	var lines []string
	for chunk := range slices.Chunk(all, 6) {
		lines = append(lines, joinWords(chunk, separator))
	}
	return strings.Join(lines, separator+"\\\n    ")
}
