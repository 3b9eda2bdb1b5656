package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/berth/berth/convert"
)

// grouped returns the items that have the same key, in the order of the first of each.
func grouped[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	positions := map[K]int{}
	for _, item := range items {
		at, seen := positions[key(item)]
		if !seen {
			at, positions[key(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// distinct returns each text of items that is not empty, once.
func distinct[T any](items []T, text func(T) string) (texts []string) {
	for _, group := range grouped(items, text) {
		if t := text(group[0]); t != "" {
			texts = append(texts, t)
		}
	}
	return texts
}

func clusterOf(m convert.Move) string { return m.Cluster }

func workloadName(object convert.ObjectRef, pods string) string {
	name := objectName(object)
	if name == "" || pods == "" {
		return name + pods
	}
	return name + " (" + pods + ")"
}

// sides words a move by what differs.
func sides(m convert.Move) (before, after string) {
	return side(m.Before, m.After), side(m.After, m.Before)
}

func side(p, other convert.Placement) string {
	var parts []string
	list := func(noun, plural string, names []string) {
		if len(names) > 1 {
			noun = plural
		}
		if len(names) > 0 {
			parts = append(parts, noun+" "+some(names, 4, "more"))
		}
	}
	changesNodes := p.NoNode != other.NoNode || !slices.Equal(p.Pools, other.Pools) || !slices.Equal(p.Nodes, other.Nodes)
	changesZones := !p.NoNode && !other.NoNode && !slices.Equal(p.Zones, other.Zones) && (!changesNodes || len(p.Zones)*len(other.Zones) > 0)
	changesClass := !slices.Equal(p.Classes, other.Classes)
	switch hasNodes := len(p.Pools)+len(p.Nodes) > 0; {
	case p.NoNode && !hasNodes:
		parts = append(parts, "no node")
	case p.NoNode:
		parts = append(parts, "no node for some pods")
	case changesNodes && hasNodes:
		list("pool", "pools", p.Pools)
		list("node", "nodes", p.Nodes)
	case changesNodes, p.Selector != other.Selector && (!hasNodes || !changesZones && !changesClass):
		parts, changesZones = append(parts, cmp.Or(p.Selector, "no selector")), false
	}
	if changesZones && len(p.Zones) == 0 {
		parts = append(parts, "any zone")
	} else if changesZones {
		list("zone", "zones", p.Zones)
	}
	if changesClass {
		list("class", "classes", p.Classes)
	}
	switch {
	case parts != nil:
		return strings.Join(parts, "; ")
	case slices.Equal(p.Tolerations, other.Tolerations):
		list("class", "classes", p.Classes) // two claims have swapped theirs
	case len(p.Tolerations) > 0:
		return "tolerates " + some(p.Tolerations, 4, "more")
	}
	return cmp.Or(strings.Join(parts, ""), "no tolerations")
}

// Moves prints a line for each workload that moves, and for each part of the change that was not checked.
func Moves(w io.Writer, res *convert.Result, colour bool) error {
	out := bufio.NewWriter(w)
	clusters := func(names []string) {
		if res.Summary.Clusters > 1 && len(names) > 0 {
			fmt.Fprint(out, clusterLine(names, res.Summary.Clusters))
		}
	}
	text := func(m convert.Move) string {
		before, after := sides(m)
		return fmt.Sprintf("%s %s %s\n    %s\n", paint(colour, bold, place(m.File, m.Line)), paint(colour, cyan, "moves:"),
			Printable(workloadName(m.Object, m.Pods)+": from "+before+" to "+after), Printable("this "+m.Because))
	}
	for _, alike := range grouped(res.Moves, text) {
		fmt.Fprint(out, text(alike[0]))
		clusters(distinct(alike, clusterOf))
	}
	for _, u := range res.Unchecked {
		fmt.Fprintf(out, "%s %s %s\n", paint(colour, bold, place(u.File, u.Line)), paint(colour, yellow, "changed, but not checked:"), Printable(whyUnchecked(u)))
		clusters(u.Clusters.All())
	}
	return out.Flush()
}

func whyUnchecked(u convert.Unchecked) string {
	if strings.Contains(u.Reason, u.Release) {
		return u.Reason
	}
	return u.Release + ": " + u.Reason
}
