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

// checkValid reports a selector with which the API server would refuse the
// pod. Matching it against nodes would then only name the wrong cause.
func (j judge) checkValid(p *pods) bool {
	if slices.Contains(workload.Kinds, p.object.Kind) {
		for _, at := range []manifest.Path{p.at.Key("nodeSelector"), p.at.Key(workload.RequiredTerms...)} {
			if rest, n := firstUnquoted(p.object.Get(at)); n != nil {
				j.refuse(p.object, at.Key(rest...), fmt.Errorf("%s is %s, not a string", n.Text(), n.Type()), "put it in quotes")
				return false
			}
		}
		at := p.at.Key(workload.RequiredTerms...)
		if required := p.object.Get(at.Parent()); required.IsMap() && p.object.Get(at).IsEmpty() {
			j.refuse(p.object, at, errors.New("required node affinity has no nodeSelectorTerms"), "add a term, or remove the block to allow every node")
			return false
		}
	}
	for _, c := range p.constraints {
		if c.source != fromSelector {
			continue
		}
		if err := j.validate(c.terms); err != nil {
			j.refuse(c.object, c.at, err, "correct "+c.title)
			return false
		}
	}
	return true
}

func (j judge) refuse(o *manifest.Object, at manifest.Path, cause error, advice string) {
	if j.pass.IsSubject(o) && !j.isValidatedElsewhere(o) {
		j.pass.Report(rule.Finding{Severity: rule.Error, Object: o, At: at, Message: "the API server refuses the pod: " + cause.Error(), Advice: advice})
	}
}

func (w *world) validate(terms []term) error {
	for _, t := range terms {
		for _, r := range t.MatchExpressions {
			if err := w.faults.get(cacheKey(r), func() fault { return faultOf(allOf(r)) }).error; err != nil {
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
