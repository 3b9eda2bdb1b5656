package placement

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/storage"
)

// A world is the input with everything that is worked out once for all
// objects. It is safe for concurrent use.
type world struct {
	*rule.Index
	classFinder *storage.Classes
	// reserved has the volumes that name each claim.
	reserved        map[claimName][]*manifest.Object
	workspaceClaims func() []claimName
	users           func() map[*manifest.Object][]*manifest.Object

	byFile   rule.Memo[*manifest.File, *cluster]
	classes  rule.Memo[*manifest.Object, *class]
	volumes  rule.Memo[*manifest.Object, *volume]
	pools    rule.Memo[poolKey, *pool]
	faults   rule.Memo[string, fault]
	outcomes rule.Memo[*manifest.Object, []*outcome]

	mutex    sync.Mutex
	clusters []*cluster
}

type claimName struct{ namespace, name string }

func newWorld(index *rule.Index) *world {
	w := &world{Index: index, classFinder: storage.NewClasses(index), reserved: map[claimName][]*manifest.Object{}}
	for _, pv := range index.All(rule.PersistentVolume) {
		if ref := pv.Root.Get("spec", "claimRef"); ref.IsSet() && !isReleased(pv) {
			name := claimName{cmp.Or(ref.Get("namespace").Text(), "default"), ref.Get("name").Text()}
			w.reserved[name] = append(w.reserved[name], pv)
		}
	}
	w.users = sync.OnceValue(w.findUsers)
	w.workspaceClaims = sync.OnceValue(func() []claimName {
		names := slices.Collect(maps.Keys(w.reserved))
		for _, pvc := range index.All(rule.PersistentVolumeClaim) {
			names = append(names, claimName{namespaceOf(pvc), pvc.Name})
		}
		names = slices.DeleteFunc(names, func(n claimName) bool { return !isWorkspaceClaim(n.name) })
		slices.SortFunc(names, func(a, b claimName) int {
			return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
		})
		return slices.Compact(names)
	})
	return w
}

func (w *world) workspaceClaimsIn(namespace string) []claimName {
	names := w.workspaceClaims()
	start, _ := slices.BinarySearchFunc(names, namespace, func(n claimName, s string) int { return cmp.Compare(n.namespace, s) })
	end := start
	for end < len(names) && names[end].namespace == namespace {
		end++
	}
	return names[start:end]
}

// clusterOf returns the Nodes that go with o, or nil if there are none.
func (w *world) clusterOf(o *manifest.Object) *cluster {
	if len(w.All(rule.Node)) == 0 {
		return nil
	}
	return w.byFile.Get(o.File, func() *cluster {
		nodes, csiNodes := w.Near(o, rule.Node), w.Near(o, rule.CSINode)
		if len(nodes) == 0 {
			return nil
		}
		w.mutex.Lock()
		defer w.mutex.Unlock()
		for _, c := range w.clusters {
			if slices.Equal(c.nodes, nodes) && slices.Equal(c.csiNodes, csiNodes) {
				return c
			}
		}
		w.clusters = append(w.clusters, newCluster(nodes, csiNodes))
		return w.clusters[len(w.clusters)-1]
	})
}

// An outcome is where one variant of some pods may run.
type outcome struct {
	*pods
	variant
	// all has the constraints of the template and of the volumes, in the scheduler's order.
	all []*constraint
	// cluster is nil if no Nodes are given, and otherwise left has those that nothing excludes.
	cluster  *cluster
	left     nodeSet
	stranded bool
}

// outcomesOf returns an outcome for each variant of each group of pods of o.
func (w *world) outcomesOf(o *manifest.Object) []*outcome {
	return w.outcomes.Get(o, func() (outcomes []*outcome) {
		for _, p := range w.podsOf(o) {
			for _, v := range p.variants {
				outcomes = append(outcomes, place(p, v, w.clusterOf(o)))
			}
		}
		return outcomes
	})
}

func place(p *pods, v variant, c *cluster) *outcome {
	out := &outcome{pods: p, variant: v, all: slices.Clone(p.constraints), cluster: c}
	for _, m := range v.mounts {
		for _, limit := range m.limits {
			if !slices.Contains(out.all, limit) {
				out.all = append(out.all, limit)
			}
		}
	}
	slices.SortStableFunc(out.all, func(a, b *constraint) int { return cmp.Compare(a.source, b.source) })
	if c == nil {
		out.stranded = !satisfiable(out.all)
	} else {
		out.left = c.admitting(out.all...)
		out.stranded = out.left.empty()
	}
	return out
}

// subject names the pods for a message.
func (o *outcome) subject() string { return cmp.Or(o.name, o.who) }

func (p *pods) nodeName() string { return p.object.Get(p.at).Get("nodeName").Text() }

// reach returns the values of a label on the nodes where the pods may run, if
// those are known and all have it.
func (o *outcome) reach(key string) (values []string, known bool) {
	if o.cluster == nil {
		return options(o.all, key)
	}
	return o.cluster.values(o.left, key)
}

// mountOf returns the mount that brings c, or nil if c is the template's own.
func (o *outcome) mountOf(c *constraint) *mount {
	for _, m := range o.mounts {
		if slices.Contains(m.limits, c) {
			return m
		}
	}
	return nil
}
