package generators

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ParseNodeSelector reads a node selector written as "key=value,key=value" or
// as a JSON object of strings, and validates it. White space around keys and
// values and spare commas are ignored; one key with two values is an error.
//
// A blank string and "NULL", which is Che's word for no value, give nil.
func ParseNodeSelector(s string) (map[string]string, error) {
	s = strings.TrimSpace(s)
	if s == "" || s == "NULL" {
		return nil, nil
	}
	read := readPairs
	if s[0] == '{' {
		read = readJSONPairs
	}
	pairs, err := read(s)
	if err != nil || len(pairs) == 0 {
		return nil, err
	}
	selector := make(map[string]string, len(pairs))
	for _, p := range pairs {
		if earlier, ok := selector[p.key]; ok && earlier != p.value {
			return nil, fmt.Errorf("key %q has two values, %q and %q, but a node can match only one", p.key, earlier, p.value)
		}
		if err := validateLabel(p.key, p.value); err != nil {
			return nil, err
		}
		selector[p.key] = p.value
	}
	return selector, nil
}

// ValidateNodeSelector reports the first entry, in key order, that the API
// server would refuse in a pod's nodeSelector.
func ValidateNodeSelector(selector map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if err := validateLabel(key, selector[key]); err != nil {
			return err
		}
	}
	return nil
}

type selectorPair struct{ key, value string }

func readPairs(s string) (pairs []selectorPair, err error) {
	if q := s[0]; (q == '"' || q == '\'') && s[len(s)-1] == q {
		return nil, fmt.Errorf("the quotes around %s are part of the value", s)
	}
	for s != "" {
		var item string
		item, s, _ = cutOutsidePlaceholders(s, ',')
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		key, value, ok := cutOutsidePlaceholders(item, '=')
		if !ok {
			return nil, fmt.Errorf("%q is not of the form key=value", item)
		}
		pairs = append(pairs, selectorPair{strings.TrimSpace(key), strings.TrimSpace(value)})
	}
	return pairs, nil
}

func readJSONPairs(s string) (pairs []selectorPair, err error) {
	if err := checkJSON(s); err != nil {
		return nil, err
	}
	for _, m := range jsonMembers([]byte(s)) {
		value, err := m.text()
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, selectorPair{m.name, value})
	}
	return pairs, nil
}

// cutOutsidePlaceholders is strings.Cut, but passes over the "=" in ${POOL:=ide}.
func cutOutsidePlaceholders(s string, sep byte) (before, after string, found bool) {
	for i := 0; i < len(s); i++ {
		if s[i] == sep {
			return s[:i], s[i+1:], true
		}
		if strings.HasPrefix(s[i:], "${") {
			if end := strings.IndexAny(s[i+2:], "${}"); end >= 0 && s[i+2+end] == '}' {
				i += 2 + end
			}
		}
	}
	return s, "", false
}
