package helm

import (
	"bytes"
	"path"
	"regexp"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
)

// A failure is an error of the engine, in words that hold no value.
type failure struct {
	template string // "" if the error names none
	line     int
	isSyntax bool
	reason   string
}

var (
	firstPlace = regexp.MustCompile(`^(?:(parse) error at \(|template: )?([^\n:]+):(\d+)`)
	wholeFile  = regexp.MustCompile(`([^\s:]+):(\d+):\d+:?\s+executing "([^"]+)"`)
	action     = regexp.MustCompile(`at <(.*?)>:`)
	// These are Go's, and quote only the names of types, fields, functions and templates.
	commonCause = regexp.MustCompile(`nil pointer evaluating|can't evaluate field \w+|wrong type for value|function "\w+" not defined|no template "[\w./-]+"`)
)

// describe keeps of the error only what stands in the templates: the rest may have come from a secret.
func describe(err error, templates map[string]*common.File) failure {
	text := err.Error()
	m := firstPlace.FindStringSubmatch(text)
	if m == nil || templates[m[2]] == nil {
		return failure{reason: "Helm's engine fails on the chart"}
	}
	// A template that takes the checksum of another is not at fault if that one fails.
	for _, inner := range wholeFile.FindAllStringSubmatch(text, -1) {
		if inner[1] == inner[3] && templates[inner[1]] != nil && !strings.HasPrefix(path.Base(inner[1]), "_") {
			m[2], m[3] = inner[1], inner[2]
		}
	}
	f := failure{template: m[2], isSyntax: m[1] != "", reason: "the template " + m[2] + " fails"}
	f.line, _ = strconv.Atoi(m[3])
	isWritten := func(words string) bool {
		for _, t := range templates {
			if words != "" && bytes.Contains(t.Data, []byte(words)) {
				return true
			}
		}
		return false
	}

	_, message, _ := strings.Cut(text, "error calling fail: ")
	if _, required, ok := strings.Cut(text, "error calling required: "); ok {
		message, f.reason = required, "the template "+m[2]+" lacks a required value"
	}
	actions := action.FindAllStringSubmatch(text, -1)
	switch message = strings.TrimSpace(message); {
	case !f.isSyntax && isWritten(message):
		f.reason += ": " + strings.Join(strings.Fields(message), " ")
	case f.isSyntax:
		f.reason = "the template " + m[2] + " is malformed"
	case len(actions) > 0 && isWritten(actions[len(actions)-1][1]):
		f.reason += " at " + actions[len(actions)-1][1]
	}
	if cause := commonCause.FindString(text); cause != "" {
		f.reason += ": " + strings.Replace(cause, "nil pointer evaluating", "a value is absent", 1)
	}
	return f
}
