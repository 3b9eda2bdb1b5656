package manifest

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

func byteSet(members string) (set [256]bool) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

var (
	startsNoPlain = byteSet("\x00 \t\r\n?:,[]{}#&*!|>'\"%@`")
	mayEndPlain   = byteSet("\t\r\n:#?,[]{}")
)

func (s *scanner) atPlain() bool { return !startsNoPlain[s.byteAt(s.at)] && !s.atDash() }

// plainEnd returns where the unquoted text at from ends on its line.
func (s *scanner) plainEnd(from int, isFlow bool) int {
	text, at := s.source, from
	for ; ; at++ {
		c := text[at]
		if !mayEndPlain[c] {
			continue
		}
		isBracket := c != ':' && c != '#' && isFlow
		if isSpace(c) || isBracket || c == ':' && isSpace(text[at+1]) || c == '#' && text[at-1] == ' ' {
			break
		}
	}
	for at > from && text[at-1] == ' ' {
		at--
	}
	return at
}

// plainScalar reads unquoted text. Outside brackets it goes on over the lines
// that are indented further than parent.
func (s *scanner) plainScalar(n *Node, parent int) bool {
	if !s.atPlain() {
		return false
	}
	s.start(n, stringKind, plain)
	end := s.plainEnd(s.at, parent == inFlow)
	text := string(s.source[s.at:end])
	s.text = s.text[:0]
	for s.at = end; parent != inFlow; s.at = end {
		line, lineStart := s.line, s.lineStart
		breaks := s.skipBreaks()
		if breaks == 0 || s.column() <= max(parent, 0) || s.atComment() {
			s.at, s.line, s.lineStart = end, line, lineStart
			break
		}
		if len(s.text) == 0 {
			s.write(text)
		}
		if end = s.plainEnd(s.at, false); end == s.at {
			return false
		}
		s.fold(breaks)
		s.write(string(s.source[s.at:end]))
	}
	if len(s.text) > 0 {
		text = string(s.text)
	}
	if s.finish(n, end); s.isBuilding() {
		n.kind = plainKind(text)
		n.setText(text)
	}
	return !isNotFinite(text)
}

// skipBreaks passes spaces and line breaks, and counts the breaks.
func (s *scanner) skipBreaks() (breaks int) {
	for s.skipSpaces(); s.atBreak(); s.skipSpaces() {
		s.nextLine()
		breaks++
	}
	return breaks
}

// write adds to the value of the scalar being read, if that is wanted.
func (s *scanner) write(text string) {
	if s.isBuilding() {
		s.text = append(s.text, text...)
	}
}

func (s *scanner) writeBreaks(count int) {
	for range count {
		s.write("\n")
	}
}

// fold writes what line breaks stand for: one is a space, and of several the first is dropped.
func (s *scanner) fold(breaks int) {
	if breaks == 1 {
		s.write(" ")
	}
	s.writeBreaks(breaks - 1)
}

func quoteStyle(mark byte) style {
	switch mark {
	case '"':
		return doubleQuoted
	case '\'':
		return singleQuoted
	}
	return plain
}

// quotedRunEnd returns the next quote, escape or line break.
func (s *scanner) quotedRunEnd(at int, mark byte) int {
	for text := s.source; ; at++ {
		if c := text[at]; c == mark || c == '\n' || c == '\r' || c == '\\' && mark == '"' {
			return at
		}
	}
}

func (s *scanner) quoted(n *Node) bool {
	mark := s.source[s.at]
	s.start(n, stringKind, quoteStyle(mark))
	s.at++
	s.text = s.text[:0]
	for inside := s.at; s.at < len(s.source); {
		from := s.at
		s.at = s.quotedRunEnd(from, mark)
		switch run := string(s.source[from:s.at]); {
		case s.atBreak():
			s.write(strings.TrimRight(run, " \t"))
			s.fold(s.skipBreaks())
		case s.source[s.at] == '\\':
			if s.write(run); !s.escape() {
				return false
			}
		case mark == '\'' && s.source[s.at+1] == mark:
			s.write(string(s.source[from : s.at+1]))
			s.at += len("''")
		default:
			if from > inside {
				s.write(run)
				run = string(s.text)
			}
			n.setText(run)
			s.at++
			s.finish(n, s.at)
			return true
		}
		if s.byteAt(s.at) == '\t' {
			return false
		}
	}
	return false
}

var (
	escapes   = [256]string{'n': "\n", 't': "\t", 'r': "\r", 'e': "\x1b", '"': `"`, '\\': `\`, ' ': " ", '_': "\u00a0"}
	hexDigits = [256]uint8{'x': 2, 'u': 4, 'U': 8}
)

// escape reads a backslash and what belongs to it.
func (s *scanner) escape() bool {
	s.at++
	if s.atBreak() {
		s.writeBreaks(s.skipBreaks() - 1)
		return true
	}
	letter := s.source[s.at]
	s.at++
	if text := escapes[letter]; text != "" {
		s.write(text)
		return true
	}
	digits := s.slice(s.at, s.at+int(hexDigits[letter]))
	code, err := strconv.ParseUint(digits, 16, 31)
	s.at += len(digits)
	s.write(string(rune(code)))
	return err == nil && utf8.ValidRune(rune(code))
}

// blockHeader reads a line such as "|-", and returns its chomping sign and
// indentation, which are 0 if it has none.
func (s *scanner) blockHeader() (chomp byte, indent int, ok bool) {
	for s.at++; ; s.at++ {
		switch c := s.source[s.at]; {
		case chomp == 0 && (c == '-' || c == '+'):
			chomp = c
		case indent == 0 && '1' <= c && c <= '9':
			indent = int(c - '0')
		default:
			s.skipSpaces()
			ok = s.atBreak() || s.atComment()
			s.nextLine()
			return chomp, indent, ok
		}
	}
}

// blockScalar reads a "|" or ">" block, and moves to the next token.
func (s *scanner) blockScalar(n *Node, parent int) bool {
	header, style := s.at, literal
	if s.source[header] == '>' {
		style = folded
	}
	s.start(n, stringKind, style)
	chomp, indent, ok := s.blockHeader()
	if !ok {
		return false
	}
	if indent > 0 {
		indent += parent
	} else if indent, ok = s.blockIndent(parent); !ok {
		return false
	}

	s.text = s.text[:0]
	breaks, isEmpty, lastFolds := 0, true, false
	for ; s.at < len(s.source); s.nextLine() {
		s.skipSpaces()
		s.at = min(s.at, s.lineStart+indent)
		if s.atBreak() {
			breaks++
			continue
		}
		if s.column() < indent {
			break
		}
		folds := style == folded && !isSpace(s.source[s.at])
		if folds && lastFolds {
			s.fold(breaks)
		} else {
			s.writeBreaks(breaks)
		}
		s.write(strings.TrimRight(s.slice(s.at, s.lineEnd(s.at)), "\r\n"))
		breaks, isEmpty, lastFolds = 1, false, folds
	}
	if chomp == '+' {
		s.writeBreaks(breaks)
	} else if chomp == 0 && !isEmpty {
		s.write("\n")
	}
	n.setText(string(s.text))
	s.finish(n, s.blockScalarEnd(header, n.text()))
	s.skipToToken()
	return true
}

// blockIndent returns the indentation of a block whose header gives none: that
// of its first line of text, or of a longer blank line above it.
func (s *scanner) blockIndent(parent int) (indent int, ok bool) {
	indent = parent + 1
	for start := s.at; ; start = s.lineEnd(start) {
		at := start
		for s.byteAt(at) == ' ' {
			at++
		}
		indent = max(indent, at-start)
		if c := s.byteAt(at); c != '\n' && c != '\r' {
			return indent, c != '\t'
		}
	}
}
