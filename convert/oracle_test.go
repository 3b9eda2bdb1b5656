package convert_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/berth/berth/convert"
)

// The oracle is kustomize itself, on the disk. What berth says of a repository
// must be what it says of the objects that kustomize prints for it.

func TestFixturesAreCheckedAsKustomizeBuildsThem(t *testing.T) {
	dirs, _ := filepath.Glob("../fixtures/*/*") // the pattern is well formed
	builds := 0
	for _, dir := range append(dirs, "testdata/gitops-repo") {
		files := readFolder(t, dir)
		if len(files.kustomizations()) == 0 {
			continue
		}
		t.Run(strings.TrimPrefix(filepath.ToSlash(dir), "../fixtures/"), func(t *testing.T) {
			o := oracle{T: t, files: tree{}, exports: tree{}}
			for name, text := range files {
				if strings.HasPrefix(name, "with/") {
					o.exports[name] = text
				} else {
					o.files[name] = text
				}
			}
			if len(o.exports) == 0 {
				o.exports["with/cluster.yaml"] = oracleCluster
			}
			builds += len(o.compare(dir))
		})
	}
	if builds < 60 {
		t.Errorf("only %d builds were compared", builds)
	}
}

func readFolder(t *testing.T, dir string) tree {
	files := tree{}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return files
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func (files tree) names() []string { return slices.Sorted(maps.Keys(files)) }

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(name))
}

// kustomizations leaves out components, and Flux's kind of the same name.
func (files tree) kustomizations() (names []string) {
	for _, name := range files.names() {
		var k types.Kustomization
		_ = k.Unmarshal([]byte(files[name])) // an invalid one is for the build to refuse
		if isKustomization(name) && k.Kind != types.ComponentKind && !strings.Contains(k.APIVersion, "fluxcd") {
			names = append(names, name)
		}
	}
	return names
}

// A realBuild is what kustomize reads and prints for one folder.
type realBuild struct {
	filesys.FileSystem
	top   string
	dir   string
	reads tree
	text  string
	err   error
}

var remotePart = regexp.MustCompile(`://|github\.com|git@`)

// ReadFile stops a build before it fetches anything, or prints what a deployer would decrypt.
func (b *realBuild) ReadFile(name string) ([]byte, error) {
	data, err := b.FileSystem.ReadFile(name)
	if err != nil {
		return nil, err
	}
	rel, _ := filepath.Rel(b.top, name) // both are absolute
	b.reads[filepath.ToSlash(rel)] = string(data)
	if remotePart.Match(data) && (isKustomization(name) || bytes.Contains(data, []byte("apiVersion: builtin"))) {
		return nil, errors.New("it has a remote part")
	}
	if bytes.Contains(data, []byte("\nsops:")) && bytes.Contains(data, []byte("kind: CheCluster")) {
		return nil, errors.New("it has an encrypted patch")
	}
	return data, nil
}

func buildOnDisk(top, dir string) *realBuild {
	b := &realBuild{FileSystem: filesys.MakeFsOnDisk(), top: top, dir: dir, reads: tree{}}
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions, options.Reorder = types.LoadRestrictionsNone, krusty.ReorderOptionUnspecified
	built, err := krusty.MakeKustomizer(options).Run(b, filepath.Join(top, dir))
	if b.err = err; err == nil {
		text, err := built.AsYaml()
		b.text, b.err = string(text), err
	}
	if b.hasSchema() { // it would stay for all later builds
		openapi.ResetOpenAPI()
		openapi.Schema()
	}
	return b
}

// printed returns the output as a file. A Node in a build only adds labels to one, and would be taken for an export.
func (b *realBuild) printed() tree {
	docs := strings.Split(b.text, "\n---\n")
	return tree{"built.yaml": strings.Join(slices.DeleteFunc(docs, func(doc string) bool { return strings.Contains(doc, "\nkind: Node\n") }), "\n---\n")}
}

func (b *realBuild) hasSchema() bool {
	return slices.ContainsFunc(b.reads.names(), func(name string) bool {
		return isKustomization(name) && strings.Contains(b.reads[name], "openapi")
	})
}

type oracle struct {
	*testing.T
	files, exports tree
}

func (o oracle) input(files tree) convert.Input {
	disk := fstest.MapFS{}
	in := convert.Input{Disk: disk, Roots: []string{"."}}
	for _, name := range files.names() {
		disk[name] = &fstest.MapFile{Data: []byte(files[name])}
		in.Files = append(in.Files, convert.File{Name: name, Data: disk[name].Data, Found: true})
	}
	for _, name := range o.exports.names() {
		in.With = append(in.With, convert.File{Name: name, Data: []byte(o.exports[name])})
	}
	return in
}

func (o oracle) check(files tree, disable ...string) *convert.Result {
	res, err := convert.Run(convert.Config{Check: true, Disable: disable}, o.input(files))
	if err != nil {
		o.Fatal(err)
	}
	return res
}

// compare holds berth to each outermost build of the files, which lie in top. It returns the builds that kustomize can make.
func (o oracle) compare(top string) []*realBuild {
	top, err := filepath.Abs(top)
	if err == nil {
		top, err = filepath.EvalSymlinks(top)
	}
	if err != nil {
		o.Fatal(err)
	}
	var builds []*realBuild
	isIncluded := map[string]bool{}
	for _, name := range slices.Backward(o.files.kustomizations()) {
		if isIncluded[path.Dir(name)] {
			continue
		}
		b := buildOnDisk(top, path.Dir(name))
		for read := range b.reads {
			isIncluded[path.Dir(read)] = isIncluded[path.Dir(read)] || isKustomization(read) && read != name
		}
		builds = append(builds, b)
	}
	return slices.DeleteFunc(builds, func(b *realBuild) bool {
		switch {
		case isIncluded[b.dir]:
			return true
		case b.err != nil:
			if res := o.check(o.files); res.Summary.ReleasesNotRendered == 0 && !slices.ContainsFunc(res.Findings, func(f convert.Finding) bool { return f.Rule == "syntax" }) {
				o.Errorf("kustomize cannot build %s, and berth does not say so: %v", b.dir, b.err)
			}
			return true
		}
		o.compareBuild(b)
		return false
	})
}

// compareBuild gives berth just the files that a build reads.
func (o oracle) compareBuild(b *realBuild) {
	built := b.printed()
	objects := o.render(b.reads)
	if slices.ContainsFunc(objects, func(o convert.Deployed) bool { return strings.HasPrefix(o.Release, "Flux ") }) {
		return // Flux applies this folder, and adds to it; the tests in e2e ask Flux
	}
	o.mustEqual("the objects of "+b.dir, yamlOf(objects), yamlOf(o.render(tree{"built.yaml": b.text})))

	got, want := o.check(b.reads), o.check(built)
	if want.Summary.Fixes > 0 && got.Summary.Fixes == 0 {
		o.Errorf("the build of %s has something to fix, and its sources have not: %v", b.dir, want.Findings)
	}
	// A fix is worded for its source, and the other rules see its result. TestRandomOverlaysKeepTheirMeaning compares those.
	var fixing []string
	for _, f := range got.Findings {
		if f.Fix {
			fixing = append(fixing, f.Rule)
		}
	}
	if fixing != nil {
		got, want = o.check(b.reads, fixing...), o.check(built, fixing...)
	}
	o.mustEqual("the findings of "+b.dir, verdicts(got.Findings, true), verdicts(want.Findings, true))
	for _, object := range objects {
		if !b.hasSchema() || object.Object.Kind == "Rollout" { // each such build takes long
			o.compareExplanation(b, object.Object, got)
		}
	}
}

func (o oracle) compareExplanation(b *realBuild, object convert.ObjectRef, checked *convert.Result) {
	want, err := convert.Explain(o.input(b.printed()), object)
	if err != nil {
		return // it makes no pods
	}
	got, err := convert.Explain(o.input(b.reads), object)
	if err != nil {
		o.Errorf("%v of %s is not explained: %v", object, b.dir, err)
		return
	}
	what := fmt.Sprintf("the explanation of %v in %s", object, b.dir)
	o.mustEqual(what, exclusions(got), exclusions(want))
	o.mustEqual(what, placed(got.Findings, got.Object), placed(checked.Findings, got.Object))
}

func (o oracle) render(files tree) []convert.Deployed {
	r, err := convert.Render(convert.Config{}, o.input(files))
	if err != nil {
		o.Fatal(err)
	}
	return r.Objects
}

func (o oracle) mustEqual(what string, got, want []string) {
	o.Helper()
	only := func(a, b []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(a), func(s string) bool { return slices.Contains(b, s) }), "\n")
	}
	if extra, missing := only(got, want), only(want, got); extra+missing != "" {
		o.Errorf("%s have too much:\n%s\nand lack:\n%s", what, extra, missing)
	}
}

func yamlOf(objects []convert.Deployed) (texts []string) {
	for _, o := range objects {
		texts = append(texts, o.YAML)
	}
	return texts
}

// whereabouts are the parts of a message that name builds and lines.
var whereabouts = regexp.MustCompile(`^as built by [^:]*: |[\w./-]+\.\w+:\d+`)

// verdicts leaves out what only the sources can show: text that is left over in them, and a patch that misses a workload.
func verdicts(findings []convert.Finding, withNames bool) (all []string) {
	for _, f := range findings {
		if !withNames {
			f.Object.Namespace, f.Object.Name = "", ""
		}
		if f.Rule != "leftovers" && (f.Rule != "ineffective" || f.Severity != convert.Info) {
			all = append(all, fmt.Sprint(f.Rule, " ", f.Severity, " ", f.Object, " ", f.Field, " ", whereabouts.ReplaceAllString(f.Message, ""), "; ", whereabouts.ReplaceAllString(f.Advice, "")))
		}
	}
	return all
}

// placed returns the errors and warnings of the rule placement on one object, with their lines.
func placed(findings []convert.Finding, object convert.ObjectRef) (all []string) {
	for _, f := range findings {
		if f.Rule == "placement" && f.Object == object && f.Severity != convert.Info {
			all = append(all, fmt.Sprintf("%s:%d: %s: %s", f.File, f.Line, f.Severity, f.Message))
		}
	}
	return all
}

func exclusions(e *convert.Explanation) []string {
	all := []string{fmt.Sprint("failed: ", e.Failed())}
	for _, n := range e.Nodes {
		all = append(all, whereabouts.ReplaceAllString(fmt.Sprint(n.Name, n.Excluded, n.Reasons), ""))
	}
	return all
}
