package legacy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/testfiles"
)

func TestReference(t *testing.T) { testfiles.Reference(t, "che-properties.md", propertyTables()) }

func propertyTables() string {
	var b strings.Builder
	table := func(title string, properties []Property, include func(Property) bool) {
		fmt.Fprintf(&b, "\n## %s\n\n| Property | v1 | v2 | Notes |\n|---|---|---|---|\n", title)
		for _, p := range properties {
			if include(p) {
				fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", namesCell(p.Name), fieldsCell(p.V1), fieldsCell(p.v2), p.Note)
			}
		}
	}
	table("Ignored by Che: migrated, with a warning", Migrated, func(p Property) bool { return p.Standing == ignoredByChe })
	table("Still read: migrated", Migrated, func(p Property) bool { return p.Standing == FeedsField && p.Merging != OnlyIfEqual })
	table("Still read: removed only when equal to the field", Migrated, func(p Property) bool { return p.Merging == OnlyIfEqual })
	table("Near equivalents: suggested, never edited", nearProperties, func(Property) bool { return true })
	b.WriteString("\n## Dead: reported, never edited\n\n")
	for _, name := range strings.Fields(deadPropertyNames) {
		fmt.Fprintf(&b, "- %s\n", namesCell("che."+name))
	}
	return b.String()
}

func namesCell(name string) string {
	cell := "`" + EnvName(name) + "`"
	for _, old := range slices.Sorted(maps.Keys(propertyAliases)) {
		if "che."+propertyAliases[old] == name {
			cell += ", alias `" + EnvName("che."+old) + "`"
		}
	}
	return cell
}

func fieldsCell(fields []Field) string {
	var cells []string
	for _, f := range fields {
		when := f.strategy
		switch {
		case f.until != 0:
			when = JoinClauses(when, fmt.Sprintf("up to 7.%d", f.until))
		case f.Since() != 0:
			when = JoinClauses(when, fmt.Sprintf("7.%d", f.Since()))
		}
		cells = append(cells, strings.TrimSuffix(fmt.Sprintf("`%s` (%s)", f.Path[1:], when), " ()"))
	}
	if cells == nil {
		return "none"
	}
	return strings.Join(cells, "<br>")
}

// A release's CRD has exactly those fields of the table that the table says it has.
func TestPropertyFieldsAreInTheCRDs(t *testing.T) {
	for _, release := range []int{42, 43, 121} {
		text := testfiles.Read(t, testfiles.Upstream(t, fmt.Sprintf("crds/checluster-7.%d.0.yaml", release)))
		crd := &manifest.File{Data: []byte(text)}
		manifest.Read(crd)
		for _, version := range crd.Objects()[0].Root.Get("spec", "versions").Items() {
			layout := map[string]*che.Layout{"v1": che.V1, "v2": che.V2}[version.Get("name").Text()]
			for _, p := range slices.Concat(Migrated, nearProperties) {
				for _, f := range p.FieldsIn(layout) {
					schema := schemaOfField(version.Get("schema", "openAPIV3Schema"), f.Path)
					if f.until == 0 && (schema != nil) != f.ExistsIn(che.Release{Min: release, Max: release}) {
						t.Errorf("7.%d, %s: the CRD has %s: %v", release, layout.Version, f.Path, schema != nil)
					}
					if schema != nil && f.quoted && schema.Get("type").Text() != "string" {
						t.Errorf("7.%d: %s is not a string", release, f.Path)
					}
				}
			}
		}
	}
}

func schemaOfField(schema *manifest.Node, path manifest.Path) *manifest.Node {
	for _, step := range path {
		schema = cmp.Or(schema.Get("properties", step), schema.Get("additionalProperties"))
	}
	return schema
}
