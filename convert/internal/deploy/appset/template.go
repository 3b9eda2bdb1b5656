package appset

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

// A templater fills parameters into strings. It is safe for concurrent use.
type templater struct {
	isGo       bool
	missingKey string
	parsed     sync.Map // text -> *template.Template
}

func newTemplater(isGo bool, options []string) *templater {
	t := &templater{isGo: isGo, missingKey: "missingkey=default"}
	for _, option := range options {
		if option == "missingkey=error" || option == "missingkey=zero" {
			t.missingKey = option
		}
	}
	return t
}

// strictly returns a templater that fails at an unknown parameter.
func (t *templater) strictly() *templater { return newTemplater(t.isGo, []string{"missingkey=error"}) }

// fill fills in each string and key of value, and drops its nulls, as the controller does.
func (t *templater) fill(value any, parameters map[string]any) (filled any, err error) {
	switch v := value.(type) {
	case string:
		return t.replace(v, parameters)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			if items[i], err = t.fill(item, parameters); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		members := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			name, err := t.replace(key, parameters)
			if err == nil && v[key] != nil {
				members[name], err = t.fill(v[key], parameters)
			}
			if err != nil {
				return nil, err
			}
		}
		return members, nil
	}
	return value, nil
}

var (
	placeholder = regexp.MustCompile(`\{\{.*?\}\}`)
	missingKey  = regexp.MustCompile(`map has no entry for key "[\w.-]*"|function "\w+" not defined`)
)

func (t *templater) replace(text string, parameters map[string]any) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if !t.isGo {
		return placeholder.ReplaceAllStringFunc(text, func(written string) string {
			if value, ok := parameters[strings.TrimSpace(written[2:len(written)-2])].(string); ok {
				return value
			}
			return written
		}), nil
	}
	var out boundedText
	parsed, err := t.parse(text)
	if err == nil {
		err = parsed.Execute(&out, parameters)
	}
	switch {
	case err == nil:
		return out.String(), nil
	case errors.Is(err, errTooMuch):
		return "", errTooMuch
	}
	// The rest of the error may quote a parameter.
	return "", errors.New(strings.TrimSuffix("a Go template fails: "+missingKey.FindString(err.Error()), ": "))
}

func (t *templater) parse(text string) (*template.Template, error) {
	if known, ok := t.parsed.Load(text); ok {
		return known.(*template.Template), nil
	}
	parsed, err := template.New("").Option(t.missingKey).Funcs(functions()).Parse(text)
	if err == nil {
		countSteps(parsed)
		t.parsed.Store(text, parsed)
	}
	return parsed, err
}

// functions are Argo CD's, less those whose result is not the same each time.
var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.HermeticTxtFuncMap()
	maps.DeleteFunc(all, func(name string, _ any) bool {
		return strings.HasPrefix(name, "gen") || slices.Contains([]string{"bcrypt", "htpasswd", "derivePassword", "randInt", "shuffle"}, name)
	})
	maps.Copy(all, template.FuncMap{
		"normalize": normalize,
		"slugify":   slugify,
		"toYaml": func(value any) (string, error) {
			data, err := yaml.Marshal(value)
			return strings.TrimSuffix(string(data), "\n"), err
		},
		"fromYaml":      fromYAML[map[string]any],
		"fromYamlArray": fromYAML[[]any],
		// These are built in, and named here so that they are bounded too.
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	})
	for name, function := range all {
		all[name] = bounded(name, function)
	}
	return all
})

func fromYAML[T any](text string) (value T, err error) {
	err = yaml.Unmarshal([]byte(text), &value)
	return value, err
}

var notInName, notInSlug = regexp.MustCompile(`[^-a-z0-9.]`), regexp.MustCompile(`[^a-z0-9]+`)

func normalize(name string) string {
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), 253)], "-.")
}

// slugify takes a length, whether to cut between words, and last the text.
func slugify(args ...any) string {
	length, betweenWords, slug := 50, true, ""
	for _, arg := range args {
		switch v := arg.(type) {
		case int:
			length = v
		case bool:
			betweenWords = v
		case string:
			slug = strings.Trim(notInSlug.ReplaceAllString(normalize(v), "-"), "-")
		}
	}
	if length <= 0 || len(slug) <= length {
		return slug
	}
	if end := strings.LastIndexByte(slug[:length+1], '-'); betweenWords && end > 0 {
		return slug[:end]
	}
	return slug[:length]
}
