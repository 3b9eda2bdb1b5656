//go:build bench && unix

package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/go-jsonnet"
)

// jsonnet times a call of the library in go-jsonnet, less what it costs to read
// and print the objects. yq checks the result, and shows how fast the machine is.
func (b *bench) jsonnet() {
	_, class, _ := strings.Cut(classAndConsumer("ssd-retain"), "---\n")
	functions := []struct {
		name, call, script string
		object             func(i int) string
		milliseconds       float64
	}{
		{"che.migrate", "[berth.che.migrate(o)]", "che.yq", cheCluster, 4},
		{"storage.perZone", "[o] + berth.storage.perZone(o)", "zones.yq", func(int) string { return class }, 5},
	}
	n := scaled(300)
	for _, f := range functions {
		input := b.file(f.name+".yaml", stream(n, f.object))
		command := func(name, call string) []string {
			return []string{self(), "jsonnet", b.file(name+".jsonnet", "local berth = import 'berth/main.libsonnet';\n"+
				"std.flatMap(function(o) "+call+", ["+strings.Join(objects(input), ",\n")+"])")}
		}
		own, idle := b.alternate(*runs, command(f.name, f.call), command("idle", "[o]"))
		peer := b.time(*runs, "yq", "--from-file", filepath.Join(*peers, f.script), input)
		must(sameObjects(own.output, peer.output))
		each := 1000 * (own.cpu - idle.cpu) / float64(n)
		b.row(fmt.Sprintf("%d calls of %s in Jsonnet", n, f.name), own.String(), "yq "+peer.String(),
			fmt.Sprintf("%.1f ms of CPU a call", each), fmt.Sprintf("at most %g ms", f.milliseconds), each <= f.milliseconds)
	}
}

// evaluate prints the items of the array that a Jsonnet file gives.
func evaluate(args []string) error {
	vm := jsonnet.MakeVM()
	vm.Importer(&jsonnet.FileImporter{JPaths: []string{filepath.Join("generators", "jsonnet")}})
	items, err := vm.EvaluateFileStream(args[0])
	fmt.Print(strings.Join(items, ""))
	return err
}
