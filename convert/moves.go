package convert

import (
	"fmt"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/move"
)

func (c Config) poolOptions() move.PoolOptions {
	return move.PoolOptions{ReplaceLabels: c.ReplaceLabels, Tolerate: c.Tolerate, WorkspaceSelector: c.WorkspaceSelector, Workspaces: c.workspaceFields}
}

func (c Config) deprecatedOptions() move.DeprecatedOptions {
	return move.DeprecatedOptions{Modernize: c.Modernize, ReplaceLabels: c.ReplaceLabels}
}

func (c Config) workspaceFields(o *manifest.Object) (fields move.WorkspaceFields, ok bool) {
	cluster, ok := che.AsCluster(o)
	if !ok {
		return fields, false
	}
	fields.Selector, fields.Tolerations = cluster.Layout.NodeSelector, cluster.Layout.Tolerations
	const property = "CHE_WORKSPACE_POD_NODE__SELECTOR"
	switch release, since := cluster.Release(c.cheRelease()), che.Since(fields.Selector); {
	case release.MayPrecede(since):
		fields.Refusal = fmt.Sprintf("%s, which may lack %s", release.Source(), fields.Selector)
		fields.Advice = fmt.Sprintf("upgrade to 7.%d or later and name that with --che-release, or set %s by hand", since, property)
	case o.Has(cluster.Layout.Properties.Key(property)):
		fields.Refusal, fields.Advice = property+" would disagree with it", "migrate that property without --keep-legacy, or delete it"
	}
	return fields, true
}

// CSIClasses returns, as YAML documents, the CSI twin of each in-tree
// StorageClass in file. A class that has none gets a warning, or an error if no
// other has one; after an error there is no YAML.
func CSIClasses(file File) (yaml []byte, findings []Finding) {
	a := &attempt{in: Input{Files: []File{file}}}
	a.read()
	twins, refusals := move.CSITwins(rule.NewIndex(a.files), a.subjects[0])
	for _, f := range refusals {
		a.report(f)
	}
	result := a.result(nil)
	if result.Summary.Errors > 0 {
		return nil, result.Findings
	}
	docs := make([]string, len(twins))
	for i, twin := range twins {
		docs[i] = manifest.YAML(twin)
	}
	return []byte(strings.Join(docs, "---\n")), result.Findings
}
