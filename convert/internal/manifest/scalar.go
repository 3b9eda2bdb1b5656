package manifest

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// booleans are those of YAML 1.1, which kubectl follows.
var booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true,
	"on": true, "On": true, "ON": true, "true": true, "True": true, "TRUE": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false,
	"off": false, "Off": false, "OFF": false, "false": false, "False": false, "FALSE": false,
}

var startsBoolean = byteSet("yYnNoOtTfF")

var (
	placeholder   = regexp.MustCompile(`\$?\{\{.+?\}\}|\{%.+%\}|\$\{[^{}]+\}`)
	shellVariable = regexp.MustCompile(`^\$\{[^\s{}]+\}$`)
	sexagesimal   = regexp.MustCompile(`^[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?$`)
)

// HasPlaceholder reports whether s holds a ${NAME}, ${{NAME}} or {{ name }} that is filled in later.
func HasPlaceholder(s string) bool {
	return (strings.Contains(s, "${") || strings.Contains(s, "{{") || strings.Contains(s, "{%")) && placeholder.MatchString(s)
}

// IsPlaceholder reports whether s is one such placeholder and nothing else.
func IsPlaceholder(s string) bool {
	s = strings.TrimSpace(s)
	return strings.HasSuffix(s, "}") && placeholder.FindString(s) == s
}

// plainKind returns the type that kubectl gives an unquoted scalar.
func plainKind(s string) nodeKind {
	const fitsInt64 = 18
	switch {
	case s == "" || s == "~" || s == "null" || s == "Null" || s == "NULL":
		return nullKind
	case s[0] > '9':
		if len(s) <= len("false") && startsBoolean[s[0]] {
			if _, isBool := booleans[s]; isBool {
				return boolKind
			}
		}
		return stringKind
	case s[0] != '0' && len(s) <= fitsInt64 && strings.Trim(s, "0123456789") == "":
		return numberKind
	}
	switch (&yaml.Node{Kind: yaml.ScalarNode, Value: s}).ShortTag() {
	case yaml.NodeTagInt, yaml.NodeTagFloat:
		return numberKind
	}
	return stringKind
}

// canonical returns a scalar in the one spelling that JSON has for it.
func (n *Node) canonical() string {
	switch n.kind {
	case nullKind:
		return "null"
	case boolKind:
		return strconv.FormatBool(booleans[n.text()])
	case numberKind:
		digits := strings.ReplaceAll(n.text(), "_", "")
		if i, err := strconv.ParseInt(digits, 0, 64); err == nil {
			return strconv.FormatInt(i, 10)
		}
		if f, err := strconv.ParseFloat(digits, 64); err == nil {
			if b, err := json.Marshal(f); err == nil {
				return string(b)
			}
		}
		return quoteJSON(n.text()) // .inf and .nan, which JSON lacks
	case mapKind:
		return ""
	}
	return n.text()
}

// quote writes s so that every YAML reader gives s back, in the wanted style
// where that is safe.
func quote(s string, want style, inFlow bool) string {
	printable := !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) })
	switch {
	case !printable || want == doubleQuoted:
		return strconv.Quote(s)
	case want != singleQuoted && safePlain(s, inFlow):
		return s
	case want == singleQuoted || strings.Contains(s, `"`):
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return strconv.Quote(s)
}

func safePlain(s string, inFlow bool) bool {
	if _, isBool := booleans[s]; isBool || s == "" || s == "=" || s == "<<" {
		return false
	}
	if last := s[len(s)-1]; last == ':' || last == ' ' || strings.IndexByte("-?:,[]{}#&*!|>'\"%@` .+", s[0]) >= 0 {
		return false
	}
	// A placeholder may be replaced by a number, and "{{" would make the file a template.
	for _, risky := range []string{": ", " #", "${", "{{"} {
		if strings.Contains(s, risky) {
			return false
		}
	}
	if inFlow && strings.ContainsAny(s, ",[]{}:?") {
		return false
	}
	if s[0] > '9' {
		return plainKind(s) == stringKind
	}
	// Some readers also know dates and numbers such as 1:20.
	asPlain := yaml.Node{Kind: yaml.ScalarNode, Value: s}
	return asPlain.ShortTag() == yaml.NodeTagString && !sexagesimal.MatchString(s)
}

func quoteJSON(s string) string { return string(appendQuoted(nil, s)) }

func appendQuoted(b []byte, s string) []byte {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(b, '"'), s...), '"')
	}
	buf := bytes.NewBuffer(b)
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // a string always encodes
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
}
