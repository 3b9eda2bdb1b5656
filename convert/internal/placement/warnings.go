package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

func (j judge) warn(o *manifest.Object, at manifest.Path, message, advice string) {
	j.pass.Report(rule.Finding{Severity: rule.Warning, Object: o, At: at, Message: message, Advice: advice})
}

// checkWarnings looks for what may still go wrong with pods that have a node.
func (j judge) checkWarnings(p *pods, variants []*outcome) {
	for _, c := range p.constraints {
		if c.source == fromSelector && j.pass.IsSubject(c.object) {
			j.checkDeprecated(c)
		}
	}
	for _, s := range p.spreads {
		if successors[s.Key] != "" {
			j.warnDeprecated(p.object, s.At, s.Key)
		}
	}
	if p.idle {
		return
	}
	j.checkRoom(p, variants)
	var seen []*mount
	for _, out := range variants {
		for _, m := range out.mounts {
			// Of the claims of one template, the first stands for all.
			if !slices.ContainsFunc(seen, func(other *mount) bool { return slices.Equal(other.at, m.at) }) {
				seen = append(seen, m)
				j.checkMount(out, m)
			}
		}
	}
}

func (j judge) checkMount(out *outcome, m *mount) {
	switch {
	case m.provisioned && m.class.immediate && m.class.zonal:
		j.checkZones(out, m)
	case m.provisioned && !m.class.immediate && out.nodeName() != "" && len(j.usersOf(m.claim)) < 2:
		j.warn(out.object, out.at.Key("nodeName"),
			fmt.Sprintf("%s waits for the scheduler to choose a node, and nodeName bypasses the scheduler, so a new claim stays Pending", m.class.object),
			"select the node with nodeSelector "+corev1.LabelHostname+" instead")
	case out.cluster == nil:
	case m.pool != nil && m.class != nil && m.class.immediate:
		j.checkPool(out, m)
	case m.volume != nil:
		j.checkTranslation(out, m)
	case m.unserved && len(j.Near(out.object, rule.PersistentVolume)) > 0:
		j.warn(out.object, m.at, fmt.Sprintf("%s makes no volumes, and no free volume in the input fits %s", m.class.object, m.name),
			"unless the cluster has one, the pod stays Pending; add a PersistentVolume of that class, size and access mode")
	}
	if m.shared && m.claim != nil {
		j.checkSharing(out, m)
	}
}

// checkZones warns of a class that picks a zone before the pod has a node.
func (j judge) checkZones(out *outcome, m *mount) {
	if j.zoneClassesWarns(out.pods, m) {
		return
	}
	key, offered := corev1.LabelTopologyZone, m.class.zones
	if c := out.cluster; c != nil {
		i := slices.IndexFunc(m.class.zoneKeys, func(key string) bool { return c.labels[key] != nil })
		if i < 0 {
			return
		}
		if key = m.class.zoneKeys[i]; offered == nil {
			offered, _ = c.values(c.all, key)
		}
	}
	usable, known := out.reach(key)
	lost := slices.DeleteFunc(slices.Clone(offered), func(zone string) bool { return zone == "" || slices.Contains(usable, zone) })
	if !known || len(lost) == 0 {
		return
	}
	slices.Sort(lost)
	slices.Sort(usable)
	j.warn(out.object, m.at,
		fmt.Sprintf("%s binds volumes at once (Immediate), so the volume of %s may be made in %s, but %s can run only in %s",
			m.class.object, m.name, list(lost), out.subject(), list(usable)),
		fmt.Sprintf("set volumeBindingMode: WaitForFirstConsumer, as --wait-for-consumer %s does; the field cannot be changed, so re-create the class and any misplaced claim", m.class.object.Name))
}

// checkPool warns of a claim that is bound to one of several volumes before the pod has a node.
func (j judge) checkPool(out *outcome, m *mount) {
	i := slices.IndexFunc(m.pool.volumes, func(v *volume) bool {
		return slices.ContainsFunc(v.limits, func(c *constraint) bool { return !out.cluster.admitted(c).meets(out.left) })
	})
	if i >= 0 {
		v := m.pool.volumes[i]
		j.warn(out.object, m.at,
			fmt.Sprintf("%s binds volumes at once (Immediate), so %s may get %s, where %s cannot run", m.class.object, m.name, joinConstraints(v.limits), out.subject()),
			"name the volume in the claim's volumeName, or re-create the class with volumeBindingMode: WaitForFirstConsumer")
	}
}

// checkTranslation warns of an in-tree volume that only CSI migration can bring to a node.
func (j judge) checkTranslation(out *outcome, m *mount) {
	c := m.volume.affinity
	if c == nil || c.plugin == "" || len(out.cluster.csiNodes) > 0 || out.cluster.matchAny(c.terms).meets(out.left) {
		return
	}
	j.warn(out.object, m.at,
		fmt.Sprintf("no node that could take %s matches %s, unless %s has been migrated to CSI there; otherwise the pod stays Pending", out.subject(), c, c.plugin),
		"give the CSINodes with --with to settle it; a deprecated key in the volume's affinity can be renamed in place")
}

// checkRoom warns of more replicas than their anti-affinity has room for.
func (j judge) checkRoom(p *pods, variants []*outcome) {
	needed := p.replicas
	if workload.SurgesFirst(p.object) {
		needed++
	}
	if needed < 2 || len(p.spreads) == 0 {
		return
	}
	for _, s := range p.spreads {
		room, known := roomFor(variants, s.Key)
		unit := "node"
		if s.Key != corev1.LabelHostname {
			unit = s.Key + " value"
		}
		cause := fmt.Sprintf("only one pod fits on each %s and the constraints leave %s %s", unit, p.who, counted(room, unit))
		switch {
		case !known || fluidAffinityWarns(variants[0], s, needed):
			continue
		case room < p.replicas:
			message := fmt.Sprintf("%s, so %d of %d replicas would stay Pending", cause, p.replicas-room, p.replicas)
			if needed > p.replicas && !s.PerRevision {
				message += " and a rollout can stall"
			}
			advice := "allow more nodes or run fewer replicas"
			if slices.Contains(s.At, "podAntiAffinity") {
				advice = "allow more nodes, run fewer replicas, or make the anti-affinity preferred"
			}
			j.warn(p.object, s.At, message, advice)
		case room < needed && !s.PerRevision:
			j.warn(p.object, s.At, cause+", so a rolling update stalls: its extra pod has no room until an old one goes",
				"set strategy.rollingUpdate.maxUnavailable to 1, or allow more nodes")
		default:
			continue
		}
		return
	}
}

// roomFor counts the values of key that the pods can reach. Anti-affinity does
// not hold on a node without the label.
func roomFor(variants []*outcome, key string) (room int64, known bool) {
	if key == corev1.LabelHostname && slices.ContainsFunc(variants[0].mounts, func(m *mount) bool { return m.shared && m.isNodeLocal() }) {
		return 1, true
	}
	if c := variants[0].cluster; c != nil {
		left := c.none()
		for _, out := range variants {
			left = left.or(out.left)
		}
		return c.countValues(left, key)
	}
	var all []string
	for _, out := range variants {
		values, known := out.reach(key)
		if !known {
			return 0, false
		}
		all = append(all, values...)
	}
	slices.Sort(all)
	return int64(len(slices.Compact(all))), true
}

// checkDeprecated warns of an old topology label in c, which may be nil, unless
// the current one stands beside it.
func (j judge) checkDeprecated(c *constraint) {
	if c == nil {
		return
	}
	uses := func(key string) bool {
		return slices.ContainsFunc(c.terms, func(t term) bool {
			return slices.ContainsFunc(t.MatchExpressions, func(r requirement) bool { return r.Key == key })
		})
	}
	for _, key := range topologyLabels {
		if successors[key] != "" && uses(key) && !uses(successors[key]) {
			j.warnDeprecated(c.object, pathOf(c, key), key)
		}
	}
}

func (j judge) warnDeprecated(o *manifest.Object, at manifest.Path, key string) {
	j.warn(o, at, "the label "+key+" is deprecated, and newer nodes may not have it", "use "+successors[key]+" with the same values")
}
