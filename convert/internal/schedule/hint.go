package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A hint says what no node has, and perhaps what was meant.
type hint struct {
	fact, guess string
	renamed     bool // guess is the successor of a deprecated key
	otherZone   bool // guess is a zone
	// cure stands in for the advice to label a node, where that would not do.
	cure string
}

type hintKey struct {
	candidates  *cluster.Candidates
	requirement string
}

// or returns the fact with the guess or, if there is none, with advice.
func (h hint) or(advice string) string {
	if h.guess != "" {
		return fmt.Sprintf("%s; did you mean %s?", h.fact, h.guess)
	}
	return h.fact + "; " + advice
}

// orChange is or, with the advice to give a node the label or to change what asks for it.
func (h hint) orChange(title string) string {
	return h.or(cmp.Or(h.cure, "label a node") + ", or change " + title)
}

// hint is about the first requirement of s that no node meets.
func (f *Fit) hint(s *cluster.Selector) hint {
	c, terms := f.Candidates, s.Terms
	if s.HasAliases() {
		// The spelling that the nodes use tells the most.
		isUsed := func(r corev1.NodeSelectorRequirement) bool { return len(r.Values) > 0 && c.HasLabel(r.Key) }
		terms = terms[max(slices.IndexFunc(terms, func(t corev1.NodeSelectorTerm) bool { return slices.ContainsFunc(t.MatchExpressions, isUsed) }), 0):]
	}
	for _, t := range terms {
		for _, r := range t.MatchFields {
			if c.MatchField(r).Empty() && r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 {
				return f.scheduler.hints.Get(hintKey{c, "\x00" + cluster.RequirementKey(r)}, func() hint {
					return hint{fact: "no node is named " + r.Values[0], guess: rule.Nearest(r.Values[0], c.Names(c.Existing))}
				})
			}
		}
		for _, r := range t.MatchExpressions {
			if c.MatchLabel(r).Empty() {
				return f.scheduler.hints.Get(hintKey{c, cluster.RequirementKey(r)}, func() hint { return labelHint(c, r) })
			}
		}
	}
	return hint{fact: "no node meets all of that together"}
}

func labelHint(c *cluster.Candidates, r corev1.NodeSelectorRequirement) (h hint) {
	switch possible := cluster.Misspelt(r); {
	case possible != nil:
		h = hint{fact: fmt.Sprintf("no node has %s (the label is one of %s)", cluster.Describe(r), rule.List(possible)), guess: nearestValue(r, possible)}
	case !c.HasLabel(r.Key):
		h = keyHint(c, r)
	case r.Operator == corev1.NodeSelectorOpDoesNotExist:
		return hint{fact: "every node has the label " + r.Key}
	default:
		values, _ := c.Values(c.All, r.Key)
		h = hint{fact: "no node has " + cluster.Describe(r), guess: nearestValue(r, values)}
		if len(values) > 0 {
			h.fact += " (nodes have " + rule.List(slices.Sorted(slices.Values(values))) + ")"
		}
	}
	h.otherZone = c.HasLabel(r.Key) && r.Operator == corev1.NodeSelectorOpIn && cluster.StandardKey(r) != ""
	switch {
	case slices.Contains(cluster.PoolLabels, r.Key):
		h.cure = "add that pool"
	case c.HasLabel(r.Key) && cluster.IsWellKnown(r.Key):
		h.cure = "add such a node"
	case len(c.Pools) > 0:
		h.cure = "give a pool or a node that label"
	}
	return h
}

// nearestValue returns the one of values that r seems to mean. Zones and numbers
// that differ only in their last character are each other's neighbours, not typos.
func nearestValue(r corev1.NodeSelectorRequirement, values []string) string {
	if r.Operator != corev1.NodeSelectorOpIn {
		return ""
	}
	for _, value := range r.Values {
		near := rule.Nearest(value, values)
		if near == "" {
			continue
		}
		last := len(near) - 1
		isCounted := cluster.StandardKey(r) != "" || unicode.IsDigit(rune(near[last]))
		if isNeighbour := isCounted && len(value) == len(near) && value[:last] == near[:last]; !isNeighbour {
			return near
		}
	}
	return ""
}

func keyHint(c *cluster.Candidates, r corev1.NodeSelectorRequirement) hint {
	rename := cluster.Renamed(r.Key)
	h := hint{fact: "no node has the label " + r.Key, renamed: rename.Alias && c.HasLabel(rename.New)}
	for _, key := range []string{rename.New, strings.TrimPrefix(r.Key, "beta."), cluster.StandardKey(r)} {
		if c.HasLabel(key) {
			h.guess = key
			return h
		}
	}
	// A long prefix in common does not make two names alike.
	prefix, name, _ := strings.Cut(r.Key, "/")
	h.guess = rule.Nearest(r.Key, slices.DeleteFunc(c.LabelKeys(), func(key string) bool {
		other, isSibling := strings.CutPrefix(key, prefix+"/")
		return isSibling && rule.Nearest(name, []string{other}) == ""
	}))
	return h
}

// Unmet returns the path of the value in a filter that no node meets, if there is one such.
func (f *Fit) Unmet(filter Filter) manifest.Path {
	l, ok := filter.(labelFilter)
	if !ok || f.Candidates == nil || l.Source().Object == nil {
		return nil
	}
	o, at := l.Source().Object, l.Source().At
	for _, t := range l.selector().Terms {
		for _, r := range t.MatchExpressions {
			if !f.Candidates.MatchLabel(r).Empty() {
				continue
			}
			for _, value := range o.Get(at).Values(at) {
				expression := o.Get(value.Parent().Parent())
				if slices.Equal(value, at.Key(r.Key)) || expression.Get("key").Text() == r.Key && slices.Contains(r.Values, o.Get(value).Text()) {
					return value
				}
			}
		}
	}
	return nil
}
