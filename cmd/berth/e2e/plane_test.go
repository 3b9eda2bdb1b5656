//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// A plane is an API server and its etcd on the loopback address. Tests change
// Nodes, classes and CRDs, so one test has it at a time, and leaves it empty for the next.
type plane struct {
	dir, flags       string
	api, etcd, token string
	client           *http.Client
	// own are the keys that the API server wrote to etcd by itself.
	own []string
	// exited receives the name of each server that ends before its time.
	exited chan string
}

// planes has those that no test is using, and what stops each server.
var planes struct {
	sync.Mutex
	idle  []*plane
	stops []func()
}

// startAPIServer returns a cluster that only stores and validates objects: an idle plane with these flags, or else a new one.
func startAPIServer(t *testing.T, flags ...string) *cluster {
	t.Helper()
	program(t, "kubectl")
	c := &cluster{t: t, scratch: t.TempDir()}
	planes.Lock()
	if n := slices.IndexFunc(planes.idle, func(p *plane) bool { return p.flags == strings.Join(flags, " ") }); n >= 0 {
		c.plane = planes.idle[n]
		planes.idle = slices.Delete(planes.idle, n, n+1)
	}
	planes.Unlock()
	if c.plane == nil {
		c.startPlane(flags)
	}
	t.Cleanup(func() {
		c.empty()
		planes.Lock()
		defer planes.Unlock()
		planes.idle = append(planes.idle, c.plane)
	})
	return c
}

func stopPlanes() {
	for _, stop := range slices.Backward(planes.stops) {
		stop()
	}
}

func (c *cluster) startPlane(flags []string) {
	dir, err := os.MkdirTemp(binDir, "plane")
	must(c.t, err)
	port, peer := freePort(), "http://"+loopback+":"+freePort()
	c.plane = &plane{
		dir: dir, flags: strings.Join(flags, " "), token: rand.Text(), exited: make(chan string, 4),
		api: "https://" + loopback + ":" + port, etcd: "http://" + loopback + ":" + freePort(),
	}
	c.writeCredentials()
	keep := func(stop func()) {
		planes.Lock()
		defer planes.Unlock()
		planes.stops = append(planes.stops, stop)
	}
	keep(c.start("etcd", "--data-dir="+c.path("etcd"), "--listen-client-urls="+c.etcd, "--advertise-client-urls="+c.etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer))
	keep(c.start("kube-apiserver", append(flags, "--etcd-servers="+c.etcd, "--cert-dir="+dir, "--secure-port="+port,
		"--bind-address="+loopback, "--advertise-address="+loopback, "--external-hostname="+loopback,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--allow-privileged",
		"--anonymous-auth=false", "--authorization-mode=RBAC", "--token-auth-file="+c.path("tokens"),
		"--service-account-issuer="+c.api, "--service-account-key-file="+c.path("key"), "--service-account-signing-key-file="+c.path("key"),
		// Webhooks would dial what a manifest names; the other two wait for kubelets and accounts.
		"--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook,TaintNodesByCondition,ServiceAccount")...))
	c.await("the API server is ready", func() bool {
		return c.try("", "get", "--raw=/readyz").code == 0 && c.try("", "get", "namespaces", "default", "kube-public").code == 0
	})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(readFile(c.t, c.path("apiserver.crt"))))
	c.client = &http.Client{Timeout: patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	c.own = c.keys()
}

// empty deletes a test's objects in etcd, where no finalizer holds them back.
func (c *cluster) empty() {
	c.await("the plane is empty", func() bool {
		left := slices.DeleteFunc(c.keys(), func(key string) bool { return slices.Contains(c.own, key) })
		for _, key := range left {
			c.askEtcd("deleterange", map[string]any{"key": []byte(key)}, &struct{}{})
		}
		// These come from the API server's caches, which learn of it a moment later.
		var served struct{ Groups []struct{ Name string } }
		var namespaces struct{ Items []struct{} }
		c.list(&served, "/apis")
		c.list(&namespaces, "/api/v1/namespaces?resourceVersion=0")
		isCustom := func(group struct{ Name string }) bool {
			return strings.Contains(group.Name, ".") && !strings.HasSuffix(group.Name, ".k8s.io") || group.Name == "snapshot.storage.k8s.io"
		}
		const systemNamespaces = 4
		return len(left) == 0 && !slices.ContainsFunc(served.Groups, isCustom) && len(namespaces.Items) <= systemNamespaces
	})
}

func (c *cluster) keys() (keys []string) {
	var answer struct{ Kvs []struct{ Key []byte } }
	c.askEtcd("range", map[string]any{"key": []byte("/registry/"), "range_end": []byte("/registry0"), "keys_only": true}, &answer)
	for _, kv := range answer.Kvs {
		keys = append(keys, string(kv.Key))
	}
	return keys
}

func (c *cluster) askEtcd(method string, request, answer any) {
	body, err := json.Marshal(request)
	must(c.t, err)
	r, err := http.NewRequest(http.MethodPost, c.etcd+"/v3/kv/"+method, bytes.NewReader(body))
	must(c.t, err)
	c.do(r, answer)
}

// list decodes what the API server has at a path. It is for what polls, as kubectl takes far more processor time.
func (c *cluster) list(into any, path string) {
	c.t.Helper()
	r, err := http.NewRequest(http.MethodGet, c.api+path, nil)
	must(c.t, err)
	r.Header.Set("Authorization", "Bearer "+c.token)
	c.do(r, into)
}

func (c *cluster) do(r *http.Request, into any) {
	c.t.Helper()
	response, err := c.client.Do(r)
	// The API server asks for this while it fills the cache of a new CRD.
	for err == nil && response.StatusCode == http.StatusTooManyRequests {
		_ = response.Body.Close()
		time.Sleep(pollInterval)
		response, err = c.client.Do(r)
	}
	must(c.t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		c.t.Fatalf("%s: %s", r.URL, response.Status)
	}
	must(c.t, json.NewDecoder(response.Body).Decode(into))
}

func (p *plane) path(name string) string { return filepath.Join(p.dir, name) }

var takenPorts sync.Map

// freePort stays below the ports that the system gives to clients, one of which could take it before the server does.
func freePort() string {
	for {
		port := fmt.Sprint(20000 + mathrand.IntN(12000))
		if _, isTaken := takenPorts.LoadOrStore(port, true); isTaken {
			continue
		}
		if l, err := net.Listen("tcp", loopback+":"+port); err == nil {
			_ = l.Close()
			return port
		}
	}
}

func (c *cluster) writeCredentials() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(c.t, err)
	der, err := x509.MarshalECPrivateKey(key)
	must(c.t, err)
	for name, text := range map[string]string{
		"key":    string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})),
		"tokens": c.token + ",e2e,e2e,system:masters\n",
		"kubeconfig": fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "e2e",
			"contexts": [{"name": "e2e", "context": {"cluster": "e2e", "user": "e2e"}}],
			"clusters": [{"name": "e2e", "cluster": {"server": %q, "certificate-authority": "apiserver.crt"}}],
			"users": [{"name": "e2e", "user": {"token": %q}}]}`, c.api, c.token),
	} {
		must(c.t, os.WriteFile(c.path(name), []byte(text), 0o600))
	}
}

// start runs a server until stop is called.
func (c *cluster) start(name string, args ...string) (stop func()) {
	c.t.Helper()
	// Tests that time out run no cleanup, so the server has to go just before that.
	deadline, ok := c.t.Deadline()
	if !ok {
		deadline = time.Now().Add(24 * time.Hour)
	}
	path := program(c.t, name)
	log, err := os.Create(c.path(name + ".log"))
	must(c.t, err)
	defer func() { _ = log.Close() }()

	ctx, cancel := context.WithDeadline(context.Background(), deadline.Add(-2*time.Second))
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		cancel()
		c.t.Fatal(err)
	}
	done := make(chan struct{})
	go func() {
		if _ = cmd.Wait(); ctx.Err() == nil {
			c.exited <- name // await reports it
		}
		close(done)
	}()
	return func() {
		cancel()
		<-done
	}
}
