package manifest

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Form says what a file turned out to be.
type Form int

// Only a Plain file is ever edited.
const (
	Plain     Form = iota // YAML or JSON
	Template              // Helm, Jinja or the like
	Encrypted             // by SOPS, whose checksum covers the readable values too
	Other                 // any other text
)

// A Role says how a file came to be read.
type Role int

// Only a Subject is checked and edited.
const (
	Subject Role = iota
	Context      // given with --with
	Outside      // part of a kustomize build, but not among the given paths
)

// A File is one input. Set its name and data, then call Read.
type File struct {
	Name string // as findings show it
	Path string // with slashes; tells which files lie near each other
	Data []byte // the input, untouched
	Role Role
	// Immutable means that Data never changes, so that Text can share its memory.
	Immutable bool
	// Found marks a file met in a folder, which need not be a manifest at all.
	Found bool
	// Patch marks a kustomize patch, whose objects are only parts of others.
	Patch bool
	// Listed marks a file that a kustomization has among its resources, or that
	// Flux or Argo CD deploys. Its objects are applied to a cluster, and are no export of one.
	Listed bool
	// Spared marks a file that gets no fix, because git does not track it or because a
	// cluster that is to stay as it is reads it. What a move leaves there is no leftover.
	Spared bool
	// Settings marks berth's own config, which kubectl's limits do not bind.
	Settings bool
	// Builds are the outermost kustomizations that include the file, sorted.
	Builds []string
	// Clusters are the known ones that get the file, or that it alone describes, sorted.
	Clusters []string
	// Deployers are the Flux, Argo CD and k3s objects that lead to the file. Only a move has them.
	Deployers []*Object
	// Rendered marks a source whose objects are checked as some tool renders them, and not as they stand.
	Rendered bool
	// Release names the one that rendered its objects, if any did.
	Release string
	// Home is set where the file stands for the source of rendered objects. It lies where their cluster is declared.
	Home *File

	// Form is set by Read, unless it is already known to be Template.
	Form Form
	// Text is Data as UTF-8, without a byte-order mark.
	Text string
	// Errors say why a manifest, or a document in it, could not be read.
	Errors []*SyntaxError
	// Warnings say where kubectl reads something else than the text suggests.
	Warnings []*SyntaxError
	// Flaws are for the caller to weigh.
	Flaws []Flaw

	docs       []*document
	isStream   bool // of YAML documents, not of bare JSON values
	isOneValue bool // as it was read
	changed    bool
	handled    map[int]bool // by line
}

const byteOrderMark = "\xef\xbb\xbf"

var (
	dataEndings   = []string{".yaml", ".yml", ".json"}
	textEndings   = []string{".env", ".properties"}
	manifestStart = regexp.MustCompile(`(?m)(^[ \t-]*|[{,]\s*)"?apiVersion"?\s*:`)
	manifestKind  = regexp.MustCompile(`(?m)(^[ \t-]*|[{,]\s*)"?(kind|items)"?\s*:`) // a List names its kind last
)

// IsDataEnding reports whether the ending of a file's name is that of YAML or JSON.
func IsDataEnding(ending string) bool { return slices.Contains(dataEndings, ending) }

// Read splits files into documents and checks their syntax, on all cores.
func Read(files ...*File) {
	Parallel(len(files), func(i int) { files[i].split() })
	var docs []*document
	for _, f := range files {
		for _, d := range f.docs {
			d.skipped, d.isExport = d.skipped && !f.Settings, f.Role == Context
		}
		docs = append(docs, f.docs...)
	}
	Parallel(len(docs), func(i int) { docs[i].read() })
	Parallel(len(files), func(i int) { files[i].classify() })
}

func (f *File) split() {
	f.docs, f.Errors, f.Warnings, f.Flaws, f.changed = nil, nil, nil, nil, false
	if len(f.Data) > MaxSize {
		f.Errors = []*SyntaxError{{1, fmt.Sprintf("the input is larger than %d MiB", MaxSize>>20), "split it into several files"}}
		return
	}
	f.Text = decode(f.Data, f.Immutable)

	switch ending := strings.ToLower(path.Ext(f.Name)); {
	case f.Form == Template || slices.Contains(templateEndings, ending):
		f.Form = Template
	case slices.Contains(textEndings, ending) || f.Found && !slices.Contains(dataEndings, ending):
		f.Form = Other
	case f.unterminated():
		// kubectl adds the line break too, which matters to a final "|" block.
		f.docs = split(f.Text + lineBreak(f.Text))
	default:
		f.docs = split(f.Text)
	}
}

func decode(data []byte, immutable bool) string {
	if mayHaveMark := len(data) > 0 && data[0] >= byteOrderMark[0]; mayHaveMark {
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // these decoders never fail
	}
	if immutable && len(data) > 0 {
		return unsafe.String(&data[0], len(data))
	}
	return string(data)
}

func (f *File) unterminated() bool { return f.Text != "" && !strings.HasSuffix(f.Text, "\n") }

func lineBreak(text string) string {
	if strings.HasSuffix(text[:source(text).lineEnd(0)], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (f *File) classify() {
	f.isOneValue = len(f.docs) == 1
	for _, d := range f.docs {
		f.isStream = f.isStream || !d.isJSON || isSeparator(d.text)
		switch {
		case d.isTemplate():
			f.Form, f.docs, f.Errors, f.Warnings = Template, nil, nil, nil
			return
		case d.root.isSealed():
			f.Form = Encrypted
		case d.err != nil:
			f.Errors = append(f.Errors, d.err)
		case !f.Settings:
			f.compareWithKubectl(d)
		}
	}
	flaws := make([][]Flaw, len(f.docs))
	Parallel(len(f.docs), func(i int) {
		if d := f.docs[i]; d.root != nil || d.outlined.kind != "" {
			eachObject(d.root, nil, d.outlined, func(n *Node, at Path, t typeMeta) {
				o := &Object{File: f, Input: n, doc: d}
				o.bind(n, at, t)
				o.wrapped = o.findWrapped()
				d.objects = append(d.objects, o)
			})
			flaws[i] = d.flaws()
		}
	})
	f.Flaws = slices.Concat(flaws...)
	if len(f.Errors) > 0 && f.Found && !looksLikeManifest(f.Text) {
		f.Form, f.docs, f.Errors, f.Flaws = Other, nil, nil, nil
	}
}

// looksLikeManifest sees through odd spaces, and the zero bytes of UTF-16 that has no mark.
func looksLikeManifest(text string) bool {
	text = strings.Map(func(r rune) rune {
		if r == 0 || isOddSpace(r) {
			return -1
		}
		return r
	}, text)
	return manifestStart.MatchString(text) && manifestKind.MatchString(text)
}

// Objects returns the file's documents in order, with each List replaced by
// its items, and without the objects that they wrap. A template has none.
func (f *File) Objects() []*Object { return Load(f.Outline()) }

// Outline is Objects without the cost of parsing them. Until an object is
// loaded it has only a File, an APIVersion and a Kind.
func (f *File) Outline() (objects []*Object) {
	for _, d := range f.docs {
		objects = append(objects, d.objects...)
	}
	return objects
}

// Lists returns the documents that are Lists.
func (f *File) Lists() (roots []*Node) {
	for _, d := range f.docs {
		if d.outlined.kind == "" && d.root.Get("items").IsList() {
			roots = append(roots, d.root)
		}
	}
	return roots
}

// Changed reports whether an edit has changed the file.
func (f *File) Changed() bool { return f.changed }

// Start gives a file that has no document yet its first, below any comments.
func (f *File) Start(value *Node) {
	text := f.Text
	if f.unterminated() {
		text += "\n"
	}
	filled := &File{Name: f.Name, Data: []byte(text + strings.ReplaceAll(YAML(value), "\n", lineBreak(f.Text)))}
	Read(filled)
	f.docs, f.isStream, f.changed = filled.docs, true, true
	for _, o := range f.Outline() {
		o.Load()
		o.File, o.Input = f, nil
	}
}

// Bytes returns the file with its edits, as UTF-8. With none it returns Data.
func (f *File) Bytes() []byte {
	if !f.changed {
		return f.Data
	}
	size := len(byteOrderMark)
	for _, d := range f.docs {
		size += len(d.text)
	}
	b := make([]byte, 0, size)
	if bytes.HasPrefix(f.Data, []byte(byteOrderMark)) {
		b = append(b, byteOrderMark...)
	}
	if f.isOneValue && !f.isStream && len(f.docs) > 1 {
		b = append(b, asList(f.docs, lineBreak(f.Text))...)
	} else {
		for _, d := range f.docs {
			b = append(b, d.text...)
		}
	}
	// A blank last line keeps its break, as it may be part of a "|+" block.
	cut := bytes.TrimSuffix(bytes.TrimSuffix(b, []byte("\n")), []byte("\r"))
	if f.unterminated() && !bytes.HasSuffix(cut, []byte("\n")) {
		return cut
	}
	return b
}

// asList keeps a JSON object and its copies one JSON value, which is all that
// kustomize and most other tools read. The objects keep their bytes.
func asList(docs []*document, eol string) string {
	objects := make([]string, len(docs))
	for i, d := range docs {
		objects[i] = strings.TrimRight(d.text, " \t\r\n")
	}
	return `{"apiVersion": "v1", "kind": "List", "items": [` + eol + strings.Join(objects, ","+eol) + eol + "]}" + eol
}

// Handle notes that a rule has dealt with the input's lines from first to last.
func (f *File) Handle(first, last int) {
	if f.handled == nil {
		f.handled = map[int]bool{}
	}
	for line := first; line <= last; line++ {
		f.handled[line] = true
	}
}

// Handled reports whether Handle was told of line, so that it is no leftover.
func (f *File) Handled(line int) bool { return f.handled[line] }
