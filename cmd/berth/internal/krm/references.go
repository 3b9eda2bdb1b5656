package krm

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/berth/berth/convert"
)

// A reference is a field of a custom resource that names a StorageClass of the
// same build. kustomize renames it with the class only if a nameReference says so.
type reference struct {
	object      convert.ObjectRef
	path, class string
}

// CheckReferences reports the references that a migration wrote into a build,
// and that a prefix or suffix further out would leave dangling. The function
// sees nothing of an outer build, so it calls repository to look for one on the disk.
func (l *List) CheckReferences(migrated []byte, repository func() (Repository, error)) ([]convert.Finding, error) {
	if !l.built || !bytes.Contains(migrated, []byte("StorageClass")) {
		return nil, nil
	}
	root, err := parseRoot(migrated)
	if err != nil {
		return nil, err
	}
	old := map[reference]bool{}
	for _, r := range referencesIn(l.items) {
		old[r] = true
	}
	written := slices.DeleteFunc(referencesIn(itemsOf(root)), func(r reference) bool { return old[r] })
	if len(written) == 0 {
		return nil, nil
	}
	repo, err := repository()
	if err != nil {
		return nil, err
	}
	layers := repo.layers()
	var findings []convert.Finding
	seen := map[[2]string]bool{}
	for _, r := range written {
		key := [2]string{r.object.Kind, r.path}
		if seen[key] || layers.follow(repo.Dir, r) {
			continue
		}
		seen[key] = true
		f := convert.Finding{
			Rule: "overlays", Severity: convert.Warning, Object: r.object, Field: strings.ReplaceAll(r.path, "/", "."),
			Advice: fmt.Sprintf("save this as name-reference.yaml and list it under `configurations:` in the kustomization that runs berth:\n"+
				"nameReference:\n- kind: StorageClass\n  group: storage.k8s.io\n  fieldSpecs:\n  - kind: %s\n    path: %s", r.object.Kind, r.path),
		}
		f.Message = fmt.Sprintf("an outer namePrefix or nameSuffix would rename class %q but not the reference to it at %s", r.class, f.Field)
		if overlay := layers.breaking(repo.Dir, r); overlay != "" {
			f.Severity = convert.Error
			f.Message = fmt.Sprintf("the prefix or suffix of overlay %s renames class %q but not the reference to it at %s, so that class would be missing", overlay, r.class, f.Field)
		}
		findings = append(findings, f)
	}
	return findings, nil
}

func referencesIn(items []item) (found []reference) {
	classes := map[string]bool{}
	for _, i := range items {
		if text(i.node, "kind") == "StorageClass" {
			classes[name(i.node)] = true
		}
	}
	var walk func(object convert.ObjectRef, n *yaml.Node, path string)
	walk = func(object convert.ObjectRef, n *yaml.Node, path string) {
		if n.Kind == yaml.ScalarNode && classes[n.Value] {
			found = append(found, reference{object, path, n.Value})
		}
		for i, child := range n.Content {
			if n.Kind != yaml.MappingNode {
				walk(object, child, path)
			} else if i%2 == 1 {
				walk(object, child, path+"/"+n.Content[i-1].Value)
			}
		}
	}
	for _, i := range items {
		object := convert.ObjectRef{APIVersion: text(i.node, "apiVersion"), Kind: text(i.node, "kind"), Namespace: text(field(i.node, "metadata"), "namespace"), Name: name(i.node)}
		// The group of a custom resource has a dot.
		if group, _, _ := strings.Cut(object.APIVersion, "/"); strings.Contains(group, ".") {
			walk(object, cmp.Or(field(i.node, "spec").YNode(), &yaml.Node{}), "spec")
		}
	}
	return found
}
