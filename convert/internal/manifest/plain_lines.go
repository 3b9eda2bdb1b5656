package manifest

import (
	"regexp"
	"strings"
)

// A plainLine is a line of block YAML with a dash, a key or both. Each depth
// counts the collections around that part, and is 0 where the line lacks it.
type plainLine struct {
	number              int // from 0
	dashDepth, keyDepth int
	dash, start, rest   int // the offsets of the dash, the key and the value
	key                 string
	value               string // as written, without a comment; "" if it follows below
}

// scanPlain visits the lines of a document, and reports whether it is written
// in the plainest block YAML, which surely parses, and visit accepted them all.
// Most manifests are, and this is many times as fast as the YAML library.
func scanPlain(text string, visit func(plainLine) bool) (ok bool) {
	levels := make([]level, 0, 16)
	open := true // the last key or dash still lacks its value
	blockOwner, blockIndent := -1, 0
	next, number := 0, -1
	for line := range strings.Lines(text) {
		offset := next
		next, number = next+len(line), number+1
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		rest := strings.TrimLeft(line, " ")
		column := len(line) - len(rest)
		switch inBlock := blockOwner >= 0 && column > blockOwner; {
		case !isPrintableASCII(rest), inBlock && (column < blockIndent || rest == ""):
			return false
		case inBlock && blockIndent == 0:
			blockIndent = column
			continue
		case inBlock || rest == "" || number == 0 && line == "---":
			continue
		}
		if blockOwner = -1; rest[0] == '#' {
			continue
		}

		l := plainLine{number: number, dash: offset + column}
		if strings.HasPrefix(rest, "- ") {
			if levels, ok = enter(levels, level{column, true}, open); !ok {
				return false
			}
			rest = strings.TrimLeft(rest[1:], " ")
			l.dashDepth, column, open = len(levels), len(line)-len(rest), true
		}
		if l.key, rest = cutKey(rest); l.key != "" {
			if levels, ok = enter(levels, level{column, false}, open); !ok {
				return false
			}
			l.keyDepth = len(levels)
		}
		l.start, l.rest = offset+column, offset+len(line)-len(rest)
		if l.value, ok = simpleValue(rest); !ok || l.keyDepth+l.dashDepth == 0 || !visit(l) {
			return false
		}
		if open = l.value == ""; !open && (l.value[0] == '|' || l.value[0] == '>') {
			blockOwner, blockIndent = levels[len(levels)-1].column, 0
		}
	}
	return len(levels) > 0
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

// simpleValue returns s less its comment, if that is a whole value or a block's header.
func simpleValue(s string) (value string, ok bool) {
	switch {
	case s == "" || s[0] == '#':
		return "", true
	case s == "|" || s == "|-" || s == ">" || s == ">-":
		return s, true
	case s[0] == '"' || s[0] == '\'':
		inside, after, closed := strings.Cut(s[1:], s[:1])
		ends := after == "" || after[0] == ' ' && strings.HasPrefix(strings.TrimLeft(after, " "), "#")
		return s[:len(s)-len(after)], closed && ends && !strings.Contains(inside, `\`)
	}
	s, _, _ = strings.Cut(s, " #")
	if s = strings.TrimRight(s, " "); s[0] == '[' || s[0] == '{' {
		return s, len(s) <= longestKey && simpleFlow.MatchString(s)
	}
	starts := isWordStart(s[0]) || s[0] == '$' || len(s) > 1 && s[0] == '-' && s[1] != ' '
	return s, starts && !strings.Contains(s, ": ") && !strings.HasSuffix(s, ":")
}
