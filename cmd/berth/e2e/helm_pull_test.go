//go:build e2e

package e2e

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// packChart returns a chart named web whose pods ask for a pool.
func packChart(t *testing.T, version, pool string) string {
	dir := project{
		"Chart.yaml": "{apiVersion: v2, name: web, version: " + version + "}", "values.yaml": "nodeSelector: {pool: " + pool + "}",
		"templates/web.yaml": strings.Replace(webTemplate, "name: web", "name: {{ .Release.Name }} ", 1),
	}.write(t)
	run(t, "", program(t, "helm"), "package", dir, "--destination", dir).shows(t, 0)
	return readFile(t, filepath.Join(dir, "web-"+version+".tgz"))
}

// chartServer is two chart repositories and a registry. Each has a chart web 1.2.0 of its own.
func chartServer(t *testing.T, requests *atomic.Int32) *httptest.Server {
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	pages := map[string]string{"/v2/": "{}", "/v2/charts/web/tags/list": `{"name": "charts/web", "tags": ["1.2.0"]}`}
	for _, repository := range []string{"ours", "theirs"} {
		pages["/"+repository+"/web-1.2.0.tgz"] = packChart(t, "1.2.0", repository)
		pages["/"+repository+"/index.yaml"] = "{apiVersion: v1, entries: {web: [{apiVersion: v2, name: web, version: 1.2.0, urls: [web-1.2.0.tgz]}]}}"
	}
	digest := func(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }
	blob := func(mediaType, text string) string {
		pages["/v2/charts/web/blobs/"+digest(text)] = text
		return fmt.Sprintf(`{"mediaType": "application/vnd.cncf.helm.%s", "digest": %q, "size": %d}`, mediaType, digest(text), len(text))
	}
	manifest := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`, manifestType,
		blob("config.v1+json", `{"apiVersion": "v2", "name": "web", "version": "1.2.0"}`), blob("chart.content.v1.tar+gzip", packChart(t, "1.2.0", "registry")))
	pages["/v2/charts/web/manifests/1.2.0"], pages["/v2/charts/web/manifests/"+digest(manifest)] = manifest, manifest

	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		page, ok := pages[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		if page == manifest {
			w.Header().Set("Content-Type", manifestType)
		}
		w.Header().Set("Docker-Content-Digest", digest(page))
		w.Header().Set("Content-Length", strconv.Itoa(len(page)))
		fmt.Fprint(w, page)
	}))
	t.Cleanup(server.Close)
	return server
}

func TestPullFromARepositoryAndARegistry(t *testing.T) {
	berthPath(t)
	var requests atomic.Int32
	server := chartServer(t, &requests)
	host := strings.TrimPrefix(server.URL, "https://")
	home := project{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))}.write(t)
	t.Setenv("SSL_CERT_FILE", filepath.Join(home, "ca.pem"))
	for _, variable := range []string{"BERTH_CACHE", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "DOCKER_CONFIG"} {
		t.Setenv(variable, filepath.Join(home, variable))
	}
	application := func(name, repository, version string) string {
		return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, spec: {source: {repoURL: %q, chart: web, targetRevision: %q}}}\n", name, repository, version)
	}
	t.Chdir(project{
		"apps.yaml": application("a", server.URL+"/ours", "1.x") + application("b", server.URL+"/theirs", "1.2.0") + application("c", host+"/charts", "1.2.0"),
		"gone.yaml": application("d", server.URL+"/ours", "9.0.0"),
	}.write(t))

	tryBerth(t, "", "check", "apps.yaml").shows(t, 0, "berth charts --pull apps.yaml")
	tryBerth(t, "", "charts", "apps.yaml").shows(t, 0, "missing")
	if requests.Load() > 0 {
		t.Error("a connection was opened without --pull")
	}
	tryBerth(t, "", "charts", "--pull", "apps.yaml").shows(t, 0, "1.x", "1.2.0")
	pulled := requests.Load()
	tryBerth(t, "", "charts", "--pull", "apps.yaml").shows(t, 0)
	specs := deployments(t, berth(t, "render", "apps.yaml"))
	for name, pool := range map[string]string{"a": "ours", "b": "theirs", "c": "registry"} {
		if !strings.Contains(fmt.Sprint(specs[name]), "pool:"+pool) {
			t.Errorf("%s is not from %s: %v", name, pool, specs[name])
		}
	}
	if requests.Load() != pulled {
		t.Error("charts in the cache were asked for again")
	}
	tryBerth(t, "", "charts", "--pull", "gone.yaml").shows(t, 1, "9.0.0", "helm pull: ")
}
