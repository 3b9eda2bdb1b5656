// Package ineffective reports placement that is written and has no effect, or
// that does not reach every pod. The pods start, so nothing here is an error.
package ineffective

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

const id = "ineffective"

// Rule returns the part of the rule that checks objects.
func Rule(readers workload.Readers) rule.Rule {
	return rule.Rule{
		ID:       id,
		Doc:      "Find placement that has no effect, or that does not reach every pod.",
		Default:  "checks; --with supplies Nodes and claims",
		Deployed: true,
		Run: func(p *rule.Pass) {
			if p.ChecksAll() { // none of this is a migration's doing
				run(p, readers)
			}
		},
	}
}

// A checker reports on the objects of one cluster.
type checker struct {
	*schedule.Scheduler
	pass *rule.Pass
	// podLabels returns those of all pods that the input shows.
	podLabels func() []labels.Set
}

func run(p *rule.Pass, readers workload.Readers) {
	c := checker{Scheduler: schedule.Of(p.Index, readers), pass: p}
	c.podLabels = sync.OnceValue(c.findPodLabels)
	p.Each(p.Objects(workload.StrayKinds()...), checkStrays)
	p.Each(p.Objects(application, applicationSet), checkArgoValues)
	p.Each(p.Objects(k3sConfig), checkK3sConfig)

	subjects := slices.DeleteFunc(p.Objects(readers.Kinds()...), func(o *manifest.Object) bool {
		_, _, owned := workload.Controller(o)
		return owned || o.MayBePartial()
	})
	p.Each(subjects, func(p *rule.Pass, o *manifest.Object) {
		c := c
		c.pass = p
		for _, fits := range c.FitsOf(o) {
			if !fits[0].AllScheduled {
				c.checkTerms(fits[0])
				c.checkPodSelectors(fits[0].PodSet)
				c.checkKeptClaims(fits)
			}
		}
	})
	for _, release := range c.byRelease(subjects) {
		c.checkSiblings(release)
		c.checkSkippedNodes(release)
		c.checkUnfitNodes(release)
	}
}

// A releaseKey is equal for objects that are deployed as one. Where berth did not render
// them, Helm's label tells; failing that, only the parts of one object go together.
type releaseKey struct {
	name   string
	file   *manifest.File
	object *manifest.Object
}

func releaseOf(o *manifest.Object) releaseKey {
	if name := o.File.Release; name != "" {
		return releaseKey{name: name}
	}
	if name := cmp.Or(o.Label("app.kubernetes.io/instance"), o.Label("release")); name != "" {
		return releaseKey{name: name, file: o.File}
	}
	return releaseKey{object: o}
}

// byRelease returns, in input order, the pods of each release that are wanted and have a node.
func (c checker) byRelease(objects []*manifest.Object) (releases [][]*schedule.Fit) {
	positions := map[releaseKey]int{}
	for _, o := range objects {
		for _, fits := range c.FitsOf(o) {
			f, key := fits[0], releaseOf(o)
			if f.Idle || f.AllScheduled || f.Unschedulable || f.Fault != nil {
				continue
			}
			if _, seen := positions[key]; !seen {
				positions[key], releases = len(releases), append(releases, nil)
			}
			releases[positions[key]] = append(releases[positions[key]], f)
		}
	}
	return releases
}

// reportOnce makes one finding, on the first of fits, stand for them all.
func (c checker) reportOnce(fits []*schedule.Fit, f rule.Finding) {
	f.Object = fits[0].Object
	if len(fits) > 1 {
		f.Message += "; the same goes for " + listPods(fits[1:], f.Object)
	}
	for _, other := range fits[1:] {
		if other.Object != f.Object {
			f.Related = append(f.Related, other.Object)
		}
	}
	c.pass.Report(f)
}

// listPods names sets of pods for a message about o.
func listPods(fits []*schedule.Fit, o *manifest.Object) string {
	names := make([]string, len(fits))
	for i, f := range fits {
		switch {
		case f.Object == o:
			names[i] = f.Who
		case f.Part != "":
			names[i] = f.Who + " of " + f.Object.Kind.Name + " " + f.Object.Name
		default:
			names[i] = f.Object.Kind.Name + " " + f.Object.Name
		}
	}
	return rule.List(names)
}
