package render

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert/internal/manifest"
)

const optOut = "kustomize.toolkit.fluxcd.io/substitute"

// Variables are those that a Flux Kustomization fills in after the build. With nil, nothing is filled in.
type Variables struct {
	Known map[string]Variable
	// Open means that any other name may be set where berth cannot look. It then stays as ${NAME}, and counts as unknown.
	Open bool
	// Outer are those of the release that deploys this one. They are already filled in, in its patches.
	Outer *Variables
}

// A Variable has a Value, unless it is Secret: that stays unknown, so that no report can show it.
type Variable struct {
	Value  string
	Secret bool
	Locate func() Place
}

// Equal reports whether the two fill in the same values.
func (v *Variables) Equal(w *Variables) bool {
	if v == nil || w == nil {
		return v == w
	}
	return v.Open == w.Open && maps.EqualFunc(v.Known, w.Known, func(a, b Variable) bool { return a.Value == b.Value && a.Secret == b.Secret })
}

// Key is the same for Equal variables, and for no others.
func (v *Variables) Key() string {
	if v == nil {
		return ""
	}
	key := fmt.Append(nil, v.Open)
	for _, name := range slices.Sorted(maps.Keys(v.Known)) {
		key = fmt.Appendf(key, "%q %q %t", name, v.Known[name].Value, v.Known[name].Secret)
	}
	return string(key)
}

// IsEmpty reports whether there is nothing to fill in. Flux then leaves the defaults alone too.
func (v *Variables) IsEmpty() bool { return v == nil || len(v.Known) == 0 && !v.Open }

func (v *Variables) lookUp(name string) (value string, exists bool) {
	known, isSet := v.Known[name]
	if known.Secret || !isSet && v.Open {
		return "${" + name + "}", true
	}
	return strings.ReplaceAll(known.Value, "\n", ""), true
}

// Fill does as Flux does, which substitutes in the printed YAML and reads it
// again, so that "${COUNT}" can become a number. With nothing to fill in, or after an error, it returns n itself.
func (v *Variables) Fill(n *manifest.Node) (*manifest.Node, error) {
	optsOut := n.Get("metadata", "annotations", optOut).Text() == "disabled" || n.Get("metadata", "labels", optOut).Text() == "disabled"
	if v.IsEmpty() || optsOut || !n.MayHold(func(text string) bool { return strings.Contains(text, "$") }) {
		return n, nil
	}
	printed, err := yaml.JSONToYAML(n.JSON())
	if err != nil {
		return n, errors.New("it has no YAML form")
	}
	text, err := envsubst.Eval(string(printed), v.lookUp)
	if err != nil {
		return n, err
	}
	if text == string(printed) {
		return n, nil
	}
	f := &manifest.File{Name: "object.yaml", Data: []byte(text), Immutable: true}
	if manifest.Read(f); len(f.Errors) > 0 || len(f.Objects()) != 1 {
		return n, errors.New("with their values it is no valid YAML")
	}
	return manifest.NewNode(f.Objects()[0].Root), nil
}

// locate returns the place of the first variable in text that has a value.
func (v *Variables) locate(text string) (place Place, isSet bool) {
	var names []string
	_, _ = envsubst.Eval(text, func(name string) (string, bool) { // Fill has reported a malformed one
		names = append(names, name)
		return "", true
	})
	for ; v != nil; v = v.Outer {
		for _, name := range names {
			if known := v.Known[name]; known.Value != "" {
				return known.Locate(), true
			}
		}
	}
	return Place{}, false
}
