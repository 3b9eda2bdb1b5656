package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth/berth/convert/internal/fluid"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/storage"
	"github.com/berth/berth/convert/internal/workload"
)

// A mount is a claim of a pod, with what the input tells of its volume.
type mount struct {
	name string        // as in `claim "data"`
	at   manifest.Path // in the pod's object
	// claim is the PersistentVolumeClaim, if the input has it, and shared says
	// that every pod of the template mounts that one.
	claim  *manifest.Object
	shared bool
	modes  []string
	class  *class

	// A bound claim has its volume, although the input may not. An unbound one
	// takes a volume from pool or, if provisioned is set, gets a new one.
	bound       bool
	volume      *volume
	pool        *pool
	provisioned bool
	// unserved means that its class makes no volumes, and the input has none that fits.
	unserved bool

	limits []*constraint
}

// podMounts returns the claims in the volumes of the pod spec at a path.
func (w *world) podMounts(o *manifest.Object, spec manifest.Path) (mounts []*mount) {
	for _, claim := range workload.Claims(o) {
		m := w.claimMount(o, claimName{namespaceOf(o), claim.Name}, claim.At)
		m.shared = true
		if runtime := fluid.Behind(w.Index, o, claim.Name).Runtime; runtime != nil && m.volume == nil && m.pool == nil {
			if c := selectorAt(fromFuse, "fuse.nodeSelector of "+runtime.String(), runtime, fluid.FuseSelector); c != nil {
				m.limits = append(m.limits, c)
			}
		}
		mounts = append(mounts, m)
	}
	for i, v := range o.Get(spec).Get("volumes").Items() {
		if v.Get("ephemeral", "volumeClaimTemplate").IsMap() {
			at := spec.Key("volumes").Index(i).Key("ephemeral", "volumeClaimTemplate")
			claim := storage.ClaimAt(o, at)
			claim.Name = v.Get("name").Text()
			mounts = append(mounts, w.templateMount(claim, o.Get(at)))
		}
	}
	return mounts
}

// variants adds the group's claim templates to the mounts that all its pods have.
func (w *world) variants(g storage.Group, replicas int64, common []*mount) []variant {
	fresh := variant{mounts: common}
	for _, claim := range g.Claims {
		fresh.mounts = append(fresh.mounts, w.templateMount(claim, templateOf(claim)))
	}
	if len(g.Claims) == 0 || len(w.reserved)+len(w.All(rule.PersistentVolumeClaim)) == 0 {
		return []variant{fresh}
	}
	var existing []variant
	for _, pod := range g.Pods {
		own := variant{name: "pod " + pod, mounts: slices.Clone(fresh.mounts)}
		for i, claim := range g.Claims {
			if m := w.claimMount(g.Object, claimName{namespaceOf(g.Object), claim.Name + "-" + pod}, claim.At); m.claim != nil || m.bound {
				own.mounts[len(common)+i] = m
			}
		}
		if !slices.Equal(own.mounts, fresh.mounts) {
			existing = append(existing, own)
		}
	}
	if len(existing) > 0 && int64(len(existing)) >= replicas {
		return existing
	}
	return append([]variant{fresh}, existing...)
}

// templateOf returns the claim template around a claim's class.
func templateOf(claim storage.Claim) *manifest.Node {
	if claim.Object.Kind == storage.M3DBCluster {
		return claim.Object.Root.Get("spec", "dataDirVolumeClaimTemplate")
	}
	const depth = 3 // spec.volumeClaimTemplates[i]
	return claim.Object.Get(claim.At[:depth])
}

func (w *world) templateMount(claim storage.Claim, template *manifest.Node) *mount {
	m := &mount{name: `claim "` + claim.Name + `"`, at: claim.At, class: w.classOf(claim), modes: template.Get("spec", "accessModes").Texts()}
	w.offerVolumes(m, claim, template.Get("spec"))
	return m
}

// claimMount follows a claim that from names. What the input lacks sets no limit.
func (w *world) claimMount(from *manifest.Object, name claimName, at manifest.Path) *mount {
	m := &mount{name: `claim "` + name.name + `"`, at: at}
	var doubts []*manifest.Object
	if m.claim, doubts = w.Find(from, rule.PersistentVolumeClaim, name.namespace, name.name); len(doubts) > 0 {
		return m
	}
	var spec *manifest.Node
	var claim storage.Claim
	if m.claim != nil {
		spec, claim = m.claim.Root.Get("spec"), storage.ClaimAt(m.claim, nil)
		m.modes, m.class = spec.Get("accessModes").Texts(), w.classOf(claim)
	}
	var pv *manifest.Object
	if volumeName := spec.Get("volumeName").Text(); volumeName != "" {
		m.bound = true
		pv, _ = w.Find(from, rule.PersistentVolume, "", volumeName)
	} else {
		pv = w.reservedFor(from, name, m.claim)
	}
	switch {
	case pv != nil:
		m.bound, m.volume = true, w.volumeOf(pv)
		m.limits = slices.Clip(m.volume.limits)
	case m.bound:
		m.followSelectedNode()
	case m.claim != nil:
		w.offerVolumes(m, claim, spec)
	}
	return m
}

// reservedFor returns the one volume whose claimRef names a claim.
func (w *world) reservedFor(from *manifest.Object, name claimName, claim *manifest.Object) (found *manifest.Object) {
	for _, pv := range w.reserved[name] {
		if near, _ := w.Find(from, rule.PersistentVolume, "", pv.Name); near != pv {
			continue
		}
		if wanted := pv.Root.Get("spec", "claimRef", "uid").Text(); claim != nil && wanted != "" {
			if uid := claim.Root.Get("metadata", "uid").Text(); uid != "" && uid != wanted {
				continue // it was for an earlier claim of that name
			}
		}
		if found != nil {
			return nil
		}
		found = pv
	}
	return found
}

// followSelectedNode finds a node-local volume that is not in the input, by the
// note that the scheduler left on its claim.
func (m *mount) followSelectedNode() {
	const annotation = "volume.kubernetes.io/selected-node"
	if node := m.claim.Annotation(annotation); node != "" && m.isNodeLocal() {
		c := written(fromVolume, "the volume of "+m.claim.String(), m.claim, manifest.Path{"metadata", "annotations", annotation}, named(node))
		c.text = "on node " + node
		m.limits = []*constraint{c}
	}
}

// offerVolumes settles where the volume of an unbound claim may come from.
func (w *world) offerVolumes(m *mount, claim storage.Claim, spec *manifest.Node) {
	if m.class == nil && claim.Default {
		return // the cluster's default class is not known
	}
	if m.class != nil {
		claim.Class = m.class.object.Name
	}
	pool := w.poolFor(claim, spec)
	canProvision := m.class != nil && !m.class.static && !spec.Get("selector").IsSet()
	switch {
	case pool == nil && canProvision:
		m.provision()
	case pool == nil:
		_, err := resource.ParseQuantity(spec.Get("resources", "requests", "storage").Text())
		m.unserved = m.class != nil && m.class.static && err == nil
	case !canProvision || m.class.immediate && m.claim != nil: // a free volume is taken before one is made
		m.pool, m.limits = pool, pool.limits(m.class == nil || m.class.immediate)
	case len(m.class.limits) == 1:
		either := m.class.limits[0]
		m.limits = []*constraint{{
			source: fromClass, title: either.title + " or " + pool.any.title, object: either.object, at: either.at,
			terms: slices.Concat(either.terms, pool.any.terms),
		}}
	}
}

func (m *mount) provision() {
	if m.provisioned = m.class != nil && !m.class.static; m.provisioned {
		m.limits = slices.Clip(m.class.limits)
	}
}

// isNodeLocal reports whether the volume is, or will be, tied to one node.
func (m *mount) isNodeLocal() bool {
	switch {
	case m.volume != nil:
		return m.volume.pinned
	case m.pool != nil:
		return m.pool.pinned
	}
	// local-path serves ReadWriteMany only from a file system that all nodes mount.
	return m.class != nil && m.class.nodeLocal && (m.class.provisioner != "rancher.io/local-path" || !m.allows(corev1.ReadWriteMany))
}

func (m *mount) allows(mode corev1.PersistentVolumeAccessMode) bool {
	return slices.Contains(m.modes, string(mode))
}

// attachesOnce reports whether the volume is a disk that moves between nodes
// but serves one at a time.
func (m *mount) attachesOnce() bool {
	if !m.allows(corev1.ReadWriteOnce) || m.allows(corev1.ReadWriteMany) || m.allows(corev1.ReadOnlyMany) || m.isNodeLocal() {
		return false
	}
	switch {
	case m.volume != nil:
		return m.volume.disk
	case m.pool != nil:
		return m.pool.volumes[0].disk
	}
	return m.class == nil || isDisk(m.class.provisioner)
}
