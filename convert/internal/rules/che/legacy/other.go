package legacy

// These lists leave out the leading "che.".

// deadPropertyNames were declared by some release from 7.20 on. The 7.119 server
// reads none of them, and no field takes their place.
const deadPropertyNames = `
	auth.user_self_creation core.jsonrpc.minor_processor_core_pool_size core.jsonrpc.minor_processor_max_pool_size
	core.jsonrpc.minor_processor_queue_capacity database infra.kubernetes.async.storage.image
	infra.kubernetes.async.storage.shutdown_check_period_min infra.kubernetes.async.storage.shutdown_timeout_min
	infra.kubernetes.client.http.async_requests.max infra.kubernetes.client.http.async_requests.max_per_host
	infra.kubernetes.client.http.connection_pool.keep_alive_min infra.kubernetes.client.http.connection_pool.max_idle
	infra.kubernetes.enable_unsupported_k8s infra.kubernetes.ingress_start_timeout_min
	infra.kubernetes.installer_server_max_port infra.kubernetes.installer_server_min_port infra.kubernetes.namespace
	infra.kubernetes.namespace.allow_user_defined infra.kubernetes.pvc.enabled infra.kubernetes.pvc.jobs.image
	infra.kubernetes.pvc.jobs.image.pull_policy infra.kubernetes.pvc.jobs.memorylimit infra.kubernetes.pvc.name
	infra.kubernetes.pvc.precreate_subpaths infra.kubernetes.pvc.wait_bound
	infra.kubernetes.runtimes_consistency_check_period_min infra.kubernetes.trusted_ca.dest_configmap
	infra.kubernetes.trusted_ca.dest_configmap_labels infra.kubernetes.trusted_ca.src_configmap
	infra.openshift.oauth_identity_provider infra.openshift.project infra.openshift.trusted_ca.dest_configmap_labels
	infra.openshift.trusted_ca_bundles_config_map infra.openshift.trusted_ca_bundles_config_map_labels
	integration.gitlab.server_endpoints keycloak.admin_password keycloak.admin_username keycloak.cascade_user_removal_enabled
	keycloak.client_id keycloak.github.endpoint keycloak.js_adapter_url keycloak.oso.endpoint keycloak.realm
	keycloak.use_fixed_redirect_urls keycloak.use_nonce keycloak.username.replacement_patterns
	limits.organization.workspaces.count limits.organization.workspaces.ram limits.organization.workspaces.run.count
	limits.user.workspaces.ram limits.workspace.env.ram mail.from_email_address oauth.azure.devops.authuri
	oauth.azure.devops.tokenuri oauth.github.clientid oauth.github.clientsecret oauth.service_mode oauth1.bitbucket.endpoint
	organization.email.member_added_subject organization.email.member_added_template organization.email.member_removed_subject
	organization.email.member_removed_template organization.email.org_removed_subject organization.email.org_removed_template
	organization.email.org_renamed_subject organization.email.org_renamed_template singleport.wildcard_domain.host
	singleport.wildcard_domain.ipless singleport.wildcard_domain.port system.admin_name template.storage
	trusted_ca_bundles_configmap websocket.endpoint_minor workspace.activity_check_scheduler_delay_s
	workspace.activity_check_scheduler_period_s workspace.activity_cleanup_scheduler_initial_delay_s
	workspace.activity_cleanup_scheduler_period_s workspace.auto_start workspace.cleanup_temporary_initial_delay_min
	workspace.cleanup_temporary_period_min workspace.devfile_registry_internal_url workspace.logs.root_dir
	workspace.maven_server_java_options workspace.plugin_broker.default_merge_plugins workspace.pool.cores_multiplier
	workspace.pool.exact_size workspace.pool.type workspace.probe_pool_size workspace.projects.storage
	workspace.projects.storage.default.size workspace.server.ping_interval_milliseconds workspace.server.ping_success_threshold
	workspace.stop.role.enabled workspace.storage workspace.storage.available_types`

// readPropertyNames are the others that the server still names. berth knows them
// only to notice wrong underscores.
const readPropertyNames = `
	api api.internal auth.access_denied_error_page auth.reserved_user_names core.jsonrpc.processor_core_pool_size
	core.jsonrpc.processor_max_pool_size core.jsonrpc.processor_queue_capacity cors.allow_credentials cors.allowed_origins
	devworkspaces.enabled factory.default_devfile_filenames factory.default_plugins factory.devfile2_files_resolution_list
	factory.scm_file_fetcher_limit_bytes infra.kubernetes.advanced_authorization.delimiter infra.kubernetes.cluster_domain
	infra.kubernetes.ingress.annotations_json infra.kubernetes.ingress.labels infra.kubernetes.ingress.path_transform
	infra.kubernetes.master_url infra.kubernetes.namespace.annotate infra.kubernetes.namespace.annotations
	infra.kubernetes.namespace.label infra.kubernetes.namespace.labels infra.kubernetes.pod.termination_grace_period_sec
	infra.kubernetes.server_strategy infra.kubernetes.singlehost.workspace.devfile_endpoint_exposure
	infra.kubernetes.singlehost.workspace.exposure infra.kubernetes.tls_cert infra.kubernetes.tls_enabled
	infra.kubernetes.tls_key infra.kubernetes.trust_certs infra.kubernetes.trusted_ca.mount_path
	infra.kubernetes.workspace_sa_cluster_roles infra.kubernetes.workspace_unrecoverable_events
	infra.openshift.project.init_with_server_sa infra.openshift.route.host.domain_suffix infra.openshift.route.labels
	infra.openshift.trusted_ca_bundles_mount_path integration.azure.devops.api_endpoint
	integration.azure.devops.application_scopes integration.azure.devops.scm.api_endpoint integration.bitbucket.server_endpoints
	integration.github.disable_subdomain_isolation integration.github.disable_subdomain_isolation_2
	integration.github.oauth_endpoint integration.github.oauth_endpoint_2 integration.gitlab.oauth_endpoint
	integration.gitlab.oauth_endpoint_2 logger.config metrics.port oauth.azure.devops.authuri.template
	oauth.azure.devops.redirecturis oauth.azure.devops.tokenuri.template oauth.bitbucket.authuri oauth.bitbucket.endpoint
	oauth.bitbucket.redirecturis oauth.bitbucket.tokenuri oauth.github.authuri oauth.github.authuri_2 oauth.github.redirecturis
	oauth.github.tokenuri oauth.github.tokenuri_2 oauth.openshift.clientid oauth.openshift.clientsecret
	oauth.openshift.oauth_endpoint oauth.openshift.verify_token_url oauth1.bitbucket.consumerkeypath
	oauth1.bitbucket.privatekeypath oauth2.azure.devops.clientid_filepath oauth2.azure.devops.clientsecret_filepath
	oauth2.azure.devops.tenantid_filepath oauth2.bitbucket.clientid_filepath oauth2.bitbucket.clientsecret_filepath
	oauth2.github.clientid_filepath oauth2.github.clientid_filepath_2 oauth2.github.clientsecret_filepath
	oauth2.github.clientsecret_filepath_2 oauth2.gitlab.clientid_filepath oauth2.gitlab.clientid_filepath_2
	oauth2.gitlab.clientsecret_filepath oauth2.gitlab.clientsecret_filepath_2 oidc.allowed_clock_skew_sec
	oidc.auth_internal_server_url oidc.email_claim oidc.group_prefix oidc.groups_claim oidc.oidc_provider oidc.username_claim
	oidc.username_prefix server.secure_exposer server.secure_exposer.jwtproxy.auth.loader.path
	server.secure_exposer.jwtproxy.cpu_limit server.secure_exposer.jwtproxy.cpu_request server.secure_exposer.jwtproxy.image
	server.secure_exposer.jwtproxy.memory_limit server.secure_exposer.jwtproxy.memory_request
	server.secure_exposer.jwtproxy.token.issuer server.secure_exposer.jwtproxy.token.ttl system.super_privileged_mode
	websocket.endpoint websocket.internal.endpoint workspace.devfile.async.storage.plugin
	workspace.devfile.default_editor.plugins workspace.http_proxy_java_options workspace.java_options workspace.maven_options
	workspace.plugin_broker.artifacts.image workspace.plugin_broker.metadata.image workspace.plugin_broker.pull_policy
	workspace.plugin_broker.wait_timeout_min workspace.plugin_registry_internal_url workspace.provision.secret.labels
	workspace.server.liveness_probes workspace.sidecar.default_cpu_limit_cores workspace.sidecar.default_cpu_request_cores
	workspace.sidecar.default_memory_limit_mb workspace.sidecar.default_memory_request_mb
	workspace.startup_debug_log_limit_bytes`

// propertyAliases maps an old name to the current one. Setting either sets both.
var propertyAliases = map[string]string{
	"infra.kubernetes.cluster_role_name":           "infra.kubernetes.workspace_sa_cluster_roles",
	"infra.openshift.master_url":                   "infra.kubernetes.master_url",
	"infra.openshift.pvc.access_mode":              "infra.kubernetes.pvc.access_mode",
	"infra.openshift.pvc.enabled":                  "infra.kubernetes.pvc.enabled",
	"infra.openshift.pvc.jobs.image":               "infra.kubernetes.pvc.jobs.image",
	"infra.openshift.pvc.jobs.memorylimit":         "infra.kubernetes.pvc.jobs.memorylimit",
	"infra.openshift.pvc.name":                     "infra.kubernetes.pvc.name",
	"infra.openshift.pvc.precreate_subpaths":       "infra.kubernetes.pvc.precreate_subpaths",
	"infra.openshift.pvc.quantity":                 "infra.kubernetes.pvc.quantity",
	"infra.openshift.pvc.strategy":                 "infra.kubernetes.pvc.strategy",
	"infra.openshift.tls_enabled":                  "infra.kubernetes.tls_enabled",
	"infra.openshift.trust_certs":                  "infra.kubernetes.trust_certs",
	"keycloak.allowed_clock_skew_sec":              "oidc.allowed_clock_skew_sec",
	"keycloak.auth_internal_server_url":            "oidc.auth_internal_server_url",
	"keycloak.auth_server_url":                     "oidc.auth_server_url",
	"keycloak.oidc_provider":                       "oidc.oidc_provider",
	"keycloak.username_claim":                      "oidc.username_claim",
	"workspace.agent.dev.inactive_stop_timeout_ms": "limits.workspace.idle.timeout",
	"workspace.default_memory_mb":                  "workspace.default_memory_limit_mb",
}
