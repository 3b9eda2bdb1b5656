package schedule

import (
	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
)

// A plugin is one of the scheduler's, as far as files can show it. Each of its
// functions may be nil, and leaves out what could make no difference.
type plugin struct {
	// filters exclude nodes, whatever else runs there.
	filters func(*Fit) []Filter
	// limits bound the replicas of one set, and conflicts those of several.
	limits    func([]*Fit) []Limit
	conflicts func(*Fit) []conflict
	// notes are the constraints that depend on what the input does not show.
	notes func(*Fit) []Note
}

// plugins stand in the scheduler's order, which decides what an excluded node is counted under.
var plugins []plugin

func init() { // as a plugin's functions lead back to this list
	plugins = []plugin{
		{filters: nodeUnschedulableFilters},
		{filters: nodeNameFilters},
		{filters: taintFilters, notes: runtimeClassNotes},
		{filters: nodeAffinityFilters},
		{limits: portLimits, conflicts: portConflicts, notes: portNotes},
		{filters: nodeResourcesFilters, limits: resourceLimits},
		{filters: nodeVolumeLimitFilters, limits: volumeLimits},
		{filters: volumeBindingFilters, notes: volumeNotes},
		{filters: topologySpreadFilters, limits: spreadLimits, notes: softSpreadNotes},
		{filters: podAffinityFilters, limits: exclusionLimits, conflicts: antiAffinityConflicts, notes: antiAffinityNotes},
		{filters: poolGrowthFilters},
		{notes: uncheckedNotes},
		{filters: retiredFilters},
	}
}

// A Filter is one reason to keep pods off a node, named after the scheduler's plugin.
type Filter interface {
	Source() *Origin
	// Describe words what it asks for.
	Describe() string
	Admits(*cluster.Candidates) cluster.Set
	// WhyNot tells what about candidate i excludes it, as in "has pool=ide".
	WhyNot(c *cluster.Candidates, i int) string
	// Reason goes on from the number of the candidates that it has excluded.
	Reason(c *cluster.Candidates, excluded cluster.Set) string
	// Advice says what to do if it excludes all of wanted, which other filters admit.
	Advice(f *Fit, wanted cluster.Set) string
}

// An Origin is the place where a Filter is written, or would be.
type Origin struct {
	Title  string
	Object *manifest.Object
	At     manifest.Path
	// Unknown means that a part could not be checked, and counts as met.
	Unknown bool
	// Doubt says why it may not apply as it is written.
	Doubt string
	// Own means that the pods' author wrote it, though perhaps in another object.
	Own bool
	// Mount is the one that brings it, if any.
	Mount *Mount
}

// Source lets a Filter embed its Origin.
func (o *Origin) Source() *Origin { return o }

// A Note is a constraint that excludes no node, as the input cannot check it.
type Note struct {
	Origin
	Text string
}

// filterOf returns the first filter of one type.
func filterOf[T Filter](f *Fit) (found T, ok bool) {
	for _, filter := range f.Filters {
		if found, ok = filter.(T); ok {
			break
		}
	}
	return found, ok
}
