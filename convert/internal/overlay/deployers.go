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
var deployers = []string{"kustomize.toolkit.fluxcd.io", "argoproj.io"}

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
				doubts = append(doubts, r.inlinePatches(o, specPath, "")...)
			}
		}
	}
	return doubts
}

func namesDeployer(data []byte) bool {
	return slices.ContainsFunc(deployers, func(group string) bool { return bytes.Contains(data, []byte(group)) })
}

func (r *Repo) inlinePatches(o *manifest.Object, at manifest.Path, dir string) (doubts []doubt) {
	n := o.Get(at)
	if ref := n.Get("path"); ref.IsString() {
		dir = r.deployedFolder(o, ref.Text())
	}
	entries := slices.DeleteFunc(entriesIn(o, at), func(e *entry) bool { return e.inline == nil })
	for _, e := range entries {
		if r.openEntry(e); len(e.patches) == 0 {
			e.patches = []*patch{{entry: e, object: anyPatch()}}
		}
	}
	for _, ref := range n.Get("components").Items() {
		// One that no kustomization includes is in doubt anyway.
		if k := r.byDir[r.disk.locate(dir, ref.Text())]; dir != "" && k != nil && k.included {
			k.walk(func(k *kustomization) {
				r.open(k)
				entries = append(entries, k.entries...)
			})
		}
	}
	for _, e := range entries {
		for _, p := range e.patches {
			doubts = append(doubts, doubt{p, fmt.Sprintf("%s applies it after the build", o), dir})
		}
	}
	for _, e := range n.Entries() {
		if !strings.HasPrefix(e.Key, "patches") {
			doubts = append(doubts, r.inlinePatches(o, at.Key(e.Key), dir)...)
		}
	}
	for i := range n.Items() {
		doubts = append(doubts, r.inlinePatches(o, at.Index(i), dir)...)
	}
	return doubts
}

// anyPatch stands for a patch that cannot be read.
func anyPatch() *manifest.Object {
	f := asFile(manifest.NewNode([]operation{{Op: "remove", Path: "/spec"}}))
	manifest.Read(f)
	return f.Objects()[0]
}

// deployedFolder finds a path that is written from the top of the repository around o.
func (r *Repo) deployedFolder(o *manifest.Object, ref string) string {
	for _, root := range r.searched {
		name := r.disk.resolve(path.Join(root, ref))
		if _, isDir := r.disk.stat(name); isDir && under(clean(o.File.Path), clean(root)) {
			return name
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
