package generators

import (
	"fmt"
	"strings"
)

// TemplateSelector returns the nodeSelector of a CrownLabs Template. The word
// "any" gives an empty map, which lets each user choose a node; anything else is
// read by ParseNodeSelector and pins every instance.
//
// A Template with no selector is a third thing, so the result is never nil, and
// text that selects nothing is an error. Do not marshal the map with omitempty.
func TemplateSelector(s string) (map[string]string, error) {
	if strings.TrimSpace(s) == "any" {
		return map[string]string{}, nil
	}
	selector, err := ParseNodeSelector(s)
	if err == nil && len(selector) == 0 {
		return nil, fmt.Errorf(`%q selects nothing; write key=value, or "any" to let users choose`, s)
	}
	return selector, err
}
