package overlay

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A doubt is a patch that no proof covers.
type doubt struct {
	patch *patch
	why   string
	// reaches reports whether the patch may be applied to a changed object.
	reaches func(change) bool
	// top is that of the repository in which a deployer's folder was found.
	top string
}

func (k *kustomization) doubt(e *entry, why string) {
	for _, p := range e.patches {
		k.doubts = append(k.doubts, doubt{patch: p, why: why, reaches: k.isInBuildOf})
	}
}

func (k *kustomization) isInBuildOf(c change) bool {
	return c.build.has(func(inner *kustomization) bool { return inner == k })
}

// openTransformers finds the patches in the transformers that the proof leaves
// out, such as those in a folder of their own.
func (r *Repo) openTransformers(k *kustomization) {
	var files []*manifest.File
	for _, item := range field(k.object.Root, "transformers").Items() {
		if r.isBuiltin(k, item.Text()) {
			continue
		}
		if name := r.localFile(k, item.Text()); name != "" {
			files = append(files, r.disk.manifest(name))
		}
		r.byDir[r.disk.locate(k.dir, item.Text())].walk(func(folder *kustomization) {
			r.open(folder)
			files = append(files, folder.resourceFiles()...)
		})
	}
	for _, f := range slices.DeleteFunc(files, func(f *manifest.File) bool { return f == nil }) {
		for _, o := range f.Objects() {
			for _, e := range r.transformerEntries(k, o) {
				r.openEntry(e)
				k.doubt(e, "its transformer is left out of "+k.name)
			}
		}
	}
}

// transformerEntries returns the patches of o, if it configures one of kustomize's patch transformers.
func (r *Repo) transformerEntries(k *kustomization, o *manifest.Object) (entries []*entry) {
	if o.APIVersion != "builtin" || !strings.HasPrefix(o.Kind.Name, "Patch") {
		return nil
	}
	for _, key := range []string{"patch", "patches", "jsonOp"} {
		if field(o.Root, key).IsString() {
			entries = append(entries, &entry{owner: o, inline: spelt(o.Root, key)})
		}
	}
	for _, ref := range slices.Concat(field(o.Root, "paths").Items(), []*manifest.Node{field(o.Root, "path")}) {
		if name := r.localFile(k, ref.Text()); name != "" {
			entries = append(entries, &entry{owner: o, path: name})
		}
	}
	return entries
}

// checkUnproven reports each patch outside the proofs that may touch a changed field.
func (r *Repo) checkUnproven(p *rule.Pass) {
	changed := sync.OnceValue(func() []change { return r.changedResources(p) })
	var doubts []doubt
	for _, k := range slices.Concat(r.all, r.altered()) {
		doubts = append(doubts, k.doubts...)
		if k.isComponent() && !k.included {
			doubts = append(doubts, r.unmatched(k, "no kustomization here uses its component", func(c change) bool { return c.build != nil })...)
		}
	}
	for _, k := range slices.Concat(r.all, r.strays, r.altered()) {
		urls := r.omissionsUnder(k)
		reaches := func(c change) bool {
			return slices.ContainsFunc(urls, func(url string) bool { return r.mayBeAt(k, url, c.dir) })
		}
		if urls == nil || !k.reaches(r.isGiven) && !slices.ContainsFunc(changed(), reaches) {
			continue
		}
		k.walk(r.open)
		r.traceOnce(k)
		doubts = append(doubts, r.unmatched(k, "its target may be in a part of the build that berth does not fetch or run", reaches)...)
	}
	for doubts = append(doubts, r.deployerDoubts()...); len(doubts) > 0; doubts = doubts[1:] {
		if d := doubts[0]; !p.Ignores(d.patch.entry.outermost().owner) {
			r.judgeDoubt(p, d, changed())
			doubts = append(doubts, r.doubtsInside(d)...)
		}
	}
}

// unmatched puts in doubt the patches of k that have no target on the disk.
func (r *Repo) unmatched(k *kustomization, why string, reaches func(change) bool) (doubts []doubt) {
	for _, e := range k.entries {
		for _, p := range e.patches {
			if !r.isMatched(p) {
				doubts = append(doubts, doubt{patch: p, why: why, reaches: reaches})
			}
		}
	}
	return doubts
}

// isMatched reports whether a patch has a target in some build.
func (r *Repo) isMatched(p *patch) bool {
	if !p.matched.Load() {
		r.traceTheRest.Do(func() {
			builds := slices.Concat(r.roots(), r.altered())
			manifest.Parallel(len(builds), func(i int) { r.traceOnce(builds[i]) })
		})
	}
	return p.matched.Load()
}

func (r *Repo) traceOnce(k *kustomization) {
	if (!k.traced.Load() || k.isComponent()) && k.altersObjects() {
		tracer{Repo: r, side: oldSide}.trace(k, nil)
	}
}

// omissionsUnder returns the references of the left-out parts that the patches of k apply to.
func (r *Repo) omissionsUnder(k *kustomization) (refs []string) {
	k.walk(func(k *kustomization) {
		for _, o := range k.leftOut {
			refs = append(refs, k.object.Get(o.at).Text())
		}
	})
	if k.isComponent() {
		for _, outer := range slices.Concat(r.all, r.strays) {
			if slices.ContainsFunc(outer.components, func(ref reference) bool { return ref.inner == k }) {
				refs = append(refs, r.omissionsUnder(outer)...)
			}
		}
	}
	return refs
}

// mayBeAt reports whether a URL in k may name a file or folder of this very repository.
func (r *Repo) mayBeAt(k *kustomization, url, name string) bool {
	if !isRemote(url) {
		return false
	}
	url, _, _ = strings.Cut(url, "?")
	tail := path.Base(name)
	for _, root := range r.searched {
		if under(name, root) && under(k.dir, root) {
			tail = relative(root, name)
			break
		}
	}
	return tail == "." || strings.HasSuffix(path.Clean(url), "/"+tail)
}

// A change is an object that the run changes, as one build or file had it.
type change struct {
	*resource
	build *kustomization // nil for a file that is applied as it is
	dir   string         // of its build, or its file
}

func (r *Repo) changedResources(p *rule.Pass) (changes []change) {
	for _, o := range p.Changed() {
		if o.Source == nil && len(o.File.Builds) == 0 {
			changes = append(changes, change{newResource(o, o.Input), nil, clean(o.File.Path)})
		}
	}
	for _, k := range r.changedBuilds() {
		for _, res := range (tracer{Repo: r, side: oldSide, kinds: r.rules.edited()}).trace(k, nil) {
			if res.state != nil && res.isChanged() {
				changes = append(changes, change{res, k, k.dir})
			}
		}
	}
	return changes
}

func (r *Repo) judgeDoubt(p *rule.Pass, d doubt, changes []change) {
	owner := d.patch.entry.outermost().owner
	advice := fmt.Sprintf("migrate it by hand and annotate the %s in %s with %s: %s",
		cmp.Or(owner.Kind.Name, "kustomization"), owner.File.Name, rule.IgnoreAnnotation, ruleID)
	if !d.patch.object.Encrypted() {
		advice = "move it into a kustomization that berth can build, or " + advice
	}
	report := func(o *manifest.Object, at manifest.Path, problem string) {
		p.Report(d.patch.finding(rule.Finding{
			Severity: rule.Error, Object: o, At: at, Advice: advice,
			Message: fmt.Sprintf("this patch %s, and cannot be proven: %s", problem, d.why),
		}, at))
	}
	found := false
	for _, c := range changes {
		if !d.reaches(c) || !r.maySelect(d.patch, c.resource) {
			continue
		}
		if at, touches := r.touches(d.patch, c.resource); touches {
			report(c.source, at, fmt.Sprintf("may touch %s, which the migration of %s changes", at, c.source.File.Name))
			found = true
		}
	}
	if found || d.patch.home().Role != manifest.Subject {
		return
	}
	m := r.migrate(d.patch.asObject(), nil)
	if i := slices.IndexFunc(m.findings, func(f rule.Finding) bool { return len(f.Fix) > 0 }); i >= 0 && r.rules.isStandalone(m.object.Kind) {
		at := pathAt(m.object.Input, m.findings[i].Line)
		if _, writes := d.patch.lineIn(oldSide, nil, at); writes && slices.ContainsFunc(m.findings[i].Fix, func(e manifest.Edit) bool { return e.Op == manifest.OpMove }) {
			report(nil, at, fmt.Sprintf("sets %s, which must be migrated together with its base", at))
		}
	}
}
