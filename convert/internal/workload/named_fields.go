package workload

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// ClassNames finds, by their names, the fields that name a StorageClass in an
// object of any kind or of none. It leaves out what Search does.
func ClassNames(o *manifest.Object) (paths []manifest.Path) {
	walkFields(o, func(at manifest.Path, value *manifest.Node) bool {
		if value.IsScalar() && namesClass(at) {
			paths = append(paths, slices.Clone(at))
		}
		return true
	})
	return paths
}

// AnnotationsNamed finds the annotations with a key, even empty ones, in an
// object of any kind or of none: its own, then those of templates and values.
func AnnotationsNamed(o *manifest.Object, key string) (paths []manifest.Path) {
	if own := (manifest.Path{"metadata", "annotations", key}); o.Get(own) != nil && o.Kind != (manifest.Kind{}) {
		paths = append(paths, own)
	}
	if !o.Root.MayHold(func(text string) bool { return text == key }) {
		return paths
	}
	walkFields(o, func(at manifest.Path, value *manifest.Node) bool {
		if endsIn(at[len(at)-1], "annotations") && value.Get(key) != nil {
			paths = append(paths, at.Key(key))
		}
		return true
	})
	return paths
}

func namesClass(at manifest.Path) bool {
	key := at[len(at)-1]
	if key == "class" || key == "className" { // Strimzi's word, and that of some charts
		return slices.ContainsFunc(at, func(step string) bool { return endsIn(step, "storage") || endsIn(step, "persistence") })
	}
	// A key with a slash is a label's or an annotation's.
	return key == BetaClassAnnotation || !strings.Contains(key, "/") && (endsIn(key, "storageClass") || endsIn(key, "storageClassName"))
}

// ValuesKinds are those that hold the values of a chart.
var ValuesKinds = []manifest.Kind{
	{Group: "helm.toolkit.fluxcd.io", Name: "HelmRelease"}, {Group: "argoproj.io", Name: "Application"}, {Group: "argoproj.io", Name: "ApplicationSet"},
	{Group: "helm.cattle.io", Name: "HelmChart"}, {Group: "helm.cattle.io", Name: "HelmChartConfig"},
}

// valuesKey matches the keys under which Argo CD, Flux's ConfigMaps and k3s keep a chart's values as text.
var valuesKey = regexp.MustCompile(`^(values|valuesContent|.*values.*\.ya?ml)$`)

// HoldsValues reports whether a string at a path is taken for a chart's values.
func HoldsValues(at manifest.Path) bool { return valuesKey.MatchString(at[len(at)-1]) }

// ParseValues returns the values in such a string as the one document of a file
// that lies where o does, or nil if they cannot be read.
func ParseValues(o *manifest.Object, at manifest.Path) *manifest.Object {
	f := &manifest.File{Name: o.File.Name, Path: o.File.Path, Builds: o.File.Builds, Data: []byte(o.Get(at).Text())}
	if manifest.Read(f); len(f.Errors) > 0 || len(f.Objects()) != 1 {
		return nil
	}
	return f.Objects()[0]
}

// ValuesTexts finds those strings.
func ValuesTexts(o *manifest.Object) (paths []manifest.Path) {
	walkFields(o, func(at manifest.Path, value *manifest.Node) bool {
		if value.IsString() && HoldsValues(at) {
			paths = append(paths, slices.Clone(at))
		}
		return true
	})
	return paths
}
