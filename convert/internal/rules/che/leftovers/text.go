package leftovers

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che/legacy"
)

// A mention is a place that sets a property which has a typed field.
type mention struct {
	name     string // as written
	property *legacy.Property
	line     int
	at       manifest.Path // if the file could be parsed
	value    string
	readable bool
	// common marks a name that need not be meant for the Che server.
	common bool
}

// A nameHit is where a text holds the name of such a property.
type nameHit struct{ start, end, line int }

// findNames finds the names in text, whatever they are there for. It is the
// only work done on a text that has none.
func findNames(text string) (hits []nameHit) {
	for _, stem := range nameStems {
		for from := 0; from < len(text); {
			i := manifest.Index(text[from:], stem)
			if i < 0 {
				break
			}
			start := from + i
			end := start
			for end < len(text) && (isNameByte(text[end]) || text[end] == '.' && stem == "che.") {
				end++
			}
			if name := text[start:end]; legacy.WithField(name) != nil || isChartKey(name) {
				hits = append(hits, nameHit{start: start, end: end})
			}
			from = end
		}
	}
	slices.SortFunc(hits, func(a, b nameHit) int { return a.start - b.start })
	line, counted := 1, 0
	for i, h := range hits {
		line += strings.Count(text[counted:h.start], "\n")
		hits[i].line, counted = line, h.start
	}
	return hits
}

func isNameByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

var (
	templateComment = regexp.MustCompile(`(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}|\{#\s.*?#\}|\{#-.*?#\}|\{#[A-Za-z].*?#\}|<%#.*?%>`)
	commentStart    = regexp.MustCompile(`^\s*(#|!|//|;)|^[^'"]*(('[^']*'|"[^"]*")[^'"]*)*\s#`)
	// What may stand right before a name that is being set, and not read.
	settingStart = regexp.MustCompile(`(^|[\s"',(\[]|(^|[^$])\{|\}\}|%\}|-D|--[a-z-]+=|Properties[./])$`)
	keyEnd       = regexp.MustCompile(`^\\?["']?[ \t]*:([ \t]|$)|^\\?":`)
	assignment   = regexp.MustCompile(`^"?[ \t]*=[ \t]*`)
	// The name is itself a value: that of an env entry's name, or a JSON patch's path.
	entryName   = regexp.MustCompile(`\b(name|path)\\?"?\s*[:=]\s*\\?["']?(/\S*/)?$`)
	inlineValue = regexp.MustCompile(`^\\?["']?\s*,\s*\\?"?value(From)?\\?"?\s*:`)
	entryValue  = regexp.MustCompile(`^[\s-]*"?value(From)?"?\s*[:=]`)
	quotedStart = regexp.MustCompile(`^\s*("(\\.|[^"\\])*"|'(''|[^'])*')`)
)

// scanText finds the settings in text that does not parse: a template, an env
// or properties file, or a script.
func scanText(text string) (found []mention) {
	if findNames(text) == nil {
		return nil
	}
	text = templateComment.ReplaceAllStringFunc(text, func(c string) string { return strings.Repeat("\n", strings.Count(c, "\n")) })
	text = strings.ReplaceAll(text, "\r\n", "\n")
	lines := textLines(strings.Split(text, "\n"))
	row, lineStart := 0, 0
	for _, h := range findNames(text) {
		for ; row < h.line-1; row++ {
			lineStart += len(lines[row]) + 1
		}
		const reach = 1000 // keeps a file of one long line linear
		before, after := lines[row][max(h.start-lineStart-reach, 0):h.start-lineStart], lines[row][h.end-lineStart:]
		if commentStart.MatchString(before) || !settingStart.MatchString(before) || lines.isLastApplied(row, before) {
			continue
		}
		m := mention{name: text[h.start:h.end], line: h.line}
		if m.property = legacy.WithField(m.name); m.property != nil {
			m.common = m.property.Common
			if lines.readSetting(&m, before, after[:min(len(after), 16*reach)]) {
				found = append(found, m.alone())
			}
		} else if end := keyEnd.FindString(after); end != "" {
			if m, ok := chartMention(lines.parents(row).Key(m.name), lines.yamlValue(row, after[len(end):]), h.line); ok {
				found = append(found, m.alone())
			}
		}
	}
	return found
}

type textLines []string

func (lines textLines) isLastApplied(row int, before string) bool {
	return strings.Contains(before, lastAppliedKey) || row > 0 && strings.Contains(lines[row-1], lastAppliedKey) && lines.indent(row) > lines.indent(row-1)
}

// indent counts a list's dash as indentation.
func (lines textLines) indent(row int) int {
	return len(lines[row]) - len(strings.TrimLeft(lines[row], " \t-"))
}

// readSetting reports whether the name of m is being set, and fills in the value.
func (lines textLines) readSetting(m *mention, before, after string) bool {
	row := m.line - 1
	dotted := strings.HasPrefix(m.name, "che.")
	if dotted && strings.TrimSpace(before) != "" && !strings.HasSuffix(before, "-D") {
		return false
	}
	if end := assignment.FindString(after); end != "" && !strings.HasPrefix(after[len(end):], "=") {
		rest := after[len(end):]
		// To a shell, "NAME= word" sets nothing and goes on with a neighbour.
		startsNeighbour := strings.HasPrefix(end, "=") && end != "=" && rest != "" && rest[0] != '#'
		if isJava := dotted && strings.TrimSpace(before) == ""; isJava || !startsNeighbour {
			m.value, m.readable = lines.assignedValue(row, dotted, before, rest)
		}
		return true
	}
	if end := keyEnd.FindString(after); end != "" {
		return m.take(lines.yamlValue(row, flowValue(before, after[len(end):])))
	}
	if (dotted || strings.TrimSpace(before) == "ENV") && strings.IndexAny(after, ": \t") == 0 {
		m.value, m.readable = lines.assignedValue(row, dotted, "", strings.TrimLeft(after, ": \t"))
		return true
	}
	if !entryName.MatchString(before) {
		return false
	}
	if end := inlineValue.FindStringSubmatch(after); end != nil {
		return end[1] != "" || m.take(lines.yamlValue(row, flowValue("{", after[len(end[0]):])))
	}
	for _, near := range lines.sameItem(row) {
		if end := entryValue.FindStringSubmatch(lines[near]); end != nil {
			return end[1] != "" || m.take(lines.yamlValue(near, lines[near][len(end[0]):]))
		}
	}
	return false
}

// take notes a value, which is nil if it cannot be read. A null sets nothing.
func (m *mention) take(value *manifest.Node) (sets bool) {
	m.value, m.readable = value.Text(), value.IsScalar()
	return !value.IsNull()
}

// sameItem returns the other rows with keys of the list item that has row.
func (lines textLines) sameItem(row int) (rows []int) {
	opens := func(i int) bool { return strings.HasPrefix(strings.TrimSpace(lines[i]), "- ") }
	isKey := func(i int) bool { return lines.indent(i) == lines.indent(row) }
	isInside := func(i int) bool {
		line := strings.TrimSpace(lines[i])
		return lines.indent(i) >= lines.indent(row) || line == "" || strings.IndexAny(line, "#{") == 0
	}
	for i := row + 1; i < len(lines) && isInside(i) && (!isKey(i) || !opens(i)); i++ {
		rows = append(rows, i)
	}
	for i := row; i > 0 && (!isKey(i) || !opens(i)) && isInside(i-1); i-- {
		rows = append(rows, i-1)
	}
	return slices.DeleteFunc(rows, func(i int) bool { return !isKey(i) })
}

// parents returns the keys above row, going by indentation.
func (lines textLines) parents(row int) (path manifest.Path) {
	for i, indent := row-1, lines.indent(row); i >= 0 && indent > 0; i-- {
		key, _, ok := strings.Cut(strings.TrimSpace(lines[i]), ":")
		if ok && lines.indent(i) < indent && !strings.ContainsAny(key, "#{") {
			path, indent = slices.Insert(path, 0, key), lines.indent(i)
		}
	}
	return path
}

// yamlValue parses the value that starts with rest and goes on below row.
func (lines textLines) yamlValue(row int, rest string) *manifest.Node {
	snippet := "v: " + rest + "\n"
	for i := row + 1; i < len(lines) && (lines.indent(i) > lines.indent(row) || strings.TrimSpace(lines[i]) == ""); i++ {
		snippet += " " + lines[i] + "\n"
	}
	if quoted := quotedStart.FindString(rest); quoted != "" {
		snippet = "v: " + quoted
	} else if strings.TrimSpace(rest) == "" && row+1 < len(lines) && legacy.HasOtherVariable(lines[row+1]) {
		return nil // a template action on the next line writes it
	}
	if roots := parseEmbedded(snippet); len(roots) == 1 {
		return roots[0].Get("v")
	}
	return nil
}

// parseEmbedded returns the documents of text, or none if it is not plain YAML.
func parseEmbedded(text string) (roots []*manifest.Node) {
	f := &manifest.File{Data: []byte(text)}
	if manifest.Read(f); f.Form != manifest.Plain || len(f.Errors) > 0 {
		return nil
	}
	for _, o := range f.Objects() {
		roots = append(roots, o.Root)
	}
	return roots
}
