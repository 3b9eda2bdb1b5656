package fluid

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// preferenceWeight is what Fluid's own webhook gives to nodes with the cache.
const preferenceWeight = 100

const ignoreAdvice = "if it is meant to read over the network, annotate it with " + rule.IgnoreAnnotation + ": fluid-affinity"

// A dataset is a Dataset with its placement decoded.
type dataset struct {
	*manifest.Object
	constraints
	fault   *fault
	mounted atomic.Bool
}

// A mount is one workload's use of a dataset.
type mount struct {
	*dataset
	claim   workload.Mount
	runtime *manifest.Object // or nil
}

func (m mount) withTerms() string { return fmt.Sprintf("%s (%s)", m.Object, describe(m.terms)) }

// A consumer is a workload with the Datasets that it mounts.
type consumer struct {
	*manifest.Object
	constraints
	pods      *workload.PodSet
	mounts    []mount
	scheduler *schedule.Scheduler
}

func (c consumer) pod(steps ...string) manifest.Path { return c.pods.At.Key(steps...) }

// confinement returns the pod's nodeSelector with the labels that the volumes
// demand. Where they clash the pod runs nowhere, whatever the Dataset.
func (c consumer) confinement() map[string]string {
	labels := map[string]string{}
	for _, m := range c.mounts {
		var fuse map[string]string
		if m.runtime != nil && m.runtime.Get(FuseSelector).Decode(&fuse) == nil && generators.ValidateNodeSelector(fuse) == nil {
			maps.Copy(labels, fuse)
		}
	}
	maps.Copy(labels, c.selector)
	return labels
}

// excludes reports whether no node could suit both terms and m.
func (c consumer) excludes(terms []corev1.NodeSelectorTerm, m mount) bool {
	_, err := generators.MergeTerms(c.confinement(), terms, m.terms)
	return errors.Is(err, generators.ErrContradiction)
}

// contradiction words why terms, which are c's with earlier mounts merged in, exclude m.
func (c consumer) contradiction(terms []corev1.NodeSelectorTerm, m mount) string {
	var own []string
	if len(c.selector) > 0 {
		own = append(own, "the nodeSelector "+manifest.Inline(c.selector))
	}
	if _, err := generators.MergeTerms(c.selector, terms, m.terms); err == nil { // so the volume is the cause
		labels := c.confinement()
		maps.DeleteFunc(labels, func(key, _ string) bool { _, ok := c.selector[key]; return ok })
		own = append(own, "the runtime's fuse.nodeSelector "+manifest.Inline(labels))
	}
	if !reflect.DeepEqual(terms, c.terms) {
		own = append(own, "the affinity that the other Datasets leave, "+describe(terms))
	} else if terms != nil {
		own = append(own, "the workload's affinity, "+describe(terms))
	}
	if len(own) == 0 {
		return fmt.Sprintf("the affinity of %s contradicts itself", m.withTerms())
	}
	return fmt.Sprintf("no node can meet both the affinity of %s and %s", m.withTerms(), strings.Join(own, " with "))
}

// missingPreferences returns the terms of m that the pod could meet and does not yet prefer.
func (c consumer) missingPreferences(m mount) (missing []corev1.PreferredSchedulingTerm) {
	for _, term := range m.terms {
		one := []corev1.NodeSelectorTerm{term}
		same := func(p corev1.PreferredSchedulingTerm) bool {
			other := []corev1.NodeSelectorTerm{p.Preference}
			return generators.Confined(nil, one, other) && generators.Confined(nil, other, one)
		}
		_, err := generators.MergeTerms(c.selector, c.terms, one)
		if !errors.Is(err, generators.ErrContradiction) && !slices.ContainsFunc(c.preferred, same) && !slices.ContainsFunc(missing, same) {
			missing = append(missing, corev1.PreferredSchedulingTerm{Weight: preferenceWeight, Preference: term})
		}
	}
	return missing
}

// check warns of each Dataset that the workload has made no choice about.
func (c consumer) check(p *rule.Pass) {
	for _, m := range c.mounts {
		f := rule.Finding{Severity: rule.Warning, Object: c.Object, At: m.claim.At}
		sched := c.pods.Labels["fluid.io/dataset."+m.claim.Name+".sched"] == "required"
		switch missing := generators.MissingTolerations(c.tolerations, m.tolerations); {
		case c.excludes(c.terms, m):
			f.Message, f.Advice = "the pods never run beside their cache: "+c.contradiction(c.terms, m), ignoreAdvice
		case generators.Confined(c.confinement(), c.terms, m.terms) || sched && c.isSteered():
			if len(missing) == 0 {
				continue
			}
			f.Message = fmt.Sprintf("the pods are confined to the nodes of %s but lack its tolerations %s, so they stay Pending if those nodes are tainted", m, manifest.Inline(missing))
			f.Advice = "add them with --fluid-affinity required"
		case len(c.missingPreferences(m)) == 0:
			continue
		default:
			f.Message = fmt.Sprintf("the affinity of %s places only its cache, so these pods may run on any other node too", m.withTerms())
			f.Advice = "carry it over with --fluid-affinity required or preferred; " + ignoreAdvice
		}
		p.Report(f)
	}
}

func (c consumer) require(p *rule.Pass) {
	terms := c.terms
	var tolerations []corev1.Toleration
	var narrowedBy []string
	for _, m := range c.mounts {
		merged, err := generators.MergeTerms(c.selector, terms, m.terms)
		f := rule.Finding{Severity: rule.Error, Object: c.Object, At: m.claim.At}
		switch {
		case c.excludes(terms, m):
			f.Message, f.Advice = c.contradiction(terms, m), "change one of them; "+ignoreAdvice
		case err != nil:
			f.Message = fmt.Sprintf("the affinity of %s cannot be merged in: %v", m, err)
			f.Advice = "join terms that differ in one label into one In list, or use --fluid-affinity preferred"
		}
		if f.Message != "" {
			p.Report(f)
			return
		}
		if !reflect.DeepEqual(merged, terms) {
			terms, narrowedBy = merged, append(narrowedBy, m.withTerms())
		}
		tolerations = append(tolerations, m.tolerations...)
	}

	var edits []manifest.Edit
	var gains []string
	if len(narrowedBy) > 0 {
		var dropped []corev1.NodeSelectorTerm
		edits, dropped = c.replaceTerms(terms)
		gains = append(gains, "are confined to the nodes of "+strings.Join(narrowedBy, " and "))
		if len(dropped) > 0 {
			gains = append(gains, fmt.Sprintf("lose the alternative (%s), which would admit no further node", describe(dropped)))
		}
	}
	if tolerations = generators.MissingTolerations(c.tolerations, tolerations); len(tolerations) > 0 {
		edits = append(edits, appendAll(c.Object, c.pod("tolerations"), tolerations)...)
		gains = append(gains, "get the Dataset's tolerations "+manifest.Inline(tolerations))
	}
	c.fix(p, "the pods "+strings.Join(gains, ", and "), edits)
	if len(narrowedBy) > 0 {
		c.checkRoom(p, c.narrowed(terms, tolerations))
		c.checkWebhook(p, terms)
	}
}

// replaceTerms returns the edits that turn the pod's terms into merged, which
// has what grew out of each in their order. Each term so keeps its own comments.
func (c consumer) replaceTerms(merged []corev1.NodeSelectorTerm) (edits []manifest.Edit, dropped []corev1.NodeSelectorTerm) {
	at := c.pod(workload.RequiredTerms...)
	if c.terms == nil {
		return []manifest.Edit{manifest.Set(c.Object, at, merged)}, nil
	}
	starts := func(list, with []corev1.NodeSelectorRequirement) bool {
		return len(list) >= len(with) && (len(with) == 0 || reflect.DeepEqual(list[:len(with)], with))
	}
	for i, own := range c.terms {
		grown := 0
		for ; grown < len(merged) && starts(merged[grown].MatchExpressions, own.MatchExpressions) && starts(merged[grown].MatchFields, own.MatchFields); grown++ {
			if grown == 0 {
				edits = append(edits, manifest.Set(c.Object, at.Index(i), merged[0]))
			} else {
				edits = append(edits, manifest.Insert(c.Object, at.Index(i+1), merged[grown]))
			}
		}
		if merged = merged[grown:]; grown == 0 {
			edits, dropped = append(edits, manifest.Delete(c.Object, at.Index(i))), append(dropped, own)
		}
	}
	return edits, dropped
}

func (c consumer) prefer(p *rule.Pass) {
	var added []corev1.PreferredSchedulingTerm
	var terms []corev1.NodeSelectorTerm
	var names []string
	for _, m := range c.mounts {
		warn := func(message, advice string) {
			p.Report(rule.Finding{Severity: rule.Warning, Object: c.Object, At: m.claim.At, Message: message, Advice: advice})
		}
		if c.excludes(c.terms, m) {
			warn("no preference is added, as it could never be met: "+c.contradiction(c.terms, m), "change one of them; "+ignoreAdvice)
			continue
		}
		missing := c.missingPreferences(m)
		if len(missing) == 0 || generators.Confined(c.selector, c.terms, m.terms) {
			continue
		}
		c.preferred = append(c.preferred, missing...)
		added, terms, names = append(added, missing...), append(terms, m.terms...), append(names, m.withTerms())
		if lacking := generators.MissingTolerations(c.tolerations, m.tolerations); len(lacking) > 0 {
			warn(fmt.Sprintf("the pods lack the tolerations %s of %s, so the preference does nothing on nodes with those taints", manifest.Inline(lacking), m),
				"add them by hand, or use --fluid-affinity required")
		}
	}
	c.fix(p, "the pods prefer the nodes of "+strings.Join(names, " and "), appendAll(c.Object, c.pod(preferredTerms...), added))
	c.checkWebhook(p, terms)
}

func (c consumer) fix(p *rule.Pass, message string, edits []manifest.Edit) {
	if len(edits) == 0 {
		return
	}
	f := rule.Finding{Object: c.Object, At: c.mounts[0].claim.At, Message: message, Fix: edits}
	switch node := c.pods.NodeName.Value; {
	case node != "":
		f.Severity = rule.Warning
		f.Advice = fmt.Sprintf("nodeName bypasses the scheduler: remove it unless %s is one of those nodes", node)
	case c.Kind == workload.Pod || c.Kind == workload.Job:
		f.Advice = fmt.Sprintf("the affinity of a %s cannot be updated, so delete it first if it exists", c.Kind.Name)
	case c.Kind == workload.DaemonSet:
		f.Advice = "a DaemonSet takes its pods off the nodes that its required affinity excludes"
	}
	p.Report(f)
}

func appendAll[T any](o *manifest.Object, list manifest.Path, items []T) (edits []manifest.Edit) {
	if len(items) > 0 && len(o.Get(list).Items()) == 0 {
		return []manifest.Edit{manifest.Set(o, list, items)}
	}
	for _, item := range items {
		edits = append(edits, manifest.Append(o, list, item))
	}
	return edits
}
