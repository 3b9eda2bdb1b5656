package manifest

import "strings"

// A source is the text of one document. Its methods take and return offsets.
type source string

func (s source) byteAt(at int) byte {
	if at < 0 || at >= len(s) {
		return 0
	}
	return s[at]
}

// slice is empty where offsets cross, as they can in YAML that the printer
// misreads. Parsing its output again then refuses the edit.
func (s source) slice(from, to int) string {
	to = min(to, len(s))
	return string(s[min(from, to):to])
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func (s source) lineStart(at int) int { return strings.LastIndexByte(string(s[:at]), '\n') + 1 }

// lineEnd returns the start of the next line.
func (s source) lineEnd(at int) int {
	if i := strings.IndexByte(string(s[at:]), '\n'); i >= 0 {
		return at + i + 1
	}
	return len(s)
}

// indent returns the blanks that start the line at lineStart.
func (s source) indent(lineStart int) string {
	end := lineStart
	for s.byteAt(end) == ' ' || s.byteAt(end) == '\t' {
		end++
	}
	return s.slice(lineStart, end)
}

// skipBlank passes white space and comments.
func (s source) skipBlank(at int) int {
	for at < len(s) {
		switch {
		case isSpace(s[at]):
			at++
		case s[at] == '#':
			at = s.lineEnd(at)
		default:
			return at
		}
	}
	return at
}

// skipProperties passes an anchor and a tag, and the blanks after them if a
// value follows.
func (s source) skipProperties(at int, valueFollows bool) int {
	for next, left := at, 2; left > 0 && (s.byteAt(next) == '&' || s.byteAt(next) == '!'); left-- {
		for at = next; at < len(s) && !isSpace(s[at]) && strings.IndexByte(",[]{}", s[at]) < 0; {
			at++
		}
		next = s.skipBlank(at)
		if valueFollows {
			at = next
		}
	}
	return at
}

// content returns where n starts, not counting its anchor and tag.
func (s source) content(n *Node) int {
	if n.kind != mapKind && n.kind != listKind && n.style == plain && n.text() == "" {
		return int(n.end) // nothing is written, so what follows is not its own
	}
	return s.skipProperties(int(n.start), true)
}

func (s source) quotedEnd(open int) int {
	mark := s.byteAt(open)
	for at := open + 1; at < len(s); at++ {
		switch {
		case mark == '"' && s[at] == '\\', mark == '\'' && s[at] == mark && s.byteAt(at+1) == mark:
			at++
		case s[at] == mark:
			return at + 1
		}
	}
	return len(s)
}

// consume passes the text of an unquoted scalar. Only its white space can
// differ from its value.
func (s source) consume(at int, value string) int {
	for i := range len(value) {
		if isSpace(value[i]) {
			continue
		}
		for at < len(s) && s[at] != value[i] {
			at++
		}
		at = min(at+1, len(s))
	}
	return at
}

// headerEnd passes the indicators of a block scalar, as in "|+2".
func (s source) headerEnd(at int) int {
	for at < len(s) && !isSpace(s[at]) && s[at] != '#' {
		at++
	}
	return at
}

func (s source) blockScalarEnd(at int, value string) int {
	end := s.headerEnd(at)
	keepsBlankLines := strings.Contains(s.slice(at, end), "+")
	if strings.TrimSpace(value) != "" {
		end = s.consume(s.lineEnd(at), value)
	}
	for next := s.lineEnd(end); keepsBlankLines && next < len(s); next = s.lineEnd(next) {
		if strings.TrimSpace(s.slice(next, s.lineEnd(next))) != "" {
			break
		}
		end = next
	}
	return end
}

// A comment is one "#" and the rest of its line.
type comment struct {
	at   int
	text string
	gap  string // the blanks before it
	own  bool   // nothing else is on its line
}

// comments returns those between from and to, which must hold nodes and no
// other scalars.
func (s source) comments(from, to int, nodes ...*Node) (found []comment) {
	if !strings.Contains(s.slice(from, to), "#") {
		return nil
	}
	scan := func(until int) {
		for ; from < until; from++ {
			if s[from] != '#' {
				continue
			}
			before := s.slice(s.lineStart(from), from)
			code := strings.TrimRight(before, " \t")
			text := strings.TrimRight(s.slice(from, s.lineEnd(from)), "\r\n")
			found = append(found, comment{from, text, before[len(code):], code == ""})
			from += len(text)
		}
	}
	for _, root := range nodes {
		root.any(func(n *Node) bool {
			if n.kind == mapKind || n.kind == listKind {
				return false
			}
			scan(s.content(n))
			if n.style == literal || n.style == folded {
				scan(s.lineEnd(s.content(n)))
			}
			from = max(from, int(n.end))
			return false
		})
	}
	scan(to)
	return found
}
