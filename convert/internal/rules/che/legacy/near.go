package legacy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/generators"
)

func containerDefault(name, field string, form Form) Property {
	return Property{
		Name: "che.workspace." + name, Form: form,
		v2:   specField("devEnvironments.defaultContainerResources." + field),
		Note: "the field covers every container, where sidecars had defaults of their own",
	}
}

func defaultEditor(name string) Property {
	return Property{
		Name: name, Form: editorForm,
		V1: specField("server.workspaceDefaultEditor"), v2: specField("devEnvironments.defaultEditor"),
		Note: "Theia is no longer supported, so do not carry its id over",
	}
}

func workspaceProxy(name, v1, v2 string) Property {
	return Property{
		Name: "che.workspace." + name, // no form: a proxy's URL may hold a password
		V1:   specField("server." + v1), v2: specField("components.cheServer.proxy." + v2),
		Note: "there is one proxy for both schemes, and the server uses it too",
	}
}

// nearProperties resemble a field whose meaning is not quite theirs.
var nearProperties = []Property{
	{
		Name: "che.infra.kubernetes.workspace_start_timeout_min", Form: minutesForm,
		v2:   specField("devEnvironments.startTimeoutSeconds"),
		Note: "the field limits the time without progress, not the whole start",
	}, {
		Name: "che.infra.kubernetes.service_account_name", Form: textForm, Keep: true,
		v2:   specField("devEnvironments.serviceAccount"),
		Note: "keep the property, which makes the server create the account; the field only makes workspaces use it",
	}, {
		Name: "che.workspace.sidecar.image_pull_policy", Form: pullPolicyForm,
		v2:   specField("devEnvironments.imagePullPolicy"),
		Note: "the field covers every workspace container, not only sidecars",
	},
	defaultEditor("che.workspace.devfile.default_editor"),
	defaultEditor("che.factory.default_editor"),
	{
		Name: "che.workspace.storage.preferred_type", Form: storageTypeForm,
		v2:   []Field{{Path: che.V2.PVCStrategy, since: che.EphemeralRelease}},
		Note: "only ephemeral carries over, and it takes the place of the claim strategy",
	},
	containerDefault("default_memory_limit_mb", "limits.memory", megabytesForm),
	containerDefault("default_memory_request_mb", "requests.memory", megabytesForm),
	containerDefault("default_cpu_limit_cores", "limits.cpu", coresForm),
	containerDefault("default_cpu_request_cores", "requests.cpu", coresForm),
	{
		Name: "che.workspace.devfile_registry_url", Form: registriesForm, Common: true,
		V1:   specField("server.externalDevfileRegistries"),
		v2:   specField("components.devfileRegistry.externalDevfileRegistries"),
		Note: "leave the built-in registry out of the list",
	}, {
		Name: "che.workspace.plugin_registry_url", Common: true,
		V1:   specField("server.pluginRegistryUrl"),
		v2:   specField("components.pluginRegistry.externalPluginRegistries"),
		Note: "the field is deprecated, and Che 7 plug-ins no longer run",
	}, {
		Name: "che.infra.kubernetes.ingress.domain", Form: textForm,
		V1: specField("k8s.ingressDomain"), v2: specField("networking.domain"),
		Note: "the field also governs Che's own Ingress",
	}, {
		Name: "che.infra.kubernetes.tls_secret", Form: textForm,
		V1: specField("k8s.tlsSecretName"), v2: specField("networking.tlsSecretName"),
		Note: "the field also governs Che's own Ingress",
	}, {
		Name: "che.infra.kubernetes.singlehost.gateway.configmap_labels", Form: labelsForm,
		V1: specField("server.singleHostGatewayConfigMapLabels"), v2: specField("networking.auth.gateway.configLabels"),
		Note: "the field also governs Che's own gateway",
	},
	workspaceProxy("http_proxy", "proxyURL", "url"),
	workspaceProxy("https_proxy", "proxyURL", "url"),
	workspaceProxy("no_proxy", "nonProxyHosts", "nonProxyHosts"),
}

// These forms only feed suggestions, so a value that does not carry over is no value.
var (
	minutesForm = numberForm(func(minutes int64) (Reading, error) {
		return readingIf(minutes > 0 && minutes < 1<<25, minutes*60)
	})
	megabytesForm = numberForm(func(mb int64) (Reading, error) { return readingIf(mb > 0, fmt.Sprintf("%dMi", mb)) })
	coresForm     = Form{Read: func(text string) (Reading, error) {
		r, err := quantityForm.Read(text)
		return readingIf(err == nil, r.Value)
	}}
	pullPolicyForm = Form{Read: func(text string) (Reading, error) {
		return readingIf(slices.Contains([]string{"Always", "IfNotPresent", "Never"}, text), text)
	}}
	editorForm = Form{Read: func(text string) (Reading, error) {
		return readingIf(!strings.Contains(text, "che-theia") && !mayHoldPassword(text), text)
	}}
	storageTypeForm = Form{Read: func(text string) (Reading, error) { return readingIf(text == che.Ephemeral, text) }}
	labelsForm      = Form{Separators: ",=", Read: func(text string) (Reading, error) {
		labels, err := generators.ParseNodeSelector(text)
		return readingIf(err == nil && labels != nil, labels)
	}}
	registriesForm = Form{Read: func(text string) (Reading, error) {
		var registries []map[string]string
		for _, url := range strings.Fields(text) {
			registries = append(registries, map[string]string{"url": url})
		}
		return readingIf(!mayHoldPassword(text), registries)
	}}
)

func readingIf(carriesOver bool, value any) (Reading, error) {
	if !carriesOver {
		return Reading{}, nil
	}
	return Reading{Value: value}, nil
}

func mayHoldPassword(url string) bool { return strings.ContainsAny(url, "@?") }
