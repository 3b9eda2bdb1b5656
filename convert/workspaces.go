package convert

import (
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/namespaces"
	"github.com/berth/berth/convert/internal/rules/che/workspacestorage"
	"github.com/berth/berth/generators"
)

func (c Config) storageOptions() workspacestorage.Options {
	return workspacestorage.Options{Strategy: c.WorkspaceStorage, Release: c.cheRelease()}
}

// Workspaces returns the settings of the one CheCluster in file from which its
// user namespaces are made. Legacy properties count as if they were migrated,
// with a warning. After an error finding the settings are of no use.
func Workspaces(file File) (w generators.Workspaces, findings []Finding) {
	const id = "namespace-annotations"
	others := slices.DeleteFunc(ruleIDs(), func(id string) bool { return id == "che-properties" })
	pl, _, _ := runKeepingGoing(Config{Disable: others}, Input{Files: []File{file}}) // this config is valid
	pl.cfg.Disable = nil                                                             // or the findings below would be dropped
	pl.findings = slices.DeleteFunc(pl.findings, func(f rule.Finding) bool { return f.Severity != rule.Error })
	if len(pl.findings) > 0 {
		return w, pl.exported()
	}
	pl.apply(id, rule.Run(rule.Rule{ID: id, Run: func(p *rule.Pass) {
		var clusters []che.Cluster
		for _, o := range p.All(che.ClusterKinds...) {
			if c, ok := che.AsCluster(o); ok {
				clusters = append(clusters, c)
			}
		}
		if len(clusters) == 1 {
			w = namespaces.Workspaces(p, clusters[0])
			return
		}
		p.Report(rule.Finding{
			Severity: rule.Error, File: pl.subjects[0], Line: 1,
			Message: fmt.Sprintf("the file has %d readable CheClusters, but the settings must come from exactly one", len(clusters)),
			Advice:  "give a plain manifest, not a template or an encrypted file; `kubectl get checluster NAME -o yaml` exports one",
		})
	}}, rule.NewIndex(pl.files), false))
	return w, pl.exported()
}
