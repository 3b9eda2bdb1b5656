package trace

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/tree"
)

// IsInline reports whether an item that may name a file is the text of one instead.
func IsInline(item string) bool { return strings.Contains(item, "\n") || strings.HasPrefix(item, "{") }

// Builtins returns what to give kustomize for an item of generators or
// transformers, or nil unless that configures only parts of kustomize itself that stay on the disk.
func (g *Graph) Builtins(k *Kustomization, ref string) (refs []string) {
	if IsInline(ref) {
		if isBuiltin([]byte(ref)) {
			return []string{ref}
		}
		return nil
	}
	names := []string{g.LocalFile(k, ref)}
	if folder := g.At(g.Join(k.Dir, ref)); folder != nil && !IsRemote(ref) && !folder.loading && !folder.Has(altersConfigs) {
		names = nil
		for _, inner := range folder.Parts() {
			for _, ref := range inner.Resources {
				if ref.Inner == nil {
					names = append(names, ref.Path)
				}
			}
		}
	}
	for _, name := range names {
		if data, _ := g.Bytes(name); !isBuiltin(data) { // an unreadable one has no objects
			return nil
		}
		refs = append(refs, "./"+tree.Relative(k.Dir, name))
	}
	return refs
}

// altersConfigs reports whether a kustomization of plugins does more than list them.
func altersConfigs(k *Kustomization) bool {
	return len(k.LeftOut) > 0 || slices.ContainsFunc(k.Object.Root.Entries(), func(e manifest.Entry) bool {
		return !slices.Contains([]string{"apiVersion", "kind", "metadata", "resources"}, e.Key)
	})
}

func isBuiltin(config []byte) bool {
	f := &manifest.File{Name: "plugin.yaml", Data: config}
	manifest.Read(f)
	return len(f.Errors) == 0 && len(f.Objects()) > 0 && !slices.ContainsFunc(f.Objects(), func(o *manifest.Object) bool {
		isFunction := o.Root.Get("metadata").MayHold(manifest.Words{"/function", "configFn", "/container"}.AreIn)
		return o.APIVersion != "builtin" || o.Kind.Name == chartGenerator || isFunction || namesURL(o.Root, "") || holdsTextOverLimit(o.Root)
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

// holdsTextOverLimit reports whether a string in n, such as a transformer's patch, passes the limit on aliases.
func holdsTextOverLimit(n *manifest.Node) bool {
	return AnyText(n, func(text string) bool { return manifest.OverLimit(text) != nil })
}

// openTransformers finds the patches of the transformers of k, also of those
// that are left out, such as the ones in a folder of their own.
func (g *Graph) openTransformers(k *Kustomization) {
	for i, item := range Field(k.Object.Root, "transformers").Items() {
		var configs []*Patch
		files := []*manifest.File{g.Manifest(g.LocalFile(k, item.Text()))}
		if folder := g.byDir[g.Join(k.Dir, item.Text())]; folder != nil && folder != k && item.Text() != "" {
			g.Open(folder)
			files = folder.Files()
		} else if IsInline(item.Text()) {
			text := &Entry{Owner: k.Object, Inline: PathIgnoringCase(k.Object.Root, "transformers").Index(i)}
			g.OpenEntry(text)
			configs = text.Patches
		}
		for _, f := range slices.DeleteFunc(files, func(f *manifest.File) bool { return f == nil }) {
			for _, o := range f.Objects() {
				configs = append(configs, &Patch{Object: o})
			}
		}
		isBuilt := g.Builtins(k, item.Text()) != nil
		for _, config := range configs {
			for _, e := range g.transformerEntries(k, config) {
				if g.OpenEntry(e); !isBuilt {
					k.Skipped = append(k.Skipped, Skipped{e, "its transformer is left out of " + k.Name})
				} else if e.OverLimit == nil {
					k.transformers = append(k.transformers, e)
				}
			}
		}
	}
}

// transformerEntries returns the patches of config, if it is that of one of kustomize's patch transformers.
func (g *Graph) transformerEntries(k *Kustomization, config *Patch) (entries []*Entry) {
	o := config.Object
	if o.APIVersion != "builtin" || !strings.HasPrefix(o.Kind.Name, "Patch") {
		return nil
	}
	for _, key := range []string{"patch", "patches", "jsonOp"} {
		if e := (&Entry{Owner: o, Inline: PathIgnoringCase(o.Root, key)}); Field(o.Root, key).IsString() {
			if config.Entry != nil {
				e.Within = config
			}
			entries = append(entries, e)
		}
	}
	for _, ref := range slices.Concat(Field(o.Root, "paths").Items(), []*manifest.Node{Field(o.Root, "path")}) {
		if name := g.LocalFile(k, ref.Text()); name != "" {
			entries = append(entries, &Entry{Owner: o, Path: name})
		}
	}
	return entries
}

// Patches returns all of the build, with those of its transformers.
func (k *Kustomization) Patches() (patches []*Patch) {
	for _, inner := range k.Parts() {
		for _, e := range slices.Concat(inner.Entries, inner.transformers) {
			patches = append(patches, e.Patches...)
		}
	}
	return patches
}
