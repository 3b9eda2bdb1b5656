package storage

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

const claimsStay = "existing claims do not move, and `berth runbook` plans for those"

// list joins items for a sentence, and counts those beyond the first few.
func list(items []string) string {
	const most = 6
	if len(items) > most {
		items = append(slices.Clone(items[:most-1]), fmt.Sprintf("%d more", len(items)-most+1))
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

func className(claim workload.Claim) string {
	if claim.Default {
		return "the default class"
	}
	return fmt.Sprintf("class %q", claim.Class)
}

// danger goes on from the name of an Immediate class to say what it does to uses.
func (s *splitter) danger(c *class, uses []use) string {
	const cause = "makes each volume before its pod is scheduled, so "
	var first string
	pods := map[[2]string]bool{}
	for _, u := range uses {
		stranded, _ := s.scheduler.Strandings(u, s.Key)
		for _, v := range stranded {
			pods[[2]string{u.Pods.Object.Namespace, v.Pod}] = true
			who := "pod " + v.Pod
			if v.Pod == "" {
				who = u.Pods.Object.String()
			}
			if first == "" {
				first = fmt.Sprintf("%s, which must run in %s, would get a volume in %s and stay Pending", who, strings.Join(u.Zones, " or "), v.Zone)
			}
		}
	}
	switch len(pods) {
	case 0:
		return cause + fmt.Sprintf("a pod that must run in %s can get a volume in another zone and stay Pending", strings.Join(uses[0].Zones, " or "))
	case 1:
		return cause + first
	}
	return cause + fmt.Sprintf("%s (%d pods in all)", first, len(pods))
}

func (s *splitter) describeSplit(c *class, added []string, uses []use, fix []manifest.Edit) rule.Finding {
	f := rule.Finding{Object: c.Object, At: topologies, Fix: fix}
	if !c.Has(topologies) {
		f.At = nil
	}
	var steps, consumers []string
	named := map[string]bool{}
	for _, u := range uses {
		if name := u.Pods.Object.String(); !named[name] {
			named[name], consumers = true, append(consumers, name)
			f.Related = append(f.Related, u.Pods.Object)
		}
	}
	switch {
	case added == nil:
		steps = []string{"points " + list(consumers) + " at its copies for each zone"}
	case len(uses) == 0:
		steps = []string{"adds " + list(added)}
	default:
		steps = []string{"adds " + list(added), "points " + list(consumers) + " at the copies"}
	}
	f.Message = "berth " + strings.Join(steps, ", and ")
	if len(uses) > 0 {
		f.Severity, f.Advice = rule.Warning, claimsStay
	}
	if endangered := slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return !s.endangers(c, u) }); len(endangered) > 0 {
		f.Message = fmt.Sprintf("this class %s; %s", s.danger(c, endangered), f.Message)
		if _, err := s.waiting(c); err == nil {
			f.Advice = fmt.Sprintf("--wait-for-consumer %s is a simpler cure, with no copies; either way %s", c.Name, claimsStay)
		}
	}
	return f
}

func lacksZone(c *class, u use, zones []string) rule.Finding {
	f := rule.Finding{
		Severity: rule.Error, Object: u.Pods.Object, At: u.Claim.At,
		Message: fmt.Sprintf("%s must run in %s, but class %q makes volumes only in %s", u.Pods, strings.Join(u.Zones, " or "), c.Name, list(zones)),
		Advice:  "add the zone to the class, or move the pods to one of the class's zones",
		Causes:  []rule.Cause{schedule.ClaimCause(schedule.NoVolume, u.Pods, u.Claim)},
	}
	if !u.IsTemplate() {
		f.At = u.Pods.At
	}
	if c.zones == nil {
		f.Message = fmt.Sprintf("%s must run in %s, which is not among --zones", u.Pods, u.Zones[0])
		f.Advice = "add the zone to --zones, or leave the flag out"
	}
	if c.StorageZone() != "" && !c.split {
		f.Severity = rule.Warning
	}
	return f
}

// warn reports the uses that keep c, once for each object.
func (s *splitter) warn(c *class, uses []use) {
	byObject := map[*manifest.Object][]use{}
	var objects []*manifest.Object
	// That a zone lies outside the class's regions shows only by the driver's own names for them.
	byRegion := generators.VolumeScope(c.Typed) == generators.ScopeRegion && generators.CheckZonal(c.Typed) == nil
	for _, u := range uses {
		certain := u.Misses(c.zones) && !u.HasPlaceholder() && !slices.ContainsFunc(c.zones, workload.IsPlaceholder)
		switch o := u.Claim.Object; {
		case !s.IsSubject(u.Pods.Object) || !s.IsSubject(o):
		case certain && (c.split || c.wait || byRegion):
			s.Report(lacksZone(c, u, c.zones))
		case !certain && s.endangers(c, u): // no flag of this rule helps where it is certain
			if byObject[o] = append(byObject[o], u); len(byObject[o]) == 1 {
				objects = append(objects, o)
			}
		}
	}
	for _, o := range objects {
		u := byObject[o][0]
		var causes []rule.Cause
		for _, each := range byObject[o] {
			causes = append(causes, schedule.ClaimCause(schedule.WrongZone, each.Pods, each.Claim))
		}
		s.Report(rule.Finding{
			Severity: rule.Warning, Object: o, At: u.Claim.At,
			Message: fmt.Sprintf("class %q %s", c.Name, s.danger(c, byObject[o])),
			Advice:  s.advice(c, u) + "; existing claims do not move",
			Causes:  causes,
		})
	}
}

// waitAdvice names the flag, after whatever it would be refused without.
func (s *splitter) waitAdvice(c *class) string {
	wait := "use --wait-for-consumer " + c.Name
	_, err := s.waiting(c)
	if refusal, ok := errors.AsType[*generators.ProvisioningError](err); ok {
		return refusal.Advice + ", then " + wait
	}
	return wait
}

func (s *splitter) advice(c *class, u use) string {
	wait := s.waitAdvice(c)
	switch {
	case c.File.Role != manifest.Subject:
		return "use a class with volumeBindingMode: WaitForFirstConsumer, or add this one's manifest to the paths and " + wait
	case canRewire(u):
		return fmt.Sprintf("%s, or --split-class %s for a class in each zone", wait, c.Name)
	case u.OtherKey:
		return fmt.Sprintf("%s, or pin the pods by %s, as berth cannot tell which of its values their zone has", wait, s.Key)
	case u.HasPlaceholder():
		return wait + ", as the zone is a placeholder"
	case len(u.Zones) > 1:
		return wait + ", as a class for one zone cannot serve pods that span several"
	case !u.IsTemplate():
		return wait + ", or give a new claim a class for its zone, as a claim's class cannot be changed"
	}
	return wait + ", as berth has no field in which to name a class for these pods alone"
}
