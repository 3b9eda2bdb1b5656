package convert

import (
	"errors"
	"fmt"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/move"
)

// isMove reports whether the run is for a move, and so makes no other change that it was not asked for.
func (c Config) isMove() bool {
	return len(c.ReplaceLabels)+len(c.ReplaceTaints)+len(c.ReplaceClasses) > 0 || c.WorkspaceSelector != "" || c.Modernize
}

func (c Config) scope() move.Scope { return move.Scope{Only: c.Only, AllowUnproven: c.AllowUnproven} }

func (c Config) validateScope() error {
	if len(c.Only) > 0 && !c.isMove() {
		return errors.New("only: it limits a move, so give one too, such as --replace-label")
	}
	return c.scope().Validate()
}

// byDefault returns a rule that has fixes without a flag. Unless one asks for them, a move makes only those of its own objects.
func (c Config) byDefault(r rule.Rule, isAskedFor bool) rule.Rule {
	if isAskedFor || c.Check || !c.isMove() {
		return r
	}
	return move.OnMoved(r, c.poolOptions(), c.ReplaceClasses)
}

func (c Config) poolOptions() move.PoolOptions {
	return move.PoolOptions{
		ReplaceLabels: c.ReplaceLabels, ReplaceTaints: c.ReplaceTaints, Tolerate: c.Tolerate, WorkspaceSelector: c.WorkspaceSelector,
		Scope: c.scope(), Workspaces: c.workspaceFields,
	}
}

func (c Config) deprecatedOptions() move.DeprecatedOptions {
	return move.DeprecatedOptions{Modernize: c.Modernize, ReplaceLabels: c.ReplaceLabels, Scope: c.scope()}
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
	pl := &pipeline{in: Input{Files: []File{file}}}
	_ = pl.read() // only the clusters of a config can fail
	twins, refusals := move.CSITwins(rule.NewIndex(pl.files), pl.subjects[0])
	for _, f := range refusals {
		pl.report(f)
	}
	result := pl.result(nil)
	if result.Summary.Errors > 0 {
		return nil, result.Findings
	}
	docs := make([]string, len(twins))
	for i, twin := range twins {
		docs[i] = manifest.YAML(twin)
	}
	return []byte(strings.Join(docs, "---\n")), result.Findings
}
