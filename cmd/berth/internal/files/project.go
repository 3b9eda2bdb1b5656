package files

import (
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
)

// The usual folders of a kustomize or Flux project, which have the rest of it beside them.
var layerFolders = []string{"base", "bases", "clusters", "components", "overlays"}

// project stands in for the repository outside git. It returns the folder above
// the outermost kustomization or layer around folder, or the working directory
// if that is further out. With neither around, it returns "".
func project(folder string) (top string) {
	if isShared(folder) && hasKustomization(folder) {
		return folder
	}
	cwd, _ := realPath(".") // without it, only the layers count
	for dir := folder; !isShared(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		switch {
		case hasKustomization(dir) || slices.Contains(layerFolders, filepath.Base(dir)):
			if top = filepath.Dir(dir); isShared(top) {
				top = dir
			}
		case top != "" && dir == cwd:
			top = dir
		}
	}
	return top
}

func isShared(dir string) bool {
	return slices.ContainsFunc(sharedFolders(), func(name string) bool { return holds(dir, []string{name}) })
}

// sharedFolders hold much that is unrelated, as do those above them, and take long to search.
func sharedFolders() (folders []string) {
	home, _ := os.UserHomeDir() // there may be none
	for _, name := range []string{home, os.TempDir()} {
		if real, err := filepath.EvalSymlinks(name); err == nil && filepath.IsAbs(real) {
			folders = append(folders, real)
		}
	}
	return folders
}

func hasKustomization(folder string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

// ConfigName is that of the config which is read when none is named.
const ConfigName = ".berth.yaml"

// FindConfig returns the config at the top of the git repository around the
// first of paths, or else the one in the working directory, or "".
func FindConfig(paths []string) string {
	cwd, err := realPath(".")
	if err != nil {
		return ""
	}
	top := repository(cwd)
	if len(paths) > 0 && paths[0] != Stdin {
		if real, err := realPath(paths[0]); err == nil && repository(real) != "" {
			top = repository(real)
		}
	}
	for _, folder := range []string{top, cwd} {
		// The working directory's config says nothing of another repository.
		if name := filepath.Join(folder, ConfigName); folder != "" && exists(name) && (top == "" || holds(top, []string{name})) {
			if rel, err := filepath.Rel(cwd, name); err == nil {
				return rel
			}
			return name
		}
	}
	return ""
}
