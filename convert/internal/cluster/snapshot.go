// Package cluster says what is there, as one object sees it: nodes, classes,
// volumes and admission. It looks everything up through the index, from that
// object, so the objects of different clusters never mix.
package cluster

import (
	"iter"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A Snapshot is the input, with what is worked out once for all objects. It
// reads nothing until it is asked, and is safe for concurrent use.
type Snapshot struct {
	*rule.Index
	*shared

	defaultClasses func() []string
	poolTemplate   func() *manifest.File
	mutators       func() []*manifest.Object
	autoscalers    func() []*manifest.Object

	classes  rule.Memo[*manifest.Object, *Class]
	byFile   rule.Memo[*manifest.File, *Candidates]
	exported rule.Memo[*manifest.File, []string]
	scaling  rule.Memo[*manifest.File, Set]
	first    rule.Memo[firstKey, *manifest.Object]
	unread   rule.Memo[*manifest.File, string]
	limits   rule.Memo[namespaceKey, corev1.ResourceList]
}

// shared is what clusters with the same exports need not each work out.
type shared struct {
	volumes rule.Memo[*manifest.Object, *Volume]
	free    rule.Memo[freeKey, *FreeVolumes]
	pools   rule.Memo[*manifest.Object, []*Pool]
	nodes   rule.Memo[**manifest.Object, []*manifest.Object]

	mutex   sync.Mutex
	sources map[sourceKey][]source
}

type (
	sharedKey       struct{}
	poolTemplateKey struct{}
	// A sourceKey holds the first Node and the first pool of a source.
	sourceKey struct{ node, pool *manifest.Object }
)

// New returns the snapshot of what index holds.
func New(index *rule.Index) *Snapshot {
	s := &Snapshot{Index: index, shared: rule.Cached(index.Outermost(), sharedKey{}, func() *shared { return new(shared) })}
	s.defaultClasses = sync.OnceValue(s.findDefaultClasses)
	s.poolTemplate = rule.Cached(index.Outermost(), poolTemplateKey{}, func() func() *manifest.File {
		return sync.OnceValue(func() *manifest.File { return findPoolTemplate(index.Outermost().Files()) })
	})
	s.mutators = sync.OnceValue(s.findMutators)
	s.autoscalers = sync.OnceValue(s.findAutoscalers)
	return s
}

// A source is the objects from which some Candidates were read.
type source struct {
	nodes, csiNodes, pools []*manifest.Object
	before                 []*Pool
	candidates             *Candidates
}

// Candidates returns the Nodes and pools that go with o, or nil if there are
// none. Objects of one cluster get the same value.
func (s *Snapshot) Candidates(o *manifest.Object) *Candidates {
	return s.byFile.Get(s.Viewpoint(o), func() *Candidates {
		found := source{nodes: s.exportedNodes(o), csiNodes: s.Near(o, rule.CSINode), before: s.poolsBefore(o)}
		for _, kind := range PoolKinds {
			found.pools = append(found.pools, s.deployed(o, kind)...)
		}
		found.pools = s.ofOneCluster(found.pools, found.nodes)
		// A pool in another file's wrapper may add to a cluster, but is none by itself.
		if len(found.nodes)+len(found.before) == 0 && !slices.ContainsFunc(found.pools, func(pool *manifest.Object) bool { return pool.Wrapper == nil || pool.File == o.File }) {
			return nil
		}
		key := sourceKey{first(found.nodes), first(found.pools)}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		for _, known := range s.sources[key] {
			if areSame(known.nodes, found.nodes) && areSame(known.csiNodes, found.csiNodes) && areSame(known.pools, found.pools) && slices.Equal(known.before, found.before) {
				return known.candidates
			}
		}
		var pools []*Pool
		for _, o := range found.pools {
			pools = append(pools, s.Pools(o)...)
		}
		if pools = succeed(found.before, pools); len(found.nodes)+len(pools) > 0 {
			found.candidates = newCandidates(found.nodes, found.csiNodes, pools)
		}
		if s.sources == nil {
			s.sources = map[sourceKey][]source{}
		}
		s.sources[key] = append(s.sources[key], found)
		return found.candidates
	})
}

func first(objects []*manifest.Object) *manifest.Object {
	if len(objects) == 0 {
		return nil
	}
	return objects[0]
}

// areSame is slices.Equal, but quick for one list, which an export mostly is.
func areSame(a, b []*manifest.Object) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}

func (s *Snapshot) exportedNodes(from *manifest.Object) []*manifest.Object {
	near := s.Near(from, rule.Node)
	if len(near) == 0 {
		return nil
	}
	return s.nodes.Get(&near[0], func() []*manifest.Object { return slices.DeleteFunc(slices.Clone(near), isNoExport) })
}

// perLayer yields what compute makes of each layer of the index. The layers that
// clusters share are worked out once.
func perLayer[K, V any](s *Snapshot, key K, compute func(*rule.Index) V) iter.Seq[V] {
	return func(yield func(V) bool) {
		for layer := range s.Layers() {
			if !yield(rule.Cached(layer, key, func() V { return compute(layer) })) {
				return
			}
		}
	}
}

// isNoExport reports whether a Node is not one of a list of the cluster's: it is
// applied, to label a node, or is another project's example.
func isNoExport(node *manifest.Object) bool {
	return node.File.Role != manifest.Context && (node.File.Listed || isStray(node))
}

// Sees reports whether other is deployed with o.
func (s *Snapshot) Sees(o, other *manifest.Object) bool {
	found, _ := s.Find(o, other.Kind, other.Namespace, other.Name)
	return found == other
}

// Objects under these folders are other projects' examples.
var strayFolders = []string{"vendor", "testdata", "node_modules"}

func isStray(o *manifest.Object) bool {
	return o.File.Found && o.File.Role != manifest.Context &&
		slices.ContainsFunc(strings.Split(o.File.Path, "/"), func(step string) bool { return slices.Contains(strayFolders, step) })
}

// deployed returns the objects of a kind that may be in the cluster of from.
func (s *Snapshot) deployed(from *manifest.Object, kind manifest.Kind) []*manifest.Object {
	return slices.DeleteFunc(s.Around(from, kind), isStray)
}

// firstDeployed returns the first of objects that may be in the cluster of from, or nil.
func (s *Snapshot) firstDeployed(from *manifest.Object, objects []*manifest.Object) *manifest.Object {
	if len(objects) == 0 {
		return nil
	}
	return s.first.Get(firstKey{s.Viewpoint(from), &objects[0]}, func() *manifest.Object {
		for _, o := range objects {
			if slices.ContainsFunc(s.deployed(from, o.Kind), func(near *manifest.Object) bool { return near.Name == o.Name }) {
				return o
			}
		}
		return nil
	})
}

type firstKey struct {
	file *manifest.File
	list **manifest.Object
}
