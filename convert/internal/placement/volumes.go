package placement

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
	"github.com/berth/berth/convert/internal/storage"
	"github.com/berth/berth/convert/internal/workload"
)

var (
	volumeTerms = manifest.ParsePath("spec.nodeAffinity.required.nodeSelectorTerms")
	// successors maps each deprecated topology label to the current one.
	successors = map[string]string{
		corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
		corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
	}
	topologyLabels = []string{
		corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion,
	}
)

// inTree has the volume sources whose zone key the scheduler replaces by that of their CSI driver.
var inTree = []struct{ field, plugin, zoneKey string }{
	{"gcePersistentDisk", "kubernetes.io/gce-pd", "topology.gke.io/zone"},
	{"awsElasticBlockStore", "kubernetes.io/aws-ebs", "topology.ebs.csi.aws.com/zone"},
	{"cinder", "kubernetes.io/cinder", "topology.cinder.csi.openstack.org/zone"},
	{"vsphereVolume", "kubernetes.io/vsphere-volume", "topology.csi.vmware.com/zone"},
}

// A volume is a PersistentVolume.
type volume struct {
	object *manifest.Object
	// limits are its affinity, which may be nil, and then its zone labels.
	affinity *constraint
	limits   []*constraint
	pinned   bool // to one node
	disk     bool // it is attached, not merely mounted

	class string
	size  resource.Quantity
}

func (w *world) volumeOf(pv *manifest.Object) *volume {
	return w.volumes.Get(pv, func() *volume {
		spec := pv.Root.Get("spec")
		v := &volume{object: pv, class: storage.ClaimAt(pv, nil).Class, affinity: volumeAffinity(pv)}
		v.size, _ = resource.ParseQuantity(spec.Get("capacity", "storage").Text())
		v.disk = isDisk(spec.Get("csi", "driver").Text()) &&
			!slices.ContainsFunc([]string{"hostPath", "local", "nfs", "cephfs", "azureFile", "glusterfs"}, func(s string) bool { return spec.Get(s).IsSet() })
		if v.affinity != nil {
			v.limits = []*constraint{v.affinity}
			v.pinned = len(v.affinity.terms) == 1 && slices.ContainsFunc(v.affinity.terms[0].MatchExpressions, namesOneNode)
		}
		for _, key := range topologyLabels {
			if value := pv.Label(key); value != "" && !isBlank(value) {
				v.limits = append(v.limits, zoneLabel(pv, key, strings.Split(value, "__")))
			}
		}
		return v
	})
}

func namesOneNode(r requirement) bool {
	return r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 &&
		(r.Key == corev1.LabelHostname || strings.HasSuffix(r.Key, "/node") || strings.HasSuffix(r.Key, "/nodename"))
}

// isDisk goes by the name of a driver, and takes one that it does not know for a disk's.
func isDisk(driver string) bool {
	return !slices.ContainsFunc([]string{"nfs", "efs", "file", "cephfs", "smb", "fuse", "hostpath"}, func(s string) bool { return strings.Contains(driver, s) })
}

func volumeAffinity(pv *manifest.Object) *constraint {
	c := termsAt(fromVolume, pv.String(), pv, volumeTerms)
	if c == nil {
		return nil
	}
	for i, t := range c.terms {
		if len(t.MatchFields) > 0 {
			c.terms[i].MatchFields = nil // the scheduler shows a volume only the node's labels
		}
	}
	for _, source := range inTree {
		if pv.Root.Get("spec", source.field).IsSet() {
			c.plugin, c.translated = source.plugin, translate(c.terms, source.zoneKey)
		}
	}
	return c
}

func translate(terms []term, zoneKey string) (translated []term) {
	for _, t := range terms {
		expressions := slices.Clone(t.MatchExpressions)
		for i, r := range expressions {
			if expressions[i].Key = cmp.Or(successors[r.Key], r.Key); expressions[i].Key == corev1.LabelTopologyZone {
				expressions[i].Key = zoneKey
			}
		}
		translated = append(translated, allOf(expressions...))
	}
	return translated
}

// zoneLabel is the scheduler's check of a volume's label. It passes a node with
// no topology label at all, and falls back from a deprecated key to its successor.
func zoneLabel(pv *manifest.Object, key string, values []string) *constraint {
	var unlabelled term
	for _, k := range topologyLabels {
		unlabelled.MatchExpressions = append(unlabelled.MatchExpressions, absent(k))
	}
	terms := []term{allOf(in(key, values...)), unlabelled}
	if successor := successors[key]; successor != "" {
		terms = append(terms, allOf(absent(key), in(successor, values...)))
	}
	return &constraint{
		source: fromVolume, title: "the label of " + pv.String(), object: pv, at: manifest.Path{"metadata", "labels", key},
		terms: terms, text: describe(in(key, values...)),
	}
}

func isReleased(pv *manifest.Object) bool {
	phase := corev1.PersistentVolumePhase(pv.Root.Get("status", "phase").Text())
	return phase == corev1.VolumeReleased || phase == corev1.VolumeFailed
}

// A pool is the free volumes that fit a claim.
type pool struct {
	volumes []*volume
	// any admits the nodes that can use at least one of them.
	any    *constraint
	pinned bool // each of them is
}

// A poolKey is all that decides a pool: the volumes in reach, and what the claim asks for.
type poolKey struct {
	near                                   **manifest.Object
	class, size, modes, selector, fileMode string
}

// poolFor returns the volumes that an unbound claim may take, or nil.
func (w *world) poolFor(claim storage.Claim, spec *manifest.Node) *pool {
	if len(w.All(rule.PersistentVolume)) == 0 {
		return nil
	}
	near := w.Near(claim.Object, rule.PersistentVolume)
	if len(near) == 0 {
		return nil
	}
	modes := spec.Get("accessModes").Texts()
	key := poolKey{
		&near[0], claim.Class, spec.Get("resources", "requests", "storage").Text(),
		strings.Join(modes, ","), string(spec.Get("selector").JSON()), volumeMode(spec),
	}
	return w.pools.Get(key, func() *pool {
		size, sizeErr := resource.ParseQuantity(key.size)
		selector, selectorErr := claimSelector(spec)
		if sizeErr != nil || selectorErr != nil {
			return nil
		}
		var fitting []*volume
		for _, pv := range near {
			offer := pv.Root.Get("spec")
			if offer.Get("claimRef").IsSet() || isReleased(pv) {
				continue
			}
			v, offered := w.volumeOf(pv), offer.Get("accessModes").Texts()
			if have := v.size.DeepCopy(); v.class == key.class && have.Cmp(size) >= 0 && volumeMode(offer) == key.fileMode && selector.Matches(workload.Labels(pv.Root)) &&
				!slices.ContainsFunc(modes, func(mode string) bool { return !slices.Contains(offered, mode) }) {
				fitting = append(fitting, v)
			}
		}
		return newPool(fitting)
	})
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

func newPool(volumes []*volume) *pool {
	if len(volumes) == 0 {
		return nil
	}
	first := volumes[0].object
	p := &pool{volumes: volumes, pinned: true, any: &constraint{source: fromVolume, title: first.String(), object: first, at: volumeTerms}}
	if len(volumes) > 1 {
		p.any.title = fmt.Sprintf("the %d free volumes that fit", len(volumes))
	}
	for _, v := range volumes {
		p.pinned = p.pinned && v.pinned
		if v.affinity == nil {
			p.any.terms = append(p.any.terms, term{})
		} else {
			p.any.terms = append(append(p.any.terms, v.affinity.terms...), v.affinity.translated...)
		}
	}
	return p
}

// limits returns what the pool asks of a node. The scheduler minds a volume's
// labels only if the claim is bound before it looks.
func (p *pool) limits(immediate bool) []*constraint {
	switch {
	case len(p.volumes) == 1 && immediate:
		return slices.Clip(p.volumes[0].limits)
	case slices.ContainsFunc(p.any.terms, isEmpty):
		return nil
	}
	return []*constraint{p.any}
}
