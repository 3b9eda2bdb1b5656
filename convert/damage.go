package convert

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// reportDamage reports the input that cannot be read, or not as it was meant.
func (pl *pipeline) reportDamage() {
	exports := newExportCheck(pl.context)
	for _, f := range pl.files {
		if f.Role == manifest.Outside {
			continue
		}
		findings, isTerraform := pl.damageInTerraform(f)
		if !isTerraform {
			findings = damageIn(f, exports)
		}
		for _, found := range findings {
			found.Rule, found.File = syntaxRule, f
			pl.report(found)
			pl.lacksExport = pl.lacksExport || found.Severity == rule.Error && f.Role == manifest.Context
		}
	}
}

func damageIn(f *manifest.File, exports exportCheck) (findings []rule.Finding) {
	add := func(severity rule.Severity, e *manifest.SyntaxError) {
		findings = append(findings, rule.Finding{Severity: severity, Line: e.Line, Message: e.Message, Advice: e.Advice})
	}
	if e := exports.failure(f); e != nil {
		add(rule.Error, e)
		return findings
	}
	for _, e := range f.Errors {
		add(rule.Error, e)
	}
	for _, flaw := range f.Flaws {
		if severity := weigh(f, flaw); severity != "" {
			findings = append(findings, rule.Finding{Severity: severity, Object: flaw.Object, At: flaw.At, Line: flaw.Line, Message: flaw.Message, Advice: flaw.Advice})
		}
	}
	skipped := rule.Warning
	if f.Role == manifest.Context {
		skipped = rule.Error
	}
	for _, e := range f.Warnings {
		add(skipped, e)
	}
	if !slices.ContainsFunc(findings, func(f rule.Finding) bool { return f.Severity == rule.Error }) {
		if e := exports.gap(f); e != nil {
			add(rule.Error, e)
		}
	}
	return findings
}

var (
	placementWord = regexp.MustCompile(`(?i)node[._]*(selector|name)|affinity|tolerations|taints|topolog|storage_*class|claimName|volumeClaimTemplate|runtimeClassName|schedulerName`)
	typeField     = regexp.MustCompile(`^(apiVersion|kind|metadata\.name(space)?)$`)
	// clusterState are the kinds that say what a pod can reach.
	clusterState = []manifest.Kind{rule.Node, rule.PersistentVolume, rule.PersistentVolumeClaim, rule.StorageClass}
)

// weigh makes a flaw an error if it can cost an object or placement, and a
// warning elsewhere in an object. What else YAML is used for is not berth's concern.
func weigh(f *manifest.File, flaw manifest.Flaw) rule.Severity {
	var kind manifest.Kind
	isObject := true
	if o := flaw.Object; o != nil {
		kind = o.Kind
		// An odd space may hide in the very key that makes it one.
		isObject = kind.Name != "" && o.APIVersion != "" || kind == manifest.Bare ||
			flaw.Structural && slices.ContainsFunc(o.Root.Entries(), func(e manifest.Entry) bool { return strings.Contains(e.Key, "apiVersion") })
	}
	holds := func(n *manifest.Node) bool { return placementWord.Match(n.JSON()) }
	losesPlacement := kind != rule.CRD && (placementWord.MatchString(flaw.At.String()) || slices.ContainsFunc(flaw.Lost, holds))
	describesCluster := slices.Contains(clusterState, kind) || slices.Contains(cluster.PoolKinds, kind)
	switch {
	case losesPlacement,
		isObject && (flaw.Structural || flaw.Object == nil || typeField.MatchString(flaw.At.String())),
		describesCluster && !slices.Contains(flaw.At, "annotations"):
		return rule.Error
	case isObject && f.Role == manifest.Subject:
		return rule.Warning
	}
	return ""
}
