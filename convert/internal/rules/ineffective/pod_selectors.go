package ineffective

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// podTerms are the lists of a pod spec whose items count other pods, and where an item has its term.
var podTerms = []struct {
	title, list, term string
}{
	{"anti-affinity", "affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution", ""},
	{"anti-affinity", "affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution", "podAffinityTerm"},
	{spread, "topologySpreadConstraints", ""},
}

const spread = "topology spread"

// isAddedLater reports whether a controller gives its pods a label that their template lacks.
func isAddedLater(key string) bool {
	name := key[strings.LastIndexByte(key, '/')+1:]
	return strings.HasSuffix(name, "-hash") || strings.HasPrefix(key, "topology.kubernetes.io/") ||
		slices.Contains([]string{"job-name", "controller-uid", "job-completion-index", "pod-name", "pod-index"}, name)
}

// checkPodSelectors finds anti-affinity and spread that count no pod. Only of the built-in kinds are all labels known.
func (c checker) checkPodSelectors(p *workload.PodSet) {
	if !slices.Contains(workload.Kinds, p.Object.Kind) || p.PerNode || p.Idle || p.Exported || !p.Object.Has(p.At.Key("affinity")) && !p.Object.Has(p.At.Key("topologySpreadConstraints")) {
		return
	}
	var said []string
	for _, kind := range podTerms {
		list := p.At.Key(manifest.ParsePath(kind.list)...)
		for i := range p.Object.Get(list).Items() {
			at := list.Index(i)
			if kind.term != "" {
				at = at.Key(kind.term)
			}
			if f, found := c.countsNoPod(p, kind.title, at); found && !slices.Contains(said, f.Message) {
				said = append(said, f.Message)
				c.pass.Report(f)
			}
		}
	}
}

func (c checker) countsNoPod(p *workload.PodSet, title string, at manifest.Path) (f rule.Finding, found bool) {
	var t corev1.PodAffinityTerm // a spread constraint has its selector under the same name
	if p.Object.Get(at).Decode(&t) != nil || t.TopologyKey == "" || t.NamespaceSelector != nil && t.NamespaceSelector.Size() > 0 {
		return f, false
	}
	f = rule.Finding{Severity: rule.Warning, Object: p.Object, At: at.Key("labelSelector"), Advice: "select the pods' own labels, which are " + rule.List(pairs(p.Labels))}
	selector, err := metav1.LabelSelectorAsSelector(t.LabelSelector)
	requirements, _ := labels.Nothing().Requirements()
	if err == nil {
		requirements, _ = selector.Requirements()
	}
	isUnknown := func(r labels.Requirement) bool {
		return isAddedLater(r.Key()) || workload.IsPlaceholder(p.Labels[r.Key()])
	}
	switch {
	case err != nil, slices.ContainsFunc(requirements, isUnknown), len(requirements) == 0 && len(t.MatchLabelKeys)+len(t.MismatchLabelKeys) > 0:
		return f, false
	case t.LabelSelector == nil, title == spread && selector.Empty():
		f.Message = fmt.Sprintf("this %s has no labelSelector, so it counts no pod and keeps none apart", title)
	case selector.Matches(p.Labels):
		isNamed := workload.NamespaceOf(p.Object) != metav1.NamespaceDefault // which a chart gets for want of another
		isElsewhere := t.NamespaceSelector == nil && len(t.Namespaces) > 0 && isNamed && !slices.Contains(t.Namespaces, p.Namespace)
		if !isElsewhere || slices.ContainsFunc(t.Namespaces, workload.IsPlaceholder) || workload.IsPlaceholder(p.Namespace) || c.countMatches(selector) > 1 {
			return f, false
		}
		f.At, f.Advice = at.Key("namespaces"), "remove namespaces, which then means the pods' own"
		f.Message = fmt.Sprintf("this %s looks only in %s, and the pods run in %s, so it does not keep them apart", title, rule.List(t.Namespaces), p.Namespace)
	case c.countMatches(selector) > 0:
		if title != spread {
			return f, false
		}
		f.Severity = rule.Info // the pods may be meant to fill the gaps that the others leave
		f.Message = fmt.Sprintf("this %s selects %s, which only other pods have, so it does not spread its own", title, selector)
	default:
		f.Message = fmt.Sprintf("this %s selects %s, which neither its own pods nor any others in the input have, so it keeps none apart", title, selector)
		// Anti-affinity may be to pods that berth does not see.
		if title != spread && slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return !resembles(r, p) }) {
			f.Severity = rule.Info
		}
	}
	if p.Ends || p.Object.Kind == workload.Pod {
		f.Severity = rule.Info // there may be nothing to keep apart
	}
	return f, true
}

// resembles reports whether a requirement seems to be meant for the pods themselves.
func resembles(r labels.Requirement, p *workload.PodSet) bool {
	own := append(slices.Collect(maps.Values(p.Labels)), p.Object.Name)
	return r.Matches(p.Labels) || slices.ContainsFunc(r.ValuesUnsorted(), func(value string) bool {
		same := p.Labels[r.Key()]
		isPart := same != "" && value != "" && (strings.Contains(same, value) || strings.Contains(value, same))
		return isPart || slices.Contains(own, value) || rule.Nearest(value, []string{same}) != ""
	})
}

func pairs(set labels.Set) []string { return strings.Split(set.String(), ",") }

func (c checker) countMatches(selector labels.Selector) (n int) {
	for _, set := range c.podLabels() {
		if selector.Matches(set) {
			n++
		}
	}
	return n
}

func (c checker) findPodLabels() (all []labels.Set) {
	for _, o := range c.All(c.Readers.Kinds()...) {
		for _, p := range c.PodSets(o) {
			all = append(all, p.Labels)
		}
	}
	return all
}
