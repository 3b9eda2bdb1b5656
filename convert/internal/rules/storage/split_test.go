package storage_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/ruletest"
	"github.com/berth/berth/convert/internal/testfiles"
)

func splitting(class string) convert.Config { return convert.Config{SplitClasses: []string{class}} }

func m3dbFixture(t *testing.T) string {
	t.Helper()
	return testfiles.Read(t, testfiles.Fixture("zone-classes/m3db/class.yaml")) + "---\n" + testfiles.Read(t, testfiles.Fixture("zone-classes/m3db/m3db.yaml"))
}

func TestGroupsNamedAfterZones(t *testing.T) {
	input := testfiles.Read(t, testfiles.Own("reports/m3db-default-class-split/input.yaml"))
	if got := ruletest.Run(t, convert.Config{}, input).Passes("nodeAffinityTerms", "name order"); got.Changed() || got.Summary.Warnings != 2 {
		t.Errorf("got %+v:\n%s", got.Summary, got.Text)
	}
	group := regexp.MustCompile(`name: (ap-south-1.)\n      numInstances: 1\n`)
	pinned := group.ReplaceAllString(input, "$0      nodeAffinityTerms: [{key: topology.kubernetes.io/zone, values: [$1]}]\n")
	got := ruletest.Run(t, convert.Config{}, pinned).Passes().Text
	_, cluster, _ := strings.Cut(group.ReplaceAllString(pinned, "$0      storageClassName: general-$1\n"), "---\n")
	if !strings.HasSuffix(got, cluster) || strings.Count(got, "  name: general-ap-south-1") != 3 || strings.Count(got, "is-default-class") != 1 {
		t.Errorf("got:\n%s", got)
	}
}

func TestSplittingPublishedClasses(t *testing.T) {
	for _, c := range []struct {
		file, class string
		splits      bool
		text        string
	}{
		{"sc-ebs-beta-key.yaml", "gp2", true, "failure-domain.beta.kubernetes.io/zone\n    values:\n    - eu-central-1b\n---"},
		{"sc-ebs-zone-param.yaml", "standard", true, "  type: gp2\nallowedTopologies:"},
		{"sc-ebs-zones-go-template.yaml", "standard", false, "is a template"},
		{"sc-gce-regional-three-zones.yaml", "europe-bcd", false, "regional-pd"},
		{"sc-gce-regional-zookeeper.yaml", "kafka-zookeeper-regional", false, "regional-pd"},
		{"sc-gke-regional-commented-topology.yaml", "regionalpd-storageclass", false, "regional-pd"},
	} {
		t.Run(c.file, func(t *testing.T) {
			out := ruletest.Run(t, splitting(c.class), testfiles.Read(t, testfiles.Upstream(t, "public/"+c.file)))
			if !c.splits {
				out.Fails(c.text)
			} else if !strings.Contains(out.Passes().Text, c.text) {
				t.Errorf("%q is not in:\n%s", c.text, out.Text)
			}
		})
	}
}

// Kustomize renames a class before a function runs, and the references to it afterwards.
func TestSplitUnderANamePrefix(t *testing.T) {
	input := strings.Replace(m3dbFixture(t), "name: gp3\n  annotations:\n", "name: p-gp3\n  annotations:\n    internal.config.kubernetes.io/previousNames: gp3\n", 1)
	got := ruletest.Run(t, splitting("gp3"), input).Passes().Text
	if !strings.Contains(got, "  name: p-gp3-eu-west-1c\n") || !strings.Contains(got, "storageClassName: p-gp3-eu-west-1c\n") {
		t.Errorf("the copies lack the prefix:\n%s", got)
	}
	if n := strings.Count(got, "previousNames"); n != 1 {
		t.Errorf("%d classes claim the old name:\n%s", n, got)
	}
}

func TestZoneClassesSurvivesWrongTypes(t *testing.T) {
	lines := strings.Split(m3dbFixture(t)+"---\n"+testfiles.Read(t, testfiles.Fixture("zone-classes/split/consumers.yaml")), "\n")
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " -")) }
	for i, line := range lines {
		key, _, isMember := strings.Cut(line, ":")
		end := i + 1
		for end < len(lines) && indent(lines[end]) > indent(line) && lines[end] != "---" {
			end++
		}
		for _, wrong := range []string{"null", "7", "[[]]", "{a: b}"} {
			input := strings.Join(lines[:i], "\n") + "\n" + key + ": " + wrong + "\n" + strings.Join(lines[end:], "\n")
			if isMember {
				ruletest.Run(t, splitting("gp3"), input) // must not panic
			}
		}
	}
}
