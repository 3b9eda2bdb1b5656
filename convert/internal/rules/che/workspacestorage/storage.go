// Package workspacestorage is the rule workspace-storage.
package workspacestorage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/workload"
)

var storageTypes = []string{che.PerUser, che.PerWorkspace, che.Ephemeral, "common", "async"}

// Options are the settings of the workspace-storage rule.
type Options struct {
	// Strategy, if set, is the one to switch to.
	Strategy string
	// Release is the one that a flag names, if any.
	Release che.Release
}

// before reports whether the release that reads c may be older than 7.N.
func (o Options) before(c che.Cluster, n int) bool { return c.Release(o.Release).MayPrecede(n) }

// Rule warns where one claim for all of a user's workspaces holds
// them back, and switches the storage strategy.
func Rule(opts Options) rule.Rule {
	return rule.Rule{
		ID:       "workspace-storage",
		Doc:      "Find shared workspace claims that pin or block workspaces, and switch the storage strategy.",
		Default:  "warns of a shared claim that pins or blocks workspaces",
		Edits:    rule.Kinds{che.CheCluster, che.DevWorkspace},
		Consults: rule.Kinds{rule.StorageClass},
		Run: func(p *rule.Pass) {
			var clusters []che.Cluster
			for _, o := range p.Objects(che.ClusterKinds...) {
				if c, ok := che.AsCluster(o); ok {
					clusters = append(clusters, c)
				}
			}
			workspaces := p.Objects(che.DevWorkspace)
			if opts.Strategy == "" {
				p.Each(workspaces, checkStorageType)
			} else {
				opts.switchAll(p, clusters, workspaces)
			}
			if opts.Strategy == "" || opts.Strategy == che.PerUser {
				checkSharing(p, opts, clusters)
			}
		},
	}
}

func (o Options) switchAll(p *rule.Pass, clusters []che.Cluster, workspaces []*manifest.Object) {
	for _, c := range clusters {
		o.switchCluster(p, c)
	}
	p.Each(workspaces, o.switchWorkspace)
	embedded := slices.Concat(p.Embedded(che.CheCluster), p.Embedded(che.DevWorkspace))
	for _, e := range embedded {
		if !strings.Contains(e.Text, o.Strategy) {
			p.Report(e.Warning("this object's storage is not switched to "+o.Strategy, "set its pvcStrategy or storage-type by hand"))
		}
	}
	if len(clusters)+len(workspaces)+len(embedded) == 0 && !p.IsEmpty() {
		p.Report(rule.Finding{
			Severity: rule.Warning,
			Message:  "--workspace-storage does nothing: the input has no CheCluster and no DevWorkspace to change",
			Advice:   "add the files that hold them, or drop the flag",
		})
	}
}

func (o Options) switchCluster(p *rule.Pass, c che.Cluster) {
	at, was, value := c.Layout.PVCStrategy, c.Strategy(), o.Strategy
	if value == che.PerUser && o.before(c, che.ClaimBlocksRelease) {
		value = "common"
	}
	f := rule.Finding{Object: c.Object, At: at, Fix: []manifest.Edit{manifest.Set(c.Object, at, value)}}
	switch {
	case o.Strategy == che.Ephemeral && o.before(c, che.EphemeralRelease):
		f.Severity, f.Fix = rule.Error, nil
		f.Message, f.Advice = fmt.Sprintf("%s, which has no ephemeral strategy", c.Release(o.Release).Source()), fmt.Sprintf("upgrade to 7.%d or later, or use per-workspace", che.EphemeralRelease)
	case was == o.Strategy && !c.Get(at).IsEmpty():
		return
	case was == o.Strategy:
		f.Message = "pvcStrategy is set to " + value + ", which is also the default"
	default:
		edits, notes := o.carryClaim(c)
		f.Severity, f.Fix = rule.Warning, append(f.Fix, edits...)
		// A property that --keep-legacy left would contradict the field.
		if property := c.Layout.Properties.Key("CHE_INFRA_KUBERNETES_PVC_STRATEGY"); c.Has(property) {
			f.Fix = append(f.Fix, manifest.Set(c.Object, property, value))
		}
		f.Message = strings.Join(slices.Concat(
			[]string{fmt.Sprintf("pvcStrategy goes from %s to %s, for new workspaces only", was, o.Strategy)}, notes,
			[]string{storageOutcome(was, o.Strategy)}), "; ")
		f.Advice = "existing workspaces keep their storage; have users push their work before they delete one and make it again"
	}
	p.Report(f)
}

// carryClaim moves the claim settings to where the new strategy reads them. What
// is written there already stays.
func (o Options) carryClaim(c che.Cluster) (edits []manifest.Edit, notes []string) {
	from, to := c.Layout.Claim(c.Strategy()), c.Layout.Claim(o.Strategy)
	if o.before(c, che.ClaimBlocksRelease) { // one block served every strategy
		return nil, nil
	}
	var carried []string
	for _, s := range []struct {
		name     string
		from, to manifest.Path
	}{{"size", from.Size, to.Size}, {"class", from.Class, to.Class}, {"access mode", from.AccessModes, to.AccessModes}} {
		switch source := o.claimSetting(c, s.from, s.to); {
		case s.from == nil || s.to == nil || slices.Equal(s.from, s.to) || c.Get(s.from).IsEmpty() || c.Get(s.from).Equal(c.Get(s.to)):
		case slices.Equal(source, s.from):
			edits = append(edits, manifest.Move(c.Object, s.from, s.to).Prune(c.Layout.PVCStrategy.Parent()))
			carried = append(carried, s.name+" "+manifest.Inline(c.Get(s.from)))
		case c.Get(s.to).IsEmpty():
			notes = append(notes, fmt.Sprintf("the %s %s stays behind with its class", s.name, manifest.Inline(c.Get(s.from))))
		default:
			notes = append(notes, fmt.Sprintf("the %s is %s, as already written for %s, and no longer %s", s.name, manifest.Inline(c.Get(s.to)), o.Strategy, manifest.Inline(c.Get(s.from))))
		}
	}
	if len(carried) > 0 {
		notes = slices.Insert(notes, 0, "carried over: "+strings.Join(carried, ", "))
	}
	return edits, notes
}

// claimSetting returns which of a setting's two places holds the value that
// counts after the switch. An access mode may not suit another class.
func (o Options) claimSetting(c che.Cluster, from, to manifest.Path) manifest.Path {
	old, next := c.Layout.Claim(c.Strategy()), c.Layout.Claim(cmp.Or(o.Strategy, c.Strategy()))
	if from == nil || to == nil || o.before(c, che.ClaimBlocksRelease) || !c.Get(to).IsEmpty() {
		return to
	}
	if class := c.Get(next.Class); slices.Equal(to, next.AccessModes) && !class.IsEmpty() && !class.Equal(c.Get(old.Class)) {
		return to
	}
	return from
}

func (o Options) switchWorkspace(p *rule.Pass, w *manifest.Object) {
	was := che.StorageTypeOf(w)
	f := rule.Finding{Object: w, At: che.StorageType, Fix: []manifest.Edit{manifest.Set(w, che.StorageType, o.Strategy)}}
	switch {
	case w.Version() == "v1alpha1":
		f.Severity, f.Fix = rule.Warning, nil
		f.Message, f.Advice = "the storage type is not set, as v1alpha1 has no field for it", "export the DevWorkspace as workspace.devfile.io/v1alpha2"
	case was == o.Strategy && w.Get(che.StorageType).Text() != "":
		return
	case was == o.Strategy:
		f.Message = "the storage type is set to " + o.Strategy + ", which is also the default"
	default:
		f.Severity = rule.Warning
		f.Message = fmt.Sprintf("the storage type goes from %s to %s, so the workspace starts empty; %s", was, o.Strategy, storageOutcome(was, o.Strategy))
		f.Advice = "push or copy its files out before you apply this"
	}
	p.Report(f)
}

// storageOutcome says what becomes of the data after a switch.
func storageOutcome(from, to string) string {
	outcome := "no data moves"
	switch from {
	case che.PerUser, "async":
		if to != che.PerUser {
			outcome += ", and the shared claim is deleted, with all that is left on it, when the last workspace that still uses it is deleted"
		}
	case che.PerWorkspace:
		outcome += ", and a workspace's old claim is deleted when that workspace is"
	}
	if to == che.Ephemeral {
		outcome += "; an ephemeral workspace loses its files at every stop"
	}
	return outcome
}

func checkStorageType(p *rule.Pass, w *manifest.Object) {
	n := w.Get(che.StorageType)
	if n.IsEmpty() || slices.Contains(storageTypes, n.Text()) || workload.IsPlaceholder(n.Text()) {
		return
	}
	advice := "use per-user, per-workspace or ephemeral"
	if near := rule.Nearest(n.Text(), storageTypes); near != "" {
		advice = fmt.Sprintf("did you mean %q?", near)
	}
	p.Report(rule.Finding{
		Severity: rule.Error, Object: w, At: che.StorageType, Advice: advice,
		Message: fmt.Sprintf("the DevWorkspace Operator knows no storage type %s, so this workspace fails", n.JSON()),
	})
}
