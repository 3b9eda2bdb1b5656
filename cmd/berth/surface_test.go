package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-jsonnet"
	"github.com/urfave/cli/v2"

	"github.com/berth/berth/convert"
)

// TestSurface lists what users' code, scripts and configs may rely on, so that
// a change to any of it shows in the diff of one file.
func TestSurface(t *testing.T) {
	lines := slices.Concat(commandSurface(), fieldSurface("config", "spec", reflect.TypeFor[convert.Config]()),
		fieldSurface("report", "", reflect.TypeFor[convert.Result]()), jsonnetSurface(t))
	for _, r := range convert.Rules() {
		lines = append(lines, "rule "+r.ID)
	}
	for _, pkg := range []string{"convert", "convert/chart", "generators", "schemas"} {
		lines = append(lines, goSurface(t, pkg)...)
	}
	slices.Sort(lines)
	mustBeCurrent(t, "golden/surface.txt", strings.Join(lines, "\n")+"\n")
}

func commandSurface() (lines []string) {
	eachCommand(allCommands(), "", func(name string, c *cli.Command) {
		lines = append(lines, strings.TrimSpace("command "+name+" "+c.ArgsUsage))
		for _, f := range c.Flags {
			line := fmt.Sprintf("flag %s --%s", name, strings.Join(f.Names(), " -"))
			if values := listedValues(f.(cli.DocGenerationFlag).GetUsage()); values != nil {
				line += " " + strings.Join(values, "|")
			} else if _, isList := f.(*cli.StringSliceFlag); isList {
				line += " VALUE..."
			} else if takesValue(f) {
				line += " VALUE"
			}
			lines = append(lines, line)
		}
	})
	return lines
}

// fieldSurface lists the leaves of a type as JSON shows it.
func fieldSurface(topic, path string, t reflect.Type) (lines []string) {
	if t == reflect.TypeFor[convert.Related]() {
		t = reflect.TypeFor[[]convert.RelatedObject]()
	}
	if t == reflect.TypeFor[convert.Names]() {
		t = reflect.TypeFor[[]string]()
	}
	switch t.Kind() {
	case reflect.Slice:
		return fieldSurface(topic, path+"[]", t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "-" && f.IsExported() {
				lines = append(lines, fieldSurface(topic, strings.TrimPrefix(path+"."+name, "."), f.Type)...)
			}
		}
		return lines
	}
	return []string{fmt.Sprintf("%s %s %s", topic, path, t.Kind())}
}

// jsonnetSurface names the parameters too, since a call may pass them by name.
// Only the source tells those.
func jsonnetSurface(t *testing.T) (lines []string) {
	library := filepath.Join(repoRoot, "generators", "jsonnet", "berth")
	vm := jsonnet.MakeVM()
	vm.Importer(&jsonnet.FileImporter{JPaths: []string{library}})
	out, err := vm.EvaluateAnonymousSnippet("surface", `
		local leaves(path, v) =
			if std.isObject(v) then std.flatMap(function(k) leaves(path + [k], v[k]), std.objectFieldsAll(v)) else [path];
		leaves([], import 'main.libsonnet')`)
	must(t, err)
	var paths [][]string
	must(t, json.Unmarshal([]byte(out), &paths))
	sources := readTree(t, library)
	for _, path := range paths {
		declared := regexp.MustCompile(`\b` + path[len(path)-1] + `(\(.*\))?::`).FindStringSubmatch(sources[path[0]+".libsonnet"])
		if declared == nil {
			t.Fatalf("cannot find where %s is declared", path)
		}
		lines = append(lines, "jsonnet "+strings.Join(path, ".")+declared[1])
	}
	return lines
}

func goSurface(t *testing.T, pkg string) (lines []string) {
	names, err := filepath.Glob(filepath.Join(repoRoot, pkg, "*.go"))
	must(t, err)
	add := func(format string, args ...any) { lines = append(lines, "go "+pkg+" "+fmt.Sprintf(format, args...)) }
	for _, name := range slices.DeleteFunc(names, func(n string) bool { return strings.HasSuffix(n, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		must(t, err)
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.FuncDecl:
				signature := n.Name.Name + strings.TrimPrefix(types.ExprString(n.Type), "func")
				if n.Recv == nil {
					add("func %s", signature)
				} else if receiver := types.ExprString(n.Recv.List[0].Type); ast.IsExported(strings.TrimPrefix(receiver, "*")) {
					add("func (%s) %s", receiver, signature)
				}
			case *ast.ValueSpec:
				for _, name := range n.Names {
					add("value %s", name)
				}
			case *ast.TypeSpec:
				for _, member := range typeMembers(n.Type) {
					add("type %s %s", n.Name, member)
				}
			default:
				return true
			}
			return false
		})
	}
	return lines
}

func typeMembers(t ast.Expr) []string {
	s, ok := t.(*ast.StructType)
	if !ok {
		return []string{types.ExprString(t)}
	}
	members := []string{"struct"}
	for _, f := range s.Fields.List {
		declared := types.ExprString(f.Type)
		if f.Tag != nil {
			declared += " " + f.Tag.Value
		}
		if f.Names == nil {
			members = append(members, "struct, embedded "+declared)
		}
		for _, name := range f.Names {
			members = append(members, "struct, "+name.Name+" "+declared)
		}
	}
	return members
}
