package convert

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// findKinds reads a kind as kubectl does, as in "deploy", "Deployments" or "deployment.apps".
func findKinds(typed string) ([]manifest.Kind, error) {
	name, group, _ := strings.Cut(strings.ToLower(typed), ".")
	var kinds []manifest.Kind
	var names []string
	for _, k := range readers.Kinds() {
		if workload.IsCalled(k, name) {
			kinds = append(kinds, k)
		} else if k != manifest.Bare && !slices.Contains(names, k.Name) {
			names = append(names, k.Name)
		}
	}
	if kinds == nil {
		return nil, oneOf("kind", typed, names...)
	}
	first := kinds[0]
	if kinds = slices.DeleteFunc(kinds, func(k manifest.Kind) bool { return !mayBeInGroup(k, group) }); len(kinds) == 0 {
		return nil, fmt.Errorf("kind: berth does not know the pods of %q; it knows %s", typed, kindName(first))
	}
	return kinds, nil
}

var leadingVersion = regexp.MustCompile(`^v[0-9]\w*(\.|$)`)

// mayBeInGroup allows a version before the group, and the start of its name. Only
// an operator's kind must match, as others use such names as Cluster too.
func mayBeInGroup(k manifest.Kind, typed string) bool {
	return strings.HasPrefix(k.Group, leadingVersion.ReplaceAllString(typed, "")) || !slices.Contains(workload.Operators.Kinds, k)
}

func kindName(k manifest.Kind) string { return strings.TrimSuffix(k.Name+"."+k.Group, ".") }

// findSubjects returns each instance of the one source that ref names, as it is deployed or else as it is written.
func findSubjects(instances func(func(*manifest.Object) bool) []instance, ref ObjectRef) ([]instance, error) {
	kinds, err := findKinds(cmp.Or(ref.Kind, " "))
	if err != nil {
		return nil, err
	}
	var names, places []string
	var found, bySource []instance
	var other *manifest.Object
	for _, i := range instances(func(o *manifest.Object) bool { return slices.Contains(kinds, o.Kind) || o.Kind.Name == kinds[0].Name }) {
		switch namespace := cmp.Or(i.Namespace, "default"); {
		case !slices.Contains(kinds, i.Kind):
			if i.Name == ref.Name {
				other = i.Object
			}
		case ref.Namespace != "" && namespace != ref.Namespace && i.Kind != rule.Namespace:
			if i.Name == ref.Name {
				places = append(places, namespace)
			}
		case i.Name == ref.Name:
			found = append(found, i)
		case i.source.Name == ref.Name:
			bySource = append(bySource, i)
		case !slices.Contains(names, i.Name):
			names = append(names, i.Name)
		}
	}
	isDeployed := func(i instance) bool { return i.File.Role == manifest.Subject }
	if !slices.ContainsFunc(found, isDeployed) && bySource != nil {
		found = bySource
	}
	// What is about to be applied counts before what --with says is there.
	if slices.ContainsFunc(found, isDeployed) {
		found = slices.DeleteFunc(found, func(i instance) bool { return !isDeployed(i) })
	}
	missing := fmt.Sprintf("the input has no %s %q", kinds[0].Name, ref.Name)
	switch near := rule.Nearest(ref.Name, names); {
	case slices.ContainsFunc(found, func(i instance) bool {
		return i.source != found[0].source && (i.cluster == nil || i.cluster.Name == "" || i.cluster == found[0].cluster)
	}):
		return nil, ambiguous(found)
	case found != nil:
		return found, nil
	case places != nil:
		return nil, fmt.Errorf("%s in namespace %q; there is one in %q", missing, ref.Namespace, places[0])
	case other != nil:
		return nil, fmt.Errorf("%s has apiVersion %s; berth knows the pods of %s only", other, other.APIVersion, kindName(kinds[0]))
	case near != "":
		return nil, fmt.Errorf("%s; did you mean %q?", missing, near)
	case names != nil:
		return nil, fmt.Errorf("%s; it has %q", missing, names[:min(len(names), 10)])
	}
	return nil, errors.New(missing)
}

func ambiguous(found []instance) error {
	cure := "give only the file or folder of the one you mean"
	var lines []string
	for _, o := range found {
		if o.Namespace != found[0].Namespace {
			cure = "pick a namespace with -n"
		}
		lines = append(lines, fmt.Sprintf("%s:%d: %s", o.File.Name, o.Line(nil), o.Object))
	}
	return fmt.Errorf("%d objects have that name; %s\n%s", len(found), cure, strings.Join(lines[:min(len(lines), 10)], "\n"))
}
