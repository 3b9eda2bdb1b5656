package move

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// refusedTemplate is a claim template that a running StatefulSet cannot be given.
const refusedTemplate rule.Fault = "refused claim template"

var claimTemplates = manifest.Path{"spec", "volumeClaimTemplates"}

// LiveTemplates returns the part of Class that holds each StatefulSet's claim
// templates against those of the live one.
func LiveTemplates() rule.Rule {
	return rule.Rule{ID: classID, Deployed: true, Run: func(p *rule.Pass) {
		live := map[string][]*manifest.Object{}
		for _, o := range p.Where(func(o *manifest.Object) bool { return o.File.Role == manifest.Context }, workload.StatefulSet) {
			if !o.File.Listed {
				live[o.Name] = append(live[o.Name], o)
			}
		}
		if len(live) == 0 {
			return
		}
		for _, o := range p.Objects(workload.StatefulSet) {
			twin := liveTwin(o, live[o.Name])
			if twin == nil {
				continue
			}
			if at, difference := compareTemplates(o, twin); at != nil {
				p.Report(rule.Finding{
					Severity: rule.Warning, Object: o, At: at, Causes: []rule.Cause{{Fault: refusedTemplate, At: at}},
					Message: fmt.Sprintf("the live StatefulSet (%s:%d) will refuse this, as claim templates cannot change: %s", twin.File.Name, twin.Line(nil), difference),
					Advice:  "undo the change, or delete the StatefulSet with --cascade=orphan and apply it again; existing claims stay as they are",
				})
			}
		}
	}}
}

// liveTwin returns the one of namesakes that o will be applied over. A manifest
// with no namespace may go to any.
func liveTwin(o *manifest.Object, namesakes []*manifest.Object) (twin *manifest.Object) {
	for _, other := range namesakes {
		if o.Namespace != "" && workload.NamespaceOf(other) != o.Namespace {
			continue
		}
		if twin != nil {
			return nil
		}
		twin = other
	}
	return twin
}

// compareTemplates returns the first place where o differs from live, and how.
func compareTemplates(o, live *manifest.Object) (manifest.Path, string) {
	var wanted, have []corev1.PersistentVolumeClaim
	if o.Get(claimTemplates).Decode(&wanted) != nil || live.Get(claimTemplates).Decode(&have) != nil {
		return nil, ""
	}
	if len(wanted) != len(have) {
		return claimTemplates, fmt.Sprintf("it has %d, not %d", len(have), len(wanted))
	}
	for i := range wanted {
		at, w, h := claimTemplates.Index(i), wanted[i], have[i]
		class, liveClass := workload.ClaimAt(o, at), workload.ClaimAt(live, at)
		size, liveSize := w.Spec.Resources.Requests.Storage(), h.Spec.Resources.Requests.Storage()
		for _, spec := range []*corev1.PersistentVolumeClaimSpec{&w.Spec, &h.Spec} {
			spec.StorageClassName, spec.VolumeMode = nil, cmp.Or(spec.VolumeMode, new(corev1.PersistentVolumeFilesystem))
		}
		sameMetadata := maps.Equal(w.Labels, h.Labels) && maps.Equal(w.Annotations, h.Annotations)
		switch {
		case workload.IsPlaceholder(w.Name) || workload.IsPlaceholder(class.Class):
		case w.Name != h.Name:
			return at.Key("metadata", "name"), fmt.Sprintf("this one is called %q there", h.Name)
		case className(class) != className(liveClass):
			return class.At, fmt.Sprintf("%q has %s there, and %s here", w.Name, className(liveClass), className(class))
		case !size.Equal(*liveSize):
			return at.Key("spec", "resources"), fmt.Sprintf("%q asks for %s there, and %s here", w.Name, liveSize, size)
		case !equality.Semantic.DeepEqual(w.Spec, h.Spec):
			return at.Key("spec"), fmt.Sprintf("%q has another spec there", w.Name)
		case !sameMetadata:
			return at.Key("metadata"), fmt.Sprintf("%q has other labels or annotations there", w.Name)
		}
	}
	return nil, ""
}

func className(claim workload.Claim) string {
	if claim.Default {
		return "the default class"
	}
	return "the class " + strconv.Quote(claim.Class)
}
