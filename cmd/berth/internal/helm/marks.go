package helm

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/convert/chart"
)

// markMap returns a copy of values with a marker for each wanted one. place says where they are.
func (r *rendering) markMap(values map[string]any, place chart.Mark) map[string]any {
	if len(r.request.Mark) == 0 {
		return values
	}
	marked := make(map[string]any, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		marked[key] = r.mark(values[key], place, key)
	}
	return marked
}

func (r *rendering) mark(value any, place chart.Mark, step string) any {
	place.Path = append(place.Path, step)
	switch v := value.(type) {
	case map[string]any:
		return r.markMap(v, place)
	case []any:
		marked := make([]any, len(v))
		for i, item := range v {
			marked[i] = r.mark(item, place, "["+strconv.Itoa(i)+"]")
		}
		return marked
	case string:
		if strings.Contains(v, "\n") {
			return r.markLines(v, place)
		}
	}
	marker := r.marker(printed(value), step, place)
	if marker == "" {
		return value
	}
	if _, isNumber := value.(float64); isNumber {
		if number, err := strconv.ParseFloat(marker, 64); err == nil {
			return number
		}
	}
	return marker
}

// markLines marks the values in YAML that a chart takes as text, to pass it through tpl.
func (r *rendering) markLines(text string, place chart.Mark) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		key, value, isEntry := strings.Cut(strings.TrimLeft(line, " -"), ": ")
		if !isEntry {
			key, value = "", key
		}
		place.Line, value = i+1, strings.Trim(value, ` "'`)
		if value == "" {
			continue
		}
		if marker := r.marker(value, key, place); marker != "" {
			at := strings.LastIndex(line, value)
			lines[i] = line[:at] + marker + line[at+len(value):]
		}
	}
	return strings.Join(lines, "\n")
}

func (r *rendering) markAssignment(layer chart.Layer) string {
	key := strings.ReplaceAll(layer.Key, `\.`, "\x00")
	key = strings.ReplaceAll(key[strings.LastIndexByte(key, '.')+1:], "\x00", ".")
	if marker := r.marker(layer.Text, key, chart.Mark{Layer: layer.Name}); marker != "" {
		return marker
	}
	return layer.Text
}

// marker records and returns a new marker if the value is wanted, and else returns "".
func (r *rendering) marker(text, key string, place chart.Mark) string {
	place.Of = slices.IndexFunc(r.request.Mark, func(w chart.Wanted) bool { return w.Text == text && (w.Key == "" || w.Key == key) })
	if place.Of < 0 {
		return ""
	}
	serial := int64(len(r.Result.Marks))
	place.Path, place.Marker = slices.Clone(place.Path), fmt.Sprintf("berth%dmark", serial)
	// A number stays one, as templates compare it and count up to it.
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		place.Marker = strconv.FormatInt(number+101+7*serial, 10)
	}
	r.Result.Marks = append(r.Result.Marks, place)
	return place.Marker
}
