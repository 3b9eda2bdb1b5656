package overlay

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

// The rules edit a source by what it says. What it says may not be what is
// deployed: a chart reads values as it likes, and a shared base is not to be
// edited for one cluster. So a move is also worked out on the rendering itself,
// and this file edits whatever decides, renders again, and compares.

// maxRounds bounds the renderings. One edit can uncover the need for another, as when a renamed key no longer hides a default.
const maxRounds = 6

// A Move is the change that the rules ask of what is deployed.
type Move struct {
	// IsLimited means that the move is only for some of the pods that ask for the old label.
	IsLimited bool

	repo *Repo
	// doubted has the releases whose values were reshaped although a layer of them is not at hand.
	doubted map[*deploy.Release]render.Gap
	// wants has, by their releases before the fixes, the objects that must change.
	wants map[*deploy.Release]map[trace.Key]*manifest.Object
	// baselines have each release as it must otherwise stay.
	baselines map[*deploy.Release]*deploy.Release
	// carriers are the sources that were edited to bring the change about.
	carriers map[*manifest.Object]bool
	// reshaped are the files with more than a value replaced in place.
	reshaped map[*manifest.File]bool
	left     []miss
	findings []rule.Finding
}

// NewMove starts from the rendering that the fixes of the sources give.
func (r *Repo) NewMove() *Move {
	m := &Move{
		repo: r, wants: map[*deploy.Release]map[trace.Key]*manifest.Object{}, baselines: map[*deploy.Release]*deploy.Release{},
		carriers: map[*manifest.Object]bool{}, reshaped: map[*manifest.File]bool{}, doubted: map[*deploy.Release]render.Gap{},
	}
	for rel := range r.After().Releases {
		m.baselines[rel.Original()], m.wants[rel.Original()] = rel, map[trace.Key]*manifest.Object{}
	}
	return m
}

// Ask runs a rule on what charts make, and on the objects that the fixes of the
// sources have not reached. It notes the fixes, and returns the findings.
func (m *Move) Ask(r rule.Rule) []rule.Finding {
	return append(m.ask(r, m.repo.Before, true), m.ask(r, m.repo.After(), false)...)
}

func (m *Move) ask(r rule.Rule, rendering *deploy.Rendering, ofCharts bool) []rule.Finding {
	releases := map[*rule.Index]map[*manifest.File]*deploy.Release{}
	for _, c := range rendering.Checked(true) {
		releases[c.Index()] = rendering.RenderCluster(c)
	}
	return rendering.Check(rendering.Clusters, func(x *rule.Index) (findings []rule.Finding) {
		findings = slices.DeleteFunc(rule.Run(r, x, true), func(f rule.Finding) bool {
			if f.Object == nil || releases[x][f.Object.File] == nil || f.Coverage != nil {
				return true
			}
			rel := releases[x][f.Object.File]
			return rel.IsOfChart(f.Object) != ofCharts || !m.isOpen(rel, f)
		})
		if ofCharts {
			findings = m.leaveWrittenOut(releases[x], findings)
		}
		var edits []manifest.Edit
		for _, f := range findings {
			edits = append(edits, m.onWants(releases[x][f.Object.File], f.Fix)...)
		}
		manifest.Apply(edits) // a printed value has nothing that could stand in the way
		return findings
	})
}

// leaveWrittenOut turns the fixes of an object into a warning if a template of the repository spells out all that they replace.
// The object then stays where it is, which is no wrong edit.
func (m *Move) leaveWrittenOut(releases map[*manifest.File]*deploy.Release, findings []rule.Finding) (kept []rule.Finding) {
	isWrittenOut, reachable := map[*manifest.Object]bool{}, map[*manifest.Object]manifest.Path{}
	replaces := func(f rule.Finding) bool { return f.Fix != nil && f.Object.Get(f.At).IsScalar() }
	for _, f := range findings {
		if replaces(f) {
			home := m.repo.Locate(&releases[f.Object.File].Release, f.Object, f.At, nil).File
			if home.Form == manifest.Template && strings.Contains(home.Text, f.Object.Get(f.At).Text()) {
				isWrittenOut[f.Object] = true
			} else {
				reachable[f.Object] = f.At
			}
		}
	}
	for _, f := range findings {
		if f.Fix != nil && !replaces(f) { // an addition goes beside the value that is replaced, and not to a default
			f.Value = reachable[f.Object]
		}
		switch {
		case f.Fix == nil || !isWrittenOut[f.Object] || reachable[f.Object] != nil:
			kept = append(kept, f)
		case replaces(f):
			f.Severity, f.Fix, f.Causes = rule.Warning, nil, nil
			f.Message, f.Advice = "this is not moved, as the template spells out "+f.At.String(), "edit the template by hand"
			kept = append(kept, f)
		}
	}
	return kept
}

// isOpen reports whether a finding on a rendered object is one that its source has not settled.
func (m *Move) isOpen(rel *deploy.Release, f rule.Finding) bool {
	source := rel.Source(f.Object)
	switch {
	case f.Object.IsCharted(f.At) || m.wants[rel.Original()] == nil:
		return false
	case rel.FragmentOf(f.Object) != nil: // the patches that may be edited have been
		return f.Fix != nil && !isEditable(m.repo.Locate(&rel.Release, f.Object, f.At, nil).File)
	case source == nil:
		return !m.repo.rules.Held(f.Object) && (rel.IsOfChart(f.Object) || f.Fix != nil)
	case m.repo.rules.Held(source) || m.repo.failed[source.Outermost()] || source.Encrypted():
		return false
	}
	return f.Fix != nil || !isEditable(source.File)
}

// onWants turns the edits of a rendered object into edits of what it should become.
func (m *Move) onWants(rel *deploy.Release, fix []manifest.Edit) (edits []manifest.Edit) {
	wants := m.wants[rel.Original()]
	for _, e := range fix {
		o, prefix := e.Object.Outermost(), e.Object.PathInWrapper()
		key := trace.KeyOf(o.Root)
		if wants[key] == nil {
			wants[key] = trace.AsObject(o.Root)
		}
		if e.Path = prefix.Key(e.Path...); e.Op == manifest.OpMove {
			e.From = prefix.Key(e.From...)
		}
		edits = append(edits, e.On(wants[key]))
	}
	return edits
}

// A miss is an object that is not rendered as it should be.
type miss struct {
	release *deploy.Release
	// object is nil if it is gone, and want if it is new.
	object      *manifest.Object
	want        *manifest.Node
	differences []compare.Difference
}

// Make edits the sources until they render as wanted, or it finds no more to do.
func (m *Move) Make() {
	rendering := m.repo.After()
	m.left = m.misses(rendering)
	for round := 0; round < maxRounds && len(m.left) > 0; round++ {
		w := newWriter(m, rendering, round == 0)
		if w.mend(m.left); !w.save() {
			break
		}
		rendering = m.repo.RenderAgain()
		m.left = m.misses(rendering)
	}
}

func (m *Move) misses(rendering *deploy.Rendering) []miss {
	rendering.Checked(true)
	releases := slices.Collect(rendering.Releases)
	found := make([][]miss, len(releases))
	manifest.Parallel(len(releases), func(i int) {
		if rel := releases[i]; len(m.wants[rel.Original()]) > 0 || rendering.IsChanged(rel) {
			found[i] = m.missesIn(rel)
		}
	})
	return slices.Concat(found...)
}

func (m *Move) missesIn(rel *deploy.Release) (misses []miss) {
	// The proof of the builds has seen to what the rules did to the sources. No chart was in that proof.
	wanted := map[trace.Key][]*manifest.Node{}
	expect := func(from *deploy.Release, ofCharts bool) {
		m.repo.Render(&from.Release)
		for _, o := range from.Known() {
			if key := trace.KeyOf(o.Root); from.IsOfChart(o) == ofCharts && !m.isCarrier(from, o) {
				wanted[key] = append(wanted[key], cmp.Or(m.wants[rel.Original()][key], o).Root)
			}
		}
	}
	expect(rel.Original(), true)
	expect(cmp.Or(m.baselines[rel.Original()], rel), false)
	for _, o := range rel.Known() {
		key := trace.KeyOf(o.Root)
		switch {
		case m.isCarrier(rel, o):
		case len(wanted[key]) == 0:
			misses = append(misses, miss{release: rel, object: o})
		default:
			want := wanted[key][0]
			wanted[key] = wanted[key][1:]
			if differences := differencesOf(o, want); differences != nil {
				misses = append(misses, miss{rel, o, want, differences})
			}
		}
	}
	for _, o := range slices.Concat(rel.Original().Objects, cmp.Or(m.baselines[rel.Original()], rel).Objects) {
		if key := trace.KeyOf(o.Root); len(wanted[key]) > 0 {
			misses, wanted[key] = append(misses, miss{release: rel, want: wanted[key][0]}), nil
		}
	}
	return misses
}

// isCarrier reports whether o only holds values or variables for other releases, whose renderings count instead.
func (m *Move) isCarrier(rel *deploy.Release, o *manifest.Object) bool {
	return isConfig(o.Kind) && !rel.IsOfChart(o) && (rel.Source(o) == nil || m.carriers[rel.Source(o)])
}

func isConfig(kind manifest.Kind) bool {
	return kind == manifest.Kind{Name: "ConfigMap"} || kind == manifest.Kind{Name: "Secret"}
}

// isSameYAML reports whether two texts differ only in how their values are printed.
func isSameYAML(d compare.Difference) bool {
	got, want := render.DocumentsOf(d.Got.Text()), render.DocumentsOf(d.Want.Text())
	return len(got) > 0 && got[0].Root.IsMap() && slices.EqualFunc(got, want, func(got, want *manifest.Object) bool { return differencesOf(got, want.Root) == nil })
}

var checksum = regexp.MustCompile(`^[0-9a-f]{32,}$`)

func differencesOf(o *manifest.Object, want *manifest.Node) []compare.Difference {
	if o.Root.Equal(want) {
		return nil
	}
	// A template prints an empty list or map where there was none, and the API server takes them alike.
	isPlacement := func(at manifest.Path) bool { return len(at) > 0 && placementKey.MatchString(at[len(at)-1]) }
	isReordered := func(at manifest.Path) bool {
		i := slices.Index(at, "tolerations") + 1
		return i > 0 && sameItems(o.Get(at[:i]), want.Get(at[:i]...))
	}
	differences := slices.DeleteFunc(compare.Fields{IntoLists: true}.Differences(o.Root, want), func(d compare.Difference) bool {
		isChecksum := slices.Contains(d.Path, "annotations") && checksum.MatchString(d.Got.Text()) && checksum.MatchString(d.Want.Text())
		isPatches := !slices.ContainsFunc(d.Got.Values(d.Path), func(at manifest.Path) bool { return !isDeployerPatch(o.Kind, at) })
		isPassedOn := o.IsCharted(d.Path) || isPatches || deploy.IsDeployer(o.Kind) && slices.Contains(d.Path, "postBuild")
		return isChecksum || isPassedOn || isSameYAML(d) || isReordered(d.Path) || isPlacement(d.Path) && d.Got.IsEmpty() && d.Want.IsEmpty()
	})
	if len(differences) == 0 {
		return nil
	}
	return differences
}
