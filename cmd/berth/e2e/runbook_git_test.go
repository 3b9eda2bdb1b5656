//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"
)

// A forge is the git remote of a session, with a clone in which a reviewer merges and the agent reads.
type forge struct {
	*session
	clone string
	// seen holds the revision and generation that each deployer last applied.
	seen map[string]string
}

var gitIdentity = []string{"GIT_AUTHOR_NAME=e2e", "GIT_AUTHOR_EMAIL=e2e@example.com", "GIT_COMMITTER_NAME=e2e", "GIT_COMMITTER_EMAIL=e2e@example.com"}

func newForge(s *session) *forge {
	f := &forge{session: s, clone: s.c.t.TempDir(), seen: map[string]string{}}
	remote := s.c.t.TempDir()
	s.env = append(s.env, gitIdentity...)
	f.git(remote, "init", "--bare", "--initial-branch=main")
	f.git(s.dir, "init", "--initial-branch=main")
	f.git(s.dir, "add", ".")
	f.git(s.dir, "commit", "-m", "Start")
	f.git(s.dir, "remote", "add", "origin", remote)
	f.git(s.dir, "push", "origin", "main")
	f.git(f.clone, "clone", remote, ".")
	return f
}

func (f *forge) git(dir string, args ...string) string {
	f.c.t.Helper()
	out := run(f.c.t, "", program(f.c.t, "git"), append([]string{"-C", dir, "-c", "user.name=e2e", "-c", "user.email=e2e@example.com"}, args...)...)
	if out.code != 0 {
		f.c.t.Fatalf("git %q: %s", args, out.stderr)
	}
	return strings.TrimSpace(out.stdout)
}

// merge squashes the session's branch into main, and adds a commit of somebody else's to one of its files.
func (f *forge) merge(file string) {
	f.git(f.dir, "push", "--force", "origin", "HEAD:refs/heads/review")
	f.git(f.clone, "fetch")
	f.git(f.clone, "merge", "--squash", "origin/review")
	f.git(f.clone, "commit", "-m", "Merge")
	path := filepath.Join(f.clone, file)
	must(f.c.t, os.WriteFile(path, []byte("# later\n"+readFile(f.c.t, path)), 0o644))
	f.git(f.clone, "commit", "-am", "Comment")
	f.git(f.clone, "push")
}

// installAgentCRDs installs CRDs with no schema.
func (c *cluster) installAgentCRDs(group, version string, kinds map[string]string) {
	for kind, plural := range kinds {
		c.apply(fmt.Sprintf(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "%s.%s"},
			"spec": {"group": %[2]q, "scope": "Namespaced", "names": {"plural": %[1]q, "kind": %[3]q}, "versions": [{"name": %q, "served": true, "storage": true,
			"subresources": {"status": {}}, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`, plural, group, kind, version))
		c.await(plural+" are served", func() bool { return c.try("", "get", plural+"."+group).code == 0 })
	}
}

// An agentObject has the fields of Flux's and Argo CD's objects that the stand-ins read.
type agentObject struct {
	Kind     string
	Metadata metav1.ObjectMeta
	Spec     struct {
		Suspend               bool
		Path, TargetNamespace string
		Patches, Template     json.RawMessage
		Source                struct{ Path string }
		SyncPolicy            struct{ Automated *struct{} }
	}
}

func (f *forge) list(resource string) []agentObject {
	var list struct{ Items []agentObject }
	f.c.list(&list, "/apis/"+resource)
	return list.Items
}

func (f *forge) setStatus(namespace, ref, status string) {
	f.c.kubectl("-n", namespace, "patch", ref, "--subresource=status", "--type=merge", "-p", `{"status": `+status+`}`)
}

// isDue reports, once, that main or one of some objects has changed.
func (f *forge) isDue(name, revision string, objects ...agentObject) bool {
	state := revision
	for _, o := range objects {
		state += fmt.Sprint(" ", o.Metadata.Generation)
	}
	due := f.seen[name] != state
	f.seen[name] = state
	return due
}

// An appliedRef is an object that an agent has applied, as Argo CD lists it.
type appliedRef struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// sync applies a folder of main. A sync that fails, as on an immutable field, fails the test.
func (f *forge) sync(manager, folder string, o agentObject) (applied []appliedRef) {
	dir := f.c.t.TempDir()
	files, err := filepath.Glob(filepath.Join(f.clone, folder, "*.yaml"))
	must(f.c.t, err)
	var manifests []string
	for _, file := range files {
		if filepath.Base(file) != "kustomization.yaml" {
			manifests = append(manifests, readFile(f.c.t, file))
		}
	}
	kustomization := map[string]any{"resources": []string{"all.yaml"}, "namespace": o.Spec.TargetNamespace, "patches": o.Spec.Patches}
	if o.Kind == "Kustomization" {
		kustomization["labels"] = []types.Label{{Pairs: map[string]string{
			"kustomize.toolkit.fluxcd.io/name": o.Metadata.Name, "kustomize.toolkit.fluxcd.io/namespace": o.Metadata.Namespace,
		}}}
	}
	settings, err := json.Marshal(kustomization)
	must(f.c.t, err)
	must(f.c.t, os.WriteFile(filepath.Join(dir, "all.yaml"), []byte(strings.Join(manifests, "---\n")), 0o644))
	must(f.c.t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), settings, 0o644))
	names := f.c.kubectl("apply", "--server-side", "--force-conflicts", "--field-manager="+manager, "-k", dir,
		`-o=go-template={{define "id"}}{{.apiVersion}},{{.kind}},{{or .metadata.namespace ""}},{{.metadata.name}} {{end}}`+
			`{{range .items}}{{template "id" .}}{{else}}{{template "id" .}}{{end}}`)
	for name := range strings.FieldsSeq(names) {
		parts := strings.Split(name, ",")
		applied = append(applied, appliedRef{schema.FromAPIVersionAndKind(parts[0], parts[1]).Group, parts[1], parts[2], parts[3]})
	}
	return applied
}

func (f *forge) bootstrapFlux() {
	s, c := f.session, f.c
	c.installAgentCRDs("kustomize.toolkit.fluxcd.io", "v1", map[string]string{"Kustomization": "kustomizations"})
	c.installAgentCRDs("source.toolkit.fluxcd.io", "v1", map[string]string{"GitRepository": "gitrepositories"})
	c.kubectl("create", "namespace", "flux-system")
	c.apply(`{"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository", "metadata": {"name": "flux-system", "namespace": "flux-system"}}`)
	f.sync("kustomize-controller", "clusters/prod", agentObject{})
	s.standIns = append(s.standIns, f.flux)
}

// flux stands in for Flux's source and kustomize controllers.
func (f *forge) flux() {
	revision := "main@sha1:" + f.git(f.clone, "rev-parse", "HEAD")
	if f.isDue("source", revision) {
		f.setStatus("flux-system", "gitrepository/flux-system", fmt.Sprintf(`{"artifact": {"revision": %q}}`, revision))
	}
	all := f.list("kustomize.toolkit.fluxcd.io/v1/kustomizations")
	for _, o := range all {
		if f.isDue(o.Metadata.Name, revision, all...) && !o.Spec.Suspend {
			var entries []string
			for _, r := range f.sync("kustomize-controller", o.Spec.Path, o) {
				entries = append(entries, fmt.Sprintf(`{"id": "%s_%s_%s_%s"}`, r.Namespace, r.Name, r.Group, r.Kind))
			}
			f.setStatus("flux-system", "kustomization/"+o.Metadata.Name,
				fmt.Sprintf(`{"lastAppliedRevision": %q, "inventory": {"entries": [%s]}}`, revision, strings.Join(entries, ",")))
		}
	}
}

// argo stands in for Argo CD's controllers, with self-healing. Each ApplicationSet makes one Application.
func (f *forge) argo() {
	revision := f.git(f.clone, "rev-parse", "HEAD")
	for _, set := range f.list("argoproj.io/v1alpha1/applicationsets") {
		if f.isDue("set "+set.Metadata.Name, "", set) {
			var template struct{ Spec json.RawMessage }
			must(f.c.t, json.Unmarshal(set.Spec.Template, &template))
			f.c.apply(fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "spec": %s, "metadata": {"name": "%s-1", "namespace": "argocd",
				"ownerReferences": [{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "name": %[2]q, "uid": %q}]}}`, template.Spec, set.Metadata.Name, set.Metadata.UID))
		}
	}
	all := f.list("argoproj.io/v1alpha1/applications")
	for _, o := range all {
		if !f.isDue(o.Metadata.Name, revision, all...) {
			continue
		}
		status := fmt.Sprintf(`{"sync": {"status": "OutOfSync", "revision": %q}}`, revision)
		if o.Spec.SyncPolicy.Automated != nil {
			resources, err := json.Marshal(f.sync("argocd-controller", o.Spec.Source.Path, o))
			must(f.c.t, err)
			status = fmt.Sprintf(`{"sync": {"status": "Synced", "revision": %q}, "resources": %s}`, revision, resources)
		}
		f.setStatus("argocd", "application/"+o.Metadata.Name, status)
	}
}

// steps runs the blocks with some numbers in a shell that resumes the latest pass, and returns what they print.
func (s *session) steps(assignments string, numbers ...int) (output string, ok bool) {
	s.c.t.Helper()
	var titles []string
	for _, n := range numbers {
		titles = append(titles, fmt.Sprintf("Step %d. ", n))
	}
	return s.shell(s.sh, fmt.Sprintf("set -e; RESUME='%s' %s\n%s", s.last, assignments, s.script(titles...)))
}

func (s *session) pass(assignments string, numbers ...int) string {
	s.c.t.Helper()
	out, ok := s.steps(assignments, numbers...)
	if !ok {
		s.c.t.Fatalf("one of the steps %v failed:\n%s\nThe page:\n%s", numbers, out, s.page)
	}
	return out
}

func TestRunbookFlux(t *testing.T) {
	t.Parallel()
	s := twoPools(t, "runbook/flux")
	c, f := s.c, newForge(s)
	s.addClass("gp3")
	f.bootstrapFlux()
	s.awaitPlacements("db=old import=old queue=old web=old")
	suspended := func() string {
		return c.kubectl("-n", "flux-system", "get", "kustomizations", "-o=jsonpath={range .items[*]}{.spec.suspend},{end}")
	}
	const job = "CONFIRM=replace:job/shop/import"
	s.plan(append(moveFlags, ".")...)

	// Neither a person's own edit nor a restart that git does not have may slip in.
	file := readFile(t, s.path("apps/shop.yaml"))
	must(t, os.WriteFile(s.path("apps/shop.yaml"), []byte(file+"# mine\n"), 0o644))
	s.stops("commit or stash", "", "Look at")
	must(t, os.WriteFile(s.path("apps/shop.yaml"), []byte(file), 0o644))
	c.kubectl("-n", "shop", "rollout", "restart", "statefulset/db")
	s.stops("may restart the pods of shop/db", "", "Look at", "Save the", "Try the edits")
	s.pass("CONFIRM=restart:shop/db", 3)
	s.stops("add replace:job/shop/import to CONFIRM", "", "commit them")

	must(t, os.WriteFile(s.path("notes.txt"), []byte("mine\n"), 0o644))
	f.git(s.dir, "add", "notes.txt")
	s.stops("add pause to CONFIRM", job, "commit them", "Step 5. ")
	s.pass("CONFIRM=pause", 5)
	equal(t, "the committed files", f.git(s.dir, "show", "--name-only", "--format="), "apps/shop.yaml\nclusters/prod/flux.yaml")
	f.git(s.dir, "commit", "-m", "Keep notes")
	equal(t, "the suspensions", suspended(), "true,true,")
	s.stops("has fetched", "patience=1", "Step 6. ")

	f.merge("apps/shop.yaml")
	const both = "CONFIRM='replace:job/shop/import restart:shop/db'"
	s.pass(both, 6)
	s.deletesNothingThatFluxSkips(both, "Step 7. ")
	s.pass(both, 7, 8)
	equal(t, "the suspensions afterwards", suspended(), ",false,")
	s.awaitPlacements("db=new import=new queue=old web=old")
	s.pass("", 9)
	s.awaitPlacements("db=new import=new queue=old web=new")
	s.pass("", 10, 11)
	s.awaitPlacements("db=new import=new queue=new web=new")
	equal(t, "the classes", c.dbClasses(), "gp3 gp2")

	const rollback = "CONFIRM='rollback replace:job/shop/import'"
	s.pass(rollback, 12, 13)
	f.merge("apps/shop.yaml")
	s.pass(rollback, 14)
	s.awaitPlacements("db=old import=old queue=old web=old")
	equal(t, "the restored classes", c.dbClasses(), "gp2 gp2")
	equal(t, "the restored file", readFile(t, filepath.Join(f.clone, "apps/shop.yaml")), "# later\n# later\n"+file)
	equal(t, "the suspensions at the end", suspended(), ",false,")

	c.kubectl("-n", "flux-system", "patch", "kustomization/flux-system", "--type=merge", `-p={"spec": {"suspend": true}}`)
	s.stops("is suspended, so the change would never arrive", "", "Look at")
}

// deletesNothingThatFluxSkips tries a step with each sign that Flux would not make the database's StatefulSet again.
func (s *session) deletesNothingThatFluxSkips(assignments, title string) {
	c, standIns := s.c, s.standIns
	s.standIns = []func(){c.provision, c.runPods} // Flux would put its labels and inventory right
	defer func() { s.standIns = standIns }()
	uid := func() string { return c.kubectl("-n", "shop", "get", "statefulset/db", "-o=jsonpath={.metadata.uid}") }
	before := uid()
	for _, mark := range [][2]string{{"reconcile", "disabled"}, {"ssa", "Ignore"}} {
		c.kubectl("-n", "shop", "annotate", "statefulset/db", "kustomize.toolkit.fluxcd.io/"+mark[0]+"="+mark[1])
		s.stops("Flux does not apply shop.db.statefulset", assignments, title)
		c.kubectl("-n", "shop", "annotate", "statefulset/db", "kustomize.toolkit.fluxcd.io/"+mark[0]+"-")
	}
	const label = "kustomize.toolkit.fluxcd.io/name="
	owner := c.kubectl("-n", "shop", "get", "statefulset/db", `-o=jsonpath={.metadata.labels.kustomize\.toolkit\.fluxcd\.io/name}`)
	c.kubectl("-n", "shop", "label", "--overwrite", "statefulset/db", label+"another")
	s.stops("did not apply it last", assignments, title)
	c.kubectl("-n", "shop", "label", "--overwrite", "statefulset/db", label+owner)

	setInventory := func(inventory string) {
		c.kubectl("-n", "flux-system", "patch", "kustomization/"+owner, "--subresource=status", "--type=merge", `-p={"status": {"inventory": `+inventory+`}}`)
	}
	inventory := c.kubectl("-n", "flux-system", "get", "kustomization/"+owner, "-o=jsonpath={.status.inventory}")
	setInventory(strings.Replace(inventory, "shop_db_", "shop_other_", 1))
	s.stops("does not list shop.db.statefulset", assignments, title)
	setInventory(inventory)
	equal(c.t, "the StatefulSet", uid(), before)
}

func TestRunbookCheThroughFlux(t *testing.T) {
	t.Parallel()
	c := startCheServer(t)
	s := newSession(c, "")
	must(t, os.CopyFS(s.path("che"), os.DirFS(filepath.Join(root, "fixtures", "runbook/che"))))
	must(t, os.MkdirAll(s.path("clusters/prod"), 0o755))
	must(t, os.WriteFile(s.path("clusters/prod/flux.yaml"), []byte(`{"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
		"metadata": {"name": "che", "namespace": "flux-system"}, "spec": {"path": "./che", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}}`), 0o644))
	f := newForge(s)
	f.bootstrapFlux()
	f.flux()
	s.standIns = append(s.standIns, c.operateChe)
	spec := func() string { return c.kubectl("-n", "ide", "get", "checluster/eclipse-che", cheSpec) }
	before := spec()

	// A copy of the file has no deployer, but the live object shows that it has one.
	plain := newSession(c, "runbook/che")
	plain.plan("checluster.yaml")
	plain.stops("would undo the steps", "", "Look at")
	plain.resume("CONFIRM=suspended", "Look at")

	// Pasting the whole page ends at the merge.
	s.plan(".")
	s.env = append(s.env, "patience=1")
	if out := s.paste("bash", "--norc", "-i"); !strings.Contains(out, "Step 4 passed") || !strings.Contains(out, "STOP: step 5 has not passed") || spec() != before {
		t.Fatalf("the plan did not stop at the merge:\n%s", out)
	}
	f.merge("che/checluster.yaml")
	s.pass("patience=150", 5, 6, 7)
	if now := spec(); !strings.Contains(now, `"nodeSelector":{"pool":"workspaces"}`) || strings.Contains(now, "CHE_WORKSPACE") {
		t.Errorf("the spec is %s", now)
	}
	s.pass("CONFIRM=rollback", 8)
	f.merge("che/checluster.yaml")
	s.pass("CONFIRM=rollback patience=150", 9)
	equal(t, "the restored spec", spec(), before)
}

// One control plane plays the hub and each of the clusters.
func TestRunbookArgoCD(t *testing.T) {
	t.Parallel()
	c := startAPIServer(t)
	s := newSession(c, "runbook/argo")
	s.sh = "zsh"
	f := newForge(s)
	c.installAgentCRDs("argoproj.io", "v1alpha1", map[string]string{"Application": "applications", "ApplicationSet": "applicationsets"})
	c.kubectl("create", "namespace", "argocd")
	f.sync("argocd-controller", "argocd", agentObject{})
	s.standIns = []func(){f.argo}
	state := func() string {
		f.argo() // for an ApplicationSet to reach its Application
		return c.kubectl("get", "storageclass/fast", "--ignore-not-found", "-o=jsonpath={.volumeBindingMode}") + " " +
			c.kubectl("-n", "argocd", "get", "applications", "-o=jsonpath={range .items[*]}{.metadata.name}{.spec.syncPolicy.automated.selfHeal},{end}")
	}
	const running, paused = " edge-1true,roottrue,storage-easttrue,", " edge-1,root,storage-east,"
	s.await("the class is there", func() bool { return state() == "Immediate"+running })
	s.plan("--wait-for-consumer=fast", ".")

	// Each cluster has its own backup, and its part has twelve steps.
	backups := map[string]string{}
	on := func(cluster string, numbers ...int) string {
		t.Helper()
		for n := range numbers {
			numbers[n] += map[string]int{"edge": 12}[cluster]
		}
		s.last = backups[cluster]
		out := s.pass("CONFIRM='pause rollback' CONTEXT=e2e TARGET=argocd:argocd@"+cluster, numbers...)
		backups[cluster] = s.last
		return out
	}
	on("east", 1, 2, 3, 4, 5)
	on("edge", 1, 2, 3, 4, 5)
	equal(t, "the state before the merge", state(), "Immediate"+paused)
	f.merge("storage/class.yaml")
	on("east", 6, 7, 8, 9)
	equal(t, "the state while one cluster is not done", state(), "WaitForFirstConsumer edge-1,root,storage-easttrue,")
	on("edge", 6, 7, 8, 9)
	equal(t, "the state", state(), "WaitForFirstConsumer"+running)

	on("east", 10, 11)
	on("edge", 10, 11)
	f.merge("storage/class.yaml")
	on("edge", 12)
	on("east", 12)
	equal(t, "the restored state", state(), "Immediate"+running)

	// Giving up before the merge reverts nothing, and what was synced by hand stays so.
	c.kubectl("-n", "argocd", "patch", "application/root", "--type=merge", `-p={"spec": {"syncPolicy": null}}`)
	delete(backups, "east")
	on("east", 1, 2, 3, 4, 5)
	if out := on("east", 10, 11, 12); !strings.Contains(out, "nothing to revert") || !strings.Contains(out, "root was paused or synced by hand before") {
		t.Errorf("the rollback printed:\n%s", out)
	}
	equal(t, "the state after giving up", state(), "Immediate edge-1true,root,storage-easttrue,")
}
