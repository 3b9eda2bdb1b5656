package placement

import (
	"errors"
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// A refusal is a selector with which the API server would refuse the pod.
type refusal struct {
	object        *manifest.Object
	at            manifest.Path
	cause, advice string
}

// checkValid reports a refusal. Matching such pods against nodes would only name the wrong cause.
func (j judge) checkValid(p *pods) bool {
	r := j.refusalOf(p)
	if r != nil && j.pass.IsSubject(r.object) && !j.isValidatedElsewhere(r.object) {
		j.pass.Report(rule.Finding{Severity: rule.Error, Object: r.object, At: r.at, Message: "the API server refuses the pod: " + r.cause, Advice: r.advice})
	}
	return r == nil
}

func (w *world) refusalOf(p *pods) *refusal {
	if slices.Contains(workload.Kinds, p.object.Kind) {
		for _, at := range []manifest.Path{p.at.Key("nodeSelector"), p.at.Key(workload.RequiredTerms...)} {
			if rest, n := firstUnquoted(p.object.Get(at)); n != nil {
				return &refusal{p.object, at.Key(rest...), fmt.Sprintf("%s is %s, not a string", n.Text(), n.Type()), "put it in quotes"}
			}
		}
		at := p.at.Key(workload.RequiredTerms...)
		if required := p.object.Get(at.Parent()); required.IsMap() && p.object.Get(at).IsEmpty() {
			return &refusal{p.object, at, "required node affinity has no nodeSelectorTerms", "add a term, or remove the block to allow every node"}
		}
	}
	for _, c := range p.constraints {
		if c.source != fromSelector {
			continue
		}
		if err := w.validate(c.terms); err != nil {
			return &refusal{c.object, c.at, err.Error(), "correct " + c.title}
		}
	}
	return nil
}

func (w *world) validate(terms []term) error {
	for _, t := range terms {
		for _, r := range t.MatchExpressions {
			if err := w.faults.Get(cacheKey(r), func() fault { return faultOf(allOf(r)) }).error; err != nil {
				return err
			}
		}
		for _, r := range t.MatchFields {
			if err := faultOf(term{MatchFields: []requirement{r}}).error; err != nil {
				return err
			}
		}
	}
	return nil
}

// A fault holds an error or nil.
type fault struct{ error }

// faultOf leaves out the index of a term's only requirement.
func faultOf(t term) fault { return fault{errors.Unwrap(generators.ValidateTerm(t))} }

// firstUnquoted returns the first number or boolean in n, and the path to it.
func firstUnquoted(n *manifest.Node) (manifest.Path, *manifest.Node) {
	if n.IsScalar() && !n.IsString() {
		return nil, n
	}
	for i, item := range n.Items() {
		if rest, found := firstUnquoted(item); found != nil {
			return manifest.Path{}.Index(i).Key(rest...), found
		}
	}
	for _, e := range n.Entries() {
		if rest, found := firstUnquoted(e.Value); found != nil {
			return manifest.Path{e.Key}.Key(rest...), found
		}
	}
	return nil, nil
}
