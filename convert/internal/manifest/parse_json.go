package manifest

import (
	"encoding/json"
	"strings"
)

// A jsonReader builds Nodes from JSON that is known to be valid. The YAML
// library cannot: it refuses "\/" and surrogate pairs, which kubectl accepts.
type jsonReader struct {
	text     string
	at       int
	line     int
	unstyled bool // the nodes will be written in the style of another document
	depth    int
	err      *SyntaxError
}

func parseJSON(text string, start, firstLine int) (*Node, *SyntaxError) {
	r := jsonReader{text: text, at: start, line: firstLine + strings.Count(text[:start], "\n")}
	root := r.value()
	if r.err != nil {
		return nil, r.err
	}
	return root, nil
}

// next moves to the next value or closing bracket and returns its first byte.
func (r *jsonReader) next() byte {
	for ; ; r.at++ {
		switch c := r.text[r.at]; c {
		case '\n':
			r.line++
		case ' ', '\t', '\r', ',', ':':
		default:
			return c
		}
	}
}

func (r *jsonReader) value() *Node {
	first := r.next()
	n := &Node{line: int32(r.line), start: int32(r.at)}
	switch first {
	case '{', '[':
		n.kind, n.style = listKind, flow
		if first == '{' {
			n.kind = mapKind
		}
		if r.depth++; r.depth > MaxDepth+1 {
			r.err = tooDeep(r.line)
		}
		for r.at++; r.next() != '}' && r.next() != ']'; {
			n.kids = append(n.kids, r.value())
		}
		r.depth--
		r.at++
	case '"':
		r.at = source(r.text).quotedEnd(r.at)
		n.kind, n.style, n.text = stringKind, doubleQuoted, r.text[n.start+1:r.at-1]
		if strings.Contains(n.text, `\`) {
			_ = json.Unmarshal([]byte(r.text[n.start:r.at]), &n.text) // valid, as the whole text is
		}
	default:
		for r.at < len(r.text) && strings.IndexByte(",]} \t\r\n", r.text[r.at]) < 0 {
			r.at++
		}
		n.kind, n.text = numberKind, r.text[n.start:r.at]
		switch first {
		case 'n':
			n.kind = nullKind
		case 't', 'f':
			n.kind = boolKind
		}
	}
	n.end = int32(r.at)
	if r.unstyled {
		n.style = plain
	}
	return n
}
