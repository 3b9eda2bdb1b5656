package storage

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// The zones of AWS and Google Cloud, such as ap-south-1a and us-central1-a.
var cloudZone = regexp.MustCompile(`^[a-z]+(-[a-z]+)*-(north|south|east|west|central)+-?[0-9]+-?[a-z]$`)

var isolationGroups = manifest.Path{"spec", "isolationGroups"}

// checkGroupOrder only warns, as a cluster that has all its StatefulSets works until it loses one.
func (s *splitter) checkGroupOrder(o *manifest.Object) {
	names := workload.M3DBGroupNames(o)
	first, instead := workload.FirstOutOfOrder(names)
	if first < 0 {
		return
	}
	s.Report(rule.Finding{
		Severity: rule.Warning, Object: o, At: isolationGroups.Index(first).Key("name"),
		Message: fmt.Sprintf("isolation groups must be in name order, but %q comes before %q, so the operator cannot make the StatefulSet of %q and stops while that is missing",
			names[first], names[instead], names[first]),
		Advice: "sort the groups by name before the cluster is created; if it already has all its StatefulSets, delete none and keep the order, as each belongs to a position in the list",
	})
}

// checkM3DB reports the settings of an M3DBCluster that do less than they seem to.
func (s *splitter) checkM3DB(o *manifest.Object) {
	s.checkGroupOrder(o)
	var unpinned []string
	var at manifest.Path
	groups := s.scheduler.PodSets(o)
	for _, g := range groups {
		if len(g.NodeAffinity) == 0 && s.isZone(g) {
			if unpinned = append(unpinned, strconv.Quote(g.Name)); at == nil {
				at = g.At.Key("name")
			}
		}
	}
	if unpinned != nil {
		s.Report(rule.Finding{
			Severity: rule.Warning, Object: o, At: at,
			Message: fmt.Sprintf("a group's name has not selected a zone since operator 0.2.0, so the pods and volumes of %s can land in any zone", list(unpinned)),
			Advice:  "give each group nodeAffinityTerms with the key topology.kubernetes.io/zone and its zone, then run berth again",
		})
	}
	for _, g := range groups {
		if own := g.At.Key("storageClassName"); g.Templates == nil && o.Get(own).Text() != "" {
			s.Report(rule.Finding{
				Severity: rule.Warning, Object: o, At: own,
				Message: "a group's class has no effect without spec.dataDirVolumeClaimTemplate: the data is in an emptyDir and goes with its pod",
				Advice:  "add the claim template, then run berth again",
			})
			break
		}
	}
	s.checkOwnKey(groups)
	s.noteAbsentClass(o)
}

// checkOwnKey warns of groups that are pinned by a key of their class which berth does not take for its zone.
func (s *splitter) checkOwnKey(groups []*workload.PodSet) {
	for _, g := range groups {
		for _, claim := range g.Templates {
			found, _ := s.scheduler.ClassOf(claim)
			if found == nil || claim.Static || s.Ignores(found.Object) {
				continue
			}
			c := s.class(found.Object)
			key := s.strayKey(c, g)
			if key == "" {
				continue
			}
			s.Report(rule.Finding{
				Severity: rule.Warning, Object: g.Object, At: g.NodeAffinity[0].At,
				Message: fmt.Sprintf("class %q makes each volume before its pod is scheduled, and allows values of %s where %s cannot run", c.Name, key, g),
				Advice:  fmt.Sprintf("if that key holds the zone of its volumes, give --zone-key %s for a class in each", key),
			})
			return
		}
	}
}

// strayKey returns a key, other than the zone's, by which c may put a volume where g cannot run.
func (s *splitter) strayKey(c *class, g *workload.PodSet) string {
	if _, pinned := schedule.ListedZones(g.NodeAffinity, c.Driver, s.Key); pinned || c.wait || !c.Immediate || generators.CheckZonal(c.Typed) != nil {
		return ""
	}
	for _, term := range c.Typed.AllowedTopologies {
		for _, e := range term.MatchLabelExpressions {
			values, pinned := schedule.ListedZones(g.NodeAffinity, c.Driver, e.Key)
			if pinned && !(use{Zones: values}).Fits(generators.ClassZones(c.Typed, e.Key)) {
				return e.Key
			}
		}
	}
	return ""
}

func (s *splitter) isZone(g *workload.PodSet) bool {
	if cloudZone.MatchString(g.Name) || slices.Contains(s.Zones, g.Name) {
		return true
	}
	return slices.ContainsFunc(g.Templates, func(claim workload.Claim) bool {
		found, _ := s.scheduler.ClassOf(claim)
		return found != nil && slices.Contains(s.class(found.Object).zones, g.Name)
	})
}

// noteAbsentClass explains why groups in different zones keep one class.
func (s *splitter) noteAbsentClass(o *manifest.Object) {
	first := map[string]use{}
	for _, u := range s.scheduler.ZonalClaims(o, s.Key) {
		if u.Class != nil || u.Doubts != nil || u.Claim.Class == "" && !u.Claim.Default {
			continue
		}
		if renamed := s.renamedCopy(u); renamed != nil {
			s.Report(rule.Finding{
				Severity: rule.Warning, Object: o, At: u.Claim.At,
				Message: fmt.Sprintf("%s is not in the input, but %q is, as if a prefix or suffix had renamed the class and not this reference", className(u.Claim), renamed.Name),
				Advice:  "correct the name, or give kustomize a nameReference for this field, as in berth's generators/kustomize/name-reference.yaml",
			})
			continue
		}
		other, shared := first[u.Claim.Class]
		if !shared {
			first[u.Claim.Class] = u
		} else if !slices.Equal(u.Zones, other.Zones) {
			s.Report(rule.Finding{
				Object: o, At: other.Claim.At,
				Message: fmt.Sprintf("groups in different zones share %s, which is not in the input", className(u.Claim)),
				Advice:  "unless its volumeBindingMode is WaitForFirstConsumer, add its manifest to the paths so that berth can split it",
			})
			return
		}
	}
}

// renamedCopy returns a class whose name holds that of the absent per-zone class which u names, or nil.
func (s *splitter) renamedCopy(u use) *manifest.Object {
	if len(u.Zones) != 1 || !strings.HasSuffix(u.Claim.Class, "-"+u.Zones[0]) {
		return nil
	}
	for _, o := range s.Near(u.Pods.Object, rule.StorageClass) {
		if strings.Contains(o.Name, u.Claim.Class) {
			return o
		}
	}
	return nil
}
