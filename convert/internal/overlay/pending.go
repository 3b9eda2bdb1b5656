package overlay

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// Most objects of a build have nothing to do with placement, and the text of
// their source and patches shows that. So for a judge, patches are applied only
// once a rule or a selector asks for what they give.

func (r *Repo) judgesTracer() tracer {
	return tracer{Repo: r, side: newSide, kinds: rule.AnyKind, judging: true}
}

// putOff applies p to res, later if it can.
func (r *Repo) putOff(p *patch, res *resource) {
	res.pending = append(res.pending, p)
	if !r.waitable.Get(p.object, p.canWait) {
		r.catchUp(res)
	}
}

func (r *Repo) catchUp(res *resource) {
	for _, p := range res.pending {
		r.judgesTracer().step(p, res, nil)
	}
	res.pending = nil
}

// canWait is true of a patch that cannot delete or rename an object, nor make it
// wrap another, and whose text has each key and value that it brings.
func (p *patch) canWait() bool {
	root := p.object.Root
	if p.object.Changed() {
		return false // what the migration wrote is judged in any case
	}
	isSubtle := manifest.Words{directive, "apiVersion"}.AreIn
	for e := range root.Members {
		if e.Key == directive || e.Value.MayHold(isSubtle) {
			return false
		}
	}
	isInBody := func(pointer string) bool {
		top, rest, _ := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
		isAddition := strings.HasPrefix(rest, "labels") || strings.HasPrefix(rest, "annotations")
		return top != "" && top != "kind" && (top != "metadata" || isAddition) && !strings.Contains(pointer, "~")
	}
	return !slices.ContainsFunc(root.Items(), func(op *manifest.Node) bool {
		return op.MayHold(isSubtle) || !isInBody(op.Get("path").Text()) || op.Get("from") != nil
	})
}

func (p *patch) mayWriteMetadata(field string) bool {
	root := p.object.Root
	return root.Get("metadata", field) != nil || root.Get("metadata").IsNull() || p.isJSON() && root.MayHold(manifest.Words{"/metadata/" + field}.AreIn)
}

// filledLines returns all that fill may make of those keys and values of parts that have a variable.
func (d *deployment) filledLines(parts []*manifest.Object) (filled string) {
	if !d.hasVariables() {
		return ""
	}
	for _, part := range parts {
		lines := d.repo.linesToFill.Get(part, func() string { return variableLines(part) })
		if lines == "" {
			continue
		}
		filled += d.filledParts.Get(part, func() string {
			own := d.variables.expand(lines)
			if d.parentFillsPatches() {
				return own + d.variables.expand(d.parent.variables.expand(lines))
			}
			return own
		})
	}
	return filled
}

// variableLines gives a line to each key and value that has a variable.
func variableLines(o *manifest.Object) string {
	var b strings.Builder
	var walk func(n *manifest.Node)
	walk = func(n *manifest.Node) {
		if mayUseVariable(n.Text()) {
			b.WriteString(n.Text() + "\n")
		}
		for _, item := range n.Items() {
			walk(item)
		}
		for e := range n.Members {
			if mayUseVariable(e.Key) {
				b.WriteString(e.Key + ":\n")
			}
			walk(e.Value)
		}
	}
	if o.MayHold(mayUseVariable) {
		walk(o.Root)
	}
	return b.String()
}

// canBeOutlined reports whether a stand-in can wait to be made: its source shows
// its type and that it wraps nothing, and no patch has been applied yet.
func (res *resource) canBeOutlined(filledLines string) bool {
	o := res.source
	isUntouched := res.state == o.Root && res.steps == nil
	mayWrap := o.MayWrap() || strings.Contains(filledLines, "apiVersion")
	return isUntouched && !mayWrap && !o.Encrypted() && !mayUseVariable(o.APIVersion) && !mayUseVariable(o.Kind.Name)
}
