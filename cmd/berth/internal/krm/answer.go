package krm

import (
	"bytes"
	"encoding/json"
	"slices"

	kyaml "sigs.k8s.io/yaml"

	"github.com/berth/berth/convert"
)

// A result is a finding as the protocol has it.
type result struct {
	Message     string            `json:"message"`
	Severity    convert.Severity  `json:"severity"`
	ResourceRef resourceRef       `json:"resourceRef,omitzero"`
	Field       pathRef           `json:"field,omitzero"`
	File        pathRef           `json:"file,omitzero"`
	Tags        map[string]string `json:"tags,omitempty"`
}

type resourceRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

type pathRef struct {
	Path string `json:"path"`
}

func newResult(f convert.Finding) result {
	r := result{Message: f.Message, Severity: f.Severity, ResourceRef: resourceRef(f.Object), Field: pathRef{f.Field}}
	if f.Advice != "" {
		r.Message += "; " + f.Advice
	}
	if f.File != FileName {
		r.File.Path = f.File
	}
	if f.Rule != "" {
		r.Tags = map[string]string{"rule": f.Rule}
	}
	return r
}

// NoItems is the list with which a validator answers.
const NoItems = "apiVersion: " + listVersion + "\nkind: " + listKind + "\nitems: []\n"

// Answer adds findings to list, which is List.Data, List.Migrated or NoItems.
func Answer(list []byte, findings []convert.Finding) ([]byte, error) {
	var results []result
	for _, f := range findings {
		results = append(results, newResult(f))
	}
	if json.Valid(list) {
		return answerJSON(list, results)
	}
	if results == nil {
		return list, nil
	}
	out := slices.Concat(bytes.TrimSuffix(list, []byte("\n")), []byte("\nresults:\n"))
	for i := range results { // all at once would take far more memory
		text, err := kyaml.Marshal(results[i : i+1])
		if err != nil {
			return nil, err
		}
		out = append(out, text...)
	}
	return out, nil
}

func answerJSON(list []byte, results []result) ([]byte, error) {
	var answer struct {
		APIVersion     json.RawMessage `json:"apiVersion,omitempty"`
		Kind           json.RawMessage `json:"kind"`
		Items          json.RawMessage `json:"items"`
		FunctionConfig json.RawMessage `json:"functionConfig,omitempty"`
		Results        any             `json:"results,omitempty"`
	}
	if err := json.Unmarshal(list, &answer); err != nil {
		return nil, err
	}
	if answer.Results = nil; results != nil {
		answer.Results = results
	}
	var out bytes.Buffer
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	err := e.Encode(answer)
	return out.Bytes(), err
}
