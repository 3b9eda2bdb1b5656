package overlay

import (
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// The keys under which the consumers that berth knows name a class.
var classKeys = []string{"storageClassName", "storageClass", "class"}

// renamedClasses maps the built name of each class under a prefix or suffix to its resource.
func (pr *proof) renamedClasses() map[string]*resource {
	renamed := map[string]*resource{}
	for key, res := range pr.resources {
		if res.source.Kind == rule.StorageClass && key.name != res.source.Name {
			renamed[key.name] = res
		}
	}
	return renamed
}

func classReferences(n *manifest.Node, at manifest.Path) (paths []manifest.Path) {
	for _, e := range n.Entries() {
		if slices.Contains(classKeys, e.Key) && e.Value.IsString() {
			paths = append(paths, at.Key(e.Key))
		}
		paths = append(paths, classReferences(e.Value, at.Key(e.Key))...)
	}
	for i, item := range n.Items() {
		paths = append(paths, classReferences(item, at.Index(i))...)
	}
	return paths
}

// withSourceNames lets the rules see a build by the names of its sources.
// Classes lose their prefix and suffix: a copy made in the sources is
// "ssd-a-v2", one made from the build "ssd-v2-a". Other objects get the note
// that a function would see, so that a flag can still name them.
func (pr *proof) withSourceNames(build []*manifest.Node) []*manifest.Node {
	renamed := pr.renamedClasses()
	// A class that one build has under two prefixes keeps its built names.
	uses := map[*manifest.Object]int{}
	for _, res := range renamed {
		uses[res.source]++
	}
	plain := slices.Clone(build)
	for i, n := range build {
		own := pr.resources[keyOf(n)]
		isRenamed := own != nil && own.id().Name != own.source.Name
		if !isRenamed && len(renamed) == 0 {
			continue
		}
		f := asFile(n)
		manifest.Read(f)
		for _, o := range f.Objects() {
			var edits []manifest.Edit
			paths := classReferences(o.Root, nil)
			if o.Kind == rule.StorageClass {
				paths = append(paths, manifest.Path{"metadata", "name"})
			} else if isRenamed && slices.Contains(pr.rules.Standalone, o.Kind) {
				edits = append(edits, manifest.Set(o, manifest.Path{"metadata", "annotations", rule.PreviousNames}, own.source.Name))
			}
			for _, path := range paths {
				if res := renamed[o.Get(path).Text()]; res != nil && uses[res.source] == 1 {
					edits = append(edits, manifest.Set(o, path, res.source.Name))
				}
			}
			manifest.Apply(edits) // berth wrote this YAML, so it has nothing to refuse
			plain[i], pr.aliases[keyOf(o.Root)] = o.Root, own
		}
	}
	return plain
}

// checkClassNames finds the references that berth wrote and that kustomize
// does not rename along with their class.
func (pr *proof) checkClassNames(build []*manifest.Node) {
	builtName := map[string]string{}
	for name, res := range pr.renamedClasses() {
		builtName[res.source.Name] = max(builtName[res.source.Name], name)
	}
	for _, n := range build {
		res := pr.resources[keyOf(n)]
		if res == nil || len(builtName) == 0 {
			continue
		}
		for _, path := range classReferences(n, nil) {
			name := n.Get(path...).Text()
			written := res.source.Written(path) || slices.ContainsFunc(res.steps, func(s step) bool { return s.patch.object.Changed() })
			if builtName[name] == "" || !written || pr.resources[objectKey{rule.StorageClass.Group, rule.StorageClass.Name, "", name}] != nil {
				continue
			}
			pr.fail(res, rule.Finding{
				At: path,
				Message: fmt.Sprintf("%s renames class %q to %q but not the reference to it at %s, so that class would be missing",
					pr.k.name, name, builtName[name], path),
				Advice: "save this as name-reference.yaml and list it under `configurations:` in the kustomization " +
					"(berth ships one for all its kinds as generators/kustomize/name-reference.yaml):\n" + nameReference(res.source.Kind, path),
			})
			break
		}
	}
}

func nameReference(kind manifest.Kind, path manifest.Path) string {
	keys := slices.DeleteFunc(slices.Clone(path), func(step string) bool { return hasIndex(manifest.Path{step}) })
	return fmt.Sprintf("nameReference:\n- kind: StorageClass\n  group: storage.k8s.io\n  fieldSpecs:\n  - kind: %s\n    path: %s",
		kind.Name, toPointer(keys)[1:])
}
