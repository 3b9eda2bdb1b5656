package helm

import (
	"reflect"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
)

func TestDeepCopyGivesWhatSprigDoes(t *testing.T) {
	type files map[string][]byte
	inner := map[string]any{"pool": "old", "none": nil, "replicas": 2.0, "unset": map[string]any(nil)}
	context := map[string]any{
		"Values":       common.Values{"web": inner, "list": []any{map[string]any{"key": "a"}, nil, 1}, "empty": []any{}},
		"Files":        files{"a.txt": []byte("text")},
		"Capabilities": common.DefaultCapabilities,
	}
	want, got := sprigCopy(context), deepCopy(context)
	inner["pool"] = "new"
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}
