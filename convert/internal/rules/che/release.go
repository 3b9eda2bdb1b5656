package che

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
)

// Releases at which something changed, as the N of Che 7.N.
const (
	LastOldEngine      = 42 // the last that could run Che's own workspace engine
	V2Release          = 50
	V1Deprecated       = 52
	ClaimBlocksRelease = 53 // a block of claim settings for each strategy, and the name "per-user"
	EphemeralRelease   = 59
	NewestRelease      = 121 // that berth knows
)

// A Release is the Che that reads a CheCluster. The zero value is the newest.
type Release struct {
	// Min and Max are the N of 7.N. They differ if only a range is known.
	Min, Max int
	// Name is for messages, as in "Dev Spaces 3.4 (Che 7.58)".
	Name string
	// Flavor is "devspaces" for a release of Dev Spaces, and else "".
	Flavor string
	// Sign says what in the input shows the release. It is "" if a flag named it.
	Sign string
}

// productReleases gives the Che in each release of Red Hat's two products.
// Earlier releases of CodeReady, and later ones of Dev Spaces, are known only
// to be older and newer.
var productReleases = map[string]int{
	"2.11": 34, "2.12": 36, "2.13": 38, "2.14": 40, "2.15": 42,
	"3.0": 46, "3.1": 50, "3.2": 52, "3.3": 56, "3.4": 58, "3.5": 60, "3.6": 64, "3.7": 67, "3.8": 72, "3.9": 74,
	"3.10": 77, "3.11": 80, "3.12": 82, "3.13": 84, "3.14": 86, "3.15": 88, "3.16": 90, "3.17": 92,
}

var releaseNumber = regexp.MustCompile(`^([237])\.([0-9]{1,4})(\.[0-9]+)?$`)

// ParseRelease reads a release of Che (7.N), Dev Spaces (3.N) or CodeReady
// Workspaces (2.N).
func ParseRelease(text string) (r Release, ok bool) {
	parts := releaseNumber.FindStringSubmatch(text)
	if parts == nil {
		return r, false
	}
	minor, _ := strconv.Atoi(parts[2]) // at most four digits
	number := fmt.Sprintf("%s.%d", parts[1], minor)
	n := productReleases[number]
	first, last := productReleases["2.11"], productReleases["3.17"]
	r = Release{Min: n, Max: n, Name: fmt.Sprintf("%s (Che 7.%d)", number, n)}
	switch parts[1] {
	case "7":
		n = max(minor, 1) // 0 would mean the newest
		return Release{Min: n, Max: n, Name: "Che " + number}, true
	case "3":
		if n == 0 {
			r = Release{Min: last + 1, Max: math.MaxInt, Name: fmt.Sprintf("%s (some Che after 7.%d)", number, last)}
		}
		r.Name, r.Flavor = "Dev Spaces "+r.Name, "devspaces"
	default:
		if minor > 15 { // the last
			return Release{}, false
		}
		if n == 0 {
			r = Release{Min: 1, Max: first - 1, Name: fmt.Sprintf("%s (some Che before 7.%d)", number, first)}
		}
		r.Name = "CodeReady Workspaces " + r.Name
	}
	return r, true
}

// IsKnown reports whether a flag or the input tells the release.
func (r Release) IsKnown() bool { return r.Min != 0 }

// MayPrecede reports whether the release may be older than 7.N, so that berth
// must not write what came with 7.N.
func (r Release) MayPrecede(n int) bool { return r.IsKnown() && r.Min < n }

// Precedes reports whether the release is surely older than 7.N.
func (r Release) Precedes(n int) bool { return r.IsKnown() && r.Max < n }

// HasOldEngine reports whether the release can run Che's own workspace engine,
// which reads the properties that later ones ignore.
func (r Release) HasOldEngine() bool { return r.Precedes(LastOldEngine + 1) }

// Source ends a sentence with the release and how it is known.
func (r Release) Source() string {
	if r.Sign != "" {
		return r.Sign + " shows " + r.Name
	}
	return "--che-release is " + r.Name
}
