package conversion

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
)

var (
	statusKept   = []string{"cheURL", "cheVersion", "devfileRegistryURL", "pluginRegistryURL", "message", "reason"}
	statusRaised = []string{"gatewayPhase", "workspaceBaseDomain"} // out of devworkspaceStatus
	phases       = map[string]string{"Available": "Active", "Unavailable": "Inactive", "Available, Rolling Update in Progress": "RollingUpdate"}
)

// convertStatus converts the status of an exported object. What v2 lacks goes
// without a finding: the operator writes it, and applying a file ignores it.
func (c *plan) convertStatus() {
	status := manifest.Path{"status"}
	kept := false
	for _, e := range c.Get(status).Entries() {
		at := status.Key(e.Key)
		if phase := phases[e.Value.Text()]; e.Key == "cheClusterRunning" && phase != "" {
			c.moveAs(&field{from: at, to: status.Key("chePhase")}, phase)
			kept = true
			continue
		}
		if slices.Contains(statusKept, e.Key) && !e.Value.IsEmpty() {
			kept = true
			continue
		}
		for _, name := range statusRaised {
			if e.Key == "devworkspaceStatus" && !e.Value.Get(name).IsEmpty() {
				c.move(&field{from: at.Key(name), to: status.Key(name)})
				kept = true
			}
		}
		c.remove(at)
	}
	if !kept && c.Get(status) != nil {
		c.remove(status)
	}
}
