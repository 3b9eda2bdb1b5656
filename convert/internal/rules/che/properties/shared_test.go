package properties_test

import (
	"bytes"
	"testing"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/testfiles"
)

func readReferenceFile(t *testing.T, name string) []byte {
	t.Helper()
	return []byte(testfiles.Read(t, testfiles.Find(t, name)))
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
		out := runOnFiles(t, cheRelease("7.60"), convert.File{Name: name, Data: data}).Files[0].Data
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
