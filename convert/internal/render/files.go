package render

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
)

// A builder is the file system that kustomize sees for one build. It can only be read.
type builder struct {
	filesys.FileSystem // empty; it stands in for the methods that a build never calls
	*Renderer
	Request
	// bare leaves out the steps that fail when they name a missing object.
	bare bool
	// matched has the patches with a target, if a part of the build is left out.
	matched map[*manifest.Object]bool
	configs map[string]config // by folder

	strips           bool
	patchedInSchemas string
	aside            map[string]*manifest.Node
	// invalid is why a file cannot be read; kustomize would call it missing.
	invalid error
	// asked has each path that kustomize has asked about, and whether it has read it.
	asked map[string]bool
}

func toKustomize(name string) string { return filepath.FromSlash(path.Join("/", name)) }

func (b *builder) fromKustomize(name string) string {
	b.note(name, false)
	return b.Resolve(filepath.ToSlash(name))
}

func (b *builder) ReadFile(name string) ([]byte, error) {
	b.note(name, true)
	if base := filepath.Base(name); trace.IsKustomization(base) {
		// One that berth could not read has not been made safe.
		if c, ok := b.configs[b.fromKustomize(filepath.Dir(name))]; ok && base == konfig.DefaultKustomizationFileName() {
			return c.text, nil
		}
		return nil, fs.ErrNotExist
	}
	resolved := b.fromKustomize(name)
	data, err := b.content(resolved)
	if over := manifest.OverLimit(string(data)); over != nil {
		b.invalid = fmt.Errorf("%s: %w", b.Name(resolved), over)
		return nil, b.invalid
	}
	return data, err
}

// content returns a file as this side of the migration has it.
func (b *builder) content(name string) ([]byte, error) {
	f := b.File(name)
	switch {
	case f == nil:
		return b.Bytes(name)
	case f.Patch && len(f.Errors) > 0:
		b.invalid = fmt.Errorf("%s: %w", f.Name, f.Errors[0])
		return nil, b.invalid
	case f.Changed() && (b.Side != trace.Before || b.EditedInputs && !f.Listed && !f.Patch):
		return f.Bytes(), nil
	case b.strips && !f.Patch && !f.Changed() && slices.ContainsFunc(f.Outline(), isCRD) && !b.Kustomization.Has(reads(name)):
		s := b.stripped.Get(strippedKey{f, b.patchedInSchemas}, func() stripped { return strip(f, b.patchedInSchemas) })
		if b.aside == nil {
			b.aside = map[string]*manifest.Node{}
		}
		maps.Copy(b.aside, s.aside)
		return s.text, nil
	}
	return []byte(f.Text), nil
}

// reads returns a test for the kustomizations whose generators read a file.
func reads(name string) func(*trace.Kustomization) bool {
	return func(k *trace.Kustomization) bool { return slices.Contains(k.Inputs, name) }
}

func (b *builder) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	switch resolved := b.fromKustomize(name); {
	case b.Tree.IsDir(resolved):
		return filesys.ConfirmedDir(toKustomize(resolved)), "", nil
	case b.IsFile(resolved):
		return filesys.ConfirmedDir(toKustomize(path.Dir(resolved))), path.Base(resolved), nil
	default:
		return "", "", &fs.PathError{Op: "open", Path: b.Name(resolved), Err: fs.ErrNotExist}
	}
}

func (b *builder) IsDir(name string) bool { return b.Tree.IsDir(b.fromKustomize(name)) }

func (b *builder) Exists(name string) bool { return b.IsDir(name) || b.IsFile(b.fromKustomize(name)) }
