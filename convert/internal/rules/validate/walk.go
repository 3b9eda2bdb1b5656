package validate

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// The walk follows the compiled schema itself for names and types. That costs
// a fraction of copying each object for the library, and knows where it is.
// The library checks every other keyword.

func (c *checker) checkRoot(schema *jsonschema.Schema) {
	c.root = schema
	c.check(schema, c.object.Root, make(manifest.Path, 0, 16))
}

func (c *checker) check(s *jsonschema.Schema, n *manifest.Node, at manifest.Path) {
	s = resolve(s)
	if len(s.Types) > 0 && !slices.ContainsFunc(s.Types, func(t string) bool { return hasType(n, t) }) {
		if !c.guessing && !isVariable(n) {
			c.wrongType(s, n, at)
		}
		return
	}
	if items, ok := s.Items.(*jsonschema.Schema); ok {
		for i, item := range n.Items() {
			c.check(items, item, at.Index(i))
		}
	}
	if n.IsMap() {
		c.checkMap(s, n, at)
	}
	if !c.guessing && n.IsSet() && constrains(s) && !isVariable(n) {
		c.checkValue(s, n, at)
	}
}

func (c *checker) checkMap(s *jsonschema.Schema, n *manifest.Node, at manifest.Path) {
	others, _ := s.AdditionalProperties.(*jsonschema.Schema)
	if others == nil && s.Properties == nil && !isClosed(s) {
		return
	}
	var meant []string
	for e := range n.Members {
		member, known := s.Properties[e.Key]
		if !known {
			member = others
		}
		switch {
		case len(at) == 0 && e.Key == "status": // the server's to write
		case member == nil:
			meant = append(meant, c.unknown(s, e, append(at, e.Key)))
		case e.Value.IsSet(): // the API server prunes a null
			c.check(member, e.Value, append(at, e.Key))
		}
	}
	for _, name := range s.Required {
		if !c.partial && !c.guessing && !n.Get(name).IsSet() && !slices.Contains(meant, name) {
			c.missing(at, name)
		}
	}
}

func resolve(s *jsonschema.Schema) *jsonschema.Schema {
	for s.Ref != nil {
		s = s.Ref
	}
	return s
}

func isClosed(s *jsonschema.Schema) bool { return s.AdditionalProperties == false }

func hasType(n *manifest.Node, typ string) bool {
	_, isBool := n.Bool()
	switch typ {
	case "string":
		return n.IsString()
	case "object":
		return n.IsMap()
	case "array":
		return n.IsList()
	case "boolean":
		return isBool
	case "integer":
		_, ok := n.Int()
		return ok
	case "number":
		return n.IsScalar() && !n.IsString() && !isBool
	}
	return n.IsNull()
}

// variable matches what envsubst, Flux, kustomize, OpenShift templates and
// template engines replace before the API server sees it.
var variable = regexp.MustCompile(`\$[{(A-Za-z_]|\{\{`)

func isVariable(n *manifest.Node) bool {
	return n.IsString() && strings.ContainsAny(n.Text(), "${") && variable.MatchString(n.Text())
}

var typeNames = map[string]string{
	"string": "a string", "object": "a map", "array": "a list", "boolean": "true or false",
	"integer": "a whole number", "number": "a number", "null": "null",
}

// wrongType does not quote the value, which may be a password.
func (c *checker) wrongType(s *jsonschema.Schema, n *manifest.Node, at manifest.Path) {
	var want []string
	for _, t := range s.Types {
		want = append(want, typeNames[t])
	}
	advice := "write it as " + want[0]
	switch {
	case n.IsScalar() && slices.Contains(s.Types, "string"):
		advice = "put the value in quotes"
	case n.IsString() && json.Valid([]byte(n.Text())) && strings.ContainsAny(n.Text()[:1], typeOpeners[s.Types[0]]):
		advice = "take the quotes off the value"
	case n.IsMap() && s.Types[0] == "array":
		advice = `start each item with "- "`
	}
	c.report(rule.Error, at, fmt.Sprintf("%s must be %s, not %s", at, strings.Join(want, " or "), n.Type()), advice)
}

// typeOpeners are the characters with which the JSON of each type can start.
var typeOpeners = map[string]string{"object": "{", "array": "[", "boolean": "tf", "integer": "-0123456789", "number": "-0123456789"}

func (c *checker) missing(at manifest.Path, name string) {
	severity := rule.Error
	if len(c.object.File.Builds) > 0 {
		severity = rule.Warning // an overlay may add it
	}
	c.report(severity, at, fmt.Sprintf("%s is missing, and %s requires it", at.Key(name), c.source()), "add it")
}

// constrains reports whether s asks more of a value than its type and members.
func constrains(s *jsonschema.Schema) bool {
	return s.Enum != nil || s.Pattern != nil || s.Minimum != nil || s.Maximum != nil || s.ExclusiveMinimum != nil ||
		s.ExclusiveMaximum != nil || s.MultipleOf != nil || s.AllOf != nil || s.AnyOf != nil || s.OneOf != nil || s.Not != nil ||
		max(s.MinLength, s.MaxLength, s.MinItems, s.MaxItems, s.MinProperties, s.MaxProperties) >= 0
}

func (c *checker) checkValue(s *jsonschema.Schema, n *manifest.Node, at manifest.Path) {
	rest := s
	if !n.IsScalar() {
		rest = new(*s) // without what the walk has checked
		rest.Properties, rest.AdditionalProperties, rest.Required, rest.Items = nil, nil, nil, nil
		if c.partial || variable.Match(n.JSON()) {
			rest.AllOf, rest.AnyOf, rest.OneOf, rest.Not = nil, nil, nil, nil
		}
	}
	invalid, found := errors.AsType[*jsonschema.ValidationError](rest.Validate(plain(n)))
	if !found {
		return
	}
	if s.Enum != nil && !slices.Contains(s.Enum, any(n.Text())) && n.IsString() {
		c.notInEnum(s.Enum, n, at)
		return
	}
	var causes []string
	for _, cause := range leaves(invalid) {
		causes = append(causes, strings.TrimPrefix(cause.InstanceLocation+" "+cause.Message, " "))
	}
	c.report(rule.Error, at, fmt.Sprintf("%s is not valid in %s: %s", at, c.source(), strings.Join(slices.Compact(causes), "; ")), "correct the value")
}

func (c *checker) notInEnum(enum []any, n *manifest.Node, at manifest.Path) {
	var allowed []string
	for _, v := range enum {
		if text, ok := v.(string); ok && text != "" {
			allowed = append(allowed, text)
		}
	}
	advice := "use one of " + strings.Join(allowed, ", ")
	if near := rule.Nearest(n.Text(), allowed); near != "" {
		advice = fmt.Sprintf("did you mean %s?", near)
	}
	c.report(rule.Error, at, fmt.Sprintf("%s cannot be %q in %s", at, n.Text(), c.source()), advice)
}

// leaves returns the innermost causes, in an order that does not vary.
func leaves(err *jsonschema.ValidationError) (all []*jsonschema.ValidationError) {
	if len(err.Causes) == 0 {
		return append(all, err)
	}
	for _, cause := range err.Causes {
		all = append(all, leaves(cause)...)
	}
	slices.SortFunc(all, func(a, b *jsonschema.ValidationError) int {
		return strings.Compare(a.InstanceLocation+a.Message, b.InstanceLocation+b.Message)
	})
	return all
}

// plain returns a value as the library takes it, less the nulls in maps.
func plain(n *manifest.Node) any {
	switch b, isBool := n.Bool(); {
	case isBool:
		return b
	case n.IsString():
		return n.Text()
	case n.IsScalar():
		if text := n.JSON(); text[0] != '"' { // .inf and .nan are no JSON numbers
			return json.Number(text)
		}
		return n.Text()
	case n.IsList():
		items := []any{}
		for _, item := range n.Items() {
			items = append(items, plain(item))
		}
		return items
	case n.IsMap():
		members := map[string]any{}
		for e := range n.Members {
			if e.Value.IsSet() {
				members[e.Key] = plain(e.Value)
			}
		}
		return members
	}
	return nil
}
