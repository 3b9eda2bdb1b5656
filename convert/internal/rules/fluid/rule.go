package fluid

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

// A Mode says how a Dataset's affinity is carried into workloads. With the zero
// Mode it is not: running away from the cache is Fluid's intended default.
type Mode string

// The values of --fluid-affinity.
const (
	Required  Mode = "required"
	Preferred Mode = "preferred"
)

// Affinity binds each workload that mounts a Dataset to that Dataset's nodes.
func Affinity(mode Mode, readers workload.Readers) rule.Rule {
	return rule.Rule{
		ID:       "fluid-affinity",
		Doc:      "Carry a Fluid Dataset's node affinity into the workloads that mount it.",
		Default:  "warns that a workload is not bound by its Dataset's affinity",
		Edits:    rule.Kinds(workload.Kinds).If(mode != ""),
		Consults: rule.Kinds{Dataset},
		Run: func(p *rule.Pass) {
			r := run{mode: mode, datasets: map[*manifest.Object]*dataset{}, byName: map[string][]*manifest.Object{}}
			r.scheduler = schedule.New(p.Index, readers)
			for _, o := range p.All(Dataset) {
				d := &dataset{Object: o}
				d.constraints, d.fault = readDataset(o)
				r.datasets[o] = d
				r.byName[o.Name] = append(r.byName[o.Name], o)
			}
			var consumers []*manifest.Object
			if len(r.datasets) > 0 {
				consumers = p.Objects(workload.Kinds...)
			}
			p.Each(consumers, r.visit)
			r.finish(p)
		},
	}
}

type run struct {
	mode      Mode
	datasets  map[*manifest.Object]*dataset
	byName    map[string][]*manifest.Object
	scheduler *schedule.Scheduler
}

func (r run) visit(p *rule.Pass, o *manifest.Object) {
	sets := r.scheduler.PodSets(o)
	if sets == nil {
		return
	}
	mounts := r.mounts(p, sets[0])
	if len(mounts) == 0 || r.leftToOwner(p, o, mounts[0]) {
		return
	}
	own, fault := readPod(o)
	if fault != nil && r.mode == "" {
		return // there is nothing to join
	}
	if fault != nil {
		p.Report(rule.Finding{Severity: rule.Error, Object: o, At: fault.at, Message: fault.err.Error(), Advice: "correct it, so that berth can join it with the affinity of " + mounts[0].String()})
		return
	}
	c := consumer{Object: o, constraints: own, pods: sets[0], mounts: mounts, scheduler: r.scheduler}
	switch r.mode {
	case Required:
		c.require(p)
	case Preferred:
		c.prefer(p)
	default:
		c.check(p)
	}
}

// mounts returns the Datasets with a node affinity that pods mount, each once. It
// returns none if one of them is invalid, since half a change would mislead.
func (r run) mounts(p *rule.Pass, pods *workload.PodSet) (mounts []mount) {
	o, invalid := pods.Object, false
	for _, claim := range pods.Mounts {
		source := Behind(p.Index, o, claim.Name)
		d := r.datasets[source.Dataset]
		if d == nil {
			r.unresolved(p, o, claim, source)
			continue
		}
		if d.terms == nil && d.fault == nil || slices.ContainsFunc(mounts, func(m mount) bool { return m.dataset == d }) {
			continue
		}
		d.mounted.Store(true)
		if !p.Ignores(d.Object) && !p.Ignores(source.Claimed) {
			invalid = invalid || d.fault != nil
			mounts = append(mounts, mount{d, claim, source.Runtime})
		}
	}
	if invalid {
		return nil
	}
	return mounts
}

// unresolved says why the flag passes over a claim that looks like a Dataset's.
func (r run) unresolved(p *rule.Pass, o *manifest.Object, claim workload.Mount, s Source) {
	if r.mode == "" {
		return
	}
	f := rule.Finding{Severity: rule.Warning, Object: o, At: claim.At}
	unplaced := slices.IndexFunc(r.byName[claim.Name], func(d *manifest.Object) bool { return (d.Namespace == "") != (o.Namespace == "") })
	switch {
	case len(s.Doubts) > 0:
		var files []string
		for _, d := range s.Doubts[:min(len(s.Doubts), 3)] {
			files = append(files, fmt.Sprintf("%s:%d", d.File.Name, d.Line(nil)))
		}
		f.Message = fmt.Sprintf("no affinity is carried for claim %q: it is unclear whether the Dataset in %s is deployed with this workload", claim.Name, strings.Join(files, " or "))
		f.Advice = "run berth on the files of one cluster at a time"
	case s.Claimed != nil:
		namespace, name, _ := reference(s.Claimed)
		f.Message = fmt.Sprintf("no affinity is carried for claim %q: %s refers to Dataset %s/%s, which is not in the input", claim.Name, s.Claimed, namespace, name)
		f.Advice = "give that Dataset with --with"
	case unplaced >= 0:
		f.Message = fmt.Sprintf("no affinity is carried for claim %q: only one of this workload and %s names a namespace", claim.Name, r.byName[claim.Name][unplaced])
		f.Advice = "if they are deployed to the same one, write it in both"
	default:
		return
	}
	p.Report(f)
}

// leftToOwner reports whether a controller makes o, and so would undo an edit.
func (r run) leftToOwner(p *rule.Pass, o *manifest.Object, first mount) bool {
	kind, name, owned := workload.Controller(o)
	if !owned || r.mode == "" {
		return owned
	}
	if found, _ := p.Find(o, kind, o.Namespace, name); found == nil || !slices.Contains(workload.Kinds, kind) {
		p.Report(rule.Finding{
			Severity: rule.Warning, Object: o, At: first.claim.At,
			Message: fmt.Sprintf("the affinity of %s is not carried here, because %s %s makes this %s", first, kind.Name, name, o.Kind.Name),
			Advice:  "change the workload that it comes from",
		})
	}
	return true
}

// finish reports each invalid Dataset once, and a flag that had nothing to work on.
func (r run) finish(p *rule.Pass) {
	matched := false
	for _, o := range p.All(Dataset) {
		d := r.datasets[o]
		matched = matched || d.mounted.Load()
		if d.fault == nil || p.Ignores(o) {
			continue
		}
		f := rule.Finding{Severity: rule.Error, Object: o, At: d.fault.at, Message: d.fault.err.Error()}
		switch {
		case r.mode != "" && d.mounted.Load():
			f.Advice = "correct the Dataset; until then its affinity cannot be carried into a workload"
		case p.IsSubject(o) && !d.fault.shape && !IsReference(o) && !workload.IsUnfilled(d.fault.err):
			f.Advice = "correct it; the CRD does not check this, but Fluid copies it to the cache workers"
		default:
			continue
		}
		p.Report(f)
	}
	if r.mode != "" && !matched && !p.IsEmpty() {
		p.Report(rule.Finding{
			Severity: rule.Warning,
			Message:  "--fluid-affinity does nothing: no built-in workload in the input mounts the claim of a Dataset that has a node affinity",
			Advice:   "give the workloads and the Datasets of their namespace together; --with reads a Dataset without changing it",
		})
	}
}
