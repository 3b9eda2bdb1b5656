package workload

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// A Sample builds the least input in which one row of the operators table makes
// a pod that is placed by one of its layers.
type Sample struct {
	Name, Kind               string
	HasSelector, HasAffinity bool
	HasTolerations           bool
	// Claims counts the row's sorts of claims, and Shared means that no part can have its own class.
	Claims int
	Shared bool
	// IsDoubted and AddsTolerations make a warning of a missed selector and of a taint.
	IsDoubted, AddsTolerations bool

	row   operator
	layer layer
}

// Samples has one for each layer of each row.
func Samples() (samples []Sample) {
	for _, row := range operators {
		for _, l := range row.layers {
			samples = append(samples, Sample{
				Name: fmt.Sprintf("%s %s %s", row.kind.Name, row.each, l.at), Kind: row.kind.Name, row: row, layer: l,
				HasSelector: l.selector != "", HasAffinity: l.affinity != "", HasTolerations: l.tolerations != "", Claims: len(row.claims),
				Shared:    len(row.claims) > 0 && row.each != "" && strings.HasPrefix(row.claims[0].template+row.claims[0].spec, "spec."),
				IsDoubted: row.doubt != "" && row.doubted == "" || row.perNode == ".", AddsTolerations: !row.ownTolerationsOnly,
			})
		}
	}
	return samples
}

// Pods are the values for a Sample. Nil and "" leave a field out.
type Pods struct {
	Selector, NodeAffinity, Tolerations any
	// Class goes into the row's sort of claims with the position Claim.
	Class string
	Claim int
}

// Input returns the objects as JSON documents.
func (s Sample) Input(pods Pods) string {
	row, own, parent := s.row, &manifest.Object{}, &manifest.Object{}
	trees := map[*manifest.Object]any{}
	put := func(in scope, written string, value any) {
		if o, at := in.locate(written); o != nil && value != nil {
			trees[o] = with(trees[o], at, value)
		}
	}
	meet := func(in scope, c condition) {
		for alternatives := range strings.SplitSeq(string(c), " and ") {
			test, _, _ := strings.Cut(alternatives, " or ")
			if written, value, compares := strings.Cut(test, "="); compares && test[0] != '!' {
				put(in, written, value)
			} else if !strings.HasPrefix(test, "!") {
				put(in, written, map[string]any{})
			}
		}
	}
	part := scope{object: own, parent: parent, root: manifest.ParsePath(cmp.Or(row.root, "spec"))}
	part.at = part.path(cmp.Or(row.each, "spec"))
	put(part, cmp.Or(row.name, "name"), "a")
	meet(part, row.when)
	replicas := strings.Split(row.replicas, " or ")
	put(part, replicas[len(replicas)-1], 1)
	put(part, row.parentName, "sample")
	put(part, s.layer.selector, pods.Selector)
	put(part, s.layer.tolerations, pods.Tolerations)
	if s.HasAffinity {
		put(part, s.layer.affinity+".nodeAffinity", pods.NodeAffinity)
	}
	if pods.Class != "" {
		field, claim := row.claims[pods.Claim], part
		claim.at = part.path(cmp.Or(field.each, "."))
		meet(claim, field.when)
		switch {
		case field.class != "":
			put(claim, field.class, pods.Class)
		case field.spec != "":
			put(claim, field.spec+".storageClassName", pods.Class)
		default:
			put(claim, field.template, map[string]any{"metadata": map[string]any{"name": "data"}, "spec": map[string]any{"storageClassName": pods.Class}})
		}
		for _, list := range field.mountedIn {
			put(part, list+"[].name", "data")
		}
	}

	text := ""
	for o, kind := range map[*manifest.Object]manifest.Kind{own: row.kind, parent: row.parent} {
		if kind.Name != "" {
			tree := with(with(trees[o], manifest.Path{"kind"}, kind.Name), manifest.Path{"apiVersion"}, strings.TrimPrefix(kind.Group+"/v1", "/"))
			data, _ := json.Marshal(with(tree, manifest.Path{"metadata", "name"}, "sample"))
			text += "---\n" + string(data) + "\n"
		}
	}
	return text
}

// with returns tree with value at a path, in which "[]" is a list of one item.
func with(tree any, at manifest.Path, value any) any {
	if len(at) == 0 {
		return value
	}
	if at[0] == "[]" {
		list, _ := tree.([]any)
		return []any{with(append(list, nil)[0], at[1:], value)}
	}
	m, _ := tree.(map[string]any)
	if m == nil {
		m = map[string]any{}
	}
	m[at[0]] = with(m[at[0]], at[1:], value)
	return m
}
