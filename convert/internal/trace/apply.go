package trace

import (
	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/berth/berth/convert/internal/manifest"
)

type patching struct{ patch, state *manifest.Node }

type outcome struct {
	state *manifest.Node
	err   error
}

// Apply patches state with kustomize's filters. The result is nil if the patch
// deletes the object. Equal calls give the same Node.
func (g *Graph) Apply(patch, state *manifest.Node) (*manifest.Node, error) {
	result := g.applied.Get(patching{patch, state}, func() (result outcome) {
		result.err = WithKustomize(false, func() (err error) {
			result.state, err = applyPatch(patch, state)
			return err
		})
		return result
	})
	return result.state, result.err
}

// identity has the fields of a patch that choose its target and do not change it.
var identity = []manifest.Path{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}}

func applyPatch(patch, state *manifest.Node) (*manifest.Node, error) {
	node := yaml.NewRNode(toYAML(state))
	var filter kio.Filter
	if patch.IsList() {
		filter = patchjson6902.Filter{Patch: string(patch.JSON())}
		// In a build these exist, as kustomize keeps its own notes there.
		if _, err := node.Pipe(yaml.LookupCreate(yaml.MappingNode, "metadata", "annotations")); err != nil {
			return nil, err
		}
	} else {
		merge := yaml.NewRNode(toYAML(patch))
		for _, at := range identity {
			if err := merge.PipeE(yaml.Lookup(at.Parent()...), yaml.Clear(at[len(at)-1])); err != nil {
				return nil, err
			}
		}
		filter = patchstrategicmerge.Filter{Patch: merge}
	}
	out, err := filter.Filter([]*yaml.RNode{node})
	if err != nil || len(out) == 0 {
		return nil, err
	}
	if err := yaml.ClearEmptyAnnotations(out[0]); err != nil {
		return nil, err
	}
	return manifest.FromKustomize(out[0].YNode(), nil)
}

// toYAML spares each patch the printing and parsing that would take most of its time.
func toYAML(n *manifest.Node) *yaml.Node {
	text := func(s string) *yaml.Node {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Style: yaml.DoubleQuotedStyle, Value: s}
	}
	switch {
	case n.IsMap():
		y := &yaml.Node{Kind: yaml.MappingNode, Tag: yaml.NodeTagMap}
		for e := range n.Members {
			y.Content = append(y.Content, text(e.Key), toYAML(e.Value))
		}
		return y
	case n.IsList():
		y := &yaml.Node{Kind: yaml.SequenceNode, Tag: yaml.NodeTagSeq}
		for _, item := range n.Items() {
			y.Content = append(y.Content, toYAML(item))
		}
		return y
	case n.IsString():
		return text(n.Text())
	}
	y := &yaml.Node{Kind: yaml.ScalarNode, Value: string(n.JSON())}
	y.Tag = y.ShortTag()
	return y
}
