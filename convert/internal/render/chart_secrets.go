package render

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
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
	add := func(at, text string) {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= shortest && line != "true" && line != "false" && !placesPods.MatchString(at) {
				secrets = append(secrets, line, base64.StdEncoding.EncodeToString([]byte(text)))
			}
		}
	}
	for _, l := range layers {
		if l.Secret && l.Form != chart.YAML {
			add(l.Key, l.Text)
		} else if l.Secret {
			for _, o := range DocumentsOf(l.Text) {
				for _, at := range o.Root.Values(nil) {
					add(at.String(), o.Get(at).Text())
				}
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, Hidden)
	}
	replacer := strings.NewReplacer(pairs...)
	return func(n *manifest.Node) *manifest.Node {
		if secrets == nil || n.Get("kind").Text() == "Secret" {
			return n
		}
		hidden := replaced(n, replacer)
		// These tell objects apart, and an account is often named as its app is.
		for _, at := range []manifest.Path{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
			if value := n.Get(at...); value != nil {
				hidden = hidden.With(at, value)
			}
		}
		return hidden
	}
}

func replaced(n *manifest.Node, replacer *strings.Replacer) *manifest.Node {
	switch {
	case n.IsMap():
		members := manifest.Map{}
		for e := range n.Members {
			members = append(members, manifest.Pair{Key: e.Key, Value: replaced(e.Value, replacer)})
		}
		return manifest.NewNode(members)
	case n.IsList():
		items := []any{}
		for _, item := range n.Items() {
			items = append(items, replaced(item, replacer))
		}
		return manifest.NewNode(items)
	case n.IsString():
		return manifest.NewNode(replacer.Replace(n.Text()))
	}
	return n
}
