package move

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

const classID = "class-move"

// A classMove is one --replace-class.
type classMove struct{ from, to string }

func (m classMove) String() string { return m.from + ":" + m.to }

// ClassOptions are the values of --replace-class.
type ClassOptions []string

// Validate reports the values that are malformed or at odds with each other.
func (opts ClassOptions) Validate() error {
	_, err := opts.parse()
	return err
}

func (opts ClassOptions) parse() (moves []classMove, err error) {
	for _, text := range opts {
		from, to, _ := strings.Cut(text, ":")
		m := classMove{from, to}
		if validation.IsDNS1123Subdomain(from) != nil || validation.IsDNS1123Subdomain(to) != nil || from == to {
			return nil, fmt.Errorf("replace-class: %q is not the names of two classes as OLD:NEW, such as gp2:gp3", text)
		}
		for _, other := range moves {
			if other.from == m.from && other != m {
				return nil, fmt.Errorf("replace-class: %s and %s replace the same class; keep one", other, m)
			}
			if other.to == m.from || other.from == m.to {
				return nil, errors.New("replace-class: " + chained(other.String(), m.String()))
			}
		}
		if !slices.Contains(moves, m) {
			moves = append(moves, m)
		}
	}
	return moves, nil
}

func chained(a, b string) string {
	return fmt.Sprintf("of %s and %s, one replaces what the other writes, so a second run would move it again; give each in a run of its own", a, b)
}

// Class returns the rule that points claim templates and settings at another class.
func Class(opts ClassOptions, scope Scope, readers workload.Readers) rule.Rule {
	moves, _ := opts.parse() // Validate reports wrong ones
	return rule.Rule{
		ID:      classID,
		Doc:     "Point claim templates and settings at another StorageClass.",
		Default: "warns of claim templates that the live StatefulSet in --with will refuse",
		Edits:   rule.AnyKind.If(len(moves) > 0),
		Run: func(p *rule.Pass) {
			var words []string
			for _, m := range moves {
				words = append(words, m.from)
			}
			scope.each(p, documents(p, words...), func(d document) {
				for _, m := range moves {
					m.rewire(d, readers)
				}
			})
		},
	}
}

// classRecords have a class that is theirs for good, or are one.
var classRecords = []manifest.Kind{rule.PersistentVolume, rule.StorageClass, rule.CRD}

// classUses returns the claims that o makes or is, and the other fields that name a class.
func classUses(x *rule.Index, o *manifest.Object, readers workload.Readers) (uses []workload.Claim) {
	switch {
	case o.Kind == rule.PersistentVolumeClaim:
		return []workload.Claim{workload.ClaimAt(o, nil)}
	case slices.Contains(classRecords, o.Kind), o.Kind == configMap, o.Kind == secret:
		return nil
	case strings.Contains(o.Kind.Name, "Bucket"): // object storage has classes too
		return nil
	}
	add := func(claim workload.Claim) {
		if claim.Object == o && claim.At != nil && !slices.ContainsFunc(uses, func(c workload.Claim) bool { return slices.Equal(c.At, claim.At) }) {
			uses = append(uses, claim)
		}
	}
	for _, pods := range readers.Read(x, o) {
		for _, claim := range pods.Templates {
			add(claim)
		}
	}
	for _, at := range workload.ClassNames(o) {
		add(workload.ClassAt(o, "", at))
	}
	return uses
}

// Only the program that reads one of these knows what its keys mean.
var configMap, secret = manifest.Kind{Name: "ConfigMap"}, manifest.Kind{Name: "Secret"}

// isBound reports whether a claim, or an export, shows that it has its volume.
func isBound(x *rule.Index, claim *manifest.Object) bool {
	isSame := func(namespace, name string) bool {
		return (name == claim.Name || slices.Contains(strings.Split(claim.Annotation(rule.PreviousNames), ","), name)) && (claim.Namespace == "" || namespace == claim.Namespace)
	}
	return slices.ContainsFunc(append(slices.Clip(x.All(rule.PersistentVolumeClaim)), claim), func(o *manifest.Object) bool {
		hasVolume := o.Root.Get("status", "phase").Text() == string(corev1.ClaimBound) || !o.Root.Get("spec", "volumeName").IsEmpty()
		return hasVolume && (o == claim || o.File.Role == manifest.Context && isSame(o.Namespace, o.Name))
	}) || slices.ContainsFunc(x.All(rule.PersistentVolume), func(o *manifest.Object) bool {
		ref := o.Root.Get("spec", "claimRef")
		return ref.IsSet() && isSame(ref.Get("namespace").Text(), ref.Get("name").Text())
	})
}

func (m classMove) rewire(d document, readers workload.Readers) {
	o := d.Object
	for _, use := range classUses(d.pass.Index, o, readers) {
		now, isDefault := replaceDefault(use.Class, m.from, m.to)
		if use.Class == m.from {
			now = m.to
		} else if !isDefault {
			continue
		}
		handle(o, use.At)
		f, isClaim := rule.Finding{At: use.At}, o.Kind == rule.PersistentVolumeClaim
		replacement := fmt.Sprintf("make a claim of class %s under another name, copy the data and mount that", m.to)
		switch {
		case !d.scope.has(d.owner):
			d.leave(use.At, "the class "+m.from)
			continue
		case isClaim && isBound(d.pass.Index, o):
			f.Severity, f.Message, f.Advice = rule.Warning, "this claim is bound and cannot change its class, so it stays on "+m.from, replacement
		case isClaim && !d.scope.names(o):
			f.Severity, f.Message = rule.Warning, fmt.Sprintf("a PersistentVolumeClaim cannot change its class, so this one stays on %s", m.from)
			f.Advice = replacement + "; if the claim was never applied, " + onlyFlag(o) + " edits it"
		case !d.isKnown(use.At, readers) && !slices.ContainsFunc(use.At, claimTemplate.MatchString):
			d.unknown(use.At, "the name of a class may define that class, and not ask for it")
			continue
		case use.Static:
			f.Severity, f.Message = rule.Warning, fmt.Sprintf("this claim template picks existing volumes, which must have its class, so it stays on %s", m.from)
			f.Advice = fmt.Sprintf("make matching volumes of class %s, then edit it by hand", m.to)
		default:
			f.Message = fmt.Sprintf("new volumes get the class %s in place of %s", m.to, m.from)
			if f.Fix = []manifest.Edit{manifest.Set(o, use.At, now)}; isDefault {
				f.Message += ", where the variable is not set"
			}
		}
		switch {
		case f.Fix == nil:
		case isInValues(o, use.At):
			f.Severity = rule.Warning
			f.Advice = "if a chart has already made a claim or a StatefulSet with the old class, its upgrade is refused: move the data first, as a claim cannot change its class"
		case o.Kind == workload.StatefulSet && use.At.Under(claimTemplates):
			f.Severity, f.Causes = rule.Warning, []rule.Cause{{Fault: refusedTemplate, At: use.At}}
			f.Advice = "a cluster that has this StatefulSet refuses the change, so it must be made again, and existing claims keep their class; `berth runbook` plans it"
		}
		d.report(f)
	}
}
