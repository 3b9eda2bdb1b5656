package appset

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert/internal/manifest"
)

func (s *set) git(generator *manifest.Node, at manifest.Path) (rows []row, err error) {
	repository := s.Repository(cmp.Or(generator.Get("directories", "[0]", "path").Text(), generator.Get("files", "[0]", "path").Text()))
	if repository == nil {
		return nil, errors.New("the git generator reads another repository")
	}
	prefix := generator.Get("pathParamPrefix").Text()
	if folders := generator.Get("directories"); !folders.IsEmpty() {
		for _, dir := range chosen(repository, folders, foldersLike) {
			rows = append(rows, s.pathRow(prefix, dir, ""))
		}
		return s.withValues(rows, generator, at)
	}
	for _, name := range chosen(repository, generator.Get("files"), filesLike) {
		data, err := fs.ReadFile(repository, name)
		var content any
		if err != nil || yaml.Unmarshal(data, &content) != nil {
			return nil, fmt.Errorf("the git generator cannot read %s", name)
		}
		items, isList := parameters(content, Origin{File: name}).([]any)
		if !isList {
			items = []any{parameters(content, Origin{File: name})}
		}
		for _, item := range items {
			members, _ := item.(map[string]any)
			r := s.row(merged(members, nil))
			maps.Copy(r, s.pathRow(prefix, path.Dir(name), path.Base(name)))
			rows = append(rows, r)
		}
	}
	return s.withValues(rows, generator, at)
}

// chosen returns, sorted, what some of the patterns match and none excludes.
func chosen(repository fs.FS, patterns *manifest.Node, like func(fs.FS, string) []string) []string {
	isExcluded := map[string]bool{}
	for _, p := range patterns.Items() {
		excludes, _ := p.Get("exclude").Bool()
		for _, name := range like(repository, p.Get("path").Text()) {
			isExcluded[name] = isExcluded[name] || excludes
		}
	}
	maps.DeleteFunc(isExcluded, func(_ string, excluded bool) bool { return excluded })
	return slices.Sorted(maps.Keys(isExcluded))
}

func foldersLike(repository fs.FS, pattern string) []string {
	names, _ := fs.Glob(repository, pattern) // a malformed pattern matches nothing
	return slices.DeleteFunc(names, func(name string) bool {
		info, err := fs.Stat(repository, name)
		return err != nil || !info.IsDir() || strings.Contains("/"+name, "/.")
	})
}

// filesLike matches as "git ls-files" does, where * crosses folders.
func filesLike(repository fs.FS, pattern string) (names []string) {
	pattern = path.Clean(pattern)
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".", `\[!`, "[^", `\[`, "[", `\]`, "]")
	like, err := regexp.Compile("^" + wildcards.Replace(regexp.QuoteMeta(pattern)) + "$")
	if err != nil {
		return nil
	}
	start := path.Dir(pattern[:strings.IndexAny(pattern+"*", "*?[")])
	_ = fs.WalkDir(repository, start, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // the folder may be absent
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir() && like.MatchString(name):
			names = append(names, name)
		}
		return nil
	})
	return names
}

// pathRow returns the parameters that describe a folder, and the file in it if there is one.
func (s *set) pathRow(prefix, dir, file string) row {
	members := map[string]any{"basename": path.Base(dir), "basenameNormalized": normalize(path.Base(dir))}
	if file != "" {
		members["filename"], members["filenameNormalized"] = file, normalize(file)
	}
	whole := map[string]any{"path": members}
	var segments []any
	for i, segment := range strings.Split(dir, "/") {
		if segments = append(segments, segment); !s.isGo {
			whole[fmt.Sprintf("path[%d]", i)] = segment
		}
	}
	if s.isGo {
		members["path"], members["segments"] = dir, segments
	}
	if prefix != "" {
		whole = map[string]any{prefix: whole}
	}
	r := s.row(parameters(whole, Origin{}).(map[string]any))
	if !s.isGo {
		r[strings.TrimPrefix(prefix+".path", ".")] = parameter{value: dir}
	}
	return r
}
