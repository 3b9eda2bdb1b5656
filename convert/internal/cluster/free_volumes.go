package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// FreeVolumes are those that fit an unbound claim.
type FreeVolumes struct {
	Volumes []*Volume
	// any admits the nodes that can use at least one of them.
	any       *Selector
	nodeLocal bool // each of them is
	// handMade means that no driver stands behind any, so their class is only a name to match by.
	handMade bool
}

// A freeKey is all that decides which volumes fit: those in reach, and what the claim asks for.
type freeKey struct {
	near                                     **manifest.Object
	class, size, modes, selector, volumeMode string
}

// freeVolumes returns the volumes that an unbound claim may take, or nil.
func (s *Snapshot) freeVolumes(claim workload.Claim) *FreeVolumes {
	if claim.Spec == nil || !s.hasFree() {
		return nil
	}
	near := s.Near(claim.Object, rule.PersistentVolume)
	if len(near) == 0 {
		return nil
	}
	modes := claim.Spec.Get("accessModes").Texts()
	key := freeKey{&near[0], claim.Class, requestedSize(claim), strings.Join(modes, ","), string(claim.Spec.Get("selector").JSON()), volumeMode(claim.Spec)}
	return s.free.Get(key, func() *FreeVolumes {
		size, sizeErr := resource.ParseQuantity(key.size)
		selector, selectorErr := claimSelector(claim.Spec)
		if sizeErr != nil || selectorErr != nil {
			return nil
		}
		var fitting []*Volume
		for _, pv := range near {
			if !isFree(pv) {
				continue
			}
			offer := pv.Root.Get("spec")
			v, offered := s.Volume(pv), offer.Get("accessModes").Texts()
			have := v.Size.DeepCopy() // Cmp writes to its receiver
			lacksMode := slices.ContainsFunc(modes, func(mode string) bool { return !slices.Contains(offered, mode) })
			if v.Class == key.class && have.Cmp(size) >= 0 && volumeMode(offer) == key.volumeMode && !lacksMode && selector.Matches(workload.Labels(pv.Root)) {
				fitting = append(fitting, v)
			}
		}
		return newFreeVolumes(fitting)
	})
}

type hasFreeKey struct{}

func (s *Snapshot) hasFree() bool {
	for has := range perLayer(s, hasFreeKey{}, func(x *rule.Index) bool { return slices.ContainsFunc(x.Own(rule.PersistentVolume), isFree) }) {
		if has {
			return true
		}
	}
	return false
}

func isFree(pv *manifest.Object) bool {
	return !pv.Root.Get("spec", "claimRef").IsSet() && !isReleased(pv)
}

func requestedSize(claim workload.Claim) string {
	return claim.Spec.Get("resources", "requests", "storage").Text()
}

func volumeMode(spec *manifest.Node) string {
	return cmp.Or(spec.Get("volumeMode").Text(), string(corev1.PersistentVolumeFilesystem))
}

func claimSelector(spec *manifest.Node) (labels.Selector, error) {
	var selector metav1.LabelSelector
	if err := spec.Get("selector").Decode(&selector); err != nil {
		return nil, err
	}
	return metav1.LabelSelectorAsSelector(&selector)
}

func newFreeVolumes(volumes []*Volume) *FreeVolumes {
	if len(volumes) == 0 {
		return nil
	}
	first := volumes[0].Object
	free := &FreeVolumes{Volumes: volumes, nodeLocal: true, handMade: true, any: &Selector{Title: first.String(), Object: first, At: volumeTerms}}
	if len(volumes) > 1 {
		free.any.Title = fmt.Sprintf("the %d free volumes that fit", len(volumes))
	}
	for _, v := range volumes {
		free.nodeLocal = free.nodeLocal && v.Node != ""
		free.handMade = free.handMade && v.Driver == "" && v.Annotation("pv.kubernetes.io/provisioned-by") == ""
		if v.Affinity == nil {
			free.any.Terms = append(free.any.Terms, corev1.NodeSelectorTerm{})
		} else {
			free.any.Terms = append(append(free.any.Terms, v.Affinity.Terms...), v.Affinity.Translated...)
		}
	}
	return free
}

// selectors returns what the volumes ask of a node. The scheduler minds a
// volume's labels only if the claim is bound before it looks.
func (free *FreeVolumes) selectors(immediate bool) []*Selector {
	switch {
	case len(free.Volumes) == 1 && immediate:
		return free.Volumes[0].Selectors
	case slices.ContainsFunc(free.any.Terms, workload.IsEmptyTerm):
		return nil
	}
	return []*Selector{free.any}
}
