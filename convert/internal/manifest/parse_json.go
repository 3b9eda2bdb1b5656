package manifest

import (
	"encoding/json"
	"strings"
)

// A jsonReader builds Nodes from JSON that is known to be valid. The YAML
// library cannot: it refuses "\/" and surrogate pairs, which kubectl accepts.
type jsonReader struct {
	builder
	json  string
	at    int
	line  int
	isNew bool // the nodes will be written in the style of another document
	err   *SyntaxError
}

func parseJSON(text string, start, firstLine int, choose chooser) (*Node, *SyntaxError) {
	r := jsonReader{builder: newBuilder(text, choose), json: text, at: start, line: firstLine + strings.Count(text[:start], "\n")}
	root := r.value(r.newNode())
	if r.err != nil {
		return nil, r.err
	}
	return root, nil
}

// next moves to the next value or closing bracket and returns its first byte.
func (r *jsonReader) next() byte {
	for ; ; r.at++ {
		switch c := r.json[r.at]; c {
		case '\n':
			r.line++
		case ' ', '\t', '\r', ',', ':':
		default:
			return c
		}
	}
}

func (r *jsonReader) value(n *Node) *Node {
	first := r.next()
	*n = Node{line: int32(r.line), start: int32(r.at)}
	switch first {
	case '{', '[':
		n.kind, n.style = listKind, flow
		if first == '{' {
			n.kind = mapKind
		}
		members := r.open()
		if r.depth > MaxDepth+1 {
			r.err = tooDeep(r.line)
		}
		for r.at++; r.next() != '}' && r.next() != ']'; {
			if first == '{' {
				var key Node
				r.value(&key)
				*r.newKey(key.text()) = key
			}
			r.value(r.newMember())
		}
		r.close(n, members)
		r.at++
	case '"':
		r.at = source(r.json).quotedEnd(r.at)
		n.kind, n.style = stringKind, doubleQuoted
		n.setText(r.json[n.start+1 : r.at-1])
		if strings.Contains(n.text(), `\`) {
			n.setText(unquoteJSON(r.json[n.start:r.at]))
		}
	default:
		for r.at < len(r.json) && strings.IndexByte(",]} \t\r\n", r.json[r.at]) < 0 {
			r.at++
		}
		n.kind = numberKind
		n.setText(r.json[n.start:r.at])
		switch first {
		case 'n':
			n.kind = nullKind
		case 't', 'f':
			n.kind = boolKind
		}
	}
	n.end = int32(r.at)
	if r.isNew {
		n.style, n.isNew = plain, true
	}
	return n
}

func unquoteJSON(quoted string) string {
	var text string
	_ = json.Unmarshal([]byte(quoted), &text) // valid, as the whole text is
	return text
}
