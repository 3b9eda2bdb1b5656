package move

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// PoolReview returns the part of Pool that says what still names the old label.
func PoolReview(opts PoolOptions, readers workload.Readers) rule.Rule {
	plan, _ := opts.parse()
	return rule.Rule{ID: poolID, Run: func(p *rule.Pass) {
		plan.scope.reportUnmatched(p)
		for _, m := range plan.taints {
			m.review(p)
		}
		for _, m := range plan.moves {
			if !m.search().report(p) && !m.wasAskedFor(p, readers) {
				p.Report(unmatched("--replace-label "+m.String(), "asks for the node label", m.from.String(), knownLabels(p, readers, m.from.bare)))
			}
		}
		isChe := func(o *manifest.Object) bool {
			_, ok := plan.workspaces(o)
			return ok
		}
		if plan.selector != nil && !slices.ContainsFunc(documents(p, "spec", "CheCluster"), isChe) {
			p.Report(rule.Finding{
				Severity: rule.Warning, Message: "--workspace-selector changes nothing, as the input has no CheCluster",
				Advice: "add its file to the paths, or drop the flag",
			})
		}
	}}
}

// wasAskedFor reports whether the move applied to an object as it was read, or has given one tolerations.
func (m labelMove) wasAskedFor(p *rule.Pass, readers workload.Readers) bool {
	// An edited object no longer has the key.
	edited := slices.DeleteFunc(slices.Concat(p.Changed(), p.Values()), func(o *manifest.Object) bool { return !o.Changed() || !p.IsSubject(o) })
	return slices.ContainsFunc(slices.Concat(edited, documents(p, m.from.key)), func(o *manifest.Object) bool {
		if o.Input == nil {
			return false
		}
		was := o.AsRead()
		sites := sitesOf(was, readers.Read(p.Index, was))
		return slices.ContainsFunc(sites, func(s site) bool {
			r := s.rewrite(withDefaults([]labelMove{m}, sites))
			return r.asked != nil || r.avoided != nil || o.Changed() && poolPlan{moves: []labelMove{m}}.namesNewPool(r.result)
		})
	})
}

// knownLabels returns the labels, or only the keys, that anything asks for or avoids.
func knownLabels(p *rule.Pass, readers workload.Readers, bare bool) (labels []string) {
	for _, o := range documents(p, "") {
		for _, s := range sitesOf(o, readers.Read(p.Index, o)) {
			for _, t := range s.terms() {
				for _, r := range t.MatchExpressions {
					if bare {
						labels = append(labels, r.Key)
						continue
					}
					for _, value := range r.Values {
						labels = append(labels, r.Key+"="+value)
					}
				}
			}
		}
	}
	return labels
}

var (
	placementWord = regexp.MustCompile(`(?i)node[-_. ]?(selector|affinity|label|pool|group)|topology_?key|allowedTopologies|matchExpressions|\bnodes?\b.*\s(-l|--selector)|label nodes?`)
	// Under these keys, a label is a pod's, a pool's own or a taint's.
	otherUse     = regexp.MustCompile(`(?i)(labels|\bselector|(pod|label|namespace)selector|tolerations|taints|requirements)["']?:`)
	selectsNodes = regexp.MustCompile(`(?i)node_?(selector|affinity|labels)`)
	selectsAny   = regexp.MustCompile(`(?i)selector|node_?(affinity|labels)`)
	// Only nodes have a label with such a key.
	nodeKey = regexp.MustCompile(`^node-role\.kubernetes\.io/|/.*(?i:node|pool)`)
	// customGroup matches the apiVersion of a custom resource, and notName what a key loses as the name of a variable or a metric's label.
	customGroup = regexp.MustCompile(`^apiVersion:\W*[\w-]+\.[\w.-]+/`)
	notName     = regexp.MustCompile(`[^A-Za-z0-9]+`)

	// nodeRecords have labels and taints, and do not ask for them.
	nodeRecords = append([]manifest.Kind{rule.Node, rule.CSINode, rule.PersistentVolume, rule.CRD}, cluster.PoolKinds...)
)

// valueLines is how far below its key an expression may list a value.
const valueLines = 8

func (m labelMove) search() search {
	name := regexp.QuoteMeta(m.from.key)
	// Spark's settings end in the label: spark.kubernetes.node.selector.KEY.
	key := regexp.MustCompile(wholeWord(m.from.key) + `|(?i:selector)[./]` + name + `(?:$|[^\w./-])`)
	assigned := regexp.MustCompile(name + `[\\"'\]]*\s*(:|=|==|!=)\s*[\\"']*([^\s\\"',;)}\]` + "`" + `]*)`)
	value := regexp.MustCompile(wholeWord(m.from.value))
	listed := regexp.MustCompile(`(?i:labels?)["']?[= ].*` + name + `=`) // as in a kubelet's flag
	// A short word such as "role" has many other uses.
	isDistinct := strings.Contains(m.from.key, "/") || m.from.key != strings.ToLower(m.from.key)
	// As in NODE_POOL=old, label_example_com_pool="old" or --node-pool old.
	respelt := regexp.MustCompile(`(?i:(?:^|[^a-z0-9/.-])` + notName.ReplaceAllString(m.from.key, `[\W_]`) + `|node[-_.]?(?:pool|group)(?:[-_]?name)?)\W+(?:in\W+)?` +
		regexp.QuoteMeta(m.from.value) + `(?:$|[^\w./-])`)
	words := []string{m.from.key[strings.LastIndexAny(m.from.key, "./")+1:]}
	if m.from.value != "" {
		words = append(words, m.from.value)
	}
	return search{
		old: "the node label " + m.from.String(), instead: m.to.String(), words: words, records: nodeRecords,
		isMention: func(lines []string, i int) bool {
			isRespelt := m.from.value != "" && respelt.MatchString(lines[i])
			if !isRespelt && !key.MatchString(lines[i]) {
				return false
			}
			selects := selectsNodes
			if nodeKey.MatchString(m.from.key) || !m.from.bare && isInCustomResource(lines, i) {
				selects = selectsAny
			}
			if other := isOtherUse(lines, i, selects); other || isRespelt {
				return !other
			}
			placed := isDistinct || slices.ContainsFunc(lines[max(i-valueLines, 0):i+1], placementWord.MatchString)
			if m.from.bare {
				return placed || listed.MatchString(lines[i])
			}
			pairs := assigned.FindAllStringSubmatch(lines[i], -1)
			if pairs == nil {
				return placed && slices.ContainsFunc(lines[i:min(i+valueLines, len(lines))], value.MatchString)
			}
			return slices.ContainsFunc(pairs, func(pair []string) bool { return pair[2] == m.from.value || placed && workload.IsPlaceholder(pair[2]) })
		},
	}
}

// isInCustomResource reports whether a line is in one, where any selector may be for nodes.
func isInCustomResource(lines []string, i int) bool {
	for ; i >= 0 && !strings.HasPrefix(lines[i], "---"); i-- {
		if strings.HasPrefix(lines[i], "apiVersion:") {
			return customGroup.MatchString(lines[i]) && !strings.Contains(lines[i], ".k8s.io/")
		}
	}
	return false
}

// isOtherUse goes by the keys on and above a line of YAML, which may be a
// template's. Under one that matches selects, a label is a node's.
func isOtherUse(lines []string, i int, selects *regexp.Regexp) (other bool) {
	depth := len(lines[i]) + 1
	for ; i >= 0 && depth > 0; i-- {
		text := strings.TrimLeft(lines[i], " \t-")
		indent := len(lines[i]) - len(text)
		isAction := strings.HasPrefix(text, "{{") || strings.HasPrefix(text, "{%") || strings.HasPrefix(text, "%{")
		if indent >= depth || strings.TrimSpace(text) == "" || isAction || commentLine.MatchString(text) {
			continue
		}
		if selects.MatchString(text) {
			return false
		}
		depth, other = indent, other || otherUse.MatchString(text)
	}
	return other
}
