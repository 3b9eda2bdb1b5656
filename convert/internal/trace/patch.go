package trace

import (
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A Side is the sources before the fixes, or after them. Each further round of
// edits counts one up, so that nothing that was rendered earlier is taken for its result.
type Side int

// The first sides.
const (
	Before Side = iota
	After
)

// Of returns the value of o on this side. It is nil before a fix has made o.
func (s Side) Of(o *manifest.Object) *manifest.Node {
	if s == Before {
		return o.Input
	}
	return o.Root
}

// A Patch is one strategic-merge document or one list of JSON 6902 operations.
type Patch struct {
	Entry  *Entry
	Object *manifest.Object
}

// IsJSON reports whether it is a list of operations.
func (p *Patch) IsJSON() bool { return p.Object.Input.IsList() }

// Home returns the file in which the patch is written.
func (p *Patch) Home() *manifest.File { return p.Entry.Home() }

// Target returns the selector of its entry, if that has one.
func (p *Patch) Target(s Side) *manifest.Node { return Field(p.Entry.Item(s), "target") }

// Lines returns the first and last line of the patch in its home.
func (p *Patch) Lines() (first, last int) {
	original := manifest.Object{Root: p.Object.Input}
	first, last = p.Entry.HomeLine(original.Line(nil)), p.Entry.HomeLine(original.LastLine())
	if p.Entry.Inline != nil {
		// However it is quoted or folded, its text has no fewer lines than the patch.
		last = max(last, first+strings.Count(strings.TrimSpace(p.Entry.File.Text), "\n")-original.Line(nil)+1)
	}
	return first, last
}

// Finding places f in the patch, at what writes path.
func (p *Patch) Finding(f rule.Finding, path manifest.Path) rule.Finding {
	line, _ := p.LineIn(Before, nil, path)
	f.File, f.Line = p.Home(), p.Entry.HomeLine(line)
	return f
}

// LineIn returns the line of the patch that writes path, or else the nearest
// one. before is what it is applied to, if that is known.
func (p *Patch) LineIn(s Side, before *manifest.Node, path manifest.Path) (line int, writes bool) {
	original := manifest.Object{Root: s.Of(p.Object)}
	if !p.IsJSON() {
		path = SamePath(original.Root, before, path)
		return original.Line(path), len(path) > 0 && original.Get(path) != nil
	}
	line = original.Line(nil)
	nearest := 0
	for i, op := range original.Root.Items() {
		at, shared := splitPointer(op.Get("path").Text()), 0
		for shared < min(len(at), len(path)) && sameStep(at[shared], path[shared]) {
			if at[shared] == "-" && before.Get(path[:shared+1]...) != nil {
				break // an item that was there is not the appended one
			}
			shared++
		}
		if shared == len(at) && op.Get("op").Text() != "test" {
			inside := manifest.Path{}.Index(i).Key("value").Key(path[shared:]...)
			line, writes, nearest = original.Line(inside), original.Get(inside) != nil, len(path)
		} else if shared > nearest {
			line, nearest = original.Line(manifest.Path{}.Index(i)), shared
		}
	}
	return line, writes
}

// PathOf returns where the patch has the value that it writes at a path of before, or would have it.
func (p *Patch) PathOf(before *manifest.Node, path manifest.Path) (own manifest.Path, ok bool) {
	if !p.IsJSON() {
		return SamePath(p.Object.Root, before, path), true
	}
	for i, op := range p.Object.Root.Items() {
		at := splitPointer(op.Get("path").Text())
		if op.Get("value") != nil && op.Get("op").Text() != "test" && len(at) <= len(path) && slices.EqualFunc(at, path[:len(at)], sameStep) {
			own, ok = manifest.Path{}.Index(i).Key("value").Key(path[len(at):]...), true
		}
	}
	return own, ok
}

// SamePath turns a path of state into one of a patch or of another state, where named items, such as containers, may have other positions.
func SamePath(patch, state *manifest.Node, path manifest.Path) (own manifest.Path) {
	for _, step := range path {
		state = state.Get(step)
		for i, item := range patch.Items() {
			if name := item.Get("name"); name != nil && name.Equal(state.Get("name")) {
				step = manifest.Path{}.Index(i)[0]
			}
		}
		own, patch = append(own, step), patch.Get(step)
	}
	return own
}

func sameStep(token, step string) bool {
	i, isIndex := manifest.StepIndex(step)
	return token == step || isIndex && (token == "-" || token == strconv.Itoa(i))
}

var (
	unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")
	escapePointer   = strings.NewReplacer("~", "~0", "/", "~1")
)

func splitPointer(pointer string) (tokens []string) {
	for _, token := range strings.Split(pointer, "/")[1:] {
		tokens = append(tokens, unescapePointer.Replace(token))
	}
	return tokens
}

// ToPath reads a JSON pointer. Only state can tell an index from a key.
func ToPath(pointer string, state *manifest.Node) (path manifest.Path) {
	for _, token := range splitPointer(pointer) {
		if i, err := strconv.Atoi(token); err == nil && state.Get(path...).IsList() {
			path = path.Index(i)
		} else {
			path = path.Key(token)
		}
	}
	return path
}

// ToPointer returns the JSON pointer for a path.
func ToPointer(path manifest.Path) string {
	var b strings.Builder
	for _, step := range path {
		if i, ok := manifest.StepIndex(step); ok {
			step = strconv.Itoa(i)
		}
		b.WriteString("/" + escapePointer.Replace(step))
	}
	return b.String()
}

// mayRename reports whether the patches after p may find its target by another name.
func (p *Patch) mayRename() bool {
	return slices.ContainsFunc(p.Object.Input.Items(), func(op *manifest.Node) bool { return op.Get("path").Text() == "/metadata/name" })
}
