package placement

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A cluster is the Nodes that go with some object. It matches each distinct
// requirement once, and only against the distinct values of its label. It is
// safe for concurrent use.
type cluster struct {
	nodes    []*manifest.Object
	csiNodes []*manifest.Object
	all      nodeSet
	labels   map[string]*label
	cordoned nodeSet
	taints   []taint

	matches  rule.Memo[string, nodeSet]
	hints    rule.Memo[string, hint]
	migrated rule.Memo[string, nodeSet]
}

// A label groups the nodes by their value for one key.
type label struct {
	values  []string
	holders [][]int // of each value
	valueOf []int   // for each node, an index into values plus one; 0 if it has none
	present nodeSet
	index   map[string]int
}

// A taint is one that keeps pods away, with the nodes that have it.
type taint struct {
	corev1.Taint
	nodes nodeSet
}

var cordonTaint = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

func newCluster(nodes, csiNodes []*manifest.Object) *cluster {
	n := len(nodes)
	c := &cluster{nodes: nodes, csiNodes: csiNodes, all: newNodeSet(n), cordoned: newNodeSet(n), labels: map[string]*label{}}
	tainted := map[corev1.Taint]nodeSet{}
	for i, node := range nodes {
		c.all.add(i)
		for _, e := range node.Root.Get("metadata", "labels").Entries() {
			c.addLabel(i, e.Key, e.Value.Text())
		}
		if cordoned, _ := node.Root.Get("spec", "unschedulable").Bool(); cordoned {
			c.cordoned.add(i)
		}
		for _, item := range node.Root.Get("spec", "taints").Items() {
			t := readTaint(item)
			// A cordon brings its own taint, which is no second reason.
			if !repels(t) || t == cordonTaint && c.cordoned.has(i) {
				continue
			}
			if tainted[t] == nil {
				tainted[t] = newNodeSet(n)
				c.taints = append(c.taints, taint{t, tainted[t]})
			}
			tainted[t].add(i)
		}
	}
	return c
}

func readTaint(n *manifest.Node) corev1.Taint {
	return corev1.Taint{Key: n.Get("key").Text(), Value: n.Get("value").Text(), Effect: corev1.TaintEffect(n.Get("effect").Text())}
}

func repels(t corev1.Taint) bool {
	return t.Effect == corev1.TaintEffectNoSchedule || t.Effect == corev1.TaintEffectNoExecute
}

func (c *cluster) addLabel(node int, key, value string) {
	l := c.labels[key]
	if l == nil {
		l = &label{valueOf: make([]int, len(c.nodes)), present: c.none(), index: map[string]int{}}
		c.labels[key] = l
	}
	i, seen := l.index[value]
	if !seen {
		i, l.index[value] = len(l.values), len(l.values)
		l.values, l.holders = append(l.values, value), append(l.holders, nil)
	}
	l.holders[i], l.valueOf[node] = append(l.holders[i], node), i+1
	l.present.add(node)
}

func (c *cluster) none() nodeSet { return newNodeSet(len(c.nodes)) }

func (c *cluster) label(node int, key string) (value string, ok bool) {
	if l := c.labels[key]; l != nil && l.valueOf[node] > 0 {
		return l.values[l.valueOf[node]-1], true
	}
	return "", false
}

// values returns the distinct values that nodes have for key, and whether all of them have one.
func (c *cluster) values(nodes nodeSet, key string) (values []string, complete bool) {
	l := c.labels[key]
	if l == nil {
		return nil, false
	}
	for i, holders := range l.holders {
		if slices.ContainsFunc(holders, nodes.has) {
			values = append(values, l.values[i])
		}
	}
	return values, nodes.without(l.present).empty()
}

// countValues is values for a label that may have as many as there are nodes.
func (c *cluster) countValues(nodes nodeSet, key string) (count int64, complete bool) {
	if l := c.labels[key]; l != nil && len(l.values) == len(c.nodes) {
		return int64(nodes.count()), true
	}
	values, complete := c.values(nodes, key)
	return int64(len(values)), complete
}

func (c *cluster) names(nodes nodeSet) (names []string) {
	for i := range nodes.members() {
		names = append(names, c.nodes[i].Name)
	}
	return names
}

// admitting returns the nodes that all the constraints admit.
func (c *cluster) admitting(constraints ...*constraint) nodeSet {
	left := c.all
	for _, k := range constraints {
		left = left.and(c.admitted(k))
	}
	return left
}

func (c *cluster) admitted(k *constraint) nodeSet {
	if m := k.last.Load(); m != nil && m.cluster == c {
		return m.admitted
	}
	admitted := c.all
	switch {
	case k.source == fromCordon:
		if !k.tolerates(cordonTaint) {
			admitted = admitted.without(c.cordoned)
		}
	case k.source == fromTaints:
		for _, t := range c.taints {
			if !k.tolerates(t.Taint) {
				admitted = admitted.without(t.nodes)
			}
		}
	case k.plugin == "":
		admitted = c.matchAny(k.terms)
	case len(c.csiNodes) == 0: // either may apply
		admitted = c.matchAny(k.terms).or(c.matchAny(k.translated))
	default:
		moved := c.movedToCSI(k.plugin)
		admitted = c.matchAny(k.terms).without(moved).or(c.matchAny(k.translated).and(moved))
	}
	k.last.Store(&match{c, admitted})
	return admitted
}

func (k *constraint) tolerates(t corev1.Taint) bool {
	const allowComparisons = true // a server without them refuses the pod
	return k.open || scheduling.TolerationsTolerateTaint(klog.Logger{}, k.tolerations, &t, allowComparisons)
}

func (c *cluster) movedToCSI(plugin string) nodeSet {
	return c.migrated.Get(plugin, func() nodeSet {
		moved, names := c.none(), map[string]bool{}
		for _, o := range c.csiNodes {
			names[o.Name] = slices.Contains(strings.Split(o.Annotation(corev1.MigratedPluginsAnnotationKey), ","), plugin)
		}
		for i, node := range c.nodes {
			if names[node.Name] {
				moved.add(i)
			}
		}
		return moved
	})
}

func (c *cluster) matchAny(terms []term) nodeSet {
	matched := c.none()
	for _, t := range terms {
		left := c.all
		for _, r := range t.MatchExpressions {
			left = left.and(c.matchLabel(r))
		}
		for _, r := range t.MatchFields {
			left = left.and(c.matchField(r))
		}
		matched = matched.or(left)
	}
	return matched
}

func cacheKey(r requirement) string {
	return r.Key + "\x00" + string(r.Operator) + "\x00" + strings.Join(r.Values, "\x00")
}

// matcher returns the scheduler's test for a term. One that it cannot parse matches nothing.
func matcher(t term) func(*corev1.Node) bool {
	selector, err := nodeaffinity.NewNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: []term{t}})
	if err != nil {
		return func(*corev1.Node) bool { return false }
	}
	return selector.Match
}

func (c *cluster) matchLabel(r requirement) nodeSet {
	return c.matches.Get(cacheKey(r), func() nodeSet {
		matches, matched := matcher(allOf(r)), c.none()
		probe := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{}}}
		l := c.labels[r.Key]
		if l == nil {
			l = &label{present: c.none()}
		}
		if matches(probe) {
			matched = c.all.without(l.present)
		}
		// A host name has as many values as there are nodes. Except for Gt and Lt,
		// all that the requirement does not name fare alike, so one stands for them.
		values, others := l.values, c.none()
		if r.Operator != corev1.NodeSelectorOpGt && r.Operator != corev1.NodeSelectorOpLt {
			values, probe.Labels[r.Key] = r.Values, "no label has this value"
			if matches(probe) {
				others = l.present
			}
		}
		named := c.none()
		for _, value := range values {
			probe.Labels[r.Key] = value
			if i, held := l.index[value]; held {
				if named.add(l.holders[i]...); matches(probe) {
					matched.add(l.holders[i]...)
				}
			}
		}
		return matched.or(others.without(named))
	})
}

func (c *cluster) matchField(r requirement) nodeSet {
	return c.matches.Get("\x00"+cacheKey(r), func() nodeSet {
		matches, matched, probe := matcher(term{MatchFields: []requirement{r}}), c.none(), &corev1.Node{}
		for i, node := range c.nodes {
			probe.Name = node.Name
			if (r.Operator != corev1.NodeSelectorOpIn || slices.Contains(r.Values, node.Name)) && matches(probe) {
				matched.add(i)
			}
		}
		return matched
	})
}
