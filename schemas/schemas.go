// Package schemas holds berth's JSON Schemas (draft 4). Each is one
// self-contained document, which editors and other validators can use too.
//
// An object with "additionalProperties": false lists all its fields. Any other
// lists only those that matter to placement.
package schemas

import "embed"

//go:embed *.json
var files embed.FS

var names = map[[2]string]string{
	{"org.eclipse.che/v1", "CheCluster"}:         "checluster-v1.json",
	{"org.eclipse.che/v2", "CheCluster"}:         "checluster-v2.json",
	{"operator.m3db.io/v1alpha1", "M3DBCluster"}: "m3dbcluster.json",
	{"data.fluid.io/v1alpha1", "Dataset"}:        "dataset.json",
	{"crownlabs.polito.it/v1alpha2", "Template"}: "template.json",
	{"berth/v1", "Migration"}:                    "config.json",
	{"berth/v1", "Check"}:                        "config.json",
}

// For returns the schema of a type of object, or nil if there is none.
func For(apiVersion, kind string) []byte {
	name, ok := names[[2]string{apiVersion, kind}]
	if !ok {
		return nil
	}
	data, _ := files.ReadFile(name) // it is embedded
	return data
}
