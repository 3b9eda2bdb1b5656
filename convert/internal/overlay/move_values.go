package overlay

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
)

// Markers tell which value a template prints. For what it does not print yet,
// such as a first toleration, each likely key is tried in a rendering of its own.

// A valuesPlan is what one object of a chart needs of the values.
type valuesPlan struct {
	miss
	edits []edit

	repo   *Repo
	output *render.Output
	needs  []need
}

// A need is one change to the values of a release.
type need struct {
	// inPlace edits the value that decides, where it is written. Its slot is nil if there is none.
	inPlace edit
	slot    *render.Slot
	// overrides do the same from any layer that is not before layer, which is -1 for the chart's defaults.
	overrides []edit
	layer     int
	// copied is the list that an override starts from, and unfilled is that with its variables, if it may have any.
	copied, unfilled *manifest.Node
}

// holdsAnyway reports whether a layer that berth lacks can have no say: inline values come last.
func (n need) holdsAnyway() bool {
	return n.slot != nil && (n.inPlace.isInPlace() || len(n.slot.At) > 0 && !isConfig(n.slot.Object.Kind) && n.inPlace.Got.IsList())
}

func (n need) key() string {
	var b strings.Builder
	for _, e := range append([]edit{n.inPlace}, n.overrides...) {
		b.WriteString(e.Path.String() + "=" + string(e.Want.JSON()) + "\n")
	}
	return b.String()
}

// inValues plans the edits of values. A layer that several releases read gets an addition only if they all need it.
func (w *writer) inValues(plans []*valuesPlan) {
	manifest.Parallel(len(plans), func(i int) {
		p := plans[i]
		p.output = w.repo.OutputOf(&p.release.Release, p.object)
		for _, e := range p.edits {
			if n, ok := p.needFor(e); ok {
				p.needs = append(p.needs, n)
			} else if w.isFirst { // then no other edit of the object would be of use
				p.needs = nil
				return
			}
		}
	})
	needers := map[string]map[*render.Inflation]bool{}
	for _, p := range plans {
		for _, n := range p.needs {
			if needers[n.key()] == nil {
				needers[n.key()] = map[*render.Inflation]bool{}
			}
			needers[n.key()][p.output.Inflation] = true
		}
	}
	readers := w.readers(plans)
	for _, p := range plans {
		for _, n := range p.needs {
			if len(p.output.Gaps) > 0 && !n.holdsAnyway() {
				w.doubted[p.release.Original()] = p.output.Gaps[0]
			}
			w.place(p, n, func(slot render.Slot) bool {
				return !slices.ContainsFunc(readers(slot), func(in *render.Inflation) bool { return !needers[n.key()][in] })
			})
		}
	}
}

// readers returns what gives the charts that read the values in a slot.
func (w *writer) readers(plans []*valuesPlan) func(render.Slot) []*render.Inflation {
	byFile := map[*manifest.File][]*render.Inflation{}
	for rel := range w.rendering.AllReleases {
		for _, in := range rel.Charts {
			for _, name := range in.Files(w.repo.Tree) {
				if f := w.repo.File(name); f != nil && len(plans) > 0 && in.TakesValuesFrom(name) {
					byFile[f] = append(byFile[f], in)
				}
			}
		}
	}
	return func(slot render.Slot) []*render.Inflation {
		if slot.Release != nil || len(slot.At) > 0 {
			return nil // one object's own
		}
		return byFile[slot.File()]
	}
}

// place puts a need in the layer that decides, or else in one after it that serves only releases with that need.
func (w *writer) place(p *valuesPlan, n need, allAgree func(render.Slot) bool) {
	replaces := n.inPlace.Got.IsScalar() && n.inPlace.Want.IsScalar()
	if n.slot != nil && (w.isFirst && replaces && !w.IsLimited || allAgree(*n.slot)) && w.put(*n.slot, n.inPlace) {
		return
	}
	slots := p.output.Slots(n.layer)
	var deciding *manifest.File
	if len(slots) > len(p.output.Slots(n.layer+1)) {
		deciding = slots[0].File()
	}
	for _, other := range p.needs { // of a deployer that a chart makes, only a value shows where its layer is written
		if other.slot != nil && len(other.slot.At) > 0 && other.layer >= n.layer {
			slots = append(slots, *other.slot)
		}
	}
	if inline, ok := p.release.InlineValues(); ok {
		slots = append(slots, inline)
	}
	hasNull := slices.ContainsFunc(n.overrides, func(e edit) bool { return e.Want.IsNull() })
	slots = slices.DeleteFunc(slots, func(slot render.Slot) bool {
		return !w.canPut(slot) || hasNull && slices.Contains(slot.At, "valuesObject") // where a null may be dropped on its way to Argo CD
	})
	if len(slots) == 0 || n.overrides == nil {
		return
	}
	// Failing all else it is the last, and the next round mends the others that read it.
	own := slots[len(slots)-1]
	if i := slices.IndexFunc(slots, allAgree); i >= 0 {
		// Of several files the last is the release's own. Releases that berth is not told of may read the others.
		isFile := func(s render.Slot) bool { return s.Release == nil && len(s.At) == 0 }
		for own = slots[i]; own.File() != deciding && isFile(own) && i+1 < len(slots) && isFile(slots[i+1]) && allAgree(slots[i+1]); i++ {
			own = slots[i+1]
		}
	}
	for _, e := range n.overrides {
		e.Want = withVariables(e.Want, n.copied, cmp.Or(n.unfilled, n.copied))
		w.put(own, e)
	}
}

// needFor finds the values that bring an edit of the rendered object about.
func (p *valuesPlan) needFor(e edit) (need, bool) {
	if source, ok := p.output.Source(e.origin()); ok {
		if source.Line > 0 {
			return p.needInText(e, source)
		}
		// A value of another name is one that the template makes the label from.
		isRenamed := len(source.Path) == 0 || source.Path[len(source.Path)-1] != e.origin()[len(e.origin())-1]
		if !e.isInPlace() && isRenamed {
			return need{}, false
		}
		n := need{inPlace: e.movedTo(source.Path), slot: source.Slot, layer: source.Layer}
		for _, at := range source.Paths {
			if overrides := p.overrides(e, at); p.works(e, overrides) {
				n.overrides = overrides
				break
			}
		}
		return n, true
	}
	for _, key := range p.keysFor(e) {
		for _, n := range p.needsAt(e, key.path, key.layer) {
			if p.works(e, n.overrides) {
				return n, true
			}
		}
	}
	return need{}, false
}

// needInText is for a chart that takes a selector as YAML in a string.
func (p *valuesPlan) needInText(e edit, source render.Source) (need, bool) {
	written, _ := p.output.Written(source.Path)
	lines := strings.Split(written.Text(), "\n")
	if !e.isInPlace() || source.Line > len(lines) {
		return need{}, false
	}
	line := lines[source.Line-1]
	at := strings.LastIndex(line, e.Got.Text())
	if at < 0 {
		return need{}, false
	}
	lines[source.Line-1] = line[:at] + e.Want.Text() + line[at+len(e.Got.Text()):]
	text := edit{Difference: compare.Difference{Path: source.Path, Got: written, Want: manifest.Literal(strings.Join(lines, "\n"))}}
	return need{inPlace: text, slot: source.Slot, overrides: []edit{text}, layer: source.Layer}, p.works(e, []edit{text})
}

// overrides returns the values that make e from a later layer, if the template prints them as they are. at is the path of its origin there.
func (p *valuesPlan) overrides(e edit, at manifest.Path) []edit {
	set := func(at manifest.Path, value *manifest.Node) edit {
		if value == nil {
			value = manifest.NewNode(nil) // which takes a default away
		}
		return edit{Difference: compare.Difference{Path: at, Want: value}}
	}
	// A list replaces the one before it, so it must be given whole.
	if i := slices.IndexFunc(at, func(step string) bool { return hasIndex(manifest.Path{step}) }); i >= 0 {
		inside := len(at) - i
		if inside > len(e.Path) {
			return nil
		}
		return []edit{set(at[:i], p.want.Get(e.Path[:len(e.Path)-inside]...))}
	}
	if e = e.movedTo(at); e.from != nil {
		return []edit{set(e.from, nil), set(e.Path, e.Want)}
	}
	return []edit{set(e.Path, e.Want)}
}

// An anchor is a rendered value near an edit, with the values that it comes from.
type anchor struct {
	at manifest.Path
	render.Source
}

// anchors returns some placement values of the object that come from the chart's values, nearest to e first.
func (p *valuesPlan) anchors(e edit) (anchors []anchor) {
	const most = 4
	for up := len(e.Path); up > 0 && len(anchors) < most; up-- {
		for _, at := range p.object.Get(e.Path[:up]).Values(e.Path[:up]) {
			isKnown := func(a anchor) bool { return slices.Equal(a.at[:min(up+1, len(a.at))], at[:min(up+1, len(at))]) }
			if !slices.ContainsFunc(at, placementKey.MatchString) || slices.ContainsFunc(anchors, isKnown) {
				continue
			}
			if source, ok := p.output.Source(at); ok {
				anchors = append(anchors, anchor{at, source})
			}
		}
	}
	return anchors
}

var selectorName = regexp.MustCompile(`(?i)(node_?selector|(node_?)?affinity)$`)

// A candidate is a key of the values that may decide a field. It is not to be set before layer.
type candidate struct {
	path  manifest.Path
	layer int
}

// keysFor returns the keys to try for an edit: those beside an anchor, and then any with the name of the field.
// The global ones come last, as they reach other pods too.
func (p *valuesPlan) keysFor(e edit) (keys []candidate) {
	const most = 24
	layer := -1
	for _, n := range p.needs { // a toleration belongs with the selector that calls for it
		layer = max(layer, n.layer)
	}
	add := func(path manifest.Path) {
		if !slices.ContainsFunc(keys, func(c candidate) bool { return slices.Equal(c.path, path) }) {
			keys = append(keys, candidate{path, layer})
		}
	}
	name := e.Path[len(e.Path)-1]
	named := p.output.Keys(func(key string) bool { return strings.HasSuffix(strings.ToLower(key), strings.ToLower(name)) })
	for i, a := range p.anchors(e) {
		if i == 0 {
			layer = max(layer, a.Layer)
		}
		shared := 0
		for shared < min(len(a.at), len(e.Path)) && a.at[shared] == e.Path[shared] {
			shared++
		}
		for _, path := range a.Paths {
			// The values may be laid out as the pod is.
			if below := a.at[shared:]; len(below) <= len(path) {
				add(path[:len(path)-len(below)].Key(e.Path[shared:]...))
			}
			for up := len(path) - 1; up >= 0 && !hasIndex(manifest.Path{name}); up-- {
				if hasIndex(path[:up]) {
					continue
				}
				for _, key := range named {
					if slices.Equal(key.Parent(), path[:up]) {
						add(key)
					}
				}
				if prefix := selectorName.ReplaceAllString(path[up], ""); prefix != path[up] && prefix != "" {
					add(path[:up].Key(prefix + strings.ToUpper(name[:1]) + name[1:]))
				}
				add(path[:up].Key(name))
			}
		}
	}
	for _, key := range slices.DeleteFunc(named, hasIndex) {
		add(key)
	}
	keys = keys[:min(len(keys), most)]
	add(manifest.Path{"global", name})
	slices.SortStableFunc(keys, func(a, b candidate) int { return slices.Index(a.path, "global") - slices.Index(b.path, "global") })
	return keys
}

// needsAt returns the ways to make an edit through one key, the smallest first. None comes from before layer.
func (p *valuesPlan) needsAt(e edit, key manifest.Path, layer int) (needs []need) {
	written, source := p.output.Written(key)
	layer = max(layer, source.Layer)
	add := func(want *manifest.Node, overrides []edit) {
		n := need{overrides: overrides, layer: layer, copied: written, unfilled: p.repo.Unfilled(source.Slot, source.Path)}
		if written.IsSet() && source.Layer == layer {
			n.inPlace, n.slot = edit{Difference: compare.Difference{Path: source.Path, Got: written, Want: want}}, source.Slot
		}
		needs = append(needs, n)
	}
	old, all := e.Got.Items(), e.Want.Items()
	if len(all) > len(old) && slices.EqualFunc(old, all[:len(old)], (*manifest.Node).Equal) && !hasIndex(key) {
		// The template may add items of its own.
		extended := manifest.NewNode(slices.Concat(written.Items(), all[len(old):]))
		add(extended, []edit{{Difference: compare.Difference{Path: key, Want: extended}}})
	}
	add(e.Want, p.overrides(e, key))
	return needs
}

// works reports whether the chart, given overrides on top, renders e.
func (p *valuesPlan) works(e edit, overrides []edit) bool {
	values := manifest.NewNode(manifest.Map{})
	for _, override := range overrides {
		values = values.With(override.Path, override.Want)
	}
	if overrides == nil {
		return false
	}
	tried := p.output.Try(values)
	// Helm uses a null up only where the chart has a default. A value that it uncovers is for the next round.
	if tried == nil || tried.Get(e.origin()...).IsNull() && !e.Got.IsNull() {
		return false
	}
	got := tried.Get(e.Path...)
	return e.Want == nil && e.Got.IsScalar() || got.Equal(e.Want) || got.IsEmpty() && e.Want.IsEmpty() && !got.IsNull() || got.IsList() && sameItems(got, e.Want)
}

// sameItems is for tolerations, whose order means nothing.
func sameItems(a, b *manifest.Node) bool {
	lacks := func(list *manifest.Node) func(*manifest.Node) bool {
		return func(item *manifest.Node) bool { return !slices.ContainsFunc(list.Items(), item.Equal) }
	}
	return a.IsList() && b.IsList() && !slices.ContainsFunc(a.Items(), lacks(b)) && !slices.ContainsFunc(b.Items(), lacks(a))
}
