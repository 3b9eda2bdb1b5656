package deploy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
)

type repository map[string]string

func flux(name, path, more string) string {
	return "---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: " + name + "}, " +
		"spec: {sourceRef: {name: flux-system}, path: '" + path + "', " + more + "}}\n"
}

func argo(name, destination, source string) string {
	return "---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + "}, " +
		"spec: {destination: {name: " + destination + "}, source: {" + source + "}}}\n"
}

func pod(name string) string {
	return "---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: " + name + "\n"
}

// deployed puts the files into a git repository at top. It returns a line for each cluster, with its Pods and gaps.
func (files repository) deployed(t *testing.T, top string, declared ...Declared) string {
	t.Helper()
	disk := fstest.MapFS{top + "/.git/HEAD": {}}
	var given []*manifest.File
	for _, name := range slices.Sorted(maps.Keys(files)) {
		disk[top+"/"+name] = &fstest.MapFile{Data: []byte(files[name])}
		given = append(given, &manifest.File{Name: name, Path: top + "/" + name, Data: []byte(files[name]), Found: true})
	}
	manifest.Read(given...)
	repo, err := Read(given, Options{Disk: disk, Roots: []string{top}, Declared: declared})
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, c := range repo.Before.Checked(true) {
		line := c.Name + ":"
		for _, rel := range c.Releases {
			for _, o := range rel.Objects {
				if o.Kind.Name == "Pod" {
					line += " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
				}
			}
			for _, gap := range rel.Gaps {
				line += fmt.Sprintf(" (gap at %s:%d)", gap.At.File.Name, gap.At.Line)
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestWhatEachClusterGets(t *testing.T) {
	const fromSettings = "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}"
	settings := func(kind, value string) string {
		return "---\n{apiVersion: v1, kind: " + kind + ", metadata: {name: settings}, data: {NAME: " + value + "}}\n"
	}
	for name, c := range map[string]struct {
		files repository
		want  string
	}{
		"a folder for each cluster": {repository{
			"clusters/a/sync.yaml": flux("apps", "apps", "targetNamespace: shop"), "clusters/b/sync.yaml": flux("apps", "apps", "namePrefix: b-"), "apps/web.yaml": pod("web"),
		}, "clusters/a: shop/web\nclusters/b: b-web"},
		"deployers of deployers": {repository{
			"clusters/a/sync.yaml": flux("all", "all", "postBuild: {substitute: {ENV: prod}}"), "all/sync.yaml": flux("apps", "apps/${ENV}", ""),
			"apps/prod/web.yaml": pod("prod"), "apps/test/web.yaml": pod("test"),
		}, "clusters/a: prod"},
		"a bootstrapped folder":     {repository{"clusters/a/sync.yaml": flux("flux-system", "clusters/a", "") + pod("web")}, "clusters/a: web"},
		"two that apply each other": {repository{"a/sync.yaml": flux("b", "b", "") + pod("a"), "b/sync.yaml": flux("a", "a", "") + pod("b")}, "a: b a"},
		"two in a folder that apply one object": {repository{
			"sync/a.yaml": flux("a", "apps", ""), "sync/b.yaml": flux("b", "apps", ""), "apps/web.yaml": pod("web"),
		}, "sync/a.yaml:a: web\nsync/b.yaml:b: web"},
		"destinations": {repository{
			"hub/all.yaml": argo("a", "east", "path: a") + argo("b", "in-cluster", "path: b") + flux("c", "c", "kubeConfig: {secretRef: {name: west}}"),
			"a/a.yaml":     pod("a"), "b/b.yaml": pod("b"), "c/c.yaml": pod("c"),
		}, "hub: b\nhub@east: a\nhub@west: c"},
		"a kustomization stands for its folder": {repository{
			"sync/a.yaml": flux("a", "apps", ""), "apps/loose.yaml": pod("loose"),
			"apps/k/kustomization.yaml": "resources: [listed.yaml]", "apps/k/listed.yaml": pod("listed"), "apps/k/unlisted.yaml": pod("unlisted"),
		}, "sync: listed loose"},
		"also if it cannot be read": {repository{
			"sync/a.yaml": flux("a", "a", "") + argo("b", "in-cluster", "path: b") + flux("c", "c", ""), "c/bad.yaml": pod("[bad"), "c/good.yaml": pod("good"),
			"a/k/kustomization.yaml": "resources: [", "a/k/web.yaml": pod("a"), "b/kustomization.yaml": "resources: [", "b/web.yaml": pod("b"),
		}, "sync: (gap at a/k/kustomization.yaml:1) (gap at b/kustomization.yaml:1) good (gap at c/bad.yaml:5)"},
		"a path that is not here": {repository{"sync/a.yaml": flux("a", "elsewhere", "")}, "sync: (gap at sync/a.yaml:2)"},
		".sourceignore": {repository{
			"sync/a.yaml": flux("a", "apps", ""), ".sourceignore": "# old\ndrafts/\n*.old.yaml\n/b.yaml\napps/c.yaml\n", "apps/.sourceignore": "!kept.old.yaml\n",
			"apps/b.yaml": pod("b"), "apps/c.yaml": pod("c"), "apps/drafts/d.yaml": pod("d"), "apps/e.old.yaml": pod("e"), "apps/kept.old.yaml": pod("kept"), "apps/.github/f.yaml": pod("f"),
		}, "sync: b kept"},
		".sourceignore of a listed file": {repository{
			"sync/a.yaml": flux("a", "apps", ""), ".sourceignore": "web.yaml", "apps/kustomization.yaml": "resources: [web.yaml]", "apps/web.yaml": pod("web"),
		}, ": web\nsync: (gap at sync/a.yaml:2)"},
		"directory": {repository{
			"sync/a.yaml": argo("a", "in-cluster", "path: a") + argo("b", "in-cluster", "path: b, directory: {recurse: true, include: '*.yaml', exclude: '{drafts/*,no.yaml}'}"),
			"a/top.yaml":  pod("top"), "a/sub/below.yaml": pod("below"), "a/skipped.yaml": "# +argocd:skip-file-rendering\n" + pod("skipped"),
			"b/sub/deep.yaml": pod("deep"), "b/drafts/d.yaml": pod("draft"), "b/no.yaml": pod("no1"), "b/other.yml": pod("other"),
		}, "sync: top deep"},
		".argocd-source.yaml": {repository{
			"sync/a.yaml":             argo("a", "east", "path: apps, kustomize: {namePrefix: own-, nameSuffix: -own}") + argo("b", "west", "path: apps"),
			"apps/kustomization.yaml": "resources: [web.yaml]", "apps/web.yaml": pod("web"),
			"apps/.argocd-source.yaml": "kustomize: {namePrefix: all-}", "apps/.argocd-source-b.yaml": "kustomize: {namePrefix: b-}",
		}, "sync@east: all-web-own\nsync@west: b-web"},
		"substituteFrom": {repository{
			"apps/web.yaml": pod("${NAME}"), "settings/b.yaml": settings("ConfigMap", "deployed"),
			"clusters/a/sync.yaml": flux("apps", "apps", fromSettings) + settings("ConfigMap", "beside"),
			"clusters/b/sync.yaml": flux("apps", "apps", fromSettings) + flux("settings", "settings", ""),
			"clusters/c/sync.yaml": flux("apps", "apps", fromSettings),
			"clusters/d/sync.yaml": flux("apps", "apps", strings.Replace(fromSettings, "ConfigMap", "Secret", 1)) + settings("Secret", "aHVudGVyMg=="),
			"clusters/e/sync.yaml": flux("apps", "apps", strings.Replace(fromSettings, "]}", "], substitute: {NAME: own}}", 1)) + settings("ConfigMap", "beside"),
		}, "clusters/a: beside\nclusters/b: deployed\nclusters/c: ${NAME}\nclusters/d: ${NAME}\nclusters/e: own"},
	} {
		// The folders around a repository mean nothing.
		for _, top := range []string{"repo", "home/clusters/repo"} {
			if got := c.files.deployed(t, top); got != c.want {
				t.Errorf("%s, in %s: got\n%s\nwant\n%s", name, top, got, c.want)
			}
		}
	}
}

func TestDeclaredClustersAndTheirDestinations(t *testing.T) {
	files := repository{
		"hub/all.yaml": argo("a", "east", "path: a") + argo("b", "west", "path: b") + pod("hub"), "one/a.yaml": argo("a", "east", "path: a"),
		"a/a.yaml": pod("a"), "b/b.yaml": pod("b"),
	}
	for _, c := range []struct{ path, destination, want string }{
		{"a/a.yaml", "", "prod: a"},
		{"one", "", "prod: a"},
		{"hub", "", "prod: hub\nprod@east: a\nprod@west: b"},
		{"hub", "west", "prod: b"},
		{"hub", "in-cluster", "prod: hub"},
		{"hub", "wets", `.berth.yaml: line 6: the cluster prod deploys nothing to the destination "wets"; did you mean "west"? There are: east, west`},
	} {
		at := render.Place{File: &manifest.File{Name: ".berth.yaml", Path: "repo/.berth.yaml"}, Line: 6}
		if got := files.deployed(t, "repo", Declared{Name: "prod", At: at, Destination: c.destination, Entries: []Entry{{Path: "repo/" + c.path}}}); got != c.want {
			t.Errorf("%s to %q: got\n%s\nwant\n%s", c.path, c.destination, got, c.want)
		}
	}
}

func TestParseImage(t *testing.T) {
	for text, want := range map[string]types.Image{
		"app:2":                  {Name: "app", NewTag: "2"},
		"host:5000/app":          {Name: "host:5000/app"},
		"app=mirror/app:2":       {Name: "app", NewName: "mirror/app", NewTag: "2"},
		"app=mirror@sha256:1234": {Name: "app", NewName: "mirror", Digest: "sha256:1234"},
	} {
		if got := parseImage(text); got != want {
			t.Errorf("%s gives %+v, want %+v", text, got, want)
		}
	}
}
