package convert

import (
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/validate"
)

// schemaOptions tells the schema rule of chectl's patch files and of older Che releases.
func (c Config) schemaOptions() validate.Options {
	release := c.cheRelease()
	return validate.Options{
		PatchType: func(o *manifest.Object) validate.Type {
			if cluster, ok := che.AsCluster(o); ok {
				return validate.Type{Kind: che.CheCluster, Version: cluster.Layout.Version}
			}
			return validate.Type{}
		},
		Retired: func(o *manifest.Object, field manifest.Path) (advice string, isKept bool) {
			if cluster, ok := che.AsCluster(o); ok {
				return cluster.Retired(release, field)
			}
			return "", false
		},
		TooNew: func(o *manifest.Object) []rule.Finding {
			if cluster, ok := che.AsCluster(o); ok {
				return cluster.TooNew(release)
			}
			return nil
		},
	}
}
