package che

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
	"github.com/berth/berth/generators"
)

// A valueForm turns the text of a property into the value of a field.
type valueForm struct {
	// read gets text that is neither blank nor NULL.
	read func(text string) (reading, error)
	// normal, if set, spells alike the values that mean the same.
	normal func(*manifest.Node) string
	// textual marks a value that stays text, so that it may hold a placeholder.
	textual bool
	// cure says how to write a value that read accepts.
	cure string
}

// A reading is a typed value, or none, with what is surprising about it.
type reading struct {
	value    any
	surprise string
}

// noEquivalent is the error for a legacy value that no field can express.
type noEquivalent string

func (e noEquivalent) Error() string { return string(e) }

// errUnfilled is the error for a value that another tool has yet to fill in.
var errUnfilled = errors.New("its value is filled in later")

// otherVariable matches $NAME, $(NAME) and the actions of Go and Jinja templates.
var otherVariable = regexp.MustCompile(`\$\(?[A-Za-z_]|\{\{|\{%|<%`)

var anyPlaceholder = regexp.MustCompile(`\$\{[^{}]+\}`)

func isUnsetText(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || text == "NULL"
}

// read converts the property's text. Delimiter separates an authorization list,
// and is "" if it is not known.
func (p *property) read(text, delimiter string) (reading, error) {
	hasPlaceholder := manifest.HasPlaceholder(text)
	switch {
	case isUnsetText(text) || p.form.read == nil:
		return reading{}, nil
	case manifest.IsPlaceholder(text), hasPlaceholder && !p.form.textual, strings.ContainsAny(text, "${<") && otherVariable.MatchString(text):
		return reading{}, errUnfilled
	case p.merging == allOrNone && delimiter == "":
		return reading{}, errUnfilled
	case p.merging == allOrNone:
		return splitNames(text, delimiter)
	}
	r, err := p.form.read(text)
	if err != nil && hasPlaceholder {
		// A placeholder may stand for a number or a whole item, which is no fault.
		for _, sample := range []string{"1", "a=b", `{"operator":"Exists"}`, "<username>"} {
			if _, err := p.form.read(anyPlaceholder.ReplaceAllLiteralString(text, sample)); err == nil {
				return reading{}, errUnfilled
			}
		}
	}
	return r, err
}

func (f valueForm) same(a, b *manifest.Node) bool {
	if f.normal != nil {
		return f.normal(a) == f.normal(b)
	}
	return a.Equal(b) || a.IsScalar() && a.Text() == b.Text()
}

// node returns value as the field keeps it.
func (f typedField) node(value any) *manifest.Node {
	if f.quoted {
		value = fmt.Sprint(value)
	}
	return manifest.NewNode(value)
}

var (
	textForm = valueForm{textual: true, read: func(text string) (reading, error) { return reading{value: strings.TrimSpace(text)}, nil }}
	urlForm  = valueForm{textual: true, read: func(text string) (reading, error) {
		return readingIf(!mayHoldPassword(text), strings.TrimSpace(text))
	}}
	listForm = valueForm{textual: true, normal: normalNames, read: func(text string) (reading, error) { return splitNames(text, ",") }}

	selectorForm = valueForm{textual: true, read: readSelectorProperty, normal: normalSelector,
		cure: "write it as key=value,key=value with valid labels"}
	tolerationsForm = valueForm{textual: true, read: readTolerationsProperty, normal: normalTolerations,
		cure: `write a JSON array such as [{"key":"dedicated","operator":"Equal","value":"che","effect":"NoSchedule"}]`}

	booleanForm      = booleanBy(strings.EqualFold)
	exactBooleanForm = booleanBy(func(a, b string) bool { return a == b })

	idleTimeoutForm = timeoutForm(func(ms int64) (reading, error) {
		if 0 < ms && ms < 60_000 {
			return reading{-1, fmt.Sprintf("Che counted whole minutes, so %d ms meant no timeout", ms)}, nil
		}
		return timeoutSeconds(ms)
	})
	runTimeoutForm = timeoutForm(timeoutSeconds)
	limitForm      = numberForm(func(n int64) (reading, error) {
		if n == 0 || n < -1 {
			return reading{}, noEquivalent(fmt.Sprintf("the field cannot express %d; it takes a positive number, or -1 for no limit", n))
		}
		return reading{value: n}, nil
	})
	idForm = numberForm(func(id int64) (reading, error) {
		if id < 0 || id > math.MaxInt32 {
			return reading{}, fmt.Errorf("%d is not between 0 and %d", id, math.MaxInt32)
		}
		return reading{value: id}, nil
	})

	strategyForm = valueForm{read: readStrategyProperty, cure: "write common or per-workspace",
		normal: func(n *manifest.Node) string { return effectiveStrategy(n.Text()) }}
	quantityForm = valueForm{textual: true, read: readQuantityProperty, normal: normalQuantity, cure: "write a size such as 10Gi"}

	classNameForm = valueForm{textual: true, cure: "write the name of a StorageClass", read: func(text string) (reading, error) {
		if text = strings.TrimSpace(text); !manifest.HasPlaceholder(text) && len(validation.IsDNS1123Subdomain(text)) > 0 {
			return reading{}, fmt.Errorf("%q is not a valid name", text)
		}
		return reading{value: text}, nil
	}}
	accessModeForm = valueForm{cure: "write ReadWriteOnce, ReadWriteMany, ReadOnlyMany or ReadWriteOncePod", read: func(text string) (reading, error) {
		switch mode := corev1.PersistentVolumeAccessMode(strings.TrimSpace(text)); mode {
		case corev1.ReadWriteOnce, corev1.ReadWriteMany, corev1.ReadOnlyMany, corev1.ReadWriteOncePod:
			return reading{value: []corev1.PersistentVolumeAccessMode{mode}}, nil
		}
		return reading{}, fmt.Errorf("%q is not an access mode", text)
	}}
	namespaceTemplateForm = valueForm{textual: true, read: func(text string) (reading, error) {
		if strings.Contains(text, "<workspaceid>") || !namesUser(text) {
			return reading{}, noEquivalent(fmt.Sprintf("the field cannot express %q; it takes one namespace for each user, named with <username> or <userid>", text))
		}
		return textForm.read(text)
	}}
)

// namesUser reports whether a namespace template gives each user a name of their own.
func namesUser(template string) bool {
	return strings.Contains(template, "<username>") || strings.Contains(template, "<userid>")
}

func numberForm(convert func(int64) (reading, error)) valueForm {
	return valueForm{cure: "write a whole number, with no unit", read: func(text string) (reading, error) {
		n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		if err != nil {
			return reading{}, fmt.Errorf("%q is not a whole number", text)
		}
		return convert(n)
	}}
}

// timeoutForm is the form of a timeout, which any value up to 0 turns off.
func timeoutForm(convert func(int64) (reading, error)) valueForm {
	form := numberForm(convert)
	form.normal = func(n *manifest.Node) string {
		if seconds, ok := n.Int(); ok && seconds <= 0 {
			return "-1"
		}
		return n.Text()
	}
	return form
}

func booleanBy(equal func(a, b string) bool) valueForm {
	return valueForm{
		read: func(text string) (reading, error) {
			r := reading{value: equal(text, "true")}
			if !equal(text, "true") && !strings.EqualFold(text, "false") {
				r.surprise = fmt.Sprintf("Che reads %q as false", text)
			}
			return r, nil
		},
		normal: func(n *manifest.Node) string { return strings.ToLower(strings.Trim(string(n.JSON()), `"`)) },
	}
}

func timeoutSeconds(ms int64) (reading, error) {
	switch {
	case ms <= 0:
		return reading{value: -1}, nil
	case ms < 1000 || ms/1000 > math.MaxInt32:
		return reading{}, noEquivalent(fmt.Sprintf("the field cannot express %d ms; it takes 1 to %d seconds, or -1 for no timeout", ms, math.MaxInt32))
	}
	return reading{value: ms / 1000}, nil
}

func readStrategyProperty(text string) (reading, error) {
	switch text = strings.TrimSpace(text); text {
	case "common", PerUser, PerWorkspace:
		return reading{value: text}, nil
	case "unique":
		return reading{}, noEquivalent(`the strategy "unique" no longer exists; the nearest is per-workspace`)
	}
	return reading{}, fmt.Errorf("%q is not a strategy of this property", text)
}

func readQuantityProperty(text string) (reading, error) {
	text = strings.TrimSpace(text)
	if q, err := resource.ParseQuantity(text); !manifest.HasPlaceholder(text) && (err != nil || q.Sign() <= 0) {
		return reading{}, fmt.Errorf("%q is not a positive quantity", text)
	}
	return reading{value: text}, nil
}

func normalQuantity(n *manifest.Node) string {
	q, err := resource.ParseQuantity(n.Text())
	if err != nil {
		return string(n.JSON())
	}
	return strconv.FormatInt(q.Value(), 10)
}

func splitNames(text, delimiter string) (reading, error) {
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
func readSelectorProperty(text string) (reading, error) {
	selector, err := generators.ParseNodeSelector(text)
	if err != nil || len(selector) == 0 {
		return reading{}, err
	}
	items := strings.Split(text, ",")
	position := func(key string) int {
		return slices.IndexFunc(items, func(item string) bool {
			rest, ok := strings.CutPrefix(strings.TrimLeft(item, "{\" \t\r\n"), key)
			return ok && strings.IndexAny(rest, "=\" \t\r\n") == 0
		})
	}
	var ordered manifest.Map
	for key, value := range selector {
		ordered = append(ordered, manifest.Pair{Key: key, Value: value})
	}
	slices.SortFunc(ordered, func(a, b manifest.Pair) int {
		return cmp.Or(cmp.Compare(position(a.Key), position(b.Key)), cmp.Compare(a.Key, b.Key))
	})
	return reading{value: ordered}, nil
}

func normalSelector(n *manifest.Node) string {
	var pairs []string
	for _, e := range n.Entries() {
		pairs = append(pairs, e.Key+"="+e.Value.Text())
	}
	return normalSet(pairs)
}

func readTolerationsProperty(text string) (reading, error) {
	tolerations, err := generators.ParseTolerations(text)
	if err != nil {
		return reading{}, err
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
