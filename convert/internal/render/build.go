package render

import (
	"cmp"
	"errors"
	"io"
	"log"
	"os"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
)

// A Request asks for the build of an open kustomization.
type Request struct {
	Kustomization *trace.Kustomization
	Side          trace.Side
	AsWritten     bool
	// Patches take the place of those of its Overlay, unless they are nil.
	Patches []types.Patch
	// EditedInputs has generators read their files with the edits, whatever the side.
	EditedInputs bool

	hasCharts bool // so its folder does not tell what it builds
}

// A Build is what kustomize makes, before a deployer fills anything in. It is shared, and never changed.
type Build struct {
	Objects []*manifest.Node
	// Bare means that it lacks the steps that fail when they name an object of a part that is left out.
	Bare bool
	// Err quotes no value of the input.
	Err error
	// Invalid means that Err is about a kustomization itself, so that no missing part could cure it.
	Invalid bool
}

type buildKey struct {
	dir, top                      string
	side                          trace.Side
	asWritten, editedInputs, bare bool
	withCharts                    *trace.Kustomization
}

var errExplodes = errors.New("it includes the same kustomizations over and over, which multiplies its size")

// Build runs kustomize.
func (r *Renderer) Build(req Request) *Build {
	k := req.Kustomization
	if k.Explodes() {
		return &Build{Err: errExplodes, Invalid: true}
	}
	if !k.Reads(r.IsChanged) { // so that what the fixes leave alone is built once
		req.Side = trace.Before
	}
	req.EditedInputs = req.EditedInputs && k.Has(func(k *trace.Kustomization) bool { return slices.ContainsFunc(k.Inputs, r.IsChanged) })
	build := r.build(req, false)
	if build.Err != nil && !build.Invalid && k.IsPartial() {
		if bare := r.build(req, true); bare.Err == nil {
			return bare
		}
	}
	return build
}

func (r *Renderer) build(req Request, bare bool) *Build {
	b := &builder{FileSystem: filesys.MakeFsInMemory(), Renderer: r, Request: req, bare: bare, configs: map[string]config{}}
	if req.Kustomization.IsPartial() {
		b.matched = r.Matched(req.Kustomization, req.Side)
	}
	top := b.configOf(req.Kustomization)
	if top.err != nil {
		return &Build{Err: top.err, Invalid: true}
	}
	key := buildKey{req.Kustomization.Dir, string(top.text), req.Side, req.AsWritten, req.EditedInputs, bare, nil}
	if req.hasCharts {
		key.withCharts = req.Kustomization
	}
	return r.builds.Get(key, func() *Build {
		if req.AsWritten {
			return b.asWritten()
		}
		for _, k := range req.Kustomization.Parts() {
			c := b.configOf(k)
			if c.err != nil {
				return &Build{Err: c.err, Invalid: true}
			}
			if _, seen := b.configs[k.Dir]; !seen { // a deployer's takes the place of its folder's
				b.configs[k.Dir] = c
			}
		}
		b.strips, b.patchedInSchemas = !r.Whole, patchedInSchemas(req.Kustomization)
		objects, err := b.run()
		if err != nil && len(b.aside) > 0 { // something may look into a schema
			b.strips, b.aside = false, nil
			objects, err = b.run()
		}
		return &Build{Objects: objects, Bare: bare, Err: err}
	})
}

func (b *builder) asWritten() *Build {
	build := &Build{}
	for _, res := range (trace.Tracer{Graph: b.Graph, Side: b.Side}).Trace(b.Kustomization) {
		build.Objects = append(build.Objects, res.State)
	}
	return build
}

// kustomize warns of deprecated fields straight on the process's standard error.
// berth gives those fields their current form, but vars and patchesJson6902 have none that does the same.
var quiet = trace.Override{Set: func() (restore func()) {
	stderr, logged := os.Stderr, log.Writer()
	os.Stderr = nil // a write to it fails, and does no more
	log.SetOutput(io.Discard)
	return func() {
		os.Stderr = stderr
		log.SetOutput(logged)
	}
}}

func (b *builder) run() (objects []*manifest.Node, err error) {
	ownSchema := false
	for _, c := range b.configs {
		if ownSchema = ownSchema || c.hasSchema; c.warns {
			defer quiet.Hold()()
		}
	}
	return b.share(func() ([]*manifest.Node, error) { return b.kustomize(ownSchema) })
}

func (b *builder) kustomize(ownSchema bool) (objects []*manifest.Node, err error) {
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone // as Flux builds
	err = trace.WithKustomize(ownSchema, func() error {
		built, err := krusty.MakeKustomizer(options).Run(b, toKustomize(b.Kustomization.Dir))
		if err != nil {
			return err
		}
		for _, res := range built.Resources() {
			n, err := manifest.FromKustomize(res.YNode(), b.aside)
			if err != nil {
				return err
			}
			objects = append(objects, n)
		}
		return nil
	})
	if err != nil {
		return nil, cmp.Or(b.invalid, b.explain(err))
	}
	return objects, nil
}
