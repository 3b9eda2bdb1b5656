package convert

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/overlay"
	"github.com/berth/berth/convert/internal/rule"
)

// overlayRules lends the rules to the overlay package.
func (a *attempt) overlayRules() overlay.Rules {
	return overlay.Rules{Fixing: fixingRules(a.cfg), Migrate: a.migrateBuild, Held: a.holds}
}

// migrateBuild runs the fixing rules on objects that kustomize has built.
func (a *attempt) migrateBuild(files []*manifest.File, frozen func(*manifest.Object) bool) []rule.Finding {
	inner := &attempt{cfg: a.cfg, files: slices.Concat(files, a.context), frozen: frozen, authors: a.authors}
	inner.run(fixingRules(a.cfg))
	return inner.findings
}
