// Package move has the migrations that are about no one system: to other nodes,
// to another StorageClass, and away from what Kubernetes has deprecated.
//
// A move has up to three parts under one id. The first edits each object by
// itself, so that it gives a kustomize build what it gives the sources. The
// others run once all fixes are made: one checks what is deployed, and one
// reports what is left in the files.
package move

import (
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// IDs are those of the rules that make moves.
var IDs = []string{deprecatedID, poolID, classID}

// documents returns the objects that the rule may edit and the documents that
// have no kind, such as values, unless they surely hold none of words.
func documents(p *rule.Pass, words ...string) []*manifest.Object {
	if len(words) == 0 {
		return nil
	}
	all := p.ObjectsWhere(func(o *manifest.Object) bool { return o.Kind != rule.CRD && o.Mentions(words...) })
	for _, o := range p.Values() {
		if p.IsSubject(o) && o.Mentions(words...) {
			all = append(all, o)
		}
	}
	return all
}

// handle notes that the value at a path has been dealt with, so it is no leftover.
func handle(o *manifest.Object, at manifest.Path) {
	value := manifest.Object{Root: o.Get(at)}
	if value.Root != nil && !o.IsCharted(at) {
		o.File.Handle(o.Line(at), o.Line(at))
		o.File.Handle(value.Root.Line(), value.LastLine()+strings.Count(value.Root.Text(), "\n"))
	}
}
