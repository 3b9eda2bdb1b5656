package placement

import (
	"cmp"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

// A document is an object of the input, or the YAML in one of its strings.
type document struct {
	*manifest.Object
	// owner is the object of the input. If it is another one, text leads to the string.
	owner *manifest.Object
	text  manifest.Path
}

// finding places one at a path of the document.
func (d document) finding(at manifest.Path) rule.Finding {
	if d.text == nil {
		return rule.Finding{Object: d.owner, At: at}
	}
	f := rule.Finding{Object: d.owner, At: d.text, Inner: at}
	if text := d.owner.Get(d.text); text.IsLiteral() {
		f.Line = text.Line() + d.Line(at)
	}
	return f
}

// checkByShape checks the selectors of o that no reader knows, and accounts for
// whatever else in it looks like placement.
func (c checker) checkByShape(o *manifest.Object, found workload.Sightings) {
	makesPods := c.read.makesPods[o]
	var strays []workload.Stray
	if makesPods {
		strays = workload.Strays(c.Index, o)
	}
	found = unseen(found, o.IsCharted)
	isAccountedFor := func(p workload.Place) bool {
		if slices.ContainsFunc(strays, func(s workload.Stray) bool { return p.At.Under(s.At) }) {
			return true // it places nothing
		}
		excludesNodes := p.Shape == workload.ShapeSelector || p.Shape == workload.ShapeRequired
		return c.read.has(o, p.At) || makesPods && !excludesNodes
	}
	if !slices.Contains(workload.Kinds, o.Kind) || !makesPods {
		c.checkAffinities(document{Object: o, owner: o}, found.Rules)
		c.checkPlaces(document{Object: o, owner: o}, slices.DeleteFunc(found.Places, isAccountedFor))
	}
	for _, at := range found.Unshaped {
		if !c.read.has(o, at) {
			c.notJudged(o, at, whyUnshaped(o.Get(at)))
		}
	}
	for _, at := range found.Texts {
		if !c.read.has(o, at) && !c.checkValuesText(o, at) && !o.IsCharted(at) {
			c.pass.Cover(rule.Finding{Object: o, At: at}, rule.Coverage{Reason: "it is inside a string, which may be a patch, a template or a program's settings", InText: true})
		}
	}
}

// unseen leaves out the values of charts that were rendered. It keeps the texts that may hold others.
func unseen(found workload.Sightings, isCharted func(manifest.Path) bool) workload.Sightings {
	return workload.Sightings{
		Rules:    slices.DeleteFunc(slices.Clone(found.Rules), isCharted),
		Places:   slices.DeleteFunc(slices.Clone(found.Places), func(p workload.Place) bool { return isCharted(p.At) }),
		Unshaped: slices.DeleteFunc(slices.Clone(found.Unshaped), isCharted),
		Texts:    slices.DeleteFunc(slices.Clone(found.Texts), func(at manifest.Path) bool { return isCharted(at) && !workload.HoldsValues(at) }),
	}
}

// checkClassNames holds the classes that a chart's values name against those of the cluster.
func (c checker) checkClassNames(d document) {
	for _, at := range workload.ClassNames(d.Object) {
		claim := workload.ClassAt(d.Object, "", at)
		claim.Object = d.owner
		// Many charts take "-" for no class.
		if d.owner.IsCharted(d.text.Key(at...)) || claim.Class == "-" || !d.Get(at).IsString() || isSwitchedOff(d.Object, at) || !c.BindTemplate(claim).Classless {
			continue
		}
		f := d.finding(at)
		f.Severity, f.Message = rule.Warning, "the cluster has no StorageClass "+claim.Class
		f.Advice = uncertain(nameAnother(claim.Class, c.ExportedClasses(d.owner)), "berth knows the field by its name alone")
		c.pass.Report(f)
	}
}

// checkClassesInValues is for the values whose chart is absent: in a file, in a deployer, or in one of its strings.
func (s *clusterState) checkClassesInValues(p *rule.Pass) {
	if !p.Has(rule.StorageClass) {
		return
	}
	c := checker{clusterState: s, pass: p}
	for _, o := range slices.Concat(p.Objects(workload.ValuesKinds...), p.Values()) {
		if !p.IsSubject(o) {
			continue
		}
		c.checkClassNames(document{Object: o, owner: o})
		for _, at := range o.Root.Values(nil) {
			if len(at) > 0 && o.Get(at).IsString() && workload.HoldsValues(at) {
				if values := workload.ParseValues(o, at); values != nil {
					c.checkClassNames(document{values, o, at})
				}
			}
		}
	}
}

func whyUnshaped(n *manifest.Node) string {
	if workload.IsPlaceholder(n.Text()) {
		return hasPlaceholder
	}
	return "it is not in the form that a pod's selector or node affinity has"
}

// checkValuesText checks a string that holds a chart's values, and reports whether it is one.
func (c checker) checkValuesText(o *manifest.Object, at manifest.Path) bool {
	if !workload.HoldsValues(at) {
		return false
	}
	d := document{workload.ParseValues(o, at), o, at}
	if d.Object == nil {
		return false
	}
	all := workload.Search(d.Object)
	found := unseen(all, func(inner manifest.Path) bool { return o.IsCharted(at.Key(inner...)) })
	c.checkAffinities(d, found.Rules)
	c.checkPlaces(d, found.Places)
	return len(all.Places)+len(o.Charted) > 0 && len(found.Unshaped)+len(found.Texts) == 0
}

// checkAffinities warns of those that no pod can have as they are written. Whatever reads them may reshape them.
func (c checker) checkAffinities(d document, rules []manifest.Path) {
	for _, at := range rules {
		for _, fault := range affinityFaults(d.Object, at) {
			if f := d.finding(fault.At); !isSwitchedOff(d.Object, at) {
				f.Severity, f.Message, f.Advice = rule.Warning, fault.Message, fault.Advice
				f.Causes = []rule.Cause{{Fault: rule.NoSuchField, At: f.At}}
				c.pass.Report(f)
			}
		}
	}
}

func (c checker) checkPlaces(d document, places []workload.Place) {
	for _, p := range workload.ByShape(d.Object, places) {
		c.checkSelectors(d, p)
		places = slices.DeleteFunc(places, func(place workload.Place) bool { return slices.Equal(place.Holder, p.At) })
	}
	// A selector that is left has only nulls, and asks for nothing.
	places = slices.DeleteFunc(places, func(place workload.Place) bool { return place.Shape == workload.ShapeSelector })
	for _, place := range firstOfEachHolder(places) {
		c.pass.Cover(d.finding(place.At), rule.Coverage{Reason: "tolerations, preferences and topology keys are checked only in kinds that berth knows"})
	}
}

// checkSelectors holds pods that are known by shape against the nodes. Whatever
// reads the fields may add to them or pass them over, so nothing is certain.
func (c checker) checkSelectors(d document, p *workload.PodSet) {
	where := d.finding(p.NodeAffinity[0].At)
	p.Object = d.owner
	f := c.Fits(p)[0]
	if reason := c.whyNotByShape(d, f); reason != "" {
		c.pass.Cover(where, rule.Coverage{Reason: reason})
		return
	}
	c.count(where, rule.Coverage{Template: d.text.String() + " " + p.NodeAffinity[0].At.String(), ByShape: true}, f)
	if !f.Unschedulable {
		return
	}
	diagnosis := f.Diagnose()
	finding := where
	if culprit := diagnosis.Culprit.Source(); culprit.Object == d.Object {
		if finding = d.finding(culprit.At); d.text == nil {
			finding.Value = f.Unmet(diagnosis.Culprit)
		} else if unmet := f.Unmet(diagnosis.Culprit); unmet != nil {
			finding.Inner = unmet
		}
	}
	finding.Severity, finding.Causes = rule.Warning, []rule.Cause{{Fault: schedule.NoNodeByShape, At: d.finding(p.At).At}}
	finding.Message = "no node meets the placement in " + p.Who + ": " + diagnosis.Message
	finding.Advice = uncertain(diagnosis.Advice, cmp.Or(diagnosis.Doubt, "berth knows the field by its shape alone"))
	c.pass.Report(finding)
}

func (c checker) whyNotByShape(d document, f *schedule.Fit) string {
	switch {
	case slices.ContainsFunc(f.NodeAffinity, func(a workload.NodeAffinity) bool { return a.Unknown }):
		return hasPlaceholder
	case slices.ContainsFunc(f.NodeAffinity, func(a workload.NodeAffinity) bool { return c.whyInvalid(a.Value) != "" }):
		return "it has what no label can be, such as a pattern"
	case isSwitchedOff(d.Object, f.At):
		return "it is in a block with enabled: false"
	case f.TargetsNoPool:
		return aimsAtNoPool
	case c.Candidates(d.owner) == nil:
		return "there are no Nodes or pools to hold it against; give them with --with"
	}
	return ""
}

func isSwitchedOff(o *manifest.Object, at manifest.Path) bool {
	for i := range len(at) + 1 {
		if enabled, ok := o.Get(at[:i]).Get("enabled").Bool(); ok && !enabled {
			return true
		}
	}
	return false
}
