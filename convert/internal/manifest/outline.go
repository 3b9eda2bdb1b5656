package manifest

import (
	"regexp"
	"strings"
)

// outline returns the type of a document without parsing it, if it is written
// in the plainest block YAML, which surely does parse. For anything else ok is
// false, so putting off a parse never hides a syntax error.
func outline(text string) (t typeMeta, ok bool) {
	var levels []level
	open := true // the last key or dash still lacks its value
	blockOwner, blockIndent := -1, 0
	for line := range strings.Lines(strings.TrimPrefix(strings.TrimPrefix(text, "---\n"), "---\r\n")) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		rest := strings.TrimLeft(line, " ")
		column := len(line) - len(rest)
		switch inBlock := blockOwner >= 0 && column > blockOwner; {
		case !isPrintableASCII(rest), inBlock && (column < blockIndent || rest == ""):
			return t, false
		case inBlock && blockIndent == 0:
			blockIndent = column
			continue
		case inBlock || rest == "":
			continue
		}
		if blockOwner = -1; rest[0] == '#' {
			continue
		}

		isItem := strings.HasPrefix(rest, "- ")
		if isItem {
			if levels, ok = enter(levels, level{column, true}, open); !ok {
				return t, false
			}
			rest = strings.TrimLeft(rest[1:], " ")
			column, open = len(line)-len(rest), true
		}
		key, value := cutKey(rest)
		if key != "" {
			if levels, ok = enter(levels, level{column, false}, open); !ok {
				return t, false
			}
		} else if !isItem {
			return t, false
		}
		open = value == "" || value[0] == '#'
		if value == "|" || value == "|-" || value == ">" || value == ">-" {
			blockOwner, blockIndent = levels[len(levels)-1].column, 0
		} else if !open && !isSimpleValue(value) {
			return t, false
		}
		if len(levels) == 1 && !t.note(key, value) {
			return t, false
		}
	}
	return t, t.apiVersion != "" && t.kind != ""
}

// A level is a block map or list that is still open.
type level struct {
	column int
	isList bool
}

// enter finds the collection that a key or dash belongs to, or starts one.
func enter(levels []level, l level, open bool) ([]level, bool) {
	if len(levels) == 0 {
		return append(levels, l), l == level{}
	}
	outside := func(outer, inner level) bool {
		return inner.column > outer.column || inner.column == outer.column && inner.isList && !outer.isList
	}
	if open && outside(levels[len(levels)-1], l) {
		return append(levels, l), len(levels) < MaxDepth/2
	}
	for outside(l, levels[len(levels)-1]) {
		levels = levels[:len(levels)-1]
	}
	return levels, levels[len(levels)-1] == l
}

// note takes in a top-level entry, and reports whether it leaves the document one ordinary object.
func (t *typeMeta) note(key, value string) bool {
	switch key {
	case "apiVersion":
		t.apiVersion = value
	case "kind":
		t.kind = value
	default:
		return key != "items" && key != "sops"
	}
	return value != "" && wordLength(value) == len(value) && !strings.HasSuffix(value, "List") && !strings.EqualFold(value, "null")
}

func isPrintableASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

func isWordStart(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '/'
}

func wordLength(s string) (n int) {
	for n < len(s) && (isWordStart(s[n]) || n > 0 && (s[n] == '.' || s[n] == '-')) {
		n++
	}
	return n
}

const longestKey = 512 // YAML wants the colon within 1024 characters

// cutKey splits "key: value". With no key, all of s is the value.
func cutKey(s string) (key, value string) {
	n := wordLength(s)
	if n == 0 || n > longestKey || s[n:] != ":" && !strings.HasPrefix(s[n:], ": ") {
		return "", s
	}
	return s[:n], strings.TrimLeft(s[n+1:], " ")
}

var simpleFlow = regexp.MustCompile(strings.ReplaceAll(
	`^(\[ ?(W(, W)*)? ?\]|\{ ?(W: W(, W: W)*)? ?\})$`, "W", `(\w[\w./-]*|"[^"\\]*")`))

// isSimpleValue reports whether s is a whole value, with at most a comment after it.
func isSimpleValue(s string) bool {
	if quote := s[:1]; quote == `"` || quote == "'" {
		inside, after, closed := strings.Cut(s[1:], quote)
		return closed && !strings.Contains(inside, `\`) && (after == "" || after[0] == ' ' && strings.HasPrefix(strings.TrimLeft(after, " "), "#"))
	}
	s, _, _ = strings.Cut(s, " #")
	if s = strings.TrimRight(s, " "); s[0] == '[' || s[0] == '{' {
		return len(s) <= longestKey && simpleFlow.MatchString(s)
	}
	starts := isWordStart(s[0]) || s[0] == '$' || len(s) > 1 && s[0] == '-' && s[1] != ' '
	return starts && !strings.Contains(s, ": ") && !strings.HasSuffix(s, ":")
}
