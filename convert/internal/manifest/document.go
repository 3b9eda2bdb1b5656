package manifest

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
)

// A document is a stretch of a file with one root value. A file's documents
// joined together are its text.
type document struct {
	text     string // with the "---" line before it, if any
	line     int    // of its first byte in the input
	isJSON   bool
	skipped  bool // it follows a "..." line with no "---", so kubectl never reads it
	isExport bool // it is only read
	scanned  bool // so kubectl reads it as berth does, and it is no template
	root     *Node
	err      *SyntaxError
	objects  []*Object
	// hasOddSpace is set if the text has a character that looks like a space or like nothing.
	hasOddSpace bool
	// override is the key for which an edit was refused, as kubectl would not have read it.
	override string
	// hasOldOffsets is set where root shares nodes with an earlier value.
	hasOldOffsets bool
	// An outlined document is parsed when its object is first asked for.
	outlined typeMeta
	loaded   sync.Once
}

func isMarker(line, marker string) bool {
	return strings.HasPrefix(line, marker) && (len(line) == len(marker) || isSpace(line[len(marker)]))
}

// isSeparator reports whether kubectl starts a document at this line. Unlike
// YAML, it wants no blank before a comment.
func isSeparator(line string) bool { return isMarker(line, "---") || strings.HasPrefix(line, "---#") }

// split cuts text before each "---" line, after each "..." line, and between
// JSON values that follow one another.
func split(text string) (docs []*document) {
	start, line := 0, 1
	add := func(end int) {
		skipped := start > 0 && !isSeparator(text[start:end])
		// Joined files keep their byte-order marks, which kubectl reads past.
		if body := source(text).lineEnd(start); strings.TrimSpace(text[start:body]) == "---" && strings.HasPrefix(text[body:end], byteOrderMark) {
			docs = append(docs, &document{text: text[start : body+len(byteOrderMark)], line: line, skipped: true})
			start, line = body+len(byteOrderMark), line+1
		}
		for _, d := range splitJSON(text[start:end]) {
			d.line, d.skipped = line, skipped
			line += strings.Count(d.text, "\n")
			docs = append(docs, d)
		}
		start = end
	}
	for at := 0; at < len(text); {
		next := source(text).lineEnd(at)
		if isSeparator(text[at:next]) && at > start {
			add(at)
		} else if isMarker(text[at:next], "...") {
			add(next)
		}
		at = next
	}
	if start < len(text) {
		add(len(text))
	}
	return docs
}

// valueStart passes the "---" and the comments that open a document.
func valueStart(text string) int {
	if isSeparator(text) {
		return source(text).skipBlank(3)
	}
	return source(text).skipBlank(0)
}

// splitJSON returns a document for each value if text is JSON, or else one
// YAML document.
func splitJSON(text string) (docs []*document) {
	asYAML := []*document{{text: text}}
	start := valueStart(text)
	if c := source(text).byteAt(start); c != '{' && c != '[' {
		return asYAML
	}
	if json.Valid([]byte(text[start:])) { // unlike a Decoder, this makes no copy
		return []*document{{text: text, isJSON: true}}
	}
	dec := json.NewDecoder(strings.NewReader(text[start:]))
	for from := 0; ; {
		var raw json.RawMessage
		if err := dec.Decode(&raw); errors.Is(err, io.EOF) {
			return docs
		} else if err != nil || raw[0] != '{' && raw[0] != '[' {
			return asYAML
		}
		end := start + int(dec.InputOffset())
		for isSpace(source(text).byteAt(end)) {
			end++
		}
		docs = append(docs, &document{text: text[from:end], isJSON: true})
		from = end
	}
}

func (d *document) read() {
	d.hasOddSpace = hasOddSpace(d.text)
	switch {
	case d.skipped:
	case d.isJSON:
		d.root, d.err = parseJSON(d.text, valueStart(d.text), d.line, d.chooser())
	default:
		if t, ok := outline(d.text); ok && !d.hasOddSpace {
			d.outlined = t
		} else if d.root = scan(d.text, d.line, d.chooser()); d.root != nil {
			d.scanned = true
		} else {
			d.root, d.err = d.parse(d.text)
		}
	}
}

func (d *document) chooser() chooser {
	if d.isExport {
		return withoutBulk()
	}
	return nil
}

func (d *document) parse(text string) (*Node, *SyntaxError) {
	switch {
	case !d.isJSON && isMarker(text[source(text).skipBlank(0):], "..."):
		return nil, nil
	case !d.isJSON:
		if strings.HasPrefix(text, "---#") {
			text = "   " + text[len("---"):] // keeps the offsets
		}
		if root := scan(text, d.line, d.chooser()); root != nil {
			return root, nil
		}
		return parseYAML(text, d.line)
	case !json.Valid([]byte(text[valueStart(text):])):
		return nil, &SyntaxError{Line: d.line, Message: "not valid JSON"}
	}
	return parseJSON(text, valueStart(text), d.line, nil)
}

// objectsIn returns new Objects for what is in root, a value of the document.
func (d *document) objectsIn(root *Node) (objects []*Object) {
	eachObject(root, nil, typeMeta{}, func(n *Node, at Path, t typeMeta) {
		o := &Object{doc: d}
		o.bind(n, at, t)
		o.wrapped = o.findWrapped()
		objects = append(objects, o)
	})
	return objects
}

// eachObject calls visit for the value at path or, if that is a List or an
// array of objects, for those in it. A typed list, such as a NodeList, may be
// the only place that names the type of its items.
func eachObject(n *Node, path Path, implied typeMeta, visit func(n *Node, path Path, t typeMeta)) {
	t := typeMeta{n.Get("apiVersion").Text(), n.Get("kind").Text()}
	if t.kind == "" && implied.kind != "" {
		t = implied
	}
	items := n.Get("items")
	switch {
	case (t.kind == "List" || t.kind == "ResourceList") && (items.IsList() || !items.IsSet()):
		path, t = path.Key("items"), typeMeta{}
	case items.IsList() && strings.HasSuffix(t.kind, "List"):
		path, t.kind = path.Key("items"), strings.TrimSuffix(t.kind, "List")
	case n.Get("[0]", "kind").IsString() && n.Get("[0]", "apiVersion").IsString():
		items, t = n, typeMeta{}
	default:
		visit(n, path, t)
		return
	}
	for i, item := range items.Items() {
		eachObject(item, path.Index(i), t, visit)
	}
}
