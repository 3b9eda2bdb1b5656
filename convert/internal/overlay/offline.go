package overlay

import (
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/berth/berth/convert/internal/manifest"
)

// offline returns the kustomization with only what is on the disk. kustomize
// downloads files and runs git whatever file system it is given, so each
// reference that it gets is checked here and starts with "./".
//
// Deprecated fields take their current form, as kustomize would otherwise
// print warnings of its own.
func (b *builder) offline(k *kustomization) ([]byte, error) {
	var c types.Kustomization
	if err := c.Unmarshal(b.side(k.object).JSON()); err != nil {
		return nil, err
	}
	c.FixKustomization()
	local := func(name string) string { return "./" + relative(k.dir, name) }
	onDisk := func(refs []string) (kept []string) {
		for _, ref := range refs {
			if name := b.localFile(k, ref); name != "" {
				kept = append(kept, local(name))
			}
		}
		return kept
	}
	notBuiltin := func(ref string) bool { return !b.isBuiltin(k, ref) }

	out := types.Kustomization{
		TypeMeta: c.TypeMeta, MetaData: &types.ObjectMeta{Name: "never-empty"},
		NamePrefix: k.setting("namePrefix"), NameSuffix: k.setting("nameSuffix"), Namespace: k.setting("namespace"),
		Labels: c.Labels, CommonAnnotations: c.CommonAnnotations, Images: c.Images, GeneratorOptions: c.GeneratorOptions,
		Crds: onDisk(c.Crds), Configurations: onDisk(c.Configurations),
		Generators: slices.DeleteFunc(c.Generators, notBuiltin),
	}
	if pairs := stringMap(field(b.side(k.object), "commonLabels")); len(pairs) > 0 {
		out.Labels = append(out.Labels, types.Label{Pairs: pairs, IncludeSelectors: true})
	}
	if schema := onDisk([]string{c.OpenAPI["path"]}); schema != nil {
		out.OpenAPI = map[string]string{"path": schema[0]}
	}
	for _, ref := range k.resources {
		out.Resources = append(out.Resources, local(ref.path))
	}
	for _, ref := range k.components {
		out.Components = append(out.Components, local(ref.path))
	}
	for _, e := range k.entries {
		if e.overLimit != nil {
			return nil, e.overLimit
		}
		for _, p := range b.patchesOf(e, local) {
			if e.late {
				out.Transformers = append(out.Transformers, builtin("PatchTransformer", len(out.Transformers), manifest.NewNode(p)))
			} else {
				out.Patches = append(out.Patches, p)
			}
		}
	}
	if !b.bare {
		out.Replicas = c.Replicas
		missing := func(g types.GeneratorArgs) bool {
			sources := slices.Clone(g.EnvSources)
			for _, source := range g.FileSources {
				sources = append(sources, source[strings.IndexByte(source, '=')+1:])
			}
			for _, source := range sources {
				b.generatorFiles[b.localFile(k, source)] = true
			}
			return len(onDisk(sources)) < len(sources)
		}
		out.ConfigMapGenerator = slices.DeleteFunc(c.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return missing(g.GeneratorArgs) })
		out.SecretGenerator = slices.DeleteFunc(c.SecretGenerator, func(g types.SecretArgs) bool { return missing(g.GeneratorArgs) })
		// As a transformer, to stay behind the late patches.
		replacements := slices.DeleteFunc(c.Replacements, func(r types.ReplacementField) bool { return strings.Contains(r.Path, "://") })
		if len(replacements) > 0 {
			config := manifest.NewNode(manifest.Map{{Key: "replacements", Value: replacements}})
			out.Transformers = append(out.Transformers, builtin("ReplacementTransformer", 0, config))
		}
	}
	out.Transformers = append(out.Transformers, slices.DeleteFunc(c.Transformers, notBuiltin)...)
	return json.Marshal(out)
}

// patchesOf leaves out a patch whose target may be in a part that is left out,
// as kustomize would stop at it.
func (b *builder) patchesOf(e *entry, local func(string) string) (patches []types.Patch) {
	var p types.Patch
	item := e.item(b.side)
	if item.IsMap() {
		_ = json.Unmarshal(item.JSON(), &p) // offline has checked it
	}
	if e.inline == nil {
		p.Path = local(e.path)
	} else {
		p.Patch = b.side(e.owner).Get(e.inline...).Text()
	}
	if !b.partial || p.Target != nil || !slices.ContainsFunc(e.patches, func(p *patch) bool { return !b.matched[p] }) {
		return []types.Patch{p}
	}
	for _, part := range e.patches {
		if b.matched[part] {
			patches = append(patches, types.Patch{Patch: manifest.YAML(b.side(part.object)), Options: p.Options})
		}
	}
	return patches
}

func builtin(kind string, serial int, config *manifest.Node) string {
	m := manifest.Map{
		{Key: "apiVersion", Value: "builtin"}, {Key: "kind", Value: kind},
		{Key: "metadata", Value: manifest.Map{{Key: "name", Value: "berth" + strings.Repeat("-x", serial)}}},
	}
	for _, e := range config.Entries() {
		m = append(m, manifest.Pair{Key: e.Key, Value: e.Value})
	}
	return manifest.YAML(m)
}

// isBuiltin reports whether an item of generators or transformers configures
// only parts of kustomize itself that stay on the disk.
func (r *Repo) isBuiltin(k *kustomization, ref string) bool {
	f := &manifest.File{Name: "plugin.yaml", Data: []byte(ref)}
	if name := r.localFile(k, ref); name != "" && !strings.Contains(ref, ":") && !strings.HasPrefix(strings.ToLower(ref), "github.com") {
		f.Data, _ = r.disk.bytes(name) // an unreadable one has no objects
	}
	manifest.Read(f)
	return len(f.Errors) == 0 && len(f.Objects()) > 0 && !slices.ContainsFunc(f.Objects(), func(o *manifest.Object) bool {
		return o.APIVersion != "builtin" || o.Kind.Name == "HelmChartInflationGenerator" ||
			o.Root.Get("metadata", "annotations") != nil || namesURL(o.Root, "") || holdsTextOverLimit(o.Root)
	})
}

// namesURL reports whether a plugin's config has a URL anywhere but in a value to write.
func namesURL(n *manifest.Node, key string) bool {
	if slices.Contains([]string{"patch", "jsonOp", "annotations", "literals"}, key) {
		return false
	}
	return strings.Contains(n.Text(), "://") ||
		slices.ContainsFunc(n.Items(), func(item *manifest.Node) bool { return namesURL(item, key) }) ||
		slices.ContainsFunc(n.Entries(), func(e manifest.Entry) bool { return namesURL(e.Value, e.Key) })
}
