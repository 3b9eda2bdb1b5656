package legacy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/generators"
)

// A Form turns the text of a property into the value of a field.
type Form struct {
	// Read gets text that is neither blank nor NULL.
	Read func(text string) (Reading, error)
	// normal, if set, spells alike the values that mean the same.
	normal func(*manifest.Node) string
	// Separators are the marks between the parts of a value: "," in a list, ",=" in labels.
	Separators string
	// textual marks a value that stays text, so that it may hold a placeholder.
	textual bool
	// Cure says how to write a value that read accepts.
	Cure string
}

// A Reading is a typed value, or none, with what is surprising about it.
type Reading struct {
	Value    any
	Surprise string
}

// NoEquivalentError is the error for a legacy value that no field can express.
type NoEquivalentError string

func (e NoEquivalentError) Error() string { return string(e) }

// ErrUnfilled is the error for a value that another tool has yet to fill in.
var ErrUnfilled = errors.New("its value is filled in later")

var variable = regexp.MustCompile(`\$\(?[A-Za-z_]`)

// HasOtherVariable finds $NAME, $(NAME) and the actions of Go, Jinja and ERB templates.
func HasOtherVariable(text string) bool {
	return variable.MatchString(text) || strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "<%")
}

var AnyPlaceholder = regexp.MustCompile(`\$\{[^{}]+\}`)

func IsUnset(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || text == "NULL"
}

// Read converts the property's text. Delimiter separates an authorization list,
// and is "" if it is not known.
func (p *Property) Read(text, delimiter string) (Reading, error) {
	hasPlaceholder := manifest.HasPlaceholder(text)
	switch {
	case IsUnset(text) || p.Form.Read == nil:
		return Reading{}, nil
	case manifest.IsPlaceholder(text), hasPlaceholder && !p.Form.textual, HasOtherVariable(text):
		return Reading{}, ErrUnfilled
	case p.Merging == AllOrNone && delimiter == "":
		return Reading{}, ErrUnfilled
	case p.Merging == AllOrNone:
		return splitNames(text, delimiter)
	}
	r, err := p.Form.Read(text)
	if err != nil && hasPlaceholder {
		// A placeholder may stand for a number or a whole item, which is no fault.
		for _, sample := range []string{"1", "a=b", `{"operator":"Exists"}`, "<username>"} {
			if _, err := p.Form.Read(AnyPlaceholder.ReplaceAllLiteralString(text, sample)); err == nil {
				return Reading{}, ErrUnfilled
			}
		}
	}
	return r, err
}

func (f Form) Same(a, b *manifest.Node) bool {
	if f.normal != nil {
		return f.normal(a) == f.normal(b)
	}
	return a.Equal(b) || a.IsScalar() && a.Text() == b.Text()
}

// Node returns value as the field keeps it.
func (f Field) Node(value any) *manifest.Node {
	if f.quoted {
		value = fmt.Sprint(value)
	}
	return manifest.NewNode(value)
}

var (
	textForm = Form{textual: true, Read: func(text string) (Reading, error) { return Reading{Value: strings.TrimSpace(text)}, nil }}
	urlForm  = Form{textual: true, Read: func(text string) (Reading, error) {
		return readingIf(!mayHoldPassword(text), strings.TrimSpace(text))
	}}
	listForm = Form{textual: true, Separators: ",", normal: normalNames, Read: func(text string) (Reading, error) { return splitNames(text, ",") }}

	SelectorForm = Form{textual: true, Read: readSelectorProperty, normal: normalSelector, Separators: ",=",
		Cure: "write it as key=value,key=value with valid labels"}
	TolerationsForm = Form{textual: true, Read: readTolerationsProperty, normal: normalTolerations,
		Cure: `write a JSON array such as [{"key":"dedicated","operator":"Equal","value":"che","effect":"NoSchedule"}]`}

	booleanForm      = booleanBy(strings.EqualFold)
	exactBooleanForm = booleanBy(func(a, b string) bool { return a == b })

	idleTimeoutForm = timeoutForm(func(ms int64) (Reading, error) {
		if 0 < ms && ms < 60_000 {
			return Reading{-1, fmt.Sprintf("Che counted whole minutes, so %d ms meant no timeout", ms)}, nil
		}
		return timeoutSeconds(ms)
	})
	runTimeoutForm = timeoutForm(timeoutSeconds)
	limitForm      = numberForm(func(n int64) (Reading, error) {
		if n == 0 || n < -1 {
			return Reading{}, NoEquivalentError(fmt.Sprintf("the field cannot express %d; it takes a positive number, or -1 for no limit", n))
		}
		return Reading{Value: n}, nil
	})
	idForm = numberForm(func(id int64) (Reading, error) {
		if id < 0 || id > math.MaxInt32 {
			return Reading{}, fmt.Errorf("%d is not between 0 and %d", id, math.MaxInt32)
		}
		return Reading{Value: id}, nil
	})

	strategyForm = Form{Read: readStrategyProperty, Cure: "write common or per-workspace",
		normal: func(n *manifest.Node) string { return che.EffectiveStrategy(n.Text()) }}
	quantityForm = Form{textual: true, Read: readQuantityProperty, normal: normalQuantity, Cure: "write a size such as 10Gi"}

	classNameForm = Form{textual: true, Cure: "write the name of a StorageClass", Read: func(text string) (Reading, error) {
		if text = strings.TrimSpace(text); !manifest.HasPlaceholder(text) && len(validation.IsDNS1123Subdomain(text)) > 0 {
			return Reading{}, fmt.Errorf("%q is not a valid name", text)
		}
		return Reading{Value: text}, nil
	}}
	accessModeForm = Form{Cure: "write ReadWriteOnce, ReadWriteMany, ReadOnlyMany or ReadWriteOncePod", Read: func(text string) (Reading, error) {
		switch mode := corev1.PersistentVolumeAccessMode(strings.TrimSpace(text)); mode {
		case corev1.ReadWriteOnce, corev1.ReadWriteMany, corev1.ReadOnlyMany, corev1.ReadWriteOncePod:
			return Reading{Value: []corev1.PersistentVolumeAccessMode{mode}}, nil
		}
		return Reading{}, fmt.Errorf("%q is not an access mode", text)
	}}
	namespaceTemplateForm = Form{textual: true, Read: func(text string) (Reading, error) {
		if strings.Contains(text, "<workspaceid>") || !che.NamesUser(text) {
			return Reading{}, NoEquivalentError(fmt.Sprintf("the field cannot express %q; it takes one namespace for each user, named with <username> or <userid>", text))
		}
		return textForm.Read(text)
	}}
)

func numberForm(convert func(int64) (Reading, error)) Form {
	return Form{Cure: "write a whole number, with no unit", Read: func(text string) (Reading, error) {
		n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		if err != nil {
			return Reading{}, fmt.Errorf("%q is not a whole number", text)
		}
		return convert(n)
	}}
}

// timeoutForm is the form of a timeout, which any value up to 0 turns off.
func timeoutForm(convert func(int64) (Reading, error)) Form {
	form := numberForm(convert)
	form.normal = func(n *manifest.Node) string {
		if seconds, ok := n.Int(); ok && seconds <= 0 {
			return "-1"
		}
		return n.Text()
	}
	return form
}

func booleanBy(equal func(a, b string) bool) Form {
	return Form{
		Read: func(text string) (Reading, error) {
			r := Reading{Value: equal(text, "true")}
			if !equal(text, "true") && !strings.EqualFold(text, "false") {
				r.Surprise = fmt.Sprintf("Che reads %q as false", text)
			}
			return r, nil
		},
		normal: func(n *manifest.Node) string { return strings.ToLower(strings.Trim(string(n.JSON()), `"`)) },
	}
}

func timeoutSeconds(ms int64) (Reading, error) {
	switch {
	case ms <= 0:
		return Reading{Value: -1}, nil
	case ms < 1000 || ms/1000 > math.MaxInt32:
		return Reading{}, NoEquivalentError(fmt.Sprintf("the field cannot express %d ms; it takes 1 to %d seconds, or -1 for no timeout", ms, math.MaxInt32))
	}
	return Reading{Value: ms / 1000}, nil
}

func readStrategyProperty(text string) (Reading, error) {
	switch text = strings.TrimSpace(text); text {
	case "common", che.PerUser, che.PerWorkspace:
		return Reading{Value: text}, nil
	case "unique":
		return Reading{}, NoEquivalentError(`the strategy "unique" no longer exists; the nearest is per-workspace`)
	}
	return Reading{}, fmt.Errorf("%q is not a strategy of this property", text)
}

func readQuantityProperty(text string) (Reading, error) {
	text = strings.TrimSpace(text)
	if q, err := resource.ParseQuantity(text); !manifest.HasPlaceholder(text) && (err != nil || q.Sign() <= 0) {
		return Reading{}, fmt.Errorf("%q is not a positive quantity", text)
	}
	return Reading{Value: text}, nil
}

func normalQuantity(n *manifest.Node) string {
	q, err := resource.ParseQuantity(n.Text())
	if err != nil {
		return string(n.JSON())
	}
	return strconv.FormatInt(q.Value(), 10)
}

func splitNames(text, delimiter string) (Reading, error) {
	var names []string
	for name := range strings.SplitSeq(text, delimiter) {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return readingIf(names != nil, names)
}

func normalNames(n *manifest.Node) string { return normalSet(n.Texts()) }

func normalSet(members []string) string {
	slices.Sort(members)
	return strings.Join(slices.Compact(members), "\x00")
}

// readSelectorProperty keeps the keys in the order in which they were written.
func readSelectorProperty(text string) (Reading, error) {
	selector, err := generators.ParseNodeSelector(text)
	if err != nil || len(selector) == 0 {
		return Reading{}, err
	}
	position := map[string]int{} // from 1
	for i, item := range slices.Backward(strings.Split(text, ",")) {
		item = strings.TrimLeft(item, "{\" \t\r\n")
		if end := strings.IndexAny(item, "=\" \t\r\n"); end >= 0 {
			position[item[:end]] = i + 1
		}
	}
	var ordered manifest.Map
	for key, value := range selector {
		ordered = append(ordered, manifest.Pair{Key: key, Value: value})
	}
	slices.SortFunc(ordered, func(a, b manifest.Pair) int {
		return cmp.Or(cmp.Compare(position[a.Key], position[b.Key]), cmp.Compare(a.Key, b.Key))
	})
	return Reading{Value: ordered}, nil
}

func normalSelector(n *manifest.Node) string {
	var pairs []string
	for _, e := range n.Entries() {
		pairs = append(pairs, e.Key+"="+e.Value.Text())
	}
	return normalSet(pairs)
}

func readTolerationsProperty(text string) (Reading, error) {
	tolerations, err := generators.ParseTolerations(text)
	if err != nil {
		return Reading{}, err
	}
	return readingIf(len(tolerations) > 0, tolerations)
}

func normalTolerations(n *manifest.Node) string {
	var all []string
	for _, t := range n.Items() {
		text := func(field string) string { return t.Get(field).Text() }
		all = append(all, fmt.Sprintf("%q", []string{text("key"), cmp.Or(text("operator"), "Equal"), text("value"), text("effect"), text("tolerationSeconds")}))
	}
	return normalSet(all)
}
