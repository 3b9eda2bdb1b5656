package deploy

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
)

// A helmfile is a program: it has templates, hooks and environments. berth runs
// none of that. It renders the releases that are plain data, and counts the others.

var (
	helmfileName = regexp.MustCompile(`(^|/)(helmfile[^/]*|helmfile\.d/[^/]+)\.ya?ml(\.gotmpl)?$`)
	topLevelKey  = regexp.MustCompile(`^(\w+):`)
	itemName     = regexp.MustCompile(`^ {0,4}- name: *["']?([^"'#\n]*[^"'#\s])`)
	// notPlain are the settings of a release that change what it renders, and that only helmfile can follow.
	notPlain = []string{
		"secrets", "valuesTemplate", "setTemplate", "inherit", "strategicMergePatches", "jsonPatches", "transformers", "dependencies", "postRenderer", "condition",
	}
)

func isHelmfile(name string) bool { return helmfileName.MatchString(name) }

func (d *discovery) helmfileReleases(name, cluster string) (releases []*Release) {
	f := d.Manifest(name)
	if f == nil {
		return nil
	}
	add := func(line int, name string) *Release {
		rel := &Release{}
		rel.Name, rel.Declared = fmt.Sprintf("helmfile release %s (%s)", name, f.Name), render.Place{File: f, Line: line}
		rel.Given, rel.Recipe.Side, rel.Recipe.Cluster = f.Role == manifest.Subject, d.side, cluster
		releases = append(releases, rel)
		return rel
	}
	leaveOut := func(rel *Release, name string) {
		rel.Recipe.Chart = nil
		rel.Gaps = []render.Gap{{At: rel.Declared, Reason: "release " + name + ": only helmfile can work it out; give berth the output of `helmfile template`"}}
	}
	if f.Form != manifest.Plain || len(f.Errors) > 0 {
		section := ""
		for i, line := range strings.Split(f.Text, "\n") {
			if m := topLevelKey.FindStringSubmatch(line); m != nil {
				section = m[1]
			} else if m := itemName.FindStringSubmatch(line); m != nil && section == "releases" && (releases == nil || indentOf(line) == indentOf(lineOf(releases[0]))) {
				leaveOut(add(i+1, m[1]), m[1])
			}
		}
		return releases
	}
	repositories := map[string]string{}
	for _, o := range f.Objects() {
		root := d.side.Of(o)
		for _, item := range root.Get("repositories").Items() {
			url := item.Get("url").Text()
			if isOCI, _ := item.Get("oci").Bool(); isOCI {
				url = "oci://" + url
			}
			repositories[item.Get("name").Text()] = url
		}
		for i, item := range root.Get("releases").Items() {
			at, release := manifest.Path{"releases"}.Index(i), item.Get("name").Text()
			if installed, ok := item.Get("installed").Bool(); ok && !installed {
				continue
			}
			rel := add(o.Line(at), release)
			b := d.newChart(d.side, cluster, rel.Declared, release, item.Get("namespace").Text())
			rel.Recipe.Chart, rel.Recipe.Namespace, b.Spec = b.Chart, b.Namespace, at
			if strings.Contains(string(item.JSON()), "{{") || !b.readHelmfileRelease(o, at, repositories) {
				leaveOut(rel, release)
			}
		}
	}
	return releases
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func lineOf(rel *Release) string {
	return strings.Split(rel.Declared.File.Text, "\n")[rel.Declared.Line-1]
}

// readHelmfileRelease reports whether the release at a path of o names a chart.
func (b chartBuilder) readHelmfileRelease(o *manifest.Object, at manifest.Path, repositories map[string]string) bool {
	item, dir := b.side.Of(o).Get(at...), path.Dir(o.File.Path)
	place := func(at manifest.Path) render.Place { return render.Place{File: o.File, Line: o.Line(at)} }
	locator := func(at manifest.Path) locator {
		return func(v render.Value) render.Place { return b.LocateValue(nil, o, at, v) }
	}
	ref, version := item.Get("chart").Text(), item.Get("version").Text()
	switch repository, name, isNamed := strings.Cut(ref, "/"); {
	case strings.HasPrefix(ref, "oci://"):
		b.Remote = ociChart(ref, version)
	case b.IsFile(b.Join(dir, path.Join(ref, chartFile))) && ref != "":
		b.Path = b.Join(dir, ref)
	case isNamed && !strings.ContainsAny(repository, ".:") && repository != "":
		b.Remote = chart.Remote{Repository: cmp.Or(repositories[repository], "@"+repository), Name: name, Version: version}
	default:
		return false
	}
	for e := range item.Members {
		if slices.Contains(notPlain, e.Key) {
			b.lacks(place(at.Key(e.Key)), "only helmfile can follow its %s", e.Key)
		}
	}
	for i, values := range item.Get("values").Items() {
		switch at := at.Key("values").Index(i); {
		case values.IsMap():
			b.addValues(values, locator(at))
		case strings.HasSuffix(values.Text(), ".gotmpl") || strings.Contains(values.Text(), "://"):
			b.lacks(place(at), "only helmfile can read %s", path.Base(strings.SplitN(values.Text(), "?", 2)[0]))
		default:
			b.addFile(b.Join(dir, values.Text()), place(at), false)
		}
	}
	for _, flag := range []struct {
		key  string
		form chart.Form
	}{{"set", chart.Set}, {"setString", chart.SetString}} {
		for i, set := range item.Get(flag.key).Items() {
			if at := at.Key(flag.key).Index(i); set.Get("value").IsScalar() {
				b.addSet(flag.form, set.Get("name").Text(), escapeCommas(set.Get("value").Text()), locator(at.Key("value")))
			} else {
				b.lacks(place(at), "only helmfile can set %s", set.Get("name").Text())
			}
		}
	}
	return true
}
