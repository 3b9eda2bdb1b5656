package generators

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kjson "sigs.k8s.io/json"
)

// ParseTolerations reads a JSON array of tolerations, and validates them. It is
// strict, so an unknown field is an error, except that tolerationSeconds may be
// quoted, as it is in Che's documentation.
//
// A blank string, "null" and "NULL", which is Che's word for no value, give nil.
func ParseTolerations(s string) ([]corev1.Toleration, error) {
	s = strings.TrimSpace(s)
	if s == "" || s == "NULL" {
		return nil, nil
	}
	// Nearly all are well formed. The rest is gone through member by member.
	var plain []corev1.Toleration
	if faults, err := kjson.UnmarshalStrict([]byte(s), &plain); err == nil && faults == nil && len(plain) > 0 && ValidateTolerations(plain) == nil {
		return plain, nil
	}
	var items []json.RawMessage
	if json.Unmarshal([]byte(s), &items) != nil {
		if err := checkJSON(s); err != nil {
			return nil, err
		}
		return nil, errors.New("the JSON is not an array; even one toleration goes inside [ ]")
	}
	var tolerations []corev1.Toleration
	for i, item := range items {
		t, err := readToleration(item)
		if err != nil {
			return nil, fmt.Errorf("toleration %d: %w", i+1, err)
		}
		tolerations = append(tolerations, t)
	}
	if err := ValidateTolerations(tolerations); err != nil {
		return nil, err
	}
	return tolerations, nil
}

// ValidateTolerations reports the first toleration that the API server would
// refuse in a pod. The CheCluster CRD accepts them all.
func ValidateTolerations(tolerations []corev1.Toleration) error {
	for i, t := range tolerations {
		if err := validateToleration(t); err != nil {
			return fmt.Errorf("toleration %d: %w", i+1, err)
		}
	}
	return nil
}

func readToleration(item json.RawMessage) (t corev1.Toleration, err error) {
	if item[0] != '{' {
		return t, fmt.Errorf("%s is not a JSON object", item)
	}
	texts := map[string]*string{"key": &t.Key, "operator": (*string)(&t.Operator), "value": &t.Value, "effect": (*string)(&t.Effect)}
	seen := map[string]json.RawMessage{}
	for _, m := range jsonMembers(item) {
		switch earlier := seen[m.name]; {
		case earlier != nil && !bytes.Equal(earlier, m.value):
			err = fmt.Errorf("%q is given twice, as %s and %s", m.name, earlier, m.value)
		case texts[m.name] != nil:
			*texts[m.name], err = m.text()
		case m.name == "tolerationSeconds":
			t.TolerationSeconds, err = readSeconds(m.value)
		default:
			err = fmt.Errorf("unknown field %q (the fields are key, operator, value, effect and tolerationSeconds)", m.name)
		}
		if err != nil {
			return t, err
		}
		seen[m.name] = m.value
	}
	return t, nil
}

func readSeconds(value json.RawMessage) (*int64, error) {
	text := strings.TrimSpace(strings.Trim(string(value), `"`))
	if text == "null" || text == "" {
		return nil, nil
	}
	seconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("tolerationSeconds is %s, which is not a whole number", value)
	}
	return &seconds, nil
}

var taintEffects = []corev1.TaintEffect{"", corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

func validateToleration(t corev1.Toleration) error {
	equal := t.Operator == "" || t.Operator == corev1.TolerationOpEqual
	exists := t.Operator == corev1.TolerationOpExists
	effectKnown := !holdsPlaceholder(string(t.Effect))
	switch {
	case !equal && !exists && !holdsPlaceholder(string(t.Operator)):
		return fmt.Errorf("operator %q is neither Equal nor Exists", t.Operator)
	case effectKnown && !slices.Contains(taintEffects, t.Effect):
		return fmt.Errorf("effect %q is not NoSchedule, PreferNoSchedule or NoExecute", t.Effect)
	case effectKnown && t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute:
		return errors.New("tolerationSeconds is allowed only with the effect NoExecute")
	case exists && t.Value != "" && !holdsPlaceholder(t.Value):
		return fmt.Errorf("the operator Exists takes no value, but has %q", t.Value)
	case equal && t.Key == "":
		return errors.New("an empty key is allowed only with the operator Exists")
	case t.Key == "":
		return nil
	}
	return validateLabel(t.Key, t.Value)
}
