//go:build bench && unix

package main

import (
	"fmt"
	"log"
	"strings"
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
      tolerations: {{- toYaml .Values.PART.tolerations | nindent 8 }}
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

const benchCharts = 10

// argoRepository has Applications of ten charts. Each has a values file that names the pool of one workload.
func argoRepository(releases int, pool func(i int) string) map[string]string {
	files := map[string]string{}
	for i := range benchCharts {
		dir, values := fmt.Sprintf("charts/app-%d/", i), "image: app:1\nenv: {MODE: fast, LEVEL: info}\n"
		for _, part := range []string{"web", "worker", "cron"} {
			files[dir+"templates/"+part+".yaml"] = strings.ReplaceAll(benchWorkload, "PART", part)
			values += part + ":\n  replicas: 2\n  nodeSelector: {pool: pool-2}\n  tolerations: [{key: dedicated, value: pool-2}, {key: dedicated, value: pool-0}]\n" +
				"  resources: {requests: {cpu: 100m, memory: 1Gi}}\n"
		}
		files[dir+"Chart.yaml"] = fmt.Sprintf("{apiVersion: v2, name: app-%d, version: 1.0.0}", i)
		files[dir+"values.yaml"] = values
		files[dir+"templates/_helpers.tpl"] = benchHelpers
		files[dir+"templates/config.yaml"] = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ include \"name\" . }} }\ndata: {{ toJson .Values.env }}\n"
	}
	for i := range releases {
		name := fmt.Sprint("team-", i)
		files["values/"+name+".yaml"] = fmt.Sprintf("env: {TEAM: %s}\nworker:\n  nodeSelector:\n    pool: %s\n", name, pool(i))
		files["apps/"+name+".yaml"] = fmt.Sprintf("apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s}\n"+
			"spec: {destination: {namespace: %[1]s}, source: {path: charts/app-%d, helm: {valueFiles: [/values/%[1]s.yaml]}}}\n", name, i%benchCharts)
	}
	return files
}

// helm checks releases of which one in ten fits no node, so that its line must be found.
func (b *bench) helm() {
	const strandedEvery = 10
	releases := scaled(200)
	folder := b.folder("helm", argoRepository(releases, func(i int) string {
		if i%strandedEvery == 0 {
			return "gone"
		}
		return "pool-2"
	}))
	loop := []string{"sh", "-ec", `while [ $# -gt 0 ]; do helm template "$1" "$2" --namespace "$1" --values "$3"; shift 3; done`, "sh"}
	for i := range releases {
		name := fmt.Sprint("team-", i)
		loop = append(loop, name, fmt.Sprint(folder, "/charts/app-", i%benchCharts), folder+"/values/"+name+".yaml")
	}
	own, peer := b.alternate(*runs, []string{*berth, "check", "--with", b.file("helm-nodes.yaml", stream(pools, node)), folder}, loop)
	if found, want := strings.Count(own.stdout(), ".yaml:4: "), (releases+strandedEvery-1)/strandedEvery; found != want {
		log.Fatalf("%s: %d findings are on their values line, not %d", own.output, found, want)
	}
	b.lessCPU(fmt.Sprintf("check %d Helm releases", releases), own, "helm template", peer, 4)
}
