package placement

import (
	"fmt"
	"strings"
)

// maxListed bounds every list in a message.
const maxListed = 6

func list(items []string) string {
	each := make([]string, min(len(items), maxListed))
	for i := range each {
		each[i] = shown(items[i])
	}
	if more := len(items) - len(each); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(each, ", "), more)
	}
	return strings.Join(each, ", ")
}

func shown(value string) string {
	if value == "" {
		return `""`
	}
	return value
}

func counted[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func joinConstraints(constraints []*constraint) string {
	each := make([]string, len(constraints))
	for i, c := range constraints {
		each[i] = c.String()
	}
	return strings.Join(each, " and ")
}
