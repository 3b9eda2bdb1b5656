package overlay

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// kustomize keeps its OpenAPI schema and its limits in globals.
var kustomizeLock sync.Mutex

// withKustomize runs code of kustomize, which panics on some malformed input.
func withKustomize(run func() error) (err error) {
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	defer func(limit int64) { jsonpatch.AccumulatedCopySizeLimit = limit }(jsonpatch.AccumulatedCopySizeLimit)
	jsonpatch.AccumulatedCopySizeLimit = maxCopied
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("kustomize gave up: %v", p)
		}
	}()
	return run()
}

// A builder is the file system that kustomize sees for one build. It can only
// be read.
type builder struct {
	filesys.FileSystem // empty; it stands in for the methods that a build never calls
	*Repo
	top     *kustomization
	side    side
	edited  bool
	partial bool
	// bare leaves out the steps that fail when they name a missing object.
	bare    bool
	matched map[*patch]bool
	// generatorFiles are read with their edits on both sides. What a generator
	// makes of one is only text, which migrating the old build would not touch.
	generatorFiles map[string]bool
	// invalid is why a file cannot be read; kustomize would call it missing.
	invalid error
}

// newBuilder starts on the old sources.
func (r *Repo) newBuilder(k *kustomization) *builder {
	b := &builder{Repo: r, top: k, side: oldSide, partial: k.isPartial(), matched: map[*patch]bool{}, generatorFiles: map[string]bool{}}
	for _, side := range []side{newSide, oldSide} {
		for _, res := range (tracer{Repo: r, side: side, kinds: r.rules.edited()}).trace(k, nil) {
			for _, s := range res.steps {
				b.matched[s.patch] = true
			}
		}
	}
	return b
}

func (b *builder) build() (objects []*manifest.Node, err error) {
	b.FileSystem = filesys.MakeFsInMemory()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone // as Flux builds
	err = withKustomize(func() error {
		built, err := krusty.MakeKustomizer(options).Run(b, toKustomize(b.top.dir))
		if err != nil {
			return err
		}
		for _, res := range built.Resources() {
			n, err := fromKustomize(&res.RNode)
			if err != nil {
				return err
			}
			objects = append(objects, n)
		}
		return nil
	})
	return objects, cmp.Or(b.invalid, err)
}

func toKustomize(name string) string { return filepath.FromSlash(path.Join("/", name)) }

func (b *builder) fromKustomize(name string) string { return b.disk.resolve(filepath.ToSlash(name)) }

func (b *builder) ReadFile(name string) ([]byte, error) {
	names := konfig.RecognizedKustomizationFileNames()
	dir := b.fromKustomize(filepath.Dir(name))
	k := b.byDir[dir]
	if dir == b.top.dir {
		k = b.top
	}
	if k != nil && slices.Contains(names, filepath.Base(name)) {
		if filepath.Base(name) != names[0] {
			return nil, fs.ErrNotExist
		}
		data, err := b.offline(k)
		if err != nil {
			b.invalid = fmt.Errorf("%s: %w", k.place(rule.Finding{}).File.Name, err)
		}
		return data, err
	}
	if slices.Contains(names, filepath.Base(name)) {
		return nil, fs.ErrNotExist // one that we could not read has not been made safe
	}
	resolved := b.fromKustomize(name)
	data, err := b.content(resolved)
	if over := manifest.OverLimit(string(data)); over != nil {
		b.invalid = fmt.Errorf("%s: %w", b.disk.name(resolved), over)
		return nil, b.invalid
	}
	return data, err
}

// content returns a file as this side of the migration has it.
func (b *builder) content(name string) ([]byte, error) {
	f := b.disk.files[name]
	switch {
	case f == nil:
		return b.disk.bytes(name)
	case len(f.Errors) > 0:
		return nil, fmt.Errorf("%s: %w", f.Name, f.Errors[0])
	case f.Changed() && (b.edited || b.generatorFiles[name] && !f.Listed && !f.Patch):
		return f.Bytes(), nil
	}
	return []byte(f.Text), nil
}

func (b *builder) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	resolved := b.fromKustomize(name)
	switch isFile, isDir := b.disk.stat(resolved); {
	case isDir:
		return filesys.ConfirmedDir(toKustomize(resolved)), "", nil
	case isFile:
		return filesys.ConfirmedDir(toKustomize(path.Dir(resolved))), path.Base(resolved), nil
	}
	return "", "", &fs.PathError{Op: "open", Path: b.disk.name(resolved), Err: fs.ErrNotExist}
}

func (b *builder) IsDir(name string) bool {
	_, isDir := b.disk.stat(b.fromKustomize(name))
	return isDir
}

func (b *builder) Exists(name string) bool {
	isFile, isDir := b.disk.stat(b.fromKustomize(name))
	return isFile || isDir
}
