//go:build bench && unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	kubectl "sigs.k8s.io/yaml"
)

func (b *bench) repositories() {
	shapes := []struct {
		name  string
		files map[string]string
	}{
		{"operators", operatorRepository(scaled(60))},
		{"flux", fluxRepository(scaled(150))},
	}
	for _, shape := range shapes {
		folder := b.folder(shape.name, shape.files)
		if own := b.repository(folder); own.count("pod template")+own.count("cluster") == 0 || own.count("error") > 0 {
			log.Fatalf("%s: nothing was checked, or there is an error", shape.name)
		}
	}
	for _, folder := range filepath.SplitList(*repos) {
		b.repository(folder)
	}
}

// repository times a check beside a loop of kustomize build.
func (b *bench) repository(folder string) timing {
	builds := localBuilds(folder)
	loop := append([]string{"sh", "-c", `for dir; do kustomize build --load-restrictor LoadRestrictionsNone "$dir"; done; true`, "sh"}, builds...)
	own, peer := b.alternate(*runs, []string{*berth, "check", folder}, loop)
	b.lessCPU(fmt.Sprintf("check %s: %d builds", filepath.Base(folder), len(builds)), own, "kustomize", peer, 5)
	return own
}

// localBuilds returns the outermost kustomizations, less those for which kustomize would fetch anything.
func localBuilds(folder string) (builds []string) {
	includes, isIncluded, fetches := map[string][]string{}, map[string]bool{}, map[string]bool{}
	must(filepath.WalkDir(folder, func(name string, e fs.DirEntry, err error) error {
		var k types.Kustomization
		if err != nil || !slices.Contains(konfig.RecognizedKustomizationFileNames(), e.Name()) {
			return err
		}
		dir, text := filepath.Dir(name), read(name)
		fetches[dir] = k.Unmarshal([]byte(text)) != nil || remote.MatchString(comment.ReplaceAllString(text, ""))
		k.FixKustomization()
		includes[dir], isIncluded[dir] = nil, isIncluded[dir] || k.Kind == types.ComponentKind
		for _, ref := range slices.Concat(k.Resources, k.Components, k.Generators, k.Transformers) {
			inner := filepath.Join(dir, ref)
			_, err := os.Stat(inner)
			includes[dir], isIncluded[inner], fetches[dir] = append(includes[dir], inner), true, fetches[dir] || err != nil
		}
		return nil
	}))
	for _, top := range slices.Sorted(maps.Keys(includes)) {
		parts := []string{top}
		for i := 0; i < len(parts); i++ {
			parts = append(parts, slices.DeleteFunc(slices.Clone(includes[parts[i]]), func(dir string) bool { return slices.Contains(parts, dir) })...)
		}
		if !isIncluded[top] && !slices.ContainsFunc(parts, func(dir string) bool { return fetches[dir] }) {
			builds = append(builds, top)
		}
	}
	return builds
}

var remote, comment = regexp.MustCompile(`://|git@|github\.com`), regexp.MustCompile(`(?m)^\s*#.*`)

// export gives a few workloads the Nodes as kubectl prints them.
func (b *bench) export() {
	nodes, workloads := scaledNodes(), 2*strandedEvery
	input := b.file("few-workloads.yaml", stream(workloads, placedWorkload))
	for _, form := range []struct{ name, text string }{{"yaml", list(nodes, exportedNode)}, {"json", jsonList(nodes, exportedNode)}} {
		own := b.time(*runs, *berth, "check", input, "--with", b.file("nodes."+form.name, form.text))
		own.expectStranded(workloads)
		size := float64(len(form.text)) / 1e6
		b.row(fmt.Sprintf("--with %d full Nodes, %s", nodes, strings.ToUpper(form.name)), own.String(), fmt.Sprintf("the file %.0f MB", size),
			fmt.Sprintf("%.1fx its size", own.megabytes/size), "at most 4x", own.megabytes <= 4*size)
	}
}

func jsonList(n int, object func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		compact, err := kubectl.YAMLToJSON([]byte(object(i)))
		must(err)
		var item bytes.Buffer
		must(json.Indent(&item, compact, "        ", "    "))
		items[i] = "        " + item.String()
	}
	return "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n" + strings.Join(items, ",\n") + "\n    ],\n    \"kind\": \"List\"\n}\n"
}

func (b *bench) placement() {
	workloads, nodes := scaled(5_000), scaledNodes()
	input := b.file("placement.yaml", stream(nodes, node)+stream(pools, nodePool)+stream(workloads, placedWorkload))
	own, peer := b.alternate(*runs, []string{*berth, "check", input}, []string{"yq", ".", input})
	own.expectStranded(workloads)
	b.speed(fmt.Sprintf("check %d workloads, %d Nodes, %d pools", workloads, nodes, pools), own, peer, 1)
}

// scaledNodes leaves each pool room for a rolling update in each zone.
func scaledNodes() int { return max(scaled(5_000), 4*pools*len(zones)) }

func (t timing) expectStranded(workloads int) {
	if found, want := t.count("error")+t.count("warning"), (workloads+strandedEvery-1)/strandedEvery; found != want {
		log.Fatalf("%s.err has %d findings, but %d workloads fit no node", t.output, found, want)
	}
}

func (b *bench) lessCPU(name string, own timing, tool string, peer timing, target float64) {
	ratio := peer.cpu / own.cpu
	b.row(name, own.inCPU(), fmt.Sprintf("%s %.1fs", tool, peer.cpu), fmt.Sprintf("%.1fx less CPU", ratio), fmt.Sprintf("at least %gx", target), ratio >= target)
}

func (t timing) inCPU() string { return fmt.Sprintf("%.2fs of CPU, %.0f MB", t.cpu, t.megabytes) }

// folder writes a repository.
func (b *bench) folder(name string, files map[string]string) string {
	for file, text := range files {
		b.file(filepath.Join(name, file), text)
	}
	must(os.MkdirAll(filepath.Join(b.dir, name, ".git"), 0o755))
	return filepath.Join(b.dir, name)
}
