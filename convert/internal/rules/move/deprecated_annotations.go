package move

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	kjson "sigs.k8s.io/json"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

const alpha = "scheduler.alpha.kubernetes.io/"

// A retiredAnnotation is one that nothing reads any more.
type retiredAnnotation struct {
	key, since string
	// field is what took its place in the pod spec, and use says what to do.
	field, use string
	// fix returns the edits, or why none is safe. Without it there is none.
	fix func(podAnnotation) (edits []manifest.Edit, why string)
}

var retiredAnnotations = []retiredAnnotation{
	{alpha + "tolerations", "Kubernetes 1.6", "tolerations", "move it to tolerations, which switches it on", moveTolerations},
	{alpha + "affinity", "Kubernetes 1.6", "affinity", "move it to affinity, which switches it on", moveAffinity},
	{alpha + "name", "Kubernetes 1.6", "schedulerName", "delete it, and use schedulerName", dropIfSet("the pods stay Pending if that scheduler is gone")},
	{alpha + "critical-pod", "Kubernetes 1.16", "priorityClassName", "delete it, and use priorityClassName", dropIfSet("system-cluster-critical or system-node-critical lets the pods preempt others")},
	{key: doNotEvict, since: "Karpenter 1.0", use: "rename it to " + doNotDisrupt},
}

// retiredOnNodes are only reported.
var retiredOnNodes = []retiredAnnotation{
	{key: alpha + "taints", since: "Kubernetes 1.6", use: "use spec.taints"},
	{key: "karpenter.sh/do-not-consolidate", since: "Karpenter 1.0", use: "use " + doNotDisrupt + ", which blocks drift too"},
}

const doNotEvict, doNotDisrupt = "karpenter.sh/do-not-evict", "karpenter.sh/do-not-disrupt"

// A podAnnotation is one in a pod or its template, with the field that took its place.
type podAnnotation struct {
	*manifest.Object
	at, field manifest.Path
}

func (a retiredAnnotation) finding(at manifest.Path) rule.Finding {
	return rule.Finding{Severity: rule.Warning, At: at, Message: fmt.Sprintf("the annotation %s is ignored since %s", a.key, a.since), Advice: a.use}
}

func (m *modernizer) checkAnnotations(o *manifest.Object) (findings []rule.Finding) {
	for _, a := range retiredOnNodes {
		if at := annotations.Key(a.key); o.Kind == rule.Node && o.Has(at) {
			findings = append(findings, a.finding(at))
		}
	}
	for _, a := range retiredAnnotations {
		for _, at := range workload.AnnotationsNamed(o, a.key) {
			f, why := a.finding(at), ""
			spec := at.Parent().Parent().Parent().Key("spec")
			isPods := slices.Equal(at[max(len(at)-3, 0):], annotations.Key(a.key)) && o.Get(spec).Get("containers").IsList()
			switch {
			case !isPods && at.Under(annotations):
				continue // on a workload itself it never meant anything
			case a.key == doNotEvict:
				if o.Has(at.Parent().Key(doNotDisrupt)) {
					continue
				}
				f.Fix, why = m.renameDoNotEvict(o, at)
			case isPods:
				f.Fix, why = a.fix(podAnnotation{o, at, spec.Key(a.field)})
			}
			f.Advice += prefixed(byHand, why)
			findings = append(findings, f)
		}
	}
	return findings
}

func (m *modernizer) renameDoNotEvict(o *manifest.Object, at manifest.Path) ([]manifest.Edit, string) {
	if len(m.Near(o, karpenterProvisioner)) > 0 && len(m.Near(o, karpenterNodePool)) == 0 {
		return nil, "the input has only Provisioners, and Karpenter knows the new name from 0.32"
	}
	return []manifest.Edit{manifest.Move(o, at, at.Parent().Key(doNotDisrupt))}, ""
}

// metadata is how far an emptied map of annotations is pruned.
func (a podAnnotation) metadata() manifest.Path { return a.at.Parent().Parent() }

func (a podAnnotation) delete() manifest.Edit {
	return manifest.Delete(a.Object, a.at).Prune(a.metadata()).CommentsTo(a.field)
}

func (a podAnnotation) moveAs(value any) []manifest.Edit {
	return []manifest.Edit{manifest.Move(a.Object, a.at, a.field).As(value).Prune(a.metadata())}
}

func moveTolerations(a podAnnotation) (edits []manifest.Edit, why string) {
	listed, err := generators.ParseTolerations(a.Get(a.at).Text())
	var own []corev1.Toleration
	if err = cmp.Or(err, a.Get(a.field).Decode(&own)); err != nil {
		return nil, "it is not a valid list: " + err.Error()
	}
	if !a.Has(a.field) && len(listed) > 0 {
		return a.moveAs(listed), ""
	}
	for _, t := range generators.MissingTolerations(own, listed) {
		edits = append(edits, manifest.Append(a.Object, a.field, t))
	}
	return append(edits, a.delete()), ""
}

func moveAffinity(a podAnnotation) ([]manifest.Edit, string) {
	text := []byte(a.Get(a.at).Text())
	var affinity corev1.Affinity
	if unknown, err := kjson.UnmarshalStrict(text, &affinity); err != nil || unknown != nil {
		return nil, "it is not a valid affinity: " + cmp.Or(err, cmp.Or(unknown...)).Error()
	}
	value := manifest.NewNode(json.RawMessage(text))
	switch {
	case a.Get(a.field).Equal(value):
		return []manifest.Edit{a.delete()}, ""
	case !a.Get(a.field).IsEmpty():
		return nil, "the field has another affinity"
	case hasEmptyNamespaces(value):
		return nil, "an empty list of namespaces meant all of them, and now means the pod's own"
	case value.Get(workload.RequiredTerms[1:3]...).IsSet():
		if err := generators.ValidateTerms(affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms); err != nil {
			return nil, "it is not a valid affinity: " + err.Error()
		}
	}
	return a.moveAs(value), ""
}

func hasEmptyNamespaces(n *manifest.Node) bool {
	if list := n.Get("namespaces"); list.IsList() && list.IsEmpty() {
		return true
	}
	return slices.ContainsFunc(n.Items(), hasEmptyNamespaces) ||
		slices.ContainsFunc(n.Entries(), func(e manifest.Entry) bool { return hasEmptyNamespaces(e.Value) })
}

// dropIfSet is for an annotation whose field is a choice for the owner to make.
func dropIfSet(risk string) func(podAnnotation) ([]manifest.Edit, string) {
	return func(a podAnnotation) ([]manifest.Edit, string) {
		if a.Get(a.field).IsEmpty() && a.Get(a.at).Text() != corev1.DefaultSchedulerName {
			return nil, risk
		}
		return []manifest.Edit{a.delete()}, ""
	}
}
