package report

import (
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/convert"
)

// The part of SARIF 2.1.0 that code scanning services read.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription,omitzero"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID     string          `json:"ruleId"`
		RuleIndex  int             `json:"ruleIndex"`
		Level      string          `json:"level"`
		Message    sarifText       `json:"message"`
		Locations  []sarifLocation `json:"locations,omitempty"`
		Properties struct {
			Fix bool `json:"fix"`
		} `json:"properties"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

var sarifLevels = map[convert.Severity]string{convert.Error: "error", convert.Warning: "warning", convert.Info: "note"}

// SARIF prints the findings as a SARIF log. version is berth's.
func SARIF(w io.Writer, res *convert.Result, version string) error {
	run := sarifRun{Results: []sarifResult{}}
	rules := []sarifRule{}
	for _, r := range convert.Rules() {
		rules = append(rules, sarifRule{r.ID, sarifText{r.Doc}})
	}
	for _, f := range res.Findings {
		index := slices.IndexFunc(rules, func(r sarifRule) bool { return r.ID == f.Rule })
		if index < 0 { // the parser's findings come from no listed rule
			index, rules = len(rules), append(rules, sarifRule{ID: f.Rule})
		}
		result := sarifResult{RuleID: f.Rule, RuleIndex: index, Level: sarifLevels[f.Severity]}
		result.Message.Text = strings.TrimSpace(subjectAndMessage(f) + "\n" + f.Advice)
		result.Properties.Fix = f.Fix
		if f.File != "" {
			var at sarifLocation
			at.Physical.Artifact.URI, at.Physical.Region.StartLine = fileURI(f.File), max(f.Line, 1)
			result.Locations = []sarifLocation{at}
		}
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver = sarifDriver{"berth", version, rules}
	return JSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func fileURI(name string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(name))}
	if filepath.IsAbs(name) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
