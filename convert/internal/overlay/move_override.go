package overlay

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

// An override is a patch for the kustomization of a release.
type override struct {
	k    *trace.Kustomization
	item *manifest.Node
}

// asPatch returns a merge patch for operations that add a map: as a JSON patch they would replace one that the base gets later.
func asPatch(source *manifest.Object, operations []operation) *manifest.Node {
	merge := manifest.NewNode(manifest.Map{{Key: "apiVersion", Value: source.APIVersion}, {Key: "kind", Value: source.Kind.Name}}).With(manifest.Path{"metadata", "name"}, source.Name)
	addsMap := false
	for _, op := range operations {
		at := trace.ToPath(op.Path, source.Root)
		hasNull := slices.ContainsFunc(op.Value.Values(nil), func(at manifest.Path) bool { return op.Value.Get(at...).IsNull() })
		if op.Value == nil || hasNull || slices.ContainsFunc(at, listStep.MatchString) {
			return manifest.NewNode(operations)
		}
		merge, addsMap = merge.With(at, op.Value), addsMap || op.Value.IsMap()
	}
	if !addsMap {
		return manifest.NewNode(operations)
	}
	return merge
}

var listStep = regexp.MustCompile(`^(-|\[?\d+\]?)$`)

// override plans a patch in the release's own kustomization or, if that is shared, in its deployer.
func (w *writer) override(rel *deploy.Release, source *manifest.Object, operations []operation) {
	target := manifest.Map{{Key: "kind", Value: source.Kind.Name}, {Key: "name", Value: source.Name}}
	if source.Namespace != "" {
		target = append(target, manifest.Pair{Key: "namespace", Value: source.Namespace})
	}
	item := manifest.NewNode(manifest.Map{{Key: "target", Value: target}, {Key: "patch", Value: manifest.Literal(manifest.YAML(asPatch(source, operations)))}})
	own := slices.DeleteFunc(rel.Folders(), func(k *trace.Kustomization) bool {
		brings := k.Dir == rel.Recipe.Kustomization.Dir || k.Reads(func(name string) bool { return name == tree.Clean(source.File.Path) })
		return !brings || !isEditable(k.Object.File) || k.Included
	})
	for _, k := range own {
		if !slices.ContainsFunc(w.overrides, func(o override) bool { return o.k == k && o.item.Equal(item) }) {
			w.overrides = append(w.overrides, override{k, item})
			w.note(k.Object, manifest.Path{"patches"}, source)
		}
	}
	if len(own) > 0 {
		return
	}
	if slot, ok := rel.Patches(); ok {
		patches := slot.Object.Get(slot.At)
		if i := slices.IndexFunc(w.drafts, func(d *draft) bool { return d.Object == slot.Object }); i >= 0 {
			patches = w.drafts[i].want.Get(slot.At)
		}
		if slot.Release == nil && w.canPut(slot) {
			w.edits = append(w.edits, manifest.Append(slot.Object, slot.At, item))
		} else if !w.put(slot, edit{Difference: compare.Difference{Got: patches, Want: manifest.NewNode(append(slices.Clone(patches.Items()), item))}}) {
			return
		}
		w.note(rel.Deployer.Source, slot.At, source)
	}
}

func (w *writer) note(o *manifest.Object, at manifest.Path, target *manifest.Object) {
	w.findings = append(w.findings, rule.Finding{
		Rule: RuleID, File: o.File, Line: o.Line(at), Fix: []manifest.Edit{{Object: o}},
		Message: fmt.Sprintf("a patch here now moves %s, and %s stays as it is", target, target.File.Name),
	})
}
