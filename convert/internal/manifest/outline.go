package manifest

import "strings"

// outline returns the type of a document that is one ordinary object, and makes
// next to no nodes. It takes only what the scanner vouches for, so putting off a
// parse never hides a syntax error or a wrapped object.
func outline(text string) (t typeMeta, ok bool) {
	var nested nestedKeys
	top := scan(text, 1, func(depth int, key string) choice {
		if depth > 1 {
			nested.note(depth, key)
		} else if key == "items" || key == "sops" {
			return stop
		}
		return skipValue
	})
	apiVersion, kind := top.Get("apiVersion"), top.Get("kind")
	t = typeMeta{apiVersion.Text(), kind.Text()}
	isTyped := apiVersion.IsString() && kind.IsString() && t.apiVersion != "" && t.kind != ""
	mayWrap := nested.mayWrap() && !t.groupKind().wrapsNothing()
	return t, isTyped && !mayWrap && !strings.HasSuffix(t.kind, "List")
}

// withoutBulk leaves out what makes up most of an export and says nothing of
// placement: who wrote each field, and which images a Node has pulled. Such
// nodes cannot be edited.
func withoutBulk() chooser {
	var keys []string // the last one at each depth
	return func(depth int, key string) choice {
		for len(keys) <= depth {
			keys = append(keys, "")
		}
		keys = append(keys[:depth], key)
		if parent := keys[depth-1]; parent == "metadata" && key == "managedFields" || parent == "status" && key == "images" {
			return skipValue
		}
		return whole
	}
}
