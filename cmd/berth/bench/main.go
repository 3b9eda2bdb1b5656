//go:build bench && unix

// Bench times berth beside yq on generated input, checks that both give the
// same objects, and prints each figure with its target.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"
)

var (
	berth = flag.String("berth", "./berth", "the binary to time")
	peers = flag.String("peers", "cmd/berth/bench/peers", "the folder with che.yq and zones.yq")
	scale = flag.Float64("scale", 1, "multiplies every input size; the targets are for 1")
	runs  = flag.Int("runs", 3, "runs of each command, of which the median counts")
	only  = flag.String("only", "", "run only the measurements that match this regular expression")
	repos = flag.String("repos", "", "also time a check of these folders, separated as in PATH")
	keep  = flag.String("keep", "", "generate the input in this folder and leave it there")
)

func main() {
	log.SetFlags(0)
	if len(os.Args) > 2 && helpers[os.Args[1]] != nil {
		must(helpers[os.Args[1]](os.Args[2:]))
		return
	}
	flag.Parse()
	b := &bench{dir: *keep, table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	if b.dir == "" {
		var err error
		b.dir, err = os.MkdirTemp("", "berth-bench")
		must(err)
		defer os.RemoveAll(b.dir)
	}
	yq := b.time(1, "yq", "--version").stdout()
	if !strings.Contains(yq, "mikefarah") {
		log.Fatalf("the yq on PATH is not Mike Farah's: %s", yq)
	}
	fmt.Printf("%s%s%s/%s, %d cores, scale %g, median of %d runs\n\n",
		b.time(1, *berth, "--version").stdout(), yq, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), *scale, *runs)

	fmt.Fprintln(b.table, "MEASUREMENT\tBERTH\tBESIDE\tRESULT\tTARGET\t")
	for _, m := range measurements {
		if regexp.MustCompile(*only).MatchString(m.name) {
			log.Println("measuring", m.name)
			m.run(b)
		}
	}
	must(b.table.Flush())
}

var measurements = []struct {
	name string
	run  func(*bench)
}{
	{"checlusters", (*bench).cheClusters},
	{"mixed", (*bench).mixedStream},
	{"small", (*bench).smallFiles},
	{"growth", (*bench).growth},
	{"keys", (*bench).keys},
	{"repository", (*bench).repositories},
	{"helm", (*bench).helm},
	{"commands", (*bench).commands},
	{"export", (*bench).export},
	{"placement", (*bench).placement},
	{"runbook", (*bench).runbook},
	{"jsonnet", (*bench).jsonnet},
}

type bench struct {
	dir   string
	table *tabwriter.Writer
	count int // of commands timed, to name their output
}

func scaled(n int) int { return max(int(float64(n)**scale), 1) }

func (b *bench) speed(name string, own, peer timing, target float64) {
	ratio := peer.seconds / own.seconds
	b.row(name, own.String(), "yq "+peer.String(), fmt.Sprintf("%.1fx as fast", ratio), fmt.Sprintf("at least %gx", target), ratio >= target)
}

// tenfold adds a row for two timings, the second on ten times the input.
func (b *bench) tenfold(name string, small, large timing) {
	slower, larger := large.seconds/small.seconds, large.megabytes/small.megabytes
	b.row(name, large.String(), "a tenth "+small.String(),
		fmt.Sprintf("%.1fx time, %.1fx memory", slower, larger), "at most 12x", max(slower, larger) <= 12)
}

func (b *bench) row(name, own, beside, result, target string, met bool) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
	}
	fmt.Fprintln(b.table, strings.Join([]string{name, own, beside, result, target, verdict}, "\t"))
}

func (b *bench) file(name, text string) string {
	name = filepath.Join(b.dir, name)
	must(os.MkdirAll(filepath.Dir(name), 0o755))
	must(os.WriteFile(name, []byte(text), 0o644))
	return name
}

func (t timing) String() string {
	return fmt.Sprintf("%s, %.0f MB", time.Duration(t.seconds*1e9).Round(time.Millisecond), t.megabytes)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
