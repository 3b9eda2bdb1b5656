package convert

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// configKinds says where each kind of config keeps its settings.
var configKinds = map[string]struct{ apiVersion, settings string }{
	"Migration": {"berth/v1", "spec"},
	"Check":     {"berth/v1", "spec"},
	"ConfigMap": {"v1", "data"},
}

// ParseConfig reads a berth/v1 Migration or Check, or a ConfigMap whose keys
// are the same settings. A list may be written as comma-separated text.
//
// It checks names and types, not values: call Validate once flags have had
// their say. An error that has a place reads "line N: cause" and wraps the cause.
func ParseConfig(data []byte) (Config, error) {
	root, err := configRoot(data)
	if err != nil {
		return Config{}, err
	}
	settings, err := configSettings(root)
	if err != nil {
		return Config{}, err
	}
	cfg := Config{Check: root.Get("kind").Text() == "Check"}
	if err := readFields(&cfg, settings); err != nil {
		return Config{}, err
	}
	return cfg, nil
}

// readFields stores the members of a map in the struct that into points at.
func readFields(into any, settings *manifest.Node) error {
	fields := fieldsOf(into)
	for _, e := range settings.Entries() {
		field, known := fields[e.Key]
		if !known {
			return atLine(e.Line, unknownField(e.Key, slices.Sorted(maps.Keys(fields))))
		}
		var err error
		switch field := field.(type) {
		case *[]Cluster:
			*field, err = readItems(e, func(c *Cluster, line int) error { c.line = line; return c.validate() })
		case *[]Deploy:
			*field, err = readItems(e, func(d *Deploy, line int) error { d.line = line; return nil })
		case *map[string]string:
			if err = into.(*Deploy).readSet(e.Value); err != nil {
				err = atLine(e.Line, fmt.Errorf("%s: %w", e.Key, err))
			}
		default:
			if err = setField(field, e.Value); err != nil {
				err = atLine(e.Line, fmt.Errorf("%s: %w", e.Key, err))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readItems reads a list of maps, and has finish look at each.
func readItems[T any](list manifest.Entry, finish func(item *T, line int) error) ([]T, error) {
	if list.Value.IsSet() && !list.Value.IsList() {
		return nil, atLine(list.Line, fmt.Errorf("%s: must be a list, not %s", list.Key, list.Value.Type()))
	}
	items := make([]T, len(list.Value.Items()))
	for i, n := range list.Value.Items() {
		if !n.IsMap() {
			fields := strings.Join(slices.Sorted(maps.Keys(fieldsOf(&items[i]))), ", ")
			return nil, atLine(n.Line(), fmt.Errorf("%s: an item must be a map, not %s; the fields are %s", list.Key, n.Type(), fields))
		}
		if err := readFields(&items[i], n); err != nil {
			return nil, err
		}
		if err := finish(&items[i], n.Line()); err != nil {
			return nil, atLine(n.Line(), err)
		}
	}
	return items, nil
}

func configRoot(data []byte) (*manifest.Node, error) {
	f := &manifest.File{Data: data, Settings: true}
	manifest.Read(f)
	objects := f.Objects()
	switch {
	case len(f.Errors) > 0:
		return nil, atLine(f.Errors[0].Line, fmt.Errorf("%s; %s", f.Errors[0].Message, f.Errors[0].Advice))
	case f.Form != manifest.Plain:
		return nil, errors.New("the config is a template or is encrypted; give berth the plain YAML")
	case len(objects) == 0:
		return nil, errors.New(`the config is empty; it needs at least "apiVersion: berth/v1" and "kind: Migration"`)
	case len(objects) > 1:
		return nil, atLine(objects[1].Root.Line(), errors.New("a config is one object, and a second starts here"))
	}
	if twice := objects[0].Root.Duplicates(); len(twice) > 0 {
		return nil, atLine(objects[0].Line(twice[0]), fmt.Errorf("%s is given twice; keep one", twice[0]))
	}
	return objects[0].Root, nil
}

// configSettings checks what stands around the settings and returns them.
func configSettings(root *manifest.Node) (*manifest.Node, error) {
	kind, version := root.Get("kind"), root.Get("apiVersion")
	if !kind.IsString() || kind.IsEmpty() {
		return nil, atLine(root.Line(), errors.New(`the config has no kind; start it with "apiVersion: berth/v1" and "kind: Migration", and put the settings under spec`))
	}
	if err := oneOf("kind", kind.Text(), slices.Sorted(maps.Keys(configKinds))...); err != nil {
		return nil, atLine(kind.Line(), err)
	}
	want := configKinds[kind.Text()]
	if version.Text() != want.apiVersion {
		return nil, atLine(max(version.Line(), root.Line()), fmt.Errorf("the apiVersion of a %s is %s, not %q", kind.Text(), want.apiVersion, version.Text()))
	}
	allowed := []string{"apiVersion", "kind", "metadata", want.settings}
	for _, e := range root.Entries() {
		_, isSetting := fieldsOf(new(Config))[e.Key]
		switch {
		case isSetting:
			return nil, atLine(e.Line, fmt.Errorf("%s belongs under %s", e.Key, want.settings))
		case !slices.Contains(allowed, e.Key):
			return nil, atLine(e.Line, unknownField(e.Key, allowed))
		case e.Key == want.settings && e.Value.IsSet() && !e.Value.IsMap():
			return nil, atLine(e.Line, fmt.Errorf("%s must be a map, not %s", e.Key, e.Value.Type()))
		}
	}
	return root.Get(want.settings), nil
}

// fieldsOf returns a pointer to each field of a struct, under its name in a file.
func fieldsOf(pointer any) map[string]any {
	fields := map[string]any{}
	for field, value := range reflect.ValueOf(pointer).Elem().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" && field.IsExported() {
			fields[name] = value.Addr().Interface()
		}
	}
	return fields
}

// setField takes values as they were typed, so that 7.60 does not become 7.6.
func setField(field any, value *manifest.Node) (err error) {
	if !value.IsSet() {
		return nil
	}
	switch field := field.(type) {
	case *[]string:
		*field, err = listSetting(value)
	case *bool:
		*field, err = boolSetting(value)
	case *string:
		if *field = strings.TrimSpace(value.Text()); !value.IsScalar() {
			err = fmt.Errorf("must be text, as the flag takes it, not %s", value.Type())
		}
	}
	return err
}

func boolSetting(value *manifest.Node) (bool, error) {
	if b, ok := value.Bool(); ok {
		return b, nil
	}
	b, err := strconv.ParseBool(strings.TrimSpace(value.Text()))
	if err != nil {
		return false, fmt.Errorf("must be true or false, not %s", value.JSON())
	}
	return b, nil
}

func listSetting(value *manifest.Node) (list []string, err error) {
	if value.IsMap() {
		return nil, errors.New("must be a list, not a map")
	}
	for name := range strings.SplitSeq(value.Text(), ",") {
		if name = strings.TrimSpace(name); name != "" {
			list = append(list, name)
		}
	}
	for i, item := range value.Items() {
		if !item.IsScalar() {
			return nil, fmt.Errorf("item %d must be text, not %s", i+1, item.Type())
		}
		list = append(list, item.Text())
	}
	return list, nil
}

func unknownField(name string, known []string) error {
	if near := rule.Nearest(name, known); near != "" {
		return fmt.Errorf("unknown field %q; did you mean %q?", name, near)
	}
	return fmt.Errorf("unknown field %q; the fields are %s", name, strings.Join(known, ", "))
}

func atLine(line int, cause error) error { return fmt.Errorf("line %d: %w", line, cause) }
