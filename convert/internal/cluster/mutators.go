package cluster

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
)

// mutatingKinds are the policies that may change a pod on its way in.
var mutatingKinds = []manifest.Kind{
	{Group: "admissionregistration.k8s.io", Name: "MutatingAdmissionPolicy"},
	{Group: "kyverno.io", Name: "ClusterPolicy"},
	{Group: "kyverno.io", Name: "Policy"},
	{Group: "policies.kyverno.io", Name: "MutatingPolicy"},
	{Group: "mutations.gatekeeper.sh", Name: "Assign"},
	{Group: "mutations.gatekeeper.sh", Name: "ModifySet"},
}

// findMutators returns the policies that may add tolerations.
func (s *Snapshot) findMutators() []*manifest.Object {
	found := s.All(mutatingKinds...)
	return slices.DeleteFunc(found, func(o *manifest.Object) bool {
		spec := string(o.Root.Get("spec").JSON())
		onlyValidates := o.Kind.Group == "kyverno.io" && !strings.Contains(spec, `"mutate"`)
		return onlyValidates || !strings.Contains(spec, "olerations")
	})
}

const kueueLabel = "kueue.x-k8s.io/queue-name"

// lateTolerations allows for those that a policy or a queue may add, which berth cannot work out.
func lateTolerations(s *Snapshot, p *workload.PodSet) {
	switch policy := s.firstDeployed(p.Object, s.mutators()); {
	case p.Object.Label(kueueLabel) != "" || p.Labels.Has(kueueLabel):
		p.Tolerations.Doubt = "Kueue adds the tolerations of the ResourceFlavor that it picks"
	case policy != nil:
		p.Tolerations.Doubt = policy.String() + " may add tolerations"
	}
}
