package overlay

import (
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

// renamedOriginals maps the built name of each object of a copied kind that is
// under a prefix or suffix to its resource.
func (pr *proof) renamedOriginals() map[trace.Key]*trace.Resource {
	renamed := map[trace.Key]*trace.Resource{}
	for key, res := range pr.resources {
		if key.Name != res.Source.Name && pr.rules.copiesOf(res.Source.Kind) != nil {
			renamed[key] = res
		}
	}
	return renamed
}

func clusterKey(kind manifest.Kind, name string) trace.Key {
	return trace.Key{Group: kind.Group, Kind: kind.Name, Name: name}
}

// A nameUse is a place where an object names one of a kind that a rule copies.
type nameUse struct {
	at manifest.Path
	of *rule.Copies
}

func (r Rules) nameUses(n *manifest.Node) (uses []nameUse) {
	for _, at := range n.Values(nil) {
		for _, fixing := range r.Fixing {
			if c := fixing.Copies; c != nil && slices.Contains(c.Keys, at[len(at)-1]) && n.Get(at...).IsString() {
				uses = append(uses, nameUse{at, c})
			}
		}
	}
	return uses
}

// withSourceNames lets the rules see a build by the names of its sources.
// Objects that a rule copies lose their prefix and suffix: a copy made in the
// sources is "ssd-a-v2", one made from the build "ssd-v2-a". Other objects get
// the note that a function would see, so that a flag can still name them.
func (pr *proof) withSourceNames(build []*manifest.Node) []*manifest.Node {
	renamed := pr.renamedOriginals()
	// An object that one build has under two prefixes keeps its built names.
	count := map[*manifest.Object]int{}
	for _, res := range renamed {
		count[res.Source]++
	}
	plain := slices.Clone(build)
	for i, n := range build {
		own := pr.resources[trace.KeyOf(n)]
		isRenamed := own != nil && own.ID().Name != own.Source.Name
		if !isRenamed && len(renamed) == 0 || trace.KindOf(n) == rule.CRD {
			continue
		}
		f := trace.AsFile(n)
		manifest.Read(f)
		for _, o := range f.Objects() {
			var edits []manifest.Edit
			uses := pr.rules.nameUses(o.Root)
			if c := pr.rules.copiesOf(o.Kind); c != nil {
				uses = append(uses, nameUse{manifest.Path{"metadata", "name"}, c})
			} else if isRenamed && pr.rules.isStandalone(o.Kind) {
				edits = append(edits, manifest.Set(o, manifest.Path{"metadata", "annotations", rule.PreviousNames}, own.Source.Name))
			}
			for _, use := range uses {
				if res := renamed[clusterKey(use.of.Kind, o.Get(use.at).Text())]; res != nil && count[res.Source] == 1 {
					edits = append(edits, manifest.Set(o, use.at, res.Source.Name))
				}
			}
			manifest.Apply(edits) // berth wrote this YAML, so it has nothing to refuse
			plain[i], pr.aliases[trace.KeyOf(o.Root)] = o.Root, own
		}
	}
	return plain
}

// checkNameUses finds the references that berth wrote and that kustomize does
// not rename along with the object that they name.
func (pr *proof) checkNameUses(build []*manifest.Node) {
	builtName := map[trace.Key]string{}
	for key, res := range pr.renamedOriginals() {
		source := clusterKey(res.Source.Kind, res.Source.Name)
		builtName[source] = max(builtName[source], key.Name)
	}
	for _, n := range build {
		res := pr.resources[trace.KeyOf(n)]
		if res == nil || len(builtName) == 0 {
			continue
		}
		for _, use := range pr.rules.nameUses(n) {
			named := clusterKey(use.of.Kind, n.Get(use.at...).Text())
			written := res.Source.Written(use.at) || slices.ContainsFunc(res.Steps, func(s trace.Step) bool { return s.Patch.Object.Changed() })
			if builtName[named] == "" || !written || pr.resources[named] != nil {
				continue
			}
			pr.fail(res, rule.Finding{
				At: use.at,
				Message: fmt.Sprintf("%s renames %s %q to %q but not the reference to it at %s, so that %[2]s would be missing",
					pr.k.Name, use.of.Noun, named.Name, builtName[named], use.at),
				Advice: "save this as name-reference.yaml and list it under `configurations:` in the kustomization " +
					"(berth ships one for all its kinds as generators/kustomize/name-reference.yaml):\n" + use.nameReference(res.Source.Kind),
			})
			break
		}
	}
}

func (use nameUse) nameReference(user manifest.Kind) string {
	keys := slices.DeleteFunc(slices.Clone(use.at), func(step string) bool { return hasIndex(manifest.Path{step}) })
	return fmt.Sprintf("nameReference:\n- kind: %s\n  group: %s\n  fieldSpecs:\n  - kind: %s\n    path: %s",
		use.of.Kind.Name, use.of.Kind.Group, user.Name, trace.ToPointer(keys)[1:])
}
