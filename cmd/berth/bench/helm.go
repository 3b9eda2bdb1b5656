//go:build bench && unix

package main

import (
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const benchHelpers = `{{ define "name" }}{{ printf "%s-%s" .Release.Name .Chart.Name | trunc 63 | trimSuffix "-" }}{{ end }}
{{ define "labels" }}app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}{{ end }}`

const benchWorkload = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "name" . }}-PART
  labels: {{- include "labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.PART.replicas }}
  selector:
    matchLabels: {{- include "labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "labels" . | nindent 8 }}
      annotations:
        checksum: {{ include (print $.Template.BasePath "/config.yaml") . | sha256sum }}
    spec:
      nodeSelector: {{- toYaml .Values.PART.nodeSelector | nindent 8 }}
      containers:
      - name: main
        image: {{ .Values.image | quote }}
        resources: {{- toYaml .Values.PART.resources | nindent 10 }}
        env:
        {{- range $name, $value := .Values.env }}
        - {name: {{ $name }}, value: {{ $value | quote }} }
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "name" . }}-PART
spec:
  selector: {{- include "labels" . | nindent 4 }}
  ports: [{port: 80}]
`

// helm checks Applications of ten charts. One in ten fits no node, so that its line must be found.
func (b *bench) helm() {
	const charts, strandedEvery = 10, 10
	releases, folder := scaled(200), filepath.Dir(filepath.Dir(b.file("helm/.git/HEAD", "")))
	for i := range charts {
		dir, values := fmt.Sprintf("helm/charts/app-%d/", i), "image: app:1\nenv: {MODE: fast, LEVEL: info}\n"
		for _, part := range []string{"web", "worker", "cron"} {
			b.file(dir+"templates/"+part+".yaml", strings.ReplaceAll(benchWorkload, "PART", part))
			values += part + ":\n  replicas: 2\n  nodeSelector: {pool: general}\n  resources: {requests: {cpu: 100m, memory: 1Gi}}\n"
		}
		b.file(dir+"Chart.yaml", fmt.Sprintf("{apiVersion: v2, name: app-%d, version: 1.0.0}", i))
		b.file(dir+"values.yaml", values)
		b.file(dir+"templates/_helpers.tpl", benchHelpers)
		b.file(dir+"templates/config.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ include \"name\" . }} }\ndata: {{ toJson .Values.env }}\n")
	}
	var loop time.Duration
	for i := range releases {
		name, chart, pool := fmt.Sprint("team-", i), fmt.Sprint("charts/app-", i%charts), "general"
		if i%strandedEvery == 0 {
			pool = "gone"
		}
		values := b.file("helm/values/"+name+".yaml", fmt.Sprintf("env: {TEAM: %s}\nworker:\n  nodeSelector:\n    pool: %s\n", name, pool))
		b.file("helm/apps/"+name+".yaml", fmt.Sprintf("apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s}\n"+
			"spec: {destination: {namespace: %[1]s}, source: {path: %s, helm: {valueFiles: [/values/%[1]s.yaml]}}}\n", name, chart))
		_, spent := processorTime("helm", "template", name, filepath.Join(folder, chart), "--namespace", name, "--values", values)
		loop += spent
	}
	nodes := b.file("helm-nodes.yaml", "{apiVersion: v1, kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a, pool: general}}}")
	report, own := processorTime(*berth, "check", "--with", nodes, folder)
	if found, want := strings.Count(report, ".yaml:4: error"), (releases+strandedEvery-1)/strandedEvery; found != want {
		log.Fatalf("helm: %d findings are on their values line, not %d:\n%s", found, want, report)
	}
	share := own.Seconds() / loop.Seconds()
	b.row(fmt.Sprintf("check %d Helm releases, CPU", releases), own.Round(time.Millisecond).String(), "helm template "+loop.Round(time.Millisecond).String(),
		fmt.Sprintf("%.2f of it", share), "at most 0.25", share <= 0.25)
}

// processorTime counts the processes that the command has waited for too, such as berth's workers.
func processorTime(command ...string) (stdout string, spent time.Duration) {
	cmd := exec.Command(command[0], command[1:]...)
	out, err := cmd.Output()
	if err != nil && (cmd.ProcessState == nil || command[1] != "check") {
		log.Fatalf("%q: %v", command, err)
	}
	return string(out), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
