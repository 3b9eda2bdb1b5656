package rule

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// An Embedded is an object that is only text, and so cannot be checked or
// edited: it is in a template, a script or a string.
type Embedded struct {
	File *manifest.File
	Line int
	// Where names the place, as in "a template".
	Where string
	// APIVersion is as written, and may be a placeholder.
	APIVersion string
	Text       string
}

// Warning returns the finding that a change to the object is left to a person.
func (e Embedded) Warning(undone, advice string) Finding {
	return Finding{Severity: Warning, File: e.File, Line: e.Line, Message: undone + ": it is in " + e.Where + ", which berth does not edit", Advice: advice}
}

var (
	// Other text files, such as manuals and logs, only talk about objects.
	scriptFile = regexp.MustCompile(`(?i)\.(sh|bash|ps1|tf|ya?ml|json)(\.(in|template|envsubst|dist))?$`)
	entryLine  = regexp.MustCompile(`^([ \t]*(?:- +)?)"?([\w-]+)"?:[ \t]*["']?([^"'\s,]*)`)
)

// Embedded returns the objects of a kind that the given files hold as text.
func (p *Pass) Embedded(kind manifest.Kind) (all []Embedded) {
	for _, f := range p.Files() {
		var found []Embedded
		switch {
		case f.Role != manifest.Subject || f.Patch || !strings.Contains(f.Text, kind.Name):
		case f.Form == manifest.Template:
			found = embeddedIn(f.Text, kind, Embedded{File: f, Line: 1, Where: "a template"})
		case f.Form == manifest.Other && scriptFile.MatchString(path.Base(f.Path)):
			found = embeddedIn(f.Text, kind, Embedded{File: f, Line: 1, Where: "a script or template"})
		case f.Form == manifest.Plain:
			for _, o := range f.Outline() {
				// A kustomization's strings are patches, which are migrated with their targets.
				if o.Kind != kind && o.Kind.Name != "Kustomization" && o.Kind != CRD && o.Mentions(kind.Name) {
					if o.Load(); !p.Ignores(o) {
						found = append(found, inStrings(o.Input, kind, f)...)
					}
				}
			}
		}
		all = append(all, slices.DeleteFunc(found, func(e Embedded) bool { return f.Handled(e.Line) })...)
	}
	return all
}

func inStrings(n *manifest.Node, kind manifest.Kind, f *manifest.File) (found []Embedded) {
	if strings.Contains(n.Text(), kind.Name) {
		found = embeddedIn(n.Text(), kind, Embedded{File: f, Line: n.Line() + 1, Where: "a string"})
		for i := range found {
			if !n.IsLiteral() {
				found[i].Line = n.Line()
			}
		}
	}
	// Ansible's k8s module may name the type beside a definition that has none.
	if definition := n.Get("definition"); n.Get("kind").Text() == kind.Name && definition.Get("spec").IsSet() && !definition.Get("apiVersion").IsSet() {
		found = append(found, Embedded{f, n.Get("kind").Line(), "a task that gives its type apart from its fields", n.Get("api_version").Text(), string(definition.JSON())})
	}
	for _, item := range n.Items() {
		found = append(found, inStrings(item, kind, f)...)
	}
	for _, e := range n.Entries() {
		// Annotations hold examples and past states.
		if !slices.Contains([]string{"metadata", "status", "patch", "patches", "patchesStrategicMerge"}, e.Key) {
			found = append(found, inStrings(e.Value, kind, f)...)
		}
	}
	return found
}

// embeddedIn finds objects by the indentation of text, whose first line is at start.
func embeddedIn(text string, kind manifest.Kind, start Embedded) (found []Embedded) {
	lines := strings.Split(text, "\n")
	for row, line := range lines {
		if !strings.Contains(line, kind.Name) {
			continue
		}
		m := entryLine.FindStringSubmatch(line)
		if m == nil || m[2] != "kind" || m[3] != kind.Name {
			continue
		}
		column := len(m[1])
		e, hasBody := start, false
		first, last := extentOfMap(lines, row, column)
		for _, line := range lines[first : last+1] {
			if m := entryLine.FindStringSubmatch(line); m != nil && len(m[1]) == column {
				hasBody = hasBody || m[2] == "spec" || m[2] == "metadata"
				if m[2] == "apiVersion" {
					e.APIVersion = m[3]
				}
			}
		}
		inGroup := strings.HasPrefix(e.APIVersion, kind.Group+"/") || kind.Group == "" && e.APIVersion == "v1" || strings.ContainsAny(e.APIVersion, "{$")
		if hasBody && inGroup {
			e.Line, e.Text = start.Line+row, strings.Join(lines[first:last+1], "\n")
			found = append(found, e)
		}
	}
	return found
}

// extentOfMap returns the first and last line of the map that has a key at row
// and column. Lines that are no entry, such as a template's actions, do not end it.
func extentOfMap(lines []string, row, column int) (first, last int) {
	// where reports whether a line is outside the map, or starts an item with a key in its column.
	where := func(line string) (outside, startsItem bool) {
		m := entryLine.FindStringSubmatch(line)
		if m == nil {
			return strings.TrimSpace(line) == "---" || strings.TrimSpace(line) == "EOF", false
		}
		return len(m[1]) < column, len(m[1]) == column && strings.Contains(m[1], "-")
	}
	for first = row; first > 0; first-- {
		_, starts := where(lines[first])
		if outside, _ := where(lines[first-1]); starts || outside {
			break
		}
	}
	for last = row; last+1 < len(lines); last++ {
		if outside, starts := where(lines[last+1]); outside || starts {
			break
		}
	}
	return first, last
}
