package trace

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/berth/berth/convert/internal/manifest"
)

// selector returns the test for the resources that the patch applies to.
func (t Tracer) selector(p *Patch) func(*Resource) bool {
	target := p.Target(t.Side)
	if !target.IsSet() {
		id := IDOf(t.Side.Of(p.Object))
		return func(res *Resource) bool { return slices.ContainsFunc(res.IDs, id.Equals) }
	}
	return t.Selector(target)
}

// Selector returns the test for a target. Many kustomizations write the same one.
func (g *Graph) Selector(target *manifest.Node) func(*Resource) bool {
	text := target.JSON()
	return g.selectors.Get(string(text), func() func(*Resource) bool {
		var target types.Selector
		_ = json.Unmarshal(text, &target) // a malformed one fails the real build
		regex, err := types.NewSelectorRegex(&target)
		hasLabels, hasAnnotations := metadataTest(target.LabelSelector, "labels"), metadataTest(target.AnnotationSelector, "annotations")
		return func(res *Resource) bool {
			first, last := res.IDs[0], res.ID()
			return err == nil && regex.MatchGvk(last.Gvk) &&
				(regex.MatchName(first.Name) || regex.MatchName(last.Name)) &&
				(regex.MatchNamespace(first.EffectiveNamespace()) || regex.MatchNamespace(last.EffectiveNamespace())) &&
				hasLabels(res, res.labels) && hasAnnotations(res, res.annotations)
		}
	})
}

func metadataTest(selector, field string) func(res *Resource, added labels.Set) bool {
	parsed, err := labels.Parse(selector)
	return func(res *Resource, added labels.Set) bool {
		return selector == "" || err == nil && parsed.Matches(merged(StringMap(res.State.Get("metadata", field)), added))
	}
}
