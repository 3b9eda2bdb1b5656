package storage

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// The zones of AWS and Google Cloud, such as ap-south-1a and us-central1-a.
var cloudZone = regexp.MustCompile(`^[a-z]+(-[a-z]+)*-(north|south|east|west|central)+-?[0-9]+-?[a-z]$`)

// checkM3DB reports the settings of an M3DBCluster that do less than they seem to.
func (s *survey) checkM3DB(o *manifest.Object) {
	var unpinned []string
	var at manifest.Path
	groups := Groups(o)
	for _, g := range groups {
		if len(g.Terms) == 0 && s.isZone(g) {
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
		if own := g.At.Key("storageClassName"); g.Claims == nil && o.Get(own).Text() != "" {
			s.Report(rule.Finding{
				Severity: rule.Warning, Object: o, At: own,
				Message: "a group's class has no effect without spec.dataDirVolumeClaimTemplate: the data is in an emptyDir and goes with its pod",
				Advice:  "add the claim template, then run berth again",
			})
			break
		}
	}
	s.noteAbsentClass(o)
}

func (s *survey) isZone(g Group) bool {
	if cloudZone.MatchString(g.Name) || slices.Contains(s.Zones, g.Name) {
		return true
	}
	return slices.ContainsFunc(g.Claims, func(claim Claim) bool {
		found, _ := s.finder.Of(claim)
		return found != nil && slices.Contains(s.class(found).zones, g.Name)
	})
}

// noteAbsentClass explains why groups in different zones keep one class.
func (s *survey) noteAbsentClass(o *manifest.Object) {
	first := map[string]Use{}
	for _, u := range Uses(s.Index, o, s.Key) {
		if found, doubts := s.finder.Of(u.Claim); found != nil || doubts != nil || u.Claim.Class == "" && !u.Claim.Default {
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
