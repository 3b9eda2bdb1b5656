package validate

import (
	"fmt"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// commonKinds are those, by API group, that no rule would see if they were misspelt.
var commonKinds = map[string][]string{
	"":                    {"List", "Namespace", "Node", "PersistentVolume", "PersistentVolumeClaim", "Pod"},
	"apps":                {"DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"},
	"batch":               {"CronJob", "Job"},
	"storage.k8s.io":      {"StorageClass"},
	"org.eclipse.che":     {"CheCluster"},
	"operator.m3db.io":    {"M3DBCluster"},
	"data.fluid.io":       {"Dataset"},
	"crownlabs.polito.it": {"Template"},
}

// intendedKind returns the common kind that o has but for its case or a stray character, or "".
func intendedKind(o *manifest.Object) string {
	if o.Kind.Group == "" && o.APIVersion != "v1" {
		return ""
	}
	for _, name := range commonKinds[o.Kind.Group] {
		if o.Kind.Name != name && strings.EqualFold(strings.Trim(o.Kind.Name, " .,;"), name) {
			return name
		}
	}
	return ""
}

func (c *checker) checkKind() {
	if name := intendedKind(c.object); name != "" {
		c.report(rule.Warning, manifest.Path{"kind"}, fmt.Sprintf("%s has no kind %q, so berth has not checked this object", c.object.APIVersion, c.object.Kind.Name),
			fmt.Sprintf("did you mean %s?", name))
	}
}
