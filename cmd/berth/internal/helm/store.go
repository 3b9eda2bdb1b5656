package helm

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/berth/berth/convert/chart"
)

// A Store holds remote charts: those in the folders that the user gave, and those that Pull has put in the cache.
type Store struct {
	cache string
	given func() map[string][]stored // by name
	outer *Store
}

// A stored chart is an archive or a folder below a folder of the disk, or else of files.
type stored struct {
	version, dir, name string
	files              fs.FS
}

// CacheFolder returns where pulled charts are kept, or "" if the user has no such place.
func CacheFolder() string {
	if dir := os.Getenv("BERTH_CACHE"); dir != "" {
		return filepath.Join(dir, "charts")
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "berth", "charts")
	}
	return ""
}

// NewStore fails if one of folders is none. It searches them only when a chart is asked for.
func NewStore(cache string, folders []string) (*Store, error) {
	for _, dir := range folders {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("charts: %s is not a folder", dir)
		}
	}
	tops := make([]stored, len(folders))
	for i, dir := range folders {
		tops[i] = stored{dir: dir, files: os.DirFS(dir)}
	}
	return &Store{cache: cache, given: sync.OnceValue(func() map[string][]stored { return index(tops) })}, nil
}

// With returns a store in which the charts of further folders outrank those of the same name.
func (s *Store) With(folders []fs.FS) *Store {
	if len(folders) == 0 {
		return s
	}
	tops := make([]stored, len(folders))
	for i, files := range folders {
		tops[i].files = files
	}
	return &Store{cache: s.cache, given: sync.OnceValue(func() map[string][]stored { return index(tops) }), outer: s}
}

func index(tops []stored) map[string][]stored {
	byName := map[string][]stored{}
	for _, top := range tops {
		fsys := top.files
		// What cannot be read is no chart, and so is reported as missing.
		_ = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			m, next := parseMetadata(), error(nil)
			if entry.IsDir() {
				if data, err := fs.ReadFile(fsys, path.Join(name, "Chart.yaml")); err == nil {
					m, next = parseMetadata(data), fs.SkipDir
				}
			} else if ending := path.Ext(name); ending == ".tgz" || ending == ".chart" { // as in Helm 4's own cache
				if f, err := fsys.Open(name); err == nil {
					defer f.Close()
					m = archiveMetadata(f)
				}
			}
			if m.Name != "" {
				byName[m.Name] = append(byName[m.Name], stored{m.Version, top.dir, name, fsys})
			}
			return next
		})
	}
	return byName
}

// shelf returns the cache's folder for the versions of one chart of one repository.
func (s *Store) shelf(remote chart.Remote) string {
	sum := sha256.Sum256([]byte(remote.Origin() + "\n" + remote.Name))
	return filepath.Join(s.cache, fmt.Sprintf("%s-%x", url.QueryEscape(path.Base(remote.Name)), sum[:12]))
}

func (s *Store) cached(remote chart.Remote) (all []stored) {
	if s.cache == "" {
		return nil
	}
	entries, _ := os.ReadDir(s.shelf(remote)) // there is none before the first pull
	for _, entry := range entries {
		if escaped, ok := strings.CutSuffix(entry.Name(), ".tgz"); ok {
			version, _ := url.QueryUnescape(escaped)
			all = append(all, stored{version: version, dir: s.shelf(remote), name: entry.Name()})
		}
	}
	return all
}

// newest returns the version that Helm would choose for wanted.
func newest(versions []stored, wanted string) (best stored, ok bool) {
	if wanted == "" {
		wanted = "*"
	}
	allowed, _ := semver.NewConstraint(wanted) // a digest is no range
	var highest *semver.Version
	for _, s := range versions {
		if s.version == wanted {
			return s, true
		}
		if v, err := semver.NewVersion(s.version); err == nil && allowed != nil && allowed.Check(v) && (highest == nil || v.GreaterThan(highest)) {
			best, highest = s, v
		}
	}
	return best, highest != nil
}

// open returns a nil bundle if the chart is not at hand. With an error it may return a part.
func (s *Store) open(remote chart.Remote) (b *bundle, version string, err error) {
	found, ok := newest(s.given()[remote.Name], remote.Version)
	if !ok && s.outer != nil {
		return s.outer.open(remote)
	} else if !ok {
		if found, ok = newest(s.cached(remote), remote.Version); !ok {
			return nil, "", nil
		}
	}
	if found.dir != "" {
		root, err := os.OpenRoot(found.dir) // links lead nowhere else
		if err != nil {
			return nil, "", err
		}
		defer root.Close()
		found.files = root.FS()
	}
	r := newReader(found.files)
	if b = r.chart(found.name); len(r.problems) > 0 {
		err = errors.New(r.problems[0].Reason)
	}
	if b == nil {
		return nil, "", err
	}
	b.forgetFolders()
	return b, found.version, err
}

// forgetFolders is for a chart that is not in the source's FS.
func (b *bundle) forgetFolders() {
	b.Dir = ""
	for _, sub := range b.Subcharts {
		sub.forgetFolders()
	}
}
