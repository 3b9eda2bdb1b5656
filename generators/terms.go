package generators

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

const nodeNameField = "metadata.name"

// ValidateTerm returns the first reason for which the API server would refuse
// term in a pod. Keys and values that hold a ${PLACEHOLDER} are not checked.
//
// The server accepts an empty term, and Gt or Lt with a word; neither matches
// any node, which Satisfiable tells.
func ValidateTerm(term corev1.NodeSelectorTerm) error {
	for i, r := range term.MatchExpressions {
		if err := validateExpression(r); err != nil {
			return fmt.Errorf("matchExpressions[%d]: %w", i, err)
		}
	}
	for i, r := range term.MatchFields {
		if err := validateField(r); err != nil {
			return fmt.Errorf("matchFields[%d]: %w", i, err)
		}
	}
	return nil
}

func validateExpression(r corev1.NodeSelectorRequirement) error {
	if err := validateLabelKey(r.Key); err != nil {
		return err
	}
	switch r.Operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		if len(r.Values) == 0 {
			return fmt.Errorf("%q %s needs at least one value", r.Key, r.Operator)
		}
	case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
		if len(r.Values) > 0 {
			return fmt.Errorf("%q %s takes no values, but has %q", r.Key, r.Operator, r.Values)
		}
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
		if len(r.Values) != 1 {
			return fmt.Errorf("%q %s needs exactly one value, but has %q", r.Key, r.Operator, r.Values)
		}
	default:
		return fmt.Errorf("operator %q is not one of In, NotIn, Exists, DoesNotExist, Gt and Lt", r.Operator)
	}
	for _, value := range r.Values {
		if err := validateLabelValue(value); err != nil {
			return err
		}
	}
	return nil
}

func validateField(r corev1.NodeSelectorRequirement) error {
	switch {
	case r.Key != nodeNameField:
		return fmt.Errorf("field %q cannot be matched; only %s can", r.Key, nodeNameField)
	case r.Operator != corev1.NodeSelectorOpIn && r.Operator != corev1.NodeSelectorOpNotIn:
		return fmt.Errorf("operator %q is not In or NotIn", r.Operator)
	case len(r.Values) != 1:
		return fmt.Errorf("%s needs exactly one value, but has %q", nodeNameField, r.Values)
	case !holdsPlaceholder(r.Values[0]) && len(validation.IsDNS1123Subdomain(r.Values[0])) > 0:
		return fmt.Errorf("%q is not a valid node name", r.Values[0])
	}
	return nil
}

// ValidateTerms is ValidateTerm for a whole required node affinity. It also
// refuses what is surely a slip: no terms, an empty term, and Gt or Lt with a word.
func ValidateTerms(terms []corev1.NodeSelectorTerm) error {
	if len(terms) == 0 {
		return errors.New("nodeSelectorTerms is empty, but needs at least one term")
	}
	for i, term := range terms {
		if err := ValidateTerm(term); err != nil {
			return fmt.Errorf("nodeSelectorTerms[%d].%w", i, err)
		}
		conditions := conditionsOf(term)
		if len(conditions) == 0 {
			return fmt.Errorf("nodeSelectorTerms[%d] is an empty term, which matches no node", i)
		}
		for _, c := range conditions {
			if _, ok := c.bound(); c.compares() && !ok && !c.unknown() {
				return fmt.Errorf("nodeSelectorTerms[%d]: %q %s needs a whole number, but has %q", i, c.Key, c.Operator, c.Values[0])
			}
		}
	}
	return nil
}

// Satisfiable reports whether a node could exist that matches both selector,
// which may be nil, and term. A requirement that holds a ${PLACEHOLDER} is
// taken to be met.
func Satisfiable(selector map[string]string, term corev1.NodeSelectorTerm) bool {
	own := conditionsOf(term)
	return len(own) > 0 && consistent(append(own, selectorConditions(selector)...))
}
