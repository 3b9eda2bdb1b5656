package schedule

import (
	"slices"
	"strings"
)

// StrandedClaims returns the claims whose existing volumes keep the pods from
// every node, and the fit that the pods would have without those. It returns
// no claims if the pods have a node, or would have none anyway.
func (f *Fit) StrandedClaims() (stranded []*Mount, rest *Fit) {
	if !f.Unschedulable {
		return nil, f
	}
	rest = f.With(func(m *Mount) bool { return !m.holdsData() })
	if rest.Unschedulable {
		return nil, f
	}
	for _, m := range f.Claims {
		if !m.holdsData() {
			continue
		}
		if more := f.With(func(other *Mount) bool { return other == m || slices.Contains(rest.Claims, other) }); more.Unschedulable {
			stranded = append(stranded, m)
		} else {
			rest = more
		}
	}
	return stranded, rest
}

// holdsData reports whether the claim has a volume of its own that is tied to some
// nodes. A FUSE volume, such as Fluid's, only shows data that lies elsewhere.
func (m *Mount) holdsData() bool {
	return m.Bound && len(m.Selectors) > 0 && (m.Volume == nil || !strings.Contains(m.Volume.Driver, "fuse"))
}
