package move

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/generators"
)

var annotations = manifest.Path{"metadata", "annotations"}

// A selectorAnnotation places the pods of a Namespace. Its tolerations are a JSON list.
type selectorAnnotation struct {
	selector, tolerations string
	// isJSON is false for one that is written "key=value,key=value".
	isJSON bool
}

const defaultTolerations = "scheduler.alpha.kubernetes.io/defaultTolerations"

var selectorAnnotations = []selectorAnnotation{
	{generators.NodeSelectorAnnotation, generators.TolerationsAnnotation, true},
	{"scheduler.alpha.kubernetes.io/node-selector", defaultTolerations, false},
	{"openshift.io/node-selector", defaultTolerations, false},
}

// read returns nothing for a text that its reader would not understand either.
func (a selectorAnnotation) read(text string) map[string]string {
	selector, err := generators.ParseNodeSelector(text)
	if err != nil || a.isJSON != json.Valid([]byte(text)) {
		return nil
	}
	return selector
}

func (a selectorAnnotation) relabel(text string, changes []relabel) string {
	if a.isJSON {
		f := &manifest.File{Data: []byte(text)}
		manifest.Read(f)
		manifest.Apply(selectorEdits(f.Objects()[0], nil, changes))
		return string(f.Bytes())
	}
	var entries []string
	for entry := range strings.SplitSeq(text, ",") {
		key, _, _ := strings.Cut(entry, "=")
		switch i := slices.IndexFunc(changes, func(c relabel) bool { return c.from.key == strings.TrimSpace(key) }); {
		case i < 0:
			entries = append(entries, entry)
		case !changes[i].repeated:
			entries = append(entries, strings.Replace(entry, strings.TrimSpace(entry), changes[i].to.String(), 1))
		}
	}
	return strings.Join(entries, ",")
}

// withTolerations returns the text of a list with those of wanted that it lacks.
func withTolerations(text string, wanted []corev1.Toleration) (result string, ok bool) {
	own, err := generators.ParseTolerations(text)
	if err != nil {
		return "", false
	}
	if len(own) == 0 {
		return string(manifest.NewNode(wanted).JSON()), true
	}
	// With no blanks, as che-operator writes it.
	end := strings.LastIndexByte(text, '}') + 1
	result = text[:end]
	for _, t := range generators.MissingTolerations(own, wanted) {
		result += "," + string(manifest.NewNode(t).JSON())
	}
	return result + text[end:], true
}
