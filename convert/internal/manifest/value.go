package manifest

import (
	kjson "sigs.k8s.io/json"
)

// JSON returns the value as compact JSON, with keys in the order written.
func (n *Node) JSON() []byte { return n.appendJSON(make([]byte, 0, 128)) }

// MarshalJSON lets a Node be the value of an edit, or a part of one.
func (n *Node) MarshalJSON() ([]byte, error) { return n.JSON(), nil }

func (n *Node) appendJSON(b []byte) []byte {
	switch {
	case n == nil:
		return append(b, "null"...)
	case n.IsString():
		return appendQuoted(b, n.text())
	case n.IsList():
		b = append(b, '[')
		for i, item := range n.Items() {
			if i > 0 {
				b = append(b, ',')
			}
			b = item.appendJSON(b)
		}
		return append(b, ']')
	case n.IsMap():
		b = append(b, '{')
		start := len(b)
		for e := range n.Members {
			if len(b) > start {
				b = append(b, ',')
			}
			b = e.Value.appendJSON(append(appendQuoted(b, e.Key), ':'))
		}
		return append(b, '}')
	}
	return append(b, n.canonical()...)
}

// Decode stores the value in into as the API server would: field names are
// case-sensitive and unknown ones are dropped. An absent value stores nothing.
func (n *Node) Decode(into any) error {
	if n == nil {
		return nil
	}
	return kjson.UnmarshalCaseSensitivePreserveInts(n.JSON(), into)
}

// YAML returns value, which is as for NewNode, as a block YAML document.
func YAML(value any) string {
	p := printer{eol: "\n"}
	d := &draft{node: NewNode(value), fresh: true}
	if len(d.node.kids()) == 0 {
		return p.inline(d.node) + "\n"
	}
	return p.newBlock(d, 0, indents{step: 2})
}

// Inline returns value, which is as for NewNode, as YAML on one line.
func Inline(value any) string {
	p := printer{eol: "\n"}
	return p.newFlow(NewNode(value), flowStyle{colon: ": ", space: " "})
}
