// Package validate checks objects against a CRD in the input or, without one,
// against berth's own schemas.
package validate

import (
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A Type is a kind of object in one version.
type Type struct {
	Kind    manifest.Kind
	Version string
}

func (t Type) apiVersion() string { return t.Kind.Group + "/" + t.Version }

// Options hold what only the packages of the systems know.
type Options struct {
	// PatchType returns the type of a document that lacks its apiVersion or
	// kind, or zero if that cannot be told.
	PatchType func(*manifest.Object) Type
	// Retired says what to do with a field that only older releases have, or
	// returns "", and whether the target release is one of them.
	Retired func(o *manifest.Object, field manifest.Path) (advice string, isKept bool)
	// TooNew reports the fields that a built-in schema has and the target release lacks.
	TooNew func(*manifest.Object) []rule.Finding
}

// Schema reports wrong types, wrong values and unknown fields.
func Schema(opts Options) rule.Rule {
	var compiled rule.Memo[*manifest.Node, compilation]
	var misspelt typos
	return rule.Rule{
		ID:       "schema",
		Doc:      "Find wrong types and unknown fields, by the input's CRD or a built-in schema.",
		Default:  "checks",
		Deployed: true,
		Run: func(p *rule.Pass) {
			crds := crdsByKind(p.All(rule.CRD))
			mayHaveFault := func(o *manifest.Object) bool {
				return isUntyped(o) || intendedKind(o) != "" || builtIn(Type{o.Kind, o.Version()}) != nil || crds[o.Kind] != nil
			}
			p.Each(p.ObjectsWhere(mayHaveFault), func(p *rule.Pass, o *manifest.Object) {
				c := checker{Pass: p, object: o, typ: Type{o.Kind, o.Version()}, partial: o.Name == "" && !o.Has(generateName)}
				if isUntyped(o) {
					c.typ, c.partial = opts.PatchType(o), true
				}
				c.partial = c.partial || o.MayBePartial()
				c.retired = opts.Retired
				c.checkKind()
				c.chooseCRD(crds[c.typ.Kind])
				// A large schema takes long to compile, and most objects have nothing in scope.
				if c.crd != nil && c.placementOnly && !o.Changed() && !misspelt.areIn(o.Root) {
					return
				}
				if schema := c.schema(&compiled); schema != nil {
					c.checkRoot(schema)
					if c.crd == nil {
						for _, f := range opts.TooNew(o) {
							p.Report(f)
						}
					}
				}
			})
		},
	}
}

func isUntyped(o *manifest.Object) bool { return o.APIVersion == "" || o.Kind == manifest.Bare }

var generateName = manifest.Path{"metadata", "generateName"}

// A checker checks one object.
type checker struct {
	*rule.Pass
	object *manifest.Object
	typ    Type
	// crd is nil if the built-in schema is used.
	crd     *manifest.Object
	root    *jsonschema.Schema
	retired func(*manifest.Object, manifest.Path) (advice string, isKept bool)
	// placementOnly is set where the CRD was merely found in a folder.
	placementOnly bool
	// partial marks a patch, which need not have the required fields.
	partial bool
	// guessing is set below a misspelt field, where the schema is that of the likely one.
	guessing bool
}

// schema returns the schema for the object, if there is one.
func (c *checker) schema(compiled *rule.Memo[*manifest.Node, compilation]) *jsonschema.Schema {
	if c.crd == nil {
		return builtIn(c.typ)
	}
	node, served := crdSchema(c.crd, c.typ.Version)
	if !served {
		c.notServed()
		return nil
	}
	if node == nil {
		return builtIn(c.typ)
	}
	result := compiled.Get(node, func() compilation {
		schema, err := compileCRD(c.crd, node)
		return compilation{schema, err}
	})
	schema, err := result.schema, result.err
	if err != nil && !c.placementOnly {
		// Placed at the CRD, this is reported once however many objects it has.
		c.Report(rule.Finding{
			Severity: rule.Warning, Object: c.crd, Line: node.Line(),
			Message: fmt.Sprintf("the schema of %s cannot be used: %v", c.typ.Version, err),
			Advice:  "correct the CRD; until then berth uses its own schema, if it has one",
		})
		c.crd = nil
		return builtIn(c.typ)
	}
	return schema
}

func (c *checker) notServed() {
	at := manifest.Path{"apiVersion"}
	severity := rule.Warning
	if c.written(at) {
		severity = rule.Error
	}
	c.report(severity, at, fmt.Sprintf("%s does not serve %s", c.source(), c.typ.Version),
		fmt.Sprintf("upgrade the operator and give berth its CRD, or use a version that this one serves: %s", strings.Join(servedVersions(c.crd), ", ")))
}

// source names the schema for a message.
func (c *checker) source() string {
	if c.crd != nil {
		return "the CRD in " + c.crd.File.Name
	}
	return c.typ.Kind.Name + " " + c.typ.Version
}

// written reports whether a fix put the value at path there.
func (c *checker) written(at manifest.Path) bool {
	before := c.object.Input
	if c.object.Source != nil {
		before = c.object.Source.Input
	}
	return c.object.Written(at) && !before.Get(at...).Equal(c.object.Get(at))
}

// report drops a finding that is out of scope.
func (c *checker) report(severity rule.Severity, at manifest.Path, message, advice string) {
	if c.inScope(at) {
		c.reportAlways(severity, at, message, advice)
	}
}

func (c *checker) reportAlways(severity rule.Severity, at manifest.Path, message, advice string, causes ...rule.Cause) {
	// at.Key copies the path, which the walk goes on to reuse.
	c.Report(rule.Finding{Severity: severity, Object: c.object, At: at.Key(), Message: message, Advice: advice, Causes: causes})
}
