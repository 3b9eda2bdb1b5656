package krm

import (
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/yaml"
)

// A Repository is where the kustomization that runs the function lies.
type Repository struct {
	Disk fs.FS
	// Roots are the folders of Disk to search for overlays, and Dir is that of the kustomization.
	Roots []string
	Dir   string
}

// A layer is one kustomization.
type layer struct {
	includes []string // folders
	renames  bool
	// classFields are those that its configurations declare to name a StorageClass.
	classFields []types.FieldSpec
}

// layers holds each layer by its folder.
type layers map[string]layer

// layers passes over what it cannot read, as kustomize would not build that either.
func (r Repository) layers() layers {
	all := layers{}
	for _, root := range r.Roots {
		_ = fs.WalkDir(r.Disk, root, func(name string, d fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case d.IsDir() && (d.Name() == ".git" || d.Name() == "node_modules"):
				return fs.SkipDir
			case d.Type().IsRegular() && slices.Contains(konfig.RecognizedKustomizationFileNames(), d.Name()):
				all[path.Dir(name)] = r.layer(name)
			}
			return nil
		})
	}
	return all
}

func (r Repository) layer(name string) (l layer) {
	var k types.Kustomization
	r.decode(name, &k)
	k.FixKustomization()
	dir := path.Dir(name)
	l.renames = k.NamePrefix+k.NameSuffix != ""
	for _, entry := range slices.Concat(k.Resources, k.Components) {
		l.includes = append(l.includes, path.Join(dir, entry))
	}
	for _, entry := range k.Configurations {
		var config struct {
			NameReference []struct {
				Kind       string
				FieldSpecs []types.FieldSpec
			}
		}
		r.decode(path.Join(dir, entry), &config)
		for _, target := range config.NameReference {
			if target.Kind == "StorageClass" {
				l.classFields = append(l.classFields, target.FieldSpecs...)
			}
		}
	}
	return l
}

func (r Repository) decode(name string, into any) {
	if info, err := fs.Stat(r.Disk, name); err == nil && info.Mode().IsRegular() {
		data, _ := fs.ReadFile(r.Disk, name)
		_ = kyaml.Unmarshal(data, into)
	}
}

// below returns dir and all that it includes.
func (all layers) below(dir string) []string {
	dirs := []string{dir}
	for i := 0; i < len(dirs); i++ {
		for _, next := range all[dirs[i]].includes {
			if _, isLayer := all[next]; isLayer && !slices.Contains(dirs, next) {
				dirs = append(dirs, next)
			}
		}
	}
	return dirs
}

// follow reports whether a build of dir renames r with its class. kustomize
// merges the configurations of all layers of a build.
func (all layers) follow(dir string, r reference) bool {
	return slices.ContainsFunc(all.below(dir), func(dir string) bool {
		return slices.ContainsFunc(all[dir].classFields, func(f types.FieldSpec) bool {
			return (f.Kind == "" || f.Kind == r.object.Kind) && strings.ReplaceAll(f.Path, "[]", "") == r.path
		})
	})
}

// breaking returns an overlay, by its path from dir, that renames the classes of
// dir in an outermost build which does not follow r. It returns "" if there is none.
func (all layers) breaking(dir string, r reference) string {
	included := map[string]bool{}
	for _, l := range all {
		for _, inner := range l.includes {
			included[inner] = true
		}
	}
	for _, top := range slices.Sorted(maps.Keys(all)) {
		if included[top] || all.follow(top, r) {
			continue
		}
		for _, overlay := range all.below(top) {
			if all[overlay].renames && slices.Contains(all.below(overlay)[1:], dir) {
				relative, _ := filepath.Rel(dir, overlay) // both are paths in one file system
				return filepath.ToSlash(relative)
			}
		}
	}
	return ""
}
