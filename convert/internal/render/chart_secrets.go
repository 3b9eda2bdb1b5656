package render

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
)

// Hidden stands for a value from a Secret. The rules take it for a variable, whose value they cannot know.
const Hidden = "${SECRET}"

// placesPods matches the paths of the values that berth is there to report on.
var placesPods = regexp.MustCompile(`(?i)node_?selector|affinity|tolerations|topologyspread|storageclass|resources\.(requests|limits)`)

// hider returns what takes the values of the secret layers out of an object. The
// chart gets the true values, as it may branch on them.
func hider(layers []Layer) func(*manifest.Node) *manifest.Node {
	const shortest = 4 // anything less is found all over
	var secrets []string
	for _, l := range layers {
		if !l.Secret {
			continue
		}
		eachValue(l, func(at, text string) {
			for line := range strings.Lines(text) {
				if line = strings.TrimSpace(line); len(line) >= shortest && line != "true" && line != "false" && !placesPods.MatchString(at) {
					secrets = append(append(secrets, spellings(line)...), base64.StdEncoding.EncodeToString([]byte(text)))
				}
			}
		})
	}
	if secrets == nil {
		return func(n *manifest.Node) *manifest.Node { return n }
	}
	// A pool may be named as an account is, and must still be checked.
	isPlacement := map[string]bool{}
	for _, l := range layers {
		eachValue(l, func(at, text string) { isPlacement[text] = isPlacement[text] || placesPods.MatchString(at) })
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, Hidden)
	}
	replacer := strings.NewReplacer(pairs...)
	// A template may encode a value together with other text, as for basic authentication.
	hideEncoded := func(word string) string {
		if plain, err := base64.StdEncoding.DecodeString(word); err == nil && replacer.Replace(string(plain)) != string(plain) {
			return Hidden
		}
		return word
	}
	hide := func(text string, picksNodes bool) string {
		if picksNodes && isPlacement[text] {
			return text
		}
		return replacer.Replace(base64Word.ReplaceAllStringFunc(text, hideEncoded))
	}
	return func(n *manifest.Node) *manifest.Node {
		if n.Get("kind").Text() == "Secret" {
			return n
		}
		hidden := replaced(n, false, hide)
		// These tell objects apart, and an account is often named as its app is.
		for _, at := range []manifest.Path{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
			if value := n.Get(at...); value != nil {
				hidden = hidden.With(at, value)
			}
		}
		return hidden
	}
}

func eachValue(l Layer, visit func(at, text string)) {
	if l.Form != chart.YAML {
		visit(l.Key, l.Text)
		return
	}
	for _, o := range DocumentsOf(l.Text) {
		for _, at := range o.Root.Values(nil) {
			visit(at.String(), o.Get(at).Text())
		}
	}
}

var base64Word = regexp.MustCompile(`[A-Za-z0-9+/]{6,}={0,2}`)

// spellings returns the forms in which templates print a value: as it is, quoted, in JSON, in a URL, and as Helm's float.
func spellings(text string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	inJSON, _ := json.Marshal(text) // a string cannot fail
	forms := []string{text, inner(strconv.Quote(text)), strings.ReplaceAll(text, "'", "''"), inner(string(inJSON)), url.QueryEscape(text)}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		if short := strconv.FormatFloat(float64(number), 'g', -1, 64); strings.Contains(short, "e") {
			forms = append(forms, short)
		}
	}
	return slices.Compact(forms)
}

// nodeFields are those that are held against nodes and classes, and not against other pods' labels.
var nodeFields = []string{"nodeSelector", "nodeAffinity", "tolerations", "topologyKey", "storageClassName"}

func replaced(n *manifest.Node, picksNodes bool, hide func(text string, picksNodes bool) string) *manifest.Node {
	switch {
	case n.IsMap():
		members := manifest.Map{}
		for e := range n.Members {
			members = append(members, manifest.Pair{Key: e.Key, Value: replaced(e.Value, picksNodes || slices.Contains(nodeFields, e.Key), hide)})
		}
		return manifest.NewNode(members)
	case n.IsList():
		items := []any{}
		for _, item := range n.Items() {
			items = append(items, replaced(item, picksNodes, hide))
		}
		return manifest.NewNode(items)
	case n.IsString():
		return manifest.NewNode(hide(n.Text(), picksNodes))
	case len(n.Text()) > len("65535") && hide(n.Text(), picksNodes) == Hidden: // a shorter number may be a port
		return manifest.NewNode(Hidden)
	}
	return n
}
