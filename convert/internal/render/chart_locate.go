package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// Which of many equal values a template printed cannot be told from the values.
// So each gets a marker of its own, and the chart is rendered once more.

// A Value is a scalar among a chart's values.
type Value struct {
	Path manifest.Path
	// Line counts from 1, if the scalar is only a part of the text at Path.
	Line int
	Text string
}

// A field is a scalar of an object: the one at a path or, if that is a text, Value within it.
type field struct {
	at manifest.Path
	Value
}

func fieldOf(root *manifest.Node, at manifest.Path, v Value) field {
	if !root.Get(at...).IsString() {
		at, v.Path = at.Key(v.Path...), nil
	}
	return field{at, v}
}

func (f field) wanted() chart.Wanted {
	w, steps := chart.Wanted{Text: f.Text}, f.at.Key(f.Path...)
	// A marker in each of these would switch on much that is off.
	if slices.Contains([]string{"", "null", "true", "false"}, f.Text) {
		w.Key = steps[len(steps)-1]
	}
	return w
}

// in returns what the field has in a rendering of its object.
func (f field) in(root *manifest.Node) string {
	text := root.Get(f.at...).Text()
	if f.Path != nil {
		text = holderOf(DocumentsOf(text), f.Path).Get(f.Path).Text()
	}
	if lines := strings.Split(text, "\n"); 0 < f.Line && f.Line <= len(lines) {
		return lines[f.Line-1]
	}
	return text
}

// DocumentsOf reads a text as YAML. It has none if it is anything else.
func DocumentsOf(text string) []*manifest.Object {
	f := &manifest.File{Name: "values.yaml", Data: []byte(text), Immutable: true}
	manifest.Read(f)
	return f.Objects()
}

// holderOf returns the last of documents that has a value at a path, or else an empty one.
func holderOf(documents []*manifest.Object, at manifest.Path) *manifest.Object {
	for _, o := range slices.Backward(documents) {
		if o.Get(at) != nil {
			return o
		}
	}
	return &manifest.Object{}
}

// lineAmong returns 0 if no document has v.
func (v Value) lineAmong(documents []*manifest.Object) int {
	o := holderOf(documents, v.Path)
	switch n := o.Get(v.Path); {
	case v.Line > 0 && n.IsLiteral():
		return n.Line() + v.Line
	case n.IsScalar(): // an alias has the line of its anchor
		return n.Line()
	}
	return o.Line(v.Path)
}

// LineIn returns the line, from 1, of v in the text that holds it, or 0 if v is the whole text.
func (v Value) LineIn(text string) int {
	if v.Path == nil {
		return v.Line
	}
	return v.lineAmong(DocumentsOf(text))
}

// LocateInFile returns the place of a value in a values file, which is zero if the file lacks it.
func (r *Renderer) LocateInFile(name string, v Value) Place {
	f := r.Manifest(r.Resolve(name))
	if f == nil {
		return Place{}
	}
	if line := v.lineAmong(f.Objects()); line > 0 || v.Path == nil {
		return Place{File: f, Line: max(line, 1), Slot: fileSlot(f, v.Path), value: &v.Path}
	}
	return Place{}
}

// LocateValue returns the place of one of the values that o has at a path, as a
// map or as text. rel renders o; if it is nil, o stands in its file.
func (r *Renderer) LocateValue(rel *Release, o *manifest.Object, at manifest.Path, v Value) Place {
	place := r.locateValue(rel, o, at, v)
	if rel != nil && rel.IsOfChart(o) {
		place.Slot = place.around(v)
	} else {
		place.Slot = r.slotOf(rel, o, at, v)
	}
	place.value = &v.Path
	return place
}

func (r *Renderer) locateValue(rel *Release, o *manifest.Object, at manifest.Path, v Value) Place {
	f := fieldOf(o.Root, at, v)
	if f.Text == "" && f.Path != nil {
		f.Text = f.in(o.Root)
	}
	line := f.LineIn(o.Get(f.at).Text())
	place := Place{File: o.File, Line: o.Line(f.at)}
	if rel != nil {
		place = r.locateBuilt(rel, o, f.at, nil, line == 0)
		if out := rel.origins[o].unpatched(place); out != nil {
			return r.locateOutput(out, f.at, f)
		}
	}
	if line == 0 {
		return place
	}
	// The text is a block below its key, or all of a generator's file.
	lines, needle := strings.Split(place.File.Text, "\n"), cmp.Or(f.wanted().Key, f.Text)
	candidates := []int{place.Line + line}
	if place.Line == 1 {
		candidates = []int{line, 1 + line}
	}
	for _, number := range candidates {
		if number > len(lines) {
			continue
		}
		if rel != nil {
			if variable, isSet := rel.Recipe.Variables.locate(lines[number-1]); isSet {
				return variable
			}
		}
		if strings.Contains(lines[number-1], needle) {
			return Place{File: place.File, Line: number}
		}
	}
	return place
}

// unpatched returns the chart's output that an object is, unless place is that of a patch on it.
func (o Origin) unpatched(place Place) *output {
	if o.Source != nil && place.File != o.Source.File {
		return nil
	}
	return o.output
}

// fieldsOf returns the part of an object that a finding at a path is about, and its scalars.
func fieldsOf(root *manifest.Node, at manifest.Path) (part manifest.Path, fields []field) {
	const most = 40
	// What a pod lacks, such as a toleration, is called for by where it is sent.
	for _, spec := range []manifest.Path{at, at.Parent()} {
		if !root.Get(spec...).Get("containers").IsList() || len(spec) < len(at) && !root.Get(at...).IsEmpty() {
			continue
		}
		sends := []manifest.Path{spec.Key("nodeSelector"), spec.Key("affinity", "nodeAffinity"), spec.Key("tolerations")}
		i := slices.IndexFunc(sends, func(at manifest.Path) bool { return !root.Get(at...).IsEmpty() })
		if i < 0 {
			return at, nil
		}
		at = sends[i]
		break
	}
	for _, leaf := range root.Get(at...).Values(at) {
		if n := root.Get(leaf...); n.IsScalar() {
			fields = append(fields, field{leaf, Value{Text: n.Text()}})
		} else if n.IsNull() {
			fields = append(fields, field{leaf, Value{Text: "null"}})
		}
	}
	if len(at) < 2 || len(fields) > most { // that is the object as a whole
		return at, nil
	}
	return at, fields
}

// locateOutput returns the place of the value, among those of fields, that comes
// from the latest layer. If none comes from any, the place is that of at in the template.
func (r *Renderer) locateOutput(out *output, at manifest.Path, fields ...field) (place Place) {
	place = out.placeIn(out.file, lineInTemplate(out.file.Text, at, out.value.Get(at...).Text()))
	if out.Result.Documents[out.document].Helm3Differs {
		defer func() { place.Unless = "Helm 3, which merges these values otherwise," }()
	}
	best, rank, value := r.deciding(out, fields)
	var found Place
	switch {
	case rank > amongDefaults:
		found = out.layers()[rank].Locate(value)
	case rank == amongDefaults && best.File != "":
		found = r.LocateInFile(best.File, value)
	case rank == amongDefaults:
		found = out.Declared
		found.Note = "the chart's default for " + value.Path.String()
	}
	if found.File == nil {
		return place
	}
	return found
}

// The ranks below that of the first layer.
const none, amongDefaults = -2, -1

// deciding returns the value, among those of fields, that comes from the latest layer, and the index of that layer.
func (r *Renderer) deciding(out *output, fields []field) (best chart.Mark, rank int, value Value) {
	request := out.request
	for _, f := range fields {
		// A patch may have shifted a list, and a text may lack the value.
		if strings.Contains(f.in(out.value), strings.TrimSuffix(f.Text, "null")) && (f.Text != "" || f.Path == nil) && !slices.Contains(request.Mark, f.wanted()) {
			request.Mark = append(request.Mark, f.wanted())
		}
	}
	if request.Mark == nil {
		return best, none, value
	}
	marked := r.Helm(request)
	twin, layers := r.twinOf(out, marked), out.layers()
	rank = none
	choose := func(shows func(field, chart.Mark) bool) {
		for _, f := range fields {
			for _, m := range marked.Marks {
				own := slices.IndexFunc(layers, func(l Layer) bool { return l.Name == m.Layer })
				if request.Mark[m.Of].Text == f.Text && own >= rank && shows(f, m) {
					best, rank, value = m, own, Value{m.Path, m.Line, f.Text}
				}
			}
		}
	}
	var shown rule.Memo[string, string] // to read a field in a text is to parse that
	inTwin := func(f field) string { return shown.Get(fmt.Sprint(f), func() string { return f.in(twin) }) }
	choose(func(f field, m chart.Mark) bool { return showsMarker(inTwin(f), m.Marker) })
	// A template that tests the value prints no marker. But if the field is gone,
	// and all markers are in one setting, then that setting decides it.
	if rank == none && !slices.ContainsFunc(marked.Marks, func(m chart.Mark) bool { return m.Path == nil || !slices.Equal(m.Path, marked.Marks[0].Path) }) {
		choose(func(f field, _ chart.Mark) bool { return inTwin(f) != f.in(out.value) })
	}
	return best, rank, value
}

func showsMarker(text, marker string) bool {
	if strings.HasPrefix(marker, "berth") {
		return strings.Contains(text, marker)
	}
	return strings.Trim(text[strings.LastIndexByte(text, ' ')+1:], `"'`) == marker // a number
}

// twinOf finds an object in the marked rendering by its position, as a marker may be in its name.
func (r *Renderer) twinOf(out *output, marked *chart.Result) *manifest.Node {
	template := out.Result.Documents[out.document].Template
	isOfTemplate := func(d chart.Document) bool { return d.Template == template }
	first := slices.IndexFunc(marked.Documents, isOfTemplate)
	i := first + out.document - slices.IndexFunc(out.Result.Documents, isOfTemplate)
	if first < 0 || i >= len(marked.Documents) || !isOfTemplate(marked.Documents[i]) || count(marked.Documents, isOfTemplate) != count(out.Result.Documents, isOfTemplate) {
		return nil
	}
	if values := r.parse(marked.Documents[i].Text).values; out.item < len(values) {
		return values[out.item]
	}
	return nil
}

func count[T any](list []T, test func(T) bool) (n int) {
	for _, item := range list {
		if test(item) {
			n++
		}
	}
	return n
}

// lineInTemplate returns the one line that has the last key of a path, or else the key before. Failing that it returns 0.
func lineInTemplate(template string, at manifest.Path, text string) int {
	keys := slices.DeleteFunc(slices.Clone(at), func(step string) bool { _, isIndex := manifest.StepIndex(step); return isIndex })
	lines := strings.Split(template, "\n")
	for _, key := range slices.Backward(keys[max(len(keys)-2, 0):]) {
		for _, needle := range []string{text, ""} {
			has := func(line string) bool {
				return strings.HasPrefix(strings.TrimLeft(line, " -"), key+":") && strings.Contains(line, needle)
			}
			if count(lines, has) == 1 {
				return slices.IndexFunc(lines, has) + 1
			}
		}
	}
	return 0
}
