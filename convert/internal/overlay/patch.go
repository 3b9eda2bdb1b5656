package overlay

import (
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A side is the sources before or after the migration.
type side func(*manifest.Object) *manifest.Node

func oldSide(o *manifest.Object) *manifest.Node { return o.Input }
func newSide(o *manifest.Object) *manifest.Node { return o.Root }

// A patch is one strategic-merge document or one list of JSON 6902 operations.
type patch struct {
	entry   *entry
	object  *manifest.Object
	matched atomic.Bool // it has a target in some build
}

func (p *patch) isJSON() bool { return p.object.Input.IsList() }

func (p *patch) home() *manifest.File { return p.entry.home() }

func (p *patch) homeLine(line int) int { return p.entry.homeLine(line) }

// handle tells the rule for leftovers that the patch has been dealt with.
func (p *patch) handle() {
	original := manifest.Object{Root: p.object.Input}
	first, last := p.homeLine(original.Line(nil)), p.homeLine(original.LastLine())
	if p.entry.inline != nil {
		// However it is quoted or folded, its text has no fewer lines than the patch.
		last = max(last, first+strings.Count(strings.TrimSpace(p.entry.file.Text), "\n")-original.Line(nil)+1)
	}
	p.home().Handle(first, last)
}

// finding places f in the patch, at what writes path in state.
func (p *patch) finding(f rule.Finding, path manifest.Path) rule.Finding {
	line, _ := p.lineIn(oldSide, nil, path)
	f.File, f.Line = p.home(), p.homeLine(line)
	return f
}

// lineIn returns the line of the patch that writes path, or else the nearest
// one. before is what it is applied to, if that is known.
func (p *patch) lineIn(s side, before *manifest.Node, path manifest.Path) (line int, writes bool) {
	original := manifest.Object{Root: s(p.object)}
	if !p.isJSON() {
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

// toPath reads a JSON pointer. Only state can tell an index from a key.
func toPath(pointer string, state *manifest.Node) (path manifest.Path) {
	for _, token := range splitPointer(pointer) {
		if i, err := strconv.Atoi(token); err == nil && state.Get(path...).IsList() {
			path = path.Index(i)
		} else {
			path = path.Key(token)
		}
	}
	return path
}

func toPointer(path manifest.Path) string {
	var b strings.Builder
	for _, step := range path {
		if i, ok := manifest.StepIndex(step); ok {
			step = strconv.Itoa(i)
		}
		b.WriteString("/" + escapePointer.Replace(step))
	}
	return b.String()
}

// leaves returns the paths of the values in n that are not maps with members.
func leaves(n *manifest.Node, at manifest.Path) (paths []manifest.Path) {
	entries := n.Entries()
	if len(entries) == 0 {
		return []manifest.Path{at}
	}
	for _, e := range entries {
		paths = append(paths, leaves(e.Value, at.Key(e.Key))...)
	}
	return paths
}

// values is leaves, but looks into lists too.
func values(n *manifest.Node, at manifest.Path) (paths []manifest.Path) {
	var walk func(n *manifest.Node, at manifest.Path)
	walk = func(n *manifest.Node, at manifest.Path) {
		found := len(paths)
		for e := range n.Members {
			walk(e.Value, at.Key(e.Key))
		}
		for i, item := range n.Items() {
			walk(item, at.Index(i))
		}
		if len(paths) == found {
			paths = append(paths, at)
		}
	}
	walk(n, at)
	return paths
}
