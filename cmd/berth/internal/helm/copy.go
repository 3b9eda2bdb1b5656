package helm

import (
	"reflect"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"
)

var sprigCopy = sprig.GenericFuncMap()["deepCopy"].(func(any) any)

// deepCopy gives what Sprig's does. Many charts copy their whole context, and Sprig walks each byte of .Files by reflection.
func deepCopy(value any) any {
	switch v := value.(type) {
	case string, bool, int, int64, float64:
		return v
	case common.Values:
		return common.Values(copyMap(v))
	case map[string]any:
		return copyMap(v)
	}
	if reflect.TypeOf(value) != nil && reflect.TypeOf(value).ConvertibleTo(reflect.TypeFor[map[string][]byte]()) {
		return value // no template can change these
	}
	return sprigCopy(value)
}

func copyMap(m map[string]any) map[string]any {
	if m == nil {
		return nil
	}
	copied := make(map[string]any, len(m))
	for key, value := range m {
		if copied[key] = nil; value != nil {
			copied[key] = deepCopy(value)
		}
	}
	return copied
}
