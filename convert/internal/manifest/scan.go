package manifest

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A scanner reads everyday YAML into the nodes that parseYAML would give, many
// times as fast. It never reports an error: at anchors, tags, merge keys, repeated
// keys, stray tabs and all that kubectl might refuse, its methods return false, and the
// document is left to the library. Teach it more only under FuzzScan.
type scanner struct {
	source
	builder
	at, line, lineStart int
	end                 int      // of the last value
	keys                []string // of the open maps, also where no nodes are made
}

// scan returns the root of a document, or nil if the scanner cannot vouch for it.
func scan(text string, firstLine int, choose chooser) *Node {
	s := scanner{source: source(text), builder: newBuilder(text, choose), line: firstLine, keys: make([]string, 0, fewKeys)}
	if isMarker(text, "---") {
		s.at = len("---")
	}
	if !isOrdinaryText(text[s.at:]) || s.at > 0 && !s.endLine() {
		return nil
	}
	root := s.newNode()
	if !s.blockValue(root, -1, false) || s.at < len(text) || !root.IsMap() && !root.IsList() {
		return nil
	}
	return root
}

// isOrdinaryText reports whether text is whole lines of printable characters,
// with no document marker. The last line break ends every loop of the scanner.
func isOrdinaryText(text string) bool {
	startsWithMarker := func(s string) bool { return strings.HasPrefix(s, "---") || strings.HasPrefix(s, "...") }
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c-' ' <= '~'-' ', c == '\t':
		case c == '\n':
			if startsWithMarker(text[at+1:]) {
				return false
			}
		case c == '\r' && strings.HasPrefix(text[at:], "\r\n"):
		default:
			r, size := utf8.DecodeRuneInString(text[at:])
			isBreak := r == '\u2028' || r == '\u2029'
			if size == 1 || r < '\u00a0' || isBreak || r == '\ufeff' || r == '\ufffe' || r == '\uffff' {
				return false
			}
			at += size - 1
		}
	}
	return strings.HasSuffix(text, "\n") && !startsWithMarker(text)
}

// column is -1 at the end of the text, which so closes every collection.
func (s *scanner) column() int {
	if s.at == len(s.source) {
		return -1
	}
	return s.at - s.lineStart
}

func (s *scanner) skipSpaces() {
	text, at := s.source, s.at
	for at < len(text) && text[at] == ' ' {
		at++
	}
	s.at = at
}

func (s *scanner) atBreak() bool { return s.byteAt(s.at) == '\n' || s.byteAt(s.at) == '\r' }

func (s *scanner) nextLine() {
	s.at = s.lineEnd(s.at)
	s.line, s.lineStart = s.line+1, s.at
}

// skipToToken passes spaces, line breaks and comments.
func (s *scanner) skipToToken() {
	for s.skipSpaces(); s.atBreak() || s.atComment(); s.skipSpaces() {
		s.nextLine()
	}
}

func (s *scanner) atComment() bool {
	return s.byteAt(s.at) == '#' && (s.at == s.lineStart || s.source[s.at-1] == ' ')
}

// endLine moves to the next token, and reports whether that is on another line.
func (s *scanner) endLine() bool {
	line := s.line
	s.skipToToken()
	return s.line > line
}

// start makes n an empty value at the scanner's position.
func (s *scanner) start(n *Node, kind nodeKind, style style) {
	n.kind, n.style, n.line, n.start = kind, style, int32(s.line), int32(s.at)
	s.finish(n, s.at)
}

func (s *scanner) finish(n *Node, end int) { n.end, s.end = int32(end), end }

func (s *scanner) atDash() bool { return s.byteAt(s.at) == '-' && isSpace(s.byteAt(s.at+1)) }

// blockValue reads what follows a key or a dash of the collection at column
// parent, and moves to the next token.
func (s *scanner) blockValue(n *Node, parent int, afterKey bool) bool {
	s.start(n, nullKind, plain)
	mayNest := s.endLine() || !afterKey
	switch column := s.column(); {
	case mayNest && s.atDash() && (column > parent || column == parent && afterKey):
		return s.blockList(n)
	case column <= parent:
		return true
	case mayNest && s.atKey():
		return s.blockMap(n)
	case s.source[s.at] == '|' || s.source[s.at] == '>':
		return parent >= 0 && s.blockScalar(n, parent)
	}
	return s.inlineValue(n, parent) && s.endLine()
}

// inlineValue reads any value but a block. Inside brackets, parent is inFlow.
func (s *scanner) inlineValue(n *Node, parent int) bool {
	switch s.byteAt(s.at) {
	case '{':
		return s.flowCollection(n, mapKind, '}')
	case '[':
		return s.flowCollection(n, listKind, ']')
	case '"', '\'':
		return s.quoted(n)
	}
	return s.plainScalar(n, parent)
}

const inFlow = -2

func (s *scanner) blockList(n *Node) bool {
	s.start(n, listKind, plain)
	column, first := s.column(), s.open()
	for s.column() == column && s.atDash() {
		s.at++
		if s.isTooDeep() || !s.blockValue(s.newMember(), column, false) {
			return false
		}
	}
	s.close(n, first)
	s.finish(n, s.end)
	return s.column() <= column
}

func (s *scanner) blockMap(n *Node) bool {
	s.start(n, mapKind, plain)
	column, first, firstKey := s.column(), s.open(), len(s.keys)
	for s.column() == column {
		if s.isTooDeep() || !s.key(false) || !s.blockValue(s.newMember(), column, true) {
			return false
		}
	}
	s.close(n, first)
	s.finish(n, s.end)
	return s.column() < column && s.closeKeys(firstKey)
}

// closeKeys forgets the keys of the map that has ended, and reports whether each was there once.
func (s *scanner) closeKeys(first int) bool {
	keys := s.keys[first:]
	if s.keys = s.keys[:first]; len(keys) > fewKeys {
		slices.Sort(keys)
		return len(slices.Compact(keys)) == len(keys)
	}
	for i, key := range keys {
		if slices.Contains(keys[:i], key) {
			return false
		}
	}
	return true
}

func (s *scanner) flowCollection(n *Node, kind nodeKind, closer byte) bool {
	s.start(n, kind, flow)
	first, firstKey := s.open(), len(s.keys)
	s.at++
	for s.skipToToken(); s.byteAt(s.at) != closer; s.skipToToken() {
		if s.isTooDeep() || kind == mapKind && !s.key(true) {
			return false
		}
		if s.skipToToken(); !s.inlineValue(s.newMember(), inFlow) {
			return false
		}
		if s.skipToToken(); s.byteAt(s.at) == ',' {
			s.at++
		} else if s.byteAt(s.at) != closer {
			return false
		}
	}
	s.at++
	s.close(n, first)
	s.finish(n, s.at)
	return s.closeKeys(firstKey)
}

func (s *scanner) isTooDeep() bool { return s.depth > MaxDepth/2 }

const longestKey = 512 // YAML wants the colon within 1024 characters

// keyEnd returns the end of the key at the scanner's position, or 0 if there is
// none. A key has no escapes, and its colon follows at once.
func (s *scanner) keyEnd(isFlow bool) (end int) {
	mark := s.byteAt(s.at)
	isQuoted := mark == '"' || mark == '\''
	switch {
	case isQuoted:
		end = s.quotedRunEnd(s.at+1, mark) + 1
		if s.source[end-1] != mark {
			return 0
		}
	case s.atPlain():
		end = s.plainEnd(s.at, isFlow)
	default:
		return 0
	}
	asInJSON := isQuoted && isFlow // which needs no blank after the colon
	if s.source[end] == ':' && end-s.at <= longestKey && (asInJSON || isSpace(s.source[end+1])) {
		return end
	}
	return 0
}

func (s *scanner) atKey() bool { return s.keyEnd(false) > 0 }

// key reads a key and its colon.
func (s *scanner) key(isFlow bool) bool {
	end := s.keyEnd(isFlow)
	if end == 0 {
		return false
	}
	text, kind, style := string(s.source[s.at:end]), stringKind, quoteStyle(s.source[s.at])
	if style != plain {
		text = text[1 : len(text)-1]
	} else if kind = plainKind(text); !isUsualKey(text, kind) {
		return false
	}
	s.keys = append(s.keys, text)
	n := s.newKey(text)
	s.start(n, kind, style)
	s.finish(n, end)
	s.at = end + 1
	return !s.stopped
}

// isUsualKey is false for a merge key, and for what kubectl may refuse as a key.
func isUsualKey(text string, kind nodeKind) bool {
	const mayOverflow = len("0x8000000000000000")
	return text != "<<" && kind != nullKind && (kind != numberKind || len(text) < mayOverflow)
}
