package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func fixture(t *testing.T, name string) tree {
	t.Helper()
	return readTree(t, filepath.Join(repoRoot, "fixtures", name))
}

func mustLack(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(page, text) {
			t.Errorf("the plan has %q:\n%s", text, page)
		}
	}
}

var shBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")

// sharedFunction returns a pattern for a call of any function that a page may define.
func sharedFunction(t *testing.T) *regexp.Regexp {
	var names []string
	for _, text := range readTree(t, filepath.Join(repoRoot, "convert/internal/runbook/shell")) {
		for _, m := range regexp.MustCompile(`(?m)^(\w+)\(\)`).FindAllStringSubmatch(text, -1) {
			names = append(names, m[1])
		}
	}
	return regexp.MustCompile(`(?m)(?:^ +|\(|[;|&{)!] |\b(?:if|then|else|do|retry|on_hub) )(` + strings.Join(names, "|") + `) `)
}

func TestRunbooksKeepTheirPromises(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(repoRoot, "golden", "runbook", "*"))
	if len(pages) == 0 {
		t.Fatal("no runbooks", err)
	}
	calls := sharedFunction(t)
	for _, dir := range pages {
		page := readTree(t, dir)["stdout.txt"]
		mustLack(t, page, "correct-horse-battery", "apiVersion:")
		for _, call := range calls.FindAllStringSubmatch(strings.Join(shBlock.FindAllString(page, -1), ""), -1) {
			if !strings.Contains(page, "\n"+call[1]+"() ") {
				t.Errorf("%s calls %s and does not define it", dir, call[1])
			}
		}
		for _, block := range shBlock.FindAllStringSubmatch(page, -1) {
			script := strings.ReplaceAll(block[1], "$(kubectl config current-context)", "")
			if strings.Count(script, "kubectl -")+strings.Count(script, "kubectl get") != strings.Count(script, `kubectl --context "$CONTEXT"`) {
				t.Errorf("%s: a command lacks the context:\n%s", dir, script)
			}
			if regexp.MustCompile(`delete "?(pvc|pod|job)/|remake .*--cascade=foreground`).MatchString(script) && !regexp.MustCompile(`\n +(confirmed|needs) `).MatchString(script) {
				t.Errorf("%s: a block deletes unasked:\n%s", dir, script)
			}
		}
	}
}

func TestRunbookWithoutAPlan(t *testing.T) {
	legacy := fixture(t, "runbook/che")["checluster.yaml"]
	migrated := berth(legacy, "migrate", "-").expect(t, exitDone).stdout
	if out := berth(migrated, "runbook", "-").expect(t, exitDone, "Nothing to do").stdout; strings.Count(out, "\n") != 1 {
		t.Errorf("want one line, got:\n%s", out)
	}
	broken := m3dbFixture(t) + "---\n" + strings.Replace(legacy, `"Exists"}]`, `"Exists"`, 1)
	for _, args := range [][]string{{"runbook", "-"}, {"runbook", "--keep-going", "-"}} {
		if out := berth(broken, args...).expect(t, exitFindings, "no plan").stdout; out != "" {
			t.Errorf("%v printed:\n%s", args, out)
		}
	}
	berth("", "runbook", "-").expect(t, exitCannotRun, "no Kubernetes object")
}

// The live volumes overrule the provisioner's usual choice.
func TestRunbookFollowsTheVolumes(t *testing.T) {
	files := fixture(t, "runbook/m3db")
	for i, zone := range []string{"c", "b", "c"} {
		files["volumes.yaml"] += fmt.Sprintf(`---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv%d, labels: {topology.kubernetes.io/zone: eu-west-1%s}},
 spec: {claimRef: {namespace: metrics, name: m3db-data-tsdb-rep%[1]d-0}}}
`, i, zone)
	}
	files.enter(t)
	page := berth("", "runbook", "--with", "volumes.yaml", "class.yaml", "m3db.yaml").expect(t, exitDone, "replace_claims tsdb-rep0-0 m3db-data-tsdb-rep0-0").stdout
	mustLack(t, page, "m3db-data-tsdb-rep1", "m3db-data-tsdb-rep2")

	// Any other reason why a pod cannot start still holds the plan back.
	const oneZone = "---\n{apiVersion: v1, kind: Node, metadata: {name: a, labels: {topology.kubernetes.io/zone: eu-west-1a}}}"
	berth(oneZone, "runbook", "--with", "volumes.yaml", "--with", "-", "class.yaml", "m3db.yaml").expect(t, exitFindings, "no plan")
}

func TestRunbookLeavesToAPerson(t *testing.T) {
	che, split := fixture(t, "runbook/che")["checluster.yaml"], fixture(t, "zone-classes/split")
	_, patch, _ := strings.Cut(che, "namespace: ide\n")
	for name, c := range map[string]struct{ input, flags, says, lacks string }{
		"unknown zones": {fixture(t, "zone-classes/default-class")["all.yaml"], "", "cannot tell from the files where the volumes", "DATA LOSS"},
		"placeholder":   {strings.Replace(che, "correct-horse-battery", "${SECRET}", 1), "", "Deploy it with the tool that fills those in", `"$CONTEXT"`},
		"chectl patch":  {patch, "", "chectl server:update", `"$CONTEXT"`},
		"other operators": {
			split["class.yaml"] + "---\n" + split["consumers.yaml"], "--split-class gp3",
			"No step applies ScyllaCluster `shop/carts`", `new/shop.carts`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			page := berth(c.input, append([]string{"runbook", "-"}, strings.Fields(c.flags)...)...).expect(t, exitDone, c.says).stdout
			mustLack(t, page, c.lacks)
			if first := shBlock.FindStringSubmatch(page)[1]; !strings.HasPrefix(first, `: "${MANIFEST:?`) {
				t.Errorf("the first block does not require the manifest:\n%s", first)
			}
		})
	}
}

func TestRunbookKeepsClustersApart(t *testing.T) {
	fixture(t, "zone-classes/clusters").enter(t)
	page := berth("", "runbook", "clusters").expect(t, exitDone, "clusters/dublin/ | clusters/ohio/) ;;").stdout
	for _, block := range shBlock.FindAllStringSubmatch(page, -1)[1:] {
		if strings.Contains(block[1], "gp3-us-east") && !strings.Contains(block[1], `[ "$TARGET" = clusters/ohio/ ] || exit 0`) {
			t.Errorf("one cluster's class can reach the other:\n%s", block[1])
		}
	}
}

func TestRunbookSaysLikeClustersOnce(t *testing.T) {
	files := tree{"clusters/odd/che.yaml": fixture(t, "runbook/che")["checluster.yaml"]}
	for i := range 20 {
		for name, text := range fixture(t, "runbook/m3db") {
			files[fmt.Sprintf("clusters/like-%d/%s", i, name)] = text
		}
	}
	files.enter(t)
	page := berth("", "runbook", "clusters").expect(t, exitDone, "clusters/like-9/) PART=1 ;;", `< "$TARGET"class.yaml`).stdout
	for text, want := range map[string]int{"Look at the cluster": 2, "clusters/like-7/m3db.yaml": 1, "is new": 3, "DATA LOSS": 1} {
		if got := strings.Count(page, text); got != want {
			t.Errorf("%q is there %d times, want %d", text, got, want)
		}
	}
}

// A cluster is known by its folder, however that is divided and whatever its objects are called.
func TestRunbookGivesEachClusterItsFolder(t *testing.T) {
	m3db := fixture(t, "runbook/m3db")
	tree{
		"clusters/base/class.yaml":   m3db["class.yaml"],
		"clusters/east/db/m3db.yaml": m3db["m3db.yaml"],
		"clusters/east/ide/che.yaml": fixture(t, "runbook/che")["checluster.yaml"],
		"clusters/west/m3db.yaml":    strings.Replace(m3db["m3db.yaml"], "name: tsdb", "name: other", 1),
	}.enter(t)
	page := berth("", "runbook", "clusters").expect(t, exitDone, "clusters/base/ | clusters/east/ | clusters/west/) ;;").stdout
	scripts := map[string]string{}
	for _, block := range shBlock.FindAllStringSubmatch(page, -1)[1:] {
		scripts[regexp.MustCompile(`clusters/(\w+)/ \]`).FindStringSubmatch(block[1])[1]] += block[1]
	}
	mustLack(t, scripts["east"], "other")
	mustLack(t, scripts["west"], "tsdb", "checluster")
	for _, cluster := range []string{"east", "west"} {
		if n := strings.Count(scripts[cluster], "add_new "); n != 3 {
			t.Errorf("%s gets %d of the 3 common classes", cluster, n)
		}
	}
}

func TestRunbookQuotesNames(t *testing.T) {
	const name = "it's $(here) *.yaml"
	tree{name: fixture(t, "runbook/che")["checluster.yaml"], "berth.yaml": "{apiVersion: berth/v1, kind: Migration, spec: {prefer: typed}}"}.enter(t)
	page := berth("", "runbook", "--config", "berth.yaml", name).expect(t, exitDone, `berth migrate --write --prefer typed 'it'\''s $(here) *.yaml'`).stdout
	sh, err := exec.LookPath("sh")
	if err != nil {
		t.Skip(err)
	}
	for _, block := range shBlock.FindAllStringSubmatch(page, -1) {
		if out, err := exec.Command(sh, "-n", "-c", block[1]).CombinedOutput(); err != nil {
			t.Errorf("%s in:\n%s", out, block[1])
		}
	}
}

func TestRunbookForAWholeRepository(t *testing.T) {
	testdata(t, "gitops-repo").enter(t)
	page := berth("", "runbook", "--prefer", "typed", ".").expect(t, exitDone, `m3db_unchanged "$BACKUP/new/`, "replace_claims m3db-cluster-pv-rep2-0 ").stdout
	// Che's overlays hold a placeholder, which only Flux fills in, and a kustomization is no patch for chectl.
	mustLack(t, page, `edit_copy "$BACKUP/old/eclipse-che.`, " -k ", "chectl")
}

// A CheCluster with a placeholder has no steps, so the person gets the commands.
func TestRunbookShowsCommandsAsTheyAre(t *testing.T) {
	che := strings.Replace(fixture(t, "runbook/v2-proxy")["che.yaml"], "http://proxy.example.com", "${PROXY}", 1)
	page := berth(che, "runbook", "--to", "v2", "--platform", "kubernetes", "-").expect(t, exitDone,
		"`kubectl -n ide create secret generic proxy-credentials --from-literal=user=\"$PROXY_USER\"", "`kubectl -n ide label configmap corp-ca ").stdout
	mustLack(t, page, `\$PROXY`, `\&`, "correct-horse-battery")
}
