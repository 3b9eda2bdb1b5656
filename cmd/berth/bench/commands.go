//go:build bench && unix

package main

import (
	"fmt"
	"log"
	"slices"
	"strings"
)

const onOldPool = "      nodeSelector:\n        pool: pool-0\n      tolerations:\n      - {key: dedicated, value: pool-0, effect: NoSchedule}\n"

// A shape is a repository that grows in one way, and has app-0 or team-0 on pool-0.
type shape struct {
	name     string
	size     int
	workload []string // for explain
	files    func(n int) map[string]string
}

var shapes = []shape{
	{"overlays", 40, []string{"-n", "site-0", "deployment/app-0"}, overlayRepository},
	{"clusters", 20, []string{"-n", "site-0", "deployment/app-0"}, fleetRepository},
	{"releases", 40, []string{"deployment/team-0-app-0-worker"}, func(n int) map[string]string {
		return argoRepository(n, func(i int) string { return fmt.Sprint("pool-", 2*min(i%4, 1)) })
	}},
}

// commands runs each on a repository and on one ten times its size. The export grows with it.
func (b *bench) commands() {
	move := []string{"--replace-label", "pool=pool-0:pool=pool-1", "--tolerate", "dedicated=pool-1:NoSchedule"}
	for _, s := range shapes {
		n := max(scaled(s.size), 2)
		input := func(n int) func(args []string) []string {
			name := fmt.Sprint(s.name, "-", n)
			folder, base := b.folder(name, s.files(n)), b.folder(name+"-base", s.files(n))
			export := b.file(name+"-export.yaml", stream(max(5*n, 3*pools), node)+claims(n))
			return func(args []string) []string {
				if slices.Contains(args, "--base") {
					args = append(args, base)
				}
				return slices.Concat([]string{*berth}, args, []string{"--with", export, folder})
			}
		}
		small, large := input(n), input(10*n)
		var check timing
		for _, c := range []struct {
			name, prints string
			args         []string
		}{
			{"check", "", []string{"check"}},
			{"check --base", "", []string{"check", "--base"}},
			{"migrate", "", []string{"migrate", "--diff"}},
			{"a move", "pool: pool-1", slices.Concat([]string{"migrate", "--diff"}, move)},
			{"runbook of a move", "pool-1", slices.Concat([]string{"runbook"}, move)},
			{"render", "pool: pool-0", []string{"render"}},
			{"where", "Deployment", []string{"where", "pool=pool-0"}},
			{"explain", "pool", slices.Concat([]string{"explain"}, s.workload)},
		} {
			few, many := b.alternate(*runs, small(c.args), large(c.args))
			if !strings.Contains(many.stdout(), c.prints) {
				log.Fatalf("%s lacks %q", many.output, c.prints)
			}
			b.row(fmt.Sprintf("%s, %d %s", c.name, 10*n, s.name), many.inCPU(), "a tenth "+few.inCPU(), fmt.Sprintf("%.1fx CPU", many.cpu/few.cpu), "at most 12x", many.cpu <= 12*few.cpu)
			switch c.name {
			case "check":
				check = many
			case "a move":
				b.row(fmt.Sprintf("a move beside check, %d %s", 10*n, s.name), many.inCPU(), "check "+check.inCPU(), fmt.Sprintf("%.1fx CPU", many.cpu/check.cpu), "at most 3x", many.cpu <= 3*check.cpu)
			}
		}
	}
}

// overlayRepository has one base, whose CheCluster each overlay patches in its legacy form.
func overlayRepository(overlays int) map[string]string {
	files := map[string]string{
		"base/kustomization.yaml": kustomization("resources: [all.yaml, che.yaml]\n"),
		"base/all.yaml":           deployment(0, onOldPool, "") + "---\n" + service(0) + "---\n" + configMap(0),
		"base/che.yaml":           strings.NewReplacer("workspaces-0", "pool-3", `\"team-0\"`, `\"pool-3\"`).Replace(cheCluster(0)),
	}
	for i := range overlays {
		dir := fmt.Sprint("overlays/site-", i)
		files[dir+"/kustomization.yaml"] = kustomization(fmt.Sprintf("namespace: site-%d\nresources: [../../base]\npatches: [{path: che.yaml}]\n", i))
		files[dir+"/che.yaml"] = "apiVersion: org.eclipse.che/v2\nkind: CheCluster\nmetadata: {name: che-0, namespace: team-0}\n" +
			"spec:\n  components:\n    cheServer:\n      extraProperties:\n        CHE_WORKSPACE_POD_NODE__SELECTOR: pool=pool-3\n"
	}
	return files
}

// fleetRepository has Flux deploy the same five folders to each cluster, with a variable and a namespace of its own.
func fleetRepository(clusters int) map[string]string {
	files := map[string]string{}
	for app := range 5 {
		dir := fmt.Sprint("apps/app-", app)
		files[dir+"/kustomization.yaml"] = kustomization("resources: [all.yaml]\n")
		files[dir+"/all.yaml"] = strings.Replace(deployment(app, onOldPool, ""), "--listen", "--site=${SITE} --listen", 1) + "---\n" + service(app)
		for i := range clusters {
			files[fmt.Sprintf("clusters/site-%d/app-%d.yaml", i, app)] = fmt.Sprintf("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n"+
				"metadata: {name: app-%d, namespace: flux-system}\nspec:\n  interval: 10m\n  prune: true\n  sourceRef: {kind: GitRepository, name: flux-system}\n"+
				"  path: ./%s\n  targetNamespace: site-%d\n  postBuild: {substitute: {SITE: site-%[3]d}}\n", app, dir, i)
		}
	}
	return files
}

// claims are bound ones, one in each site's namespace.
func claims(n int) string {
	return lines(n, `---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: site-%[1]d}
spec: {volumeName: pv-%[1]d}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv-%[1]d}
spec:
  claimRef: {name: data, namespace: site-%[1]d}
  csi: {driver: pd.csi.storage.gke.io, volumeHandle: disk-%[1]d}
`)
}
