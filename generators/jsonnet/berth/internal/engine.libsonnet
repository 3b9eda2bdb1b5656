// Tells whether a v1 CheCluster is for Che's old workspace engine (7.42 or
// older), which reads the legacy properties and has no fields for them.
local util = import 'util.libsonnet';

local text(value) =
  if value == null || std.isObject(value) || std.isArray(value) then ''
  else if std.isNumber(value) then '%g' % value  // std.toString would give 7.4000000000000004
  else std.toString(value);

local upstreamImages = ['che-dashboard', 'che-devfile-registry', 'che-plugin-registry', 'che-keycloak'];

local words(lines) = std.splitLimit(std.strReplace(lines, '\n', ' '), ' ', -1);
// The fields below spec that went out of use with the old engine, and those that came after it.
local retiredFields = words(|||
  auth.debug auth.externalIdentityProvider auth.gatewayHeaderRewriteSidecarImage auth.identityProviderAdminUserName
  auth.identityProviderClientId auth.identityProviderContainerResources auth.identityProviderImage
  auth.identityProviderImagePullPolicy auth.identityProviderIngress auth.identityProviderPassword
  auth.identityProviderPostgresPassword auth.identityProviderPostgresSecret auth.identityProviderRealm
  auth.identityProviderRoute auth.identityProviderSecret auth.initialOpenShiftOAuthUser auth.nativeUserMode
  auth.openShiftoAuth auth.updateAdminPassword k8s.ingressStrategy k8s.singleHostExposureType
  server.allowUserDefinedWorkspaceNamespaces server.dashboardIngress server.dashboardRoute server.devfileRegistryIngress
  server.devfileRegistryRoute server.disableInternalClusterSVCNames server.pluginRegistryIngress
  server.pluginRegistryRoute server.selfSignedCert server.serverExposureStrategy storage.preCreateSubPaths
|||);
local laterFields = words(|||
  auth.gatewayConfigBumpEnv auth.gatewayEnv auth.gatewayKubeRbacProxyEnv auth.gatewayOAuthProxyEnv auth.identityToken
  auth.oAuthScope dashboard.warning database.postgresEnv devWorkspace.env devWorkspace.runningLimit
  devWorkspace.secondsOfInactivityBeforeIdling devWorkspace.secondsOfRunBeforeIdling gitServices.bitbucket
  gitServices.github gitServices.gitlab server.allowAutoProvisionUserNamespace server.cheServerEnv server.dashboardEnv
  server.devfileRegistryEnv server.openVSXRegistryURL server.pluginRegistryEnv server.workspaceDefaultComponents
  server.workspaceDefaultEditor server.workspacePodNodeSelector server.workspacePodTolerations
  storage.perWorkspaceStrategyPVCStorageClassName storage.perWorkspaceStrategyPvcClaimSize
|||);

// fieldsOf returns the fields that are set in the blocks of spec, as "block.name".
local fieldsOf(cluster) = [
  block + '.' + name
  for block in util.keys(util.map(cluster, ['spec']))
  if std.type(cluster.spec[block]) == 'object'
  for name in util.keys(cluster.spec[block])
  if cluster.spec[block][name] != null
];

// nameAndTag takes an image apart.
local nameAndTag(image) =
  if image == '' then ['', ''] else std.split(util.last(std.split(std.split(image, '@')[0], '/')), ':') + [''];

// age is 'old' or 'new' for a tag that starts with a release of Che (6 and 7),
// CodeReady Workspaces (2) or Dev Spaces (3), and else null.
local age(tag) =
  local parts = std.split(std.strReplace(std.lstripChars(tag, 'v'), '-', '.'), '.') + [''];
  if parts[1] == '' || std.stripChars(parts[1], '0123456789') != '' then null
  else if parts[0] == '7' then (if std.parseInt(parts[1]) <= 42 then 'old' else 'new')
  else if parts[0] == '6' || parts[0] == '2' && std.parseInt(parts[1]) <= 15 then 'old'
  else if parts[0] == '3' then 'new';

local namesCodeReady(image) = util.any(std.split(std.strReplace(image, '-', '/'), '/'), function(word) word == 'codeready' || word == 'crw');

{
  isOld(cluster)::
    local spec = util.field(cluster, 'spec'), server = util.field(spec, 'server'), status = util.field(cluster, 'status');
    local at(block, key) = if block == null then '' else text(util.field(block, key));
    local isFalse(block, key) = util.lower(at(block, key)) == 'false';
    local image = at(server, 'cheImage'), flavor = util.lower(at(server, 'cheFlavor'));
    local isSet(s) = s != '';
    local componentImages = std.filter(isSet, [
      at(server, 'dashboardImage'),
      at(server, 'devfileRegistryImage'),
      at(server, 'pluginRegistryImage'),
      at(util.field(spec, 'auth'), 'identityProviderImage'),
    ]);
    local components = [nameAndTag(c) for c in componentImages];
    local serverTags = [at(server, 'cheImageTag'), nameAndTag(image)[1]];
    local componentTags = [c[1] for c in components if util.has(upstreamImages, c[0])];
    local versions = [at(status, 'cheVersion')] + serverTags + [tag for tag in componentTags if std.startsWith(tag, '7.')];
    local ages = [age(tag) for tag in std.filter(isSet, versions)];
    local isCodeReady =
      flavor == 'codeready' || util.any(std.filter(isSet, [image, at(server, 'airGapContainerRegistryOrganization')]) + componentImages, namesCodeReady);
    // An upgrade may leave these behind.
    local suggestsOld =
      isFalse(util.field(spec, 'devWorkspace'), 'enable') ||
      isFalse(util.field(server, 'customCheProperties'), 'CHE_DEVWORKSPACES_ENABLED') ||
      at(status, 'keycloakProvisioned') == 'true' ||
      util.has(serverTags + componentTags, 'nightly') ||
      util.has([c[0] for c in components], 'che-keycloak') ||
      std.startsWith(at(util.field(cluster, 'metadata'), 'name'), 'codeready') && flavor == '';
    local fields = fieldsOf(cluster), later = [f for f in fields if util.has(laterFields, f)];
    local showsNew = util.has(ages, 'new') || util.any(later, function(f) std.startsWith(f, 'devWorkspace.'));
    // Users seldom delete a retired field, so anything newer outweighs it.
    local hasRetired = later == [] && flavor != 'devspaces' && util.any(fields, function(f) util.has(retiredFields, f));
    util.has(ages, 'old') || isCodeReady || (suggestsOld || hasRetired) && !showsNew,
}
