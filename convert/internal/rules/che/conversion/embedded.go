package conversion

import (
	"regexp"
	"strings"

	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
)

// v1Block gives away a v1 CheCluster whose apiVersion is a placeholder.
var v1Block = regexp.MustCompile(`(?m)^\s+(server|k8s):`)

// reportEmbedded warns of the v1 CheClusters that are only text.
func reportEmbedded(p *rule.Pass) {
	for _, e := range p.Embedded(che.CheCluster) {
		isOpen := strings.ContainsAny(e.APIVersion, "{$") && v1Block.MatchString(e.Text)
		if isOpen || e.APIVersion == che.CheCluster.Group+"/"+che.V1.Version {
			p.Report(e.Warning("this v1 CheCluster is not converted", "pipe the finished object to `berth migrate --to v2 --diff -`, and make the same changes here"))
		}
	}
}
