package convert

import (
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/storage"
	"github.com/berth/berth/generators"
)

func (c Config) zoneOptions() storage.Options {
	return storage.Options{Split: c.SplitClasses, Wait: c.WaitForConsumers, ZoneOptions: generators.ZoneOptions{Zones: c.Zones, Key: c.ZoneKey}}
}

// ZoneClasses returns, as YAML documents, only the per-zone copies of the
// StorageClasses in file. A class that cannot be split gets a warning, or an
// error if no other can; after an error there is no YAML.
func ZoneClasses(file File, opts generators.ZoneOptions) (yaml []byte, findings []Finding) {
	pl := &pipeline{in: Input{Files: []File{file}}}
	_ = pl.read() // only the clusters of a config can fail
	r := storage.Copies(opts, readers)
	pl.apply(r.ID, rule.Run(r, rule.NewIndex(pl.files), false))

	var docs []string
	for _, o := range manifest.WithWrapped(pl.subjects[0].Objects()) {
		if o.Source == nil {
			continue
		}
		doc := manifest.YAML(o.Root)
		if !o.Root.Get("kind").IsSet() { // an item of a StorageClassList
			doc = "kind: StorageClass\n" + doc
		}
		if !o.Root.Get("apiVersion").IsSet() {
			doc = "apiVersion: storage.k8s.io/v1\n" + doc
		}
		docs = append(docs, doc)
	}
	result := pl.result(nil)
	for _, f := range result.Findings {
		if docs == nil && f.Severity == Warning {
			f.Severity = Error
		}
		if f.Severity != Info {
			findings = append(findings, f)
		}
	}
	if docs == nil && findings == nil {
		findings = []Finding{{
			Rule: r.ID, Severity: Error, File: file.Name, Line: 1, Message: "the file has no StorageClass to split",
			Advice: "give a plain manifest, not a template; `kubectl get storageclass NAME -o yaml` exports one",
		}}
	}
	if docs == nil || result.Summary.Errors > 0 {
		return nil, findings
	}
	return []byte(strings.Join(docs, "---\n")), findings
}
