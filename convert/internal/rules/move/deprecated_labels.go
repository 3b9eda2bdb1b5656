package move

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

var (
	karpenterNodePool    = manifest.Kind{Group: "karpenter.sh", Name: "NodePool"}
	karpenterProvisioner = manifest.Kind{Group: "karpenter.sh", Name: "Provisioner"}
)

// byHand leads from advice to the reason why --modernize does not follow it.
const byHand = "; berth leaves it, as "

// A rename is a row of the table, as a move.
type rename struct {
	cluster.Rename
	labelMove
}

func newRename(row cluster.Rename) rename {
	from, _ := parseLabel(row.Old)
	to, _ := parseLabel(row.New)
	return rename{row, labelMove{from: from, to: to, outright: row.Alias}}
}

// sitesOf has those of volumes and classes too, which no pool's move may edit.
func (m *modernizer) sitesOf(o *manifest.Object) []site {
	own := site{Object: o, Place: workload.Place{Shape: workload.ShapeRequired}}
	switch o.Kind {
	case rule.PersistentVolume:
		own.At = manifest.ParsePath("spec.nodeAffinity.required.nodeSelectorTerms")
	case rule.StorageClass:
		own.At, own.topologies = manifest.Path{"allowedTopologies"}, true
	default:
		return sitesOf(o, m.PodSets(o))
	}
	return []site{own}
}

// nodes returns the candidates of o if there are Nodes among them, or else nil.
func (m *modernizer) nodes(o *manifest.Object) *cluster.Candidates {
	if c := m.Candidates(o); c != nil && len(c.Nodes) > 0 {
		return c
	}
	return nil
}

func (m *modernizer) checkLabels(o *manifest.Object) (findings [][]rule.Finding) {
	if o.Kind == rule.StorageClass && m.Class(o).Fault != nil {
		return nil // placement says which key to use
	}
	sites := m.sitesOf(o)
	for _, s := range sites {
		if s.Shape == workload.ShapeTolerations {
			findings = append(findings, slices.Collect(slices.Chunk(m.checkTolerations(s), 1))...)
		} else {
			findings = append(findings, m.checkSite(s, sites))
		}
	}
	return findings
}

func (m *modernizer) checkSite(s site, all []site) (findings []rule.Finding) {
	nodes, terms := m.nodes(s.Object), s.terms()
	var safe []labelMove
	var fixed []rule.Finding
	for _, r := range m.renames {
		if !r.isDueIn(s, terms, nodes) {
			continue
		}
		f := r.finding(s, nodes)
		if why := m.whyUnsafe(s, all, r, safe); why != "" {
			f.Advice += why
			findings = append(findings, f)
		} else {
			safe, fixed = append(safe, r.labelMove), append(fixed, f)
		}
	}
	if fixed == nil {
		return findings
	}
	// The renames of one site are worked out together. Each finding carries its
	// share of the edits, and all are made or none.
	edits := s.rewrite(safe).edits
	for i, f := range fixed {
		f.Fix, edits = edits[:min(1, len(edits))], edits[min(1, len(edits)):]
		if i == len(fixed)-1 {
			f.Fix = slices.Concat(f.Fix, edits)
		}
		findings = append(findings, f)
	}
	return findings
}

// names reports whether e is about the label.
func (l label) names(e expression) bool {
	return e.Key == l.key && (l.bare || len(e.Values) == 0 || slices.Contains(e.Values, l.value))
}

// isDueIn is false for an affinity that allows for old and new nodes alike: it
// asks for either label, and avoids both.
func (r rename) isDueIn(s site, terms []corev1.NodeSelectorTerm, nodes *cluster.Candidates) bool {
	// A key with no prefix is only old where the Nodes may be those of AKS.
	shown, isPlainWord := nodes != nil && nodes.HasLabel(r.to.key), !strings.Contains(r.from.key, "/")
	if !shown && (r.Anyones || isPlainWord && nodes != nil) {
		return false
	}
	offersNew := s.Shape != workload.ShapeSelector && uses(terms, r.to.key)
	return slices.ContainsFunc(terms, func(typed corev1.NodeSelectorTerm) bool {
		t := newTerm(typed, 0)
		return t.has(r.from.key, func(e expression) bool {
			if e.avoids() {
				return r.from.names(e) && !uses([]corev1.NodeSelectorTerm{typed}, r.to.key)
			}
			return r.from.names(e) && !offersNew
		})
	})
}

const stillOnOpenShift = "is deprecated, though OpenShift still sets it"

// keptByOpenShift reports whether r is the masters' label or taint, in one of OpenShift's own kinds.
func keptByOpenShift(s site, r cluster.Rename) bool {
	return r.Old == cluster.LabelMaster && strings.HasSuffix(s.Kind.Group, ".openshift.io")
}

func (r rename) finding(s site, nodes *cluster.Candidates) rule.Finding {
	f := rule.Finding{Severity: severityOf(r.Works), At: s.keyAt(r.from.key), Message: fmt.Sprintf("the label %s %s", r.from, r.Fate)}
	if keptByOpenShift(s, r.Rename) {
		f.Severity, f.Message = rule.Info, fmt.Sprintf("the label %s %s", r.from, stillOnOpenShift)
	}
	asks := asksFor(s.terms(), r.from)
	switch {
	case r.New == "":
		f.Advice = "select the nodes by another label, or by more values"
	case !asks && !r.outright:
		f.Advice = fmt.Sprintf("a node without it is not avoided, so avoid %s too", r.to)
	case r.from.bare:
		f.Advice = fmt.Sprintf("use %s with the same values", r.to)
	default:
		f.Advice = "use " + r.to.String()
	}
	if nodes == nil || r.New == "" {
		return f
	}
	have := nodes.MatchLabel(workload.Exists(r.from.key)).And(nodes.Existing)
	lack := nodes.MatchLabel(workload.Exists(r.to.key)).And(nodes.Existing).Without(have)
	switch {
	case have.Empty() && r.from.bare:
		f.Severity, f.Message = rule.Warning, fmt.Sprintf("the label %s is deprecated, and none of the given Nodes has it", r.from)
		f.Causes = []rule.Cause{{Fault: schedule.NoNode, At: s.At}}
	case !lack.Empty() && r.from.bare:
		f.Severity, f.Message = rule.Warning, fmt.Sprintf("the label %s is deprecated, and is missing from %s", r.from, rule.List(nodes.Names(lack)))
	case !have.Empty():
		f.Severity, f.Message = rule.Info, fmt.Sprintf("the label %s is deprecated, though the given Nodes still have it", r.from)
	}
	return f
}

// whyUnsafe returns what to add to the advice if the rename may not be made on
// top of the earlier ones, or else "".
func (m *modernizer) whyUnsafe(s site, all []site, r rename, earlier []labelMove) string {
	if r.New == "" {
		return byHand + "no label took its place"
	}
	alone := s.rewrite([]labelMove{r.labelMove})
	if conflict := conflictOf(all, s, append(slices.Clip(earlier), r.labelMove)); conflict != "" || alone.edits == nil {
		return byHand + cmp.Or(conflict, "it has another value")
	}
	before, after := s.terms(), alone.result
	nodes, asks := m.nodes(s.Object), asksFor(before, r.from)
	hasPools := r.to.key == cluster.LabelKarpenterNodePool && m.hasNodePools(s, r)
	switch {
	case s.Kind == rule.PersistentVolume && !r.Alias:
		return byHand + "the API server lets no volume change it"
	case s.topologies && !m.obeys(s.Object, r.to.key):
		return byHand + "the class's driver is not known to report the new key"
	case nodes != nil && r.Alias:
		return prefixed(byHand, r.mismatch(nodes))
	case nodes != nil:
		was, is := nodes.MatchTerms(before).And(nodes.Existing), nodes.MatchTerms(after).And(nodes.Existing)
		if lost := was.Without(is); asks && !lost.Empty() {
			return byHand + rule.List(nodes.Names(lost)) + " would no longer match"
		}
		if is.Empty() && !hasPools {
			return byHand + "none of the given Nodes would then match"
		}
	case asks && !r.Safe && !hasPools:
		return byHand + "nothing shows that nodes have the new label with that value; give the Nodes with --with"
	}
	return ""
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// conflictOf says why moves cannot be made in s, or in another site of the same pods.
func conflictOf(sites []site, s site, moves []labelMove) (conflict string) {
	for _, r := range rewriteAll(sites, moves) {
		if slices.Equal(r.Holder, s.Holder) {
			conflict = cmp.Or(conflict, r.conflict)
		}
	}
	return conflict
}

// mismatch says how the Nodes show that two labels are not aliases after all, if they do.
func (r rename) mismatch(nodes *cluster.Candidates) string {
	if nodes.MatchLabel(workload.Exists(r.to.key)).And(nodes.Existing).Empty() {
		return "none of the given Nodes has the new label"
	}
	for i := range nodes.Existing.Members() {
		old, hasOld := nodes.Label(i, r.from.key)
		if now, hasNew := nodes.Label(i, r.to.key); hasOld && (!hasNew || now != old) {
			return fmt.Sprintf("%s does not have %s=%s", nodes.Name(i), r.to.key, old)
		}
	}
	return ""
}

// obeys reports whether a class may use a standard key.
func (m *modernizer) obeys(class *manifest.Object, key string) bool {
	driver := m.Class(class).Driver
	return driver.Static || driver.Reports(key) || slices.Contains(driver.ZoneKeys, key)
}

// hasNodePools reports whether there is a NodePool for each Provisioner that the site asks for.
func (m *modernizer) hasNodePools(s site, r rename) bool {
	pools := m.Near(s.Object, karpenterNodePool)
	lacks := func(name string) bool {
		return !slices.ContainsFunc(pools, func(pool *manifest.Object) bool { return pool.Name == name })
	}
	return len(pools) > 0 && !slices.ContainsFunc(s.terms(), func(t corev1.NodeSelectorTerm) bool {
		return newTerm(t, 0).has(r.from.key, func(e expression) bool { return e.isIn() && slices.ContainsFunc(e.Values, lacks) })
	})
}

// checkTolerations gives each toleration of an old taint a twin. The old one
// stays, as OpenShift still has the taint of masters.
func (m *modernizer) checkTolerations(s site) (findings []rule.Finding) {
	var own []corev1.Toleration
	if s.Get(s.At).Decode(&own) != nil {
		return nil
	}
	for i, t := range slices.Clone(own) {
		k := slices.IndexFunc(cluster.RenamedTaints, func(r cluster.Rename) bool { return r.Old == t.Key })
		if k < 0 {
			continue
		}
		r, twin := cluster.RenamedTaints[k], t
		twin.Key = r.New
		if !r.Alias {
			twin.Operator, twin.Value = corev1.TolerationOpExists, ""
		}
		// Whoever wrote one for the new taint has thought of it, in whatever form.
		wroteTwin := slices.ContainsFunc(s.Get(s.At).Items(), func(item *manifest.Node) bool { return item.Get("key").Text() == r.New })
		if wroteTwin || generators.MissingTolerations(own, []corev1.Toleration{twin}) == nil {
			continue
		}
		own = append(own, twin)
		f := rule.Finding{
			Severity: rule.Warning, At: s.At.Index(i).Key("key"),
			Message: fmt.Sprintf("the taint %s %s", r.Old, r.Fate), Advice: fmt.Sprintf("tolerate %s too", r.New),
			Fix: []manifest.Edit{manifest.Insert(s.Object, s.At.Index(i+1), twin)},
		}
		if keptByOpenShift(s, r) {
			f.Severity, f.Message = rule.Info, fmt.Sprintf("the taint %s %s", r.Old, stillOnOpenShift)
		}
		if nodes := m.nodes(s.Object); nodes != nil && r.Alias {
			f.Severity, f.Message = rule.Info, fmt.Sprintf("the taint %s is deprecated, though none of the given Nodes has %s yet", r.Old, r.New)
			for _, taint := range nodes.Taints {
				if taint.Key == r.New {
					f.Severity, f.Message = rule.Warning, fmt.Sprintf("the taint %s is deprecated, and %s keeps these pods off %s", r.Old, r.New, rule.List(nodes.Names(taint.On)))
				}
			}
		}
		findings = append(findings, f)
	}
	return findings
}
