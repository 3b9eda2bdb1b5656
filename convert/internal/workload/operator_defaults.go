package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

var (
	servingRuntimes = []manifest.Kind{kind("serving.kserve.io", "ServingRuntime"), kind("serving.kserve.io", "ClusterServingRuntime")}
	zalandoConfig   = kind("acid.zalan.do", "OperatorConfiguration")

	// DefaultKinds are those in which DefaultsOf looks.
	DefaultKinds = append(slices.Clip(servingRuntimes), zalandoConfig)
)

// DefaultsOf returns the tolerations that p.DefaultTolerations gives the pods, if the input tells.
func DefaultsOf(x *rule.Index, p *PodSet) (list []corev1.Toleration, known bool) {
	switch p.Object.Kind.Group {
	case zalandoConfig.Group:
		configs := x.Around(p.Object, zalandoConfig)
		if len(configs) != 1 {
			return nil, false
		}
		var t corev1.Toleration
		if err := configs[0].Root.Get("configuration", "kubernetes", "toleration").Decode(&t); err != nil || t == (corev1.Toleration{}) {
			return nil, err == nil
		}
		return []corev1.Toleration{t}, true
	case servingRuntimes[0].Group:
		return runtimeTolerations(x, p)
	}
	return callersTolerations(p)
}

func runtimeTolerations(x *rule.Index, p *PodSet) ([]corev1.Toleration, bool) {
	predictorAt := manifest.Path{"spec", "predictor"}
	predictor := p.Object.Get(predictorAt)
	if !p.At.Under(predictorAt) || predictor.Get("containers").IsSet() && !predictor.Get("model").IsSet() {
		return nil, true // only a model has a runtime
	}
	for i, namespace := range []string{p.Object.Namespace, ""} {
		if runtime, _ := x.Find(p.Object, servingRuntimes[i], namespace, predictor.Get("model", "runtime").Text()); runtime != nil {
			list := TolerationsAt(runtime, manifest.Path{"spec"}.Key(p.At[len(predictorAt):]...).Key("tolerations"))
			return list.Value, !list.Unknown
		}
	}
	return nil, false
}

// callersTolerations knows those of a workflow's template if all steps and DAGs hand down the same.
func callersTolerations(p *PodSet) ([]corev1.Toleration, bool) {
	var first manifest.Path
	for i, t := range p.Object.Get(p.At.Parent()).Items() {
		switch at := p.At.Parent().Index(i).Key("tolerations"); {
		case !t.Get("steps").IsSet() && !t.Get("dag").IsSet():
		case first == nil:
			first = at
		case !p.Object.Get(first).Equal(p.Object.Get(at)):
			return nil, false
		}
	}
	list := TolerationsAt(p.Object, first)
	return list.Value, !list.Unknown
}
