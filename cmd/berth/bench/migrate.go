//go:build bench && unix

package main

import (
	"fmt"
	"log"
	"path/filepath"
	"strings"
)

func (b *bench) cheClusters() {
	n := scaled(1_000)
	b.race(fmt.Sprintf("%d CheClusters", n), b.file("che-1.yaml", stream(n, cheCluster)), "che.yq", *runs, 5)

	n = scaled(10_000)
	text := stream(n, cheCluster)
	input := b.file("che-10.yaml", text)
	own := b.race(fmt.Sprintf("%d CheClusters, %.1f MB", n, float64(len(text))/1e6), input, "che.yq", *runs, 15)
	b.row("  peak memory", own.String(), "", fmt.Sprintf("%.0f MB", own.megabytes), "at most 200 MB", own.megabytes <= 200)
	parse := b.time(*runs, self(), "parse", input)
	fmt.Fprintf(b.table, "  distance to a bare YAML parse\t%s\tparse %s\t%.1fx as long\t\t\n", own, parse, own.seconds/parse.seconds)
	diff := b.time(*runs, *berth, "migrate", "--diff", input)
	fmt.Fprintf(b.table, "  with --diff\t%s\twithout %s\t%.1fx as long\t\t\n", diff, own, diff.seconds/own.seconds)
}

func (b *bench) mixedStream() {
	n := scaled(15_000)
	b.race(fmt.Sprintf("%d objects, 1 in 300 a CheCluster", n), b.file("mixed.yaml", stream(n, mixed)), "che.yq", *runs, 5)
}

// smallFiles takes more runs, as starting a process is noisy.
func (b *bench) smallFiles() {
	b.race("one CheCluster", b.file("small-che.yaml", cheCluster(0)), "che.yq", 10**runs+1, 1)
	b.race("one class and its M3DBCluster", b.file("small-class.yaml", classAndConsumer("ssd-retain")), "zones.yq", 10**runs+1, 1)
}

// race times a migration and the yq script that does the same, and returns berth's timing.
func (b *bench) race(name, input, script string, runs int, target float64) timing {
	own, peer := b.alternate(runs, []string{*berth, "migrate", input}, []string{"yq", "--from-file", filepath.Join(*peers, script), input})
	must(sameObjects(own.output, peer.output))
	if sameObjects(own.output, input) == nil {
		log.Fatalf("%s: nothing was migrated", name)
	}
	b.speed(name, own, peer, target)
	return own
}

func (b *bench) growth() {
	shapes := []struct {
		name  string
		size  int
		input func(name string, n int) string
	}{
		{"stream", 2_000, func(name string, n int) string { return b.file(name+".yaml", stream(n, cheCluster)) }},
		{"List", 2_000, func(name string, n int) string { return b.file(name+".yaml", list(n, cheCluster)) }},
		{"folder", 1_000, func(name string, n int) string {
			for i := range n {
				b.file(fmt.Sprintf("%s/team-%d/che-%d.yaml", name, i/20, i), cheCluster(i))
			}
			return filepath.Join(b.dir, name)
		}},
		{"classes", 500, func(name string, n int) string {
			return b.file(name+".yaml", stream(n, func(i int) string { return classAndConsumer(fmt.Sprint("ssd-", i)) }))
		}},
	}
	for _, shape := range shapes {
		n := scaled(shape.size)
		small, large := b.alternate(*runs,
			[]string{*berth, "migrate", shape.input(shape.name+"-1", n)}, []string{*berth, "migrate", shape.input(shape.name+"-10", 10*n)})
		if few, many := small.count("fix"), large.count("fix"); few == 0 || many != 10*few {
			log.Fatalf("%s: %d fixes, and %d in ten times the input", shape.name, few, many)
		}
		b.tenfold(fmt.Sprintf("%s of %d", shape.name, 10*n), small, large)
	}
}

// keys grows one map, in each way that berth meets one: it edits beside the
// keys, writes them, or checks them.
func (b *bench) keys() {
	shapes := []struct {
		name, command string
		input         func(n int) string
	}{
		{"properties", "migrate", func(n int) string { return cheClusterWith(0, lines(n, "        CHE_SETTING_%d: \"on\"\n")) }},
		{"selector", "migrate", func(n int) string { return strings.Replace(cheCluster(0), "pool=", lines(n, "label-%d=a,")+"pool=", 1) }},
		{"labels", "check", func(n int) string {
			return strings.Replace(cheCluster(0), "  labels:\n", "  labels:\n"+lines(n, "    label-%d: a\n"), 1)
		}},
	}
	for _, shape := range shapes {
		command := func(n int) []string {
			return []string{*berth, shape.command, b.file(fmt.Sprintf("%s-%d.yaml", shape.name, n), shape.input(n))}
		}
		n := scaled(10_000)
		small, large := b.alternate(*runs, command(n), command(10*n))
		if large.count("fix") == 0 || large.count("error") > 0 {
			log.Fatalf("%s: no fix, or an error", shape.name)
		}
		b.tenfold(fmt.Sprintf("one map of %d keys: %s", 10*n, shape.name), small, large)
	}
}
