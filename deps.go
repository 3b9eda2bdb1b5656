//go:build deps

// Package deps keeps the modules that the packages still to come will import.
package deps

import (
	_ "github.com/google/go-jsonnet"
	_ "github.com/santhosh-tekuri/jsonschema/v5"
	_ "github.com/sergi/go-diff/diffmatchpatch"
	_ "github.com/urfave/cli/v2"
	_ "golang.org/x/term"
	_ "k8s.io/api/apps/v1"
	_ "k8s.io/api/batch/v1"
	_ "k8s.io/api/storage/v1"
	_ "k8s.io/apimachinery/pkg/util/yaml"
	_ "k8s.io/component-helpers/scheduling/corev1"
	_ "k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	_ "k8s.io/klog/v2"
	_ "pgregory.net/rapid"
	_ "sigs.k8s.io/kustomize/api/krusty"
	_ "sigs.k8s.io/yaml"
)
