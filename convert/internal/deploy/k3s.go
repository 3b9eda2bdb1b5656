package deploy

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/trace"
)

var (
	k3sChart  = manifest.Kind{Group: "helm.cattle.io", Name: "HelmChart"}
	k3sConfig = manifest.Kind{Group: k3sChart.Group, Name: "HelmChartConfig"}
	// k3s gives these a type even if they are quoted.
	typedInK3s = regexp.MustCompile(`^(-?\d+|(?i:true|false|null))$`)
)

func ownCluster(*manifest.Node) string { return "" }

func prepareK3s(d *discovery, rel *Release) (obstacle string) {
	o := rel.Deployer.Object
	spec := o.Root.Get("spec")
	b := d.chartOf(rel, o.Name, cmp.Or(spec.Get("targetNamespace").Text(), o.Namespace))
	name, version := spec.Get("chart").Text(), spec.Get("version").Text()
	switch repository, short, isNamed := strings.Cut(name, "/"); {
	case !spec.Get("chartContent").IsEmpty():
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(spec.Get("chartContent").Text()), ""))
		if b.Archive = string(data); err != nil {
			return "has a chartContent that is not base64"
		}
	case strings.Contains(name, "%{"):
		return "takes its chart from the cluster's own server"
	case strings.HasPrefix(name, "oci://"):
		b.Remote = ociChart(name, version)
	case strings.Contains(name, "://"):
		b.Remote = chart.Remote{Repository: name}
	case isNamed && spec.Get("repo").IsEmpty():
		b.Remote = chart.Remote{Repository: "@" + repository, Name: short, Version: version}
	default:
		b.Remote = chart.Remote{Repository: spec.Get("repo").Text(), Name: name, Version: version}
	}

	addValues := func(spec *manifest.Node, locator func(key string) locator) {
		b.addValues(spec.Get("valuesContent"), locator("valuesContent"))
		b.addValues(spec.Get("values"), locator("values"))
		for _, ref := range spec.Get("valuesSecrets").Items() {
			name := ref.Get("name").Text()
			for _, key := range ref.Get("keys").Texts() {
				b.addConfig(d.lookUpAnywhere(rel, trace.Key{Kind: "Secret", Namespace: o.Namespace, Name: name}), "the Secret "+name, key, rel.Declared, false)
			}
		}
	}
	addValues(spec, func(key string) locator { return d.locator(rel.Deployer, specPath.Key(key)) })
	own, found := len(b.Values), d.lookUpAnywhere(rel, trace.Key{Kind: k3sConfig.Name, Namespace: o.Namespace, Name: o.Name})
	addValues(found.value.Get("spec"), func(key string) locator {
		return func(v render.Value) render.Place { return found.locateValue(specPath.Key(key), v) }
	})
	if len(b.Values) > own && b.Values[own].Holder == nil {
		b.Values[own].Holder = found.holders
	}
	for e := range spec.Get("set").Members {
		form := chart.SetString
		if typedInK3s.MatchString(e.Value.Text()) {
			form = chart.Set
		}
		b.addSet(form, e.Key, escapeCommas(e.Value.Text()), d.locator(rel.Deployer, specPath.Key("set", e.Key)))
	}
	return ""
}
