package overlay

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/berth/berth/convert/internal/manifest"
)

func (p *patch) target(s side) *manifest.Node {
	return field(p.entry.item(s), "target")
}

// selector returns the test for the resources that the patch applies to.
func (t tracer) selector(p *patch) func(*resource) bool {
	target := p.target(t.side)
	if !target.IsSet() {
		id := idOf(t.side(p.object))
		return func(res *resource) bool { return slices.ContainsFunc(res.ids, id.Equals) }
	}
	return t.selectorOf(target)
}

// selectorOf returns the test for a target. Many kustomizations write the same one.
func (r *Repo) selectorOf(target *manifest.Node) func(*resource) bool {
	text := target.JSON()
	return r.selectors.Get(string(text), func() func(*resource) bool { return r.targetSelector(text) })
}

func (r *Repo) targetSelector(text []byte) func(*resource) bool {
	var target types.Selector
	_ = json.Unmarshal(text, &target) // a malformed one fails the real build
	regex, err := types.NewSelectorRegex(&target)
	hasLabels, hasAnnotations := r.metadataTest(target.LabelSelector, "labels"), r.metadataTest(target.AnnotationSelector, "annotations")
	return func(res *resource) bool {
		first, last := res.ids[0], res.id()
		return err == nil && regex.MatchGvk(last.Gvk) &&
			(regex.MatchName(first.Name) || regex.MatchName(last.Name)) &&
			(regex.MatchNamespace(first.EffectiveNamespace()) || regex.MatchNamespace(last.EffectiveNamespace())) &&
			hasLabels(res, res.labels) && hasAnnotations(res, res.annotations)
	}
}

func (r *Repo) metadataTest(selector, field string) func(res *resource, added labels.Set) bool {
	parsed, err := labels.Parse(selector)
	return func(res *resource, added labels.Set) bool {
		if selector == "" {
			return true
		}
		if slices.ContainsFunc(res.pending, func(p *patch) bool { return p.mayWriteMetadata(field) }) {
			r.catchUp(res)
		}
		return err == nil && parsed.Matches(merged(stringMap(res.state.Get("metadata", field)), added))
	}
}
