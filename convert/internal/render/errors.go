package render

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/trace"
)

// kustomize quotes literals, lines, patches and whole objects in its errors, and
// any may hold a password. So berth passes on only the causes that it knows to
// name no value.

var knownCauses = []*regexp.Regexp{
	regexp.MustCompile(`no matches for Id [^\s;"']+`),
	regexp.MustCompile(`no resource matches strategic merge patch \\*"[^\s"]+"`),
	regexp.MustCompile(`(may not add resource with an already registered id:|found multiple possible referrals:|multiple matches for Id) [^\s;"',]+`),
	regexp.MustCompile(`\w+ operation does not apply: doc is missing (path|key|from path): \\*"?/[^\s:"\\]*`),
	regexp.MustCompile(`testing value /[^\s:"\\]* failed`),
	regexp.MustCompile(`(nothing selected by|multiple matches for selector) [^\s"']+`),
	regexp.MustCompile("fieldPath `[^`\\s]+` is missing for replacement source [^\\s\"']+"),
	regexp.MustCompile(`unable to find( or create)? field \\*"[^\s"]+" in replacement target`),
	regexp.MustCompile(`resource with name \S+ does not match a config with the following GVK`),
	regexp.MustCompile(`expected kind (!= )?'\w+' for path '[^'\s]+'( but got '\w*')?`),
	regexp.MustCompile(`mapping key \\*"[\w./-]+\\*" already defined`),
	regexp.MustCompile(`missing (metadata\.name|kind|metadata) in object`),
	regexp.MustCompile(`(?i)unable to complete the copy, the accumulated size increase of copy is \d+, exceeding the limit \d+`),
	regexp.MustCompile(`var '?\{?\w+'? (already encountered|[^\n]{0,200}?cannot be mapped)`),
	regexp.MustCompile(`options\.index -?\d+ is out of bounds|wrong node kind: expected \w+ but got \w+|the key [\w./-]+ is given twice`),
	regexp.MustCompile(`(?i)unable to parse SM or JSON patch|must specify a target|patch and path can't be set at the same time|error creating target selector|` +
		`multiple Strategic-Merge Patches in one .patches. entry|replacements must specify a source and at least one target|target must specify resources to select|` +
		`delimiter option can only be used with scalar nodes|conflicting fieldspecs|namespace transformation produces ID conflict|unexpected kind|` +
		`expected sequence or mapping node|a configmap must have a name|file does not exist|cycle detected|unable to load builtin|invalid OpenAPI`),
}

var generatorFaults = [][2]string{
	{"invalid literal source", "a literal that is not KEY=VALUE"},
	{"invalid utf8", "an env file that is not UTF-8"},
	{"illegally repeats the key", "a key twice"},
	{"is not a valid key name", "an invalid key"},
	{"cannot merge or replace", "nothing to merge with or replace"},
	{"behavior must be merge or replace", "the name of another, and needs a behavior"},
	{"loading KV pairs", "a source that cannot be read"},
}

var oddField = regexp.MustCompile(`(?s)unknown field "\w*[^\w"].*`)

// withoutText is for the error of a kustomization that cannot be decoded. A stray literal reads as a field.
func withoutText(err error) error {
	return errors.New(oddField.ReplaceAllString(err.Error(), "an unknown field"))
}

// explain returns the cause in one of kustomize's nested errors.
func (b *builder) explain(err error) error {
	text := err.Error()
	for _, fault := range generatorFaults {
		if strings.Contains(text, fault[0]) {
			return fmt.Errorf("%s has %s", b.generatorIn(text), fault[1])
		}
	}
	for _, cause := range knownCauses {
		if found := cause.FindString(text); found != "" {
			found, _, _ = strings.Cut(found, "{")
			return errors.New(b.withNames(strings.NewReplacer(`\`, "", `"`, "").Replace(found)))
		}
	}
	return errors.New("`kustomize build` says why")
}

func (b *builder) withNames(text string) string {
	for _, k := range b.Kustomization.Parts() {
		text = strings.ReplaceAll(text, "'"+toKustomize(k.Dir)+"'", b.Name(k.Dir))
	}
	return text
}

// generatorIn names the generator that an error quotes from.
func (b *builder) generatorIn(text string) string {
	for _, k := range b.Kustomization.Parts() {
		for _, g := range k.Generators() {
			parts := slices.Concat(trace.Field(g.Node, "literals").Texts(), g.Sources(), []string{`Name:"` + g.Name() + `"`, " " + g.Name() + " "})
			if slices.ContainsFunc(parts, func(part string) bool { return part != "" && strings.Contains(text, part) }) {
				return g.String() + " in " + k.Object.File.Name
			}
		}
	}
	return "a generator"
}
