package che_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/berth/berth/convert"
)

func readReferenceFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../../../shared", name))
	if err != nil {
		t.Skip(err)
	}
	return data
}

func TestPropertiesInReportedAndPublicFiles(t *testing.T) {
	const effect = "warning take effect"
	for _, c := range []propertyCase{
		{name: "reports/che-v1-placement-props/input.yaml", says: saying(effect, effect), want: `server: {workspacePodNodeSelector: {pool.example.com/use: ide},
			workspacePodTolerations: [{key: pool.example.com/use, operator: Equal, value: ide, effect: NoExecute}]}`},
		{name: "reports/che-v1-field-in-v2-list/input.yaml", says: saying("warning a v1 field"),
			want: `DE: {storage: {pvcStrategy: per-workspace}, nodeSelector: {example.com/pool: builders}}`},
		{name: "reports/che-prop-conflicts-typed-json/input.yaml", says: saying("error gives 3Gi, but spec.storage.pvcClaimSize is 10Gi")},
		{name: "reports/che-prop-conflicts-typed-json/input.yaml", cfg: preferLegacy, says: saying("warning claims that exist"),
			want: `storage: {pvcClaimSize: 3Gi, pvcStrategy: common}`},
		{name: "reports/che-prop-underscores/input.yaml", says: saying("warning spelt CHE_LIMITS_USER_WORKSPACES_COUNT",
			"warning spelt CHE_WORKSPACE_POD_NODE__SELECTOR", "warning spelt CHE_INFRA_KUBERNETES_WORKSPACE__START__TIMEOUT__MIN")},
		{name: "reports/che-v2-dead-props/input.yaml", says: saying("error gives 4, but spec.devEnvironments.maxNumberOfWorkspacesPerUser is -1", "warning memory: 6144Mi")},
		{name: "reports/che-v2-dead-props/input.yaml", cfg: preferLegacy, says: saying(effect, "warning memory: 6144Mi"), want: `DE: {maxNumberOfWorkspacesPerUser: 4},
			components: {cheServer: {extraProperties: {CHE_WORKSPACE_DEFAULT__MEMORY__LIMIT__MB: "6144", CHE_OIDC_USERNAME__CLAIM: email}}}`},
		{name: "reports/che-patch-misspelt-path/input.yaml"},
		{name: "public/che-v2-patch-oidc.yaml"},
		{name: "public/che-v2-patch-wrong-case.yaml"},
		{name: "public/che-v2-running-limit.yaml"},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, readReferenceFile(t, c.name)) })
	}
}

func TestPublicFilesLoseOnlyTheirProperty(t *testing.T) {
	for name, want := range map[string]struct{ gone, added int }{
		"public/che-v1-run-count.yaml":       {gone: 2, added: 1},
		"public/che-v2-patch-spec-only.yaml": {gone: 1},
	} {
		data := readReferenceFile(t, name)
		out := runOnFiles(t, convert.Config{}, convert.File{Name: name, Data: data}).Files[0].Data
		if gone, added := linesOnlyIn(data, out), linesOnlyIn(out, data); len(gone) != want.gone || len(added) != want.added {
			t.Errorf("%s loses %q and gains %q", name, gone, added)
		}
	}
}

func linesOnlyIn(a, b []byte) (only []string) {
	for line := range bytes.Lines(a) {
		if !bytes.Contains(b, line) {
			only = append(only, string(line))
		}
	}
	return only
}

func TestLeftoversInReferenceFiles(t *testing.T) {
	for name, lines := range map[string][]int{
		"public/che-v1-agile-integration.yaml.j2":                   {17},
		"public/che-v1-iot.yaml.j2":                                 {15},
		"public/che-v1-serverless-before.yaml.j2":                   {16},
		"public/che-v1-streaming-before.yaml.j2":                    {16},
		"public/che-v2-camel.yaml.j2":                               {12},
		"public/che-v2-edge.yaml.j2":                                {13},
		"public/che-v2-serverless-after.yaml.j2":                    {13},
		"public/che-v2-streaming-after.yaml.j2":                     {12},
		"public/che-v2-helm-values.yaml":                            {30, 31, 33, 34, 35},
		"public/che-v2-helm-template.yaml":                          nil,
		"gitops-repo/charts/che-instance/templates/checluster.yaml": {11},
		"gitops-repo/charts/che-instance/values.yaml":               {3},
		"gitops-repo/che/base/che.env":                              {2, 4},
		"gitops-repo/che/base/kustomization.yaml":                   {13, 14},
		"gitops-repo/clusters/prod/edge-checluster.yaml":            {10},
		"gitops-repo/exports/checlusters.yaml":                      nil,
		"gitops-repo/secrets/partner-checluster.sops.yaml":          {10},
	} {
		var got []int
		for _, f := range leftoversOf(t, name, string(readReferenceFile(t, name))) {
			got = append(got, f.Line)
		}
		if !slices.Equal(got, lines) {
			t.Errorf("%s: leftovers on lines %v, want %v", name, got, lines)
		}
	}
}
