package leftovers

import (
	"encoding/json"
	"regexp"
	"strings"
)

// A value's neighbours in a text may be passwords. So a value is first cut out
// by the syntax around it, and then shown only if it cannot hold a neighbour.

var (
	// javaEscapes undoes what Java and its editors write in a properties file.
	javaEscapes = strings.NewReplacer(`\\`, `\`, `\=`, "=", `\:`, ":", `\ `, " ", `\"`, `"`)
	// A word of a command, which goes on after a comma and a blank as in "a=b, c=d".
	// The < of <username> is no redirection.
	firstWord = regexp.MustCompile(`^(,[ \t]*|<user\w+>|\$\([^)]*\)|[^\s;&|<>()"'\\` + "`" + `])*`)
)

// assignedValue reads what follows "NAME=".
func (lines textLines) assignedValue(row int, dotted bool, before, rest string) (value string, readable bool) {
	isJava := dotted && strings.TrimSpace(before) == ""
	for ; strings.HasSuffix(rest, `\`) && row+1 < len(lines); row++ {
		next := lines[row+1]
		if isJava || strings.HasSuffix(rest, `,\`) {
			next = strings.TrimSpace(next)
		}
		rest = strings.TrimSuffix(rest, `\`) + next
	}
	if isJava { // the value is the rest of the line
		return strings.TrimSpace(javaEscapes.Replace(rest)), true
	}
	if strings.HasPrefix(rest, `\"`) || strings.HasPrefix(rest, `[{\"`) {
		rest = strings.ReplaceAll(rest, `\"`, `"`)
	}
	open := strings.TrimSuffix(before, "-D")
	closesQuote := rest != "" && strings.ContainsAny(rest[:1], `"'`) && strings.HasSuffix(open, rest[:1])
	if quoted := quotedStart.FindString(rest); quoted != "" && !closesQuote {
		value := lines.yamlValue(row, quoted)
		return value.Text(), value.IsScalar()
	}
	if startsJSON(rest) {
		var first json.RawMessage
		err := json.NewDecoder(strings.NewReader(rest)).Decode(&first)
		return string(first), err == nil
	}
	if strings.HasPrefix(rest, "#") {
		return "", true
	}
	word := firstWord.FindString(rest)
	// A word that goes on in quotes or after an escape was not read whole.
	tail := rest[len(word):]
	isCut := strings.HasPrefix(tail, `\ `) || strings.HasPrefix(tail, "`") ||
		!closesQuote && quotedStart.MatchString(tail) && tail[0] != ' ' && !strings.Contains(before, tail[:1])
	return word, !isCut
}

func startsJSON(text string) bool { return strings.IndexAny(text, "[{") == 0 }

// flowValue cuts the neighbours in a flow map or in JSON off a value.
func flowValue(before, rest string) string {
	if strings.HasPrefix(strings.TrimSpace(rest), `\"`) { // JSON inside a string
		return strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(rest)
	}
	inFlow := strings.Count(before, "{") > strings.Count(before, "}")
	if end := strings.IndexAny(rest, ",}"); inFlow && end >= 0 && !quotedStart.MatchString(rest) && !strings.Contains(rest[:end], "{") {
		return rest[:end]
	}
	return rest
}

var (
	plainItem = regexp.MustCompile(`^[\w.:/@<>${}+-]*$`)
	// What is assigned after a comma, as in Helm's --set, may be another setting.
	otherSetting = regexp.MustCompile(`^[A-Z][A-Z0-9]*(_|$)|^che\.[^/]*$|^-|(?i:pass|pwd|secret|token|credential)`)
)

// alone returns m, with its value made unreadable unless that is surely one value.
func (m mention) alone() mention {
	if !isOneValue(strings.TrimSpace(m.value), m.property.Form.Separators) {
		m.value, m.readable = "", false
	}
	return m
}

func isOneValue(text, separators string) bool {
	if startsJSON(text) {
		return json.Valid([]byte(text))
	}
	items := strings.Split(text, ",")
	if len(items) > 1 && !strings.Contains(separators, ",") {
		return false
	}
	for i, item := range items {
		key, value, isPair := strings.Cut(strings.TrimSpace(item), "=")
		switch {
		case !plainItem.MatchString(key) || !plainItem.MatchString(value):
			return false
		case isPair && !strings.Contains(separators, "="):
			return false
		case (i > 0 || isPair) && (strings.Contains(key, ":") || otherSetting.MatchString(key)):
			return false
		}
	}
	return true
}
