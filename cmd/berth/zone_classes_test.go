package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func sharedText(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(sharedFile(t, name))
	must(t, err)
	return string(data)
}

// withZoneClasses puts the zones a, b and c, in turn, after each match of class.
func withZoneClasses(text, class string) string {
	zone := 'a' - 1
	return regexp.MustCompile(class).ReplaceAllStringFunc(text, func(match string) string {
		zone++
		return match + "-us-central1-" + string(zone)
	})
}

func TestM3DBGetsTheClassesThatWorked(t *testing.T) {
	input, classes := sharedText(t, "origins/m3db.yaml"), sharedText(t, "origins/m3db-classes-that-worked.yaml")
	got := berth(input, "migrate", "-").expect(t, exitDone,
		"pod m3db-cluster-pv-rep2-0, which must run in us-central1-c, would get a volume in us-central1-b",
		"--wait-for-consumer ssd-retain", "existing claims do not move").stdout
	if want := withZoneClasses(input, "storageClassName: ssd-retain") + "---\n" + classes; got != want {
		t.Error(difference(want, got))
	}
	berth(got, "check", "--strict", "-").expect(t, exitDone)
	for _, file := range []string{input, got} {
		if only := berth(file, "generate", "storage-classes", "-").expect(t, exitDone).stdout; only != classes {
			t.Error(difference(classes, only))
		}
	}
}

func TestOnlyM3DBGroupsLeaveTheSharedClass(t *testing.T) {
	before := testdata(t, "gitops-repo/storage")
	dir := before.enter(t)
	berth("", "migrate", "--write", ".").expect(t, exitDone, "2 files written")
	after := readTree(t, dir)

	want := strings.Replace(before["m3db.yaml"], "zone-c\n    numInstances: 1\n", "zone-c\n    numInstances: 1\n    storageClassName: ssd-retain\n", 1)
	if want = withZoneClasses(want, `(?m)^    storageClassName: "?ssd-retain`); after["m3db.yaml"] != want {
		t.Error(difference(want, after["m3db.yaml"]))
	}
	copies, kept := strings.CutPrefix(after["storageclass.yaml"], before["storageclass.yaml"])
	if !kept || strings.Count(copies, "kind: StorageClass") != 3 || strings.Contains(copies, "annotations") {
		t.Errorf("want the original and three copies that are no default:\n%s", after["storageclass.yaml"])
	}
}

func m3dbFixture(t *testing.T) string {
	t.Helper()
	files := readTree(t, filepath.Join(repoRoot, "fixtures", "zone-classes/m3db"))
	return files["class.yaml"] + "---\n" + files["m3db.yaml"]
}

func TestZoneClassesBadInput(t *testing.T) {
	input := m3dbFixture(t)
	for _, c := range []struct{ old, new, flags, text string }{
		{flags: "--zones a/b", text: `"a/b" is not a zone`},
		{flags: "--zone-key a/b/c", text: `"a/b/c" is not a label name`},
		{flags: "--wait-for-consumer gp2", text: `did you mean "gp3"`},
		{old: `iops: "6000"`, new: "iops: 6000", text: "needs quotes"},
		{old: "storageClassName: gp3\n      node", new: "storageClassName: gp3\n      storageClassName: gp3\n      node", text: "twice"},
	} {
		args := append([]string{"migrate", "-"}, strings.Fields(c.flags)...)
		if out := berth(strings.Replace(input, c.old, c.new, 1), args...).expect(t, exitFindings, c.text); out.stdout != "" {
			t.Errorf("%+v printed %s", c, out.stdout)
		}
	}
}
