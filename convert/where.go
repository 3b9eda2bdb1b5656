package convert

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// Dependents are what needs or uses the nodes with one label. Each list is sorted by file and line.
type Dependents struct {
	// Only can run nowhere else, and Also can.
	Only []Dependent `json:"only"`
	Also []Dependent `json:"also"`
	// Volumes can be reached from no other node.
	Volumes []Dependent `json:"volumes"`
	// NotJudged is what may belong in one of those lists.
	NotJudged []NotJudged `json:"notJudged"`
	// Checked counts the pod templates.
	Checked int `json:"checked"`
	// Findings are about input that cannot be read, and a label that no node has.
	Findings []Finding `json:"findings"`
}

// A Dependent is a workload or a volume, with the line that ties it to the nodes, or else its own.
type Dependent struct {
	// Cluster is empty if none is known.
	Cluster string    `json:"cluster"`
	Object  ObjectRef `json:"object"`
	// Pods names the part of the object that is meant, if it may have several.
	Pods    string `json:"pods"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Because string `json:"because"`
}

// Where returns what depends on the nodes with a label, as the input stands. Of cfg only the clusters count.
func Where(cfg Config, in Input, key, value string) (*Dependents, error) {
	if err := generators.ValidateTerm(workload.AllOf(workload.In(key, value))); err != nil {
		return nil, fmt.Errorf("%s=%s is no label: %w", key, value, cmp.Or(errors.Unwrap(err), err))
	}
	pl, err := look(cfg, in, false)
	if err != nil {
		return nil, err
	}
	subjects, clusters := pl.workloads()
	found := make([]Dependents, len(subjects))
	manifest.Parallel(len(subjects), func(i int) {
		s := labelSearch{pl, clusters[subjects[i].Scheduler], subjects[i], key, value, &found[i]}
		for _, fits := range subjects[i].Sets() {
			s.addPods(fits)
		}
		s.addMentions()
	})
	isBeside := map[string]bool{} // what no cluster deploys matters only if it names the label
	for _, f := range pl.subjects {
		isBeside[f.Name] = f.Role == manifest.Outside && !strings.Contains(f.Text, cmp.Or(value, key))
	}
	d := &Dependents{NotJudged: slices.DeleteFunc(pl.notJudged(), func(n NotJudged) bool { return isBeside[n.File] })}
	for _, own := range found {
		d.Only, d.Also, d.Volumes = append(d.Only, own.Only...), append(d.Also, own.Also...), append(d.Volumes, own.Volumes...)
		d.NotJudged, d.Checked = append(d.NotJudged, own.NotJudged...), d.Checked+own.Checked
	}
	for scheduler, c := range clusters {
		first := subjects[slices.IndexFunc(subjects, func(s compare.Subject) bool { return s.Scheduler == scheduler })]
		labelSearch{pl, c, first, key, value, d}.addSettings()
	}
	var values []string
	hasNodes, hasLabel := false, false
	for _, site := range compare.Sites(subjects) {
		labelSearch{pl, clusters[site.Scheduler], site.Subject, key, value, d}.addVolumes(site)
		if c := site.Candidates; c != nil {
			own, _ := c.Values(c.All, key)
			values, hasNodes, hasLabel = append(values, own...), hasNodes || len(c.Nodes) > 0, hasLabel || slices.Contains(own, value)
		}
	}
	if hasNodes && !hasLabel {
		advice := "check the key"
		if values != nil {
			advice = "they have " + rule.List(slices.Compact(slices.Sorted(slices.Values(values))))
		}
		pl.report(rule.Finding{Rule: "placement", Severity: rule.Warning, Message: fmt.Sprintf("no Node or pool has %s=%s", key, value), Advice: advice})
	}
	d.Only, d.Also, d.Volumes = sortedDependents(d.Only), sortedDependents(d.Also), sortedDependents(d.Volumes)
	d.NotJudged, d.Findings = sortedPlaces(d.NotJudged), inOrder(pl.exported(), nil)
	return d, nil
}

func sortedDependents(list []Dependent) []Dependent {
	slices.SortStableFunc(list, func(x, y Dependent) int {
		return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line), cmp.Compare(x.Object.Name, y.Object.Name), cmp.Compare(x.Cluster, y.Cluster))
	})
	return append([]Dependent{}, slices.Compact(list)...)
}

// A labelSearch adds what one subject has to do with a label.
type labelSearch struct {
	*pipeline
	cluster    *deploy.Cluster
	subject    compare.Subject
	key, value string
	found      *Dependents
}

func (s labelSearch) dependent(of, in *manifest.Object, at manifest.Path, because string) Dependent {
	if at != nil {
		// Of a selector, several files may each have written a part.
		for _, leaf := range in.Get(at).Values(at) {
			if in.Get(leaf).Text() == s.value && (leaf[len(leaf)-1] == s.key || in.Get(leaf.Parent().Parent()).Get("key").Text() == s.key) {
				at = leaf
				break
			}
		}
	}
	place := s.place(s.cluster, in, at)
	return Dependent{Cluster: s.subject.Cluster, Object: refTo(of), File: place.File.Name, Line: place.Line, Because: because}
}

func (s labelSearch) notJudged(o *manifest.Object, at manifest.Path, reason string) {
	place := s.place(s.cluster, o, at)
	s.found.NotJudged = append(s.found.NotJudged, NotJudged{place.File.Name, place.Line, strings.TrimPrefix(s.subject.String()+": ", ": ") + reason})
}

func (s labelSearch) addPods(fits []*schedule.Fit) {
	s.found.Checked++
	f, use := fits[0], schedule.Never
	for _, other := range fits {
		if own := other.UseOf(s.key, s.value); own > use {
			f, use = other, own
		}
		for _, m := range other.Claims {
			if m.Bound && m.Volume == nil && schedule.IsTied(m.Selectors, other.Everywhere().Candidates, s.key, s.value) {
				s.found.Volumes = append(s.found.Volumes, s.dependent(m.PVC, m.PVC, nil, m.Selectors[0].Describe()))
			}
		}
	}
	filter := f.Asking(s.key, s.value)
	if use == schedule.Only {
		filter = cmp.Or(f.Confining(s.key, s.value), filter)
	}
	var d Dependent
	switch {
	case use == schedule.Never:
		return
	case use == schedule.Unknown:
		s.notJudged(f.Object, nil, "there are no Nodes to hold it against; give them with --with")
		return
	case filter == nil || filter.Source().Object == nil:
		d = s.dependent(f.Object, f.Object, nil, "")
	case filter.Source().Mount != nil:
		d = s.dependent(f.Object, f.Object, filter.Source().Mount.At, fmt.Sprintf("%s (%s)", filter.Source().Mount.Title, filter.Describe()))
	default:
		d = s.dependent(f.Object, filter.Source().Object, filter.Source().At, fmt.Sprintf("%s (%s)", filter.Source().Title, filter.Describe()))
	}
	if d.Pods = s.subject.NameOf(f.PodSet); use == schedule.Only {
		s.found.Only = append(s.found.Only, d)
		return
	}
	s.found.Also = append(s.found.Also, d)
	for _, c := range f.Columns() {
		if c.Unknown && c.Title != schedule.TaintsTitle {
			s.notJudged(c.Object, c.At, fmt.Sprintf("%s may tie it there: %s", c.Title, c.Text))
		}
	}
}

// addMentions adds the places that name the label's value, in a form that berth cannot read.
func (s labelSearch) addMentions() {
	o := s.subject.Object
	if !workload.MayHavePlaces(o) {
		return
	}
	found := workload.Search(o)
	for _, at := range slices.Concat(found.Unshaped, found.Texts) {
		if text := string(o.Get(at).JSON()); strings.Contains(text, s.key) && strings.Contains(text, s.value) && !o.IsCharted(at) && !deploy.IsDeployerName(o.Kind.Name) {
			s.notJudged(o, at, "it names the label in a form that berth cannot read")
		}
	}
}

// settingKinds may place pods that are made later, and so are in no manifest.
var settingKinds = []manifest.Kind{{Name: "ConfigMap"}, {Name: "Namespace"}, {Group: "node.k8s.io", Name: "RuntimeClass"}}

// addSettings adds the objects of settingKinds in the subject's cluster that name the label.
func (s labelSearch) addSettings() {
	label := regexp.MustCompile(`(^|[^\w./-])` + regexp.QuoteMeta(s.key) + `["'\\ ]*[=:]["'\\ ]*` + regexp.QuoteMeta(s.value) + `($|[^\w.-])`)
	isSetting := func(o *manifest.Object) bool {
		return slices.Contains(settingKinds, o.Kind) && o.File.Role == manifest.Subject && !o.File.Rendered && (o.File.Home == nil) == (s.cluster == nil)
	}
	for _, o := range s.subject.Scheduler.Where(isSetting) {
		s.subject.Object = o
		for _, at := range o.Root.Values(nil) {
			if len(at) > 1 && at[1] != "labels" && !o.IsCharted(at) && label.MatchString(at[len(at)-1]+": "+o.Get(at).Text()) {
				s.notJudged(o, at, "it names the label, and may send other pods there")
				break
			}
		}
	}
}

func (s labelSearch) addVolumes(site compare.Site) {
	for _, v := range site.Volumes {
		if !schedule.IsTied(v.Selectors, site.Candidates, s.key, s.value) {
			continue
		}
		because := v.Selectors[0].Describe()
		if claim := claimOf(v.Object); claim != "" {
			because += ", bound to the claim " + claim
		}
		s.found.Volumes = append(s.found.Volumes, s.dependent(v.Object, v.Object, v.Selectors[0].At, because))
	}
}
