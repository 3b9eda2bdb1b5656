package overlay

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// The API groups whose objects patch a build after kustomize has made it.
var deployers = []string{flux, "argoproj.io"}

const flux = "kustomize.toolkit.fluxcd.io"

// deployerPatches returns the patches that Flux and Argo CD objects apply: of those
// that were given and, if search is set, all in the repository.
func (r *Repo) deployerPatches(p *rule.Pass, search bool) (doubts []doubt) {
	files := slices.Clone(p.Files())
	if search {
		isYAML := func(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }
		for _, name := range r.disk.list(r.searched, isYAML) {
			if f := r.disk.files[name]; f != nil && (f.Role == manifest.Subject || len(f.Builds) > 0) {
				continue
			}
			// What cannot be read is not deployed either.
			if data, _ := r.disk.bytes(name); namesDeployer(data) {
				files = append(files, r.disk.manifest(name))
			}
		}
	}
	for _, f := range files {
		if f.Form == manifest.Template && namesDeployer(f.Data) {
			f = &manifest.File{Name: f.Name, Path: f.Path, Role: f.Role, Data: []byte(withoutActions(f.Text))}
			manifest.Read(f)
		}
		for _, o := range f.Outline() {
			if slices.Contains(deployers, o.Kind.Group) && o.Source == nil {
				o.Load()
				doubts = append(doubts, r.inlinePatches(o, specPath, nil)...)
			}
		}
	}
	return doubts
}

func namesDeployer(data []byte) bool {
	return slices.ContainsFunc(deployers, func(group string) bool { return bytes.Contains(data, []byte(group)) })
}

func (r *Repo) inlinePatches(o *manifest.Object, at manifest.Path, source *manifest.Node) (doubts []doubt) {
	n := o.Get(at)
	if ref := n.Get("path"); ref.IsString() {
		source = ref
	}
	entries := slices.DeleteFunc(entriesIn(o, at), func(e *entry) bool { return e.inline == nil })
	for _, e := range entries {
		if r.openEntry(e); len(e.patches) == 0 {
			e.patches = []*patch{{entry: e, object: anyPatch()}}
		}
	}
	dir := ""
	if len(entries) > 0 || n.Get("components").IsList() {
		dir = r.deployedFolder(o, source.Text())
	}
	for _, ref := range n.Get("components").Items() {
		// A given one that no kustomization includes is in doubt anyway.
		if k := r.byDir[r.disk.locate(dir, ref.Text())]; dir != "" && k != nil && (k.included || !k.reaches(r.isGiven)) {
			k.walk(func(k *kustomization) {
				r.open(k)
				entries = append(entries, k.entries...)
			})
		}
	}
	reaches := func(c change) bool {
		switch {
		case dir == "":
			// It deploys another repository, unless it was given along with the object.
			return o.File.Role == manifest.Subject
		case c.build == nil && o.Kind.Group != flux:
			return false // Argo CD patches only kustomizations
		}
		return under(c.dir, dir)
	}
	for _, e := range entries {
		for _, p := range e.patches {
			doubts = append(doubts, doubt{p, fmt.Sprintf("%s applies it after the build", o), reaches})
		}
	}
	for _, e := range n.Entries() {
		if !strings.HasPrefix(e.Key, "patches") {
			doubts = append(doubts, r.inlinePatches(o, at.Key(e.Key), source)...)
		}
	}
	for i := range n.Items() {
		doubts = append(doubts, r.inlinePatches(o, at.Index(i), source)...)
	}
	return doubts
}

// anyPatch stands for a patch that cannot be read.
func anyPatch() *manifest.Object {
	f := asFile(manifest.NewNode([]operation{{Op: "remove", Path: "/spec"}}))
	manifest.Read(f)
	return f.Objects()[0]
}

// deployedFolder finds a path that is written from the top of the repository
// around o, or returns "". Of a templated path it finds the fixed part. The top
// may be below the root, if one repository is kept inside another.
func (r *Repo) deployedFolder(o *manifest.Object, ref string) string {
	steps := strings.Split(ref, "/")
	if i := slices.IndexFunc(steps, func(step string) bool { return isFilledIn(step) || strings.Contains(step, "{{") }); i >= 0 {
		ref = strings.Join(steps[:i], "/")
	}
	for _, top := range r.searched {
		top = clean(top)
		if !under(clean(o.File.Path), top) {
			continue
		}
		for _, step := range strings.Split(relative(top, clean(o.File.Path)), "/") {
			name := r.disk.resolve(path.Join(top, ref))
			if _, isDir := r.disk.stat(name); isDir {
				return name
			}
			top = path.Join(top, step)
		}
	}
	return ""
}

// filled stands for what a template action gives.
const filled = "<templated>"

// An ApplicationSet or a chart fills in its template, patches included, before it is YAML.
var (
	action     = regexp.MustCompile(`\{\{.*?\}\}`)
	actionLine = regexp.MustCompile(`(?m)^[ \t]*(\{\{[^}\n]*\}\}[ \t]*)+$`)
)

// withoutActions makes a template readable, and keeps its lines.
func withoutActions(text string) string {
	return action.ReplaceAllLiteralString(actionLine.ReplaceAllString(text, ""), filled)
}

// isFilledIn reports whether a deployer completes or decrypts text, which may then be anything.
func isFilledIn(text string) bool {
	return action.MatchString(text) || strings.Contains(text, filled) || strings.HasPrefix(text, "ENC[") || manifest.HasPlaceholder(text)
}
