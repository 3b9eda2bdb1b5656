package runbook

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
)

// No step gives a cluster what a chart makes: the next upgrade would undo it, or
// conflict with it. New values get there through git, or else through a person.

// isOfChart reports whether the item's release has a chart.
func (i item) isOfChart() bool { return i.Release != nil && len(i.Release.Charts) > 0 }

// isInstalled reports whether Helm itself applies the item, and so keeps a record of it and waits for it.
func (i item) isInstalled() bool {
	return i.isOfChart() && (!i.isGit() || i.Release.Deployer.OnlyInstalls())
}

// isHook reports whether the item is made anew each time that it runs.
func (i item) isHook() bool {
	isArgo := i.isGit() && i.deployer().tool == deploy.Argo
	return isArgo && i.Object.Annotation("argocd.argoproj.io/hook") != "" ||
		i.Object.Annotation("helm.sh/hook") != "" && (isArgo || i.isOfChart() && i.Release.Recipe.Chart != nil)
}

var hookRow = &row{method: &method{phase: untouched, transient: true}, effect: "A hook gets the change when it next runs."}

// signAsMoves names the rule of each field that follows from a value: only moves edit those.
func signAsMoves(fields []compare.FieldChange) {
	for n, f := range fields {
		if fields[n].Rule = cmp.Or(f.Rule, poolMove); f.Rule == "" && isClassField(f) {
			fields[n].Rule = classMove
		}
	}
}

// leaveToHelm takes the steps away from an item that only Helm may write.
func (i *item) leaveToHelm() {
	if i.isRemade() {
		remove := words(strings.Replace(i.kubectl(), kubectl, "kubectl", 1), "delete", i.ref(), i.method.remove)
		advice := "the changed field is immutable, so the upgrade fails unless you run " + Code(remove) + " just before it."
		if i.isGit() {
			advice = "the changed field is immutable, so the upgrade fails. Hold the release back until it has the new values, run " + Code(remove) + ", and let it go on."
		}
		if in(guarded)(*i) {
			advice += " **That loses any work in progress.**"
		}
		i.method, i.rows = byHand, append(i.rows, &row{method: byHand, advice: advice})
	}
	if !i.isGit() {
		i.method = byHand
	}
}

// upgradeChore tells a person to deploy the target, if it is a release of a chart that no merge reaches.
func (t *target) upgradeChore() (cluster, text string) {
	items := t.all(func(i item) bool { return i.isOfChart() && !i.isGit() && i.method == byHand && i.Object.Root != nil })
	if len(items) == 0 {
		return "", ""
	}
	switch rel := items[0].Release; {
	case rel.Deployer != nil:
		text = "No step upgrades " + items[0].deployer().String() + ". Give it the migrated files as you usually do."
	case rel.Recipe.Chart == nil:
		text = "No step applies " + Code(t.build) + ", which has a Helm chart. Build and apply the migrated files as you usually do."
	default:
		text = "No step upgrades the " + escape(rel.Name) + ". Once the files are migrated, run `helm upgrade`, or the tool that runs it, as you usually do."
		if rel.Doubt != "" {
			text += " The names on this page are those of a release called " + Code(rel.Recipe.Chart.Release) + "."
		}
	}
	var restarted []string
	for _, i := range items {
		if i.restarts() {
			restarted = append(restarted, i.String())
		}
	}
	if restarted != nil {
		text += " **The pods of " + sentenceList(restarted, "and") + " then restart.**"
	}
	return items[0].Release.ClusterName(), text
}

// helmReleases returns the target's objects of that kind, for which Flux runs Helm.
func (t *target) helmReleases() []deployer {
	return slices.DeleteFunc(slices.Clone(t.followers), func(d deployer) bool { return d.kind.Name != "HelmRelease" })
}

// noteVersions asks for a new version of each edited chart that Flux would otherwise not build again.
func (t *target) noteVersions(s *step) {
	for _, i := range t.items {
		if i.StaleChart != "" && slices.Contains(t.helmReleases(), i.deployer()) {
			s.note("**On that branch, raise the `version` in " + Code(path.Join(i.StaleChart, "Chart.yaml")) + ".**")
			s.note("Unless its `reconcileStrategy` is `Revision`, Flux builds a chart again only for a new version. **That also restarts any pods that have the version in a label.**")
		}
	}
}

// noteUpgrades says how Flux comes to run Helm after a merge.
func (t *target) noteUpgrades(s *step) {
	for _, d := range t.helmReleases() {
		s.note("Helm restarts the workloads of a release together. If one is not ready within the release's `timeout`, the upgrade fails, and Flux may roll it back.")
		if !d.changed {
			s.note("Flux may notice values from a ConfigMap or a chart only at its next `interval`; `flux reconcile helmrelease --with-source` has it look at once.")
		}
	}
}
