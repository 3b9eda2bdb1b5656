package convert

import (
	"github.com/berth/berth/convert/internal/che"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/validate"
)

// schemaOptions tells the schema rule of chectl's patch files and of older Che releases.
func (c Config) schemaOptions() validate.Options {
	return validate.Options{
		PatchType: func(o *manifest.Object) validate.Type {
			if cluster, ok := che.AsCluster(o); ok {
				return validate.Type{Kind: che.CheCluster, Version: cluster.Layout.Version}
			}
			return validate.Type{}
		},
		Retired: map[validate.Type][]manifest.Path{{Kind: che.CheCluster, Version: che.V2.Version}: che.RetiredFields(c.cheMinor())},
	}
}
