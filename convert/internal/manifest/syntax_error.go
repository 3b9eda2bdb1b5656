package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
)

// A SyntaxError says why a document cannot be read.
type SyntaxError struct {
	Line    int
	Message string
	Advice  string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

func tooDeep(line int) *SyntaxError {
	return &SyntaxError{line, fmt.Sprintf("values are nested more than %d levels deep", MaxDepth),
		"flatten them, or leave the file out with --exclude"}
}

var yamlErrorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// The YAML library counts lines from 0 in these messages, and from 1 in others.
var zeroBased = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or '.'|<document start>)`)

var misfit = regexp.MustCompile(`did not find expected (key|'-' indicator)`)

// explain names the cause of a failed parse, as far as the text shows it.
func explain(err error, text string, firstLine int) *SyntaxError {
	lineAt := func(offset int) int { return firstLine + strings.Count(text[:offset], "\n") }
	start := valueStart(text)
	if at := strings.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 }); at >= 0 {
		return &SyntaxError{lineAt(at), "the text is not UTF-8", "save the file as UTF-8"}
	}
	if strings.HasPrefix(text[start:], "%") {
		return &SyntaxError{lineAt(start), "kubectl does not read YAML directives", "delete the line that starts with %"}
	}
	if strings.Contains(err.Error(), "exceeded max depth") {
		return tooDeep(lineAt(start))
	}
	for _, slip := range slips {
		if at := slip.pattern.FindStringIndex(text); at != nil {
			return &SyntaxError{lineAt(at[0]), slip.message, slip.advice}
		}
	}
	if jsonStart.MatchString(text[start:]) {
		dec := json.NewDecoder(strings.NewReader(text[start:]))
		var jsonErr error
		for jsonErr == nil {
			jsonErr = dec.Decode(new(json.RawMessage))
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](jsonErr); ok {
			return &SyntaxError{lineAt(start + int(syntax.Offset) - 1), "not valid JSON: " + quotedInput.ReplaceAllString(syntax.Error(), ""), "mend the syntax at or just above this line"}
		} else if errors.Is(jsonErr, io.ErrUnexpectedEOF) {
			return &SyntaxError{lineAt(len(text) - 1), "not valid JSON: it ends too soon", "close its brackets, or export it again if it was cut off"}
		}
	}
	return yamlError(err, text, firstLine)
}

// slips are what pasting and merging leave behind, and the parser's words do not name.
var slips = []struct {
	pattern         *regexp.Regexp
	message, advice string
}{
	{regexp.MustCompile(`(?m)^<{7} `), "the file has a merge conflict", "resolve it and delete the markers"},
	{regexp.MustCompile("(?m)^```"), "a Markdown code fence is neither YAML nor JSON", "delete the lines that start with ```"},
	{regexp.MustCompile(`(?m)^ *(-|(- )?[\w./-]+:)?\x{a0}`), "a no-break space stands where YAML needs a space", "replace each U+00A0 with a space"},
	{regexp.MustCompile(`\x{feff}`), "a byte-order mark stands inside the file, as when files are joined", "delete the invisible U+FEFF on this line"},
	{regexp.MustCompile(`(?m)^ *(-+|(- )?[\w./-]+:)?[` + oddSpace + `]`), "an invisible character or an odd space stands where YAML needs a plain space", "type the white space of this line again"},
	{regexp.MustCompile(`\A/[/*]`), "neither YAML nor JSON has comments that start with a slash", "delete the comment"},
}

var jsonStart = regexp.MustCompile(`^(\[\s*)?\{\s*"`)

func yamlError(err error, text string, firstLine int) *SyntaxError {
	// The library names the line on which the enclosing block starts, which may
	// be far above. The older one that kubectl uses names the line at fault.
	advice := "mend the syntax at or just below this line"
	if misfit.MatchString(err.Error()) {
		if exact := yamlv2.Unmarshal([]byte(text), new(struct{})); exact != nil && misfit.MatchString(exact.Error()) {
			err, advice = exact, "line this up with the keys or dashes of its block, or mend the syntax just above"
		}
	}
	message, line := err.Error(), 1
	if m := yamlErrorLine.FindStringSubmatch(message); m != nil {
		message = message[len(m[0]):]
		if n, err := strconv.Atoi(m[1]); err == nil {
			line = n
			if zeroBased.MatchString(message) {
				line++
			}
		}
	}
	line = firstLine - 1 + max(1, min(line, strings.Count(text, "\n")))
	if strings.Contains(message, "<document start>") && source(text).indent(source(text).lineStart(valueStart(text))) != "" {
		return &SyntaxError{line, "this line is indented less than the first of its document, so kubectl reads nothing from here on", "line the two up"}
	}
	if strings.Contains(text, "\n\t") || strings.Contains(text, " \t") && strings.Contains(message, "cannot start any token") {
		advice = "YAML is indented with spaces: replace the tabs"
	}
	if alias := unknownAnchor.FindStringSubmatch(message); alias != nil {
		line = firstLine + strings.Count(text[:max(strings.Index(text, "*"+alias[1]), 0)], "\n")
		return &SyntaxError{line, `not valid YAML: a value that starts with "*" is an alias, and no anchor has this name`, "put the value in quotes, or define the anchor above it in the same document"}
	}
	return &SyntaxError{line, "not valid YAML: " + message, advice}
}

// These are where the libraries quote the input, which may be a password.
var (
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
	quotedInput   = regexp.MustCompile(` '(\\.[0-9a-f]*|[^'])'`)
)
