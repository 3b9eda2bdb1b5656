package helm

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/berth/berth/convert/chart"
)

// newestKubernetes is the version of k8s.io/api.
const newestKubernetes = "v1.37.0"

// capabilities are those of a real cluster. Helm's defaults lack all kinds, and have APIs that are long gone.
func capabilities(request chart.Request) *common.Capabilities {
	version, err := common.ParseKubeVersion(request.KubeVersion)
	if err != nil {
		version, _ = common.ParseKubeVersion(newestKubernetes)
	} else if strings.Count(version.Version, ".") == 1 {
		version, _ = common.ParseKubeVersion(version.Version + ".0")
	}
	minor, _ := strconv.Atoi(version.Minor)
	if served[minor] == nil {
		served[minor] = builtInAPIs(minor)
	}
	c := common.DefaultCapabilities.Copy()
	c.KubeVersion, c.APIVersions = *version, slices.Concat(served[minor], request.APIVersions)
	return c
}

var served = map[int][]string{}

// builtInAPIs returns what Kubernetes 1.minor serves by default.
func builtInAPIs(minor int) []string {
	const firstWithoutBetas = 24 // since then, a new beta API is off by default
	apis := []string{"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService"}
	for kind, t := range scheme.Scheme.AllKnownTypes() {
		object, introduced, removed := reflect.New(t).Interface(), 0, 0
		if o, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
			_, introduced = o.APILifecycleIntroduced()
		}
		if o, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
			_, removed = o.APILifecycleRemoved()
		}
		_, isResource := t.FieldByName("ObjectMeta")
		isOn := !strings.Contains(kind.Version, "beta") || introduced < firstWithoutBetas && minor < removed
		if isResource && isOn && introduced <= minor && strings.HasPrefix(kind.Version, "v") && !strings.Contains(kind.Version, "alpha") {
			apis = append(apis, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}
