package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/go-jsonnet"
	"go.yaml.in/yaml/v2"

	"github.com/berth/berth/generators"
)

// Jsonnet says how to evaluate the Jsonnet files that are asked for by name.
type Jsonnet struct {
	// Paths are searched for imports, the last one first.
	Paths []string
	// These map names to strings or to code.
	ExtStr, ExtCode, TLAStr, TLACode map[string]string
	// Trace gets what std.trace prints.
	Trace io.Writer
	// Timeout ends an evaluation. Zero means no limit.
	Timeout time.Duration
	// OneLine asks for JSON with every object on line 1, instead of a YAML stream.
	OneLine bool
}

// IsJsonnet reports whether a file of this name is evaluated, not just read.
func IsJsonnet(name string) bool {
	return slices.Contains([]string{".jsonnet", ".libsonnet"}, strings.ToLower(filepath.Ext(name)))
}

// evaluateHere returns the objects of a Jsonnet file as text.
func (j Jsonnet) evaluateHere(name string) ([]byte, error) {
	vm := jsonnet.MakeVM()
	vm.Importer(&importer{disk: jsonnet.FileImporter{JPaths: j.Paths}, builtIn: map[string]jsonnet.Contents{}})
	vm.SetTraceOut(j.Trace)
	for _, vars := range []struct {
		values map[string]string
		set    func(name, value string)
	}{{j.ExtStr, vm.ExtVar}, {j.ExtCode, vm.ExtCode}, {j.TLAStr, vm.TLAVar}, {j.TLACode, vm.TLACode}} {
		for name, value := range vars.values {
			vars.set(name, value)
		}
	}
	text, err := vm.EvaluateFile(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", name, brief(err))
	}

	var value any
	d := json.NewDecoder(strings.NewReader(text))
	d.UseNumber()
	if err := d.Decode(&value); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var stream documents
	if err := stream.add(value, "$"); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return stream.marshal(j.OneLine)
}

type documents []map[string]any

func (docs documents) marshal(oneLine bool) ([]byte, error) {
	marshal, separator := yaml.Marshal, "---\n"
	if oneLine {
		marshal, separator = json.Marshal, " "
	}
	texts := make([][]byte, len(docs))
	for i, doc := range docs {
		var err error
		if texts[i], err = marshal(doc); err != nil {
			return nil, err
		}
	}
	return bytes.Join(texts, []byte(separator)), nil
}

// add takes the objects out of arrays, Lists and, as Tanka does, maps of them.
func (docs *documents) add(value any, at string) error {
	switch v := value.(type) {
	case nil:
		return nil
	case []any:
		for i, item := range v {
			if err := docs.add(item, fmt.Sprintf("%s[%d]", at, i)); err != nil {
				return err
			}
		}
		return nil
	case map[string]any:
		_, hasKind := v["kind"].(string)
		if v["kind"] == "List" {
			return docs.add(v["items"], at+".items")
		}
		if hasKind || v["apiVersion"] != nil || v["spec"] != nil {
			*docs = append(*docs, v)
			return nil
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if err := docs.add(v[key], at+"."+key); err != nil {
				return err
			}
		}
		return nil
	}
	return errors.New(at + " is not a Kubernetes object; the file must give an object, an array, a List or a map of these")
}

// brief leaves the frames inside the library and the engine out of a stack trace.
func brief(err error) string {
	message, trace, _ := strings.Cut(strings.TrimSpace(err.Error()), "\n\t")
	lines := []string{withoutValues(strings.TrimPrefix(strings.TrimPrefix(message, "RUNTIME ERROR: "), "berth: "))}
	for frame := range strings.SplitSeq(trace, "\n") {
		place, _, _ := strings.Cut(strings.TrimSpace(frame), "\t")
		if line := "  at " + place; strings.Contains(place, ":") && !strings.HasPrefix(place, "<") && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if strings.HasPrefix(lines[0], "max stack frames exceeded") || strings.HasPrefix(lines[0], "max manifest depth exceeded") {
		if len(lines) == 1 {
			return tooDeep
		}
		return fmt.Sprintf("%s (%s)", tooDeep, strings.TrimSpace(lines[1]))
	}
	return strings.Join(lines, "\n")
}

// quotations are where the engine repeats the source or a value, which may hold a password.
var quotations = []struct {
	pattern *regexp.Regexp
	instead string
}{
	{regexp.MustCompile(`(?s)\n\n.*`), ""}, // the lines at fault
	{regexp.MustCompile(`(?s)\((STRING_\w+|VERBATIM_STRING_\w+|IDENTIFIER|NUMBER), ".*"\)`), "$1"},
	{regexp.MustCompile(`(?s)^.* (is not a base \d+ integer)`), "a string $1"},
	{regexp.MustCompile(`(?s)^(Assertion failed)\. .* != .*`), "$1: the two values differ"},
	{regexp.MustCompile(`(?s)^(failed to parse (JSON|YAML)): .*`), "$1"},
	{regexp.MustCompile(`(?s)^[{\[].*[}\]]$`), "the file raises an error whose value is an object or an array"},
}

func withoutValues(message string) string {
	for _, q := range quotations {
		message = q.pattern.ReplaceAllString(message, q.instead)
	}
	return message
}

const (
	builtInRoot = "<built-in>/"
	// libraryHome is where jb puts the library, besides under its short name.
	libraryHome = "github.com/berth/berth/generators/jsonnet/"
)

// An importer falls back on the built-in library. A vendored copy comes first,
// so that a file gives the same objects here as under jsonnet.
type importer struct {
	disk    jsonnet.FileImporter
	builtIn map[string]jsonnet.Contents // the VM wants the same value for a file each time
}

func (m *importer) Import(from, name string) (contents jsonnet.Contents, foundAt string, err error) {
	file := strings.TrimPrefix(name, libraryHome)
	if inside, ok := strings.CutPrefix(from, builtInRoot); ok {
		file = path.Join(path.Dir(inside), name)
	} else if contents, foundAt, err = m.disk.Import(from, name); err == nil {
		return contents, foundAt, nil
	}
	if _, ok := m.builtIn[file]; !ok {
		data, missing := fs.ReadFile(generators.JsonnetLibrary(), file)
		if missing != nil {
			return contents, "", cmp.Or(err, missing)
		}
		m.builtIn[file] = jsonnet.MakeContentsRaw(data)
	}
	return m.builtIn[file], builtInRoot + file, nil
}
