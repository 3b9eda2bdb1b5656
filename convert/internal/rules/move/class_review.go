package move

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// ClassReview returns the part of Class that says what the new class changes,
// and what still names the old one.
func ClassReview(opts ClassOptions, readers workload.Readers) rule.Rule {
	moves, _ := opts.parse()
	return rule.Rule{ID: classID, Run: func(p *rule.Pass) {
		for _, m := range moves {
			edited := m.review(p, readers)
			if !m.search().report(p) && !edited {
				p.Report(unmatched("--replace-class "+m.String(), "asks for the class", m.from, knownClasses(p, readers)))
			}
		}
	}}
}

var classWord = regexp.MustCompile(`(?i)storage[-_. ]?class|\bclass(name)?\b`)

func (m classMove) search() search {
	name := regexp.MustCompile(wholeWord(m.from) + `|\b` + regexp.QuoteMeta(m.from) + `\.storageclass\.storage\.k8s\.io/`)
	// As in a container's env or a Terraform variable, the line before may say what the value is.
	value := regexp.MustCompile(`^\W*(value|default)\W`)
	return search{
		old: "the class " + m.from, instead: m.to, words: []string{m.from}, records: classRecords,
		isMention: func(lines []string, i int) bool {
			start := i
			if value.MatchString(lines[i]) {
				start = max(i-3, 0)
			}
			return name.MatchString(lines[i]) && slices.ContainsFunc(lines[start:i+1], classWord.MatchString)
		},
	}
}

func knownClasses(p *rule.Pass, readers workload.Readers) (names []string) {
	for _, o := range p.All(rule.StorageClass) {
		names = append(names, o.Name)
	}
	for _, o := range documents(p, "") {
		for _, use := range classUses(p.Index, o, readers) {
			names = append(names, use.Class)
		}
	}
	return names
}

// review compares the two classes once for each cluster that has a rewired
// claim. It returns whether anything asked for the old class.
func (m classMove) review(p *rule.Pass, readers workload.Readers) (matched bool) {
	s := cluster.New(p.Index)
	seen := map[[2]*cluster.Class]bool{}
	for _, o := range documents(p, "") {
		for _, use := range classUses(p.Index, o, readers) {
			if use.Default && o.Kind != rule.PersistentVolumeClaim {
				matched = m.reviewDefault(p, s, use) || matched
			}
			if defaultOf(o.Input.Get(use.At...).Text()) != m.from {
				continue
			}
			matched = true
			old, _ := s.ClassOf(workload.Claim{Object: o, Class: m.from})
			now, doubts := s.ClassOf(workload.Claim{Object: o, Class: m.to})
			if pair := [2]*cluster.Class{old, now}; defaultOf(use.Class) != m.from && !seen[pair] && doubts == nil {
				seen[pair] = true
				f := m.compare(p, old, now)
				f.Object, f.At = o, use.At
				p.Report(f)
			}
		}
	}
	return matched
}

// reviewDefault reports a claim that gets the old class without naming it.
func (m classMove) reviewDefault(p *rule.Pass, s *cluster.Snapshot, use workload.Claim) bool {
	class, _ := s.ClassOf(use)
	if class == nil || class.Name != m.from {
		return false
	}
	p.Report(rule.Finding{
		Severity: rule.Warning, Object: use.Object, At: use.At,
		Message: fmt.Sprintf("this claim names no class, so it still gets %s, the default", m.from),
		Advice:  fmt.Sprintf("name %s here, or make that the default class", m.to),
	})
	return true
}

func (m classMove) compare(p *rule.Pass, old, now *cluster.Class) rule.Finding {
	if old == nil || now == nil {
		f := rule.Finding{
			Message: fmt.Sprintf("berth cannot say what %s changes, as the input does not have both classes", m.to),
			Advice:  "give the output of `kubectl get storageclass -o yaml` with --with",
		}
		if old != nil {
			f.Severity, f.Message = rule.Warning, fmt.Sprintf("the input has the class %s, but not %s", m.from, m.to)
			f.Advice = "claims stay Pending until it exists; add it, or give it with --with"
			var names []string
			for _, o := range p.All(rule.StorageClass) {
				names = append(names, o.Name)
			}
			if near := rule.Nearest(m.to, names); near != "" && near != m.from {
				f.Advice = "did you mean " + near + "?"
			}
		}
		return f
	}
	f := rule.Finding{Message: fmt.Sprintf("%s has the zones, binding mode, encryption and reclaim policy of %s", m.to, m.from)}
	var changes []string
	for _, t := range classTraits {
		if was, is := t.of(old), t.of(now); was != is {
			changes = append(changes, fmt.Sprintf("%s from %s to %s", t.name, was, is))
			if t.isLoss != nil && t.isLoss(old, now) {
				f.Severity, f.Advice = rule.Warning, "check that this is meant, or change the class before it is used"
			}
		}
	}
	if changes != nil {
		f.Message = fmt.Sprintf("%s changes, for new volumes: %s", m.to, strings.Join(changes, "; "))
	}
	return f
}

// classTraits are what a user of a class would notice. A loss is worth a warning.
var classTraits = []struct {
	name   string
	of     func(*cluster.Class) string
	isLoss func(old, now *cluster.Class) bool
}{
	{name: "the provisioner", of: func(c *cluster.Class) string { return c.Typed.Provisioner }},
	{
		name: "the zones", of: func(c *cluster.Class) string { return cmp.Or(strings.Join(c.Zones, ", "), "any") },
		isLoss: func(old, now *cluster.Class) bool {
			isGone := func(zone string) bool { return !slices.Contains(now.Zones, zone) }
			return now.Zones != nil && (old.Zones == nil || slices.ContainsFunc(old.Zones, isGone))
		},
	},
	{
		name: "the binding mode", of: func(c *cluster.Class) string { return cmp.Or(c.Root.Get("volumeBindingMode").Text(), "Immediate") },
		isLoss: func(_, now *cluster.Class) bool { return now.Immediate },
	},
	{
		name: "encryption", of: func(c *cluster.Class) string { return cmp.Or(strings.Join(encryption(c), " and "), "unset") },
		isLoss: func(old, now *cluster.Class) bool { return len(encryption(now)) < len(encryption(old)) },
	},
	{
		name: "the reclaim policy", of: reclaimPolicy,
		isLoss: func(_, now *cluster.Class) bool {
			return reclaimPolicy(now) == string(corev1.PersistentVolumeReclaimDelete)
		},
	},
	{name: "volume expansion", of: func(c *cluster.Class) string {
		if allowed := c.Typed.AllowVolumeExpansion; allowed != nil && *allowed {
			return "on"
		}
		return "off"
	}},
}

func reclaimPolicy(c *cluster.Class) string {
	return cmp.Or(c.Get(manifest.Path{"reclaimPolicy"}).Text(), string(corev1.PersistentVolumeReclaimDelete))
}

var encryptionParameter = regexp.MustCompile(`(?i)encrypt|kms|^secure$`)

// encryption returns the parameters that turn encryption on or choose its key.
func encryption(c *cluster.Class) (parameters []string) {
	for _, name := range slices.Sorted(maps.Keys(c.Typed.Parameters)) {
		value := c.Typed.Parameters[name]
		if encryptionParameter.MatchString(name) && value != "" && !strings.EqualFold(value, "false") {
			parameters = append(parameters, strings.ToLower(name)+"="+value)
		}
	}
	return parameters
}
