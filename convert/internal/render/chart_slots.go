package render

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A Slot is where values are written: in a map or a text at a path of an object, or as the one value there.
type Slot struct {
	// Release renders Object. It is nil if that stands in its file.
	Release *Release
	Object  *manifest.Object
	At      manifest.Path
	// Empty is set instead for a values file that has none yet.
	Empty *manifest.File
}

// File returns the one that has the object.
func (s Slot) File() *manifest.File {
	if s.Object == nil {
		return s.Empty
	}
	return s.Object.File
}

func fileSlot(f *manifest.File, at manifest.Path) *Slot {
	documents := f.Objects()
	if len(documents) == 0 {
		return &Slot{Empty: f}
	}
	if holder := holderOf(documents, at); holder.Root != nil {
		return &Slot{Object: holder}
	}
	return &Slot{Object: documents[len(documents)-1]}
}

// around returns the slot of the values that v is among, if a chart only passes them on from where p is.
func (p Place) around(v Value) *Slot {
	if p.Slot == nil || p.value == nil || v.Path == nil || p.Slot.Object.Get(p.Slot.At).IsString() {
		return nil
	}
	outer := len(*p.value) - len(v.Path)
	if outer < 0 || !slices.Equal((*p.value)[outer:], v.Path) {
		return nil
	}
	return &Slot{Release: p.Slot.Release, Object: p.Slot.Object, At: p.Slot.At.Key((*p.value)[:outer]...)}
}

// slotOf returns that of the values at a path of o. Those that a generator reads from a file are there.
func (r *Renderer) slotOf(rel *Release, o *manifest.Object, at manifest.Path, v Value) *Slot {
	if rel == nil || rel.origins[o].in == nil {
		return &Slot{Release: rel, Object: o, At: at}
	}
	if place := r.locateGenerated(rel, o, at); place.Line == 1 && manifest.IsDataEnding(path.Ext(place.File.Path)) && place.File != rel.origins[o].in.Object.File {
		return fileSlot(place.File, v.Path)
	}
	return nil
}

// Unfilled returns the value at a path of a slot as it is before Flux fills in any variable.
func (r *Renderer) Unfilled(s *Slot, at manifest.Path) *manifest.Node {
	if s == nil || s.Release == nil || s.Release.Source(s.Object) == nil {
		return nil
	}
	values := r.Trace(s.Release, s.Object).State.Get(s.At...)
	if values.IsString() {
		return holderOf(DocumentsOf(values.Text()), at).Get(at)
	}
	return values.Get(at...)
}

// An Output is an object as a chart makes it, with the ways to ask what decides its values.
type Output struct {
	*Inflation
	renderer *Renderer
	output   *output
	sources  rule.Memo[string, *Source]
}

// OutputOf returns nil unless a chart made o.
func (r *Renderer) OutputOf(rel *Release, o *manifest.Object) *Output {
	out := rel.origins[o].output
	if out == nil {
		return nil
	}
	return &Output{Inflation: out.Inflation, renderer: r, output: out}
}

// IsOfChart reports whether a chart made o.
func (rel *Release) IsOfChart(o *manifest.Object) bool {
	return rel.origins[o.Outermost()].output != nil
}

// A Source is a value among those of a release.
type Source struct {
	// Layer counts the chart's Defaults and then its Values. It is -1 for what the chart brings along.
	Layer int
	// Path leads to it in Slot, which is nil if it cannot be edited.
	Slot *Slot
	Path manifest.Path
	// Line counts from 1, if it is only a part of the text there.
	Line int
	// Paths may lead to it from the top of the release's values. A subchart's own default has several.
	Paths []manifest.Path

	place Place
}

func (c *Chart) layers() []Layer { return slices.Concat(c.Defaults, c.Values) }

// Source returns the value that a scalar of the object is a copy of.
func (o *Output) Source(at manifest.Path) (Source, bool) {
	source := o.sources.Get(at.String(), func() *Source {
		n := o.output.value.Get(at...)
		if !n.IsScalar() {
			return nil
		}
		mark, layer, value := o.renderer.deciding(o.output, []field{{at, Value{Text: n.Text()}}})
		if layer < amongDefaults {
			return nil
		}
		source := &Source{Layer: layer, Line: mark.Line, Path: mark.Path, Paths: []manifest.Path{mark.Path}}
		switch {
		case layer > amongDefaults:
			l := o.layers()[layer]
			if source.Slot = l.Locate(value).Slot; l.Key != "" && !strings.ContainsAny(l.Key, `\[`) {
				source.Paths = []manifest.Path{strings.Split(l.Key, ".")}
			}
		case mark.File != "":
			source.Slot = o.renderer.LocateInFile(mark.File, value).Slot
			fallthrough
		default:
			if prefix := o.subchart(); prefix != nil {
				source.Paths = append(source.Paths, prefix.Key(mark.Path...))
			}
		}
		return source
	})
	if source == nil {
		return Source{}, false
	}
	return *source, true
}

// subchart returns the path of the values of the chart whose template made the object.
func (o *Output) subchart() (prefix manifest.Path) {
	steps := strings.Split(o.Result.Documents[o.output.document].Template, "/")
	for i := 1; i+1 < len(steps) && steps[i] == "charts"; i += 2 {
		prefix = append(prefix, steps[i+1])
	}
	return prefix
}

// documents yields the values that are at hand as YAML, the last layer first.
func (o *Output) documents(yield func(layer int, values *manifest.Node) bool) {
	for i, l := range slices.Backward(o.layers()) {
		for _, d := range slices.Backward(DocumentsOf(l.Text)) {
			if l.Form == chart.YAML && !yield(i, d.Root) {
				return
			}
		}
	}
	if f := o.defaults(); f != nil && len(f.Objects()) > 0 {
		yield(amongDefaults, f.Objects()[0].Root)
	}
}

func (o *Output) defaults() *manifest.File {
	if o.Path == "" || o.Defaults != nil {
		return nil
	}
	return o.renderer.Manifest(o.renderer.Join(o.Path, "values.yaml"))
}

// Keys returns the paths of the values whose last key passes test: first those that the
// object's template names, and then those that any layer has.
func (o *Output) Keys(test func(key string) bool) (paths []manifest.Path) {
	add := func(path manifest.Path) {
		i := slices.IndexFunc(path, test) + 1
		if i > 0 && !slices.ContainsFunc(paths, func(known manifest.Path) bool { return slices.Equal(known, path[:i]) }) {
			paths = append(paths, path[:i:i])
		}
	}
	for _, path := range o.references(o.output.file.Text) {
		add(path)
	}
	for _, values := range o.documents {
		for _, path := range values.Values(nil) {
			add(path)
		}
	}
	return paths
}

// Written returns the value at a path in the last layer that has one, or nil.
func (o *Output) Written(at manifest.Path) (*manifest.Node, Source) {
	for layer, values := range o.documents {
		n := values.Get(at...)
		if n == nil {
			continue
		}
		var place Place
		if layer == amongDefaults {
			place = o.renderer.LocateInFile(o.defaults().Path, Value{Path: at})
		} else {
			place = o.layers()[layer].Locate(Value{Path: at})
		}
		return n, Source{Layer: layer, Path: at, Slot: place.Slot, place: place}
	}
	return nil, Source{Layer: amongDefaults}
}

// Slots returns those of the layers of YAML from one on.
func (o *Output) Slots(from int) (slots []Slot) {
	if f := o.defaults(); from == amongDefaults && f != nil {
		slots = append(slots, *fileSlot(f, nil))
	}
	for _, l := range o.layers()[max(from, 0):] {
		if l.Form != chart.YAML || l.Secret {
			continue
		}
		if slot := l.Locate(Value{}).Slot; slot != nil {
			slots = append(slots, *slot)
		}
	}
	return slots
}

// Try returns the object as the chart makes it with one more layer, or nil if the chart minds that.
func (o *Output) Try(values *manifest.Node) *manifest.Node {
	request := o.request
	request.Values = append(slices.Clip(request.Values), chart.Layer{Name: "trial", Text: string(values.JSON())})
	result := o.renderer.Helm(request)
	if len(result.Problems) > len(o.Result.Problems) {
		return nil
	}
	return o.renderer.twinOf(o.output, result)
}

var valueReference = regexp.MustCompile(`\.Values((?:\.\w+)+)`)

// references returns the paths of the values that a part of the object's template names.
func (o *Output) references(text string) (paths []manifest.Path) {
	for _, match := range valueReference.FindAllStringSubmatch(text, -1) {
		paths = append(paths, o.subchart().Key(strings.Split(match[1][1:], ".")...))
	}
	return paths
}

// Inputs names, each with its place, the values that the template reads on the line of a field.
func (o *Output) Inputs(at manifest.Path) (names []string) {
	text := o.output.file.Text
	line := lineInTemplate(text, at, o.output.value.Get(at...).Text())
	if line == 0 || o.output.file.Form != manifest.Template {
		return nil
	}
	for _, path := range o.references(strings.Split(text, "\n")[line-1]) {
		if n, source := o.Written(path); n.IsScalar() && source.Slot != nil {
			names = append(names, fmt.Sprintf("%s (%s:%d)", path, source.place.File.Name, source.place.Line))
		}
	}
	return names
}
