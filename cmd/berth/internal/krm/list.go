// Package krm speaks the KRM function protocol of kustomize and kpt.
package krm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
	kyaml "sigs.k8s.io/yaml"

	"github.com/berth/berth/convert"
)

const (
	listVersion = "config.kubernetes.io/v1"
	listKind    = "ResourceList"
	// Only "kustomize build" puts this annotation on items.
	buildAnnotation = "kustomize.config.k8s.io/id"
)

// A List is the ResourceList that a function was given.
type List struct {
	// Data is the list without old results. The answer is made from these bytes,
	// so items come back as they were sent.
	Data []byte

	root   *yaml.RNode
	items  []item
	config *yaml.RNode
	// built is true under "kustomize build".
	built bool
	// reprinted is true if the lines of Data are not those of the input.
	reprinted bool
}

var documentMarker = regexp.MustCompile(`(?m)^(---|\.\.\.)(\s|$)`)

// Parse reads a ResourceList.
func Parse(data []byte) (*List, error) {
	data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	root, err := parseRoot(data)
	if err != nil {
		return nil, err
	}
	l := &List{Data: data, root: root, config: field(root, "functionConfig")}
	items := field(root, "items")
	if items != nil && items.YNode().Kind != yaml.SequenceNode {
		return nil, errors.New("the items of the ResourceList are not a list")
	}
	l.items = itemsOf(root)
	l.built = slices.ContainsFunc(l.items, func(i item) bool { return field(i.annotations, buildAnnotation) != nil })
	return l, l.makeRoomForResults(root.YNode())
}

func parseRoot(data []byte) (*yaml.RNode, error) {
	var roots []*yaml.RNode
	for d := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		if err := d.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			// The library quotes a value that looks like an alias, which may be a password.
			cause, _, _ := strings.Cut(err.Error(), "unknown anchor '")
			if cause != err.Error() {
				cause += `a value that starts with "*" is an alias, and no anchor has its name`
			}
			return nil, errors.New("stdin is not a ResourceList: " + cause)
		}
		if root := yaml.NewRNode(doc.Content[0]); !root.IsTaggedNull() {
			roots = append(roots, root)
		}
	}
	switch {
	case len(roots) == 0:
		return nil, errors.New("stdin is empty, but a KRM function reads a ResourceList there; `berth --help` lists the commands")
	case len(roots) > 1 || text(roots[0], "kind") != listKind:
		return nil, errors.New("stdin is not one ResourceList, as a KRM function expects; for plain manifests, use `berth migrate -`")
	}
	return roots[0], nil
}

// makeRoomForResults leaves Data as JSON, or as block YAML to which a results
// key can be appended.
func (l *List) makeRoomForResults(root *yaml.Node) (err error) {
	lines := bytes.SplitAfter(l.Data, []byte("\n"))
	keys := root.Content
	switch body := bytes.Join(lines[min(root.Line, len(lines))-1:], nil); {
	case json.Valid(l.Data):
		return nil
	case root.Style&yaml.FlowStyle != 0 || keys[0].Column != 1 || documentMarker.Match(body):
		l.Data, err = kyaml.YAMLToJSON(l.Data)
		l.reprinted = true
		return err
	}
	for i := 0; i < len(keys); i += 2 {
		if keys[i].Value != "results" {
			continue
		}
		end := len(lines)
		if i+2 < len(keys) {
			end = min(keys[i+2].Line-1, end)
		}
		// Blank lines keep the numbers of those below.
		for n := keys[i].Line - 1; n < end; n++ {
			lines[n] = []byte("\n")
		}
	}
	l.Data = bytes.Join(lines, nil)
	return nil
}

// Config returns the functionConfig. None means the default migration.
func (l *List) Config() (convert.Config, error) {
	if l.config.IsNilOrEmpty() {
		return convert.Config{}, nil
	}
	source, err := l.config.String()
	if err != nil {
		return convert.Config{}, err
	}
	cfg, err := convert.ParseConfig([]byte(source))
	cfg.Clusters = nil // a function is given one build
	// A line would be one of the text just printed, which nobody can see.
	if err = cmp.Or(errors.Unwrap(err), err, l.checkRelease(), cfg.Validate()); err != nil {
		return cfg, fmt.Errorf("functionConfig: %w", err)
	}
	return cfg, nil
}

var shortRelease = regexp.MustCompile(`^(7\.1?[0-9]|3\.[1-9]|2\.1)$`)

// checkRelease catches what kustomize makes of an unquoted 7.60.
func (l *List) checkRelease() error {
	release := cmp.Or(field(field(l.config, "spec"), "cheRelease"), field(field(l.config, "data"), "cheRelease"))
	if n := release.YNode(); l.built && n != nil && n.Style == 0 && shortRelease.MatchString(n.Value) {
		return fmt.Errorf(`cheRelease arrived as the number %s, and kustomize drops a number's final zeros; put the release in quotes, as in "%s0"`, n.Value, n.Value)
	}
	return nil
}

// field returns the value of a key, or nil if it is null or n is not a map.
func field(n *yaml.RNode, key string) *yaml.RNode {
	if n.IsNil() || n.YNode().Kind != yaml.MappingNode {
		return nil
	}
	if f := n.Field(key); f != nil && !f.Value.IsTaggedNull() {
		return f.Value
	}
	return nil
}

func text(n *yaml.RNode, key string) string { return yaml.GetValue(field(n, key)) }
