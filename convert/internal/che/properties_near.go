package che

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/generators"
)

func containerDefault(name, field string, form valueForm) property {
	return property{
		name: "che.workspace." + name, form: form,
		v2:   fieldSince("devEnvironments.defaultContainerResources."+field, 109),
		note: "the field covers every container, where sidecars had defaults of their own",
	}
}

func defaultEditor(name string) property {
	return property{
		name: name, form: editorForm,
		v1: fieldSince("server.workspaceDefaultEditor", 50), v2: fieldSince("devEnvironments.defaultEditor", 50),
		note: "Theia is no longer supported, so do not carry its id over",
	}
}

func workspaceProxy(name, v1, v2 string) property {
	return property{
		name: "che.workspace." + name, // no form: a proxy's URL may hold a password
		v1:   fieldSince("server."+v1, 0), v2: fieldSince("components.cheServer.proxy."+v2, 50),
		note: "there is one proxy for both schemes, and the server uses it too",
	}
}

// nearProperties resemble a field whose meaning is not quite theirs.
var nearProperties = []property{
	{
		name: "che.infra.kubernetes.workspace_start_timeout_min", form: minutesForm,
		v2:   fieldSince("devEnvironments.startTimeoutSeconds", 59),
		note: "the field limits the time without progress, not the whole start",
	}, {
		name: "che.infra.kubernetes.service_account_name", form: textForm, keep: true,
		v2:   fieldSince("devEnvironments.serviceAccount", 58),
		note: "keep the property, which makes the server create the account; the field only makes workspaces use it",
	}, {
		name: "che.workspace.sidecar.image_pull_policy", form: pullPolicyForm,
		v2:   fieldSince("devEnvironments.imagePullPolicy", 74),
		note: "the field covers every workspace container, not only sidecars",
	},
	defaultEditor("che.workspace.devfile.default_editor"),
	defaultEditor("che.factory.default_editor"),
	{
		name: "che.workspace.storage.preferred_type", form: storageTypeForm,
		v2:   fieldAt(V2.PVCStrategy, 59),
		note: "only ephemeral carries over, and it takes the place of the claim strategy",
	},
	containerDefault("default_memory_limit_mb", "limits.memory", megabytesForm),
	containerDefault("default_memory_request_mb", "requests.memory", megabytesForm),
	containerDefault("default_cpu_limit_cores", "limits.cpu", coresForm),
	containerDefault("default_cpu_request_cores", "requests.cpu", coresForm),
	{
		name: "che.workspace.devfile_registry_url", form: registriesForm, common: true,
		v1:   fieldSince("server.externalDevfileRegistries", 32),
		v2:   fieldSince("components.devfileRegistry.externalDevfileRegistries", 50),
		note: "leave the built-in registry out of the list",
	}, {
		name: "che.workspace.plugin_registry_url", common: true,
		v1:   fieldSince("server.pluginRegistryUrl", 0),
		v2:   fieldSince("components.pluginRegistry.externalPluginRegistries", 50),
		note: "the field is deprecated, and Che 7 plug-ins no longer run",
	}, {
		name: "che.infra.kubernetes.ingress.domain", form: textForm,
		v1: fieldSince("k8s.ingressDomain", 0), v2: fieldSince("networking.domain", 50),
		note: "the field also governs Che's own Ingress",
	}, {
		name: "che.infra.kubernetes.tls_secret", form: textForm,
		v1: fieldSince("k8s.tlsSecretName", 0), v2: fieldSince("networking.tlsSecretName", 50),
		note: "the field also governs Che's own Ingress",
	}, {
		name: "che.infra.kubernetes.singlehost.gateway.configmap_labels", form: labelsForm,
		v1: fieldSince("server.singleHostGatewayConfigMapLabels", 0), v2: fieldSince("networking.auth.gateway.configLabels", 50),
		note: "the field also governs Che's own gateway",
	},
	workspaceProxy("http_proxy", "proxyURL", "url"),
	workspaceProxy("https_proxy", "proxyURL", "url"),
	workspaceProxy("no_proxy", "nonProxyHosts", "nonProxyHosts"),
}

// These forms only feed suggestions, so a value that does not carry over is no value.
var (
	minutesForm = numberForm(func(minutes int64) (reading, error) {
		return readingIf(minutes > 0 && minutes < 1<<25, minutes*60)
	})
	megabytesForm = numberForm(func(mb int64) (reading, error) { return readingIf(mb > 0, fmt.Sprintf("%dMi", mb)) })
	coresForm     = valueForm{read: func(text string) (reading, error) {
		r, err := quantityForm.read(text)
		return readingIf(err == nil, r.value)
	}}
	pullPolicyForm = valueForm{read: func(text string) (reading, error) {
		return readingIf(slices.Contains([]string{"Always", "IfNotPresent", "Never"}, text), text)
	}}
	editorForm = valueForm{read: func(text string) (reading, error) {
		return readingIf(!strings.Contains(text, "che-theia") && !mayHoldPassword(text), text)
	}}
	storageTypeForm = valueForm{read: func(text string) (reading, error) { return readingIf(text == Ephemeral, text) }}
	labelsForm      = valueForm{read: func(text string) (reading, error) {
		labels, err := generators.ParseNodeSelector(text)
		return readingIf(err == nil && labels != nil, labels)
	}}
	registriesForm = valueForm{read: func(text string) (reading, error) {
		var registries []map[string]string
		for _, url := range strings.Fields(text) {
			registries = append(registries, map[string]string{"url": url})
		}
		return readingIf(!mayHoldPassword(text), registries)
	}}
)

func readingIf(carriesOver bool, value any) (reading, error) {
	if !carriesOver {
		return reading{}, nil
	}
	return reading{value: value}, nil
}

func mayHoldPassword(url string) bool { return strings.ContainsAny(url, "@?") }
