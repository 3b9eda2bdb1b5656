package move

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// PoolOptions are the settings of Pool, each with the meaning of its flag.
type PoolOptions struct {
	ReplaceLabels, ReplaceTaints, Tolerate []string
	WorkspaceSelector                      string
	Scope                                  Scope
	// Workspaces returns where an object of any kind places workspaces, if it does.
	Workspaces func(*manifest.Object) (WorkspaceFields, bool)
}

// WorkspaceFields are where a CheCluster has the placement of its workspaces.
type WorkspaceFields struct {
	Selector, Tolerations manifest.Path
	// Refusal says why the selector cannot be set, and Advice what to do then.
	Refusal, Advice string
}

// A label is a node label or, if it is bare, its key with any value.
type label struct {
	key, value string
	bare       bool
}

func parseLabel(text string) (l label, ok bool) {
	key, value, hasValue := strings.Cut(text, "=")
	return label{key, value, !hasValue}, validation.IsQualifiedName(key) == nil && validation.IsValidLabelValue(value) == nil
}

func (l label) String() string {
	if l.bare {
		return l.key
	}
	return l.key + "=" + l.value
}

func (l label) overlaps(other label) bool {
	return l.key == other.key && (l.bare || other.bare || l.value == other.value)
}

// required returns what asks for the label.
func (l label) required() corev1.NodeSelectorRequirement {
	if l.bare {
		return workload.Exists(l.key)
	}
	return workload.In(l.key, l.value)
}

// A labelMove is one --replace-label.
type labelMove struct {
	from, to label
	// outright means that the two keys are one label, so what avoids the old need not go on doing so.
	outright bool
	// keyFollows means that a later move takes all other values to the same key.
	keyFollows bool
}

func (m labelMove) String() string { return m.from.String() + ":" + m.to.String() }

// A poolPlan is PoolOptions, parsed.
type poolPlan struct {
	// moves has those with values first, as they are exceptions to that of a bare key.
	moves       []labelMove
	taints      []taintMove
	scope       Scope
	tolerations []corev1.Toleration
	selector    map[string]string
	workspaces  func(*manifest.Object) (WorkspaceFields, bool)
}

func (plan poolPlan) isEmpty() bool { return len(plan.moves)+len(plan.selector) == 0 }

// namesNewPool reports whether a term asks for a new label by name, whether or not this run has made it do so.
func (plan poolPlan) namesNewPool(terms []corev1.NodeSelectorTerm) bool {
	return slices.ContainsFunc(newTerms(terms), func(t term) bool {
		return slices.ContainsFunc(plan.moves, func(m labelMove) bool {
			isNew := func(value string) bool { return defaultOf(value) == m.to.value }
			return t.has(m.to.key, func(e expression) bool {
				return m.to.bare && e.asks() || e.isIn() && slices.ContainsFunc(e.Values, isNew)
			})
		})
	})
}

// Validate reports the values that are malformed or at odds with each other.
func (opts PoolOptions) Validate() error {
	_, err := opts.parse()
	return err
}

func (opts PoolOptions) parse() (plan poolPlan, err error) {
	plan.workspaces, plan.scope = opts.Workspaces, opts.Scope
	if plan.taints, err = parseTaintMoves(opts.ReplaceTaints); err != nil {
		return poolPlan{}, fmt.Errorf("replace-taint: %w", err)
	}
	if plan.moves, err = parseLabelMoves(opts.ReplaceLabels); err != nil {
		return poolPlan{}, fmt.Errorf("replace-label: %w", err)
	}
	if plan.selector, err = parseWorkspaceSelector(opts.WorkspaceSelector, plan.moves); err != nil {
		return poolPlan{}, fmt.Errorf("workspace-selector: %w", err)
	}
	for _, text := range opts.Tolerate {
		t, ok := parseToleration(text)
		if !ok {
			return poolPlan{}, fmt.Errorf("tolerate: %q is not KEY[=VALUE]:EFFECT, such as dedicated=ide:NoSchedule; the effects are NoSchedule, PreferNoSchedule and NoExecute", text)
		}
		plan.tolerations = append(plan.tolerations, generators.MissingTolerations(plan.tolerations, []corev1.Toleration{t})...)
	}
	if plan.tolerations != nil && plan.isEmpty() {
		return poolPlan{}, errors.New("tolerate: it is for the pods of a new pool, so give --replace-label or --workspace-selector too")
	}
	return plan, nil
}

func parseLabelMoves(flags []string) (moves []labelMove, err error) {
	for _, text := range flags {
		old, now, _ := strings.Cut(text, ":")
		from, oldOK := parseLabel(old)
		to, newOK := parseLabel(now)
		if !oldOK || !newOK || from.bare != to.bare || from == to {
			return nil, fmt.Errorf("%q is not two node labels as OLD:NEW, such as pool=old:pool=new, or two keys, such as pool:example.com/pool", text)
		}
		m := labelMove{from: from, to: to}
		for _, other := range moves {
			if other.from == m.from && other != m {
				return nil, fmt.Errorf("%s and %s replace the same label; keep one", other, m)
			}
			if other.to.overlaps(m.from) || other.from.overlaps(m.to) {
				return nil, errors.New(chained(other.String(), m.String()))
			}
		}
		if !slices.Contains(moves, m) {
			moves = append(moves, m)
		}
	}
	for i, m := range moves {
		moves[i].keyFollows = slices.ContainsFunc(moves, func(other labelMove) bool {
			return !m.from.bare && other.from.bare && other.from.key == m.from.key && other.to.key == m.to.key
		})
	}
	rank := map[bool]int{true: 1}
	slices.SortStableFunc(moves, func(a, b labelMove) int { return cmp.Compare(rank[a.from.bare], rank[b.from.bare]) })
	return moves, nil
}

func parseWorkspaceSelector(text string, moves []labelMove) (map[string]string, error) {
	selector, err := generators.ParseNodeSelector(text)
	if err == nil && text != "" && len(selector) == 0 {
		err = errors.New("it names no label")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; write it as pool=ide,disk=ssd", err)
	}
	for _, m := range moves {
		if value, ok := selector[m.from.key]; ok && m.from.overlaps(label{key: m.from.key, value: value}) {
			return nil, fmt.Errorf("it asks for %s, which --replace-label replaces", m.from)
		}
	}
	return selector, nil
}

// parseToleration reads a taint as kubectl takes it. With no value, any is tolerated.
func parseToleration(text string) (corev1.Toleration, bool) {
	taint, effect, _ := strings.Cut(text, ":")
	l, ok := parseLabel(taint)
	t := workload.Tolerate(l.key, corev1.TaintEffect(effect))
	if !l.bare {
		t.Operator, t.Value = corev1.TolerationOpEqual, l.value
	}
	return t, ok && effect != "" && generators.ValidateTolerations([]corev1.Toleration{t}) == nil
}
