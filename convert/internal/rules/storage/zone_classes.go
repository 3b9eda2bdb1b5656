// Package storage keeps volumes in the zones where their pods must run.
package storage

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// Options are the settings of the rule, each with the meaning of its flag.
type Options struct {
	Split, Wait []string
	generators.ZoneOptions
}

var classCopies = &rule.Copies{
	Kind: rule.StorageClass, Noun: "class", Keys: []string{"storageClassName", "storageClass", "class"},
	Advice: "give every build the same copies with --split-class NAME and all their --zones",
}

// ZoneClasses keeps volumes in the zones where their pods must run.
func ZoneClasses(opts Options, readers workload.Readers) rule.Rule {
	return rule.Rule{
		ID:       "zone-classes",
		Doc:      "Keep each volume in the zone where its pod must run.",
		Default:  "splits an Immediate class that M3DB groups use; warns for other consumers",
		Edits:    slices.Concat(rule.Kinds{rule.StorageClass, workload.M3DBCluster}, rule.Kinds(slices.Concat(workload.Operators.Kinds, workload.Kinds)).If(len(opts.Split) > 0)),
		Consults: rule.Kinds{rule.StorageClass},
		Copies:   classCopies,
		Run: func(p *rule.Pass) {
			s := newSplitter(p, opts, readers)
			if !s.checkOptions() {
				return
			}
			s.mark("--split-class", opts.Split, func(c *class) { c.split = true })
			s.mark("--wait-for-consumer", opts.Wait, func(c *class) { c.wait = true })
			s.collectUses()
			for _, o := range p.All(rule.StorageClass) {
				if c := s.classes[o]; c != nil {
					s.applyRemedy(c)
				}
			}
			if (len(opts.Zones) > 0 || opts.Key != "") && len(opts.Split) == 0 && len(s.classes)+len(p.All(workload.M3DBCluster)) == 0 {
				p.Report(rule.Finding{
					Severity: rule.Warning, Message: "--zones and --zone-key have no effect, as no class is being split",
					Advice: "name the class with --split-class",
				})
			}
		},
	}
}

// Copies is the rule that only copies: every class that can be split, whoever uses it.
func Copies(opts generators.ZoneOptions, readers workload.Readers) rule.Rule {
	r := ZoneClasses(Options{}, readers)
	r.Run = func(p *rule.Pass) {
		s := newSplitter(p, Options{ZoneOptions: opts}, readers)
		s.remake = true
		if !s.checkOptions() {
			return
		}
		s.collectUses()
		for _, o := range p.Objects(rule.StorageClass) {
			if c := s.class(o); !c.isCopy() {
				c.split = true
				s.splitClass(c, slices.DeleteFunc(c.uses, func(u use) bool { return !canRewire(u) }))
			}
		}
	}
	return r
}

// isCopy reports whether the class has one zone and is named after it.
func (c *class) isCopy() bool {
	return len(c.zones) == 1 && strings.HasSuffix(c.Name, "-"+strings.ToLower(strings.ReplaceAll(c.zones[0], "_", "-")))
}

// A splitter is one run of the rule.
type splitter struct {
	*rule.Pass
	Options
	scheduler *schedule.Scheduler
	classes   map[*manifest.Object]*class   // those that a flag names or a zone-bound group uses
	made      map[string][]*manifest.Object // the sources of the copies so far, by the copy's name
	remake    bool                          // copy even where an equal class exists
}

// A class is a StorageClass with what is asked of it.
type class struct {
	*cluster.Class
	zones       []string // by --zone-key; nil means any
	split, wait bool
	uses        []use
}

// A use is a claim of a class whose pods must run in certain zones.
type use = schedule.ZonalClaim

// canRewire reports whether a class for one zone can be named for the pods.
func canRewire(u use) bool {
	return len(u.Zones) == 1 && u.Claim.WriteAt != nil && !u.HasPlaceholder() && !u.OtherKey
}

func newSplitter(p *rule.Pass, opts Options, readers workload.Readers) *splitter {
	return &splitter{Pass: p, Options: opts, scheduler: schedule.New(p.Index, readers), classes: map[*manifest.Object]*class{}, made: map[string][]*manifest.Object{}}
}

func (s *splitter) class(o *manifest.Object) *class {
	if s.classes[o] == nil {
		c := s.scheduler.Class(o)
		s.classes[o] = &class{Class: c, zones: generators.ClassZones(c.Typed, s.Key)}
	}
	return s.classes[o]
}

func (s *splitter) checkOptions() (ok bool) {
	ok = true
	refuse := func(message, advice string) {
		s.Report(rule.Finding{Severity: rule.Error, Message: message, Advice: advice})
		ok = false
	}
	for _, zone := range s.Zones {
		if zone == "" || validation.IsValidLabelValue(zone) != nil {
			refuse(fmt.Sprintf("--zones: %q is not a zone that a node's label can hold", zone), "separate zones with commas, as in us-central1-a,us-central1-b")
		}
	}
	if s.Key != "" && validation.IsQualifiedName(s.Key) != nil {
		refuse(fmt.Sprintf("--zone-key: %q is not a label name", s.Key), "give a key such as topology.kubernetes.io/zone")
	}
	return ok
}

// mark calls set for each class that a flag names: one for each cluster that has it.
func (s *splitter) mark(flag string, names []string, set func(*class)) {
	for _, name := range names {
		var known []string
		var given, elsewhere []*manifest.Object
		for _, o := range s.All(rule.StorageClass) {
			known = append(known, o.Name)
			if renamed, _ := s.Find(o, rule.StorageClass, "", name); o.Name != name && renamed != o {
				continue
			}
			if o.File.Role == manifest.Subject {
				given = append(given, o)
			} else {
				elsewhere = append(elsewhere, o)
			}
		}
		if given == nil {
			s.Report(s.missingClass(flag, name, known, elsewhere))
		}
		for _, o := range given {
			if !s.Ignores(o) {
				set(s.class(o))
				continue
			}
			s.Report(rule.Finding{
				Severity: rule.Warning, Object: o, At: manifest.Path{"metadata", "annotations", rule.IgnoreAnnotation},
				Message: flag + " names this class, but its annotation turns the rule off", Advice: "remove the annotation or the flag",
			})
		}
	}
}

func (s *splitter) missingClass(flag, name string, known []string, elsewhere []*manifest.Object) rule.Finding {
	f := rule.Finding{
		Severity: rule.Error,
		Message:  fmt.Sprintf("%s: the input has no StorageClass %q", flag, name),
		Advice:   "add its manifest to the paths; `kubectl get storageclass NAME -o yaml` exports one",
	}
	if elsewhere != nil {
		f.Message = fmt.Sprintf("%s: StorageClass %q is only in %s, which berth reads but does not change", flag, name, elsewhere[0].File.Name)
		f.Advice = "add that file to the paths"
	} else if near := rule.Nearest(name, known); near != "" {
		f.Advice = fmt.Sprintf("did you mean %q?", near)
	} else if i := slices.IndexFunc(s.Files(), isClassTemplate); i >= 0 {
		f.Advice = s.Files()[i].Name + " is a template, which berth never edits; render it, and run berth on the result"
	}
	return f
}

func isClassTemplate(f *manifest.File) bool {
	return f.Form == manifest.Template && strings.Contains(f.Text, "kind: StorageClass")
}

func (s *splitter) collectUses() {
	isDeployed := func(o *manifest.Object) bool { return o.File.Role != manifest.Context }
	objects := slices.DeleteFunc(s.Where(isDeployed, slices.Concat(workload.Operators.Kinds, workload.Kinds)...), s.Ignores)
	claims := make([][]use, len(objects))
	manifest.Parallel(len(objects), func(i int) {
		// One finding is enough, on the owner.
		if owner := s.scheduler.Readers.Owner(s.Index, objects[i]); owner == nil || !s.IsSubject(owner) {
			claims[i] = s.scheduler.ZonalClaims(objects[i], s.Key)
		}
	})
	for i, o := range objects {
		if o.Kind == workload.M3DBCluster && s.IsSubject(o) {
			s.checkM3DB(o)
		}
		_, _, owned := workload.Controller(o)
		doubted := map[string]bool{}
		for _, u := range claims[i] {
			if owned {
				u.Claim.WriteAt = nil // its controller would undo the edit
			}
			switch {
			case s.Ignores(u.Claim.Object):
			case u.Class != nil && !s.Ignores(u.Class.Object) && (s.IsSubject(o) || s.IsSubject(u.Class.Object)):
				c := s.class(u.Class.Object)
				u.OtherKey = u.OtherKey && !s.hasZones(c, u.Zones)
				c.uses = append(c.uses, u)
			case u.Doubts != nil && s.IsSubject(o) && !doubted[u.Claim.Class]:
				doubted[u.Claim.Class] = s.reportDoubt(u, u.Doubts)
			}
		}
	}
}

// hasZones reports whether all of zones are among those that the class or --zones lists.
func (s *splitter) hasZones(c *class, zones []string) bool {
	return !slices.ContainsFunc(zones, func(z string) bool { return !slices.Contains(c.zones, z) && !slices.Contains(s.Zones, z) })
}

// reportDoubt speaks up only if one of the classes in question would need a change.
func (s *splitter) reportDoubt(u use, doubts []*manifest.Object) (reported bool) {
	if !slices.ContainsFunc(doubts, func(o *manifest.Object) bool {
		c := s.class(o)
		return !s.Ignores(o) && (c.split && canRewire(u) || s.endangers(c, u))
	}) {
		return false
	}
	var places []string
	for _, o := range doubts {
		places = append(places, fmt.Sprintf("%s:%d", o.File.Name, o.Line(nil)))
	}
	name := className(u.Claim)
	message := fmt.Sprintf("%s could be any of those at %s", name, list(places))
	if len(doubts) == 1 {
		message = fmt.Sprintf("%s is at %s, which may belong to another build or cluster", name, places[0])
	}
	advice := "run berth on this file and the one class that is deployed with it"
	if inBuild := func(o *manifest.Object) bool { return len(o.File.Builds) > 0 }; inBuild(u.Claim.Object) || slices.ContainsFunc(doubts, inBuild) {
		advice = "if the two are deployed together, add a kustomization that includes both, and run berth again"
	}
	s.Report(rule.Finding{
		Severity: rule.Warning, Object: u.Claim.Object, At: u.Claim.At,
		Message: message + ", so berth leaves this as it is, although its volumes can land in the wrong zone",
		Advice:  advice,
		Related: doubts,
	})
	return true
}

// endangers reports whether c may make a volume where the pods of u cannot run.
func (s *splitter) endangers(c *class, u use) bool {
	zonal := c.zones != nil || s.Key != "" || generators.VolumeScope(c.Typed) != generators.ScopeUnknown
	return zonal && !c.wait && c.Immediate && generators.CheckZonal(c.Typed) == nil && !u.Fits(c.zones)
}

// applyRemedy does what the flags ask of a class, or else what its M3DB groups need,
// and warns of the uses that this leaves in danger.
func (s *splitter) applyRemedy(c *class) {
	var rewire, rest []use
	for _, u := range c.uses {
		needed := u.Pods.Object.Kind == workload.M3DBCluster && !c.wait && c.Immediate && !u.Fits(c.zones)
		if canRewire(u) && (c.split || needed) {
			rewire = append(rewire, u)
		} else {
			rest = append(rest, u)
		}
	}
	switch {
	case c.wait:
		s.waitForConsumer(c)
	case c.split || rewire != nil:
		s.splitClass(c, rewire)
	}
	s.warn(c, rest)
}
