package overlay

import (
	"encoding/json"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/berth/berth/convert/internal/manifest"
)

type patching struct{ patch, state *manifest.Node }

type outcome struct {
	state *manifest.Node
	err   error
}

// apply patches state as kustomize does. The result is nil if the
// patch deletes the object. Equal calls give the same Node.
func (r *Repo) apply(patch, state *manifest.Node) (*manifest.Node, error) {
	result := r.applied.Get(patching{patch, state}, func() (result outcome) {
		if merged := plainMerge(patch, state); merged != nil {
			return outcome{state: merged}
		}
		// Clusters often have copies of one object, and of its patch.
		result = r.appliedTexts.Get([2]string{string(patch.JSON()), string(state.JSON())}, func() (result outcome) {
			result.err = withKustomize(func() (err error) {
				result.state, err = applyPatch(patch, state)
				return err
			})
			return result
		})
		result.state = result.state.Twin() // the objects differ, and other memos tell them by their Nodes
		return result
	})
	return result.state, result.err
}

// readSchemaAhead has kustomize read the schema that the patch of a built-in
// kind needs. Later, all builds would wait for that.
func (r *Repo) readSchemaAhead() {
	isOfBuiltIn := func(p *patch) bool { return p.object.Kind.Name != "" && !isCustom(p.object.Kind) }
	hasOne := func(k *kustomization) bool {
		return slices.ContainsFunc(k.entries, func(e *entry) bool { return slices.ContainsFunc(e.patches, isOfBuiltIn) })
	}
	if !slices.ContainsFunc(r.all, hasOne) {
		return
	}
	for _, f := range r.disk.files {
		for _, o := range f.Outline() {
			gvkOf(o.APIVersion, o.Kind.Name) // now, as a first lookup waits for the lock
		}
	}
	go func() {
		kustomizeLock.Lock()
		defer kustomizeLock.Unlock()
		openapi.Schema()
	}()
}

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
	return manifest.NewNode(fromYAML(out[0].YNode())), nil
}

func fromKustomize(node *yaml.RNode) (*manifest.Node, error) {
	data, err := node.MarshalJSON()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", node.GetKind(), node.GetName(), err)
	}
	return manifest.NewNode(json.RawMessage(data)), nil
}

// toYAML and fromYAML spare each patch the printing and parsing that would
// take most of its time. A Flux repository can apply thousands.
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

// fromYAML takes a tree with no aliases. Its keys are sorted, as in a build.
func fromYAML(y *yaml.Node) any {
	switch {
	case y.Kind == yaml.MappingNode:
		m := make(map[string]any, len(y.Content)/2)
		for i := 0; i < len(y.Content); i += 2 {
			m[y.Content[i].Value] = fromYAML(y.Content[i+1])
		}
		return m
	case y.Kind == yaml.SequenceNode:
		items := make([]any, len(y.Content))
		for i, item := range y.Content {
			items[i] = fromYAML(item)
		}
		return items
	case y.ShortTag() == yaml.NodeTagNull:
		return nil
	case y.ShortTag() != yaml.NodeTagString && json.Valid([]byte(y.Value)):
		return json.RawMessage(y.Value)
	}
	return y.Value
}
