package convert

import (
	"cmp"
	"slices"

	"github.com/berth/berth/convert/chart"
)

// A RemoteChart is one that a release needs, and that is not in the repository.
type RemoteChart struct {
	// Repository has no credentials. Version may be a range.
	Repository string `json:"repository"`
	Name       string `json:"name"`
	Version    string `json:"version"`
	// Found is the version that was rendered, or "" if the chart is missing.
	Found string `json:"found"`
	// Remote is as the input has it.
	Remote chart.Remote `json:"-"`
}

// Charts returns the remote charts that the input deploys. Of cfg only the clusters count.
func Charts(cfg Config, in Input) ([]RemoteChart, error) {
	pl, err := look(cfg, in, false)
	if err != nil {
		return nil, err
	}
	return pl.remoteCharts(), nil
}

// ChartsOfBase returns those that Compare needs for the base of in.
func ChartsOfBase(base Base, in Input) ([]RemoteChart, error) {
	pl := &pipeline{in: in}
	if err := pl.readBase(base); err != nil {
		return nil, err
	}
	pl.base.render()
	return pl.base.remoteCharts(), nil
}

func (pl *pipeline) remoteCharts() (charts []RemoteChart) {
	for rel := range pl.releases {
		for _, in := range rel.Charts {
			for _, use := range in.Result.Remotes {
				charts = append(charts, RemoteChart{use.Origin(), use.Name, use.Version, use.Found, use.Remote})
			}
		}
	}
	compare := func(x, y RemoteChart) int {
		return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Repository, y.Repository), cmp.Compare(x.Version, y.Version))
	}
	slices.SortStableFunc(charts, compare)
	return slices.CompactFunc(charts, func(x, y RemoteChart) bool { return compare(x, y) == 0 })
}
