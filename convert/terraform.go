package convert

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/terraform"
)

// wholeValue returns what a file holds, if that is one value and no Kubernetes object.
func wholeValue(f *manifest.File) *manifest.Node {
	if objects := f.Outline(); len(objects) == 1 && objects[0].Kind == (manifest.Kind{}) {
		return objects[0].Root
	}
	return nil
}

// readTerraform gives each plan or state among the exports the objects that it
// describes in place of its own content, so that no rule sees the rest.
func (pl *pipeline) readTerraform() {
	pl.plans = map[*manifest.File]*terraform.Plan{}
	for _, f := range pl.context {
		if plan := terraform.Read(wholeValue(f)); plan != nil {
			pl.plans[f] = plan
		}
	}
	// A plan outranks a state, so it comes last.
	for _, isState := range []bool{true, false} {
		for _, f := range pl.context {
			if plan := pl.plans[f]; plan != nil && plan.IsState == isState {
				pl.usePlan(f, plan)
			}
		}
	}
}

func (pl *pipeline) usePlan(f *manifest.File, plan *terraform.Plan) {
	before, after := plan.Before(), plan.After()
	// An export of what Terraform manages is out of date, also if the plan deletes it.
	isManaged := func(o *manifest.Object) bool {
		return slices.ContainsFunc(slices.Concat(before, after), func(n *manifest.Node) bool {
			if n.Get("kind").Text() != o.Kind.Name {
				return false
			}
			o.Load()
			return n.Get("metadata", "name").Text() == o.Name && n.Get("metadata", "namespace").Text() == o.Namespace
		})
	}
	for _, other := range pl.context {
		if f.Clusters == nil || slices.Equal(f.Clusters, other.Clusters) {
			other.Retain(func(o *manifest.Object) bool { return other != f && !isManaged(o) })
		}
	}
	objects := after
	if pl.head != nil {
		objects = before
	}
	for _, n := range objects {
		f.AddRendered(n, nil, 1)
	}
}

// hasPlan reports whether the exports say what an apply will change.
func (pl *pipeline) hasPlan() bool {
	return slices.ContainsFunc(pl.context, func(f *manifest.File) bool { return pl.plans[f] != nil && !pl.plans[f].IsState })
}

// damageInTerraform quotes nothing of the file.
func (pl *pipeline) damageInTerraform(f *manifest.File) (findings []rule.Finding, isTerraform bool) {
	report := func(severity rule.Severity, message, advice string) ([]rule.Finding, bool) {
		return []rule.Finding{{Severity: severity, Line: 1, Message: message, Advice: advice}}, true
	}
	switch plan := pl.plans[f]; {
	case plan != nil && plan.Failed:
		return report(rule.Error, "this plan has failed, so it may lack changes", "mend what `terraform plan` reports, and plan again")
	case plan != nil && !f.Found && len(plan.Before())+len(plan.After()) == 0:
		return report(rule.Error, "this plan or state has no node pool or storage class that berth can read", "give the one that manages the cluster's pools, or leave the file out")
	case plan != nil:
		return nil, true
	case f.Role == manifest.Context && !f.Found && terraform.IsRawState(wholeValue(f)):
		return report(rule.Error, "this is Terraform's own state file", "give the output of `terraform show -json`")
	case f.Role == manifest.Subject && terraform.Read(wholeValue(f)) != nil:
		severity := rule.Warning
		if f.Found {
			severity = rule.Info
		}
		return report(severity, "this is a Terraform plan or state, whose pools count only if it is given with --with", "give it with --with")
	}
	return nil, false
}
