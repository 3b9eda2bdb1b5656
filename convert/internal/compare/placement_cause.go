package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/terraform"
)

// A Cause is the difference that makes a Move.
type Cause struct {
	// Text goes on from the line, as in "drops the toleration for a:NoSchedule".
	Text string
	// Was and Is are the value on each side. Either has no Object if that side lacks what holds it.
	Was, Is Field
}

// A Field is a path in an object.
type Field struct {
	Object *manifest.Object
	At     manifest.Path
}

// A constraint is a filter on both sides. Either may be nil.
type constraint struct{ was, is schedule.Filter }

func (m *Move) findCause() Cause {
	before, after := m.Before.fits[0], m.After.fits[0]
	if title := m.Before.reclassed(m.After); title != "" {
		return Cause{"changes the class from " + m.Before.classOf[title] + " to " + m.After.classOf[title], classField(before, title), classField(after, title)}
	}
	changed := changedConstraints(before, after)
	if was, is := m.Before.fargate, m.After.fargate; was.IsSure != is.IsSure && len(changed) == 0 {
		return m.fargateCause()
	}
	for _, c := range changed {
		if before.Candidates == nil || after.Candidates == nil || m.matters(c) {
			return m.causeOf(c)
		}
	}
	if cause, ok := m.poolCause(); ok {
		return cause
	}
	if len(changed) > 0 {
		return m.causeOf(changed[0])
	}
	if c := after.Candidates; c != nil && len(c.Nodes) > 0 {
		return Cause{Text: "has other Nodes or volumes", Is: Field{Object: c.Nodes[0]}}
	}
	return Cause{"changes what places the pods", Field{m.Was.Object, before.At}, Field{m.Is.Object, after.At}}
}

// withAddress names the Terraform resource that holds the value, if there is one.
func (c Cause) withAddress() Cause {
	if o := cmp.Or(c.Is.Object, c.Was.Object); o != nil && !strings.Contains(c.Text, terraform.Address(o)) {
		c.Text += " in " + terraform.Address(o)
	}
	return c
}

// findDeletedClass completes a move whose pods wait for a volume of a class that is gone.
func (m *Move) findDeletedClass() bool {
	for i, partner := range Pair(m.Before.fits, m.After.fits, func(f *schedule.Fit) string { return f.Which }) {
		if partner < 0 {
			continue
		}
		before, after := m.Before.fits[partner].Claims, m.After.fits[i].Claims
		for j, k := range Pair(before, after, func(claim *schedule.Mount) string { return claim.Title }) {
			if k >= 0 && m.losesClass(before[k], after[j]) {
				class := before[k].Class
				m.Unserved, m.Cause = after[j], Cause{Text: "deletes " + class.String(), Was: Field{class.Object, manifest.Path{"metadata", "name"}}}
				m.After.Pools, m.After.Nodes, m.After.Zones, m.After.NoNode = nil, nil, nil, true
				return true
			}
		}
	}
	return false
}

func (m *Move) losesClass(was, is *schedule.Mount) bool {
	if !was.Provisioned || is.Bound || is.Free != nil || is.Claim.Class != was.Class.Name {
		return false
	}
	isManaged := func(c *cluster.Class) bool {
		return c.File.Role != manifest.Context || terraform.Address(c.Object) != ""
	}
	class, doubts := m.Is.Scheduler.ClassOf(is.Claim)
	return isManaged(was.Class) && doubts == nil && (class == nil || !isManaged(class)) // an export may still have it
}

// fargateCause is for pods that ask for the same, and which a profile selects on one side only.
func (m *Move) fargateCause() Cause {
	before, after := m.Before.fits[0], m.After.fits[0]
	cause := Cause{Text: "brings the pods under " + m.After.fargate.Title, Is: Field{Object: m.After.fargate.Object}}
	if m.Before.fargate.IsSure {
		cause = Cause{Text: "takes the pods out of " + m.Before.fargate.Title, Was: Field{Object: m.Before.fargate.Object}}
	}
	if before.Namespace != after.Namespace || !maps.Equal(before.Labels, after.Labels) {
		cause.Was, cause.Is = Field{m.Was.Object, firstExtra(m.Was.Root, m.Is.Root, nil)}, Field{m.Is.Object, firstExtra(m.Is.Root, m.Was.Root, nil)}
	}
	return cause
}

func classField(f *schedule.Fit, title string) Field {
	for _, m := range f.Claims {
		switch {
		case m.Title != title:
		case m.Claim.Default && m.Class != nil:
			return Field{m.Class.Object, manifest.Path{"metadata", "annotations"}}
		default:
			return Field{m.Claim.Object, m.Claim.At}
		}
	}
	return Field{}
}

// changedConstraints leaves out what comes from the pools alone.
func changedConstraints(before, after *schedule.Fit) (changed []constraint) {
	title := func(f schedule.Filter) string { return f.Source().Title }
	partners := Pair(before.Filters, after.Filters, title)
	for i, is := range after.Filters {
		c := constraint{is: is}
		if partners[i] >= 0 {
			c.was = before.Filters[partners[i]]
		}
		changed = append(changed, c)
	}
	for i, was := range before.Filters {
		if !slices.Contains(partners, i) {
			changed = append(changed, constraint{was: was})
		}
	}
	// Tolerations mostly follow a selector, so they come last.
	isTaints := func(c constraint) bool { return title(cmp.Or(c.is, c.was)) == schedule.TaintsTitle }
	if i := slices.IndexFunc(changed, isTaints); i >= 0 {
		changed = slices.Concat(changed[:i], changed[i+1:], changed[i:i+1])
	}
	return slices.DeleteFunc(changed, func(c constraint) bool {
		if isTaints(c) {
			return slices.Equal(tolerationsOf(before), tolerationsOf(after))
		}
		return schedule.IsOfPools(cmp.Or(c.is, c.was)) || c.was != nil && c.is != nil && c.was.Describe() == c.is.Describe()
	})
}

// matters reports whether a constraint decides otherwise about a candidate that the pods have lost or gained.
func (m *Move) matters(c constraint) bool {
	before, after := m.Before.fits[0], m.After.fits[0]
	admitted := func(f *schedule.Fit, filter schedule.Filter) cluster.Set {
		if filter == nil {
			return f.Candidates.All
		}
		return filter.Admits(f.Candidates)
	}
	was, is := admitted(before, c.was), admitted(after, c.is)
	for j, i := range Pair(before.Candidates.Names(before.Candidates.All), after.Candidates.Names(after.Candidates.All), strings.Clone) {
		if i >= 0 && before.Left.Has(i) != after.Left.Has(j) && was.Has(i) != is.Has(j) {
			return true
		}
	}
	return false
}

func (m *Move) causeOf(c constraint) (cause Cause) {
	field := func(filter schedule.Filter) Field {
		if filter == nil {
			return Field{}
		}
		return Field{filter.Source().Object, filter.Source().At}
	}
	cause.Was, cause.Is = field(c.was), field(c.is)
	switch title := cmp.Or(c.is, c.was).Source().Title; {
	case title == schedule.TaintsTitle:
		cause.Text = additions("the toleration for ", m.Before.Tolerations, m.After.Tolerations)
	case c.is == nil:
		cause.Text = "drops " + title + " (" + c.was.Describe() + ")"
	default:
		cause.Text = "sets " + title + " to " + c.is.Describe()
	}
	was, is := cause.Was.value(), cause.Is.value()
	if cmp.Or(c.is, c.was).Source().Title == schedule.RequestsTitle && m.Was.Root.Equal(m.Is.Root) {
		cause.Was, cause.Is = m.Was.limitsBeside(cause.Was), m.Is.limitsBeside(cause.Is)
		was, is = cause.Was.value(), cause.Is.value()
	}
	cause.Was.At, cause.Is.At = firstExtra(was, is, cause.Was.At), firstExtra(is, was, cause.Is.At)
	return cause
}

// limitsBeside returns those of the LimitRange that gives the pods their requests, or else own.
func (s Subject) limitsBeside(own Field) Field {
	for _, o := range s.Scheduler.Near(s.Object, cluster.LimitRange) {
		if o.Namespace == s.Namespace {
			return Field{o, manifest.Path{"spec", "limits"}}
		}
	}
	return own
}

func (f Field) value() *manifest.Node {
	if f.Object == nil || f.At == nil {
		return nil
	}
	return f.Object.Get(f.At)
}

// firstExtra returns the path of the first value in n that other lacks. With none, that is at, where n lies.
func firstExtra(n, other *manifest.Node, at manifest.Path) manifest.Path {
	for e := range n.Members {
		if !e.Value.Equal(other.Get(e.Key)) {
			return firstExtra(e.Value, other.Get(e.Key), at.Key(e.Key))
		}
	}
	for i, item := range n.Items() {
		if !slices.ContainsFunc(other.Items(), item.Equal) {
			var twin *manifest.Node
			if len(other.Items()) == len(n.Items()) {
				twin = other.Items()[i]
			}
			if twin == nil && item.Get("key").IsScalar() {
				return at.Index(i).Key("key")
			}
			return firstExtra(item, twin, at.Index(i))
		}
	}
	return at
}

// additions words how one list differs from another, as in "adds a and drops b".
func additions(noun string, before, after []string) string {
	var parts []string
	for verb, lists := range [][2][]string{{after, before}, {before, after}} {
		if extra := slices.DeleteFunc(slices.Clone(lists[0]), func(s string) bool { return slices.Contains(lists[1], s) }); len(extra) > 0 {
			parts = append(parts, []string{"adds ", "drops "}[verb]+noun+rule.List(extra))
		}
	}
	return strings.Join(parts, " and ")
}

// poolCause looks for a changed pool among those that the pods have lost, then gained, then kept.
func (m *Move) poolCause() (Cause, bool) {
	c, earlier := m.After.fits[0].Candidates, m.Before.fits[0].Candidates
	if c == nil {
		return Cause{}, false
	}
	for _, wanted := range [][2]bool{{true, false}, {false, true}, {true, true}} {
		for _, p := range c.Pools {
			had := slices.Contains(m.Before.Pools, cmp.Or(p.Former, p).Name)
			has := slices.Contains(m.After.Pools, p.Name)
			isNew := earlier == nil || !slices.ContainsFunc(earlier.Pools, func(was *cluster.Pool) bool { return was.Name == p.Name })
			if isNew && m.After.NoNode {
				for key, value := range p.Marks {
					has = has || m.After.fits[0].Asking(key, value) != nil
				}
			}
			switch {
			case wanted != [2]bool{had, has}:
			case p.Emptied:
				return Cause{Text: "scales " + titleOf(p) + " to zero", Is: Field{Object: p.Object}}, true
			case p.Deleted && terraform.Address(p.Object) != "":
				return Cause{Text: "deletes " + titleOf(p), Is: Field{Object: p.Object}}, true
			case p.Deleted:
				return Cause{Text: "deletes " + p.Title, Was: Field{poolNamed(earlier, p).Object, manifest.Path{"metadata", "name"}}}, true
			case p.Former != nil:
				was, is := Field{Object: p.Former.Object}, Field{Object: p.Object}
				was.At, is.At = firstExtra(was.Object.Root, is.Object.Root, nil), firstExtra(is.Object.Root, was.Object.Root, nil)
				if detail := changeOf(p); detail != "" {
					return Cause{"changes " + titleOf(p) + ": " + detail, was, is}, true
				}
				return Cause{"replaces the nodes of " + titleOf(p), was, is}, true
			case isNew && !had:
				return Cause{Text: "adds " + titleOf(p), Is: Field{Object: p.Object}}, true
			}
		}
	}
	return Cause{}, false
}

// poolNamed returns the pool of c that a deleted one was. An export may stand for that.
func poolNamed(c *cluster.Candidates, deleted *cluster.Pool) *cluster.Pool {
	for _, p := range c.Pools {
		if p.Title == deleted.Title {
			return p
		}
	}
	return deleted
}

func titleOf(p *cluster.Pool) string {
	if p.Object.Kind == terraform.PoolKind {
		return p.Title
	}
	return cmp.Or(terraform.Address(p.Object), p.Title)
}

// changeOf words how a pool differs from what it was, as in "adds the taint a:NoSchedule; sets b=c".
func changeOf(p *cluster.Pool) string {
	was, is := p.Former.Declared(), p.Declared()
	taints := func(p *cluster.Pool) (texts []string) {
		for _, t := range p.Taints {
			texts = append(texts, t.ToString())
		}
		return texts
	}
	labels := func(p *cluster.Pool, keep func(key string) bool) (texts []string) {
		for _, r := range p.Labels {
			if value, isMark := p.Marks[r.Key]; isMark && keep(r.Key) {
				texts = append(texts, r.Key+"="+value) // it may be a placeholder
			} else if keep(r.Key) {
				texts = append(texts, cluster.Describe(r))
			}
		}
		return texts
	}
	isChanged := func(key string) bool {
		only := func(other string) bool { return other == key }
		return !slices.Equal(labels(was, only), labels(is, only))
	}
	parts := []string{additions("the taint ", taints(was), taints(is))}
	if set := labels(is, isChanged); set != nil {
		parts = append(parts, "sets "+rule.List(set))
	}
	isDropped := func(key string) bool { // a plan that does not tell a zone or a machine type has not dropped it
		isUntold := was.Object.Kind == terraform.PoolKind && was.AllMarks(key) == nil && strings.Contains(key, "kubernetes.io/")
		return is.Requirements(key) == nil && !isUntold
	}
	if dropped := labels(was, isDropped); dropped != nil {
		parts = append(parts, "drops "+rule.List(dropped))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}
