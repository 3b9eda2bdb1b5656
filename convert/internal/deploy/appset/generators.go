package appset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert/internal/manifest"
)

const maxRows = 10_000

func typeOf(generator *manifest.Node) string {
	for e := range generator.Members {
		if e.Key != "selector" && e.Value.IsMap() {
			return e.Key
		}
	}
	return "empty"
}

// generate returns the rows of a generator, which is written at a path but may have been filled in since.
func (s *set) generate(generator *manifest.Node, at manifest.Path) (rows []row, err error) {
	name := typeOf(generator)
	own, ownPath := generator.Get(name), at.Key(name)
	switch name {
	case "list":
		rows, err = s.list(own, ownPath)
	case "clusters":
		rows, err = s.clusters(own, ownPath)
	case "git":
		rows, err = s.git(own, ownPath)
	case "matrix":
		rows, err = s.matrix(own, ownPath)
	case "merge":
		rows, err = s.merge(own, ownPath)
	default:
		return nil, fmt.Errorf("the %s generator asks a service", name)
	}
	return slices.DeleteFunc(rows, func(r row) bool {
		return generator.Get("selector").IsSet() && !selects(generator.Get("selector"), r.labels())
	}), err
}

// selects does not ask that the values be valid labels: those of a row may be URLs.
func selects(selector *manifest.Node, has labels.Set) bool {
	var s metav1.LabelSelector
	if selector.Decode(&s) != nil {
		return false
	}
	for key, value := range s.MatchLabels {
		s.MatchExpressions = append(s.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
	}
	return !slices.ContainsFunc(s.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
		exists := has.Has(r.Key)
		isIn := exists && slices.Contains(r.Values, has[r.Key])
		return !map[metav1.LabelSelectorOperator]bool{"In": isIn, "NotIn": !isIn, "Exists": exists, "DoesNotExist": !exists}[r.Operator]
	})
}

// row returns the parameters in a map, in the form that the set's templates read.
func (s *set) row(members map[string]any) row {
	if s.isGo {
		return members
	}
	return row(members).flat()
}

func (s *set) list(generator *manifest.Node, at manifest.Path) (rows []row, err error) {
	var elements, more []map[string]any
	if generator.Get("elements").Decode(&elements) != nil || yaml.Unmarshal([]byte(generator.Get("elementsYaml").Text()), &more) != nil {
		return nil, errors.New("the list's elements are not maps")
	}
	for i, element := range slices.Concat(elements, more) {
		var origin Origin
		if i < len(elements) {
			origin = Origin{Object: s.object, Path: at.Key("elements").Index(i)}
		}
		rows = append(rows, s.row(parameters(element, origin).(map[string]any)))
	}
	return rows, nil
}

// withValues adds a generator's values, which are templates too, to each row.
func (s *set) withValues(rows []row, generator *manifest.Node, at manifest.Path) ([]row, error) {
	for _, r := range rows {
		values := map[string]any{}
		for e := range generator.Get("values").Members {
			text, err := s.replace(e.Value.Text(), r.plain(nil))
			if err != nil {
				return nil, err
			}
			values[e.Key] = parameter{text, Origin{Object: s.object, Path: at.Key("values", e.Key)}}
		}
		if len(values) > 0 {
			maps.Copy(r, s.row(map[string]any{"values": values}))
		}
	}
	return rows, nil
}

func (s *set) clusters(generator *manifest.Node, at manifest.Path) (rows []row, err error) {
	const localName, localServer = "in-cluster", "https://kubernetes.default.svc"
	selector := generator.Get("selector")
	add := func(name, server, project string, metadata map[string]any) {
		r := parameters(map[string]any{"name": name, "nameNormalized": normalize(name), "server": server, "project": project}, Origin{})
		rows = append(rows, s.row(merged(r.(map[string]any), metadata)))
	}
	known, hasLocal := map[string]bool{}, false
	for _, secret := range s.Secrets {
		name, _ := secret.Datum("name")
		server, _ := secret.Datum("server")
		if secret.Label("argocd.argoproj.io/secret-type") != "cluster" || known[name] || secret.Encrypted() {
			continue
		}
		known[name], hasLocal = true, hasLocal || server == localServer
		var metadata struct {
			Labels      map[string]any `json:"labels"`
			Annotations map[string]any `json:"annotations"`
		}
		_ = secret.Root.Get("metadata").Decode(&metadata) // the API server would refuse the Secret
		if selects(selector, row(parameters(metadata.Labels, Origin{}).(map[string]any)).labels()) {
			project, _ := secret.Datum("project")
			origin := Origin{Object: secret, Path: manifest.Path{"metadata"}}
			add(name, server, project, map[string]any{"metadata": parameters(map[string]any{"labels": metadata.Labels, "annotations": metadata.Annotations}, origin)})
		}
	}
	switch isOpen := selector.Get("matchLabels").IsEmpty() && selector.Get("matchExpressions").IsEmpty(); {
	case isOpen && !hasLocal:
		add(localName, localServer, "", nil)
	case len(known) == 0:
		return nil, errors.New("the clusters generator needs Argo CD's cluster Secrets; give them with --with")
	}
	if rows, err = s.withValues(rows, generator, at); err != nil {
		return nil, err
	}
	if isFlat, _ := generator.Get("flatList").Bool(); isFlat {
		all := make([]any, len(rows))
		for i, r := range rows {
			all[i] = map[string]any(r)
		}
		return []row{{"clusters": all}}, nil
	}
	return rows, nil
}

func (s *set) matrix(generator *manifest.Node, at manifest.Path) (rows []row, err error) {
	parts := generator.Get("generators").Items()
	if len(parts) != 2 {
		return nil, errors.New("a matrix needs exactly two generators")
	}
	firsts, err := s.generate(parts[0], at.Key("generators").Index(0))
	for _, first := range firsts {
		part, failure := s.fillGenerator(parts[1], first.plain(nil))
		var seconds []row
		if failure == nil {
			seconds, failure = s.generate(part, at.Key("generators").Index(1))
		}
		err = cmp.Or(err, failure)
		for _, second := range seconds {
			for key, value := range second {
				if own, ok := first[key]; ok && !s.isGo && plain(own, nil) != plain(value, nil) {
					return nil, fmt.Errorf("both generators of the matrix set %s", key)
				}
			}
			if rows = append(rows, merged(second, first)); len(rows) > maxRows {
				return nil, fmt.Errorf("the matrix has more than %d rows", maxRows)
			}
		}
	}
	return rows, err
}

// fillGenerator fills in the second generator of a matrix. Its values may also use its own
// parameters, so those that the first cannot fill are left for later.
func (s *set) fillGenerator(generator *manifest.Node, parameters map[string]any) (*manifest.Node, error) {
	var whole map[string]map[string]any
	if generator.Decode(&whole) != nil {
		return nil, errors.New("a generator of the matrix is not a map")
	}
	result := map[string]any{}
	for name, fields := range whole {
		values, _ := fields["values"].(map[string]any)
		delete(fields, "values")
		filled, err := s.fill(fields, parameters)
		if err != nil {
			return nil, err
		}
		for key, value := range values {
			if text, err := s.strictly().fill(value, parameters); err == nil {
				values[key] = text
			}
		}
		result[name] = merged(filled.(map[string]any), map[string]any{"values": values})
	}
	return manifest.NewNode(result), nil
}

func (s *set) merge(generator *manifest.Node, at manifest.Path) (rows []row, err error) {
	position := map[string]int{}
	for i, part := range generator.Get("generators").Items() {
		// Without one of its parts, any row of a merge may be wrong.
		own, err := s.generate(part, at.Key("generators").Index(i))
		if err != nil {
			return nil, err
		}
		seen := map[string]bool{}
		for _, r := range own {
			id, has := "", r.labels()
			for _, key := range generator.Get("mergeKeys").Texts() {
				id += has[key] + "\x00"
			}
			if seen[id] {
				return nil, errors.New("two rows of one generator have the same mergeKeys")
			}
			seen[id] = true
			if i == 0 {
				position[id], rows = len(rows), append(rows, r)
			} else if base, ok := position[id]; ok {
				rows[base] = merged(rows[base], r)
			}
		}
	}
	return rows, nil
}
