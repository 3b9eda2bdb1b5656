// Package conversion is the rule che-v2, which converts a CheCluster from v1 to v2.
package conversion

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
)

const (
	onKubernetes = "kubernetes"
	onOpenShift  = "openshift"
)

// Options are the settings of the rule Rule.
type Options struct {
	// Convert turns the rule on.
	Convert bool
	// Platform is "kubernetes", "openshift", or "" if it is not known.
	Platform string
	// Flavor names two containers. The default is that of Release, or "che".
	Flavor string
	// Prefer is "legacy" if properties are going to replace their typed fields.
	Prefer string
	// NewStrategy is the storage strategy that a later rule is going to set, if any.
	NewStrategy string
	// Release must accept the result.
	Release che.Release
}

// Rule converts each v1 CheCluster, and each chectl patch for one, to v2.
func Rule(opts Options) rule.Rule {
	opts.Flavor = cmp.Or(opts.Flavor, opts.Release.Flavor, "che")
	return rule.Rule{
		ID:             "che-v2",
		Doc:            "Convert a v1 CheCluster to v2, in place.",
		Default:        "nothing; needs --to v2",
		Edits:          rule.Kinds{che.CheCluster},
		EditsFragments: true,
		Run: func(p *rule.Pass) {
			if !opts.Convert {
				noteDeprecation(p, opts.Release)
				return
			}
			p.Each(p.Objects(che.ClusterKinds...), func(p *rule.Pass, o *manifest.Object) {
				if cluster, ok := asV1Cluster(o); ok {
					for _, f := range newPlan(cluster, opts).outcome() {
						p.Report(f)
					}
				}
			})
			reportEmbedded(p)
		},
	}
}

// asV1Cluster also accepts a patch with no apiVersion that only a rarer field
// gives away. Plain words such as metrics.enable could be anybody's.
func asV1Cluster(o *manifest.Object) (che.Cluster, bool) {
	if cluster, ok := che.AsCluster(o); ok || o.APIVersion != "" {
		return cluster, ok && !cluster.IsV2()
	}
	for name, block := range fieldTree().members {
		for _, e := range o.Root.Get("spec", name).Entries() {
			if both := name + e.Key; block.members[e.Key] != nil && both != strings.ToLower(both) && name != "gitServices" {
				return che.Cluster{Object: o, Layout: che.V1}, true
			}
		}
	}
	return che.Cluster{}, false
}

// A plan collects the edits and findings that convert one object.
type plan struct {
	che.Cluster
	Options
	edits    []manifest.Edit
	findings []rule.Finding
	// dropped holds the set fields of the current top-level block that v2 lacks.
	dropped []*field
	// needless names the dropped fields whose values are harmless.
	needless []string
	// staying counts the fields that stay in their block.
	staying int
	// emptied holds the blocks to delete once every field has moved.
	emptied []manifest.Path
	// containers holds the names in each container list that has been written.
	containers map[string][]string
	// platformFields are the fields that are set and count on one platform only.
	platformFields []manifest.Path
	// unfilled is a placeholder without whose value there is no conversion.
	unfilled manifest.Path
}

// newPlan plans for the given platform or, if there is none, for both, which
// must then agree.
func newPlan(cluster che.Cluster, opts Options) *plan {
	planFor := func(platform string) *plan {
		c := &plan{Cluster: cluster, Options: opts, containers: map[string][]string{}}
		c.Platform = platform
		c.convertObject()
		return c
	}
	c := planFor(cmp.Or(opts.Platform, onKubernetes))
	if opts.Platform != "" || len(c.platformFields) == 0 {
		return c
	}
	here, there := c.writes(), planFor(onOpenShift).writes()
	if maps.EqualFunc(here, there, (*manifest.Node).Equal) {
		return c
	}
	at := c.platformFields[0]
	if i := slices.IndexFunc(c.platformFields, func(p manifest.Path) bool { return p[len(p)-1] != "ingressClass" }); i >= 0 {
		at = c.platformFields[i] // the default class is no difference
	}
	c.fail(at, fmt.Sprintf("%s counts on one platform only, so the v2 result differs between Kubernetes and OpenShift", at),
		"say where Che runs, with --platform kubernetes or --platform openshift")
	return c
}

// release is the one to convert for. What the object shows is the one that it leaves.
func (c *plan) release() che.Release { return c.Options.Release }

// writes returns the value that the plan writes at each path.
func (c *plan) writes() map[string]*manifest.Node {
	values := map[string]*manifest.Node{}
	for _, e := range c.edits {
		if e.Op != manifest.OpDelete {
			values[e.Path.String()] = cmp.Or(e.Value, c.Get(e.From))
		}
	}
	return values
}

// outcome returns the errors or, if there are none, the fix and its notes.
func (c *plan) outcome() []rule.Finding {
	if errs := slices.DeleteFunc(slices.Clone(c.findings), func(f rule.Finding) bool { return f.Severity != rule.Error }); len(errs) > 0 {
		return errs
	}
	if c.unfilled != nil {
		return []rule.Finding{{
			Severity: rule.Warning, Object: c.Object, At: c.unfilled,
			Message: fmt.Sprintf("this v1 CheCluster is not converted: its v2 form depends on what is filled in for %s", c.unfilled),
			Advice:  "write that value out and run berth again, or convert the object by hand",
		}}
	}
	if len(c.edits) == 0 {
		return nil
	}
	fix := rule.Finding{Object: c.Object, At: manifest.Path{"apiVersion"}, Message: "the v1 CheCluster becomes v2", Fix: c.edits}
	if c.APIVersion == "" {
		fix.At, fix.Message = manifest.Path{"spec"}, "the v1 fields of this patch become v2 fields"
	}
	if c.needless != nil {
		fix.Message += "; dropped, as v2 does not need them: " + strings.Join(c.needless, ", ")
	}
	if old := c.Cluster.Release(che.Release{}); old.Precedes(che.V2Release) {
		fix.Severity = rule.Warning
		fix.Advice = fmt.Sprintf("%s, which cannot read v2, so upgrade the operator to Che 7.%d or Dev Spaces 3.1, or newer, before you apply this", old.Source(), che.V2Release)
		if old.HasOldEngine() {
			fix.Advice += "; have users push their work first, as the old engine's workspaces do not carry over"
		}
	}
	return append([]rule.Finding{fix}, c.findings...)
}

func (c *plan) convertObject() {
	apiVersion := manifest.Path{"apiVersion"}
	if c.release().MayPrecede(che.V2Release) {
		c.fail(apiVersion, fmt.Sprintf("%s has no v2 CheCluster; the first that does is Che 7.%d", c.release().Name, che.V2Release),
			"leave out --to v2, or give a later --che-release")
		return
	}
	if c.APIVersion != "" {
		c.edits = append(c.edits, manifest.Set(c.Object, apiVersion, che.CheCluster.Group+"/"+che.V2.Version))
	}
	if spec := c.Root.Get("spec"); spec.IsSet() {
		c.convertMembers(fieldTree(), spec)
	}
	for _, block := range c.emptied {
		c.removeEmptied(block)
	}
	c.convertStatus()
	// What a patch leaves out is set elsewhere, so it has no defaults.
	if !c.IsPatch() {
		c.keepMetricsOff()
		c.noteDefaults()
	}
}

// convertMembers converts a block's members in the order written, which
// becomes the order of the result.
func (c *plan) convertMembers(block *field, value *manifest.Node) {
	if !value.IsMap() && !value.IsEmpty() && !c.awaits(block.from, value) {
		c.fail(block.from, fmt.Sprintf("%s is %s, not a map", block.from, value.Type()), "check its indentation")
	}
	for _, e := range value.Entries() {
		switch f := block.members[e.Key]; {
		case f == nil:
			c.failUnknown(block, e.Key)
		case f.members != nil:
			c.convertBlock(f, e.Value)
		default:
			c.convertField(f, e.Value)
		}
		if len(block.from) == 1 {
			c.reportDropped(e.Key)
		}
	}
}

func (c *plan) convertBlock(f *field, value *manifest.Node) {
	before := c.staying
	c.convertMembers(f, value)
	switch {
	case c.staying == before:
		c.emptied = append(c.emptied, f.from)
	case f.to != nil:
		c.move(f)
	}
}

// removeEmptied deletes a block that has no members left. Its comments go to
// the block that holds all that moved out of it, or else the first to move.
func (c *plan) removeEmptied(block manifest.Path) {
	var home manifest.Path
	for _, e := range c.edits {
		if !e.From.Under(block) {
			continue
		}
		if home == nil {
			home = e.Path.Parent()
		}
		for len(home) > 2 && !e.Path.Under(home) {
			home = home.Parent()
		}
	}
	if home == nil {
		c.remove(block)
		return
	}
	c.edits = append(c.edits, manifest.Delete(c.Object, block).CommentsTo(home))
}

func (c *plan) convertField(f *field, value *manifest.Node) {
	if !value.IsSet() || value.IsEmpty() && !f.keepsEmpty {
		c.remove(f.from)
		return
	}
	if f.platform != "" {
		c.platformFields = append(c.platformFields, f.from)
	}
	if f.convert == nil || f.platform != "" && f.platform != c.Platform {
		c.drop(f)
		return
	}
	before := len(c.edits)
	f.convert(c, f, value)
	removed := slices.ContainsFunc(c.edits[before:], func(e manifest.Edit) bool { return e.Op == manifest.OpDelete })
	if c.release().MayPrecede(f.since) && !removed {
		c.fail(f.from, fmt.Sprintf("%s has no v2 form before Che 7.%d, and %s", f.from, f.since, c.release().Source()),
			"convert for a later release, or delete the field")
	}
}

func (c *plan) failUnknown(block *field, name string) {
	advice := "delete it, or take it out now and add its v2 form after the conversion"
	if near := rule.Nearest(name, slices.Sorted(maps.Keys(block.members))); near != "" {
		advice = fmt.Sprintf("did you mean %s?", near)
	}
	at := block.from.Key(name)
	c.fail(at, fmt.Sprintf("%s is not a field of a v1 CheCluster, so berth cannot convert it", at), advice)
}
