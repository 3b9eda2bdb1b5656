package helm

import (
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/berth/berth/convert/chart"
)

// functions take the place of those of Helm that ask a cluster, stop at a
// private value, or give another result each time.
func (r *rendering) functions() template.FuncMap {
	functions := maps.Clone(constants)
	functions["lookup"] = func(_, kind, _, _ string) map[string]any {
		if !slices.Contains(r.Result.Lookups, kind) {
			r.Result.Lookups = append(r.Result.Lookups, kind)
		}
		return map[string]any{}
	}
	// Helm's own loses track of the templates that led to it.
	functions["fail"] = func(message string) (string, error) { return "", errors.New(message) }
	functions["required"] = func(message string, value any) (any, error) {
		switch {
		case value != nil && value != "":
			return value, nil
		case r.lenient:
			return chart.Required, nil
		}
		r.lacksValue = true
		return value, errors.New(message)
	}
	return functions
}

type certificate struct{ Cert, Key string }

func anyCertificate(...any) certificate { return certificate{"certificate", "key"} }

func repeated(letter string) func(int) string {
	return func(n int) string { return strings.Repeat(letter, n) }
}

var constants = template.FuncMap{
	"randAlpha": repeated("x"), "randAlphaNum": repeated("x"), "randAscii": repeated("x"), "randNumeric": repeated("1"),
	"randBytes": func(n int) string { return base64.StdEncoding.EncodeToString(make([]byte, n)) },
	"randInt":   func(least, _ int) int { return least },
	"shuffle":   func(text string) string { return text },
	"uuidv4":    func() string { return "a0000000-0000-4000-8000-000000000000" },
	"now":       func() time.Time { return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) },
	"ago":       func(any) string { return "0s" },

	"genCA": anyCertificate, "genCAWithKey": anyCertificate, "buildCustomCert": anyCertificate,
	"genSelfSignedCert": anyCertificate, "genSelfSignedCertWithKey": anyCertificate,
	"genSignedCert": anyCertificate, "genSignedCertWithKey": anyCertificate,
	"genPrivateKey": func(string) string { return "key" },
	"bcrypt":        func(string) string { return "hash" },
	"htpasswd":      func(user, _ string) string { return user + ":hash" },
	"encryptAES":    func(_, _ string) string { return "Y2lwaGVy" },

	"deepCopy": deepCopy,

	// Sprig gives these in any order.
	"keys": func(dicts ...map[string]any) []string {
		keys := []string{}
		for _, dict := range dicts {
			keys = append(keys, slices.Sorted(maps.Keys(dict))...)
		}
		return keys
	},
	"values": func(dict map[string]any) []any {
		values := []any{}
		for _, key := range slices.Sorted(maps.Keys(dict)) {
			values = append(values, dict[key])
		}
		return values
	},
}
