package properties

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che"
)

var (
	specRoot        = manifest.Path{"spec"}
	serverContainer = che.V2.ServerEnv.Parent()
)

// pruneFloor returns what must stay when the value at path goes. Without its
// first container, the next in the list would become the server's.
func pruneFloor(c che.Cluster, path manifest.Path) manifest.Path {
	if path.Under(serverContainer) && len(c.Get(serverContainer.Parent()).Items()) > 1 {
		return serverContainer
	}
	return specRoot
}

// dropBareContainer removes the server's container if the edits leave nothing
// in it but its name.
func dropBareContainer(c che.Cluster, edits []manifest.Edit) []manifest.Edit {
	removed := 0
	for _, e := range edits {
		if e.From.Under(che.V2.ServerEnv) || e.Op == manifest.OpDelete && e.Path.Under(che.V2.ServerEnv) {
			removed++
		}
	}
	if removed == 0 || removed < len(c.Get(che.V2.ServerEnv).Items()) || len(c.Get(serverContainer.Parent()).Items()) > 1 ||
		slices.ContainsFunc(c.Get(serverContainer).Entries(), func(e manifest.Entry) bool { return e.Key != "name" && e.Key != "env" }) {
		return nil
	}
	return []manifest.Edit{manifest.Delete(c.Object, serverContainer).Prune(specRoot)}
}
