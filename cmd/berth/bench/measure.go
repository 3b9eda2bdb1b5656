//go:build bench && unix

package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// helpers are jobs for which the program starts itself.
var helpers = map[string]func(args []string) error{"measure": measure, "parse": parse, "jsonnet": evaluate}

func self() string {
	path, err := os.Executable()
	must(err)
	return path
}

// A timing is the wall time, CPU time and peak resident memory of a command.
type timing struct {
	seconds, cpu, megabytes float64
	output                  string // the file with its stdout; its stderr is in output+".err"
}

func (b *bench) time(runs int, command ...string) timing {
	b.count++
	output := b.file(fmt.Sprintf("output/%d-%s", b.count, filepath.Base(command[0])), "")
	all := make([]timing, runs)
	for i := range all {
		all[i].output = output
		out, err := exec.Command(self(), append([]string{"measure", output}, command...)...).CombinedOutput()
		if _, scanErr := fmt.Sscan(string(out), &all[i].seconds, &all[i].cpu, &all[i].megabytes); cmp.Or(err, scanErr) != nil {
			log.Fatalf("%q: %s%s", command, out, read(output+".err"))
		}
	}
	return median(all)
}

// alternate times two commands in turn, so that a busy spell costs both alike.
func (b *bench) alternate(runs int, first, second []string) (timing, timing) {
	var firsts, seconds []timing
	for range runs {
		firsts, seconds = append(firsts, b.time(1, first...)), append(seconds, b.time(1, second...))
	}
	return median(firsts), median(seconds)
}

func median(all []timing) timing {
	slices.SortFunc(all, func(x, y timing) int { return cmp.Compare(x.seconds, y.seconds) })
	return all[len(all)/2]
}

// measure runs a command from a small process of its own, because Linux starts
// a child's peak memory at its parent's.
func measure(args []string) error {
	cmd := exec.Command(args[1], args[2:]...)
	stdout, err := os.Create(args[0])
	must(err)
	stderr, err := os.Create(args[0] + ".err")
	must(err)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	start := time.Now()
	// A check exits 1 on the faults that its input is given.
	if err := cmd.Run(); err != nil && (args[2] != "check" || cmd.ProcessState.ExitCode() != 1) {
		return err
	}
	elapsed, peak := time.Since(start), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	fmt.Println(elapsed.Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), peak/1e6)
	return nil
}

// parse is the floor: it reads each document into nodes, on one core, and drops it.
func parse(args []string) error {
	f, err := os.Open(args[0])
	must(err)
	defer f.Close()
	for dec := yaml.NewDecoder(bufio.NewReader(f)); err == nil; {
		err = dec.Decode(new(yaml.Node))
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func read(name string) string {
	data, err := os.ReadFile(name)
	must(err)
	return string(data)
}

func (t timing) stdout() string { return read(t.output) }

// count returns the number before noun in berth's summary line, which leaves out most counts that are 0.
func (t timing) count(noun string) int {
	summary := regexp.MustCompile(`(?m)^berth: \d+ (error|fix).*`).FindString(read(t.output + ".err"))
	if summary == "" {
		log.Fatalf("%s.err has no summary", t.output)
	}
	m := regexp.MustCompile(` (\d+) ` + noun).FindStringSubmatch(summary)
	if m == nil {
		return 0
	}
	n, err := strconv.Atoi(m[1])
	must(err)
	return n
}

// sameObjects compares two files as kubectl would read them, in any order.
func sameObjects(a, b string) error {
	x, y := objects(a), objects(b)
	if len(x) != len(y) {
		return fmt.Errorf("%s has %d objects, but %s has %d", a, len(x), b, len(y))
	}
	for i := range x {
		if x[i] != y[i] {
			return fmt.Errorf("%s and %s differ:\n%s\n%s", a, b, x[i], y[i])
		}
	}
	return nil
}

func objects(name string) (all []string) {
	f, err := os.Open(name)
	must(err)
	defer f.Close()
	for dec := kubeyaml.NewYAMLOrJSONDecoder(f, 4096); ; {
		var object map[string]any
		err := dec.Decode(&object)
		if errors.Is(err, io.EOF) {
			slices.Sort(all)
			return all
		}
		must(err)
		if object != nil {
			text, err := json.Marshal(object)
			must(err)
			all = append(all, string(text))
		}
	}
}
