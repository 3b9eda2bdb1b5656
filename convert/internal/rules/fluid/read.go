package fluid

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kjson "sigs.k8s.io/json"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

var preferredTerms = manifest.ParsePath("affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution")

// constraints are what a Dataset or a pod asks of a node.
type constraints struct {
	selector    map[string]string
	terms       []corev1.NodeSelectorTerm // nil if there is no required affinity
	preferred   []corev1.PreferredSchedulingTerm
	tolerations []corev1.Toleration
}

// A fault is an invalid value in an object.
type fault struct {
	at  manifest.Path
	err error
	// shape marks a wrong type or an unknown field, which the schema rule reports too.
	shape bool
}

// A reader decodes the values of one object, and keeps the first fault.
type reader struct {
	*manifest.Object
	fault *fault
}

func readDataset(o *manifest.Object) (c constraints, f *fault) {
	r := reader{Object: o}
	c.terms = r.terms(Terms)
	r.decode(Tolerations, &c.tolerations)
	r.check(Tolerations, generators.ValidateTolerations(c.tolerations))
	for _, e := range o.Get(Terms[:2]).Entries() {
		if e.Key != "required" {
			r.misshapen(Terms[:2].Key(e.Key), fmt.Errorf(`a Dataset's nodeAffinity has no field %q; its only one is "required"`, e.Key))
		}
	}
	return c, r.fault
}

func readPod(o *manifest.Object) (c constraints, f *fault) {
	r, spec := reader{Object: o}, workload.PodSpec(o)
	c.terms = r.terms(spec.Key(workload.RequiredTerms...))
	r.decode(spec.Key("nodeSelector"), &c.selector)
	r.check(spec.Key("nodeSelector"), generators.ValidateNodeSelector(c.selector))
	r.decode(spec.Key(preferredTerms...), &c.preferred)
	r.decode(spec.Key("tolerations"), &c.tolerations)
	return c, r.fault
}

func (r *reader) check(at manifest.Path, err error) {
	if err != nil && r.fault == nil {
		r.fault = &fault{at: at, err: err}
	}
}

func (r *reader) misshapen(at manifest.Path, err error) {
	if r.fault == nil {
		r.fault = &fault{at: at, err: err, shape: true}
	}
}

func (r *reader) terms(at manifest.Path) (terms []corev1.NodeSelectorTerm) {
	for _, above := range []manifest.Path{at.Parent().Parent(), at.Parent()} {
		if n := r.Get(above); n.IsSet() && !n.IsMap() {
			r.misshapen(above, fmt.Errorf("%s is %s, not a map", above[len(above)-1], n.Type()))
		}
	}
	if r.Has(at.Parent()) {
		r.decode(at, &terms)
		r.check(at, generators.ValidateTerms(terms))
	}
	return terms
}

// decode is strict, as a misspelt field would be lost when the value is written back.
func (r *reader) decode(at manifest.Path, into any) {
	n := r.Get(at)
	if !n.IsSet() {
		return
	}
	unknown, err := kjson.UnmarshalStrict(n.JSON(), into)
	if err != nil {
		r.misshapen(at, cmp.Or(unquoted(n), fmt.Errorf("%s has the wrong shape for %s", manifest.Inline(n), at[len(at)-1])))
	} else if len(unknown) > 0 {
		r.misshapen(at, fmt.Errorf("%s has an %s", at[len(at)-1], strings.TrimPrefix(unknown[0].Error(), "json: ")))
	}
}

// unquoted names the first number or boolean in n that should be a string.
func unquoted(n *manifest.Node) (err error) {
	if n.IsScalar() && !n.IsString() {
		return fmt.Errorf("%s is %s, where a quoted string is needed", n.Text(), n.Type())
	}
	for _, item := range n.Items() {
		err = cmp.Or(err, unquoted(item))
	}
	for _, e := range n.Entries() {
		if e.Key != "tolerationSeconds" && e.Key != "weight" {
			err = cmp.Or(err, unquoted(e.Value))
		}
	}
	return err
}

// describe words an affinity for a message, as in "cache In [ssd] or cache In [mem]".
func describe(terms []corev1.NodeSelectorTerm) string {
	const shown = 3
	var alternatives []string
	for _, term := range terms[:min(len(terms), shown)] {
		var parts []string
		for _, list := range [][]corev1.NodeSelectorRequirement{term.MatchExpressions, term.MatchFields} {
			for _, r := range list {
				part := r.Key + " " + string(r.Operator)
				if len(r.Values) > 0 {
					part += " [" + strings.Join(r.Values, ", ") + "]"
				}
				parts = append(parts, part)
			}
		}
		alternatives = append(alternatives, strings.Join(parts, " and "))
	}
	if len(terms) > shown {
		alternatives = append(alternatives, fmt.Sprintf("%d more", len(terms)-shown))
	}
	return strings.Join(alternatives, ", or ")
}
