package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

// A config is a kustomization as kustomize gets it.
type config struct {
	text []byte
	// hasSchema means that it sets an OpenAPI schema, and warns that kustomize will print a warning.
	hasSchema, warns bool
	err              error
}

type configKey struct {
	k    *trace.Kustomization
	side trace.Side
}

func (b *builder) configOf(k *trace.Kustomization) config {
	compute := func() config {
		c, err := b.offline(k)
		if err != nil {
			return config{err: fmt.Errorf("%s: %w", k.Object.File.Name, err)}
		}
		text, err := json.Marshal(c)
		return config{text, c.OpenAPI != nil, len(*c.CheckDeprecatedFields()) > 0, err}
	}
	if k.Overlay != nil || b.matched != nil {
		return compute()
	}
	return b.Renderer.configs.Get(configKey{k, b.Side}, compute)
}

// offline returns the kustomization with only what is on the disk. kustomize
// downloads files and runs git whatever file system it is given, so each
// reference that it gets is checked here and starts with "./".
//
//nolint:staticcheck // users still write the deprecated fields
func (b *builder) offline(k *trace.Kustomization) (*types.Kustomization, error) {
	var c types.Kustomization
	if err := c.Unmarshal(b.Side.Of(k.Object).JSON()); err != nil {
		return nil, withoutText(err)
	}
	c.FixKustomization()
	if faults := c.EnforceFields(); faults != nil {
		return nil, errors.New(strings.Join(faults, "; "))
	}
	local := func(name string) string { return "./" + tree.Relative(k.Dir, name) }
	onDisk := func(refs []string) (kept []string) {
		for _, ref := range refs {
			if name := b.LocalFile(k, ref); name != "" {
				kept = append(kept, local(name))
			}
		}
		return kept
	}
	builtins := func(refs []string) (kept []string) {
		for _, ref := range refs {
			kept = append(kept, b.Builtins(k, ref)...)
		}
		return kept
	}

	out := &types.Kustomization{
		TypeMeta: c.TypeMeta, MetaData: &types.ObjectMeta{Name: "never-empty"},
		NamePrefix: c.NamePrefix, NameSuffix: c.NameSuffix, Namespace: c.Namespace,
		Labels: c.Labels, CommonAnnotations: c.CommonAnnotations, Images: c.Images, GeneratorOptions: c.GeneratorOptions,
		Crds: onDisk(c.Crds), Configurations: onDisk(c.Configurations),
		Generators: builtins(c.Generators), Transformers: builtins(c.Transformers),
	}
	if len(c.CommonLabels) > 0 {
		out.Labels = append(out.Labels, types.Label{Pairs: c.CommonLabels, IncludeSelectors: true})
	}
	if schema := onDisk([]string{c.OpenAPI["path"]}); schema != nil {
		out.OpenAPI = map[string]string{"path": schema[0]}
	}
	for _, ref := range k.Resources {
		out.Resources = append(out.Resources, local(ref.Path))
	}
	for _, ref := range k.Components {
		out.Components = append(out.Components, local(ref.Path))
	}
	for i, e := range k.Entries {
		switch patches := b.patchesOf(k, i, local); {
		case e.Added && b.Side == trace.Before:
		case e.OverLimit != nil:
			return nil, e.OverLimit
		case e.Late:
			out.PatchesJson6902 = append(out.PatchesJson6902, patches...)
		default:
			out.Patches = append(out.Patches, patches...)
		}
	}
	if !b.bare {
		// A generator's files often hold secrets, and are then not in the repository.
		keepPresent := func(g *types.GeneratorArgs) {
			g.EnvSources, g.FileSources = onDisk(g.EnvSources), slices.DeleteFunc(g.FileSources, func(source string) bool {
				return b.LocalFile(k, source[strings.IndexByte(source, '=')+1:]) == ""
			})
		}
		for i := range c.ConfigMapGenerator {
			keepPresent(&c.ConfigMapGenerator[i].GeneratorArgs)
		}
		for i := range c.SecretGenerator {
			keepPresent(&c.SecretGenerator[i].GeneratorArgs)
		}
		out.ConfigMapGenerator, out.SecretGenerator, out.Replicas = c.ConfigMapGenerator, c.SecretGenerator, c.Replicas
		out.Replacements = slices.DeleteFunc(c.Replacements, func(r types.ReplacementField) bool { return strings.Contains(r.Path, "://") })
		if len(c.Vars) > 0 {
			out.Vars = c.Vars
		}
	}
	if k.Overlay != nil {
		b.overlay(out, k.Overlay.Settings)
	}
	return out, nil
}

// overlay does what "kustomize edit" does for a deployer.
func (b *builder) overlay(c *types.Kustomization, s types.Kustomization) {
	c.Namespace, c.NamePrefix, c.NameSuffix = cmp.Or(s.Namespace, c.Namespace), cmp.Or(s.NamePrefix, c.NamePrefix), cmp.Or(s.NameSuffix, c.NameSuffix)
	c.Labels = append(c.Labels, s.Labels...)
	for key, value := range s.CommonAnnotations {
		if c.CommonAnnotations == nil {
			c.CommonAnnotations = map[string]string{}
		}
		c.CommonAnnotations[key] = value
	}
	for _, image := range s.Images {
		c.Images = append(slices.DeleteFunc(c.Images, func(own types.Image) bool { return own.Name == image.Name }), image)
	}
	if !b.bare {
		c.Replicas = append(c.Replicas, s.Replicas...)
	}
}

// patchesOf returns those of entry i of k. It leaves out a patch whose target
// may be in a part that is left out, as kustomize would stop at it.
func (b *builder) patchesOf(k *trace.Kustomization, i int, local func(string) string) (patches []types.Patch) {
	e, p := k.Entries[i], types.Patch{}
	if item := e.Item(b.Side); item.IsMap() {
		_ = json.Unmarshal(item.JSON(), &p) // offline has checked it
	}
	switch deployed := i - (len(k.Entries) - len(b.Patches)); {
	case e.Inline == nil && e.Path != "":
		p.Path = local(e.Path)
	case k.Overlay != nil && deployed >= 0:
		p = types.Patch{Patch: b.Patches[deployed].Patch, Target: b.Patches[deployed].Target, Options: b.Patches[deployed].Options}
	default:
		p.Path, p.Patch = "", b.Side.Of(e.Owner).Get(e.Inline...).Text()
	}
	if b.matched == nil || p.Target != nil || !slices.ContainsFunc(e.Patches, func(p *trace.Patch) bool { return !b.matched[p.Object] }) {
		return []types.Patch{p}
	}
	for _, part := range e.Patches {
		if b.matched[part.Object] {
			patches = append(patches, types.Patch{Patch: manifest.YAML(b.Side.Of(part.Object)), Options: p.Options})
		}
	}
	return patches
}
