package move

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// A document is an object of the input, or the values in one of its strings.
// It decides which of a move's edits may be made.
type document struct {
	*manifest.Object
	pass  *rule.Pass
	scope Scope
	// owner is the object of the input. If it is another one, text leads to the string.
	owner *manifest.Object
	text  manifest.Path
}

// valuesKey matches those under which deployers keep a chart's values.
var valuesKey = regexp.MustCompile(`^values(Object|Inline|Content)?$`)

// isInValues reports whether a path is among the values of a chart.
func isInValues(o *manifest.Object, at manifest.Path) bool {
	return o.Kind == (manifest.Kind{}) || slices.ContainsFunc(at, valuesKey.MatchString)
}

var (
	podTemplateEnd = regexp.MustCompile(`(?i)(template\w*\.spec|pod_?(template|spec)|template\.pod)$`)
	claimTemplate  = regexp.MustCompile(`(?i)(claim|pvc)_?(templates?|spec)$`)

	// settingKinds make no pods, but their placement and classes are for those of others.
	settingKinds = []manifest.Kind{runtimeClass, {Group: "controller.devfile.io", Name: "DevWorkspaceOperatorConfig"}}
	runtimeClass = manifest.Kind{Group: "node.k8s.io", Name: "RuntimeClass"}
)

// isPodSpec reports whether the map at a path has the fields of a pod's spec.
func isPodSpec(o *manifest.Object, at manifest.Path) bool {
	return o.Get(at).Get("containers").IsList() || podTemplateEnd.MatchString(at.String()) || o.Kind == runtimeClass
}

// isKnown reports whether a field that looks like placement or a class is surely
// about pods or their claims. In another kind it may choose nodes to wipe, or define the class.
func (d document) isKnown(at manifest.Path, readers workload.Readers) bool {
	return slices.Contains(readers.Kinds(), d.Kind) || slices.Contains(settingKinds, d.Kind) || isInValues(d.Object, at) || d.scope.names(d.Object)
}

func (d document) placesPods(s site, readers workload.Readers) bool {
	return isPodSpec(d.Object, s.Holder) || d.isKnown(s.At, readers)
}

// leave reports what a move does not edit, as --only is for other objects.
func (d document) leave(at manifest.Path, what string) {
	d.report(rule.Finding{At: at, Message: "this stays on " + what + ", as --only does not name it"})
}

// unknown reports what a move does not edit, as it cannot tell what that would do.
func (d document) unknown(at manifest.Path, risk string) {
	d.report(rule.Finding{
		Severity: rule.Warning, At: at, Message: "this is not moved: in a kind that berth does not know, " + risk,
		Advice: "if it should move, run berth again with " + onlyFlag(d.Object),
	})
}

// unproven returns f, whose fix may do harm for want of some input, as an error.
func (d document) unproven(f rule.Finding, why, cure string) rule.Finding {
	if d.scope.AllowUnproven {
		f.Severity, f.Message, f.Advice = rule.Warning, f.Message+"; that is not proven, as "+why, "check the result, or "+cure
		return f
	}
	f.Severity, f.Fix = rule.Error, nil
	f.Message, f.Advice = "not done, as "+why+": "+f.Message, cure+"; or make the edit with --allow-unproven"
	return f
}

// report records a finding. Its fix may reach values that anchors share, as
// values files often write a selector once for many components.
func (d document) report(f rule.Finding) {
	if f.Object == nil {
		f.Object = d.Object
	}
	i := slices.IndexFunc(f.Fix, func(e manifest.Edit) bool { return !e.Overrides() && !renamesLinux(e) })
	switch {
	case i < 0:
	case isInValues(d.Object, f.Fix[i].Path):
		risk := " may merge the old key back in from its defaults, or read only that"
		if f.Fix[i].Op == manifest.OpInsert {
			risk = " may not read " + f.Fix[i].Path.Parent().String() + ", or have a default that the new list would hide"
		}
		f = d.unproven(f, d.chart(f.Fix[i].Path)+" is not rendered, and"+risk, fetchChart)
	case !d.Partial && d.IsMerged() && slices.ContainsFunc(f.Fix, removesKey):
		f.Severity = rule.Warning
		f.Advice = strings.TrimPrefix(f.Advice+"; this is merged into the live object, and a merge deletes nothing, so remove the old key there too", "; ")
	}
	f.Fix = manifest.ThroughAnchors(f.Fix)
	d.pass.Report(f)
}

// renamesLinux is for the one change of key that needs no chart: a default that merges back in asks for the same nodes.
func renamesLinux(e manifest.Edit) bool {
	return e.Op == manifest.OpMove && e.From[len(e.From)-1] == "beta."+corev1.LabelOSStable && e.Path[len(e.Path)-1] == corev1.LabelOSStable &&
		e.Object.Get(e.From).Text() == string(corev1.Linux)
}

func removesKey(e manifest.Edit) bool {
	return (e.Op == manifest.OpMove || e.Op == manifest.OpDelete) && !e.Overrides()
}

const fetchChart = "fetch the chart with `berth charts --pull`, or give its folder with --charts"

func (d document) layer() *manifest.Layer { return cmp.Or(d.owner.Layer, &manifest.Layer{}) }

// chart names the one that reads the values at a path, as far as their deployer tells.
func (d document) chart(at manifest.Path) string {
	if d.text != nil {
		at = d.text
	}
	name := d.layer().Chart
	for i := slices.IndexFunc(at, valuesKey.MatchString); name == "" && i >= 0 && d.owner.Kind.Name != ""; i-- {
		n := d.owner.Get(at[:i])
		name = cmp.Or(n.Get("chart").Text(), n.Get("chart", "spec", "chart").Text(), n.Get("chartRef", "name").Text(), n.Get("path").Text())
		if at[i] == "valuesInline" {
			name = n.Get("name").Text()
		}
	}
	if name == "" {
		return "the chart of these values"
	}
	return "the chart " + name
}

// after returns a copy of the document with edits made, or nil if they are refused.
func (d document) after(edits []manifest.Edit) *manifest.Object {
	f := &manifest.File{Name: "copy.json", Data: d.Root.JSON()}
	if manifest.Read(f); len(f.Objects()) != 1 {
		return nil
	}
	o := f.Objects()[0]
	var own []manifest.Edit
	for _, e := range edits {
		if e.Object == d.Object {
			own = append(own, e.On(o))
		}
	}
	if manifest.Apply(own) != nil {
		return nil
	}
	edited := *d.Object
	edited.Root = o.Root
	return &edited
}

func fixesOf(findings []rule.Finding) (edits []manifest.Edit) {
	for _, f := range findings {
		edits = append(edits, f.Fix...)
	}
	return edits
}
