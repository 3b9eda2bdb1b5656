package overlay

import (
	"iter"
	"strings"
)

// A use is a ${NAME}, ${NAME:-default} or ${NAME:=default}, or with no name the "$${" that escapes one.
type use struct {
	start, end     int
	name, fallback string
	hasFallback    bool
}

func isNameStart(c byte) bool { return c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// usesIn yields the uses in order. A regular expression would take most of the time of a check.
func usesIn(text string) iter.Seq[use] {
	return func(yield func(use) bool) {
		for at := 0; ; {
			i := strings.Index(text[at:], "${")
			if i < 0 {
				return
			}
			start, inside := at+i, at+i+len("${")
			u, ok := use{start: start - 1, end: inside}, true
			if isEscaped := i > 0 && text[start-1] == '$'; !isEscaped {
				u, ok = useAt(text, start)
			}
			if at = max(inside, u.end); ok && !yield(u) {
				return
			}
		}
	}
}

func useAt(text string, start int) (u use, ok bool) {
	inside := text[start+len("${"):]
	end := strings.IndexAny(inside, "{}")
	if end <= 0 || inside[end] != '}' || !isNameStart(inside[0]) {
		return use{}, false
	}
	size := 0
	for isNameStart(inside[size]) || '0' <= inside[size] && inside[size] <= '9' {
		size++
	}
	u = use{start: start, end: start + len("${") + end + 1, name: inside[:size]}
	if size == end {
		return u, true
	}
	rest := strings.TrimPrefix(inside[size:end], ":")
	if rest == "" || rest[0] != '-' && rest[0] != '=' {
		return use{}, false
	}
	u.fallback, u.hasFallback = rest[1:], true
	return u, true
}
