package overlay

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A verdict identifies a finding across builds.
type verdict struct {
	source  *manifest.Object
	file    *manifest.File
	line    int
	message string
}

// A trial is one run of a rule that only judges.
type trial struct {
	*Repo
	judge rule.Rule
	index *rule.Index
	all   bool

	findings []rule.Finding
	builds   map[verdict][]string     // that have each finding
	judged   map[*manifest.Object]int // in how many builds

	// For plain folders: the objects that every build sees, and the others that
	// are in no kustomization, each with a stand-in that is not judged.
	findLoose    sync.Once
	inEveryBuild map[*manifest.Object]bool
	inOrder      []*manifest.Object
	loose        map[*manifest.Object]*manifest.Object
}

func verdictOf(f rule.Finding) verdict { return verdict{f.Object, f.File, f.Line, f.Message} }

// Judge runs a rule that only judges. What is deployed is the build of an
// overlay or a deployer, so where that alters objects the rule sees the altered
// ones: a base alone may be wrong in ways that each overlay mends.
func (r *Repo) Judge(judge rule.Rule, index *rule.Index, all bool) []rule.Finding {
	t := &trial{Repo: r, judge: judge, index: index, all: all, builds: map[verdict][]string{}, judged: map[*manifest.Object]int{}}
	r.Inform(index)
	builds, uses := r.outermost()
	if !all {
		builds = r.thoseChanged(builds)
	}
	if len(builds) == 0 {
		findings := rule.Run(judge, index, all)
		r.soften(findings)
		return findings
	}
	var inSources []rule.Finding
	found := make([][]rule.Finding, len(builds))
	manifest.Parallel(1+len(builds), func(i int) {
		if i == 0 {
			inSources = rule.Run(judge, index, all)
		} else {
			found[i-1] = t.judgeBuild(builds[i-1])
		}
	})
	for i, k := range builds {
		t.record(k, found[i])
	}
	findings := t.findings
	for i, f := range findings {
		if in := t.builds[verdictOf(f)]; len(in) < uses[f.Object.File] {
			findings[i].Message = "as built by " + strings.Join(slices.Compact(slices.Sorted(slices.Values(in))), ", ") + ": " + f.Message
		}
	}
	for _, f := range inSources {
		if f.Object != nil && t.judged[f.Object.Outermost()] >= max(uses[f.Object.File], 1) {
			continue
		}
		if t.builds[verdictOf(f)] != nil {
			// The builds without patches have it too.
			findings = slices.DeleteFunc(findings, func(g rule.Finding) bool {
				return g.Object == f.Object && g.Line == f.Line && strings.HasSuffix(g.Message, f.Message)
			})
		}
		findings = append(findings, f)
	}
	r.soften(findings)
	return findings
}

// findOutermost returns the builds that reach a cluster and may alter objects,
// and in how many ways each file does, through any build.
func (r *Repo) findOutermost() (builds []*kustomization, uses map[*manifest.File]int) {
	r.openTransforms()
	uses = map[*manifest.File]int{}
	isAltered := map[*kustomization]bool{}
	var asTheyAre []*kustomization
	for _, k := range r.deployed {
		switch d := k.deployment; {
		case d.alters() || d.namespace != "" || len(d.replicaCounts()) > 0:
			builds, isAltered[d.base] = append(builds, k), true
			k.walk(func(inner *kustomization) { isAltered[inner] = true })
		case d.base != nil:
			asTheyAre = append(asTheyAre, d.base)
		default:
			for _, ref := range k.resources {
				if ref.inner != nil {
					asTheyAre = append(asTheyAre, ref.inner)
				} else {
					uses[ref.file]++
				}
			}
		}
	}
	isRoot := func(k *kustomization) bool { return !k.included && !k.isComponent() && !isAltered[k] }
	plain := slices.DeleteFunc(slices.Clone(r.all), func(k *kustomization) bool { return !isRoot(k) && !slices.Contains(asTheyAre, k) })
	builds = append(plain, builds...)
	for _, k := range builds {
		for _, f := range k.allResourceFiles() {
			uses[f]++
		}
	}
	return slices.DeleteFunc(builds, func(k *kustomization) bool { return k.deployment == nil && !k.altersObjects() }), uses
}

func (k *kustomization) altersObjects() bool {
	return k.has(func(k *kustomization) bool { return len(k.entries) > 0 || k.transforms() })
}

// judgeBuild returns the findings of one build, at their sources. It is safe for concurrent use.
func (t *trial) judgeBuild(k *kustomization) (findings []rule.Finding) {
	all := t.standIns(k)
	index := rule.Cached(t.index, k, func() *rule.Index { return t.indexOf(k) })
	found := rule.Run(t.judge, index.Afresh(), t.all)
	if len(found) == 0 {
		return nil
	}
	resources := map[*manifest.Object]*resource{}
	for _, res := range all {
		resources[res.standIn] = res.resource
	}
	for _, f := range found {
		if f.Object == nil || resources[f.Object.Outermost()] == nil {
			continue
		}
		res := resources[f.Object.Outermost()]
		if f = res.blame(f, k.deployment); f.File.Role != manifest.Subject && res.source.File.Role != manifest.Subject {
			continue
		}
		findings = append(findings, f)
	}
	return findings
}

func (t *trial) indexOf(k *kustomization) *rule.Index {
	var objects []*manifest.Object
	for _, res := range t.standIns(k) {
		if res.standIn != nil {
			objects = append(append(objects, res.standIn), res.standIn.Wrapped()...)
		}
	}
	if k.isFolder() {
		return t.index.Build("", t.withLoose(objects, t.standIns(k)))
	}
	return t.index.Build(k.dir, objects)
}

func (t *trial) record(k *kustomization, findings []rule.Finding) {
	for _, res := range t.standIns(k) {
		t.judged[res.source]++
	}
	for _, f := range findings {
		v := verdictOf(f)
		if t.builds[v] = append(t.builds[v], k.name); len(t.builds[v]) == 1 {
			t.findings = append(t.findings, f)
		}
	}
}

// withLoose adds the objects that are in no kustomization and not among
// those built, to be looked up and not judged.
func (t *trial) withLoose(objects []*manifest.Object, all []built) []*manifest.Object {
	t.findLoose.Do(func() {
		t.inEveryBuild = map[*manifest.Object]bool{}
		for _, o := range t.index.InEveryBuild() {
			t.inEveryBuild[o] = true
		}
		t.loose = map[*manifest.Object]*manifest.Object{}
		t.inOrder = t.index.Where(func(o *manifest.Object) bool { return len(o.File.Builds) == 0 && !t.inEveryBuild[o] })
		for _, o := range t.inOrder {
			t.loose[o] = moved(o, func(f *manifest.File) { f.Role = manifest.Outside })
		}
	})
	objects = slices.DeleteFunc(objects, func(o *manifest.Object) bool { return t.inEveryBuild[o] })
	sources := map[*manifest.Object]bool{}
	for _, res := range all {
		sources[res.source] = true
	}
	for _, o := range t.inOrder {
		if !sources[o.Outermost()] {
			objects = append(objects, t.loose[o])
		}
	}
	return objects
}

// soften makes a warning of each error that a patch which berth cannot apply may mend.
func (r *Repo) soften(findings []rule.Finding) {
	doubts := sync.OnceValue(func() []doubt {
		doubts := r.deployerDoubts()
		for _, k := range r.all {
			doubts = append(doubts, k.doubts...)
		}
		return doubts
	})
	for i, f := range findings {
		if !isError(f) || f.Object == nil || f.Object.Changed() || len(f.At) == 0 {
			continue
		}
		res := newResource(f.Object, f.Object.Root)
		places := []change{{res, nil, clean(f.Object.File.Path)}}
		for _, dir := range f.Object.File.Builds {
			places = append(places, change{res, r.byDir[dir], dir})
		}
		for _, d := range doubts() {
			if p := d.patch; slices.ContainsFunc(places, d.reaches) && r.maySelect(p, res) && p.mayWrite(res.state, f.At) {
				findings[i].Severity = rule.Warning
				findings[i].Message = fmt.Sprintf("unless a patch in %s mends it: %s", p.home().Name, f.Message)
				break
			}
		}
	}
}
